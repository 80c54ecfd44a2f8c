//! The server over real HTTP on loopback, on real databases.
#![allow(clippy::unwrap_used, clippy::panic)]

mod decisions;
mod events;
mod guards;
mod mcp;
mod metrics;
mod page;
#[path = "../../../storage/tests/it/server.rs"]
mod postgres;
mod runs;
mod support;
mod webhook;
mod workflows;
