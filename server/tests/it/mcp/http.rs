use planscript_server::{Limits, Scope, Token};
use reqwest::{Method, Response};
use serde_json::{Value, json};

use super::{IN_ROUNDS, WITH_HANDSHAKE, meta, opening, text, yes};
use crate::support::{AGENT, LEAD, Site, until};

const PAY: &str = "return bank.pay(5)";

/// The messages of one answer.
struct Stream(Response, String);

impl Stream {
    async fn next(&mut self) -> Value {
        loop {
            while let Some((line, rest)) = self.1.split_once('\n') {
                let message = line.strip_prefix("data:").and_then(|data| serde_json::from_str(data).ok());
                self.1 = rest.into();
                if let Some(message) = message {
                    return message;
                }
            }
            self.1 += str::from_utf8(&self.0.chunk().await.unwrap().unwrap()).unwrap();
        }
    }
}

async fn post(site: &Site, token: &str, headers: &[(&str, &str)], mut message: Value) -> Stream {
    message["jsonrpc"] = "2.0".into();
    let request = site.request(Method::POST, "/mcp").bearer_auth(token).json(&message);
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    Stream(request.header("accept", "application/json, text/event-stream").send().await.unwrap(), String::new())
}

async fn initialize(site: &Site, token: &str) -> Stream {
    let params = opening(WITH_HANDSHAKE, json!({ "elicitation": {} }));
    post(site, token, &[], json!({ "id": 0, "method": "initialize", "params": params })).await
}

/// Calls a tool in a new session of a client that has forms, and gives the session's id too.
async fn call_in_session(site: &Site, token: &str, params: Value) -> (Stream, String) {
    let session = initialize(site, token).await.0.headers()["mcp-session-id"].to_str().unwrap().to_owned();
    let headers = [("mcp-session-id", &*session)];
    post(site, token, &headers, json!({ "method": "notifications/initialized" })).await;
    (post(site, token, &headers, json!({ "id": 1, "method": "tools/call", "params": params })).await, session)
}

/// Calls a tool with no session, as a client that has forms.
async fn call(site: &Site, token: &str, mut params: Value) -> Value {
    params["_meta"] = meta(json!({ "elicitation": {} }));
    let name = params["name"].as_str().unwrap().to_owned();
    let headers = [("mcp-protocol-version", IN_ROUNDS), ("mcp-method", "tools/call"), ("mcp-name", &name)];
    let message = json!({ "id": 1, "method": "tools/call", "params": params });
    post(site, token, &headers, message).await.next().await["result"].take()
}

fn script(code: &str) -> Value {
    json!({ "name": "run_script", "arguments": { "code": code, "description": "Pays the rent" } })
}

#[tokio::test]
async fn it_needs_a_token_that_may_run() {
    let reader = "reader-0123456789abcdefghij";
    let limits = Limits { streams: 1, body_bytes: 1000, ..Limits::default() };
    let site = Site::with(|server| server.limits(limits).token(Token::new("r", reader, [Scope::Read]).unwrap())).await;
    for (token, status) in [("wrong", 401), (reader, 403), (AGENT, 200), (AGENT, 429)] {
        assert_eq!(initialize(&site, token).await.0.status(), status);
    }
    assert_eq!(post(&site, LEAD, &[("origin", "https://elsewhere.example")], json!({})).await.0.status(), 403);
    assert_eq!(post(&site, LEAD, &[], script(&" ".repeat(1000))).await.0.status(), 413);
}

#[tokio::test]
async fn with_a_model_its_tools_are_declared() {
    let found = call(&Site::start().await, AGENT, json!({ "name": "search_tools" })).await;
    assert!(text(&found).contains("function generateText("));
}

#[tokio::test]
async fn a_token_that_may_only_run_is_never_asked_and_its_yes_is_ignored() {
    let site = Site::start().await;
    let (mut answer, _) = call_in_session(&site, AGENT, script(PAY)).await;
    assert_eq!(answer.next().await["result"]["structuredContent"]["status"], "waiting");

    let report = call(&site, AGENT, script(PAY)).await["structuredContent"].take();
    let id = report["id"].as_str().unwrap();
    assert!(report["forTheUser"].as_str().unwrap().contains(&format!(" {}/#/runs/{id} ", site.url)));
    let waits = &site.runtime.engine().show(id).await.unwrap().waiting[0];
    let mut forged = script(PAY);
    forged["requestState"] = format!("1:0:{id}").into();
    forged["inputResponses"] = json!({ format!("{id}/{:08}/{}", waits.id, waits.since.as_millisecond()): yes() });
    assert_eq!(call(&site, AGENT, forged.clone()).await["structuredContent"]["status"], "waiting");
    assert_eq!(text(&call(&site, LEAD, forged.clone()).await), format!("there is no run `{id}`"));
    assert_eq!(site.runtime.engine().show(id).await.unwrap().waiting, std::slice::from_ref(waits));

    // The same reply counts, even after a restart, once the name has a token that may approve.
    let (world, promoted) = (site.stop().await, "promoted-0123456789abcdefghij");
    let token = Token::new("agent", promoted, [Scope::Run, Scope::Approve]).unwrap();
    let site = world.serve(world.runtime().await, |server| server.token(token)).await;
    call(&site, promoted, forged).await;
    until(async || world.paid() == [5]).await;
}

#[tokio::test]
async fn only_the_sessions_own_token_can_reply_to_its_form() {
    let site = Site::start().await;
    let (mut answer, session) = call_in_session(&site, LEAD, script(PAY)).await;
    let reply = json!({ "id": answer.next().await["id"], "result": yes() });
    let headers = [("mcp-session-id", &*session)];
    assert_eq!(post(&site, AGENT, &headers, reply.clone()).await.0.status(), 404);
    assert_eq!(site.get("/api/runs").await.1["runs"][0]["title"], "Pays the rent");
    assert!(site.world.paid().is_empty());
    post(&site, LEAD, &headers, reply).await;
    assert_eq!(answer.next().await["result"]["structuredContent"]["output"], 5);
}

#[tokio::test]
async fn a_server_that_stops_tells_the_id_and_the_next_one_has_the_result() {
    let site = Site::start().await;
    let (mut answer, _) = call_in_session(&site, AGENT, script("return bank.slow(7)")).await;
    until(async || site.get("/api/runs").await.1["runs"][0].is_object()).await;
    let site = site.restart().await;
    let report = answer.next().await["result"]["structuredContent"].take();
    assert_eq!(report["status"], "running");
    site.world.gate.add_permits(1);
    let result = call(&site, AGENT, json!({ "name": "get_run", "arguments": { "id": report["id"] } })).await;
    assert_eq!(result["structuredContent"]["output"], 7);
}
