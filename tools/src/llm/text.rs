//! `llm.generateText` and `llm.streamText`: scripts that loop over single steps, so that each tool the model uses is an
//! ordinary call.

use planscript_models::{FinishReason, Models, ResponseFormat, ToolCall, ToolChoice, ToolDefinition};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::prompt::{Content, Message, Part, Prompt, Role, Settings};
use super::{Finish, TokenUsage, ask, marked, part_schema, scripted, step_of, stream_text, with_streams};
use crate::{CallContext, Schema, Tool, ToolError, ToolSpec, json, tool_fn};

/// The longest name of a function that every provider takes.
const MAX_NAME: usize = 64;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Options {
    #[serde(flatten)]
    prompt: Prompt,
    #[serde(flatten)]
    settings: Settings,
    /// Tools that the model may call, such as `[shop.getOrder]`.
    #[schemars(with = "Option<Vec<Value>>")]
    tools: Option<Vec<Offer>>,
    tool_choice: Option<Choice>,
    /// Asks for text that is JSON, which is not checked. Prefer generateObject.
    format: Option<TextFormat>,
    /// With `tools`, the most requests to make.
    #[expect(dead_code, reason = "the script reads it")]
    max_steps: Option<u32>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a tool, or an object with `name`, `inputSchema` and `execute`")]
enum Offer {
    /// The dotted path of one of the run's tools.
    Tool(String),
    /// A function of the script's own.
    #[serde(rename_all = "camelCase")]
    Function { name: String, description: Option<String>, input_schema: Option<Value> },
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum TextFormat {
    Json,
    #[serde(untagged)]
    Schema(serde_json::Map<String, Value>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Choice {
    Auto,
    None,
    Required,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GeneratedText {
    text: String,
    finish_reason: Finish,
    usage: TokenUsage,
    tool_calls: Vec<Call>,
    tool_results: Vec<CallResult>,
    /// What the model and its tools added to the conversation.
    #[schemars(schema_with = "messages_schema")]
    messages: Vec<Message>,
}

/// Declared as messages are read, so that one type serves both ways.
fn messages_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let mut reader = schemars::SchemaGenerator::default();
    let schema = reader.subschema_for::<Vec<Message>>();
    generator.definitions_mut().extend(reader.take_definitions(false));
    schema
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
struct Call {
    tool_call_id: String,
    tool_name: String,
    #[schemars(with = "Value")]
    args: Box<RawValue>,
    /// The rest tells the script how to make the call.
    #[schemars(skip)]
    wire_name: String,
    #[schemars(skip)]
    index: Option<usize>,
    #[schemars(skip)]
    list: Vec<Box<RawValue>>,
    #[schemars(skip)]
    problem: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
struct CallResult {
    tool_call_id: String,
    tool_name: String,
    result: Value,
    is_error: bool,
}

pub(super) fn tools(models: Models) -> [Tool; 5] {
    let step = move |context: CallContext, options: Options| step(models.clone(), context, options);
    let streamed = marked(tool_fn("streamStep", "One request of streamText.", step.clone())).streaming::<String>();
    let step = marked(tool_fn("generateStep", "One request of generateText.", step));
    let generate =
        scripted("generateText", "Has a language model write text.", include_str!("generate_text.js"), &step);
    let stream = scripted(
        "streamText",
        "Like generateText, for a loop that must act on the text while it arrives. The other fields wait for its end.",
        include_str!("stream_text.js"),
        &step,
    );
    let parts = part_schema(&["text-delta", "tool-call", "tool-result", "finish"]);
    let stream =
        with_streams(stream, "StreamedText", [("textStream", json!({ "type": "string" })), ("fullStream", parts)]);
    let converse = scripted("converse", "The loop over steps.", include_str!("converse.js"), &step);
    let converse = converse.with(|spec| (spec.input, spec.output) = (json!({}).into(), None));
    [generate, step_of("generateText", step), stream, step_of("streamText", streamed), converse.hidden()]
}

async fn step(models: Models, context: CallContext, options: Options) -> Result<GeneratedText, ToolError> {
    let model = options.prompt.model.clone();
    let mut request = options.prompt.into_request(options.settings)?;
    let offered = offer(options.tools.unwrap_or_default(), &context)?;
    request.tools = offered.iter().map(|(definition, _)| definition.clone()).collect();
    request.format = match options.format {
        Some(TextFormat::Json) => ResponseFormat::Json,
        Some(TextFormat::Schema(schema)) => ResponseFormat::Schema(schema.into()),
        None => request.format,
    };
    request.tool_choice = match options.tool_choice {
        Some(Choice::Required) => ToolChoice::Required,
        Some(Choice::None) => ToolChoice::None,
        Some(Choice::Auto) | None => ToolChoice::Auto,
    };

    let reply = ask(&models, model.as_deref(), &request, &context, stream_text(&context)).await?;
    let has_limit = request.sampling.max_tokens.or(request.default_sampling.max_tokens).is_some();
    let cut_as_asked = has_limit && reply.finish_reason == FinishReason::Length && reply.tool_calls.is_empty();
    if let Some(shortfall) = reply.shortfall().filter(|_| !cut_as_asked || reply.text.trim().is_empty()) {
        return Err(shortfall.into());
    }
    if offered.is_empty() && !reply.tool_calls.is_empty() {
        return Err("the model called a tool, although it was offered none".into());
    }

    let mut content = Content::Text(reply.text.clone());
    if !reply.tool_calls.is_empty() {
        let text = Some(reply.text.clone()).filter(|text| !text.is_empty()).map(|text| Part::Text { text });
        let calls = reply.tool_calls.iter().cloned().map(|ToolCall { id, name, arguments, signature }| {
            let args = json::parse(&arguments).ok().filter(Value::is_object).unwrap_or_else(|| json!({}));
            Part::ToolCall { tool_call_id: id, tool_name: name, args, signature }
        });
        content = Content::Parts(text.into_iter().chain(calls).collect());
    }
    Ok(GeneratedText {
        finish_reason: (&reply.finish_reason).into(),
        usage: reply.usage.into(),
        tool_calls: reply.tool_calls.iter().map(|call| resolve(call, &offered)).collect::<Result<_, _>>()?,
        tool_results: Vec::new(),
        messages: vec![Message { role: Role::Assistant, content }],
        text: reply.text,
    })
}

/// Each tool as the model sees it, under a name that providers take, and as the script knows it.
fn offer(offers: Vec<Offer>, context: &CallContext) -> Result<Vec<(ToolDefinition, ToolSpec)>, ToolError> {
    let mut offered = Vec::<(ToolDefinition, ToolSpec)>::new();
    for offer in offers {
        let spec = match offer {
            Offer::Tool(name) => context.catalog().and_then(|all| all.named(&name)).cloned().ok_or_else(|| {
                format!("`tools`: {name:?} is not a tool; pass your own function as {{ name, description, inputSchema, execute }}")
            })?,
            Offer::Function { name, description, input_schema } => {
                let schema = Schema::new(input_schema.unwrap_or_else(|| json!({ "type": "object" })));
                ToolSpec::new(name, description.unwrap_or_default(), schema)
            }
        };
        let mut name = spec.name().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            name.insert(0, '_');
        }
        if name.len() > MAX_NAME || offered.iter().any(|(other, _)| other.name == name) {
            name.truncate(MAX_NAME - 8);
            name += &format!("_{}", offered.len());
        }
        let mut parameters = spec.input.json().as_object().cloned().unwrap_or_default();
        parameters.shift_remove("$schema");
        parameters.insert("type".into(), "object".into());
        parameters.entry("properties").or_insert_with(|| json!({}));
        let description = spec.description.clone();
        offered.push((ToolDefinition { name, description, parameters: parameters.into() }, spec));
    }
    Ok(offered)
}

/// Finds the tool that the model means and its arguments in order, or else the problem to tell the model.
fn resolve(call: &ToolCall, offered: &[(ToolDefinition, ToolSpec)]) -> serde_json::Result<Call> {
    let index = offered.iter().position(|(definition, _)| definition.name == call.name);
    let spec = index.map(|index| &offered[index].1);
    let checked = spec.ok_or_else(|| format!("there is no tool named {}", call.name));
    let checked = checked.and_then(|spec| spec.validate(&call.arguments).map_err(|invalid| invalid.0));
    let raw = |text: &str| RawValue::from_string(text.into());
    let list = match (&checked, spec.and_then(|spec| spec.positional.as_ref())) {
        (Ok(args), Some(names)) => {
            let members = json::members(args).unwrap_or_default();
            names.iter().map(|name| raw(members.get(name).map_or("null", |value| value.get()))).collect()
        }
        (Ok(args), None) => raw(args).map(|args| vec![args]),
        (Err(_), _) => Ok(Vec::new()),
    };
    Ok(Call {
        tool_call_id: call.id.clone(),
        tool_name: spec.map_or_else(|| call.name.clone(), ToolSpec::name),
        args: raw(&call.arguments).or_else(|_| raw(&json::quote(&call.arguments)))?,
        wire_name: call.name.clone(),
        index,
        list: list?,
        problem: checked.err(),
    })
}
