//! Serves one client on the standard input and output.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use planscript::models::net;
use planscript::{Runtime, StopToken};
use rmcp::model::ServerConfig;
use rmcp::{ServerHandler, ServiceExt};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::{Directions, Mcp, handler, inbox_at};
use crate::Limits;
use crate::app::App;
use crate::folder::Folder;

/// The MCP server for the client that started this process, with a worker built in.
pub struct Stdio {
    runtime: Runtime,
    may_decide: bool,
    directions: Directions,
}

/// Why nothing was served.
#[derive(Debug, thiserror::Error)]
pub enum StdioError {
    #[error("the inbox's address cannot be used: {0}")]
    Inbox(String),
    #[error("the input does not come from an MCP client: {0}")]
    Client(String),
}

impl Stdio {
    /// The name that runs and decisions are recorded under.
    pub const CALLER: &str = "MCP client";

    /// `directions` says, for a run's id, how a person can decide what waits without the client. The
    /// model reads that, so it must hold no secret.
    pub fn new(runtime: Runtime, directions: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        Self { runtime, may_decide: true, directions: Arc::new(directions) }
    }

    /// Directs people to the page of a [`Server`](crate::Server) on the same store instead.
    pub fn inbox(self, address: &str) -> Result<Self, StdioError> {
        Ok(Self { directions: inbox_at(net::parse_url(address).map_err(StdioError::Inbox)?), ..self })
    }

    /// Sets whether the client's elicitation is trusted to reach a person. By default it is.
    pub fn elicitation(self, may_decide: bool) -> Self {
        Self { may_decide, ..self }
    }

    /// Serves until `stop` is cancelled, and cancels it when the input ends. Then it lets calls in flight finish.
    pub async fn serve(
        self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
        stop: StopToken,
    ) -> Result<(), StdioError> {
        let Self { runtime, may_decide, directions } = self;
        let app = App::new(runtime, Folder::default(), Limits::default(), stop.clone());
        let mcp =
            Mcp { app: app.clone(), caller: Self::CALLER.into(), may_decide, directions, dialogues: Arc::default() };
        tokio::join!(converse(mcp, input, output, stop), app.work()).0
    }

    /// Serves no tools on the standard input and output: for a process that planscript started as a tool server.
    pub async fn serve_nothing() -> Result<(), StdioError> {
        converse(Nothing, tokio::io::stdin(), tokio::io::stdout(), StopToken::new()).await
    }
}

async fn converse(
    server: impl ServerHandler,
    input: impl AsyncRead + Send + Unpin + 'static,
    output: impl AsyncWrite + Send + Unpin + 'static,
    stop: StopToken,
) -> Result<(), StdioError> {
    let _stops = stop.clone().drop_guard();
    match server.serve_with_ct((Input(input, stop.clone()), output), stop.child_token()).await {
        Ok(service) => drop(service.waiting().await),
        Err(_) if stop.is_cancelled() => {}
        Err(error) => return Err(StdioError::Client(error.to_string())),
    }
    Ok(())
}

struct Nothing;

impl ServerHandler for Nothing {
    fn get_info(&self) -> ServerConfig {
        handler::greeting()
    }
}

/// Asks to stop the moment that the input ends, since a client kills its server a few seconds later.
struct Input<R>(R, StopToken);

impl<R: AsyncRead + Unpin> AsyncRead for Input<R> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let read = ready!(Pin::new(&mut self.0).poll_read(cx, buffer));
        if room > 0 && buffer.remaining() == room {
            self.1.cancel();
        }
        Poll::Ready(read)
    }
}
