//! Reading and writing properties where no script code has to run, through caches keyed by shape and key.

use super::object::WATCHED;
use super::{Attrs, Class, Heap, Key, Kind, Obj, ShapeId, Value, name, proto};

const READS: usize = 256;
const WRITES: usize = 64;
/// A string reads from `String.prototype`, under a shape that no object has.
const STRING_SHAPE: ShapeId = ShapeId(u32::MAX - 1);
const NO_SHAPE: ShapeId = ShapeId(u32::MAX);

#[derive(Clone, Copy)]
struct Read {
    key: Key,
    shape: ShapeId,
    /// Past the end of the slots if the property is inherited or missing, and then `value` counts.
    slot: u32,
    value: Value,
}

#[derive(Clone, Copy)]
struct Write {
    key: Key,
    shape: ShapeId,
    slot: u32,
    /// The shape afterwards, if the write adds the property.
    extended: ShapeId,
}

/// They belong to the machine and stay out of snapshots.
#[derive(Clone)]
pub(super) struct Caches {
    reads: Box<[Read; READS]>,
    writes: Box<[Write; WRITES]>,
}

const NO_READ: Read = Read { key: name::EMPTY, shape: NO_SHAPE, slot: 0, value: Value::EMPTY };
const NO_WRITE: Write = Write { key: name::EMPTY, shape: NO_SHAPE, slot: 0, extended: NO_SHAPE };

impl Default for Caches {
    fn default() -> Self {
        Self { reads: Box::new([NO_READ; READS]), writes: Box::new([NO_WRITE; WRITES]) }
    }
}

impl Caches {
    pub fn clear(&mut self) {
        self.reads.fill(NO_READ);
        self.writes.fill(NO_WRITE);
    }
}

#[inline(always)]
fn line(shape: ShapeId, key: Key) -> usize {
    ((shape.0.wrapping_mul(0x9E37_79B1) >> 24) ^ key.0.payload()) as usize
}

impl Heap {
    /// `target[key]`, or [`Value::EMPTY`] if that takes the slow path: a getter, an error, a function not yet furnished.
    #[inline(always)]
    pub fn get(&mut self, target: Value, key: Key) -> Value {
        match key.as_index() {
            Some(index) => self.get_index(target, index),
            None if key == name::LENGTH => self.get_length(target),
            None => self.get_named(target, key),
        }
    }

    /// For a key that is neither an index nor `length`.
    #[inline(always)]
    pub fn get_named(&mut self, target: Value, key: Key) -> Value {
        self.cached(target, key).unwrap_or_else(|| self.look_up(target, key))
    }

    #[inline(always)]
    pub fn cached(&self, target: Value, key: Key) -> Option<Value> {
        let (shape, slots) = match target.as_object() {
            Some(object) => {
                let data = self.object(object);
                (data.shape, data.slots.as_slice())
            }
            None => target.as_string().map(|_| (STRING_SHAPE, [].as_slice()))?,
        };
        let cached = &self.caches.reads[line(shape, key) % READS];
        (cached.key == key && cached.shape == shape)
            .then(|| slots.get(cached.slot as usize).copied().unwrap_or(cached.value))
    }

    #[inline(always)]
    pub fn get_length(&mut self, target: Value) -> Value {
        match (self.kind(target), target.as_string()) {
            (Kind::Array(items), _) => items.len().into(),
            (_, Some(string)) => self.string_length(string).into(),
            _ => self.look_up(target, name::LENGTH),
        }
    }

    #[inline(always)]
    pub fn get_index(&mut self, target: Value, index: u32) -> Value {
        if let Kind::Array(items) = self.kind(target)
            && let Some(item) = items.at(index as usize)
            && item != Value::EMPTY
        {
            return item;
        }
        self.get_other_index(target, index)
    }

    #[inline(never)]
    fn get_other_index(&mut self, target: Value, index: u32) -> Value {
        match target.as_string() {
            Some(string) => {
                self.text(string).get(index as usize).map_or(Value::UNDEFINED, |u| self.unit_string(u).value())
            }
            None if index != u32::MAX && self.items(target).is_some() => Value::UNDEFINED,
            None => {
                let key = self.position_key(index.into());
                self.look_up(target, key)
            }
        }
    }

    /// The object where a search for a property of this value starts.
    pub fn first_holder(&self, target: Value) -> Option<Obj> {
        use super::Type::*;
        match target.unpack() {
            Object(object) => Some(object),
            String(_) => Some(proto::STRING),
            Number(_) => Some(proto::NUMBER),
            Boolean(_) => Some(proto::BOOLEAN),
            Symbol(_) => Some(proto::SYMBOL),
            Undefined | Null | Unknown => None,
        }
    }

    #[inline(never)]
    fn look_up(&mut self, target: Value, key: Key) -> Value {
        let Some(first) = self.first_holder(target).filter(|_| !target.is_marker()) else { return Value::EMPTY };
        let cacheable = key.as_index().is_none() && key != name::LENGTH;
        let (mut holder, mut slot) = (first, u32::MAX);
        let value = loop {
            self.spend(4);
            let shape = self.object(holder).shape;
            if shape == ShapeId::BARE_FUNCTION {
                return Value::EMPTY;
            }
            if !cacheable {
                if let Some(property) = self.own(holder, key) {
                    break property.value;
                }
            } else if let Some((found, _)) = self.find_slot(shape, key) {
                if holder.value() == target {
                    slot = found as u32;
                }
                break self.object(holder).slots.get(found).copied().unwrap_or(Value::EMPTY);
            }
            match self.shape(shape).prototype.as_object() {
                // A private name is never inherited, and a tool's promise may stand for its value.
                _ if key.is_private() || holder == proto::PROMISE => return Value::EMPTY,
                Some(next) => holder = self.watch(next),
                None => break Value::UNDEFINED,
            }
        };
        if value.as_accessor().is_some() {
            return Value::EMPTY;
        }
        if cacheable && (target.is_object() || first == proto::STRING) {
            let shape = if target.is_object() { self.object(first).shape } else { STRING_SHAPE };
            self.caches.reads[line(shape, key) % READS] = Read { key, shape, slot, value };
        }
        value
    }

    /// The getter that reading this name would call.
    pub fn getter(&mut self, target: Value, key: Key) -> Option<Value> {
        let mut holder = self.object(target.as_object()?);
        for _ in 0..8 {
            if let Some((slot, _)) = self.find_slot(holder.shape, key) {
                return self.accessor(*holder.slots.get(slot)?).map(|(getter, _)| getter);
            }
            holder = self.object(
                self.shape(holder.shape).prototype.as_object().filter(|_| holder.shape != ShapeId::BARE_FUNCTION)?,
            );
        }
        None
    }

    /// The size of a `Map` or `Set` that has no other prototype or properties.
    pub fn size(&self, collection: Value) -> Option<usize> {
        let data = self.object(collection.as_object()?);
        match (&data.kind, data.shape) {
            (Kind::Table(Class::Map, table), shape) if shape == ShapeId::root(proto::MAP) => Some(table.len()),
            (Kind::Table(Class::Set, table), shape) if shape == ShapeId::root(proto::SET) => Some(table.len()),
            _ => None,
        }
    }

    /// `key in object`, unless that takes the slow path.
    pub fn has(&mut self, mut object: Obj, key: Key) -> Option<bool> {
        loop {
            self.spend(4);
            if self.object(object).shape == ShapeId::BARE_FUNCTION || object == proto::PROMISE {
                return None;
            }
            match (self.own(object, key), self.prototype(object).as_object()) {
                (None, Some(next)) if !key.is_private() => object = next,
                (found, _) => return Some(found.is_some()),
            }
        }
    }

    fn watch(&mut self, prototype: Obj) -> Obj {
        if let Some(data) = self.object_mut(prototype) {
            data.flags |= WATCHED;
        }
        prototype
    }

    /// Drops what the caches hold about a property that is about to change.
    pub(super) fn forget_lookups(&mut self, object: Obj, key: Key) {
        let Some(data) = self.object_mut(object) else { return };
        let shape = data.shape;
        if data.flags & WATCHED != 0 {
            data.flags &= !WATCHED;
            self.spend(100);
            self.caches.clear();
        } else if self.is_dictionary(shape) {
            self.caches.reads[line(shape, key) % READS] = NO_READ;
            self.caches.writes[line(shape, key) % WRITES] = NO_WRITE;
        }
    }

    /// `target[key] = value`. False, with nothing changed, if that takes the slow path.
    #[inline(always)]
    pub fn set(&mut self, target: Value, key: Key, value: Value) -> bool {
        match key.as_index() {
            Some(index) => self.set_index(target, index, value),
            None => key != name::LENGTH && self.set_named(target, key, value),
        }
    }

    /// For a key that is neither an index nor `length`.
    #[inline(always)]
    pub fn set_named(&mut self, target: Value, key: Key, value: Value) -> bool {
        let Some(object) = target.as_object() else { return false };
        let Some(data) = self.objects.items.get_mut(object.0 as usize) else { return false };
        let cached = &self.caches.writes[line(data.shape, key) % WRITES];
        if cached.key != key || cached.shape != data.shape || data.flags != 0 {
            return self.store(object, key, value);
        }
        match data.slots.get_mut(cached.slot as usize) {
            Some(place) => *place = value,
            None => self.push_slot(object, cached.extended, value),
        }
        true
    }

    #[inline(always)]
    pub fn set_index(&mut self, target: Value, index: u32, value: Value) -> bool {
        match self.items_mut(target).map(|items| (items.len(), items.get_mut(index as usize))) {
            Some((_, Some(item))) => *item = value,
            Some((length, None)) if length == index as usize => _ = self.push_item(target, value),
            _ => {
                return index != u32::MAX
                    && target.as_object().is_some_and(|o| self.store(o, Key::index(index), value));
            }
        }
        true
    }

    #[inline(never)]
    fn store(&mut self, object: Obj, key: Key, value: Value) -> bool {
        let data = self.object(object);
        let (shape, flags, index) = (data.shape, data.flags, key.as_index());
        let exotic = index.is_some() && matches!(data.kind, Kind::Boxed(_) | Kind::SparseArray { writable: false, .. });
        if object.is_built_in() || shape == ShapeId::BARE_FUNCTION || exotic {
            return false;
        }
        let plain = |value: Value, attrs: Attrs| attrs.has(Attrs::WRITABLE) && value.as_accessor().is_none();
        if let Some((slot, attrs)) = self.find_slot(shape, key) {
            if !data.slots.get(slot).is_some_and(|&old| plain(old, attrs)) {
                return false;
            }
            if flags & WATCHED != 0 {
                self.forget_lookups(object, key);
            } else if index.is_none() {
                self.caches.writes[line(shape, key) % WRITES] =
                    Write { key, shape, slot: slot as u32, extended: shape };
            }
            return self.object_mut(object).map(|data| data.slots[slot] = value).is_some();
        }
        if !self.is_extensible(object) || key.is_private() {
            return false;
        }
        let mut holder = object;
        while let Some(next) = self.prototype(holder).as_object() {
            self.spend(4);
            holder = self.watch(next);
            match self.own(holder, key) {
                _ if self.object(holder).shape == ShapeId::BARE_FUNCTION => return false,
                Some(inherited) if !plain(inherited.value, inherited.attrs) => return false,
                Some(_) => break,
                None => {}
            }
        }
        self.put_own(object, key, value, Attrs::ALL);
        let extended = self.object(object).shape;
        if index.is_none() && !self.is_dictionary(extended) {
            self.caches.writes[line(shape, key) % WRITES] = Write { key, shape, slot: u32::MAX, extended };
        }
        true
    }
}
