//! Spans and warnings of the commands that run for long.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::routing::post;
use serde_json::json;

use crate::mcp::Client;
use crate::sandbox::{Ended, Sandbox};

struct Collector {
    address: String,
    /// The header `x-key` and the body of each export. Protobuf keeps strings as they are.
    received: Arc<Mutex<String>>,
    _tasks: tokio::runtime::Runtime,
}

impl Collector {
    fn new() -> Self {
        let tasks = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = tasks.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (address, received) =
            (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<String>>::default());
        let all = received.clone();
        let keep = move |headers: HeaderMap, body: Bytes| async move {
            *all.lock().unwrap() += &format!("{:?} {}", headers.get("x-key"), String::from_utf8_lossy(&body));
        };
        tasks.spawn(axum::serve(listener, Router::new().route("/v1/traces", post(keep))).into_future());
        Self { address, received, _tasks: tasks }
    }

    /// Has `planscript mcp` run a script and exit, long before a batch is due. Gives the run's id and the warnings.
    fn watch(&self, variables: &[(&str, &str)]) -> (String, String) {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command("mcp");
        command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &self.address).env("OTEL_BSP_SCHEDULE_DELAY", "600000");
        let mut client = Client::of(command.envs(variables.iter().copied()));
        let code = "console.log('private'); return bank.double({ amount: 1, note: 'private' }) + 'private'";
        let report = client.call("run_script", json!({ "code": code }));
        (report["id"].as_str().unwrap().into(), client.close().stderr)
    }

    fn take(&self) -> String {
        std::mem::take(&mut self.received.lock().unwrap())
    }
}

#[cfg(feature = "otel")]
#[test]
fn spans_are_sent_on_exit_and_hold_no_values() {
    let collector = Collector::new();
    let (run, warnings) = collector.watch(&[("OTEL_EXPORTER_OTLP_HEADERS", "x-key=k1")]);
    let spans = collector.take();
    for part in [r#"Some("k1")"#, "service.name\u{12}\u{c}\n\nplanscript", &run, "bank.double"] {
        assert!(spans.contains(part), "{part} in {spans:?}");
    }
    assert!(!spans.contains("private") && !spans.contains("made-up") && warnings.is_empty(), "{spans:?}{warnings}");
    collector.watch(&[("OTEL_SERVICE_NAME", "refunds")]);
    assert!(collector.take().contains("refunds"));
}

#[cfg(feature = "otel")]
#[test]
fn a_collector_that_refuses_is_reported_and_stops_nothing() {
    let collector = Collector::new();
    let wrong = format!("{}/wrong?key=hidden", collector.address);
    let (_, warnings) = collector.watch(&[("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", &wrong)]);
    assert!(warnings.contains("spans are being lost") && !warnings.contains("hidden"), "{warnings}");
    let (_, warnings) = collector.watch(&[("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")]);
    assert!(warnings.contains("only http/protobuf"), "{warnings}");
}

#[test]
fn export_can_be_turned_off() {
    let collector = Collector::new();
    collector.watch(&[("OTEL_SDK_DISABLED", "TRUE")]);
    collector.watch(&[("OTEL_TRACES_EXPORTER", "none")]);
    assert_eq!(collector.take(), "");
}

#[test]
fn a_workers_warning_is_shown_once() {
    let sandbox = Sandbox::new();
    let mut client = Client::of(&mut sandbox.command("mcp"));
    client.call("run_script", json!({ "code": "for (;;) bank.double({ amount: 1 })", "waitSeconds": 0 }));
    client.close();
    sandbox.write("planscript.toml", "");
    let Ended { stderr, .. } = sandbox.text("worker --once");
    assert_eq!(stderr.matches("cannot go on with these tools").count(), 1, "{stderr}");
}
