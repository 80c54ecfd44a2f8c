//! A workflow without running it: `check`, `compile` and `graph`.

use std::path::Path;

use anyhow::{Context as _, Result, bail};
use planscript::Error;
use planscript::workflows::{Problem, Workflow};
use serde_json::{Value, json};

use super::args::{Compile, Drawing, Graph};
use super::project;
use super::test::Suite;
use crate::args::Check;
use crate::context::{Context, Database};
use crate::terminal::text::count;
use crate::terminal::{Text, report};
use crate::{Exit, files};

pub async fn check(context: &mut Context, args: &Check, file: &Path) -> Result<Exit> {
    let inputs = files::inputs(args.setup.input.as_deref())?.unwrap_or_default();
    let found = match Suite::load(file) {
        Ok(None) => context.start(Database::Unused).await?.compile(file, &inputs).map(|workflow| workflow.warnings),
        Ok(Some(suite)) => files::text(&suite.workflow).map(|_| Ok(Vec::new()))?,
        Err(error) => Err(error.downcast()?),
    };
    let found = match found {
        Err(Error::Workflow { refused, .. }) => refused.problems,
        found => found?,
    };
    let (name, errors) = (file.display().to_string(), found.iter().filter(|problem| problem.is_error()).count() as u64);
    context.screen.result(&json!({ "problems": found }), || {
        let mut text = problems(&name, &found);
        text.line(format!("{name}: {}, {}", count(errors, "error"), count(found.len() as u64 - errors, "warning")));
        text
    });
    Ok(if errors == 0 { Exit::Done } else { Exit::Failed })
}

pub async fn compile(context: &mut Context, args: &Compile) -> Result<Exit> {
    let workflow = load(context, &args.file, args.input.as_deref()).await?;
    let Workflow { format, title, description, inputs, models, script, source_map, definition, warnings, .. } =
        &workflow;
    if args.definition {
        return deliver(context, &workflow, args.output.as_deref(), &format!("{definition:#}"), definition);
    }
    let document = json!({
        "format": format, "title": title, "description": description, "inputs": inputs, "models": models,
        "script": script, "sourceMap": source_map, "problems": warnings,
    });
    deliver(context, &workflow, args.output.as_deref(), script, &document)
}

pub async fn graph(context: &mut Context, args: &Graph) -> Result<Exit> {
    let workflow = load(context, &args.file, args.input.as_deref()).await?;
    let graph = &workflow.graph;
    let text = match args.format {
        Drawing::Dot => graph.dot(),
        Drawing::Mermaid => graph.mermaid(),
    };
    let document = json!({ "nodes": graph.nodes, "edges": graph.edges, "text": text });
    deliver(context, &workflow, args.output.as_deref(), &text, &document)
}

/// Each problem with its line. `file` is the one that was compiled.
pub fn problems(file: &str, problems: &[Problem]) -> Text {
    let (mut text, mut sources) = (Text::default(), std::collections::HashMap::new());
    for problem in problems {
        let file = problem.file.as_deref().unwrap_or(file);
        let source = sources.entry(file).or_insert_with(|| files::text(Path::new(file)).unwrap_or_default());
        text.line(if problem.is_error() { report::error(&problem.message) } else { report::warning(&problem.message) });
        text.line(crate::terminal::excerpt(file, source, problem.line, problem.column));
    }
    text
}

/// Shows a workflow's warnings.
pub fn warn(context: &Context, workflow: &Workflow) {
    if let Some(file) = workflow.source_map.files().first().filter(|_| !workflow.warnings.is_empty()) {
        context.screen.note(problems(file, &workflow.warnings));
    }
}

async fn load(context: &mut Context, given: &Path, inputs: Option<&Path>) -> Result<Workflow> {
    let file = project::find(given)?.unwrap_or_else(|| given.into());
    let inputs = files::inputs(inputs)?.unwrap_or_default();
    let workflow = context.start(Database::Unused).await?.compile(file, &inputs)?;
    warn(context, &workflow);
    Ok(workflow)
}

fn deliver(context: &Context, workflow: &Workflow, to: Option<&Path>, text: &str, document: &Value) -> Result<Exit> {
    if let Some(path) = to {
        save(path, text, workflow.source_map.files())?;
    }
    match to {
        _ if context.screen.is_json => context.screen.json(document),
        Some(_) => {}
        None => context.screen.data(text.trim_end()),
    }
    Ok(Exit::Done)
}

/// Writes what was made from `sources`, and never over one of them.
pub fn save(path: &Path, text: &str, sources: &[impl AsRef<Path>]) -> Result<()> {
    let real = path.canonicalize().ok();
    if real.is_some() && sources.iter().any(|source| source.as_ref().canonicalize().ok() == real) {
        bail!("{} is one of the files that were read; choose another --output", path.display());
    }
    std::fs::write(path, format!("{}\n", text.trim_end())).with_context(|| format!("cannot write {}", path.display()))
}
