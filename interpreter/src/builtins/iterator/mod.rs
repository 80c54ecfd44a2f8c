//! `Iterator` and its helpers.
//!
//! The natives here check the arguments, and `helpers.js` has the loops. A lazy helper wraps a generator.

use crate::heap::{Attrs, Class, Kind, Value, name, proto, symbol};
use crate::ir::Pause;
use crate::realm::Builder;
use crate::vm::{Abrupt, Args, Cursor, Descriptor, Result, Resume, Vm};

pub(super) fn install(realm: &mut Builder) {
    realm
        .library(include_str!("helpers.js"))
        .intrinsic("$loopOver", |vm, args| loop_over(vm, args.get(0)))
        .intrinsic("$flatten", flatten)
        .intrinsic("$close", |vm, args| close(vm, args.get(0), false).map(|()| Value::UNDEFINED));
    realm.constructor("Iterator", 0, construct, proto::ITERATOR).method("from", 1, from);
    realm
        .on(proto::ITERATOR)
        .method("drop", 1, |vm, args| lazy(vm, args, count, "iteratorDrop"))
        .method("every", 1, |vm, args| eager(vm, args, "iteratorEvery"))
        .method("filter", 1, |vm, args| lazy(vm, args, callback, "iteratorFilter"))
        .method("find", 1, |vm, args| eager(vm, args, "iteratorFind"))
        .method("flatMap", 1, |vm, args| lazy(vm, args, callback, "iteratorFlatMap"))
        .method("forEach", 1, |vm, args| eager(vm, args, "iteratorForEach"))
        .method("map", 1, |vm, args| lazy(vm, args, callback, "iteratorMap"))
        .method("reduce", 1, |vm, args| eager(vm, args, "iteratorReduce"))
        .method("some", 1, |vm, args| eager(vm, args, "iteratorSome"))
        .method("take", 1, |vm, args| lazy(vm, args, count, "iteratorTake"))
        .method("toArray", 0, |vm, args| loop_over(vm, args.this).and_then(|source| vm.to_array(source, None)))
        .method("[Symbol.iterator]", 0, |_, args| Ok(args.this))
        .accessor("[Symbol.toStringTag]", |vm, _| Ok(vm.string("Iterator")), Some(set_tag));
    realm
        .on(proto::ITERATOR_HELPER)
        .inherit(proto::ITERATOR)
        .method("next", 0, helper_next)
        .method("return", 0, helper_return)
        .tag("Iterator Helper");
    realm.on(proto::ITERATOR_WRAPPER).inherit(proto::ITERATOR).method("next", 0, wrapper_next).method(
        "return",
        0,
        wrapper_return,
    );
}

fn construct(vm: &mut Vm, args: &Args) -> Result {
    if args.new_target.is_undefined() || args.new_target == proto::constructor_of(proto::ITERATOR).value() {
        return Err(vm.type_error("Abstract class Iterator not directly constructable"));
    }
    let prototype = vm.prototype_for(args, proto::ITERATOR)?;
    Ok(vm.heap.create(prototype, Kind::Plain).value())
}

/// Assigning the tag of an iterator gives it one of its own.
fn set_tag(vm: &mut Vm, args: &Args) -> Result {
    let object = args.this.as_object().ok_or_else(|| vm.wrong(args.this, "is not an object"))?;
    vm.define(object, symbol::TO_STRING_TAG, Descriptor::data(args.get(0), Attrs::ALL)).map(|()| Value::UNDEFINED)
}

fn from(vm: &mut Vm, args: &Args) -> Result {
    let source = vm.settle(args.get(0))?;
    let iterator = iterator_of(vm, source)?;
    let next = vm.get(iterator, name::NEXT)?;
    Ok(if vm.inherits(iterator, proto::ITERATOR.value())? { iterator } else { wrap(vm, iterator, next) })
}

/// `$flatten(value)` is what `flatMap` loops over.
fn flatten(vm: &mut Vm, args: &Args) -> Result {
    let source = vm.settle(args.get(0))?;
    if vm.shortcut(|vm| vm.heap.plain_items(source).map(|_| source).ok_or(Abrupt::BAIL)).is_some() {
        return Ok(source);
    }
    let iterator = as_iterator(vm, source).and_then(|source| iterator_of(vm, source))?;
    loop_over(vm, iterator)
}

/// The iterator of an iterable. Any other object is taken to be an iterator itself.
fn iterator_of(vm: &mut Vm, source: Value) -> Result {
    if source.as_string().is_none() {
        as_iterator(vm, source)?;
    }
    let iterator = vm.get_method(source, symbol::ITERATOR)?.map_or(Ok(source), |open| vm.call(open, source, &[]))?;
    as_iterator(vm, iterator)
}

fn as_iterator(vm: &mut Vm, value: Value) -> Result {
    if value.is_object() { Ok(value) } else { Err(vm.wrong(value, "is not an iterator")) }
}

/// An iterable on which `for…of` steps this iterator with the `next` method that it has now.
fn loop_over(vm: &mut Vm, iterator: Value) -> Result {
    let next = as_iterator(vm, iterator).and_then(|_| vm.get(iterator, name::NEXT))?;
    vm.once(|vm| {
        let is_built_in = next.as_object().is_some_and(|next| next.is_built_in());
        let itself = vm.heap.get_named(proto::ITERATOR.value(), symbol::ITERATOR);
        let is_usual = is_built_in && vm.heap.get_named(iterator, symbol::ITERATOR) == itself;
        Ok(if is_usual { iterator } else { wrap(vm, iterator, next) })
    })
}

fn close(vm: &mut Vm, iterator: Value, quietly: bool) -> Result<()> {
    vm.close(Cursor { iterator, next: Value::UNDEFINED }, quietly)
}

type Check = fn(&mut Vm, Value) -> Result;

fn callback(vm: &mut Vm, value: Value) -> Result {
    vm.callable(value)
}

fn count(vm: &mut Vm, value: Value) -> Result {
    match vm.to_number(value)?.trunc() {
        count if count >= 0.0 => Ok(count.into()),
        count => {
            let count = vm.describe(count.into());
            Err(vm.range_error(format!("{count} must be positive")))
        }
    }
}

/// What a helper loops over, and its argument. The iterator is closed if the argument is refused.
fn begin(vm: &mut Vm, args: &Args, check: Check) -> Result<(Value, Value)> {
    let iterator = as_iterator(vm, args.this)?;
    let argument = check(vm, args.get(0));
    if argument.is_err_and(|abrupt| abrupt.thrown().is_some()) {
        close(vm, iterator, true)?;
    }
    let argument = argument?;
    Ok((loop_over(vm, iterator)?, argument))
}

fn eager(vm: &mut Vm, args: &Args, script: &str) -> Result {
    let (source, _) = begin(vm, args, callback)?;
    vm.call_library(script, source, args.values)
}

fn lazy(vm: &mut Vm, args: &Args, check: Check, script: &str) -> Result {
    let (source, argument) = begin(vm, args, check)?;
    let generator = vm.call_library(script, source, &[argument])?;
    let record = Kind::Record(Class::IteratorHelper, Box::new([generator, source]));
    Ok(vm.heap.create(proto::ITERATOR_HELPER, record).value())
}

fn wrap(vm: &mut Vm, iterator: Value, next: Value) -> Value {
    vm.heap.create(proto::ITERATOR_WRAPPER, Kind::Record(Class::IteratorWrapper, Box::new([iterator, next]))).value()
}

fn parts(vm: &mut Vm, this: Value, class: Class, method: &str) -> Result<(Value, Value)> {
    match vm.heap.record(this, class) {
        Some(&[first, second]) => Ok((first, second)),
        _ => Err(vm.incompatible(method, this)),
    }
}

fn helper_next(vm: &mut Vm, args: &Args) -> Result {
    let (generator, _) = parts(vm, args.this, Class::IteratorHelper, "next")?;
    let (value, pause) = vm.step_generator(generator, Resume::Next, Value::UNDEFINED)?;
    Ok(vm.heap.iterator_result(value, pause.is_none()))
}

fn helper_return(vm: &mut Vm, args: &Args) -> Result {
    let (generator, source) = parts(vm, args.this, Class::IteratorHelper, "return")?;
    // Until it has started, the generator has no loop that would close the source.
    let unstarted = vm.check(|vm| {
        Ok(vm.heap.coroutine(generator).is_some_and(|coroutine| matches!(coroutine.paused, Some((_, Pause::Start)))))
    })?;
    vm.step_generator(generator, Resume::Return, Value::UNDEFINED)?;
    if unstarted {
        close(vm, source, false)?;
    }
    Ok(vm.heap.iterator_result(Value::UNDEFINED, true))
}

fn wrapper_next(vm: &mut Vm, args: &Args) -> Result {
    let (iterator, next) = parts(vm, args.this, Class::IteratorWrapper, "next")?;
    vm.call(next, iterator, &[])
}

fn wrapper_return(vm: &mut Vm, args: &Args) -> Result {
    let (iterator, _) = parts(vm, args.this, Class::IteratorWrapper, "return")?;
    match vm.get_method(iterator, name::RETURN)? {
        Some(method) => vm.call(method, iterator, &[]),
        None => Ok(vm.heap.iterator_result(Value::UNDEFINED, true)),
    }
}
