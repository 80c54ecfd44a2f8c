//! One call of a tool, with its time-out and retries.

use std::sync::Arc;
use std::time::{Duration, Instant};

use planscript_interpreter::{Rejection, Reply};
use planscript_tools::{CallContext, ErrorKind, Outcome, Tool, ToolError};

use super::feed::Feed;
use crate::Retry;
use crate::record::Tenure;
use crate::record::journal::Wait;

pub(super) struct Attempt {
    pub tool: Tool,
    pub args: Arc<str>,
    pub context: CallContext,
    pub timeout: Duration,
    pub retry: Retry,
    /// For a read of a run whose time is limited: what is left, and the limit.
    pub allowance: Option<[Duration; 2]>,
    /// An earlier attempt may have had its effect.
    pub unsure: bool,
    /// For an effect of a run that could be taken over between two attempts.
    pub tenure: Option<Tenure>,
    /// For a call that streams.
    pub feed: Option<Arc<Feed>>,
}

/// What came of a call.
pub(super) struct Upshot {
    /// A reply, or why there is none yet.
    pub result: Result<Reply, Wait>,
    pub millis: u64,
}

impl Attempt {
    pub async fn make(self) -> Upshot {
        let Some([left, limit]) = self.allowance else { return self.repeat().await };
        if !left.is_zero()
            && let Ok(upshot) = tokio::time::timeout(left, self.repeat()).await
        {
            return upshot;
        }
        let message = format!("the run has used up its time limit of {} seconds", limit.as_secs_f64());
        Upshot { result: Ok(Err(Rejection { name: "TimeoutError".into(), message })), millis: left.as_millis() as u64 }
    }

    async fn repeat(mut self) -> Upshot {
        let start = Instant::now();
        let marks = self.tool.spec().marks;
        let (mut attempts, mut delay) = (1, self.retry.delay);
        let result = loop {
            let error = match self.once().await {
                Ok(Outcome::Done(output)) => break Ok(Ok(crate::decision::data(output))),
                Ok(Outcome::Parked { state, until }) => {
                    break Err(Wait::Tool { state, event: until.event_name().map(String::from), due: until.due() });
                }
                Err(error) if error.kind == ErrorKind::Failed => break Ok(Err(tool_error(error.message))),
                Err(error) => error,
            };
            self.unsure |= error.kind == ErrorKind::InDoubt;
            let may_repeat = marks.read_only || marks.idempotent || error.kind == ErrorKind::Transient;
            // A second reply must not follow the chunks of a first.
            let has_begun = self.feed.as_ref().is_some_and(|feed| feed.has_begun());
            if !may_repeat || has_begun || attempts >= self.retry.attempts {
                let is_in_doubt = self.unsure && !marks.read_only;
                break if is_in_doubt {
                    Err(Wait::Doubt { reason: error.message })
                } else {
                    Ok(Err(tool_error(error.message)))
                };
            }
            tracing::debug!(attempts, "trying again");
            delay = delay.min(self.retry.max_delay);
            tokio::time::sleep(delay / 2 + delay / 2048 * (crate::random() % 1024) as u32).await;
            if let Some(tenure) = &self.tenure
                && let Err(lost) = tenure.confirm().await
            {
                break Err(Wait::Doubt { reason: lost.to_string() });
            }
            (attempts, delay) = (attempts + 1, delay.saturating_mul(2));
        };
        if matches!(result, Ok(Err(_)) | Err(Wait::Doubt { .. })) {
            tracing::Span::current().record("otel.status_code", "error");
        }
        Upshot { result, millis: start.elapsed().as_millis() as u64 }
    }

    async fn once(&self) -> Result<Outcome, ToolError> {
        let timeout = self.tool.spec().marks.timeout.unwrap_or(self.timeout);
        let call = tokio::time::timeout(timeout, self.tool.call(&self.args, self.context.clone()));
        let late =
            |_| ToolError::in_doubt(format_args!("{} gave no answer within {timeout:?}", self.tool.spec().call_name()));
        let outcome = call.await.map_err(late)??;
        self.feed.as_ref().map_or(Ok(()), |feed| feed.check()).map(|()| outcome)
    }
}

pub(super) fn tool_error(message: String) -> Rejection {
    Rejection { name: "ToolError".into(), message }
}
