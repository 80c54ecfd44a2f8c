//! The one shape of every answer that is not a success.

use std::fmt;

use axum::Json;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use planscript::engine::{self, shapes};
use planscript::models::{ModelError, Usage};
use planscript::planner::PlanFailure;
use planscript::{Diagnostic, Error, RunError, Severity, StoreError, workflows};
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) type Result<T, E = Refusal> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub status: StatusCode,
    pub body: Box<Refused>,
}

/// Why a request was not carried out.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Refused {
    pub error: Cause,
    /// Always true, as on the command line.
    refused: bool,
    /// Every problem of a script, a plan or a workflow.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Problem>,
    /// The model's last plan, which the problems are in.
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    /// The tokens that a failed planning took.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "shapes::usage")]
    usage: Option<Usage>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Cause {
    #[serde(flatten)]
    pub summary: RunError,
    /// The field, parameter or header of the request that is at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
}

/// An error or a warning in a script or a workflow.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(crate) struct Problem {
    #[schemars(with = "String", extend("enum" = ["error", "warning"]))]
    severity: Severity,
    message: String,
    /// If it is in another file than the workflow's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    line: u32,
    column: u32,
}

impl Refusal {
    /// One that is named after its status.
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        let name = match status {
            StatusCode::PAYLOAD_TOO_LARGE => "TooLarge".into(),
            StatusCode::UNPROCESSABLE_ENTITY => "Error".into(),
            _ => status.canonical_reason().unwrap_or_default().replace(' ', ""),
        };
        Self::of(status, RunError { name, message: message.into(), ..RunError::default() })
    }

    /// The request is malformed.
    pub fn bad(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// The request is well formed, but what it holds cannot be used.
    pub fn unusable(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn conflict(name: &str, message: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, message).named(name)
    }

    pub fn too_many(message: impl Into<String>) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, message)
    }

    pub fn stopping() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "the server is stopping; send this again").named("Stopping")
    }

    pub fn at(mut self, field: impl Into<String>) -> Self {
        self.body.error.field = Some(field.into());
        self
    }

    fn named(mut self, name: &str) -> Self {
        self.body.error.summary.name = name.into();
        self
    }

    fn of(status: StatusCode, summary: RunError) -> Self {
        let error = Cause { summary, field: None };
        Self { status, body: Box::new(Refused { error, refused: true, problems: Vec::new(), code: None, usage: None }) }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let mut refusal = Self::of(status(&error), error.summary());
        let body = &mut refusal.body;
        match error {
            Error::Engine(engine::Error::Refused { diagnostics, .. }) => body.problems = problems(diagnostics),
            Error::Workflow { refused, .. } => body.problems = problems(refused.problems),
            Error::Plan(failure) => {
                body.usage = Some(failure.usage);
                if let PlanFailure::Rejected { code, problems: found } = failure.cause {
                    (body.code, body.problems) = (Some(code), problems(found));
                }
            }
            _ => {}
        }
        refusal
    }
}

fn status(error: &Error) -> StatusCode {
    use engine::Error::*;
    match error {
        Error::Engine(UnknownRun(_)) => StatusCode::NOT_FOUND,
        Error::Engine(Refused { .. } | Invalid(_)) => StatusCode::UNPROCESSABLE_ENTITY,
        Error::Engine(Store(StoreError::Exists(_) | StoreError::Fenced)) => StatusCode::CONFLICT,
        Error::Engine(Store(_)) => StatusCode::SERVICE_UNAVAILABLE,
        Error::Engine(Damaged { .. } | Internal(_)) => StatusCode::INTERNAL_SERVER_ERROR,
        Error::Engine(_) => StatusCode::CONFLICT,
        Error::Model(ModelError::Config(_) | ModelError::MissingKey { .. }) => StatusCode::UNPROCESSABLE_ENTITY,
        Error::Plan(failure) if matches!(failure.cause, PlanFailure::Model(_)) => StatusCode::FAILED_DEPENDENCY,
        Error::Model(_) | Error::Mcp(_) => StatusCode::FAILED_DEPENDENCY,
        _ => StatusCode::UNPROCESSABLE_ENTITY,
    }
}

pub(crate) fn problems(found: Vec<impl Into<Problem>>) -> Vec<Problem> {
    found.into_iter().map(Into::into).collect()
}

impl From<engine::Error> for Refusal {
    fn from(error: engine::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<ModelError> for Refusal {
    fn from(error: ModelError) -> Self {
        Error::from(error).into()
    }
}

impl From<tokio::task::JoinError> for Refusal {
    fn from(error: tokio::task::JoinError) -> Self {
        engine::Error::from(error).into()
    }
}

impl From<Diagnostic> for Problem {
    fn from(Diagnostic { severity, message, line, column }: Diagnostic) -> Self {
        Self { severity, message, file: None, line, column }
    }
}

impl From<workflows::Problem> for Problem {
    fn from(workflows::Problem { severity, message, file, line, column }: workflows::Problem) -> Self {
        Self { severity, message, file, line, column }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.body.error.summary.message)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let header = match self.status {
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, "1")),
            _ => None,
        };
        (self.status, header.map(|(name, value)| [(name, HeaderValue::from_static(value))]), Json(self.body))
            .into_response()
    }
}
