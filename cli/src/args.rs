//! The commands and their options.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use jiff::{SignedDuration, Span, SpanRelativeTo};
use planscript::{CallId, Status};

use crate::workflows::args as flow;

const EXIT_STATUS: &str =
    "Exit status: 0 completed, 1 failed or refused, 2 wrong usage, 3 waiting or paused, 130 interrupted.";

/// Has a model write its plan as a script, checks it, and runs it durably.
#[derive(Parser)]
#[command(name = "planscript", version, after_help = EXIT_STATUS)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// The SQLite file or postgres:// URL that holds the runs [default: planscript.db]
    #[arg(long, global = true, value_name = "PATH_OR_URL", env = "PLANSCRIPT_DB", hide_env_values = true)]
    pub db: Option<PathBuf>,
    /// Models, tool servers, policy and limits [default: planscript.toml]
    #[arg(long, global = true, value_name = "FILE", env = "PLANSCRIPT_CONFIG", hide_env_values = true)]
    pub config: Option<PathBuf>,
    /// Further tool servers, as `mcpServers` JSON
    #[arg(long, global = true, value_name = "FILE", env = "PLANSCRIPT_MCP_CONFIG", hide_env_values = true)]
    pub mcp_config: Option<PathBuf>,
    /// Print one JSON document and nothing else, and never prompt
    #[arg(long, global = true)]
    pub json: bool,
    /// Show no progress
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Have the model write a plan, check it and run it
    Ask(Ask),
    /// Have the model write a plan, and only print it
    Plan(Planned),
    /// Run a script or a workflow
    Run(RunFile),
    /// Report the problems of a script or a workflow without running it
    Check(Check),
    /// Print the script that a workflow compiles to
    Compile(flow::Compile),
    /// Draw a workflow as Graphviz DOT or Mermaid
    Graph(flow::Graph),
    /// Run the scenarios of a test file
    Test(flow::Test),
    /// Make a project with a first workflow
    Init(flow::Init),
    /// List the workflows in flows/ and workflows/
    List,
    /// Have the model write a workflow, check it and save it
    Generate(flow::Generate),
    /// Approve a waiting call, or all of them, and go on
    Approve(Approve),
    /// Deny a waiting call, or all of them, and go on
    Deny(Decide),
    /// Give a waiting call its value, and go on
    Answer(Answer),
    /// Send a run an event, and go on
    Send(Send),
    /// Continue a stored run
    Resume(Resume),
    /// Stop a run until it is resumed
    Pause(Named),
    /// End a run for good
    Cancel(Cancel),
    /// Advance every run that is due or whose process died
    Worker(Worker),
    /// Serve the approval inbox and the HTTP API, with a worker
    Serve(crate::commands::serve::Serve),
    /// Be an MCP server on the standard input and output, in front of the tool servers
    Mcp(crate::commands::mcp::Mcp),
    /// List stored runs, newest first
    Runs(Runs),
    /// Show a run
    Show(Show),
    /// Show each call of a run
    Trace(Named),
    /// Start a new run from a step of another
    Fork(Fork),
    /// Start a new run from a step, phase or state of a workflow's run
    Rewind(flow::Rewind),
    /// Run a stored run again with no tools, and report any difference
    Replay(Named),
    /// Write a run to one JSON file
    Export(Export),
    /// Store an exported run
    Import(Import),
    /// Remove runs
    Delete(Delete),
    /// Remove the runs that ended long ago
    Prune(Prune),
    /// Move all runs of a SQLite file into the PostgreSQL database that --db names
    Migrate(Migrate),
    /// Print the tools' declarations, as the model sees them
    Tools,
    /// List the providers, or the models of one
    Models(Models),
    /// Measure a model on tasks with known answers
    Eval(Eval),
}

#[derive(Args)]
pub struct Ask {
    #[command(flatten)]
    pub planned: Planned,
    /// The new run's id
    #[arg(long, value_name = "RUN", conflicts_with = "earlier")]
    pub id: Option<String>,
    #[command(flatten)]
    pub advance: Advance,
}

#[derive(Args)]
pub struct Planned {
    /// What is to be done, in plain language
    pub task: String,
    /// Plan a further step of a run that has completed or failed
    #[arg(long = "continue", value_name = "RUN", conflicts_with_all = ["input", "time_zone", "locale", "limit"])]
    pub earlier: Option<String>,
    /// A JSON Schema that the output must fit
    #[arg(long, value_name = "FILE")]
    pub output_schema: Option<PathBuf>,
    /// Let the model see values and error texts of earlier steps, not only their shapes
    #[arg(long)]
    pub share_values: bool,
    #[command(flatten)]
    pub setup: Setup,
}

#[derive(Args)]
pub struct RunFile {
    /// A script, a workflow's file or name, or - for a script on standard input
    pub file: PathBuf,
    /// Where the run's folder is made
    #[arg(long, value_name = "FOLDER", default_value = "outputs", env = "PLANSCRIPT_OUTPUTS", hide_env_values = true)]
    pub outputs: PathBuf,
    /// The new run's id
    #[arg(long, value_name = "RUN")]
    pub id: Option<String>,
    #[command(flatten)]
    pub setup: Setup,
    #[command(flatten)]
    pub advance: Advance,
}

#[derive(Args)]
pub struct Check {
    /// A script, a workflow's file or name, or - for a script on standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub setup: Setup,
}

/// What a new run is made with.
#[derive(Args)]
pub struct Setup {
    /// A JSON object whose keys become top-level variables, or - for standard input
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Such as openai:gpt-4o. It replaces every model that a script names, and the run remembers it
    #[arg(long, value_name = "PROVIDER:MODEL")]
    pub model: Option<String>,
    /// An IANA time zone [default: UTC]
    #[arg(long, value_name = "ZONE")]
    pub time_zone: Option<String>,
    /// Such as de-DE [default: en-US]
    #[arg(long, value_name = "TAG")]
    pub locale: Option<String>,
    /// Set fuel, memory_bytes, call_depth, source_bytes, log_bytes, output_bytes or calls
    #[arg(long, value_name = "NAME=NUMBER", value_parser = limit)]
    pub limit: Vec<(String, u64)>,
}

/// How this command makes calls.
#[derive(Args)]
pub struct Calls {
    /// Approve every call that would ask, for this command only. It never settles a call in doubt
    #[arg(long, short)]
    pub yes: bool,
    /// Start no read before the script reaches it
    #[arg(long)]
    pub no_overlap: bool,
    /// The most calls of one run in flight at once [default: 64]
    #[arg(long, value_name = "N")]
    pub max_in_flight: Option<NonZeroUsize>,
    /// Go on although a tool that the plan uses has changed or is missing
    #[arg(long)]
    pub accept_tool_changes: bool,
}

/// How this command advances one run.
#[derive(Args)]
pub struct Advance {
    #[command(flatten)]
    pub calls: Calls,
    /// Make one call, or one step or state of a workflow, then pause
    #[arg(long)]
    pub step: bool,
    /// Leave the run waiting instead of asking at the terminal
    #[arg(long)]
    pub no_prompt: bool,
    /// Who decides, for the record [default: the user's login name]
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
}

#[derive(Args)]
pub struct Named {
    /// The run's id
    pub run: String,
}

#[derive(Args)]
pub struct Resume {
    /// The run's id
    pub run: String,
    #[command(flatten)]
    pub advance: Advance,
}

#[derive(Args)]
pub struct Decide {
    /// The run's id
    pub run: String,
    /// The call's id
    pub call: Option<CallId>,
    /// Why, for the record. A denied call's error carries it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub reason: Option<String>,
    #[command(flatten)]
    pub advance: Advance,
}

#[derive(Args)]
pub struct Approve {
    #[command(flatten)]
    pub decide: Decide,
    /// Send these arguments instead
    #[arg(long, value_name = "JSON")]
    pub args: Option<String>,
}

#[derive(Args)]
pub struct Answer {
    #[command(flatten)]
    pub decide: Decide,
    /// The value
    #[arg(long, value_name = "JSON", allow_hyphen_values = true, required_unless_present = "text")]
    pub value: Option<String>,
    /// The value, if it is a string: no JSON quotes are needed
    #[arg(long, allow_hyphen_values = true, conflicts_with = "value")]
    pub text: Option<String>,
}

#[derive(Args)]
pub struct Send {
    /// The run's id
    pub run: String,
    /// The event's name
    pub event: String,
    /// Its payload
    #[arg(long, value_name = "JSON", allow_hyphen_values = true, default_value = "null")]
    pub value: String,
    #[command(flatten)]
    pub advance: Advance,
}

#[derive(Args)]
pub struct Cancel {
    /// The run's id
    pub run: String,
    /// Who decides, for the record [default: the user's login name]
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    /// Why, for the record
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub reason: Option<String>,
}

#[derive(Args)]
pub struct Worker {
    /// Exit once no run is due
    #[arg(long)]
    pub once: bool,
    /// The most runs advanced at once
    #[arg(long, value_name = "N", default_value = "256")]
    pub concurrency: NonZeroUsize,
    #[command(flatten)]
    pub calls: Calls,
}

#[derive(Args)]
pub struct Runs {
    /// running, waiting, paused, completed, failed or cancelled
    #[arg(long)]
    pub status: Option<Status>,
    /// Text that the id or the title contains
    #[arg(long, value_name = "TEXT")]
    pub search: Option<String>,
    /// Only runs made within this time, such as 90m or 7d
    #[arg(long, value_name = "AGE", value_parser = age)]
    pub since: Option<SignedDuration>,
    /// The most runs to list
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: u32,
    /// Where the page starts, as the page before it says
    #[arg(long, value_name = "CURSOR")]
    pub before: Option<i64>,
}

#[derive(Args)]
pub struct Show {
    /// The run's id
    pub run: String,
    /// Also show its top-level variables
    #[arg(long)]
    pub variables: bool,
}

#[derive(Args)]
pub struct Fork {
    /// The run's id
    pub run: String,
    /// The step of its trace that is done anew
    #[arg(value_name = "STEP")]
    pub from: CallId,
    /// Give the step this result instead of doing it
    #[arg(long, value_name = "JSON", allow_hyphen_values = true)]
    pub value: Option<String>,
    /// The new run's id
    #[arg(long, value_name = "RUN")]
    pub id: Option<String>,
    #[command(flatten)]
    pub advance: Advance,
}

#[derive(Args)]
pub struct Export {
    /// The run's id
    pub run: String,
    /// A file that does not exist yet [default: standard output]
    pub file: Option<PathBuf>,
}

#[derive(Args)]
pub struct Import {
    /// What `export` wrote, or - for standard input
    pub file: PathBuf,
    /// Store it under this id instead of its own
    #[arg(long, value_name = "RUN")]
    pub id: Option<String>,
}

#[derive(Args)]
pub struct Delete {
    /// The runs' ids
    #[arg(required = true, value_name = "RUN")]
    pub runs: Vec<String>,
    /// Also remove a run that has not ended
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct Prune {
    /// How long ago they ended, such as 12h or 30d
    #[arg(long, value_name = "AGE", value_parser = age)]
    pub older_than: SignedDuration,
}

#[derive(Args)]
pub struct Migrate {
    /// The SQLite file, which cannot be used afterwards
    pub file: PathBuf,
}

#[derive(Args)]
pub struct Models {
    /// Ask this provider for its models
    pub provider: Option<String>,
}

#[derive(Args)]
pub struct Eval {
    /// Such as openai:gpt-4o
    #[arg(long, value_name = "PROVIDER:MODEL")]
    pub model: Option<String>,
    /// Only these tasks
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Leave out the plain tool-calling loop
    #[arg(long)]
    pub no_loop: bool,
}

fn limit(text: &str) -> Result<(String, u64), String> {
    let (name, number) = text.split_once('=').ok_or("write NAME=NUMBER, as in calls=500")?;
    let number = number.trim().replace('_', "").parse().map_err(|_| "the limit must be a whole number")?;
    Ok((name.trim().replace('-', "_"), number))
}

fn age(text: &str) -> Result<SignedDuration, &'static str> {
    let span = text.trim().parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    span.ok().filter(|age| !age.is_negative()).ok_or("write a time such as 90m, 12h, 30d or 2w")
}
