//! Decisions, events, pausing and cancelling: what reaches a run from outside, whoever owns it.
//!
//! Each is checked first and becomes journal entries. If the run is free, the sender claims it and appends them.
//! If not, they go to its inbox, and the sender waits for the owner to take them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::de::IgnoredAny;

use crate::record::Record;
use crate::record::journal::Entry;
use crate::toolbox::Bound;
use crate::{Decision, Engine, Error, Options, Result, Run, Status};

/// How long a sender waits for an owner that may be frozen.
const PATIENCE: Duration = Duration::from_secs(10);
/// Longer than senders hold a run.
const SENDER_TIME: Duration = Duration::from_secs(2);
const LONGEST_NAP: Duration = Duration::from_millis(20);

/// How far a message got.
#[derive(PartialEq)]
enum Delivery {
    /// The sender owns the run and has appended it, if it was not too late.
    Appended {
        counted: bool,
    },
    /// An owner has dealt with it.
    Taken,
    Queued,
}

impl Engine {
    /// Records a decision, for [`advance`](Self::advance) or a worker to act on. Of rival decisions one wins, and the
    /// others get [`Error::NotWaiting`].
    pub async fn decide(&self, id: &str, decision: &Decision) -> Result<Run> {
        let (record, _) = self.record_decision(id, decision, &Options::new()).await?;
        self.let_go(record).await
    }

    /// Records a decision and advances the run. If it is being advanced elsewhere, that owner acts on the decision.
    pub async fn decide_and_advance(&self, id: &str, decision: &Decision, options: &Options) -> Result<Run> {
        let (mut record, tools) = self.record_decision(id, decision, options).await?;
        if !take_over(&mut record).await? {
            return Ok(record.into());
        }
        record.unpause()?;
        self.proceed(record, tools, options).await
    }

    /// Sends an event with a JSON payload. It is kept until a call waits for its name; each event ends one wait.
    pub async fn send_event(&self, id: &str, name: &str, payload: &str) -> Result<Run> {
        let record = self.tell(self.load(id).await?, vec![event(name, payload)?]).await?;
        self.let_go(record).await
    }

    /// Sends an event and advances the run, unless it is paused or is being advanced elsewhere.
    pub async fn send_event_and_advance(&self, id: &str, name: &str, payload: &str, options: &Options) -> Result<Run> {
        let record = self.load_unfinished(id).await?;
        let (tools, mut entries) = self.check_tools(&record, "", options).await?;
        entries.push(event(name, payload)?);
        let mut record = self.tell(record, entries).await?;
        if take_over(&mut record).await? { self.proceed(record, tools, options).await } else { Ok(record.into()) }
    }

    /// Stops a run until it is advanced again. Effects in flight finish.
    pub async fn pause(&self, id: &str) -> Result<Run> {
        let record = self.tell(self.load(id).await?, vec![Entry::Paused]).await?;
        self.let_go(record).await
    }

    /// Ends a run for good. Effects in flight finish and are recorded; no script code runs, not even `finally`.
    pub async fn cancel(&self, id: &str, by: Option<&str>, reason: Option<&str>) -> Result<Run> {
        let cancelled = Entry::Cancelled { by: by.map(String::from), reason: reason.map(String::from) };
        let mut record = self.tell(self.load(id).await?, vec![cancelled]).await?;
        if record.is_owned() {
            for id in record.ledger.unanswered() {
                record.append(Record::doubt(id))?;
            }
        }
        self.let_go(record).await
    }

    async fn load_unfinished(&self, id: &str) -> Result<Record> {
        let record = self.load(id).await?;
        unfinished(&record)?;
        Ok(record)
    }

    async fn record_decision(&self, id: &str, decision: &Decision, options: &Options) -> Result<(Record, Arc<Bound>)> {
        let mut record = self.load_unfinished(id).await?;
        let (tools, mut entries) = self.check_tools(&record, "", options).await?;
        let (token, seen) = (crate::random() | 1, record.batches);
        entries.extend(decision.entries(&record, &tools, &self.policy, token)?);
        let is_ours = |entry: &Entry| matches!(entry, Entry::Decided(ruling) if ruling.token == token);
        let counted = match self.deliver(&mut record, entries).await? {
            Delivery::Appended { counted } => counted,
            Delivery::Taken => record.lines(seen).await?.iter().any(|(_, entry)| is_ours(entry)),
            Delivery::Queued => return Err(Error::Queued(id.into())),
        };
        if !counted {
            self.let_go(record).await?;
            return Err(Error::NotWaiting { run: id.into(), call: decision.call });
        }
        Ok((record, tools))
    }

    /// Delivers entries that only the end of the run can make pointless.
    async fn tell(&self, mut record: Record, entries: Vec<Entry>) -> Result<Record> {
        unfinished(&record)?;
        let is_cancel = matches!(entries.last(), Some(Entry::Cancelled { .. }));
        let is_late = match self.deliver(&mut record, entries).await? {
            Delivery::Appended { counted } => !counted,
            _ => is_cancel && record.ledger.status() != Status::Cancelled,
        };
        match unfinished(&record) {
            Err(finished) if is_late => self.let_go(record).await.and(Err(finished)),
            _ => Ok(record),
        }
    }

    async fn deliver(&self, record: &mut Record, entries: Vec<Entry>) -> Result<Delivery> {
        if record.claim().await? {
            return Ok(Delivery::Appended { counted: record.take_in(entries).await? });
        }
        let run = record.head.key;
        let key = self.store.post(run, serde_json::to_vec(&entries)?).await?;
        self.hub.ring(run);
        let (deadline, mut nap) = (Instant::now() + PATIENCE, Duration::from_millis(1));
        while Instant::now() < deadline {
            tokio::time::sleep(nap).await;
            nap = LONGEST_NAP.min(nap * 2);
            if !self.store.inbox(run).await?.iter().any(|mail| mail.key == key) {
                record.catch_up().await?;
                return Ok(Delivery::Taken);
            }
            if record.claim().await? {
                record.take_in(Vec::new()).await?;
                record.commit(None).await?;
                return Ok(Delivery::Taken);
            }
        }
        Ok(Delivery::Queued)
    }

    async fn let_go(&self, record: Record) -> Result<Run> {
        if record.is_owned() { self.leave(record).await } else { Ok(record.into()) }
    }
}

/// Claims a run after sending it something. Whoever has it may only be another sender, who will not advance it.
async fn take_over(record: &mut Record) -> Result<bool> {
    let deadline = Instant::now() + SENDER_TIME;
    while !record.claim().await? && record.ledger.status() == Status::Running && Instant::now() < deadline {
        tokio::time::sleep(LONGEST_NAP).await;
        record.catch_up().await?;
    }
    Ok(record.is_owned())
}

fn unfinished(record: &Record) -> Result<()> {
    let status = record.ledger.status();
    if status.is_finished() { Err(Error::Finished { run: record.head.id.clone(), status }) } else { Ok(()) }
}

fn event(name: &str, payload: &str) -> Result<Entry> {
    if name.is_empty() {
        return Err(Error::Invalid("an event needs a name".into()));
    }
    let checked = serde_json::from_str::<IgnoredAny>(payload);
    checked.map_err(|error| Error::Invalid(format!("the event's payload is not JSON: {error}")))?;
    Ok(Entry::Event { name: name.into(), payload: payload.trim().into() })
}
