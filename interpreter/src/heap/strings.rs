//! Strings: always flat, with cheap slices, cheap growth at either end, and interning for keys.

use std::hash::BuildHasher;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{BUILT_IN, Heap, Key, Str, Text, TextBuf, Value, name, with_number_text};

const INLINE: usize = 26;
const NOT_INTERNED: u32 = u32::MAX;
/// From this length on, joining strings grows a buffer in place where it can.
pub(crate) const LONG_STRING: usize = 128;

#[derive(Clone)]
pub(crate) struct StringData {
    /// The interned string with the same text, once someone has asked for it.
    pub(super) atom: u32,
    pub(super) body: Body,
}

#[derive(Clone, Copy)]
pub(super) enum Body {
    Inline {
        length: u8,
        units: [u8; INLINE],
    },
    /// It holds a unit past Latin-1.
    InlineWide {
        length: u8,
        units: [u16; INLINE / 2],
    },
    Slice {
        buffer: u32,
        start: u32,
        length: u32,
    },
}

impl Default for StringData {
    fn default() -> Self {
        Self { atom: NOT_INTERNED, body: Body::Inline { length: 0, units: [0; INLINE] } }
    }
}

impl StringData {
    pub(super) fn new(body: Body) -> Self {
        Self { atom: NOT_INTERNED, body }
    }

    pub(super) fn atom(&self) -> Option<Str> {
        (self.atom != NOT_INTERNED).then_some(Str(self.atom))
    }
}

impl Body {
    /// Short text, which needs no buffer.
    #[inline]
    fn short(text: Text) -> Option<Self> {
        let wide = match text {
            Text::Narrow(units) => return Self::inline(units, &[]),
            Text::Wide(units) => Some(units).filter(|units| units.len() <= INLINE)?,
        };
        let length = wide.len() as u8;
        if wide.iter().all(|&unit| unit < 256) {
            return Some(Self::Inline {
                length,
                units: std::array::from_fn(|at| wide.get(at).map_or(0, |&unit| unit as u8)),
            });
        }
        let mut units = [0; INLINE / 2];
        units.get_mut(..wide.len())?.copy_from_slice(wide);
        Some(Self::InlineWide { length, units })
    }

    #[inline]
    pub(super) fn inline(first: &[u8], second: &[u8]) -> Option<Self> {
        let length = first.len() + second.len();
        let mut units = [0; INLINE];
        let (head, tail) = units.get_mut(..length)?.split_at_mut(first.len());
        head.copy_from_slice(first);
        tail.copy_from_slice(second);
        Some(Self::Inline { length: length as u8, units })
    }
}

/// The text of long strings. What is in use never changes, so any number of strings can share it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Buffer {
    pub(super) text: TextBuf,
    /// Units before this are room to grow at the front.
    front: u32,
    /// It was made by putting something in front of a long string, which may well happen again.
    prefixed: bool,
}

impl Heap {
    #[inline(always)]
    pub(super) fn string_data(&self, string: Str) -> &StringData {
        self.strings.items.get(string.0 as usize).unwrap_or_else(|| self.fixed.string(string))
    }

    #[inline(always)]
    pub fn text(&self, string: Str) -> Text<'_> {
        match &self.string_data(string).body {
            Body::Inline { length, units } => Text::Narrow(units.get(..usize::from(*length)).unwrap_or_default()),
            Body::InlineWide { length, units } => Text::Wide(units.get(..usize::from(*length)).unwrap_or_default()),
            &Body::Slice { buffer, start, length } => self.slice_text(buffer, start, length),
        }
    }

    #[inline]
    fn slice_text(&self, buffer: u32, start: u32, length: u32) -> Text<'_> {
        match self.buffers.items.get(buffer as usize) {
            Some(buffer) => buffer.text.text().slice(start as usize..start as usize + length as usize),
            None => self.fixed.long_text(buffer),
        }
    }

    #[inline(always)]
    pub fn string_length(&self, string: Str) -> usize {
        match self.string_data(string).body {
            Body::Inline { length, .. } | Body::InlineWide { length, .. } => length.into(),
            Body::Slice { length, .. } => length as usize,
        }
    }

    #[inline(always)]
    fn add_string(&mut self, body: Body) -> Str {
        self.account(size_of::<StringData>());
        Str(self.strings.add(StringData::new(body)))
    }

    fn add_buffer(&mut self, buffer: Buffer) -> Str {
        let (start, length) = (buffer.front, buffer.text.len() as u32 - buffer.front);
        self.account(size_of::<Buffer>() + buffer.text.bytes());
        let buffer = self.buffers.add(buffer);
        self.add_string(Body::Slice { buffer, start, length })
    }

    /// A copy of `text`.
    #[inline]
    pub fn new_text(&mut self, text: Text) -> Str {
        match text {
            Text::Narrow([]) => name::EMPTY.as_str(),
            Text::Narrow(&[unit]) => Str(BUILT_IN | u32::from(unit)),
            _ if let Some(body) = Body::short(text) => self.add_string(body),
            _ => {
                let mut copy = TextBuf::with_capacity(text.len());
                copy.push(text);
                self.new_string(copy)
            }
        }
    }

    pub fn new_string(&mut self, mut text: TextBuf) -> Str {
        if Body::short(text.text()).is_some() {
            return self.new_text(text.text());
        }
        match &mut text {
            TextBuf::Narrow(units) => units.shrink_to(units.len() * 2),
            TextBuf::Wide(units) => units.shrink_to(units.len() * 2),
        }
        self.add_buffer(Buffer { text, front: 0, prefixed: false })
    }

    #[inline]
    pub fn new_str(&mut self, text: &str) -> Str {
        if text.is_ascii() { self.new_text(Text::Narrow(text.as_bytes())) } else { self.new_string(text.into()) }
    }

    #[inline]
    pub fn unit_string(&mut self, unit: u16) -> Str {
        if unit < 256 { Str(BUILT_IN | u32::from(unit)) } else { self.new_text(Text::Wide(&[unit])) }
    }

    pub fn number_string(&mut self, number: f64) -> Str {
        with_number_text(number, |digits| self.new_text(Text::Narrow(digits.as_bytes())))
    }

    /// Makes a string from what `write` puts in a buffer that is kept for reuse: a short one allocates nothing.
    #[inline]
    pub fn build_string<E>(&mut self, write: impl FnOnce(&Self, &mut TextBuf) -> Result<(), E>) -> Result<Str, E> {
        let mut text = TextBuf::Narrow(std::mem::take(&mut self.scratch));
        write(self, &mut text)?;
        match text {
            TextBuf::Narrow(mut units) if units.len() < 4096 => {
                let string = self.new_text(Text::Narrow(&units));
                units.clear();
                self.scratch = units;
                Ok(string)
            }
            text => Ok(self.new_string(text)),
        }
    }

    /// Part of a string, in constant time. Empty if the range is not within it.
    #[inline]
    pub fn substring(&mut self, string: Str, range: Range<usize>) -> Str {
        let part = self.text(string).slice(range.clone());
        let length = part.len();
        match (part, self.string_data(string).body) {
            (Text::Narrow(&[unit]), _) => Str(BUILT_IN | u32::from(unit)),
            _ if length == self.string_length(string) => string,
            (Text::Wide(&[unit @ ..256]), _) => Str(BUILT_IN | u32::from(unit)),
            _ if let Some(body) = Body::short(part) => self.add_string(body),
            // A short part must not keep a huge buffer alive.
            (_, Body::Slice { buffer, start, .. })
                if let Some(whole) = self.buffers.items.get(buffer as usize)
                    && length > INLINE
                    && (length >= 1024 || whole.text.len() <= 1 << 18) =>
            {
                self.add_string(Body::Slice { buffer, start: start + range.start as u32, length: length as u32 })
            }
            _ => {
                let mut copy = TextBuf::with_capacity(length);
                copy.push(part);
                self.new_string(copy)
            }
        }
    }

    /// `None` if the result would pass the memory limit.
    #[inline]
    pub fn concat(&mut self, left: Str, right: Str) -> Option<Str> {
        match (self.text(left), self.text(right)) {
            (first, _) if first.is_empty() => Some(right),
            (_, second) if second.is_empty() => Some(left),
            (Text::Narrow(first), Text::Narrow(second)) if let Some(body) = Body::inline(first, second) => {
                Some(self.add_string(body))
            }
            _ => self.concat_long(left, right),
        }
    }

    fn concat_long(&mut self, left: Str, right: Str) -> Option<Str> {
        let (first, second) = (self.string_length(left), self.string_length(right));
        let length = first + second;
        let is_wide = [left, right].iter().any(|&part| matches!(self.text(part), Text::Wide(_)));
        if length >= LONG_STRING && !self.fits_text(length << u8::from(is_wide)) {
            return None;
        }
        if let Some(joined) = self.append(left, right).or_else(|| self.prepend(left, right)) {
            return Some(joined);
        }
        let prefixed = second >= LONG_STRING && second > first;
        let again = matches!(self.string_data(right).body, Body::Slice { buffer, .. }
            if self.buffers.items.get(buffer as usize).is_some_and(|buffer| buffer.prefixed));
        let front = if prefixed && again { length / 2 } else { 0 };
        let mut units = Vec::with_capacity(front + length);
        units.resize(front, 0);
        let mut text = TextBuf::Narrow(units);
        text.push(self.text(left));
        text.push(self.text(right));
        Some(self.add_buffer(Buffer { text, front: front as u32, prefixed: prefixed || again }))
    }

    /// Grows the buffer of `left` in place, if `left` reaches its end and is most of it.
    fn append(&mut self, left: Str, right: Str) -> Option<Str> {
        let Body::Slice { buffer, start, length } = self.string_data(left).body else { return None };
        let end = self.buffers.items.get(buffer as usize)?.text.len();
        let shared = matches!(self.string_data(right).body, Body::Slice { buffer: other, .. } if other == buffer);
        if shared || end != (start + length) as usize || (length as usize) < end / 2 {
            return None;
        }
        let mut text = std::mem::take(&mut self.buffers.items[buffer as usize].text);
        let before = text.bytes();
        text.push(self.text(right));
        self.account(text.bytes() - before);
        let length = text.len() as u32 - start;
        self.buffers.items[buffer as usize].text = text;
        Some(self.add_string(Body::Slice { buffer, start, length }))
    }

    /// Writes `left` into the room before `right`, if there is any.
    fn prepend(&mut self, left: Str, right: Str) -> Option<Str> {
        let Body::Slice { buffer, start, length } = self.string_data(right).body else { return None };
        let added = self.string_length(left);
        let front = (start as usize).checked_sub(added)?;
        if self.buffers.items.get(buffer as usize)?.front != start {
            return None;
        }
        let prefix: Vec<u16> = self.text(left).units().collect();
        let target = &mut self.buffers.items[buffer as usize];
        match &mut target.text {
            TextBuf::Wide(units) => units.get_mut(front..front + added)?.copy_from_slice(&prefix),
            TextBuf::Narrow(_) if prefix.iter().any(|&unit| unit > 255) => return None,
            TextBuf::Narrow(units) => {
                units.get_mut(front..)?.iter_mut().zip(&prefix).for_each(|(place, &unit)| *place = unit as u8);
            }
        }
        target.front = front as u32;
        self.spend(added as u64 / 8);
        Some(self.add_string(Body::Slice { buffer, start: front as u32, length: length + added as u32 }))
    }

    #[inline]
    pub fn strings_equal(&mut self, left: Str, right: Str) -> bool {
        let (first, second) = (self.string_data(left), self.string_data(right));
        match (&first.body, &second.body) {
            // Unused inline bytes are zero.
            (Body::Inline { length, units }, Body::Inline { length: other_length, units: other_units }) => {
                length == other_length && units == other_units
            }
            _ if left == right => true,
            _ if self.string_length(left) != self.string_length(right) => false,
            _ => {
                self.spend(self.string_length(left) as u64 / 32);
                self.text(left) == self.text(right)
            }
        }
    }

    #[inline]
    pub fn compare_strings(&mut self, left: Str, right: Str) -> std::cmp::Ordering {
        // Unused inline bytes are zero, so short strings compare as numbers.
        let head = |string| match &self.string_data(string).body {
            Body::Inline { length: length @ ..=16, units } => {
                Some((u128::from_be_bytes(*units.first_chunk()?), *length))
            }
            _ => None,
        };
        if let (Some(left), Some(right)) = (head(left), head(right)) {
            return left.cmp(&right);
        }
        self.spend(self.string_length(left).min(self.string_length(right)) as u64 / 32);
        self.text(left).cmp(&self.text(right))
    }

    pub(super) fn hash_text(&self, text: Text) -> u64 {
        match text {
            Text::Narrow(units) => self.fixed.hasher.hash_one(units),
            Text::Wide(units) if units.iter().any(|&unit| unit > 255) => self.fixed.hasher.hash_one(units),
            Text::Wide(units) => self.hash_text(Text::Narrow(&units.iter().map(|&u| u as u8).collect::<Vec<_>>())),
        }
    }

    #[inline]
    fn find_atom(&self, hash: u64, text: Text) -> Option<Str> {
        let same = |atom: &Str| self.text(*atom) == text;
        self.atoms.find(hash, same).or_else(|| self.fixed.atoms.find(hash, same)).copied()
    }

    pub(super) fn add_atom(&mut self, hash: u64, string: Str) {
        let mut atoms = std::mem::take(&mut self.atoms);
        atoms.insert_unique(hash, string, |&atom| self.hash_text(self.text(atom)));
        self.atoms = atoms;
        self.remember_atom(string, string);
    }

    fn remember_atom(&mut self, string: Str, atom: Str) {
        if let Some(data) = self.strings.items.get_mut(string.0 as usize) {
            data.atom = atom.0;
        }
    }

    /// The one string that stands for all with this text.
    #[inline(always)]
    pub fn intern(&mut self, string: Str) -> Str {
        self.string_data(string).atom().unwrap_or_else(|| self.intern_first_time(string))
    }

    fn intern_first_time(&mut self, string: Str) -> Str {
        self.spend(12 + self.string_length(string) as u64 / 16);
        let text = self.text(string);
        let hash = self.hash_text(text);
        let Some(atom) = self.find_atom(hash, text) else {
            self.add_atom(hash, string);
            return string;
        };
        self.remember_atom(string, atom);
        atom
    }

    /// The interned string with this text. It allocates only if there is none yet.
    pub fn intern_text(&mut self, text: Text) -> Str {
        let hash = self.hash_text(text);
        self.find_atom(hash, text).unwrap_or_else(|| {
            let string = self.new_text(text);
            self.add_atom(hash, string);
            string
        })
    }

    pub fn key(&mut self, name: &str) -> Key {
        if name.is_ascii() {
            self.text_key(Text::Narrow(name.as_bytes()))
        } else {
            self.text_key(TextBuf::from(name).text())
        }
    }

    #[inline]
    pub fn text_key(&mut self, text: Text) -> Key {
        array_index(text).map_or_else(|| Key(self.intern_text(text).value()), Key::index)
    }

    #[inline(always)]
    pub fn string_key(&mut self, string: Str) -> Key {
        array_index(self.text(string)).map_or_else(|| Key(self.intern(string).value()), Key::index)
    }

    /// The key for any whole number from 0, such as a position in an array-like object.
    pub fn position_key(&mut self, position: u64) -> Key {
        if position < u64::from(u32::MAX) {
            return Key::index(position as u32);
        }
        let digits = self.number_string(position as f64);
        self.string_key(digits)
    }

    /// The key as scripts see it: a string or a symbol.
    #[inline]
    pub fn key_name(&mut self, key: Key) -> Value {
        key.0.as_number().map_or(key.0, |index| self.number_string(index).value())
    }
}

impl Key {
    /// For a key that is a name.
    pub const fn as_str(self) -> Str {
        Str(self.0.payload())
    }
}

#[inline(always)]
fn array_index(text: Text) -> Option<u32> {
    let digit = |unit: u16| unit.checked_sub(48).filter(|&digit| digit < 10).map(u32::from);
    if digit(text.get(0)?)? == 0 && text.len() > 1 {
        return None;
    }
    let index = text.units().try_fold(0u32, |index, unit| index.checked_mul(10)?.checked_add(digit(unit)?))?;
    (index != u32::MAX).then_some(index)
}

/// The stored form of a string.
#[derive(Serialize, Deserialize)]
enum Stored<'a> {
    Inline(#[serde(with = "serde_bytes")] &'a [u8]),
    InlineWide(Vec<u16>),
    Slice(u32, u32, u32),
}

// Which strings are interned is stored apart, and the links to them are found again on demand.
impl Serialize for StringData {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.body {
            Body::Inline { length, units } => Stored::Inline(units.get(..usize::from(*length)).unwrap_or_default()),
            Body::InlineWide { length, units } => {
                Stored::InlineWide(units.iter().copied().take((*length).into()).collect())
            }
            &Body::Slice { buffer, start, length } => Stored::Slice(buffer, start, length),
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for StringData {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let body = match Stored::deserialize(deserializer)? {
            Stored::Inline(units) => Body::inline(units, &[]),
            Stored::InlineWide(units) => Body::short(Text::Wide(&units)),
            Stored::Slice(buffer, start, length) => {
                start.checked_add(length).map(|_| Body::Slice { buffer, start, length })
            }
        };
        body.map(Self::new).ok_or_else(|| serde::de::Error::custom("a string is too long"))
    }
}
