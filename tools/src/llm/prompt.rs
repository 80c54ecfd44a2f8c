//! Prompts, messages and settings as scripts write them.

use planscript_models as models;
use planscript_models::{Image, Request, Sampling};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ToolError;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Prompt {
    prompt: Option<String>,
    system: Option<String>,
    /// Earlier turns; `prompt` follows them.
    messages: Option<Vec<Message>>,
    /// https: or data: URLs that go with `prompt`.
    images: Option<Vec<String>>,
    /// "provider:model". Leave it out for the default.
    pub model: Option<String>,
    /// Settings that are dropped if the model refuses them.
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    defaults: Option<Defaults>,
    /// Settings for Ollama alone, such as num_ctx.
    ollama: Option<serde_json::Map<String, Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Defaults {
    #[serde(flatten)]
    settings: Settings,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Settings {
    temperature: Option<f64>,
    max_tokens: Option<u32>,
    top_p: Option<f64>,
    top_k: Option<u32>,
    presence_penalty: Option<f64>,
    frequency_penalty: Option<f64>,
    seed: Option<i64>,
    stop: Option<Stop>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum Stop {
    One(String),
    Many(Vec<String>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ChatMessage")]
pub(super) struct Message {
    pub role: Role,
    pub content: Content,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub(super) enum Role {
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub(super) enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
#[schemars(rename = "ChatPart")]
pub(super) enum Part {
    Text { text: String },
    Image { image: String },
    ToolCall { tool_call_id: String, tool_name: String, args: Value, signature: Option<String> },
    ToolResult { tool_call_id: String, tool_name: String, result: Value, is_error: Option<bool> },
}

impl Prompt {
    pub fn into_request(self, settings: Settings) -> Result<Request, ToolError> {
        let mut system: Vec<_> = self.system.into_iter().collect();
        let mut messages = Vec::<models::Message>::new();
        for Message { role, content } in self.messages.unwrap_or_default() {
            let parts = match content {
                Content::Text(_) if matches!(role, Role::Tool) => {
                    return Err("`messages`: a tool message must hold parts of the type \"tool-result\"".into());
                }
                Content::Text(text) => vec![models::Part::Text(text)],
                Content::Parts(parts) => parts.into_iter().map(part).collect::<Result<_, _>>()?,
            };
            let only_results = |parts: &[_]| parts.iter().all(|part| matches!(part, models::Part::ToolResult { .. }));
            match (role, messages.last_mut()) {
                (Role::System, _) => system.push(models::Message { role: models::Role::User, parts }.text()),
                // Some providers want all the results of one turn in one message.
                (Role::Tool, Some(last)) if only_results(&last.parts) => last.parts.extend(parts),
                (Role::User | Role::Tool, _) => messages.push(models::Message { role: models::Role::User, parts }),
                (Role::Assistant, _) => messages.push(models::Message { role: models::Role::Assistant, parts }),
            }
        }
        let images = self.images.unwrap_or_default().into_iter().map(|image| Part::Image { image });
        let parts = self.prompt.map(|text| Part::Text { text }).into_iter().chain(images).map(part);
        let parts: Vec<_> = parts.collect::<Result<_, _>>()?;
        if !parts.is_empty() {
            messages.push(models::Message { role: models::Role::User, parts });
        }
        if messages.is_empty() {
            return Err("give the model a `prompt` or `messages`".into());
        }
        Ok(Request {
            system: (!system.is_empty()).then(|| system.join("\n\n")),
            messages,
            sampling: settings.into(),
            default_sampling: self.defaults.map(|defaults| defaults.settings.into()).unwrap_or_default(),
            ollama: self.ollama.unwrap_or_default(),
            ..Request::default()
        })
    }
}

fn part(part: Part) -> Result<models::Part, ToolError> {
    let as_text = |value| if let Value::String(text) = value { text } else { value.to_string() };
    Ok(match part {
        Part::Text { text } => models::Part::Text(text),
        Part::Image { image: url } => models::Part::Image(image(url)?),
        Part::ToolCall { tool_call_id: id, tool_name: name, args, signature } => {
            models::Part::ToolCall(models::ToolCall { id, name, arguments: args.to_string(), signature })
        }
        Part::ToolResult { tool_call_id: id, tool_name: name, result, is_error } => {
            models::Part::ToolResult { id, name, content: as_text(result), is_error: is_error == Some(true) }
        }
    })
}

fn image(url: String) -> Result<Image, ToolError> {
    match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        Some((media_type, data)) => Ok(Image::Base64 { media_type: media_type.into(), data: data.into() }),
        None if url.starts_with("https://") || url.starts_with("http://") => Ok(Image::Url(url)),
        None => Err("an image must be an https: URL, or a data: URL such as data:image/png;base64,...".into()),
    }
}

impl From<Settings> for Sampling {
    fn from(settings: Settings) -> Self {
        let Settings { temperature, max_tokens, top_p, top_k, presence_penalty, frequency_penalty, seed, stop } =
            settings;
        let stop = stop.map(|stop| match stop {
            Stop::One(text) => vec![text],
            Stop::Many(texts) => texts,
        });
        Self { temperature, top_p, top_k, max_tokens, presence_penalty, frequency_penalty, seed, stop }
    }
}
