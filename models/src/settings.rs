//! What a user can set about models and their providers.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

/// Which models to use, and where to find them. The built-in providers need no entry.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// The default chat model, as `provider:model`.
    pub model: Option<String>,
    /// The default model for embeddings.
    pub embedding_model: Option<String>,
    /// Further providers, and changes to `openai`, `anthropic`, `gemini` and `ollama`.
    pub providers: BTreeMap<String, ProviderSettings>,
}

/// One provider. Its address and headers may hold `${VAR}`.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderSettings {
    /// The API that it speaks: by default its own if it is built in, else OpenAI's.
    pub api: Option<Api>,
    pub base_url: Option<String>,
    /// The name of the environment variable that holds its key.
    pub api_key_env: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// The longest that a request may take, retries included. The default is 600.
    pub timeout_seconds: Option<f64>,
    /// The default is 3.
    pub max_retries: Option<u32>,
    /// For Ollama, the context size to ask for. By default it grows with the prompt.
    pub context_tokens: Option<u64>,
}

/// The APIs that providers speak.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    OpenAi,
    Anthropic,
    Gemini,
    Ollama,
}

impl fmt::Debug for ProviderSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Any text here may hold a pasted key.
        f.debug_struct("ProviderSettings").field("api", &self.api).finish_non_exhaustive()
    }
}
