//! Turns a task into a checked planscript plan.
//!
//! A [`Planner`] shows a model the tools as TypeScript, reads its reply, [`check`]s the script and sends mistakes back.
//! This crate calls no tool and runs no script. A value that came from a tool reaches a prompt only if the host sets
//! [`Settings::share_values`].

mod check;
mod history;
mod planner;
mod prompt;
mod reply;
mod search;
mod selection;
mod shape;

pub use check::{Binding, Effect, Environment, Report, check};
pub use history::{EFFECTS_VARIABLE, EffectOutcome, History, PastEffect, Step};
pub use planner::{Event, Plan, PlanError, PlanFailure, Planner, Settings, Task};
pub use search::search;
pub use selection::directory;
