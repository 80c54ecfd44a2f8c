//! Calling and constructing, for every kind of function.

use super::{Abrupt, Frame, Result, Vm};
use crate::exec::Code;
use crate::heap::{Attrs, Captures, Heap, Key, Kind, Obj, ShapeId, Value, name, proto, symbol};
use crate::ir::{CodeId, Extra, Role};
use crate::realm::realm;

pub(crate) type NativeFn = fn(&mut Vm, &Args) -> Result;

/// The most arguments that `apply` or a spread may pass.
pub(crate) const MOST_ARGUMENTS: u64 = 1 << 22;

#[derive(Clone, Copy)]
pub(crate) struct Args<'a> {
    pub this: Value,
    pub values: &'a [Value],
    /// Undefined unless this is a `new`.
    pub new_target: Value,
}

impl<'a> Args<'a> {
    #[inline(always)]
    pub fn new(this: Value, values: &'a [Value]) -> Self {
        Self { this, values, new_target: Value::UNDEFINED }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Value {
        self.values.get(index).copied().unwrap_or(Value::UNDEFINED)
    }

    /// The arguments from `index` on.
    pub fn rest(&self, index: usize) -> &'a [Value] {
        self.values.get(index..).unwrap_or_default()
    }
}

impl Heap {
    #[inline]
    pub fn new_closure(&mut self, code: CodeId, captures: Captures) -> Value {
        self.add_object(ShapeId::BARE_FUNCTION, Vec::new(), Kind::Closure { code, captures }).value()
    }
}

/// A function that a built-in is about to call many times.
pub(crate) struct Callback<'p> {
    function: Value,
    /// If it is a closure, and there is room on the native stack.
    code: Option<&'p Code>,
    /// If it is one pure expression, which never changes its frame: that frame, with the captures in it.
    frame: Option<[Value; Code::SMALL_FRAME]>,
}

impl<'p> Callback<'p> {
    /// Like [`Vm::invoke`]. Every call must pass as many arguments.
    #[inline(always)]
    pub fn call(&mut self, vm: &mut Vm<'p>, this: Value, args: &[Value]) -> Result {
        let Some(code) = self.code else { return vm.charge(10).and_then(|()| vm.invoke(self.function, this, args)) };
        if let Some(frame) = &mut self.frame {
            pass_arguments(frame, code, &Args::new(this, args));
            if let Some(value) = code.evaluate(vm, frame) {
                return Ok(value);
            }
        }
        vm.call_closure(self.function, code, &Args::new(this, args))
    }
}

#[inline(always)]
fn pass_arguments(frame: &mut [Value], code: &Code, args: &Args) {
    let Some((this, others)) = frame.split_first_mut() else { return };
    *this = args.this;
    // Spelled out, since a call of `memcpy` costs more than copying the few that most functions have.
    match (code.parameters.min(args.values.len()), others, args.values) {
        (0, ..) => {}
        (1, [a, ..], [x, ..]) => *a = *x,
        (2, [a, b, ..], [x, y, ..]) => (*a, *b) = (*x, *y),
        (count, slots, values) => slots.iter_mut().zip(values).take(count).for_each(|(slot, value)| *slot = *value),
    }
}

impl<'p> Vm<'p> {
    #[inline]
    pub fn callback(&mut self, function: Value) -> Result<Callback<'p>> {
        let code = match *self.heap.kind(function) {
            Kind::Closure { code, .. } if self.work.depth < self.work.deepest => Some(self.code(code)?),
            _ => None,
        };
        let frame = code.filter(|code| code.is_simple && code.is_pure()).map(|code| {
            let mut frame = [Value::UNDEFINED; Code::SMALL_FRAME];
            self.fill_frame(&mut frame, function, code, &Args::new(Value::UNDEFINED, &[]));
            frame
        });
        Ok(Callback { function, code, frame })
    }

    /// `target[key]`, if that is a getter of one pure expression. Otherwise empty.
    #[inline(never)]
    pub fn read_pure_getter(&mut self, target: Value, key: Key) -> Value {
        let getter = self.heap.getter(target, key).unwrap_or_default();
        let Ok(Callback { code: Some(code), frame: Some(mut frame), .. }) = self.callback(getter) else {
            return Value::EMPTY;
        };
        frame[0] = target;
        // The work is lost if a getter further down bails out, so only a few may nest.
        let deepest = self.work.deepest;
        self.work.deepest = deepest.min(self.work.depth + 3);
        let value = self.nested(|vm| code.evaluate(vm, &frame));
        self.work.deepest = deepest;
        value.unwrap_or(Value::EMPTY)
    }

    pub fn call(&mut self, callee: Value, this: Value, args: &[Value]) -> Result {
        self.hook(|vm| vm.invoke(callee, this, args))
    }

    pub fn construct(&mut self, constructor: Value, args: &[Value], new_target: Value) -> Result {
        if !self.is_constructor(constructor) {
            return Err(self.wrong(constructor, "is not a constructor"));
        }
        self.hook(|vm| vm.dispatch(constructor, &Args { this: Value::UNDEFINED, values: args, new_target }))
    }

    /// `target[key](...args)`
    pub fn call_method(&mut self, target: Value, key: Key, args: &[Value]) -> Result {
        let method = self.get(target, key)?;
        self.call(method, target, args)
    }

    /// Gives the value back if it is a function.
    #[inline]
    pub fn callable(&mut self, value: Value) -> Result {
        if self.heap.is_callable(value) { Ok(value) } else { Err(self.wrong(value, "is not a function")) }
    }

    /// A call that is not logged, for code that keeps its own frame when it is suspended.
    #[inline]
    pub fn invoke(&mut self, callee: Value, this: Value, args: &[Value]) -> Result {
        self.dispatch(callee, &Args::new(this, args))
    }

    /// With a `new_target`, the callee must be a constructor.
    pub fn dispatch(&mut self, callee: Value, args: &Args) -> Result {
        let nested = if self.program.scoped.is_empty() { None } else { self.is_asynchronous_here(callee) };
        let direct = !nested.unwrap_or(self.state.unit.asynchronous);
        self.try_dispatch(callee, args, direct).map_err(|abrupt| match abrupt {
            Abrupt::BAIL => self.wrong(callee, "is not a function"),
            _ => abrupt,
        })
    }

    /// A nested file calls tools in its own way, whatever the unit's is.
    #[cold]
    fn is_asynchronous_here(&self, callee: Value) -> Option<bool> {
        matches!(self.heap.kind(callee), Kind::Tool(_) | Kind::Bound(_)).then_some(())?;
        self.program.is_asynchronous(self.trace().first()?.code)
    }

    /// Bails if the callee is no function. `direct` says how a tool is called.
    #[inline(always)]
    pub fn try_dispatch(&mut self, callee: Value, args: &Args, direct: bool) -> Result {
        match *self.heap.kind(callee) {
            _ if self.work.depth >= self.work.deepest => self.defer(callee, args, direct),
            Kind::Closure { code, .. } => {
                let code = self.code(code)?;
                self.call_closure(callee, code, args)
            }
            Kind::Native(index) if !self.work.scouting => self.call_native(callee, realm().native(index), args),
            _ => self.dispatch_other(callee, args, direct),
        }
    }

    /// Unwinds the native stack, so that the call starts on an empty one.
    #[cold]
    fn defer(&mut self, callee: Value, args: &Args, direct: bool) -> Result {
        match self.heap.kind(callee) {
            Kind::Closure { .. } | Kind::Native(_) | Kind::Bound(_) => {
                Err(self.leave(Frame::of(callee, args, Vec::new())))
            }
            _ => self.dispatch_other(callee, args, direct),
        }
    }

    #[inline(never)]
    fn dispatch_other(&mut self, callee: Value, args: &Args, direct: bool) -> Result {
        match self.heap.kind(callee) {
            &Kind::Native(index) => self.scout_native(callee, index, args),
            &Kind::Tool(_) => {
                let args = Args { this: direct.into(), values: &[&[callee], args.values].concat(), ..*args };
                self.call_native(realm().call_tool, super::tools::call_tool, &args)
            }
            Kind::Bound(parts) if let [target, this, leading @ ..] = &**parts => {
                let (target, this, values) = (*target, *this, [leading, args.values].concat());
                let new_target = if args.new_target == callee { target } else { args.new_target };
                self.reserve_items(values.len() as u64)?;
                self.nested(|vm| {
                    vm.set_site(crate::ir::Site::NOWHERE);
                    vm.try_dispatch(target, &Args { this, values: &values, new_target }, direct)
                })
            }
            &Kind::Resolver { promise, rejects } => {
                let resolve = |vm: &mut Self| vm.call_resolver(promise, rejects, args.get(0));
                self.logged(resolve, |vm, log| _ = vm.leave(Frame::of(callee, args, log)))
            }
            _ => Err(Abrupt::BAIL),
        }
    }

    #[inline(always)]
    pub fn call_native(&mut self, callee: Value, native: NativeFn, args: &Args) -> Result {
        self.logged(|vm| native(vm, args), |vm, log| _ = vm.leave(Frame::of(callee, args, log)))
    }

    /// `code` is that of `closure`.
    #[inline(always)]
    pub fn call_closure(&mut self, closure: Value, code: &'p Code, args: &Args) -> Result {
        if code.is_simple && args.new_target.is_undefined() {
            let mut frame = [Value::UNDEFINED; Code::SMALL_FRAME];
            self.fill_frame(&mut frame, closure, code, args);
            return code.evaluate(self, &frame).map_or_else(|| self.enter(code, &mut frame, code.entry), Ok);
        }
        self.call_closure_in_full(closure, code, args)
    }

    #[inline(always)]
    fn fill_frame(&self, frame: &mut [Value], closure: Value, code: &Code, args: &Args) {
        pass_arguments(frame, code, args);
        if !code.captures.is_empty()
            && let Kind::Closure { captures, .. } = self.heap.kind(closure)
        {
            for (&slot, &value) in code.captures.iter().zip(captures.values()) {
                frame[slot as usize] = value;
            }
        }
    }

    #[inline(never)]
    fn call_closure_in_full(&mut self, closure: Value, code: &'p Code, args: &Args) -> Result {
        let function = &*code.function;
        let constructing = !args.new_target.is_undefined();
        let this = match function.role {
            Role::BaseConstructor | Role::DerivedConstructor if !constructing => {
                let name = function.name.text();
                return Err(self.type_error(format!("Class constructor {name} cannot be invoked without 'new'")));
            }
            Role::DerivedConstructor => Value::EMPTY,
            _ if constructing => {
                // The `prototype` of a script's constructor is never an accessor.
                self.furnish(args.new_target);
                let prototype = self.heap.get_named(args.new_target, name::PROTOTYPE);
                let shape = if prototype.is_object() { self.heap.root_shape(prototype) } else { ShapeId::OBJECT };
                self.heap.add_object(shape, Vec::new(), Kind::Plain).value()
            }
            _ => args.this,
        };
        let (mut medium, mut large) = ([Value::UNDEFINED; 32], Vec::new());
        let frame = medium.get_mut(..function.slots.len()).unwrap_or_else(|| {
            self.heap.spend(function.slots.len() as u64);
            large.resize(function.slots.len(), Value::UNDEFINED);
            &mut large
        });
        self.fill_frame(frame, closure, code, &Args { this, ..*args });
        for &(extra, slot) in &function.extras {
            frame[slot as usize] = match extra {
                Extra::Callee => closure,
                Extra::NewTarget => args.new_target,
                Extra::Arguments => self.new_arguments(args.values),
                Extra::Rest => self.heap.new_array(args.rest(code.parameters).to_vec()),
            };
        }
        let result = self.enter(code, frame, code.entry);
        if this.is_object() && constructing { self.constructed(this, result) } else { result }
    }

    #[inline(always)]
    pub fn enter(&mut self, code: &'p Code, frame: &mut [Value], step: usize) -> Result {
        self.nested(|vm| vm.execute(code, frame, step))
    }

    /// Runs something one level deeper on the native stack.
    #[inline(always)]
    pub fn nested<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        self.work.depth += 1;
        let result = run(self);
        self.work.depth -= 1;
        result
    }

    pub(super) fn constructed(&mut self, object: Value, result: Result) -> Result {
        match result {
            Err(Abrupt::SUSPEND) => Err(self.leave(Frame::Construct(object))),
            Ok(value) if !value.is_object() => Ok(object),
            _ => result,
        }
    }

    fn new_arguments(&mut self, values: &[Value]) -> Value {
        let object = self.heap.create(proto::OBJECT, Kind::Record(crate::heap::Class::Arguments, Box::default()));
        values.iter().zip(0..).for_each(|(&value, at)| self.heap.init(object, Key::index(at), value));
        self.heap.put_own(object, name::LENGTH, values.len().into(), Attrs::HIDDEN);
        let iterate = self.heap.get(proto::ARRAY.value(), symbol::ITERATOR);
        self.heap.put_own(object, symbol::ITERATOR, iterate, Attrs::HIDDEN);
        object.value()
    }

    pub fn is_constructor(&self, mut value: Value) -> bool {
        loop {
            return match self.heap.kind(value) {
                Kind::Closure { code, .. } => self.program.function(*code).is_some_and(|f| f.role != Role::Method),
                Kind::Native(index) => realm().constructs(*index),
                Kind::Bound(parts) if let Some(&target) = parts.first() => {
                    value = target;
                    continue;
                }
                _ => false,
            };
        }
    }

    /// The prototype for what a built-in constructor makes: that of the subclass, if there is one.
    pub fn prototype_for(&mut self, args: &Args, default: Obj) -> Result {
        if args.new_target.is_undefined() || args.new_target == proto::constructor_of(default).value() {
            return Ok(default.value());
        }
        let prototype = self.get(args.new_target, name::PROTOTYPE)?;
        Ok(if prototype.is_object() { prototype } else { default.value() })
    }

    /// The constructor that an object's methods make their results with.
    pub fn species(&mut self, object: Value, default: Obj) -> Result {
        let species = match self.get(object, name::CONSTRUCTOR)? {
            constructor if constructor.is_object() => self.get(constructor, symbol::SPECIES)?,
            Value::UNDEFINED => Value::UNDEFINED,
            other => return Err(self.wrong(other, "is not a constructor")),
        };
        let species = if species.is_nullish() { proto::constructor_of(default).value() } else { species };
        if self.is_constructor(species) { Ok(species) } else { Err(self.wrong(species, "is not a constructor")) }
    }

    /// The elements of an array-like object, as `apply` reads them.
    pub fn argument_list(&mut self, list: Value) -> Result<Vec<Value>> {
        if !list.is_object() {
            return Err(self.wrong(list, "is not a list of arguments"));
        }
        let length = self.length_of(list)?;
        if length > MOST_ARGUMENTS {
            return Err(self.range_error("Too many arguments"));
        }
        (0..length).map(|index| self.get_index(list, index)).collect()
    }

    /// Gives a function its own properties, which most never need. It changes nothing that a script can see.
    #[inline]
    pub fn furnish(&mut self, function: Value) {
        if let Some(object) =
            function.as_object().filter(|&object| self.heap.object(object).shape == ShapeId::BARE_FUNCTION)
        {
            self.furnish_bare(object);
        }
    }

    fn furnish_bare(&mut self, object: Obj) {
        let (function, length, name) = match self.heap.object(object).kind {
            Kind::Closure { code, .. } if let Some(function) = self.program.function(code) => {
                (Some(function), function.length, self.heap.intern_text(function.name.text()))
            }
            Kind::Tool(tool) => {
                let path = self.work.setup.tools.get(tool as usize).map(|binding| {
                    binding.path.join(".") + &if binding.nesting.private { format!("#{tool}") } else { String::new() }
                });
                (None, 1, self.heap.new_str(&path.unwrap_or_default()))
            }
            Kind::Unknown => return,
            _ => (None, 1, name::EMPTY.as_str()),
        };
        let (parent, instances) =
            match function.map(|function| (function.is_async, function.is_generator, function.role)) {
                Some((true, true, _)) => (proto::ASYNC_GENERATOR_FUNCTION, Some(proto::ASYNC_GENERATOR)),
                Some((false, true, _)) => (proto::GENERATOR_FUNCTION, Some(proto::GENERATOR)),
                Some((true, false, _)) => (proto::ASYNC_FUNCTION, None),
                Some((.., Role::Ordinary)) => (proto::FUNCTION, Some(proto::OBJECT)),
                _ => (proto::FUNCTION, None),
            };
        self.heap.set_prototype(object, parent.value());
        self.heap.put_own(object, name::LENGTH, length.into(), Attrs::CONFIGURABLE);
        self.heap.put_own(object, name::NAME, name.value(), Attrs::CONFIGURABLE);
        if let Some(inherited) = instances {
            let prototype = self.heap.create(inherited, Kind::Plain);
            if inherited == proto::OBJECT {
                self.heap.put_own(prototype, name::CONSTRUCTOR, object.value(), Attrs::HIDDEN);
            }
            self.heap.put_own(object, name::PROTOTYPE, prototype.value(), Attrs::WRITABLE);
        }
    }
}
