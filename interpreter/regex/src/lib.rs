//! JavaScript regular expressions (ES2025, with Annex B) under a step budget.
//!
//! A pattern is parsed to a tree, compiled to a flat program, and run by a backtracking matcher. Matching never
//! recurses and allocates only to grow the caller's [`Scratch`]; every step is paid for from a [`Budget`].
//!
//! ```
//! use planscript_regex::{Budget, Regex, Scratch};
//!
//! let pattern: Vec<u16> = r"(\w+)=(\d+)".encode_utf16().collect();
//! let regex = Regex::new(&pattern, "i".parse()?)?;
//! let mut scratch = Scratch::default();
//! let found = regex.find(b"GET status=200".as_slice(), 0, &mut scratch, &mut Budget::new(1000))?;
//! assert_eq!(found.and_then(|found| found.group(2)), Some(11..14));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod case;
mod compile;
mod flags;
mod matcher;
mod parse;
mod program;
mod property;
mod search;
mod set;
mod text;
mod tree;

use std::ops::Range;

pub use flags::Flags;
pub use matcher::Scratch;
pub use text::Unit;

/// A compiled pattern.
#[derive(Debug)]
pub struct Regex {
    program: program::Program,
    search: search::Search,
    flags: Flags,
    groups: usize,
    names: Vec<GroupName>,
    weight: usize,
}

impl Regex {
    /// Compiles a pattern given as UTF-16.
    pub fn new(pattern: &[u16], flags: Flags) -> Result<Self, Error> {
        let tree = parse::parse(pattern, flags, parse::Goal::Compile)?;
        let program = compile::compile(&tree, flags.has_code_points());
        let search = search::Search::new(&program);
        Ok(Self { program, search, flags, groups: tree.groups as usize, names: tree.names, weight: tree.weight })
    }

    /// Finds any syntax error, at less cost than [`Regex::new`]. That may still refuse a pattern for its vast sets.
    pub fn check(pattern: &[u16], flags: Flags) -> Result<(), Error> {
        parse::parse(pattern, flags, parse::Goal::Check).map(drop)
    }

    /// The flags it was compiled with.
    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// The number of groups, counting the whole match as group 0.
    pub fn group_count(&self) -> usize {
        self.groups
    }

    /// The names of groups, each once, in the order of first appearance.
    pub fn names(&self) -> &[GroupName] {
        &self.names
    }

    /// Roughly the bytes it holds, which also measures the work that compiling took.
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.program.size() + self.weight * 8
    }

    /// The first match at or after `start`; under the flag `y`, only one at `start`.
    ///
    /// The text is Latin-1 (`u8`) or UTF-16 (`u16`), and all positions count its units.
    pub fn find<'s, U: Unit>(
        &self,
        text: &[U],
        start: usize,
        scratch: &'s mut Scratch,
        budget: &mut Budget,
    ) -> Result<Option<Match<'s>>, Stop> {
        self.run(text, start, self.flags.contains(Flags::STICKY), scratch, budget)
    }

    /// Like [`Regex::find`], but ignoring the flag `y`, as `split` does.
    pub fn scan<'s, U: Unit>(
        &self,
        text: &[U],
        start: usize,
        scratch: &'s mut Scratch,
        budget: &mut Budget,
    ) -> Result<Option<Match<'s>>, Stop> {
        self.run(text, start, false, scratch, budget)
    }

    fn run<'s, U: Unit>(
        &self,
        text: &[U],
        start: usize,
        sticky: bool,
        scratch: &'s mut Scratch,
        budget: &mut Budget,
    ) -> Result<Option<Match<'s>>, Stop> {
        if text.len() >= matcher::UNSET as usize {
            return Err(Stop::Memory);
        }
        let mut matcher = matcher::Matcher::new(&self.program, text, scratch, budget);
        let found = self.search.run(&mut matcher, start, sticky);
        matcher.finish();
        Ok(found?.then(|| Match { bounds: scratch.bounds(self.groups) }))
    }
}

/// A name, and the groups that bear it. At most one of them takes part in a match.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupName {
    pub name: String,
    pub groups: Vec<u32>,
}

/// Where a match and its groups lie.
#[derive(Clone, Copy, Debug)]
pub struct Match<'s> {
    bounds: &'s [u32],
}

impl Match<'_> {
    /// The whole match.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.group(0).unwrap_or_default()
    }

    /// A group, if it took part.
    #[inline]
    pub fn group(&self, index: usize) -> Option<Range<usize>> {
        matcher::group(self.bounds, index)
    }

    /// All groups, from 0.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = Option<Range<usize>>> {
        (0..self.bounds.len() / 2).map(|index| self.group(index))
    }
}

/// What matching may spend. A step is one instruction or one character examined: a few nanoseconds at most.
pub struct Budget<'a> {
    /// The steps left, lowered by each search.
    pub steps: u64,
    /// Asked every 65,536 steps or so; `true` stops the search.
    pub interrupted: &'a dyn Fn() -> bool,
}

impl Budget<'_> {
    /// A budget that nothing interrupts.
    pub fn new(steps: u64) -> Self {
        Self { steps, interrupted: &|| false }
    }
}

/// Why a search ended with no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("a regular expression ran out of steps")]
    Steps,
    #[error("a regular expression has too many places to backtrack to")]
    Memory,
    #[error("a regular expression was interrupted")]
    Interrupted,
}

/// Why a pattern or its flags were refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The cause, such as `Unterminated group`.
    pub message: &'static str,
    /// The place, in UTF-16 units from the start of the pattern or the flags.
    pub offset: usize,
    /// The work done before the refusal, in the units of [`Regex::size`].
    pub wasted: usize,
}
