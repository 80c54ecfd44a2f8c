//! Looks at stored runs, with no tool server: `runs`, `show`, `trace` and `replay`.

use anyhow::Result;
use jiff::Timestamp;
use planscript::engine::{Decided, Filter, ShownVariable, Step, StepState};
use planscript::{Run, Variable};
use serde::Serialize;

use crate::Exit;
use crate::args::{Named, Runs, Show};
use crate::context::{Context, Database};
use crate::terminal::text::{brief, count, indent};
use crate::terminal::{Style, Text, report};

/// How much of a value a line of a trace shows.
const WIDTH: usize = 120;

pub async fn runs(context: &mut Context, args: &Runs) -> Result<Exit> {
    let since = args.since.map(|age| Timestamp::now().checked_sub(age).unwrap_or(Timestamp::MIN).as_millisecond());
    let filter = Filter {
        status: args.status,
        text: args.search.clone(),
        since,
        before: args.before,
        limit: args.limit,
        ..Filter::default()
    };
    let page = context.engine(Database::Existing).await?.list(&filter).await?;
    if page.runs.is_empty() && !context.screen.is_json {
        context.screen.note(format!("No runs in {} match.", context.database()));
        return Ok(Exit::Done);
    }
    context.screen.result(&page, || {
        let width = page.runs.iter().map(|run| run.id.chars().count()).fold(3, usize::max);
        let mut text = Text::styled(Style::Dim, format!("{:width$}  {:9}  {:20}  TITLE", "RUN", "STATUS", "CREATED"));
        for run in &page.runs {
            text.line(Text::from(format!("{:width$}  ", run.id)).and(report::status(run.status, 9)));
            text.push(format!("  {}  {}", report::time(run.created_at), brief(&run.title, 60)));
        }
        text
    });
    if let Some(next) = page.next.filter(|_| !context.screen.is_json) {
        context.screen.note(format!("There are more: add --before {next}"));
    }
    Ok(Exit::Done)
}

pub async fn show(context: &mut Context, args: &Show) -> Result<Exit> {
    #[derive(Serialize)]
    struct Document<'a> {
        #[serde(flatten)]
        run: &'a Run,
        #[serde(skip_serializing_if = "Option::is_none")]
        variables: Option<Vec<ShownVariable>>,
    }

    let engine = context.engine(Database::Existing).await?;
    let run = engine.show(&args.run).await?;
    let variables = if args.variables { engine.variables(&args.run).await? } else { Vec::new() };
    let document =
        Document { run: &run, variables: args.variables.then(|| variables.iter().map(Into::into).collect()) };
    context.screen.result(&document, || describe(context, &run, &variables));
    Ok(Exit::Done)
}

fn describe(context: &Context, run: &Run, variables: &[Variable]) -> Text {
    let mut text = Text::default();
    let mut section = |title: &str, body: &str| {
        if !body.trim().is_empty() {
            text.line(Text::styled(Style::Bold, title));
            text.line(indent(body, "  ") + "\n");
        }
    };
    let origin = run.forked_from.as_ref().map(|from| format!(", as a fork of {from}")).unwrap_or_default();
    section("Created", &format!("{}{origin}", report::time(run.created_at)));
    for plan in &run.plans {
        section("Task", plan.task.as_deref().unwrap_or_default());
        section("Plan", plan.explanation.as_deref().unwrap_or_default());
        let lines = (1..).zip(plan.code.lines()).map(|(number, line)| format!("{number:3} | {line}\n"));
        section(&format!("Code ({})", plan.name), &lines.collect::<String>());
    }
    section("Logs", &run.logs.join("\n"));
    section("Variables", &variables.iter().map(|v| format!("{} = {}\n", v.name, v.preview)).collect::<String>());
    section("Output", &report::output(run).unwrap_or_default());
    text.line(report::standing(context, run));
    text
}

pub async fn trace(context: &mut Context, args: &Named) -> Result<Exit> {
    let trace = context.engine(Database::Existing).await?.trace(&args.run).await?;
    context.screen.result(&trace, || {
        let mut text = Text::default();
        trace.steps.iter().for_each(|one| text.line(step(one)));
        for read in &trace.unused_reads {
            let call = format!("{} {}", read.tool, read.args);
            text.line(Text::styled(Style::Dim, format!("   - read early and never used: {}", brief(&call, WIDTH))));
        }
        text.line(Text::styled(Style::Dim, count(trace.steps.len() as u64, "step")));
        text
    });
    Ok(Exit::Done)
}

fn step(step: &Step) -> Text {
    let call = step.tool.as_ref().map_or("timer".into(), |tool| brief(&format!("{tool} {}", step.args), WIDTH));
    let mut facts = vec![report::time(step.made_at)];
    facts.extend(report::on_line(step.line, step.file.as_deref()));
    facts.extend((step.ended_at.is_some() && step.tool.is_some()).then(|| format!("{} ms", step.millis)));
    facts.extend(Some(step.usage.total()).filter(|total| *total > 0).map(|total| count(total, "token")));
    facts.extend(step.early.then(|| "started early".into()));

    let mut text = Text::styled(Style::Bold, format!("{:>4} ", step.id)).and(call);
    text.line(Text::styled(Style::Dim, format!("     {}", facts.join(", "))));
    step.decisions.iter().for_each(|one| text.line(format!("     {}", brief(&decision(one), 2 * WIDTH))));
    text.line("     ");
    text.and(match (&step.error, step.state) {
        (Some(error), _) => Text::styled(Style::Red, brief(&format!("{}: {}", error.name, error.message), WIDTH)),
        (_, StepState::Done | StepState::Failed) => {
            Text::styled(Style::Green, "→ ").and(brief(step.result.as_str(), WIDTH))
        }
        (_, StepState::Waiting) => Text::styled(Style::Yellow, "waiting"),
        (_, StepState::Sent) => Text::styled(Style::Yellow, "sent, with no outcome yet"),
        (_, StepState::Pending) => Text::styled(Style::Yellow, "pending"),
        (_, StepState::Dropped) => Text::styled(Style::Dim, "dropped"),
    })
}

fn decision(Decided { verdict, args, by, reason, at, .. }: &Decided) -> String {
    let part = |lead: &str, text: Option<&str>| text.map(|text| format!("{lead}{text}")).unwrap_or_default();
    let args = part(", with ", args.as_ref().map(|args| args.as_str()));
    format!("{verdict}{} at {}{}{args}", part(" by ", by.as_deref()), report::time(*at), part(": ", reason.as_deref()))
}

pub async fn replay(context: &mut Context, args: &Named) -> Result<Exit> {
    let replay = context.engine(Database::Existing).await?.replay(&args.run).await?;
    context.screen.result(&replay, || {
        let mut text = Text::default();
        replay.differences.iter().for_each(|difference| text.line(report::error(&difference.to_string())));
        let differences = count(replay.differences.len() as u64, "difference");
        text.line(format!("Replayed {}: {differences}", count(replay.calls, "call")));
        text
    });
    Ok(if replay.differences.is_empty() { Exit::Done } else { Exit::Failed })
}
