//! Why the engine did not do what was asked. A script that fails is not an error: it is a failed run.

use planscript_interpreter::{CallId, Diagnostic};
use planscript_storage::{Status, StoreError};

use crate::{Difference, ToolChange};

/// The result of the engine's work.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refused request, which changed nothing, or a fault of the infrastructure, which left the run resumable.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The script does not compile. `file` is the plan's name.
    #[error("{}", refusal(file, diagnostics))]
    Refused { file: String, diagnostics: Vec<Diagnostic> },
    /// Input that cannot be used: an id, inputs, a time zone, edited arguments, an answer, an import.
    #[error("{0}")]
    Invalid(String),
    #[error("there is no run `{0}`")]
    UnknownRun(String),
    #[error("run `{0}` is being advanced elsewhere; try again when it waits")]
    Busy(String),
    #[error("run `{run}` has ended: it is {status}")]
    Finished { run: String, status: Status },
    #[error("run `{run}` is {status}; a follow-up needs a run that has completed or failed")]
    NotFinished { run: String, status: Status },
    #[error("run `{0}` has had another step since this one was planned; plan it again")]
    Overtaken(String),
    /// Nothing waits for this decision, perhaps because someone else was first.
    #[error("{}", not_waiting(run, *call))]
    NotWaiting { run: String, call: Option<CallId> },
    #[error("the time to decide call {call} of run `{run}` has passed; resuming the run denies it")]
    Expired { run: String, call: CallId },
    /// The decision is stored in the run's inbox.
    #[error(
        "the process that has run `{0}` does not answer; the decision is queued, and counts if the call still waits"
    )]
    Queued(String),
    /// See [`Options::accept_tool_changes`](crate::Options::accept_tool_changes).
    #[error("run `{run}` cannot go on with these tools: {}", list(changes))]
    ToolsChanged { run: String, changes: Vec<ToolChange> },
    /// The script no longer does what its journal holds. Nothing was called, and the run is unchanged.
    #[error("run `{run}` cannot be rebuilt by this release: {difference}")]
    Diverged { run: String, difference: Difference },
    #[error("the record of run `{run}` is damaged: {reason}")]
    Damaged { run: String, reason: String },
    /// A bug in planscript, or a runtime that is shutting down.
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    /// What JSON calls its kind.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Refused { .. } => "SyntaxError",
            Self::UnknownRun(_) => "UnknownRun",
            Self::Store(StoreError::Exists(_)) => "RunExists",
            Self::Busy(_) | Self::Queued(_) | Self::Overtaken(_) => "Busy",
            Self::Finished { .. } | Self::NotWaiting { .. } | Self::Expired { .. } => "NotWaiting",
            Self::NotFinished { .. } => "NotFinished",
            Self::ToolsChanged { .. } => "ToolsChanged",
            Self::Store(_) | Self::Damaged { .. } | Self::Diverged { .. } => "StoreError",
            _ => "Error",
        }
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::Internal(error.to_string())
    }
}

/// Writing our own types as JSON does not fail.
impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Internal(error.to_string())
    }
}

impl From<planscript_tools::Invalid> for Error {
    fn from(problem: planscript_tools::Invalid) -> Self {
        Self::Invalid(problem.0)
    }
}

fn refusal(file: &str, diagnostics: &[Diagnostic]) -> String {
    let lines =
        diagnostics.iter().map(|problem| format!("{file}:{}:{}: {}", problem.line, problem.column, problem.message));
    lines.collect::<Vec<_>>().join("\n")
}

fn not_waiting(run: &str, call: Option<CallId>) -> String {
    match call {
        Some(call) => {
            format!("call {call} of run `{run}` does not wait for this decision; it may have been decided already")
        }
        None => format!("no call of run `{run}` waits for this decision; it may have been decided already"),
    }
}

fn list(changes: &[ToolChange]) -> String {
    changes.iter().map(ToolChange::to_string).collect::<Vec<_>>().join("; ")
}
