//! What Prometheus reads. No label comes from a request or a script, so the number of series is bounded.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::Method;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use planscript::engine::Engine;
use planscript::models::Usage;
use planscript::{Event, EventKind};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::Scope;
use crate::app::App;
use crate::guard::Caller;
use crate::refusal::Refusal;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const SECONDS: [f64; 12] = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0, 120.0, 600.0];
const METHODS: [Method; 5] = [Method::GET, Method::HEAD, Method::POST, Method::DELETE, Method::OPTIONS];

type Labels<const N: usize> = [(&'static str, String); N];

/// The counts of one server. Clones share them.
#[derive(Clone)]
pub(crate) struct Metrics(Arc<Series>);

struct Series {
    registry: Registry,
    /// The names that may be labels. A workflow's own tools are counted together.
    tools: HashSet<String>,
    runs: Family<Labels<1>, Gauge>,
    calls: Family<Labels<2>, Counter>,
    call_times: Family<Labels<1>, Histogram>,
    tokens: Family<Labels<1>, Counter>,
    requests: Family<Labels<3>, Counter>,
    request_times: Family<Labels<2>, Histogram>,
    webhooks: Family<Labels<1>, Counter>,
}

impl Metrics {
    pub fn new(engine: &Engine) -> Self {
        let times: fn() -> Histogram = || Histogram::new(SECONDS);
        let (runs, calls, tokens, requests, webhooks) = Default::default();
        let mut series = Series {
            registry: Registry::with_prefix("planscript"),
            tools: engine.tools().iter().map(|tool| tool.spec().name()).collect(),
            runs,
            calls,
            call_times: Family::new_with_constructor(times),
            tokens,
            requests,
            request_times: Family::new_with_constructor(times),
            webhooks,
        };
        let Series { registry, runs, calls, call_times, tokens, requests, request_times, webhooks, .. } = &mut series;
        registry.register("runs", "Runs in the store", runs.clone());
        registry.register("calls", "Tool calls that have ended", calls.clone());
        registry.register("call_duration_seconds", "The time that tools took", call_times.clone());
        registry.register("tokens", "Tokens of planning and of tools", tokens.clone());
        registry.register("http_requests", "Requests that were answered", requests.clone());
        registry.register("http_request_duration_seconds", "The time until an answer began", request_times.clone());
        registry.register("webhook_attempts", "Attempts to deliver a webhook", webhooks.clone());
        // A counter that first appears with its first count hides that count from `rate`.
        for outcome in ["delivered", "failed", "given_up"] {
            drop(webhooks.get_or_create(&[("outcome", outcome.into())]));
        }
        let metrics = Self(Arc::new(series));
        metrics.spend(Usage::default());
        metrics
    }

    pub fn observe(&self, event: &Event) {
        match &event.kind {
            EventKind::Plan { plan } => self.spend(plan.usage),
            EventKind::Usage { usage } => self.spend(*usage),
            EventKind::CallFinished { tool, error, millis, .. } => {
                let tool = ("tool", self.0.tools.get(tool).map_or("other", String::as_str).to_owned());
                let outcome = match error {
                    None => "ok",
                    Some(error) if error.name == "ApprovalDenied" => "denied",
                    Some(_) => "error",
                };
                self.0.calls.get_or_create(&[tool.clone(), ("outcome", outcome.into())]).inc();
                if outcome != "denied" {
                    self.0.call_times.get_or_create(&[tool]).observe(*millis as f64 / 1000.0);
                }
            }
            _ => {}
        }
    }

    fn spend(&self, usage: Usage) {
        for (kind, tokens) in [("input", usage.input_tokens), ("output", usage.output_tokens)] {
            self.0.tokens.get_or_create(&[("kind", kind.into())]).inc_by(tokens);
        }
    }

    pub fn webhook(&self, outcome: &'static str) {
        self.0.webhooks.get_or_create(&[("outcome", outcome.into())]).inc();
    }
}

/// Counts a request under the pattern of its route.
pub(crate) async fn count(State(metrics): State<Metrics>, request: Request, next: Next) -> Response {
    let route = ("route", request.extensions().get().map_or("other", MatchedPath::as_str).to_owned());
    let method =
        ("method", if METHODS.contains(request.method()) { request.method().as_str() } else { "other" }.into());
    let start = Instant::now();
    let response = next.run(request).await;
    let status = ("status", response.status().as_str().into());
    metrics.0.requests.get_or_create(&[method.clone(), route.clone(), status]).inc();
    metrics.0.request_times.get_or_create(&[method, route]).observe(start.elapsed().as_secs_f64());
    response
}

/// `GET /metrics`. While the store is down, the rest is still worth reading.
pub(crate) async fn scrape(State(app): State<App>, caller: Caller) -> Result<Response, Refusal> {
    caller.require(Scope::Read)?;
    let Series { registry, runs, .. } = &*app.metrics.0;
    match app.engine().counts().await {
        Ok(counts) => counts.into_iter().for_each(|(status, count)| {
            runs.get_or_create(&[("status", status.as_str().into())]).set(count as i64);
        }),
        Err(_) => runs.clear(),
    }
    let mut text = String::new();
    // Writing to a string does not fail.
    let _ = prometheus_client::encoding::text::encode(&mut text, registry);
    Ok(([(CONTENT_TYPE, OPEN_METRICS)], text).into_response())
}
