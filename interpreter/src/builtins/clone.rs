//! `structuredClone`
//!
//! No script code sees a copy before the end, so only what is read from the originals goes through the log.

use foldhash::HashMap;

use super::error::SIMPLE_ERRORS;
use super::function::source_text;
use crate::heap::{Attrs, Class, Key, Kind, Obj, Table, Value, name, proto};
use crate::realm::Builder;
use crate::vm::{Abrupt, Args, Result, Vm};

pub(super) fn install(realm: &mut Builder) {
    realm.global().method("structuredClone", 1, structured_clone);
}

fn structured_clone(vm: &mut Vm, args: &Args) -> Result {
    let Some(&value) = args.values.first() else { return Err(vm.type_error("The value argument must be specified")) };
    let mut cloner = Cloner::default();
    let copy = cloner.copy(vm, value)?;
    while let Some((original, copy)) = cloner.unfilled.pop() {
        cloner.fill(vm, original, copy)?;
    }
    Ok(copy)
}

#[derive(Default)]
struct Cloner {
    copies: HashMap<Obj, Obj>,
    unfilled: Vec<(Obj, Obj)>,
}

impl Cloner {
    /// An object's copy starts empty, so that no depth of data deepens the native stack.
    fn copy(&mut self, vm: &mut Vm, value: Value) -> Result {
        let value = vm.settle(value)?;
        let Some(original) = value.as_object() else {
            return if value.as_symbol().is_some() { Err(refuse(vm, value)) } else { Ok(value) };
        };
        if let Some(copy) = self.copies.get(&original) {
            return Ok(copy.value());
        }
        let (copy, has_contents) = empty_copy(vm, original)?;
        self.copies.insert(original, copy);
        self.unfilled.extend(has_contents.then_some((original, copy)));
        Ok(copy.value())
    }

    fn fill(&mut self, vm: &mut Vm, original: Obj, copy: Obj) -> Result<()> {
        let contents = vm.once_list(|vm| Ok(contents(vm, original)))?;
        let attrs = if matches!(vm.heap.kind(copy.value()), Kind::Error(_)) { Attrs::HIDDEN } else { Attrs::ALL };
        for &[key, value] in contents.as_chunks().0 {
            vm.charge(20)?;
            if let &Kind::Table(class, _) = vm.heap.kind(copy.value()) {
                let (key, value) = (self.copy(vm, key)?, self.copy(vm, value)?);
                let key = vm.heap.table_key(key);
                vm.heap.table_mut(copy.value(), class).map(|table| table.insert(key, value));
                vm.heap.account(Table::ENTRY_BYTES);
                continue;
            }
            let key = Key::restore(key);
            let value = if value.as_accessor().is_some() { vm.get(original.value(), key)? } else { value };
            match self.copy(vm, value)? {
                length if key == name::LENGTH && vm.heap.is_array(copy.value()) => {
                    vm.heap.set_array_length(copy, length.as_u32().unwrap_or_default());
                }
                value if attrs == Attrs::ALL => vm.heap.init(copy, key, value),
                value => vm.heap.put_own(copy, key, value, attrs),
            }
        }
        Ok(())
    }
}

/// Also says whether the original has [`contents`].
fn empty_copy(vm: &mut Vm, original: Obj) -> Result<(Obj, bool)> {
    let value = original.value();
    let (prototype, kind) = match vm.heap.kind(value) {
        Kind::Plain => (proto::OBJECT, Kind::Plain),
        Kind::Array(_) | Kind::SparseArray { .. } => (proto::ARRAY, Kind::Array(Vec::new().into())),
        Kind::Table(Class::Map, _) => (proto::MAP, Kind::Table(Class::Map, Box::default())),
        Kind::Table(Class::Set, _) => (proto::SET, Kind::Table(Class::Set, Box::default())),
        Kind::Error(sites) => {
            let (kind, title) = (Kind::Error(sites.clone()), vm.get(value, name::NAME)?);
            let title = vm.to_rust_string(title)?;
            (SIMPLE_ERRORS.iter().find(|error| error.0 == title).map_or(proto::ERROR, |error| error.1), kind)
        }
        &Kind::Boxed(inner) if inner.as_symbol().is_none() => return Ok((vm.to_object(inner)?, false)),
        Kind::Date(_) | Kind::Record(Class::RegExp, _) => {
            let prototype = if matches!(vm.heap.kind(value), Kind::Date(_)) { proto::DATE } else { proto::REGEXP };
            let constructor = proto::constructor_of(prototype).value();
            let copy = vm.construct(constructor, &[value], constructor)?;
            return Ok((vm.to_object(copy)?, false));
        }
        Kind::Unknown => return Err(Abrupt::UNKNOWN),
        _ => return Err(refuse(vm, value)),
    };
    Ok((vm.heap.create(prototype, kind), true))
}

/// Keys and values in turn. A value may be an accessor.
fn contents(vm: &mut Vm, object: Obj) -> Vec<Value> {
    let mut entries = Vec::new();
    let own_keys: &[Key] = match vm.heap.kind(object.value()) {
        Kind::Table(_, table) => return table.iter().flat_map(<[Value; 2]>::from).collect(),
        Kind::Error(_) => &[name::STACK, name::MESSAGE, name::CAUSE],
        kind => {
            let own_keys: &[Key] = if matches!(kind, Kind::Plain) { &[] } else { &[name::LENGTH] };
            vm.heap.list_entries(object, false, &mut entries);
            own_keys
        }
    };
    entries.extend(own_keys.iter().filter_map(|&key| Some((key, vm.heap.own(object, key)?.value))));
    entries.into_iter().flat_map(|(key, value)| [key.value(), value]).collect()
}

fn refuse(vm: &mut Vm, value: Value) -> Abrupt {
    let what = match value.as_object() {
        Some(_) if vm.heap.is_callable(value) => source_text(vm, value),
        Some(object) => format!("#<{}>", super::inspect::class_name(vm, object).unwrap_or_else(|| "Object".into())),
        None => vm.describe(value),
    };
    let (title, message) = (vm.string("DataCloneError"), vm.string(&format!("{what} could not be cloned.")));
    let error = vm.new_error(proto::ERROR.value(), message);
    vm.heap.put_own(error, name::NAME, title, Attrs::HIDDEN);
    Abrupt::throw(error.value())
}
