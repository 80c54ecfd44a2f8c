//! Defining properties by descriptor.

use super::{Result, Vm, to_int32};
use crate::heap::{Attrs, Key, Kind, Obj, Property, Value, name};

#[derive(Clone, Copy, Default)]
pub(crate) struct Descriptor {
    pub value: Option<Value>,
    pub get: Option<Value>,
    pub set: Option<Value>,
    pub writable: Option<bool>,
    pub enumerable: Option<bool>,
    pub configurable: Option<bool>,
}

impl Descriptor {
    /// Changes the value alone.
    pub fn value(value: Value) -> Self {
        Self { value: Some(value), ..Self::default() }
    }

    pub fn data(value: Value, attrs: Attrs) -> Self {
        let [writable, enumerable, configurable] =
            [Attrs::WRITABLE, Attrs::ENUMERABLE, Attrs::CONFIGURABLE].map(|attribute| Some(attrs.has(attribute)));
        Self { writable, enumerable, configurable, ..Self::value(value) }
    }

    pub fn is_accessor(&self) -> bool {
        self.get.is_some() || self.set.is_some()
    }

    pub fn is_data(&self) -> bool {
        self.value.is_some() || self.writable.is_some()
    }
}

impl Vm<'_> {
    /// Makes an own data property with the default attributes.
    pub fn create_property(&mut self, object: Obj, key: Key, value: Value) -> Result<()> {
        self.define(object, key, Descriptor::data(value, Attrs::ALL))
    }

    pub fn add_private(&mut self, object: Obj, key: Key, value: Value, attrs: Attrs) -> Result<()> {
        self.changeable(object)?;
        if self.heap.own(object, key).is_some() {
            return Err(self.wrong(key.value(), "cannot be initialized twice on the same object"));
        }
        self.heap.put_own(object, key, value, attrs);
        Ok(())
    }

    /// `{ ...source }`, into an object that was just made.
    pub fn copy_properties(&mut self, target: Obj, source: Value, except: &[Key]) -> Result<()> {
        let source = self.settle(source)?;
        if self.check(|vm| Ok(vm.heap.copy_properties(target, source, except)))? {
            return Ok(());
        }
        let object = self.to_object(source)?;
        for key in self.own_keys(object)?.into_iter().filter(|key| !except.contains(key)) {
            if self.own(object, key)?.is_some_and(|property| property.attrs.has(Attrs::ENUMERABLE)) {
                let value = self.get(object.value(), key)?;
                self.create_property(target, key, value)?;
            }
        }
        Ok(())
    }

    /// `Object.defineProperty`, which throws if it cannot be done.
    pub fn define(&mut self, object: Obj, key: Key, mut wanted: Descriptor) -> Result<()> {
        let is_length = key == name::LENGTH && self.heap.is_array(object.value());
        if let (true, Some(value)) = (is_length, wanted.value) {
            let length = to_int32(self.to_number(value)?) as u32;
            if self.to_number(value)? != f64::from(length) {
                return Err(self.range_error("Invalid array length"));
            }
            wanted.value = Some(length.into());
        }
        let define = |vm: &mut Self| {
            vm.changeable(object)?;
            let current = vm.heap.own(object, key);
            let Some(new) = vm.merge(object, key, current, &wanted) else {
                let key = vm.describe(key.value());
                return Err(vm.type_error(match current {
                    Some(_) => format!("Cannot redefine property: {key}"),
                    None => format!("Cannot add property {key}, object is not extensible"),
                }));
            };
            match current {
                Some(current) if current == new => {}
                Some(current)
                    if !is_length && !current.attrs.has(Attrs::CONFIGURABLE) && !current.attrs.has(Attrs::WRITABLE) => {
                }
                _ if is_length => vm.define_length(object, new)?,
                _ => vm.heap.put_own(object, key, new.value, new.attrs),
            }
            Ok(Value::UNDEFINED)
        };
        self.once(define).map(drop)
    }

    fn define_length(&mut self, array: Obj, Property { value, attrs }: Property) -> Result<()> {
        let reached = self.heap.set_array_length(array, value.as_u32().unwrap_or_default());
        if !attrs.has(Attrs::WRITABLE) {
            self.heap.make_sparse(array);
            if let Some(Kind::SparseArray { writable, .. }) = self.heap.kind_mut(array.value()) {
                *writable = false;
            }
        }
        if reached { Ok(()) } else { Err(self.type_error("Cannot delete an element that is not configurable")) }
    }

    /// The property as it would be afterwards, if the change is allowed.
    fn merge(&mut self, object: Obj, key: Key, current: Option<Property>, wanted: &Descriptor) -> Option<Property> {
        let old = current.unwrap_or(Property { value: Value::UNDEFINED, attrs: Attrs::NONE });
        let accessor = self.heap.accessor(old.value);
        let (get, set) = accessor.unwrap_or_default();
        let changes = |attribute, wish: Option<bool>| wish.is_some_and(|wish| wish != old.attrs.has(attribute));
        let refused = if current.is_none() {
            let past_end = matches!(self.heap.object(object).kind, Kind::SparseArray { length, writable: false }
                if key.as_index().is_some_and(|index| index >= length));
            past_end || !self.heap.is_extensible(object)
        } else if old.attrs.has(Attrs::CONFIGURABLE) {
            false
        } else if changes(Attrs::CONFIGURABLE, wanted.configurable) || changes(Attrs::ENUMERABLE, wanted.enumerable) {
            true
        } else if accessor.is_some() {
            wanted.is_data() || wanted.get.is_some_and(|new| new != get) || wanted.set.is_some_and(|new| new != set)
        } else {
            let rewrites =
                wanted.writable == Some(true) || wanted.value.is_some_and(|new| !self.heap.same_value(new, old.value));
            wanted.is_accessor() || rewrites && !old.attrs.has(Attrs::WRITABLE)
        };
        if refused {
            return None;
        }
        let wishes = [
            (Attrs::WRITABLE, if wanted.is_accessor() { Some(false) } else { wanted.writable }),
            (Attrs::ENUMERABLE, wanted.enumerable),
            (Attrs::CONFIGURABLE, wanted.configurable),
        ];
        let attrs = wishes
            .iter()
            .fold(old.attrs, |attrs, &(attribute, wish)| wish.map_or(attrs, |on| attrs.with(attribute, on)));
        let value = match wanted.value {
            _ if wanted.is_accessor() => self.heap.new_accessor(wanted.get.unwrap_or(get), wanted.set.unwrap_or(set)),
            Some(value) => value,
            None if accessor.is_some() && wanted.is_data() => Value::UNDEFINED,
            None => old.value,
        };
        Some(Property { value, attrs })
    }
}
