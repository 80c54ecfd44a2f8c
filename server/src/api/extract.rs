//! The parts of a request, read strictly and refused in the usual shape.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{self, FromRequest, FromRequestParts, Request};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use planscript::engine::Json;
use planscript::{CallId, Inputs};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use crate::app::App;
use crate::refusal::{Refusal, Result};

const MAX_DEPTH: usize = 100;
const MAX_CALL: CallId = 1 << 52;
const MAX_WAIT_SECONDS: u64 = 60;
const UPLOAD_TIME: Duration = Duration::from_secs(60);

/// A JSON object. An empty body is `{}`.
pub(super) struct Body<T>(pub T);

pub(super) struct Query<T>(pub T);

/// The one parameter of a path.
pub(super) struct Named(pub String);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Wait {
    /// Seconds to stay for the run to end, pause or wait. After that it is given as it stands.
    #[serde(default)]
    #[schemars(range(max = MAX_WAIT_SECONDS))]
    wait: u64,
}

/// How long a request stays for its run.
pub(super) struct Patience(pub Duration);

/// The id of a call or step, as a run's document gives it or as a number.
#[derive(Clone, Copy, JsonSchema)]
#[schemars(inline)]
pub(super) struct Call(
    #[schemars(with = "serde_json::Value", extend("type" = ["string", "integer"], "pattern" = "^[0-9]{1,15}$", "minimum" = 0, "maximum" = MAX_CALL))]
    pub CallId,
);

impl<T: DeserializeOwned> FromRequest<App> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let media = header(request.headers(), CONTENT_TYPE.as_str())?.and_then(|value| value.split(';').next());
        let is_json = media.is_some_and(|media| media.trim().eq_ignore_ascii_case("application/json"));
        let read = tokio::time::timeout(UPLOAD_TIME, Bytes::from_request(request, app));
        let read = app.stop.run_until_cancelled(read).await.ok_or_else(Refusal::stopping)?;
        let read = read.map_err(|_| Refusal::bad(format!("the body did not arrive within {UPLOAD_TIME:?}")))?;
        let bytes = read.map_err(|rejection| match rejection.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => {
                Refusal::new(status, format!("the body is larger than {} bytes", app.limits.body_bytes))
            }
            _ => Refusal::bad(rejection.body_text()),
        })?;
        let text = match bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes) {
            [] => b"{}",
            text if is_json => text,
            _ => {
                let problem = "the body must be JSON, with the header `Content-Type: application/json`";
                return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, problem).at("Content-Type"));
            }
        };
        parse(text).map(Self)
    }
}

fn parse<T: DeserializeOwned>(text: &[u8]) -> Result<T> {
    if !text.trim_ascii_start().starts_with(b"{") {
        return Err(Refusal::bad("the body must be one JSON object"));
    }
    if is_too_deep(text) {
        return Err(Refusal::bad(format!("the body is nested more than {MAX_DEPTH} deep")));
    }
    let refuse = |error: &dyn std::fmt::Display| Refusal::bad(format!("the body cannot be read: {error}"));
    let mut reader = serde_json::Deserializer::from_slice(text);
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| match error.path().to_string() {
        path if path == "." || path == "?" => refuse(error.inner()),
        path => refuse(&error).at(path),
    })?;
    reader.end().map(|()| value).map_err(|error| refuse(&error))
}

/// Values that stay text are not parsed, so the parser's own limit does not reach them.
fn is_too_deep(json: &[u8]) -> bool {
    let (mut depth, mut in_string, mut bytes) = (0usize, false, json.iter());
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'\\', true) => _ = bytes.next(),
            (b'"', _) => in_string = !in_string,
            (b'[' | b'{', false) if depth == MAX_DEPTH => return true,
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

impl<T: DeserializeOwned> FromRequestParts<App> for Query<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        let query = extract::Query::try_from_uri(&parts.uri).map_err(|rejection| {
            let cause = std::error::Error::source(&rejection).map(ToString::to_string).unwrap_or_default();
            let refusal = Refusal::bad(format!("the query cannot be read: {cause}"));
            cause.split_once(": ").into_iter().fold(refusal, |refusal, (name, _)| refusal.at(name))
        })?;
        Ok(Self(query.0))
    }
}

impl FromRequestParts<App> for Named {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let name = extract::Path::<String>::from_request_parts(parts, app).await;
        let name = name.map_err(|rejection| Refusal::bad(rejection.body_text()))?.0;
        plain("the path", &name).map(|()| Self(name))
    }
}

impl FromRequestParts<App> for Patience {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let Query(Wait { wait }) = Query::from_request_parts(parts, app).await?;
        Ok(Self(Duration::from_secs(within("wait", wait, 0, MAX_WAIT_SECONDS)?)))
    }
}

impl<'de> Deserialize<'de> for Call {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = serde_json::Value::deserialize(deserializer)?;
        let number = given.as_f64().filter(|n| n.fract() == 0.0 && (0.0..=MAX_CALL as f64).contains(n));
        let digits = given.as_str().filter(|text| text.bytes().all(|byte| byte.is_ascii_digit()));
        let id = number.map(|n| n as CallId).or_else(|| digits?.parse().ok());
        id.map(Self).ok_or_else(|| serde::de::Error::custom("expected the id of a call, such as \"1\""))
    }
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Result<Option<&'a str>> {
    let text = headers.get(name).map(|value| value.to_str()).transpose();
    text.map_err(|_| Refusal::bad(format!("the header {name} must be printable ASCII")).at(name))
}

pub(super) fn within<T: PartialOrd + std::fmt::Display>(name: &str, value: T, min: T, max: T) -> Result<T> {
    let refuse = || Refusal::bad(format!("`{name}` must be from {min} to {max}")).at(name);
    if value < min || value > max { Err(refuse()) } else { Ok(value) }
}

/// No id or title holds a NUL, and PostgreSQL cannot look for one.
pub(super) fn plain(name: &str, text: &str) -> Result<()> {
    if text.contains('\0') { Err(Refusal::bad(format!("{name} holds a NUL character"))) } else { Ok(()) }
}

pub(super) fn inputs(json: Option<&Json>) -> Result<Inputs> {
    let inputs = json.map(|json| Inputs::from_json(json.as_str())).transpose();
    Ok(inputs.map_err(|error| Refusal::from(error).at("inputs"))?.unwrap_or_default())
}

/// For a field in which `null` is a value.
pub(super) fn given<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(deserializer).map(Some)
}
