//! The server over real HTTP on loopback, on real SQLite.
#![allow(clippy::unwrap_used, clippy::panic)]

mod decisions;
mod events;
mod guards;
mod mcp;
mod metrics;
mod page;
mod runs;
mod support;
mod webhook;
mod workflows;
