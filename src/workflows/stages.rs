//! The phases, steps, states and agents that a stored run has been through.

use crate::engine::{self, Fork};
use crate::tools::{Marker, Stage, StageEnd};
use crate::{CallId, Error, Result, Run, Runtime};

/// One time that a run entered a stage.
#[derive(Clone, Debug, PartialEq)]
pub struct Visit {
    /// The step of the trace at which it starts.
    pub id: CallId,
    pub stage: Stage,
    /// `None` while it is open, or if the run failed in it.
    pub end: Option<StageEnd>,
    /// How many of the visits that follow it started before it ended.
    pub inner: usize,
}

impl Runtime {
    /// Every stage that a run has entered, in order.
    pub async fn visits(&self, id: &str) -> Result<Vec<Visit>> {
        let (mut visits, mut open) = (Vec::<Visit>::new(), Vec::<usize>::new());
        let steps = self.engine().trace(id).await?.steps.into_iter();
        for step in steps.filter(|step| step.state == engine::StepState::Done) {
            match step.tool.and_then(|tool| Marker::read(&tool, step.args.as_str())) {
                Some(Marker::Start(stage)) => {
                    open.push(visits.len());
                    visits.push(Visit { id: step.id, stage, end: None, inner: 0 });
                }
                Some(Marker::End(end)) => {
                    let Some(at) = open.iter().rposition(|at| visits[*at].stage.is_ended_by(&end)) else { continue };
                    let at = open.remove(at);
                    (visits[at].inner, visits[at].end) = (visits.len() - at - 1, Some(end));
                }
                _ => {}
            }
        }
        Ok(visits)
    }

    /// Stores a new run that has this one's past up to the start of a stage: its last visit, or the one with this
    /// number, from 1. The old run stays as it is. See [`Engine::fork`](engine::Engine::fork).
    pub async fn rewind(&self, id: &str, stage: &str, visit: Option<usize>, new_id: Option<String>) -> Result<Run> {
        let all = self.visits(id).await?;
        let visits: Vec<_> = all.iter().filter(|visit| visit.stage.name == stage).collect();
        let found = visit.unwrap_or(visits.len()).checked_sub(1).and_then(|index| visits.get(index));
        let found = found.ok_or_else(|| {
            if !visits.is_empty() {
                return Error::Invalid(format!("run `{id}` has visits 1 to {} of `{stage}`", visits.len()));
            }
            let mut seen = std::collections::HashSet::new();
            let names: Vec<_> = all.iter().map(|visit| &*visit.stage.name).filter(|name| seen.insert(*name)).collect();
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            Error::Invalid(format!("run `{id}` has not entered a stage `{stage}`; it has entered {names}"))
        })?;
        Ok(self.engine().fork(id, Fork { step: found.id, result: None, id: new_id }).await?)
    }
}
