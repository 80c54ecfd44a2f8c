//! Source text to a machine that runs, stops and is saved.
//!
//! The machine has no I/O, clock or randomness of its own: it hands out [`Request`]s and is told their results.
//! What a script does is a function of its [`Setup`], its units and the order of those results, and of nothing else.

mod builtins;
mod exec;
mod heap;
mod host;
mod ir;
mod json;
mod lower;
mod machine;
mod namespaces;
mod program;
mod realm;
mod scout;
mod snapshot;
mod vm;

pub use host::*;
pub use machine::Machine;
pub use planscript_syntax::{Diagnostic, Segment, Severity, SourceMap};
pub use realm::{is_builtin_member, is_global};
pub use scout::{Guess, Scout};
pub use snapshot::seal;
