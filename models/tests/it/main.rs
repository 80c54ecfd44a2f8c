//! Tests of the models crate, against servers on loopback.
#![allow(clippy::unwrap_used, clippy::panic)]

mod failures;
mod live;
mod native;
mod openai;
mod settings;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use planscript_models::*;
use serde_json::{Value, json};

const KEY: &str = "made-up-key-123";

struct Seen {
    uri: String,
    headers: HeaderMap,
    body: Value,
}

/// A provider named `test` that gives these answers in turn, and then none.
struct Server {
    models: Models,
    url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Server {
    async fn start(mut settings: Value, answers: impl IntoIterator<Item = Response>) -> Self {
        let answers = Arc::new(Mutex::new(VecDeque::from_iter(answers)));
        let seen = Arc::new(Mutex::new(Vec::new()));
        let record = seen.clone();
        let handle = move |uri: Uri, headers, body: String| async move {
            record.lock().unwrap().push(Seen {
                uri: uri.to_string(),
                headers,
                body: serde_json::from_str(&body).unwrap_or_default(),
            });
            let answer = answers.lock().unwrap().pop_front();
            if let Some(answer) = answer { answer } else { std::future::pending().await }
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async { axum::serve(listener, axum::Router::new().fallback(handle)).await });
        settings["base_url"] = format!("{url}{}", settings["base_url"].as_str().unwrap_or_default()).into();
        settings["api_key_env"] = "TEST_KEY".into();
        let models = models(json!({ "providers": { "test": settings } }), &[("TEST_KEY", &format!("{KEY}\r\n"))]);
        Self { models, url, seen }
    }

    async fn generate(&self, request: &Request) -> Result<Reply, ModelError> {
        self.models.get("test:m")?.generate(request).await
    }

    /// The reply, and its pieces of text.
    async fn stream(&self, request: &Request) -> (Result<Reply, ModelError>, Vec<String>) {
        let mut pieces = Vec::new();
        let model = self.models.get("test:m").unwrap();
        let reply = model
            .stream(request, |delta| {
                pieces.extend(if let Delta::Text(text) = delta { Some(text.into()) } else { None })
            })
            .await;
        (reply, pieces)
    }

    fn seen<T>(&self, part: impl Fn(&Seen) -> T) -> Vec<T> {
        self.seen.lock().unwrap().iter().map(part).collect()
    }

    fn bodies(&self) -> Vec<Value> {
        self.seen(|seen| seen.body.clone())
    }
}

fn models(settings: Value, env: &[(&str, &str)]) -> Models {
    Models::new(serde_json::from_value(settings).unwrap()).with_environment(env.iter().copied().collect())
}

/// Sent in small pieces, which split lines and characters.
fn answer(status: u16, headers: &[(&str, &str)], body: impl ToString) -> Response {
    let pieces: Vec<_> = body.to_string().as_bytes().chunks(5).map(|piece| Ok::<_, String>(piece.to_vec())).collect();
    let builder =
        headers.iter().fold(Response::builder().status(status), |builder, (name, value)| builder.header(*name, *value));
    builder.body(Body::from_stream(futures::stream::iter(pieces))).unwrap()
}

fn ok(body: Value) -> Response {
    answer(200, &[("content-type", "application/json")], body)
}

fn says(text: &str) -> Response {
    ok(json!({ "choices": [{ "message": { "content": text } }] }))
}

fn events(events: Value) -> Response {
    let text: String = events.as_array().unwrap().iter().map(|event| format!("data: {event}\r\n\r\n")).collect();
    answer(200, &[("content-type", "text/event-stream; charset=utf-8")], format!(": hello\n\n{text}"))
}

fn tool_call(id: &str, name: &str, arguments: &str) -> ToolCall {
    ToolCall { id: id.into(), name: name.into(), arguments: arguments.into(), signature: None }
}

/// A request with an image, a tool, an earlier call and its result.
fn conversation(call: ToolCall) -> Request {
    let image = Part::Image(Image::Base64 { media_type: "image/png".into(), data: "AAAA".into() });
    let result = Part::ToolResult { id: call.id.clone(), name: "find".into(), content: "gone".into(), is_error: true };
    Request {
        system: Some("Be brief".into()),
        messages: vec![
            Message { role: Role::User, parts: vec![Part::Text("Look".into()), image] },
            Message { role: Role::Assistant, parts: vec![Part::ToolCall(call)] },
            Message { role: Role::User, parts: vec![result] },
        ],
        tools: vec![ToolDefinition {
            name: "find".into(),
            description: "Finds".into(),
            parameters: json!({ "type": "object" }),
        }],
        sampling: Sampling { temperature: Some(0.5), max_tokens: Some(9), ..Sampling::default() },
        ..Request::default()
    }
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
