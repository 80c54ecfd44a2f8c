//! Shows planning and calls as they happen.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use planscript::planner::{self, Plan};
use planscript::{CallId, Event, EventKind, PlanEvent};

use super::text::{brief, indent};
use super::{Screen, Style, Text, report};

const ARGUMENTS_WIDTH: usize = 60;

/// Streams a model's replies to a terminal. Anywhere else it shows only the finished plan.
pub fn planning(screen: Arc<Screen>) -> impl Fn(PlanEvent<'_>) + Send + Sync {
    move |event| match event {
        PlanEvent::Ready(plan) => ready(&screen, plan),
        _ if !screen.is_live() => {}
        PlanEvent::Writing(planner::Event::Text(text)) => screen.stream(text.replace('\r', "")),
        PlanEvent::Writing(planner::Event::Reasoning(_)) => screen.status("The model is thinking"),
        PlanEvent::Writing(planner::Event::AskingAgain(reason)) => {
            screen.note(Text::styled(Style::Yellow, "Asking again: ").and(reason));
            screen.status("Waiting for the model");
        }
        PlanEvent::Writing(_) => {}
    }
}

fn ready(screen: &Screen, plan: &Plan) {
    if !screen.is_quiet {
        if !screen.is_live() {
            screen.note(format!("{}\n\n{}\n", plan.explanation, indent(&plan.code, "    ")).trim_start_matches('\n'));
        }
        screen.note(report::effects(plan.effects.iter().map(|effect| &effect.tool)));
    }
    for warning in &plan.warnings {
        screen.note(report::warning(warning));
    }
}

/// Prints a run's logs, and at a terminal its calls.
pub fn calls(screen: Arc<Screen>) -> impl Fn(&Event) + Send + Sync {
    let flights = Mutex::new(Flights::default());
    move |event| match &event.kind {
        EventKind::Log { line } => screen.data(line),
        kind if screen.is_live() => flights.lock().unwrap_or_else(PoisonError::into_inner).show(&screen, kind),
        _ => {}
    }
}

#[derive(Default)]
struct Flights {
    /// The start of each one's arguments.
    open: BTreeMap<CallId, (String, String)>,
    /// The one whose text is being shown.
    speaker: Option<CallId>,
}

impl Flights {
    fn show(&mut self, screen: &Screen, kind: &EventKind) {
        match kind {
            EventKind::CallStarted { id, tool, args, .. } => {
                self.open.insert(*id, (tool.clone(), brief(args.as_str(), ARGUMENTS_WIDTH)));
            }
            EventKind::CallFinished { id, tool, error, millis, .. } => {
                self.speaker.take_if(|speaker| speaker == id);
                let args = self.open.remove(id).map(|(_, args)| format!(" {args}")).unwrap_or_default();
                let call = format!(" {}{args}  ", brief(tool, 80));
                screen.note(match error {
                    Some(error) => Text::styled(Style::Red, "✗").and(call).and(brief(&error.message, 200)),
                    None => {
                        Text::styled(Style::Green, "✓").and(call).and(Text::styled(Style::Dim, format!("{millis} ms")))
                    }
                });
            }
            // The texts of calls that overlap would be jumbled.
            EventKind::Text { id, text } if self.speaker == Some(*id) || self.open.len() == 1 => {
                self.speaker = Some(*id);
                return screen.stream(Text::styled(Style::Dim, text));
            }
            _ => return,
        }
        screen.status(&match (self.open.values().next(), self.open.len()) {
            (None, _) => String::new(),
            (Some((tool, args)), 1) => format!("{tool} {args}"),
            (Some((tool, _)), count) => format!("{tool} and {} more", count - 1),
        });
    }
}
