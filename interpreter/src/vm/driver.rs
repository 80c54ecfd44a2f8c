//! The outermost loop: suspended frames first, then microtasks, then one result from the host at a time.

use super::state::Progress;
use super::{Abrupt, Frame, NATIVE_DEPTH, Result, Vm};
use crate::Stop;
use crate::heap::Value;
use crate::ir::CodeId;

impl Vm<'_> {
    /// Makes `code` the running unit, and drops what the one before left pending.
    pub fn begin(&mut self, code: CodeId, result: Option<u32>, asynchronous: bool) {
        let promise = self.new_promise();
        let body = self.heap.new_closure(code, crate::heap::Captures::NONE);
        let state = &mut self.state;
        state.stack = vec![Frame::call(body, Value::UNDEFINED, vec![promise])];
        (state.script_frames, state.blocked_on, state.ending) = (0, None, None);
        state.jobs.clear();
        state.parked.clear();
        state.outstanding.clear();
        state.inbox.clear();
        state.rejected.clear();
        state.unit = Progress { promise, writing_output: false, result, asynchronous };
    }

    pub fn run(&mut self) -> Stop {
        self.work.slice_end = self.fuel_used().saturating_add(self.work.slice);
        self.refuel();
        let stop = loop {
            match self.state.ending.clone().map_or_else(|| self.turn(), |ending| Ok(Some(ending))) {
                Ok(Some(stop)) => break stop,
                Ok(None) | Err(Abrupt::FATAL) => {}
                Err(_) => _ = self.broken(),
            }
        };
        self.work.patient = stop == Stop::Yielded;
        if self.work.always_collect {
            self.collect();
        }
        stop
    }

    fn turn(&mut self) -> Result<Option<Stop>> {
        if let Some(id) = self.state.blocked_on {
            let Some(result) = self.take_result(id) else { return Ok(Some(Stop::Waiting)) };
            (self.state.input, self.state.blocked_on) = (result, None);
        }
        if self.heap.fuel < 0 || self.slice_is_over() {
            self.check_limits()?;
            if self.heap.wants_collection() && self.collect() && self.heap.bytes() > self.heap.limit {
                return Err(self.out_of_memory());
            }
            if self.slice_is_over() {
                return Ok(Some(Stop::Yielded));
            }
            self.refuel();
        }
        if let Some(frame) = self.state.stack.pop() {
            self.state.script_frames = self.state.script_frames.saturating_sub(scripts(std::slice::from_ref(&frame)));
            let input = self.state.input;
            self.advance(frame, input)?;
        } else if let Some(result) = self.state.parked.last().and_then(|(promise, _)| self.heap.settled(*promise)) {
            self.state.stack = self.state.parked.pop().map(|(_, stack)| stack).unwrap_or_default();
            self.state.input = result;
        } else if let Some((frame, input)) = self.state.jobs.pop_front() {
            self.heap.spend(40);
            self.advance(frame, input)?;
        } else if let Some(Err(abrupt)) = self.heap.settled(self.state.unit.promise) {
            self.uncaught(abrupt.0);
        } else if let Some(id) = self.state.inbox.pop_front() {
            self.take_result(id);
        } else if !self.state.outstanding.is_empty() || self.work.scouting {
            return Ok(Some(Stop::Waiting));
        } else {
            self.finish()?;
        }
        Ok(None)
    }

    /// Resumes a frame, and puts what comes of it on the stack.
    fn advance(&mut self, frame: Frame, input: Result) -> Result<()> {
        let most = self.work.setup.limits.call_depth;
        self.work.deepest = NATIVE_DEPTH.min(most.saturating_sub(self.state.script_frames)).max(1);
        let parked = self.state.parked.len();
        let outcome = self.resume(frame, input);
        self.work.replay.clear();
        self.state.input = outcome;
        match outcome {
            Err(Abrupt::SUSPEND) => {
                self.state.input = Ok(Value::UNDEFINED);
                self.state.script_frames += scripts(&self.work.unwound);
                let calling = matches!(self.work.unwound.first(), Some(Frame::Call { log, .. }) if log.is_empty());
                self.state.stack.extend(self.work.unwound.drain(..).rev());
                // Built-ins that call one another without end leave no script frames.
                if self.state.script_frames + usize::from(calling) > most || self.state.stack.len() / 8 > most {
                    return Err(self.limit(format!("Calls are nested deeper than the limit of {most}")));
                }
                if let Some((_, stack)) = self.state.parked.get_mut(parked) {
                    *stack = std::mem::take(&mut self.state.stack);
                }
            }
            Err(Abrupt::UNKNOWN) => self.state.input = Ok(Value::UNKNOWN),
            Err(abrupt) => match abrupt.thrown() {
                Some(thrown) if self.state.stack.is_empty() => self.uncaught(thrown),
                Some(_) => {}
                None => return Err(abrupt),
            },
            Ok(_) => {}
        }
        Ok(())
    }

    /// With all work done: first has the output written, then ends with it.
    fn finish(&mut self) -> Result<()> {
        if let Some((_, _, reason)) = self.state.rejected.next(0) {
            self.uncaught(reason);
            return Ok(());
        }
        let unit = self.state.unit.clone();
        let Some(Ok(value)) = self.heap.settled(unit.promise) else {
            return Err(self.fail("Error", "The script waits for a promise that nothing will ever settle".into()));
        };
        let result = unit.result.and_then(|index| self.state.globals.get(index as usize));
        let value = match result {
            Some(result) if value.is_undefined() && !unit.writing_output => result.or_undefined(),
            _ => value,
        };
        let json = match value.as_string() {
            Some(json) if unit.writing_output => self.heap.text(json).to_string(),
            _ => match self.plain_json(value) {
                Ok(Some(json)) if json.is_empty() => "null".into(),
                Ok(Some(json)) => json,
                Err(Abrupt::FATAL) => return Err(Abrupt::FATAL),
                // The output is a promise, or writing it takes script code.
                _ => {
                    let promise = self.new_promise();
                    self.state.stack.push(Frame::call(
                        self.hidden("writeOutput"),
                        Value::UNDEFINED,
                        vec![value, promise],
                    ));
                    self.state.unit = Progress { promise, writing_output: true, ..unit };
                    return Ok(());
                }
            },
        };
        self.check_output_size("The output", &json)?;
        self.state.ending = Some(Stop::Completed(json));
        Ok(())
    }

    pub(super) fn check_output_size(&mut self, what: &str, json: &str) -> Result<()> {
        let most = self.work.setup.limits.output_bytes;
        if json.len() <= most {
            return Ok(());
        }
        Err(self.limit(format!("{what} would be more JSON than the limit of {most} bytes")))
    }

    /// False if the heap is damaged.
    pub fn collect(&mut self) -> bool {
        self.heap.collect(&self.state)
    }
}

fn scripts(frames: &[Frame]) -> usize {
    frames.iter().filter(|frame| matches!(frame, Frame::Script(..))).count()
}
