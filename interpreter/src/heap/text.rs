//! Text with UTF-16 meaning, stored in one byte a character where it can be.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Borrowed text. `Narrow` is Latin-1. `Wide` may happen to hold only Latin-1 too.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Text<'a> {
    Narrow(&'a [u8]),
    Wide(&'a [u16]),
}

impl<'a> Text<'a> {
    #[inline]
    pub fn len(self) -> usize {
        match self {
            Self::Narrow(units) => units.len(),
            Self::Wide(units) => units.len(),
        }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<u16> {
        match self {
            Self::Narrow(units) => units.get(index).map(|&unit| unit.into()),
            Self::Wide(units) => units.get(index).copied(),
        }
    }

    /// Empty if the range is not within the text.
    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Narrow(units) => Self::Narrow(units.get(range).unwrap_or_default()),
            Self::Wide(units) => Self::Wide(units.get(range).unwrap_or_default()),
        }
    }

    pub fn units(self) -> impl DoubleEndedIterator<Item = u16> + ExactSizeIterator + Clone + 'a {
        (0..self.len()).map(move |index| self.get(index).unwrap_or_default())
    }

    /// The code point that starts at `index`, and its length in units. Half a pair is a code point of its own.
    pub fn code_point(self, index: usize) -> Option<(u32, usize)> {
        Some(match (u32::from(self.get(index)?), self.get(index + 1).map(u32::from)) {
            (high @ 0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) => (0x10000 + ((high & 0x3FF) << 10 | low & 0x3FF), 2),
            (unit, _) => (unit, 1),
        })
    }

    /// As Rust text, with U+FFFD for half a surrogate pair.
    pub fn to_lossy(self) -> Cow<'a, str> {
        match self {
            Self::Narrow(units) if units.is_ascii() => String::from_utf8_lossy(units),
            Self::Narrow(units) => units.iter().map(|&unit| char::from(unit)).collect(),
            Self::Wide(units) => String::from_utf16_lossy(units).into(),
        }
    }

    /// Without white space and line ends at the chosen sides.
    pub fn trimmed(self, start: bool, end: bool) -> Range<usize> {
        let from = if start { self.units().take_while(|&unit| is_space(unit)).count() } else { 0 };
        let cut = if end { self.slice(from..self.len()).units().rev().take_while(|&u| is_space(u)).count() } else { 0 };
        from..self.len() - cut
    }
}

/// JavaScript's white space and line terminators.
#[inline]
pub(crate) fn is_space(unit: u16) -> bool {
    matches!(unit, 9..=13 | 32)
        || unit > 127
            && matches!(unit, 0xA0 | 0x1680 | 0x2000..=0x200A | 0x2028 | 0x2029 | 0x202F | 0x205F | 0x3000 | 0xFEFF)
}

impl PartialEq for Text<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Narrow(left), Self::Narrow(right)) => left == right,
            (Self::Wide(left), Self::Wide(right)) => left == right,
            _ => self.len() == other.len() && self.units().eq(other.units()),
        }
    }
}

impl Eq for Text<'_> {}

impl Ord for Text<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Narrow(left), Self::Narrow(right)) => left.cmp(right),
            (Self::Wide(left), Self::Wide(right)) => left.cmp(right),
            _ => self.units().cmp(other.units()),
        }
    }
}

impl PartialOrd for Text<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.to_lossy())
    }
}

/// Text being built. It widens when it must.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum TextBuf {
    Narrow(#[serde(with = "serde_bytes")] Vec<u8>),
    Wide(Vec<u16>),
}

impl Default for TextBuf {
    fn default() -> Self {
        Self::Narrow(Vec::new())
    }
}

impl TextBuf {
    pub fn with_capacity(units: usize) -> Self {
        Self::Narrow(Vec::with_capacity(units))
    }

    #[inline]
    pub fn text(&self) -> Text<'_> {
        match self {
            Self::Narrow(units) => Text::Narrow(units),
            Self::Wide(units) => Text::Wide(units),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.text().len()
    }

    pub fn truncate(&mut self, length: usize) {
        match self {
            Self::Narrow(units) => units.truncate(length),
            Self::Wide(units) => units.truncate(length),
        }
    }

    pub fn clear(&mut self) {
        match self {
            Self::Narrow(units) => units.clear(),
            Self::Wide(_) => *self = Self::default(),
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Narrow(units) => units.capacity(),
            Self::Wide(units) => units.capacity() * 2,
        }
    }

    #[inline]
    pub fn push(&mut self, text: Text) {
        match (&mut *self, text) {
            (Self::Narrow(units), Text::Narrow(more)) => units.extend_from_slice(more),
            _ => self.push_mixed(text),
        }
    }

    fn push_mixed(&mut self, text: Text) {
        match (&mut *self, text) {
            (Self::Wide(units), Text::Wide(more)) => units.extend_from_slice(more),
            (Self::Wide(units), Text::Narrow(more)) => units.extend(more.iter().map(|&unit| u16::from(unit))),
            (Self::Narrow(units), _) if text.units().all(|unit| unit < 256) => {
                units.extend(text.units().map(|unit| unit as u8));
            }
            (Self::Narrow(units), _) => {
                let mut wide = Self::Wide(Vec::with_capacity(units.capacity().max(units.len() + text.len())));
                wide.push_mixed(Text::Narrow(units));
                wide.push_mixed(text);
                *self = wide;
            }
        }
    }

    #[inline]
    pub fn push_unit(&mut self, unit: u16) {
        match (&mut *self, u8::try_from(unit)) {
            (Self::Narrow(units), Ok(unit)) => units.push(unit),
            _ => self.push_mixed(Text::Wide(&[unit])),
        }
    }

    pub fn push_code_point(&mut self, code_point: u32) {
        match char::from_u32(code_point) {
            Some(character) if code_point > 0xFFFF => self.push(Text::Wide(character.encode_utf16(&mut [0; 2]))),
            _ => self.push_unit(code_point as u16),
        }
    }

    #[inline]
    pub fn push_str(&mut self, text: &str) {
        if text.is_ascii() {
            self.push(Text::Narrow(text.as_bytes()));
        } else {
            text.encode_utf16().for_each(|unit| self.push_unit(unit));
        }
    }

    #[inline]
    pub fn push_number(&mut self, number: f64) {
        with_number_text(number, |digits| self.push(Text::Narrow(digits.as_bytes())));
    }
}

impl From<&str> for TextBuf {
    fn from(text: &str) -> Self {
        let mut buffer = Self::with_capacity(text.len());
        buffer.push_str(text);
        buffer
    }
}

/// Lends the number as JavaScript prints it.
#[inline]
pub(crate) fn with_number_text<T>(number: f64, visit: impl FnOnce(&str) -> T) -> T {
    let whole = number as i32;
    if f64::from(whole) == number {
        visit(itoa::Buffer::new().format(whole))
    } else {
        visit(ryu_js::Buffer::new().format(number))
    }
}
