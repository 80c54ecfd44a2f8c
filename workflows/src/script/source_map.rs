//! Turns the origins that code remembers into a source map.

use planscript_syntax::{Lines, Segment, SourceMap};

use super::Code;
use crate::sources::Sources;

/// The helper functions follow `code`.
pub(super) fn of(code: &Code, sources: &Sources) -> SourceMap {
    let (text, lines) = (code.text(), Lines::new(code.text()));
    let mut segments = Vec::<Segment>::new();
    for mark in code.marks() {
        let start = lines.locate(text, mark.start as u32);
        let segment = Segment(start, mark.origin.file, sources.line_and_column(mark.origin), mark.copied);
        segments.pop_if(|last| last.0 == start);
        if segments.last().is_none_or(|&last| mark.copied || Segment(start, last.1, last.2, last.3) != segment) {
            segments.push(segment);
        }
    }
    SourceMap::new(sources.names(), segments, lines.locate(text, text.len() as u32).0)
}
