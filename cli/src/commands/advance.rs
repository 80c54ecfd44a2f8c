//! Takes a stored run further: `approve`, `deny`, `answer`, `send`, `resume` and `fork`.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Result, anyhow};
use planscript::engine::{self, Verdict};
use planscript::{Agent, Decision, Error, Options, Run, Runtime, Status, StoreError};
use serde::de::IgnoredAny;

use crate::Exit;
use crate::args::{Advance, Answer, Approve, Decide, Fork, Resume, Send};
use crate::context::{Context, Database, who};
use crate::terminal::{progress, prompt, report, stages};

/// A longer timer leaves the run waiting.
pub const LONGEST_TIMER: Duration = Duration::from_secs(60);

pub async fn approve(context: &mut Context, args: &Approve) -> Result<Exit> {
    let edited = args.args.as_deref().map(|args| json("--args", args)).transpose()?;
    decide(context, &args.decide, Verdict::Approve { args: edited }).await
}

pub async fn deny(context: &mut Context, args: &Decide) -> Result<Exit> {
    decide(context, args, Verdict::Deny).await
}

pub async fn answer(context: &mut Context, args: &Answer) -> Result<Exit> {
    let value =
        args.value.as_deref().map_or_else(|| Ok(serde_json::to_string(&args.text)?), |value| json("--value", value))?;
    decide(context, &args.decide, Verdict::Answer(value)).await
}

pub async fn send(context: &mut Context, args: &Send) -> Result<Exit> {
    let payload = json("--value", &args.value)?;
    let (runtime, options) = prepare(context, &args.run, &args.advance).await?;
    let run = runtime.engine().send_event_and_advance(&args.run, &args.event, &payload, &options).await?;
    go_on(context, &runtime, run, options).await
}

pub async fn resume(context: &mut Context, args: &Resume) -> Result<Exit> {
    let (runtime, options) = prepare(context, &args.run, &args.advance).await?;
    let run = runtime.engine().advance(&args.run, &options).await?;
    go_on(context, &runtime, run, options).await
}

pub async fn fork(context: &mut Context, args: &Fork) -> Result<Exit> {
    let result = args.value.as_deref().map(|value| json("--value", value)).transpose()?;
    let (runtime, options) = prepare(context, &args.run, &args.advance).await?;
    let fork = engine::Fork { step: args.from, result, id: args.id.clone() };
    let id = context.made.insert(runtime.engine().fork(&args.run, fork).await?.id);
    let run = runtime.engine().advance(id, &options).await?;
    go_on(context, &runtime, run, options).await
}

/// How this command advances its run.
pub fn options(context: &mut Context, args: &Advance) -> Options {
    let by = who(args.by.as_ref());
    let mut options = context.apply_calls(&args.calls, by.as_deref()).sit_out(LONGEST_TIMER);
    if args.step {
        options = options.steps(1);
    }
    let screen = &context.screen;
    if !screen.is_json {
        options = options.on_event(stages::shown(screen.clone(), progress::calls(screen.clone())));
        if !args.no_prompt && screen.shows_notes && std::io::stdin().is_terminal() {
            options = prompt::ask_in_place(options, screen.clone(), by);
        }
    }
    options
}

/// Advances an agent and shows how far it got.
pub async fn drive(context: &mut Context, mut agent: Agent) -> Result<Exit> {
    let id = agent.id().to_owned();
    match agent.advance().await {
        Ok(run) => Ok(conclude(context, run).await),
        Err(error) => {
            if !matches!(
                error,
                Error::Engine(engine::Error::Store(StoreError::Exists(_)) | engine::Error::Refused { .. })
            ) {
                context.made = Some(id);
            }
            Err(error.into())
        }
    }
}

async fn decide(context: &mut Context, args: &Decide, verdict: Verdict) -> Result<Exit> {
    let decision = Decision {
        verdict,
        call: args.call,
        by: who(args.advance.by.as_ref()),
        reason: args.reason.clone(),
        seen: None,
    };
    let (runtime, options) = prepare(context, &args.run, &args.advance).await?;
    let run = runtime.engine().decide_and_advance(&args.run, &decision, &options).await?;
    go_on(context, &runtime, run, options).await
}

pub async fn prepare(context: &mut Context, id: &str, args: &Advance) -> Result<(Runtime, Options)> {
    if context.database().is_missing() {
        // Say so before any server is started.
        context.engine(Database::Existing).await?.show(id).await?;
    }
    let options = options(context, args);
    Ok((context.start(Database::Existing).await?, options))
}

/// If the plan only looked, has the model write the rest.
async fn go_on(context: &mut Context, runtime: &Runtime, run: Run, options: Options) -> Result<Exit> {
    if !run.needs_plan {
        return Ok(conclude(context, &run).await);
    }
    let agent = runtime.load(&run.id).await?.with_options(options);
    drive(context, agent.on_planning(progress::planning(context.screen.clone()))).await
}

async fn conclude(context: &Context, run: &Run) -> Exit {
    #[derive(serde::Serialize)]
    struct Document<'a> {
        #[serde(flatten)]
        run: &'a Run,
        #[serde(skip_serializing_if = "Option::is_none")]
        transcript: Option<std::path::PathBuf>,
    }
    let (screen, transcript) = (&context.screen, crate::workflows::run::wrap_up(context, run).await);
    if screen.is_json {
        screen.json(&Document { run, transcript });
    } else {
        report::output(run).inspect(|output| screen.data(output));
        if run.status != Status::Completed || screen.is_live() {
            screen.note(report::standing(context, run));
        }
    }
    match run.status {
        Status::Completed => Exit::Done,
        Status::Failed | Status::Cancelled => Exit::Failed,
        _ if context.stop.is_cancelled() => Exit::Interrupted,
        Status::Running | Status::Paused | Status::Waiting => Exit::Waiting,
    }
}

fn json(option: &str, text: &str) -> Result<String> {
    serde_json::from_str::<IgnoredAny>(text).map(|_| text.into()).map_err(|error| {
        anyhow!("{option} is not JSON: {error}. Strings and keys need double quotes that the shell leaves alone, as in '\"text\"'")
    })
}
