//! An unruly MCP server, which the tests start by running their own binary.

use std::io::stdin;

use planscript_tools::mcp::McpConfig;
use serde_json::{Value, json};

/// A configuration with one server, `test`, that behaves as `mode` says.
pub fn config(mode: &str, mut settings: Value) -> McpConfig {
    settings["command"] = json!(std::env::current_exe().unwrap());
    settings["args"] = json!(["stdio_server::serve", "--exact", "--ignored", "--nocapture"]);
    settings["env"]["SERVER_MODE"] = mode.into();
    McpConfig::parse(&json!({ "mcpServers": { "test": settings } }).to_string()).unwrap()
}

fn send(line: impl std::fmt::Display) {
    println!("{line}");
}

#[test]
#[ignore = "not a test: the server that other tests start"]
fn serve() {
    let Ok(mode) = std::env::var("SERVER_MODE") else { return };
    send("\nWelcome! {not json}\n[1]");
    if mode == "crash" {
        eprintln!("bad key {}", std::env::var("API_KEY").unwrap());
        std::process::exit(3);
    }
    let mut others = Vec::new();
    for line in stdin().lines().map(Result::unwrap).filter(|_| mode != "mute") {
        let message: Value = serde_json::from_str(&planscript_models::net::well_formed(&line)).unwrap();
        let (id, params) = (&message["id"], &message["params"]);
        let result = match (message["method"].as_str().unwrap_or_default(), params["name"].as_str().unwrap_or_default())
        {
            ("initialize", _) => {
                json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} } }).to_string()
            }
            ("tools/list", _) => page(&params["cursor"]).to_string(),
            (_, "reply") => params["arguments"]["with"].as_str().unwrap().into(),
            (_, "echo-line") => json!({ "content": [{ "type": "text", "text": format!("> {line}") }] }).to_string(),
            (_, "facts") => {
                let env: serde_json::Map<_, _> = std::env::vars().map(|(name, value)| (name, value.into())).collect();
                json!({ "structuredContent": { "pid": std::process::id(), "env": env, "others": others } }).to_string()
            }
            (_, "noisy") => {
                eprintln!("{}", "x".repeat(1 << 20));
                send(json!({ "jsonrpc": "2.0", "id": id, "method": "ping" }));
                let size = params["arguments"]["size"].as_u64().unwrap() as usize;
                format!(r#"{{"content":[{{"type":"text","text":"{}"}}]}}"#, "y".repeat(size))
            }
            (_, "die") => std::process::exit(9),
            (_, "refuse") => {
                send(json!({ "jsonrpc": "2.0", "id": id, "error": { "code": -32602, "message": "No such order" } }));
                continue;
            }
            _ => {
                others.push(message);
                continue;
            }
        };
        send(format_args!("{{\"result\":{result},\"jsonrpc\":\"2.0\",\"id\":{id}}}\r"));
    }
    if mode == "stubborn" {
        std::thread::sleep(std::time::Duration::from_secs(600));
    }
    std::process::exit(0);
}

/// The second page repeats a tool and its own cursor, and holds some rubbish.
fn page(cursor: &Value) -> Value {
    let reply = json!({ "name": "reply", "annotations": { "readOnlyHint": true } });
    let rest = json!([
        { "name": "reply" }, { "description": "no name" }, 7,
        { "name": "echo-line", "inputSchema": "?", "description": 1, "annotations": { "idempotentHint": true } },
        { "name": "facts" }, { "name": "noisy" }, { "name": "die" }, { "name": "refuse" }, { "name": "hang", "description": "Not echo-line" },
    ]);
    json!({ "tools": if cursor.is_null() { json!([reply]) } else { rest }, "nextCursor": "2" })
}
