//! Why a model gave no reply.

use std::time::Duration;

/// A request that failed for good: retries have already been made. No variant holds a key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// A name or a setting is wrong.
    #[error("{0}")]
    Config(String),
    #[error("the provider {provider} needs an API key: set {variable} in the environment or in .env")]
    MissingKey { provider: String, variable: String },
    #[error("cannot reach the model server at {url}: {cause}. Check that it is running and that the address is right")]
    Unreachable { url: String, cause: String },
    /// The provider said no, in these words.
    #[error("the model server answered HTTP {status}: {message}")]
    Refused { status: u16, message: String, retry_after: Option<Duration> },
    /// The reply broke off, reported an error, or was not in the provider's format.
    #[error("the model's reply cannot be used: {0}")]
    BadReply(String),
    #[error("the model did not finish within {0:?}; raise the provider's `timeout_seconds` if it needs longer")]
    Timeout(Duration),
    #[error("{0}")]
    Unsupported(String),
    #[error("the scripted model has no reply left for request {0}")]
    ScriptExhausted(usize),
}
