//! Has a model write an agent's first plan, or its next.

use jiff::Timestamp;
use jiff::tz::TimeZoneDatabase;
use schemars::JsonSchema;

use super::history::Past;
use super::{Agent, Next, output_schema};
use crate::engine::{self, NewRun, Plan};
use crate::planner::{self, Environment, History, Planner};
use crate::{Error, Model, PlanEvent, Result, Run, Runtime, Schema, Status, Task};

/// What planning has taken.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Planning {
    /// Requests to the model.
    pub requests: usize,
    /// Replies that were sent back to it.
    pub repairs: usize,
    /// What a person should know: the checker's warnings, tools left out, a prompt that the server cut short.
    pub warnings: Vec<String>,
}

/// Has `model` write a plan for a task, and repair it until it passes the checker. Nothing is run or stored.
pub async fn infer_agent<T: JsonSchema>(runtime: &Runtime, model: &Model, task: impl Into<Task>) -> Result<Agent<T>> {
    let Task { text, inputs, output, listener } = task.into();
    let inputs = inputs.unwrap_or_default();
    let mut agent = Agent { model: Some(model.clone()), listener, ..Agent::blank(runtime, engine::new_run_id()) };
    let output = output.or_else(output_schema::<T>);
    let plan = agent.write(model, text, output, runtime.environment(&inputs)?, None).await?;
    agent.next = Some(Next::Start(Box::new(NewRun { plan, inputs: inputs.into(), ..runtime.template.clone() })));
    Ok(agent)
}

/// Has `model` plan a further step of a run that has completed or failed. The step can use the run's variables.
///
/// The model is told their names and shapes, the effects that have happened, and where the run failed. The agent that
/// this gives is of the same run, and takes over this one's options.
pub async fn chain_agent<T: JsonSchema, Earlier>(
    earlier: &Agent<Earlier>,
    model: &Model,
    task: impl Into<Task>,
) -> Result<Agent<T>> {
    let Task { text, inputs, output, listener } = task.into();
    if inputs.is_some() {
        return Err(Error::Invalid("a follow-up takes no inputs: it has the variables of the steps before it".into()));
    }
    let run = earlier.runtime.engine().show(&earlier.id).await?;
    if !matches!(run.status, Status::Completed | Status::Failed) && !run.needs_plan {
        return Err(engine::Error::NotFinished { run: run.id, status: run.status }.into());
    }
    let (listener, options) = (listener.or_else(|| earlier.listener.clone()), earlier.options.clone());
    let mut agent =
        Agent { model: Some(model.clone()), listener, options, ..Agent::blank(&earlier.runtime, run.id.clone()) };
    agent.next = Some(agent.write_next(model, text, output.or_else(output_schema::<T>), &run).await?);
    agent.run = Some(run);
    Ok(agent)
}

impl<T> Agent<T> {
    /// Plans the task of a look again, now that the shapes of its results are known.
    pub(super) async fn write_after_look(&mut self, run: &Run) -> Result<Next> {
        let model = self.model.clone().map_or_else(|| self.runtime.models.chat(run.model.as_deref()), Ok)?;
        let look = run.plan().cloned().unwrap_or_default();
        self.write_next(&model, look.task.unwrap_or_default(), look.output_schema, run).await
    }

    async fn write_next(&mut self, model: &Model, text: String, output: Option<Schema>, run: &Run) -> Result<Next> {
        let Past { history, catalog } = Past::of(self.runtime.engine(), run).await?;
        let effects = history.effects.clone();
        let environment =
            Environment { max_bytes: self.runtime.template.limits.source_bytes, ..Environment::new(catalog) };
        let mut plan = self.write(model, text, output, environment, Some(history)).await?;
        plan.name = format!("step {}", run.plans.iter().filter(|plan| !Past::is_prelude(plan)).count() + 1);
        let prelude = Past::prelude(&effects, &plan).map(Box::new);
        Ok(Next::FollowUp { plan: Box::new(plan), prelude, after: run.plans.len() })
    }

    async fn write(
        &mut self,
        model: &Model,
        text: String,
        output_schema: Option<Schema>,
        environment: Environment,
        history: Option<History>,
    ) -> Result<Plan> {
        if text.trim().is_empty() {
            return Err(Error::Invalid("the task is empty: say what is to be done".into()));
        }
        let time_zone = self.runtime.template.time_zone.clone();
        let zone = TimeZoneDatabase::bundled().get(&time_zone).map_err(|_| {
            Error::Invalid(format!("there is no time zone {time_zone:?}: use an IANA name, such as Europe/Berlin"))
        })?;
        let environment = Environment { output: output_schema.as_ref().map(Schema::to_type), ..environment };
        let task =
            planner::Task { text, environment, today: zone.to_datetime(Timestamp::now()).date(), time_zone, history };

        let planner = Planner::new(model.clone(), self.runtime.planning.clone());
        let plan = match &self.listener {
            Some(listen) => {
                let plan = planner.stream(&task, |event| listen(PlanEvent::Writing(event))).await?;
                listen(PlanEvent::Ready(&plan));
                plan
            }
            None => planner.plan(&task).await?,
        };
        self.planning.requests += plan.requests;
        self.planning.repairs += plan.repairs;
        self.planning.warnings.extend(plan.warnings);
        Ok(Plan {
            task: Some(task.text),
            explanation: Some(plan.explanation),
            output_schema,
            usage: plan.usage,
            is_look: plan.continues,
            ..Plan::new("plan", plan.code)
        })
    }
}
