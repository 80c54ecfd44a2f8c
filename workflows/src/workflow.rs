//! A compiled workflow, and what it tells its host.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::script::INPUTS;
use crate::{Format, Graph, Problem, SourceMap};

/// A workflow that is ready to run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Workflow {
    pub format: Format,
    pub title: String,
    pub description: Option<String>,
    /// An ordinary plan. Its inputs are [`script_inputs`](Self::script_inputs).
    pub script: String,
    pub source_map: SourceMap,
    /// In the order of declaration. The script checks them, and asks for those that the format asks for.
    pub inputs: Vec<Input>,
    /// The chat models that it names, as `provider:model`, except any that an expression computes.
    pub models: Vec<String>,
    /// The MCP servers that it declares and uses.
    pub servers: Vec<Server>,
    /// The files and folders that its author wrote out in full, and that the script will read.
    pub paths: Vec<String>,
    /// If some step names no model: why a run must be refused, unless the host has a model to give it.
    pub needs_model: Option<Problem>,
    pub graph: Graph,
    /// The parsed workflow, in a shape that depends on the format.
    pub definition: Value,
    pub warnings: Vec<Problem>,
}

impl Workflow {
    pub(crate) fn new(format: Format, title: String, (script, source_map): (String, SourceMap), graph: Graph) -> Self {
        let (description, inputs, models, servers, paths, needs_model, definition, warnings) = Default::default();
        Self {
            format,
            title,
            description,
            script,
            source_map,
            inputs,
            models,
            servers,
            paths,
            needs_model,
            graph,
            definition,
            warnings,
        }
    }

    /// The script as a function expression, from the workflow's inputs to its output. The source map fits it too.
    /// If the script uses `await`, put `async` before it.
    pub fn function(&self) -> String {
        format!("({INPUTS} = {{}}) => {{ {}}}", self.script)
    }

    /// The inputs of the script, from those of the workflow. They are one object, so that no name hides a tool.
    pub fn script_inputs(&self, given: Map<String, Value>) -> Value {
        json!({ INPUTS: given })
    }
}

/// A value that a run can be given.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Input {
    pub name: String,
    #[serde(flatten)]
    pub kind: InputKind,
    /// The question that asks for it, or else what it is for.
    pub description: Option<String>,
    /// Without it, the run asks for it or is refused.
    pub required: bool,
}

/// What an [`Input`] holds.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum InputKind {
    Text {
        multiline: bool,
    },
    Select {
        options: Vec<Choice>,
    },
    /// A path or URL.
    File {
        file_type: FileType,
    },
    /// An array of strings.
    Array,
    /// JSON that fits a JSON Schema.
    Json {
        schema: Value,
    },
}

impl InputKind {
    /// The JSON Schema of its values.
    pub fn schema(&self) -> Value {
        match self {
            Self::Text { .. } | Self::File { .. } => json!({ "type": "string" }),
            Self::Select { options } => json!({ "enum": options.iter().map(|it| &it.value).collect::<Vec<_>>() }),
            Self::Array => json!({ "type": "array", "items": { "type": "string" } }),
            Self::Json { schema } => schema.clone(),
        }
    }
}

/// One option of a selection.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Choice {
    /// What the user is shown.
    pub name: String,
    pub value: Value,
}

/// How a file is given to a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FileType {
    Text,
    Image,
}

/// An MCP server that a workflow declares.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Server {
    /// Where the script looks for its tools. The script goes on without them if there are none.
    pub namespace: String,
    /// An entry of the `mcpServers` JSON that MCP clients share.
    pub config: Value,
}
