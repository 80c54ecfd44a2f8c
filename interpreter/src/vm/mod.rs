//! The running machine: calls, the language's operations on objects, promises, and the one way to stop.
//!
//! Anything that may run script code can be suspended, and is then done again from its start: see [`log`].

mod call;
mod convert;
mod define;
mod driver;
mod errors;
mod frame;
mod fuel;
mod generator;
mod iterate;
mod log;
mod objects;
pub(crate) mod operators;
mod promise;
mod shortcut;
mod state;
mod tools;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};

pub(crate) use call::{Args, Callback, NativeFn};
pub(crate) use convert::{Hint, to_int32};
pub(crate) use define::Descriptor;
pub(crate) use frame::{Frame, Paused, Phase};
pub(crate) use generator::{Coroutine, Resume};
pub(crate) use iterate::{Cursor, Walk};
pub(crate) use promise::{Promise, Reaction};
pub(crate) use state::State;
pub(crate) use tools::call_tool;

use crate::Setup;
use crate::builtins::Caches;
use crate::heap::{Heap, Value};
use crate::ir::Site;
use crate::program::Program;

/// Why something gave no value: an exception, or one of the constants here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Abrupt(Value);

impl Abrupt {
    /// The machine is unwinding, and leaves its frames as data.
    pub const SUSPEND: Self = Self(Value::marker(2));
    /// The run has failed, as [`State::ending`] says.
    pub const FATAL: Self = Self(Value::marker(3));
    /// A scout would have to look into a value that it does not know.
    pub const UNKNOWN: Self = Self(Value::marker(4));
    /// A step's fast path gave up before changing anything.
    pub const BAIL: Self = Self(Value::marker(5));

    pub const fn throw(value: Value) -> Self {
        Self(value)
    }

    /// The exception. Anything else must be passed on as it is.
    pub fn thrown(self) -> Option<Value> {
        (!self.0.is_marker() || self.0 == Value::UNKNOWN).then_some(self.0)
    }
}

pub(crate) type Result<T = Value> = std::result::Result<T, Abrupt>;

/// How deep calls nest on the native stack before the machine unwinds it and goes on.
const NATIVE_DEPTH: usize = if cfg!(debug_assertions) { 32 } else { 128 };

pub(crate) struct Vm<'p> {
    pub program: &'p Program,
    pub heap: Heap,
    pub state: State,
    pub work: Work,
}

/// What a snapshot does not need.
pub(crate) struct Work {
    pub setup: Arc<Setup>,
    pub zone: planscript_intl::Zone,
    pub locale: planscript_intl::Locale,
    pub caches: Caches,
    pub interrupt: Option<Arc<AtomicBool>>,
    pub slice: u64,
    pub always_collect: bool,
    /// This machine is a scout.
    pub scouting: bool,
    /// The host has been told that this run may take long.
    patient: bool,
    slice_end: u64,
    depth: usize,
    deepest: usize,
    /// Where each script function on the native stack is.
    sites: Box<[Site; 256]>,
    log: Vec<Result>,
    /// Entries still to be replayed, the next one last.
    replay: Vec<Result>,
    /// Frames left by the unwinding so far, innermost first.
    unwound: Vec<Frame>,
}

impl Work {
    pub fn new(setup: Arc<Setup>, zone: planscript_intl::Zone, locale: planscript_intl::Locale) -> Self {
        Self {
            setup,
            zone,
            locale,
            caches: Caches::default(),
            interrupt: None,
            slice: 1_000_000,
            always_collect: false,
            scouting: false,
            patient: false,
            slice_end: 0,
            depth: 0,
            deepest: NATIVE_DEPTH,
            sites: Box::new([Site::NOWHERE; 256]),
            log: Vec::new(),
            replay: Vec::new(),
            unwound: Vec::new(),
        }
    }
}

impl Vm<'_> {
    /// A new string.
    pub fn string(&mut self, text: &str) -> Value {
        self.heap.new_str(text).value()
    }

    /// A function of the built-ins that scripts cannot name: an intrinsic, or one of a library script.
    pub fn hidden(&self, name: &str) -> Value {
        crate::realm::realm().hidden(name).unwrap_or(Value::UNDEFINED)
    }
}
