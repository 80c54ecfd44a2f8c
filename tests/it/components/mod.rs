//! Components, through the library.

mod files;
mod generators;
mod loaders;
mod nesting;
mod scripts;
mod streams;

use std::sync::{Arc, Mutex};

use planscript::components::Blueprint;
use planscript::models::{FinishReason, Reply, ToolCall};
use planscript::{Agent, Error, Outcome, Run, RunError, Runtime, Tool, ToolError, Waiting, execute_agent, tool_fn};
use serde_json::Value;

/// What has been sent, by every runtime that has its tool.
#[derive(Clone, Default)]
struct Outbox(Arc<Mutex<Vec<String>>>);

impl Outbox {
    /// `send(text)`, an effect.
    fn tool(&self) -> Tool {
        let outbox = self.clone();
        let send = move |text: String| {
            outbox.0.lock().unwrap().push(text.clone());
            async move { Ok::<_, ToolError>(format!("sent {text}")) }
        };
        tool_fn("send", "Sends a text", send).params(["text"])
    }

    fn sent(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

/// The result of one call of a component with no model.
async fn result(blueprint: Blueprint, input: Value) -> planscript::Result<Value> {
    blueprint.build::<Value, Value>(&Runtime::in_memory(), "it").await?.call(&input).await
}

async fn run(runtime: &Runtime, code: &str) -> Outcome<Value> {
    execute_agent(&mut Agent::from_code(runtime, code)).await.unwrap()
}

fn unfinished<T: std::fmt::Debug>(result: planscript::Result<T>) -> Run {
    let Err(Error::Unfinished(run)) = result else { panic!("{result:?}") };
    *run
}

fn failure(outcome: Outcome<Value>) -> RunError {
    let Outcome::Failed(error) = outcome else { panic!("{outcome:?}") };
    error
}

fn waiting<T: std::fmt::Debug>(outcome: planscript::Result<Outcome<T>>) -> Waiting {
    let Ok(Outcome::Waiting(mut calls)) = outcome else { panic!("{outcome:?}") };
    calls.remove(0)
}

/// A reply that calls a tool.
fn calling(name: &str, arguments: Value) -> Reply {
    let call = ToolCall { id: "c1".into(), name: name.into(), arguments: arguments.to_string(), signature: None };
    Reply { tool_calls: vec![call], finish_reason: FinishReason::ToolCalls, ..Reply::default() }
}

#[track_caller]
fn mentions(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{text}");
}
