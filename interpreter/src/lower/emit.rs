//! A function under construction: its steps, labels and temporaries.

use rustc_hash::FxHashMap;

use super::control::Control;
use super::scope::{Implicit, Variable, VariableId};
use super::{Lowerer, Use};
use crate::ir::{
    BinaryOp, Call, Callee, Element, Expr, Extent, Function, Label, Member, Op, Place, Slot, SlotInfo, Start, Step,
    UnaryOp,
};
use crate::realm::realm;

/// As the `next` of a step: the one that follows it.
const FOLLOWING: Label = Label::MAX;

/// While a function is a draft, a [`Label`] in it is an index into `labels`.
#[derive(Default)]
pub(super) struct Draft {
    pub function: Function,
    /// Its place among the unit's functions.
    pub number: usize,
    pub is_arrow: bool,
    /// The variable in each slot. `None` for a temporary.
    pub slots: Vec<Option<VariableId>>,
    pub captured: FxHashMap<VariableId, Slot>,
    pub implicit: Vec<(Implicit, VariableId)>,
    /// The object whose prototype `super.x` looks in.
    pub home: Option<VariableId>,
    /// In a constructor: the function that sets up the fields.
    pub fields: Option<VariableId>,
    /// In a constructor: the parameters that TypeScript makes properties of.
    pub properties: Vec<swc_atoms::Atom>,
    /// The slot of an async function's promise, or of a generator.
    pub coroutine: Slot,
    pub controls: Vec<Control>,
    pub handler: Option<(Slot, Label)>,
    /// The point being lowered is in a `try` that has a `catch`.
    pub catches: bool,
    /// That `try` could not wait for a promise that is stored here, so it would miss the failure of one.
    pub needs_values: bool,
    /// The position given to the steps being emitted.
    pub at: u32,
    labels: Vec<usize>,
    busy_temporaries: Vec<Slot>,
    free_temporaries: Vec<Slot>,
}

/// An operand whose turn has come, while later ones are still to be lowered.
pub(super) struct Held {
    expr: Expr,
    /// A step that does nothing so far, and can become the spill.
    reserved: usize,
}

impl Draft {
    pub fn new_slot(&mut self, variable: Option<VariableId>) -> Slot {
        self.slots.push(variable);
        self.slots.len() as Slot - 1
    }

    /// Resolves the labels, and drops the declarations that turned out to need no step.
    pub fn finish(self, variables: &[Variable]) -> Function {
        let Self { mut function, slots, labels, .. } = self;
        let variable = |slot: Slot| slots[slot as usize].map(|id| &variables[id]);
        let info = |variable: &Variable| SlotInfo { name: variable.name.clone(), boxed: variable.is_boxed() };
        function.slots = (0..slots.len() as Slot).map(|slot| variable(slot).map(info).unwrap_or_default()).collect();
        for (index, step) in function.steps.iter_mut().enumerate() {
            step.next = labels.get(step.next).copied().unwrap_or(index + 1);
            step.handler = step.handler.map(|(slot, label)| (slot, labels[label]));
            match &mut step.op {
                Op::Branch { otherwise: label, .. }
                | Op::Next { done: label, .. }
                | Op::Yield { on_return: label, .. } => {
                    *label = labels[*label];
                }
                &mut Op::Declare { slot, start } => {
                    let needed = |variable: &Variable| {
                        variable.is_boxed() || variable.used_early && start == Start::Uninitialised
                    };
                    if !variable(slot).is_some_and(needed) {
                        step.op = Op::Pass;
                    }
                }
                _ => {}
            }
        }
        function
    }
}

impl Lowerer<'_> {
    pub(super) fn emit(&mut self, op: Op) -> usize {
        self.emit_at(op, self.draft.at)
    }

    pub(super) fn emit_at(&mut self, op: Op, at: u32) -> usize {
        self.draft.function.steps.push(Step { op, next: FOLLOWING, handler: self.draft.handler, at });
        self.here() - 1
    }

    pub(super) fn here(&self) -> usize {
        self.draft.function.steps.len()
    }

    pub(super) fn step(&mut self, index: usize) -> &mut Step {
        &mut self.draft.function.steps[index]
    }

    pub(super) fn label(&mut self) -> Label {
        self.draft.labels.push(0);
        self.draft.labels.len() - 1
    }

    pub(super) fn place(&mut self, label: Label) {
        self.draft.labels[label] = self.here();
    }

    pub(super) fn label_here(&mut self) -> Label {
        let label = self.label();
        self.place(label);
        label
    }

    pub(super) fn jump(&mut self, label: Label) {
        let step = self.emit(Op::Pass);
        self.step(step).next = label;
    }

    pub(super) fn jump_unless(&mut self, test: Expr, otherwise: Label) {
        self.emit(Op::Branch { test, otherwise });
    }

    pub(super) fn jump_if(&mut self, test: Expr, label: Label) {
        let otherwise = self.label();
        let step = self.emit(Op::Branch { test, otherwise });
        self.step(step).next = label;
        self.place(otherwise);
    }

    /// A slot that is free again after the statement being lowered.
    pub(super) fn temporary(&mut self) -> Slot {
        let slot = self.draft.free_temporaries.pop().unwrap_or_else(|| self.draft.new_slot(None));
        self.draft.busy_temporaries.push(slot);
        slot
    }

    pub(super) fn with_temporaries(&mut self, lower: impl FnOnce(&mut Self)) {
        let busy = self.draft.busy_temporaries.len();
        lower(self);
        let Draft { busy_temporaries, free_temporaries, .. } = &mut self.draft;
        free_temporaries.extend(busy_temporaries.drain(busy..));
    }

    /// Lowers with another handler of exceptions.
    pub(super) fn with_handler<T>(&mut self, handler: Option<(Slot, Label)>, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.draft.handler, handler);
        let result = lower(self);
        self.draft.handler = outer;
        result
    }

    pub(super) fn set_slot(&mut self, slot: Slot, value: Expr) {
        self.emit(set(slot, value));
    }

    /// Whether evaluating it later, or not at all, cannot be told from evaluating it now.
    fn is_stable(&self, expr: &Expr) -> bool {
        match *expr {
            Expr::Const(_) | Expr::Text(_) => true,
            Expr::Read(place) => self.is_settled(place),
            _ => false,
        }
    }

    /// Evaluates now, and gives an expression that can be used any number of times later.
    pub(super) fn spill(&mut self, expr: Expr) -> Expr {
        if self.is_stable(&expr) {
            return expr;
        }
        let slot = self.temporary();
        self.set_slot(slot, expr);
        Expr::slot(slot)
    }

    /// An expression that can be used twice in a row.
    pub(super) fn repeatable(&mut self, expr: Expr) -> Expr {
        if matches!(expr, Expr::Read(_)) { expr } else { self.spill(expr) }
    }

    /// Evaluates for the sake of getters and errors.
    pub(super) fn discard(&mut self, expr: Expr) {
        self.spill(expr);
    }

    pub(super) fn hold(&mut self, expr: Expr) -> Held {
        Held { expr, reserved: self.emit(Op::Pass) }
    }

    /// Operands are released in the opposite order from that in which they were held.
    pub(super) fn release(&mut self, held: Held) -> Expr {
        self.release_as(held, |expr| expr)
    }

    /// `early` wraps the operand in what must be done with it at its turn, should it be spilled.
    pub(super) fn release_as(&mut self, Held { expr, reserved }: Held, early: impl FnOnce(Expr) -> Expr) -> Expr {
        if self.cancel(reserved, 1) {
            return expr;
        }
        let expr = early(expr);
        if self.is_stable(&expr) {
            return expr;
        }
        let slot = self.temporary();
        self.step(reserved).op = set(slot, expr);
        Expr::slot(slot)
    }

    /// Takes back `count` reserved steps from `first` on, if nothing else has been emitted since.
    pub(super) fn cancel(&mut self, first: usize, count: usize) -> bool {
        let unused = self.here() == first + count;
        if unused {
            self.draft.function.steps.truncate(first);
        }
        unused
    }

    /// Lowers `second` as the operand that follows `first`.
    pub(super) fn pair(&mut self, first: Expr, second: impl FnOnce(&mut Self) -> Expr) -> (Expr, Expr) {
        let first = self.hold(first);
        let second = second(self);
        (self.release(first), second)
    }

    /// `test ? yes : no`, as a tree if both are pure and as control flow if not.
    pub(super) fn conditional(
        &mut self,
        test: Expr,
        yes: impl FnOnce(&mut Self) -> Expr,
        no: impl FnOnce(&mut Self) -> Expr,
    ) -> Expr {
        let branch = self.emit(Op::Pass);
        let yes = yes(self);
        let join = self.emit(Op::Pass);
        let otherwise = self.label_here();
        let no = no(self);
        if self.cancel(branch, 2) {
            return Expr::Conditional(Box::new([test, yes, no]));
        }
        let result = self.temporary();
        self.set_slot(result, no);
        let end = self.label_here();
        self.step(branch).op = Op::Branch { test, otherwise };
        let join = self.step(join);
        (join.op, join.next) = (set(result, yes), end);
        Expr::slot(result)
    }

    /// `&&`, `||` or `??`, in the same way.
    pub(super) fn logical(&mut self, op: BinaryOp, left: Expr, right: impl FnOnce(&mut Self) -> Expr) -> Expr {
        let (first, branch, at) = (self.emit(Op::Pass), self.emit(Op::Pass), self.draft.at);
        let right = right(self);
        if self.cancel(first, 2) {
            return left.binary(op, right, at);
        }
        let result = self.temporary();
        self.set_slot(result, right);
        let test = match op {
            BinaryOp::LogicalAnd => Expr::slot(result),
            BinaryOp::LogicalOr => Expr::slot(result).unary(UnaryOp::Not, at),
            _ => Expr::slot(result).unary(UnaryOp::IsNullish, at),
        };
        self.step(first).op = set(result, left);
        self.step(branch).op = Op::Branch { test, otherwise: self.label_here() };
        Expr::slot(result)
    }

    pub(super) fn emit_call(&mut self, callee: Callee, args: Vec<Element>, text: Extent, at: u32, usage: Use) -> Expr {
        let result = self.temporary();
        let direct = !self.is_library()
            && match usage {
                Use::Dropped | Use::Plain | Use::Tested | Use::Compared => true,
                Use::Awaited => false,
                Use::Returned => !self.survey.promises.concurrent,
                Use::Escapes => !self.survey.promises.kept || self.draft.needs_values,
            };
        let call = Call { to: Place::Slot(result), callee, args, direct, text };
        let awaiting = awaiting(&call).filter(|_| usage == Use::Tested && self.gives_promises());
        for op in [Op::Call(Box::new(call))].into_iter().chain(awaiting) {
            self.emit_at(op, at);
        }
        Expr::slot(result)
    }

    pub(super) fn gives_promises(&self) -> bool {
        self.survey.promises.concurrent && !self.is_library()
    }

    pub(super) fn call_with(&mut self, function: Expr, this: Expr, args: impl IntoIterator<Item = Expr>) -> Expr {
        let args = args.into_iter().map(Element::One).collect();
        self.emit_call(Callee::Function { function, this }, args, Extent::default(), self.draft.at, Use::Escapes)
    }

    /// Calls a hidden built-in.
    pub(super) fn intrinsic(&mut self, name: &str, args: impl IntoIterator<Item = Expr>) -> Expr {
        self.call_with(Expr::Const(realm().hidden(name).unwrap_or_default()), Expr::UNDEFINED, args)
    }

    /// The call that has just put `value` in a temporary.
    pub(super) fn last_call(&mut self, value: &Expr) -> Option<&mut Call> {
        let &Expr::Read(place @ Place::Slot(slot)) = value else { return None };
        match &mut self.draft.function.steps.last_mut()?.op {
            Op::Call(call) if call.to == place && self.draft.slots[slot as usize].is_none() => Some(call),
            _ => None,
        }
    }
}

pub(super) fn set(slot: Slot, value: Expr) -> Op {
    Op::Set { to: Place::Slot(slot), value, checked: false }
}

/// The step that makes up for a forgotten `await` if the call, to a helper, has just given a tool's promise.
/// `None` for a call that takes something out of a collection.
pub(super) fn awaiting(call: &Call) -> Option<Op> {
    if matches!(&call.callee, Callee::Method(Member { key: Expr::Text(name), .. }) if super::promises::takes_out(&name.text().to_lossy()))
    {
        return None;
    }
    let callee = Callee::Function { function: Expr::Const(realm().hidden("$settleLatest")?), this: Expr::UNDEFINED };
    Some(Op::Call(Box::new(Call { callee, args: vec![Element::One(Expr::Read(call.to))], ..*call })))
}
