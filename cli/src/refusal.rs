//! Reports why a command was not carried out, and what to do about it.

use planscript::engine::Error as Engine;
use planscript::planner::PlanFailure;
use planscript::{Diagnostic, Error, Run, RunError, StoreError};
use serde::Serialize;
use serde_json::json;

use crate::Exit;
use crate::args::Command;
use crate::context::{Context, Interrupted};
use crate::terminal::report;

/// A script with errors.
#[derive(Debug)]
pub struct BadScript {
    pub name: String,
    pub code: String,
    pub problems: Vec<Diagnostic>,
}

/// The run that a command was about. Its status is the run's own; its error is the command's.
#[derive(Serialize)]
struct Refused {
    #[serde(flatten)]
    run: Run,
    refused: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    problems: Option<serde_json::Value>,
}

pub async fn report(context: &Context, command: &Command, error: &anyhow::Error) -> Exit {
    let cause = error.downcast_ref::<Error>();
    let engine = match cause {
        Some(Error::Engine(engine)) => Some(engine),
        _ => error.downcast_ref::<Engine>(),
    };
    let mut summary = match cause {
        Some(cause @ Error::Workflow { .. }) => cause.summary(),
        Some(cause) => RunError { message: format!("{error:#}"), ..cause.summary() },
        None => RunError { name: name(error, engine).into(), message: format!("{error:#}"), ..RunError::default() },
    };
    if let Some(advice) = engine.and_then(|engine| advice(context, engine)) {
        summary.message += &format!("; {advice}");
    }

    let screen = &context.screen;
    let mut problems = None;
    if let Some(script) = error.downcast_ref::<BadScript>() {
        screen.note(report::problems(&script.name, &script.code, &script.problems));
        if let Some(first) = script.problems.iter().find(|problem| problem.is_error()) {
            (summary.line, summary.column) = (Some(first.line), Some(first.column));
            summary.message.clone_from(&first.message);
        }
        problems = Some(json!(script.problems));
    } else if let Some(Error::Workflow { file, refused }) = cause {
        screen.note(crate::workflows::compile::problems(file, &refused.problems));
        problems = Some(json!(refused.problems));
    } else {
        if let Some(Error::Plan(failure)) = cause
            && let PlanFailure::Rejected { code, problems } = &failure.cause
        {
            screen.note(report::problems("plan", code, problems));
        }
        screen.note(report::error(&summary.message));
    }

    match context.made.as_deref().map(|id| (id, true)).or_else(|| subject(command)) {
        _ if !context.global.json => {}
        Some((id, is_stored)) => {
            let stored = match &context.runtime {
                Some(runtime) if is_stored => runtime.engine().show(id).await.ok(),
                _ => None,
            };
            let mut run = stored.unwrap_or_else(|| Run::refused(id, RunError::default()));
            run.error = Some(summary);
            if let Some(Error::Plan(failure)) = cause {
                run.usage += failure.usage;
            }
            screen.json(&Refused { run, refused: true, problems });
        }
        None if matches!(command, Command::Check(_)) => {
            screen.json(&json!({ "problems": [{ "severity": "error", "message": summary.message }] }));
        }
        None if problems.is_some() => screen.json(&json!({ "error": summary, "refused": true, "problems": problems })),
        None => screen.json(&json!({ "error": summary, "refused": true })),
    }
    if error.is::<Interrupted>() { Exit::Interrupted } else { Exit::Failed }
}

/// For a command that prints a run: that run's id, and whether the stored run of that id is the one that is meant.
fn subject(command: &Command) -> Option<(&str, bool)> {
    let new = |id| Some((Option::unwrap_or_default(id), false));
    let id = match command {
        Command::Ask(ask) => return ask.planned.earlier.as_deref().map(|id| (id, true)).or(new(ask.id.as_deref())),
        Command::Plan(_) => return new(None),
        Command::Run(args) => return new(args.id.as_deref()),
        Command::Fork(args) => return new(args.id.as_deref()),
        Command::Rewind(args) => return new(args.id.as_deref()),
        Command::Import(args) => return new(args.id.as_deref()),
        Command::Approve(args) => &args.decide.run,
        Command::Answer(args) => &args.decide.run,
        Command::Deny(args) => &args.run,
        Command::Send(args) => &args.run,
        Command::Resume(args) => &args.run,
        Command::Pause(args) => &args.run,
        Command::Cancel(args) => &args.run,
        Command::Show(args) => &args.run,
        _ => return None,
    };
    Some((id, true))
}

fn name(error: &anyhow::Error, engine: Option<&Engine>) -> &'static str {
    match engine {
        Some(engine) => engine.name(),
        _ if error.is::<planscript::models::ModelError>() => "ModelError",
        _ if error.is::<BadScript>() => "SyntaxError",
        _ if error.is::<Interrupted>() => "Interrupted",
        _ => "Error",
    }
}

fn advice(context: &Context, error: &Engine) -> Option<String> {
    Some(match error {
        Engine::UnknownRun(_) if context.database().is_missing() => {
            format!("the database {} does not exist, so check --db", context.database())
        }
        Engine::UnknownRun(_) => format!("`{}` lists those there are", context.command(&["runs"])),
        Engine::Store(StoreError::Exists(_)) => "choose another --id, or resume that run".into(),
        Engine::NotWaiting { run, .. } => format!("`{}` tells what waits", context.command(&["show", run])),
        Engine::ToolsChanged { .. } => {
            "pass the --mcp-config or --config that it was started with, or --accept-tool-changes".into()
        }
        _ => return None,
    })
}

impl std::fmt::Display for BadScript {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} does not compile", self.name)
    }
}

impl std::error::Error for BadScript {}
