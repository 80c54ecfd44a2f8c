//! The hidden functions that lowered code and library scripts call for what has no step of its own.

use rustc_hash::FxHashSet;

use crate::heap::{Attrs, Key, Obj, TextBuf, Value, name, proto};
use crate::realm::Builder;
use crate::vm::{Abrupt, Args, Descriptor, Result, Vm};

pub(super) fn install(realm: &mut Builder) {
    realm
        .library(include_str!("intrinsics.js"))
        .intrinsic("$append", |vm, args| Ok(vm.heap.push_item(args.get(0), args.get(1)).is_some().into()))
        .intrinsic("$call", |vm, args| vm.call(args.get(0), args.get(1), args.rest(2)))
        .intrinsic("$callable", |vm, args| vm.callable(args.get(0)))
        .intrinsic("$callTool", crate::vm::call_tool)
        .intrinsic("$copyProperties", copy_properties)
        .intrinsic("$define", define)
        .intrinsic("$defineMethod", define_method)
        .intrinsic("$definePrivateMethod", define_private_method)
        .intrinsic("$delete", delete)
        .intrinsic("$derivedResult", derived_result)
        .intrinsic("$inherit", inherit)
        .intrinsic("$isConstructor", |vm, args| Ok(vm.is_constructor(args.get(0)).into()))
        .intrinsic("$isObject", |_, args| Ok(args.get(0).is_object().into()))
        .intrinsic("$keysIn", keys_in)
        .intrinsic("$lengthOf", |vm, args| vm.length_of(args.get(0)).map(Value::from))
        .intrinsic("$makeClass", make_class)
        .intrinsic("$nameFunction", |vm, args| name_function(vm, args.get(0), args.get(1), name::EMPTY.value()))
        .intrinsic("$newPromise", |vm, _| Ok(vm.new_promise()))
        .intrinsic("$parentClass", |vm, args| vm.to_object(args.get(0)).and_then(|class| vm.get_prototype(class)))
        .intrinsic("$privateName", |vm, args| Ok(vm.heap.new_symbol(args.get(0), true).into()))
        .intrinsic("$reject", |vm, args| done(vm.resolve(args.get(0), Err(Abrupt::throw(args.get(1))))))
        .intrinsic("$resolve", |vm, args| done(vm.resolve(args.get(0), Ok(args.get(1)))))
        .intrinsic("$settleLatest", |vm, args| vm.settle_latest(args.get(0)))
        .intrinsic("$settle", |vm, args| vm.settle(args.get(0)))
        .intrinsic("$superGet", super_get)
        .intrinsic("$superSet", super_set)
        .intrinsic("$toKey", |vm, args| vm.to_key(args.get(0)).map(|key| vm.heap.key_name(key)))
        .intrinsic("$toObject", |vm, args| vm.to_object(args.get(0)).map(Value::from));
}

fn done(result: Result<()>) -> Result {
    result.map(|()| Value::UNDEFINED)
}

fn object_and_key(vm: &mut Vm, args: &Args) -> Result<(Obj, Key)> {
    Ok((vm.to_object(args.get(0))?, vm.to_key(args.get(1))?))
}

fn define(vm: &mut Vm, args: &Args) -> Result {
    let (object, key) = object_and_key(vm, args)?;
    done(vm.create_property(object, key, args.get(2)))
}

fn delete(vm: &mut Vm, args: &Args) -> Result {
    let (object, key) = object_and_key(vm, args)?;
    vm.delete(object, key).map(|()| Value::TRUE)
}

/// `(target, source, keys to leave out?)`
fn copy_properties(vm: &mut Vm, args: &Args) -> Result {
    let except = vm.heap.items(args.get(2)).map(|keys| keys.to_vec()).unwrap_or_default();
    let except = except.into_iter().map(|key| vm.to_key(key)).collect::<Result<Vec<_>>>()?;
    let target = vm.to_object(args.get(0))?;
    vm.copy_properties(target, args.get(1), &except).map(|()| target.value())
}

/// `__proto__: value` in an object literal.
fn inherit(vm: &mut Vm, args: &Args) -> Result {
    let (object, prototype) = (vm.to_object(args.get(0))?, args.get(1));
    if prototype.is_object() || prototype == Value::NULL {
        done(vm.set_prototype(object, prototype))
    } else {
        Ok(Value::UNDEFINED)
    }
}

/// The keys that `for…in` visits.
fn keys_in(vm: &mut Vm, args: &Args) -> Result {
    let (mut names, mut holders) = (Vec::new(), Vec::new());
    let mut next = args.get(0).as_object();
    // No built-in has an enumerable property.
    while let Some(object) = next.filter(|object| !object.is_built_in()) {
        vm.listable(object)?;
        holders.push(vm.heap.own_keys(object));
        next = vm.heap.prototype(object).as_object();
    }
    let mut seen = FxHashSet::default();
    for &(key, attrs) in holders.iter().flatten().filter(|(key, _)| !key.is_symbol()) {
        if (holders.len() == 1 || seen.insert(key)) && attrs.has(Attrs::ENUMERABLE) {
            names.push(vm.heap.key_name(key));
        }
    }
    Ok(vm.heap.new_array(names))
}

/// Names a function after a computed key, unless it has a name.
fn name_function(vm: &mut Vm, function: Value, key: Value, prefix: Value) -> Result {
    let (object, key, prefix) = (vm.to_object(function)?, vm.to_key(key)?, vm.to_string(prefix)?);
    let current = vm.peek_own(object, name::NAME)?.and_then(|property| property.value.as_string());
    if current.is_some_and(|current| vm.heap.text(current) == vm.heap.text(prefix)) {
        let mut text = TextBuf::default();
        text.push(vm.heap.text(prefix));
        let symbol = key.value().as_symbol();
        if let Some(name) = symbol.map_or(vm.heap.key_name(key), |symbol| vm.heap.description(symbol)).as_string() {
            text.push_str(if symbol.is_some() { "[" } else { "" });
            text.push(vm.heap.text(name));
            text.push_str(if symbol.is_some() { "]" } else { "" });
        }
        let text = vm.heap.new_string(text);
        vm.heap.put_own(object, name::NAME, text.value(), Attrs::CONFIGURABLE);
    }
    Ok(function)
}

/// The getter or setter that the third argument is, as the fourth says: "get ", "set ", or "" for a method.
fn accessor_half(vm: &Vm, args: &Args) -> (Option<Value>, Option<Value>) {
    let letter = args.get(3).as_string().and_then(|prefix| vm.heap.text(prefix).get(0));
    let half = |wanted: u8| (letter == Some(wanted.into())).then_some(args.get(2));
    (half(b'g'), half(b's'))
}

/// `(object, key, function, prefix, enumerable, computed)`
fn define_method(vm: &mut Vm, args: &Args) -> Result {
    let ((object, key), function, (get, set)) = (object_and_key(vm, args)?, args.get(2), accessor_half(vm, args));
    if args.get(5) == Value::TRUE {
        name_function(vm, function, key.value(), args.get(3))?;
    }
    let mut descriptor = Descriptor::data(function, Attrs::HIDDEN.with(Attrs::ENUMERABLE, args.get(4) == Value::TRUE));
    if get.or(set).is_some() {
        descriptor = Descriptor { get, set, value: None, writable: None, ..descriptor };
    }
    done(vm.define(object, key, descriptor))
}

/// `(object, private name, function, prefix)`
fn define_private_method(vm: &mut Vm, args: &Args) -> Result {
    let (object, key) = object_and_key(vm, args)?;
    let other = vm.peek_own(object, key)?.and_then(|property| vm.heap.accessor(property.value));
    let (get, set) = match (accessor_half(vm, args), other) {
        ((None, None), _) => return done(vm.add_private(object, key, args.get(2), Attrs::NONE)),
        ((Some(get), _), Some((Value::UNDEFINED, set))) | ((_, Some(set)), Some((get, Value::UNDEFINED))) => {
            vm.heap.remove_own(object, key);
            (get, set)
        }
        ((get, set), _) => (get.unwrap_or_default(), set.unwrap_or_default()),
    };
    let accessor = vm.heap.new_accessor(get, set);
    done(vm.add_private(object, key, accessor, Attrs::NONE))
}

/// `(constructor, parent?)`. Gives the prototype.
fn make_class(vm: &mut Vm, args: &Args) -> Result {
    let (class, parent) = (vm.to_object(args.get(0))?, args.values.get(1).copied());
    let inherited = match parent {
        None => proto::OBJECT.value(),
        Some(Value::NULL) => Value::NULL,
        Some(parent) if vm.is_constructor(parent) => vm.get(parent, name::PROTOTYPE)?,
        Some(parent) => return Err(vm.wrong(parent, "is not a constructor or null, so no class can extend it")),
    };
    if !inherited.is_object() && inherited != Value::NULL {
        return Err(vm.wrong(inherited, "is not a valid prototype for a class to extend"));
    }
    vm.inspectable(class)?;
    parent.filter(|parent| parent.is_object()).into_iter().for_each(|parent| vm.heap.set_prototype(class, parent));
    let prototype = vm.heap.create(inherited, Default::default());
    vm.heap.put_own(prototype, name::CONSTRUCTOR, class.value(), Attrs::HIDDEN);
    vm.heap.put_own(class, name::PROTOTYPE, prototype.value(), Attrs::NONE);
    Ok(prototype.value())
}

/// `(what the constructor returned, its this)`
fn derived_result(vm: &mut Vm, args: &Args) -> Result {
    match (args.get(0), args.get(1)) {
        (returned, _) if returned.is_object() => Ok(returned),
        (Value::UNDEFINED, Value::UNDEFINED) => {
            Err(vm
                .error(proto::REFERENCE_ERROR, "Must call super constructor in derived class before returning from it"))
        }
        (Value::UNDEFINED, this) => Ok(this),
        _ => Err(vm.type_error("Derived constructors may only return object or undefined")),
    }
}

/// From `(this, key, home object)`: where the search starts, and the key.
fn super_reference(vm: &mut Vm, args: &Args) -> Result<(Value, Key)> {
    let home = vm.to_object(args.get(2))?;
    Ok((vm.get_prototype(home)?, vm.to_key(args.get(1))?))
}

fn super_get(vm: &mut Vm, args: &Args) -> Result {
    let plain = vm.shortcut(|vm| {
        let (home, key) =
            (args.get(2).as_object().ok_or(Abrupt::BAIL)?, vm.heap.primitive_key(args.get(1)).ok_or(Abrupt::BAIL)?);
        Some(vm.heap.get(vm.heap.prototype(home), key)).filter(|value| !value.is_marker()).ok_or(Abrupt::BAIL)
    });
    plain.unwrap_or_else(|| super_reference(vm, args).and_then(|(base, key)| vm.get_for(base, key, args.get(0))))
}

fn super_set(vm: &mut Vm, args: &Args) -> Result {
    let (base, key) = super_reference(vm, args)?;
    done(vm.set_for(base, key, args.get(3), args.get(0)))
}
