//! The binary, as real processes on real SQLite, with a tool server and a model on loopback.
#![allow(clippy::unwrap_used, clippy::panic)]

mod approvals;
mod bad_input;
mod crashes;
mod history;
mod mcp;
mod planning;
mod sandbox;
#[cfg(unix)]
mod serve;
mod telemetry;
#[cfg(unix)]
mod terminal;
mod workflows;
