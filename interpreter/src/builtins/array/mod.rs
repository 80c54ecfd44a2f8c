//! `Array`, and those of its methods that take no callback.
//!
//! A method is native for dense arrays. For any other receiver it is the library script of `generic.js`.

mod dense;
mod join;
mod search;

use crate::heap::{Class, Items, Kind, LONGEST_BLANK_ARRAY, Value, proto};
use crate::realm::Builder;
use crate::vm::{Abrupt, Args, Result, Vm, Walk};

pub(super) fn install(realm: &mut Builder) {
    realm
        .library(include_str!("from.js"))
        .library(include_str!("generic.js"))
        .library(include_str!("join.js"))
        .intrinsic("$toInteger", |vm, args| vm.to_integer(args.get(0)).map(Value::from))
        .intrinsic("$toPosition", to_position)
        .intrinsic("$isArray", |vm, args| is_array(vm, args.get(0)))
        .intrinsic("$arrayClass", |vm, args| Ok(subclass(vm, args.get(0))?.unwrap_or(ARRAY)))
        .intrinsic("$isToolPromise", |vm, args| Ok(vm.heap.is_tool_promise(args.get(0)).into()))
        .intrinsic("$needRoom", need_room)
        .intrinsic("$setJoining", join::set_joining);
    realm
        .constructor("Array", 1, construct, proto::ARRAY)
        .method("isArray", 1, |vm, args| vm.settle(args.get(0)).and_then(|value| is_array(vm, value)))
        .method("from", 1, |vm, args| vm.fast_or(args, from, "arrayFrom"))
        .script("fromAsync", 1, "arrayFromAsync")
        .method("of", 0, |vm, args| vm.fast_or(args, of, "arrayOf"))
        .getter("[Symbol.species]", |_, args| Ok(args.this));
    realm
        .on(proto::ARRAY)
        .kind(Kind::Array(Items::default()))
        .method("at", 1, |vm, args| vm.fast_or(args, dense::at, "arrayAt"))
        .method("concat", 1, |vm, args| vm.fast_or(args, dense::concat, "arrayConcat"))
        .script("copyWithin", 2, "arrayCopyWithin")
        .method("entries", 0, |vm, args| iterate(vm, args, Walk::Entries))
        .method("fill", 1, |vm, args| vm.fast_or(args, dense::fill, "arrayFill"))
        .method("flat", 0, |vm, args| vm.fast_or(args, dense::flat, "arrayFlat"))
        .method("includes", 1, |vm, args| vm.fast_or(args, search::includes, "arrayIncludes"))
        .method("indexOf", 1, |vm, args| vm.fast_or(args, search::index_of, "arrayIndexOf"))
        .method("join", 1, |vm, args| vm.fast_or(args, join::join, "arrayJoin"))
        .method("keys", 0, |vm, args| iterate(vm, args, Walk::Keys))
        .method("lastIndexOf", 1, |vm, args| vm.fast_or(args, search::last_index_of, "arrayLastIndexOf"))
        .method("pop", 0, |vm, args| vm.fast_or(args, dense::pop, "arrayPop"))
        .method("push", 1, |vm, args| vm.fast_or(args, dense::push, "arrayPush"))
        .method("reverse", 0, |vm, args| vm.fast_or(args, dense::reverse, "arrayReverse"))
        .method("shift", 0, |vm, args| vm.fast_or(args, dense::shift, "arrayShift"))
        .method("slice", 2, |vm, args| vm.fast_or(args, dense::slice, "arraySlice"))
        .method("splice", 2, |vm, args| vm.fast_or(args, dense::splice, "arraySplice"))
        .script("toLocaleString", 0, "arrayToLocaleString")
        .method("toReversed", 0, |vm, args| vm.fast_or(args, dense::to_reversed, "arrayToReversed"))
        .method("toSpliced", 2, |vm, args| vm.fast_or(args, dense::to_spliced, "arrayToSpliced"))
        .method("toString", 0, |vm, args| vm.fast_or(args, join::to_string, "arrayToString"))
        .method("unshift", 1, |vm, args| vm.fast_or(args, dense::unshift, "arrayUnshift"))
        .method("values", 0, |vm, args| iterate(vm, args, Walk::Values))
        .method("with", 2, |vm, args| vm.fast_or(args, dense::with, "arrayWith"))
        .alias("[Symbol.iterator]", "values");
}

const ARRAY: Value = proto::constructor_of(proto::ARRAY).value();

fn construct(vm: &mut Vm, args: &Args) -> Result {
    let prototype = vm.prototype_for(args, proto::ARRAY)?;
    let Some(length) = args.get(0).as_number().filter(|_| args.values.len() == 1) else {
        return Ok(vm.heap.create(prototype, Kind::Array(args.values.to_vec().into())).value());
    };
    if f64::from(length as u32) != length {
        return Err(vm.range_error("Invalid array length"));
    }
    if length as usize <= LONGEST_BLANK_ARRAY {
        vm.reserve_items(length as u64)?;
    }
    let array = vm.heap.create(prototype, Kind::Array(Items::default()));
    vm.heap.set_array_length(array, length as u32);
    Ok(array.value())
}

/// The class that an array's methods make their results of, unless that is `Array`.
pub(super) fn subclass(vm: &mut Vm, array: Value) -> Result<Option<Value>> {
    let class = if vm.heap.is_array(array) { vm.species(array, proto::ARRAY)? } else { ARRAY };
    Ok(Some(class).filter(|&class| class != ARRAY))
}

fn is_array(vm: &Vm, value: Value) -> Result {
    if vm.is_unknown(value) { Err(Abrupt::UNKNOWN) } else { Ok(vm.heap.is_array(value).into()) }
}

fn from(vm: &mut Vm, args: &Args) -> Result {
    let mut list = Vec::new();
    let copied = args.this == ARRAY && args.get(1).is_undefined() && vm.heap.spread_into(args.get(0), true, &mut list);
    vm.reserve(size_of_val(list.as_slice()))?;
    if copied { Ok(vm.heap.new_array(list)) } else { Err(Abrupt::BAIL) }
}

fn of(vm: &mut Vm, args: &Args) -> Result {
    if args.this == ARRAY { Ok(vm.heap.new_array(args.values.to_vec())) } else { Err(Abrupt::BAIL) }
}

fn iterate(vm: &mut Vm, args: &Args, walk: Walk) -> Result {
    let object = vm.to_object(args.this)?;
    Ok(vm.heap.new_iterator(Class::ArrayIterator, object.value(), walk))
}

/// Fails the run at once if this many elements could never fit.
fn need_room(vm: &mut Vm, args: &Args) -> Result {
    let bytes = vm.to_integer(args.get(0))? * size_of::<Value>() as f64;
    if bytes > vm.work.setup.limits.memory_bytes as f64 { Err(vm.out_of_memory()) } else { Ok(Value::UNDEFINED) }
}

/// `$toPosition(value, length, default)`
fn to_position(vm: &mut Vm, args: &Args) -> Result {
    let (length, default) = (vm.to_length(args.get(1))?, vm.to_length(args.get(2))?);
    vm.to_position(args.get(0), length, default).map(Value::from)
}
