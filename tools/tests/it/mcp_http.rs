//! MCP servers over HTTP on loopback.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use planscript_tools::ErrorKind;
use planscript_tools::mcp::{McpConfig, McpError, McpServers};
use serde_json::{Value, json};

use crate::{assert_has, call, find, serve, value};

const KEY: &str = "made-up-key-123";

#[derive(Default)]
struct Server {
    stateless: bool,
    session: u32,
    unanswered: Value,
    seen: Vec<(Method, HeaderMap, Value)>,
}

fn events(text: String) -> Response {
    ([("content-type", "text/event-stream")], text).into_response()
}

impl Server {
    fn handle(&mut self, method: Method, headers: HeaderMap, body: &str) -> Response {
        let message: Value = serde_json::from_str(body).unwrap_or_default();
        self.seen.push((method.clone(), headers.clone(), message.clone()));
        let header = |name| headers.get(name).map_or("", |value| value.to_str().unwrap());
        let answer = |result: Value| json!({ "jsonrpc": "2.0", "id": message["id"], "result": result });
        if header("authorization") != format!("Bearer {KEY}") {
            return (StatusCode::UNAUTHORIZED, format!("{} is revoked", header("authorization"))).into_response();
        }
        let args = &message["params"]["arguments"];
        let done = answer(json!({ "structuredContent": args }));
        match message["method"].as_str().unwrap_or_default() {
            "initialize" if self.stateless => (StatusCode::BAD_REQUEST, "Unsupported protocol version").into_response(),
            "initialize" => {
                self.session += 1;
                let greeting = answer(json!({ "protocolVersion": "2025-11-25", "capabilities": { "tools": {} } }));
                ([("mcp-session-id", self.session.to_string())], axum::Json(greeting)).into_response()
            }
            "server/discover" => axum::Json(answer(json!({ "capabilities": { "tools": {} } }))).into_response(),
            _ if !self.stateless && header("mcp-session-id") != self.session.to_string() => {
                StatusCode::NOT_FOUND.into_response()
            }
            _ if header("last-event-id") == "7" => events(format!("data: {}\n\n", self.unanswered)),
            "tools/list" => {
                let input = json!({ "properties": { "city": { "type": "string", "x-mcp-header": "City" } } });
                let list = answer(json!({ "tools": [{ "name": "echo", "inputSchema": input }] }));
                let lines = serde_json::to_string_pretty(&list).unwrap().replace('\n', "\r\ndata: ");
                events(format!(": hello\r\nid: 1\r\ndata:\r\n\r\nevent: message\r\ndata: {lines}\r\n\r\n"))
            }
            "tools/call" => match (&args["status"], args["then"].as_str()) {
                (Value::Number(status), _) => {
                    StatusCode::from_u16(status.as_u64().unwrap() as u16).unwrap().into_response()
                }
                (_, Some("drop")) => events(String::new()),
                (_, Some("resume")) => {
                    self.unanswered = done;
                    events("id: 7\nretry: 1\ndata: {\"jsonrpc\":\"2.0\",\"id\":\"p\",\"method\":\"ping\"}\n\n".into())
                }
                _ => axum::Json(done).into_response(),
            },
            _ => StatusCode::ACCEPTED.into_response(),
        }
    }
}

async fn start(server: Server, key: &str) -> (Result<McpServers, McpError>, Arc<Mutex<Server>>) {
    let server = Arc::new(Mutex::new(server));
    let shared = server.clone();
    let handle =
        move |method, headers, body: String| async move { shared.lock().unwrap().handle(method, headers, &body) };
    let url = serve(Router::new().fallback(handle)).await;
    let settings = json!({ "type": "http", "url": "${URL}/mcp", "headers": { "Authorization": "Bearer ${T}" } });
    let config = McpConfig::parse(&json!({ "mcpServers": { "web": settings } }).to_string()).unwrap();
    (McpServers::start_with(&config, &[("URL", url.as_str()), ("T", key)].into_iter().collect()).await, server)
}

#[tokio::test]
async fn a_session_is_kept_renewed_and_ended() {
    let (servers, server) = start(Server::default(), KEY).await;
    let servers = servers.unwrap();
    let echo = find(&servers.tools(), "web.echo");
    assert_eq!(value(call(&echo, r#"[{"n":1}]"#).await), json!({ "n": 1 }));
    server.lock().unwrap().session += 1;
    assert_eq!(value(call(&echo, r#"[{"n":2}]"#).await), json!({ "n": 2 }));
    assert_eq!(value(call(&echo, r#"[{"then":"resume"}]"#).await), json!({ "then": "resume" }));
    servers.shutdown().await;

    let server = server.lock().unwrap();
    let steps: Vec<_> =
        server.seen.iter().map(|(verb, _, message)| message["method"].as_str().unwrap_or(verb.as_str())).collect();
    let open = "initialize notifications/initialized";
    assert_eq!(
        steps.join(" "),
        format!("{open} tools/list tools/call tools/call {open} tools/call tools/call POST GET DELETE")
    );
    assert_eq!(server.seen[2].1["mcp-protocol-version"], "2025-11-25");
    assert_eq!(server.seen[2].1["accept"], "application/json, text/event-stream");
}

#[tokio::test]
async fn a_failure_says_whether_the_call_may_have_happened() {
    let echo = find(&start(Server::default(), KEY).await.0.unwrap().tools(), "web.echo");
    for (args, kind) in [
        (json!({ "status": 429 }), ErrorKind::Transient),
        (json!({ "status": 413 }), ErrorKind::Failed),
        (json!({ "status": 202 }), ErrorKind::InDoubt),
        (json!({ "status": 500 }), ErrorKind::InDoubt),
        (json!({ "status": 504 }), ErrorKind::InDoubt),
        (json!({ "then": "drop" }), ErrorKind::InDoubt),
    ] {
        assert_eq!(call(&echo, &json!([args]).to_string()).await.unwrap_err().kind, kind, "{args}");
    }
}

#[tokio::test]
async fn a_refused_key_is_not_repeated() {
    assert_has(
        start(Server::default(), "another-made-up-key").await.0.unwrap_err(),
        "HTTP 401 Unauthorized: [hidden] is revoked",
    );
}

#[tokio::test]
async fn a_server_with_no_handshake_gets_its_facts_on_each_request() {
    let (servers, server) = start(Server { stateless: true, ..Server::default() }, KEY).await;
    call(&find(&servers.unwrap().tools(), "web.echo"), r#"[{"city":"Köln"}]"#).await.unwrap();
    let (_, headers, message) = server.lock().unwrap().seen.pop().unwrap();
    assert_eq!(message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"], "2026-07-28");
    let sent = ["mcp-protocol-version", "mcp-method", "mcp-name", "mcp-param-city"].map(|name| &headers[name]);
    assert_eq!(sent, ["2026-07-28", "tools/call", "echo", "=?base64?S8O2bG4=?="]);
}
