//! `Map`, `Set`, `WeakMap` and `WeakSet`.
//!
//! The weak ones keep their keys alive like the others, which a script cannot tell but by its use of memory.

mod construct;

use construct::construct;
pub(super) use construct::for_each_pair;

use crate::heap::Class::{self, Map, MapIterator, Set, SetIterator, WeakMap, WeakSet};
use crate::heap::{Table, Value, proto};
use crate::realm::Builder;
use crate::vm::{Abrupt, Args, Result, Vm, Walk};

pub(super) fn install(realm: &mut Builder) {
    realm
        .library(include_str!("loops.js"))
        .library(include_str!("sets.js"))
        .intrinsic("$entry", construct::entry)
        .intrinsic("$mapSize", |vm, args| size_for_script(vm, args, Map))
        .intrinsic("$setSize", |vm, args| size_for_script(vm, args, Set))
        .intrinsic("$step", |vm, args| vm.heap.walk(args.get(0)).flatten().ok_or(Abrupt::UNKNOWN));

    realm
        .constructor("Map", 0, |vm, args| construct(vm, args, Map, proto::MAP), proto::MAP)
        .script("groupBy", 2, "mapGroupBy")
        .getter("[Symbol.species]", |_, args| Ok(args.this));
    realm
        .on(proto::MAP)
        .method("clear", 0, |vm, args| clear(vm, args, Map))
        .method("delete", 1, |vm, args| delete(vm, args, Map))
        .method("entries", 0, |vm, args| iterate(vm, args, Map, Walk::Entries))
        .script("forEach", 1, "mapForEach")
        .method("get", 1, |vm, args| get(vm, args, Map))
        .method("has", 1, |vm, args| has(vm, args, Map))
        .method("keys", 0, |vm, args| iterate(vm, args, Map, Walk::Keys))
        .method("set", 2, |vm, args| insert(vm, args, Map, "set", args.get(1)))
        .getter("size", |vm, args| Ok(table(vm, args.this, Map, "size")?.len().into()))
        .method("values", 0, |vm, args| iterate(vm, args, Map, Walk::Values))
        .alias("[Symbol.iterator]", "entries")
        .tag("Map");

    realm
        .constructor("Set", 0, |vm, args| construct(vm, args, Set, proto::SET), proto::SET)
        .getter("[Symbol.species]", |_, args| Ok(args.this));
    realm
        .on(proto::SET)
        .method("add", 1, |vm, args| insert(vm, args, Set, "add", Value::UNDEFINED))
        .method("clear", 0, |vm, args| clear(vm, args, Set))
        .method("delete", 1, |vm, args| delete(vm, args, Set))
        .script("difference", 1, "setDifference")
        .method("entries", 0, |vm, args| iterate(vm, args, Set, Walk::Entries))
        .script("forEach", 1, "setForEach")
        .method("has", 1, |vm, args| has(vm, args, Set))
        .script("intersection", 1, "setIntersection")
        .script("isDisjointFrom", 1, "setIsDisjointFrom")
        .script("isSubsetOf", 1, "setIsSubsetOf")
        .script("isSupersetOf", 1, "setIsSupersetOf")
        .getter("size", |vm, args| Ok(table(vm, args.this, Set, "size")?.len().into()))
        .script("symmetricDifference", 1, "setSymmetricDifference")
        .script("union", 1, "setUnion")
        .method("values", 0, |vm, args| iterate(vm, args, Set, Walk::Values))
        .alias("keys", "values")
        .alias("[Symbol.iterator]", "values")
        .tag("Set");

    realm.constructor("WeakMap", 0, |vm, args| construct(vm, args, WeakMap, proto::WEAK_MAP), proto::WEAK_MAP);
    realm
        .on(proto::WEAK_MAP)
        .method("delete", 1, |vm, args| delete(vm, args, WeakMap))
        .method("get", 1, |vm, args| get(vm, args, WeakMap))
        .method("has", 1, |vm, args| has(vm, args, WeakMap))
        .method("set", 2, |vm, args| insert(vm, args, WeakMap, "set", args.get(1)))
        .tag("WeakMap");

    realm.constructor("WeakSet", 0, |vm, args| construct(vm, args, WeakSet, proto::WEAK_SET), proto::WEAK_SET);
    realm
        .on(proto::WEAK_SET)
        .method("add", 1, |vm, args| insert(vm, args, WeakSet, "add", Value::UNDEFINED))
        .method("delete", 1, |vm, args| delete(vm, args, WeakSet))
        .method("has", 1, |vm, args| has(vm, args, WeakSet))
        .tag("WeakSet");
}

#[inline(always)]
fn table<'v>(vm: &'v mut Vm, this: Value, class: Class, method: &str) -> Result<&'v mut Table> {
    if vm.heap.table_mut(this, class).is_none() {
        return Err(incompatible(vm, this, class, method));
    }
    vm.heap.table_mut(this, class).ok_or(Abrupt::UNKNOWN)
}

#[cold]
fn incompatible(vm: &mut Vm, this: Value, class: Class, method: &str) -> Abrupt {
    vm.incompatible(&format!("{class:?}.prototype.{method}"), this)
}

/// The first argument as a table holds it.
#[inline(always)]
fn key(vm: &mut Vm, args: &Args) -> Result {
    match args.get(0) {
        Value::UNKNOWN => Err(Abrupt::UNKNOWN),
        key => Ok(vm.heap.table_key(key)),
    }
}

#[inline(always)]
fn get(vm: &mut Vm, args: &Args, class: Class) -> Result {
    let key = key(vm, args)?;
    Ok(table(vm, args.this, class, "get")?.get(key).unwrap_or_default())
}

#[inline(always)]
fn has(vm: &mut Vm, args: &Args, class: Class) -> Result {
    let key = key(vm, args)?;
    Ok(table(vm, args.this, class, "has")?.position(key).is_some().into())
}

#[inline(always)]
fn insert(vm: &mut Vm, args: &Args, class: Class, method: &str, value: Value) -> Result {
    let key = key(vm, args)?;
    if matches!(class, WeakMap | WeakSet) && !has_identity(vm, key) {
        return Err(vm.wrong(key, &format!("cannot be a key of a {class:?}")));
    }
    if table(vm, args.this, class, method)?.insert(key, value) {
        vm.heap.account(Table::ENTRY_BYTES);
    }
    Ok(args.this)
}

/// Whether a script that drops the value can never get it again.
fn has_identity(vm: &mut Vm, value: Value) -> bool {
    let Some(symbol) = value.as_symbol() else { return value.is_object() };
    let description = vm.heap.table_key(vm.heap.description(symbol));
    vm.state.symbols.get(description) != Some(value)
}

fn delete(vm: &mut Vm, args: &Args, class: Class) -> Result {
    let key = key(vm, args)?;
    Ok(table(vm, args.this, class, "delete")?.remove(key).into())
}

fn clear(vm: &mut Vm, args: &Args, class: Class) -> Result {
    table(vm, args.this, class, "clear")?.clear();
    Ok(Value::UNDEFINED)
}

fn iterate(vm: &mut Vm, args: &Args, class: Class, walk: Walk) -> Result {
    table(vm, args.this, class, ["keys", "values", "entries"][walk as usize])?;
    Ok(vm.heap.new_iterator(if class == Map { MapIterator } else { SetIterator }, args.this, walk))
}

/// `$mapSize(this, method)` and `$setSize(this, method)`, which throw for a receiver of another kind.
fn size_for_script(vm: &mut Vm, args: &Args, class: Class) -> Result {
    if let Some(table) = vm.heap.table(args.get(0), class) {
        return Ok(table.len().into());
    }
    let method = vm.describe(args.get(1));
    Err(incompatible(vm, args.get(0), class, &method))
}
