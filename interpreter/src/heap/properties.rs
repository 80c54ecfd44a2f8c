//! An object's own properties, with no checks of attributes and no script code.

use super::object::{NOT_EXTENSIBLE, WATCHED};
use super::{Attrs, Heap, Key, Kind, Layout, MOST_SHARED_PROPERTIES, Obj, ShapeId, Table, Value, name};

/// An array stays dense while a write leaves no longer gap than this, or than its own length.
const LONGEST_GAP: usize = 1 << 16;
/// The longest array of nothing but holes that is stored densely.
pub(crate) const LONGEST_BLANK_ARRAY: usize = 1 << 25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Property {
    /// The value, or what [`Heap::accessor`] takes apart.
    pub value: Value,
    pub attrs: Attrs,
}

impl Heap {
    #[inline]
    pub fn prototype(&self, object: Obj) -> Value {
        self.shape(self.object(object).shape).prototype
    }

    pub fn is_extensible(&self, object: Obj) -> bool {
        self.object(object).flags & NOT_EXTENSIBLE == 0
    }

    pub fn own(&mut self, object: Obj, key: Key) -> Option<Property> {
        let data = self.object(object);
        let property = |value: Value, attrs| Some(Property { value, attrs });
        match (&data.kind, key.as_index()) {
            (Kind::Array(items), Some(index)) => {
                return property(items.at(index as usize).filter(|&item| item != Value::EMPTY)?, Attrs::ALL);
            }
            (Kind::Array(items), _) if key == name::LENGTH => return property(items.len().into(), Attrs::WRITABLE),
            (&Kind::SparseArray { length, writable }, _) if key == name::LENGTH => {
                return property(length.into(), Attrs::NONE.with(Attrs::WRITABLE, writable));
            }
            (Kind::Boxed(inner), index) if let Some(string) = inner.as_string() => {
                if key == name::LENGTH {
                    return property(self.string_length(string).into(), Attrs::NONE);
                } else if let Some(unit) = index.and_then(|index| self.text(string).get(index as usize)) {
                    return property(self.unit_string(unit).value(), Attrs::ENUMERABLE);
                }
            }
            _ => {}
        }
        let (slot, attrs) = self.find_slot(data.shape, key)?;
        property(*data.slots.get(slot)?, attrs)
    }

    /// Roughly what a list of the object's keys takes.
    pub fn list_bytes(&self, object: Obj) -> usize {
        let elements = match &self.object(object).kind {
            Kind::Array(items) => items.len(),
            Kind::Boxed(inner) => inner.as_string().map_or(0, |string| self.string_length(string)),
            _ => 0,
        };
        elements * 48
    }

    /// The object's keys in JavaScript's order, without private names.
    pub fn own_keys(&mut self, object: Obj) -> Vec<(Key, Attrs)> {
        let data = self.object(object);
        let mut stored = Vec::with_capacity(data.slots.len());
        self.list_shape(data.shape, &mut stored);
        let mut keys = Vec::with_capacity(stored.len());
        let length = match &data.kind {
            Kind::Array(items) => {
                let present = items.iter().zip(0..).filter(|(item, _)| **item != Value::EMPTY);
                keys.extend(present.map(|(_, index)| (Key::index(index), Attrs::ALL)));
                Some(Attrs::WRITABLE)
            }
            Kind::SparseArray { writable, .. } => Some(Attrs::NONE.with(Attrs::WRITABLE, *writable)),
            Kind::Boxed(inner) if let Some(string) = inner.as_string() => {
                keys.extend((0..self.string_length(string) as u32).map(|index| (Key::index(index), Attrs::ENUMERABLE)));
                Some(Attrs::NONE)
            }
            _ => None,
        };
        keys.extend(length.map(|attrs| (name::LENGTH, attrs)));
        keys.extend(stored.iter().filter(|entry| !entry.0.is_private()).map(|&(key, attrs, _)| (key, attrs)));
        let rank = |(key, _): &(Key, Attrs)| key.as_index().map_or(1 << (32 + u8::from(key.is_symbol())), u64::from);
        if !keys.is_sorted_by_key(rank) {
            keys.sort_by_key(rank);
        }
        self.spend(8 + 2 * keys.len() as u64);
        keys
    }

    /// Appends the enumerable own properties with their values, which may be accessors, in JavaScript's order.
    pub fn list_entries(&mut self, object: Obj, with_symbols: bool, entries: &mut Vec<(Key, Value)>) {
        let start = entries.len();
        let data = self.object(object);
        let mut shape = data.shape;
        while let (Kind::Plain, &Layout::Added { parent, key, attrs, slot }) = (&data.kind, &self.shape(shape).layout)
            && !key.is_symbol()
        {
            if attrs.has(Attrs::ENUMERABLE) {
                entries.extend(data.slots.get(slot as usize).map(|&value| (key, value)));
            }
            shape = parent;
        }
        if matches!((&data.kind, &self.shape(shape).layout), (Kind::Plain, Layout::Empty)) {
            self.spend((entries.len() - start) as u64);
            return entries[start..].reverse();
        }
        entries.truncate(start);
        for (key, attrs) in self.own_keys(object) {
            if attrs.has(Attrs::ENUMERABLE) && (with_symbols || !key.is_symbol()) {
                entries.extend(self.own(object, key).map(|property| (key, property.value)));
            }
        }
    }

    /// Adds or replaces a default data property, as an object literal does. For an object that was just made.
    #[inline]
    pub fn init(&mut self, object: Obj, key: Key, value: Value) {
        if !self.add_known(object, key, value) {
            self.put_own(object, key, value, Attrs::ALL);
        }
    }

    /// Adds a default property if an object has gone that way before, which proves that the key is new.
    #[inline]
    pub fn add_known(&mut self, object: Obj, key: Key, value: Value) -> bool {
        let data = self.object(object);
        let usual = matches!(data.kind, Kind::Plain) && data.flags == 0 && !object.is_built_in();
        self.known_extension(data.shape, key)
            .filter(|_| usual)
            .map(|shape| self.push_slot(object, shape, value))
            .is_some()
    }

    #[inline(always)]
    pub(super) fn push_slot(&mut self, object: Obj, shape: ShapeId, value: Value) {
        if let Some(data) = self.object_mut(object) {
            data.shape = shape;
            data.slots.push(value);
            self.account(2 * size_of::<Value>());
        }
    }

    /// Adds or replaces a property, whatever its attributes. An array's `length` is set by [`Heap::set_array_length`].
    pub fn put_own(&mut self, object: Obj, key: Key, value: Value, attrs: Attrs) {
        if let Some(index) = key.as_index()
            && self.put_element(object, index as usize, value, attrs)
        {
            return;
        }
        // The caches trust that a slot of a shared shape never holds an accessor.
        if value.as_accessor().is_some() {
            self.dictionary(object);
        }
        self.forget_lookups(object, key);
        let shape = self.object(object).shape;
        match self.find_slot(shape, key) {
            Some((slot, old)) => {
                if let Some(table) = (old != attrs).then(|| self.dictionary(object)).flatten() {
                    table.insert(key.value(), attrs.to_value());
                }
                if let Some(place) = self.object_mut(object).and_then(|data| data.slots.get_mut(slot)) {
                    *place = value;
                }
            }
            None if key.as_index().is_none()
                && self.object(object).slots.len() < MOST_SHARED_PROPERTIES
                && !self.is_dictionary(shape) =>
            {
                let shape = self.extend_shape(shape, key, attrs);
                self.push_slot(object, shape, value);
            }
            None => {
                let Some(table) = self.dictionary(object) else { return };
                table.push(key.value(), attrs.to_value());
                self.account(Table::ENTRY_BYTES);
                self.push_slot(object, self.object(object).shape, value);
            }
        }
    }

    /// True if the element has been stored densely. Otherwise it is left to be stored as a property.
    fn put_element(&mut self, object: Obj, index: usize, value: Value, attrs: Attrs) -> bool {
        if let Some(Kind::Array(items)) = self.kind_mut(object.value()) {
            let added = (index + 1).saturating_sub(items.len());
            if attrs == Attrs::ALL && value.as_accessor().is_none() && added <= LONGEST_GAP.max(items.len()) {
                items.resize(items.len() + added);
                items[index] = value;
                self.account(added * 2 * size_of::<Value>());
                return true;
            }
            self.make_sparse(object);
        }
        if let Some(Kind::SparseArray { length, .. }) = self.kind_mut(object.value()) {
            *length = (*length).max(index as u32 + 1);
        }
        false
    }

    /// Turns a dense array's elements into ordinary properties.
    pub fn make_sparse(&mut self, object: Obj) {
        let Some(kind) = self.kind_mut(object.value()) else { return };
        let Kind::Array(items) = kind else { return };
        let items = std::mem::take(items);
        *kind = Kind::SparseArray { length: items.len() as u32, writable: true };
        for (&item, index) in items.iter().zip(0..).filter(|(item, _)| **item != Value::EMPTY) {
            self.put_own(object, Key::index(index), item, Attrs::ALL);
        }
    }

    /// Cuts or extends an array. False if an element that cannot be deleted stopped the cut.
    pub fn set_array_length(&mut self, object: Obj, wanted: u32) -> bool {
        if let Some(Kind::Array(items)) = self.kind_mut(object.value()) {
            let added = (wanted as usize).saturating_sub(items.len());
            if added <= LONGEST_BLANK_ARRAY {
                items.resize(wanted as usize);
                self.account(added * size_of::<Value>());
                return true;
            }
            self.make_sparse(object);
        }
        let mut reached = wanted;
        if matches!(self.object(object).kind, Kind::SparseArray { length, .. } if wanted < length) {
            for (key, attrs) in self.own_keys(object).into_iter().rev() {
                let Some(index) = key.as_index().filter(|&index| index >= wanted) else { continue };
                if !attrs.has(Attrs::CONFIGURABLE) {
                    reached = index + 1;
                    break;
                }
                self.remove_own(object, key);
            }
        }
        if let Some(Kind::SparseArray { length, .. }) = self.kind_mut(object.value()) {
            *length = reached;
        }
        reached == wanted
    }

    pub fn remove_own(&mut self, object: Obj, key: Key) {
        if let (Some(Kind::Array(items)), Some(index)) = (self.kind_mut(object.value()), key.as_index()) {
            return items.get_mut(index as usize).map_or((), |item| *item = Value::EMPTY);
        }
        self.forget_lookups(object, key);
        let Some(table) = self.dictionary(object) else { return };
        let Some(slot) = table.vacate(key.value()) else { return };
        let kept: Option<Vec<usize>> = table.is_sparse().then(|| table.positions(0).map(|entry| entry.0).collect());
        if kept.is_some() {
            table.compact();
            self.caches.clear();
        }
        let Some(data) = self.object_mut(object) else { return };
        match kept {
            Some(kept) => data.slots = kept.iter().filter_map(|&slot| data.slots.get(slot).copied()).collect(),
            None => data.slots.get_mut(slot).map_or((), |value| *value = Value::UNDEFINED),
        }
    }

    pub fn prevent_extensions(&mut self, object: Obj) {
        self.make_sparse(object);
        if let Some(data) = self.object_mut(object) {
            data.flags |= NOT_EXTENSIBLE;
        }
    }

    /// Takes attributes from every property at once, as sealing and freezing do. Private names keep theirs.
    pub fn restrict(&mut self, object: Obj, removed: Attrs) {
        self.prevent_extensions(object);
        if let Some(Kind::SparseArray { writable, .. }) = self.kind_mut(object.value()) {
            *writable &= !removed.has(Attrs::WRITABLE);
        }
        self.reshape(
            object,
            self.prototype(object),
            |key, attrs| if key.is_private() { attrs } else { attrs.with(removed, false) },
        );
    }

    pub fn set_prototype(&mut self, object: Obj, prototype: Value) {
        self.reshape(object, prototype, |_, attrs| attrs);
    }

    fn reshape(&mut self, object: Obj, prototype: Value, change: impl Fn(Key, Attrs) -> Attrs) {
        let Some(data) = self.object_mut(object) else { return };
        let (old, slots, watched) = (data.shape, std::mem::take(&mut data.slots), data.flags & WATCHED != 0);
        if watched {
            self.caches.clear();
        }
        let mut list = Vec::new();
        self.list_shape(old, &mut list);
        let root = self.root_shape(prototype);
        if let Some(data) = self.object_mut(object) {
            data.shape = root;
        }
        for (key, attrs, slot) in list {
            self.put_own(object, key, slots.get(slot).copied().unwrap_or(Value::UNDEFINED), change(key, attrs));
        }
    }

    /// Gives up all that a scout knew of an object.
    pub fn make_unknown(&mut self, object: Obj) {
        if let Some(data) = self.object_mut(object) {
            (data.shape, data.slots, data.kind) = (ShapeId::BARE_FUNCTION, Vec::new(), Kind::Unknown);
        }
    }
}
