//! The letters after a pattern.

use std::{fmt, ops::BitOr, str::FromStr};

use crate::Error;

/// A set of flags. It parses from, and displays as, JavaScript's letters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u8);

/// In the order of their bits.
const LETTERS: &str = "dgimsuvy";

impl Flags {
    pub const HAS_INDICES: Self = Self(1);
    pub const GLOBAL: Self = Self(1 << 1);
    pub const IGNORE_CASE: Self = Self(1 << 2);
    pub const MULTILINE: Self = Self(1 << 3);
    pub const DOT_ALL: Self = Self(1 << 4);
    pub const UNICODE: Self = Self(1 << 5);
    pub const UNICODE_SETS: Self = Self(1 << 6);
    pub const STICKY: Self = Self(1 << 7);

    /// Whether all of `other` are set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether a surrogate pair is one character: `u` or `v`.
    pub const fn has_code_points(self) -> bool {
        self.contains(Self::UNICODE) || self.contains(Self::UNICODE_SETS)
    }

    /// The set as a byte, for storing.
    pub const fn bits(self) -> u8 {
        self.0
    }

    /// The reverse of [`Flags::bits`].
    pub const fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(crate) fn from_letter(letter: char) -> Option<Self> {
        LETTERS.find(letter).map(|bit| Self(1 << bit))
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromStr for Flags {
    type Err = Error;

    fn from_str(letters: &str) -> Result<Self, Error> {
        letters.chars().enumerate().try_fold(Self::default(), |flags, (offset, letter)| {
            Self::from_letter(letter)
                .filter(|&flag| !flags.contains(flag) && !(flags | flag).contains(Self::UNICODE | Self::UNICODE_SETS))
                .map(|flag| flags | flag)
                .ok_or(Error { message: "Invalid flags", offset, wasted: 0 })
        })
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        LETTERS.char_indices().filter(|(bit, _)| self.0 >> bit & 1 == 1).try_for_each(|(_, c)| write!(out, "{c}"))
    }
}
