//! A run as the calling model sees it: bounded, and with a note wherever something is left out.

use planscript::engine::Json;
use planscript::{Diagnostic, Run, Status, WaitKind, Waiting};
use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::Directions;

const OUTPUT_BYTES: usize = 20_000;
const LOG_BYTES: usize = 6_000;
/// For a line of the log, a message, or the arguments of a call.
const TEXT_BYTES: usize = 1_500;
const MAX_WAITING: usize = 5;
const MAX_PROBLEMS: usize = 100;

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Missing if the script was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    /// completed, failed, cancelled, running, waiting, paused, or refused if nothing was run.
    status: &'static str,
    /// What the script returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("type" = ["object", "array", "string", "number", "boolean", "null"]))]
    output: Option<Value>,
    /// In place of `output`, its JSON as text, or a part of that.
    #[serde(skip_serializing_if = "Option::is_none")]
    output_text: Option<String>,
    /// Pass it to get_run as `offset` for the next part.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Problem>,
    /// What the check found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    problems: Vec<Problem>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    waiting: Vec<Wait>,
    /// How a person can decide what waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    for_the_user: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    logs: Vec<String>,
    /// How many tool calls the run has made.
    calls: u64,
    /// What to do next, and what was left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Problem {
    /// An error's name, or `error` or `warning` from the check.
    name: String,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct Wait {
    /// approval, input, in_doubt, event or timer.
    #[schemars(with = "String")]
    kind: WaitKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    /// As JSON text.
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<String>,
}

impl Report {
    pub fn refused() -> Self {
        Self { status: "refused", ..Self::default() }.note("Nothing has run. Correct the errors and send it again.")
    }

    /// `offset` is where in the output's JSON to start.
    pub fn of(run: &Run, offset: usize, directions: &Directions) -> Self {
        let error = run.error.as_ref().map(|error| Problem {
            name: cut(&error.name),
            message: cut(&error.message),
            line: error.line,
            column: error.column,
        });
        let (id, status, calls) = (Some(run.id.clone()), run.status.as_str(), run.calls);
        let mut report = Self { id, status, error, calls, ..Self::default() };
        report.notes.extend(advice(run).map(String::from));
        report.add_waiting(run, directions);
        if run.status == Status::Completed {
            report.add_output(&run.output, offset);
        }
        if offset == 0 {
            report.add_logs(&run.logs);
        }
        report
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn problems(mut self, mut found: Vec<Diagnostic>) -> Self {
        found.sort_by_key(|problem| !problem.is_error());
        self.left_out(found.len().saturating_sub(MAX_PROBLEMS), "more problems");
        self.problems.extend(found.iter().take(MAX_PROBLEMS).map(|problem| Problem {
            name: if problem.is_error() { "error" } else { "warning" }.into(),
            message: cut(&problem.message),
            line: Some(problem.line),
            column: Some(problem.column),
        }));
        self
    }

    fn add_waiting(&mut self, run: &Run, directions: &Directions) {
        let mut calls: Vec<_> = run.waiting.iter().collect();
        calls.sort_by_key(|call| !needs_person(call));
        self.left_out(calls.len().saturating_sub(MAX_WAITING), "more waiting calls");
        self.waiting.extend(calls.into_iter().take(MAX_WAITING).map(|call| Wait {
            kind: call.kind,
            tool: call.tool.clone(),
            args: call.tool.is_some().then(|| cut(call.args.as_str())),
            until: call.until.map(|until| until.to_string()),
        }));
        self.for_the_user = run.waiting.iter().any(needs_person).then(|| directions(&run.id));
    }

    fn add_output(&mut self, output: &Json, offset: usize) {
        let text = output.as_str();
        if offset == 0 && text.len() <= OUTPUT_BYTES {
            self.output = output.parse().ok().filter(keeps_its_digits);
            self.output_text = self.output.is_none().then(|| text.into());
            return;
        }
        let start = text.floor_char_boundary(offset);
        let end = text.floor_char_boundary(start + OUTPUT_BYTES);
        self.output_text = Some(text[start..end].into());
        self.next_offset = Some(end).filter(|&end| end < text.len());
        let more = self.next_offset.map(|_| " For the next part, call get_run with `nextOffset` as `offset`.");
        self.notes.push(format!(
            "The output was cut: `outputText` has bytes {start} to {end} of {}.{}",
            text.len(),
            more.unwrap_or_default()
        ));
    }

    fn add_logs(&mut self, logs: &[String]) {
        let mut bytes = 0;
        let latest = logs.iter().rev().map(|line| cut(line)).take_while(|line| {
            // With its quotes and comma.
            bytes += line.len() + 3;
            bytes <= LOG_BYTES
        });
        self.logs = latest.collect();
        self.logs.reverse();
        self.left_out(logs.len() - self.logs.len(), "earlier lines of the log");
    }

    fn left_out(&mut self, count: usize, what: &str) {
        self.notes.extend((count > 0).then(|| format!("Left out: {count} {what}.")));
    }
}

impl From<Report> for CallToolResult {
    fn from(report: Report) -> Self {
        let value = serde_json::to_value(&report).unwrap_or_default();
        match report.status {
            "refused" | "failed" => Self::structured_error(value),
            _ => Self::structured(value),
        }
    }
}

pub fn needs_person(call: &Waiting) -> bool {
    matches!(call.kind, WaitKind::Approval | WaitKind::Input | WaitKind::InDoubt)
}

fn advice(run: &Run) -> Option<&'static str> {
    Some(match run.status {
        _ if run.waiting.iter().any(|call| call.kind == WaitKind::InDoubt) => {
            "A call was sent, and it is unknown whether it took effect. Do not repeat it. Pass on `forTheUser`: the \
             user must find out and settle it, then call get_run."
        }
        _ if run.waiting.iter().any(needs_person) => {
            "The run waits for a person. The decision is not yours to make: pass on `forTheUser`, then call \
             get_run. Do not send the script again."
        }
        Status::Running | Status::Waiting => {
            "The run goes on. Call get_run for its result. Do not send the script again."
        }
        Status::Paused => "A person has paused the run, and can resume it. Do not send the script again.",
        Status::Failed if run.calls > 0 => {
            "The calls made before the failure are not undone. A corrected script must not repeat their effects."
        }
        Status::Completed
            if run.output.as_str() == "null" && run.plan().is_some_and(|it| !it.code.contains("return")) =>
        {
            "The script has run to its end. It has no output, as that takes a `return`."
        }
        _ => return None,
    })
}

/// An integer beyond 64 bits is rounded when it is parsed.
fn keeps_its_digits(value: &Value) -> bool {
    match value {
        Value::Number(number) => !number.is_f64() || number.as_f64().is_some_and(|n| n.abs() < i64::MAX as f64),
        Value::Array(items) => items.iter().all(keeps_its_digits),
        Value::Object(members) => members.values().all(keeps_its_digits),
        _ => true,
    }
}

pub fn cut(text: &str) -> String {
    match text.split_at(text.floor_char_boundary(TEXT_BYTES)) {
        (all, "") => all.into(),
        (start, rest) => format!("{start}… [{} more bytes were cut]", rest.len()),
    }
}
