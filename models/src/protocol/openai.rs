//! OpenAI's chat completions, which most other servers speak too.

use std::collections::HashMap;
use std::sync::Arc;

use async_openai::Client;
use async_openai::config::{Config, OpenAIConfig};
use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use futures::StreamExt;
use futures::future::BoxFuture;
use serde_json::{Value, json};

use super::{
    Chat, Draft, Protocol, arguments_text, count, function, list, names, only_set, result_text, string, vectors,
};
use crate::endpoint::Endpoint;
use crate::net::Body;
use crate::retry::Failure;
use crate::{
    Embeddings, FinishReason, Image, Message, ModelError, Part, ResponseFormat, Role, ToolCall, ToolChoice, Usage,
};

const ROUTE: &str = "/chat/completions";

pub(super) struct OpenAi;

impl Protocol for OpenAi {
    fn optional_features(&self) -> &'static [&'static str] {
        &["stream_options", "max_completion_tokens", "json_schema", "response_format"]
    }

    fn chat<'a>(&self, chat: &'a Chat<'_>, draft: &'a mut Draft<'_>) -> BoxFuture<'a, Result<(), Failure>> {
        Box::pin(async move {
            let mut calls = HashMap::new();
            let client = client(chat.endpoint)?;
            let mut chunks = match client.chat().create_stream_byot::<_, Value>(body(chat)).await {
                Ok(chunks) => chunks,
                Err(error) => return read_whole(&whole_reply(error, chat.endpoint)?, chat, draft),
            };
            while let Some(chunk) = chunks.next().await {
                let chunk = chunk.or_else(|error| whole_reply(error, chat.endpoint))?;
                read(&chat.endpoint.accept(chunk)?, "delta", &mut calls, draft);
            }
            Ok(())
        })
    }

    fn embedding_request(&self, model: &str, texts: &[String]) -> Result<(String, Value), ModelError> {
        Ok(("/embeddings".into(), json!({ "model": model, "input": texts })))
    }

    fn embeddings(&self, answer: &Value) -> Option<Embeddings> {
        let mut data: Vec<_> = answer["data"].as_array()?.iter().collect();
        data.sort_by_key(|item| count(&item["index"]));
        Some(Embeddings {
            vectors: vectors(data.iter().map(|item| &item["embedding"]))?,
            usage: usage(&answer["usage"]),
        })
    }

    fn models_route(&self, _: Option<&str>) -> String {
        "/models".into()
    }

    fn models<'a>(&self, page: &'a Value) -> (Vec<&'a str>, Option<&'a str>) {
        (names(&page["data"], "id"), None)
    }
}

/// A reply that came in one piece, which a server may send even when asked to stream.
#[derive(Debug, thiserror::Error)]
#[error("the reply is not a stream")]
struct Unstreamed(Value);

/// A client whose requests go through the endpoint. Left to itself it would read keys from the environment, retry
/// without bound, and lose the status of an error that is not in OpenAI's own shape.
fn client(endpoint: &Arc<Endpoint>) -> Result<Client<OpenAIConfig>, ModelError> {
    let config = OpenAIConfig::new().with_api_key("").with_org_id("").with_project_id("");
    let client = Client::build(endpoint.client()?.clone(), config.with_api_base(endpoint.url.as_str()));
    let own_headers = client.config().headers();
    let endpoint = endpoint.clone();
    Ok(client.with_http_service(tower::service_fn(move |factory: HttpRequestFactory| {
        let (endpoint, own_headers) = (endpoint.clone(), own_headers.clone());
        async move {
            let mut request = factory.build().await?;
            own_headers.keys().for_each(|name| drop(request.headers_mut().remove(name)));
            *request.url_mut() = endpoint.address(ROUTE);
            let response = endpoint.send(request).await?;
            if Body::has_type(&response, "text/event-stream") {
                return Ok::<_, tower::BoxError>(response);
            }
            let text = Body::new(response).text().await.map_err(Failure::from)?;
            Err(Unstreamed(endpoint.parse(&text)?).into())
        }
    })))
}

/// The message that the client could not stream, or else why there is none.
fn whole_reply(error: OpenAIError, endpoint: &Endpoint) -> Result<Value, Failure> {
    let broken = |why: String| Failure::passing(ModelError::BadReply(endpoint.secrets.quote(&why)));
    match error {
        OpenAIError::JSONDeserialize(_, text) if text.trim().is_empty() => Ok(json!({})),
        OpenAIError::JSONDeserialize(_, text) => endpoint.parse(&text),
        OpenAIError::Boxed(error) => match error.downcast::<Unstreamed>() {
            Ok(whole) => Ok(whole.0),
            Err(error) => Err(error.downcast::<Failure>().map_or_else(|error| broken(error.to_string()), |own| *own)),
        },
        other => Err(broken(format!("the connection broke: {other}"))),
    }
}

fn body(chat: &Chat<'_>) -> Value {
    let (request, sampling) = (chat.request, &chat.sampling);
    let system = request.system.iter().map(|text| json!({ "role": "system", "content": text }));
    let tool_choice = match &request.tool_choice {
        _ if request.tools.is_empty() => Value::Null,
        ToolChoice::Auto => Value::Null,
        ToolChoice::None => "none".into(),
        ToolChoice::Required => "required".into(),
        ToolChoice::Tool(name) => json!({ "type": "function", "function": { "name": name } }),
    };
    let format = match &request.format {
        ResponseFormat::Text => Value::Null,
        _ if chat.refused.contains("response_format") => Value::Null,
        ResponseFormat::Schema(schema) if !chat.refused.contains("json_schema") => {
            json!({ "type": "json_schema", "json_schema": { "name": "response", "schema": schema } })
        }
        _ => json!({ "type": "json_object" }),
    };
    // OpenAI's reasoning models take only the newer name, and many other servers only the older.
    let newer =
        (chat.endpoint.url.host_str() == Some("api.openai.com")) != chat.refused.contains("max_completion_tokens");
    let limit = if newer { "max_completion_tokens" } else { "max_tokens" };
    let counts_usage = chat.stream && !chat.refused.contains("stream_options");
    only_set(json!({
        "model": chat.model,
        "messages": system.chain(request.messages.iter().flat_map(messages)).collect::<Value>(),
        "stream": chat.stream.then_some(true),
        "stream_options": counts_usage.then(|| json!({ "include_usage": true })),
        "tools": request.tools.iter().map(function).collect::<Value>(),
        "tool_choice": tool_choice,
        "response_format": format,
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "top_k": sampling.top_k,
        limit: sampling.max_tokens,
        "presence_penalty": sampling.presence_penalty,
        "frequency_penalty": sampling.frequency_penalty,
        "seed": sampling.seed,
        "stop": sampling.stop,
    }))
}

/// Each tool result is a message of its own, and comes first.
fn messages(message: &Message) -> Vec<Value> {
    let (mut messages, mut content, mut calls) = (Vec::new(), Vec::new(), Vec::new());
    let image = |url: &str| json!({ "type": "image_url", "image_url": { "url": url } });
    for part in &message.parts {
        match part {
            Part::Text(text) => content.push(json!({ "type": "text", "text": text })),
            Part::Image(Image::Url(url)) => content.push(image(url)),
            Part::Image(Image::Base64 { media_type, data }) => {
                content.push(image(&format!("data:{media_type};base64,{data}")))
            }
            Part::ToolCall(ToolCall { id, name, arguments, signature }) => calls.push(only_set(json!({
                "id": id,
                "type": "function",
                "function": { "name": name, "arguments": arguments },
                "extra_content": signature.as_ref().map(|text| json!({ "google": { "thought_signature": text } })),
            }))),
            Part::ToolResult { id, content, is_error, .. } => {
                messages
                    .push(json!({ "role": "tool", "tool_call_id": id, "content": result_text(content, *is_error) }));
            }
        }
    }
    if messages.is_empty() || !content.is_empty() {
        let has_image = content.iter().any(|part| part["type"] != "text");
        messages.push(only_set(json!({
            "role": if message.role == Role::User { "user" } else { "assistant" },
            "content": if has_image { content.into() } else { Value::from(message.text()) },
            "tool_calls": calls,
        })));
    }
    messages
}

fn read_whole(answer: &Value, chat: &Chat<'_>, draft: &mut Draft<'_>) -> Result<(), Failure> {
    if !answer["choices"][0]["message"].is_object() {
        let words = chat.endpoint.secrets.quote(&answer.to_string());
        return Err(ModelError::BadReply(format!("it has no choices: {words}")).into());
    }
    read(answer, "message", &mut HashMap::new(), draft);
    draft.end.get_or_insert(FinishReason::Stop);
    Ok(())
}

/// `calls` maps the server's index of each call to its place in the reply.
fn read(chunk: &Value, key: &str, calls: &mut HashMap<u64, usize>, draft: &mut Draft<'_>) {
    let choice = &chunk["choices"][0];
    let message = &choice[key];
    draft.reasoning(
        Some(&message["reasoning_content"]).filter(|text| text.is_string()).unwrap_or(&message["reasoning"]),
    );
    draft.text(&message["content"]);
    list(&message["content"]).iter().filter(|part| part["type"] == "text").for_each(|part| draft.text(&part["text"]));
    for piece in list(&message["tool_calls"]) {
        let all = &mut draft.reply.tool_calls;
        let (id, name) = (string(&piece["id"]), string(&piece["function"]["name"]));
        let known = calls.get(&count(&piece["index"])).copied().filter(|&at| {
            // Some servers give every call the index 0, or none.
            name.is_empty() || (key == "delta" && all[at].id == id && !id.is_empty()) || all[at].name.is_empty()
        });
        let at = known.unwrap_or_else(|| {
            all.push(ToolCall { id, ..ToolCall::default() });
            all.len() - 1
        });
        calls.insert(count(&piece["index"]), at);
        let call = &mut all[at];
        if !name.is_empty() {
            call.name = name;
        }
        call.arguments += &arguments_text(&piece["function"]["arguments"]);
        if let Some(signature) = piece["extra_content"]["google"]["thought_signature"].as_str() {
            call.signature = Some(signature.into());
        }
    }
    if message["refusal"].as_str().is_some_and(|words| !words.is_empty()) {
        draft.text(&message["refusal"]);
        draft.end = Some(FinishReason::ContentFilter);
    } else if draft.end != Some(FinishReason::ContentFilter) {
        draft.stop(&choice["finish_reason"]);
    }
    if chunk["usage"].is_object() {
        draft.reply.usage = usage(&chunk["usage"]);
        // The totals come last, so they end a reply that gave no reason.
        if choice.is_null() && draft.reply.usage.output_tokens > 0 {
            draft.end.get_or_insert(FinishReason::Stop);
        }
    }
}

fn usage(usage: &Value) -> Usage {
    Usage {
        input_tokens: count(&usage["prompt_tokens"]),
        output_tokens: count(&usage["completion_tokens"]),
        cached_tokens: count(&usage["prompt_tokens_details"]["cached_tokens"]),
        reasoning_tokens: count(&usage["completion_tokens_details"]["reasoning_tokens"]),
    }
}
