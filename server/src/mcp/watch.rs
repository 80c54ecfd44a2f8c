//! Stays with a run until there is something to tell the model, and asks a person on the way.

use std::time::Duration;

use planscript::{Run, Status, Waiting};
use rmcp::RoleServer;
use rmcp::model::{InputRequiredResult, ProtocolVersion};
use rmcp::service::RequestContext;
use tokio::time::timeout;

use super::Mcp;
use super::dialogue::{self, Heard};
use super::report::needs_person;
use crate::app::LOOK_INTERVAL;

/// Clients give up on a request that they have had to repeat ten times.
const MAX_ROUNDS: u32 = 8;

/// One request's stay with a run.
pub struct Watch {
    pub run: Run,
    pub wait: Duration,
    /// The model is waiting for these to be decided, so they are no news.
    pub known: Option<Vec<Waiting>>,
    pub heard: Heard,
    /// How often the client has repeated the request.
    pub round: u32,
}

impl Watch {
    pub fn new(run: Run, wait: Duration) -> Self {
        Self { run, wait, known: None, heard: Heard::Decided, round: 0 }
    }
}

pub enum Seen {
    Run(Box<Run>),
    Questions(InputRequiredResult),
}

/// The round, the seconds to wait and the run, as the client hands them back. That proves nothing, and need not: a
/// client that may decide can decide any call of its own runs.
pub fn read_state(state: &str) -> Option<(u32, f64, &str)> {
    let mut parts = state.splitn(3, ':');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, parts.next()?))
}

impl Mcp {
    pub(super) async fn watch(&self, watch: Watch, request: &RequestContext<RoleServer>) -> Seen {
        let Watch { mut run, wait, known, mut heard, mut round } = watch;
        let mut board = self.app.board.watch(&run.id);
        let is_in_rounds = request.protocol_version().is_some_and(|version| !ProtocolVersion::has_initialize(&version));
        let has_forms =
            request.client_capabilities().and_then(|has| has.elicitation).is_some_and(|it| it.supports_form());
        let time_is_up = async {
            tokio::select! {
                () = tokio::time::sleep(wait) => {}
                () = request.ct.cancelled() => {}
                () = self.app.stop.cancelled() => {}
            }
        };
        let (mut time_is_up, mut is_last_look) = (std::pin::pin!(time_is_up), wait.is_zero());
        while !run.status.is_finished() {
            let rests = board.live.borrow().rests;
            // An error in place of the run's id would have the model send its script again.
            let Ok(now) = self.app.engine().show(&run.id).await else { break };
            run = now;
            if is_last_look || run.status.is_finished() {
                break;
            }
            let form = (self.may_decide && has_forms).then(|| dialogue::forms(&run, &heard).next()).flatten();
            match form.map(|(call, form)| (call.clone(), form)) {
                Some(_) if matches!(heard, Heard::Nothing) || round >= MAX_ROUNDS => break,
                Some(_) if is_in_rounds => {
                    let state = format!("{}:{}:{}", round + 1, wait.as_secs_f64(), run.id);
                    let questions = dialogue::questions(&run, &heard);
                    return Seen::Questions(InputRequiredResult::new(Some(questions), Some(state)));
                }
                Some((call, form)) => tokio::select! {
                    reply = self.ask(&request.peer, &run.id, &call, form) => {
                        round += u32::from(matches!(reply, Heard::Refused(..)));
                        heard = reply;
                    }
                    () = &mut time_is_up => is_last_look = true,
                },
                None if has_news(&run, known.as_deref(), wait) => break,
                None => {
                    let rested = async { drop(board.live.wait_for(|live| live.rests != rests).await) };
                    tokio::select! {
                        _ = timeout(LOOK_INTERVAL, rested) => {}
                        () = &mut time_is_up => is_last_look = true,
                    }
                }
            }
        }
        Seen::Run(Box::new(run))
    }
}

/// Whether the run has come to rest on something that the model does not know of, and that will not pass within `wait`.
fn has_news(run: &Run, known: Option<&[Waiting]>, wait: Duration) -> bool {
    let is_soon = |call: &Waiting| {
        call.until.is_some_and(|until| until.duration_since(jiff::Timestamp::now()).as_secs_f64() < wait.as_secs_f64())
    };
    match (run.status, known) {
        (Status::Waiting, Some(known)) => run.waiting.iter().any(|call| needs_person(call) && !known.contains(call)),
        (Status::Waiting, None) => run.waiting.iter().any(needs_person) || !run.waiting.iter().any(is_soon),
        (status, known) => status == Status::Paused && known.is_none(),
    }
}
