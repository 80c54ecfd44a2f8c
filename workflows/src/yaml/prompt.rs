//! Reads the steps of prompt and input states: their text, model, options, attachments and retrieval.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Map, Value, json};

use super::machine::{Kind, Step};
use super::servers::{Declared, Servers};
use crate::document::{Fields, Node};
use crate::script::without_nulls;
use crate::sources::{At, File, Sources};

const EMBEDDING_MODELS: [&str; 3] = ["embeddinggemma", "qwen3-embedding", "all-minilm"];

/// Ollama's name of each setting, ours, and whether it is a whole number.
const SAMPLING: [(&str, &str, bool); 7] = [
    ("temperature", "temperature", false),
    ("top_p", "topP", false),
    ("top_k", "topK", true),
    ("num_predict", "maxTokens", true),
    ("seed", "seed", true),
    ("presence_penalty", "presencePenalty", false),
    ("frequency_penalty", "frequencyPenalty", false),
];

/// The settings that no other provider has. They are passed on as they are.
const OLLAMA_ONLY: &str = "think keep_alive num_ctx num_keep num_batch num_gpu main_gpu num_thread numa use_mmap \
    use_mlock min_p typical_p tfs_z repeat_last_n repeat_penalty penalize_newline mirostat mirostat_tau mirostat_eta";

/// What the steps of one file can name.
pub(super) struct Context {
    pub file: Rc<File>,
    rags: HashMap<String, Rc<Value>>,
    servers: Declared,
}

impl Context {
    pub fn new(sources: &mut Sources, file: &Rc<File>, top: &Fields) -> Self {
        let rags = top.entries(sources, "rag").into_iter().map(|(name, at, node)| {
            (name.into(), Rc::new(rag(sources, node, at, format!("The `rag` {name:?}")).unwrap_or_default()))
        });
        let rags = rags.collect();
        Self { file: file.clone(), rags, servers: Declared::new(sources, file, top) }
    }

    pub fn steps(&self, sources: &mut Sources, servers: &mut Servers, state: &Fields, kind: Kind) -> Vec<Step> {
        if !matches!(kind, Kind::Prompt | Kind::Input) {
            return Vec::new();
        }
        let base = self.inherit(sources, servers, state, &Step::default());
        if !state.has("steps") {
            return vec![self.fill(sources, state, base, kind == Kind::Prompt)];
        }
        let Some(steps) = state.list(sources, "steps") else { return Vec::new() };
        if steps.len() < 2 {
            state.error(sources, "steps", "`steps` needs at least two entries; for one, use `prompt`");
        }
        for key in ["prompt", "prompt_file", "save_as"].into_iter().filter(|key| state.has(key)) {
            state.error(sources, key, format_args!("`{key}` cannot stand beside `steps`: give it to a step"));
        }
        let step = |(node, number): (&Node, usize)| {
            let fields = Fields::new(sources, node, node.at, format!("{}, step {number}", state.owner))?;
            let step = self.inherit(sources, servers, &fields, &base);
            Some(self.fill(sources, &fields, step, true))
        };
        steps.iter().zip(1..).filter_map(step).collect()
    }

    /// Each field that is given replaces that of `base` whole.
    fn inherit(&self, sources: &mut Sources, servers: &mut Servers, fields: &Fields, base: &Step) -> Step {
        let base = base.clone();
        let files = fields.texts(sources, "files").map(|files| files.into_iter().map(|(_, path)| path).collect());
        let options = fields.read(sources, "options", "a map", |node| node.as_map().map(|_| node));
        Step {
            at: fields.at,
            default_value: fields.text(sources, "default_value").map(Rc::from).or(base.default_value),
            model: model(sources, fields, "model").or(base.model),
            settings: options.map_or(base.settings, |options| Rc::new(settings(sources, fields, options))),
            files: files.unwrap_or(base.files),
            rag: self.rag(sources, fields).unwrap_or(base.rag),
            tools: self.servers.listed(sources, servers, fields).unwrap_or(base.tools),
            ..base
        }
    }

    /// Adds what a step never inherits.
    fn fill(&self, sources: &mut Sources, fields: &Fields, step: Step, takes_file: bool) -> Step {
        let prompt = if takes_file && fields.has("prompt_file") {
            if fields.has("prompt") {
                fields.error(sources, "prompt_file", "`prompt_file` cannot stand beside `prompt`");
            }
            named_file(sources, &self.file, fields, "prompt_file").map(|file| file.text.clone())
        } else {
            fields.require(sources, "prompt");
            fields.text(sources, "prompt").map(Rc::from)
        };
        Step { prompt: prompt.unwrap_or_default(), save_as: fields.text(sources, "save_as"), ..step }
    }

    fn rag(&self, sources: &mut Sources, fields: &Fields) -> Option<Rc<Value>> {
        if let Some(node) = fields.node.get("rag") {
            if fields.has("use_rag") {
                fields.error(sources, "use_rag", "`use_rag` cannot stand beside `rag`");
            }
            return rag(sources, node, node.at, format!("{}, `rag`", fields.owner)).map(Rc::new);
        }
        let name = fields.text(sources, "use_rag")?;
        if !self.rags.contains_key(&name) {
            fields.error(
                sources,
                "use_rag",
                format_args!("`use_rag` names {name:?}, which is not defined under `rag`"),
            );
        }
        self.rags.get(&name).cloned()
    }
}

/// The file that a field names, relative to the file that it stands in.
pub(super) fn named_file(sources: &mut Sources, file: &File, fields: &Fields, key: &str) -> Option<Rc<File>> {
    let path = file.folder().join(fields.text(sources, key)?);
    sources.read(&path).map_err(|problem| fields.error(sources, key, problem)).ok()
}

/// A field that names one of Ollama's models.
pub(super) fn model(sources: &mut Sources, fields: &Fields, key: &str) -> Option<String> {
    fields.text(sources, key).filter(|name| !name.trim().is_empty()).map(|name| format!("ollama:{}", name.trim()))
}

/// Whether a character can be part of a variable's name.
pub(super) fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn rag(sources: &mut Sources, node: &Node, at: At, owner: String) -> Option<Value> {
    let fields = Fields::new(sources, node, at, owner)?;
    fields.require(sources, "directory");
    let mut count = |key| {
        fields.read(sources, key, "a whole number above 0", |node| node.to_json().as_u64().filter(|&count| count > 0))
    };
    let (chunk_size, top_k) = (count("chunk_size").unwrap_or(1000), count("top_k").unwrap_or(3));
    let model = fields.one_of(sources, "model", &EMBEDDING_MODELS).unwrap_or(EMBEDDING_MODELS[0]);
    Some(without_nulls(json!({
        "folder": fields.text(sources, "directory"),
        "model": format!("ollama:{model}"),
        "chunkSize": chunk_size,
        "topK": top_k,
        "cacheFile": fields.text(sources, "embeddings_file"),
        "cacheFormat": fields.one_of(sources, "storage_format", &["json", "msgpack"]),
        "chunkTemplate": fields.text(sources, "chunk_template"),
        "contextTemplate": fields.text(sources, "context_template"),
    })))
}

/// Ollama's request fields as arguments of `llm.generateText`. Those in a nested `options` win.
fn settings(sources: &mut Sources, owner: &Fields, node: &Node) -> Value {
    let owner = format!("{}, `options`", owner.owner);
    let (mut settings, mut ollama) = (Map::new(), Map::new());
    for node in [Some(node), node.get("options")].into_iter().flatten() {
        let Some(fields) = Fields::new(sources, node, node.at, owner.clone()) else { continue };
        for (key, (at, _)) in node.as_map().into_iter().flatten() {
            let mut read = |wanted, fits: fn(&Value) -> bool| {
                fields.read(sources, key, wanted, |node| Some(node.to_json()).filter(fits))
            };
            let (name, value) = match (key.as_str(), SAMPLING.iter().find(|setting| setting.0 == key)) {
                (_, Some(&(_, name, true))) => (name, read("a whole number", Value::is_i64)),
                (_, Some(&(_, name, false))) => (name, read("a number", Value::is_number)),
                ("system", _) => ("system", read("text", Value::is_string)),
                ("stop", _) => ("stop", read("text or a list of texts", is_stop)),
                ("format", _) => {
                    ("format", read("json or a JSON Schema", |value| value == "json" || value.is_object()))
                }
                ("options" | "stream", _) => continue,
                _ if OLLAMA_ONLY.split_whitespace().any(|name| name == key) => {
                    let value = read("a single value", |value| !value.is_object() && !value.is_array());
                    ollama.extend(value.map(|value| (key.clone(), value)));
                    continue;
                }
                _ => {
                    sources.warn(*at, format!("{owner}: {key:?} is not supported, and is not sent"));
                    continue;
                }
            };
            settings.extend(value.map(|value| (name.into(), value)));
        }
    }
    // To Ollama, a count below 1 means no limit.
    settings.retain(|name, value| !matches!(name.as_str(), "maxTokens" | "topK") || value.as_i64() > Some(0));
    if !ollama.is_empty() {
        settings.insert("ollama".into(), ollama.into());
    }
    settings.into()
}

fn is_stop(value: &Value) -> bool {
    value.as_array().map_or(value.is_string(), |items| items.iter().all(Value::is_string))
}
