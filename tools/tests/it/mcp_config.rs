//! Configuration files as people save them.

use planscript_tools::mcp::{McpConfig, McpServers};

use crate::assert_has;

#[tokio::test]
async fn files_from_other_clients_are_read() {
    let clean = McpConfig::parse(r#"{"mcpServers":{"a":{"command":"x","args":["1"],"disabled":true}}}"#).unwrap();
    let saved = "\u{feff}{\r\n\"theme\":1,\"servers\":{\"a\":{\"command\":\"x\",\"args\":[1],\"env\":null,\"disabled\":true,\"autoApprove\":[]}}}\r\n";
    assert_eq!(McpConfig::parse(saved).unwrap(), clean);
    assert!(McpServers::start(&clean).await.unwrap().tools().is_empty());
}

#[test]
fn a_mistake_is_placed_and_no_key_is_shown() {
    for (text, words) in [
        ("", "line 1"),
        ("{}", "mcpServers"),
        (r#"{"mcpServers":{"a":{"command":"x","Args":[]}}}"#, "mcpServers.a.Args: write `args`"),
        ("{\"mcpServers\":{\n\"a\":{\"command\":\"x\",}}}", "line 2"),
        (r#"{"mcpServers":{"a":{}}}"#, "\"a\" needs a `command` or a `url`"),
        (r#"{"mcpServers":{"a":{"command":"x"},"a":{"command":"y"}}}"#, "listed twice"),
        (r#"{"mcpServers":{"a":{"type":"sse","url":"x"}}}"#, "SSE"),
        (r#"{"mcpServers":{"a":{"command":"x","args":"--key made-up"}}}"#, "mcpServers.a.args: invalid type: a string"),
        (r#"{"mcpServers":{"a":{"command":"x","env":{"A":["made-up"]}}}}"#, "mcpServers.a.env"),
    ] {
        let error = McpConfig::parse(text).unwrap_err().to_string();
        assert_has(&error, words);
        assert!(!error.contains("made-up"), "{error}");
    }
    let config = McpConfig::parse(r#"{"mcpServers":{"a":{"command":"x","args":["made-up"],"env":{"A":"made-up"}}}}"#);
    assert!(!format!("{:?}", config.unwrap()).contains("made-up"));
}

#[test]
fn an_unreadable_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mcp.json");
    assert_has(McpConfig::load(&path).unwrap_err(), "mcp.json");
    std::fs::write(&path, b"\xff\xfe{\0}\0").unwrap();
    assert_has(McpConfig::load(&path).unwrap_err(), "save it as UTF-8");
}
