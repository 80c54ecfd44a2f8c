//! Writes to the two output streams, keeping lines whole and questions undisturbed.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use super::text::{brief, safe};

/// Text that is safe to show, with our own styles in it.
#[derive(Clone, Default)]
pub struct Text {
    plain: String,
    styled: String,
}

#[derive(Clone, Copy)]
pub enum Style {
    Bold = 1,
    Dim = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
}

impl Text {
    /// Text in a style.
    pub fn styled(style: Style, text: impl AsRef<str>) -> Self {
        let plain = safe(text.as_ref()).into_owned();
        Self { styled: format!("\x1b[{}m{plain}\x1b[0m", style as u8), plain }
    }

    /// This text, then that.
    pub fn and(mut self, more: impl Into<Text>) -> Self {
        self.push(more);
        self
    }

    pub fn push(&mut self, more: impl Into<Text>) {
        let more = more.into();
        self.plain += &more.plain;
        self.styled += &more.styled;
    }

    /// Adds text on a line of its own.
    pub fn line(&mut self, more: impl Into<Text>) {
        if !self.plain.is_empty() {
            self.push("\n");
        }
        self.push(more);
    }

    /// Without its styles, for a file.
    pub fn into_plain(self) -> String {
        self.plain
    }

    fn form(&self, is_terminal: bool) -> &str {
        let is_wanted = || std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        if is_terminal && is_wanted() && !is_dumb() { &self.styled } else { &self.plain }
    }
}

impl<T: AsRef<str>> From<T> for Text {
    fn from(text: T) -> Self {
        let plain = safe(text.as_ref()).into_owned();
        Self { styled: plain.clone(), plain }
    }
}

/// The two output streams.
pub struct Screen {
    /// Standard output is one JSON document.
    pub is_json: bool,
    /// Standard output is a terminal.
    pub shows_results: bool,
    /// Standard error is a terminal.
    pub shows_notes: bool,
    pub is_quiet: bool,
    state: Mutex<State>,
    lost_output: AtomicBool,
}

#[derive(Default)]
struct State {
    cursor: Cursor,
    /// What came while a question was open.
    held: Option<Vec<(Stream, String)>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Cursor {
    #[default]
    AtStart,
    /// After a status, which the next thing that is written replaces.
    InStatus,
    InLine,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stream {
    Out,
    Err,
}

/// While it lives, only the question is written.
pub struct Asking<'a>(&'a Screen);

impl Screen {
    pub fn new(is_json: bool, is_quiet: bool) -> Self {
        let (shows_results, shows_notes) = (io::stdout().is_terminal(), io::stderr().is_terminal());
        let (state, lost_output) = Default::default();
        Self { is_json, shows_results, shows_notes, is_quiet: is_quiet || is_json, state, lost_output }
    }

    /// Whether a person watches as things happen.
    pub fn is_live(&self) -> bool {
        self.shows_notes && !self.is_quiet
    }

    /// Data for standard output. In a pipe or a file it stays exactly as it is.
    pub fn data(&self, text: &str) {
        self.write_line(Stream::Out, &if self.shows_results { safe(text) } else { text.into() });
    }

    /// One JSON document for standard output.
    pub fn json(&self, document: &impl Serialize) {
        match serde_json::to_string(document) {
            Ok(json) if self.shows_results => self.data(&super::text::pretty(&json)),
            Ok(json) => self.data(&json),
            Err(error) => self.lose(&error),
        }
    }

    /// The result as JSON if that is wanted, and else for a person.
    pub fn result(&self, document: &impl Serialize, text: impl FnOnce() -> Text) {
        if self.is_json { self.json(document) } else { self.print(text()) }
    }

    /// Lines for standard output.
    pub fn print(&self, text: impl Into<Text>) {
        self.write_line(Stream::Out, text.into().form(self.shows_results));
    }

    /// Lines for standard error.
    pub fn note(&self, text: impl Into<Text>) {
        self.write_line(Stream::Err, text.into().form(self.shows_notes));
    }

    /// A piece of a text that is still arriving.
    pub fn stream(&self, piece: impl Into<Text>) {
        let (piece, mut state) = (piece.into(), self.state());
        if state.held.is_none() && !piece.plain.is_empty() {
            if state.cursor == Cursor::InStatus {
                self.return_to_start(&mut state);
            }
            self.emit(Stream::Err, piece.form(self.shows_notes));
            state.cursor = if piece.plain.ends_with('\n') { Cursor::AtStart } else { Cursor::InLine };
        }
    }

    /// Says what is going on, until the next thing is written. Empty text takes it away.
    pub fn status(&self, text: &str) {
        let mut state = self.state();
        if self.is_live() && !is_dumb() && state.held.is_none() && state.cursor != Cursor::InLine {
            self.return_to_start(&mut state);
            if !text.is_empty() {
                // Without wrapping it stays on one row, which can be erased.
                let text = Text::styled(Style::Dim, format!("… {}", brief(text, 200)));
                self.emit(Stream::Err, &format!("\x1b[?7l{}\x1b[?7h", text.form(true)));
                state.cursor = Cursor::InStatus;
            }
        }
    }

    /// Holds back all else, so that nothing can hide or imitate a question.
    pub fn begin_question(&self) -> Asking<'_> {
        let mut state = self.state();
        self.return_to_start(&mut state);
        state.held.get_or_insert_default();
        Asking(self)
    }

    /// Whether a result could not be written, as on a full disk.
    pub fn lost_output(&self) -> bool {
        self.lost_output.load(Ordering::Relaxed)
    }

    fn write_line(&self, stream: Stream, text: &str) {
        let (line, mut state) = (format!("{text}\n"), self.state());
        if let Some(held) = &mut state.held {
            return held.push((stream, line));
        }
        self.return_to_start(&mut state);
        self.emit(stream, &line);
    }

    fn return_to_start(&self, state: &mut State) {
        match std::mem::take(&mut state.cursor) {
            Cursor::AtStart => {}
            Cursor::InStatus => self.emit(Stream::Err, "\r\x1b[K"),
            Cursor::InLine => self.emit(Stream::Err, "\n"),
        }
    }

    /// A reader that has gone, as `head` does, is no reason to stop a run.
    fn emit(&self, stream: Stream, text: &str) {
        if stream == Stream::Err {
            let _ = io::stderr().write_all(text.as_bytes());
        } else if let Err(error) = io::stdout().write_all(text.as_bytes())
            && error.kind() != io::ErrorKind::BrokenPipe
        {
            self.lose(&error);
        }
    }

    fn lose(&self, error: &dyn std::error::Error) {
        if !self.lost_output.swap(true, Ordering::Relaxed) {
            self.emit(Stream::Err, &format!("error: cannot write the output: {error}\n"));
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Asking<'_> {
    /// Writes part of the question.
    pub fn say(&self, text: impl Into<Text>) {
        let text = text.into();
        self.0.emit(Stream::Err, text.form(true));
        self.0.state().cursor = if text.plain.ends_with('\n') { Cursor::AtStart } else { Cursor::InLine };
    }

    /// The person has pressed Enter.
    pub fn heard_line(&self) {
        self.0.state().cursor = Cursor::AtStart;
    }
}

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state();
        self.0.return_to_start(&mut state);
        state.held.take().into_iter().flatten().for_each(|(stream, line)| self.0.emit(stream, &line));
    }
}

fn is_dumb() -> bool {
    std::env::var_os("TERM").is_some_and(|name| name == "dumb")
}
