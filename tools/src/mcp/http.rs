//! A server over streamable HTTP.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use planscript_models::net::{self, Body};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response, Url};

use super::rpc::{Answer, Failure, Incoming};

const SESSION: &str = "mcp-session-id";
const EVENTS: &str = "text/event-stream";
/// How often in a row a broken stream is resumed without news.
const MAX_RESUMPTIONS: usize = 3;

#[derive(Clone)]
pub(super) struct Remote(Arc<Inner>);

struct Inner {
    client: Client,
    url: Url,
    headers: HeaderMap,
    session: OnceLock<HeaderValue>,
    version: OnceLock<&'static str>,
    expired: AtomicBool,
}

impl Remote {
    pub fn new(url: &Url, headers: &HeaderMap) -> Result<Self, String> {
        Ok(Self(Arc::new(Inner {
            client: net::client(url)?,
            url: url.clone(),
            headers: headers.clone(),
            session: OnceLock::new(),
            version: OnceLock::new(),
            expired: AtomicBool::new(false),
        })))
    }

    pub fn set_version(&self, version: &'static str) {
        let _ = self.0.version.set(version);
    }

    pub fn is_open(&self) -> bool {
        !self.0.expired.load(Ordering::Relaxed)
    }

    pub async fn request(&self, id: u64, line: String, headers: HeaderMap) -> Answer {
        let had_session = self.0.session.get().is_some();
        let response = self.post(line).headers(headers).send().await.map_err(|error| {
            let cause = net::root_cause(&error);
            if error.is_connect() || error.is_builder() {
                Failure::NotSent(format!("cannot reach {}: {cause}", self.0.url.origin().ascii_serialization()))
            } else {
                Failure::Unanswered(format!("the connection broke: {cause}"))
            }
        })?;
        let status = response.status();
        if status.is_success() {
            if let Some(session) = response.headers().get(SESSION) {
                let _ = self.0.session.set(session.clone());
            }
            if Body::has_type(&response, EVENTS) {
                return self.follow(id, response).await;
            }
        }
        let text = Body::new(response).text().await.map_err(|error| Failure::Unanswered(error.to_string()))?;
        let words = format!("HTTP {status}: {}", net::error_message(&text));
        match (status.as_u16(), Incoming::parse(&text)) {
            // The specification says 404 for a session that is gone; the reference servers say 400.
            (code @ (400 | 404), _) if had_session && (code == 404 || words.to_lowercase().contains("session")) => {
                self.0.expired.store(true, Ordering::Relaxed);
                Err(Failure::NotSent(words))
            }
            (429, _) => Err(Failure::NotSent(words)),
            (401 | 403, _) => Err(Failure::Refused(words + ". Check the server's `headers`")),
            (_, Incoming::Response(answered, answer)) if answered == Some(id) => answer,
            (200..=299, _) => Err(Failure::Unanswered(format!("its answer (HTTP {status}) is not an MCP response"))),
            (301 | 307 | 308 | 400..=407 | 409..=431, _) => Err(Failure::Refused(words)),
            _ => Err(Failure::Unanswered(words)),
        }
    }

    /// Reads events until the response comes, resuming the stream if the server numbers them.
    async fn follow(&self, id: u64, response: Response) -> Answer {
        let mut body = Body::new(response);
        let (mut resumed_at, mut idle) = (None, 0);
        loop {
            let ending = match body.event().await {
                Ok(Some(data)) => {
                    match Incoming::parse(&data) {
                        Incoming::Response(answered, answer) if answered == Some(id) => return answer,
                        Incoming::Request(reply) => self.notify(reply).await,
                        _ => {}
                    }
                    continue;
                }
                Err(error @ net::BodyError::TooLarge) => return Err(Failure::Unanswered(error.to_string())),
                Err(error) => error.to_string(),
                Ok(None) => "its stream ended with no answer".into(),
            };
            // A server that names a time has asked to be polled.
            idle = if body.last_event_id == resumed_at && body.retry.is_none() { idle + 1 } else { 0 };
            let Some(event) = body.last_event_id.clone().filter(|_| idle < MAX_RESUMPTIONS) else {
                return Err(Failure::Unanswered(ending));
            };
            let retry = body.retry;
            tokio::time::sleep(retry.unwrap_or(Duration::from_millis(250)).max(Duration::from_millis(10))).await;
            match self.build(Method::GET).header(ACCEPT, EVENTS).header("last-event-id", &event).send().await {
                Ok(response) if response.status().is_success() && Body::has_type(&response, EVENTS) => {
                    resumed_at = Some(event);
                    body = Body::new(response);
                    (body.last_event_id, body.retry) = (resumed_at.clone(), retry);
                }
                _ => return Err(Failure::Unanswered(ending)),
            }
        }
    }

    /// Sends a message that gets no answer.
    pub async fn notify(&self, line: String) {
        let _ = self.post(line).timeout(Duration::from_secs(10)).send().await;
    }

    pub async fn close(&self) {
        if self.0.session.get().is_some() && !self.0.expired.swap(true, Ordering::Relaxed) {
            let _ = self.build(Method::DELETE).timeout(Duration::from_secs(1)).send().await;
        }
    }

    fn post(&self, line: String) -> RequestBuilder {
        let request = self.build(Method::POST).header(CONTENT_TYPE, "application/json");
        request.header(ACCEPT, "application/json, text/event-stream").body(line)
    }

    fn build(&self, method: Method) -> RequestBuilder {
        let mut headers = self.0.headers.clone();
        headers.remove(CONTENT_TYPE);
        headers.remove(ACCEPT);
        if let Some(session) = self.0.session.get() {
            headers.insert(SESSION, session.clone());
        }
        if let Some(version) = self.0.version.get() {
            headers.insert("mcp-protocol-version", HeaderValue::from_static(version));
        }
        self.0.client.request(method, self.0.url.clone()).headers(headers)
    }
}
