//! Sets of code points, and of the strings that the flag `v` adds to them.

use std::{collections::BTreeSet, ops::RangeInclusive};

pub(crate) const MAX_CHAR: u32 = 0x10_FFFF;

pub(crate) const DIGITS: &[(u32, u32)] = &[(0x30, 0x39)];
pub(crate) const WORD: &[(u32, u32)] = &[(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)];
pub(crate) const LINE_ENDS: &[(u32, u32)] = &[(0x0A, 0x0A), (0x0D, 0x0D), (0x2028, 0x2029)];
pub(crate) const SPACES: &[(u32, u32)] = &[
    (0x09, 0x0D),
    (0x20, 0x20),
    (0xA0, 0xA0),
    (0x1680, 0x1680),
    (0x2000, 0x200A),
    (0x2028, 0x2029),
    (0x202F, 0x202F),
    (0x205F, 0x205F),
    (0x3000, 0x3000),
    (0xFEFF, 0xFEFF),
];

/// Code points, as inclusive ranges that are sorted and do not touch.
#[derive(Clone, Debug, Default)]
pub(crate) struct CharSet(Vec<(u32, u32)>);

impl CharSet {
    /// From ranges in any order.
    pub(crate) fn new(ranges: impl Into<Vec<(u32, u32)>>) -> Self {
        let mut ranges = ranges.into();
        ranges.sort();
        ranges.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1 + 1;
            if touches {
                kept.1 = kept.1.max(next.1);
            }
            touches
        });
        Self(ranges)
    }

    pub(crate) fn ranges(&self) -> &[(u32, u32)] {
        &self.0
    }

    pub(crate) fn contains(&self, c: u32) -> bool {
        self.overlaps(c, c)
    }

    pub(crate) fn overlaps(&self, first: u32, last: u32) -> bool {
        self.0.get(self.0.partition_point(|range| range.1 < first)).is_some_and(|range| range.0 <= last)
    }

    pub(crate) fn complement(&self) -> Self {
        let starts = [0].into_iter().chain(self.0.iter().map(|range| range.1 + 1));
        let ends = self.0.iter().map(|range| range.0).chain([MAX_CHAR + 1]);
        Self(starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| (start, end - 1)).collect())
    }

    pub(crate) fn union(&self, other: &Self) -> Self {
        Self::new([self.ranges(), other.ranges()].concat())
    }

    pub(crate) fn minus(&self, other: &Self) -> Self {
        self.complement().union(other).complement()
    }
}

impl FromIterator<RangeInclusive<u32>> for CharSet {
    fn from_iter<I: IntoIterator<Item = RangeInclusive<u32>>>(ranges: I) -> Self {
        Self::new(ranges.into_iter().map(RangeInclusive::into_inner).collect::<Vec<_>>())
    }
}

/// The contents of a class.
#[derive(Debug, Default)]
pub(crate) struct ClassSet {
    pub chars: CharSet,
    /// None has exactly one character.
    pub strings: BTreeSet<Vec<u32>>,
    /// Decided by syntax alone, so it may hold while `strings` is empty.
    pub may_have_strings: bool,
}

impl ClassSet {
    pub(crate) fn from_strings(strings: impl Iterator<Item = Vec<u32>>) -> Self {
        let (singles, strings): (BTreeSet<_>, BTreeSet<_>) = strings.partition(|string| string.len() == 1);
        let chars = singles.into_iter().flatten().map(|c| c..=c).collect();
        Self { chars, may_have_strings: !strings.is_empty(), strings }
    }

    pub(crate) fn union(sets: impl IntoIterator<Item = Self>) -> Self {
        let (mut all, mut ranges) = (Self::default(), Vec::new());
        for set in sets {
            ranges.extend(set.chars.0);
            all.strings.extend(set.strings);
            all.may_have_strings |= set.may_have_strings;
        }
        Self { chars: CharSet::new(ranges), ..all }
    }

    pub(crate) fn intersect(&mut self, other: &Self) {
        self.chars = self.chars.minus(&other.chars.complement());
        self.strings.retain(|string| other.strings.contains(string));
        self.may_have_strings &= other.may_have_strings;
    }

    pub(crate) fn subtract(&mut self, other: &Self) {
        self.chars = self.chars.minus(&other.chars);
        self.strings.retain(|string| !other.strings.contains(string));
    }

    /// The work of handling it once, in the units of [`Tree::weight`](crate::tree::Tree::weight).
    pub(crate) fn weight(&self) -> usize {
        self.chars.0.len() + self.strings.iter().map(|string| 8 * (string.len() + 1)).sum::<usize>()
    }
}

impl From<CharSet> for ClassSet {
    fn from(chars: CharSet) -> Self {
        Self { chars, ..Self::default() }
    }
}
