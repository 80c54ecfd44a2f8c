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

#[derive(Args)]
pub struct Test {
    /// A test file, or the workflow or script that NAME.test.yaml stands beside
    pub file: PathBuf,
    /// The form of the report
    #[arg(long, value_enum, default_value = "console")]
    pub format: ReportForm,
    /// Write the report to this file
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Save what the models reply, beside the test file
    #[arg(long, conflicts_with = "replay")]
    pub record: bool,
    /// Use the saved replies, and ask no model
    #[arg(long)]
    pub replay: bool,
    /// Replaces every model that the workflow names
    #[arg(long, value_name = "PROVIDER:MODEL")]
    pub model: Option<String>,
    /// Approve every call that would ask
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ReportForm {
    Console,
    Json,
    Markdown,
}

#[derive(Args)]
pub struct Init {
    /// The project's folder, which is made if it is missing
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// The format of its first workflow
    #[arg(long, short, value_enum, value_name = "NAME", default_value = "markdown")]
    pub template: Language,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Language {
    #[value(alias = "default", alias = "mdx")]
    Markdown,
    Yaml,
    Oaf,
}

#[derive(Args)]
pub struct Generate {
    /// What the workflow is to do [default: asked at the terminal]
    pub goal: Option<String>,
    /// A file that does not exist yet, whose name sets the format [default: flows/TITLE]
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// [default: yaml]
    #[arg(long, value_enum, conflicts_with = "output")]
    pub format: Option<Language>,
    /// Its shape [default: the model suggests some]
    #[arg(long, value_enum)]
    pub pattern: Option<Pattern>,
    /// The model that writes it, and that it will name
    #[arg(long, short, value_name = "PROVIDER:MODEL")]
    pub model: Option<String>,
}

/// A model reads these descriptions too.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Pattern {
    /// Steps in a row, each building on the one before
    Chain,
    /// Classifies the input, then takes the branch that fits
    Router,
    /// Drafts, criticises and revises until the result is good enough
    Refine,
    /// Looks at the input from several sides, then combines the findings
    Panel,
    /// Gathers several facts from the user, then writes something from them
    Interview,
}
