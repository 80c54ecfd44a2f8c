//! `Promise`, and the two jobs that [`crate::vm`] enqueues for it.

use crate::heap::{Kind, Value, name, proto};
use crate::realm::Builder;
use crate::vm::{Abrupt, Args, Reaction, Result, Vm};

const PROMISE: Value = proto::constructor_of(proto::PROMISE).value();

pub(super) fn install(realm: &mut Builder) {
    realm
        .library(include_str!("promise.js"))
        .library(include_str!("combinators.js"))
        .intrinsic("$reactionJob", reaction_job)
        .intrinsic("$thenableJob", thenable_job)
        .intrinsic("$promiseCapability", |vm, args| capability(vm, args.get(0)))
        .intrinsic("$promiseSpecies", |vm, args| species(vm, args.get(0)))
        .intrinsic("$promiseResolve", |vm, args| resolve(vm, args.get(0), args.get(1)));
    realm
        .constructor("Promise", 1, construct, proto::PROMISE)
        .script("all", 1, "promiseAll")
        .script("allSettled", 1, "promiseAllSettled")
        .script("any", 1, "promiseAny")
        .script("race", 1, "promiseRace")
        .method("resolve", 1, |vm, args| resolve(vm, args.this, args.get(0)))
        .method("reject", 1, |vm, args| settled(vm, args.this, Err(Abrupt::throw(args.get(0)))))
        .script("try", 1, "promiseTry")
        .script("withResolvers", 0, "promiseWithResolvers")
        .getter("[Symbol.species]", |_, args| Ok(args.this));
    realm
        .on(proto::PROMISE)
        .method("then", 2, then)
        .method("catch", 1, |vm, args| vm.call_method(args.this, name::THEN, &[Value::UNDEFINED, args.get(0)]))
        .script("finally", 1, "promiseFinally")
        .tag("Promise");
}

fn construct(vm: &mut Vm, args: &Args) -> Result {
    let executor = args.get(0);
    if args.new_target.is_undefined() {
        return Err(vm.type_error("Promise constructor cannot be invoked without 'new'"));
    } else if !vm.heap.is_callable(executor) {
        let executor = vm.describe(executor);
        return Err(vm.type_error(format!("Promise resolver {executor} is not a function")));
    }
    let prototype = vm.prototype_for(args, proto::PROMISE)?;
    let promise = vm.once(|vm| Ok(vm.heap.create(prototype, Kind::Promise(Box::default())).value()))?;
    run_executor(vm, promise, executor, Value::UNDEFINED)?;
    Ok(promise)
}

/// Calls `executor` with the functions that settle `promise`. What it throws rejects the promise.
fn run_executor(vm: &mut Vm, promise: Value, executor: Value, this: Value) -> Result {
    let [resolve, reject] = vm.resolvers(promise)?;
    match vm.call(executor, this, &[resolve, reject]) {
        Err(abrupt) => vm.call(reject, Value::UNDEFINED, &[abrupt.thrown().ok_or(abrupt)?]),
        done => done,
    }
}

fn then(vm: &mut Vm, args: &Args) -> Result {
    if vm.heap.promise(args.this).is_none() {
        return Err(vm.incompatible("Promise.prototype.then", args.this));
    }
    let constructor = species(vm, args.this)?;
    let (promise, target) = new_target(vm, constructor)?;
    let [on_fulfilled, on_rejected] =
        [0, 1].map(|at| Some(args.get(at)).filter(|&handler| vm.heap.is_callable(handler)).unwrap_or_default());
    vm.subscribe(args.this, Reaction::Then { on_fulfilled, on_rejected, target });
    Ok(promise)
}

/// The constructor for promises that derive from this one.
fn species(vm: &mut Vm, promise: Value) -> Result {
    if !promise.is_object() {
        return Err(vm.incompatible("Promise.prototype.finally", promise));
    }
    vm.species(promise, proto::PROMISE)
}

/// `[resolve, reject, promise]` for a new promise of this constructor.
fn capability(vm: &mut Vm, constructor: Value) -> Result {
    if !vm.is_constructor(constructor) {
        return Err(vm.wrong(constructor, "is not a constructor"));
    } else if constructor != PROMISE {
        return vm.call(vm.hidden("foreignCapability"), Value::UNDEFINED, &[constructor]);
    }
    let promise = vm.once(|vm| Ok(vm.new_promise()))?;
    let [resolve, reject] = vm.resolvers(promise)?;
    Ok(vm.heap.new_array(vec![resolve, reject, promise]))
}

/// A new promise of this constructor, and what [`pass_on`] needs to settle it.
fn new_target(vm: &mut Vm, constructor: Value) -> Result<(Value, Value)> {
    if constructor == PROMISE {
        return vm.once(|vm| Ok(vm.new_promise())).map(|promise| (promise, promise));
    }
    let capability = capability(vm, constructor)?;
    Ok((vm.get_index(capability, 2)?, capability))
}

/// Gives an outcome to the `target` of a [`Reaction::Then`].
fn pass_on(vm: &mut Vm, target: Value, outcome: Result) -> Result {
    let value = outcome.or_else(|abrupt| abrupt.thrown().ok_or(abrupt))?;
    if vm.heap.is_array(target) {
        let settle = vm.get_index(target, outcome.is_err().into())?;
        vm.call(settle, Value::UNDEFINED, &[value])
    } else if target.is_undefined() {
        outcome
    } else {
        vm.resolve(target, outcome).map(|()| Value::UNDEFINED)
    }
}

fn settled(vm: &mut Vm, constructor: Value, outcome: Result) -> Result {
    let (promise, target) = new_target(vm, constructor)?;
    pass_on(vm, target, outcome)?;
    Ok(promise)
}

fn resolve(vm: &mut Vm, constructor: Value, value: Value) -> Result {
    if constructor == PROMISE {
        vm.promise_for(value)
    } else if constructor.is_object()
        && vm.heap.promise(value).is_some()
        && vm.get(value, name::CONSTRUCTOR)? == constructor
    {
        Ok(value)
    } else {
        settled(vm, constructor, Ok(value))
    }
}

/// `(handler, value, fulfilled, target)`
fn reaction_job(vm: &mut Vm, args: &Args) -> Result {
    let (handler, value) = (args.get(0), args.get(1));
    let outcome = match (handler, args.get(2)) {
        (Value::UNDEFINED, Value::TRUE) => Ok(value),
        (Value::UNDEFINED, _) => Err(Abrupt::throw(value)),
        _ => vm.call(handler, Value::UNDEFINED, &[value]),
    };
    // A scout that could not follow the handler still knows that the next promise settles.
    pass_on(vm, args.get(3), if outcome == Err(Abrupt::UNKNOWN) { Ok(Value::UNKNOWN) } else { outcome })
}

/// `(promise, thenable, then)`
fn thenable_job(vm: &mut Vm, args: &Args) -> Result {
    run_executor(vm, args.get(0), args.get(2), args.get(1))
}
