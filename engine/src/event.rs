//! What hosts hear while a run is advanced.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use planscript_interpreter::{CallId, Rejection};
use planscript_models::Usage;
use planscript_storage::{Cluster, RunKey, Store};
use planscript_tools::{Observer, Progress, Stage, StageEnd};
use serde::Serialize;
use serde_json::Value;
use tokio::sync::{Notify, broadcast};

use crate::document::as_text;
use crate::options::Listener;
use crate::relay::{self, Relay};
use crate::{Json, Plan, Result, Run, RunError, Status, Waiting};

/// How long another process's message can lie unseen.
pub(crate) const MAIL_INTERVAL: Duration = Duration::from_millis(50);

/// Events that a slow subscriber may fall behind by.
const BACKLOG: usize = 4096;

/// News of a run. Only the kinds that end an advance are sent after their commit; others may recur after a crash.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Event {
    pub run: String,
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What happened.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// A plan or follow-up starts.
    Plan {
        plan: Plan,
    },
    CallStarted {
        #[serde(with = "as_text")]
        id: CallId,
        tool: String,
        args: Json,
        line: Option<u32>,
    },
    /// The next piece of a text that a call streams.
    Text {
        #[serde(with = "as_text")]
        id: CallId,
        text: String,
    },
    /// All of an object that a call has streamed so far.
    Partial {
        #[serde(with = "as_text")]
        id: CallId,
        value: Value,
    },
    /// The next chunk of a streaming tool. Models give `Text` or `Partial` instead.
    Chunk {
        #[serde(with = "as_text")]
        id: CallId,
        chunk: Json,
    },
    /// Also for a call that never started, since it was denied, answered or invalid.
    CallFinished {
        #[serde(with = "as_text")]
        id: CallId,
        tool: String,
        result: Json,
        error: Option<Rejection>,
        millis: u64,
    },
    /// A phase, step, state or agent starts. A [`Fork`](crate::Fork) at `id` rewinds to it.
    StageStarted {
        #[serde(with = "as_text")]
        id: CallId,
        #[serde(flatten)]
        stage: Stage,
    },
    StageEnded {
        #[serde(with = "as_text")]
        id: CallId,
        #[serde(flatten)]
        end: StageEnd,
    },
    /// Tokens that a tool has just spent.
    Usage {
        usage: Usage,
    },
    Log {
        line: String,
    },
    /// Ends an advance.
    Waiting {
        waiting: Vec<Waiting>,
    },
    /// Ends an advance.
    Completed {
        output: Json,
    },
    /// Ends an advance.
    Failed {
        error: RunError,
    },
    /// Ends an advance: the run is paused, cancelled, or still `running` after a request to stop.
    Stopped {
        status: Status,
    },
}

impl EventKind {
    pub(crate) fn ending(run: &Run) -> Self {
        match run.status {
            Status::Waiting => Self::Waiting { waiting: run.waiting.clone() },
            Status::Completed => Self::Completed { output: run.output.clone() },
            Status::Failed => Self::Failed { error: run.error.clone().unwrap_or_default() },
            status => Self::Stopped { status },
        }
    }
}

/// What the runs of one engine share.
pub(crate) struct Hub {
    store: Arc<dyn Store>,
    relay: Relay,
    subscribers: OnceLock<broadcast::Sender<Event>>,
    /// Rung when a run that is being advanced here has mail.
    pub bells: Mutex<HashMap<RunKey, Arc<Notify>>>,
    last_look: Mutex<Option<Instant>>,
    /// Rung when a run has become due.
    pub work: Notify,
}

impl Hub {
    pub fn new(store: Arc<dyn Store>) -> Self {
        let (relay, subscribers, bells, last_look, work) = Default::default();
        Self { store, relay, subscribers, bells, last_look, work }
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Event> {
        let subscribers = self.subscribers.get_or_init(|| broadcast::Sender::new(BACKLOG));
        let receiver = subscribers.subscribe();
        if let Some(cluster) = self.store.cluster() {
            self.relay.start(cluster, subscribers);
        }
        receiver
    }

    /// The way to other processes, if one of them listens.
    fn audience(&self) -> Option<&dyn Cluster> {
        self.store.cluster().filter(|cluster| cluster.is_heard())
    }

    fn is_heard(&self) -> bool {
        self.subscribers.get().is_some_and(|sender| sender.receiver_count() > 0) || self.audience().is_some()
    }

    fn send(&self, event: Event) {
        if let Some(cluster) = self.audience() {
            relay::publish(cluster, &event);
        }
        if let Some(subscribers) = self.subscribers.get() {
            let _ = subscribers.send(event);
        }
    }

    pub fn ring(&self, run: RunKey) {
        if let Some(bell) = self.bells.lock().get(&run) {
            bell.notify_one();
        }
    }

    /// One query serves every run of this engine, however many ask.
    pub async fn look_for_mail(&self, store: &dyn Store) -> Result<()> {
        let is_time = {
            let mut last = self.last_look.lock();
            let is_time = last.is_none_or(|last| last.elapsed() >= MAIL_INTERVAL / 2);
            if is_time {
                *last = Some(Instant::now());
            }
            is_time
        };
        if is_time {
            store.mailed().await?.into_iter().for_each(|run| self.ring(run));
        }
        Ok(())
    }
}

/// Sends out the events of one run, and collects what its tools report.
pub(crate) struct Reporter {
    pub run: String,
    pub hub: Arc<Hub>,
    pub listener: Option<Listener>,
    /// Tokens that are not in the journal yet, by ticket.
    pub spent: Mutex<Vec<(u64, Usage)>>,
}

impl Reporter {
    /// Makes the event only if someone listens.
    pub fn emit(&self, kind: impl FnOnce() -> Option<EventKind>) {
        let Some(kind) = self.wants_stream().then(kind).flatten() else { return };
        let event = Event { run: self.run.clone(), kind };
        if let Some(listen) = &self.listener {
            listen(&event);
        }
        self.hub.send(event);
    }
}

impl Observer for Reporter {
    fn progress(&self, id: u64, progress: Progress) {
        match progress {
            Progress::Usage(usage) => {
                self.spent.lock().push((id, usage));
                self.emit(|| Some(EventKind::Usage { usage }));
            }
            _ if crate::driver::is_early(id) => {}
            Progress::Text(text) => self.emit(|| Some(EventKind::Text { id, text })),
            Progress::Partial(value) => self.emit(|| Some(EventKind::Partial { id, value })),
        }
    }

    fn wants_stream(&self) -> bool {
        self.listener.is_some() || self.hub.is_heard()
    }
}
