//! Embeddings kept in a file. Each is found by its text and its model, so none outlives a change of either.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub(super) enum Format {
    Json,
    Msgpack,
}

/// AgentMech's caches have this shape too, but name no model, so they are replaced.
#[derive(Default, Serialize, Deserialize)]
struct Stored {
    chunks: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(default)]
    model: String,
    text: String,
    embedding: Vec<f32>,
}

pub(super) struct Cache {
    path: PathBuf,
    format: Format,
    /// By model, then by text.
    vectors: HashMap<String, HashMap<String, Vec<f32>>>,
    /// The file holds something else, and is left alone.
    is_foreign: bool,
}

impl Cache {
    pub fn load(path: PathBuf, format: Format) -> Self {
        let bytes =
            std::fs::read(&path).or_else(|error| (error.kind() == ErrorKind::NotFound).then(Vec::new).ok_or(()));
        let entries = bytes.ok().and_then(|bytes| decode(&bytes)).map(|stored| stored.chunks);
        let mut cache = Self { path, format, vectors: HashMap::new(), is_foreign: entries.is_none() };
        for Entry { model, text, embedding } in entries.into_iter().flatten().filter(|entry| !entry.model.is_empty()) {
            cache.of(&model).insert(text, embedding);
        }
        cache
    }

    /// The vectors of one model, by text.
    pub fn of(&mut self, model: &str) -> &mut HashMap<String, Vec<f32>> {
        self.vectors.entry(model.into()).or_default()
    }

    /// Replaces the file at once with the vectors of the texts that are still there. `unique` is for a temporary name.
    pub fn save(self, is_current: impl Fn(&str) -> bool, unique: &str) -> io::Result<()> {
        if self.is_foreign {
            return Err(io::Error::other("the file of that name holds something else"));
        }
        let mut entries = Vec::new();
        for (model, vectors) in self.vectors {
            let current = vectors.into_iter().filter(|(text, _)| is_current(text));
            entries.extend(current.map(|(text, embedding)| Entry { model: model.clone(), text, embedding }));
        }
        entries.sort_by(|a, b| (&a.model, &a.text).cmp(&(&b.model, &b.text)));
        let stored = Stored { chunks: entries };
        let bytes = match self.format {
            Format::Json => serde_json::to_vec(&stored)?,
            Format::Msgpack => rmp_serde::to_vec_named(&stored).map_err(io::Error::other)?,
        };
        let draft = self.path.with_extension(format!("{:08x}.tmp", crc32fast::hash(unique.as_bytes())));
        let mut file = std::fs::File::create_new(&draft)?;
        let saved = io::Write::write_all(&mut file, &bytes).and_then(|()| file.sync_data());
        saved.and_then(|()| std::fs::rename(&draft, &self.path)).inspect_err(|_| _ = std::fs::remove_file(&draft))
    }
}

/// A file may have been written in the other format.
fn decode(bytes: &[u8]) -> Option<Stored> {
    match bytes.first() {
        None => Some(Stored::default()),
        Some(b'{') => serde_json::from_slice(bytes).ok(),
        Some(_) => rmp_serde::from_slice(bytes).ok(),
    }
}
