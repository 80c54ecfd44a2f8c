//! The description of a component, which others can inherit from.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::assembly::Kind;
use super::{Component, Loader, Message, Object, Prompt, Text, loader};
use crate::tools::ToolFn;
use crate::{Model, Result, Runtime, Schema, Tool, ToolSet, tool_fn};

/// Settings, from which any number of components can be built. Its fields show the result of inheritance.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Blueprint {
    /// What a model or a planner is told of it as a tool.
    pub description: Option<String>,
    pub prompt: Option<Prompt>,
    /// The runtime's default if there is none.
    pub model: Option<Model>,
    /// Options of `llm.generateText` by their names there, such as `maxTokens`.
    pub settings: Map<String, Value>,
    /// They come before the history and the prompt of every call.
    pub messages: Option<Vec<Message>>,
    /// What a text generator's model may call.
    pub tools: Option<ToolSet>,
    /// What its template or script sees, besides the call's input and the runtime's tools.
    pub context: BTreeMap<String, Member>,
    pub filters: BTreeMap<String, Tool>,
    pub trim_blocks: Option<bool>,
    pub lstrip_blocks: Option<bool>,
    /// In the order in which they are asked.
    pub loaders: Vec<Loader>,
    /// Takes the place of the schema of the input's type.
    pub input_schema: Option<Schema>,
    /// Takes the place of the schema of the object's or the output's type.
    pub schema: Option<Schema>,
}

/// What a name in a context stands for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Member {
    Value(Value),
    /// A function, a component, or a namespace of them.
    Functions(ToolSet),
    /// A value with no JSON form, and why. Building fails.
    Invalid(String),
}

macro_rules! settings {
    ($($(#[$doc:meta])* $method:ident($ty:ty) = $key:literal;)*) => {$(
        $(#[$doc])*
        pub fn $method(mut self, value: $ty) -> Self {
            self.settings.insert($key.into(), value.into());
            self
        }
    )*};
}

/// What it does.
impl Blueprint {
    /// One with nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes from `parent` all that this one leaves open.
    ///
    /// The settings, the context and the filters merge name by name. This one's loaders go first.
    pub fn inherit(self, parent: &Self) -> Self {
        let parent = parent.clone();
        Self {
            description: self.description.or(parent.description),
            prompt: self.prompt.or(parent.prompt),
            model: self.model.or(parent.model),
            settings: parent.settings.into_iter().chain(self.settings).collect(),
            messages: self.messages.or(parent.messages),
            tools: self.tools.or(parent.tools),
            context: parent.context.into_iter().chain(self.context).collect(),
            filters: parent.filters.into_iter().chain(self.filters).collect(),
            trim_blocks: self.trim_blocks.or(parent.trim_blocks),
            lstrip_blocks: self.lstrip_blocks.or(parent.lstrip_blocks),
            loaders: loader::merged(self.loaders.into_iter().chain(parent.loaders)),
            input_schema: self.input_schema.or(parent.input_schema),
            schema: self.schema.or(parent.schema),
        }
    }

    /// Says what it is for.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    /// Sets the prompt. A string is plain text.
    pub fn prompt(self, prompt: impl Into<Prompt>) -> Self {
        Self { prompt: Some(prompt.into()), ..self }
    }

    /// Short for [`Prompt::Template`].
    pub fn template(self, source: impl Into<String>) -> Self {
        self.prompt(Prompt::Template(source.into()))
    }

    /// Short for [`Prompt::Script`].
    pub fn script(self, source: impl Into<String>) -> Self {
        self.prompt(Prompt::Script(source.into()))
    }

    /// Short for [`Prompt::File`].
    pub fn file(self, path: impl Into<PathBuf>) -> Self {
        self.prompt(Prompt::File(path.into()))
    }

    /// Checks inputs against a JSON Schema that is known only at run time.
    pub fn input_schema(self, schema: impl Into<Schema>) -> Self {
        Self { input_schema: Some(schema.into()), ..self }
    }

    /// The same for the generated object, or the output.
    pub fn schema(self, schema: impl Into<Schema>) -> Self {
        Self { schema: Some(schema.into()), ..self }
    }
}

/// The model.
impl Blueprint {
    /// Sets a generator's model, which is also the default one of `llm` in a template, script or workflow.
    pub fn model(self, model: impl Into<Model>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    /// Sets the messages that start every conversation.
    pub fn messages(self, messages: impl IntoIterator<Item = Message>) -> Self {
        Self { messages: Some(messages.into_iter().collect()), ..self }
    }

    /// Adds a tool that a text generator's model may call.
    pub fn tool(self, tool: Tool) -> Self {
        self.tools([tool])
    }

    /// Adds several.
    pub fn tools(self, tools: impl IntoIterator<Item = Tool>) -> Self {
        Self { tools: Some(self.tools.unwrap_or_default().merge(tools)), ..self }
    }

    settings! {
        /// The system prompt, which is plain text.
        system(&str) = "system";
        temperature(f64) = "temperature";
        max_tokens(u32) = "maxTokens";
        top_p(f64) = "topP";
        top_k(u32) = "topK";
        presence_penalty(f64) = "presencePenalty";
        frequency_penalty(f64) = "frequencyPenalty";
        seed(i64) = "seed";
        /// Texts at which the reply ends.
        stop(&[&str]) = "stop";
        /// The most requests of a model that calls tools.
        max_steps(u32) = "maxSteps";
    }
}

/// What templates and scripts see.
impl Blueprint {
    /// Adds a value. It is stored with each run, so keep secrets in functions.
    pub fn value(mut self, name: impl Into<String>, value: impl Serialize) -> Self {
        let member = serde_json::to_value(value).map_or_else(|error| Member::Invalid(error.to_string()), Member::Value);
        self.context.insert(name.into(), member);
        self
    }

    /// Adds a function under the tool's own name. Its marks and the policy for that name apply.
    pub fn function(mut self, tool: Tool) -> Self {
        let name = tool.spec().path.first().cloned().unwrap_or_default();
        let known =
            if let Some(Member::Functions(known)) = self.context.remove(&name) { known } else { ToolSet::new() };
        self.context.insert(name, Member::Functions(known.tool(tool)));
        self
    }

    /// Adds several, in their namespaces.
    pub fn functions(self, tools: impl IntoIterator<Item = Tool>) -> Self {
        tools.into_iter().fold(self, Self::function)
    }

    /// Adds another component under its name. It gives a script the same result as it gives Rust.
    pub fn component<I, O>(self, component: &Component<I, O>) -> Self {
        self.functions(component.parts.members(false))
    }

    /// Adds a generator that returns at once, with streams for a `for` to read.
    pub fn streamer<I, O>(self, generator: &Component<I, O>) -> Self {
        self.functions(generator.parts.members(true))
    }

    /// Adds a filter: an async function of the value and the filter's arguments, which changes nothing.
    pub fn filter<F: ToolFn<M>, M: 'static>(mut self, name: impl Into<String>, function: F) -> Self {
        let name = name.into();
        self.filters.insert(name.clone(), tool_fn(name, "", function).params(["value"]).read_only());
        self
    }

    /// Removes the line end that directly follows a `{% tag %}`.
    pub fn trim_blocks(self, on: bool) -> Self {
        Self { trim_blocks: Some(on), ..self }
    }

    /// Removes the white space between the start of a line and a `{% tag %}`.
    pub fn lstrip_blocks(self, on: bool) -> Self {
        Self { lstrip_blocks: Some(on), ..self }
    }

    /// Adds a loader, which is asked after those before it.
    pub fn loader(self, loader: Loader) -> Self {
        Self { loaders: loader::merged(self.loaders.into_iter().chain([loader])), ..self }
    }
}

/// Building loads and compiles all sources, and fixes which of the runtime's tools they can call. `name` is what
/// scripts, policies and traces call the component.
///
/// The input `I` is a struct or map, `()`, or a `String`, which scripts see as `{ prompt }`.
impl Blueprint {
    /// A generator of text.
    pub async fn text<I: JsonSchema>(self, runtime: &Runtime, name: &str) -> Result<Component<I, Text>> {
        Component::build::<String>(self, runtime, name, Kind::Text).await
    }

    /// A generator of a `T`: a struct, a `Vec`, an enum, or `Value` for any JSON.
    pub async fn object<I: JsonSchema, T: JsonSchema>(
        self,
        runtime: &Runtime,
        name: &str,
    ) -> Result<Component<I, Object<T>>> {
        Component::build::<T>(self, runtime, name, Kind::Object).await
    }

    /// A component that gives the result of its template, script, function or file, and passes it to no model.
    pub async fn build<I: JsonSchema, O: JsonSchema>(self, runtime: &Runtime, name: &str) -> Result<Component<I, O>> {
        Component::build::<O>(self, runtime, name, Kind::Plain).await
    }
}
