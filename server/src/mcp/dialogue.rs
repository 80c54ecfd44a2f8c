//! Puts waiting calls to a person through the client, in the two ways that the protocol's revisions have.
//!
//! Up to 2025-11-25 the server sends a request of its own. From 2026-07-28 it gives its questions as a result, and the
//! client repeats its request with the replies.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use planscript::engine::Error;
use planscript::{Run, Waiting};
use rmcp::model::{ClientResult, ElicitRequest, ElicitResult, InputRequest, InputRequests, InputResponses};
use rmcp::service::{PeerRequestOptions, RequestHandle};
use rmcp::{Peer, RoleServer};

use super::report::cut;
use super::{Mcp, form};
use crate::app::LOOK_INTERVAL;

/// How long a dialogue stays open. It outlasts the request that opened it, which must answer within a minute.
const PATIENCE: Duration = Duration::from_secs(600);
const MAX_AT_ONCE: usize = 20;

/// The open dialogues of one connection, by run.
pub type Open = Arc<Mutex<HashMap<String, Shared<BoxFuture<'static, Heard>>>>>;

/// What came of asking.
#[derive(Clone)]
pub enum Heard {
    /// Here or elsewhere.
    Decided,
    /// The reply to the call with this mark was refused, for this reason.
    Refused(String, String),
    Nothing,
}

impl Heard {
    fn problem_with(&self, run: &str, call: &Waiting) -> Option<&str> {
        match self {
            Self::Refused(refused, problem) if *refused == mark(run, call) => Some(problem),
            _ => None,
        }
    }
}

/// The calls that can be put to a person, with their forms.
pub fn forms<'a>(run: &'a Run, last: &'a Heard) -> impl Iterator<Item = (&'a Waiting, ElicitRequest)> {
    run.waiting.iter().filter_map(|call| Some((call, form::request(&run.id, call, last.problem_with(&run.id, call))?)))
}

/// The questions for a client that will repeat its request.
pub fn questions(run: &Run, last: &Heard) -> InputRequests {
    let forms = forms(run, last).take(MAX_AT_ONCE);
    forms.map(|(call, form)| (mark(&run.id, call), InputRequest::Elicitation(form))).collect()
}

impl Mcp {
    /// Records the replies to [`questions`].
    pub(super) async fn take_replies(&self, run: &Run, replies: &InputResponses) -> Heard {
        let mut heard = Heard::Decided;
        for (call, _) in forms(run, &Heard::Decided) {
            let Some(reply) = replies.get(&mark(&run.id, call)) else { continue };
            let outcome = match serde_json::from_value(reply.clone()) {
                Ok(reply) => self.record(&run.id, call, &reply).await,
                Err(_) => Heard::Nothing,
            };
            if !matches!((&heard, &outcome), (Heard::Nothing, _) | (_, Heard::Decided)) {
                heard = outcome;
            }
        }
        heard
    }

    /// Opens a dialogue on a call, or joins the one that is open on its run. Dropping this leaves it open.
    pub(super) async fn ask(&self, peer: &Peer<RoleServer>, run: &str, call: &Waiting, form: ElicitRequest) -> Heard {
        let (opened, request) = tokio::sync::oneshot::channel();
        let mut is_new = false;
        let dialogue = (self.dialogues.lock().entry(run.into()))
            .or_insert_with(|| {
                is_new = true;
                let (mcp, run, call) = (self.clone(), run.to_owned(), call.clone());
                let task = tokio::spawn(async move {
                    let heard = match request.await {
                        Ok(Ok(request)) => mcp.listen(request, &run, &call).await,
                        _ => Heard::Nothing,
                    };
                    mcp.dialogues.lock().remove(&run);
                    heard
                });
                task.map(|heard| heard.unwrap_or(Heard::Nothing)).boxed().shared()
            })
            .clone();
        if is_new {
            // Sent from the request's own task, so that over HTTP it travels on that request's stream.
            let _ = opened.send(peer.send_cancellable_request(form.into(), PeerRequestOptions::no_options()).await);
        }
        dialogue.await
    }

    async fn listen(&self, mut request: RequestHandle<RoleServer>, run: &str, call: &Waiting) -> Heard {
        let decided_elsewhere = async {
            while self.own_run(run).await.is_ok_and(|run| run.waiting.contains(call)) {
                tokio::time::sleep(LOOK_INTERVAL).await;
            }
        };
        let heard = tokio::select! {
            reply = &mut request.rx => {
                let Ok(Ok(ClientResult::ElicitResult(reply))) = reply else { return Heard::Nothing };
                return self.record(run, call, &reply).await;
            }
            () = decided_elsewhere => Heard::Decided,
            () = tokio::time::sleep(PATIENCE) => Heard::Nothing,
            () = self.app.stop.cancelled() => Heard::Nothing,
        };
        let _ = request.cancel(Some("no longer needed here".into())).await;
        heard
    }

    async fn record(&self, run: &str, call: &Waiting, reply: &ElicitResult) -> Heard {
        let Some(decision) = form::decision(call, reply) else { return Heard::Nothing };
        match self.app.engine().decide(run, &decision.on(call).by(&self.caller)).await {
            Ok(_) | Err(Error::NotWaiting { .. } | Error::Expired { .. } | Error::Finished { .. }) => Heard::Decided,
            Err(Error::Invalid(problem)) => Heard::Refused(mark(run, call), cut(&problem)),
            Err(error) => {
                tracing::warn!("cannot record a decision on run `{run}`: {error}");
                Heard::Nothing
            }
        }
    }
}

/// Names one wait of one call, so that a reply counts only for what was shown.
fn mark(run: &str, call: &Waiting) -> String {
    format!("{run}/{:08}/{}", call.id, call.since.as_millisecond())
}
