//! The interpreter through its public interface.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cases;
mod generated;
mod generator;
mod host;
mod limits;
mod machine;
mod scout;
mod text;
mod variables;
mod zones;
