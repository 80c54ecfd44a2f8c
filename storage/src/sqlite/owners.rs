//! Tells live owners from dead ones.
//!
//! While a store owns any run it keeps one locked file beside the database, and writes that file's token into the
//! rows of its runs. The operating system drops the lock when the process dies.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use uuid::Uuid;

use crate::sql::backend::Presence;
use crate::{Result, StoreError};

const INFIX: &str = "-owner-";

pub(super) struct Owners {
    database: PathBuf,
    presence: Mutex<Weak<LockFile>>,
}

/// Removed when it is dropped.
pub(super) struct LockFile {
    token: String,
    path: PathBuf,
    _lock: File,
}

impl Presence for LockFile {
    fn token(&self) -> &str {
        &self.token
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        // A file that stays is unlocked, which means the same.
        let _ = fs::remove_file(&self.path);
    }
}

impl Owners {
    /// `database` is canonical, so that every path to it leads to the same lock files.
    pub fn new(database: PathBuf) -> Self {
        Self { database, presence: Mutex::default() }
    }

    pub fn presence(&self) -> Result<Arc<LockFile>> {
        let mut current = self.presence.lock();
        if let Some(presence) = current.upgrade() {
            return Ok(presence);
        }
        let token = Uuid::new_v4().simple().to_string();
        let path = self.path_of(&token);
        let lock =
            File::create_new(&path).and_then(|file| file.lock().map(|()| file)).map_err(|e| failure(&path, e))?;
        let presence = Arc::new(LockFile { token, path, _lock: lock });
        *current = Arc::downgrade(&presence);
        Ok(presence)
    }

    pub fn is_ours(&self, token: &str) -> bool {
        self.presence.lock().upgrade().is_some_and(|ours| ours.token == token)
    }

    pub fn living(&self, tokens: HashSet<String>) -> Result<HashSet<String>> {
        tokens.into_iter().filter_map(|token| self.is_alive(&token).map(|is| is.then_some(token)).transpose()).collect()
    }

    /// Removes the files of processes that died while they owned no run.
    pub fn sweep(&self) {
        let (Some(folder), Some(name)) = (self.database.parent(), self.database.file_name()) else { return };
        let prefix = format!("{}{INFIX}", name.to_string_lossy());
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            // A new file may not be locked yet.
            let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
            if let Some(token) = entry.file_name().to_string_lossy().strip_prefix(&prefix)
                && age > Some(Duration::from_secs(60))
            {
                let _ = self.is_alive(token);
            }
        }
    }

    /// Also removes the file of an owner that is dead.
    fn is_alive(&self, token: &str) -> Result<bool> {
        if Uuid::try_parse(token).is_err() {
            return Ok(false);
        }
        let path = self.path_of(token);
        match File::open(&path).map(|file| file.try_lock_shared()) {
            Ok(Err(TryLockError::WouldBlock)) => Ok(true),
            Ok(Ok(())) => {
                let _ = fs::remove_file(&path);
                Ok(false)
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) | Ok(Err(TryLockError::Error(error))) => Err(failure(&path, error)),
        }
    }

    fn path_of(&self, token: &str) -> PathBuf {
        let mut path = self.database.clone().into_os_string();
        path.push(INFIX);
        path.push(token);
        path.into()
    }
}

fn failure(path: &Path, error: io::Error) -> StoreError {
    StoreError::Database(format!("cannot lock {}: {error}", path.display()))
}
