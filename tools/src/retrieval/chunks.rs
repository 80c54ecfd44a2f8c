//! Cuts the documents of a folder into chunks.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::files::access::{portable, walk};
use crate::files::attachment::{has_ending, text};

const ENDINGS: [&str; 10] = ["txt", "md", "json", "yaml", "yml", "js", "ts", "py", "html", "css"];
const SKIPPED_FOLDERS: [&str; 3] = ["node_modules", ".git", "dist"];
const MAX_FILE_BYTES: u64 = 10 << 20;
const MAX_TOTAL_BYTES: usize = 256 << 20;

#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Chunk {
    pub id: String,
    /// The file's path in the folder.
    pub source: String,
    pub text: String,
}

/// The chunks of every document in a folder, whose path is real, and a warning for each file that cannot be read.
pub(super) fn read(
    access: &crate::Access,
    folder: &Path,
    size: usize,
    cache: &Path,
) -> Result<(Vec<Chunk>, Vec<String>), String> {
    let enters = |inner: &Path| !SKIPPED_FOLDERS.iter().any(|name| inner.ends_with(name));
    let is_document = |file: &Path| has_ending(file, &ENDINGS) && file != cache && file != "embeddings.json";
    let (mut chunks, mut warnings, mut total) = (Vec::new(), Vec::new(), 0);
    for file in walk(folder, enters).map_err(|error| error.to_string())?.into_iter().filter(|file| is_document(file)) {
        if !access.is_fenced_in(&folder.join(&file)) {
            continue;
        }
        let source = portable(&file);
        match document(folder, &file) {
            Ok(text) => {
                total += text.len();
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                let chunk = |(index, text): (usize, &str)| Chunk {
                    id: format!("{name}_chunk_{index}"),
                    source: source.clone(),
                    text: text.into(),
                };
                chunks.extend(split(&text, size).enumerate().map(chunk));
            }
            Err(problem) => warnings.push(format!("{source} is left out: {problem}")),
        }
        if total > MAX_TOTAL_BYTES {
            return Err(format!("its documents hold more than {} MiB", MAX_TOTAL_BYTES >> 20));
        }
    }
    Ok((chunks, warnings))
}

fn document(folder: &Path, file: &Path) -> Result<String, String> {
    let real = folder.join(file).canonicalize().map_err(|error| error.to_string())?;
    let facts = real.metadata().map_err(|error| error.to_string())?;
    if !real.starts_with(folder) || !facts.is_file() || !has_ending(&real, &ENDINGS) {
        return Err("it does not lead to a document in the folder".into());
    }
    if facts.len() > MAX_FILE_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20));
    }
    text(std::fs::read(real).map_err(|error| error.to_string())?)
}

/// Gathers whole lines until the next would pass `size` characters.
fn split(text: &str, size: usize) -> impl Iterator<Item = &str> {
    let (mut parts, mut start, mut end, mut length) = (Vec::new(), 0, 0, 0);
    for line in text.split_inclusive('\n') {
        let characters = line.trim_end_matches('\n').chars().count();
        if length + characters > size {
            parts.push(&text[start..end]);
            (start, length) = (end, 0);
        }
        (end, length) = (end + line.len(), length + characters + 1);
    }
    parts.into_iter().chain([&text[start..]]).map(str::trim).filter(|part| !part.is_empty())
}
