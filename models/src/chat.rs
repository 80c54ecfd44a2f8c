//! Requests and replies, in a form that belongs to no provider.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One request to a chat model. What is left unset is not sent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// The system prompt. Providers that cache on request are asked to cache it.
    pub system: Option<String>,
    pub messages: Vec<Message>,
    pub sampling: Sampling,
    /// Settings that apply where `sampling` is silent, and that are dropped if the model refuses them.
    pub default_sampling: Sampling,
    pub tools: Vec<ToolDefinition>,
    pub tool_choice: ToolChoice,
    pub format: ResponseFormat,
    /// Settings that only Ollama has, by its own names, such as `num_ctx` and `think`. No other provider is sent them.
    pub ollama: Map<String, Value>,
}

impl Request {
    /// A request with one message from the user.
    pub fn prompt(text: impl Into<String>) -> Self {
        Self { messages: vec![Message::user(text)], ..Self::default() }
    }

    /// Sets the system prompt.
    pub fn with_system(mut self, system: impl Into<String>) -> Self {
        self.system = Some(system.into());
        self
    }

    /// The system prompt and the text of every message, joined by line breaks.
    pub fn text(&self) -> String {
        self.system.iter().cloned().chain(self.messages.iter().map(Message::text)).collect::<Vec<_>>().join("\n")
    }

    /// A warning, if the server counted so few tokens that it must have dropped part of this request.
    pub fn truncation_warning(&self, usage: &Usage) -> Option<String> {
        // No tokenizer gets near ten visible characters to a token on real text.
        let visible = self.text().chars().filter(|c| !c.is_whitespace()).count() as u64;
        (usage.input_tokens > 0 && visible > 4_000 && visible / 10 > usage.input_tokens).then(|| {
            format!(
                "the model server read only {} tokens of a prompt of about {}, so it has probably dropped the rest; \
                 raise its context size (`context_tokens` in planscript.toml for Ollama, `--ctx-size` for llama.cpp)",
                usage.input_tokens,
                visible / 3
            )
        })
    }
}

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub role: Role,
    pub parts: Vec<Part>,
}

impl Message {
    /// Text from the user.
    pub fn user(text: impl Into<String>) -> Self {
        Self { role: Role::User, parts: vec![Part::Text(text.into())] }
    }

    /// Text from the model.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self { role: Role::Assistant, parts: vec![Part::Text(text.into())] }
    }

    /// The text parts, joined by line breaks.
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }
}

/// Who speaks. Results of tools are parts of a user message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
}

/// A piece of a message.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    Image(Image),
    ToolCall(ToolCall),
    ToolResult { id: String, name: String, content: String, is_error: bool },
}

/// A picture for the model to look at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Image {
    /// The provider fetches it.
    Url(String),
    Base64 {
        media_type: String,
        data: String,
    },
}

/// A call that the model asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// The text that the model wrote, which ought to be a JSON object.
    pub arguments: String,
    /// An opaque token that the provider wants back with the call.
    pub signature: Option<String>,
}

/// A tool that the model may ask for.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolDefinition {
    pub name: String,
    pub description: String,
    /// A JSON Schema of an object.
    pub parameters: Value,
}

/// Whether the model must call a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ToolChoice {
    #[default]
    Auto,
    None,
    Required,
    Tool(String),
}

/// The form that the reply's text must have.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ResponseFormat {
    #[default]
    Text,
    /// Any JSON object.
    Json,
    /// JSON that fits this JSON Schema of an object. Not every model obeys, so validate the reply.
    Schema(Value),
}

/// How the model picks its words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sampling {
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub top_k: Option<u32>,
    pub max_tokens: Option<u32>,
    pub presence_penalty: Option<f64>,
    pub frequency_penalty: Option<f64>,
    pub seed: Option<i64>,
    pub stop: Option<Vec<String>>,
}

/// A piece of a reply, as it arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delta<'a> {
    Text(&'a str),
    /// Thinking that the provider sends apart from the answer.
    Reasoning(&'a str),
}

/// What a model answered.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    /// Empty if the model sent none.
    pub text: String,
    /// Thinking that the provider sent apart from the answer.
    pub reasoning: String,
    pub tool_calls: Vec<ToolCall>,
    pub finish_reason: FinishReason,
    pub usage: Usage,
}

impl Reply {
    /// Why this is not a whole answer, if a limit or a filter cut it short.
    pub fn shortfall(&self) -> Option<&'static str> {
        match self.finish_reason {
            FinishReason::Length if self.text.trim().is_empty() && self.tool_calls.is_empty() => {
                Some("the model used up its token limit, probably on reasoning, before it began to answer")
            }
            FinishReason::Length => Some("the model reached its token limit before it finished"),
            FinishReason::ContentFilter => Some("the model or its provider refused to answer"),
            _ => None,
        }
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// Why the model stopped.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum FinishReason {
    #[default]
    Stop,
    /// A token limit cut the reply short.
    Length,
    ToolCalls,
    /// The provider withheld some or all of the reply, or the model refused.
    ContentFilter,
    /// The provider's own word.
    Other(String),
}

/// Tokens spent. A count that the provider does not report is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    /// Includes `cached_tokens`.
    pub input_tokens: u64,
    /// Includes `reasoning_tokens`.
    pub output_tokens: u64,
    pub cached_tokens: u64,
    pub reasoning_tokens: u64,
}

impl Usage {
    /// Input and output together.
    pub fn total(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.reasoning_tokens = self.reasoning_tokens.saturating_add(other.reasoning_tokens);
    }
}
