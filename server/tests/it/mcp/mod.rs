//! The MCP server, as a client that writes the protocol's messages itself sees it.

mod approvals;
mod http;
mod scripts;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use planscript::{Run, Runtime, StopToken, ToolError, ToolSet, tool_fn, wait_tools};
use planscript_server::Stdio;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines};

const WITH_HANDSHAKE: &str = "2025-11-25";
const IN_ROUNDS: &str = "2026-07-28";

type Paid = Arc<Mutex<Vec<String>>>;

struct Client {
    runtime: Runtime,
    paid: Paid,
    input: DuplexStream,
    output: Lines<BufReader<DuplexStream>>,
    /// What each request carries, from 2026-07-28.
    meta: Option<Value>,
    requests: u64,
    _folder: tempfile::TempDir,
}

/// `bank.pay` asks for approval, `bank.tip` does not, and `bank.wire` never says what it did.
fn bank(paid: &Paid) -> ToolSet {
    let pay = |name, outcome: Result<(), ToolError>| {
        let paid = paid.clone();
        tool_fn(name, "Sends money", move |to: String| {
            paid.lock().push(to.clone());
            std::future::ready(outcome.clone().map(|()| format!("paid {to}")))
        })
        .params(["to"])
    };
    let wire = pay("wire", Err(ToolError::in_doubt("the line went dead")));
    ToolSet::from_iter([pay("pay", Ok(())).needs_approval(), pay("tip", Ok(())), wire])
}

impl Client {
    async fn plain() -> Self {
        Self::new(WITH_HANDSHAKE, json!({}), ToolSet::new(), |server| server).await
    }

    async fn with_forms(version: &str) -> Self {
        Self::new(version, json!({ "elicitation": {} }), ToolSet::new(), |server| server).await
    }

    async fn new(version: &str, capabilities: Value, more: ToolSet, set_up: impl FnOnce(Stdio) -> Stdio) -> Self {
        let (folder, paid) = (tempfile::tempdir().unwrap(), Paid::default());
        let runtime = Runtime::open(folder.path().join("runs.db")).await.unwrap();
        let runtime = runtime.tools("bank", bank(&paid)).tool_set(wait_tools()).tool_set(more);
        let ((input, reads), (writes, output)) = (tokio::io::duplex(1 << 20), tokio::io::duplex(1 << 20));
        let server = set_up(Stdio::new(runtime.clone(), |run| format!("see {run}")));
        tokio::spawn(server.serve(reads, writes, StopToken::new()));

        let output = BufReader::new(output).lines();
        let mut client = Self { runtime, paid, input, output, meta: None, requests: 0, _folder: folder };
        if version == IN_ROUNDS {
            client.meta = Some(meta(capabilities));
        } else {
            client.request("initialize", opening(version, capabilities)).await;
            assert_eq!(client.next().await["result"]["protocolVersion"], version);
            client.send(json!({ "method": "notifications/initialized" })).await;
        }
        client
    }

    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.input.write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    async fn request(&mut self, method: &str, mut params: Value) {
        self.requests += 1;
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.send(json!({ "id": self.requests, "method": method, "params": params })).await;
    }

    async fn next(&mut self) -> Value {
        let line = tokio::time::timeout(Duration::from_secs(60), self.output.next_line()).await;
        serde_json::from_str(&line.unwrap().unwrap().unwrap()).unwrap()
    }

    /// Calls a tool. Each form that comes is given the next of `replies`, and all of them must be used.
    async fn converse(&mut self, tool: &str, arguments: Value, replies: &[Value]) -> (Value, Vec<Value>) {
        let (mut params, mut forms) = (json!({ "name": tool, "arguments": arguments }), Vec::new());
        let mut reply = |request: &Value| {
            assert_eq!(request["method"], "elicitation/create");
            forms.push(request["params"].clone());
            replies.get(forms.len() - 1).unwrap_or_else(|| panic!("asked {request}")).clone()
        };
        self.request("tools/call", params.clone()).await;
        let result = loop {
            let message = self.next().await;
            if let Some(requests) = message["result"]["inputRequests"].as_object() {
                params["inputResponses"] = requests.iter().map(|(key, request)| (key, reply(request))).collect();
                params["requestState"] = message["result"]["requestState"].clone();
                self.request("tools/call", params.clone()).await;
            } else if message["method"].is_string() {
                self.send(json!({ "id": message["id"], "result": reply(&message) })).await;
            } else {
                assert!(message["error"].is_null(), "{message}");
                break message["result"].clone();
            }
        };
        assert_eq!(forms.len(), replies.len(), "{result}");
        (result, forms)
    }

    async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.converse(tool, arguments, &[]).await.0
    }

    async fn report(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.call(tool, arguments).await;
        assert_eq!(
            serde_json::from_str::<Value>(text(&result)).ok().as_ref(),
            Some(&result["structuredContent"]),
            "{result}"
        );
        result["structuredContent"].clone()
    }

    async fn run(&mut self, code: &str) -> Value {
        self.report("run_script", json!({ "code": code })).await
    }

    async fn run_and_reply(&mut self, code: &str, replies: &[Value]) -> (Value, Vec<Value>) {
        let (result, forms) = self.converse("run_script", json!({ "code": code }), replies).await;
        (result["structuredContent"].clone(), forms)
    }

    async fn get(&mut self, report: &Value) -> Value {
        self.report("get_run", json!({ "id": report["id"] })).await
    }

    async fn stored(&self, report: &Value) -> Run {
        self.runtime.engine().show(report["id"].as_str().unwrap()).await.unwrap()
    }

    async fn all_runs(&self) -> Vec<String> {
        let page = self.runtime.engine().list(&Default::default()).await.unwrap();
        page.runs.into_iter().map(|run| run.id).collect()
    }

    fn paid(&self) -> Vec<String> {
        self.paid.lock().clone()
    }
}

fn opening(version: &str, capabilities: Value) -> Value {
    json!({ "protocolVersion": version, "capabilities": capabilities, "clientInfo": { "name": "t", "version": "1" } })
}

fn meta(capabilities: Value) -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": IN_ROUNDS,
        "io.modelcontextprotocol/clientCapabilities": capabilities,
        "io.modelcontextprotocol/clientInfo": { "name": "t", "version": "1" },
    })
}

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

fn accept(content: Value) -> Value {
    json!({ "action": "accept", "content": content })
}

fn yes() -> Value {
    accept(json!({ "decision": "approve" }))
}
