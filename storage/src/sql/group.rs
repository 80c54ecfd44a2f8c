//! Group commit: the writes that arrive during one flush share the next.

use std::sync::Arc;
use std::time::Instant;

use tokio::sync::oneshot;

use super::Shared;
use super::backend::Link;
use super::connections::PATIENT;
use super::ownership::Hold;
use super::writes::{self, Done, Write};
use crate::{Lease, Result, StoreError};

/// PostgreSQL has room for some thousand locks, and each run that gets a job takes one until its transaction ends.
pub(super) const GROUP_SIZE: usize = 512;

/// What the maker of a write gets.
#[derive(Default)]
pub(crate) struct Receipt {
    pub lease: Option<Lease>,
    pub message: Option<i64>,
}

type Job = (Write, oneshot::Sender<Result<Receipt>>);
type Writer = Option<Box<dyn Link>>;

#[derive(Default)]
pub(super) struct Queue {
    jobs: Vec<Job>,
    has_drain: bool,
}

/// The task that empties the queue.
struct Drain {
    shared: Arc<Shared>,
    finished: bool,
}

impl Drop for Drain {
    /// If it is dropped with its runtime, a writer on another runtime must be able to start the next.
    fn drop(&mut self) {
        if !self.finished {
            let _refused = std::mem::take(&mut *self.shared.queue.lock());
            let _maybe_in_a_transaction = self.shared.connections.writer.try_lock().map(|mut writer| writer.take());
        }
    }
}

impl Shared {
    pub(crate) async fn write(self: &Arc<Self>, write: Write) -> Result<Receipt> {
        // With nobody to share a flush with, a hand-over to another task would only add latency.
        if self.held.lock().len() <= 1
            && write.is_append()
            && !self.connections.backend.is_server()
            && let Ok(mut writer) = self.connections.writer.try_lock()
        {
            let link = self.connections.open(&mut writer).await?;
            return writes::apply(self, link, &[&write]).await.map(|_| Receipt::default());
        }
        // A task of its own writes the group, so that a caller who stops waiting harms no other.
        let (reply, outcome) = oneshot::channel();
        let has_drain = {
            let mut queue = self.queue.lock();
            queue.jobs.push((write, reply));
            std::mem::replace(&mut queue.has_drain, true)
        };
        if !has_drain {
            tokio::spawn(drain(Drain { shared: self.clone(), finished: false }));
        }
        outcome.await.unwrap_or_else(|_| Err(StoreError::Database("the runtime is shutting down".into())))
    }

    /// Starts or ends the lease, as the write just did in the database.
    fn written(self: &Arc<Self>, write: Write, done: Done) -> Receipt {
        let mut receipt = Receipt::default();
        match (write, done) {
            (Write::Create(_, presence) | Write::Claim(_, presence), Done::Owned { run, epoch }) => {
                receipt.lease = Some(self.lease(run, epoch, presence));
            }
            (Write::Commit(commit), _) if commit.release => _ = Hold::of(&commit.lease).map(Hold::release),
            (_, Done::Posted(key)) => receipt.message = Some(key),
            _ => {}
        }
        receipt
    }
}

async fn drain(mut drain: Drain) {
    let shared = drain.shared.clone();
    loop {
        // Lets the runs that the last flush woke join this one.
        tokio::task::yield_now().await;
        let mut writer = shared.connections.writer.lock().await;
        let jobs = {
            let mut queue = shared.queue.lock();
            queue.has_drain = !queue.jobs.is_empty();
            let size = queue.jobs.len().min(GROUP_SIZE);
            queue.jobs.drain(..size).collect::<Vec<_>>()
        };
        if jobs.is_empty() {
            drain.finished = true;
            return;
        }
        let (writes, replies): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
        let mut group = Group { shared: &shared, writer: &mut writer, since: Instant::now(), may_have_landed: false };
        let outcomes = group.write(&writes).await;
        let outcomes = writes.into_iter().zip(outcomes).map(|(write, done)| Ok(shared.written(write, done?)));
        let outcomes: Vec<_> = outcomes.collect();
        drop(writer);
        for (reply, outcome) in replies.into_iter().zip(outcomes) {
            let _ = reply.send(outcome);
        }
    }
}

/// The attempts to write one group.
struct Group<'a> {
    shared: &'a Shared,
    writer: &'a mut Writer,
    since: Instant,
    /// The connection was lost while the database was committing.
    may_have_landed: bool,
}

impl Group<'_> {
    async fn write(&mut self, writes: &[Write]) -> Vec<Result<Done>> {
        let writes: Vec<_> = writes.iter().collect();
        match self.together(&writes).await {
            Ok(outcomes) => return outcomes,
            Err(StoreError::Unavailable(_) | StoreError::Fenced) => {}
            Err(error) => return vec![Err(error); writes.len()],
        }
        // The fault of one run must not stop the others. Sweeps go first, before runs are ours that have no lease yet.
        let (may_have_landed, mut outcomes) = (self.may_have_landed, vec![Ok(Done::Nothing); writes.len()]);
        let mut turns: Vec<_> = writes.iter().zip(&mut outcomes).collect();
        turns.sort_by_key(|(write, _)| !matches!(write, Write::Sweep(_)));
        let mut owned = Vec::new();
        for (write, outcome) in turns {
            self.may_have_landed = may_have_landed;
            *outcome = match write {
                Write::Claim(run, _) if owned.contains(run) => Ok(Done::Nothing),
                // Clearing our name from a run would hide that we made it.
                Write::Sweep(_) if may_have_landed => Ok(Done::Nothing),
                _ => self.persist(write).await,
            };
            if let Ok(Done::Owned { run, .. }) = outcome {
                owned.push(*run);
            }
        }
        outcomes
    }

    /// Makes one write, once, however often the connection is lost.
    async fn persist(&mut self, write: &Write) -> Result<Done> {
        loop {
            if self.may_have_landed && matches!(write, Write::Post(..)) {
                return Err(StoreError::Unavailable("it is unknown whether the message was stored".into()));
            }
            match self.alone(write).await {
                Err(error) if self.shared.connections.waits_out(&error, self.since, PATIENT).await => {}
                outcome => return outcome,
            }
        }
    }

    async fn alone(&mut self, write: &Write) -> Result<Done> {
        if self.may_have_landed {
            let found = writes::recognize(self.shared.connections.open(self.writer).await?, write).await;
            if let Some(done) = self.check(found)? {
                return Ok(done);
            }
        }
        self.together(&[write]).await?.pop().unwrap_or(Err(StoreError::Fenced))
    }

    async fn together(&mut self, writes: &[&Write]) -> Result<Vec<Result<Done>>> {
        let outcomes = self.attempt(writes).await;
        self.check(outcomes)
    }

    /// Writes all or nothing.
    async fn attempt(&mut self, writes: &[&Write]) -> Result<Vec<Result<Done>>> {
        let (shared, backend) = (self.shared, &self.shared.connections.backend);
        let link = shared.connections.open(self.writer).await?;
        backend.greet(link).await?;
        let is_one_statement = writes.iter().all(|write| write.is_append()) && link.takes_at_once(writes.len());
        let outcomes = if is_one_statement || writes.iter().all(|write| write.is_handover()) {
            writes::apply(shared, link, writes).await
        } else {
            link.begin().await?;
            let work = async {
                if backend.is_server() {
                    writes::lock(link, writes).await?;
                }
                writes::apply(shared, link, writes).await
            };
            match work.await {
                Ok(outcomes) => link.end(Ok(outcomes)).await,
                failed => return link.end(failed).await,
            }
        };
        self.may_have_landed |= link.is_lost();
        outcomes
    }

    /// Forgets a connection that is of no more use.
    fn check<T>(&mut self, outcome: Result<T>) -> Result<T> {
        if let Some(error) = outcome.as_ref().err()
            && self.writer.take_if(|link| link.is_lost()).is_some()
        {
            tracing::warn!(%error, "connecting again");
        }
        outcome
    }
}
