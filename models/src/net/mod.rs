//! What every client of a remote service needs: settings from the environment, secrecy, and bounded reading.

mod environment;
mod events;

use std::borrow::Cow;
use std::error::Error;
use std::time::Duration;

pub use environment::{Environment, Secrets};
pub use events::{Body, BodyError, MAX_MESSAGE_BYTES};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode, Url};
use serde_json::Value;

/// Reads an `http` or `https` address. The error does not quote it, as it may hold a key.
pub fn parse_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| "it is not an address that starts with http:// or https://".into())
}

/// Adds a header whose value no debug output shows.
pub fn add_header(headers: &mut HeaderMap, name: &str, value: &str) -> Result<(), String> {
    let key = HeaderName::try_from(name).map_err(|_| format!("{name:?} cannot be the name of a header"))?;
    let mut value = HeaderValue::try_from(value.trim())
        .map_err(|_| format!("the value for the header {name} holds a line break or another control character"))?;
    value.set_sensitive(true);
    headers.insert(key, value);
    Ok(())
}

/// A client for this address. It follows no redirect to another origin, which would be handed the keys.
pub fn client(url: &Url) -> Result<Client, String> {
    let origin = url.origin();
    let redirects = Policy::custom(move |next| {
        let keeps_method = matches!(next.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        if keeps_method && next.url().origin() == origin && next.previous().len() < 5 {
            next.follow()
        } else {
            next.stop()
        }
    });
    client_with(url, redirects)
}

/// Like [`client`], with another rule for redirects.
pub fn client_with(url: &Url, redirects: Policy) -> Result<Client, String> {
    let builder = Client::builder()
        .user_agent(concat!("planscript/", env!("CARGO_PKG_VERSION")))
        .redirect(redirects)
        .connect_timeout(Duration::from_secs(15))
        // Common servers close an idle connection after 5 s, and a request that crosses the close is in doubt.
        .pool_idle_timeout(Duration::from_secs(4));
    // Loading the system's certificates is slow, and fails where there are none.
    let builder = if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder };
    builder.build().map_err(|error| format!("cannot set up HTTPS: {}", root_cause(&error)))
}

/// The innermost cause, which says what happened and, unlike the outer ones, quotes no address.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

/// A server's own words in the body of an error, whatever its shape.
pub fn error_message(body: &str) -> String {
    fn find(value: &Value) -> Option<&str> {
        match value {
            Value::String(text) => Some(text.as_str()).filter(|text| !text.is_empty()),
            Value::Array(items) => items.iter().find_map(find),
            Value::Object(members) => {
                let within = |key| members.get(key).filter(|value| !value.is_string()).and_then(find);
                within("error").or_else(|| {
                    ["message", "error", "errors", "detail"].iter().find_map(|&key| find(members.get(key)?))
                })
            }
            _ => None,
        }
    }
    let json = serde_json::from_str(body).unwrap_or_default();
    let message = find(&json).unwrap_or(body).trim();
    if message.is_empty() { "no reason given".into() } else { message.into() }
}

/// The same JSON with U+FFFD for each half of a surrogate pair, which Rust strings cannot hold. No offset changes.
pub fn well_formed(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut fixed = Cow::Borrowed(json);
    let mut next = 0;
    for (at, _) in json.match_indices('\\') {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => next = at + 12,
            Some(0xD800..=0xDFFF) => fixed.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
    }
    fixed
}
