//! Suspended work as plain data.

use serde::{Deserialize, Serialize};

use super::{Abrupt, Args, Result, Vm};
use crate::builtins::{ArrayLoop, Sorting};
use crate::heap::{Marker, Trace, Value};
use crate::ir::{CodeId, Site};
use crate::program::Program;

/// Each is resumed with the outcome of the frame above it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Frame {
    Script(Paused, Phase),
    /// A call that is yet to start or, with a log, a native function to be run again.
    Call {
        callee: Value,
        this: Value,
        args: Vec<Value>,
        new_target: Value,
        log: Vec<Result>,
    },
    /// A constructor runs for this object.
    Construct(Value),
    /// This generator runs.
    Generator(Value),
    Loop(Box<ArrayLoop>),
    Sort(Box<Sorting>),
}

/// A script function at one of its steps.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Paused {
    pub code: CodeId,
    pub step: usize,
    pub slots: Vec<Value>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Phase {
    Before,
    /// The step waits for its value.
    Waiting,
    /// The step is a `yield` that the generator's `return()` ends.
    Returning,
    /// The step is to be run again on the slow path.
    Again(Vec<Result>),
}

impl Paused {
    pub fn site(&self, program: &Program) -> Option<Site> {
        Some(Site { code: self.code, offset: program.function(self.code)?.steps.get(self.step)?.at })
    }
}

impl Frame {
    pub fn call(callee: Value, this: Value, args: Vec<Value>) -> Self {
        Self::Call { callee, this, args, new_target: Value::UNDEFINED, log: Vec::new() }
    }

    pub(super) fn of(callee: Value, args: &Args, log: Vec<Result>) -> Self {
        Self::Call { callee, this: args.this, args: args.values.to_vec(), new_target: args.new_target, log }
    }
}

impl Vm<'_> {
    /// Leaves a frame behind while the machine unwinds.
    pub fn leave(&mut self, frame: Frame) -> Abrupt {
        self.work.unwound.push(frame);
        Abrupt::SUSPEND
    }

    pub(super) fn resume(&mut self, frame: Frame, input: Result) -> Result {
        match frame {
            Frame::Script(paused, phase) => self.resume_script(paused, phase, input),
            Frame::Call { callee, this, args, new_target, log } => {
                if !log.is_empty() {
                    self.prepare_replay(log, input);
                }
                self.dispatch(callee, &Args { this, values: &args, new_target })
            }
            Frame::Construct(object) => self.constructed(object, input),
            Frame::Generator(generator) => self.generator_stopped(generator, input),
            Frame::Loop(state) => state.resume(self, input?),
            Frame::Sort(state) => state.resume(self, input?),
        }
    }
}

impl Trace for Result {
    fn trace(&self, marker: &mut Marker) {
        self.unwrap_or_else(|abrupt| abrupt.0).trace(marker);
    }
}

impl Trace for Paused {
    fn trace(&self, marker: &mut Marker) {
        marker.count(size_of::<Frame>() + size_of_val(self.slots.as_slice()));
        self.slots.trace(marker);
    }
}

impl Trace for Frame {
    fn trace(&self, marker: &mut Marker) {
        match self {
            Self::Script(paused, phase) => {
                paused.trace(marker);
                if let Phase::Again(log) = phase {
                    log.trace(marker);
                }
            }
            Self::Call { callee, this, args, new_target, log } => {
                marker.count(size_of::<Self>() + size_of_val(args.as_slice()) + size_of_val(log.as_slice()));
                [*callee, *this, *new_target].trace(marker);
                args.trace(marker);
                log.trace(marker);
            }
            Self::Construct(value) | Self::Generator(value) => value.trace(marker),
            Self::Loop(state) => state.trace(marker),
            Self::Sort(state) => state.trace(marker),
        }
    }
}
