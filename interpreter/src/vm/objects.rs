//! Reading, writing and deleting properties in full: with accessors, errors and the log.

use super::{Abrupt, Result, Vm};
use crate::heap::{Attrs, Key, Kind, Obj, Property, Value, name, proto, symbol};

impl Vm<'_> {
    /// Whether [`Heap::items`](crate::heap::Heap::items) accepts the value now.
    #[inline]
    pub fn is_dense(&mut self, value: Value) -> Result<bool> {
        self.check(|vm| Ok(vm.heap.items(value).is_some()))
    }

    /// An own property, without the log.
    pub fn peek_own(&mut self, object: Obj, key: Key) -> Result<Option<Property>> {
        self.inspectable(object)?;
        Ok(self.heap.own(object, key))
    }

    /// Readies an object for a direct look at its shape.
    pub fn inspectable(&mut self, object: Obj) -> Result<()> {
        self.furnish(object.value());
        if matches!(self.heap.object(object).kind, Kind::Unknown) { Err(Abrupt::UNKNOWN) } else { Ok(()) }
    }

    /// [`Vm::inspectable`], before listing its keys, which can take far more memory than it does.
    pub fn listable(&mut self, object: Obj) -> Result<()> {
        self.reserve(self.heap.list_bytes(object))?;
        self.inspectable(object)
    }

    /// An own or inherited property of any value, and the object that has it.
    pub fn find(&mut self, target: Value, key: Key) -> Result<Option<(Obj, Property)>> {
        let mut holder = self.heap.first_holder(target);
        while let Some(object) = holder {
            self.charge(4)?;
            if let Some(property) = self.peek_own(object, key)? {
                return Ok(Some((object, property)));
            }
            holder = self.heap.prototype(object).as_object().filter(|_| !key.is_private());
        }
        Ok(None)
    }

    pub fn own(&mut self, object: Obj, key: Key) -> Result<Option<Property>> {
        let value = self.once(|vm| Ok(vm.peek_own(object, key)?.map_or(Value::EMPTY, |property| property.value)))?;
        if value == Value::EMPTY {
            return Ok(None);
        }
        let attrs = self.once(|vm| Ok(vm.heap.own(object, key).map_or(Attrs::NONE, |found| found.attrs).to_value()))?;
        Ok(Some(Property { value, attrs: Attrs::from_value(attrs) }))
    }

    /// All own keys in JavaScript's order, symbols too.
    pub fn own_keys(&mut self, object: Obj) -> Result<Vec<Key>> {
        let list = |vm: &mut Self| {
            vm.listable(object)?;
            Ok(vm.heap.own_keys(object).into_iter().map(|(key, _)| key.value()).collect())
        };
        Ok(self.once_list(list)?.into_iter().map(Key::restore).collect())
    }

    /// Calls `visit` with each enumerable own property, as `Object.assign` reads them.
    pub fn for_each_entry(
        &mut self,
        object: Obj,
        with_symbols: bool,
        mut visit: impl FnMut(&mut Self, Key, Value) -> Result<()>,
    ) -> Result<()> {
        for key in self.own_keys(object)?.into_iter().filter(|key| with_symbols || !key.is_symbol()) {
            if self.check(|vm| Ok(vm.peek_own(object, key)?.is_some_and(|found| found.attrs.has(Attrs::ENUMERABLE))))? {
                let value = self.get(object.value(), key)?;
                visit(self, key, value)?;
            }
        }
        Ok(())
    }

    /// `key in object`
    pub fn has(&mut self, object: Value, key: Key) -> Result<bool> {
        self.check(|vm| Ok(vm.find(object, key)?.is_some()))
    }

    pub fn has_index(&mut self, object: Value, index: u64) -> Result<bool> {
        let key = self.heap.position_key(index);
        self.has(object, key)
    }

    #[inline]
    pub fn get(&mut self, target: Value, key: Key) -> Result {
        self.once(|vm| match (!vm.is_replaying()).then(|| vm.heap.get(target, key)) {
            None | Some(Value::EMPTY) => vm.get_for(target, key, target),
            Some(value) => Ok(value),
        })
    }

    pub fn get_index(&mut self, target: Value, index: u64) -> Result {
        let key = self.heap.position_key(index);
        self.get(target, key)
    }

    /// `get`, with `receiver` as the `this` of a getter.
    pub fn get_for(&mut self, target: Value, key: Key, receiver: Value) -> Result {
        let found = self.once(|vm| {
            if target == Value::UNKNOWN {
                return Err(Abrupt::UNKNOWN);
            } else if target.is_nullish() {
                let (target, key) = (vm.describe(target), vm.describe(key.value()));
                return Err(vm.type_error(format!("Cannot read properties of {target} (reading '{key}')")));
            }
            let found = vm.find(target, key)?;
            if found.is_none() && key.is_private() {
                return Err(vm.missing_private(key, "read", "from"));
            }
            Ok(match found {
                Some((holder, property)) if holder != proto::OBJECT || !vm.heap.is_tool_promise(target) => {
                    property.value
                }
                _ if vm.heap.is_tool_promise(target) => Value::EMPTY,
                _ => Value::UNDEFINED,
            })
        })?;
        match self.heap.accessor(found) {
            Some((Value::UNDEFINED, _)) if key.is_private() => {
                Err(self.wrong(key.value(), "was defined without a getter"))
            }
            Some((Value::UNDEFINED, _)) => Ok(Value::UNDEFINED),
            Some((getter, _)) => self.call(getter, receiver, &[]),
            None if found == Value::EMPTY => {
                let value = self.settle(target)?;
                self.get(value, key)
            }
            None => Ok(found),
        }
    }

    fn missing_private(&mut self, key: Key, verb: &str, preposition: &str) -> Abrupt {
        let key = self.describe(key.value());
        self.type_error(format!(
            "Cannot {verb} private member {key} {preposition} an object whose class did not declare it"
        ))
    }

    /// A property that is a function, or `None` if it is null or undefined.
    pub fn get_method(&mut self, target: Value, key: Key) -> Result<Option<Value>> {
        let method = self.get(target, key)?;
        if method.is_nullish() { Ok(None) } else { self.callable(method).map(Some) }
    }

    /// The `length` of an array-like object.
    pub fn length_of(&mut self, object: Value) -> Result<u64> {
        let length = self.get(object, name::LENGTH)?;
        self.to_length(length)
    }

    /// `target[key] = value`
    pub fn set(&mut self, target: Value, key: Key, value: Value) -> Result<()> {
        let write = |vm: &mut Self| {
            if vm.is_replaying() || !vm.heap.set(target, key, value) {
                let target = vm.settle(target)?;
                vm.set_for(target, key, value, target)?;
            }
            Ok(Value::UNDEFINED)
        };
        self.once(write).map(drop)
    }

    pub fn set_index(&mut self, target: Value, index: u64, value: Value) -> Result<()> {
        let key = self.heap.position_key(index);
        self.set(target, key, value)
    }

    /// `set`, where the search starts at `target` and the write goes to `receiver`.
    pub fn set_for(&mut self, target: Value, key: Key, value: Value, receiver: Value) -> Result<()> {
        let setter = self.once(|vm| vm.find_setter(target, key, receiver))?;
        match (setter, receiver.as_object()) {
            (Value::TRUE, Some(object)) => self.define(object, key, super::Descriptor::value(value)),
            (Value::FALSE, Some(object)) => self.create_property(object, key, value),
            _ => self.call(setter, receiver, &[value]).map(drop),
        }
    }

    /// The setter, or else whether the receiver already has the property.
    fn find_setter(&mut self, target: Value, key: Key, receiver: Value) -> Result {
        let name = |vm: &mut Self| vm.describe(key.value());
        let message = match self.find(target, key)? {
            _ if target == Value::UNKNOWN => return Err(Abrupt::UNKNOWN),
            _ if target.is_nullish() => {
                format!("Cannot set properties of {} (setting '{}')", self.describe(target), name(self))
            }
            None if key.is_private() => return Err(self.missing_private(key, "write", "to")),
            Some((_, property)) if let Some((_, setter)) = self.heap.accessor(property.value) => {
                if !setter.is_undefined() {
                    return Ok(setter);
                }
                format!("Cannot set property {} of {} which has only a getter", name(self), self.describe(receiver))
            }
            found => {
                let own = receiver.as_object().map(|object| self.peek_own(object, key)).transpose()?;
                let writable = |property: Property| property.attrs.has(Attrs::WRITABLE);
                match own {
                    Some(own) if found.is_none_or(|(_, found)| writable(found)) && own.is_none_or(writable) => {
                        return Ok(own.is_some().into());
                    }
                    None if found.is_none() && receiver.as_string().and(key.as_index()).is_none() => {
                        format!(
                            "Cannot create property '{}' on the primitive '{}'",
                            name(self),
                            self.describe(receiver)
                        )
                    }
                    _ => format!(
                        "Cannot assign to read only property '{}' of object '{}'",
                        name(self),
                        self.describe(receiver)
                    ),
                }
            }
        };
        Err(self.type_error(message))
    }

    /// `delete object[key]`, which throws if it cannot be done.
    pub fn delete(&mut self, object: Obj, key: Key) -> Result<()> {
        let delete = |vm: &mut Self| {
            match vm.peek_own(object, key)? {
                Some(property) if property.attrs.has(Attrs::CONFIGURABLE) => {
                    vm.changeable(object)?;
                    vm.heap.remove_own(object, key);
                }
                Some(_) => {
                    let (key, object) = (vm.describe(key.value()), vm.describe(object.value()));
                    return Err(vm.type_error(format!("Cannot delete property '{key}' of {object}")));
                }
                None => {}
            }
            Ok(Value::UNDEFINED)
        };
        self.once(delete).map(drop)
    }

    /// Readies an object for a change, and throws for a built-in.
    pub fn changeable(&mut self, object: Obj) -> Result<()> {
        if object.is_built_in() {
            return Err(self.type_error("Scripts cannot change built-in objects"));
        }
        self.inspectable(object)
    }

    pub fn get_prototype(&mut self, object: Obj) -> Result {
        self.once(|vm| vm.inspectable(object).map(|()| vm.heap.prototype(object)))
    }

    /// `prototype` is an object or null.
    pub fn set_prototype(&mut self, object: Obj, prototype: Value) -> Result<()> {
        let set = |vm: &mut Self| {
            vm.inspectable(object)?;
            if vm.heap.prototype(object) != prototype {
                vm.changeable(object)?;
                if !vm.heap.is_extensible(object) {
                    return Err(vm.wrong(object.value(), "is not extensible"));
                } else if prototype == object.value() || vm.inherits(prototype, object.value())? {
                    return Err(vm.type_error("Cyclic __proto__ value"));
                }
                vm.heap.set_prototype(object, prototype);
            }
            Ok(Value::UNDEFINED)
        };
        self.once(set).map(drop)
    }

    /// Whether `prototype` is among those of `value`, without the log.
    pub fn inherits(&mut self, mut value: Value, prototype: Value) -> Result<bool> {
        while let Some(object) = value.as_object() {
            self.charge(2)?;
            self.inspectable(object)?;
            value = self.heap.prototype(object);
            if value == prototype {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `value instanceof constructor`
    pub fn instance_of(&mut self, value: Value, constructor: Value) -> Result<bool> {
        if !constructor.is_object() {
            return Err(self.type_error("Right-hand side of 'instanceof' is not an object"));
        }
        match self.get_method(constructor, symbol::HAS_INSTANCE)? {
            Some(test)
                if self.heap.is_callable(constructor) || test.as_object().is_some_and(|test| !test.is_built_in()) =>
            {
                let answer = self.call(test, constructor, &[value])?;
                self.truthy(answer)
            }
            _ if self.heap.is_callable(constructor) => self.ordinary_instance_of(value, constructor),
            _ => Err(self.type_error("Right-hand side of 'instanceof' is not callable")),
        }
    }

    pub fn ordinary_instance_of(&mut self, value: Value, mut constructor: Value) -> Result<bool> {
        while let Kind::Bound(parts) = self.heap.kind(constructor) {
            constructor = parts.first().copied().unwrap_or_default();
        }
        if !value.is_object() || !self.heap.is_callable(constructor) {
            return Ok(false);
        }
        let prototype = self.get(constructor, name::PROTOTYPE)?;
        if !prototype.is_object() {
            return Err(self.wrong(prototype, "is not a prototype object, as 'instanceof' needs"));
        }
        self.check(|vm| vm.inherits(value, prototype))
    }

    /// The truth of a value that a scout may not know.
    #[inline]
    pub fn truthy(&self, value: Value) -> Result<bool> {
        if value == Value::UNKNOWN { Err(Abrupt::UNKNOWN) } else { Ok(self.heap.is_truthy(value)) }
    }
}
