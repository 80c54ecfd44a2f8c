//! Reads JSON that is still arriving.

use serde::Serialize;
use serde_json::Value;

use crate::json;

#[derive(Default)]
pub(super) struct Partial {
    text: String,
    /// The length at the last reading. Readings thin out as the text grows, so all of them together take linear time.
    read_at: usize,
    value: Option<Value>,
}

/// How a script gets the same value from the same text: it parses a part, in UTF-16 units, followed by `close`.
#[derive(Serialize)]
pub(super) struct Cut {
    start: usize,
    end: usize,
    close: String,
}

impl Partial {
    /// Adds text, and gives the value so far if there is news.
    pub fn push(&mut self, text: &str) -> Option<(&Value, Cut)> {
        self.text += text;
        if self.text.len() - self.read_at <= self.read_at / 32 {
            return None;
        }
        self.read_at = self.text.len();
        let from = after_thinking(&self.text)?;
        let (before, rest) = self.text.split_at(from + self.text[from..].find(['{', '['])?);
        let (value, kept, close) = complete(rest).filter(|(value, ..)| Some(value) != self.value.as_ref())?;
        let [start, length] = [before, kept].map(|text| text.encode_utf16().count());
        Some((self.value.insert(value), Cut { start, end: start + length, close }))
    }
}

/// Where the answer starts, unless the reasoning that some models put first is still going on.
pub(super) fn after_thinking(text: &str) -> Option<usize> {
    const END: &str = "</think>";
    if text.trim_start().starts_with("<think>") { Some(text.find(END)? + END.len()) } else { Some(0) }
}

/// Closes what is open, after dropping a last member that has no value yet or a number that may go on.
/// Gives the value, the text that was kept, and what was added to it.
fn complete(text: &str) -> Option<(Value, &str, String)> {
    let closed =
        |end: usize, close: String| Some((json::parse(&[&text[..end], &close].concat()).ok()?, &text[..end], close));
    let mut closers = Vec::new();
    let (mut in_string, mut escaped) = (false, false);
    // The last place at which the text can be cut and closed.
    let mut cut = 0;
    for (at, c) in text.char_indices() {
        match c {
            _ if escaped => escaped = false,
            '\\' if in_string => escaped = true,
            '"' => in_string = !in_string,
            _ if in_string => {}
            ',' => cut = at,
            '{' | '[' => {
                closers.push(if c == '{' { '}' } else { ']' });
                cut = at + 1;
            }
            '}' | ']' => {
                closers.pop();
                cut = at + 1;
                if closers.is_empty() {
                    return closed(cut, String::new());
                }
            }
            _ => {}
        }
    }
    let closers: String = closers.iter().rev().collect();
    let may_go_on = !in_string && text.ends_with(|c: char| c.is_ascii_digit());
    let whole =
        if may_go_on { None } else { closed(text.len(), [if in_string { "\"" } else { "" }, &closers].concat()) };
    whole.or_else(|| closed(cut, closers))
}
