//! What a scout does with a step that needs a value it does not know.
//!
//! It steps over the code that may or may not run: it makes none of its calls, tells the host which tools they might
//! reach, and forgets all that they could change. A wrong guess costs a needless read, never a wrong result.

use std::collections::BTreeSet;

use super::expression::capture;
use super::{Code, Flow, Location};
use crate::heap::{Kind, Value};
use crate::ir::{Call, Callee, CodeId, Element, Expr, Function, Label, Member, Op, Place};
use crate::realm::realm;
use crate::vm::{Abrupt, Args, Result, Vm};

const UNKNOWN: Value = Value::UNKNOWN;
/// How many calls deep the scout looks into functions that may or may not run.
const DEEPEST_LOOK: usize = 16;

/// Whether a built-in method of this name changes its receiver.
fn changes_receiver(name: &str) -> bool {
    name.starts_with("set")
        || matches!(name, "add" | "append" | "clear" | "copyWithin" | "delete" | "fill" | "next" | "pop" | "push")
        || matches!(name, "reverse" | "shift" | "sort" | "splice" | "unshift")
}

impl Vm<'_> {
    pub fn scout_native(&mut self, callee: Value, index: u32, args: &Args) -> Result {
        let name = realm().native_name(index);
        // The others only keep or pass on their arguments.
        let inspected = match name {
            "set" | "reduce" => args.values.get(..1).unwrap_or_default(),
            "push" | "unshift" | "resolve" | "call" => &[],
            _ if name.starts_with('$') => &[],
            _ => args.values,
        };
        let reads_clock = name == "now" || name == "Date" && args.values.is_empty();
        if reads_clock || inspected.contains(&UNKNOWN) {
            return Err(Abrupt::UNKNOWN);
        }
        self.call_native(callee, realm().native(index), args)
    }

    pub(super) fn pass_unknown(&mut self, code: &Code, at: Label, frame: &mut [Value]) -> Flow {
        let mut doubt = Doubt::new(self, &code.function, frame.to_vec(), Vec::new());
        let flow = doubt.skip(at);
        let Doubt { changed, .. } = doubt;
        changed.into_iter().for_each(|slot| frame[slot] = UNKNOWN);
        flow.unwrap_or_else(|| Flow::Stop(self.fail("Unknown", String::new())))
    }
}

/// A function whose steps may or may not run. A method gives `None` where the scout has to stop.
struct Doubt<'a, 'p> {
    vm: &'a mut Vm<'p>,
    function: &'a Function,
    /// A copy, in which temporaries hold what they would if the steps ran.
    frame: Vec<Value>,
    changed: Vec<usize>,
    callers: Vec<CodeId>,
}

impl<'a, 'p> Doubt<'a, 'p> {
    fn new(vm: &'a mut Vm<'p>, function: &'a Function, frame: Vec<Value>, callers: Vec<CodeId>) -> Self {
        Self { vm, function, frame, changed: Vec::new(), callers }
    }

    /// Passes the step at `first` and, if it is a choice, all up to where its paths meet again.
    fn skip(&mut self, first: Label) -> Option<Flow> {
        let (mut ahead, mut seen, mut returned) = (BTreeSet::from([first]), BTreeSet::new(), None);
        while let Some(at) = ahead.pop_first() {
            if ahead.is_empty() && returned.is_none() && at != first {
                return Some(Flow::Goto(at));
            }
            seen.insert(at);
            let step = self.function.steps.get(at)?;
            self.overlook(&step.op)?;
            match &step.op {
                // A guard, unless it is caught here: what follows in a caller may be wrong to do at all.
                Op::Throw(_) => {
                    // The outermost handler of an async function only rejects its promise.
                    let outermost = self.function.steps.iter().find_map(|step| step.handler);
                    let (slot, handler) =
                        step.handler.filter(|_| !self.function.is_async || step.handler != outermost)?;
                    self.forget(Place::Slot(slot), UNKNOWN);
                    ahead.extend(Some(handler).filter(|handler| !seen.contains(handler)));
                }
                Op::Return(value) => returned = Some(value),
                op => ahead.extend([step.next].into_iter().chain(op.alternative()).filter(|next| !seen.contains(next))),
            }
        }
        let returned = returned.filter(|_| !self.function.is_generator)?;
        if !self.function.is_async {
            return Some(Flow::Return(UNKNOWN));
        }
        let promise = self.glance(returned);
        self.vm.conclude(promise, Ok(UNKNOWN));
        Some(Flow::Return(promise))
    }

    fn overlook(&mut self, op: &Op) -> Option<()> {
        self.vm.charge(30).ok()?;
        match op {
            Op::Pass | Op::Branch { .. } | Op::Return(_) | Op::Throw(_) | Op::Close { .. } => {}
            &Op::Declare { slot, .. } => self.frame[slot as usize] = self.boxed(slot, UNKNOWN),
            Op::Set { to, value, .. } => {
                let value = self.glance(value);
                self.forget(*to, value);
            }
            Op::Put { target, .. } => {
                let (object, key) = (self.glance(&target.object), self.glance(&target.key));
                if !self.vm.heap.primitive_key(key).is_some_and(|key| self.vm.heap.set(object, key, UNKNOWN)) {
                    self.forget_object(&target.object);
                }
            }
            Op::Call(call) => self.call(call)?,
            &Op::Open { cursor, .. } | &Op::Next { cursor, .. } => {
                let places = [cursor.iterator, cursor.next].map(Place::Slot);
                places.into_iter().chain(op.result()).for_each(|place| self.forget(place, UNKNOWN));
            }
            Op::Unpack { to, .. } => to.iter().flatten().for_each(|&place| self.forget(place, UNKNOWN)),
            Op::Await { to, .. } => self.forget(*to, UNKNOWN),
            Op::Yield { .. } => return None,
        }
        Some(())
    }

    fn boxed(&mut self, slot: u32, value: Value) -> Value {
        if self.function.slots[slot as usize].boxed { self.vm.heap.new_cell(value) } else { value }
    }

    /// The place may or may not have been given `value`.
    fn forget(&mut self, place: Place, value: Value) {
        match Location::of(self.function, place) {
            Location::Slot(slot) => {
                self.frame[slot] = value;
                self.changed.push(slot);
            }
            shared => shared.write(self.vm, &mut self.frame, UNKNOWN),
        }
    }

    /// Forgets the object, or else the nearest known one that it is reached through.
    fn forget_object(&mut self, expr: &Expr) {
        match (self.glance(expr).as_object(), expr) {
            (Some(object), _) => self.vm.heap.make_unknown(object),
            (None, Expr::Member(member)) => self.forget_object(&member.object),
            _ => {}
        }
    }

    /// The value of a name, a path or a function, without running anything.
    fn glance(&mut self, expr: &Expr) -> Value {
        let value = match expr {
            &Expr::Const(value) => value,
            Expr::Text(text) => self.vm.heap.intern_text(text.text()).value(),
            &Expr::Read(place) => self.vm.read(self.function, &self.frame, place),
            &Expr::Closure(code) => {
                self.vm.heap.new_closure(code, capture(&self.vm.program.shared_function(code), &self.frame))
            }
            Expr::Member(member) => self.glance_at(member),
            _ => UNKNOWN,
        };
        if value.is_marker() { UNKNOWN } else { value }
    }

    fn glance_at(&mut self, member: &Member) -> Value {
        let (object, key) = (self.glance(&member.object), self.glance(&member.key));
        self.vm.heap.primitive_key(key).map_or(UNKNOWN, |key| self.vm.heap.get(object, key))
    }

    fn call(&mut self, call: &Call) -> Option<()> {
        let (function, receiver) = match &call.callee {
            Callee::Method(member) => (self.glance_at(member), Some(&member.object)),
            Callee::Function { function, this: Expr::Const(_) } | Callee::New { constructor: function, .. } => {
                (self.glance(function), None)
            }
            Callee::Function { function, this } => (self.glance(function), Some(this)),
        };
        let args: Vec<_> = call.args.iter().filter_map(Element::expr).map(|arg| self.glance(arg)).collect();
        let this = receiver.map_or(UNKNOWN, |receiver| self.glance(receiver));
        let name = match (self.vm.heap.kind(function), &call.callee) {
            (&Kind::Native(index), _) => Some(realm().native_name(index).to_owned()),
            _ if function.as_object().is_some_and(|function| function.is_built_in()) => Some(String::new()),
            _ if self.vm.heap.is_callable(function) => None,
            // A method of data that has yet to arrive is a built-in. Any other unknown function could do anything.
            (_, Callee::Method(Member { key: Expr::Text(name), .. })) => Some(name.text().to_string()),
            (_, Callee::Function { .. }) if receiver.is_some() => Some(String::new()),
            _ => return None,
        };
        match name {
            None => self.may_call(function, this, &args)?,
            Some(name) => {
                receiver.filter(|_| changes_receiver(&name)).into_iter().for_each(|object| self.forget_object(object));
                args.iter().chain([&this]).try_for_each(|&callback| self.may_call(callback, UNKNOWN, &[]))?;
            }
        }
        self.forget(call.to, UNKNOWN);
        Some(())
    }

    fn may_call(&mut self, callee: Value, this: Value, args: &[Value]) -> Option<()> {
        let (code, captures) = match self.vm.heap.kind(callee) {
            &Kind::Tool(tool) => {
                self.vm.may_call_tool(tool);
                return Some(());
            }
            Kind::Bound(_) => return None,
            Kind::Closure { code, captures } if code.library().is_none() && !self.callers.contains(code) => {
                (*code, captures.clone())
            }
            _ => return Some(()),
        };
        let function = self.vm.program.function(code).filter(|_| self.callers.len() < DEEPEST_LOOK)?;
        let mut frame = vec![UNKNOWN; function.slots.len()];
        let given = [&this].into_iter().chain(args.iter().take(function.parameters as usize));
        frame.iter_mut().zip(given).for_each(|(slot, value)| *slot = *value);
        function.captures.iter().zip(captures.values()).for_each(|(&(_, own), &value)| frame[own as usize] = value);
        let mut inner = Doubt::new(self.vm, function, frame, [&self.callers[..], &[code]].concat());
        function.steps.iter().try_for_each(|step| inner.overlook(&step.op))
    }
}
