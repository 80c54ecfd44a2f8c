//! Shows a workflow's stages as they start, and their replies as they arrive.

use std::sync::{Arc, Mutex, PoisonError};

use planscript::tools::{Stage, StageEnd};
use planscript::{Event, EventKind};

use super::text::{brief, indent};
use super::{Screen, Style, Text};

/// How much of a prompt is shown.
const PROMPT_LINES: usize = 12;

struct Open {
    stage: Stage,
    /// Its reply has been streamed, or the stages inside it have shown theirs.
    is_shown: bool,
}

/// Listens for stages, and leaves every other event to `rest`.
pub fn shown(screen: Arc<Screen>, rest: impl Fn(&Event) + Send + Sync) -> impl Fn(&Event) + Send + Sync {
    let open = Mutex::new(Vec::<Open>::new());
    move |event| {
        let open = &mut *open.lock().unwrap_or_else(PoisonError::into_inner);
        match &event.kind {
            _ if screen.is_quiet => rest(event),
            EventKind::StageStarted { stage, .. } => start(&screen, open, stage),
            EventKind::StageEnded { end, .. } => finish(&screen, open, end),
            // The replies of agents that overlap would be jumbled.
            EventKind::Text { text, .. } if !open.is_empty() => {
                let is_alone = open.iter().filter(|open| open.stage.kind == "agent").count() < 2;
                let may_stream = |last: &&mut Open| last.stage.stream != Some(false) && is_alone;
                if let Some(last) = open.last_mut().filter(may_stream) {
                    last.is_shown = true;
                    screen.stream(text);
                }
            }
            EventKind::CallFinished { tool, error: None, .. } if !open.is_empty() && tool.starts_with("llm.") => {
                screen.status("");
            }
            EventKind::CallStarted { tool, .. } if !open.is_empty() && tool.starts_with("llm.") => {
                screen.status("Waiting for the model");
            }
            _ => rest(event),
        }
    }
}

fn start(screen: &Screen, open: &mut Vec<Open>, stage: &Stage) {
    let heading = format!("\n{} {}", stage.kind, brief(&stage.name, 100));
    let mut text = Text::styled(if stage.is_work() { Style::Bold } else { Style::Dim }, heading);
    let mut lines = stage.text.as_deref().unwrap_or_default().trim().lines().map(|line| brief(line, 300));
    let mut prompt: Vec<_> = lines.by_ref().take(PROMPT_LINES).collect();
    prompt.extend(lines.next().map(|_| "…".into()));
    if !prompt.is_empty() {
        text.line(Text::styled(Style::Dim, indent(&prompt.join("\n"), "│ ")));
    }
    screen.note(text);
    if let Some(outer) = open.last_mut().filter(|_| stage.kind != "agent") {
        outer.is_shown = true;
    }
    open.push(Open { stage: Stage { text: None, ..stage.clone() }, is_shown: false });
}

fn finish(screen: &Screen, open: &mut Vec<Open>, end: &StageEnd) {
    let ended = open.iter().rposition(|open| open.stage.is_ended_by(end)).map(|at| open.remove(at));
    let plain = |value: &serde_json::Value| value.as_str().map_or_else(|| format!("{value:#}"), String::from);
    if let Some(error) = &end.error {
        screen.note(Text::styled(Style::Red, format!("{} failed: ", brief(&end.name, 100))).and(plain(error)));
    }
    let is_shown = ended.as_ref().is_some_and(|ended| ended.is_shown);
    if let Some(result) = end.result.as_ref().filter(|_| !is_shown) {
        screen.note(Text::styled(Style::Bold, format!("{}: ", brief(&end.name, 100))).and(plain(result)));
    }
    // The start of the replies of those that overlapped it was not shown.
    if end.kind == "agent" {
        open.iter_mut().for_each(|other| other.stage.stream = Some(false));
    }
}
