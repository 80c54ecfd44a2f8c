//! What a store offers when its processes may be on different machines.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use futures::stream::BoxStream;

/// A job queue, and a channel between processes.
pub trait Cluster: Send + Sync {
    /// Hands runs to the crew as they fall due, until it stops and its runs have ended. It outlasts a database that
    /// fails for a while.
    fn work(&self, crew: Crew) -> BoxFuture<'_, ()>;

    /// Whether another process listened, when this one last wrote.
    fn is_heard(&self) -> bool;

    /// Sends JSON to the other processes that listen, soon and in order. It is lost if the database is.
    fn publish(&self, message: &str);

    /// What other processes publish, from shortly after it is first polled until the store is closed.
    fn listen(&self) -> BoxStream<'static, String>;
}

/// Those who advance runs.
pub struct Crew {
    /// The most runs at once.
    pub concurrency: usize,
    /// How often to look for timers that are due.
    pub interval: Duration,
    /// Advances the run with this id.
    pub attend: Arc<dyn Fn(String) -> BoxFuture<'static, Attendance> + Send + Sync>,
    pub stopped: BoxFuture<'static, ()>,
}

/// What came of handing a run to a crew.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attendance {
    /// It was claimed and released.
    Advanced,
    /// Someone else has it, or the store failed.
    Postponed,
    /// This crew cannot advance it as it stands, as when it lacks the tools.
    Refused,
}
