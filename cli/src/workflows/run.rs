//! Running a workflow: `run`, `rewind`, and what is saved and shown when one stops.

use std::path::{Path, PathBuf};

use anyhow::Result;
use planscript::workflows::{Launch, Workflow};
use planscript::{Agent, Run, Runtime};

use super::args::Rewind;
use super::compile::warn;
use crate::args::RunFile;
use crate::commands::advance::{drive, options, prepare};
use crate::context::{Context, Database};
use crate::terminal::{Style, Text, report};
use crate::{Exit, files};

/// Applies the options of `run`, for a script or a workflow.
pub fn launch(context: &mut Context, args: &RunFile) -> Result<Launch> {
    let inputs = files::inputs(args.setup.input.as_deref())?.unwrap_or_default();
    context.apply_setup(&args.setup)?;
    if let Some(model) = &args.setup.model {
        context.config.models().get(model)?;
    }
    Ok(Launch { inputs, model: args.setup.model.clone(), outputs: args.outputs.clone(), ..Launch::default() })
}

pub async fn run(context: &mut Context, args: &RunFile, file: &Path) -> Result<Exit> {
    let (launch, options) = (launch(context, args)?, options(context, &args.advance));
    let runtime = context.start(Database::Created).await?;
    let workflow = runtime.compile(file, &launch.inputs)?;
    warn(context, &workflow);
    if !context.screen.is_quiet {
        let mut heading = Text::styled(Style::Bold, &workflow.title);
        workflow.description.iter().for_each(|description| heading.line(description.trim_end()));
        context.screen.note(heading);
    }
    let agent = agent(context, &runtime, &workflow, &launch).await?;
    drive(context, args.id.iter().fold(agent, Agent::with_id).with_options(options)).await
}

/// Starts the servers that the workflow declares, and warns of those that fail.
pub async fn agent(context: &Context, runtime: &Runtime, workflow: &Workflow, launch: &Launch) -> Result<Agent> {
    let agent: Agent = context.unless_stopped(Agent::from_workflow(runtime, workflow, launch)).await??;
    agent.planning().warnings.iter().for_each(|warning| context.screen.note(report::warning(warning)));
    Ok(agent)
}

pub async fn rewind(context: &mut Context, args: &Rewind) -> Result<Exit> {
    let (runtime, options) = prepare(context, &args.run, &args.advance).await?;
    let run = runtime.rewind(&args.run, &args.stage, args.visit.map(usize::from), args.id.clone()).await?;
    drive(context, runtime.load(&run.id).await?.with_options(options)).await
}

/// For the run of a workflow: saves its transcript, and shows that and the tokens. The run is safe even if this fails.
pub async fn wrap_up(context: &Context, run: &Run) -> Option<PathBuf> {
    let screen = &context.screen;
    let saved = context.runtime.as_ref()?.save_transcript(run).await;
    let path = saved.inspect_err(|error| screen.note(report::warning(&error.to_string()))).ok()??;
    if !screen.is_quiet {
        let shown = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(&path);
        let (read, written, total) = (run.usage.input_tokens, run.usage.output_tokens, run.usage.total());
        let summary = format!("\nTokens: {read} in, {written} out, {total} in all\nTranscript: {}", shown.display());
        screen.note(Text::styled(Style::Dim, summary));
    }
    Some(path)
}
