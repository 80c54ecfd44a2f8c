//! Ollama's own API, which unlike its OpenAI-compatible one can set the context size.

use futures::future::BoxFuture;
use serde_json::{Value, json};

use super::{
    Chat, Draft, Protocol, arguments_object, arguments_text, count, function, list, names, only_set, result_text,
    string, vectors,
};
use crate::retry::Failure;
use crate::{
    Embeddings, FinishReason, Image, Message, ModelError, Part, ResponseFormat, Role, ToolCall, ToolChoice, Usage,
};

pub(super) struct Ollama;

impl Protocol for Ollama {
    fn chat<'a>(&self, chat: &'a Chat<'_>, draft: &'a mut Draft<'_>) -> BoxFuture<'a, Result<(), Failure>> {
        Box::pin(async move { chat.exchange("/api/chat", body(chat)?, |chunk| read(&chunk, draft)).await })
    }

    fn embedding_request(&self, model: &str, texts: &[String]) -> Result<(String, Value), ModelError> {
        Ok(("/api/embed".into(), json!({ "model": model, "input": texts, "truncate": false })))
    }

    fn embeddings(&self, answer: &Value) -> Option<Embeddings> {
        Some(Embeddings { vectors: vectors(answer["embeddings"].as_array()?)?, usage: usage(answer) })
    }

    fn models_route(&self, _: Option<&str>) -> String {
        "/api/tags".into()
    }

    fn models<'a>(&self, page: &'a Value) -> (Vec<&'a str>, Option<&'a str>) {
        (names(&page["models"], "name"), None)
    }
}

fn body(chat: &Chat<'_>) -> Result<Value, ModelError> {
    let (request, sampling) = (chat.request, &chat.sampling);
    let tools: Value = match request.tool_choice {
        ToolChoice::Auto => request.tools.iter().map(function).collect(),
        ToolChoice::None => Value::Null,
        _ => return Err(ModelError::Unsupported("Ollama cannot make a model call a tool".into())),
    };
    let mut all: Vec<_> = request.system.iter().map(|text| json!({ "role": "system", "content": text })).collect();
    for message in &request.messages {
        add(message, &mut all)?;
    }
    let bytes = all.iter().filter_map(|message| message["content"].as_str()).map(str::len).sum::<usize>();
    let context = chat.endpoint.context_tokens.or_else(|| context_for(bytes + tools.to_string().len()));
    let format = match &request.format {
        ResponseFormat::Text => Value::Null,
        ResponseFormat::Json => "json".into(),
        ResponseFormat::Schema(schema) => schema.clone(),
    };
    let mut body = only_set(json!({
        "model": chat.model,
        "messages": all,
        "tools": tools,
        "format": format,
        "stream": true,
        // By default it drops what does not fit, without a word.
        "truncate": false,
        "options": only_set(json!({
            "num_ctx": context,
            "num_predict": sampling.max_tokens,
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
            "top_k": sampling.top_k,
            "presence_penalty": sampling.presence_penalty,
            "frequency_penalty": sampling.frequency_penalty,
            "seed": sampling.seed,
            "stop": sampling.stop,
        })),
    }));
    for (name, value) in &request.ollama {
        let holder = if matches!(name.as_str(), "think" | "keep_alive") { &mut body } else { &mut body["options"] };
        holder[name] = value.clone();
    }
    Ok(body)
}

/// Room for a prompt that may not fit the smallest default, and for a reply. Sizes are few, as a change reloads the model.
fn context_for(prompt_bytes: usize) -> Option<u64> {
    let tokens = prompt_bytes as u64 / 3;
    (tokens > 2048).then(|| (tokens + 8192).next_power_of_two())
}

fn add(message: &Message, all: &mut Vec<Value>) -> Result<(), ModelError> {
    let (mut images, mut calls, before) = (Vec::new(), Vec::new(), all.len());
    for part in &message.parts {
        match part {
            Part::Text(_) => {}
            Part::Image(Image::Base64 { data, .. }) => images.push(data),
            Part::Image(Image::Url(_)) => {
                return Err(ModelError::Unsupported("Ollama fetches no images: pass a data: URL".into()));
            }
            Part::ToolCall(call) => {
                calls.push(json!({ "function": { "name": call.name, "arguments": arguments_object(call) } }))
            }
            Part::ToolResult { name, content, is_error, .. } => {
                all.push(json!({ "role": "tool", "tool_name": name, "content": result_text(content, *is_error) }));
            }
        }
    }
    if all.len() - before < message.parts.len() {
        let role = if message.role == Role::User { "user" } else { "assistant" };
        all.push(only_set(json!({ "role": role, "content": message.text(), "images": images, "tool_calls": calls })));
    }
    Ok(())
}

fn read(chunk: &Value, draft: &mut Draft<'_>) {
    let message = &chunk["message"];
    draft.reasoning(&message["thinking"]);
    draft.text(&message["content"]);
    draft.reply.tool_calls.extend(list(&message["tool_calls"]).iter().map(|call| ToolCall {
        id: string(&call["id"]),
        name: string(&call["function"]["name"]),
        arguments: arguments_text(&call["function"]["arguments"]),
        signature: None,
    }));
    if chunk["done"] == true {
        draft.end = Some(FinishReason::Stop);
        draft.stop(&chunk["done_reason"]);
        draft.reply.usage = usage(chunk);
    }
}

fn usage(answer: &Value) -> Usage {
    let (input_tokens, output_tokens) = (count(&answer["prompt_eval_count"]), count(&answer["eval_count"]));
    Usage { input_tokens, output_tokens, ..Usage::default() }
}
