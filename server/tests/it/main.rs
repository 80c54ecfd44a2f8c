//! The server over real HTTP on loopback, on real SQLite.
#![allow(clippy::unwrap_used, clippy::panic)]

mod runs;
mod support;
