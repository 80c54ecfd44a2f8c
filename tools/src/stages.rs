//! Markers, with which a script names its stages as they start and end: the namespace `workflow`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Schema, Tool, ToolKind, ToolSet, ToolSpec, json};

/// A named part of a run that starts: a phase, pass, step, state or agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Stage {
    pub kind: String,
    pub name: String,
    /// In the workflow's file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// If it is not the file that was compiled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Its prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// `false` if its reply is not to be shown as it arrives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream: Option<bool>,
}

/// How a stage ended. A failure of the run ends none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StageEnd {
    pub kind: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    /// A failure that the workflow handles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Value>,
    /// Of a phase, the text after its last step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct TimeLimit {
    #[schemars(range(min = 0))]
    seconds: f64,
}

/// What a call of one of the [`marker_tools`] says.
#[derive(Clone, Debug, PartialEq)]
pub enum Marker {
    Start(Stage),
    End(StageEnd),
    /// How long the run's calls may take in all, in milliseconds.
    TimeLimit(u64),
}

impl Marker {
    /// Reads the prepared arguments of a call of the tool of this name.
    pub fn read(tool: &str, args: &str) -> Option<Self> {
        match tool.strip_prefix("workflow.")? {
            "start" => json::parse(args).ok().map(Self::Start),
            "end" => json::parse(args).ok().map(Self::End),
            "limitTime" => json::parse(args).ok().map(|TimeLimit { seconds }| Self::TimeLimit((seconds * 1e3) as u64)),
            _ => None,
        }
    }
}

impl Stage {
    /// Whether `end` is its end.
    pub fn is_ended_by(&self, end: &StageEnd) -> bool {
        self.kind == end.kind && self.name == end.name
    }

    /// Whether it does work of its own, and does not only hold others.
    pub fn is_work(&self) -> bool {
        is_work(&self.kind)
    }
}

impl StageEnd {
    /// See [`Stage::is_work`].
    pub fn is_work(&self) -> bool {
        is_work(&self.kind)
    }
}

fn is_work(kind: &str) -> bool {
    !matches!(kind, "phase" | "pass")
}

/// `workflow.start`, `workflow.end` and `workflow.limitTime`, which the engine answers itself.
pub fn marker_tools() -> ToolSet {
    let marker = |name, description, input: Schema| {
        Tool::declared(ToolSpec { kind: ToolKind::Marker, ..ToolSpec::new(name, description, input) }).read_only()
    };
    let markers = [
        marker("start", "Says that a named stage starts.", Schema::read_by::<Stage>()),
        marker("end", "Says that a named stage has ended.", Schema::read_by::<StageEnd>()),
        marker("limitTime", "Fails every read once calls have taken this long.", Schema::read_by::<TimeLimit>()),
    ];
    ToolSet::new().namespace("workflow", markers.into_iter().collect())
}
