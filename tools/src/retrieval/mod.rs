//! Finds the parts of a folder's documents that bear on a prompt: the namespace `retrieval`.

mod cache;
mod chunks;
mod rank;

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use cache::{Cache, Format};
use chunks::Chunk;
use planscript_models::{Model, Models};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::files::access::below;
use crate::files::blocking;
use crate::{Access, CallContext, ToolError, ToolSet, llm, tool_fn};

const CHUNK_TEMPLATE: &str = "From {{chunk.source}}:\n{{chunk.text}}";
const CONTEXT_TEMPLATE: &str = "These passages may help:\n\n{{chunks}}";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Search {
    folder: String,
    /// Where a relative folder is tried after the working directory.
    beside: Option<String>,
    query: String,
    /// The embedding model, as "provider:model".
    model: Option<String>,
    /// In characters. The default is 1000.
    chunk_size: Option<NonZeroUsize>,
    /// The default is 3.
    top_k: Option<NonZeroUsize>,
    /// Inside the folder.
    cache_file: Option<String>,
    cache_format: Option<Format>,
    /// With {{chunk.text}}, {{chunk.source}}, {{chunk.id}}, {{index}} and {{number}}.
    chunk_template: Option<String>,
    /// With {{chunks}} and {{prompt}}.
    context_template: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Found {
    /// The best first.
    chunks: Vec<Chunk>,
    /// The query with its context.
    prompt: String,
    warnings: Vec<String>,
}

/// `retrieval.search`, over the folders that `access` allows.
pub fn retrieval_tools(access: Arc<Access>, models: impl Into<Models>) -> ToolSet {
    let models = models.into();
    let search = move |context: CallContext, args: Search| search(access.clone(), models.clone(), context, args);
    let tool = tool_fn("search", "Finds the parts of a folder's documents that are closest to a query.", search);
    // Searches side by side would each embed the same documents.
    ToolSet::new().namespace("retrieval", ToolSet::new().tool(llm::marked(tool).max_concurrent(1)))
}

async fn search(access: Arc<Access>, models: Models, context: CallContext, args: Search) -> Result<Found, ToolError> {
    let args = Arc::new(args);
    let (asked, caller) = (args.clone(), context.clone());
    let (chunks, mut warnings, mut cache) = blocking(&access, move |access| load(access, &asked, &caller)).await?;
    if chunks.is_empty() {
        return Ok(Found { chunks, prompt: args.query.clone(), warnings });
    }

    let chunks = Arc::new(chunks);
    let scores = match embedder(&models, args.model.as_deref(), &context) {
        Ok(model) => {
            let known = cache.of(model.name());
            let had = known.len();
            let mut added = 0;
            let scores = rank::by_meaning(&model, &args.query, &chunks, known, &mut added, &context).await;
            if added > 0 || had > chunks.iter().map(|chunk| &chunk.text).collect::<HashSet<_>>().len() {
                let (chunks, unique) = (chunks.clone(), format!("{} {}", context.key(), jiff::Timestamp::now()));
                let saved = blocking(&access, move |_| {
                    let texts: HashSet<_> = chunks.iter().map(|chunk| chunk.text.as_str()).collect();
                    cache.save(|text| texts.contains(text), &unique).map_err(|error| error.to_string())
                });
                warnings.extend(saved.await.err().map(|error| format!("the embeddings are not cached: {error}")));
            }
            scores.map_err(|error| error.to_string())
        }
        Err(problem) => Err(problem),
    };
    let scores = match scores {
        Ok(scores) => scores,
        Err(problem) => {
            warnings.push(format!("the documents are ranked by their words, since embedding failed: {problem}"));
            let (args, chunks) = (args.clone(), chunks.clone());
            blocking(&access, move |_| Ok(rank::by_words(&args.query, &chunks))).await?
        }
    };

    let mut ranked: Vec<_> = scores.into_iter().zip(chunks.iter()).collect();
    ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let best = ranked.into_iter().take(args.top_k.map_or(3, usize::from));
    let chunks: Vec<_> = best.map(|(_, chunk)| chunk.clone()).collect();
    Ok(Found { prompt: prompt(&args, &chunks), chunks, warnings })
}

fn load(access: &Access, args: &Search, context: &CallContext) -> Result<(Vec<Chunk>, Vec<String>, Cache), String> {
    let folder = access.readable(&args.folder, args.beside.as_deref(), context)?;
    let is_json = args.cache_file.as_deref().is_some_and(|name| name.to_lowercase().ends_with(".json"));
    let format = args.cache_format.unwrap_or(if is_json { Format::Json } else { Format::Msgpack });
    let usual = if format == Format::Json { "embeddings.json" } else { "embeddings.msgpack" };
    let name = args.cache_file.as_deref().unwrap_or(usual);
    let file = below(&folder, Path::new(name)).filter(|file| !file.as_os_str().is_empty());
    let file = file.ok_or_else(|| format!("the cache {name:?} must be a file inside {}", args.folder))?;
    let read = chunks::read(access, &folder, args.chunk_size.map_or(1000, usize::from), &file);
    let (chunks, warnings) = read.map_err(|problem| format!("cannot search {}: {problem}", args.folder))?;
    Ok((chunks, warnings, Cache::load(folder.join(file), format)))
}

/// A run's own model replaces those that it names, so the documents go to no provider that it has replaced.
fn embedder(models: &Models, named: Option<&str>, context: &CallContext) -> Result<Model, String> {
    let provider = |name: &str| name.split(':').next().map(|provider| provider.trim().to_lowercase());
    let named = named.filter(|named| context.model().is_none_or(|own| provider(own) == provider(named)));
    models.embedding(named).map_err(|error| error.to_string())
}

fn prompt(args: &Search, chunks: &[Chunk]) -> String {
    let template = args.chunk_template.as_deref().unwrap_or(CHUNK_TEMPLATE);
    let show = |(index, Chunk { id, source, text }): (usize, &Chunk)| {
        let (index, number) = (index.to_string(), (index + 1).to_string());
        let facts = [("chunk.text", text), ("chunk.source", source), ("chunk.id", id)];
        fill(template, &[&facts[..], &[("index", &index), ("number", &number)]].concat())
    };
    let shown = chunks.iter().enumerate().map(show).collect::<Vec<_>>().join("\n\n");
    let template = args.context_template.as_deref().unwrap_or(CONTEXT_TEMPLATE);
    let context = fill(template, &[("chunks", &shown), ("prompt", &args.query)]);
    if template.contains("{{prompt}}") { context } else { format!("{}\n\n{context}", args.query) }
}

/// In one pass, so that what is inserted stays text.
fn fill(mut template: &str, values: &[(&str, &String)]) -> String {
    let mut text = String::new();
    while let Some(at) = template.find("{{") {
        let rest = &template[at + 2..];
        let known = values.iter().find_map(|(name, value)| Some((value, rest.strip_prefix(name)?.strip_prefix("}}")?)));
        text += &template[..at];
        text += known.map_or("{", |(value, _)| value);
        template = known.map_or(&template[at + 1..], |(_, after)| after);
    }
    text + template
}
