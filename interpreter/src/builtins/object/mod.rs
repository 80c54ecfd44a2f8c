//! `Object`: making objects, and their prototypes and integrity.

mod descriptors;
mod entries;
mod prototype;

use crate::heap::{Attrs, Kind, Obj, Value, proto};
use crate::realm::Builder;
use crate::vm::{Abrupt, Args, Result, Vm};

pub(super) fn install(realm: &mut Builder) {
    realm.library(include_str!("entries.js"));
    realm
        .constructor("Object", 1, construct, proto::OBJECT)
        .method("assign", 2, entries::assign)
        .method("create", 2, create)
        .method("defineProperties", 2, descriptors::define_properties)
        .method("defineProperty", 3, descriptors::define_property)
        .method("entries", 1, entries::entries)
        .method("freeze", 1, |vm, args| restrict(vm, args, FROZEN))
        .method("fromEntries", 1, |vm, args| vm.fast_or(args, entries::from_entries, "objectFromEntries"))
        .method("getOwnPropertyDescriptor", 2, descriptors::own_descriptor)
        .method("getOwnPropertyDescriptors", 1, descriptors::own_descriptors)
        .method("getOwnPropertyNames", 1, |vm, args| entries::own_keys(vm, args, false))
        .method("getOwnPropertySymbols", 1, |vm, args| entries::own_keys(vm, args, true))
        .method("getPrototypeOf", 1, |vm, args| prototype_of(vm, args.get(0)))
        .script("groupBy", 2, "objectGroupBy")
        .method("hasOwn", 2, has_own)
        .method("is", 2, is)
        .method("isExtensible", 1, is_extensible)
        .method("isFrozen", 1, |vm, args| is_restricted(vm, args, FROZEN))
        .method("isSealed", 1, |vm, args| is_restricted(vm, args, SEALED))
        .method("keys", 1, entries::keys)
        .method("preventExtensions", 1, |vm, args| restrict(vm, args, Attrs::NONE))
        .method("seal", 1, |vm, args| restrict(vm, args, SEALED))
        .method("setPrototypeOf", 2, set_prototype_of)
        .method("values", 1, entries::values);
    prototype::install(realm);
}

// The attributes that sealing and freezing take away.
const SEALED: Attrs = Attrs::CONFIGURABLE;
const FROZEN: Attrs = SEALED.with(Attrs::WRITABLE, true);

fn construct(vm: &mut Vm, args: &Args) -> Result {
    let prototype = vm.prototype_for(args, proto::OBJECT)?;
    let subclassed = !args.new_target.is_undefined() && args.new_target != proto::constructor_of(proto::OBJECT).value();
    match args.get(0) {
        value if subclassed || value.is_nullish() => Ok(vm.heap.create(prototype, Kind::Plain).value()),
        // `Object(x) === x` asks whether `x` is an object, which a promise is.
        value if value.is_object() => Ok(value),
        value => vm.to_object(value).map(Value::from),
    }
}

fn as_prototype(vm: &mut Vm, value: Value) -> Result {
    if value.is_object() || value == Value::NULL {
        return Ok(value);
    }
    Err(vm.wrong(value, "cannot be a prototype, which is an object or null"))
}

fn create(vm: &mut Vm, args: &Args) -> Result {
    let prototype = as_prototype(vm, args.get(0))?;
    let object = vm.once(|vm| Ok(vm.heap.create(prototype, Kind::Plain).value()))?;
    if args.get(1).is_undefined() {
        return Ok(object);
    }
    descriptors::define_properties(vm, &Args::new(args.this, &[object, args.get(1)]))
}

fn prototype_of(vm: &mut Vm, value: Value) -> Result {
    let object = vm.to_object(value)?;
    vm.get_prototype(object)
}

fn set_prototype_of(vm: &mut Vm, args: &Args) -> Result {
    let target = vm.settle(args.get(0))?;
    vm.to_object(target)?;
    let prototype = as_prototype(vm, args.get(1))?;
    if let Some(object) = target.as_object() {
        vm.set_prototype(object, prototype)?;
    }
    Ok(target)
}

fn has_own(vm: &mut Vm, args: &Args) -> Result {
    let object = vm.to_object(args.get(0))?;
    let key = vm.to_key(args.get(1))?;
    Ok(vm.peek_own(object, key)?.is_some().into())
}

fn is(vm: &mut Vm, args: &Args) -> Result {
    if args.values.contains(&Value::UNKNOWN) {
        return Err(Abrupt::UNKNOWN);
    }
    Ok(vm.heap.same_value(args.get(0), args.get(1)).into())
}

/// The first argument, ready for a direct look, if it is an object.
fn subject(vm: &mut Vm, args: &Args) -> Result<Option<Obj>> {
    match vm.settle(args.get(0))? {
        Value::UNKNOWN => Err(Abrupt::UNKNOWN),
        value => value.as_object().map(|object| vm.inspectable(object).map(|()| object)).transpose(),
    }
}

fn is_extensible(vm: &mut Vm, args: &Args) -> Result {
    Ok(subject(vm, args)?.is_some_and(|object| vm.heap.is_extensible(object)).into())
}

fn restrict(vm: &mut Vm, args: &Args, removed: Attrs) -> Result {
    let Some(object) = subject(vm, args)? else { return vm.settle(args.get(0)) };
    vm.changeable(object)?;
    entries::reserve_properties(vm, object)?;
    vm.heap.restrict(object, removed);
    Ok(object.value())
}

fn is_restricted(vm: &mut Vm, args: &Args, removed: Attrs) -> Result {
    let Some(object) = subject(vm, args)? else { return Ok(Value::TRUE) };
    if vm.heap.is_extensible(object) {
        return Ok(Value::FALSE);
    }
    Ok(vm.heap.own_keys(object).iter().all(|&(_, attrs)| attrs.with(removed, false) == attrs).into())
}
