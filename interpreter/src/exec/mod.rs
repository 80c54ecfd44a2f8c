//! Running a function. Each step and expression is linked to a boxed node that is specialised on its operands.
//!
//! Nodes are only the fast path. One that meets a getter, a conversion hook or an error bails out before it has changed
//! anything, and [`slow`] does that step again with the log, so that it too can pause.

mod expression;
mod scout;
mod slow;
mod step;

use std::sync::Arc;

use expression::{Linker, Operand};

use crate::heap::Value;
use crate::ir::{CodeId, Function, Label, Op, Place, Role, Site, Slot};
use crate::vm::{Abrupt, Frame, Paused, Phase, Result, Vm};

/// A function, linked to one machine's heap.
pub(crate) struct Code {
    id: CodeId,
    pub function: Arc<Function>,
    steps: Box<[Linked]>,
    pub entry: Label,
    pub parameters: usize,
    pub captures: Box<[Slot]>,
    /// A call only has to put `this`, the arguments and the captures in a small frame.
    pub is_simple: bool,
    /// The whole function is this one expression, at this cost.
    result: Option<(Operand, i64)>,
}

struct Linked {
    run: step::Node,
    fuel: i64,
}

/// What comes after a step.
#[derive(Clone, Copy)]
enum Flow {
    Goto(Label),
    Return(Value),
    Stop(Abrupt),
}

impl Code {
    pub const SMALL_FRAME: usize = 16;

    fn link(id: CodeId, function: Arc<Function>, vm: &mut Vm) -> Self {
        let mut linker = Linker { heap: &mut vm.heap, program: vm.program, function: &function, id, nodes: 0 };
        let entry = linker.thread(0);
        let result = match &function.steps[entry].op {
            Op::Return(value) => Some((linker.operand(value), linker.take_fuel())),
            _ => None,
        };
        let steps =
            (0..function.steps.len()).map(|step| Linked { run: linker.step(step), fuel: linker.take_fuel() }).collect();
        let is_class = matches!(function.role, Role::BaseConstructor | Role::DerivedConstructor);
        Self {
            id,
            steps,
            entry,
            parameters: function.parameters as usize,
            captures: function.captures.iter().map(|&(_, own)| own).collect(),
            is_simple: function.slots.len() <= Self::SMALL_FRAME && function.extras.is_empty() && !is_class,
            result,
            function,
        }
    }

    fn site(&self, offset: u32) -> Site {
        Site { code: self.id, offset }
    }

    fn pause(&self, step: Label, frame: &[Value]) -> Paused {
        Paused { code: self.id, step, slots: frame[..self.function.slots.len()].to_vec() }
    }

    pub fn is_pure(&self) -> bool {
        self.result.is_some()
    }

    /// The result of a function that is one pure expression, unless that bails out or it is time to poll.
    #[inline(always)]
    pub fn evaluate(&self, vm: &mut Vm, frame: &[Value]) -> Option<Value> {
        let (result, fuel) = self.result.as_ref().filter(|_| vm.heap.fuel >= 0)?;
        vm.heap.fuel -= fuel;
        Some(result.get(vm, frame)).filter(|value| !value.is_marker())
    }
}

impl<'p> Vm<'p> {
    #[inline(always)]
    pub fn code(&mut self, id: CodeId) -> Result<&'p Code> {
        let Some(entry) = self.program.entry(id) else { return Err(self.broken()) };
        Ok(entry.code.get_or_init(|| Arc::new(Code::link(id, entry.function.clone(), self))))
    }

    #[inline(never)]
    pub fn execute(&mut self, code: &'p Code, frame: &mut [Value], mut at: Label) -> Result {
        loop {
            if self.heap.fuel < 0 {
                self.poll_before(code, at, frame)?;
            }
            let step = &code.steps[at];
            self.heap.fuel -= step.fuel;
            at = match (step.run)(self, frame) {
                Flow::Goto(next) => next,
                Flow::Return(value) => return Ok(value),
                Flow::Stop(abrupt) => match self.recover(code, at, frame, abrupt) {
                    Flow::Goto(next) => next,
                    Flow::Return(value) => return Ok(value),
                    Flow::Stop(abrupt) => return Err(abrupt),
                },
            };
        }
    }

    #[cold]
    fn poll_before(&mut self, code: &Code, at: Label, frame: &[Value]) -> Result<()> {
        self.set_site(code.site(code.function.steps[at].at));
        self.poll().map_err(|abrupt| match abrupt {
            Abrupt::SUSPEND => self.leave(Frame::Script(code.pause(at, frame), Phase::Before)),
            _ => abrupt,
        })
    }

    #[inline(never)]
    fn recover(&mut self, code: &Code, at: Label, frame: &mut [Value], abrupt: Abrupt) -> Flow {
        match abrupt {
            Abrupt::BAIL => self.run_slowly(code, at, frame),
            Abrupt::SUSPEND => Flow::Stop(self.leave(Frame::Script(code.pause(at, frame), Phase::Waiting))),
            Abrupt::UNKNOWN => self.pass_unknown(code, at, frame),
            _ => match (abrupt.thrown(), code.function.steps[at].handler) {
                (Some(exception), Some((slot, handler))) => {
                    frame[slot as usize] = exception;
                    Flow::Goto(handler)
                }
                _ => Flow::Stop(abrupt),
            },
        }
    }

    fn run_slowly(&mut self, code: &Code, at: Label, frame: &mut [Value]) -> Flow {
        let mut kept = Vec::new();
        match self.logged(|vm| slow::step(vm, code, at, frame), |_, log| kept = log) {
            Ok(flow) => flow,
            Err(Abrupt::SUSPEND) => Flow::Stop(self.leave(Frame::Script(code.pause(at, frame), Phase::Again(kept)))),
            Err(abrupt) => self.recover(code, at, frame, abrupt),
        }
    }

    pub fn resume_script(
        &mut self,
        Paused { code, step: at, mut slots }: Paused,
        phase: Phase,
        input: Result,
    ) -> Result {
        let code = self.code(code)?;
        let Some(step) = code.function.steps.get(at).filter(|_| slots.len() == code.function.slots.len()) else {
            return Err(self.broken());
        };
        self.nested(|vm| {
            let flow = match (phase, input) {
                (Phase::Before, _) => Flow::Goto(at),
                (Phase::Again(log), _) => {
                    vm.prepare_replay(log, input);
                    vm.run_slowly(code, at, &mut slots)
                }
                (_, Err(abrupt)) => vm.recover(code, at, &mut slots, abrupt),
                (phase, Ok(value)) => {
                    step.op.result().into_iter().for_each(|to| vm.write(&code.function, &mut slots, to, value));
                    Flow::Goto(step.op.alternative().filter(|_| matches!(phase, Phase::Returning)).unwrap_or(step.next))
                }
            };
            match flow {
                Flow::Goto(next) => vm.execute(code, &mut slots, next),
                Flow::Return(value) => Ok(value),
                Flow::Stop(abrupt) => Err(abrupt),
            }
        })
    }

    fn read(&self, function: &Function, frame: &[Value], place: Place) -> Value {
        Location::of(function, place).read(self, frame)
    }

    fn write(&mut self, function: &Function, frame: &mut [Value], place: Place, value: Value) {
        Location::of(function, place).write(self, frame, value);
    }
}

/// A place, once it is known whether its variable is boxed.
#[derive(Clone, Copy)]
enum Location {
    Slot(usize),
    Cell(usize),
    Global(usize),
}

impl Location {
    fn of(function: &Function, place: Place) -> Self {
        match place {
            Place::Slot(slot) if function.slots[slot as usize].boxed => Self::Cell(slot as usize),
            Place::Slot(slot) => Self::Slot(slot as usize),
            Place::Global(index) => Self::Global(index as usize),
        }
    }

    #[inline(always)]
    fn read(self, vm: &Vm, frame: &[Value]) -> Value {
        match self {
            Self::Slot(slot) => frame[slot],
            Self::Cell(slot) => vm.heap.cell(frame[slot].payload()),
            Self::Global(index) => vm.state.globals.get(index).copied().unwrap_or(Value::EMPTY),
        }
    }

    #[inline(always)]
    fn write(self, vm: &mut Vm, frame: &mut [Value], value: Value) {
        let place = match self {
            Self::Slot(slot) => return frame[slot] = value,
            Self::Cell(slot) => vm.heap.cell_mut(frame[slot].payload()),
            Self::Global(index) => vm.state.globals.get_mut(index),
        };
        if let Some(place) = place {
            *place = value;
        }
    }
}
