//! A folder to run the binary in, with an MCP server and a scripted model.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

pub struct Sandbox {
    folder: tempfile::TempDir,
    address: String,
    outside: Arc<Outside>,
    _tasks: tokio::runtime::Runtime,
}

struct Outside {
    /// What has reached the effects `pay` and `slowPay`.
    paid: Mutex<Vec<i64>>,
    /// `slowPay` answers once it gets a permit.
    gate: Semaphore,
    replies: Mutex<VecDeque<Value>>,
    prompts: Mutex<Vec<String>>,
}

/// How a command ended.
pub struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let (paid, replies, prompts) = Default::default();
        let outside = Arc::new(Outside { paid, gate: Semaphore::new(0), replies, prompts });
        let tasks = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = tasks.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let routes = Router::new().route("/mcp", post(tools)).route("/v1/chat/completions", post(model));
        tasks.spawn(axum::serve(listener, routes.with_state(outside.clone())).into_future());
        let sandbox = Self { folder: tempfile::tempdir().unwrap(), address, outside, _tasks: tasks };
        sandbox.write("planscript.toml", format!("servers.bank.url = '{}/mcp'\n", sandbox.address));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// The command for these words, which are split at spaces. It inherits no variables, and is at home here.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_planscript"));
        command.args(words.split(' ')).current_dir(self.folder.path()).env_clear().env("HOME", self.folder.path());
        command.env("OPENAI_BASE_URL", format!("{}/v1", self.address)).env("OPENAI_API_KEY", "made-up");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, words: &str) -> Child {
        self.command(words).spawn().unwrap()
    }

    pub fn text(&self, words: &str) -> Ended {
        Ended::of(self.spawn(words))
    }

    /// What a command prints under `--json`. It must exit with `code`.
    #[track_caller]
    pub fn json(&self, words: &str, code: i32) -> Value {
        let ended = self.text(&format!("{words} --json"));
        assert_eq!(ended.code, Some(code), "{}{}", ended.stdout, ended.stderr);
        serde_json::from_str(&ended.stdout).unwrap()
    }

    /// Starts a script as the run `r`.
    #[track_caller]
    pub fn start(&self, script: &str, code: i32) -> Value {
        self.write("plan.js", script);
        self.json("run plan.js --id r", code)
    }

    pub fn paid(&self) -> Vec<i64> {
        self.outside.paid.lock().unwrap().clone()
    }

    pub fn let_slow_calls_answer(&self) {
        self.outside.gate.add_permits(100);
    }

    /// Queues a reply that holds this script.
    pub fn will_write(&self, code: &str) {
        self.will_say(json!({ "content": format!("The plan.\nIn two lines.\n\n```js\n{code}\n```") }));
    }

    /// Queues a message. For `null` the model never answers. An array is a text in pieces, which breaks off at a `null`.
    pub fn will_say(&self, message: Value) {
        self.outside.replies.lock().unwrap().push_back(message);
    }

    pub fn prompts(&self) -> Vec<String> {
        self.outside.prompts.lock().unwrap().clone()
    }
}

impl Ended {
    pub fn of(child: Child) -> Self {
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        Self {
            code: status.code(),
            stdout: String::from_utf8(stdout).unwrap(),
            stderr: String::from_utf8(stderr).unwrap(),
        }
    }
}

/// The deadline only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_so() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

async fn tools(State(outside): State<Arc<Outside>>, Json(message): Json<Value>) -> Response {
    let params = &message["params"];
    let result = match message["method"].as_str().unwrap() {
        "initialize" => json!({
            "protocolVersion": params["protocolVersion"],
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "bank", "version": "1" },
        }),
        "tools/list" => {
            let properties = json!({ "amount": { "type": "integer" }, "note": { "type": "string" } });
            let input = json!({ "type": "object", "properties": properties, "required": ["amount"] });
            json!({ "tools": [
                { "name": "double", "inputSchema": input, "annotations": { "readOnlyHint": true } },
                { "name": "pay", "inputSchema": input },
                { "name": "slowPay", "inputSchema": input },
            ] })
        }
        "tools/call" => {
            let mut amount = params["arguments"]["amount"].as_i64().unwrap();
            if params["name"] == "double" {
                amount *= 2;
            } else {
                outside.paid.lock().unwrap().push(amount);
            }
            if params["name"] == "slowPay" {
                outside.gate.acquire().await.unwrap().forget();
            }
            json!({ "content": [{ "type": "text", "text": amount.to_string() }] })
        }
        _ if message["id"].is_null() => return StatusCode::ACCEPTED.into_response(),
        _ => {
            return Json(
                json!({ "jsonrpc": "2.0", "id": message["id"], "error": { "code": -32601, "message": "no" } }),
            )
            .into_response();
        }
    };
    Json(json!({ "jsonrpc": "2.0", "id": message["id"], "result": result })).into_response()
}

async fn model(State(outside): State<Arc<Outside>>, Json(request): Json<Value>) -> Response {
    let message = outside.replies.lock().unwrap().pop_front();
    outside.prompts.lock().unwrap().push(request.to_string());
    let Some(message) = message else {
        return (StatusCode::UNAUTHORIZED, Json(json!({ "error": { "message": "out of replies" } }))).into_response();
    };
    if message.is_null() {
        return std::future::pending().await;
    }
    if let Some(pieces) = message.as_array() {
        let delta = |piece| format!("data: {}\n\n", json!({ "choices": [{ "delta": { "content": piece } }] }));
        let mut body: String = pieces.iter().map_while(Value::as_str).map(delta).collect();
        if !pieces.contains(&Value::Null) {
            body += "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n";
        }
        return ([("content-type", "text/event-stream")], body).into_response();
    }
    let is_streamed = request["stream"] == true;
    let choice = json!({ if is_streamed { "delta" } else { "message" }: message, "finish_reason": "stop" });
    let reply = json!({ "choices": [choice], "usage": { "prompt_tokens": 5000, "completion_tokens": 100 } });
    if is_streamed {
        return ([("content-type", "text/event-stream")], format!("data: {reply}\n\ndata: [DONE]\n\n")).into_response();
    }
    Json(reply).into_response()
}
