//! What the handlers share, and the work that goes on between requests.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use parking_lot::Mutex;
use planscript::engine::{self, Engine, Filter};
use planscript::{Agent, Error, EventKind, Options, Run, RunError, Runtime, Status, StopToken, Worker};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout_at};

use crate::Limits;
use crate::folder::Folder;
use crate::live::Board;
use crate::metrics::Metrics;
use crate::refusal::{Refusal, Result};
use crate::turns::{Turn, Turns};

/// How long another process is given to plan the step after a look.
const PLANNING_TIME: Duration = Duration::from_secs(120);
/// How often a request that waits looks at a run that another process may be advancing.
pub(crate) const LOOK_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(crate) struct App(Arc<Shared>);

pub(crate) struct Shared {
    pub runtime: Runtime,
    pub stop: StopToken,
    pub limits: Limits,
    pub folder: Folder,
    pub board: Board,
    pub metrics: Metrics,
    /// Repeats of one request go one at a time, so that they pay for one plan.
    pub requests: Turns,
    /// The runs that an agent is advancing or planning here.
    agents: Turns,
    /// Why the step after a look could not be planned, and how many plans the run had.
    stalled: Mutex<HashMap<String, (usize, RunError)>>,
    room_for_runs: Arc<Semaphore>,
    room_for_streams: Arc<Semaphore>,
    /// Each task holds a receiver.
    tasks: watch::Sender<()>,
}

impl Deref for App {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl App {
    pub fn new(runtime: Runtime, folder: Folder, limits: Limits, stop: StopToken) -> Self {
        let (board, requests, agents, stalled, tasks) = Default::default();
        let [room_for_runs, room_for_streams] =
            [limits.runs, limits.streams].map(|room| Arc::new(Semaphore::new(room.min(Semaphore::MAX_PERMITS))));
        let shared = Shared {
            metrics: Metrics::new(runtime.engine()),
            runtime,
            stop,
            limits,
            folder,
            board,
            requests,
            agents,
            stalled,
            room_for_runs,
            room_for_streams,
            tasks,
        };
        Self(Arc::new(shared))
    }

    pub fn engine(&self) -> &Engine {
        self.runtime.engine()
    }

    /// How every run is advanced here.
    pub fn options(&self) -> Options {
        let metrics = self.metrics.clone();
        Options::new().stop_on(self.stop.clone()).on_event(move |event| metrics.observe(event))
    }

    /// Does work that no disconnect drops, and that shutting down waits for.
    pub fn spawn<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
        let held = self.tasks.subscribe();
        tokio::spawn(async move { (work.await, held).0 })
    }

    /// Does work with files or compilers, away from the threads that answer requests.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let app = self.clone();
        tokio::task::spawn_blocking(move || work(&app)).await?
    }

    pub fn room_for_run(&self) -> Result<OwnedSemaphorePermit> {
        let full = |_| Refusal::too_many(format!("{} runs are being planned or advanced already", self.limits.runs));
        self.room_for_runs.clone().try_acquire_owned().map_err(full)
    }

    pub fn room_for_stream(&self) -> Result<OwnedSemaphorePermit> {
        let full = |_| Refusal::too_many(format!("{} event streams are open already", self.limits.streams));
        self.room_for_streams.clone().try_acquire_owned().map_err(full)
    }

    /// Advances the runs that are due, until it is stopped and all work has ended.
    pub async fn work(&self) {
        let app = self.clone();
        let worker = Worker::new(self.engine().clone(), self.options()).concurrency(self.limits.runs);
        let worker = worker.on_outcome(move |_, outcome| match outcome {
            Ok(run) if run.needs_plan => app.plan_on(&run.id),
            Ok(run) if run.plans.iter().any(|plan| plan.source_map.is_some()) => {
                let (app, run) = (app.clone(), run.clone());
                app.clone().spawn(async move { app.transcribe(&run).await });
            }
            _ => {}
        });
        let chores = async { tokio::join!(self.board.listen(self.engine().subscribe()), self.find_looks()) };
        tokio::join!(self.stop.run_until_cancelled(chores), worker.run());
        self.tasks.closed().await;
    }

    /// Returns once the agent's next plan is stored. It runs on in the background.
    pub async fn launch(&self, agent: Agent, room: OwnedSemaphorePermit) -> Result<()> {
        let (app, stored) = (self.clone(), Arc::new(Notify::new()));
        let (tell, metrics) = (stored.clone(), self.metrics.clone());
        let options = self.options().on_event(move |event| {
            metrics.observe(event);
            if matches!(event.kind, EventKind::Plan { .. }) {
                tell.notify_one();
            }
        });
        let driven = self.spawn(async move {
            let turn = app.agents.take(agent.id()).await;
            (app.drive(agent.with_options(options), turn).await, room).0
        });
        tokio::select! {
            biased;
            () = stored.notified() => Ok(()),
            ended = driven => match stored.notified().now_or_never() {
                Some(()) => Ok(()),
                None => Ok(ended??),
            },
        }
    }

    /// Has the model write the step that follows a look, and runs it.
    pub fn plan_on(&self, id: &str) {
        self.stalled.lock().remove(id);
        let (app, id) = (self.clone(), id.to_owned());
        self.spawn(async move {
            let turn = app.agents.take(&id).await;
            let agent = app.runtime.load(&id).await.ok()?;
            agent.run().filter(|run| run.needs_plan && app.stall(&id, run.plans.len()).is_none())?;
            app.drive(agent.with_options(app.options()), turn).await.ok()
        });
    }

    /// Why a run with this many plans gets no further one.
    pub fn stall(&self, id: &str, plans: usize) -> Option<RunError> {
        self.stalled.lock().get(id).filter(|(at, _)| *at == plans).map(|(_, error)| error.clone())
    }

    /// A run's document. As on the command line, a failure to plan its next step is its error.
    pub async fn show(&self, id: &str) -> Result<Run> {
        let mut run = self.engine().show(id).await?;
        if run.needs_plan {
            run.error = self.stall(id, run.plans.len());
        }
        Ok(run)
    }

    /// A run's document once nothing more happens by itself, or as it is after `patience`.
    pub async fn settled(&self, id: &str, patience: Duration) -> Result<Run> {
        let (deadline, mut watch) = (Instant::now() + patience, self.board.watch(id));
        while Instant::now() < deadline && !self.stop.is_cancelled() {
            let rests = watch.live.borrow().rests;
            if !self.agents.is_taken(id) {
                let run = self.show(id).await?;
                if run.status != Status::Running && (!run.needs_plan || run.error.is_some()) {
                    return Ok(run);
                }
            }
            let moved = async { drop(watch.live.wait_for(|live| live.rests != rests).await) };
            self.stop.run_until_cancelled(timeout_at(deadline.min(Instant::now() + LOOK_INTERVAL), moved)).await;
        }
        self.show(id).await
    }

    /// Keeps the transcript of a workflow's run up to date.
    pub async fn transcribe(&self, run: &Run) {
        if let Err(error) = self.runtime.save_transcript(run).await {
            tracing::warn!(run = run.id, %error, "cannot save a transcript");
        }
    }

    async fn drive(&self, mut agent: Agent, turn: Turn) -> Result<(), Error> {
        let id = agent.id().to_owned();
        let outcome = agent.advance().await.map(drop);
        match (&outcome, agent.run()) {
            (Ok(()), Some(run)) => self.transcribe(run).await,
            // Whoever was first has the run in hand.
            (Err(Error::Engine(error)), _) if matches!(error.name(), "Busy" | "NotFinished" | "UnknownRun") => {}
            (Err(error), Some(run)) if run.needs_plan => {
                tracing::warn!(run = id, %error, "cannot plan the next step");
                self.stalled.lock().insert(id.clone(), (run.plans.len(), error.summary()));
            }
            _ => {}
        }
        drop(turn);
        self.board.rest(&id);
        outcome
    }

    /// Takes up the runs whose process ended between a look and the next plan.
    async fn find_looks(&self) {
        let (mut known, mut before) = (HashMap::new(), Timestamp::MAX);
        loop {
            match self.sweep(&known, before).await {
                Ok(seen) => known = seen,
                Err(error) => tracing::warn!(%error, "cannot look for runs that need a plan"),
            }
            before = Timestamp::now();
            sleep(PLANNING_TIME).await;
        }
    }

    /// Looks at the runs that were paused `before` and are not `known`, and gives those that now are.
    async fn sweep(
        &self,
        known: &HashMap<String, Timestamp>,
        before: Timestamp,
    ) -> engine::Result<HashMap<String, Timestamp>> {
        let (mut filter, mut seen) = (Filter { status: Some(Status::Paused), ..Filter::default() }, HashMap::new());
        loop {
            let page = self.engine().list(&filter).await?;
            for run in page.runs.into_iter().filter(|run| run.updated_at < before) {
                if known.get(&run.id) != Some(&run.updated_at)
                    && !self.agents.is_taken(&run.id)
                    && self.show(&run.id).await.is_ok_and(|run| run.needs_plan && run.error.is_none())
                {
                    self.plan_on(&run.id);
                }
                seen.insert(run.id, run.updated_at);
            }
            filter.before = page.next;
            if page.next.is_none() {
                self.stalled.lock().retain(|id, _| seen.contains_key(id) || !known.contains_key(id));
                return Ok(seen);
            }
        }
    }
}
