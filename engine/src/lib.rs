//! Drives scripts: policy, calls, commits, timers and recovery.
//!
//! The journal is the truth. All that reaches a script from outside is appended to it, and the intent of an effect is
//! flushed before the effect is sent. A *ledger* is what the journal says about a run, and needs no machine; the
//! *driver* owns a run for as long as it can make progress. Snapshots of either are short cuts and may be discarded.

mod control;
mod decision;
mod document;
mod driver;
mod engine;
mod error;
mod event;
mod history;
mod notice;
mod options;
mod policy;
mod record;
mod relay;
mod replayer;
mod script;
pub mod shapes;
mod stream;
mod toolbox;
mod worker;

pub use decision::{Decision, Verdict};
pub use document::{Frame, Json, Page, Question, Run, RunError, ShownVariable, Situation, Summary, WaitKind, Waiting};
pub use engine::{Engine, check_run_id, new_run_id};
pub use error::{Error, Result};
pub use event::{Event, EventKind};
pub use history::{
    Cursor, Decided, Difference, Follower, Fork, Inbox, InboxItem, Replay, Step, StepState, Trace, UnusedRead, Update,
};
pub use notice::Notice;
pub use options::{NewRun, Options, Plan, Prompt, Retry, Settings};
pub use planscript_interpreter::{CallId, Data, Limits, Rejection, Variable};
use planscript_storage::now;
pub use planscript_storage::{Filter, Location, MemoryStore, SqlStore, Status, Store};
pub use planscript_syntax::{Place, SourceMap};
pub use policy::{Action, Condition, Policy, Rule};
/// Asks whatever was given a clone of it to stop cleanly.
pub use tokio_util::sync::CancellationToken as StopToken;
pub use toolbox::{Change, ToolChange};
pub use worker::Worker;

fn millis(duration: std::time::Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

fn random() -> u64 {
    let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
    // Each half has a few fixed bits, in different places.
    high ^ low
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Does work on a thread that may block if it is `heavy`, and here if it is not.
async fn off_thread<T: Send + 'static>(heavy: bool, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    if heavy { Ok(tokio::task::spawn_blocking(work).await?) } else { Ok(work()) }
}
