//! `Boolean`

use crate::heap::{Kind, Value, proto};
use crate::realm::Builder;
use crate::vm::{Args, Result, Vm};

pub(super) fn install(realm: &mut Builder) {
    realm.constructor("Boolean", 1, construct, proto::BOOLEAN);
    realm
        .on(proto::BOOLEAN)
        .kind(Kind::Boxed(Value::FALSE))
        .method("toString", 0, to_string)
        .method("valueOf", 0, value_of);
}

fn construct(vm: &mut Vm, args: &Args) -> Result {
    let truth = vm.truthy(args.get(0))?.into();
    if args.new_target.is_undefined() {
        return Ok(truth);
    }
    let prototype = vm.prototype_for(args, proto::BOOLEAN)?;
    Ok(vm.heap.create(prototype, Kind::Boxed(truth)).value())
}

fn value_of(vm: &mut Vm, args: &Args) -> Result {
    match if let &Kind::Boxed(inner) = vm.heap.kind(args.this) { inner } else { args.this } {
        truth @ (Value::TRUE | Value::FALSE) => Ok(truth),
        _ => Err(vm.wrong(args.this, "is not a boolean")),
    }
}

fn to_string(vm: &mut Vm, args: &Args) -> Result {
    let truth = value_of(vm, args)?;
    vm.to_string(truth).map(Value::from)
}
