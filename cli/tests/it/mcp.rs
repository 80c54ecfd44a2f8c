//! `planscript mcp` as a process. The server's crate tests the protocol.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::sandbox::{Ended, Sandbox, wait_until};

pub struct Client {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Client {
    pub fn of(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let mut client = Self { output: BufReader::new(child.stdout.take().unwrap()), child };
        let info = json!({ "name": "test", "version": "1" });
        client
            .request("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info }));
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments }))["structuredContent"].take()
    }

    /// Closes the server's input, after which it must exit with no error.
    pub fn close(self) -> Ended {
        let ended = Ended::of(self.child);
        assert_eq!(ended.code, Some(0), "{}", ended.stderr);
        assert_eq!(self.output.lines().count(), 0);
        ended
    }

    fn send(&mut self, message: Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let line = (&mut self.output).lines().next().unwrap().unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }
}

#[test]
fn the_command_for_a_person_works_from_any_folder() {
    let sandbox = Sandbox::new();
    let mut client = Client::of(&mut sandbox.command("mcp --json"));
    let report = client.call("run_script", json!({ "code": "console.log('hi'); return bank.pay({ amount: 5 })" }));
    let elsewhere = |line: &str| {
        let words = line.trim().strip_prefix("planscript ").unwrap();
        Ended::of(sandbox.command(words).current_dir(std::env::temp_dir()).spawn().unwrap())
    };
    let shown = elsewhere(report["forTheUser"].as_str().unwrap().split('`').nth(1).unwrap());
    let shown = shown.stdout + &shown.stderr;
    assert!(shown.contains(r#"{"amount":5}"#), "{shown}");
    assert_eq!(elsewhere(shown.lines().find(|line| line.contains("planscript approve")).unwrap()).code, Some(0));
    assert_eq!(client.call("get_run", json!({ "id": report["id"] }))["output"], 5);
    assert_eq!(client.close().stderr, "");
}

#[test]
fn closing_the_input_lets_effects_finish_and_the_next_start_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.write("planscript.toml", {
        let servers = std::fs::read_to_string(sandbox.path("planscript.toml")).unwrap();
        servers + "approval = [{ tool = 'bank.*', action = 'allow' }]"
    });
    let mut client = Client::of(&mut sandbox.command("mcp"));
    let code =
        "bank.slowPay({ amount: 1 }); await new Promise((go) => setTimeout(go, 1500)); return bank.pay({ amount: 2 })";
    let report = client.call("run_script", json!({ "code": code, "waitSeconds": 0 }));
    wait_until(|| sandbox.paid() == [1]);
    drop(client.child.stdin.take());
    std::thread::sleep(std::time::Duration::from_millis(200));
    assert!(client.child.try_wait().unwrap().is_none());
    sandbox.let_slow_calls_answer();
    client.close();

    let mut client = Client::of(&mut sandbox.command("mcp"));
    assert_eq!(client.call("get_run", json!({ "id": report["id"] }))["output"], 2);
    assert_eq!(sandbox.paid(), [1, 2]);
    client.close();
}

#[test]
fn a_configuration_may_list_this_very_server() {
    let sandbox = Sandbox::new();
    let this = json!({ "command": env!("CARGO_BIN_EXE_planscript"), "args": ["mcp", "--mcp-config", "client.json"] });
    sandbox.write("client.json", json!({ "mcpServers": { "planscript": this } }).to_string());
    let mut client = Client::of(&mut sandbox.command("mcp --mcp-config client.json"));
    let found = client.request("tools/call", json!({ "name": "search_tools" })).to_string();
    assert!(!found.contains("namespace llm") && !found.contains("summarizeData"), "no model is chosen: {found}");
    assert!(found.contains("namespace bank") && !found.contains("namespace planscript"), "{found}");
    client.close();
}

#[test]
fn nothing_but_the_protocol_reaches_the_output() {
    let sandbox = Sandbox::new();
    let silent = sandbox.text("mcp");
    assert_eq!((silent.code, &*silent.stdout, &*silent.stderr), (Some(0), "", ""));
    sandbox.write("planscript.toml", "no such = 'key'");
    let refused = sandbox.text("mcp --json");
    assert_eq!((refused.code, &*refused.stdout), (Some(1), ""));
    assert!(refused.stderr.contains("planscript.toml"));
}
