//! Property descriptors as scripts write and read them.

use super::entries::reserve_properties;
use crate::heap::{Attrs, Heap, Key, Obj, Property, Value, name};
use crate::vm::{Args, Descriptor, Result, Vm};

pub(super) fn define_property(vm: &mut Vm, args: &Args) -> Result {
    let object = target(vm, args.get(0))?;
    let key = vm.to_key(args.get(1))?;
    let descriptor = read(vm, args.get(2))?;
    vm.define(object, key, descriptor)?;
    Ok(object.value())
}

pub(super) fn define_properties(vm: &mut Vm, args: &Args) -> Result {
    let object = target(vm, args.get(0))?;
    let source = vm.to_object(args.get(1))?;
    let mut descriptors = Vec::new();
    vm.for_each_entry(source, true, |vm, key, value| read(vm, value).map(|read| descriptors.push((key, read))))?;
    for (key, descriptor) in descriptors {
        vm.define(object, key, descriptor)?;
    }
    Ok(object.value())
}

pub(super) fn own_descriptor(vm: &mut Vm, args: &Args) -> Result {
    let object = vm.to_object(args.get(0))?;
    let key = vm.to_key(args.get(1))?;
    Ok(vm.peek_own(object, key)?.map_or(Value::UNDEFINED, |property| write(&mut vm.heap, property)))
}

pub(super) fn own_descriptors(vm: &mut Vm, args: &Args) -> Result {
    let object = vm.to_object(args.get(0))?;
    reserve_properties(vm, object)?;
    let descriptors = vm.heap.new_object();
    for (key, _) in vm.heap.own_keys(object) {
        if let Some(property) = vm.heap.own(object, key) {
            let descriptor = write(&mut vm.heap, property);
            vm.heap.init(descriptors, key, descriptor);
            vm.reserve(0)?;
        }
    }
    Ok(descriptors.value())
}

fn target(vm: &mut Vm, value: Value) -> Result<Obj> {
    let value = vm.settle(value)?;
    value.as_object().ok_or_else(|| vm.wrong(value, "is not an object, so no property can be defined on it"))
}

fn read(vm: &mut Vm, object: Value) -> Result<Descriptor> {
    if !object.is_object() {
        return Err(vm.wrong(object, "is not a property descriptor, which is an object"));
    }
    let field = |vm: &mut Vm, key: Key| vm.has(object, key)?.then(|| vm.get(object, key)).transpose();
    let flag = |vm: &mut Vm, key| field(vm, key)?.map(|flag| vm.truthy(flag)).transpose();
    let function = |vm: &mut Vm, key| match field(vm, key)? {
        Some(function) if !function.is_undefined() => vm.callable(function).map(Some),
        absent => Ok(absent),
    };
    let descriptor = Descriptor {
        enumerable: flag(vm, name::ENUMERABLE)?,
        configurable: flag(vm, name::CONFIGURABLE)?,
        value: field(vm, name::VALUE)?,
        writable: flag(vm, name::WRITABLE)?,
        get: function(vm, name::GET)?,
        set: function(vm, name::SET)?,
    };
    if descriptor.is_accessor() && descriptor.is_data() {
        return Err(vm.type_error("A property cannot have both accessors and a value or a writable attribute"));
    }
    Ok(descriptor)
}

fn write(heap: &mut Heap, Property { value, attrs }: Property) -> Value {
    let flag = |key, attribute| (key, Value::from(attrs.has(attribute)));
    let content = match heap.accessor(value) {
        Some((get, set)) => [(name::GET, get), (name::SET, set)],
        None => [(name::VALUE, value), flag(name::WRITABLE, Attrs::WRITABLE)],
    };
    let flags = [flag(name::ENUMERABLE, Attrs::ENUMERABLE), flag(name::CONFIGURABLE, Attrs::CONFIGURABLE)];
    let descriptor = heap.new_object();
    content.into_iter().chain(flags).for_each(|(key, value)| heap.init(descriptor, key, value));
    descriptor.value()
}
