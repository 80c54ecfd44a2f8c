//! Models as tools: the namespace `llm`.

mod elements;
pub(crate) mod object;
mod partial;
mod prompt;
mod text;

use std::time::Duration;

use planscript_models::{Delta, FinishReason, Models, Reply, Request, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::schema::YIELDS_KEYWORD;
use crate::{CallContext, Progress, Tool, ToolError, ToolSet, ToolSpec, tool_fn};

/// `generateText`, `streamText`, `generateObject`, `streamObject` and `embed`, in the namespace `llm`, which must keep
/// its name.
///
/// For a model to call tools, the host has to pass the run's catalog by [`CallContext::with_catalog`].
pub fn llm_tools(models: impl Into<Models>) -> ToolSet {
    let models = models.into();
    let tools =
        ToolSet::from_iter(text::tools(models.clone())).merge(object::tools(models.clone())).tool(embed(models));
    ToolSet::new().namespace("llm", tools)
}

/// A model changes nothing and costs money. Its provider has a deadline of its own, which this only backs up.
pub(crate) fn marked(tool: Tool) -> Tool {
    tool.read_only().costly().timeout(Duration::from_secs(24 * 60 * 60))
}

/// A tool that is a script over `step`, and takes the same options.
fn scripted(name: &str, description: &str, script: &str, step: &Tool) -> Tool {
    let (path, script) = (vec![name.into()], Some(script.trim().into()));
    Tool::declared(ToolSpec { path, description: description.into(), script, chunk: None, ..step.spec().clone() })
}

/// Hides the tool that makes the requests of the script `tool`.
fn step_of(tool: &str, step: Tool) -> Tool {
    step.hidden().with(|spec| spec.step_of = Some(tool.into()))
}

/// Declares that a tool's result also has these streams, each given with the schema of its items.
fn with_streams<const N: usize>(tool: Tool, title: &str, streams: [(&str, Value); N]) -> Tool {
    tool.with(|spec| {
        let mut output = spec.output.as_ref().map(|schema| schema.json().clone()).unwrap_or_default();
        output["title"] = title.into();
        for (name, item) in streams {
            output["properties"][name] =
                json!({ "type": "object", "additionalProperties": false, YIELDS_KEYWORD: item });
            output["required"].as_array_mut().into_iter().for_each(|required| required.push(name.into()));
        }
        spec.output = Some(output.into());
    })
}

/// The schema of a part of a `fullStream`.
fn part_schema(types: &[&str]) -> Value {
    json!({ "type": "object", "properties": { "type": { "enum": types } }, "required": ["type"], "additionalProperties": true })
}

/// Asks the run's model, else the named one, else the default. `on_text` is called only if someone listens.
pub(crate) async fn ask(
    models: &Models,
    name: Option<&str>,
    request: &Request,
    context: &CallContext,
    mut on_text: impl FnMut(&str) + Send,
) -> Result<Reply, ToolError> {
    let model = models.chat(context.model().or(name))?;
    let on_delta = |delta: Delta<'_>| {
        if let Delta::Text(text) = delta
            && !text.is_empty()
        {
            on_text(text);
        }
    };
    let reply =
        if context.wants_stream() { model.stream(request, on_delta).await } else { model.generate(request).await }?;
    context.emit(Progress::Usage(reply.usage));
    Ok(reply)
}

pub(crate) fn stream_text(context: &CallContext) -> impl FnMut(&str) + Send {
    |text| {
        // A stream that takes no more fails its call, whatever the call gives.
        let _ = context.send(&text);
        context.emit(Progress::Text(text.into()));
    }
}

/// The text of a whole reply, without the reasoning that some models put first.
pub(crate) fn answer(reply: &Reply) -> Result<&str, ToolError> {
    if let Some(shortfall) = reply.shortfall() {
        return Err(shortfall.into());
    }
    let text = reply.text.trim();
    let text =
        text.strip_prefix("<think>").map_or(text, |rest| rest.split_once("</think>").map_or("", |parts| parts.1));
    Some(text.trim()).filter(|text| !text.is_empty()).ok_or("the model gave no answer".into())
}

/// Takes zero defaults out of a schema. They would be repeated in every prompt, and say nothing.
pub(crate) fn terse(schema: &mut schemars::Schema) {
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for property in properties.filter_map(|(_, property)| property.as_object_mut()) {
        property.shift_remove("default");
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TokenUsage {
    input_tokens: u64,
    output_tokens: u64,
    total_tokens: u64,
}

impl From<Usage> for TokenUsage {
    fn from(usage: Usage) -> Self {
        Self { input_tokens: usage.input_tokens, output_tokens: usage.output_tokens, total_tokens: usage.total() }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
enum Finish {
    Stop,
    Length,
    ToolCalls,
    Other,
}

impl From<&FinishReason> for Finish {
    fn from(reason: &FinishReason) -> Self {
        match reason {
            FinishReason::Stop => Self::Stop,
            FinishReason::Length => Self::Length,
            FinishReason::ToolCalls => Self::ToolCalls,
            FinishReason::ContentFilter | FinishReason::Other(_) => Self::Other,
        }
    }
}

fn embed(models: Models) -> Tool {
    #[derive(Deserialize, JsonSchema)]
    #[serde(deny_unknown_fields)]
    struct Texts {
        values: Vec<String>,
        model: Option<String>,
    }
    #[derive(Serialize, JsonSchema)]
    struct Embeddings {
        embeddings: Vec<Vec<f64>>,
        usage: TokenUsage,
    }
    let embed = move |context: CallContext, texts: Texts| {
        let model = models.embedding(texts.model.as_deref());
        async move {
            let made = model?.embed(&texts.values).await?;
            context.emit(Progress::Usage(made.usage));
            Ok::<_, ToolError>(Embeddings { embeddings: made.vectors, usage: made.usage.into() })
        }
    };
    marked(tool_fn("embed", "Gives one embedding vector for each text.", embed))
}
