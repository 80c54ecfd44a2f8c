//! A parsed pattern. The flags `i`, `m` and `s` have already been applied to it.

use std::ops::Range;

use crate::{GroupName, case::Folding, set::CharSet};

/// As a repeat's `max`: no text is this long.
pub(crate) const UNBOUNDED: u32 = u32::MAX;

pub(crate) struct Tree {
    pub root: Node,
    /// Counting the whole match.
    pub groups: u32,
    pub names: Vec<GroupName>,
    /// For each backreference, the groups that it may mean.
    pub references: Vec<Vec<u32>>,
    /// The work of building its sets, in ranges handled.
    pub weight: usize,
}

pub(crate) enum Node {
    Char(u32),
    Set(CharSet),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Group(u32, Box<Node>),
    Repeat(Box<Repeat>),
    Look {
        behind: bool,
        negated: bool,
        body: Box<Node>,
    },
    Assert(Assertion),
    /// By its index in [`Tree::references`].
    Reference(usize, Option<Folding>),
}

pub(crate) struct Repeat {
    pub body: Node,
    pub min: u32,
    pub max: u32,
    pub greedy: bool,
    /// Those inside the body, which each pass starts without.
    pub groups: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Assertion {
    Start,
    End,
    LineStart,
    LineEnd,
    /// With `folded`, the two characters that fold to ASCII letters belong to words too.
    WordBoundary {
        negated: bool,
        folded: bool,
    },
}

impl Node {
    /// The characters it matches, if it always matches exactly one.
    pub(crate) fn as_set(&self) -> Option<CharSet> {
        match self {
            Self::Char(c) => Some(CharSet::new([(*c, *c)])),
            Self::Set(set) => Some(set.clone()),
            _ => None,
        }
    }

    pub(crate) fn may_be_empty(&self) -> bool {
        match self {
            Self::Char(_) | Self::Set(_) => false,
            Self::Sequence(nodes) => nodes.iter().all(Self::may_be_empty),
            Self::Choice(nodes) => nodes.iter().any(Self::may_be_empty),
            Self::Group(_, body) => body.may_be_empty(),
            Self::Repeat(repeat) => repeat.min == 0 || repeat.body.may_be_empty(),
            Self::Look { .. } | Self::Assert(_) | Self::Reference(..) => true,
        }
    }

    pub(crate) fn sequence(nodes: Vec<Self>) -> Self {
        <[Self; 1]>::try_from(nodes).map_or_else(Self::Sequence, |[node]| node)
    }

    /// A choice among single characters becomes a set, which needs no backtracking.
    pub(crate) fn choice(nodes: Vec<Self>) -> Self {
        if nodes.len() == 1 {
            return Self::sequence(nodes);
        }
        match nodes.iter().map(Self::as_set).collect::<Option<Vec<_>>>() {
            Some(sets) => Self::Set(sets.iter().flat_map(CharSet::ranges).map(|range| range.0..=range.1).collect()),
            None => Self::Choice(nodes),
        }
    }
}
