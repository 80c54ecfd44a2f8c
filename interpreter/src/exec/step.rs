//! The nodes of steps.

use super::expression::{Linker, Operand, known, specialised};
use super::{Flow, Location};
use crate::heap::Value;
use crate::ir::{BinaryOp, Call, Callee, CursorSlots, Element, Expr, Label, Member, Op, Place, Site, Slot, Start};
use crate::vm::{Abrupt, Args, Cursor, Paused, Vm};

pub(super) type Node = Box<dyn Fn(&mut Vm, &mut [Value]) -> Flow + Send + Sync>;

const BAIL: Flow = Flow::Stop(Abrupt::BAIL);

/// The value of an operand, or a return from the step that bails out.
macro_rules! get {
    ($operand:expr, $vm:ident, $frame:ident) => {
        match known($operand.get($vm, $frame)) {
            Some(value) => value,
            None => return BAIL,
        }
    };
}

impl CursorSlots {
    #[inline(always)]
    pub(super) fn load(self, frame: &[Value]) -> Cursor {
        Cursor { iterator: frame[self.iterator as usize], next: frame[self.next as usize] }
    }

    #[inline(always)]
    pub(super) fn store(self, frame: &mut [Value], cursor: Cursor) {
        (frame[self.iterator as usize], frame[self.next as usize]) = (cursor.iterator, cursor.next);
    }
}

/// What a call does once it has its function and arguments.
#[derive(Clone, Copy)]
struct Calling {
    site: Site,
    direct: bool,
    to: Location,
    /// `None` if the function returns the result.
    next: Option<Label>,
}

impl Calling {
    #[inline(always)]
    fn call(self, vm: &mut Vm, frame: &mut [Value], function: Value, args: &Args) -> Flow {
        vm.set_site(self.site);
        match (vm.try_dispatch(function, args, self.direct), self.next) {
            (Ok(value), Some(next)) => {
                self.to.write(vm, frame, value);
                Flow::Goto(next)
            }
            (Ok(value), None) => Flow::Return(value),
            (Err(abrupt), _) => Flow::Stop(abrupt),
        }
    }
}

impl Linker<'_> {
    /// The first step from `label` on that does something, unless that is very far.
    pub fn thread(&self, label: Label) -> Label {
        let passes =
            |&at: &Label| self.function.steps.get(at).filter(|step| matches!(step.op, Op::Pass)).map(|step| step.next);
        std::iter::successors(Some(label), passes).take(64).last().unwrap_or(label)
    }

    fn location(&self, place: Place) -> Location {
        Location::of(self.function, place)
    }

    pub fn step(&mut self, index: Label) -> Node {
        let step = &self.function.steps[index];
        let next = self.thread(step.next);
        match &step.op {
            Op::Pass => Box::new(move |_, _| Flow::Goto(next)),
            &Op::Declare { slot, start } => self.declare(slot, start, next),
            Op::Set { to, value, checked } => self.set(self.location(*to), value, *checked, next),
            Op::Put { target, value, define } => self.put(target, value, *define, next),
            Op::Branch { test, otherwise } => self.branch(test, next, self.thread(*otherwise)),
            Op::Call(call) => self.call(call, step.at, next),
            Op::Return(value) => {
                let value = self.operand(value);
                Box::new(move |vm, frame| Flow::Return(get!(value, vm, frame)))
            }
            &Op::Open { ref source, cursor, .. } => {
                let source = self.operand(source);
                Box::new(move |vm, frame| {
                    let source = get!(source, vm, frame);
                    let Some(opened) = vm.heap.open(source, true) else { return BAIL };
                    cursor.store(frame, opened);
                    Flow::Goto(next)
                })
            }
            &Op::Next { cursor, to, done, .. } => self.next(cursor, to, next, self.thread(done)),
            &Op::Close { cursor, .. } => Box::new(move |_, frame| match cursor.load(frame) {
                cursor if cursor.iterator.is_undefined() || cursor.next.as_number().is_some() => Flow::Goto(next),
                _ => BAIL,
            }),
            Op::Unpack { source, to, .. } => {
                let source = self.operand(source);
                let places: Vec<_> =
                    to.iter().enumerate().filter_map(|(at, to)| Some((at, self.location((*to)?)))).collect();
                Box::new(move |vm, frame| {
                    let source = get!(source, vm, frame);
                    for &(at, to) in &places {
                        let Some(items) = vm.heap.plain_items(source) else { return BAIL };
                        to.write(vm, frame, items.get(at).map_or(Value::UNDEFINED, |item| item.or_undefined()));
                    }
                    if places.is_empty() { BAIL } else { Flow::Goto(next) }
                })
            }
            &Op::Yield { ref value, generator, pause, .. } => {
                let (value, code, size) = (self.operand(value), self.id, self.function.slots.len());
                self.nodes += 20;
                Box::new(move |vm, frame| {
                    let value = get!(value, vm, frame);
                    vm.heap.park(
                        frame[generator as usize],
                        Paused { code, step: index, slots: frame[..size].to_vec() },
                        pause,
                    );
                    Flow::Return(value)
                })
            }
            Op::Throw(value) | Op::Await { value, .. } => {
                // Linked for its cost alone.
                self.operand(value);
                self.nodes += 20;
                Box::new(|_, _| BAIL)
            }
        }
    }

    fn declare(&mut self, slot: Slot, start: Start, next: Label) -> Node {
        let (boxed, slot) = (self.function.slots[slot as usize].boxed, slot as usize);
        Box::new(move |vm, frame| {
            let value = match start {
                Start::Uninitialised => Value::EMPTY,
                Start::Undefined => Value::UNDEFINED,
                Start::Given => frame[slot],
                Start::Carried => Location::Cell(slot).read(vm, frame),
            };
            frame[slot] = if boxed { vm.heap.new_cell(value) } else { value };
            Flow::Goto(next)
        })
    }

    fn set(&mut self, to: Location, value: &Expr, checked: bool, next: Label) -> Node {
        let value = self.operand(value);
        match to {
            Location::Slot(slot) if !checked => Box::new(move |vm, frame| {
                frame[slot] = get!(value, vm, frame);
                Flow::Goto(next)
            }),
            _ => Box::new(move |vm, frame| {
                let value = get!(value, vm, frame);
                if checked && to.read(vm, frame) == Value::EMPTY {
                    return BAIL;
                }
                to.write(vm, frame, value);
                Flow::Goto(next)
            }),
        }
    }

    fn put(&mut self, target: &Member, value: &Expr, define: bool, next: Label) -> Node {
        let (object, value) = (self.operand(&target.object), self.operand(value));
        let flow = move |done| if done { Flow::Goto(next) } else { BAIL };
        if let (Some(key), false) = (self.named_key(&target.key), define) {
            return Box::new(move |vm, frame| {
                let (object, value) = (object.get(vm, frame), get!(value, vm, frame));
                flow(vm.heap.set_named(object, key, value))
            });
        }
        let key = self.operand(&target.key);
        Box::new(move |vm, frame| {
            let (object, key, value) = (object.get(vm, frame), key.get(vm, frame), get!(value, vm, frame));
            flow(match key.as_u32() {
                Some(index) if !define => vm.heap.set_index(object, index, value),
                _ => vm.heap.primitive_key(key).is_some_and(|key| match define {
                    true => object.as_object().is_some_and(|object| vm.heap.add_known(object, key, value)),
                    false => vm.heap.set(object, key, value),
                }),
            })
        })
    }

    fn branch(&mut self, test: &Expr, yes: Label, no: Label) -> Node {
        if let Expr::Binary { op, operands, .. } = test {
            specialised!(BinaryOp: op, OP in [Lt LtEq Gt GtEq EqEqEq NotEqEq] => {
                let [left, right] = operands.each_ref().map(|operand| self.operand(operand));
                return Box::new(move |vm, frame| {
                    let (left, right) = (left.get(vm, frame), right.get(vm, frame));
                    match vm.heap.binary(OP, left, right) {
                        Value::TRUE => goto(yes),
                        Value::FALSE => Flow::Goto(no),
                        _ => BAIL,
                    }
                });
            }, _ => {});
        }
        let test = self.operand(test);
        Box::new(move |vm, frame| {
            let test = get!(test, vm, frame);
            if vm.heap.is_truthy(test) { goto(yes) } else { Flow::Goto(no) }
        })
    }

    fn next(&mut self, cursor: CursorSlots, to: Place, mut next: Label, done: Label) -> Node {
        let (temporary, mut target) = (self.location(to), self.location(to));
        // A loop's variable can take the value at once.
        let following = &self.function.steps[next];
        if let (&Op::Set { to: variable, value: Expr::Read(from), checked: false }, true) =
            (&following.op, next != done)
            && from == to
        {
            (target, next) = (self.location(variable), self.thread(following.next));
        }
        Box::new(move |vm, frame| {
            let mut state = cursor.load(frame);
            let Some(value) = vm.heap.advance(&mut state) else { return BAIL };
            cursor.store(frame, state);
            let (to, next) = if value.is_some() { (target, next) } else { (temporary, done) };
            to.write(vm, frame, value.unwrap_or_default());
            Flow::Goto(next)
        })
    }

    fn call(&mut self, call: &Call, at: u32, next: Label) -> Node {
        self.nodes += 10;
        let returned = matches!(self.function.steps[next].op, Op::Return(Expr::Read(place @ Place::Slot(slot)))
            if place == call.to && !self.function.slots[slot as usize].boxed);
        let site = Site { code: self.id, offset: at };
        let calling =
            Calling { site, direct: call.direct, to: self.location(call.to), next: (!returned).then_some(next) };
        match &call.callee {
            Callee::Method(member) if let Some(key) = self.named_key(&member.key) => {
                let object = self.operand(&member.object);
                self.with_arguments(&call.args, calling, move |vm, frame| {
                    let this = object.get(vm, frame);
                    (vm.heap.get_named(this, key), this)
                })
            }
            Callee::Function { function, this: Expr::Const(Value::UNDEFINED) } => {
                let function = self.operand(function);
                self.with_arguments(&call.args, calling, move |vm, frame| (function.get(vm, frame), Value::UNDEFINED))
            }
            Callee::Function { function, this } => {
                let (function, this) = (self.operand(function), self.operand(this));
                self.with_arguments(&call.args, calling, move |vm, frame| match this.get(vm, frame) {
                    this if this.is_marker() || vm.heap.is_tool_promise(this) => (Value::EMPTY, this),
                    this => (function.get(vm, frame), this),
                })
            }
            Callee::Method(member) => {
                let (object, key, args) =
                    (self.operand(&member.object), self.operand(&member.key), self.list(&call.args));
                Box::new(move |vm, frame| {
                    let (this, key) = (object.get(vm, frame), key.get(vm, frame));
                    let function = vm.heap.primitive_key(key).map_or(Value::EMPTY, |key| vm.heap.get(this, key));
                    args.get(vm, frame)
                        .map_or(BAIL, |values| calling.call(vm, frame, function, &Args::new(this, &values)))
                })
            }
            Callee::New { constructor, new_target } => {
                let (new_target, args) =
                    (new_target.as_ref().map(|target| self.operand(target)), self.list(&call.args));
                let constructor = self.operand(constructor);
                Box::new(move |vm, frame| {
                    let constructor = constructor.get(vm, frame);
                    let new_target = new_target.as_ref().map_or(constructor, |target| target.get(vm, frame));
                    let Some(values) = args.get(vm, frame).filter(|_| vm.is_constructor(constructor)) else {
                        return BAIL;
                    };
                    calling.call(vm, frame, constructor, &Args { this: Value::UNDEFINED, values: &values, new_target })
                })
            }
        }
    }

    /// `callee` gives the function and its `this`.
    fn with_arguments<C>(&mut self, args: &[Element], calling: Calling, callee: C) -> Node
    where
        C: Fn(&mut Vm, &[Value]) -> (Value, Value) + Send + Sync + 'static,
    {
        if args.len() > 4 || args.iter().any(|arg| !matches!(arg, Element::One(_))) {
            let args = self.list(args);
            return Box::new(move |vm, frame| {
                let (function, this) = callee(vm, frame);
                args.get(vm, frame).map_or(BAIL, |values| calling.call(vm, frame, function, &Args::new(this, &values)))
            });
        }
        let args: Box<[Operand]> = args.iter().filter_map(Element::expr).map(|arg| self.operand(arg)).collect();
        Box::new(move |vm, frame| {
            let (function, this) = callee(vm, frame);
            let mut values = [Value::UNDEFINED; 4];
            for (value, arg) in values.iter_mut().zip(&args) {
                *value = get!(arg, vm, frame);
            }
            calling.call(vm, frame, function, &Args::new(this, &values[..args.len().min(4)]))
        })
    }
}

/// Keeps a choice of steps a branch, which the processor predicts, instead of a move that it would have to wait for.
#[inline(always)]
fn goto(label: Label) -> Flow {
    Flow::Goto(std::hint::black_box(label))
}
