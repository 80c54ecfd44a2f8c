//! MCP servers as real child processes.

use std::time::Duration;

use futures::future::join_all;
use planscript_tools::mcp::{McpConfig, McpServers};
use planscript_tools::{ErrorKind, ToolError, ToolSet};
use serde_json::{Value, json};

use crate::stdio_server::config;
use crate::{assert_has, call, find, value};

async fn start() -> ToolSet {
    McpServers::start(&config("plain", json!({}))).await.unwrap().tools()
}

async fn facts(tools: &ToolSet) -> Value {
    value(call(&find(tools, "test.facts"), "[]").await)
}

#[tokio::test]
async fn pages_are_followed_and_hints_become_marks() {
    let tools = start().await;
    let marks = |name| Some(find(&tools, name).spec().marks).map(|m| (m.read_only, m.idempotent, m.needs_approval));
    assert_eq!(tools.len(), 7);
    assert_eq!(marks("test.reply"), Some((true, false, false)));
    assert_eq!(marks("test.echo-line"), Some((false, true, true)));
    assert_eq!(marks("test.die"), Some((false, false, true)));
}

#[tokio::test]
async fn a_password_is_hidden_in_descriptions_and_renames_no_tool() {
    let tools =
        McpServers::start(&config("plain", json!({ "env": { "PASSWORD": "echo-line" } }))).await.unwrap().tools();
    assert_eq!(find(&tools, "test.hang").spec().description, "Not [hidden]");
    assert!(call(&find(&tools, "test.echo-line"), "[]").await.is_ok());
}

#[tokio::test]
async fn results_lose_nothing() {
    let text = |literal: &str| format!(r#"{{"type":"text","text":{literal}}}"#);
    let content = |blocks: &[&str]| format!(r#"{{"content":[{}]}}"#, blocks.join(","));
    let image = r#"{"type":"image","data":"AAAA","mimeType":"image/png"}"#;
    let exact = r#"{"z":1234567890123456789012,"__proto__":"\ud83d\u0000"}"#;
    let cases = [
        (format!(r#"{{"content":[{}],"structuredContent":{exact}}}"#, text("\"Summary\"")), Ok(exact.to_owned())),
        (content(&[&text(&json!(exact).to_string())]), Ok(exact.into())),
        (content(&[&text(r#""[\"é\ud83d\"]""#)]), Ok(r#"["é\ud83d"]"#.into())),
        (content(&[&text(r#""cut \ud83d""#)]), Ok(r#""cut \ud83d""#.into())),
        (content(&[&text("\"0\"")]), Ok("0".into())),
        (content(&[&text("\"\"")]), Ok("\"\"".into())),
        (r#"{"structuredContent":false}"#.into(), Ok("false".into())),
        (content(&[&text("\"12e4567\"")]), Ok("\"12e4567\"".into())),
        (content(&[&text("\"\u{feff}[1]\"")]), Ok("[1]".into())),
        (content(&[]), Ok("null".into())),
        (content(&[image]), Ok(image.into())),
        (content(&[&text("\"{}\""), &text("\"1 up\""), image]), Ok(format!(r#"[{{}},"1 up",{image}]"#))),
        (
            format!(r#"{{"isError":true,"content":[{},{}]}}"#, text("\"{}\""), text("\"b\"")),
            Err(ToolError::failed("{}\nb")),
        ),
    ];
    let reply = &find(&start().await, "test.reply");
    // All at once, so that each answer has to find its request.
    join_all(cases.map(|(result, expected)| async move {
        assert_eq!(call(reply, &json!([{ "with": result }]).to_string()).await.map(|output| output.json), expected);
    }))
    .await;
}

#[tokio::test]
async fn the_server_gets_the_exact_name_the_arguments_and_a_key() {
    let tools = start().await;
    let line = value(call(&find(&tools, "test.echo-line"), "[{\"b\":\"\\ud83d\",\n\"a\":12345678901234567891}]").await);
    let sent = r#"{"name":"echo-line","arguments":{"b":"\ud83d", "a":12345678901234567891},"_meta":{"planscript/idempotencyKey":"run:1"}}"#;
    assert_has(line.as_str().unwrap(), sent);
    assert_eq!(call(&find(&tools, "test.refuse"), "[]").await, Err(ToolError::failed("No such order")));
}

#[tokio::test]
async fn a_child_gets_only_the_variables_meant_for_it() {
    let env = [("OPENAI_API_KEY", "ours"), ("HOME", "/home/me"), ("TOKEN", "theirs")].into_iter().collect();
    let settings = json!({ "env": { "A": "<${TOKEN}>", "B": "${UNSET:-plain}", "PORT": 80 } });
    let tools = McpServers::start_with(&config("plain", settings), &env).await.unwrap().tools();
    let seen = &facts(&tools).await["env"];
    assert_eq!([&seen["A"], &seen["B"], &seen["PORT"], &seen["HOME"]], ["<theirs>", "plain", "80", "/home/me"]);
    assert!(seen["OPENAI_API_KEY"].is_null() && seen["CARGO_PKG_NAME"].is_null());
}

#[tokio::test]
async fn noise_is_survived_and_a_vast_message_is_refused() {
    let tools = start().await;
    let noisy = find(&tools, "test.noisy");
    assert_eq!(call(&noisy, r#"[{"size":5000000}]"#).await.unwrap().json.len(), 5_000_002);
    assert_eq!(facts(&tools).await["others"][1]["result"], json!({}), "the ping was answered");
    assert_has(call(&noisy, r#"[{"size":70000000}]"#).await.unwrap_err(), "larger than the limit of 64 MiB");
}

#[tokio::test]
async fn a_death_leaves_the_call_in_doubt_and_the_next_call_starts_the_server_again() {
    let tools = start().await;
    let before = facts(&tools).await["pid"].clone();
    let error = call(&find(&tools, "test.die"), "[]").await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::InDoubt);
    assert_has(error, "\"test\" gave no answer");
    assert_ne!(facts(&tools).await["pid"], before);
}

#[tokio::test]
async fn an_abandoned_call_is_cancelled() {
    let tools = start().await;
    let hang = find(&tools, "test.hang");
    tokio::select! {
        answer = call(&hang, "[]") => panic!("{answer:?}"),
        () = async { while facts(&tools).await["others"][1].is_null() {} } => {}
    }
    let others = &facts(&tools).await["others"];
    assert_eq!(
        (&others[2]["method"], &others[2]["params"]["requestId"]),
        (&json!("notifications/cancelled"), &others[1]["id"])
    );
}

#[tokio::test]
async fn a_server_that_will_not_start_says_why_without_its_key() {
    let start = |config: McpConfig| async move { McpServers::start(&config).await.unwrap_err() };
    let crash = start(config("crash", json!({ "env": { "API_KEY": "made-up-key-123" } }))).await;
    assert_has(&crash, "the MCP server \"test\" did not start");
    assert_has(&crash, "bad key [hidden]");
    assert_has(start(config("mute", json!({ "start_timeout_seconds": 0.2 }))).await, "did not answer within");
    assert_has(
        start(config("plain", json!({ "env": { "A": "${PLANSCRIPT_UNSET}" } }))).await,
        "PLANSCRIPT_UNSET is not set",
    );
    assert_has(start(config("plain", json!({ "cwd": "no-such-folder" }))).await, "`cwd`");
    assert_has(
        start(McpConfig::parse(r#"{"mcpServers":{"a":{"command":"no-such-program"}}}"#).unwrap()).await,
        "cannot run",
    );
}

#[cfg(unix)]
#[tokio::test]
async fn even_a_stubborn_server_is_stopped() {
    let is_alive = |pid: &Value| {
        rustix::process::test_kill_process(rustix::process::Pid::from_raw(pid.as_i64().unwrap() as i32).unwrap())
            .is_ok()
    };
    let servers = McpServers::start(&config("stubborn", json!({}))).await.unwrap();
    let pid = &facts(&servers.tools()).await["pid"];
    assert!(is_alive(pid));
    servers.shutdown().await;
    assert!(!is_alive(pid));

    let pid = &facts(&start().await).await["pid"];
    let gone = async {
        while is_alive(pid) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), gone).await.unwrap();
}
