//! Code mode for any MCP client: a few tools that stand in front of all the others.
//!
//! A request only starts a run and watches it. Another task advances it, so no client can cut one off. Nothing that the
//! calling model writes is ever taken as a decision: those come from the client's dialogue with a person, or elsewhere.

mod dialogue;
mod form;
mod handler;
mod http;
mod offer;
mod report;
mod stdio;
mod watch;

use std::sync::Arc;

pub(crate) use http::router;
use planscript::Run;
use planscript::engine::Error as EngineError;
use reqwest::Url;
pub use stdio::{Stdio, StdioError};

use crate::app::App;

/// Says how a person can decide what the run with this id waits for. It must give away no secret.
type Directions = Arc<dyn Fn(&str) -> String + Send + Sync>;

/// Directions to the web page at this address, less any token or password in it.
fn inbox_at(mut page: Url) -> Directions {
    let _ = (page.set_username(""), page.set_password(None));
    page.set_query(None);
    page.set_fragment(None);
    Arc::new(move |run| format!("Open {page}#/runs/{run} to see what waits, and to approve, deny or answer it."))
}

/// The server as one caller sees it.
#[derive(Clone)]
struct Mcp {
    app: App,
    /// Its runs and decisions are recorded under this name.
    caller: String,
    /// Whether its client's answers count as a person's decisions.
    may_decide: bool,
    directions: Directions,
    dialogues: dialogue::Open,
}

impl Mcp {
    /// Another caller's run looks like none at all.
    async fn own_run(&self, id: &str) -> Result<Run, EngineError> {
        let run = self.app.engine().show(id).await?;
        let is_own = run.plans.first().is_some_and(|plan| plan.by.as_ref() == Some(&self.caller));
        if is_own { Ok(run) } else { Err(EngineError::UnknownRun(id.into())) }
    }
}
