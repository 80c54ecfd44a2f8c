//! Tools that the engine answers itself: questions for a person, and waits for an event.

use futures::future::BoxFuture;
use serde_json::{Value, json};

use crate::{CallContext, Handler, Invalid, Outcome, Schema, Tool, ToolError, ToolKind, ToolSet, ToolSpec, json};

/// What a script asks a person.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub prompt: String,
    pub form: Form,
}

/// The kind of answer that a [`Question`] wants.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// A string of one line.
    Text,
    /// A string of any number of lines.
    Multiline,
    /// One of these strings.
    Choice(Vec<String>),
    /// An array of strings.
    List,
    /// Any JSON that fits.
    Schema(Schema),
}

impl Question {
    /// The schema of the answer.
    pub fn schema(&self) -> Schema {
        match &self.form {
            Form::Text | Form::Multiline => json!({ "type": "string" }).into(),
            Form::Choice(options) => json!({ "enum": options }).into(),
            Form::List => json!({ "type": "array", "items": { "type": "string" } }).into(),
            Form::Schema(schema) => schema.clone(),
        }
    }
}

impl ToolSpec {
    /// For a tool of kind [`ToolKind::Input`], what a call with these prepared arguments asks.
    pub fn question(&self, args: &str) -> Option<Question> {
        if self.kind != ToolKind::Input {
            return None;
        }
        let mut args: serde_json::Map<String, Value> = json::parse(args).ok()?;
        let output = self.output.as_ref().map_or(&Value::Null, Schema::json);
        let form = match (args.shift_remove("schema"), args.shift_remove("options")) {
            (Some(schema), _) => Form::Schema(schema.into()),
            (_, Some(options)) => Form::Choice(serde_json::from_value(options).ok()?),
            _ if output["type"] == "array" && output["items"]["type"] == "string" => Form::List,
            _ if output["type"] != "string" => Form::Schema(self.output.clone().unwrap_or(json!(true).into())),
            _ if args.get("multiline") == Some(&Value::Bool(true)) => Form::Multiline,
            _ => Form::Text,
        };
        Some(Question { prompt: args.get("prompt").and_then(Value::as_str).unwrap_or_default().to_owned(), form })
    }
}

/// For a tool of kind [`ToolKind::Event`], the event that a call with these prepared arguments waits for.
pub fn event_name(args: &str) -> Option<String> {
    json::parse::<Value>(args).ok()?["name"].as_str().map(str::to_owned)
}

/// `user.ask`, `user.choose`, `user.list`, `user.form` and `events.waitFor`.
pub fn wait_tools() -> ToolSet {
    let string = || json!({ "type": "string" });
    let strings = || json!({ "type": "array", "items": string() });
    let options = json!({ "type": "array", "items": string(), "minItems": 1 });
    let schema = json!({ "type": "object", "description": "A JSON Schema of the answer." });
    let user = ToolSet::from_iter([
        question("ask", "Asks the user for text.", Some(("multiline", json!({ "type": "boolean" }))), Some(string())),
        question("choose", "Has the user pick one of the options.", Some(("options", options)), Some(string())),
        question("list", "Asks the user for a list of texts.", None, Some(strings())),
        question("form", "Asks the user for a value of any shape.", Some(("schema", schema)), None),
    ]);
    let name = json!({ "type": "string", "minLength": 1 });
    let input = json!({ "type": "object", "properties": { "name": name }, "required": ["name"] });
    let description = "Waits for the next event of this name, which may have come already, and gives its payload.";
    let wait_for = ToolSpec {
        kind: ToolKind::Event,
        positional: Some(vec!["name".into()]),
        ..ToolSpec::new("waitFor", description, input)
    };
    ToolSet::new().namespace("user", user).namespace("events", ToolSet::new().tool(Tool::declared(wait_for)))
}

/// `user.file`, whose answer `files.read` may then read.
pub(crate) fn file_question() -> ToolSet {
    let kind = Some(("type", json!({ "enum": ["text", "image"] })));
    let file = question("file", "Asks the user for a file's path or URL.", kind, Some(json!({ "type": "string" })));
    ToolSet::new().namespace("user", ToolSet::new().tool(file))
}

fn question(name: &str, description: &str, extra: Option<(&str, Value)>, output: Option<Value>) -> Tool {
    let mut properties = json!({ "prompt": { "type": "string" } });
    let mut required = vec!["prompt"];
    if let Some((field, schema)) = extra {
        required.extend((schema["type"] != "boolean").then_some(field));
        properties[field] = schema;
    }
    let input =
        json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false });
    let spec = ToolSpec::new(name, description, input);
    Tool::new(ToolSpec { kind: ToolKind::Input, output: output.map(Schema::new), ..spec }, Asks)
}

/// Checks a question before anyone sees it.
struct Asks;

impl Handler for Asks {
    fn call<'a>(&'a self, spec: &'a ToolSpec, _: &'a str, _: CallContext) -> BoxFuture<'a, Result<Outcome, ToolError>> {
        Box::pin(async { Err(ToolError::failed(format_args!("only a person can answer {}", spec.name()))) })
    }

    fn check(&self, spec: &ToolSpec, args: &str) -> Result<(), Invalid> {
        match spec.question(args) {
            Some(Question { form: Form::Schema(schema), .. }) => schema.check().map_err(|e| Invalid::at("schema", e)),
            _ => Ok(()),
        }
    }
}
