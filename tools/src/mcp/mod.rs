//! Tools from Model Context Protocol servers, over stdio or streamable HTTP.
//!
//! The client is our own because it must keep each result's JSON as it was sent, and know whether a request went out.

mod config;
mod http;
mod mirror;
mod result;
mod rpc;
mod server;
mod session;
mod stdio;

pub use config::{CHILD_MARK, McpConfig, ServerConfig};
use futures::future::{join_all, try_join_all};
use planscript_models::Environment;
pub use server::McpServer;

use crate::ToolSet;

/// A server's tools cannot be had.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum McpError {
    #[error("the MCP configuration cannot be used: {0}")]
    Config(String),
    #[error("the MCP server {server:?} did not start: {cause}")]
    Start { server: String, cause: String },
}

/// The running servers of one configuration. Each stops once this and its tools are dropped.
#[derive(Clone, Debug, Default)]
pub struct McpServers(Vec<McpServer>);

impl McpServers {
    /// Starts all servers at once and lists their tools. If one fails, the others are stopped.
    pub async fn start(config: &McpConfig) -> Result<Self, McpError> {
        Self::start_with(config, &Environment::default()).await
    }

    /// Like [`start`](Self::start), reading variables from `env`.
    pub async fn start_with(config: &McpConfig, env: &Environment) -> Result<Self, McpError> {
        let enabled = config.servers.iter().filter(|(_, server)| !server.disabled);
        try_join_all(enabled.map(|(name, server)| McpServer::start(name, server, env))).await.map(Self)
    }

    /// Every tool, in a namespace named after its server.
    pub fn tools(&self) -> ToolSet {
        self.0.iter().fold(ToolSet::new(), |all, server| all.namespace(server.name(), server.tools()))
    }

    /// Asks each server to stop and waits until it has. A later call starts it again.
    pub async fn shutdown(&self) {
        join_all(self.0.iter().map(McpServer::shutdown)).await;
    }
}
