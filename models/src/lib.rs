//! Talking to language models: chat, streaming, structured output, embeddings and retries.
//!
//! This crate knows nothing of plans or tools. A key goes into a request header and nowhere else.

mod chat;
mod error;
mod model;
mod scripted;

pub use chat::{
    Delta, FinishReason, Image, Message, Part, Reply, Request, ResponseFormat, Role, Sampling, ToolCall, ToolChoice,
    ToolDefinition, Usage,
};
pub use error::ModelError;
pub use model::{Embeddings, Model, OnDelta, Provider};
pub use scripted::ScriptedModel;
