//! The options of the commands that work on workflows.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::args::Advance;

#[derive(Args)]
pub struct Compile {
    /// A workflow's file or name
    pub file: PathBuf,
    /// Give the parsed workflow as JSON instead of the script
    #[arg(long)]
    pub definition: bool,
    /// The inputs that a run will get, as for `run`
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Write to this file [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct Graph {
    /// A workflow's file or name
    pub file: PathBuf,
    #[arg(long, value_enum, default_value = "dot")]
    pub format: Drawing,
    /// The inputs that a run will get, as for `run`
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Write to this file [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Drawing {
    Dot,
    Mermaid,
}

#[derive(Args)]
pub struct Rewind {
    /// The run's id
    pub run: String,
    /// The name of a step, phase, state or agent
    pub stage: String,
    /// Which time that it was entered, from 1 [default: the last]
    #[arg(long, value_name = "N")]
    pub visit: Option<NonZeroUsize>,
    /// The new run's id
    #[arg(long, value_name = "RUN")]
    pub id: Option<String>,
    #[command(flatten)]
    pub advance: Advance,
}
