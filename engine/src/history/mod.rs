//! Time travel: all that can be had from a journal without advancing its run.

mod export;
mod follow;
mod fork;
mod inbox;
mod replay;
mod trace;

pub use follow::{Cursor, Follower, Update};
pub use fork::Fork;
pub use inbox::{Inbox, InboxItem};
pub use replay::{Difference, Replay};
pub use trace::{Decided, Step, StepState, Trace, UnusedRead};
