//! Who has which run.
//!
//! A run's row names its owner's [`Presence`] and an epoch. A run may be taken when that presence is gone. Taking it
//! raises the epoch, after which no commit of the former owner is accepted.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Shared;
use super::backend::{Link, Presence, Row, read, values};
use super::group::GROUP_SIZE;
use super::writes::Write;
use crate::{Lease, Result, RunKey, StoreError};

/// What stands behind a lease.
pub(super) struct Hold {
    shared: Arc<Shared>,
    presence: Arc<dyn Presence>,
    run: RunKey,
    pub epoch: i64,
    released: AtomicBool,
}

impl Hold {
    pub fn of(lease: &Lease) -> Result<&Self> {
        let hold = lease.hold.downcast_ref::<Self>();
        hold.filter(|hold| !hold.released.load(Ordering::Relaxed)).ok_or(StoreError::Fenced)
    }

    /// Gives whether it was still held.
    pub fn release(&self) -> bool {
        let was_held = !self.released.swap(true, Ordering::Relaxed);
        if was_held {
            self.shared.held.lock().remove(&self.run);
        }
        was_held
    }
}

impl Drop for Hold {
    /// The row still names us, which keeps other processes out for as long as our presence lasts.
    fn drop(&mut self) {
        if self.release()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let (shared, token) = (self.shared.clone(), self.presence.token().to_owned());
            runtime.spawn(async move {
                if let Err(error) = shared.write(Write::Sweep(Some(token))).await {
                    tracing::debug!(%error, "a dropped run still names its owner");
                }
            });
        }
    }
}

/// A run's ownership as its row has it.
struct Title {
    run: RunKey,
    epoch: i64,
    owner: Option<String>,
}

impl Shared {
    /// Called with the writer held, so that no run of ours is ever seen with no lease.
    pub(super) fn lease(self: &Arc<Self>, run: RunKey, epoch: i64, presence: Arc<dyn Presence>) -> Lease {
        self.held.lock().insert(run);
        Lease { run, hold: Arc::new(Hold { shared: self.clone(), presence, run, epoch, released: false.into() }) }
    }

    /// Takes those of the runs that have no live owner, and gives their new epochs.
    pub(super) async fn claim(
        &self,
        link: &mut dyn Link,
        runs: &[RunKey],
        token: &str,
    ) -> Result<HashMap<RunKey, i64>> {
        let sql = "WITH v (run) AS ({rows}) SELECT key, epoch, owner FROM v JOIN runs ON key = run";
        let runs: Vec<_> = runs.iter().map(|run| values![*run]).collect();
        let rows = link.run_on(sql, &runs).await?;
        self.hand_over(link, rows, Some(token)).await
    }

    /// Clears the owner of each run that it no longer holds: of any owner, or of one.
    pub(crate) async fn sweep(&self, link: &mut dyn Link, owner: Option<&str>) -> Result<()> {
        let rows = match owner {
            Some(owner) => link.run("SELECT key, epoch, owner FROM runs WHERE owner = $1", &values![owner]).await?,
            None => link.run("SELECT key, epoch, owner FROM runs WHERE owner IS NOT NULL", &[]).await?,
        };
        self.hand_over(link, rows, None).await.map(drop)
    }

    async fn hand_over(&self, link: &mut dyn Link, rows: Vec<Row>, to: Option<&str>) -> Result<HashMap<RunKey, i64>> {
        let mut titles: Vec<_> =
            read(rows, |row| Ok(Title { run: row.int()?, epoch: row.int()?, owner: row.maybe_text() }))?;
        let backend = &self.connections.backend;
        let owners = titles.iter().filter_map(|title| title.owner.clone());
        let others: HashSet<_> = owners.filter(|owner| !backend.is_ours(owner)).collect();
        let living = backend.living(link, others).await?;
        // A run that was taken from us is not taken back while our old lease of it is about.
        titles.retain(|title| {
            !self.held.lock().contains(&title.run) && title.owner.as_ref().is_none_or(|owner| !living.contains(owner))
        });
        titles.sort_by_key(|title| title.run);
        titles.dedup_by_key(|title| title.run);
        let sql = "WITH v (run, was, taker) AS ({rows})
                   UPDATE runs SET owner = taker, epoch = was + 1 FROM v WHERE key = run AND epoch = was
                   RETURNING key, epoch";
        let free: Vec<_> = titles.iter().map(|title| values![title.run, title.epoch, to]).collect();
        let mut taken = Vec::new();
        for part in free.chunks(GROUP_SIZE) {
            taken.extend(link.run_on(sql, part).await?);
        }
        read(taken, |row| Ok((row.int()?, row.int()?)))
    }
}
