//! What generators give. Scripts see the same fields, in camel case.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Message;
use crate::models::Usage;

/// The result of a text generator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Text {
    pub text: String,
    /// `stop`, `length`, `tool-calls` or `other`.
    pub finish_reason: String,
    #[schemars(with = "Value")]
    pub usage: Usage,
    /// Each has `toolCallId`, `toolName` and `args`.
    pub tool_calls: Vec<Value>,
    /// Each has `toolCallId`, `toolName`, `result` and `isError`.
    pub tool_results: Vec<Value>,
    pub response: Response,
}

/// A conversation after one more turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Response {
    /// This turn: the prompt, and all that the model and its tools added.
    pub messages: Vec<Message>,
    /// The call's history and this turn, for the [next call](super::Call::history).
    pub message_history: Vec<Message>,
}

/// The result of an object generator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Object<T = Value> {
    pub object: T,
    pub finish_reason: String,
    #[schemars(with = "Value")]
    pub usage: Usage,
}
