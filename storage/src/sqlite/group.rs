//! Group commit: the writes that arrive during one flush share the next.

use std::sync::Arc;

use sqlx::SqliteConnection;
use tokio::sync::oneshot;

use super::writes::{Write, write_all};
use super::{Hold, Shared};
use crate::{Lease, Result, RunKey, StoreError};

type Job = (Write, oneshot::Sender<Result<Option<Lease>>>);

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
        }
    }
}

impl Shared {
    /// Gives the lease of a new run.
    pub(super) async fn write(self: &Arc<Self>, write: Write) -> Result<Option<Lease>> {
        // With nobody to share a flush with, a hand-over to another task would only add latency.
        if self.owners.count() <= 1
            && write.is_append()
            && let Ok(mut connection) = self.writer.try_lock()
        {
            return write_one(Self::open(&mut connection)?, &write).await.map(|_| None);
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
    fn written(self: &Arc<Self>, write: Write, run: RunKey) -> Option<Lease> {
        match write {
            Write::Create { presence, .. } => return Some(self.lease(run, presence)),
            Write::Commit(commit) if commit.release => _ = Hold::of(&commit.lease).map(Hold::release),
            Write::Commit(_) => {}
        }
        None
    }
}

async fn drain(mut drain: Drain) {
    let shared = drain.shared.clone();
    loop {
        // Lets the runs that the last flush woke join this one.
        tokio::task::yield_now().await;
        let mut connection = shared.writer.lock().await;
        let jobs = {
            let mut queue = shared.queue.lock();
            queue.has_drain = !queue.jobs.is_empty();
            std::mem::take(&mut queue.jobs)
        };
        if jobs.is_empty() {
            drain.finished = true;
            return;
        }
        let (writes, replies): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
        let outcomes = match Shared::open(&mut connection) {
            Ok(connection) => write_group(connection, &writes).await,
            Err(error) => vec![Err(error); writes.len()],
        };
        let outcomes = writes.into_iter().zip(outcomes).map(|(write, run)| Ok(shared.written(write, run?)));
        let outcomes: Vec<_> = outcomes.collect();
        drop(connection);
        for (reply, outcome) in replies.into_iter().zip(outcomes) {
            let _ = reply.send(outcome);
        }
    }
}

async fn write_group(connection: &mut SqliteConnection, writes: &[Write]) -> Vec<Result<RunKey>> {
    match write_all(connection, &writes.iter().collect::<Vec<_>>()).await {
        Ok(runs) => runs.into_iter().map(Ok).collect(),
        // The fault of one run must not stop the others.
        Err(StoreError::Fenced | StoreError::Exists(_)) if writes.len() > 1 => {
            let mut outcomes = Vec::new();
            for write in writes {
                outcomes.push(write_one(connection, write).await);
            }
            outcomes
        }
        Err(error) => vec![Err(error); writes.len()],
    }
}

async fn write_one(connection: &mut SqliteConnection, write: &Write) -> Result<RunKey> {
    write_all(connection, &[write]).await?.pop().ok_or(StoreError::Fenced)
}
