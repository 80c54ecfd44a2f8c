//! A run's journal as a series of updates, which any process can read from any point.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use planscript_storage::{Head, RunKey, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::trace::Tracer;
use crate::document::Situation;
use crate::record::journal::{self, Entry};
use crate::record::ledger::Ledger;
use crate::{Engine, Error, Plan, Result, Status, Step};

const BATCHES_PER_READ: u32 = 256;

/// A committed change to a run. The same journal always gives the same updates.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Update {
    /// A plan or follow-up starts.
    Plan {
        index: usize,
        plan: Box<Plan>,
    },
    /// A step is new or has changed.
    Step {
        step: Box<Step>,
    },
    Log {
        line: String,
    },
    /// The status, or what waits, has changed.
    Status(Box<Situation>),
}

/// How many of a run's updates have been seen. The default is none, which `0` also means; other texts are opaque.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    /// A run that takes the id of a deleted one has another.
    run: RunKey,
    /// Logs are stored apart from the journal, so they are counted apart.
    others: u64,
    logs: u64,
}

/// Reads a run's updates as they are committed. It holds the run's open steps, and nothing of those that have ended.
pub struct Follower {
    store: Arc<dyn Store>,
    head: Head,
    seen: Cursor,
    /// Batches read, and the updates that they gave.
    batches: u64,
    derived: u64,
    ledger: Ledger,
    tracer: Tracer,
    last: Option<Situation>,
    has_caught_up: bool,
}

impl Engine {
    /// Follows a run from just after `seen`. It needs no tools, and does not disturb a live run.
    pub async fn follow(&self, id: &str, seen: Cursor) -> Result<Follower> {
        let head = self.store.head(id).await?.ok_or_else(|| Error::UnknownRun(id.into()))?;
        let seen = if seen.run == head.key { seen } else { Cursor { run: head.key, ..Cursor::default() } };
        let (batches, derived, ledger, tracer, last, has_caught_up) = Default::default();
        Ok(Follower { store: self.store.clone(), head, seen, batches, derived, ledger, tracer, last, has_caught_up })
    }
}

impl Follower {
    /// Some more updates, each with the cursor that follows it. There are none if nothing is new.
    pub async fn next(&mut self) -> Result<Vec<(Cursor, Update)>> {
        let mut updates = Vec::new();
        loop {
            let batches = self.store.journal(self.head.key, self.batches, BATCHES_PER_READ).await?;
            if batches.is_empty() && self.has_caught_up {
                return self.exists().await.map(|()| Vec::new());
            }
            for batch in &batches {
                self.read(batch, &mut updates)?;
            }
            self.has_caught_up = batches.len() < BATCHES_PER_READ as usize
                || self.store.journal(self.head.key, self.batches, 1).await?.is_empty();
            if self.has_caught_up {
                // A reader that stops at the status must have had the logs.
                let status = updates.pop_if(|update| matches!(update, Update::Status(_)));
                updates.extend(self.new_logs().await?.chain(status));
            }
            if self.has_caught_up || !updates.is_empty() {
                return Ok(updates.into_iter().map(|update| (self.count(&update), update)).collect());
            }
        }
    }

    /// As of the last update that was read.
    pub fn status(&self) -> Status {
        self.ledger.status()
    }

    /// If the run needs a plan, how many it has.
    pub fn needs_plan_after(&self) -> Option<usize> {
        self.ledger.needs_plan().then_some(self.ledger.plans.len())
    }

    /// Whether the last read reached the end of the journal.
    pub fn has_caught_up(&self) -> bool {
        self.has_caught_up
    }

    fn read(&mut self, batch: &[u8], updates: &mut Vec<Update>) -> Result<()> {
        let (mut all, mut may_differ) = (Vec::new(), false);
        for line in journal::read(batch) {
            let (at, entry) = line.map_err(|error| self.damaged(error))?;
            let is_routine = matches!(entry, Entry::Call { .. } | Entry::Sent { .. } | Entry::Spent { .. });
            may_differ |= !is_routine;
            if let Entry::Plan(plan) = &entry {
                all.push(Update::Plan { index: self.ledger.plans.len(), plan: plan.clone() });
            }
            self.ledger.apply(at, entry.clone());
            self.tracer.read(at, entry);
        }
        all.extend(self.tracer.take_changed().into_iter().map(|step| Update::Step { step: Box::new(step) }));
        if let Some(now) = may_differ.then(|| Situation::of(&self.ledger))
            && self.last.as_ref().is_none_or(|last| !last.is_like(&now))
        {
            all.push(Update::Status(Box::new(self.last.insert(now).clone())));
        }
        let old = self.seen.others.saturating_sub(self.derived);
        (self.batches, self.derived) = (self.batches + 1, self.derived + all.len() as u64);
        updates.extend(all.into_iter().skip(old as usize));
        Ok(())
    }

    async fn new_logs(&self) -> Result<impl Iterator<Item = Update> + use<>> {
        let mut lines = Vec::new();
        for bytes in self.store.logs(self.head.key, self.batches).await? {
            lines.extend(serde_json::from_slice::<Vec<String>>(&bytes).map_err(|error| self.damaged(error))?);
        }
        Ok(lines.into_iter().skip(self.seen.logs as usize).map(|line| Update::Log { line }))
    }

    fn count(&mut self, update: &Update) -> Cursor {
        *if matches!(update, Update::Log { .. }) { &mut self.seen.logs } else { &mut self.seen.others } += 1;
        self.seen
    }

    async fn exists(&self) -> Result<()> {
        let head = self.store.head(&self.head.id).await?.filter(|head| head.key == self.head.key);
        head.map(drop).ok_or_else(|| Error::UnknownRun(self.head.id.clone()))
    }

    fn damaged(&self, reason: serde_json::Error) -> Error {
        Error::Damaged { run: self.head.id.clone(), reason: reason.to_string() }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}", self.run, self.others, self.logs)
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split('-').map(str::parse).collect::<Result<Vec<i64>, _>>().as_deref() {
            Ok([0]) => Ok(Self::default()),
            Ok(&[run, others, logs]) => Ok(Self { run, others: others.unsigned_abs(), logs: logs.unsigned_abs() }),
            _ => Err(Error::Invalid(format!("`{text:.50}` is not the id of one of a run's events"))),
        }
    }
}
