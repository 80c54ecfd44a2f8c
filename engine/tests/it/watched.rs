//! A store that counts what passes through it, and fails or dies at a chosen write.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use planscript_storage::{
    Commit, Filter, Head, Lease, Mail, NewRecord, Notice, Pending, RunKey, Status, Store, StoreError,
};
use tokio::sync::Notify;

/// What happens at a write.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    /// The write, counted from 1.
    pub at: usize,
    /// Whether the write still reaches the disk.
    pub lands: bool,
    /// The process dies, rather than being told of a failure.
    pub kills: bool,
}

#[derive(Default)]
pub struct Counts {
    pub writes: AtomicUsize,
    pub bytes: AtomicUsize,
    /// The first batch of the last read of a journal.
    pub read_from: AtomicU64,
    pub killed: Notify,
}

#[derive(Clone)]
pub struct Watched {
    inner: Arc<dyn Store>,
    fault: Option<Fault>,
    pub counts: Arc<Counts>,
}

impl Watched {
    pub fn new(inner: impl Store, fault: Option<Fault>) -> Self {
        Self { inner: Arc::new(inner), fault, counts: Arc::default() }
    }

    fn write<'a, T: Send + 'a>(&'a self, write: Pending<'a, T>) -> Pending<'a, T> {
        Box::pin(async move {
            let number = self.counts.writes.fetch_add(1, Relaxed) + 1;
            let Some(fault) = self.fault.filter(|fault| number >= fault.at) else { return write.await };
            if fault.lands && number == fault.at {
                write.await?;
            }
            if fault.kills {
                self.counts.killed.notify_one();
                std::future::pending::<()>().await;
            }
            Err(StoreError::Database("the disk is full".into()))
        })
    }
}

impl Store for Watched {
    fn create(&self, run: NewRecord) -> Pending<'_, Lease> {
        self.write(self.inner.create(run))
    }

    fn commit(&self, commit: Commit) -> Pending<'_, ()> {
        let snapshots: usize = commit.snapshots.iter().map(|(_, bytes)| bytes.len()).sum();
        self.counts.bytes.fetch_add(snapshots + commit.batch.as_ref().map_or(0, |batch| batch.entries.len()), Relaxed);
        self.write(self.inner.commit(commit))
    }

    fn journal(&self, run: RunKey, from: u64, limit: u32) -> Pending<'_, Vec<Vec<u8>>> {
        self.counts.read_from.store(from, Relaxed);
        self.inner.journal(run, from, limit)
    }

    fn claim(&self, run: RunKey) -> Pending<'_, Option<Lease>> {
        self.inner.claim(run)
    }

    fn delete(&self, lease: Lease) -> Pending<'_, ()> {
        self.inner.delete(lease)
    }

    fn prune(&self, before: i64) -> Pending<'_, u64> {
        self.inner.prune(before)
    }

    fn head<'a>(&'a self, id: &'a str) -> Pending<'a, Option<Head>> {
        self.inner.head(id)
    }

    fn list<'a>(&'a self, filter: &'a Filter) -> Pending<'a, Vec<Head>> {
        self.inner.list(filter)
    }

    fn due<'a>(&'a self, now: i64, after: Option<&'a Head>, limit: u32) -> Pending<'a, Vec<Head>> {
        self.inner.due(now, after, limit)
    }

    fn logs(&self, run: RunKey, batches: u64) -> Pending<'_, Vec<Vec<u8>>> {
        self.inner.logs(run, batches)
    }

    fn snapshot(&self, run: RunKey, kind: &'static str) -> Pending<'_, Option<Vec<u8>>> {
        self.inner.snapshot(run, kind)
    }

    fn catalog<'a>(&'a self, hash: &'a str) -> Pending<'a, Option<Vec<u8>>> {
        self.inner.catalog(hash)
    }

    fn post(&self, run: RunKey, body: Vec<u8>) -> Pending<'_, i64> {
        self.inner.post(run, body)
    }

    fn inbox(&self, run: RunKey) -> Pending<'_, Vec<Mail>> {
        self.inner.inbox(run)
    }

    fn mailed(&self) -> Pending<'_, Vec<RunKey>> {
        self.inner.mailed()
    }

    fn counts(&self) -> Pending<'_, Vec<(Status, u64)>> {
        self.inner.counts()
    }

    fn asks(&self) -> Pending<'_, u64> {
        self.inner.asks()
    }

    fn want_notices(&self, until: i64) -> Pending<'_, ()> {
        self.inner.want_notices(until)
    }

    fn take_notices(&self, now: i64, again: i64, limit: u32) -> Pending<'_, Vec<Notice>> {
        self.inner.take_notices(now, again, limit)
    }

    fn settle_notice<'a>(&'a self, notice: &'a Notice, again: Option<i64>) -> Pending<'a, ()> {
        self.inner.settle_notice(notice, again)
    }

    fn ping(&self) -> Pending<'_, ()> {
        self.inner.ping()
    }

    fn close(&self) -> Pending<'_, ()> {
        self.inner.close()
    }
}
