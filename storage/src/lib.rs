//! Runs, journals and snapshots, in SQLite, in PostgreSQL or in memory.
//!
//! A store never looks inside a batch, a snapshot, a catalog or a message. It promises that a commit is atomic and
//! durable when it returns, that a run has one owner at a time, and that each batch number is written once.

mod cluster;
mod error;
mod location;
mod memory;
#[cfg(feature = "postgres")]
mod postgres;
mod record;
mod sql;
mod sqlite;

pub use cluster::{Attendance, Cluster, Crew};
pub use error::{Result, StoreError};
use futures::future::BoxFuture;
pub use location::Location;
pub use memory::MemoryStore;
pub use record::*;
pub use sql::SqlStore;

/// What a [`Store`] method gives.
pub type Pending<'a, T> = BoxFuture<'a, Result<T>>;

/// Where runs are kept.
pub trait Store: Send + Sync + 'static {
    /// Stores a run with its first batch, and owns it. Fails with [`StoreError::Exists`] if the id is taken.
    fn create(&self, run: NewRecord) -> Pending<'_, Lease>;

    /// Becomes the owner of a run. Gives `None` while it has a live one, or if it was deleted.
    fn claim(&self, run: RunKey) -> Pending<'_, Option<Lease>>;

    /// Writes all of a commit or none of it.
    fn commit(&self, commit: Commit) -> Pending<'_, ()>;

    /// Removes a run and all that belongs to it.
    fn delete(&self, lease: Lease) -> Pending<'_, ()>;

    /// Removes the finished runs that last changed before this time, and counts them.
    fn prune(&self, before: i64) -> Pending<'_, u64>;

    /// Looks a run up by its id.
    fn head<'a>(&'a self, id: &'a str) -> Pending<'a, Option<Head>>;

    /// The runs that match, newest first.
    fn list<'a>(&'a self, filter: &'a Filter) -> Pending<'a, Vec<Head>>;

    /// Runs with no live owner whose time has come, by time and then key, starting after the run `after`.
    fn due<'a>(&'a self, now: i64, after: Option<&'a Head>, limit: u32) -> Pending<'a, Vec<Head>>;

    /// The entries of up to `limit` batches, from the number `from` on.
    fn journal(&self, run: RunKey, from: u64, limit: u32) -> Pending<'_, Vec<Vec<u8>>>;

    /// The logs of those of the first `batches` batches that have some, in order.
    fn logs(&self, run: RunKey, batches: u64) -> Pending<'_, Vec<Vec<u8>>>;

    /// The last snapshot of this kind.
    fn snapshot(&self, run: RunKey, kind: &'static str) -> Pending<'_, Option<Vec<u8>>>;

    /// The body of a catalog that some run uses.
    fn catalog<'a>(&'a self, hash: &'a str) -> Pending<'a, Option<Vec<u8>>>;

    /// Leaves a message for a run's owner, and gives its key. The run is due until a commit takes the message.
    fn post(&self, run: RunKey, body: Vec<u8>) -> Pending<'_, i64>;

    /// A run's messages, oldest first.
    fn inbox(&self, run: RunKey) -> Pending<'_, Vec<Mail>>;

    /// The runs that have messages.
    fn mailed(&self) -> Pending<'_, Vec<RunKey>>;

    /// How many runs have each status that any has.
    fn counts(&self) -> Pending<'_, Vec<(Status, u64)>>;

    /// How many calls wait for a person, in all runs.
    fn asks(&self) -> Pending<'_, u64>;

    /// Has commits that are [news](Commit::is_news) store a notice, up to this time. Drops the notices that are left if
    /// that time, or the one before it, has passed.
    fn want_notices(&self, until: i64) -> Pending<'_, ()>;

    /// The notices that have been due longest. They are next due at `again`.
    fn take_notices(&self, now: i64, again: i64, limit: u32) -> Pending<'_, Vec<Notice>>;

    /// Removes a notice, or sets when it is next due unless someone else has taken it since.
    fn settle_notice<'a>(&'a self, notice: &'a Notice, again: Option<i64>) -> Pending<'a, ()>;

    /// Checks that the database answers now.
    fn ping(&self) -> Pending<'_, ()>;

    /// What a database that joins machines adds.
    fn cluster(&self) -> Option<&dyn Cluster> {
        None
    }

    /// Ends the connections in good order. A store that is merely dropped loses nothing either.
    fn close(&self) -> Pending<'_, ()>;
}

/// Milliseconds since 1970.
pub fn now() -> i64 {
    let since = std::time::SystemTime::now().duration_since(std::time::UNIX_EPOCH);
    since.map_or(0, |time| time.as_millis() as i64)
}
