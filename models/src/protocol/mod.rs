//! What differs between the providers' APIs. Replies are read leniently: only what is needed must be there.

mod anthropic;
mod gemini;
mod ollama;
mod openai;

use std::collections::HashSet;
use std::sync::Arc;

use futures::future::BoxFuture;
use serde_json::{Value, json};

use crate::endpoint::Endpoint;
use crate::net::Body;
use crate::retry::Failure;
use crate::{
    Api, Delta, Embeddings, FinishReason, ModelError, OnDelta, Reply, Request, Sampling, ToolCall, ToolDefinition,
};

pub(crate) trait Protocol: Sync {
    fn key_header(&self, key: &str) -> (&'static str, String) {
        ("authorization", format!("Bearer {key}"))
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Words in a refusal that make the next request do without, or do otherwise. See [`Chat::refused`].
    fn optional_features(&self) -> &'static [&'static str] {
        &[]
    }

    /// Makes one attempt, and writes the reply to `draft`.
    fn chat<'a>(&self, chat: &'a Chat<'_>, draft: &'a mut Draft<'_>) -> BoxFuture<'a, Result<(), Failure>>;

    fn embedding_request(&self, model: &str, texts: &[String]) -> Result<(String, Value), ModelError>;

    fn embeddings(&self, answer: &Value) -> Option<Embeddings>;

    fn models_route(&self, cursor: Option<&str>) -> String;

    /// The names on a page, and the cursor of the next page.
    fn models<'a>(&self, page: &'a Value) -> (Vec<&'a str>, Option<&'a str>);
}

impl Api {
    pub(crate) fn protocol(self) -> &'static dyn Protocol {
        match self {
            Self::OpenAi => &openai::OpenAi,
            Self::Anthropic => &anthropic::Anthropic,
            Self::Gemini => &gemini::Gemini,
            Self::Ollama => &ollama::Ollama,
        }
    }
}

/// A request on its way.
pub(crate) struct Chat<'a> {
    pub endpoint: &'a Arc<Endpoint>,
    pub model: &'a str,
    pub request: &'a Request,
    /// The request's settings, with those of its defaults that still stand.
    pub sampling: Sampling,
    pub stream: bool,
    /// The optional features that refusals of this request have named.
    pub refused: HashSet<&'static str>,
}

impl Chat<'_> {
    /// Posts `body`, and gives each message of the answer to `read`, however the server frames them.
    async fn exchange(&self, route: &str, body: Value, mut read: impl FnMut(Value)) -> Result<(), Failure> {
        let response = self.endpoint.request(route, Some(&body)).await?;
        let (events, lines) = (Body::has_type(&response, "text/event-stream"), self.endpoint.api == Api::Ollama);
        let mut body = Body::new(response);
        if !events && !lines {
            return self.endpoint.parse(&body.text().await?).map(read);
        }
        while let Some(text) = if events { body.event().await? } else { body.line().await? } {
            if !matches!(text.trim(), "" | "[DONE]") {
                read(self.endpoint.parse(&text)?);
            }
        }
        Ok(())
    }
}

/// A reply as it arrives.
pub(crate) struct Draft<'a> {
    pub reply: Reply,
    /// Set once the server has said that the reply is whole.
    end: Option<FinishReason>,
    on_delta: Option<OnDelta<'a>>,
}

impl<'a> Draft<'a> {
    pub fn new(on_delta: Option<OnDelta<'a>>) -> Self {
        Self { reply: Reply::default(), end: None, on_delta }
    }

    fn text(&mut self, text: &Value) {
        self.add(Delta::Text(text.as_str().unwrap_or_default()));
    }

    fn reasoning(&mut self, text: &Value) {
        self.add(Delta::Reasoning(text.as_str().unwrap_or_default()));
    }

    fn add(&mut self, delta: Delta<'_>) {
        match delta {
            Delta::Text("") | Delta::Reasoning("") => return,
            Delta::Text(text) => self.reply.text += text,
            Delta::Reasoning(text) => self.reply.reasoning += text,
        }
        if let Some(on_delta) = &mut self.on_delta {
            on_delta(delta);
        }
    }

    /// Notes why the model stopped, in any provider's words.
    fn stop(&mut self, reason: &Value) {
        let Some(reason) = reason.as_str().filter(|reason| !reason.is_empty()) else { return };
        self.end = Some(match reason.to_ascii_lowercase().as_str() {
            "stop" | "end_turn" | "stop_sequence" | "eos" | "tool_calls" | "tool_use" => FinishReason::Stop,
            "length" | "max_tokens" | "model_length" | "model_context_window_exceeded" => FinishReason::Length,
            "content_filter" | "refusal" | "safety" | "recitation" | "blocklist" | "prohibited_content" | "spii" => {
                FinishReason::ContentFilter
            }
            // These leave an answer unfinished, whatever their cause.
            "pause_turn" | "continuation" => FinishReason::Length,
            "language" | "image_safety" | "image_prohibited_content" | "image_recitation" => {
                FinishReason::ContentFilter
            }
            _ => FinishReason::Other(reason.into()),
        });
    }

    pub fn finish(mut self) -> Result<Reply, Failure> {
        let broken = |why: &str| Failure::passing(ModelError::BadReply(why.into()));
        self.reply.finish_reason = match self.end.ok_or_else(|| broken("it ended before the model had finished"))? {
            FinishReason::Stop if !self.reply.tool_calls.is_empty() => FinishReason::ToolCalls,
            FinishReason::Other(reason)
                if matches!(
                    &*reason,
                    "error" | "abort" | "OTHER" | "MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL"
                ) =>
            {
                return Err(broken(&format!("the server gave up on it ({reason})")));
            }
            reason => reason,
        };
        for (at, call) in self.reply.tool_calls.iter_mut().enumerate() {
            if call.id.is_empty() {
                call.id = format!("{MADE_UP_ID}{at}");
            }
            if call.arguments.trim().is_empty() {
                call.arguments = "{}".into();
            }
        }
        Ok(self.reply)
    }
}

/// Starts the id of a call to which the provider gave none.
const MADE_UP_ID: &str = "local_call_";

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// The text under `key` in each item of a list.
fn names<'a>(items: &'a Value, key: &str) -> Vec<&'a str> {
    list(items).iter().filter_map(|item| item[key].as_str()).collect()
}

fn vectors<'a>(values: impl IntoIterator<Item = &'a Value>) -> Option<Vec<Vec<f64>>> {
    values.into_iter().map(|vector| vector.as_array()?.iter().map(Value::as_f64).collect()).collect()
}

/// An object without its members that are null or an empty list, so that only what is set is sent.
fn only_set(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()));
    }
    object
}

/// A call's arguments as text, whether the server sent text or an object.
fn arguments_text(arguments: &Value) -> String {
    if arguments.is_object() { arguments.to_string() } else { string(arguments) }
}

/// A past call's arguments, for APIs that take only an object.
fn arguments_object(call: &ToolCall) -> Value {
    serde_json::from_str(&call.arguments).ok().filter(Value::is_object).unwrap_or_else(|| json!({}))
}

/// A tool in OpenAI's form, which Ollama shares.
fn function(tool: &ToolDefinition) -> Value {
    let ToolDefinition { name, description, parameters } = tool;
    json!({ "type": "function", "function": { "name": name, "description": description, "parameters": parameters } })
}

/// A tool's result, for APIs that have no flag for an error.
fn result_text(content: &str, is_error: bool) -> String {
    if is_error { format!("Error: {content}") } else { content.into() }
}
