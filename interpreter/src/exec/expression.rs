//! The nodes of pure expressions. One that bails out gives a marker, which the nodes around it pass on.

use super::Location;
use crate::heap::{Captures, Heap, Key, Value, name};
use crate::ir::{BinaryOp, CodeId, Element, Expr, Field, Function, Member, UnaryOp};
use crate::program::Program;
use crate::vm::Vm;

type Node = Box<dyn Fn(&mut Vm, &[Value]) -> Value + Send + Sync>;

/// A slot, a top-level variable or a constant, which need no call, or else a node.
pub(super) struct Operand {
    /// Each index is out of bounds unless it applies, so the bounds check is the only test.
    slot: usize,
    global: usize,
    constant: Value,
    node: Option<Node>,
}

impl Operand {
    const fn constant(constant: Value) -> Self {
        Self { slot: usize::MAX, global: usize::MAX, constant, node: None }
    }

    fn node(node: impl Fn(&mut Vm, &[Value]) -> Value + Send + Sync + 'static) -> Self {
        Self { node: Some(Box::new(node)), ..Self::constant(Value::EMPTY) }
    }

    #[inline(always)]
    pub fn get(&self, vm: &mut Vm, frame: &[Value]) -> Value {
        if let Some(&value) = frame.get(self.slot) {
            return value;
        }
        match &self.node {
            Some(node) => node(vm, frame),
            None => vm.state.globals.get(self.global).copied().unwrap_or(self.constant),
        }
    }

    pub fn as_constant(&self) -> Option<Value> {
        (self.slot == usize::MAX && self.global == usize::MAX && self.node.is_none()).then_some(self.constant)
    }
}

/// Evaluates `$make` with `$name` as a constant that equals `$op`, so that each operator gets code of its own.
macro_rules! specialised {
    ($type:ident: $op:expr, $name:ident in [$($variant:ident)*] => $make:expr, _ => $other:expr) => {
        match $op {
            $($type::$variant => {
                const $name: $type = $type::$variant;
                $make
            })*
            _ => $other,
        }
    };
}
pub(super) use specialised;

/// The operands of an array literal or a call.
pub(super) struct List(Vec<(Option<Operand>, bool)>);

impl List {
    pub fn get(&self, vm: &mut Vm, frame: &[Value]) -> Option<Vec<Value>> {
        let mut values = Vec::with_capacity(self.0.len());
        for (operand, spread) in &self.0 {
            let value = operand.as_ref().map_or(Some(Value::EMPTY), |operand| known(operand.get(vm, frame)))?;
            if !spread {
                values.push(value);
            } else if !vm.heap.spread_into(value, false, &mut values) {
                return None;
            }
        }
        Some(values)
    }
}

#[inline(always)]
pub(super) fn known(value: Value) -> Option<Value> {
    (!value.is_marker()).then_some(value)
}

pub(super) struct Linker<'a> {
    pub heap: &'a mut Heap,
    pub program: &'a Program,
    pub function: &'a Function,
    pub id: CodeId,
    pub nodes: i64,
}

impl Linker<'_> {
    /// The cost of a step with the nodes linked since the last time.
    pub fn take_fuel(&mut self) -> i64 {
        3 + std::mem::take(&mut self.nodes)
    }

    /// The key, if it is a constant name other than `length`.
    pub fn named_key(&mut self, key: &Expr) -> Option<Key> {
        self.constant_key(key).filter(|&key| key.as_index().is_none() && key != name::LENGTH)
    }

    fn constant_key(&mut self, key: &Expr) -> Option<Key> {
        let Expr::Text(text) = key else { return None };
        let key = self.heap.text_key(text.text());
        self.heap.pin(key.value());
        Some(key)
    }

    pub fn operand(&mut self, expr: &Expr) -> Operand {
        self.nodes += 1;
        match expr {
            &Expr::Const(value) => Operand::constant(value),
            Expr::Text(text) => {
                let string = self.heap.intern_text(text.text());
                Operand::constant(self.heap.pin(string.value()))
            }
            &Expr::Read(place) => match Location::of(self.function, place) {
                Location::Slot(slot) => Operand { slot, ..Operand::constant(Value::EMPTY) },
                Location::Global(global) => Operand { global, ..Operand::constant(Value::EMPTY) },
                Location::Cell(slot) => Operand::node(move |vm, frame| Location::Cell(slot).read(vm, frame)),
            },
            &Expr::Peek(place) => {
                let location = Location::of(self.function, place);
                Operand::node(move |vm, frame| location.read(vm, frame).or_undefined())
            }
            &Expr::Closure(code) => {
                let function = self.program.shared_function(code);
                Operand::node(move |vm, frame| vm.heap.new_closure(code, capture(&function, frame)))
            }
            Expr::Fail { .. } => Operand::constant(Value::EMPTY),
            Expr::Member(member) => self.member(member),
            Expr::Unary { op, operand, .. } => {
                let (op, operand) = (*op, self.operand(operand));
                macro_rules! node {
                    ($op:expr) => {
                        Operand::node(move |vm, frame| {
                            let value = operand.get(vm, frame);
                            vm.heap.unary($op, value)
                        })
                    };
                }
                specialised!(UnaryOp: op, OP in [Not IsNullish TypeOf] => node!(OP), _ => node!(op))
            }
            Expr::Binary { op, operands, .. } => self.binary(*op, operands),
            Expr::Conditional(parts) => {
                let [test, yes, no] = parts.each_ref().map(|part| self.operand(part));
                Operand::node(move |vm, frame| match test.get(vm, frame) {
                    value if value.is_marker() => Value::EMPTY,
                    value if vm.heap.is_truthy(value) => yes.get(vm, frame),
                    _ => no.get(vm, frame),
                })
            }
            Expr::Template(parts) => self.template(parts),
            Expr::Array(elements) => {
                let list = self.list(elements);
                Operand::node(move |vm, frame| {
                    list.get(vm, frame).map_or(Value::EMPTY, |values| vm.heap.new_array(values))
                })
            }
            Expr::Object(fields) => self.object(fields),
        }
    }

    pub fn list(&mut self, elements: &[Element]) -> List {
        let link =
            |element: &Element| (element.expr().map(|expr| self.operand(expr)), matches!(element, Element::Spread(..)));
        List(elements.iter().map(link).collect())
    }

    fn member(&mut self, member: &Member) -> Operand {
        let object = self.operand(&member.object);
        match self.constant_key(&member.key) {
            Some(name::LENGTH) => Operand::node(move |vm, frame| {
                let object = object.get(vm, frame);
                vm.heap.get_length(object)
            }),
            Some(name::SIZE) => Operand::node(move |vm, frame| {
                let object = object.get(vm, frame);
                vm.heap.size(object).map_or_else(|| read(vm, object, name::SIZE), Value::from)
            }),
            Some(key) if key.as_index().is_none() => Operand::node(move |vm, frame| {
                let object = object.get(vm, frame);
                read(vm, object, key)
            }),
            _ => {
                let key = self.operand(&member.key);
                Operand::node(move |vm, frame| {
                    let (object, key) = (object.get(vm, frame), key.get(vm, frame));
                    match key.as_u32() {
                        Some(index) => vm.heap.get_index(object, index),
                        None => vm.heap.primitive_key(key).map_or(Value::EMPTY, |key| vm.heap.get(object, key)),
                    }
                })
            }
        }
    }

    fn binary(&mut self, op: BinaryOp, operands: &[Expr; 2]) -> Operand {
        let [left, right] = operands.each_ref().map(|operand| self.operand(operand));
        macro_rules! short_circuit {
            ($op:expr) => {
                Operand::node(move |vm, frame| match left.get(vm, frame) {
                    value if value.is_marker() || vm.heap.decides($op, value) => value,
                    _ => right.get(vm, frame),
                })
            };
        }
        macro_rules! strict {
            ($op:expr) => {
                match right.as_constant() {
                    Some(right) => Operand::node(move |vm, frame| {
                        let left = left.get(vm, frame);
                        vm.heap.binary($op, left, right)
                    }),
                    None => Operand::node(move |vm, frame| {
                        let (left, right) = (left.get(vm, frame), right.get(vm, frame));
                        vm.heap.binary($op, left, right)
                    }),
                }
            };
        }
        specialised!(BinaryOp: op, OP in [LogicalAnd LogicalOr NullishCoalescing] => short_circuit!(OP), _ => {
            specialised!(BinaryOp: op, OP in [Add Sub Mul Div Mod Lt LtEq Gt GtEq EqEqEq NotEqEq BitAnd BitOr BitXor]
                => strict!(OP), _ => strict!(op))
        })
    }

    fn template(&mut self, parts: &[Expr]) -> Operand {
        let parts: Vec<_> = parts.iter().map(|part| self.operand(part)).collect();
        Operand::node(move |vm, frame| {
            let (mut few, mut many) = ([Value::UNDEFINED; 12], Vec::new());
            let values = few.get_mut(..parts.len()).unwrap_or_else(|| {
                many.resize(parts.len(), Value::UNDEFINED);
                &mut many
            });
            values.iter_mut().zip(&parts).for_each(|(value, part)| *value = part.get(vm, frame));
            vm.heap.interpolate(values).map_or(Value::EMPTY, Value::from)
        })
    }

    fn object(&mut self, fields: &[Field]) -> Operand {
        let link = |field: &Field| match field {
            Field::Data { key, value } => (Some((self.constant_key(key), self.operand(key))), self.operand(value)),
            Field::Spread(source) => (None, self.operand(source)),
        };
        let fields: Vec<_> = fields.iter().map(link).collect();
        let keys: Option<Vec<Key>> = fields.iter().map(|(key, _)| key.as_ref()?.0).collect();
        if let Some(shape) = keys.and_then(|keys| self.heap.literal_shape(&keys)) {
            let shape = self.heap.pin_shape(shape);
            return Operand::node(move |vm, frame| {
                let mut slots = Vec::with_capacity(fields.len());
                for (_, value) in &fields {
                    let Some(value) = known(value.get(vm, frame)) else { return Value::EMPTY };
                    slots.push(value);
                }
                vm.heap.add_object(shape, slots, Default::default()).value()
            });
        }
        let build = move |vm: &mut Vm, frame: &[Value]| {
            let object = vm.heap.new_object();
            for (key, value) in &fields {
                let value = known(value.get(vm, frame))?;
                let key = match key {
                    Some((Some(key), _)) => *key,
                    Some((None, key)) => Some(key.get(vm, frame)).and_then(|key| vm.heap.primitive_key(key))?,
                    None if vm.heap.copy_properties(object, value, &[]) => continue,
                    None => return None,
                };
                vm.heap.init(object, key, value);
            }
            Some(object.value())
        };
        Operand::node(move |vm, frame| build(vm, frame).unwrap_or(Value::EMPTY))
    }
}

#[inline]
pub(super) fn capture(function: &Function, frame: &[Value]) -> Captures {
    match function.captures[..] {
        [] => Captures::NONE,
        [(only, _)] => Captures::Few([frame[only as usize], Value::UNDEFINED]),
        [(first, _), (second, _)] => Captures::Few([frame[first as usize], frame[second as usize]]),
        ref many => Captures::Many(many.iter().map(|&(slot, _)| frame[slot as usize]).collect()),
    }
}

#[inline(always)]
fn read(vm: &mut Vm, object: Value, key: Key) -> Value {
    vm.heap.cached(object, key).unwrap_or_else(|| read_uncached(vm, object, key))
}

#[inline(never)]
fn read_uncached(vm: &mut Vm, object: Value, key: Key) -> Value {
    match vm.heap.get_named(object, key) {
        Value::EMPTY => vm.read_pure_getter(object, key),
        value => value,
    }
}
