//! Tests of the tools crate through its public interface.
#![allow(clippy::unwrap_used, clippy::panic)]

mod declarations;
#[cfg(feature = "documents")]
mod documents;
mod files;
mod functions;
#[cfg(feature = "linear")]
mod linear;
mod llm;
mod mcp_config;
mod mcp_http;
mod mcp_reference;
mod mcp_stdio;
mod retrieval;
mod standard;
mod stdio_server;
mod validation;
mod waits;

use std::sync::{Arc, Mutex};

use planscript_tools::{CallContext, Observer, Outcome, Output, Progress, Tool, ToolError, ToolSet};
use serde_json::Value;

fn find(tools: &ToolSet, name: &str) -> Tool {
    tools.iter().find(|tool| tool.spec().name() == name).unwrap_or_else(|| panic!("no {name} in {tools:?}")).clone()
}

/// Calls a tool as the engine does, with a script's arguments.
async fn call_in(context: CallContext, tool: &Tool, arguments: &str) -> Result<Output, ToolError> {
    match tool.call(&tool.prepare(arguments)?, context).await? {
        Outcome::Done(output) => Ok(output),
        parked => panic!("{parked:?}"),
    }
}

async fn call(tool: &Tool, arguments: &str) -> Result<Output, ToolError> {
    call_in(CallContext::new("run").for_call(1), tool, arguments).await
}

fn value(output: Result<Output, ToolError>) -> Value {
    serde_json::from_str(&output.unwrap().json).unwrap()
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Serves a router on a free loopback port, and gives its address.
async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    url
}

#[derive(Default)]
struct Recorder(Mutex<Vec<Progress>>);

impl Observer for Recorder {
    fn progress(&self, _: u64, progress: Progress) {
        self.0.lock().unwrap().push(progress);
    }
}

fn observed() -> (CallContext, Arc<Recorder>) {
    let recorder = Arc::new(Recorder::default());
    (CallContext::new("run").with_observer(recorder.clone()), recorder)
}
