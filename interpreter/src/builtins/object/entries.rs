//! Listing and copying an object's own properties.

use crate::builtins::collections::for_each_pair;
use crate::heap::{Heap, Key, Kind, MOST_SHARED_PROPERTIES, Obj, ShapeId, Table, Value};
use crate::vm::{Abrupt, Args, Result, Vm};

/// The longest list of properties that is kept for reuse.
const MOST_KEPT: usize = 1024;

/// Readies an object for work on all of its properties, which take far more room in a list than in a string or array.
pub(super) fn reserve_properties(vm: &mut Vm, object: Obj) -> Result<()> {
    vm.inspectable(object)?;
    let data = vm.heap.object(object);
    let elements = match &data.kind {
        Kind::Array(items) => items.len(),
        Kind::Boxed(inner) => inner.as_string().map_or(0, |string| vm.heap.string_length(string)),
        _ => 0,
    };
    vm.charge(4 * (elements + data.slots().len()) as u64)?;
    vm.reserve(elements * Table::ENTRY_BYTES)
}

/// Lends the enumerable own properties, whose values may be accessors.
#[inline(always)]
fn with_entries(
    vm: &mut Vm,
    object: Obj,
    with_symbols: bool,
    visit: impl FnOnce(&mut Heap, &[(Key, Value)]) -> Result,
) -> Result {
    reserve_properties(vm, object)?;
    let entries = &mut vm.work.caches.entries;
    vm.heap.list_entries(object, with_symbols, entries);
    let result = visit(&mut vm.heap, entries);
    entries.clear();
    entries.shrink_to(MOST_KEPT);
    result
}

pub(super) fn keys(vm: &mut Vm, args: &Args) -> Result {
    let object = vm.to_object(args.get(0))?;
    with_entries(vm, object, false, |heap, entries| {
        let names = entries.iter().map(|&(key, _)| heap.key_name(key)).collect();
        Ok(heap.new_array(names))
    })
}

pub(super) fn values(vm: &mut Vm, args: &Args) -> Result {
    list(vm, args, |_, _, value| value)
}

pub(super) fn entries(vm: &mut Vm, args: &Args) -> Result {
    list(vm, args, |heap, key, value| {
        let name = heap.key_name(key);
        heap.new_array(vec![name, value])
    })
}

/// An array of what `make` gives for each enumerable own property.
fn list(vm: &mut Vm, args: &Args, make: impl Fn(&mut Heap, Key, Value) -> Value) -> Result {
    let object = vm.to_object(args.get(0))?;
    let without_getters = |heap: &mut Heap, entries: &[(Key, Value)]| {
        if entries.iter().any(|(_, value)| value.as_accessor().is_some()) {
            return Err(Abrupt::BAIL);
        }
        let list = entries.iter().map(|&(key, value)| make(heap, key, value)).collect();
        Ok(heap.new_array(list))
    };
    vm.shortcut(|vm| with_entries(vm, object, false, without_getters)).unwrap_or_else(|| {
        let mut list = Vec::new();
        vm.for_each_entry(object, false, |vm, key, value| {
            list.push(make(&mut vm.heap, key, value));
            Ok(())
        })?;
        Ok(vm.heap.new_array(list))
    })
}

/// The own keys that are symbols, or those that are not.
pub(super) fn own_keys(vm: &mut Vm, args: &Args, symbols: bool) -> Result {
    let object = vm.to_object(args.get(0))?;
    reserve_properties(vm, object)?;
    let keys = vm.heap.own_keys(object).into_iter().filter(|(key, _)| key.is_symbol() == symbols);
    let names = keys.map(|(key, _)| vm.heap.key_name(key)).collect();
    Ok(vm.heap.new_array(names))
}

pub(super) fn assign(vm: &mut Vm, args: &Args) -> Result {
    let target = vm.to_object(args.get(0))?.value();
    // What this has written before it gives up is merely written again.
    let without_hooks = |heap: &mut Heap, entries: &[(Key, Value)]| {
        let copied = entries.iter().all(|&(key, value)| value.as_accessor().is_none() && heap.set(target, key, value));
        if copied { Ok(target) } else { Err(Abrupt::BAIL) }
    };
    for &source in args.rest(1) {
        let source = vm.settle(source)?;
        if source.is_nullish() {
            continue;
        }
        let source = vm.to_object(source)?;
        vm.once(|vm| {
            vm.shortcut(|vm| with_entries(vm, source, true, without_hooks)).unwrap_or_else(|| {
                vm.for_each_entry(source, true, |vm, key, value| vm.set(target, key, value)).map(|()| target)
            })
        })?;
    }
    Ok(target)
}

pub(super) fn from_entries(vm: &mut Vm, args: &Args) -> Result {
    let expected = vm.heap.plain_items(args.get(0)).map_or(0, |pairs| pairs.len().min(MOST_SHARED_PROPERTIES));
    let object = vm.heap.add_object(ShapeId::OBJECT, Vec::with_capacity(expected), Kind::Plain);
    for_each_pair(vm, args.get(0), |heap, key, value| {
        let key = heap.primitive_key(key).ok_or(Abrupt::BAIL)?;
        heap.init(object, key, value);
        Ok(())
    })?;
    Ok(object.value())
}
