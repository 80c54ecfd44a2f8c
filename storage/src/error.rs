//! What can go wrong in a store.

use std::fmt::Display;

use sqlx::error::ErrorKind;

/// The result of a store's work.
pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// A store could not do what was asked. A failed commit is shared by all runs that were in it, hence `Clone`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// `database` is a path, or a URL without its password.
    #[error("cannot open the database {database}: {reason}")]
    Open { database: String, reason: String },
    #[error("a run with the id `{0}` already exists")]
    Exists(String),
    /// The batch number was taken, or the run is gone.
    #[error("another process has taken over or deleted the run")]
    Fenced,
    #[error("the database failed: {0}")]
    Database(String),
    /// The server did not come back in time.
    #[error("the database cannot be reached: {0}")]
    Unavailable(String),
    #[error("cannot move the runs: {0}")]
    Move(String),
}

impl StoreError {
    pub(crate) fn open(database: impl Display, reason: impl Display) -> Self {
        Self::Open { database: database.to_string(), reason: reason.to_string() }
    }

    pub(crate) fn is_unavailable(&self) -> bool {
        matches!(self, Self::Unavailable(_))
    }
}

/// Why a database is refused that has had more migrations than this release knows.
pub(crate) fn too_new(format: i64, known: usize) -> String {
    format!("a newer release of planscript wrote it (format {format}; this one reads up to {known}); upgrade")
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error.as_database_error() {
            Some(error) => match error.kind() {
                ErrorKind::UniqueViolation | ErrorKind::ForeignKeyViolation | ErrorKind::NotNullViolation => {
                    Self::Fenced
                }
                _ => Self::Database(error.message().into()),
            },
            None => Self::Database(error.to_string()),
        }
    }
}
