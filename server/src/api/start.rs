//! New runs and new steps.

use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use planscript::engine::{self, Json};
use planscript::workflows::{Launch, access_of};
use planscript::{Agent, Run, Schema, StoreError, Task, chain_agent, infer_agent};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::extract::{self, Body, Call, Named, Patience};
use crate::Scope;
use crate::app::App;
use crate::guard::Caller;
use crate::refusal::{Refusal, Result};

pub(super) const KEY: &str = "Idempotency-Key";
const MAX_KEY_CHARS: usize = 255;
const TITLE_CHARS: usize = 100;

type Answer = Result<(StatusCode, axum::Json<Run>)>;

/// Exactly one of `task`, `code` and `workflow`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(extend("oneOf" = one_of(&["task", "code", "workflow"])))]
pub(crate) struct Start {
    /// What is to be done, in plain language. A model writes the plan.
    pub task: Option<String>,
    /// A script.
    #[schemars(example = &"return 6 * 7")]
    pub code: Option<String>,
    /// What a script does, for lists and for whoever must approve its calls.
    #[serde(skip_serializing)]
    pub description: Option<String>,
    /// The file or name of one of the served workflows.
    pub workflow: Option<String>,
    /// Each key becomes a top-level variable, or an input of the workflow.
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    pub inputs: Option<Json>,
    /// As `provider:model`. It replaces every model that the run names.
    pub model: Option<String>,
    /// A JSON Schema that the output must fit.
    pub output_schema: Option<Value>,
    /// The new run's id. It is made up if there is none, and cannot go with an `Idempotency-Key`.
    pub id: Option<String>,
}

/// Exactly one of `task` and `code`. The step sees the top-level variables of those before it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(extend("oneOf" = one_of(&["task", "code"])))]
pub(super) struct FollowUp {
    task: Option<String>,
    code: Option<String>,
    /// A JSON Schema that the output must fit.
    output_schema: Option<Value>,
}

/// Every effect of the new run asks for approval.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Fork {
    /// The step of the trace that is done anew.
    step: Call,
    /// What the step gives instead of being done. It needs the scope `approve`.
    #[serde(default, deserialize_with = "extract::given", skip_serializing_if = "Option::is_none")]
    result: Option<Json>,
    /// The new run's id.
    id: Option<String>,
}

/// What tells a repeat of a request from another that has the same key.
struct Mark {
    key: String,
    body: String,
}

pub(super) async fn create(
    State(app): State<App>,
    caller: Caller,
    Patience(patience): Patience,
    headers: HeaderMap,
    Body(start): Body<Start>,
) -> Answer {
    let (id, is_new) = begin(&app, &caller.name, extract::header(&headers, KEY)?, start).await?;
    answer(&app, &id, is_new, patience).await
}

/// Stores a run and has it advanced. Gives its id, and whether it is new.
pub(crate) async fn begin(app: &App, by: &str, key: Option<&str>, start: Start) -> Result<(String, bool)> {
    let mark = Mark::of(by, key, &start)?;
    let wanted = match (&mark, &start.id) {
        (Some(_), Some(_)) => return Err(Refusal::unusable(format!("give an `id` or an {KEY}, not both")).at("id")),
        (Some(mark), None) => Some(mark.key.clone()),
        (None, id) => id.clone().map(engine::check_run_id).transpose().map_err(|e| Refusal::from(e).at("id"))?,
    };
    let id = wanted.clone().unwrap_or_else(engine::new_run_id);
    let _turn = app.requests.take(&id).await;
    let is_repeat = async || match (app.engine().show(&id).await, &mark) {
        (Err(engine::Error::UnknownRun(_)), _) => Ok(false),
        (Ok(run), Some(mark)) if mark.is_in(&run)? => Ok(true),
        (Ok(_), _) => Err(Refusal::from(engine::Error::from(StoreError::Exists(id.clone())))),
        (Err(error), _) => Err(error.into()),
    };
    if wanted.is_some() && is_repeat().await? {
        return Ok((id, false));
    }
    let room = app.room_for_run()?;
    let agent = app.stop.run_until_cancelled(first_plan(app, start)).await.ok_or_else(Refusal::stopping)??;
    match app.launch(agent.with_id(&id).asked_by(by, mark.as_ref().map(Mark::text)), room).await {
        // Another server had the same request.
        Err(_) if mark.is_some() && is_repeat().await? => Ok((id, false)),
        launched => launched.map(|()| (id, true)),
    }
}

/// Whether this key has started a run.
pub(crate) async fn is_used(app: &App, by: &str, key: Option<&str>) -> Result<bool> {
    let Some(mark) = Mark::of(by, key, &())? else { return Ok(false) };
    Ok(app.engine().show(&mark.key).await.is_ok())
}

async fn first_plan(app: &App, start: Start) -> Result<Agent> {
    let Start { task, code, description, workflow, inputs, model, output_schema, .. } = start;
    let (runtime, inputs, schema) = (&app.runtime, extract::inputs(inputs.as_ref())?, schema(output_schema)?);
    let chat = || runtime.available_models().chat(model.as_deref()).map_err(|error| Refusal::from(error).at("model"));
    if model.is_some() {
        chat()?;
    }
    let agent = match (task, code, workflow) {
        (Some(task), None, None) => infer_agent(runtime, &chat()?, task_of(task, &schema).inputs(inputs)).await?,
        (None, Some(code), None) => {
            Agent::from_code(runtime, &code).with_inputs(inputs).with_title(description.unwrap_or_else(|| title(&code)))
        }
        (None, None, Some(file)) => {
            let launch = Launch { inputs, model: model.clone(), ..Launch::default() };
            let prepared = app.blocking(move |app| app.folder.prepare(&app.runtime, &file, launch)).await;
            let (workflow, launch) = prepared.map_err(|refusal| refusal.at("workflow"))?;
            Agent::from_workflow(runtime, &workflow, &launch).await?.with_title(workflow.title)
        }
        _ => return Err(Refusal::bad("give exactly one of `task`, `code` and `workflow`")),
    };
    agent.planning().warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    Ok(model.into_iter().fold(schema.into_iter().fold(agent, Agent::with_output_schema), Agent::with_model_name))
}

pub(super) async fn follow_up(
    State(app): State<App>,
    caller: Caller,
    Named(id): Named,
    Patience(patience): Patience,
    headers: HeaderMap,
    Body(step): Body<FollowUp>,
) -> Answer {
    let mark = Mark::of(&caller.name, extract::header(&headers, KEY)?, &step)?;
    let turn = app.requests.take(&id).await;
    let is_in = |run: &Run| mark.as_ref().map_or(Ok(false), |mark| mark.is_in(run));
    let earlier: Agent = app.runtime.load(&id).await?;
    let mut is_new = !earlier.run().map_or(Ok(false), is_in)?;
    if is_new {
        let room = app.room_for_run()?;
        let launched = async {
            let agent = app.stop.run_until_cancelled(next_plan(&app, earlier, step)).await;
            let agent = agent.ok_or_else(Refusal::stopping)??;
            app.launch(agent.asked_by(&caller.name, mark.as_ref().map(Mark::text)), room).await
        };
        match launched.await {
            // Another server had the same request.
            Err(_) if is_in(&app.show(&id).await?)? => is_new = false,
            launched => launched?,
        }
    }
    drop(turn);
    answer(&app, &id, is_new, patience).await
}

async fn next_plan(app: &App, earlier: Agent, FollowUp { task, code, output_schema }: FollowUp) -> Result<Agent> {
    let (run, schema) = (earlier.run(), schema(output_schema)?);
    if run.and_then(|run| access_of(run.plans.first()?)).is_some() {
        return Err(Refusal::forbidden(
            "this run has the files and servers of a workflow, which a request's own script may not use",
        ));
    }
    match (task, code) {
        (Some(task), None) => {
            let model = app.runtime.available_models().chat(run.and_then(|run| run.model.as_deref()))?;
            let agent: Agent = chain_agent(&earlier, &model, task_of(task, &schema)).await?;
            // Another server may have added a step for this same request since it was looked for.
            let plans = |agent: &Agent| agent.run().map(|run| run.plans.len());
            let overtaken = || engine::Error::Overtaken(earlier.id().into()).into();
            if plans(&agent) == plans(&earlier) { Ok(agent) } else { Err(overtaken()) }
        }
        (None, Some(code)) => Ok(schema.into_iter().fold(earlier.then_code(code), Agent::with_output_schema)),
        _ => Err(Refusal::bad("give exactly one of `task` and `code`")),
    }
}

pub(super) async fn fork(
    State(app): State<App>,
    caller: Caller,
    Named(id): Named,
    Patience(patience): Patience,
    Body(Fork { step, result, id: new_id }): Body<Fork>,
) -> Answer {
    if result.is_some() {
        // It could stand for an answer, or for the outcome of a call that nobody approved.
        caller.require(Scope::Approve).map_err(|refusal| refusal.at("result"))?;
        if app.show(&id).await?.plans.first().and_then(access_of).is_some_and(|access| access.fence.is_none()) {
            let problem = "this run was not started through the server and can read files that are not served, so a \
                           request may not change its results";
            return Err(Refusal::forbidden(problem).at("result"));
        }
    }
    let fork = engine::Fork { step: step.0, result: result.map(|json| json.to_string()), id: new_id };
    let run = app.engine().fork(&id, fork).await?;
    answer(&app, &run.id, true, patience).await
}

async fn answer(app: &App, id: &str, is_new: bool, patience: Duration) -> Answer {
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, axum::Json(app.settled(id, patience).await?)))
}

/// A script's first line, which is often a comment.
fn title(code: &str) -> String {
    let mut lines = code.lines().map(|line| line.trim().trim_start_matches(['/', '*']).trim());
    lines.find(|line| !line.is_empty()).unwrap_or("script").chars().take(TITLE_CHARS).collect()
}

fn task_of(text: String, schema: &Option<Schema>) -> Task {
    schema.iter().cloned().fold(Task::new(text), Task::output_schema)
}

fn schema(json: Option<Value>) -> Result<Option<Schema>> {
    let refuse = |problem| Refusal::unusable(format!("`outputSchema` is not a JSON Schema: {problem}"));
    let schema = json.map(Schema::new);
    schema.iter().try_for_each(Schema::check).map_err(|problem| refuse(problem).at("outputSchema"))?;
    Ok(schema)
}

fn one_of(fields: &[&str]) -> Value {
    fields.iter().map(|name| json!({ "required": [name], "properties": { *name: { "type": "string" } } })).collect()
}

impl Mark {
    fn of(by: &str, key: Option<&str>, body: &impl Serialize) -> Result<Option<Self>> {
        let Some(key) = key else { return Ok(None) };
        if key.is_empty() || key.len() > MAX_KEY_CHARS {
            return Err(Refusal::bad(format!("an {KEY} has 1 to {MAX_KEY_CHARS} characters")).at(KEY));
        }
        let digest = |text: String| Sha256::digest(text)[..12].iter().map(|byte| format!("{byte:02x}")).collect();
        let body = serde_json::to_string(body).map_err(engine::Error::from)?;
        Ok(Some(Self { key: digest(format!("{by}\n{key}")), body: digest(body) }))
    }

    fn text(&self) -> String {
        format!("{}.{}", self.key, self.body)
    }

    /// Whether one of the run's plans came from this request.
    fn is_in(&self, run: &Run) -> Result<bool> {
        let mut marks = run.plans.iter().filter_map(|plan| plan.request.as_ref()?.split_once('.'));
        match marks.find(|(key, _)| *key == self.key) {
            Some((_, body)) if body != self.body => {
                let problem = format!("this {KEY} was used with another body, for run `{}`", run.id);
                Err(Refusal::conflict("KeyReused", problem).at(KEY))
            }
            found => Ok(found.is_some()),
        }
    }
}
