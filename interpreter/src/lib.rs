//! Source text to a machine that runs, stops and is saved.
//!
//! The machine has no I/O, clock or randomness of its own: it hands out [`Request`]s and is told their results.
//! What a script does is a function of its [`Setup`], its units and the order of those results, and of nothing else.

mod host;
mod machine;

pub use host::*;
pub use machine::{Guess, Machine, Scout};
pub use planscript_syntax::{Diagnostic, Severity};
