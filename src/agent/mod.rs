//! An agent: one run, from its plan to its typed output.

mod execute;
mod history;
mod infer;
#[cfg(feature = "workflows")]
mod workflow;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

#[cfg(feature = "workflows")]
pub(crate) use execute::output;
pub use execute::{Outcome, execute_agent};
pub use infer::{Planning, chain_agent, infer_agent};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::engine::{self, NewRun, Plan};
use crate::models::Usage;
use crate::task::PlanListener;
use crate::tools::Type;
use crate::{
    CallId, Decision, Error, Inputs, Model, Options, PlanEvent, Result, Run, Runtime, Schema, Variable, Waiting,
};

/// A plan and its run, with an output of type `T`.
///
/// Nothing is stored until it is first [executed](execute_agent). From then on it is only a view of the stored run,
/// and can be dropped at any time.
pub struct Agent<T = Value> {
    runtime: Runtime,
    id: String,
    /// As last seen.
    run: Option<Run>,
    next: Option<Next>,
    options: Options,
    model: Option<Model>,
    listener: Option<PlanListener>,
    planning: Planning,
    output: PhantomData<fn() -> T>,
}

/// A plan that has yet to be stored.
enum Next {
    Start(Box<NewRun>),
    FollowUp {
        plan: Box<Plan>,
        /// Declares a variable that the plan uses.
        prelude: Option<Box<Plan>>,
        /// How many plans the run had when this one was written.
        after: usize,
    },
}

impl<T: JsonSchema> Agent<T> {
    /// An agent that runs this script, with no model. See also [`Runtime::check`].
    pub fn from_code(runtime: &Runtime, code: impl Into<String>) -> Self {
        Self::from_file(runtime, "plan", code)
    }

    /// Like [`from_code`](Self::from_code), for the text of a file. Errors use its name.
    pub fn from_file(runtime: &Runtime, name: impl Into<String>, code: impl Into<String>) -> Self {
        let plan = Plan { output_schema: output_schema::<T>(), ..Plan::new(name, code) };
        let next = Next::Start(Box::new(NewRun { plan, ..runtime.template.clone() }));
        Self { next: Some(next), ..Self::blank(runtime, engine::new_run_id()) }
    }
}

/// Settings. The first three count only for a run that has yet to start.
impl<T> Agent<T> {
    /// Names the run. Starting fails if the name is taken, so it can guard against doing a job twice.
    pub fn with_id(mut self, id: impl Into<String>) -> Self {
        if self.new_run().is_some() {
            self.id = id.into();
        }
        self
    }

    /// Gives the script these variables. For a model to know of them, put them in its [`Task`](crate::Task).
    pub fn with_inputs(mut self, inputs: Inputs) -> Self {
        if let Some(run) = self.new_run() {
            run.inputs = inputs.into();
        }
        self
    }

    /// Has the run's tools use the chat model of this name in place of any other. The run remembers it.
    pub fn with_model_name(mut self, name: impl Into<String>) -> Self {
        if let Some(run) = self.new_run() {
            run.model = Some(name.into());
        }
        self
    }

    /// Records with the plan that has yet to be stored who asked for it, and the host's mark of their request.
    pub fn asked_by(mut self, who: impl Into<String>, request: Option<String>) -> Self {
        if let Some(plan) = self.next.as_mut().map(Next::plan_mut) {
            (plan.by, plan.request) = (Some(who.into()), request);
        }
        self
    }

    /// Sets what lists call a run that has yet to start.
    pub fn with_title(mut self, title: impl Into<String>) -> Self {
        if let Some(run) = self.new_run() {
            run.plan.title = Some(title.into());
        }
        self
    }

    /// Asks the plan that has yet to be stored for an output that fits this schema.
    pub fn with_output_schema(mut self, schema: Schema) -> Self {
        if let Some(plan) = self.next.as_mut().map(Next::plan_mut) {
            plan.output_schema = Some(schema);
        }
        self
    }

    /// Makes this script the next step of the stored run, as it was last seen.
    pub fn then_code(self, code: impl Into<String>) -> Self {
        let Some(after) = self.run.as_ref().map(|run| run.plans.len()) else { return self };
        let plan = Box::new(Plan::new(format!("step {}", after + 1), code));
        Self { next: Some(Next::FollowUp { plan, prelude: None, after }), ..self }
    }

    /// Sets how it is executed: listeners, approvals on the spot, stepping, stopping.
    pub fn with_options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Streams the planning of a step that follows a look. See [`Task::on_planning`](crate::Task::on_planning).
    pub fn on_planning(self, listen: impl Fn(PlanEvent<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listen)), ..self }
    }
}

/// What it is and where it stands.
impl<T> Agent<T> {
    /// What [`Runtime::load`] finds it by.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The latest plan in plain language. Empty for a script that no model wrote.
    pub fn explanation(&self) -> &str {
        self.plan().and_then(|plan| plan.explanation.as_deref()).unwrap_or_default()
    }

    /// The latest plan's script.
    pub fn code(&self) -> &str {
        self.plan().map_or("", |plan| &plan.code)
    }

    /// The names of the tools that the latest plan can call and that are not read-only.
    pub fn effects(&self) -> Vec<String> {
        let report = self.plan().and_then(|plan| self.runtime.check(&plan.name, &plan.code, &Inputs::default()).ok());
        report.into_iter().flat_map(|report| report.effects).map(|effect| effect.tool).collect()
    }

    /// The tokens spent so far, on planning and by tools.
    pub fn usage(&self) -> Usage {
        let mut usage = self.run.as_ref().map(|run| run.usage).unwrap_or_default();
        usage += self.next.as_ref().map(|next| next.plan().usage).unwrap_or_default();
        usage
    }

    /// What the plans that this agent asked for have taken.
    pub fn planning(&self) -> &Planning {
        &self.planning
    }

    /// The run as last seen, with its status, logs and error. `None` before it has started.
    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    /// The calls that waited when the run was last seen.
    pub fn waiting(&self) -> &[Waiting] {
        self.run.as_ref().map_or(&[], |run| &run.waiting)
    }

    /// Reads the stored run again, which another process may have advanced.
    pub async fn refresh(&mut self) -> Result<&Run> {
        Ok(self.run.insert(self.runtime.engine().show(&self.id).await?))
    }

    /// The top-level variables of the stored run, also after it has ended.
    pub async fn variables(&self) -> Result<Vec<Variable>> {
        Ok(self.runtime.engine().variables(&self.id).await?)
    }

    /// One top-level variable as a Rust value. `None` if it is not set, or has no JSON form.
    pub async fn variable<V: DeserializeOwned>(&self, name: &str) -> Result<Option<V>> {
        let json = self.variables().await?.into_iter().find(|variable| variable.name == name).and_then(|v| v.json);
        let value = json.map(|json| serde_json::from_str(&json)).transpose();
        value.map_err(|error| Error::Invalid(format!("the variable `{name}` is of another type: {error}")))
    }
}

/// Decisions. Each is stored at once, and acted on when the run is next executed, here or by a worker.
impl<T> Agent<T> {
    /// Lets a waiting call be sent, as it was shown.
    pub async fn approve(&mut self, call: CallId) -> Result<()> {
        self.decide(&Decision::approve().call(call)).await
    }

    /// Makes a waiting call throw `ApprovalDenied`, with this reason.
    pub async fn deny(&mut self, call: CallId, reason: impl Into<String>) -> Result<()> {
        self.decide(&Decision::deny().call(call).because(reason)).await
    }

    /// Gives a waiting call its result: the answer to a question, or the outcome of an effect in doubt.
    pub async fn answer(&mut self, call: CallId, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.decide(&Decision::answer(to_json(value)?).call(call)).await
    }

    /// Records any decision, such as one with edited arguments or the name of who made it.
    pub async fn decide(&mut self, decision: &Decision) -> Result<()> {
        self.run = Some(self.runtime.engine().decide(&self.id, decision).await?);
        Ok(())
    }

    /// Sends an event, which is kept until the script waits for its name.
    pub async fn send_event(&mut self, name: &str, payload: &(impl Serialize + ?Sized)) -> Result<()> {
        self.run = Some(self.runtime.engine().send_event(&self.id, name, &to_json(payload)?).await?);
        Ok(())
    }

    /// Ends the run for good.
    pub async fn cancel(&mut self) -> Result<()> {
        self.run = Some(self.runtime.engine().cancel(&self.id, None, None).await?);
        Ok(())
    }
}

impl<T> Agent<T> {
    pub(crate) fn stored(runtime: &Runtime, run: Run) -> Self {
        let id = run.id.clone();
        Self { run: Some(run), ..Self::blank(runtime, id) }
    }

    fn blank(runtime: &Runtime, id: String) -> Self {
        let (run, next, options, model, listener, planning, output) = Default::default();
        Self { runtime: runtime.clone(), id, run, next, options, model, listener, planning, output }
    }

    fn plan(&self) -> Option<&Plan> {
        self.next.as_ref().map(Next::plan).or_else(|| self.run.as_ref()?.plan())
    }

    fn new_run(&mut self) -> Option<&mut NewRun> {
        if let Some(Next::Start(run)) = &mut self.next { Some(run) } else { None }
    }
}

impl<T> fmt::Debug for Agent<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = self.run.as_ref().map(|run| run.status);
        f.debug_struct("Agent").field("id", &self.id).field("status", &status).finish_non_exhaustive()
    }
}

impl Next {
    fn plan(&self) -> &Plan {
        match self {
            Self::Start(run) => &run.plan,
            Self::FollowUp { plan, .. } => plan,
        }
    }

    fn plan_mut(&mut self) -> &mut Plan {
        match self {
            Self::Start(run) => &mut run.plan,
            Self::FollowUp { plan, .. } => plan,
        }
    }
}

/// `None` if any output will do.
fn output_schema<T: JsonSchema>() -> Option<Schema> {
    Some(Schema::read_by::<T>()).filter(|schema| schema.to_type() != Type::Unknown)
}

fn to_json(value: &(impl Serialize + ?Sized)) -> Result<String> {
    serde_json::to_string(value).map_err(|error| Error::Invalid(format!("the value has no JSON form: {error}")))
}
