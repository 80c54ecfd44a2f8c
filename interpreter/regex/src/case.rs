//! Which characters are the same under the flag `i`.

use std::sync::OnceLock;

use icu_properties::{CodePointSetData, props::ChangesWhenCasemapped};

use crate::set::CharSet;

pub(crate) const LONG_S: u32 = 0x17F;
pub(crate) const KELVIN: u32 = 0x212A;

/// The two meanings of [Canonicalize](https://tc39.es/ecma262/#sec-runtime-semantics-canonicalize-ch).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Folding {
    /// Upper case, without `u` or `v`.
    Legacy,
    /// Unicode's simple case folding.
    Unicode,
}

impl Folding {
    /// One fixed member of the characters that are the same as `code`.
    pub(crate) fn canonical(self, code: u32) -> u32 {
        let Some(c) = char::from_u32(code) else { return code };
        let upper = only(c.to_uppercase()).unwrap_or(c);
        match (self, code) {
            (Self::Legacy, _) if code > 0xFFFF || (upper.is_ascii() && !c.is_ascii()) => code,
            (Self::Legacy, _) => upper.into(),
            // Folding is the lower case of the upper case, but for the dotless i and three pairs with neither.
            (Self::Unicode, 0x131) => code,
            (Self::Unicode, 0x1FD3) => 0x390,
            (Self::Unicode, 0x1FE3) => 0x3B0,
            (Self::Unicode, 0xFB05) => 0xFB06,
            (Self::Unicode, _) => only(upper.to_lowercase()).unwrap_or(upper).into(),
        }
    }

    /// The set with every character that is the same as one of its own.
    pub(crate) fn close(self, set: &CharSet) -> CharSet {
        let mut ranges = set.ranges().to_vec();
        if is_ascii(set) {
            for &(first, last) in set.ranges() {
                let letters = [(first.max(0x41), last.min(0x5A)), (first.max(0x61), last.min(0x7A))];
                ranges.extend(letters.iter().filter(|(a, b)| a <= b).map(|(a, b)| (a ^ 0x20, b ^ 0x20)));
            }
            for (letter, other) in [(0x6B, KELVIN), (0x73, LONG_S)] {
                if self == Self::Unicode && (set.contains(letter) || set.contains(letter ^ 0x20)) {
                    ranges.push((other, other));
                }
            }
        } else {
            let pairs = self.pairs();
            for &(first, last) in set.ranges() {
                let from = pairs[pairs.partition_point(|pair| pair.0 < first)..].iter();
                let others = from.take_while(|pair| pair.0 <= last).filter(|pair| pair.1 < first || pair.1 > last);
                ranges.extend(others.map(|pair| (pair.1, pair.1)));
            }
        }
        CharSet::new(ranges)
    }

    /// Every ordered pair of different characters that are the same, sorted.
    fn pairs(self) -> &'static [(u32, u32)] {
        static PAIRS: [OnceLock<Vec<(u32, u32)>>; 2] = [OnceLock::new(), OnceLock::new()];
        PAIRS[self as usize].get_or_init(|| {
            let cased = CodePointSetData::new::<ChangesWhenCasemapped>().iter_ranges().flatten();
            let mut cased: Vec<_> = cased.map(|c| (self.canonical(c), c)).collect();
            cased.sort_unstable();
            let mut pairs = Vec::new();
            for same in cased.chunk_by(|a, b| a.0 == b.0) {
                pairs.extend(same.iter().flat_map(|a| same.iter().map(|b| (a.1, b.1))).filter(|(a, b)| a != b));
            }
            pairs.sort_unstable();
            pairs
        })
    }
}

fn is_ascii(set: &CharSet) -> bool {
    set.ranges().last().is_none_or(|range| range.1 < 0x80)
}

fn only(mut chars: impl ExactSizeIterator<Item = char>) -> Option<char> {
    chars.next().filter(|_| chars.len() == 0)
}
