//! The machine as its host sees it.
#![allow(unused_variables, clippy::todo)]

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::{Call, CallId, Diagnostic, MachineError, Reply, Request, Setup, Stop, Unit, Variable};

/// A program with all its state. It is `Send`.
pub struct Machine {}

impl Machine {
    pub fn new(setup: Arc<Setup>) -> Result<Self, MachineError> {
        todo!()
    }

    /// Compiles a unit and makes it the one that runs. Work that an earlier unit left pending is dropped, its
    /// variables stay. A unit that is refused changes nothing.
    pub fn start(&mut self, unit: &Unit) -> Result<(), Vec<Diagnostic>> {
        todo!()
    }

    /// Runs until there is a reason to stop. Once the unit has ended, it gives that ending again.
    pub fn run(&mut self) -> Stop {
        todo!()
    }

    /// The requests made since the last time. A snapshot holds only those not yet taken.
    pub fn take_requests(&mut self) -> Vec<Request> {
        todo!()
    }

    /// The lines logged since the last time. A snapshot holds only those not yet taken.
    pub fn take_logs(&mut self) -> Vec<String> {
        todo!()
    }

    /// Hands over the result of a call or timer, which arrived at the time `now`. Call it only after
    /// [`Stop::Waiting`], any number of times before the next `run`: only the order of deliveries counts.
    /// The machine queues them and takes one at a time, so a result may be delivered while another call blocks.
    /// An id that is not outstanding is ignored.
    pub fn deliver(&mut self, id: CallId, reply: &Reply, now: i64) {
        todo!()
    }

    /// The call that blocks the whole machine, if the script made it directly.
    pub fn blocked_on(&self) -> Option<CallId> {
        todo!()
    }

    /// Fuel spent so far: a measure of what replaying would cost.
    pub fn fuel_used(&self) -> u64 {
        todo!()
    }

    /// Roughly the bytes of script data: a measure of what saving or scouting would cost.
    pub fn heap_bytes(&self) -> usize {
        todo!()
    }

    /// Once another thread sets this flag, even a long built-in soon ends the run with a failure named `Interrupted`.
    /// The machine is of no further use then.
    pub fn set_interrupt(&mut self, flag: Arc<AtomicBool>) {
        todo!()
    }

    /// Sets the fuel of one `run`, and whether garbage is collected at every stop. Neither changes what a script does.
    pub fn set_pace(&mut self, slice: u64, always_collect: bool) {
        todo!()
    }

    /// The top-level variables that have been initialised, inputs included and tools not.
    pub fn variables(&mut self) -> Vec<Variable> {
        todo!()
    }

    /// A snapshot, with a version and a checksum. It can be taken at any stop.
    pub fn save(&mut self) -> Vec<u8> {
        todo!()
    }

    /// The machine that was saved. `units` are those that had been started by then.
    pub fn restore(setup: Arc<Setup>, units: &[Unit], snapshot: &[u8]) -> Result<Self, MachineError> {
        todo!()
    }

    /// After [`Stop::Waiting`]: a copy that runs ahead, with "unknown" for the result of every outstanding call.
    pub fn scout(&self) -> Scout {
        todo!()
    }
}

/// A copy of a machine that guesses which calls come next. Nothing it does reaches the real machine. It is `Send`.
pub struct Scout {}

impl Scout {
    /// Runs on to the next call, and gives `None` once it cannot see further or has spent a bounded amount of fuel.
    /// The host should stop asking at the first call that is not a plain read.
    pub fn next_call(&mut self) -> Option<Guess> {
        todo!()
    }

    /// Gives the last guess the result that the real call will have. Without this its result is unknown.
    pub fn answer(&mut self, reply: &Reply) {
        todo!()
    }
}

/// A call that a scout has met.
#[derive(Clone, Debug, PartialEq)]
pub enum Guess {
    /// The script will make this call if nothing before it fails. Its `id` means nothing.
    Call(Call),
    /// The script may call this tool here, but that or the arguments hang on a result that is unknown.
    Perhaps { tool: usize },
}
