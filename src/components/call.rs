//! One call of a component from Rust.

use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Blueprint, Component, Message};
use crate::{Agent, Error, Inputs, Options, Result, Run, Status};

/// A call that has yet to be made. Awaiting it gives the result, or [`Error::Unfinished`] if it fails or must wait.
#[must_use = "it does nothing until it is awaited"]
pub struct Call<O> {
    pub(super) component: Component<Value, O>,
    /// As JSON.
    input: serde_json::Result<String>,
    history: Option<Vec<Message>>,
    overrides: Option<Blueprint>,
    id: Option<String>,
    pub(super) options: Options,
}

impl<O> Call<O> {
    pub(super) fn new(component: Component<Value, O>, input: &(impl Serialize + ?Sized)) -> Self {
        let (history, overrides, id, options) = Default::default();
        Self { component, input: serde_json::to_string(input), history, overrides, id, options }
    }

    /// Puts earlier turns between a generator's configured messages and its prompt.
    pub fn history(self, messages: impl IntoIterator<Item = Message>) -> Self {
        Self { history: Some(messages.into_iter().collect()), ..self }
    }

    /// Applies [`Component::with`] to this call.
    pub fn with(self, overrides: Blueprint) -> Self {
        Self { overrides: Some(overrides.inherit(&self.overrides.unwrap_or_default())), ..self }
    }

    /// See [`Agent::with_id`].
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// See [`Agent::with_options`].
    pub fn with_options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    pub(super) async fn overridden(mut self) -> Result<Self> {
        if let Some(overrides) = self.overrides.take() {
            self.component = self.component.with(overrides).await?;
        }
        Ok(self)
    }
}

impl<O: JsonSchema> Call<O> {
    /// Its agent, which has not started: for approvals, questions, the trace, and all else that a run has.
    pub async fn agent(self) -> Result<Agent<O>> {
        self.overridden().await?.into_agent(false)
    }

    /// `is_live` if someone reads the model's reply as it arrives.
    pub(super) fn into_agent(self, is_live: bool) -> Result<Agent<O>> {
        let name = self.component.name();
        let input = self.input.map_err(|error| Error::Invalid(format!("{name}: the input is not JSON: {error}")))?;
        let call = [("messages", self.history.map(|all| json!(all))), ("live", is_live.then_some(json!(true)))];
        let call: Value = call.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        let inputs = Inputs::from_json(&format!(r#"{{"$input":{input},"$call":{call}}}"#))?;
        let code = format!("return {name}($input, undefined, undefined, $call);");
        let agent = Agent::from_file(self.component.runtime(), name, code).with_inputs(inputs);
        Ok(self.id.into_iter().fold(agent.with_options(self.options), Agent::with_id))
    }
}

impl<O: JsonSchema + DeserializeOwned + 'static> IntoFuture for Call<O> {
    type Output = Result<O>;
    type IntoFuture = BoxFuture<'static, Result<O>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async { output(self.agent().await?.advance().await?) })
    }
}

pub(super) fn output<O: DeserializeOwned>(run: &Run) -> Result<O> {
    if run.status != Status::Completed {
        return Err(Error::Unfinished(Box::new(run.clone())));
    }
    crate::agent::output(run)
}
