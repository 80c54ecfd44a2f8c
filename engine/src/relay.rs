//! Events on their way between processes.

use std::sync::Arc;

use futures::StreamExt;
use parking_lot::Mutex;
use planscript_interpreter::{CallId, Rejection};
use planscript_models::Usage;
use planscript_storage::Cluster;
use planscript_tools::{Stage, StageEnd};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::broadcast;

use crate::{Event, EventKind, Json, Plan, RunError, Status, Waiting};

#[derive(Serialize, Deserialize)]
struct Message(String, #[serde(with = "Kind")] EventKind);

/// [`EventKind`] with its tag outside. Serde cannot read [`Json`] from the form that hosts get.
#[derive(Serialize, Deserialize)]
#[serde(remote = "EventKind")]
enum Kind {
    Plan { plan: Plan },
    CallStarted { id: CallId, tool: String, args: Json, line: Option<u32> },
    Text { id: CallId, text: String },
    Partial { id: CallId, value: Value },
    Chunk { id: CallId, chunk: Json },
    CallFinished { id: CallId, tool: String, result: Json, error: Option<Rejection>, millis: u64 },
    StageStarted { id: CallId, stage: Stage },
    StageEnded { id: CallId, end: StageEnd },
    Usage { usage: Usage },
    Log { line: String },
    Waiting { waiting: Vec<Waiting> },
    Completed { output: Json },
    Failed { error: RunError },
    Stopped { status: Status },
}

pub(crate) fn publish(cluster: &dyn Cluster, event: &Event) {
    if let Ok(message) = serde_json::to_string(&Message(event.run.clone(), event.kind.clone())) {
        cluster.publish(&message);
    }
}

/// Passes the events of other processes to an engine's subscribers, for as long as it has any.
#[derive(Default)]
pub(crate) struct Relay {
    is_running: Arc<Mutex<bool>>,
}

impl Relay {
    /// Called after a subscriber was added.
    pub fn start(&self, cluster: &dyn Cluster, subscribers: &broadcast::Sender<Event>) {
        let Ok(runtime) = tokio::runtime::Handle::try_current() else { return };
        if std::mem::replace(&mut *self.is_running.lock(), true) {
            return;
        }
        let (mut messages, subscribers, is_running) = (cluster.listen(), subscribers.clone(), self.is_running.clone());
        runtime.spawn(async move {
            loop {
                tokio::select! {
                    message = messages.next() => match message.as_deref().map(serde_json::from_str) {
                        Some(Ok(Message(run, kind))) => _ = subscribers.send(Event { run, kind }),
                        // Another release may know other events.
                        Some(Err(error)) => tracing::debug!(%error, "cannot read an event"),
                        None => return,
                    },
                    () = subscribers.closed() => {
                        let mut is_running = is_running.lock();
                        *is_running = subscribers.receiver_count() > 0;
                        if !*is_running {
                            return;
                        }
                    }
                }
            }
        });
    }
}
