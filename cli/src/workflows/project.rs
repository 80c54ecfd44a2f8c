//! A project's folder of workflows: finding one by name.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use planscript::workflows::Format;

const FOLDERS: [&str; 2] = ["flows", "workflows"];

/// The workflow that a file's path or a name means, or `None` for what can only be a script.
pub fn find(given: &Path) -> Result<Option<PathBuf>> {
    if Format::of(given).is_some() {
        return Ok(Some(given.into()));
    }
    if given == "-" || given.is_file() {
        return Ok(None);
    }
    let found: Vec<_> = workflows()?.into_iter().filter(|file| name(file) == given.to_string_lossy()).collect();
    match &found[..] {
        [] if given.extension().is_some() => Ok(None),
        [] => bail!("there is no file {0}, and no workflow named {0} in flows/ or workflows/", given.display()),
        [file] => Ok(Some(file.clone())),
        [one, other, ..] => bail!("both {} and {} have that name; give the path", one.display(), other.display()),
    }
}

fn name(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into()
}

/// The files that may be workflows, in order.
fn workflows() -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for folder in FOLDERS.into_iter().filter(|folder| Path::new(folder).is_dir()) {
        for entry in std::fs::read_dir(folder).with_context(|| format!("cannot read {folder}"))? {
            files.push(entry?.path());
        }
    }
    let is_other = |name: String| name.starts_with('.') || name.ends_with(".test") || name == "readme";
    files.retain(|file| Format::of(file).is_some() && file.is_file() && !is_other(name(file).to_lowercase()));
    files.sort();
    Ok(files)
}
