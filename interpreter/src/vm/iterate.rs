//! The iteration protocol, with short cuts for arrays, built-in iterators and generators.

use super::{Abrupt, Result, Resume, Vm};
use crate::heap::{Class, Heap, Kind, Obj, ShapeId, Value, name, proto, symbol};
use crate::ir::Pause;

/// An iteration under way.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    /// Undefined once it is done. An array stands for its own iterator.
    pub iterator: Value,
    /// The `next` method, one of the constants here, or the position in an array.
    pub next: Value,
}

impl Cursor {
    /// A built-in iterator with its own `next`.
    pub const WALK: Value = Value::marker(6);
    /// A generator with the usual `next`.
    const GENERATOR: Value = Value::marker(7);
}

/// What a built-in iterator gives. Its record holds its target (undefined once it is done), its position, and this.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Walk {
    Keys,
    Values,
    Entries,
}

fn walk_prototype(class: Class) -> Option<Obj> {
    Some(match class {
        Class::ArrayIterator => proto::ARRAY_ITERATOR,
        Class::MapIterator => proto::MAP_ITERATOR,
        Class::SetIterator => proto::SET_ITERATOR,
        Class::StringIterator => proto::STRING_ITERATOR,
        _ => return None,
    })
}

impl Heap {
    /// `class` is that of an array, map, set or string iterator.
    pub fn new_iterator(&mut self, class: Class, target: Value, walk: Walk) -> Value {
        let record = Kind::Record(class, Box::new([target, 0.into(), (walk as u32).into()]));
        self.create(walk_prototype(class).unwrap_or(proto::ITERATOR), record).value()
    }

    #[inline]
    pub fn iterator_result(&mut self, value: Value, done: bool) -> Value {
        self.add_object(ShapeId::ITERATOR_RESULT, vec![value, done.into()], Kind::Plain).value()
    }

    /// The elements of an array that iterates as arrays do.
    #[inline(always)]
    pub fn plain_items(&self, value: Value) -> Option<&[Value]> {
        let object = self.object(value.as_object()?);
        match &object.kind {
            Kind::Array(items) if object.shape == ShapeId::ARRAY => Some(items),
            _ => None,
        }
    }

    /// Starts an iteration, if that takes no script code. A built-in iterator stands for itself only if `consuming`.
    #[inline]
    pub fn open(&mut self, source: Value, consuming: bool) -> Option<Cursor> {
        let usual = |prototype| source.as_object().is_some_and(|o| self.object(o).shape == ShapeId::root(prototype));
        let iterator = match *self.kind(source) {
            Kind::Array(_) if usual(proto::ARRAY) => return Some(Cursor { iterator: source, next: 0.into() }),
            Kind::Table(Class::Map, _) if usual(proto::MAP) => {
                self.new_iterator(Class::MapIterator, source, Walk::Entries)
            }
            Kind::Table(Class::Set, _) if usual(proto::SET) => {
                self.new_iterator(Class::SetIterator, source, Walk::Values)
            }
            Kind::Record(class, _) if consuming && walk_prototype(class).is_some_and(usual) => source,
            _ => self.new_iterator(Class::StringIterator, source.as_string()?.value(), Walk::Values),
        };
        Some(Cursor { iterator, next: Cursor::WALK })
    }

    /// The next value or the end. `None`, with nothing changed, if that takes script code.
    #[inline(always)]
    pub fn advance(&mut self, cursor: &mut Cursor) -> Option<Option<Value>> {
        let next = match cursor.next.as_u32() {
            _ if cursor.iterator.is_undefined() => None,
            Some(index) => {
                let item = self.items(cursor.iterator)?.at(index as usize);
                cursor.next = (f64::from(index) + 1.0).into();
                item.map(Value::or_undefined)
            }
            None if cursor.next == Cursor::WALK => self.walk(cursor.iterator)?,
            None => return None,
        };
        if next.is_none() {
            cursor.iterator = Value::UNDEFINED;
        }
        Some(next)
    }

    /// Steps a built-in iterator. `None` if it walks an array-like object that is no dense array.
    pub fn walk(&mut self, iterator: Value) -> Option<Option<Value>> {
        let Kind::Record(class, fields) = self.kind(iterator) else { return None };
        let (class, &[target, position, walk]) = (*class, &**fields) else { return None };
        let at = position.as_number()? as u64;
        let found = match (self.kind(target), target.as_string()) {
            _ if target.is_undefined() => None,
            (Kind::Table(_, table), _) if class == Class::MapIterator => table.next(at),
            (Kind::Table(_, table), _) if class == Class::SetIterator => {
                table.next(at).map(|(next, key, _)| (next, key, key))
            }
            (_, Some(string)) => self.text(string).code_point(at as usize).map(|(_, units)| {
                (at + units as u64, position, self.substring(string, at as usize..at as usize + units).value())
            }),
            _ => self.items(target)?.at(at as usize).map(|item| (at + 1, position, item.or_undefined())),
        };
        Some(self.record_step(iterator, found, walk))
    }

    fn record_step(&mut self, iterator: Value, found: Option<(u64, Value, Value)>, walk: Value) -> Option<Value> {
        if let Some(Kind::Record(_, fields)) = self.kind_mut(iterator)
            && let [target, position, _] = &mut **fields
        {
            found.map_or_else(|| *target = Value::UNDEFINED, |(next, ..)| *position = (next as i64 as f64).into());
        }
        let (_, key, value) = found?;
        Some(match walk.as_u32() {
            Some(0) => key,
            Some(1) => value,
            _ => self.new_array(vec![key, value]),
        })
    }

    /// Appends all that `source` iterates over. False if that takes script code, and then nothing has changed.
    pub fn spread_into(&mut self, source: Value, consuming: bool, list: &mut Vec<Value>) -> bool {
        if let Some(items) = self.plain_items(source) {
            if !self.fits(size_of_val(items) + size_of_val(list.as_slice())) {
                return false;
            }
            list.extend(items.iter().map(|item| item.or_undefined()));
            self.spend(list.len() as u64 / 4);
            return true;
        }
        let Some(mut cursor) = self.open(source, consuming) else { return false };
        while let Some(next) = self.advance(&mut cursor).filter(|_| self.fits(size_of_val(list.as_slice()))) {
            self.spend(4);
            let Some(value) = next else { return true };
            list.push(value);
        }
        false
    }
}

impl Vm<'_> {
    /// `what` names the source in an error.
    pub fn open(&mut self, source: Value, what: Option<&str>) -> Result<Cursor> {
        let source = self.settle(source)?;
        let iterator = self.once(|vm| Ok(vm.heap.open(source, true).map_or(Value::EMPTY, |cursor| cursor.iterator)))?;
        if iterator != Value::EMPTY {
            return Ok(Cursor { iterator, next: if self.heap.is_array(iterator) { 0.into() } else { Cursor::WALK } });
        }
        let method = if source.is_nullish() { source } else { self.get(source, symbol::ITERATOR)? };
        if !self.heap.is_callable(method) {
            return Err(match what {
                Some(what) if !self.is_unknown(method) => self.type_error(format!("{what} is not iterable")),
                _ => self.wrong(source, "is not iterable"),
            });
        }
        let iterator = self.call(method, source, &[])?;
        if !iterator.is_object() {
            return Err(self.wrong(iterator, "is not an iterator"));
        }
        let next = self.get(iterator, name::NEXT)?;
        let (prototype, short_cut) = match self.heap.kind(iterator) {
            Kind::Generator(coroutine) if coroutine.queue.is_undefined() => (Some(proto::GENERATOR), Cursor::GENERATOR),
            Kind::Record(class, _) => (walk_prototype(*class), Cursor::WALK),
            _ => (None, next),
        };
        let usual = prototype.is_some_and(|prototype| self.heap.get(prototype.value(), name::NEXT) == next);
        // A number would be taken for a position. Neither it nor undefined can be called.
        Ok(Cursor {
            iterator,
            next: if usual {
                short_cut
            } else if next.as_number().is_some() {
                Value::UNDEFINED
            } else {
                next
            },
        })
    }

    /// After an error, as at the end, the cursor is done.
    pub fn next(&mut self, cursor: &mut Cursor) -> Result<Option<Value>> {
        self.next_or_skip(cursor, false)
    }

    /// With `skip`, the `value` of a result object is not read.
    pub fn next_or_skip(&mut self, cursor: &mut Cursor, skip: bool) -> Result<Option<Value>> {
        let Cursor { iterator, next } = *cursor;
        cursor.iterator = Value::UNDEFINED;
        let value = match next.as_u32() {
            _ if iterator.is_undefined() => None,
            Some(index) => {
                cursor.next = (f64::from(index) + 1.0).into();
                (u64::from(index) < self.length_of(iterator)?)
                    .then(|| self.get_index(iterator, index.into()))
                    .transpose()?
            }
            None if next == Cursor::WALK => self.walk(iterator)?,
            None if next == Cursor::GENERATOR => {
                let step = |vm: &mut Self| match vm.step_generator(iterator, Resume::Next, Value::UNDEFINED)? {
                    (value, Some(pause)) if pause != Pause::Delegate && !vm.is_replaying() => Ok(value),
                    (_, None) if !vm.is_replaying() => Ok(Value::EMPTY),
                    // Only a delegation goes on after the generator has paused, so only it can be run again from there.
                    (result, _) => vm.get(result, name::VALUE),
                };
                Some(self.once(step)?).filter(|&value| value != Value::EMPTY)
            }
            None => {
                let result = self.call(next, iterator, &[])?;
                if !result.is_object() {
                    return Err(self.wrong(result, "is not an iterator result object"));
                }
                let done = self.get(result, name::DONE)?;
                (!self.truthy(done)?)
                    .then(|| if skip { Ok(Value::UNDEFINED) } else { self.get(result, name::VALUE) })
                    .transpose()?
            }
        };
        if value.is_some() {
            cursor.iterator = iterator;
        }
        Ok(value)
    }

    /// Steps a built-in iterator.
    pub fn walk(&mut self, iterator: Value) -> Result<Option<Value>> {
        let step = |vm: &mut Self| {
            if let Some(next) = (!vm.is_replaying()).then(|| vm.heap.walk(iterator)).flatten() {
                return Ok(next.unwrap_or(Value::EMPTY));
            }
            let fields =
                vm.once_list(|vm| Ok(vm.heap.record(iterator, Class::ArrayIterator).ok_or(Abrupt::UNKNOWN)?.to_vec()))?;
            let [target, position, walk] = fields[..] else { return Err(vm.broken()) };
            let at = position.as_number().unwrap_or_default() as u64;
            let found = match at < vm.length_of(target)? {
                true if walk == (Walk::Keys as u32).into() => Some((at + 1, position, position)),
                true => Some((at + 1, position, vm.get_index(target, at)?)),
                false => None,
            };
            Ok(vm.heap.record_step(iterator, found, walk).unwrap_or(Value::EMPTY))
        };
        Ok(Some(self.once(step)?).filter(|&next| next != Value::EMPTY))
    }

    /// Tells an iterator that is not done that nothing more is wanted. `quietly` drops what that throws.
    pub fn close(&mut self, cursor: Cursor, quietly: bool) -> Result<()> {
        if cursor.iterator.is_undefined() || cursor.next.as_number().is_some() {
            return Ok(());
        }
        let closed = self.get_method(cursor.iterator, name::RETURN).and_then(|method| {
            match method.map(|method| self.call(method, cursor.iterator, &[])).transpose()? {
                Some(result) if !result.is_object() => Err(self.wrong(result, "is not an iterator result object")),
                _ => Ok(()),
            }
        });
        closed.or_else(|abrupt| if quietly && abrupt.thrown().is_some() { Ok(()) } else { Err(abrupt) })
    }

    /// A `for…of` loop. Each pause in it replays the log so far, so a loop that may pause often belongs in a script.
    pub fn for_each(&mut self, source: Value, mut visit: impl FnMut(&mut Self, Value) -> Result<()>) -> Result<()> {
        let mut cursor = self.open(source, None)?;
        while let Some(value) = self.next(&mut cursor)? {
            if let Err(abrupt) = visit(self, value) {
                abrupt.thrown().ok_or(abrupt)?;
                self.close(cursor, true)?;
                return Err(abrupt);
            }
        }
        Ok(())
    }

    /// `[...source]`: a new dense array with no holes.
    #[expect(clippy::wrong_self_convention, reason = "it converts `source`")]
    pub fn to_array(&mut self, source: Value, what: Option<&str>) -> Result {
        let copy = self.once(|vm| {
            let mut list = Vec::new();
            let copied = vm.heap.spread_into(source, true, &mut list);
            vm.reserve(size_of_val(list.as_slice()))?;
            Ok(if copied { vm.heap.new_array(list) } else { Value::EMPTY })
        })?;
        if copy != Value::EMPTY {
            return Ok(copy);
        }
        let Cursor { iterator, next } = self.open(source, what)?;
        let next = match next {
            _ if next.as_number().is_some() => return self.call(self.hidden("listOf"), Value::UNDEFINED, &[iterator]),
            _ if next.is_marker() => self.get(iterator, name::NEXT)?,
            _ => next,
        };
        self.call(self.hidden("drain"), Value::UNDEFINED, &[iterator, next])
    }

    /// All that `source` iterates over.
    pub fn list(&mut self, source: Value, what: Option<&str>) -> Result<Vec<Value>> {
        let array = self.to_array(source, what)?;
        Ok(self.heap.items(array).ok_or(Abrupt::UNKNOWN)?.to_vec())
    }
}
