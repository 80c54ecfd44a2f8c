//! The commands for workflow files, whatever their format.

pub mod args;
pub mod compile;
pub mod generate;
pub mod project;
pub mod run;
pub mod test;
