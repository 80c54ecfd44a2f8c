//! The engine through its public interface, with the real interpreter and real SQLite.
#![allow(clippy::unwrap_used, clippy::panic)]

mod approvals;
mod cluster;
mod concurrency;
mod control;
mod crashes;
mod generated;
mod history;
mod notices;
mod overlap;
mod processes;
mod rig;
mod runs;
#[path = "../../../storage/tests/it/server.rs"]
mod server;
mod streams;
mod upgrades;
mod waiting;
mod watched;
