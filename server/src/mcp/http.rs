//! Serves clients at `/mcp`.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::Uri;
use axum::http::header::HOST;
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use parking_lot::Mutex;
use planscript::StopToken;
use planscript::models::net;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use super::{Mcp, inbox_at};
use crate::Scope;
use crate::app::App;
use crate::guard::Caller;
use crate::refusal::{Refusal, Result};

/// How long requests get, once the server stops, to tell their runs' ids.
const LAST_WORDS: Duration = Duration::from_millis(500);

struct Endpoint {
    app: App,
    public: Option<Uri>,
    /// By the token's name and whether it may approve, so that no token can reply in another's session.
    sessions: Mutex<HashMap<(String, bool), Arc<LocalSessionManager>>>,
    closed: StopToken,
}

/// The route, and the work that closes its streams when the server stops. People are sent to the page at `public`, or
/// else at the address that the client used.
pub(crate) fn router(app: &App, public: Option<Uri>) -> (Router<App>, impl Future<Output = ()> + use<>) {
    let (stop, closed) = (app.stop.clone(), StopToken::new());
    let endpoint = Arc::new(Endpoint { app: app.clone(), public, sessions: Mutex::default(), closed: closed.clone() });
    let close = async move {
        stop.cancelled().await;
        tokio::spawn(async move {
            tokio::time::sleep(LAST_WORDS).await;
            closed.cancel();
        });
    };
    (Router::new().route("/mcp", any(answer).with_state(endpoint)), close)
}

async fn answer(State(endpoint): State<Arc<Endpoint>>, caller: Caller, request: Request) -> Result<Response> {
    caller.require(Scope::Run)?;
    let (app, may_decide) = (endpoint.app.clone(), caller.require(Scope::Approve).is_ok());
    let sessions = endpoint.sessions.lock().entry((caller.name.clone(), may_decide)).or_default().clone();
    let most = app.limits.streams;
    if !request.headers().contains_key("mcp-session-id") && sessions.sessions.read().await.len() >= most {
        return Err(Refusal::too_many(format!("the token `{}` has {most} MCP sessions open already", caller.name)));
    }
    let host = request.headers().get(HOST).and_then(|host| host.to_str().ok()).unwrap_or("localhost");
    let page = endpoint.public.as_ref().map_or_else(|| format!("http://{host}/"), Uri::to_string);
    let directions = inbox_at(net::parse_url(&page).map_err(|_| Refusal::bad("the header `Host` names no host"))?);

    // The server's own guard has checked the host and the origin.
    let config = (StreamableHttpServerConfig::default().disable_allowed_hosts())
        .with_max_request_body_bytes(app.limits.body_bytes)
        .with_cancellation_token(endpoint.closed.clone());
    let connect = move || {
        let (app, caller) = (app.clone(), caller.name.clone());
        Ok(Mcp { app, caller, may_decide, directions: directions.clone(), dialogues: Arc::default() })
    };
    Ok(StreamableHttpService::new(connect, sessions, config).handle(request).await.into_response())
}
