//! Anthropic's Messages API.

use std::collections::BTreeMap;

use futures::future::BoxFuture;
use serde_json::{Value, json};

use super::{Chat, Draft, Protocol, arguments_object, count, names, only_set, string};
use crate::retry::Failure;
use crate::{Embeddings, Image, Message, ModelError, Part, ResponseFormat, Role, ToolCall, ToolChoice, Usage};

/// A structured reply is asked for as the input of this tool, since tools take any schema.
const ANSWER_TOOL: &str = "give_json_answer";

pub(super) struct Anthropic;

impl Protocol for Anthropic {
    fn key_header(&self, key: &str) -> (&'static str, String) {
        ("x-api-key", key.into())
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        // The version that takes `temperature`, `top_p` and `top_k`.
        &[("anthropic-version", "2023-06-01")]
    }

    fn optional_features(&self) -> &'static [&'static str] {
        &["max_tokens", "tool_choice"]
    }

    fn chat<'a>(&self, chat: &'a Chat<'_>, draft: &'a mut Draft<'_>) -> BoxFuture<'a, Result<(), Failure>> {
        Box::pin(async move {
            let mut reader = Reader { structured: chat.request.format != ResponseFormat::Text, ..Reader::default() };
            chat.exchange("/v1/messages", body(chat)?, |event| reader.read(&event, draft)).await
        })
    }

    fn embedding_request(&self, _: &str, _: &[String]) -> Result<(String, Value), ModelError> {
        Err(ModelError::Unsupported("Anthropic has no embedding models; choose another provider's".into()))
    }

    fn embeddings(&self, _: &Value) -> Option<Embeddings> {
        None
    }

    fn models_route(&self, cursor: Option<&str>) -> String {
        format!("/v1/models?limit=1000{}", cursor.map(|id| format!("&after_id={id}")).unwrap_or_default())
    }

    fn models<'a>(&self, page: &'a Value) -> (Vec<&'a str>, Option<&'a str>) {
        (names(&page["data"], "id"), page["last_id"].as_str().filter(|_| page["has_more"] == true))
    }
}

fn body(chat: &Chat<'_>) -> Result<Value, ModelError> {
    let (request, sampling, set) = (chat.request, &chat.sampling, &chat.request.sampling);
    if set.seed.is_some() || set.presence_penalty.is_some() || set.frequency_penalty.is_some() {
        return Err(ModelError::Unsupported("Anthropic's models take no seed and no penalties".into()));
    }
    let tool = |name: &str, description: &str, schema: &Value| json!({ "name": name, "description": description, "input_schema": schema });
    let mut tools: Vec<_> = request.tools.iter().map(|t| tool(&t.name, &t.description, &t.parameters)).collect();
    let mut tool_choice = match &request.tool_choice {
        _ if tools.is_empty() => Value::Null,
        ToolChoice::Auto => Value::Null,
        ToolChoice::None => json!({ "type": "none" }),
        ToolChoice::Required => json!({ "type": "any" }),
        ToolChoice::Tool(name) => json!({ "type": "tool", "name": name }),
    };
    let schema = match &request.format {
        ResponseFormat::Text => None,
        ResponseFormat::Json => Some(&json!({ "type": "object" })),
        ResponseFormat::Schema(schema) => Some(schema),
    };
    // A model that cannot be made to call a tool is left to follow its prompt.
    if let Some(schema) = schema.filter(|_| !chat.refused.contains("tool_choice")) {
        tools.push(tool(ANSWER_TOOL, "Gives the final answer.", schema));
        if tool_choice.is_null() {
            tool_choice = json!({ "type": "any" });
        }
    }
    let system = request.system.iter().filter(|text| !text.trim().is_empty());
    let system = system.map(|text| json!({ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } }));
    // The API demands a limit. Every model allows the lower one.
    let limit = if chat.refused.contains("max_tokens") { 4096 } else { 32_000 };
    Ok(only_set(json!({
        "model": chat.model,
        "max_tokens": sampling.max_tokens.unwrap_or(limit),
        "stream": true,
        "system": system.collect::<Value>(),
        "messages": request.messages.iter().filter_map(message).collect::<Value>(),
        "tools": tools,
        "tool_choice": tool_choice,
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "top_k": sampling.top_k,
        "stop_sequences": sampling.stop,
    })))
}

/// The API refuses blank text and empty messages.
fn message(message: &Message) -> Option<Value> {
    let mut blocks = Vec::new();
    for part in &message.parts {
        let block = match part {
            Part::Text(text) if text.trim().is_empty() => continue,
            Part::Text(text) => json!({ "type": "text", "text": text }),
            Part::Image(Image::Url(url)) => json!({ "type": "image", "source": { "type": "url", "url": url } }),
            Part::Image(Image::Base64 { media_type, data }) => {
                json!({ "type": "image", "source": { "type": "base64", "media_type": media_type, "data": data } })
            }
            Part::ToolCall(call) => {
                let thinking = call.signature.as_deref().and_then(|text| serde_json::from_str::<Vec<Value>>(text).ok());
                blocks.splice(0..0, thinking.unwrap_or_default());
                json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": arguments_object(call) })
            }
            Part::ToolResult { id, content, is_error, .. } => {
                json!({ "type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error })
            }
        };
        blocks.push(block);
    }
    let role = if message.role == Role::User { "user" } else { "assistant" };
    (!blocks.is_empty()).then(|| json!({ "role": role, "content": blocks }))
}

#[derive(Default)]
struct Reader {
    structured: bool,
    blocks: BTreeMap<u64, Block>,
    /// The counts so far. Later events update some of them.
    usage: serde_json::Map<String, Value>,
}

enum Block {
    /// Thinking, which has to be sent back unchanged with the calls that follow it.
    Thinking(Value),
    Call(usize),
    Answer,
}

impl Reader {
    fn read(&mut self, event: &Value, draft: &mut Draft<'_>) {
        let (index, delta) = (count(&event["index"]), &event["delta"]);
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => self.count(&event["message"]["usage"], draft),
            "content_block_start" => self.start(index, &event["content_block"], draft),
            "content_block_delta" => match self.blocks.get_mut(&index) {
                Some(Block::Thinking(block)) => {
                    draft.reasoning(&delta["thinking"]);
                    for key in ["thinking", "signature"] {
                        match (block.get_mut(key), delta[key].as_str()) {
                            (Some(Value::String(text)), Some(more)) => *text += more,
                            (_, Some(text)) => block[key] = text.into(),
                            _ => {}
                        }
                    }
                }
                Some(Block::Call(at)) => draft.reply.tool_calls[*at].arguments += &string(&delta["partial_json"]),
                Some(Block::Answer) => draft.text(&delta["partial_json"]),
                None => draft.text(&delta["text"]),
            },
            "content_block_stop"
                if matches!(self.blocks.get(&index), Some(Block::Answer)) && draft.reply.text.is_empty() =>
            {
                draft.text(&"{}".into());
            }
            "message_delta" => {
                self.count(&event["usage"], draft);
                draft.stop(&delta["stop_reason"]);
            }
            _ => {}
        }
    }

    fn start(&mut self, index: u64, block: &Value, draft: &mut Draft<'_>) {
        let block = match block["type"].as_str().unwrap_or_default() {
            "thinking" | "redacted_thinking" => Block::Thinking(block.clone()),
            "tool_use" if self.structured && block["name"] == ANSWER_TOOL => Block::Answer,
            "tool_use" => {
                let thinking =
                    self.blocks.values().filter_map(|b| if let Block::Thinking(t) = b { Some(t) } else { None });
                let thinking: Vec<_> = thinking.collect();
                let calls = &mut draft.reply.tool_calls;
                let signature = (calls.is_empty() && !thinking.is_empty()).then(|| json!(thinking).to_string());
                let (id, name) = (string(&block["id"]), string(&block["name"]));
                calls.push(ToolCall { id, name, arguments: String::new(), signature });
                Block::Call(calls.len() - 1)
            }
            _ => return draft.text(&block["text"]),
        };
        self.blocks.insert(index, block);
    }

    fn count(&mut self, usage: &Value, draft: &mut Draft<'_>) {
        let reported = usage.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        self.usage.extend(reported.map(|(key, value)| (key.clone(), value.clone())));
        let get = |key: &str| self.usage.get(key).unwrap_or(&Value::Null);
        let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        draft.reply.usage = Usage {
            input_tokens: input.iter().map(|key| count(get(key))).fold(0, u64::saturating_add),
            output_tokens: count(get("output_tokens")),
            cached_tokens: count(get("cache_read_input_tokens")),
            reasoning_tokens: count(&get("output_tokens_details")["thinking_tokens"]),
        };
    }
}
