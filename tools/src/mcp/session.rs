//! One conversation with a server: agreeing on a version, then requests.

use std::sync::atomic::{AtomicU64, Ordering};

use reqwest::header::HeaderMap;
use serde_json::{Map, Value, json};

use super::config::Target;
use super::http::Remote;
use super::mirror;
use super::rpc::{self, Answer, Failure};
use super::stdio::Process;
use crate::json;

/// The versions that open with `initialize`, newest first.
const WITH_HANDSHAKE: [&str; 5] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05", "2024-10-07"];
/// The version in which every request stands alone.
const STATELESS: &str = "2026-07-28";

pub(super) struct Session {
    transport: Transport,
    next_id: AtomicU64,
    stateless: bool,
    pub has_tools: bool,
}

enum Transport {
    Stdio(Process),
    Http(Remote),
}

/// A request for a method, with the members of its parameters as JSON text.
#[derive(Default)]
pub(super) struct Request<'a> {
    pub method: &'a str,
    pub params: &'a [(&'a str, &'a str)],
    pub meta: Map<String, Value>,
    /// The input schema of the tool that is called.
    pub tool: Option<&'a Value>,
}

impl Session {
    pub fn connect(target: &Target) -> Result<Self, String> {
        let transport = match target {
            Target::Program(program) => Transport::Stdio(Process::spawn(program)?),
            Target::Address(url, headers) => Transport::Http(Remote::new(url, headers)?),
        };
        Ok(Self { transport, next_id: AtomicU64::new(1), stateless: false, has_tools: false })
    }

    /// Tries the handshake first, since a server that does not know the stateless opening may never answer it.
    pub async fn open(&mut self) -> Result<(), String> {
        let (version, client) = (json::quote(WITH_HANDSHAKE[0]), client().to_string());
        let params = &[("protocolVersion", &*version), ("capabilities", "{}"), ("clientInfo", &client)];
        let greeting = match self.request(Request { method: "initialize", params, ..Request::default() }).await {
            Ok(greeting) => greeting,
            Err(Failure::Refused(refusal)) => return self.discover().await.ok_or(refusal),
            Err(failure) => return Err(failure.to_string()),
        };
        let greeting: Value = json::parse(&greeting).unwrap_or_default();
        let offered = &greeting["protocolVersion"];
        let version = WITH_HANDSHAKE.into_iter().find(|version| offered == version);
        let version = version.ok_or_else(|| format!("it speaks version {offered} of MCP, which is not supported"))?;
        self.has_tools = !greeting["capabilities"]["tools"].is_null();
        let ready = rpc::notification("notifications/initialized", json!({}));
        match &self.transport {
            Transport::Stdio(process) => process.notify(ready),
            Transport::Http(remote) => {
                remote.set_version(version);
                remote.notify(ready).await;
            }
        }
        Ok(())
    }

    async fn discover(&mut self) -> Option<()> {
        self.stateless = true;
        if let Transport::Http(remote) = &self.transport {
            remote.set_version(STATELESS);
        }
        let found = self.request(Request { method: "server/discover", ..Request::default() }).await.ok()?;
        self.has_tools = !json::parse::<Value>(&found).ok()?["capabilities"]["tools"].is_null();
        Some(())
    }

    /// Dropping the future cancels the request.
    pub async fn request(&self, Request { method, params, mut meta, tool }: Request<'_>) -> Answer {
        if self.stateless {
            let facts =
                [("protocolVersion", STATELESS.into()), ("clientInfo", client()), ("clientCapabilities", json!({}))];
            meta.extend(facts.map(|(name, value)| (format!("io.modelcontextprotocol/{name}"), value)));
        }
        let meta = (!meta.is_empty()).then(|| Value::from(meta).to_string());
        let params = json::object(params.iter().copied().chain(meta.as_deref().map(|meta| ("_meta", meta))));
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let line = rpc::request(id, method, &params);
        let mut unanswered = Cancel { session: self, id: tool.map(|_| id) };
        let answer = match &self.transport {
            Transport::Stdio(process) => process.request(id, line).await,
            Transport::Http(remote) => {
                let headers =
                    if self.stateless { mirror::headers(method, &params, tool) } else { Ok(HeaderMap::new()) };
                remote.request(id, line, headers.map_err(Failure::Refused)?).await
            }
        };
        unanswered.id = None;
        answer
    }

    pub fn is_open(&self) -> bool {
        match &self.transport {
            Transport::Stdio(process) => process.is_open(),
            Transport::Http(remote) => remote.is_open(),
        }
    }

    pub fn last_words(&self) -> String {
        if let Transport::Stdio(process) = &self.transport { process.last_words() } else { String::new() }
    }

    pub async fn close(&self) {
        match &self.transport {
            Transport::Stdio(process) => process.close().await,
            Transport::Http(remote) => remote.close().await,
        }
    }
}

fn client() -> Value {
    json!({ "name": "planscript", "version": env!("CARGO_PKG_VERSION") })
}

/// Tells the server when a call is abandoned.
struct Cancel<'a> {
    session: &'a Session,
    id: Option<u64>,
}

impl Drop for Cancel<'_> {
    fn drop(&mut self) {
        let Some(id) = self.id else { return };
        let line = rpc::notification("notifications/cancelled", json!({ "requestId": id }));
        match (&self.session.transport, tokio::runtime::Handle::try_current()) {
            (Transport::Stdio(process), _) if process.forget(id) => process.notify(line),
            // With no session, closing the connection has said it.
            (Transport::Http(remote), Ok(runtime)) if !self.session.stateless => {
                let remote = remote.clone();
                runtime.spawn(async move { remote.notify(line).await });
            }
            _ => {}
        }
    }
}
