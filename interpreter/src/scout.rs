//! A copy of a machine that runs ahead, to find the reads that can start early.

use crate::vm::Work;
use crate::{Call, CallId, Machine, Reply, Request, Stop};

/// How many slices of fuel a scout may spend in all, and between two calls.
const SLICES: u32 = 200;
const SLICES_BETWEEN_CALLS: u32 = 10;

/// A copy of a machine that guesses which calls come next. Nothing it does reaches the real machine. It is `Send`.
pub struct Scout {
    machine: Machine,
    last: CallId,
    slices: u32,
}

/// A call that a scout has met.
#[derive(Clone, Debug, PartialEq)]
pub enum Guess {
    /// The script will make this call if nothing before it fails. Its `id` means nothing.
    Call(Call),
    /// The script may call this tool here, but that or the arguments hang on a result that is unknown.
    Perhaps { tool: usize },
}

impl Machine {
    /// After [`Stop::Waiting`]: a copy that runs ahead, with "unknown" for the result of every outstanding call.
    pub fn scout(&self) -> Scout {
        let parts = self.parts.as_ref().map(|(heap, state, work)| {
            let mut work = Work::new(self.setup.clone(), work.zone.clone(), work.locale);
            work.scouting = true;
            (heap.clone(), state.clone(), work)
        });
        let mut machine =
            Self { program: self.program.clone(), setup: self.setup.clone(), input_names: Vec::new(), parts };
        machine.take_requests();
        Scout { machine, last: 0, slices: 0 }
    }
}

impl Scout {
    /// Runs on to the next call, and gives `None` once it cannot see further or has spent a bounded amount of fuel.
    /// The host should stop asking at the first call that is not a plain read.
    pub fn next_call(&mut self) -> Option<Guess> {
        let last_slice = SLICES.min(self.slices + SLICES_BETWEEN_CALLS);
        loop {
            if let Some(request) =
                self.machine.with_vm(|vm| (!vm.state.requests.is_empty()).then(|| vm.state.requests.remove(0)))?
            {
                let Request::Call(call) = request else { return self.give_up() };
                self.last = call.id;
                return Some(if call.args.is_empty() { Guess::Perhaps { tool: call.tool } } else { Guess::Call(call) });
            }
            let assumed = self.machine.with_vm(|vm| vm.assume_results())?;
            let stop = self.machine.run();
            self.slices += u32::from(stop == Stop::Yielded);
            let stuck = match stop {
                Stop::Yielded => self.slices >= last_slice || self.machine.with_vm(|vm| vm.wants_patience())?,
                Stop::Waiting => !assumed,
                Stop::Completed(_) | Stop::Failed(_) => true,
            };
            if stuck && self.machine.with_vm(|vm| vm.state.requests.is_empty())? {
                return self.give_up();
            }
        }
    }

    fn give_up(&mut self) -> Option<Guess> {
        self.machine.parts = None;
        None
    }

    /// Gives the last guess the result that the real call will have. Without this its result is unknown.
    pub fn answer(&mut self, reply: &Reply) {
        self.machine.deliver(self.last, reply, 0);
    }
}
