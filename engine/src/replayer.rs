//! Rebuilds a machine from a snapshot and the journal after it, or from the journal alone. It calls no tool.

use std::collections::VecDeque;
use std::sync::Arc;

use planscript_interpreter::{CallId, Machine, Reply, Request, Setup, Stop};

use crate::record::journal::{self, Entry, Line};
use crate::record::{MACHINE, Record};
use crate::script::{self, Interrupt, Mark, Products, Script};
use crate::toolbox::Bound;
use crate::{Difference, Error, Plan, Result, off_thread};

pub(crate) struct Replayer {
    pub machine: Box<Machine>,
    tools: Arc<Bound>,
    /// Why it last stopped; `None` if it has not run since it was started or restored.
    stop: Option<Stop>,
    /// It has been given results since then.
    has_news: bool,
    /// Calls and timers that the script has made and the journal has not shown yet.
    pub asked: VecDeque<Request>,
    /// Cancelled timers, and logs.
    pub products: Products,
    /// How each plan ended.
    pub endings: Vec<Stop>,
    mark: Mark,
    saved_fuel: u64,
    bytes: u64,
}

/// The machine of a run as it stands, ready to go on.
pub(crate) async fn load(record: &Record, tools: &Arc<Bound>) -> Result<Script> {
    let (replayer, interrupt) = Replayer::rebuild(record, tools, true).await?;
    let Replayer { machine, asked, mut products, mark, saved_fuel, bytes, .. } = replayer;
    products.requests.splice(..0, asked);
    let mut script = Script::new(machine, interrupt);
    (script.products, script.logged) = (products, mark.logs as usize);
    (script.saved_fuel, script.unsaved_bytes) = (saved_fuel, bytes);
    Ok(script)
}

impl Replayer {
    /// Goes through all that is committed. Dropping the future, or the interrupt, ends the work.
    pub async fn rebuild(record: &Record, tools: &Arc<Bound>, use_snapshot: bool) -> Result<(Self, Interrupt)> {
        let first = record.store.journal(record.head.key, 0, 1).await?.pop().unwrap_or_default();
        let Some(Ok((_, Entry::Created(origin)))) = journal::read(&first).next() else {
            return Err(record.damaged("its journal has no beginning"));
        };
        let setup = Arc::new(Setup { tools: tools.bindings(), ..origin.setup });
        let snapshot = if use_snapshot { record.store.snapshot(record.head.key, MACHINE).await? } else { None };
        let units: Vec<_> = record.ledger.plans.iter().map(Plan::unit).collect();
        let make = move || {
            let restored = snapshot.as_deref().and_then(Mark::read).and_then(|(mark, bytes)| {
                let machine = Machine::restore(setup.clone(), units.get(..mark.plans as usize)?, bytes);
                Some((machine.inspect_err(|error| tracing::debug!(%error, "replaying instead")).ok()?, mark))
            });
            restored.map_or_else(|| Machine::new(setup).map(|machine| (machine, Mark::default())), Ok)
        };
        let (mut machine, mark) = off_thread(true, make).await?.map_err(|error| record.damaged(error))?;
        tracing::debug!(from_batch = mark.batches, "rebuilding the machine");
        let interrupt = Interrupt::of(&mut machine);
        let mut replayer = Self {
            saved_fuel: machine.fuel_used(),
            machine: Box::new(machine),
            tools: tools.clone(),
            stop: None,
            has_news: false,
            asked: VecDeque::new(),
            products: Products::default(),
            endings: Vec::new(),
            mark,
            bytes: 0,
        };
        let mut pages = record.pages(mark.batches);
        while let Some(page) = pages.next().await? {
            replayer.bytes += page.bytes as u64;
            let is_empty = page.lines.is_empty();
            let feed = move || page.lines.into_iter().try_for_each(|line| replayer.feed(line)).map(|()| replayer);
            let diverged = |difference| Error::Diverged { run: record.head.id.clone(), difference };
            replayer = off_thread(!is_empty, feed).await?.map_err(diverged)?;
        }
        Ok((replayer, interrupt))
    }

    /// Runs until the script waits or ends.
    pub fn settle(&mut self) {
        self.run_while(|_| true);
    }

    /// Like [`settle`](Self::settle), but only as long as more is `wanted`.
    pub fn run_while(&mut self, wanted: impl Fn(&Self) -> bool) {
        while wanted(self) && (self.has_news || matches!(self.stop, None | Some(Stop::Yielded))) {
            self.step();
        }
    }

    fn step(&mut self) {
        (self.stop, self.has_news) = (Some(self.machine.run()), false);
        self.products.logs.append(&mut self.machine.take_logs());
        for request in self.machine.take_requests() {
            match request {
                Request::CancelTimer { .. } => self.products.requests.push(request),
                Request::Call(call) => self.asked.push_back(Request::Call(self.tools.in_slot(call))),
                Request::Timer { .. } => self.asked.push_back(request),
            }
        }
    }

    fn feed(&mut self, (at, entry): Line) -> Result<(), Difference> {
        match entry {
            Entry::Plan(plan) => {
                self.stop = None;
                script::start(&mut self.machine, &plan.unit(), at).map_err(|diagnostics| Difference {
                    call: None,
                    recorded: format!("{} as a script that compiles", plan.name),
                    replayed: diagnostics.first().map_or("a refusal".into(), |problem| problem.message.clone()),
                })
            }
            Entry::Call { id, call, digest } => self.expect(
                Some(id),
                |asked| matches!(asked, Some(Request::Call(c)) if (c.id, c.tool, journal::digest(c)) == (id, call.tool, digest)),
                || format!("{} {}", call.name, call.args),
            ),
            Entry::Timer { id, due, .. } => self.expect(
                Some(id),
                |asked| matches!(asked, Some(Request::Timer { id: i, due: d, .. }) if (*i, *d) == (id, due)),
                || timer(due),
            ),
            Entry::Read { id, stream } => {
                let tools = self.tools.clone();
                self.expect(
                    Some(id),
                    |asked| matches!(asked, Some(Request::Call(c)) if c.id == id && tools.stream_read_by(c) == Some(stream)),
                    || format!("a read of the stream of call {stream}"),
                )
            }
            Entry::Opened { id } => self.deliver(id, &crate::stream::handle(id), at),
            Entry::Reply { id, reply, .. } => self.deliver(id, &reply, at),
            Entry::Ended(_) => {
                let recorded = || "the end of the script".to_string();
                self.expect(None, |asked| asked.is_none(), recorded)?;
                let ending = self.stop.clone().filter(|stop| *stop != Stop::Waiting);
                self.endings.push(ending.ok_or_else(|| self.difference(None, recorded(), None))?);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn deliver(&mut self, id: CallId, reply: &Reply, at: i64) -> Result<(), Difference> {
        if !self.has_news {
            self.settle();
        }
        if self.stop == Some(Stop::Waiting) {
            self.machine.deliver(id, reply, at);
            self.has_news = true;
        }
        Ok(())
    }

    /// Takes the script's next request, which must be the one that the journal holds.
    fn expect(
        &mut self,
        call: Option<CallId>,
        fits: impl FnOnce(Option<&Request>) -> bool,
        recorded: impl FnOnce() -> String,
    ) -> Result<(), Difference> {
        self.run_while(|replayer| replayer.asked.is_empty());
        let asked = self.asked.pop_front();
        if fits(asked.as_ref()) { Ok(()) } else { Err(self.difference(call, recorded(), asked)) }
    }

    fn difference(&self, call: Option<CallId>, recorded: String, asked: Option<Request>) -> Difference {
        let replayed = match (asked, &self.stop) {
            (Some(Request::Call(call)), _) => {
                format!("{} {}", self.tools.slot(call.tool).map_or("a read of a stream", |slot| &slot.name), call.args)
            }
            (Some(Request::Timer { due, .. }), _) => timer(due),
            (_, Some(stop)) => describe(stop),
            _ => "nothing".into(),
        };
        Difference { call, recorded, replayed }
    }
}

pub(crate) fn describe(stop: &Stop) -> String {
    match stop {
        Stop::Completed(output) => format!("the output {output}"),
        Stop::Failed(failure) => format!("{}: {}", failure.name, failure.message),
        Stop::Waiting | Stop::Yielded => "a wait for an earlier call".into(),
    }
}

fn timer(due: i64) -> String {
    format!("a timer for {}", crate::document::timestamp(due))
}
