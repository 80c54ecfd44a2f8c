//! Advances a run that this process owns, until it ends, must wait, or is told to stop.

mod attempt;
mod calls;
mod feed;
mod flights;
mod markers;
mod overlap;
mod streams;
mod waits;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use planscript_interpreter::{CallId, Failure, Request, Stop};
use planscript_tools::CallContext;
use tokio::sync::Notify;
use tokio::time::Instant;
use tracing::Instrument;

use self::flights::Flights;
use self::overlap::Overlap;
pub(crate) use self::overlap::is_early;
use self::streams::Flows;
use self::waits::Asking;
use crate::event::{MAIL_INTERVAL, Reporter};
use crate::record::Record;
use crate::record::journal::{Ending, Entry};
use crate::script::Script;
use crate::toolbox::Bound;
use crate::{Engine, Error, EventKind, Json, Options, Result, Run, Status};

/// Entries that need no flush of their own get one after this long, or at this size.
const FLUSH_DELAY: Duration = Duration::from_millis(5);
const FLUSH_BYTES: usize = 1 << 20;

/// How long a run whose tools answer at once may keep its thread.
const BREATH: Duration = Duration::from_millis(1);

pub(crate) struct Driver<'a> {
    engine: &'a Engine,
    options: &'a Options,
    record: Record,
    tools: Arc<Bound>,
    script: Script,
    reporter: Arc<Reporter>,
    context: CallContext,
    flights: Flights,
    flows: Flows,
    overlap: Overlap,
    /// When to look at which waiting call. Some may be out of date.
    alarms: BTreeSet<(i64, CallId)>,
    to_ask: VecDeque<(CallId, Option<String>)>,
    asking: Option<Asking>,
    steps_left: u64,
    stages_left: u64,
    bell: Bell,
    flush_at: Option<Instant>,
    /// The outcome of an effect is not committed, so a crash would put it in doubt.
    holds_outcome: bool,
    mail_at: Instant,
    breath_at: Instant,
    /// A reason to stop cleanly that is then reported.
    fault: Option<Error>,
}

/// Rings when the run has mail.
struct Bell {
    notify: Arc<Notify>,
    reporter: Arc<Reporter>,
    run: planscript_storage::RunKey,
}

impl Drop for Bell {
    fn drop(&mut self) {
        let mut bells = self.reporter.hub.bells.lock();
        if bells.get(&self.run).is_some_and(|bell| Arc::ptr_eq(bell, &self.notify)) {
            bells.remove(&self.run);
        }
    }
}

impl<'a> Driver<'a> {
    pub fn new(engine: &'a Engine, options: &'a Options, record: Record, tools: Arc<Bound>, script: Script) -> Self {
        let (id, ledger) = (&record.head.id, &record.ledger);
        let (hub, listener) = (engine.hub.clone(), options.listener.clone());
        let reporter = Arc::new(Reporter { run: id.clone(), hub, listener, spent: Default::default() });
        let context = CallContext::new(id).with_key_prefix(&ledger.key_prefix).with_time_zone(&ledger.time_zone);
        let context = context.with_catalog(tools.catalog.clone()).with_observer(reporter.clone());
        let context = ledger.model.iter().fold(context, CallContext::with_model);
        let bell = Bell { notify: Arc::default(), reporter: reporter.clone(), run: record.head.key };
        engine.hub.bells.lock().insert(bell.run, bell.notify.clone());
        let now = Instant::now();
        let is_workflow = ledger.plans.last().is_some_and(|plan| plan.source_map.is_some());
        Self {
            flights: Flights::new(engine.settings.max_in_flight),
            flows: Flows::default(),
            overlap: Overlap::new(engine.settings.overlap && options.steps.is_none(), ledger),
            steps_left: options.steps.filter(|_| !is_workflow).unwrap_or(u64::MAX),
            stages_left: options.steps.filter(|_| is_workflow).unwrap_or(u64::MAX),
            engine,
            options,
            record,
            tools,
            script,
            reporter,
            context,
            alarms: BTreeSet::new(),
            to_ask: VecDeque::new(),
            asking: None,
            bell,
            flush_at: None,
            holds_outcome: false,
            mail_at: now + MAIL_INTERVAL,
            breath_at: now + BREATH,
            fault: None,
        }
    }

    /// Tells listeners of the plan that is about to start.
    pub fn announce(self) -> Self {
        self.reporter.emit(|| Some(EventKind::Plan { plan: self.record.ledger.plans.last()?.clone() }));
        self
    }

    /// Does the work and gives up the run.
    pub async fn drive(mut self) -> Result<Run> {
        let span = tracing::info_span!("run", id = self.record.head.id);
        if let Err(error) = self.work().instrument(span).await {
            // Their outcomes cannot be recorded, but an effect that is cut off halfway is worse than one in doubt.
            self.flights.abort_reads();
            while self.flights.is_flying() && self.flights.landing().await.is_ok() {}
            return Err(self.record.abandon(error).await);
        }
        let run = Run::from(self.record);
        self.reporter.emit(|| Some(EventKind::ending(&run)));
        self.fault.map_or(Ok(run), Err)
    }

    async fn work(&mut self) -> Result<()> {
        let began = self.record.now();
        self.recover()?;
        while !self.is_halting() {
            if let Some(stop) = self.script.can_run().then(|| self.script.run()).flatten() {
                self.absorb(stop)?;
            }
            // Waits that ended while nobody had the run come before any call that is made now.
            if !self.script.can_run() && self.ring_alarm()?.is_none_or(|moment| moment >= began) {
                self.dispatch().await?;
            }
            self.answer_reads()?;
            if self.script.can_run() || self.has_alarm() || self.can_dispatch() {
                self.breathe().await?;
            } else if self.is_at_rest() {
                break;
            } else {
                self.wait().await?;
            }
        }
        self.finish().await
    }

    fn is_halting(&self) -> bool {
        let ledger = &self.record.ledger;
        ledger.paused || ledger.cancelled.is_some() || self.fault.is_some() || self.options.is_stopped()
    }

    /// Whether there is nothing to stay for.
    fn is_at_rest(&mut self) -> bool {
        self.ask_next();
        !self.script.is_computing()
            && !self.flights.has_calls()
            && (self.steps_left == 0 || self.asking.is_none() && !self.has_near_timer())
    }

    /// Takes in what the script did before it stopped.
    fn absorb(&mut self, stop: Stop) -> Result<()> {
        let products = std::mem::take(&mut self.script.products);
        for line in products.logs {
            self.script.logged += 1;
            if self.script.logged > self.record.logs.len() {
                self.reporter.emit(|| Some(EventKind::Log { line: line.clone() }));
                self.record.logs.push(line);
            }
        }
        for request in products.requests {
            match request {
                Request::Call(call) if let Some(stream) = self.tools.stream_read_by(&call) => {
                    self.append(Entry::Read { id: call.id, stream })?;
                }
                Request::Call(call) => self.request(self.tools.in_slot(call))?,
                Request::Timer { id, due, position } => {
                    self.drop_early_reads()?;
                    self.append(Entry::Timer { id, due, position })?;
                    self.watch(id);
                }
                Request::CancelTimer { id } => self.drop_call(id)?,
            }
            if self.fault.is_some() {
                // The rest is not in the journal, so the next owner's machine asks for it again.
                self.script = Script::default();
                return Ok(());
            }
        }
        match stop {
            Stop::Yielded | Stop::Waiting => Ok(()),
            Stop::Completed(output) => self.end(self.check_output(output)),
            Stop::Failed(failure) => self.end(Ending { output: None, failure: Some(failure) }),
        }
    }

    fn check_output(&self, output: String) -> Ending {
        let plan = self.record.ledger.plans.last().filter(|plan| !plan.is_look);
        let schema = plan.and_then(|plan| plan.output_schema.as_ref());
        let failure = schema.and_then(|schema| schema.validate(&output).err()).map(|problem| Failure {
            name: "OutputError".into(),
            message: format!("the output does not fit its type: {problem}"),
            stack: Vec::new(),
        });
        Ending { output: Some(output), failure }
    }

    /// Adds an entry to the journal, and gives the script a reply that it holds.
    fn append(&mut self, entry: Entry) -> Result<()> {
        let Entry::Reply { id, reply, millis, .. } = &entry else { return self.record.append(entry).map(drop) };
        let id = *id;
        self.reporter.emit(|| {
            let tool = self.record.ledger.open.get(&id)?.call.as_ref()?.name.to_string();
            let result = reply.as_ref().map(|data| Json::new(&data.json)).unwrap_or_default();
            Some(EventKind::CallFinished { id, tool, result, error: reply.as_ref().err().cloned(), millis: *millis })
        });
        self.hand_over(id, entry)
    }

    /// The same, but listeners hear of no call that has finished.
    fn hand_over(&mut self, id: CallId, entry: Entry) -> Result<()> {
        if let Some(reply) = self.record.append(entry)? {
            self.script.deliver(id, reply, self.record.ledger.clock);
        }
        Ok(())
    }

    fn report_start(&self, id: CallId) {
        self.reporter.emit(|| {
            let (open, call) = self.open_call(id).ok()?;
            let (tool, args) = (call.name.to_string(), Json::new(&call.args));
            Some(EventKind::CallStarted { id, tool, args, line: open.place.as_ref().map(|place| place.line) })
        });
    }

    async fn commit(&mut self) -> Result<()> {
        self.record_spending()?;
        let snapshot = self.script.snapshot(&self.record, false).await?;
        (self.flush_at, self.holds_outcome) = (None, false);
        self.record.commit(snapshot).await
    }

    fn record_spending(&mut self) -> Result<()> {
        let spent = std::mem::take(&mut *self.reporter.spent.lock());
        spent.into_iter().try_for_each(|(ticket, usage)| self.append(Entry::Spent { ticket, usage }))
    }

    /// Between two turns that need not wait: now and then, lets other tasks run and looks around.
    async fn breathe(&mut self) -> Result<()> {
        let now = Instant::now();
        if now < self.breath_at && self.flush_at.is_none_or(|at| now < at) {
            return Ok(());
        }
        tokio::task::yield_now().await;
        self.land_all()?;
        self.chores().await?;
        self.breath_at = Instant::now() + BREATH;
        Ok(())
    }

    /// Takes in all flights that have ended, so that the calls which follow them share a flush.
    fn land_all(&mut self) -> Result<()> {
        while let Some(landing) = self.flights.landing().now_or_never() {
            self.land(landing?)?;
        }
        Ok(())
    }

    /// Does what is due of flushing and of reading mail.
    async fn chores(&mut self) -> Result<()> {
        let now = Instant::now();
        if now >= self.mail_at {
            self.mail_at = now + MAIL_INTERVAL;
            self.engine.hub.look_for_mail(&*self.record.store).await?;
        }
        if self.bell.notify.notified().now_or_never().is_some() {
            self.read_mail().await?;
        }
        if self.record.is_dirty()
            && (*self.flush_at.get_or_insert(now + FLUSH_DELAY) <= now || self.record.pending_bytes() > FLUSH_BYTES)
        {
            self.commit().await?;
        }
        Ok(())
    }

    async fn read_mail(&mut self) -> Result<()> {
        for entry in self.record.take_mail().await? {
            self.receive(entry)?;
        }
        // The sender waits for it.
        self.flush_at = Some(Instant::now());
        Ok(())
    }

    /// Sleeps until something happens, and takes it in.
    async fn wait(&mut self) -> Result<()> {
        if self.holds_outcome {
            self.commit().await?;
        }
        self.chores().await?;
        if self.is_halting() || self.script.can_run() || self.can_dispatch() {
            return Ok(());
        }
        let scout_at = self.scout_time();
        if scout_at.is_some_and(|at| at <= Instant::now()) {
            return self.scout().await;
        }
        let flush_at = self.flush_at.filter(|_| self.record.is_dirty());
        let times = [flush_at, scout_at, self.alarm_time(), self.batch_time()];
        let deadline = times.into_iter().flatten().fold(self.mail_at, Instant::min);
        tokio::select! {
            biased;
            () = self.options.stopped() => Ok(()),
            landing = self.flights.landing() => self.land(landing?).and_then(|()| self.land_all()),
            stop = self.script.computed() => self.absorb(stop?),
            decision = Asking::answer(&mut self.asking) => self.answered(decision),
            () = self.bell.notify.notified() => {
                self.bell.notify.notify_one();
                Ok(())
            }
            () = tokio::time::sleep_until(deadline) => Ok(()),
            () = self.flows.bell.notified() => {
                self.note_chunk();
                Ok(())
            }
        }
    }

    /// Lets effects and half-read streams finish, records where the run stands, and releases it.
    async fn finish(&mut self) -> Result<()> {
        self.asking = None;
        if self.script.is_computing() {
            self.script = Script::default();
        }
        self.drop_early_reads()?;
        self.abort_repeatable_reads();
        while self.flights.is_flying() {
            if self.record.is_dirty() {
                self.commit().await?;
            }
            let landing = self.flights.landing().await?;
            self.land(landing)?;
        }
        self.answer_reads()?;
        self.record_spending()?;
        if self.record.ledger.status() == Status::Running {
            let is_idle = self.is_idle();
            if self.steps_left == 0 && (!is_idle || self.has_near_timer()) {
                self.append(Entry::Paused)?;
            } else if is_idle {
                self.append(Entry::Idle)?;
            }
        }
        let is_over = self.record.ledger.status().is_finished();
        let snapshot = if is_over { None } else { self.script.snapshot(&self.record, true).await? };
        self.record.release(snapshot).await
    }

    /// Whether only a person, an event or a later time can move the run.
    fn is_idle(&self) -> bool {
        let ledger = &self.record.ledger;
        (self.script.is_waiting() || ledger.ending.is_some())
            && !self.is_overdue()
            && ledger.open.values().all(|open| open.wait().is_some())
    }
}
