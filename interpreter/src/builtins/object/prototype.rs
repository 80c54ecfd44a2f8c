//! `Object.prototype`

use crate::heap::{Attrs, Class, Heap, Kind, Property, Type, Value, name, proto, symbol};
use crate::realm::Builder;
use crate::vm::{Abrupt, Args, Descriptor, Result, Vm};

pub(super) fn install(realm: &mut Builder) {
    realm
        .on(proto::OBJECT)
        .method("hasOwnProperty", 1, |vm, args| Ok(own(vm, args)?.is_some().into()))
        .method("isPrototypeOf", 1, is_prototype_of)
        .method("propertyIsEnumerable", 1, |vm, args| {
            Ok(own(vm, args)?.is_some_and(|property| property.attrs.has(Attrs::ENUMERABLE)).into())
        })
        .method("toLocaleString", 0, |vm, args| vm.call_method(args.this, name::TO_STRING, &[]))
        .method("toString", 0, to_string)
        .method("valueOf", 0, |vm, args| vm.to_object(args.this).map(Value::from))
        .method("__defineGetter__", 2, |vm, args| define_accessor(vm, args, |descriptor| &mut descriptor.get))
        .method("__defineSetter__", 2, |vm, args| define_accessor(vm, args, |descriptor| &mut descriptor.set))
        .method("__lookupGetter__", 1, |vm, args| Ok(find_accessor(vm, args)?.0))
        .method("__lookupSetter__", 1, |vm, args| Ok(find_accessor(vm, args)?.1))
        .accessor("__proto__", |vm, args| super::prototype_of(vm, args.this), Some(set_prototype));
}

fn own(vm: &mut Vm, args: &Args) -> Result<Option<Property>> {
    let key = vm.to_key(args.get(0))?;
    let object = vm.to_object(args.this)?;
    vm.peek_own(object, key)
}

fn is_prototype_of(vm: &mut Vm, args: &Args) -> Result {
    match args.get(0) {
        Value::UNKNOWN => Err(Abrupt::UNKNOWN),
        value if value.is_object() => {
            let prototype = vm.to_object(args.this)?;
            vm.inherits(value, prototype.value()).map(Value::from)
        }
        _ => Ok(Value::FALSE),
    }
}

fn to_string(vm: &mut Vm, args: &Args) -> Result {
    let (tag, kind) = match vm.settle(args.this)? {
        Value::UNDEFINED => (None, "Undefined"),
        Value::NULL => (None, "Null"),
        this => {
            let object = vm.to_object(this)?.value();
            (vm.get(object, symbol::TO_STRING_TAG)?.as_string(), kind_name(&vm.heap, object))
        }
    };
    let text = vm.heap.build_string(|heap, text| {
        text.push_str("[object ");
        match tag {
            Some(tag) => text.push(heap.text(tag)),
            None => text.push_str(kind),
        }
        text.push_str("]");
        Ok(())
    });
    text.map(Value::from)
}

fn kind_name(heap: &Heap, object: Value) -> &'static str {
    match heap.kind(object) {
        _ if heap.is_array(object) => "Array",
        _ if heap.is_callable(object) => "Function",
        Kind::Error(_) => "Error",
        Kind::Date(_) => "Date",
        Kind::Record(Class::RegExp, _) => "RegExp",
        Kind::Record(Class::Arguments, _) => "Arguments",
        Kind::Boxed(inner) => match inner.unpack() {
            Type::Boolean(_) => "Boolean",
            Type::Number(_) => "Number",
            Type::String(_) => "String",
            _ => "Object",
        },
        _ => "Object",
    }
}

fn set_prototype(vm: &mut Vm, args: &Args) -> Result {
    let (object, prototype) = (vm.to_object(args.this)?, args.get(0));
    if args.this.is_object() && (prototype.is_object() || prototype == Value::NULL) {
        vm.set_prototype(object, prototype)?;
    }
    Ok(Value::UNDEFINED)
}

fn define_accessor(vm: &mut Vm, args: &Args, half: fn(&mut Descriptor) -> &mut Option<Value>) -> Result {
    let object = vm.to_object(args.this)?;
    let mut descriptor = Descriptor { enumerable: Some(true), configurable: Some(true), ..Descriptor::default() };
    *half(&mut descriptor) = Some(vm.callable(args.get(1))?);
    let key = vm.to_key(args.get(0))?;
    vm.define(object, key, descriptor).map(|()| Value::UNDEFINED)
}

/// The getter and setter of an own or inherited property.
fn find_accessor(vm: &mut Vm, args: &Args) -> Result<(Value, Value)> {
    let object = vm.to_object(args.this)?;
    let key = vm.to_key(args.get(0))?;
    Ok(vm.find(object.value(), key)?.and_then(|(_, property)| vm.heap.accessor(property.value)).unwrap_or_default())
}
