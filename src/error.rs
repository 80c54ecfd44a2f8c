//! Why a request was not carried out. A script that fails is not an error: it is an [`Outcome`](crate::Outcome).

use crate::models::ModelError;
use crate::planner::PlanError;
use crate::tools::mcp::McpError;
use crate::{StoreError, engine};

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
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Engine(error.into())
    }
}
