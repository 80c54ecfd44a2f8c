//! A tool's declaration: all that is known about it without its code.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Field, Invalid, Object, Output, Schema, Type, json};

/// What a tool is called, takes and gives. A run stores these, as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    /// Namespaces, then the exact name.
    pub path: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    /// The schema of the one object that is shown and sent.
    pub input: Schema,
    /// If scripts pass positional arguments, the members of that object that they fill. Otherwise scripts pass it whole.
    #[serde(default, skip_serializing_if = "is_default")]
    pub positional: Option<Vec<String>>,
    /// `None` if the tool does not say what it gives.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Option<Schema>,
    /// For a tool that streams, the schema of one chunk.
    #[serde(default, skip_serializing_if = "is_default")]
    pub chunk: Option<Schema>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub marks: Marks,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: ToolKind,
    /// A JavaScript function expression that runs in place of a call, for a tool made of other tools' calls.
    #[serde(default, skip_serializing_if = "is_default")]
    pub script: Option<String>,
    /// It serves other tools' scripts, and is left out of the declarations.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
    /// The tool beside it whose script it makes the calls of. Users know those calls by that tool's name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub step_of: Option<String>,
    /// If its script is a component.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nested: Option<Arc<Nested>>,
}

/// What the script of a component sees: these tools, and no other.
///
/// It also sees [`ENTRY`](Self::ENTRY), which makes an ordinary call under the component's own name and gives back the
/// arguments. So its input is checked, its policy applies, and a trace shows it. If a person gives that call a result,
/// it comes in an array, and is the component's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Nested {
    /// Tools that no other script can reach. A script among them that is no component sees what this one does.
    #[serde(skip_serializing_if = "is_default")]
    pub own: Vec<ToolSpec>,
    /// The paths of tools of the run.
    #[serde(skip_serializing_if = "is_default")]
    pub shared: Vec<Vec<String>>,
    /// From the script to the user's files, in the form that the engine reads.
    #[serde(skip_serializing_if = "is_default")]
    pub source_map: Option<serde_json::Value>,
}

impl Nested {
    pub const ENTRY: &str = "$enter";
    /// The name of the call that checks a component's output. It does nothing else, so no policy applies to it.
    pub const CHECK: &str = "$output";
}

/// How calls of a tool must be treated. With no marks it is an effect that is never repeated unasked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    /// It changes nothing, so it may be started early, repeated or abandoned.
    #[serde(skip_serializing_if = "is_default")]
    pub read_only: bool,
    /// Sending a call again with the same key does no more than sending it once.
    #[serde(skip_serializing_if = "is_default")]
    pub idempotent: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub needs_approval: bool,
    /// It costs money, so its reply is stored on arrival.
    #[serde(skip_serializing_if = "is_default")]
    pub costly: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub timeout: Option<Duration>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_concurrent: Option<usize>,
}

/// Who answers a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    /// The tool's own code.
    #[default]
    Call,
    /// A person: see [`ToolSpec::question`].
    Input,
    /// An event: see [`event_name`](crate::event_name).
    Event,
    /// The engine, at once: see [`Marker`](crate::Marker).
    Marker,
}

/// A tool as a function that scripts call.
#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub output: Type,
}

/// One parameter of a [`Signature`].
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub required: bool,
    pub description: String,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl ToolSpec {
    /// An effect that takes one object and does not say what it gives.
    pub fn new(name: impl Into<String>, description: impl Into<String>, input: impl Into<Schema>) -> Self {
        Self {
            path: vec![name.into()],
            description: description.into(),
            input: input.into(),
            positional: None,
            output: None,
            chunk: None,
            marks: Marks::default(),
            kind: ToolKind::Call,
            script: None,
            hidden: false,
            step_of: None,
            nested: None,
        }
    }

    /// The path with dots, such as `shop.getOrder`.
    pub fn name(&self) -> String {
        self.path.join(".")
    }

    /// The name that its calls have in policies, settings and traces.
    pub fn call_name(&self) -> String {
        match (&self.step_of, self.path.split_last()) {
            (Some(tool), Some((_, namespaces))) => [namespaces, std::slice::from_ref(tool)].concat().join("."),
            _ => self.name(),
        }
    }

    /// Without what is inside it. A component's script holds its prompts and its context.
    pub fn outline(&self) -> Self {
        Self { script: None, nested: None, ..self.clone() }
    }

    /// Whether a call of it changes something. A component does so only through the tools inside it.
    pub fn is_effect(&self) -> bool {
        let is_wrapper = self.nested.is_some() || self.hidden && self.script.is_some();
        !self.marks.read_only && self.kind == ToolKind::Call && !is_wrapper
    }

    /// Reads the schemas as types. [`Catalog::signature`](crate::Catalog::signature) keeps the result.
    pub fn signature(&self) -> Signature {
        let input = self.input.to_type();
        let parameters = match (&self.positional, input.resolve()) {
            (Some(names), resolved) => {
                let parameter = |name: &String| {
                    let field = if let Type::Object(object) = resolved { object.fields.get(name) } else { None };
                    Parameter {
                        name: name.clone(),
                        ty: field.map_or(Type::Unknown, |field| field.ty.clone()),
                        required: field.is_some_and(|field| field.required),
                        description: field.map(|field| field.description.clone()).unwrap_or_default(),
                    }
                };
                names.iter().map(parameter).collect()
            }
            (None, ty) => {
                let required = ty.variants().iter().all(|variant| match variant {
                    Type::Object(object) => object.fields.values().any(|field| field.required),
                    _ => false,
                });
                vec![Parameter { name: "args".into(), ty: ty.clone(), required, description: String::new() }]
            }
        };
        let mut output = self.output.as_ref().map_or(Type::Unknown, Schema::to_type);
        if let Some(chunk) = &self.chunk {
            let fields = [("result".into(), Field { ty: output, required: true, description: String::new() })].into();
            output = Type::Object(Object { fields, rest: None, yields: Some(chunk.to_type()) }.into());
        }
        Signature { parameters, output }
    }

    /// Turns a script's arguments, a JSON array, into the JSON object that is shown and sent.
    ///
    /// Arguments beyond the tool's parameters are ignored, as in `ids.map(tool)`.
    pub fn prepare(&self, arguments: &str) -> Result<String, Invalid> {
        let arguments = json::items(arguments).ok_or_else(|| self.invalid(Invalid("bad JSON".into())))?;
        let Some(names) = &self.positional else { return self.validate(arguments.first().unwrap_or(&"{}")) };
        // In a JSON array, an `undefined` that skips an optional parameter has become null.
        let required = self.input.json()["required"].as_array();
        let is_required = |name: &str| required.is_some_and(|names| names.iter().any(|required| required == name));
        let members = names.iter().map(String::as_str).zip(arguments);
        self.validate(&json::object(members.filter(|&(name, value)| value != "null" || is_required(name))))
    }

    /// Checks the object form of the arguments, such as one that an approver edited, and gives it as it will be sent.
    pub fn validate(&self, args: &str) -> Result<String, Invalid> {
        let args = args.trim();
        if !args.starts_with('{') {
            return Err(self.invalid(Invalid("it takes one object with named fields".into())));
        }
        self.input.validate(args).map(String::from).map_err(|problem| self.invalid(problem))
    }

    /// Checks a value that a person gives as the result of a call with these prepared arguments: the answer to a
    /// question, or the outcome of an effect in doubt.
    pub fn answer(&self, args: &str, value: &str) -> Result<Output, Invalid> {
        let schema = match self.question(args) {
            Some(question) => question.schema(),
            None => self.output.clone().unwrap_or_else(|| Schema::new(true.into())),
        };
        let refuse = |problem| Invalid(format!("the value does not fit {}: {problem}", self.name()));
        Ok(schema.output(schema.validate(value).map_err(refuse)?.into()))
    }

    pub(crate) fn invalid(&self, problem: Invalid) -> Invalid {
        Invalid(format!("invalid arguments for {}: {problem}", self.name()))
    }
}
