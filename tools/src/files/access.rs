//! What a run may read and write. Every path is judged with its symbolic links resolved.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::CallContext;

/// The longest id of a run that the name of its folder holds as it is.
const PLAIN_ID: usize = 64;

/// The folders and files that a run was given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Access {
    /// Where a relative path is tried first. It may be read, but for hidden files.
    pub working_folder: PathBuf,
    /// Further folders that may be read, but for hidden files.
    pub folders: Vec<PathBuf>,
    /// Paths and URLs that a person wrote, which may be read wherever they lead. So may the answers to questions.
    pub named: Vec<String>,
    /// The path of the run's own folder, up to its id. Nothing else may be written.
    pub folder_prefix: PathBuf,
    /// The name of a file in that folder which only the host writes.
    pub transcript: Option<String>,
    /// No file outside it is read, whoever names it, and answers name nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fence: Option<Fence>,
}

/// A folder without its hidden files and its private ones: all that someone from outside may name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fence {
    folder: PathBuf,
    private: Vec<PathBuf>,
}

impl Fence {
    /// Around a folder, which must exist.
    pub fn new(folder: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self { folder: folder.as_ref().canonicalize()?, private: Vec::new() })
    }

    /// Leaves out a file, if it exists, and all whose paths begin with its own, as a database's journal does.
    pub fn without(mut self, file: impl AsRef<Path>) -> Self {
        self.private.extend(file.as_ref().canonicalize());
        self
    }

    /// Its real path.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The real path of a file or folder that is inside. A relative one starts at the folder.
    pub fn find(&self, path: &Path) -> Option<PathBuf> {
        let real = self.folder.join(path).canonicalize().ok().filter(|real| is_visible_in(&self.folder, real))?;
        let bytes = real.as_os_str().as_encoded_bytes();
        (!self.private.iter().any(|private| bytes.starts_with(private.as_os_str().as_encoded_bytes()))).then_some(real)
    }
}

impl Access {
    /// The folder of the run with this id, which may not exist yet.
    pub fn run_folder(&self, run: &str) -> PathBuf {
        let is_plain = run.len() <= PLAIN_ID && run.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        let mut path = self.folder_prefix.clone().into_os_string();
        path.push(if is_plain { format!("-{run}") } else { format!("-{:08x}", crc32fast::hash(run.as_bytes())) });
        path.into()
    }

    /// Whether a person wrote exactly this.
    pub(crate) fn is_named(&self, path: &str, context: &CallContext) -> bool {
        self.names(context).any(|name| name == path.trim())
    }

    /// The real path of a file or folder that may be read.
    pub(crate) fn readable(&self, path: &str, beside: Option<&str>, context: &CallContext) -> Result<PathBuf, String> {
        let own = self.run_folder(context.run_id());
        let roots = [&own, &self.working_folder].into_iter().chain(&self.folders);
        let roots: Vec<_> = roots.filter_map(|root| root.canonicalize().ok()).collect();
        let is_within = |real: &Path| roots.iter().any(|root| is_visible_in(root, real));
        let beside = beside.and_then(|folder| self.working_folder.join(folder).canonicalize().ok());
        let bases = [Some(self.working_folder.clone()), beside.filter(|folder| is_within(folder))];
        let find = |path: &str| bases.iter().flatten().find_map(|base| base.join(path).canonicalize().ok());

        let (path, is_named) = (path.trim(), self.is_named(path, context));
        let in_named_folder = |real: &Path| {
            let folders = self.names(context).filter(|name| Path::new(path).starts_with(name));
            folders.filter_map(find).any(|folder| is_visible_in(&folder, real))
        };
        match find(path).filter(|real| real.starts_with(&own) || self.is_fenced_in(real)) {
            Some(real) if is_named || real.starts_with(&own) || is_within(&real) || in_named_folder(&real) => Ok(real),
            None if is_named && self.fence.is_none() => Err(format!("there is no {path}")),
            // The same words for both, so that what lies outside cannot be probed.
            _ => Err(format!("there is no {path} in the folders that this run may read, or it is hidden")),
        }
    }

    /// Whether no fence keeps this file out.
    pub(crate) fn is_fenced_in(&self, path: &Path) -> bool {
        self.fence.as_ref().is_none_or(|fence| fence.find(path).is_some())
    }

    /// Where to write `path`, which is relative to the run's folder or starts with it. Its folders are made.
    pub(crate) fn writable(&self, path: &str, context: &CallContext) -> Result<PathBuf, String> {
        let parts = self.within_run(path, context)?;
        if parts.as_os_str().is_empty() {
            return Err(format!("{path:?} names no file"));
        }
        if self.transcript.as_ref().is_some_and(|name| parts.as_os_str().eq_ignore_ascii_case(name)) {
            return Err(format!("{path} is the run's transcript; choose another name"));
        }
        let mut place = self.run_folder(context.run_id());
        for part in &parts {
            std::fs::create_dir_all(&place).map_err(|error| format!("cannot make {}: {error}", place.display()))?;
            place.push(part);
        }
        Ok(place)
    }

    /// `path` as a relative one that goes through no link and cannot leave the run's folder.
    pub(crate) fn within_run(&self, path: &str, context: &CallContext) -> Result<PathBuf, String> {
        let own = self.run_folder(context.run_id());
        let given = Path::new(path);
        below(&own, given.strip_prefix(&own).unwrap_or(given))
            .ok_or_else(|| format!("{path} is not inside the run's folder"))
    }

    fn names<'a>(&'a self, context: &'a CallContext) -> impl Iterator<Item = &'a str> {
        let answers = context.answers().iter().filter(|_| self.fence.is_none());
        self.named.iter().chain(answers).map(|name| name.trim()).filter(|name| !name.is_empty())
    }
}

/// `path` without its `.` parts, if it only goes down from `folder`, and through no link.
pub(crate) fn below(folder: &Path, path: &Path) -> Option<PathBuf> {
    let mut parts = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        let Component::Normal(name) = part else { return None };
        parts.push(name);
        if folder.join(&parts).is_symlink() {
            return None;
        }
    }
    Some(parts)
}

/// Hidden files hold keys, as `.env` does.
fn is_visible_in(folder: &Path, real: &Path) -> bool {
    real.strip_prefix(folder).is_ok_and(|rest| rest.iter().all(|name| !name.as_encoded_bytes().starts_with(b".")))
}

/// The files under a folder, relative to it and in order. It follows no link, and enters the folders that `enters` likes.
pub(crate) fn walk(folder: &Path, enters: impl Fn(&Path) -> bool) -> io::Result<Vec<PathBuf>> {
    const MAX_ENTRIES: usize = 200_000;
    let (mut files, mut rest, mut entries) = (Vec::new(), vec![PathBuf::new()], 0);
    while let Some(inner) = rest.pop() {
        for entry in std::fs::read_dir(folder.join(&inner))? {
            let entry = entry?;
            let (path, kind) = (inner.join(entry.file_name()), entry.file_type()?);
            entries += 1;
            if entries > MAX_ENTRIES {
                return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it has over {MAX_ENTRIES} entries")));
            } else if !kind.is_dir() {
                files.push(path);
            } else if enters(&path) {
                rest.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

/// A relative path with `/` between its parts.
pub(crate) fn portable(path: &Path) -> String {
    path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/")
}
