//! Google's Gemini API.

use futures::future::BoxFuture;
use serde_json::{Value, json};

use super::{
    Chat, Draft, MADE_UP_ID, Protocol, arguments_object, arguments_text, count, list, names, only_set, string, vectors,
};
use crate::retry::Failure;
use crate::{Embeddings, FinishReason, Image, ModelError, Part, ResponseFormat, Role, ToolCall, ToolChoice, Usage};

pub(super) struct Gemini;

impl Protocol for Gemini {
    fn key_header(&self, key: &str) -> (&'static str, String) {
        ("x-goog-api-key", key.into())
    }

    fn chat<'a>(&self, chat: &'a Chat<'_>, draft: &'a mut Draft<'_>) -> BoxFuture<'a, Result<(), Failure>> {
        Box::pin(async move {
            let route = format!("/v1beta/{}:streamGenerateContent?alt=sse", resource(chat.model)?);
            chat.exchange(&route, body(chat), |chunk| read(&chunk, draft)).await
        })
    }

    fn embedding_request(&self, model: &str, texts: &[String]) -> Result<(String, Value), ModelError> {
        let model = resource(model)?;
        let requests = texts.iter().map(|text| json!({ "model": model, "content": { "parts": [{ "text": text }] } }));
        Ok((format!("/v1beta/{model}:batchEmbedContents"), json!({ "requests": requests.collect::<Value>() })))
    }

    fn embeddings(&self, answer: &Value) -> Option<Embeddings> {
        let vectors = vectors(answer["embeddings"].as_array()?.iter().map(|item| &item["values"]))?;
        Some(Embeddings { vectors, usage: usage(&answer["usageMetadata"]) })
    }

    fn models_route(&self, cursor: Option<&str>) -> String {
        format!("/v1beta/models?pageSize=1000{}", cursor.map(|token| format!("&pageToken={token}")).unwrap_or_default())
    }

    fn models<'a>(&self, page: &'a Value) -> (Vec<&'a str>, Option<&'a str>) {
        let names = names(&page["models"], "name").into_iter().map(|name| name.trim_start_matches("models/"));
        (names.collect(), page["nextPageToken"].as_str().filter(|token| !token.is_empty()))
    }
}

/// A model's name as part of an address. Scripts can choose it, so it must not be able to name another route.
fn resource(model: &str) -> Result<String, ModelError> {
    let name = model.trim_start_matches("models/");
    if !name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)) {
        return Err(ModelError::Config(format!("{model:?} is not the name of a Gemini model")));
    }
    Ok(format!("models/{name}"))
}

fn body(chat: &Chat<'_>) -> Value {
    let (request, sampling) = (chat.request, &chat.sampling);
    let contents = request.messages.iter().filter_map(|message| {
        let parts: Vec<_> = message.parts.iter().filter_map(part).collect();
        let role = if message.role == Role::User { "user" } else { "model" };
        (!parts.is_empty()).then(|| json!({ "role": role, "parts": parts }))
    });
    let functions = request.tools.iter().map(
        |tool| json!({ "name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters }),
    );
    let calling = match &request.tool_choice {
        ToolChoice::Auto => json!({ "mode": "AUTO" }),
        ToolChoice::None => json!({ "mode": "NONE" }),
        ToolChoice::Required => json!({ "mode": "ANY" }),
        ToolChoice::Tool(name) => json!({ "mode": "ANY", "allowedFunctionNames": [name] }),
    };
    let has_tools = !request.tools.is_empty();
    let schema = if let ResponseFormat::Schema(schema) = &request.format { Some(schema) } else { None };
    only_set(json!({
        "contents": contents.collect::<Value>(),
        "systemInstruction": request.system.as_ref().map(|text| json!({ "parts": [{ "text": text }] })),
        "tools": has_tools.then(|| json!([{ "functionDeclarations": functions.collect::<Value>() }])),
        "toolConfig": has_tools.then(|| json!({ "functionCallingConfig": calling })),
        "generationConfig": only_set(json!({
            "responseMimeType": (request.format != ResponseFormat::Text).then_some("application/json"),
            "responseJsonSchema": schema,
            "temperature": sampling.temperature,
            "topP": sampling.top_p,
            "topK": sampling.top_k,
            "maxOutputTokens": sampling.max_tokens,
            "presencePenalty": sampling.presence_penalty,
            "frequencyPenalty": sampling.frequency_penalty,
            "seed": sampling.seed,
            "stopSequences": sampling.stop,
        })),
    }))
}

fn part(part: &Part) -> Option<Value> {
    let own = |id: &String| Some(id.clone()).filter(|id| !id.starts_with(MADE_UP_ID));
    Some(match part {
        Part::Text(text) if text.is_empty() => return None,
        Part::Text(text) => json!({ "text": text }),
        Part::Image(Image::Url(url)) => json!({ "fileData": { "fileUri": url } }),
        Part::Image(Image::Base64 { media_type, data }) => {
            json!({ "inlineData": { "mimeType": media_type, "data": data } })
        }
        Part::ToolCall(call) => only_set(json!({
            "functionCall": only_set(json!({ "id": own(&call.id), "name": call.name, "args": arguments_object(call) })),
            "thoughtSignature": call.signature,
        })),
        Part::ToolResult { id, name, content, is_error } => {
            let key = if *is_error { "error" } else { "output" };
            json!({ "functionResponse": only_set(json!({ "id": own(id), "name": name, "response": { key: content } })) })
        }
    })
}

fn read(chunk: &Value, draft: &mut Draft<'_>) {
    let candidate = &chunk["candidates"][0];
    for part in list(&candidate["content"]["parts"]) {
        let call = &part["functionCall"];
        if call.is_object() {
            draft.reply.tool_calls.push(ToolCall {
                id: string(&call["id"]),
                name: string(&call["name"]),
                arguments: arguments_text(&call["args"]),
                signature: part["thoughtSignature"].as_str().map(String::from),
            });
        } else if part["thought"] == true {
            draft.reasoning(&part["text"]);
        } else {
            draft.text(&part["text"]);
        }
    }
    draft.stop(&candidate["finishReason"]);
    if chunk["promptFeedback"]["blockReason"].is_string() {
        draft.end = Some(FinishReason::ContentFilter);
    }
    if chunk["usageMetadata"].is_object() {
        draft.reply.usage = usage(&chunk["usageMetadata"]);
    }
}

fn usage(usage: &Value) -> Usage {
    let reasoning_tokens = count(&usage["thoughtsTokenCount"]);
    Usage {
        input_tokens: count(&usage["promptTokenCount"]),
        output_tokens: count(&usage["candidatesTokenCount"]).saturating_add(reasoning_tokens),
        cached_tokens: count(&usage["cachedContentTokenCount"]),
        reasoning_tokens,
    }
}
