//! A value in one `u64`: a double, or a tag and an index in the space that NaNs leave free.

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Set in the index of everything that belongs to the built-ins and not to one machine.
pub(crate) const BUILT_IN: u32 = 1 << 31;

// No operation makes a NaN with a payload, so these never collide with a number.
const ODDBALL: u32 = 0xFFF9_0000;
const STRING: u32 = ODDBALL + 1;
const SYMBOL: u32 = ODDBALL + 2;
const OBJECT: u32 = ODDBALL + 3;
const CELL: u32 = ODDBALL + 4;
const ACCESSOR: u32 = ODDBALL + 5;
const MARKER: u32 = ODDBALL + 6;

/// `==` compares bits. JavaScript's equalities are on [`Heap`](super::Heap).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value(u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Obj(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Str(pub u32);

/// A symbol is the index of a cell that holds its description, with its low bit set if it is a private name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sym(pub u32);

/// A value taken apart for a `match`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Type {
    Undefined,
    Null,
    Boolean(bool),
    Number(f64),
    String(Str),
    Symbol(Sym),
    Object(Obj),
    /// Only a scout meets this: a result that has not arrived.
    Unknown,
}

impl Value {
    pub const UNDEFINED: Self = Self::tagged(ODDBALL, 0);
    pub const NULL: Self = Self::tagged(ODDBALL, 1);
    pub const FALSE: Self = Self::tagged(ODDBALL, 2);
    pub const TRUE: Self = Self::tagged(ODDBALL, 3);
    pub const NAN: Self = Self::number(f64::NAN);
    /// No value: a hole in an array, a variable before its declaration, or a fast path that gave up.
    pub const EMPTY: Self = Self::marker(0);
    pub const UNKNOWN: Self = Self::marker(1);

    const fn tagged(tag: u32, payload: u32) -> Self {
        Self((tag as u64) << 32 | payload as u64)
    }

    pub const fn marker(number: u32) -> Self {
        Self::tagged(MARKER, number)
    }

    pub const fn number(number: f64) -> Self {
        Self(number.to_bits())
    }

    pub const fn string(string: Str) -> Self {
        Self::tagged(STRING, string.0)
    }

    pub const fn symbol(symbol: Sym) -> Self {
        Self::tagged(SYMBOL, symbol.0)
    }

    pub const fn object(object: Obj) -> Self {
        Self::tagged(OBJECT, object.0)
    }

    pub const fn cell(index: u32) -> Self {
        Self::tagged(CELL, index)
    }

    /// What stands in place of the value of an accessor property. `pair` holds the getter and the setter.
    pub const fn accessor(pair: Obj) -> Self {
        Self::tagged(ACCESSOR, pair.0)
    }

    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.0
    }

    #[inline(always)]
    pub const fn payload(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    const fn tag(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    fn payload_if(self, tag: u32) -> Option<u32> {
        (self.tag() == tag).then_some(self.payload())
    }

    #[inline(always)]
    pub fn as_number(self) -> Option<f64> {
        (self.tag() < ODDBALL).then_some(f64::from_bits(self.0))
    }

    /// The value if it is a whole number from 0 to 2³² − 1.
    #[inline(always)]
    pub fn as_u32(self) -> Option<u32> {
        // Adding 2⁵² leaves a small integer in the low bits, without the checks of a saturating cast.
        let low = (f64::from_bits(self.0) + 4_503_599_627_370_496.0).to_bits() as u32;
        (f64::from(low).to_bits() == self.0).then_some(low)
    }

    #[inline(always)]
    pub fn as_string(self) -> Option<Str> {
        self.payload_if(STRING).map(Str)
    }

    #[inline(always)]
    pub fn as_symbol(self) -> Option<Sym> {
        self.payload_if(SYMBOL).map(Sym)
    }

    #[inline(always)]
    pub fn as_object(self) -> Option<Obj> {
        self.payload_if(OBJECT).map(Obj)
    }

    #[inline(always)]
    pub fn as_cell(self) -> Option<u32> {
        self.payload_if(CELL)
    }

    #[inline(always)]
    pub fn as_accessor(self) -> Option<Obj> {
        self.payload_if(ACCESSOR).map(Obj)
    }

    #[inline(always)]
    pub fn is_object(self) -> bool {
        self.tag() == OBJECT
    }

    #[inline(always)]
    pub fn is_undefined(self) -> bool {
        self == Self::UNDEFINED
    }

    #[inline(always)]
    pub fn is_nullish(self) -> bool {
        self.0 | 1 == Self::NULL.0
    }

    /// True for [`Value::EMPTY`] and [`Value::UNKNOWN`], which no fast path handles.
    #[inline(always)]
    pub fn is_marker(self) -> bool {
        self.tag() >= MARKER
    }

    /// A hole read as `undefined`.
    #[inline(always)]
    pub fn or_undefined(self) -> Self {
        if self == Self::EMPTY { Self::UNDEFINED } else { self }
    }

    #[inline(always)]
    pub fn unpack(self) -> Type {
        match self.tag() {
            ..ODDBALL => Type::Number(f64::from_bits(self.0)),
            ODDBALL => match self {
                Self::UNDEFINED => Type::Undefined,
                Self::NULL => Type::Null,
                _ => Type::Boolean(self == Self::TRUE),
            },
            STRING => Type::String(Str(self.payload())),
            SYMBOL => Type::Symbol(Sym(self.payload())),
            OBJECT => Type::Object(Obj(self.payload())),
            _ if self == Self::EMPTY => Type::Undefined,
            _ => Type::Unknown,
        }
    }
}

impl Obj {
    pub const fn value(self) -> Value {
        Value::object(self)
    }

    pub const fn is_built_in(self) -> bool {
        self.0 & BUILT_IN != 0
    }
}

impl Str {
    pub const fn value(self) -> Value {
        Value::string(self)
    }
}

impl Sym {
    pub const fn is_private(self) -> bool {
        self.0 & 1 != 0
    }

    pub const fn cell(self) -> u32 {
        self.0 & BUILT_IN | (self.0 & !BUILT_IN) >> 1
    }
}

macro_rules! into_value {
    ($($from:ty => $make:expr;)*) => {$(
        impl From<$from> for Value {
            #[inline(always)]
            fn from(from: $from) -> Self {
                $make(from)
            }
        }
    )*};
}

into_value! {
    f64 => Value::number;
    i32 => |n| Value::number(f64::from(n));
    u32 => |n| Value::number(f64::from(n));
    // Through `i64`, which converts in one instruction.
    usize => |n| Value::number(n as i64 as f64);
    u64 => |n| Value::number(n as f64);
    bool => |b| Value::tagged(ODDBALL, 2 + u32::from(b));
    Obj => Value::object;
    Str => Value::string;
    Sym => Value::symbol;
    Key => Key::value;
}

/// A property key in its one canonical form: an array index, an interned string or a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Key(pub(super) Value);

impl Key {
    /// `index` must be below 2³² − 1.
    pub const fn index(index: u32) -> Self {
        Self(Value::number(index as f64))
    }

    pub const fn symbol(symbol: Sym) -> Self {
        Self(Value::symbol(symbol))
    }

    /// For a value that came from [`Key::value`].
    pub const fn restore(value: Value) -> Self {
        Self(value)
    }

    /// An index is a number here. [`Heap::key_name`](super::Heap::key_name) gives the form that scripts see.
    pub const fn value(self) -> Value {
        self.0
    }

    #[inline(always)]
    pub fn as_index(self) -> Option<u32> {
        self.0.as_number().and(self.0.as_u32())
    }

    pub fn is_symbol(self) -> bool {
        self.0.as_symbol().is_some()
    }

    pub fn is_private(self) -> bool {
        self.0.as_symbol().is_some_and(Sym::is_private)
    }
}

/// A value is stored as one variable-length number with its kind in the low bits, so most take one to three bytes.
/// A number that is not a small whole one follows that as a double.
const KIND_BITS: u32 = 3;
const WHOLE: u64 = 7;
const DOUBLE: u64 = 4 << (KIND_BITS + 1);

impl Serialize for Value {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (kind, index) = match (self.as_u32(), self.as_number()) {
            (Some(whole), _) => (WHOLE, whole),
            (_, Some(number)) => return (DOUBLE, number).serialize(serializer),
            _ => (u64::from(self.tag() - ODDBALL), self.payload().rotate_left(1)),
        };
        serializer.serialize_u64(u64::from(index) << KIND_BITS | kind)
    }
}

impl<'de> Deserialize<'de> for Value {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_tuple(2, StoredValue)
    }
}

struct StoredValue;

impl<'de> Visitor<'de> for StoredValue {
    type Value = Value;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a value")
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Value, A::Error> {
        let stored: u64 = parts.next_element()?.unwrap_or_default();
        let index = (stored >> KIND_BITS) as u32;
        Ok(match stored & WHOLE {
            _ if stored == DOUBLE => {
                parts.next_element::<f64>()?.filter(|number| !number.is_nan()).map_or(Value::NAN, Value::from)
            }
            WHOLE => index.into(),
            0 => Value::tagged(ODDBALL, index >> 1 & 3),
            kind => Value::tagged(ODDBALL + kind as u32, index.rotate_right(1)),
        })
    }
}
