//! The array methods that call back for each element. Their loop is plain data, so a pause in it costs nothing more.

use serde::{Deserialize, Serialize};

use crate::heap::{Marker, Trace, Value, proto};
use crate::realm::Builder;
use crate::vm::{Abrupt, Args, Callback, Frame, Result, Vm};

pub(super) fn install(realm: &mut Builder) {
    use Method::*;
    realm.intrinsic("$element", element);
    realm
        .on(proto::ARRAY)
        .method("every", 1, |vm, args| start(vm, args, Every, false))
        .method("filter", 1, |vm, args| start(vm, args, Filter, false))
        .method("find", 1, |vm, args| start(vm, args, Find, false))
        .method("findIndex", 1, |vm, args| start(vm, args, FindIndex, false))
        .method("findLast", 1, |vm, args| start(vm, args, Find, true))
        .method("findLastIndex", 1, |vm, args| start(vm, args, FindIndex, true))
        .method("flatMap", 1, |vm, args| start(vm, args, FlatMap, false))
        .method("forEach", 1, |vm, args| start(vm, args, ForEach, false))
        .method("map", 1, |vm, args| start(vm, args, Map, false))
        .method("reduce", 1, |vm, args| start(vm, args, Reduce, false))
        .method("reduceRight", 1, |vm, args| start(vm, args, Reduce, true))
        .method("some", 1, |vm, args| start(vm, args, Any, false));
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Method {
    Any,
    Every,
    Filter,
    Find,
    FindIndex,
    FlatMap,
    ForEach,
    Map,
    Reduce,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ArrayLoop {
    method: Method,
    backwards: bool,
    array: Value,
    callback: Value,
    this: Value,
    length: u64,
    visited: u64,
    /// What a suspended call is about to give: the element, or else the callback's answer for `item`.
    reading: bool,
    item: Value,
    /// The accumulator, empty until there is one. For a scout's `filter`, unknown once an answer was.
    total: Value,
    list: Vec<Value>,
}

impl Trace for ArrayLoop {
    fn trace(&self, marker: &mut Marker) {
        marker.count(size_of_val(self.list.as_slice()));
        [self.array, self.callback, self.this, self.item, self.total].trace(marker);
        self.list.trace(marker);
    }
}

#[inline(always)]
fn start(vm: &mut Vm, args: &Args, method: Method, backwards: bool) -> Result {
    let mut state = ArrayLoop {
        method,
        backwards,
        array: args.this,
        callback: args.get(0),
        this: if method == Method::Reduce { Value::UNDEFINED } else { args.get(1) },
        length: 0,
        visited: 0,
        reading: false,
        item: Value::UNDEFINED,
        total: args.values.get(1).copied().filter(|_| method == Method::Reduce).unwrap_or(Value::EMPTY),
        list: Vec::new(),
    };
    let plain =
        vm.once(|vm| Ok(vm.heap.plain_items(args.this).map_or(Value::UNDEFINED, |items| items.len().into())))?;
    let mut constructor = None;
    match plain.as_u32() {
        Some(length) => state.length = length.into(),
        None => {
            state.array = vm.to_object(args.this)?.value();
            state.length = vm.length_of(state.array)?;
        }
    }
    vm.callable(state.callback)?;
    if plain.is_undefined() && matches!(method, Method::Map | Method::Filter | Method::FlatMap) {
        constructor = super::array::subclass(vm, state.array)?;
    }
    if method == Method::Map {
        if state.length > u32::MAX.into() {
            return Err(vm.range_error("Invalid array length"));
        }
        vm.reserve(state.length as usize * size_of::<Value>())?;
        state.list.reserve_exact(state.length as usize);
    }
    let result = vm.hook(|vm| state.run(vm))?;
    constructor.map_or(Ok(result), |constructor| copy_as(vm, constructor, result, method == Method::Map))
}

fn copy_as(vm: &mut Vm, constructor: Value, list: Value, sized: bool) -> Result {
    let items = vm.heap.items(list).ok_or(Abrupt::UNKNOWN)?.to_vec();
    let copy = vm.construct(constructor, &[if sized { items.len() } else { 0 }.into()], constructor)?;
    let object = vm.to_object(copy)?;
    for (item, index) in items.into_iter().zip(0..).filter(|(item, _)| *item != Value::EMPTY) {
        vm.create_property(object, crate::heap::Key::index(index), item)?;
    }
    Ok(copy)
}

/// `(index, whether a hole is skipped)`, on an array-like object. Gives empty for a hole that is.
fn element(vm: &mut Vm, args: &Args) -> Result {
    let index = args.get(0).as_number().unwrap_or_default() as u64;
    if args.get(1) == Value::TRUE && !vm.has_index(args.this, index)? {
        Ok(Value::EMPTY)
    } else {
        vm.get_index(args.this, index)
    }
}

impl ArrayLoop {
    pub fn resume(mut self, vm: &mut Vm, input: Value) -> Result {
        let mut callback = vm.callback(self.callback)?;
        let result = if self.reading { self.visit(vm, &mut callback, input) } else { self.take_answer(vm, input) };
        match result {
            Ok(None) => self.run(vm),
            Ok(Some(result)) => Ok(result),
            Err(abrupt) => Err(self.stop(vm, abrupt)),
        }
    }

    #[cold]
    fn stop(&mut self, vm: &mut Vm, abrupt: Abrupt) -> Abrupt {
        if abrupt != Abrupt::SUSPEND {
            return abrupt;
        }
        let list = std::mem::take(&mut self.list);
        vm.leave(Frame::Loop(Box::new(Self { list, ..self.clone() })))
    }

    #[inline(always)]
    fn index(&self) -> u64 {
        if self.backwards { self.length.wrapping_sub(self.visited) } else { self.visited.wrapping_sub(1) }
    }

    fn run(&mut self, vm: &mut Vm) -> Result {
        let mut callback = vm.callback(self.callback)?;
        while self.visited < self.length {
            self.visited += 1;
            let item = match vm.heap.items(self.array).and_then(|items| items.at(self.index() as usize)) {
                Some(item) if item != Value::EMPTY => Ok(item),
                _ => self.read(vm),
            };
            match item.and_then(|item| self.visit(vm, &mut callback, item)) {
                Ok(None) => {}
                Ok(Some(result)) => return Ok(result),
                Err(abrupt) => return Err(self.stop(vm, abrupt)),
            }
        }
        Ok(match self.method {
            Method::Any | Method::Every => (self.method == Method::Every).into(),
            Method::Find | Method::ForEach => Value::UNDEFINED,
            Method::FindIndex => (-1).into(),
            Method::Reduce if self.total == Value::EMPTY => {
                return Err(vm.type_error("Reduce of empty array with no initial value"));
            }
            _ if self.total != Value::EMPTY => self.total,
            _ => vm.heap.new_array(std::mem::take(&mut self.list)),
        })
    }

    #[inline(never)]
    fn read(&mut self, vm: &mut Vm) -> Result {
        self.reading = true;
        let skips_holes = !matches!(self.method, Method::Find | Method::FindIndex);
        vm.charge(10)?;
        match vm.heap.items(self.array) {
            Some(_) => Ok(if skips_holes { Value::EMPTY } else { Value::UNDEFINED }),
            None => vm.invoke(vm.hidden("$element"), self.array, &[self.index().into(), skips_holes.into()]),
        }
    }

    /// Gives the method's result if this element decides it.
    #[inline(always)]
    fn visit<'p>(&mut self, vm: &mut Vm<'p>, callback: &mut Callback<'p>, item: Value) -> Result<Option<Value>> {
        (self.reading, self.item) = (false, item);
        let all = [self.total, item, (self.index() as usize).into(), self.array];
        let args = match self.method {
            Method::Map if item == Value::EMPTY => return self.take_answer(vm, item),
            _ if item == Value::EMPTY => return Ok(None),
            Method::Reduce if self.total == Value::EMPTY => return self.take_answer(vm, item),
            Method::Reduce => &all[..],
            _ => &all[1..],
        };
        let answer = callback.call(vm, self.this, args)?;
        self.take_answer(vm, answer)
    }

    #[inline(always)]
    fn take_answer(&mut self, vm: &mut Vm, mut answer: Value) -> Result<Option<Value>> {
        match self.method {
            Method::ForEach if !vm.heap.is_tool_promise(answer) || vm.keeps_promises() => {}
            Method::Map if !vm.heap.is_tool_promise(answer) || vm.keeps_promises() => self.list.push(answer),
            Method::Reduce => self.total = answer,
            Method::Filter | Method::FlatMap if answer == Value::UNKNOWN => self.total = answer,
            // The answer is a tool's promise, or an array with getters: the result of reading it comes back here.
            _ if answer.is_object() && self.must_read(vm, answer) => {
                answer = vm.invoke(vm.hidden("loopAnswer"), Value::UNDEFINED, &[answer])?;
                return self.take_again(vm, answer);
            }
            Method::ForEach => {}
            Method::Map => self.list.push(answer),
            Method::FlatMap => match vm.heap.items(answer) {
                Some(items) => {
                    self.list.extend(items.iter().filter(|&&item| item != Value::EMPTY));
                    vm.heap.spend(items.len() as u64);
                    vm.reserve(size_of_val(self.list.as_slice()))?;
                }
                None => self.list.push(answer),
            },
            _ => match (self.method, vm.truthy(answer)?) {
                (Method::Filter, true) => self.list.push(self.item),
                (Method::Any, true) => return Ok(Some(Value::TRUE)),
                (Method::Every, false) => return Ok(Some(Value::FALSE)),
                (Method::Find, true) => return Ok(Some(self.item)),
                (Method::FindIndex, true) => return Ok(Some(self.index().into())),
                _ => {}
            },
        }
        Ok(None)
    }

    fn must_read(&self, vm: &Vm, answer: Value) -> bool {
        match self.method {
            Method::FlatMap if vm.heap.is_array(answer) => vm.heap.items(answer).is_none(),
            _ if !vm.heap.is_tool_promise(answer) => false,
            Method::FlatMap => !vm.keeps_promises(),
            // `promises.filter((p) => p)` asks which are there, not what they will give.
            _ => answer != self.item || !vm.keeps_promises(),
        }
    }

    #[inline(never)]
    fn take_again(&mut self, vm: &mut Vm, answer: Value) -> Result<Option<Value>> {
        self.take_answer(vm, answer)
    }
}
