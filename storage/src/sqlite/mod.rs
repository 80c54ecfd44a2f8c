//! A SQLite file, which any number of processes on one machine can share.

mod connect;
mod link;
mod owners;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::owners::Owners;
use crate::sql::backend::{Backend, Link, Presence};
use crate::{Pending, Result, SqlStore, StoreError};

struct Sqlite {
    path: PathBuf,
    owners: Owners,
}

/// Opens a file, creating it if it is missing.
pub(crate) async fn open(given: &Path) -> Result<SqlStore> {
    let refusal = |reason: String| StoreError::open(given.display(), reason);
    // An absolute path is never taken for a URI or for `:memory:`.
    let path = std::path::absolute(given).map_err(|error| refusal(error.to_string()))?;
    if let Some(folder) = path.parent().filter(|folder| !folder.is_dir()) {
        return Err(refusal(format!("the folder {} does not exist", folder.display())));
    }
    let connection = connect::open(&path).await?;
    let path = path.canonicalize().map_err(|error| refusal(error.to_string()))?;
    Ok(SqlStore::new(Box::new(connection), |_| Box::new(Sqlite { owners: Owners::new(path.clone()), path })))
}

impl Backend for Sqlite {
    fn is_server(&self) -> bool {
        false
    }

    fn connect(&self) -> Pending<'_, Box<dyn Link>> {
        Box::pin(async { Ok(Box::new(connect::connect(&self.path).await?) as _) })
    }

    fn presence(&self) -> Result<Arc<dyn Presence>> {
        Ok(self.owners.presence()?)
    }

    fn is_ours(&self, token: &str) -> bool {
        self.owners.is_ours(token)
    }

    fn living<'a>(&'a self, _: &'a mut dyn Link, tokens: HashSet<String>) -> Pending<'a, HashSet<String>> {
        Box::pin(async { self.owners.living(tokens) })
    }

    fn tidy(&self) -> Pending<'_, ()> {
        self.owners.sweep();
        Box::pin(async { Ok(()) })
    }
}
