//! From a task or a file to a plan and a run: `ask`, `plan`, `run` and `check`.

use anyhow::Result;
use planscript::models::Usage;
use planscript::{Agent, Error, Task, chain_agent, engine, infer_agent};
use serde::Serialize;
use serde_json::json;

use super::advance::{drive, options};
use crate::args::{Ask, Check, Planned, RunFile};
use crate::context::{Context, Database};
use crate::refusal::BadScript;
use crate::terminal::text::count;
use crate::terminal::{Text, progress, report};
use crate::{Exit, files, workflows};

pub async fn ask(context: &mut Context, args: &Ask) -> Result<Exit> {
    let options = options(context, &args.advance);
    let database = if args.planned.earlier.is_some() { Database::Existing } else { Database::Created };
    if let Some(id) = &args.id {
        // Found out later, this would have cost a plan.
        refuse_if_taken(context, id).await?;
    }
    let agent = infer(context, &args.planned, database, true).await?;
    drive(context, named(agent, args.id.as_ref(), args.planned.setup.model.as_ref()).with_options(options)).await
}

pub async fn plan(context: &mut Context, args: &Planned) -> Result<Exit> {
    #[derive(Serialize)]
    struct Document<'a> {
        explanation: &'a str,
        code: &'a str,
        effects: Vec<String>,
        warnings: &'a [String],
        requests: usize,
        usage: Usage,
    }
    let database = if args.earlier.is_some() { Database::Existing } else { Database::Unused };
    let agent = infer(context, args, database, context.screen.is_live()).await?;
    let (screen, explanation, code, planning) = (&context.screen, agent.explanation(), agent.code(), agent.planning());
    if screen.is_json {
        let (effects, warnings, requests) = (agent.effects(), &planning.warnings, planning.requests);
        screen.json(&Document { explanation, code, effects, warnings, requests, usage: agent.usage() });
    } else if !(screen.is_live() && screen.shows_results) {
        // As comments, so that the output is a script. These are all the characters that end one.
        let lines = explanation.lines().flat_map(|line| line.split(['\r', '\u{2028}', '\u{2029}']));
        let comments: String = lines.map(|line| format!("{}\n", format!("// {line}").trim_end())).collect();
        screen.data(format!("{comments}\n{code}").trim());
        if !screen.is_live() && !screen.is_quiet {
            screen.note(report::effects(agent.effects()));
        }
    }
    Ok(Exit::Done)
}

pub async fn run(context: &mut Context, args: &RunFile) -> Result<Exit> {
    if let Some(file) = workflows::project::find(&args.file)? {
        return workflows::run::run(context, args, &file).await;
    }
    let ((name, code), launch) = (files::script(&args.file)?, workflows::run::launch(context, args)?);
    let options = options(context, &args.advance);
    let agent = Agent::from_script(&context.start(Database::Created).await?, &name, &code, &launch)?;
    let agent = named(agent, args.id.as_ref(), None);
    drive(context, agent.with_options(options)).await.map_err(|error| match error.downcast_ref() {
        Some(Error::Engine(engine::Error::Refused { diagnostics, .. })) => {
            BadScript { name, code, problems: diagnostics.clone() }.into()
        }
        _ => error,
    })
}

pub async fn check(context: &mut Context, args: &Check) -> Result<Exit> {
    if let Some(file) = workflows::project::find(&args.file)? {
        return workflows::compile::check(context, args, &file).await;
    }
    let ((name, code), inputs) = (files::script(&args.file)?, files::inputs(args.setup.input.as_deref())?);
    context.apply_setup(&args.setup)?;
    let agent: Agent = Agent::from_script(&context.start(Database::Unused).await?, &name, &code, &Default::default())?;
    let found = agent.runtime().check(&name, &code, &inputs.unwrap_or_default())?;
    let effects: Vec<_> = found.effects.iter().map(|effect| &effect.tool).collect();
    context.screen.result(&json!({ "problems": found.problems, "effects": effects }), || {
        let errors = found.problems.iter().filter(|problem| problem.is_error()).count() as u64;
        let warnings = found.problems.len() as u64 - errors;
        let mut text = report::problems(&name, &code, &found.problems);
        text.line(Text::from(format!("{name}: {}, {}", count(errors, "error"), count(warnings, "warning"))));
        if found.passes() {
            text.line(report::effects(&effects));
        }
        text
    });
    Ok(if found.passes() { Exit::Done } else { Exit::Failed })
}

/// Has the model write a first plan or a follow-up.
async fn infer(context: &mut Context, args: &Planned, database: Database, is_shown: bool) -> Result<Agent> {
    let mut task = Task::new(&args.task);
    if let Some(inputs) = files::inputs(args.setup.input.as_deref())? {
        task = task.inputs(inputs);
    }
    if let Some(path) = &args.output_schema {
        task = task.output_schema(files::schema(path)?);
    }
    if is_shown {
        task = task.on_planning(progress::planning(context.screen.clone()));
    }
    context.apply_setup(&args.setup)?;
    context.config.planner.share_values |= args.share_values;
    let remembered = match &args.earlier {
        Some(id) => context.engine(database).await?.show(id).await?.model,
        None => None,
    };
    let model = context.config.models().chat(args.setup.model.as_deref().or(remembered.as_deref()))?;

    let runtime = context.start(database).await?;
    context.screen.status(&format!("Waiting for {}", model.name()));
    let planning = async {
        match &args.earlier {
            Some(id) => chain_agent(&runtime.load::<()>(id).await?, &model, task).await,
            None => infer_agent(&runtime, &model, task).await,
        }
    };
    let agent: Agent = context.unless_stopped(planning).await??;
    if !is_shown {
        agent.planning().warnings.iter().for_each(|warning| context.screen.note(report::warning(warning)));
    }
    Ok(agent)
}

async fn refuse_if_taken(context: &mut Context, id: &str) -> Result<()> {
    match context.engine(Database::Created).await?.show(id).await {
        Ok(_) => Err(Error::from(planscript::StoreError::Exists(id.into())).into()),
        Err(_) => Ok(()),
    }
}

fn named(mut agent: Agent, id: Option<&String>, model: Option<&String>) -> Agent {
    if let Some(id) = id {
        agent = agent.with_id(id);
    }
    match model {
        Some(model) => agent.with_model_name(model),
        None => agent,
    }
}
