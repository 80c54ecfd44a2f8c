//! The HTTP API, the web page and the MCP server, with a worker built in.
//!
//! ```no_run
//! use planscript::{Runtime, StopToken};
//! use planscript_server::{Scope, Server, Token};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let runtime = Runtime::open("runs.db").await?; // with your own tools
//! let token = Token::new("lead", std::env::var("LEAD_TOKEN")?, Scope::ALL)?;
//! let listener = tokio::net::TcpListener::bind("127.0.0.1:7526").await?;
//! Server::new(runtime).token(token).serve(listener, StopToken::new()).await?;
//! # Ok(())
//! # }
//! ```
//!
//! The store holds all that matters, so servers can be restarted and can share a database.

mod api;
mod app;
mod folder;
mod guard;
mod live;
mod mcp;
mod metrics;
mod page;
mod refusal;
mod server;
mod telemetry;
mod token;
mod turns;
mod webhook;

pub use axum::http::Uri;
pub use mcp::{Stdio, StdioError};
pub use server::{Limits, Server};
pub use telemetry::Telemetry;
pub use token::{Scope, Token, TokenError};
pub use webhook::{Webhook, WebhookError};
