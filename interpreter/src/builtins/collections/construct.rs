//! Making a collection, and filling it from an iterable.

use crate::heap::{Class, Heap, Kind, Obj, ShapeId, Table, Value, proto};
use crate::vm::{Abrupt, Args, Result, Vm};

#[inline(always)]
pub(super) fn construct(vm: &mut Vm, args: &Args, class: Class, default: Obj) -> Result {
    if args.new_target.is_undefined() {
        return Err(vm.type_error(format!("Constructor {class:?} requires 'new'")));
    }
    let prototype = vm.prototype_for(args, default)?;
    let source = vm.settle(args.get(0))?;
    let create = |vm: &mut Vm, table| Ok(vm.heap.create(prototype, Kind::Table(class, Box::new(table))).value());
    let without_script = |vm: &mut Vm| {
        let table = match class {
            _ if source.is_nullish() => Table::default(),
            Class::Map if prototype == default.value() => table_of_pairs(vm, source)?,
            Class::Set if prototype == default.value() => table_of_keys(vm, source)?,
            _ => return Err(Abrupt::BAIL),
        };
        create(vm, table)
    };
    vm.shortcut(without_script).unwrap_or_else(|| {
        let collection = vm.once(|vm| create(vm, Table::default()))?;
        let fill = if matches!(class, Class::Map | Class::WeakMap) { "fillMap" } else { "fillSet" };
        vm.call_library(fill, collection, &[source])
    })
}

fn table_of_pairs(vm: &mut Vm, source: Value) -> Result<Table> {
    let mut table = Table::default();
    for_each_pair(vm, source, |heap, key, value| {
        table.insert(heap.table_key(key), value);
        Ok(())
    })?;
    Ok(table)
}

fn table_of_keys(vm: &mut Vm, source: Value) -> Result<Table> {
    let mut table = Table::default();
    let mut cursor = vm.heap.open(source, true).ok_or(Abrupt::BAIL)?;
    // If the first step takes no script code, none does.
    while let Some(key) = vm.heap.advance(&mut cursor).ok_or(Abrupt::BAIL)? {
        if key == Value::UNKNOWN {
            return Err(Abrupt::UNKNOWN);
        }
        table.insert(vm.heap.table_key(key), Value::UNDEFINED);
        vm.charge(8)?;
        vm.reserve(table.len() * Table::ENTRY_BYTES)?;
    }
    Ok(table)
}

/// Visits the keys and values of a plain `Map` or a plain array of dense arrays, and bails for any other source.
#[inline(always)]
pub(crate) fn for_each_pair(
    vm: &mut Vm,
    source: Value,
    mut visit: impl FnMut(&mut Heap, Value, Value) -> Result<()>,
) -> Result<()> {
    let is_map = source.as_object().is_some_and(|map| vm.heap.object(map).shape == ShapeId::root(proto::MAP));
    let count = match vm.heap.table(source, Class::Map) {
        Some(table) if is_map => table.len(),
        _ => vm.heap.plain_items(source).ok_or(Abrupt::BAIL)?.len(),
    };
    vm.reserve(count * Table::ENTRY_BYTES)?;
    vm.charge(8 * count as u64)?;
    let mut cursor = 0;
    for _ in 0..count {
        let next = match vm.heap.table(source, Class::Map) {
            Some(table) => table.next(cursor),
            None => pair_at(&vm.heap, source, cursor as usize).map(|(key, value)| (cursor + 1, key, value)),
        };
        let (after, key, value) = next.filter(|&(_, key, _)| key != Value::UNKNOWN).ok_or(Abrupt::BAIL)?;
        visit(&mut vm.heap, key, value)?;
        cursor = after;
    }
    Ok(())
}

#[inline(always)]
fn pair_at(heap: &Heap, pairs: Value, index: usize) -> Option<(Value, Value)> {
    let pair = heap.items(heap.items(pairs)?.at(index)?)?;
    Some((pair.at(0)?.or_undefined(), pair.at(1)?.or_undefined()))
}

/// `$entry(value)` gives back a value that can hold a key and a value.
pub(super) fn entry(vm: &mut Vm, args: &Args) -> Result {
    let entry = args.get(0);
    if entry.is_object() { Ok(entry) } else { Err(vm.wrong(entry, "is not an entry, such as [key, value]")) }
}
