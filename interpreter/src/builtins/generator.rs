//! The prototypes of generators, async functions and the built-in iterators.

use crate::heap::{Attrs, Class, Kind, Value, name, proto};
use crate::ir::Pause;
use crate::realm::Builder;
use crate::vm::{Args, Coroutine, Result, Resume, Vm};

pub(super) fn install(realm: &mut Builder) {
    realm
        .library(include_str!("generator.js"))
        .intrinsic("$newGenerator", new_generator)
        .intrinsic("$requestQueue", |vm, args| {
            Ok(vm.heap.coroutine(args.get(0)).map(|state| state.queue).unwrap_or_default())
        })
        .intrinsic("$hasEnded", |vm, args| Ok(vm.heap.coroutine(args.get(0)).is_none_or(|state| state.ended).into()))
        .intrinsic("$resumeAsync", resume_async);
    realm
        .on(proto::GENERATOR)
        .method("next", 1, |vm, args| resume(vm, args, Resume::Next))
        .method("return", 1, |vm, args| resume(vm, args, Resume::Return))
        .method("throw", 1, |vm, args| resume(vm, args, Resume::Throw));
    realm
        .on(proto::ASYNC_GENERATOR)
        .script("next", 1, "asyncGeneratorNext")
        .script("return", 1, "asyncGeneratorReturn")
        .script("throw", 1, "asyncGeneratorThrow");
    realm.on(proto::ASYNC_ITERATOR).method("[Symbol.asyncIterator]", 0, |_, args| Ok(args.this));
    for (prototype, name) in [
        (proto::ASYNC_FUNCTION, "AsyncFunction"),
        (proto::GENERATOR_FUNCTION, "GeneratorFunction"),
        (proto::ASYNC_GENERATOR_FUNCTION, "AsyncGeneratorFunction"),
    ] {
        let refuse = |vm: &mut Vm, _: &Args| Err(vm.type_error("Scripts cannot make functions from text"));
        realm.local_constructor(name, 1, refuse, prototype).inherit(proto::constructor_of(proto::FUNCTION));
        realm.on(prototype).inherit(proto::FUNCTION).tag(name);
    }
    for (functions, generators, iterators, name) in [
        (proto::GENERATOR_FUNCTION, proto::GENERATOR, proto::ITERATOR, "Generator"),
        (proto::ASYNC_GENERATOR_FUNCTION, proto::ASYNC_GENERATOR, proto::ASYNC_ITERATOR, "AsyncGenerator"),
    ] {
        realm.on(functions).value("prototype", generators, Attrs::CONFIGURABLE);
        realm.on(generators).inherit(iterators).value("constructor", functions, Attrs::CONFIGURABLE).tag(name);
    }
    realm
        .on(proto::ARRAY_ITERATOR)
        .method("next", 0, |vm, args| next(vm, args, Class::ArrayIterator))
        .tag("Array Iterator");
    realm.on(proto::MAP_ITERATOR).method("next", 0, |vm, args| next(vm, args, Class::MapIterator)).tag("Map Iterator");
    realm.on(proto::SET_ITERATOR).method("next", 0, |vm, args| next(vm, args, Class::SetIterator)).tag("Set Iterator");
    realm
        .on(proto::STRING_ITERATOR)
        .method("next", 0, |vm, args| next(vm, args, Class::StringIterator))
        .tag("String Iterator");
    for prototype in [proto::ARRAY_ITERATOR, proto::MAP_ITERATOR, proto::SET_ITERATOR, proto::STRING_ITERATOR] {
        realm.on(prototype).inherit(proto::ITERATOR);
    }
}

/// `(the generator function, whether it is async)`
fn new_generator(vm: &mut Vm, args: &Args) -> Result {
    let (prototype, is_async) = (vm.get(args.get(0), name::PROTOTYPE)?, args.get(1) == Value::TRUE);
    let usual = if is_async { proto::ASYNC_GENERATOR } else { proto::GENERATOR };
    let queue = if is_async { vm.heap.new_array(Vec::new()) } else { Value::UNDEFINED };
    let state = Kind::Generator(Box::new(Coroutine { paused: None, ended: false, queue }));
    Ok(vm.heap.create(prototype.as_object().unwrap_or(usual), state).value())
}

fn resume(vm: &mut Vm, args: &Args, how: Resume) -> Result {
    if vm.heap.coroutine(args.this).is_none_or(|state| !state.queue.is_undefined()) {
        return Err(vm.wrong(args.this, "is not a generator"));
    }
    Ok(match vm.step_generator(args.this, how, args.get(0))? {
        (result, Some(Pause::Delegate)) => result,
        (value, pause) => vm.heap.iterator_result(value, pause.is_none()),
    })
}

/// `(generator, "next" | "throw" | "return", value)`. Gives `[value, whether it is to be awaited]`.
fn resume_async(vm: &mut Vm, args: &Args) -> Result {
    let how = match args.get(1) {
        how if how == name::NEXT.value() => Resume::Next,
        how if how == name::RETURN.value() => Resume::Return,
        _ => Resume::Throw,
    };
    let (value, pause) = vm.step_generator(args.get(0), how, args.get(2))?;
    Ok(vm.heap.new_array(vec![value, (pause == Some(Pause::Await)).into()]))
}

fn next(vm: &mut Vm, args: &Args, class: Class) -> Result {
    if vm.heap.record(args.this, class).is_none() {
        return Err(vm.incompatible("next", args.this));
    }
    let value = vm.walk(args.this)?;
    Ok(vm.heap.iterator_result(value.unwrap_or_default(), value.is_none()))
}
