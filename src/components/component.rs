//! A component that is ready to be called.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::assembly::{Kind, Parts, Role};
use super::{Blueprint, Call, Member};
use crate::{Agent, Error, Result, Runtime, Schema, Tool};

/// Takes an `I` and gives an `O`, each checked against its schema. A [`Blueprint`] builds it. Clones are cheap.
pub struct Component<I = Value, O = Value> {
    pub(super) parts: Arc<Parts>,
    /// The runtime with this component among its tools.
    runtime: Arc<OnceLock<Runtime>>,
    types: PhantomData<fn(I) -> O>,
}

impl<I, O> Component<I, O> {
    /// Prepares one call, which is a run of its own. Await it for the result.
    pub fn call<Given: Serialize + ?Sized>(&self, input: &Given) -> Call<O>
    where
        I: std::borrow::Borrow<Given>,
    {
        Call::new(self.cast(), input)
    }

    /// It as a tool for a plan or a model. That of a generator gives only the text or the object.
    ///
    /// A runtime that has this tool can also resume the component's direct calls, as a worker does.
    pub fn tool(&self) -> Tool {
        self.parts.tool(Role::Tool)
    }

    /// The agent of a stored call, such as one that waited for approval.
    pub async fn load(&self, id: &str) -> Result<Agent<O>> {
        self.runtime().load(id).await
    }

    /// The same component with another model, settings, prompt, messages, tools or context.
    pub async fn with(&self, overrides: Blueprint) -> Result<Self> {
        let Parts { runtime, name, kind, blueprint, body, declared, output, .. } = &*self.parts;
        let Blueprint { filters, loaders, trim_blocks, lstrip_blocks, input_schema, schema, .. } = &overrides;
        let has_options = trim_blocks.or(*lstrip_blocks).is_some();
        if has_options || !filters.is_empty() || !loaders.is_empty() || input_schema.is_some() || schema.is_some() {
            return Err(Error::Invalid(format!(
                "{name}: its schemas, filters, options and loaders cannot be overridden"
            )));
        }
        let is_same_name = |(name, member): (&String, &Member)| {
            matches!((member, blueprint.context.get(name)), (Member::Value(_), Some(Member::Value(_))))
        };
        let keeps_body =
            overrides.prompt.is_none() && overrides.model.is_none() && overrides.context.iter().all(is_same_name);
        let schemas = [declared.clone().unwrap_or(true.into()).into(), output.clone()];
        let body = keeps_body.then(|| body.clone());
        Parts::new(runtime, (name, *kind), overrides.inherit(blueprint), schemas, body).await.map(Self::of)
    }

    /// What scripts, policies and traces call it.
    pub fn name(&self) -> &str {
        &self.parts.name
    }

    /// Its settings, which another blueprint can [inherit](Blueprint::inherit).
    pub fn blueprint(&self) -> &Blueprint {
        &self.parts.blueprint
    }

    /// The compiler's warnings, and any declared server that did not start.
    pub fn warnings(&self) -> &[String] {
        &self.parts.body.warnings
    }

    /// `T` is the type of the text, the object or the output.
    pub(super) async fn build<T: JsonSchema>(
        blueprint: Blueprint,
        runtime: &Runtime,
        name: &str,
        kind: Kind,
    ) -> Result<Self>
    where
        I: JsonSchema,
    {
        let schemas = [Schema::read_by::<I>(), Schema::read_by::<T>()];
        Parts::new(runtime, (name, kind), blueprint, schemas, None).await.map(Self::of)
    }

    pub(super) fn of(parts: Parts) -> Self {
        Self { parts: Arc::new(parts), runtime: Arc::default(), types: PhantomData }
    }

    pub(super) fn runtime(&self) -> &Runtime {
        self.runtime.get_or_init(|| self.parts.runtime.clone().tool(self.parts.tool(Role::Member)))
    }

    fn cast<Other>(&self) -> Component<Other, O> {
        Component { parts: self.parts.clone(), runtime: self.runtime.clone(), types: PhantomData }
    }
}

impl<I, O> Clone for Component<I, O> {
    fn clone(&self) -> Self {
        self.cast()
    }
}

impl<I, O> fmt::Debug for Component<I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Component").field(&self.name()).finish()
    }
}
