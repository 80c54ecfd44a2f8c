//! Problems and their places in a source.

use std::fmt;

use serde::{Deserialize, Serialize};
use swc_common::BytePos;

/// The position that a source's first byte has in its tree. It leaves room for the wrapper in `grammar`.
pub(crate) const ORIGIN: u32 = 64;

/// More than this many errors in one source help nobody.
const MAX_ERRORS: usize = 100;

/// A problem in a script, as data for a terminal, JSON or a model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// From 1.
    pub line: u32,
    /// From 1, in UTF-16 code units.
    pub column: u32,
}

/// An error stops a script from being run; a warning does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

impl Diagnostic {
    /// An error at a byte offset of `source`. For many in one source, [`Lines`] is faster.
    pub fn error(source: &str, offset: u32, message: impl Into<String>) -> Self {
        Lines::new(source).diagnostic(source, offset, Severity::Error, message)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}: {}", self.line, self.column, self.message)
    }
}

/// Turns byte offsets into lines and columns, in logarithmic time.
#[derive(Clone, Debug)]
pub struct Lines {
    starts: Vec<u32>,
    /// For each character beyond ASCII: where it ends, and by how much bytes outnumber UTF-16 units up to there.
    wide: Vec<(u32, u32)>,
}

impl Lines {
    pub fn new(source: &str) -> Self {
        let mut starts = vec![if source.starts_with('\u{feff}') { 3 } else { 0 }];
        let (mut wide, mut excess) = (Vec::new(), 0);
        for (at, c) in source.char_indices().filter(|(_, c)| !(' '..='~').contains(c)) {
            let end = at + c.len_utf8();
            if matches!(c, '\n' | '\u{2028}' | '\u{2029}') || (c == '\r' && source.as_bytes().get(end) != Some(&b'\n'))
            {
                starts.push(end as u32);
            }
            if !c.is_ascii() {
                excess += (c.len_utf8() - c.len_utf16()) as u32;
                wide.push((end as u32, excess));
            }
        }
        Self { starts, wide }
    }

    /// The line and column, both from 1. `source` is the text that this was made from.
    pub fn locate(&self, source: &str, offset: u32) -> (u32, u32) {
        let offset = offset.min(source.len() as u32);
        let line = self.starts.partition_point(|&start| start <= offset).max(1);
        let start = self.starts.get(line - 1).copied().unwrap_or(0);
        (line as u32, self.units(offset).saturating_sub(self.units(start)) + 1)
    }

    /// A problem at a byte offset of `source`.
    pub fn diagnostic(&self, source: &str, offset: u32, severity: Severity, message: impl Into<String>) -> Diagnostic {
        let (line, column) = self.locate(source, offset);
        Diagnostic { severity, message: message.into(), line, column }
    }

    fn units(&self, offset: u32) -> u32 {
        let before = self.wide.partition_point(|&(end, _)| end <= offset);
        offset - before.checked_sub(1).and_then(|last| self.wide.get(last)).map_or(0, |&(_, excess)| excess)
    }
}

/// The byte offset in the source of a position in its tree.
pub fn offset(position: BytePos) -> u32 {
    position.0.saturating_sub(ORIGIN)
}

/// Why there is no tree. Places are byte offsets.
#[derive(Clone, Debug)]
pub(crate) enum Refusal {
    /// A larger stack may help.
    OutOfStack(u32),
    /// A limit that no other way of reading the source would lift.
    Limit(u32, String),
    Errors(Vec<(u32, String)>),
}

impl Refusal {
    pub(crate) fn into_diagnostics(self, source: &str) -> Vec<Diagnostic> {
        let mut errors = match self {
            Self::OutOfStack(at) => vec![(at, TOO_DEEP.into())],
            Self::Limit(at, message) => vec![(at, message)],
            Self::Errors(errors) => errors,
        };
        errors.sort_by_key(|(at, _)| *at);
        errors.dedup_by_key(|(at, _)| *at);
        errors.truncate(MAX_ERRORS);
        let lines = Lines::new(source);
        errors.into_iter().map(|(at, message)| lines.diagnostic(source, at, Severity::Error, message)).collect()
    }
}

pub(crate) const TOO_DEEP: &str = "The code is nested too deeply here: split it into several statements";
