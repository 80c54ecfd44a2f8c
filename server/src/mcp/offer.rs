//! The tools that the calling model sees, and their arguments.

use std::time::Duration;

use planscript::tools::{Catalog, ToolSpec};
use planscript::{Runtime, ToolSet, planner};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema};
use serde::Deserialize;

use super::report::Report;

pub const SEARCH: &str = "search_tools";
pub const RUN: &str = "run_script";
pub const GET: &str = "get_run";
pub const CANCEL: &str = "cancel_run";

pub const INSTRUCTIONS: &str = "This server runs scripts that call other tools. Get their TypeScript declarations with \
    search_tools, then do the whole job in one run_script. Follow a run that has not ended with get_run. Only a person \
    can approve a call or answer a script's question.";

/// Some clients cut a description off at 2,000 characters.
const DIRECTORY_BYTES: usize = 1500;

/// Clients give up on a request after about a minute.
const LONGEST_WAIT: f64 = 45.0;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Tool names or words for what they do. Separate searches with commas. Leave it out to see all tools.
    #[serde(default)]
    pub query: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Script {
    /// The script. End it with `return` and the answer.
    pub code: String,
    /// One sentence on what the script does, for the person who is asked to approve its calls.
    #[serde(default)]
    pub description: String,
    /// Each key becomes a top-level variable. Pass long texts and data here.
    #[serde(default)]
    pub inputs: JsonObject,
    /// Any text that is unique to this job. A repeat with the same key gives the first run and starts no other.
    #[serde(default)]
    pub idempotency_key: String,
    /// How long to wait for the run to end. It goes on either way.
    #[serde(default = "longest_wait")]
    #[schemars(range(min = 0, max = LONGEST_WAIT))]
    pub wait_seconds: f64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Get {
    /// The `id` that run_script gave.
    pub id: String,
    /// How long to wait for the run to end. With 0 it answers at once.
    #[serde(default = "longest_wait")]
    #[schemars(range(min = 0, max = LONGEST_WAIT))]
    pub wait_seconds: f64,
    /// For a long output, the `nextOffset` of the part before.
    #[serde(default)]
    pub offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cancel {
    /// The `id` that run_script gave.
    pub id: String,
}

pub fn tools(catalog: &Catalog) -> Vec<Tool> {
    let tool = |name: &'static str, title: &str, description: &str| {
        Tool::new(name, description.trim_end().to_owned(), JsonObject::new()).with_title(title)
    };
    let reads = || ToolAnnotations::new().read_only(true).open_world(false);
    let changes = || ToolAnnotations::new().read_only(false).destructive(true);
    let search = format!(
        "Gives the TypeScript declarations of the tools that a script for run_script can call. Read them before you \
         write a script. There are:\n\n{}",
        planner::directory(catalog, DIRECTORY_BYTES)
    );
    let get = "Gives the status, output and logs of a run that run_script started, and waits a while if it has not \
        ended. It never runs the script again.";
    let cancel = "Ends a run that run_script started, for good. What it has already done is not undone.";
    vec![
        tool(SEARCH, "Search the tools", &search).with_input_schema::<Search>().annotate(reads()),
        tool(RUN, "Run a script", include_str!("run_script.md"))
            .with_input_schema::<Script>()
            .with_output_schema::<Report>()
            .annotate(changes().idempotent(false).open_world(true)),
        tool(GET, "Get a run", get).with_input_schema::<Get>().with_output_schema::<Report>().annotate(reads()),
        tool(CANCEL, "Cancel a run", cancel)
            .with_input_schema::<Cancel>()
            .with_output_schema::<Report>()
            .annotate(changes().idempotent(true).open_world(false)),
    ]
    .into_iter()
    .map(without_formats)
    .collect()
}

/// The tools that are worth declaring. A client brings its own model, so often ours would only fail for want of one.
pub fn catalog(runtime: &Runtime) -> Catalog {
    let models = runtime.available_models();
    let (has_chat, has_embedding) = (models.chat(None).is_ok(), models.embedding(None).is_ok());
    let works = |spec: &ToolSpec| match &*spec.name() {
        _ if !spec.marks.costly => true,
        "llm.embed" => has_embedding,
        name => has_chat || !(name.starts_with("llm.") || name == "summarizeData"),
    };
    runtime.engine().tools().iter().filter(|tool| works(tool.spec())).cloned().collect::<ToolSet>().catalog()
}

/// The script in a Markdown fence, on the same lines. The fence would run as a call of a template literal.
pub fn unfenced(code: String) -> String {
    let fenced = code.trim_start().starts_with("```").then(|| code.trim_end().strip_suffix("```")).flatten();
    let parts = fenced.and_then(|rest| rest.split_once("```"));
    parts.and_then(|(before, rest)| Some(format!("{before}{}", &rest[rest.find('\n')?..]))).unwrap_or(code)
}

pub fn wait(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.min(LONGEST_WAIT)).unwrap_or_default()
}

fn longest_wait() -> f64 {
    LONGEST_WAIT
}

/// Clients' validators and some model providers do not know formats such as `uint32`.
fn without_formats(mut tool: Tool) -> Tool {
    let mut remove = RecursiveTransform(|schema: &mut Schema| drop(schema.remove("format")));
    for object in [Some(&mut tool.input_schema), tool.output_schema.as_mut()].into_iter().flatten() {
        let mut schema = Schema::from((**object).clone());
        remove.transform(&mut schema);
        *object = std::mem::take(schema.ensure_object()).into();
    }
    tool
}
