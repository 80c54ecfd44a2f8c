//! `serve` as a process: its tokens, its signals, and the database that it shares with other commands.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, wait_until};

const TOKENS: &str = ".config/planscript/tokens";

struct Serving {
    process: Child,
    address: String,
    link: String,
}

impl Serving {
    fn start(mut command: Command) -> Self {
        let (mut process, mut link) = (command.spawn().unwrap(), String::new());
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut link).unwrap();
        Self { process, address: link.split('/').nth(2).unwrap().into(), link: link.trim().into() }
    }

    fn token(&self) -> &str {
        self.link.split_once("/#token=").unwrap().1
    }

    fn send(&self, token: &str, route: &str, body: &Value) -> Value {
        let (mut socket, body) = (std::net::TcpStream::connect(&self.address).unwrap(), body.to_string());
        let head = format!("{route} HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n");
        let request = format!("{head}Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        socket.write_all(request.as_bytes()).unwrap();
        let mut answer = String::new();
        socket.read_to_string(&mut answer).unwrap();
        serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

#[test]
fn it_stops_cleanly_and_its_link_outlasts_it() {
    let sandbox = Sandbox::new();
    let mut first = Serving::start(sandbox.command("serve --port 0"));
    assert!(first.address.starts_with("127.0.0.1:"));
    assert_eq!(sandbox.path(TOKENS).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let code = "await bank.slowPay({ amount: 1 }); return await bank.double({ amount: 2 })";
    let run = first.send(first.token(), "POST /api/runs?wait=60", &json!({ "id": "r", "code": code }));
    assert_eq!(run, sandbox.json("show r", 0));
    first.send(first.token(), "POST /api/runs/r/approve", &json!({ "call": 1 }));
    wait_until(|| sandbox.paid() == [1]);

    kill_process(Pid::from_child(&first.process), Signal::TERM).unwrap();
    wait_until(|| std::net::TcpStream::connect(&first.address).is_err());
    sandbox.let_slow_calls_answer();
    assert_eq!(first.process.wait().unwrap().code(), Some(0));

    let second = Serving::start(sandbox.command("serve --port 0"));
    assert_eq!(second.send(first.token(), "GET /api/runs/r?wait=60", &json!({}))["output"], 4);
    assert_eq!(sandbox.paid(), [1]);
}

#[test]
fn its_tokens_are_kept_out_of_the_served_folder() {
    let (sandbox, home) = (Sandbox::new(), tempfile::tempdir().unwrap());
    let mut command = sandbox.command("serve --port 0");
    command.env("HOME", home.path());
    let serving = Serving::start(command);
    assert!(std::fs::read_to_string(home.path().join(TOKENS)).unwrap().contains(serving.token()));
    assert!(!sandbox.path(TOKENS).exists());
}

#[test]
fn supplied_tokens_are_neither_printed_nor_saved() {
    let (sandbox, secret) = (Sandbox::new(), "0123456789abcdefghijk");
    let mut command = sandbox.command("serve --port 0");
    command.env("PLANSCRIPT_TOKENS", format!("maria approve {secret}"));
    let serving = Serving::start(command);
    assert!(!serving.link.contains(secret) && !sandbox.path(TOKENS).exists());
    assert_eq!(serving.send(secret, "GET /api/me", &json!({}))["scopes"], json!(["read", "approve"]));

    let taken = sandbox.text(&format!("serve --port {}", serving.address.split_once(':').unwrap().1));
    assert!(taken.code == Some(1) && taken.stderr.contains("try another --port"), "{}", taken.stderr);
}

#[test]
fn its_own_files_are_not_served() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("flows")).unwrap();
    sandbox.write("flows/read.casc", "@data.text = files.read({ path: name, as: 'text' }).text");
    sandbox.write("notes", "plain");
    let serving = Serving::start(sandbox.command("serve --port 0"));
    let read = |name| {
        let body = json!({ "workflow": "read", "inputs": { "name": name } });
        serving.send(serving.token(), "POST /api/runs?wait=60", &body)
    };
    assert!(read("notes")["output"].to_string().contains("plain"), "{}", read("notes"));
    for name in ["planscript.toml", TOKENS, "planscript.db", "planscript.db-wal"] {
        assert!(read(name)["error"]["message"].as_str().unwrap().contains("that this run may read"), "{name}");
    }
}

#[test]
fn a_component_reads_no_private_file_for_a_request_or_a_command() {
    let (sandbox, outside) = (Sandbox::new(), tempfile::NamedTempFile::new().unwrap());
    sandbox.write("planscript.toml", "components.read.file = 'read.js'");
    sandbox.write("read.js", "return files.read({ path: name, as: 'text' }).text");
    sandbox.write("servers.json", r#"{ "mcpServers": {} }"#);
    sandbox.write("notes", "plain");
    let serving = Serving::start(sandbox.command("serve --port 0 --mcp-config servers.json"));
    let post = |route: &str, body| serving.send(serving.token(), &format!("POST /api/runs{route}?wait=60"), &body);
    let is_refused = |run: Value| run["error"]["message"].as_str().unwrap().contains("that this run may read");
    let read = |name| post("", json!({ "code": "return read({ name })", "inputs": { "name": name } }));
    assert_eq!(read("notes")["output"], "plain");
    for name in ["planscript.toml", "servers.json", "planscript.db", "planscript.db-wal"] {
        assert!(is_refused(read(name)), "{name}");
    }
    post("", json!({ "id": "asks", "code": "return read({ name: user.ask({ prompt: 'Which?' }) })" }));
    assert!(is_refused(post("/asks/answer", json!({ "call": 1, "value": outside.path() }))));
    sandbox.write("peek.js", "return read({ name: 'planscript.toml' })");
    assert!(is_refused(sandbox.json("run peek.js", 1)));

    for name in ["tokens", ".tokens"] {
        sandbox.write(name, "maria approve 0123456789abcdefghijk");
    }
    let refused = sandbox.text("serve --port 0 --tokens tokens");
    assert!(refused.code == Some(1) && refused.stderr.contains("components could read"), "{}", refused.stderr);
    Serving::start(sandbox.command("serve --port 0 --tokens .tokens"));
}
