//! What each operator means. The fast and the slow path share it.

use super::{Abrupt, Hint, Result, Vm, to_int32};
use crate::heap::{Heap, Kind, ShapeId, Type, Value, name, symbol};
use crate::ir::{BinaryOp, UnaryOp};

/// [`Value::EMPTY`] for an operator that does not work on numbers.
#[inline(always)]
pub(crate) fn on_numbers(op: BinaryOp, left: f64, right: f64) -> Value {
    use BinaryOp::*;
    match op {
        Add => (left + right).into(),
        Sub => (left - right).into(),
        Mul => (left * right).into(),
        Div => (left / right).into(),
        Mod => remainder(left, right).into(),
        Exp => power(left, right).into(),
        Lt => (left < right).into(),
        LtEq => (left <= right).into(),
        Gt => (left > right).into(),
        GtEq => (left >= right).into(),
        EqEq | EqEqEq => (left == right).into(),
        NotEq | NotEqEq => (left != right).into(),
        BitAnd => (to_int32(left) & to_int32(right)).into(),
        BitOr => (to_int32(left) | to_int32(right)).into(),
        BitXor => (to_int32(left) ^ to_int32(right)).into(),
        LShift => to_int32(left).wrapping_shl(to_int32(right) as u32).into(),
        RShift => to_int32(left).wrapping_shr(to_int32(right) as u32).into(),
        ZeroFillRShift => (to_int32(left) as u32).wrapping_shr(to_int32(right) as u32).into(),
        In | InstanceOf | LogicalAnd | LogicalOr | NullishCoalescing => Value::EMPTY,
    }
}

#[inline(always)]
fn remainder(left: f64, right: f64) -> f64 {
    let whole = left as i64;
    match Value::number(right).as_u32() {
        Some(divisor @ 1..) if whole > 0 && whole < i64::MAX && whole as f64 == left => {
            (whole as u64 % u64::from(divisor)) as i64 as f64
        }
        _ => left % right,
    }
}

pub(crate) fn power(base: f64, exponent: f64) -> f64 {
    if exponent.is_nan() || base.abs() == 1.0 && exponent.is_infinite() { f64::NAN } else { libm::pow(base, exponent) }
}

impl Heap {
    /// The result, or [`Value::EMPTY`] if it takes script code or is an error.
    #[inline(always)]
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        match (left.as_number(), right.as_number()) {
            (Some(left), Some(right)) => {
                // The remainder of a huge number takes a step for each bit of its exponent.
                if op == BinaryOp::Mod && left.abs() > 1e18 {
                    self.spend(60);
                }
                on_numbers(op, left, right)
            }
            _ if left.is_marker() || right.is_marker() => Value::EMPTY,
            _ if op == BinaryOp::EqEqEq => self.strictly_equal(left, right).into(),
            _ if op == BinaryOp::NotEqEq => (!self.strictly_equal(left, right)).into(),
            _ if matches!(op, BinaryOp::Lt | BinaryOp::LtEq | BinaryOp::Gt | BinaryOp::GtEq)
                && let (Some(left), Some(right)) = (left.as_string(), right.as_string()) =>
            {
                on_numbers(op, (self.compare_strings(left, right) as i8).into(), 0.0)
            }
            _ => self.binary_on_others(op, left, right).unwrap_or(Value::EMPTY),
        }
    }

    #[inline(never)]
    fn binary_on_others(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        use BinaryOp::*;
        match (op, left.as_string(), right.as_string()) {
            (Add, Some(_), _) | (Add, _, Some(_)) => {
                let (left, right) = (self.primitive_string(left)?, self.primitive_string(right)?);
                Some(self.concat(left, right)?.value())
            }
            (InstanceOf, ..) => self.instance_of(left, right).map(Value::from),
            (EqEq | NotEq, ..) => Some((self.loosely_equal(left, right)? == (op == EqEq)).into()),
            (In, ..) => {
                let key = self.primitive_key(left).filter(|_| right.is_object())?;
                self.has(right.as_object()?, key).map(Value::from)
            }
            _ => Some(on_numbers(op, self.primitive_number(left)?, self.primitive_number(right)?)),
        }
    }

    /// Whether the left operand of `&&`, `||` or `??` is the result.
    #[inline(always)]
    pub fn decides(&self, op: BinaryOp, left: Value) -> bool {
        match op {
            BinaryOp::LogicalAnd => !self.is_truthy(left),
            BinaryOp::LogicalOr => self.is_truthy(left),
            _ => !left.is_nullish(),
        }
    }

    /// For a constructor that has the usual `Symbol.hasInstance`.
    fn instance_of(&mut self, value: Value, constructor: Value) -> Option<bool> {
        let usual = self.get_named(crate::heap::proto::FUNCTION.value(), symbol::HAS_INSTANCE);
        let is_usual = matches!(self.kind(constructor), Kind::Closure { .. } | Kind::Native(_))
            && self.get_named(constructor, symbol::HAS_INSTANCE) == usual;
        let prototype = self.get_named(constructor, name::PROTOTYPE).as_object().filter(|_| is_usual)?;
        let mut next = value.as_object();
        while let Some(object) = next {
            self.spend(2);
            next = Some(object)
                .filter(|&object| self.object(object).shape != ShapeId::BARE_FUNCTION)
                .map(|o| self.prototype(o))?
                .as_object();
            if next == Some(prototype) {
                return Some(true);
            }
        }
        Some(false)
    }

    fn loosely_equal(&mut self, left: Value, right: Value) -> Option<bool> {
        Some(match (left.unpack(), right.unpack()) {
            _ if left.is_nullish() || right.is_nullish() => left.is_nullish() && right.is_nullish(),
            (a, b) if std::mem::discriminant(&a) == std::mem::discriminant(&b) => self.strictly_equal(left, right),
            (Type::Object(_), _) | (_, Type::Object(_)) => return None,
            (Type::Symbol(_), _) | (_, Type::Symbol(_)) => false,
            _ => self.primitive_number(left)? == self.primitive_number(right)?,
        })
    }

    /// The result, or [`Value::EMPTY`] if it takes script code or is an error.
    #[inline(always)]
    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        let result = match op {
            _ if operand.is_marker() => None,
            UnaryOp::Not => Some((!self.is_truthy(operand)).into()),
            UnaryOp::IsNullish => Some(operand.is_nullish().into()),
            UnaryOp::TypeOf => Some(self.type_of(operand)),
            UnaryOp::Negate => self.primitive_number(operand).map(|number| (-number).into()),
            UnaryOp::Invert => self.primitive_number(operand).map(|number| (!to_int32(number)).into()),
            UnaryOp::ToNumber => self.primitive_number(operand).map(Value::from),
            UnaryOp::ToString => self.primitive_string(operand).map(Value::from),
            UnaryOp::ToKey => Some(operand).filter(|key| !key.is_object()),
            UnaryOp::ToObject => Some(operand).filter(|&object| object.is_object() && !self.is_tool_promise(object)),
            UnaryOp::Destructurable => Some(operand).filter(|value| !value.is_nullish()),
        };
        result.unwrap_or(Value::EMPTY)
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Value {
        match value.unpack() {
            Type::Undefined | Type::Unknown => name::UNDEFINED,
            Type::Boolean(_) => name::BOOLEAN,
            Type::Number(_) => name::NUMBER,
            Type::String(_) => name::STRING,
            Type::Symbol(_) => name::SYMBOL,
            Type::Object(_) if self.is_callable(value) => name::FUNCTION,
            Type::Object(_) | Type::Null => name::OBJECT,
        }
        .value()
    }
}

impl Vm<'_> {
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Result {
        use BinaryOp::*;
        let (left, right) = match op {
            _ if left == Value::UNKNOWN || right == Value::UNKNOWN => return Err(Abrupt::UNKNOWN),
            InstanceOf => return self.instance_of(left, right).map(Value::from),
            In => {
                let object = self.settle(right)?;
                if !object.is_object() {
                    let (key, object) = (self.describe(left), self.describe(object));
                    return Err(self.type_error(format!("Cannot use 'in' operator to search for '{key}' in {object}")));
                }
                let key = self.to_key(left)?;
                return self.has(object, key).map(Value::from);
            }
            EqEqEq | NotEqEq => (left, right),
            EqEq | NotEq if left.is_object() == right.is_object() || left.is_nullish() || right.is_nullish() => {
                (left, right)
            }
            Add | EqEq | NotEq => (self.to_primitive(left, Hint::Default)?, self.to_primitive(right, Hint::Default)?),
            Lt | LtEq | Gt | GtEq => (self.to_primitive(left, Hint::Number)?, self.to_primitive(right, Hint::Number)?),
            _ => (self.to_number(left)?.into(), self.to_number(right)?.into()),
        };
        match self.heap.binary(op, left, right) {
            Value::EMPTY if left.as_symbol().or(right.as_symbol()).is_none() => Err(self.out_of_memory()),
            Value::EMPTY => Err(self.type_error("Cannot convert a Symbol value to a string or a number")),
            result => Ok(result),
        }
    }

    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> Result {
        let operand = match op {
            _ if operand == Value::UNKNOWN => return Err(Abrupt::UNKNOWN),
            UnaryOp::Not | UnaryOp::IsNullish | UnaryOp::TypeOf => operand,
            UnaryOp::Negate | UnaryOp::Invert | UnaryOp::ToNumber => self.to_number(operand)?.into(),
            UnaryOp::ToString => self.to_string(operand)?.value(),
            UnaryOp::ToKey => self.to_primitive(operand, Hint::String)?,
            UnaryOp::ToObject => self.to_object(operand)?.value(),
            UnaryOp::Destructurable if operand.is_nullish() => {
                return Err(self.wrong(operand, "cannot be destructured"));
            }
            UnaryOp::Destructurable => operand,
        };
        Ok(self.heap.unary(op, operand))
    }
}
