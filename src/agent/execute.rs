//! Takes an agent as far as it can go.

use serde::de::DeserializeOwned;

use super::{Agent, Next};
use crate::engine::{self, NewRun};
use crate::{Error, Options, Result, Run, RunError, Status, StoreError, Waiting};

/// How often in one execution the model may plan again after a look.
const MAX_LOOKS: usize = 4;

/// How far an agent got. All of it is stored, so the process may exit.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome<T> {
    Completed(T),
    /// These need a decision, an event or time.
    Waiting(Vec<Waiting>),
    /// The script threw, reached a limit, or gave an output of the wrong shape. [`chain_agent`](crate::chain_agent)
    /// can plan a recovery.
    Failed(RunError),
    Cancelled,
    /// It was paused, stepped or asked to stop, and goes on when it is executed again.
    Paused,
}

/// Runs an agent until it completes, fails or must wait, with its state stored between tool calls.
///
/// It gives `Err` only if the script is refused or the infrastructure fails. Dropping the future is like killing the
/// process; to stop cleanly, use [`Options::stop_on`].
pub async fn execute_agent<T: DeserializeOwned>(agent: &mut Agent<T>) -> Result<Outcome<T>> {
    let run = agent.advance().await?;
    Ok(match run.status {
        Status::Completed => Outcome::Completed(output(run)?),
        Status::Waiting => Outcome::Waiting(run.waiting.clone()),
        Status::Failed => Outcome::Failed(run.error.clone().unwrap_or_default()),
        Status::Cancelled => Outcome::Cancelled,
        Status::Running | Status::Paused => Outcome::Paused,
    })
}

/// The output of a completed run. Its schema turns back the integers that the script could only hold as text.
pub(crate) fn output<T: DeserializeOwned>(run: &Run) -> Result<T> {
    run.output.parse().or_else(|cause| {
        let restored = run.plan().and_then(|plan| plan.output_schema.as_ref()?.validate(run.output.as_str()).ok());
        let output = restored.and_then(|json| serde_json::from_str(&json).ok());
        output.ok_or_else(|| Error::Output { run: run.id.clone(), expected: std::any::type_name::<T>(), cause })
    })
}

impl<T> Agent<T> {
    /// Like [`execute_agent`], but gives the whole run and leaves its output as JSON.
    pub async fn advance(&mut self) -> Result<&Run> {
        let (mut run, mut looks) = (self.proceed().await?, 0);
        while run.needs_plan {
            self.run = Some(run.clone());
            looks += 1;
            if looks > MAX_LOOKS {
                return Err(Error::OnlyLooks { run: run.id, looks });
            }
            let options = self.options.clone();
            let next = tokio::select! {
                biased;
                () = options.stopped() => break,
                next = self.write_after_look(&run) => next?,
            };
            self.next = Some(next);
            run = self.proceed().await?;
        }
        Ok(self.run.insert(run))
    }

    /// Stores and runs the next plan, or else continues the stored run.
    async fn proceed(&mut self) -> Result<Run> {
        let (engine, id) = (self.runtime.engine(), &self.id);
        let Some(next) = &self.next else { return Ok(engine.advance(id, &self.options).await?) };
        let outcome = self.begin(next).await;
        // If the plan got into the store before the fault, trying again must resume it, not run it twice.
        let is_stored = match &outcome {
            Ok(_) => true,
            Err(engine::Error::Store(StoreError::Exists(_))) => false,
            Err(engine::Error::Store(_) | engine::Error::Internal(_)) => {
                engine.show(id).await.is_ok_and(|run| run.plan() == Some(next.plan()) && run.plans.len() > next.after())
            }
            Err(_) => false,
        };
        if is_stored {
            self.next = None;
        }
        Ok(outcome?)
    }

    async fn begin(&self, next: &Next) -> engine::Result<Run> {
        let (engine, id) = (self.runtime.engine(), &self.id);
        match next {
            Next::Start(run) => engine.start(NewRun { id: Some(id.clone()), ..(**run).clone() }, &self.options).await,
            Next::FollowUp { plan, prelude, after } => {
                let mut after = *after;
                if let Some(prelude) = prelude {
                    let run = engine.follow_up_after(id, Some(after), (**prelude).clone(), &Options::new()).await?;
                    if !run.needs_plan {
                        return Ok(run);
                    }
                    after += 1;
                }
                engine.follow_up_after(id, Some(after), (**plan).clone(), &self.options).await
            }
        }
    }
}

impl Next {
    fn after(&self) -> usize {
        if let Self::FollowUp { after, .. } = self { *after } else { 0 }
    }
}
