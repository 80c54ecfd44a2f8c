//! The values that go into and come out of a store. Times are milliseconds since 1970.

use std::any::Any;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A store's own number for a run. It rises with each run and is never reused.
pub type RunKey = i64;

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It is being advanced, or can be at once: it is new, was stopped, or its process died.
    Running,
    /// It needs a decision, an event or a time.
    Waiting,
    /// Someone paused it. Workers leave it alone.
    Paused,
    Completed,
    Failed,
    Cancelled,
}

impl Status {
    /// Every status.
    pub const ALL: [Self; 6] =
        [Self::Running, Self::Waiting, Self::Paused, Self::Completed, Self::Failed, Self::Cancelled];

    /// Whether the run has ended.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Cancelled)
    }

    /// Its name in JSON and in the database.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::Paused => "paused",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Status {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|status| status.as_str().eq_ignore_ascii_case(text))
            .ok_or_else(|| format!("`{text}` is not a status; use one of {}", Self::ALL.map(Self::as_str).join(", ")))
    }
}

/// The part of a run's head that commits change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    pub status: Status,
    /// When a worker should advance the run.
    pub wake_at: Option<i64>,
    pub updated_at: i64,
    /// How many of its calls wait for a person.
    pub asks: u32,
}

/// What is known of a run without reading its journal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    pub key: RunKey,
    pub id: String,
    pub title: String,
    /// The hash of its catalog.
    pub catalog: String,
    pub created_at: i64,
    pub standing: Standing,
}

/// Tool declarations, under a hash of their bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Catalog {
    pub hash: String,
    pub body: Vec<u8>,
}

/// A run to be stored.
#[derive(Clone, Debug)]
pub struct NewRecord {
    pub id: String,
    pub title: String,
    pub catalog: Arc<Catalog>,
    pub created_at: i64,
    pub standing: Standing,
    pub batches: Vec<Batch>,
}

/// What one commit adds to a journal. A run's batches are numbered from 0, with no gaps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    pub number: u64,
    pub entries: Vec<u8>,
    pub logs: Option<Vec<u8>>,
}

/// Ownership of a run. It ends with a releasing commit, when the last clone is dropped, or when the process dies.
#[derive(Clone, Debug)]
pub struct Lease {
    pub run: RunKey,
    /// The store's own proof, which lets go of the run when it is dropped.
    pub hold: Arc<dyn Any + Send + Sync>,
}

/// Changes to one run that are written together.
#[derive(Clone, Debug)]
pub struct Commit {
    pub lease: Lease,
    pub batch: Option<Batch>,
    /// Each replaces the snapshot of its kind.
    pub snapshots: Vec<(&'static str, Vec<u8>)>,
    /// The keys of the messages that were dealt with.
    pub taken: Vec<i64>,
    pub standing: Option<Standing>,
    /// Its batch leaves the run waiting or ended, which is worth a [`Notice`].
    pub is_news: bool,
    /// Gives up the run.
    pub release: bool,
}

impl Commit {
    /// A commit that changes nothing yet.
    pub fn new(lease: Lease) -> Self {
        let (snapshots, taken) = Default::default();
        Self { lease, batch: None, snapshots, taken, standing: None, is_news: false, release: false }
    }
}

/// A message in a run's inbox.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mail {
    pub key: i64,
    pub body: Vec<u8>,
}

/// A commit that someone has yet to be told of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub run: RunKey,
    /// The length of the run's journal after that commit.
    pub batches: u64,
    /// The run's id.
    pub id: String,
    /// How often it has been taken, this time included.
    pub attempts: u32,
}

/// Which runs to list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    pub status: Option<Status>,
    /// Text that the id or the title contains, ignoring the case of ASCII letters.
    pub text: Option<String>,
    /// The earliest time of creation.
    pub since: Option<i64>,
    /// The earliest time of the last change of its [`Standing`].
    pub changed_since: Option<i64>,
    /// Only runs with a call that waits for a person.
    pub asking: bool,
    /// Only runs older than this one: the cursor for the next page.
    pub before: Option<RunKey>,
    pub limit: u32,
}

impl Default for Filter {
    fn default() -> Self {
        Self { status: None, text: None, since: None, changed_since: None, asking: false, before: None, limit: 50 }
    }
}
