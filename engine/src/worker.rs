//! Advances every run that is due or whose process died.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use planscript_storage::{Head, RunKey};
use tokio::task::JoinSet;

use crate::{Engine, Error, Options, Result, Run};

const PAGE: u32 = 256;

/// How long a run is left alone after it could not be advanced, as when this worker lacks its tools.
const COOL_OFF: Duration = Duration::from_secs(30);

type Report = Arc<dyn Fn(&str, &Result<Run>) + Send + Sync>;

/// Any number of workers may share a store, with each other and with other processes.
#[derive(Clone)]
pub struct Worker {
    engine: Engine,
    options: Options,
    concurrency: usize,
    interval: Duration,
    report: Option<Report>,
}

/// The runs that one call of a worker has in hand.
#[derive(Default)]
struct Shift {
    tasks: JoinSet<(Head, Result<Run>)>,
    busy: HashSet<RunKey>,
    cooling: HashMap<RunKey, Instant>,
    advanced: u64,
}

impl Worker {
    /// A worker that advances runs with these options. Their [`stop_on`](Options::stop_on) also stops the worker.
    pub fn new(engine: Engine, options: Options) -> Self {
        Self { engine, options, concurrency: 256, interval: Duration::from_millis(200), report: None }
    }

    /// The most runs that it advances at once.
    pub fn concurrency(self, runs: usize) -> Self {
        Self { concurrency: runs.max(1), ..self }
    }

    /// How often it looks for runs. Those that its own engine makes due are taken at once.
    pub fn poll_every(self, interval: Duration) -> Self {
        Self { interval, ..self }
    }

    /// Tells `report` the id and the outcome of each advance.
    pub fn on_outcome(self, report: impl Fn(&str, &Result<Run>) + Send + Sync + 'static) -> Self {
        Self { report: Some(Arc::new(report)), ..self }
    }

    /// Works until it is stopped, then lets its runs stop cleanly. It outlasts a store that fails for a while.
    pub async fn run(&self) {
        let mut shift = Shift::default();
        while !self.options.is_stopped() {
            let is_full = self.take_due(&mut shift).await.unwrap_or_else(|error| {
                tracing::warn!(%error, "cannot look for due runs");
                false
            });
            let mut look_again = std::pin::pin!(tokio::time::sleep(self.interval));
            loop {
                tokio::select! {
                    Some(done) = shift.tasks.join_next() => self.finished(&mut shift, done),
                    () = self.engine.hub.work.notified() => break,
                    () = self.options.stopped() => break,
                    () = &mut look_again => break,
                }
                if is_full && shift.tasks.len() <= self.concurrency / 2 {
                    break;
                }
            }
        }
        self.wind_down(&mut shift).await;
    }

    /// Works until no run is due, and counts the advances.
    pub async fn run_until_idle(&self) -> Result<u64> {
        let mut shift = Shift::default();
        let mut looked = Ok(false);
        while !self.options.is_stopped() {
            looked = self.take_due(&mut shift).await;
            if looked.is_err() || shift.tasks.is_empty() {
                break;
            }
            let half = shift.tasks.len() / 2;
            while shift.tasks.len() > half
                && let Some(done) = shift.tasks.join_next().await
            {
                self.finished(&mut shift, done);
            }
        }
        self.wind_down(&mut shift).await;
        looked.map(|_| shift.advanced)
    }

    /// Starts as many due runs as there is room for, and gives whether it ran out of room.
    async fn take_due(&self, shift: &mut Shift) -> Result<bool> {
        shift.cooling.retain(|_, since| since.elapsed() < COOL_OFF);
        let (now, mut after) = (crate::now(), None);
        loop {
            let page = self.engine.store.due(now, after.as_ref(), PAGE).await?;
            after = page.get(PAGE as usize - 1).cloned();
            for head in page {
                if shift.tasks.len() >= self.concurrency {
                    return Ok(true);
                }
                if !shift.cooling.contains_key(&head.key) && shift.busy.insert(head.key) {
                    let (engine, options) = (self.engine.clone(), self.options.clone());
                    shift.tasks.spawn(async move {
                        let outcome = attend(&engine, &head.id, &options).await;
                        (head, outcome)
                    });
                }
            }
            if after.is_none() {
                return Ok(false);
            }
        }
    }

    fn finished(&self, shift: &mut Shift, done: Result<(Head, Result<Run>), tokio::task::JoinError>) {
        // After a panic the run stays among the busy ones, so this worker does not try it again.
        let Ok((head, outcome)) = done.inspect_err(|error| tracing::error!(%error, "advancing a run panicked")) else {
            return;
        };
        shift.busy.remove(&head.key);
        match &outcome {
            Ok(_) => shift.advanced += 1,
            Err(Error::Busy(_) | Error::UnknownRun(_)) => return,
            Err(error) => {
                tracing::warn!(run = head.id, %error, "cannot advance a run");
                shift.cooling.insert(head.key, Instant::now());
            }
        }
        if let Some(report) = &self.report {
            report(&head.id, &outcome);
        }
    }

    async fn wind_down(&self, shift: &mut Shift) {
        while let Some(done) = shift.tasks.join_next().await {
            self.finished(shift, done);
        }
    }
}

/// Like [`Engine::advance`], but a paused run stays paused, and a finished one has its inbox emptied.
async fn attend(engine: &Engine, id: &str, options: &Options) -> Result<Run> {
    let mut record = engine.load(id).await?;
    let (tools, accepted) = engine.check_tools(&record, "", options).await?;
    record.must_claim().await?;
    record.take_in(accepted).await?;
    engine.proceed(record, tools, options).await
}
