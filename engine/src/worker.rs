//! Advances every run that is due or whose process died.

use std::collections::{HashMap, HashSet};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use planscript_storage::{Attendance, Crew, Head, RunKey};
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

    /// How often it looks for runs. Those that its own engine makes due are taken at once, and on PostgreSQL those
    /// that any process does.
    pub fn poll_every(self, interval: Duration) -> Self {
        Self { interval, ..self }
    }

    /// Tells `report` the id and the outcome of each advance.
    pub fn on_outcome(self, report: impl Fn(&str, &Result<Run>) + Send + Sync + 'static) -> Self {
        Self { report: Some(Arc::new(report)), ..self }
    }

    /// Works until it is stopped, then lets its runs stop cleanly. It outlasts a store that fails for a while.
    pub async fn run(&self) {
        match self.engine.store.cluster() {
            Some(cluster) => cluster.work(self.crew()).await,
            None => self.poll().await,
        }
    }

    /// This worker, for a store with a job queue.
    fn crew(&self) -> Crew {
        let (worker, options) = (Arc::new(self.clone()), self.options.clone());
        let attend = Arc::new(move |id: String| {
            let worker = worker.clone();
            async move {
                // A job that comes as the worker stops is left to the others.
                if worker.options.is_stopped() {
                    return Attendance::Postponed;
                }
                let outcome = AssertUnwindSafe(attend(&worker.engine, &id, &worker.options)).catch_unwind().await;
                worker.judge(&id, &outcome.unwrap_or_else(|_| Err(Error::Internal("advancing it panicked".into()))))
            }
            .boxed()
        });
        let stopped = async move { options.stopped().await }.boxed();
        Crew { concurrency: self.concurrency, interval: self.interval, attend, stopped }
    }

    async fn poll(&self) {
        let mut shift = Shift::default();
        while !self.options.is_stopped() {
            let is_full = self.take_due(&mut shift).await.unwrap_or_else(|error| {
                tracing::warn!("cannot look for due runs: {error}");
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
        match self.judge(&head.id, &outcome) {
            Attendance::Advanced => shift.advanced += 1,
            _ if outcome.as_ref().is_err_and(is_lost_race) => {}
            _ => _ = shift.cooling.insert(head.key, Instant::now()),
        }
    }

    /// Reports an outcome, and says what it means for the run.
    fn judge(&self, id: &str, outcome: &Result<Run>) -> Attendance {
        match outcome {
            Err(error) if is_lost_race(error) => return Attendance::Postponed,
            Err(error) => tracing::warn!("run `{id}` was left as it is: {error}"),
            Ok(_) => {}
        }
        if let Some(report) = &self.report {
            report(id, outcome);
        }
        match outcome {
            Ok(_) => Attendance::Advanced,
            Err(Error::Store(_)) => Attendance::Postponed,
            Err(_) => Attendance::Refused,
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

fn is_lost_race(error: &Error) -> bool {
    matches!(error, Error::Busy(_) | Error::UnknownRun(_))
}
