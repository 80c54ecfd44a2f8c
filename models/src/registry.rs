//! Finds models by name.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::endpoint::{BUILT_IN, Endpoint};
use crate::remote::{self, Remote};
use crate::{Environment, Model, ModelError, ModelSettings, ScriptedModel};

/// The models within reach, by `provider:model`. Nothing is read or connected until one is asked for.
#[derive(Clone, Default)]
pub struct Models {
    settings: Arc<ModelSettings>,
    env: Environment,
    own: Vec<Model>,
    endpoints: Arc<Mutex<HashMap<String, Arc<Endpoint>>>>,
}

impl Models {
    /// The built-in providers and those of `settings`.
    pub fn new(settings: ModelSettings) -> Self {
        Self { settings: Arc::new(settings), ..Self::default() }
    }

    /// Reads keys and addresses from `env` instead of the process's environment.
    pub fn with_environment(self, env: Environment) -> Self {
        Self { env, endpoints: Arc::default(), ..self }
    }

    /// Adds a model of your own, under its name.
    pub fn with_model(mut self, model: Model) -> Self {
        self.own.insert(0, model);
        self
    }

    /// Adds a model and makes it the default for chat.
    pub fn with_default(mut self, model: Model) -> Self {
        Arc::make_mut(&mut self.settings).model = Some(model.name().into());
        self.with_model(model)
    }

    /// The model of this name, which is split at its first colon: `ollama:llama3.1:8b`.
    pub fn get(&self, name: &str) -> Result<Model, ModelError> {
        let name = name.trim();
        if let Some(model) = self.own.iter().find(|model| model.name() == name) {
            return Ok(model.clone());
        }
        let Some((provider, model)) = name.split_once(':').filter(|(_, model)| !model.trim().is_empty()) else {
            return Err(ModelError::Config(format!(
                "{name:?} names no model: write PROVIDER:MODEL, as in openai:gpt-4o"
            )));
        };
        Ok(Model::new(name, Remote { endpoint: self.endpoint(provider)?, model: model.trim().into() }))
    }

    /// The name of the default chat model: the one that was set, else that in `PLANSCRIPT_MODEL`.
    pub fn default_name(&self) -> Option<String> {
        self.settings.model.clone().or_else(|| self.env.get("PLANSCRIPT_MODEL"))
    }

    /// The model of this name, or else the default for chat.
    pub fn chat(&self, name: Option<&str>) -> Result<Model, ModelError> {
        const NONE: &str = "no model is chosen: pass --model PROVIDER:MODEL, or set PLANSCRIPT_MODEL";
        self.get(&name.map(String::from).or_else(|| self.default_name()).ok_or(ModelError::Config(NONE.into()))?)
    }

    /// The model of this name, or else the default for embeddings, or else a model of your own.
    pub fn embedding(&self, name: Option<&str>) -> Result<Model, ModelError> {
        const NONE: &str = "no embedding model is chosen: name one, or set `embedding_model` in planscript.toml";
        let own = || self.own.iter().map(Model::name).find(|name| !name.contains(':'));
        self.get(name.or(self.settings.embedding_model.as_deref()).or_else(own).ok_or(ModelError::Config(NONE.into()))?)
    }

    /// The names of all providers, set up or not.
    pub fn providers(&self) -> Vec<String> {
        let built_in = BUILT_IN.map(|provider| provider.name);
        let named = self.settings.providers.keys().map(String::as_str).filter(|name| !built_in.contains(name));
        built_in.into_iter().chain(named).map(String::from).collect()
    }

    /// Asks a provider for its models, and gives their full names in order.
    pub async fn list(&self, provider: &str) -> Result<Vec<String>, ModelError> {
        let mut names = remote::list(&*self.endpoint(provider)?).await?;
        names.sort();
        names.dedup();
        Ok(names.iter().map(|name| format!("{provider}:{name}")).collect())
    }

    fn endpoint(&self, provider: &str) -> Result<Arc<Endpoint>, ModelError> {
        let providers = self.providers();
        let alike = || providers.iter().find(|name| name.eq_ignore_ascii_case(provider));
        let Some(name) = providers.iter().find(|name| *name == provider).or_else(alike) else {
            let known = providers.join(", ");
            return Err(ModelError::Config(format!(
                "there is no provider {provider:?}: use one of {known}, or add it to planscript.toml"
            )));
        };
        let mut endpoints = self.endpoints.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(endpoint) = endpoints.get(name) {
            return Ok(endpoint.clone());
        }
        let settings = self.settings.providers.get(name).cloned().unwrap_or_default();
        let endpoint = Arc::new(Endpoint::new(name, &settings, &self.env)?);
        endpoints.insert(name.clone(), endpoint.clone());
        Ok(endpoint)
    }
}

impl From<Model> for Models {
    fn from(model: Model) -> Self {
        Self::default().with_default(model)
    }
}

impl From<ScriptedModel> for Models {
    fn from(script: ScriptedModel) -> Self {
        script.model().into()
    }
}

impl fmt::Debug for Models {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Models").field("settings", &self.settings).field("own", &self.own).finish_non_exhaustive()
    }
}
