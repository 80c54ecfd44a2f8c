//! JSON-RPC messages, as text.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::json;

/// Why a request has no result.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Failure {
    /// The server did nothing, and may do better next time.
    #[error("{0}")]
    NotSent(String),
    /// The server answered with an error.
    #[error("{0}")]
    Refused(String),
    /// The server may have acted on it.
    #[error("{0}")]
    Unanswered(String),
}

/// The result as JSON text.
pub(super) type Answer = Result<String, Failure>;

pub(super) enum Incoming {
    /// The id is `None` if the server could not read the request.
    Response(Option<u64>, Answer),
    /// A request of the server's own, and the line that answers it.
    Request(String),
    /// A notification, or no message at all.
    Other,
}

impl Incoming {
    pub fn parse(text: &str) -> Self {
        #[derive(Deserialize)]
        struct Message<'a> {
            id: Option<Value>,
            method: Option<String>,
            #[serde(borrow)]
            result: Option<&'a RawValue>,
            #[serde(borrow)]
            error: Option<&'a RawValue>,
        }
        let Ok(Message { id, method, result, error }) = serde_json::from_str(text) else { return Self::Other };
        let number = id.as_ref().and_then(|id| id.as_u64().or_else(|| id.as_str()?.parse().ok()));
        match (method, id, result, error) {
            (Some(method), Some(id), ..) => {
                let mut reply = json!({ "jsonrpc": "2.0", "id": id });
                match method.as_str() {
                    "ping" => reply["result"] = json!({}),
                    _ => reply["error"] = json!({ "code": -32601, "message": "this client offers no such method" }),
                }
                Self::Request(reply.to_string())
            }
            (None, _, _, Some(error)) => Self::Response(number, Err(failure(error.get()))),
            (None, _, Some(result), _) => Self::Response(number, Ok(result.get().into())),
            _ => Self::Other,
        }
    }
}

fn failure(error: &str) -> Failure {
    let error: Value = json::parse(error).unwrap_or_default();
    let message = error["message"].as_str().map_or_else(|| error.to_string(), String::from);
    // A proxy built on the reference SDK says this when it has lost the server behind it.
    let lost = |code: i64, words: &str| error["code"] == code && message.contains(words);
    if lost(-32001, "timed out") || lost(-32000, "Connection closed") {
        Failure::Unanswered(message)
    } else {
        Failure::Refused(message)
    }
}

/// A request on one line. In JSON a line break can only be white space.
pub(super) fn request(id: u64, method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{}}}"#, params.replace(['\n', '\r'], " "))
}

pub(super) fn notification(method: &str, params: Value) -> String {
    json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string()
}
