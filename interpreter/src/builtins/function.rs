//! `Function`, which makes no functions, and its prototype.

use crate::heap::{Attrs, Kind, TextBuf, Value, name, proto};
use crate::realm::Builder;
use crate::vm::{Args, Result, Vm};

pub(super) fn install(realm: &mut Builder) {
    realm
        .on(proto::FUNCTION)
        .callable(|_, _| Ok(Value::UNDEFINED))
        .value("length", 0, Attrs::CONFIGURABLE)
        .value("name", name::EMPTY, Attrs::CONFIGURABLE)
        .accessor("arguments", restricted, Some(restricted))
        .accessor("caller", restricted, Some(restricted))
        .method("apply", 2, apply)
        .method("bind", 1, bind)
        .method("call", 1, |vm, args| vm.call(args.this, args.get(0), args.rest(1)))
        .method("toString", 0, to_string)
        .method("[Symbol.hasInstance]", 1, |vm, args| Ok(vm.ordinary_instance_of(args.get(0), args.this)?.into()));
    realm.constructor("Function", 1, refuse, proto::FUNCTION);
}

fn refuse(vm: &mut Vm, _: &Args) -> Result {
    Err(vm.error(proto::EVAL_ERROR, "Scripts cannot make functions from text"))
}

fn restricted(vm: &mut Vm, _: &Args) -> Result {
    Err(vm.type_error("'caller', 'callee', and 'arguments' properties may not be accessed on strict mode functions"))
}

fn apply(vm: &mut Vm, args: &Args) -> Result {
    let function = vm.callable(args.this)?;
    let list = vm.settle(args.get(1))?;
    let values = if list.is_nullish() { Vec::new() } else { vm.argument_list(list)? };
    vm.call(function, args.get(0), &values)
}

fn bind(vm: &mut Vm, args: &Args) -> Result {
    let function = vm.callable(args.this)?;
    let target = vm.to_object(function)?;
    let prototype = vm.get_prototype(target)?;
    let length = if vm.own(target, name::LENGTH)?.is_some() { vm.get(function, name::LENGTH)? } else { 0.into() };
    let length = length.as_number().map_or(0.0, |length| length.trunc() - args.rest(1).len() as f64);
    let mut title = TextBuf::from("bound ");
    if let Some(name) = vm.get(function, name::NAME)?.as_string() {
        title.push(vm.heap.text(name));
    }
    let title = vm.heap.new_string(title);
    let bound = vm.heap.create(prototype, Kind::Bound([&[function, args.get(0)], args.rest(1)].concat().into()));
    vm.heap.put_own(bound, name::LENGTH, if length > 0.0 { length } else { 0.0 }.into(), Attrs::CONFIGURABLE);
    vm.heap.put_own(bound, name::NAME, title.value(), Attrs::CONFIGURABLE);
    Ok(bound.value())
}

fn to_string(vm: &mut Vm, args: &Args) -> Result {
    if !vm.heap.is_callable(args.this) {
        return Err(vm.incompatible("Function.prototype.toString", args.this));
    }
    let text = source_text(vm, args.this);
    Ok(vm.string(&text))
}

/// A function as it was written. It runs no script code.
pub(super) fn source_text(vm: &mut Vm, function: Value) -> String {
    let program = vm.program;
    if let &Kind::Closure { code, .. } = vm.heap.kind(function)
        && let Some(text) = program.function(code).and_then(|function| program.excerpt(code, function.extent))
    {
        return text.into();
    }
    let built_in = function.as_object().filter(|function| function.is_built_in());
    let name = built_in.and_then(|_| vm.heap.get(function, name::NAME).as_string());
    format!("function {}() {{ [native code] }}", vm.heap.text(name.unwrap_or(name::EMPTY.as_str())))
}
