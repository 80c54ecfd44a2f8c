//! The commands, grouped by what they do to runs.

pub mod advance;
pub mod inspect;
pub mod manage;
pub mod mcp;
pub mod offer;
pub mod serve;
pub mod start;
pub mod worker;
