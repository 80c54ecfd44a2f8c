//! A machine at work: on this thread while it is quick, on one that may block when it is not.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use planscript_interpreter::{CallId, Machine, Reply, Request, Stop};
use tokio::sync::Semaphore;
use tokio::task::{JoinError, JoinHandle};

use crate::record::{Record, seal, unseal};
use crate::{Error, Plan, Result, off_thread};

/// How long a computation runs before its logs and calls are looked at.
const STINT: Duration = Duration::from_millis(20);

/// Computations take turns, so that many of them leave the rest of the process its share of the cores.
static CORES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from)));

/// Sizes from which work may take more than a millisecond or two.
const LARGE_SOURCE: usize = 32 << 10;
pub(crate) const LARGE_DATA: usize = 256 << 10;

/// Rough costs in nanoseconds, to weigh a snapshot against a replay.
const REPLAY_PER_FUEL: u64 = 2;
const REPLAY_PER_BYTE: u64 = 15;
const SAVE_PER_BYTE: u64 = 3;
const REPLAY_WORTH_AVOIDING: u64 = 100_000_000;

/// Ends whatever its machine is doing when it is dropped.
#[derive(Default)]
pub(crate) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn of(machine: &mut Machine) -> Self {
        let interrupt = Self::default();
        machine.set_interrupt(interrupt.0.clone());
        interrupt
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// What a script has put out and the journal does not hold yet.
#[derive(Default)]
pub(crate) struct Products {
    pub requests: Vec<Request>,
    pub logs: Vec<String>,
}

impl Products {
    pub fn collect(&mut self, machine: &mut Machine) {
        self.requests.append(&mut machine.take_requests());
        self.logs.append(&mut machine.take_logs());
    }
}

/// Where in its run a snapshot of a machine was taken.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    pub batches: u64,
    pub plans: u64,
    /// Lines logged.
    pub logs: u64,
}

impl Mark {
    /// The mark and the machine's own bytes.
    pub fn read(snapshot: &[u8]) -> Option<(Self, &[u8])> {
        let (bytes, mark) = unseal(snapshot)?.split_last_chunk::<24>()?;
        let [batches, plans, logs] = std::array::from_fn(|at| u64::from_le_bytes(mark.as_chunks().0[at]));
        Some((Self { batches, plans, logs }, bytes))
    }

    fn write(self, mut machine: Vec<u8>) -> Vec<u8> {
        machine.extend([self.batches, self.plans, self.logs].into_iter().flat_map(u64::to_le_bytes));
        seal(machine)
    }
}

type Stopped = (Box<Machine>, Stop);

/// The default has no machine, and does nothing.
#[derive(Default)]
pub(crate) struct Script {
    machine: Option<Box<Machine>>,
    job: Option<JoinHandle<Result<Stopped, JoinError>>>,
    /// Why it last stopped; `None` if it has not run yet. Endings are not kept: the machine goes with them.
    last: Option<Stop>,
    undelivered: Vec<(CallId, Reply, i64)>,
    pub products: Products,
    /// How many lines were logged before those in `products`.
    pub logged: usize,
    /// Fuel used at the last snapshot, and bytes of journal since.
    pub saved_fuel: u64,
    pub unsaved_bytes: u64,
    _interrupt: Interrupt,
}

impl Script {
    pub fn new(machine: Box<Machine>, interrupt: Interrupt) -> Self {
        Self { machine: Some(machine), _interrupt: interrupt, ..Self::default() }
    }

    /// Compiles a plan and makes it the one that runs, at the time `now`.
    pub async fn start(&mut self, plan: &Plan, now: i64) -> Result<()> {
        let unit = plan.unit();
        let started = self.lend(unit.source.len() > LARGE_SOURCE, move |machine| start(machine, &unit, now)).await?;
        self.last = None;
        started.map_err(|diagnostics| Error::Refused { file: plan.name.clone(), diagnostics })
    }

    pub fn deliver(&mut self, id: CallId, reply: Reply, at: i64) {
        if self.machine.is_some() || self.job.is_some() {
            self.undelivered.push((id, reply, at));
        }
    }

    /// Whether it has taken in every result and needs another.
    pub fn is_waiting(&self) -> bool {
        self.machine.is_some() && matches!(self.last, Some(Stop::Waiting)) && self.undelivered.is_empty()
    }

    pub fn can_run(&self) -> bool {
        self.machine.is_some() && !self.is_waiting()
    }

    pub fn is_computing(&self) -> bool {
        self.job.is_some()
    }

    /// Runs to the next stop or, if that may take long, starts a job that [`computed`](Self::computed) awaits.
    pub fn run(&mut self) -> Option<Stop> {
        let mut machine = self.machine.take()?;
        let size = |(_, reply, _): &(_, Reply, _)| reply.as_ref().map_or(0, |data| data.json.len());
        let (ready, is_long) = match self.last {
            Some(Stop::Waiting) => {
                (self.undelivered.len(), self.undelivered.iter().map(size).sum::<usize>() > LARGE_DATA)
            }
            _ => (0, self.last.is_some()),
        };
        if !is_long {
            self.undelivered.drain(..ready).for_each(|(id, reply, at)| machine.deliver(id, &reply, at));
            let stop = machine.run();
            return Some(self.stopped(machine, stop));
        }
        let replies: Vec<_> = self.undelivered.drain(..ready).collect();
        let stint = move || {
            let start = Instant::now();
            replies.into_iter().for_each(|(id, reply, at)| machine.deliver(id, &reply, at));
            loop {
                let stop = machine.run();
                if stop != Stop::Yielded || start.elapsed() > STINT {
                    return (machine, stop);
                }
            }
        };
        self.job = Some(tokio::spawn(async {
            let core = CORES.acquire().await;
            tokio::task::spawn_blocking(move || (stint(), core).0).await
        }));
        None
    }

    /// The stop that the job came to. Never ready if there is no job.
    pub async fn computed(&mut self) -> Result<Stop> {
        let Some(job) = &mut self.job else { return std::future::pending().await };
        let outcome = job.await;
        self.job = None;
        let (machine, stop) = outcome??;
        Ok(self.stopped(machine, stop))
    }

    fn stopped(&mut self, mut machine: Box<Machine>, stop: Stop) -> Stop {
        self.products.collect(&mut machine);
        if matches!(stop, Stop::Yielded | Stop::Waiting) {
            (self.machine, self.last) = (Some(machine), Some(stop.clone()));
        }
        stop
    }

    /// Does something with the machine, on another thread if it is `heavy`.
    pub async fn lend<T: Send + 'static>(
        &mut self,
        heavy: bool,
        work: impl FnOnce(&mut Machine) -> T + Send + 'static,
    ) -> Result<T> {
        let mut machine = self.machine.take().ok_or_else(|| Error::Internal("the run has no machine".into()))?;
        let (result, machine) = off_thread(heavy, move || (work(&mut machine), machine)).await?;
        self.machine = Some(machine);
        Ok(result)
    }

    /// A snapshot to go with the record's next commit, if one is possible and pays.
    ///
    /// In the middle of a run it must save much more than it costs, so that the bytes written grow with new data only.
    pub async fn snapshot(&mut self, record: &Record, parking: bool) -> Result<Option<Vec<u8>>> {
        self.unsaved_bytes += record.pending_bytes() as u64;
        let Some(machine) = self.machine.as_ref().filter(|_| self.is_waiting()) else { return Ok(None) };
        let (fuel, size) = (machine.fuel_used(), machine.heap_bytes());
        let replay = fuel.saturating_sub(self.saved_fuel) * REPLAY_PER_FUEL + self.unsaved_bytes * REPLAY_PER_BYTE;
        let save = size as u64 * SAVE_PER_BYTE;
        let pays = match parking {
            true => self.unsaved_bytes > 0 && (size < LARGE_DATA || replay > save),
            false => replay > REPLAY_WORTH_AVOIDING + 10 * save,
        };
        if !pays {
            return Ok(None);
        }
        (self.saved_fuel, self.unsaved_bytes) = (fuel, 0);
        let plans = record.ledger.plans.len() as u64;
        let mark = Mark { batches: record.batches_after_commit(), plans, logs: self.logged as u64 };
        self.lend(size > LARGE_DATA, move |machine| Some(mark.write(machine.save()))).await
    }
}

pub(crate) fn start(
    machine: &mut Machine,
    unit: &planscript_interpreter::Unit,
    now: i64,
) -> Result<(), Vec<planscript_interpreter::Diagnostic>> {
    machine.set_clock(now);
    machine.start(unit)
}
