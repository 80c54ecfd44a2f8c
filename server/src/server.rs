//! Puts the routes, their guards and the background work together.

use std::io;
use std::num::NonZeroU32;
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::{Method, StatusCode, Uri};
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use axum::serve::ListenerExt;
use futures::future::OptionFuture;
use planscript::tools::Fence;
use planscript::{Runtime, StopToken};
use tokio::net::TcpListener;

use crate::app::App;
use crate::folder::Folder;
use crate::guard::{self, Guard};
use crate::refusal::Refusal;
use crate::{Token, Webhook, api, mcp, metrics};

/// How long a client that does not finish its request or read its answer can hold up a shutdown.
const LINGER: Duration = Duration::from_secs(3);

/// A runtime behind HTTP. Until it is given a [`token`](Self::token), it refuses every request that needs one.
pub struct Server {
    runtime: Runtime,
    tokens: Vec<Token>,
    public: Vec<Uri>,
    folder: Folder,
    limits: Limits,
    webhook: Option<Webhook>,
}

/// What a server takes. A request past one of these is refused with 413 or 429.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub body_bytes: usize,
    /// For each token. As many may come at once.
    pub requests_per_second: NonZeroU32,
    /// Open event streams.
    pub streams: usize,
    /// Runs that requests have started and that are being planned or advanced. The worker advances as many again.
    pub runs: usize,
}

impl Default for Limits {
    fn default() -> Self {
        let requests_per_second = NonZeroU32::new(10_000).unwrap_or(NonZeroU32::MAX);
        Self { body_bytes: 16 << 20, requests_per_second, streams: 4096, runs: 4096 }
    }
}

impl Server {
    /// Serves the runs and tools of a runtime, and no files.
    pub fn new(runtime: Runtime) -> Self {
        let (tokens, public, folder, limits, webhook) = Default::default();
        Self { runtime, tokens, public, folder, limits, webhook }
    }

    /// Lets the holder of this token in.
    pub fn token(mut self, token: Token) -> Self {
        self.tokens.push(token);
        self
    }

    /// Serves the workflows in `flows/` and `workflows/` of a folder. Their runs read nothing outside the fence.
    pub fn folder(mut self, fence: Fence) -> Self {
        self.folder.fence = Some(fence);
        self
    }

    /// Lets requests run workflows that declare MCP servers, which starts those programs.
    pub fn workflow_servers(mut self, allowed: bool) -> Self {
        self.folder.starts_servers = allowed;
        self
    }

    /// Accepts the host and origin of this URL, at which a proxy serves it. `localhost` and addresses need none.
    pub fn public_url(mut self, url: Uri) -> Self {
        self.public.push(url);
        self
    }

    /// Posts to this webhook whenever a run of the store waits or ends.
    pub fn webhook(self, webhook: Webhook) -> Self {
        Self { webhook: Some(webhook), ..self }
    }

    /// Replaces the limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The routes, for an application of your own, and the work that must run beside them. That ends once `stop` is
    /// cancelled and the calls in flight have finished.
    pub fn into_parts(self, stop: StopToken) -> (Router, impl Future<Output = ()> + Send + 'static) {
        let Self { runtime, tokens, public, folder, limits, webhook } = self;
        let app = App::new(runtime, folder, limits, stop);
        let (mcp, close_mcp) = mcp::router(&app, public.first().cloned());
        let guard = Guard::new(tokens, public, limits);
        let api::Routes { open, guarded } = api::routes(&app);
        let guarded = guarded.merge(mcp).route("/metrics", get(metrics::scrape));
        let routes = open
            .merge(crate::page::router())
            .merge(guarded.route_layer(from_fn_with_state(guard.clone(), guard::with_token)))
            .fallback(no_route)
            .method_not_allowed_fallback(no_method)
            .layer(DefaultBodyLimit::max(limits.body_bytes))
            .layer(from_fn_with_state(guard, guard::same_site))
            .layer(from_fn_with_state(app.metrics.clone(), metrics::count))
            .with_state(app.clone());
        let background = async move {
            let deliver = OptionFuture::from(webhook.as_ref().map(|it| it.run(app.engine(), &app.metrics, &app.stop)));
            tokio::join!(app.work(), deliver, close_mcp);
        };
        (routes, background)
    }

    /// Answers requests until `stop` is cancelled. Then it ends the event streams, lets calls in flight finish, and
    /// leaves every run resumable.
    pub async fn serve(self, listener: TcpListener, stop: StopToken) -> io::Result<()> {
        if self.webhook.is_some() {
            // Before the first request can end a run.
            Webhook::subscribe(self.runtime.engine()).await.map_err(io::Error::other)?;
        }
        let (routes, background) = self.into_parts(stop.clone());
        let background = tokio::spawn(background);
        let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
        let serving = axum::serve(listener, routes).with_graceful_shutdown(stop.clone().cancelled_owned());
        let lingered = async {
            stop.cancelled().await;
            tokio::time::sleep(LINGER).await;
        };
        tokio::select! {
            served = serving.into_future() => served?,
            () = lingered => {}
        }
        Ok(background.await?)
    }
}

async fn no_route(uri: Uri) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, format!("there is nothing at {}; /openapi.json lists the routes", uri.path()))
}

async fn no_method(method: Method, uri: Uri) -> Refusal {
    Refusal::new(StatusCode::METHOD_NOT_ALLOWED, format!("{} does not take {method}", uri.path()))
}
