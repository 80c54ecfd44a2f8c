//! Linear's search, on loopback. With `LINEAR_SCHEMA` set, the server checks each request against the published schema.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use axum::{Json, Router};
use planscript_models::{ResponseFormat, ScriptedModel};
use planscript_tools::linear::Linear;
use planscript_tools::{ErrorKind, Output, ToolError};
use serde_json::{Value, json};

use crate::{assert_has, call, find, serve};

const KEY: &str = "made-up-key-123";

/// What the published schema has against a request, if it is at hand.
fn objections(request: &Value) -> Option<Value> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/linear_validate.mjs");
    let mut node = Command::new("node");
    node.arg(script).arg(std::env::var_os("LINEAR_SCHEMA")?).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut node = node.spawn().unwrap();
    write!(node.stdin.take().unwrap(), "{request}").unwrap();
    Some(serde_json::from_slice(&node.wait_with_output().unwrap().stdout).unwrap())
}

fn page(number: u32, more: bool) -> (u16, Value) {
    let issue = json!({
        "id": format!("ENG-{number}"), "url": "u", "title": "t", "description": null, "status": { "name": "Done" },
        "createdAt": "2024-01-01T00:00:00.000Z", "updatedAt": "2024-01-02T00:00:00.000Z",
    });
    let info = json!({ "hasNextPage": more, "endCursor": format!("after-{number}") });
    (200, json!({ "data": { "issues": { "nodes": [issue], "pageInfo": info } } }))
}

async fn search(model: &ScriptedModel, answers: Vec<(u16, Value)>) -> (Result<Output, ToolError>, Vec<Value>) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let requests = seen.clone();
    let handle = move |headers: HeaderMap, Json(request): Json<Value>| async move {
        assert_eq!(headers["authorization"], KEY);
        let mut requests = requests.lock().unwrap();
        let (status, answer) = match objections(&request).filter(|errors| *errors != json!([])) {
            Some(errors) => (400, json!({ "errors": errors })),
            None => answers[requests.len()].clone(),
        };
        requests.push(request);
        (StatusCode::from_u16(status).unwrap(), Json(answer))
    };
    let tools = Linear::new(KEY).with_url(serve(Router::new().fallback(handle)).await).tools(model.clone());
    let output = call(&find(&tools, "linear.searchIssues"), r#"["my bugs"]"#).await;
    (output, seen.lock().unwrap().clone())
}

/// A value that uses every property of a schema.
fn use_all(schema: &Value, root: &Value, depth: usize) -> Value {
    if let Some(reference) = schema["$ref"].as_str() {
        return use_all(root.pointer(&reference[1..]).unwrap(), root, depth);
    }
    match schema["type"].as_str() {
        Some("object") => {
            let properties = schema["properties"].as_object().unwrap().iter();
            properties.map(|(name, property)| (name.clone(), use_all(property, root, depth))).collect()
        }
        Some("array") if depth > 1 => json!([]),
        Some("array") => json!([use_all(&schema["items"], root, depth + 1)]),
        Some("string") => "2024-01-31".into(),
        Some("number") => 1.into(),
        Some("boolean") => true.into(),
        _ => schema["enum"][0].clone(),
    }
}

#[tokio::test]
async fn a_mended_filter_is_paged_to_the_end() {
    let filter = json!({ "assignee": { "isMe": { "eq": true } } });
    let model = ScriptedModel::new([
        json!({ "filter": { "mine": true } }).to_string(),
        json!({ "filter": filter }).to_string(),
    ]);
    let (output, requests) = search(&model, vec![page(1, true), page(2, false)]).await;
    let output = output.unwrap();
    assert_has(model.requests()[1].text(), "there is no field `filter.mine`");
    assert_eq!(requests[1]["variables"], json!({ "filter": filter, "after": "after-1" }));
    assert_has(output.json, r#"{"id":"ENG-2","url":"u","title":"t","description":null,"status":"Done","createdAt""#);
    assert_eq!(output.dates, ["/0/createdAt", "/0/updatedAt", "/1/createdAt", "/1/updatedAt"]);
}

#[tokio::test]
async fn every_filter_that_the_model_may_write_fits_the_published_schema() {
    let model = ScriptedModel::new([r#"{"filter":{},"unsupported":"mood"}"#]);
    assert_has(search(&model, Vec::new()).await.0.unwrap_err(), "cannot be searched by: mood");
    let ResponseFormat::Schema(schema) = &model.requests()[0].format else { panic!() };
    model.push(json!({ "filter": use_all(&schema["properties"]["filter"], schema, 0) }).to_string());
    let (output, mut requests) = search(&model, vec![page(1, false)]).await;
    output.unwrap();

    requests[0]["variables"]["filter"]["title"]["like"] = "x".into();
    match objections(&requests[0]) {
        Some(errors) => assert_has(errors, "like"),
        // Written past the test harness, which hides what passing tests print.
        None => {
            writeln!(std::io::stderr(), "skipped the check against Linear's schema: LINEAR_SCHEMA is not set").unwrap()
        }
    }
}

#[tokio::test]
async fn a_search_is_whole_or_fails() {
    let limited = json!({ "errors": [{ "message": "Slow down", "extensions": { "type": "ratelimited" } }] });
    let mut partial = page(1, false);
    partial.1["errors"] = json!([{ "message": format!("{KEY} may not see all") }]);
    for (answers, kind, words) in [
        (vec![(400, limited)], ErrorKind::Transient, "Slow down"),
        (vec![partial], ErrorKind::Failed, "[hidden] may not see all"),
        (vec![page(1, true), page(1, true)], ErrorKind::Failed, "same page twice"),
    ] {
        let error = search(&ScriptedModel::new([r#"{"filter":{}}"#]), answers).await.0.unwrap_err();
        assert_has(&error, words);
        assert_eq!(error.kind, kind);
    }
}
