//! What the journal does not hold: the texts that calls are streaming, and word that a run has moved.
//!
//! Readers look at the latest state, so one that is slow or late has no queue and misses nothing.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use planscript::{CallId, Event, EventKind};
use serde_json::Value;
use tokio::sync::broadcast::{self, error::RecvError};
use tokio::sync::watch;

/// The runs that stream or are watched.
#[derive(Clone, Default)]
pub(crate) struct Board(Arc<Mutex<HashMap<String, watch::Sender<Live>>>>);

#[derive(Default)]
pub(crate) struct Live {
    /// Rises when the journal has grown, or is about to.
    pub moves: u64,
    /// Rises when the run may have come to rest.
    pub rests: u64,
    pub streams: BTreeMap<CallId, Streamed>,
    /// Rises with each piece.
    clock: u64,
}

/// All that a call in flight has streamed.
#[derive(Default)]
pub(crate) struct Streamed {
    /// Tells one attempt of a call from the next.
    pub began: u64,
    pub text: String,
    /// With the time at which it came.
    pub partial: Option<(u64, Value)>,
}

pub(crate) struct Watch {
    pub live: watch::Receiver<Live>,
    board: Board,
    run: String,
}

impl Board {
    pub fn watch(&self, run: &str) -> Watch {
        let live = self.0.lock().entry(run.into()).or_default().subscribe();
        Watch { live, board: self.clone(), run: run.into() }
    }

    /// Says that an advance of the run has ended, or that something else has changed it.
    pub fn rest(&self, run: &str) {
        self.change(run, false, |live| (live.moves, live.rests) = (live.moves + 1, live.rests + 1));
    }

    pub async fn listen(&self, mut events: broadcast::Receiver<Event>) {
        loop {
            match events.recv().await {
                Ok(event) => self.hear(event),
                Err(RecvError::Lagged(_)) => {
                    // A text with a hole is worse than one that starts again.
                    let runs: Vec<_> = self.0.lock().keys().cloned().collect();
                    runs.iter().for_each(|run| self.end(run));
                }
                Err(RecvError::Closed) => return,
            }
        }
    }

    fn hear(&self, Event { run, kind }: Event) {
        use EventKind::*;
        match kind {
            Text { id, text } => self.change(&run, true, |live| live.stream(id).text.push_str(&text)),
            Partial { id, value } => {
                self.change(&run, true, |live| live.stream(id).partial = Some((live.clock, value)))
            }
            CallStarted { id, .. } | CallFinished { id, .. } => self.change(&run, false, |live| {
                live.streams.remove(&id);
                live.moves += 1;
            }),
            Waiting { .. } | Completed { .. } | Failed { .. } | Stopped { .. } => self.end(&run),
            _ => self.change(&run, false, |live| live.moves += 1),
        }
    }

    fn end(&self, run: &str) {
        self.change(run, false, |live| live.streams.clear());
        self.rest(run);
    }

    fn change(&self, run: &str, is_kept: bool, change: impl FnOnce(&mut Live)) {
        let mut runs = self.0.lock();
        if is_kept && !runs.contains_key(run) {
            runs.insert(run.into(), watch::Sender::default());
        }
        let Some(live) = runs.get(run) else { return };
        live.send_modify(|live| {
            live.clock += 1;
            change(live);
        });
        if live.is_closed() && live.borrow().streams.is_empty() {
            runs.remove(run);
        }
    }
}

impl Live {
    fn stream(&mut self, id: CallId) -> &mut Streamed {
        self.streams.entry(id).or_insert_with(|| Streamed { began: self.clock, ..Streamed::default() })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut runs = self.board.0.lock();
        // Under the lock, so that the last of two that go at once sees that it is the last.
        self.live = watch::Sender::default().subscribe();
        if runs.get(&self.run).is_some_and(|live| live.is_closed() && live.borrow().streams.is_empty()) {
            runs.remove(&self.run);
        }
    }
}
