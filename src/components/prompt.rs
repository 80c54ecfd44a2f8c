//! What a component says to its model, or else computes.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::tools::ToolFn;
use crate::{Tool, tool_fn};

/// A generator's prompt, which must come to text or messages, or all the work of any other component.
///
/// A string converts to [`Text`](Self::Text), in which nothing is ever evaluated.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Prompt {
    Text(String),
    Messages(Vec<Message>),
    /// The source of a Cascada template.
    Template(String),
    /// The source of a Cascada script.
    Script(String),
    /// It is given the call's input, and keeps its name and marks.
    Function(Tool),
    /// The name of a text, for the [loaders](super::Loader).
    LoadText(String),
    /// The name of a template.
    LoadTemplate(String),
    /// The name of a script.
    LoadScript(String),
    /// A script or a workflow of any format on disk, with all that it includes and declares.
    File(PathBuf),
}

impl Prompt {
    /// An async function of the input that changes nothing. It takes the forms that [`tool_fn`] does.
    pub fn function<F: ToolFn<M>, M: 'static>(function: F) -> Self {
        Self::Function(tool_fn("prompt", "", function).read_only())
    }

    /// Whether it is made from the call's input.
    pub(super) fn is_computed(&self) -> bool {
        !matches!(self, Self::Text(_) | Self::Messages(_) | Self::LoadText(_))
    }
}

impl From<&str> for Prompt {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Prompt {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<Vec<Message>> for Prompt {
    fn from(messages: Vec<Message>) -> Self {
        Self::Messages(messages)
    }
}

impl From<Tool> for Prompt {
    fn from(tool: Tool) -> Self {
        Self::Function(tool)
    }
}

/// One turn of a conversation, as scripts see it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    /// `system`, `user`, `assistant` or `tool`.
    pub role: String,
    /// Text, or a list of parts: text, images, tool calls and their results.
    pub content: Value,
}

impl Message {
    /// Instructions.
    pub fn system(text: impl Into<String>) -> Self {
        Self::new("system", text.into())
    }

    /// Text from the user.
    pub fn user(text: impl Into<String>) -> Self {
        Self::new("user", text.into())
    }

    /// Text from the model.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self::new("assistant", text.into())
    }

    fn new(role: &str, text: String) -> Self {
        Self { role: role.into(), content: text.into() }
    }
}
