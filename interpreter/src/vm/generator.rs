//! A generator is a paused frame that an object keeps.

use serde::{Deserialize, Serialize};

use super::{Abrupt, Frame, Paused, Phase, Result, Vm};
use crate::heap::{Heap, Kind, Marker, Trace, Value};
use crate::ir::Pause;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Coroutine {
    /// `None` while it runs, and once it has ended.
    pub paused: Option<(Paused, Pause)>,
    pub ended: bool,
    /// For an async generator, the array of requests that wait their turn. Undefined for any other.
    pub queue: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Resume {
    Next,
    Throw,
    Return,
}

impl Trace for Coroutine {
    fn trace(&self, marker: &mut Marker) {
        self.paused.iter().for_each(|(paused, _)| paused.trace(marker));
        self.queue.trace(marker);
    }
}

impl Heap {
    #[inline]
    pub fn park(&mut self, generator: Value, paused: Paused, pause: Pause) {
        if let Some(coroutine) = self.coroutine(generator) {
            coroutine.paused = Some((paused, pause));
        }
    }

    pub fn coroutine(&mut self, generator: Value) -> Option<&mut Coroutine> {
        match self.kind_mut(generator)? {
            Kind::Generator(coroutine) => Some(coroutine),
            _ => None,
        }
    }
}

impl Vm<'_> {
    /// Runs a generator to its next pause. Gives the value, and the pause unless the generator has ended.
    /// The pause is not logged.
    pub fn step_generator(&mut self, generator: Value, how: Resume, value: Value) -> Result<(Value, Option<Pause>)> {
        let value = self.hook(|vm| vm.resume_generator(generator, how, value))?;
        let paused = self.heap.coroutine(generator).and_then(|coroutine| coroutine.paused.as_ref());
        Ok((value, paused.map(|&(_, pause)| pause)))
    }

    fn resume_generator(&mut self, generator: Value, how: Resume, value: Value) -> Result {
        let Some(coroutine) = self.heap.coroutine(generator) else {
            return Err(self.wrong(generator, "is not a generator"));
        };
        let input = if how == Resume::Throw { Err(Abrupt::throw(value)) } else { Ok(value) };
        match coroutine.paused.take() {
            None if !coroutine.ended => Err(self.type_error("Generator is already running")),
            None if how == Resume::Next => Ok(Value::UNDEFINED),
            None => input,
            Some((paused, _)) => {
                let phase = if how == Resume::Return { Phase::Returning } else { Phase::Waiting };
                let result = self.resume_script(paused, phase, input);
                self.generator_stopped(generator, result)
            }
        }
    }

    pub(super) fn generator_stopped(&mut self, generator: Value, result: Result) -> Result {
        if result == Err(Abrupt::SUSPEND) {
            return Err(self.leave(Frame::Generator(generator)));
        }
        if let Some(coroutine) = self.heap.coroutine(generator) {
            coroutine.ended = coroutine.paused.is_none();
        }
        result
    }
}
