//! The engine as hosts hold it: making runs, advancing them, and looking at them.

use std::sync::Arc;

use planscript_interpreter::{Machine, Setup, Variable};
use planscript_storage::{Filter, Status, Store};
use planscript_tools::{Catalog, ToolSet};
use tokio::sync::broadcast;

use crate::driver::Driver;
use crate::event::Hub;
use crate::record::Record;
use crate::record::journal::{Entry, Origin};
use crate::replayer::{self, Replayer};
use crate::script::{Interrupt, LARGE_DATA, Script};
use crate::toolbox::{Bound, Toolbox};
use crate::{Error, Event, NewRun, Options, Page, Plan, Policy, Result, Run, Settings, Summary, off_thread};

const MAX_ID_CHARS: usize = 200;

/// Runs scripts against tools, on a store. Clones are cheap and share the store; a parked run holds no memory.
///
/// Dropping the future of a method that advances a run is like killing the process: effects in flight end up in
/// doubt. To stop cleanly, use [`Options::stop_on`].
#[derive(Clone)]
pub struct Engine {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) toolbox: Arc<Toolbox>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) settings: Settings,
    pub(crate) hub: Arc<Hub>,
}

impl Engine {
    /// An engine with no tools.
    pub fn new(store: impl Store) -> Self {
        let (store, (toolbox, policy, settings)) = (Arc::new(store), Default::default());
        Self { hub: Arc::new(Hub::new(store.clone())), store, toolbox, policy, settings }
    }

    /// Replaces the tools.
    pub fn with_tools(self, tools: ToolSet) -> Self {
        Self { toolbox: Arc::new(Toolbox::new(tools, self.toolbox.supplier.clone())), ..self }
    }

    /// Has `supply` give the tools that belong to one stored run, which go before the engine's own. It gets the run's
    /// first plan, if that has a [`host`](Plan::host) record, its declarations, and the engine's tools. It should start
    /// nothing.
    pub fn with_run_tools(self, supply: impl Fn(&Plan, &Catalog, &ToolSet) -> ToolSet + Send + Sync + 'static) -> Self {
        Self { toolbox: Arc::new(Toolbox::new(self.tools().clone(), Some(Arc::new(supply)))), ..self }
    }

    /// Replaces the policy.
    pub fn with_policy(self, policy: Policy) -> Self {
        Self { policy: Arc::new(policy), ..self }
    }

    /// Replaces the settings.
    pub fn with_settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// The tools that a new run gets.
    pub fn tools(&self) -> &ToolSet {
        &self.toolbox.tools
    }

    /// The events of every run that this engine or a clone advances. On PostgreSQL also those of other processes, from
    /// at most a second later on. A receiver that lags is told how many it missed.
    pub fn subscribe(&self) -> broadcast::Receiver<Event> {
        self.hub.subscribe()
    }

    /// Stores a new run and advances it. If its script or its setup is refused, nothing is stored.
    pub async fn start(&self, run: NewRun, options: &Options) -> Result<Run> {
        let (record, tools, script) = self.begin(run).await?;
        Driver::new(self, options, record, tools, script).announce().drive().await
    }

    /// Stores a new run, for [`advance`](Self::advance) or a worker.
    pub async fn create(&self, run: NewRun) -> Result<Run> {
        let (record, ..) = self.begin(run).await?;
        self.leave(record).await
    }

    /// Continues a stored run, also one that was paused or whose process died. A finished one is only shown.
    pub async fn advance(&self, id: &str, options: &Options) -> Result<Run> {
        let mut record = self.load(id).await?;
        if record.ledger.status().is_finished() || record.ledger.needs_plan() {
            return Ok(record.into());
        }
        let (tools, accepted) = self.check_tools(&record, "", options).await?;
        record.must_claim().await?;
        record.take_in(accepted).await?;
        record.unpause()?;
        self.proceed(record, tools, options).await
    }

    /// Lets a paused run go on, for [`advance`](Self::advance) or a worker. Any other is only shown.
    pub async fn resume(&self, id: &str) -> Result<Run> {
        let mut record = self.load(id).await?;
        if !record.ledger.paused || record.ledger.status().is_finished() {
            return Ok(record.into());
        }
        self.check_tools(&record, "", &Options::new()).await?;
        record.must_claim().await?;
        record.take_in(Vec::new()).await?;
        record.unpause()?;
        self.leave(record).await
    }

    /// Runs another plan on a run that has completed, has failed, or [needs one](Run::needs_plan). It sees the
    /// top-level variables of those before it.
    pub async fn follow_up(&self, id: &str, plan: Plan, options: &Options) -> Result<Run> {
        self.follow_up_after(id, None, plan, options).await
    }

    /// Like [`follow_up`](Self::follow_up), but only if the run has exactly `after` plans, so that of two that were
    /// written for the same moment one is run.
    pub async fn follow_up_after(&self, id: &str, after: Option<usize>, plan: Plan, options: &Options) -> Result<Run> {
        let may_follow = |record: &Record| match record.ledger.status() {
            Status::Completed | Status::Failed => Ok(()),
            _ if record.ledger.needs_plan() => Ok(()),
            status => Err(Error::NotFinished { run: id.into(), status }),
        };
        let mut record = self.load(id).await?;
        if after.is_some_and(|after| after != record.ledger.plans.len()) {
            return Err(Error::Overtaken(id.into()));
        }
        may_follow(&record)?;
        let (tools, accepted) = self.check_tools(&record, &plan.code, options).await?;
        let mut script = replayer::load(&record, &tools).await?;
        let (plans, now) = (record.ledger.plans.len(), record.now());
        script.start(&plan, now).await?;
        record.must_claim().await?;
        record.take_in(Vec::new()).await?;
        let is_first = record.ledger.plans.len() == plans;
        if let Err(error) = may_follow(&record).and(is_first.then_some(()).ok_or_else(|| Error::Busy(id.into()))) {
            return Err(record.abandon(error).await);
        }
        for entry in accepted.into_iter().chain([Entry::Plan(Box::new(plan))]) {
            record.append_at(now, entry)?;
        }
        record.commit(None).await?;
        Driver::new(self, options, record, tools, script).announce().drive().await
    }

    /// A run as last committed. It needs no tools, and does not disturb a live run.
    pub async fn show(&self, id: &str) -> Result<Run> {
        self.load(id).await.map(Run::from)
    }

    /// A page of runs, newest first.
    pub async fn list(&self, filter: &Filter) -> Result<Page> {
        let limit = filter.limit as usize;
        let mut heads = self.store.list(&Filter { limit: filter.limit.saturating_add(1), ..filter.clone() }).await?;
        let has_more = heads.len() > limit;
        heads.truncate(limit);
        let next = heads.last().filter(|_| has_more).map(|head| head.key);
        Ok(Page { runs: heads.into_iter().map(Summary::from).collect(), next })
    }

    /// How many runs have each status, in the order of [`Status::ALL`].
    pub async fn counts(&self) -> Result<Vec<(Status, u64)>> {
        let counts: std::collections::HashMap<_, _> = self.store.counts().await?.into_iter().collect();
        Ok(Status::ALL.map(|status| (status, counts.get(&status).copied().unwrap_or(0))).into())
    }

    /// How many calls wait for a person, in all runs: for approval, for input, or in doubt.
    pub async fn asks(&self) -> Result<u64> {
        Ok(self.store.asks().await?)
    }

    /// Checks that the database answers now.
    pub async fn ping(&self) -> Result<()> {
        Ok(self.store.ping().await?)
    }

    /// A run's top-level variables, also after it has ended. It needs no tools.
    pub async fn variables(&self, id: &str) -> Result<Vec<Variable>> {
        let record = self.load(id).await?;
        let (mut replayer, _interrupt) = Replayer::rebuild(&record, &self.toolbox.bind(&record).await?, true).await?;
        off_thread(true, move || {
            replayer.settle();
            replayer.machine.variables()
        })
        .await
    }

    /// The declarations of the tools that a run was made with, which are all that its follow-ups can use.
    pub async fn catalog(&self, id: &str) -> Result<Catalog> {
        Ok(self.toolbox.bind(&self.load(id).await?).await?.catalog.clone())
    }

    /// Removes a run that nothing is advancing.
    pub async fn delete(&self, id: &str) -> Result<()> {
        let head = self.store.head(id).await?.ok_or_else(|| Error::UnknownRun(id.into()))?;
        let lease = self.store.claim(head.key).await?.ok_or_else(|| Error::Busy(id.into()))?;
        Ok(self.store.delete(lease).await?)
    }

    /// Removes the runs that ended before this time, and counts them.
    pub async fn prune(&self, before: jiff::Timestamp) -> Result<u64> {
        Ok(self.store.prune(before.as_millisecond()).await?)
    }

    /// Closes the store, for every clone. On SQLite that leaves a single file.
    pub async fn close(&self) -> Result<()> {
        Ok(self.store.close().await?)
    }

    pub(crate) async fn load(&self, id: &str) -> Result<Record> {
        Record::load(self.store.clone(), id).await
    }

    /// A run's tools, and the entries that accept changes to them.
    pub(crate) async fn check_tools(
        &self,
        record: &Record,
        more: &str,
        options: &Options,
    ) -> Result<(Arc<Bound>, Vec<Entry>)> {
        let tools = self.toolbox.bind(record).await?;
        let accepted = tools.check(record, more, options.accept_tool_changes)?;
        Ok((tools, accepted))
    }

    /// Advances a run that has been claimed.
    pub(crate) async fn proceed(&self, mut record: Record, tools: Arc<Bound>, options: &Options) -> Result<Run> {
        let ledger = &record.ledger;
        let mut script = Ok(Script::default());
        if ledger.ending.is_none() && ledger.cancelled.is_none() && !ledger.paused {
            tokio::select! {
                loaded = replayer::load(&record, &tools) => script = loaded,
                () = options.stopped() => {}
            }
        }
        match script {
            Ok(script) => Driver::new(self, options, record, tools, script).drive().await,
            Err(error) => Err(record.abandon(error).await),
        }
    }

    /// Commits and gives up a run without advancing it.
    pub(crate) async fn leave(&self, mut record: Record) -> Result<Run> {
        record.release(None).await?;
        self.hub.work.notify_one();
        Ok(record.into())
    }

    async fn begin(&self, run: NewRun) -> Result<(Record, Arc<Bound>, Script)> {
        let NewRun { id, plan, inputs, model, time_zone, locale, limits, seed } = run;
        let (id, tools, now) = (run_id(id)?, self.toolbox.current()?, crate::now());
        let seed = seed.unwrap_or_else(|| [crate::random(), crate::random()]);
        let stored = Setup { tools: Vec::new(), inputs, seed, now, time_zone, locale, limits };
        let setup = Arc::new(Setup { tools: tools.bindings(), ..stored.clone() });
        let files = setup.nested_files();
        let machine = off_thread(setup.inputs.json.len() > LARGE_DATA, || Machine::new(setup).map(Box::new)).await?;
        let mut machine = machine.map_err(|error| Error::Invalid(error.to_string()))?;
        let interrupt = Interrupt::of(&mut machine);
        let mut script = Script::new(machine, interrupt);
        script.start(&plan, now).await?;
        let origin = Origin { setup: stored, key_prefix: key_prefix(), model, files };
        let lines = vec![(now, Entry::Created(Box::new(origin))), (now, Entry::Plan(Box::new(plan)))];
        let record = Record::create(self.store.clone(), id, tools.stored.clone(), lines, Vec::new()).await?;
        Ok((record, tools, script))
    }
}

/// A random id of the kind that a run gets if it is given none.
pub fn new_run_id() -> String {
    let bits = crate::random();
    (0..12).map(|at| char::from(b"0123456789abcdefghjkmnpqrstvwxyz"[(bits >> (5 * at)) as usize % 32])).collect()
}

/// The id that was asked for, if it will do, or a new one.
pub(crate) fn run_id(wanted: Option<String>) -> Result<String> {
    check_run_id(wanted.unwrap_or_else(new_run_id))
}

/// Gives the id back if a run can have it.
pub fn check_run_id(id: String) -> Result<String> {
    if id.trim().is_empty() || id.chars().count() > MAX_ID_CHARS || id.chars().any(char::is_control) {
        return Err(Error::Invalid(format!(
            "a run's id has 1 to {MAX_ID_CHARS} characters, none of them a control character"
        )));
    }
    Ok(id)
}

/// Not the run's id, which another run may have after this one is deleted.
pub(crate) fn key_prefix() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}
