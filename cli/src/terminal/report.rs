//! Runs, waiting calls and errors, written for a person.

use jiff::Timestamp;
use planscript::workflows::source_of;
use planscript::{Diagnostic, Run, RunError, Status, WaitKind, Waiting};

use super::excerpt::excerpt;
use super::text::{brief, count, exact, indent, pretty};
use super::{Style, Text};
use crate::context::Context;

const MAX_FRAMES: usize = 10;

/// A message about the command itself.
pub fn error(message: &str) -> Text {
    Text::styled(Style::Red, "error: ").and(message)
}

/// Something that a person should know.
pub fn warning(message: &str) -> Text {
    Text::styled(Style::Yellow, "warning: ").and(message)
}

/// Each problem of a script, with its line.
pub fn problems(name: &str, code: &str, problems: &[Diagnostic]) -> Text {
    let mut text = Text::default();
    for problem in problems {
        text.line(if problem.is_error() { error(&problem.message) } else { warning(&problem.message) });
        text.line(excerpt(name, code, problem.line, problem.column));
    }
    text
}

/// What a script can change.
pub fn effects(tools: impl IntoIterator<Item = impl AsRef<str>>) -> Text {
    let names: Vec<_> = tools.into_iter().map(|tool| brief(tool.as_ref(), 80)).collect();
    Text::styled(Style::Bold, "Effects: ").and(if names.is_empty() { "none".into() } else { names.join(", ") })
}

/// A call that waits, with exactly what would be sent.
pub fn waiting(call: &Waiting) -> Text {
    let tool = exact(call.tool.as_deref().unwrap_or("a timer")).replace('\n', r"\n");
    let what = match call.kind {
        WaitKind::Approval => format!("{tool} needs approval"),
        WaitKind::InDoubt => format!("{tool} was sent, and it is unknown whether it took effect"),
        WaitKind::Input => "the script asks".into(),
        WaitKind::Event => format!("{tool} waits for the event {:?}", call.event.as_deref().unwrap_or_default()),
        WaitKind::Timer => format!("{tool} waits"),
    };
    let line = on_line(call.line, call.file.as_deref()).map(|line| format!(", {line}")).unwrap_or_default();
    let until = call.until.map(|until| format!(", until {}", time(until))).unwrap_or_default();
    let mut text =
        Text::styled(Style::Yellow, format!("Call {}{line}{until}: ", call.id)).and(Text::styled(Style::Bold, what));
    if let Some(reason) = &call.reason {
        text.line(format!("  ({})", brief(reason, 300)));
    }
    match (&call.question, call.kind) {
        (Some(question), _) => text.line(indent(&exact(&question.prompt), "  │ ")),
        (_, WaitKind::Approval | WaitKind::InDoubt) => text.line(indent(&exact(&pretty(call.args.as_str())), "  ")),
        _ => {}
    }
    text
}

/// "line 3", and its file if that is another one.
pub fn on_line(line: Option<u32>, file: Option<&str>) -> Option<String> {
    line.map(|line| file.map_or_else(|| format!("line {line}"), |file| format!("line {line} of {file}")))
}

/// Why a run failed, with the line and the calls that led there.
pub fn failure(run: &Run, error: &RunError) -> Text {
    let mut text = Text::styled(Style::Red, format!("{}: ", error.name)).and(&error.message);
    let mut places: Vec<_> = error.stack.iter().filter_map(|frame| Some((frame, run.plans.get(frame.plan)?))).collect();
    // A workflow's script has frames that its file lacks: several on one line, and one at the top for the whole file.
    places.dedup_by(|(outer, plan), (inner, _)| {
        plan.source_map.is_some() && (outer.line == 1 || (&outer.file, outer.line) == (&inner.file, inner.line))
    });
    if let Some((frame, plan)) = places.first() {
        let name = frame.file.as_ref().unwrap_or(&plan.name);
        let is_stored = plan.source_map.is_none() && frame.file.is_none();
        let source = if is_stored { plan.code.clone() } else { source_of(plan, name).unwrap_or_default() };
        text.line(excerpt(name, &source, frame.line, frame.column));
    }
    for (frame, plan) in places.iter().take(if places.len() > 1 { MAX_FRAMES } else { 0 }) {
        let place = format!("{}:{}:{}", frame.file.as_ref().unwrap_or(&plan.name), frame.line, frame.column);
        let place = if frame.function.is_empty() { place } else { format!("{} ({place})", frame.function) };
        text.line(Text::styled(Style::Dim, format!("    at {place}")));
    }
    text
}

/// The output as a person wants it: a string as it is, and nothing for `null`.
pub fn output(run: &Run) -> Option<String> {
    let json = Some(run.output.as_str()).filter(|json| *json != "null")?;
    Some(run.output.parse::<String>().unwrap_or_else(|_| pretty(json).into()))
}

/// Where a run stands, on one line.
pub fn headline(run: &Run) -> Text {
    let tokens = Some(run.usage.total()).filter(|total| *total > 0).map(|total| format!(", {}", count(total, "token")));
    let spent = format!(" ({}{})", count(run.calls, "call"), tokens.unwrap_or_default());
    Text::from(format!("Run {}: ", run.id)).and(status(run.status, 0)).and(Text::styled(Style::Dim, spent))
}

/// A status in its colour, padded to `width`.
pub fn status(status: Status, width: usize) -> Text {
    let style = match status {
        Status::Completed => Style::Green,
        Status::Failed | Status::Cancelled => Style::Red,
        Status::Running | Status::Waiting | Status::Paused => Style::Yellow,
    };
    Text::styled(style, format!("{status:width$}"))
}

/// Its error, what it waits for, where it stands, and the commands that take it further.
pub fn standing(context: &Context, run: &Run) -> Text {
    let mut text = run.error.as_ref().map(|error| failure(run, error)).unwrap_or_default();
    run.waiting.iter().for_each(|call| text.line(waiting(call)));
    text.line(headline(run));
    for command in next_commands(context, run) {
        text.line(Text::styled(Style::Dim, format!("  {command}")));
    }
    text
}

fn next_commands(context: &Context, run: &Run) -> Vec<String> {
    let mut commands = Vec::new();
    let mut kinds = Vec::new();
    for call in run.waiting.iter().filter(|_| !run.status.is_finished()) {
        if kinds.contains(&call.kind) {
            continue;
        }
        kinds.push(call.kind);
        let id = call.id.to_string();
        let decide = |verb| context.command(&[verb, &run.id, &id]);
        let answer = context.command(&["answer", &run.id, &id, "--value", "JSON"]);
        commands.extend(match (call.kind, &call.event) {
            (WaitKind::Approval, _) => vec![decide("approve"), decide("deny")],
            (WaitKind::InDoubt, _) => vec![
                format!("{answer}  # it happened, with this result"),
                format!("{}  # send it again", decide("approve")),
                format!("{}  # fail it", decide("deny")),
            ],
            (WaitKind::Input, _) => vec![answer],
            (_, Some(event)) => vec![context.command(&["send", &run.id, event, "--value", "JSON"])],
            (_, None) => vec![format!("{}  # or leave it to a worker", context.command(&["resume", &run.id]))],
        });
    }
    if matches!(run.status, Status::Running | Status::Paused) {
        commands.push(context.command(&["resume", &run.id]));
    }
    commands
}

/// A time to the second, in UTC.
pub fn time(time: Timestamp) -> String {
    format!("{time:.0}")
}
