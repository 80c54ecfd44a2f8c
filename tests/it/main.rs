//! The library, through its public interface.
#![allow(clippy::unwrap_used, clippy::panic)]

mod agents;
#[cfg(feature = "workflows")]
mod components;
mod configuration;
mod follow_ups;
mod reloading;
mod shop;
#[cfg(feature = "workflows")]
mod workflows;
