//! Tokens, hosts, origins, limits, and the one shape of refusals.

use std::num::NonZeroU32;

use planscript_server::{Limits, Scope, Token};
use reqwest::Method;
use serde_json::json;

use crate::support::{AGENT, LEAD, Site, answer, until};

#[tokio::test]
async fn each_route_needs_the_token_and_scope_that_the_document_states() {
    let secret = |lacking: Scope| format!("all-but-{}-0123456789", lacking.as_str());
    let token = |lacking| {
        let implies = |scope: &Scope| lacking == Scope::Read && matches!(scope, Scope::Run | Scope::Approve);
        Token::new("t", secret(lacking), Scope::ALL.into_iter().filter(|it| *it != lacking && !implies(it))).unwrap()
    };
    let site = Site::with(|server| Scope::ALL.into_iter().map(token).fold(server, |server, it| server.token(it))).await;
    let document = answer(site.request(Method::GET, "/openapi.json")).await.1;
    let mut open = Vec::new();
    for (path, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let request = || site.request(method.to_uppercase().parse().unwrap(), &path.replace(['{', '}'], ""));
            let Some(scopes) = operation["security"][0]["token"].as_array() else {
                open.push(path.as_str());
                continue;
            };
            assert_eq!(answer(request()).await.0, 401, "{path}");
            assert_eq!(answer(request().bearer_auth(&LEAD[1..])).await.0, 401, "{path}");
            for lacking in Scope::ALL {
                let status = request().bearer_auth(secret(lacking)).send().await.unwrap().status();
                let has = |scope: &serde_json::Value| token(lacking).scopes().iter().any(|held| json!(held) == *scope);
                assert_eq!(status != 403, scopes.iter().all(has), "{path} {lacking:?}");
                assert!(operation["responses"].get(status.as_str()).is_some(), "{path} {status}");
            }
        }
    }
    assert_eq!(open, ["/health"]);
}

#[tokio::test]
async fn other_hosts_and_origins_are_refused() {
    let site = Site::with(|server| server.public_url("https://runs.example".parse().unwrap())).await;
    for (host, origin, expected) in [
        ("localhost:1", None, 200),
        ("[::1]:1", Some("http://[::1]:1"), 200),
        ("RUNS.example", Some("https://runs.example"), 200),
        ("127.0.0.1:1", Some("https://runs.example"), 200),
        ("other.example", None, 403),
        ("localhost.other.example", Some("http://localhost.other.example"), 403),
        ("localhost:1", Some("http://localhost:2"), 403),
        ("localhost:1", Some("https://other.example"), 403),
        ("localhost:1", Some("null"), 403),
    ] {
        for path in ["/api/me", "/health"] {
            let request = site.request(Method::GET, path).bearer_auth(LEAD).header("host", host);
            let request = origin.into_iter().fold(request, |request, origin| request.header("origin", origin));
            assert_eq!(answer(request).await.0, expected, "{host} {origin:?}");
        }
    }
}

#[tokio::test]
async fn every_refusal_has_one_shape() {
    let site = Site::with(|server| server.limits(Limits { body_bytes: 1000, ..Limits::default() })).await;
    let get = |path| site.request(Method::GET, path);
    let post =
        |body: String| site.request(Method::POST, "/api/runs").header("content-type", "application/json").body(body);
    let deep = format!(r#"{{"code":"","inputs":{{"a":{}{}}}}}"#, "[".repeat(200), "]".repeat(200));
    for (request, expected, name, words) in [
        (get("/nothing"), 404, "NotFound", "/nothing"),
        (get("/api/runs/none"), 404, "UnknownRun", "`none`"),
        (get("/api/runs/%ff"), 400, "BadRequest", "UTF-8"),
        (get("/api/runs?limit=0"), 400, "BadRequest", "`limit` must be from 1 to 200"),
        (get("/api/runs?status=odd"), 400, "BadRequest", "status: unknown variant `odd`"),
        (get("/api/runs/r?wait=61"), 400, "BadRequest", "`wait`"),
        (get("/api/runs/r/events?after=x"), 400, "BadRequest", "`x` is not the id"),
        (site.request(Method::PUT, "/api/runs"), 405, "MethodNotAllowed", "PUT"),
        (site.request(Method::POST, "/api/runs").body("{}"), 415, "UnsupportedMediaType", "application/json"),
        (post("{\n\"code\": }".into()), 400, "BadRequest", "line 2 column 9"),
        (post(r#"["a task"]"#.into()), 400, "BadRequest", "one JSON object"),
        (post(deep), 400, "BadRequest", "nested more than 100"),
        (post(" ".repeat(1001)), 413, "TooLarge", "1000 bytes"),
    ] {
        let (status, refused) = answer(request.bearer_auth(LEAD)).await;
        assert_eq!((status, &refused["error"]["name"], &refused["refused"]), (expected, &json!(name), &json!(true)));
        assert!(refused["error"]["message"].as_str().unwrap().contains(words), "{refused}");
    }
    let brackets_in_text = json!({ "code": format!("return \"\\\"{}\"", "[".repeat(200)) });
    assert_eq!(site.post("/api/runs", brackets_in_text).await.0, 201);
}

#[tokio::test]
async fn one_token_past_its_rate_does_not_hold_up_another() {
    let limits = Limits { requests_per_second: NonZeroU32::MIN, ..Limits::default() };
    let site = Site::with(|server| server.limits(limits)).await;
    let me = async |secret| site.request(Method::GET, "/api/me").bearer_auth(secret).send().await.unwrap();
    until(async || me(AGENT).await.headers().contains_key("retry-after")).await;
    assert_eq!(me(LEAD).await.status(), 200);
}

#[tokio::test]
async fn streams_and_runs_give_their_room_back() {
    let site = Site::with(|server| server.limits(Limits { streams: 1, runs: 1, ..Limits::default() })).await;
    site.post("/api/runs", json!({ "id": "r", "code": "await bank.slow(1)" })).await;
    let start = async || site.post("/api/runs", json!({ "code": "1" })).await.0;
    let follow = async || site.request(Method::GET, "/api/runs/r/events").bearer_auth(LEAD).send().await.unwrap();
    let open = follow().await;
    assert_eq!((open.status().as_u16(), follow().await.status().as_u16(), start().await), (200, 429, 429));
    drop(open);
    site.world.gate.add_permits(1);
    until(async || follow().await.status() == 200).await;
    until(async || start().await == 201).await;
}

#[test]
fn token_lists_are_read_as_people_type_them() {
    let text = format!("\u{feff}# who\r\n\r\n lead  ALL\t{LEAD} # me\r\nbot run, Send {AGENT};");
    let tokens = Token::parse_list(&text).unwrap();
    assert_eq!((tokens[0].name(), tokens[0].scopes(), tokens[0].secret()), ("lead", &Scope::ALL[..], LEAD));
    assert_eq!(tokens[1].scopes(), [Scope::Read, Scope::Run, Scope::Send]);
    assert!(!format!("{tokens:?}").contains(LEAD));
    for (text, words) in [
        (format!("\nlead {LEAD}"), "line 2: write NAME SCOPES SECRET"),
        (format!("lead {LEAD} all"), "line 1: write NAME SCOPES SECRET"),
        (format!("a all {LEAD}\nb read {LEAD}"), "line 2: an earlier token"),
        ("lead all short".into(), "at least 20"),
        ("# none".into(), "no token"),
    ] {
        let problem = Token::parse_list(&text).unwrap_err().to_string();
        assert!(problem.contains(words) && !problem.contains(LEAD), "{problem}");
    }
}
