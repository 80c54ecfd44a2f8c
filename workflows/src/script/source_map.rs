//! The way from a place in a script back to the user's files.

use planscript_syntax::Lines;
use serde::{Deserialize, Serialize};

use super::Code;
use crate::Place;
use crate::sources::Sources;

/// Finds where a part of a compiled script came from. It can be stored with a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceMap {
    /// The first is the file that was compiled.
    files: Vec<String>,
    segments: Vec<Segment>,
    /// The line at which the helper functions start.
    helpers: u32,
}

/// A line and a column.
type Point = (u32, u32);

/// Where it starts in the script; the file and the point that it stems from; whether it is a copy of the text there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Segment(Point, usize, Point, bool);

impl SourceMap {
    pub(super) fn new(code: &Code, sources: &Sources) -> Self {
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
        Self { files: sources.names(), segments, helpers: lines.locate(text, text.len() as u32).0 }
    }

    /// The origin of a line and column of the script, both from 1.
    ///
    /// The helper functions at the script's end have none: of an error's stack, use the first frame that has one.
    pub fn locate(&self, line: u32, column: u32) -> Option<Place> {
        let before = self.segments.partition_point(|segment| segment.0 <= (line, column));
        let &Segment(start, file, origin, copied) =
            self.segments.get(before.checked_sub(1)?).filter(|_| line < self.helpers)?;
        let (line, column) = match line.saturating_sub(start.0) {
            _ if !copied => origin,
            0 => (origin.0, origin.1.saturating_add(column.saturating_sub(start.1))),
            below => (origin.0.saturating_add(below), column),
        };
        Some(Place { file: self.files.get(file).filter(|_| file > 0).cloned(), line, column })
    }

    /// Every file that went into the script, the one that was compiled first.
    pub fn files(&self) -> &[String] {
        &self.files
    }
}
