//! The compilers' only way to files and the environment.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::MAX_FILE_BYTES;

/// Gives a compiler the files that a workflow names.
pub trait Loader {
    /// The text of a file.
    fn read(&self, path: &Path) -> io::Result<String>;

    /// Whether there is a file or folder at `path`.
    fn exists(&self, path: &Path) -> bool {
        self.read(path).is_ok()
    }

    /// The names of the files in a folder. Without this, a workflow cannot compute a file's name.
    fn list(&self, _folder: &Path) -> io::Result<Vec<String>> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "the files come from a source that cannot be listed"))
    }

    /// A variable of the environment.
    fn env(&self, _name: &str) -> Option<String> {
        None
    }
}

/// The file system and the process's environment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Loader for Disk {
    fn read(&self, path: &Path) -> io::Result<String> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(too_large());
        }
        String::from_utf8(bytes).map_err(|_| io::Error::new(io::ErrorKind::InvalidData, "it is not UTF-8 text"))
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let entries = std::fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
        let files = entries.into_iter().filter(|entry| entry.path().is_file());
        Ok(files.filter_map(|entry| entry.file_name().into_string().ok()).collect())
    }

    fn env(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }
}

pub(crate) fn too_large() -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20))
}

/// Files and variables held in memory. An empty one lets a workflow read nothing.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    files: HashMap<PathBuf, String>,
    env: HashMap<String, String>,
}

impl Memory {
    /// Adds a file.
    pub fn file(mut self, path: impl AsRef<Path>, text: impl Into<String>) -> Self {
        self.files.insert(tidy(path.as_ref()), text.into());
        self
    }

    /// Adds a variable of the environment.
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }
}

impl Loader for Memory {
    fn read(&self, path: &Path) -> io::Result<String> {
        self.files.get(&tidy(path)).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn exists(&self, path: &Path) -> bool {
        let path = tidy(path);
        self.files.keys().any(|file| file.starts_with(&path))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<String>> {
        let folder = tidy(folder);
        let files = self.files.keys().filter(|file| file.parent() == Some(&folder));
        Ok(files.filter_map(|file| Some(file.file_name()?.to_str()?.into())).collect())
    }

    fn env(&self, name: &str) -> Option<String> {
        self.env.get(name).cloned()
    }
}

/// Files that the host gets in its own time, such as over a network.
///
/// Compile with it, [`supply`](Self::supply) what [`take_wanted`](Self::take_wanted) gives, and compile again until
/// that is empty. Only the result of the last round counts.
#[derive(Debug, Default)]
pub struct Fetched {
    files: HashMap<PathBuf, io::Result<Option<String>>>,
    wanted: Mutex<BTreeSet<PathBuf>>,
}

impl Fetched {
    /// The files that a compiler has asked for, and that have not been supplied.
    pub fn take_wanted(&mut self) -> Vec<PathBuf> {
        std::mem::take(self.wanted.get_mut().unwrap_or_else(PoisonError::into_inner)).into_iter().collect()
    }

    /// Gives a file's text, `None` if there is no such file, or why it could not be had.
    pub fn supply(&mut self, path: impl AsRef<Path>, text: io::Result<Option<String>>) {
        self.files.insert(tidy(path.as_ref()), text);
    }
}

impl Loader for Fetched {
    fn read(&self, path: &Path) -> io::Result<String> {
        match self.files.get(&tidy(path)) {
            Some(Ok(Some(text))) => return Ok(text.clone()),
            Some(Err(error)) => return Err(io::Error::other(error.to_string())),
            Some(Ok(None)) => {}
            None => _ = self.wanted.lock().unwrap_or_else(PoisonError::into_inner).insert(tidy(path)),
        }
        Err(io::ErrorKind::NotFound.into())
    }

    /// A file that could not be had is not known to be missing.
    fn exists(&self, path: &Path) -> bool {
        !self.read(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    }
}

/// A path without `.` and `name/..`, so that two spellings of one file compare equal.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            part => tidy.push(part),
        }
    }
    tidy
}
