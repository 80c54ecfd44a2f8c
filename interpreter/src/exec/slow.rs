//! The slow path: any step in full, over the lowered tree and with the log, so that getters and hooks can pause.

use super::expression::capture;
use super::{Code, Flow, Location};
use crate::heap::{Attrs, Key, Value, proto};
use crate::ir::{Call, Callee, Element, Expr, Extent, Field, Label, Member, Op, Place};
use crate::vm::{Abrupt, Args, Reaction, Result, Vm};

struct Slow<'a, 'p> {
    vm: &'a mut Vm<'p>,
    code: &'a Code,
    frame: &'a mut [Value],
    /// The position of the step.
    at: u32,
}

/// The frame changes only at the very end, since the step may be run again.
pub(super) fn step(vm: &mut Vm, code: &Code, index: Label, frame: &mut [Value]) -> Result<Flow> {
    let step = &code.function.steps[index];
    vm.heap.spend(30);
    let mut slow = Slow { vm, code, frame, at: step.at };
    match &step.op {
        Op::Pass | Op::Declare { .. } => {}
        Op::Set { to, value, checked } => {
            let value = slow.operand(value)?;
            if *checked {
                slow.read(*to)?;
            }
            slow.write(*to, value);
        }
        Op::Put { target, value, define } => slow.put(target, value, *define)?,
        Op::Branch { test, otherwise } => {
            let test = slow.operand(test)?;
            return Ok(Flow::Goto(if slow.vm.truthy(test)? { step.next } else { *otherwise }));
        }
        Op::Call(call) => {
            let value = slow.call(call)?;
            slow.write(call.to, value);
        }
        Op::Return(value) => return Ok(Flow::Return(slow.operand(value)?)),
        Op::Throw(value) => {
            let value = slow.operand(value)?;
            return Err(slow.vm.throw(value));
        }
        Op::Open { source, cursor, text } => {
            let source = slow.operand(source)?;
            let opened = slow.vm.open(source, slow.excerpt(*text))?;
            cursor.store(slow.frame, opened);
        }
        &Op::Next { cursor, to, done, skip } => {
            slow.vm.set_site(code.site(step.at));
            let mut state = cursor.load(slow.frame);
            let value = slow.vm.next_or_skip(&mut state, skip);
            if value != Err(Abrupt::SUSPEND) {
                cursor.store(slow.frame, state);
            }
            slow.write(to, value?.unwrap_or_default());
            return Ok(Flow::Goto(if value?.is_some() { step.next } else { done }));
        }
        &Op::Close { cursor, quietly } => {
            slow.vm.set_site(code.site(step.at));
            slow.vm.close(cursor.load(slow.frame), quietly)?;
        }
        Op::Unpack { source, to, text } => {
            let source = slow.operand(source)?;
            let mut cursor = slow.vm.open(source, slow.excerpt(*text))?;
            let values =
                to.iter().map(|to| slow.vm.next_or_skip(&mut cursor, to.is_none())).collect::<Result<Vec<_>>>()?;
            slow.vm.close(cursor, false)?;
            to.iter()
                .zip(values)
                .for_each(|(to, value)| to.iter().for_each(|&to| slow.write(to, value.unwrap_or_default())));
        }
        Op::Await { value, promise, .. } => {
            let value = slow.operand(value)?;
            let awaited = if value.is_object() { slow.vm.promise_for(value)? } else { value };
            slow.vm.subscribe(awaited, Reaction::Resume(code.pause(index, slow.frame)));
            return Ok(Flow::Return(slow.frame[*promise as usize]));
        }
        Op::Yield { value, generator, pause, .. } => {
            let value = slow.operand(value)?;
            slow.vm.heap.park(slow.frame[*generator as usize], code.pause(index, slow.frame), *pause);
            return Ok(Flow::Return(value));
        }
    }
    Ok(Flow::Goto(step.next))
}

impl<'p> Slow<'_, 'p> {
    fn excerpt(&self, text: Extent) -> Option<&'p str> {
        self.vm
            .program
            .excerpt(self.code.id, text)
            .filter(|text| (1..100).contains(&text.len()) && !text.contains('\n'))
    }

    fn at(&mut self, offset: u32) -> &mut Vm<'p> {
        self.vm.set_site(self.code.site(offset));
        self.vm
    }

    fn write(&mut self, to: Place, value: Value) {
        self.vm.write(&self.code.function, self.frame, to, value);
    }

    fn peek(&mut self, place: Place) -> Result {
        match Location::of(&self.code.function, place) {
            Location::Slot(slot) => Ok(self.frame[slot]),
            shared => self.vm.once(|vm| Ok(shared.read(vm, self.frame))),
        }
    }

    fn read(&mut self, place: Place) -> Result {
        let name = match (self.peek(place)?, place) {
            (Value::EMPTY, Place::Slot(slot)) => &self.code.function.slots[slot as usize].name,
            (Value::EMPTY, Place::Global(index)) => &self.vm.program.globals.list[index as usize].name,
            (value, _) => return Ok(value),
        };
        let message = match name.as_str() {
            "this" => "Must call super constructor in derived class before accessing 'this'".into(),
            name => format!("Cannot access '{name}' before initialization"),
        };
        Err(self.at(self.at).error(proto::REFERENCE_ERROR, message))
    }

    /// An operand of the step itself, which is then where errors are placed.
    fn operand(&mut self, expr: &Expr) -> Result {
        let value = self.value(expr)?;
        self.at(self.at);
        Ok(value)
    }

    /// What a scout cannot tell becomes a value that is unknown.
    fn value(&mut self, expr: &Expr) -> Result {
        or_unknown(self.evaluate(expr))
    }

    fn evaluate(&mut self, expr: &Expr) -> Result {
        match expr {
            &Expr::Const(value) => Ok(value),
            Expr::Text(text) => Ok(self.vm.heap.intern_text(text.text()).value()),
            &Expr::Read(place) => self.read(place),
            &Expr::Peek(place) => self.peek(place).map(Value::or_undefined),
            &Expr::Closure(code) => {
                self.vm.once(|vm| Ok(vm.heap.new_closure(code, capture(&vm.program.shared_function(code), self.frame))))
            }
            Expr::Fail { error, message, at } => Err(self.at(*at).error(*error, message)),
            Expr::Member(member) => Ok(self.member(member)?.0),
            Expr::Unary { op, operand, at } => {
                let operand = self.value(operand)?;
                self.at(*at).unary(*op, operand)
            }
            Expr::Binary { op, operands, .. } if op.may_short_circuit() => match self.value(&operands[0])? {
                left if left == Value::UNKNOWN || self.vm.heap.decides(*op, left) => Ok(left),
                _ => self.value(&operands[1]),
            },
            Expr::Binary { op, operands, at } => {
                let (left, right) = (self.value(&operands[0])?, self.value(&operands[1])?);
                self.at(*at).binary(*op, left, right)
            }
            Expr::Conditional(parts) => {
                let test = self.value(&parts[0])?;
                self.value(&parts[if self.vm.truthy(test)? { 1 } else { 2 }])
            }
            Expr::Template(parts) => {
                let text = |part| self.operand(part).and_then(|value| self.vm.to_string(value)).map(Value::from);
                let parts = parts.iter().map(text).collect::<Result<Vec<_>>>()?;
                self.vm.heap.interpolate(&parts).map(Value::from).ok_or_else(|| self.vm.out_of_memory())
            }
            Expr::Array(elements) => {
                let values = self.list(elements)?;
                self.vm.once(|vm| Ok(vm.heap.new_array(values)))
            }
            Expr::Object(fields) => self.object(fields),
        }
    }

    /// The value of a member, and the object that it was read from.
    fn member(&mut self, member: &Member) -> Result<(Value, Value)> {
        let (object, key) = (self.value(&member.object)?, self.value(&member.key)?);
        let value = self.key(object, key, member.at).and_then(|key| self.vm.get(object, key));
        Ok((or_unknown(value)?, object))
    }

    fn key(&mut self, object: Value, key: Value, at: u32) -> Result<Key> {
        self.at(at).to_key(if object.is_nullish() && key.is_object() { crate::heap::name::OBJECT.value() } else { key })
    }

    fn list(&mut self, elements: &[Element]) -> Result<Vec<Value>> {
        let mut values = Vec::with_capacity(elements.len());
        for element in elements {
            match element {
                Element::One(value) => values.push(self.value(value)?),
                Element::Hole => values.push(Value::EMPTY),
                Element::Spread(source, text) => {
                    let source = self.operand(source)?;
                    let more = self.vm.list(source, self.excerpt(*text))?;
                    self.vm.reserve_items((values.len() + more.len()) as u64)?;
                    values.extend(more);
                }
            }
        }
        Ok(values)
    }

    fn object(&mut self, fields: &[Field]) -> Result {
        let object = self.vm.once(|vm| Ok(vm.heap.new_object().value()))?;
        let target = self.vm.to_object(object)?;
        for field in fields {
            match field {
                Field::Data { key, value } => {
                    let key = self.operand(key).and_then(|key| self.vm.to_key(key))?;
                    let value = self.value(value)?;
                    self.vm.create_property(target, key, value)?;
                }
                Field::Spread(source) => {
                    let source = self.operand(source)?;
                    self.vm.copy_properties(target, source, &[])?;
                }
            }
        }
        Ok(object)
    }

    fn put(&mut self, target: &Member, value: &Expr, define: bool) -> Result<()> {
        let (object, key, value) = (self.value(&target.object)?, self.value(&target.key)?, self.value(value)?);
        let key = self.key(object, key, target.at)?;
        if !define {
            return self.vm.set(object, key, value);
        }
        let object = self.vm.to_object(object)?;
        if key.is_private() {
            self.vm.add_private(object, key, value, Attrs::ALL)
        } else {
            self.vm.create_property(object, key, value)
        }
    }

    fn call(&mut self, call: &Call) -> Result {
        let (function, this, new_target) = match &call.callee {
            Callee::Function { function, this } => (self.value(function)?, self.value(this)?, Value::UNDEFINED),
            Callee::Method(member) => self.member(member).map(|(function, this)| (function, this, Value::UNDEFINED))?,
            Callee::New { constructor, new_target } => {
                let constructor = self.value(constructor)?;
                (
                    constructor,
                    Value::UNDEFINED,
                    new_target.as_ref().map_or(Ok(constructor), |target| self.value(target))?,
                )
            }
        };
        let (values, constructs) = (self.list(&call.args)?, matches!(call.callee, Callee::New { .. }));
        let vm = self.at(self.at);
        if vm.is_unknown(function) {
            return Err(Abrupt::UNKNOWN);
        }
        if !(if constructs { vm.is_constructor(function) } else { vm.heap.is_callable(function) }) {
            let kind = if constructs { "constructor" } else { "function" };
            let name = self.excerpt(call.text).map_or_else(|| self.vm.describe(function), str::to_owned);
            return Err(self.vm.type_error(format!("{name} is not a {kind}")));
        }
        // A method that was found on the value of a tool's promise is called on that value.
        let this =
            if vm.heap.is_tool_promise(this) && !vm.is_promise_method(function) { vm.settle(this)? } else { this };
        vm.hook(|vm| vm.try_dispatch(function, &Args { this, values: &values, new_target }, call.direct))
    }
}

fn or_unknown(result: Result) -> Result {
    if result == Err(Abrupt::UNKNOWN) { Ok(Value::UNKNOWN) } else { result }
}
