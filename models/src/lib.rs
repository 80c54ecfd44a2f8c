//! Talking to language models: chat, streaming, structured output, embeddings and retries.
//!
//! This crate knows nothing of plans or tools. A key goes into a request header and nowhere else.

mod chat;
mod endpoint;
mod error;
mod model;
pub mod net;
mod protocol;
mod registry;
mod remote;
mod retry;
mod scripted;
mod settings;

pub use chat::{
    Delta, FinishReason, Image, Message, Part, Reply, Request, ResponseFormat, Role, Sampling, ToolCall, ToolChoice,
    ToolDefinition, Usage,
};
pub use error::ModelError;
pub use model::{Embeddings, Model, OnDelta, Provider};
pub use net::Environment;
pub use registry::Models;
pub use scripted::ScriptedModel;
pub use settings::{Api, ModelSettings, ProviderSettings};
