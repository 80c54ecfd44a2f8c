//! `eval`: how well a model does tasks with known answers, by planning and by a plain tool-calling loop.

mod shop;
mod tool_loop;

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, bail};
use futures::future::BoxFuture;
use planscript::models::{ModelError, OnDelta, Provider, Reply, Request};
use planscript::{Agent, Model, Outcome, Runtime, Task, ToolSet, execute_agent, infer_agent, planner};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Exit;
use crate::args::Eval;
use crate::context::Context;
use crate::terminal::text::brief;
use crate::terminal::{Style, Text};

#[derive(Deserialize)]
struct Tasks {
    tasks: Vec<Known>,
}

/// A task and what must come of it.
#[derive(Deserialize)]
struct Known {
    name: String,
    text: String,
    answer: Value,
    #[serde(default)]
    changes: Vec<String>,
}

/// How one task went, done one way.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trial {
    task: String,
    /// It was solved with no reply sent back for a mistake.
    first_try: bool,
    /// The answer is right, and so are the changes.
    solved: bool,
    requests: u64,
    tokens: u64,
    problem: Option<String>,
}

/// What a way of working came to.
struct Attempt {
    answer: Result<Value, String>,
    mistakes: usize,
}

pub async fn evaluate(context: &Context, args: &Eval) -> Result<Exit> {
    let model = context.config.models().chat(args.model.as_deref())?;
    let Tasks { mut tasks } = toml::from_str(include_str!("tasks.toml"))?;
    if let Some(name) = args.only.iter().find(|name| !tasks.iter().any(|task| task.name == **name)) {
        let names: Vec<_> = tasks.iter().map(|task| task.name.as_str()).collect();
        bail!("there is no task {name:?}; there are {}", names.join(", "));
    }
    tasks.retain(|task| args.only.is_empty() || args.only.contains(&task.name));

    let (mut plans, mut loops) = (Vec::new(), Vec::new());
    for task in &tasks {
        let settings = context.config.planner.clone();
        plans.push(
            task.try_with(context, "plan", &model, async |model, tools| by_plan(task, model, tools, settings).await)
                .await?,
        );
        if !args.no_loop {
            let by_loop =
                async |model: &Model, tools| tool_loop::attempt(&task.text, task.schema(), model, tools).await;
            loops.push(task.try_with(context, "loop", &model, by_loop).await?);
        }
    }
    let ways = [("plan", &plans), ("loop", &loops)].into_iter().filter(|(_, trials)| !trials.is_empty());
    let mut document = json!({ "model": model.name() });
    let mut table = Text::styled(Style::Bold, format!("{}, {} tasks", model.name(), tasks.len()));
    table.line("      first try  after repair  requests    tokens");
    for (way, trials) in ways {
        let sum = |of: fn(&Trial) -> u64| trials.iter().map(of).sum::<u64>();
        let (first_try, solved) = (sum(|trial| trial.first_try.into()), sum(|trial| trial.solved.into()));
        let (requests, tokens) = (sum(|trial| trial.requests), sum(|trial| trial.tokens));
        table.line(format!("{way}  {first_try:9}  {solved:12}  {requests:8}  {tokens:8}"));
        document[way] = json!({ "firstTry": first_try, "solved": solved, "requests": requests, "tokens": tokens, "trials": trials });
    }
    context.screen.result(&document, || table);
    Ok(Exit::Done)
}

impl Known {
    fn schema(&self) -> Value {
        match self.answer {
            Value::Number(_) => json!({ "type": "number" }),
            Value::String(_) => json!({ "type": "string" }),
            _ => json!({ "type": "array", "items": { "type": "string" } }),
        }
    }

    /// Does the task in a fresh shop. A model that cannot be asked is an error, not a score.
    async fn try_with(
        &self,
        context: &Context,
        way: &str,
        model: &Model,
        attempt: impl AsyncFnOnce(&Model, ToolSet) -> Attempt,
    ) -> Result<Trial> {
        context.screen.status(&format!("{} by {way}", self.name));
        let (changes, meter) = (shop::Changes::default(), Arc::new(Mutex::new(Meter::default())));
        let metered = Model::new(model.name(), Metered(model.clone(), meter.clone()));
        let Attempt { answer, mistakes } = attempt(&metered, shop::tools(&changes)).await;
        let Meter { requests, tokens, outage } = meter.lock().unwrap_or_else(PoisonError::into_inner).clone();
        outage.map_or(Ok(()), Err)?;

        let is_right =
            |answer: &Value| *answer == self.answer || answer.as_f64().is_some_and(|n| self.answer.as_f64() == Some(n));
        let problem = match answer {
            Err(problem) => Some(problem),
            Ok(answer) if !is_right(&answer) => Some(format!("it answered {answer}, not {}", self.answer)),
            Ok(_) => Some(changes.sorted())
                .filter(|made| *made != self.changes)
                .map(|made| format!("it made the changes {made:?}")),
        };
        if !context.screen.is_quiet {
            context.screen.note(format!(
                "{} by {way}: {}",
                self.name,
                brief(problem.as_deref().unwrap_or("solved"), 160)
            ));
        }
        let solved = problem.is_none();
        Ok(Trial { task: self.name.clone(), first_try: solved && mistakes == 0, solved, requests, tokens, problem })
    }
}

async fn by_plan(task: &Known, model: &Model, tools: ToolSet, settings: planner::Settings) -> Attempt {
    let runtime = Runtime::in_memory().tools("shop", tools).planning(settings);
    let mut agent: Agent = match infer_agent(&runtime, model, Task::new(&task.text).output_schema(task.schema())).await
    {
        Ok(agent) => agent,
        Err(error) => return Attempt { answer: Err(error.to_string()), mistakes: 0 },
    };
    let answer = match execute_agent(&mut agent).await {
        Ok(Outcome::Completed(answer)) => Ok(answer),
        Ok(Outcome::Failed(error)) => Err(format!("{}: {}", error.name, error.message)),
        Ok(_) => Err("the plan did not finish".into()),
        Err(error) => Err(error.to_string()),
    };
    Attempt { answer, mistakes: agent.planning().repairs }
}

#[derive(Clone, Default)]
struct Meter {
    requests: u64,
    tokens: u64,
    /// A failure that says nothing of the model's skill.
    outage: Option<ModelError>,
}

/// Counts for both ways of working alike.
struct Metered(Model, Arc<Mutex<Meter>>);

impl Provider for Metered {
    fn generate<'a>(
        &'a self,
        request: &'a Request,
        _: Option<OnDelta<'a>>,
    ) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(async move {
            let reply = self.0.generate(request).await;
            let mut meter = self.1.lock().unwrap_or_else(PoisonError::into_inner);
            meter.requests += 1;
            match &reply {
                Ok(reply) => meter.tokens += reply.usage.total(),
                // A conversation that outgrows the model's window is a failure of the way of working.
                Err(ModelError::Refused { status: 400 | 413, .. }) if meter.requests > 1 => {}
                Err(error) => meter.outage = Some(error.clone()),
            }
            reply
        })
    }
}
