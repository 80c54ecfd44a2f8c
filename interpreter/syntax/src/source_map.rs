//! The way from a place in a generated script back to the files that it was made from.

use serde::{Deserialize, Serialize};

/// A place in one of the files that a script was made from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// `None` for the file that was compiled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// From 1.
    pub line: u32,
    /// From 1, in UTF-16 code units.
    pub column: u32,
}

/// Finds where a part of a compiled script came from. It is stored with a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceMap {
    files: Vec<String>,
    segments: Vec<Segment>,
    helpers: u32,
}

/// The line and column at which it starts in the script; the index of the file, and the line and column, that it stems
/// from; whether it is a copy of the text there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment(pub (u32, u32), pub usize, pub (u32, u32), pub bool);

impl SourceMap {
    /// The first of `files` is the one that was compiled, `segments` are in the script's order, and `helpers` is the
    /// line at which the helper functions start.
    pub fn new(files: Vec<String>, segments: Vec<Segment>, helpers: u32) -> Self {
        Self { files, segments, helpers }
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
