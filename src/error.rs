//! Why a request was not carried out. A script that fails is not an error: it is an [`Outcome`](crate::Outcome).

use crate::models::ModelError;
use crate::planner::{PlanError, PlanFailure};
use crate::tools::mcp::McpError;
use crate::{Run, RunError, StoreError, engine};

/// The result of this crate's work.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refused request, which changed nothing, or a fault of the infrastructure, which left the run resumable.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Engine(#[from] engine::Error),
    /// No plan could be had, and nothing was run.
    #[error(transparent)]
    Plan(#[from] Box<PlanError>),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Mcp(#[from] McpError),
    /// A workflow does not compile, or lacks a model.
    #[cfg(feature = "workflows")]
    #[error("{file}: {refused}")]
    Workflow { file: String, refused: planscript_workflows::Refused },
    #[error("{0}")]
    Config(String),
    /// A task or inputs that cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// The run has completed, but its output is not of the agent's type.
    #[error("the output of run `{run}` cannot be read as {expected}: {cause}")]
    Output { run: String, expected: &'static str, cause: serde_json::Error },
    #[error(
        "the model has looked at results {looks} times and still has no plan for run `{run}`, which is paused; \
         resume it to let the model go on, or cancel it"
    )]
    OnlyLooks { run: String, looks: usize },
    /// A component was awaited for its result, and its run has failed, waits or was stopped.
    #[error("{}", standing(.0))]
    Unfinished(Box<Run>),
}

fn standing(run: &Run) -> String {
    let Some(RunError { name, message, line, file, .. }) = &run.error else {
        return format!("run `{}` is {}; load it to go on", run.id, run.status);
    };
    let place = file.as_ref().zip(*line).map(|(file, line)| format!(" on line {line} of {file}"));
    format!("run `{}` failed{}: {name}: {message}", run.id, place.unwrap_or_default())
}

impl Error {
    /// As the `error` of a run's document: the name of its kind, its message, and the place of the first problem.
    pub fn summary(&self) -> RunError {
        let name = match self {
            Self::Engine(error) => error.name(),
            Self::Plan(failure) if !matches!(failure.cause, PlanFailure::Model(_)) => "PlanError",
            Self::OnlyLooks { .. } => "PlanError",
            Self::Plan(_) | Self::Model(_) => "ModelError",
            #[cfg(feature = "workflows")]
            Self::Workflow { .. } => "SyntaxError",
            _ => "Error",
        };
        let mut summary = RunError { name: name.into(), message: self.to_string(), ..RunError::default() };
        if let Self::Engine(engine::Error::Refused { diagnostics, .. }) = self
            && let Some(first) = diagnostics.iter().find(|problem| problem.is_error())
        {
            (summary.line, summary.column) = (Some(first.line), Some(first.column));
            summary.message.clone_from(&first.message);
        }
        #[cfg(feature = "workflows")]
        if let Self::Workflow { refused, .. } = self
            && let Some(first) = refused.errors().next()
        {
            (summary.line, summary.column, summary.file) = (Some(first.line), Some(first.column), first.file.clone());
            summary.message = refused.errors().map(|problem| &*problem.message).collect::<Vec<_>>().join("\n");
        }
        summary
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Engine(error.into())
    }
}
