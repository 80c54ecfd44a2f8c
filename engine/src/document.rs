//! A run as hosts see it. Its JSON is what the command line prints.

use std::fmt;

use jiff::Timestamp;
use planscript_interpreter::{CallId, Failure, StackFrame, Variable};
use planscript_models::Usage;
use planscript_storage::{Head, Status};
use planscript_tools::Schema;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::record::Record;
use crate::record::journal::Wait;
use crate::record::ledger::{Ledger, Open, State};
use crate::record::stages::Stages;
use crate::{Place, Plan, is_default};

/// All that is known of a run, short of its [`Trace`](crate::Trace).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Run {
    pub id: String,
    #[schemars(schema_with = "crate::shapes::status")]
    pub status: Status,
    /// `null` unless it has completed.
    pub output: Json,
    /// Of the whole run so far.
    pub logs: Vec<String>,
    pub waiting: Vec<Waiting>,
    /// Why it failed or was cancelled. A failed script's run is still `waiting` while an effect is in doubt.
    pub error: Option<RunError>,
    /// The first plan, then the follow-ups.
    pub plans: Vec<Plan>,
    /// It is paused after a [look](Plan::is_look), and only a follow-up moves it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs_plan: bool,
    pub model: Option<String>,
    /// The tokens of planning and of tools together.
    #[schemars(schema_with = "crate::shapes::usage")]
    pub usage: Usage,
    /// Tool calls so far.
    pub calls: u64,
    /// Reads that were started early and never used.
    pub unused_reads: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub forked_from: Option<String>,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub created_at: Timestamp,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub updated_at: Timestamp,
}

/// The part of a run's document that changes as it goes.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Situation {
    #[schemars(schema_with = "crate::shapes::status")]
    pub status: Status,
    pub waiting: Vec<Waiting>,
    pub output: Json,
    pub error: Option<RunError>,
    pub needs_plan: bool,
    #[schemars(schema_with = "crate::shapes::usage")]
    pub usage: Usage,
    pub calls: u64,
}

/// A top-level variable of a run.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ShownVariable {
    pub name: String,
    /// `null` if it has no JSON form.
    pub value: Json,
    /// As `console.log` shows it.
    pub preview: String,
    /// A TypeScript type that describes it.
    pub shape: String,
}

/// A call or timer that waits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Waiting {
    /// A string in JSON.
    #[serde(with = "as_text")]
    #[schemars(with = "String")]
    pub id: CallId,
    pub kind: WaitKind,
    /// `None` for a script's own timer.
    pub tool: Option<String>,
    /// Exactly what is sent.
    pub args: Json,
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub column: Option<u32>,
    /// If the line is in another file than the workflow's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: Option<String>,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub since: Timestamp,
    /// When a timer is due, a parked tool wakes, or an approval expires.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub until: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub event: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub question: Option<Question>,
    /// Why it is in doubt.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
}

/// What a call waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WaitKind {
    Approval,
    Input,
    Timer,
    Event,
    /// It is unknown whether the effect happened.
    InDoubt,
}

/// What a script asks a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Question {
    pub prompt: String,
    /// Of the answer.
    #[schemars(with = "Json")]
    pub schema: Schema,
    /// A text may have several lines.
    #[serde(default, skip_serializing_if = "is_default")]
    pub multiline: bool,
}

/// Why a run failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RunError {
    pub name: String,
    pub message: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub column: Option<u32>,
    /// The plan or file that holds the line, if it is not the last plan.
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: Option<String>,
    /// Where the error was made, then the calls that led there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stack: Vec<Frame>,
}

/// One place of a script's stack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Frame {
    /// Empty at the top level and in a function with no name.
    pub function: String,
    /// An index into [`Run::plans`].
    pub plan: usize,
    /// If it is another file than the workflow's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub file: Option<String>,
    pub line: u32,
    pub column: u32,
}

/// A run in a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Summary {
    pub id: String,
    #[schemars(schema_with = "crate::shapes::status")]
    pub status: Status,
    /// The start of its first plan's title, or else task, or else name.
    pub title: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub created_at: Timestamp,
    /// When its status last changed.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub updated_at: Timestamp,
}

/// Some runs, newest first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Page {
    pub runs: Vec<Summary>,
    /// If there are more, the [`Filter::before`](crate::Filter::before) that gives them.
    pub next: Option<i64>,
}

/// JSON kept as text, which a parsed value could not hold: half a surrogate pair, a huge integer, deep nesting.
///
/// Serialize it with `serde_json::to_string` or `to_writer`, not through a `Value`.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "")]
pub struct Json(#[schemars(with = "serde_json::Value")] Box<RawValue>);

impl Json {
    /// Empty text, which is `undefined`, becomes `null`.
    pub(crate) fn new(text: &str) -> Self {
        RawValue::from_string(text.into()).map(Self).unwrap_or_default()
    }

    /// The JSON text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    /// Reads it as a Rust value.
    pub fn parse<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.as_str())
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Run {
    /// The document of something that was refused before it became a run.
    pub fn refused(id: impl Into<String>, error: RunError) -> Self {
        let now = timestamp(crate::now());
        Self {
            id: id.into(),
            status: Status::Failed,
            output: Json::default(),
            logs: Vec::new(),
            waiting: Vec::new(),
            error: Some(error),
            plans: Vec::new(),
            needs_plan: false,
            model: None,
            usage: Usage::default(),
            calls: 0,
            unused_reads: 0,
            forked_from: None,
            created_at: now,
            updated_at: now,
        }
    }

    /// The plan that runs or ran last.
    pub fn plan(&self) -> Option<&Plan> {
        self.plans.last()
    }
}

impl From<Record> for Run {
    fn from(record: Record) -> Self {
        let Record { head, ledger, logs, .. } = record;
        let Situation { status, waiting, output, error, needs_plan, usage, calls } = Situation::of(&ledger);
        Self {
            id: head.id,
            status,
            output,
            logs,
            waiting,
            error,
            plans: ledger.plans,
            needs_plan,
            model: ledger.model,
            usage,
            calls,
            unused_reads: ledger.unused_reads,
            forked_from: ledger.forked_from,
            created_at: timestamp(head.created_at),
            updated_at: timestamp(ledger.clock),
        }
    }
}

impl Situation {
    pub(crate) fn of(ledger: &Ledger) -> Self {
        let (status, ending) = (ledger.status(), ledger.ending.as_ref());
        let waiting = ledger.open.iter().filter_map(|(id, open)| Waiting::of(*id, open));
        let output = ending.filter(|_| status == Status::Completed).and_then(|ending| ending.output.as_deref());
        let cancellation = ledger.cancelled.as_ref().map(|(by, reason)| RunError {
            name: "Cancelled".into(),
            message: crate::decision::account("the run was cancelled", by.as_deref(), reason.as_deref()),
            ..RunError::default()
        });
        let failure = || Some(RunError::of(ending?.failure.clone()?, &ledger.plans, &ledger.stages));
        Self {
            status,
            waiting: waiting.filter(|call| status != Status::Cancelled || call.kind == WaitKind::InDoubt).collect(),
            output: output.map(Json::new).unwrap_or_default(),
            error: cancellation.or_else(failure),
            needs_plan: ledger.needs_plan(),
            usage: ledger.usage,
            calls: ledger.calls,
        }
    }

    /// Whether they differ at most in their counts.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (self.status, self.needs_plan, &self.waiting, &self.output, &self.error)
            == (other.status, other.needs_plan, &other.waiting, &other.output, &other.error)
    }
}

impl From<&Variable> for ShownVariable {
    fn from(Variable { name, json, preview, shape }: &Variable) -> Self {
        let value = json.as_deref().map(Json::new).unwrap_or_default();
        Self { name: name.clone(), value, preview: preview.clone(), shape: shape.clone() }
    }
}

impl Waiting {
    pub(crate) fn of(id: CallId, open: &Open) -> Option<Self> {
        let State::Waiting { wait, since, .. } = &open.state else { return None };
        let (file, line, column) = parts(open.place.clone());
        Some(Self {
            id,
            kind: wait.kind(),
            tool: open.call.as_ref().map(|call| call.name.to_string()),
            args: open.call.as_ref().map(|call| Json::new(&call.args)).unwrap_or_default(),
            line,
            column,
            file,
            since: timestamp(*since),
            until: wait.deadline().map(timestamp),
            event: wait.event().map(String::from),
            question: if let Wait::Input(question) = wait { Some((**question).clone()) } else { None },
            reason: if let Wait::Doubt { reason } = wait { Some(reason.clone()) } else { None },
        })
    }
}

impl Wait {
    pub(crate) fn kind(&self) -> WaitKind {
        match self {
            Self::Approval { .. } => WaitKind::Approval,
            Self::Input(_) => WaitKind::Input,
            Self::Timer { .. } | Self::Tool { event: None, .. } => WaitKind::Timer,
            Self::Event { .. } | Self::Tool { .. } => WaitKind::Event,
            Self::Doubt { .. } => WaitKind::InDoubt,
        }
    }
}

impl RunError {
    fn of(failure: Failure, plans: &[Plan], stages: &Stages) -> Self {
        let frames = failure.stack.into_iter().filter_map(|StackFrame { function, position }| {
            let plan = position.nested_file().map_or(Some(position.unit), |_| plans.len().checked_sub(1))?;
            let Place { file, line, column } = stages.source_of(position, plans)?;
            // The functions of a compiled workflow are not the user's.
            let is_compiled = plans.get(plan)?.source_map.is_some() || file.is_some();
            Some(Frame { function: if is_compiled { String::new() } else { function }, plan, file, line, column })
        });
        let mut stack: Vec<_> = frames.collect();
        stack.dedup_by(|a, b| a == b && (a.file.is_some() || plans[a.plan].source_map.is_some()));
        if let (true, Some(Place { file, line, column })) = (stack.is_empty(), stages.place()) {
            stack.push(Frame { function: String::new(), plan: 0, file, line, column });
        }
        let top = stack.first();
        Self {
            name: failure.name,
            message: failure.message,
            line: top.map(|frame| frame.line),
            column: top.map(|frame| frame.column),
            file: top.and_then(|frame| {
                frame.file.clone().or_else(|| (frame.plan + 1 < plans.len()).then(|| plans[frame.plan].name.clone()))
            }),
            stack,
        }
    }
}

impl From<Head> for Summary {
    fn from(head: Head) -> Self {
        let (created_at, updated_at) = (timestamp(head.created_at), timestamp(head.standing.updated_at));
        Self { id: head.id, status: head.standing.status, title: head.title, created_at, updated_at }
    }
}

pub(crate) fn timestamp(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or(if millis < 0 { Timestamp::MIN } else { Timestamp::MAX })
}

/// The file, line and column.
pub(crate) fn parts(place: Option<Place>) -> (Option<String>, Option<u32>, Option<u32>) {
    place.map(|place| (place.file, Some(place.line), Some(place.column))).unwrap_or_default()
}

/// A call's id as a JSON string.
pub(crate) mod as_text {
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(id: &u64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(id)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
