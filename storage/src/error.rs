//! What can go wrong in a store.

use std::path::PathBuf;

/// The result of a store's work.
pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// A store could not do what was asked. A failed commit is shared by all runs that were in it, hence `Clone`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    #[error("cannot open the database {}: {reason}", path.display())]
    Open { path: PathBuf, reason: String },
    #[error("a run with the id `{0}` already exists")]
    Exists(String),
    /// The batch number was taken, or the run is gone.
    #[error("another process has taken over or deleted the run")]
    Fenced,
    #[error("the database failed: {0}")]
    Database(String),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error.as_database_error() {
            Some(error) if error.is_unique_violation() || error.is_foreign_key_violation() => Self::Fenced,
            Some(error) => Self::Database(error.message().into()),
            None => Self::Database(error.to_string()),
        }
    }
}
