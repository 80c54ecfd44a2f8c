//! The reference MCP servers. `MCP_SERVERS` names the `node_modules/@modelcontextprotocol` folder that holds them.

use std::process::Stdio;

use planscript_tools::mcp::{McpConfig, McpServers};
use serde_json::{Value, json};

use crate::{assert_has, call, find, value};

fn script(package: &str) -> String {
    format!("{}/{package}/dist/index.js", std::env::var("MCP_SERVERS").unwrap())
}

async fn start(server: Value) -> Result<McpServers, planscript_tools::mcp::McpError> {
    McpServers::start(&McpConfig::parse(&json!({ "mcpServers": { "it": server } }).to_string())?).await
}

async fn try_everything(servers: McpServers) {
    let tools = servers.tools();
    assert_has(tools.catalog().declarations(), "export function get_sum(");
    assert_has(value(call(&find(&tools, "it.get-sum"), r#"[{"a":2,"b":3}]"#).await), "is 5");
    let weather = value(call(&find(&tools, "it.get-structured-content"), r#"[{"location":"Chicago"}]"#).await);
    assert!(weather["temperature"].is_number());
    assert_eq!(value(call(&find(&tools, "it.get-tiny-image"), "[]").await)[1]["mimeType"], "image/png");
    let slow = find(&tools, "it.trigger-long-running-operation");
    assert_has(value(call(&slow, r#"[{"duration":0.2,"steps":2}]"#).await), "completed");
    servers.shutdown().await;
}

#[tokio::test]
#[ignore = "needs Node and MCP_SERVERS"]
async fn filesystem() {
    let folder = tempfile::tempdir().unwrap();
    let servers =
        start(json!({ "command": "node", "args": [script("server-filesystem"), folder.path()] })).await.unwrap();
    let (write, read) = (find(&servers.tools(), "it.write_file"), find(&servers.tools(), "it.read_text_file"));
    assert!(write.spec().marks.needs_approval && read.spec().marks.read_only);
    let path = folder.path().join("note.txt");
    assert_has(call(&read, &json!([{ "path": path }]).to_string()).await.unwrap_err(), "ENOENT");
    call(&write, &json!([{ "path": path, "content": "Grüße\n" }]).to_string()).await.unwrap();
    assert_eq!(value(call(&read, &json!([{ "path": path }]).to_string()).await), json!({ "content": "Grüße\n" }));
    servers.shutdown().await;
}

#[tokio::test]
#[ignore = "needs Node and MCP_SERVERS"]
async fn everything_over_stdio() {
    try_everything(start(json!({ "command": "node", "args": [script("server-everything")] })).await.unwrap()).await;
}

#[tokio::test]
#[ignore = "needs Node and MCP_SERVERS"]
async fn everything_over_http() {
    use tokio::io::AsyncBufReadExt;
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    // The server has no setting for its address, and would listen on all of them.
    let on_loopback = "data:text/javascript,import net from 'net';const {listen}=net.Server.prototype;\
        net.Server.prototype.listen=function(port,...rest){return listen.call(this,port,'127.0.0.1',...rest)}";
    let mut node = tokio::process::Command::new("node");
    node.args(["--import", on_loopback, &script("server-everything"), "streamableHttp"]).env("PORT", port.to_string());
    let mut node = node.stdout(Stdio::null()).stderr(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let mut log = tokio::io::BufReader::new(node.stderr.take().unwrap()).lines();
    while !log.next_line().await.unwrap().unwrap().contains("listening") {}
    try_everything(start(json!({ "url": format!("http://127.0.0.1:{port}/mcp") })).await.unwrap()).await;
}
