//! Everything outside the heap that a snapshot holds.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::{Frame, Result};
use crate::heap::{Marker, Table, Trace, Value};
use crate::ir::Site;
use crate::{CallId, Request, Setup, Stop};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct State {
    pub globals: Vec<Value>,
    /// Suspended frames, innermost last.
    pub(super) stack: Vec<Frame>,
    /// How many of those are script functions.
    pub(super) script_frames: usize,
    /// What the innermost frame is resumed with.
    pub(super) input: Result,
    /// The microtasks, each a frame and its input.
    pub(super) jobs: VecDeque<(Frame, Result)>,
    /// The call that the stack waits for.
    pub blocked_on: Option<CallId>,
    /// Stacks that wait for the promise of a tool that is a script, which needs the jobs to run.
    pub(super) parked: Vec<(Value, Vec<Frame>)>,
    pub(super) outstanding: BTreeMap<CallId, Outstanding>,
    /// The calls whose results have arrived, in that order.
    pub(super) inbox: VecDeque<CallId>,
    pub(super) calls_made: u64,
    pub requests: Vec<Request>,
    pub logs: Vec<String>,
    pub(super) log_bytes: usize,
    /// Promises that were rejected while nothing handled them.
    pub(super) rejected: Table,
    pub(super) last_thrown: (Value, Box<[Site]>),
    /// The symbols of `Symbol.for`.
    pub symbols: Table,
    /// What built-ins keep for the whole run, such as the counters of `console.count`.
    pub notes: Table,
    /// Milliseconds since 1970, as of the last result that was taken.
    pub now: i64,
    random: [u64; 2],
    pub(super) fuel_granted: u64,
    pub(super) unit: Progress,
    pub ending: Option<Stop>,
}

/// How far the running unit has come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// The promise of its body or, once that is done, of its output.
    pub promise: Value,
    pub writing_output: bool,
    /// Its variable `result`.
    pub result: Option<u32>,
    /// Tools that are called by built-ins, as `map` does, give promises.
    pub asynchronous: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Outstanding {
    pub waiter: Waiter,
    pub sites: Box<[Site]>,
    /// The result and its time.
    pub arrived: Option<(Result, i64)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Waiter {
    Stack,
    Promise(Value),
    /// The callback, then its arguments.
    Timer(Vec<Value>),
}

impl State {
    pub fn new(setup: &Setup) -> Self {
        Self {
            globals: Vec::new(),
            stack: Vec::new(),
            script_frames: 0,
            input: Ok(Value::UNDEFINED),
            jobs: VecDeque::new(),
            blocked_on: None,
            parked: Vec::new(),
            outstanding: BTreeMap::new(),
            inbox: VecDeque::new(),
            calls_made: 0,
            requests: Vec::new(),
            logs: Vec::new(),
            log_bytes: 0,
            rejected: Table::default(),
            last_thrown: (Value::EMPTY, Box::default()),
            symbols: Table::default(),
            notes: Table::default(),
            now: setup.now,
            random: setup.seed,
            fuel_granted: 0,
            unit: Progress::default(),
            ending: Some(Stop::Completed("null".into())),
        }
    }

    pub fn fuel_used(&self, heap: &crate::heap::Heap) -> u64 {
        self.fuel_granted.wrapping_sub(heap.fuel as u64)
    }

    /// 64 random bits: two SplitMix64 streams, one for each half of the seed.
    pub fn random(&mut self) -> u64 {
        let steps = [0x9E37_79B9_7F4A_7C15_u64, 0xD1B5_4A32_D192_ED03];
        self.random.iter_mut().zip(steps).fold(0, |bits, (stream, step)| {
            *stream = stream.wrapping_add(step);
            let mixed = (*stream ^ *stream >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
            let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
            bits ^ mixed ^ mixed >> 31
        })
    }
}

impl Trace for State {
    fn trace(&self, marker: &mut Marker) {
        self.globals.trace(marker);
        self.stack.trace(marker);
        self.input.trace(marker);
        for (frame, input) in &self.jobs {
            frame.trace(marker);
            input.trace(marker);
        }
        for (promise, stack) in &self.parked {
            promise.trace(marker);
            stack.trace(marker);
        }
        for call in self.outstanding.values() {
            match &call.waiter {
                Waiter::Stack => {}
                Waiter::Promise(promise) => promise.trace(marker),
                Waiter::Timer(values) => values.trace(marker),
            }
            call.arrived.iter().for_each(|(result, _)| result.trace(marker));
        }
        for table in [&self.rejected, &self.symbols, &self.notes] {
            table.iter().for_each(|entry| <[Value; 2]>::from(entry).trace(marker));
        }
        [self.last_thrown.0, self.unit.promise].trace(marker);
    }
}
