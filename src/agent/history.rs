//! Turns a stored run into what the planner is told of it.

use planscript_interpreter::{Failure, Position, StackFrame};

use crate::engine::{self, Engine, Frame, Plan, StepState};
use crate::planner::{EFFECTS_VARIABLE, EffectOutcome, History, PastEffect, Step};
use crate::tools::Catalog;
use crate::{Result, Run, RunError, Variable, WaitKind};

const PRELUDE: &str = "earlier effects";
const EFFECTS_SHAPE: &str = "{ tool: string; args: unknown; outcome: string }[]";

/// What a follow-up builds on.
pub(super) struct Past {
    pub history: History,
    pub catalog: Catalog,
}

impl Past {
    pub async fn of(engine: &Engine, run: &Run) -> Result<Self> {
        let (catalog, trace) = (engine.catalog(&run.id).await?, engine.trace(&run.id).await?);
        let specs = catalog.unfolded().into_iter().map(|(spec, _)| spec).filter(|spec| spec.is_effect());
        let changing: std::collections::HashSet<_> = specs.map(|spec| spec.name()).collect();
        let steps =
            trace.steps.into_iter().filter(|step| step.tool.as_ref().is_some_and(|name| changing.contains(name)));
        let effects: Vec<_> = steps.filter_map(effect).collect();

        // The variable is only promised here, so that planning leaves the run as it is.
        let mut variables = engine.variables(&run.id).await?;
        if !effects.is_empty() {
            variables.retain(|variable| variable.name != EFFECTS_VARIABLE);
            let (name, shape) = (EFFECTS_VARIABLE.into(), EFFECTS_SHAPE.into());
            variables.push(Variable { name, json: None, preview: "the effects so far".into(), shape });
        }
        let steps = run.plans.iter().map(|plan| match plan {
            plan if Self::is_prelude(plan) => Step::default(),
            plan => Step { task: plan.task.clone().unwrap_or_default(), code: plan.code.clone() },
        });
        let history = History { steps: steps.collect(), variables, effects, failure: run.error.as_ref().map(failure) };
        Ok(Self { history, catalog })
    }

    /// The script that declares the promised variable, if `plan` uses it. As a look, it cannot complete the run.
    pub fn prelude(effects: &[PastEffect], plan: &Plan) -> Option<Plan> {
        (!effects.is_empty() && plan.code.contains(EFFECTS_VARIABLE)).then(|| Plan {
            task: plan.task.clone(),
            output_schema: plan.output_schema.clone(),
            is_look: true,
            ..Plan::new(PRELUDE, History::effects_unit(effects).source)
        })
    }

    pub fn is_prelude(plan: &Plan) -> bool {
        plan.is_look && plan.name == PRELUDE
    }
}

/// `None` for a call that was never sent or refused.
fn effect(step: engine::Step) -> Option<PastEffect> {
    let is_denied = step.error.as_ref().is_some_and(|error| error.name == "ApprovalDenied");
    let was_in_doubt = step.decisions.iter().any(|decision| decision.on == Some(WaitKind::InDoubt));
    let outcome = match step.state {
        StepState::Done => EffectOutcome::Done,
        _ if was_in_doubt => EffectOutcome::InDoubt,
        StepState::Failed if is_denied => EffectOutcome::Denied,
        StepState::Failed => EffectOutcome::Failed,
        StepState::Sent => EffectOutcome::InDoubt,
        StepState::Pending | StepState::Waiting | StepState::Dropped => return None,
    };
    let sent = step.decisions.iter().rev().find_map(|decision| decision.args.as_ref()).unwrap_or(&step.args);
    let position = || Some(Position { unit: step.plan?, line: step.line?, column: step.column? });
    Some(PastEffect { args: sent.parse().unwrap_or_default(), outcome, position: position(), tool: step.tool? })
}

fn failure(error: &RunError) -> Failure {
    let frame = |&Frame { ref function, plan, line, column, .. }: &Frame| StackFrame {
        function: function.clone(),
        position: Position { unit: plan, line, column },
    };
    let stack = error.stack.iter().filter(|frame| frame.file.is_none()).map(frame).collect();
    Failure { name: error.name.clone(), message: error.message.clone(), stack }
}
