//! Promises and their jobs, in Node's order.

use serde::{Deserialize, Serialize};

use super::{Abrupt, Frame, Paused, Phase, Result, Vm};
use crate::CallId;
use crate::heap::{Heap, Kind, Marker, ShapeId, Trace, Value, name, proto};
use crate::realm::realm;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Promise {
    /// `None` while it is pending.
    pub outcome: Option<Result>,
    reactions: Vec<Reaction>,
    handled: bool,
    pub origin: Origin,
}

/// A tool's promise stands for its value where a script forgot to `await` it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Origin {
    #[default]
    Script,
    Call(CallId),
    /// A tool that is itself a script.
    ToolScript,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Reaction {
    /// A handler may be undefined. `target` takes the outcome: a promise, an array of the `resolve` and `reject`
    /// functions of one, or undefined.
    Then { on_fulfilled: Value, on_rejected: Value, target: Value },
    /// An async function at its `await`.
    Resume(Paused),
}

impl Trace for Promise {
    fn trace(&self, marker: &mut Marker) {
        self.outcome.iter().for_each(|outcome| outcome.trace(marker));
        marker.count(size_of_val(self.reactions.as_slice()));
        for reaction in &self.reactions {
            match reaction {
                &Reaction::Then { on_fulfilled, on_rejected, target } => {
                    [on_fulfilled, on_rejected, target].trace(marker)
                }
                Reaction::Resume(paused) => paused.trace(marker),
            }
        }
    }
}

impl Heap {
    #[inline]
    pub fn promise(&self, value: Value) -> Option<&Promise> {
        match self.kind(value) {
            Kind::Promise(promise) => Some(promise),
            _ => None,
        }
    }

    pub fn promise_mut(&mut self, value: Value) -> Option<&mut Promise> {
        match self.kind_mut(value)? {
            Kind::Promise(promise) => Some(promise),
            _ => None,
        }
    }

    pub fn settled(&self, promise: Value) -> Option<Result> {
        self.promise(promise)?.outcome
    }

    #[inline]
    pub fn is_tool_promise(&self, value: Value) -> bool {
        self.promise(value).is_some_and(|promise| promise.origin != Origin::Script)
    }

    /// A promise that inherits straight from `Promise.prototype` and has no properties of its own.
    fn is_plain_promise(&self, value: Value) -> bool {
        self.promise(value).is_some()
            && value.as_object().is_some_and(|o| self.object(o).shape == ShapeId::root(proto::PROMISE))
    }
}

impl Vm<'_> {
    pub fn new_promise(&mut self) -> Value {
        self.heap.create(proto::PROMISE, Kind::Promise(Box::default())).value()
    }

    /// Fulfils or rejects a pending promise, without the log.
    pub fn conclude(&mut self, promise: Value, outcome: Result) {
        let Some(state) = self.heap.promise_mut(promise).filter(|state| state.outcome.is_none()) else { return };
        state.outcome = Some(outcome);
        let reactions = std::mem::take(&mut state.reactions);
        if let (Err(reason), false) = (outcome, state.handled) {
            self.state.rejected.insert(promise, reason.0);
        }
        reactions.into_iter().for_each(|reaction| self.schedule(reaction, outcome));
    }

    /// Has `reaction` run once the promise is settled, without the log.
    pub fn subscribe(&mut self, promise: Value, reaction: Reaction) {
        self.mark_handled(promise);
        self.heap.account(size_of::<Reaction>());
        match self.heap.promise_mut(promise) {
            Some(&mut Promise { outcome: Some(outcome), .. }) => self.schedule(reaction, outcome),
            Some(pending) => pending.reactions.push(reaction),
            None => self.schedule(reaction, Ok(promise)),
        }
    }

    pub(super) fn mark_handled(&mut self, promise: Value) {
        if self.heap.promise_mut(promise).is_some_and(|state| !std::mem::replace(&mut state.handled, true)) {
            self.state.rejected.remove(promise);
        }
    }

    fn schedule(&mut self, reaction: Reaction, outcome: Result) {
        match reaction {
            Reaction::Resume(paused) => self.state.jobs.push_back((Frame::Script(paused, Phase::Waiting), outcome)),
            Reaction::Then { on_fulfilled, on_rejected, target } => {
                let (handler, value) =
                    outcome.map_or_else(|reason| (on_rejected, reason.0), |value| (on_fulfilled, value));
                self.enqueue(realm().reaction_job, vec![handler, value, outcome.is_ok().into(), target]);
            }
        }
    }

    /// Adds a microtask, without the log.
    pub fn enqueue(&mut self, function: Value, args: Vec<Value>) {
        self.heap.account(size_of::<Frame>());
        self.state.jobs.push_back((Frame::call(function, Value::UNDEFINED, args), Ok(Value::UNDEFINED)));
    }

    /// Resolves a promise with a value, which may be a thenable to follow, or rejects it.
    pub fn resolve(&mut self, promise: Value, outcome: Result) -> Result<()> {
        let then = match outcome {
            Ok(value) if value == promise => Err(self.type_error("Chaining cycle detected for promise")),
            Ok(value) if value.is_object() && !self.is_unknown(value) => self.get(value, name::THEN),
            Ok(_) => Ok(Value::UNDEFINED),
            Err(abrupt) => Err(abrupt),
        };
        if let Err(abrupt) = then {
            abrupt.thrown().ok_or(abrupt)?;
        }
        let finish = |vm: &mut Self| {
            match (then, outcome) {
                (Ok(then), Ok(value)) if vm.heap.is_callable(then) => {
                    vm.enqueue(realm().thenable_job, vec![promise, value, then])
                }
                _ => vm.conclude(promise, then.and(outcome)),
            }
            Ok(Value::UNDEFINED)
        };
        self.once(finish).map(drop)
    }

    /// `resolve` and `reject` functions for a promise. Only the first call of either counts.
    pub fn resolvers(&mut self, promise: Value) -> Result<[Value; 2]> {
        let promise = self.once(|vm| Ok(vm.heap.new_cell(promise)))?;
        let mut make = |rejects| {
            self.once(|vm| {
                Ok(vm.heap.add_object(ShapeId::BARE_FUNCTION, Vec::new(), Kind::Resolver { promise, rejects }).value())
            })
        };
        Ok([make(false)?, make(true)?])
    }

    pub(super) fn call_resolver(&mut self, cell: Value, rejects: bool, value: Value) -> Result {
        let promise = self.once(|vm| Ok(vm.heap.cell_mut(cell.payload()).map(std::mem::take).unwrap_or_default()))?;
        if promise.is_object() {
            self.resolve(promise, if rejects { Err(Abrupt::throw(value)) } else { Ok(value) })?;
        }
        Ok(Value::UNDEFINED)
    }

    /// `Promise.resolve(value)`
    pub fn promise_for(&mut self, value: Value) -> Result {
        if self.check(|vm| Ok(vm.heap.is_plain_promise(value)))?
            || self.heap.promise(value).is_some()
                && self.get(value, name::CONSTRUCTOR)? == proto::constructor_of(proto::PROMISE).value()
        {
            return Ok(value);
        }
        let promise = self.once(|vm| Ok(vm.new_promise()))?;
        self.resolve(promise, Ok(value))?;
        Ok(promise)
    }
}
