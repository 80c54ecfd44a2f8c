//! The workflows of a folder, and compiling one that may read nothing outside it.

use std::io;
use std::path::{Path, PathBuf};

use super::{Disk, Format, Loader, Options, Workflow, compile, refusal};
use crate::tools::Fence;
use crate::{Error, Inputs, Result, Runtime};

const FOLDERS: [&str; 2] = ["flows", "workflows"];

/// The files in `flows/` and `workflows/` of a folder that may be workflows, relative to it and in order.
pub fn list(project: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for folder in FOLDERS.into_iter().filter(|folder| project.join(folder).is_dir()) {
        let refuse = |error: io::Error| Error::Invalid(format!("cannot read {folder}: {error}"));
        for entry in std::fs::read_dir(project.join(folder)).map_err(refuse)? {
            files.push(Path::new(folder).join(entry.map_err(refuse)?.file_name()));
        }
    }
    let is_other = |name: String| name.starts_with('.') || name.ends_with(".test") || name == "readme";
    let is_workflow = |file: &PathBuf| Format::of(file).is_some() && !is_other(name(file).to_lowercase());
    files.retain(|file| is_workflow(file) && project.join(file).is_file());
    files.sort();
    Ok(files)
}

/// What a workflow's file is called for short.
pub fn name(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// The one of `files` that has this name, if any.
pub fn named<'a>(files: &'a [PathBuf], wanted: &str) -> Result<Option<&'a PathBuf>> {
    let mut found = files.iter().filter(|file| name(file) == wanted);
    match (found.next(), found.next()) {
        (Some(one), Some(other)) => {
            Err(Error::Invalid(format!("both {} and {} have that name; give the path", one.display(), other.display())))
        }
        (file, _) => Ok(file),
    }
}

/// Reads only what is inside a fence. Relative paths start at its folder.
pub struct Fenced<'a>(pub &'a Fence);

impl Loader for Fenced<'_> {
    fn read(&self, path: &Path) -> io::Result<String> {
        let outside = || io::Error::other("it is missing, hidden, or outside the served folder");
        Disk.read(&self.0.find(path).filter(|real| real.is_file()).ok_or_else(outside)?)
    }

    fn exists(&self, path: &Path) -> bool {
        self.0.find(path).is_some()
    }

    fn env(&self, name: &str) -> Option<String> {
        Disk.env(name)
    }
}

impl Runtime {
    /// Like [`compile`](Self::compile), for a file that must be inside the fence, with all that it includes.
    pub fn compile_within(&self, fence: &Fence, path: &Path, inputs: &Inputs) -> Result<Workflow> {
        compile(path, &Options { loader: &Fenced(fence), ..self.compiler_options(inputs)? }).map_err(refusal(path))
    }
}
