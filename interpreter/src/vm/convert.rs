//! JavaScript's conversions between types.

use super::{Abrupt, Result, Vm};
use crate::heap::{Heap, Key, Kind, Obj, Str, Text, Type, Value, name, symbol};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hint {
    Default,
    Number,
    String,
}

pub(crate) const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

#[inline(always)]
pub(crate) fn to_int32(number: f64) -> i32 {
    if number.abs() < 9.2e18 { number as i64 as i32 } else { (number % 4_294_967_296.0) as i64 as i32 }
}

/// `Number(text)`
fn string_to_number(text: Text) -> f64 {
    if let Text::Narrow(digits @ [_, ..]) = text
        && digits.len() < 16
        && digits.iter().all(u8::is_ascii_digit)
    {
        return digits.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0')) as f64;
    }
    let text = text.slice(text.trimmed(true, true)).to_lossy();
    let radix = match text.get(..2) {
        Some("0x" | "0X") => 16,
        Some("0o" | "0O") => 8,
        Some("0b" | "0B") => 2,
        _ => {
            let plain = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E'));
            return match &*text {
                "" => 0.0,
                "Infinity" | "+Infinity" => f64::INFINITY,
                "-Infinity" => f64::NEG_INFINITY,
                _ => text.parse().ok().filter(|_| plain).unwrap_or(f64::NAN),
            };
        }
    };
    let digits = &text[2..];
    let long = |number: f64, digit: char| Some(number * f64::from(radix) + f64::from(digit.to_digit(radix)?));
    match u128::from_str_radix(digits, radix) {
        _ if digits.is_empty() || digits.starts_with('+') => f64::NAN,
        Ok(number) => number as f64,
        Err(_) => digits.chars().try_fold(0.0, long).unwrap_or(f64::NAN),
    }
}

impl Heap {
    /// `None` for an object or a symbol.
    #[inline]
    pub fn primitive_number(&mut self, value: Value) -> Option<f64> {
        Some(match value.unpack() {
            _ if value.is_marker() => return None,
            Type::Number(number) => number,
            Type::Undefined => f64::NAN,
            Type::Null => 0.0,
            Type::Boolean(truth) => f64::from(u8::from(truth)),
            Type::String(string) => {
                self.spend(8 + self.string_length(string) as u64);
                string_to_number(self.text(string))
            }
            _ => return None,
        })
    }

    /// `None` for an object or a symbol.
    #[inline]
    pub fn primitive_string(&mut self, value: Value) -> Option<Str> {
        Some(match value.unpack() {
            _ if value.is_marker() => return None,
            Type::String(string) => string,
            Type::Number(number) => self.number_string(number),
            Type::Undefined => name::UNDEFINED.as_str(),
            Type::Null => name::NULL.as_str(),
            Type::Boolean(truth) => if truth { name::TRUE } else { name::FALSE }.as_str(),
            _ => return None,
        })
    }

    /// `None` for an object.
    #[inline]
    pub fn primitive_key(&mut self, value: Value) -> Option<Key> {
        match (value.as_u32(), value.as_symbol()) {
            (Some(index), _) if index != u32::MAX => Some(Key::index(index)),
            (_, Some(symbol)) => Some(Key::symbol(symbol)),
            _ => self.primitive_string(value).map(|string| self.string_key(string)),
        }
    }
}

// These convert a value, so `self` is not what they take.
#[expect(clippy::wrong_self_convention)]
impl Vm<'_> {
    #[inline]
    pub fn to_primitive(&mut self, value: Value, hint: Hint) -> Result {
        match value {
            Value::UNKNOWN => Err(Abrupt::UNKNOWN),
            _ if value.is_object() => self.object_to_primitive(value, hint),
            _ => Ok(value.or_undefined()),
        }
    }

    fn object_to_primitive(&mut self, object: Value, hint: Hint) -> Result {
        let object = self.settle(object)?;
        if !object.is_object() {
            return self.to_primitive(object, hint);
        }
        let Some(convert) = self.get_method(object, symbol::TO_PRIMITIVE)? else {
            return self.ordinary_to_primitive(object, hint);
        };
        let hint = [name::DEFAULT, name::NUMBER, name::STRING][hint as usize];
        match self.call(convert, object, &[hint.value()])? {
            result if result.is_object() => Err(self.type_error("Cannot convert object to primitive value")),
            result => self.to_primitive(result, Hint::Default),
        }
    }

    /// Through `valueOf` and `toString`.
    pub fn ordinary_to_primitive(&mut self, object: Value, hint: Hint) -> Result {
        let order =
            if hint == Hint::String { [name::TO_STRING, name::VALUE_OF] } else { [name::VALUE_OF, name::TO_STRING] };
        for key in order {
            let method = self.get(object, key)?;
            if self.heap.is_callable(method) {
                let result = self.call(method, object, &[])?;
                if !result.is_object() {
                    return self.to_primitive(result, hint);
                }
            }
        }
        Err(self.type_error("Cannot convert object to primitive value"))
    }

    #[inline(always)]
    pub fn to_number(&mut self, value: Value) -> Result<f64> {
        value.as_number().map_or_else(|| self.other_to_number(value), Ok)
    }

    fn other_to_number(&mut self, value: Value) -> Result<f64> {
        let primitive = self.to_primitive(value, Hint::Number)?;
        self.heap
            .primitive_number(primitive)
            .ok_or_else(|| self.type_error("Cannot convert a Symbol value to a number"))
    }

    #[inline(always)]
    pub fn to_string(&mut self, value: Value) -> Result<Str> {
        value.as_string().map_or_else(|| self.other_to_string(value), Ok)
    }

    fn other_to_string(&mut self, value: Value) -> Result<Str> {
        let primitive = self.to_primitive(value, Hint::String)?;
        self.heap
            .primitive_string(primitive)
            .ok_or_else(|| self.type_error("Cannot convert a Symbol value to a string"))
    }

    /// As Rust text, with U+FFFD for half a surrogate pair.
    pub fn to_rust_string(&mut self, value: Value) -> Result<String> {
        let string = self.to_string(value)?;
        self.charge(self.heap.string_length(string) as u64)?;
        Ok(self.heap.text(string).to_lossy().into_owned())
    }

    #[inline]
    pub fn to_key(&mut self, value: Value) -> Result<Key> {
        let primitive = self.to_primitive(value, Hint::String)?;
        self.heap.primitive_key(primitive).ok_or(Abrupt::UNKNOWN)
    }

    /// A whole number or an infinity. NaN gives 0.
    #[inline]
    pub fn to_integer(&mut self, value: Value) -> Result<f64> {
        if let Some(whole) = value.as_u32() {
            return Ok(whole.into());
        }
        let number = self.to_number(value)?;
        Ok(if number.is_nan() { 0.0 } else { number.trunc() + 0.0 })
    }

    pub fn to_length(&mut self, value: Value) -> Result<u64> {
        Ok(self.to_integer(value)?.clamp(0.0, MAX_SAFE_INTEGER) as u64)
    }

    /// A position as `slice` reads it: from the end if negative, kept within `length`, and `default` if undefined.
    #[inline]
    pub fn to_position(&mut self, value: Value, length: u64, default: u64) -> Result<u64> {
        if value.is_undefined() {
            return Ok(default);
        }
        let position = self.to_integer(value)?;
        Ok((if position < 0.0 { position + length as f64 } else { position } as u64).min(length))
    }

    #[inline]
    pub fn to_object(&mut self, value: Value) -> Result<Obj> {
        let value = self.settle(value)?;
        if self.is_unknown(value) {
            return Err(Abrupt::UNKNOWN);
        }
        match (value.as_object(), self.heap.first_holder(value)) {
            (Some(object), _) => Ok(object),
            (None, Some(prototype)) => {
                Ok(Obj(self.once(|vm| Ok(vm.heap.create(prototype, Kind::Boxed(value)).value()))?.payload()))
            }
            (None, None) => Err(self.type_error("Cannot convert undefined or null to object")),
        }
    }
}
