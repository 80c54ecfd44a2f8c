//! A stored run as one process sees it: its ledger, and the entries that are still to be committed.

pub(crate) mod journal;
pub(crate) mod ledger;
pub(crate) mod stages;
pub(crate) mod streams;

use std::fmt::Display;
use std::sync::Arc;

use planscript_interpreter::Reply;
use planscript_storage::{Batch, Catalog, Commit, Head, Lease, NewRecord, Standing, Status, Store};

use self::journal::{Entry, Line, Wait};
use self::ledger::Ledger;
use crate::{Error, Result};

/// The kinds of snapshot. Change the first whenever [`Ledger`] changes its meaning.
const LEDGER: &str = "ledger.1";
pub(crate) const MACHINE: &str = "machine";

/// Reading less of a journal than this is quicker than keeping a snapshot of the ledger.
const SHORT_TAIL: usize = 16 << 10;
const BATCHES_PER_READ: u32 = 1024;
const TITLE_CHARS: usize = 200;

pub(crate) struct Record {
    pub store: Arc<dyn Store>,
    pub head: Head,
    pub ledger: Ledger,
    /// Every line that the run has logged.
    pub logs: Vec<String>,
    /// How many batches the store has.
    pub batches: u64,
    stored_logs: usize,
    pending: Vec<u8>,
    taken: Vec<i64>,
    /// Bytes of journal since the ledger's snapshot.
    tail: usize,
    /// The status has changed since the last commit, though perhaps back again.
    has_moved: bool,
    /// A call may have begun or ceased to wait since then.
    has_new_waits: bool,
    lease: Option<Lease>,
}

impl Record {
    /// Stores a run that begins with these entries and logs, and owns it.
    pub async fn create(
        store: Arc<dyn Store>,
        id: String,
        catalog: Arc<Catalog>,
        lines: Vec<Line>,
        logs: Vec<String>,
    ) -> Result<Self> {
        let (mut ledger, mut entries) = (Ledger::default(), Vec::new());
        for (at, entry) in lines {
            journal::write(&mut entries, at, &entry)?;
            ledger.apply(at, entry);
        }
        let title =
            ledger.plans.first().map_or("", |plan| plan.title.as_ref().or(plan.task.as_ref()).unwrap_or(&plan.name));
        let title = title.chars().take(TITLE_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect::<String>();
        let (standing, created_at, tail) = (ledger.standing(), crate::now(), entries.len());
        let batches = vec![Batch { number: 0, entries, logs: encode_logs(&logs)? }];
        let hash = catalog.hash.clone();
        let new = NewRecord { id: id.clone(), title: title.clone(), catalog, created_at, standing, batches };
        let lease = store.create(new).await?;
        let head = Head { key: lease.run, id, title, catalog: hash, created_at, standing };
        let stored_logs = logs.len();
        Ok(Self { ledger, logs, stored_logs, batches: 1, tail, lease: Some(lease), ..Self::empty(store, head) })
    }

    /// Reads a run without owning it.
    pub async fn load(store: Arc<dyn Store>, id: &str) -> Result<Self> {
        let head = store.head(id).await?.ok_or_else(|| Error::UnknownRun(id.into()))?;
        let snapshot = store.snapshot(head.key, LEDGER).await?;
        let mut record = Self::empty(store, head);
        if let Some(Ok(saved)) = snapshot.as_deref().and_then(unseal).map(serde_json::from_slice) {
            (record.batches, record.ledger) = saved;
        }
        record.read_tail().await?;
        record.read_logs().await?;
        Ok(record)
    }

    /// Reads a run as it was when it had this many batches.
    pub async fn load_past(store: Arc<dyn Store>, id: &str, batches: u64) -> Result<Self> {
        let present = Self::load(store, id).await?;
        if present.batches <= batches {
            return Ok(present);
        }
        let mut past = Self::empty(present.store, present.head);
        let mut pages = Pages { end: batches, ..past.pages(0) };
        while let Some(page) = pages.next().await? {
            page.lines.into_iter().for_each(|(at, entry)| _ = past.ledger.apply(at, entry));
        }
        past.batches = batches;
        past.read_logs().await?;
        Ok(past)
    }

    fn empty(store: Arc<dyn Store>, head: Head) -> Self {
        let (ledger, logs, pending, taken) = Default::default();
        Self {
            store,
            head,
            ledger,
            logs,
            batches: 0,
            stored_logs: 0,
            pending,
            taken,
            tail: 0,
            has_moved: false,
            has_new_waits: false,
            lease: None,
        }
    }

    /// Reads what others have committed meanwhile.
    pub async fn catch_up(&mut self) -> Result<()> {
        let before = self.batches;
        self.read_tail().await?;
        if self.batches > before { self.read_logs().await } else { Ok(()) }
    }

    async fn read_tail(&mut self) -> Result<()> {
        let mut pages = self.pages(self.batches);
        while let Some(page) = pages.next().await? {
            self.tail += page.bytes;
            page.lines.into_iter().for_each(|(at, entry)| _ = self.ledger.apply(at, entry));
        }
        self.batches = pages.from;
        if self.batches == 0 { Err(Error::UnknownRun(self.head.id.clone())) } else { Ok(()) }
    }

    async fn read_logs(&mut self) -> Result<()> {
        self.logs.clear();
        for bytes in self.store.logs(self.head.key, self.batches).await? {
            let lines: Vec<String> = serde_json::from_slice(&bytes).map_err(|error| self.damaged(error))?;
            self.logs.extend(lines);
        }
        self.stored_logs = self.logs.len();
        Ok(())
    }

    /// The stored entries from the batch `from` on.
    pub fn pages(&self, from: u64) -> Pages {
        Pages { store: self.store.clone(), head: self.head.clone(), from, end: u64::MAX, done: false }
    }

    /// All stored entries from the batch `from` on.
    pub async fn lines(&self, from: u64) -> Result<Vec<Line>> {
        let (mut pages, mut lines) = (self.pages(from), Vec::new());
        while let Some(page) = pages.next().await? {
            lines.extend(page.lines);
        }
        Ok(lines)
    }

    /// Becomes the owner if the run has none, and gives whether it now is.
    pub async fn claim(&mut self) -> Result<bool> {
        if self.lease.is_none() {
            self.lease = self.store.claim(self.head.key).await?;
            if self.lease.is_some() {
                let head = self.store.head(&self.head.id).await?;
                self.head = head.ok_or_else(|| Error::UnknownRun(self.head.id.clone()))?;
                self.catch_up().await?;
            }
        }
        Ok(self.is_owned())
    }

    pub async fn must_claim(&mut self) -> Result<()> {
        if self.claim().await? { Ok(()) } else { Err(Error::Busy(self.head.id.clone())) }
    }

    pub fn is_owned(&self) -> bool {
        self.lease.is_some()
    }

    /// Unless the store never takes a run from a live owner.
    pub fn tenure(&self) -> Option<Tenure> {
        self.store.cluster().and(self.lease.as_ref()).map(|lease| Tenure(self.store.clone(), lease.clone()))
    }

    pub fn now(&self) -> i64 {
        crate::now().max(self.ledger.clock)
    }

    /// Adds an entry to the next commit. Hands back a reply, for the machine.
    pub fn append(&mut self, entry: Entry) -> Result<Option<Reply>> {
        self.append_at(self.now(), entry)
    }

    pub fn append_at(&mut self, at: i64, entry: Entry) -> Result<Option<Reply>> {
        journal::write(&mut self.pending, at, &entry)?;
        self.has_new_waits |= match &entry {
            Entry::Wait { .. } => true,
            Entry::Decided(_) | Entry::Dropped { .. } | Entry::Reply { .. } => self.head.standing.asks > 0,
            _ => false,
        };
        let before = self.ledger.status();
        let reply = self.ledger.apply(at, entry);
        self.has_moved |= self.ledger.status() != before;
        Ok(reply)
    }

    /// For a new owner: appends what is in the inbox and then `entries`, leaving out those that come too late.
    /// Gives whether any of `entries` counted, apart from accepted tools.
    pub async fn take_in(&mut self, entries: Vec<Entry>) -> Result<bool> {
        let mail = self.take_mail().await?.into_iter().map(|entry| (entry, false));
        let mut counted = false;
        for (entry, is_own) in mail.chain(entries.into_iter().map(|entry| (entry, true))) {
            if self.ledger.admits(&entry, self.now()) {
                counted |= is_own && !matches!(entry, Entry::Accepted { .. });
                self.append(entry)?;
            }
        }
        Ok(counted)
    }

    pub fn unpause(&mut self) -> Result<()> {
        if self.ledger.paused { self.append(Entry::Resumed).map(drop) } else { Ok(()) }
    }

    /// Puts an effect in doubt that a former owner sent.
    pub fn doubt(id: crate::CallId) -> Entry {
        let reason = "the process that sent this call ended before it could record the outcome".into();
        Entry::Wait { id, wait: Wait::Doubt { reason } }
    }

    /// Reads the inbox. The next commit removes what was read.
    pub async fn take_mail(&mut self) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for mail in self.store.inbox(self.head.key).await? {
            if !self.taken.contains(&mail.key) {
                entries.extend(serde_json::from_slice::<Vec<Entry>>(&mail.body).map_err(|error| self.damaged(error))?);
                self.taken.push(mail.key);
            }
        }
        Ok(entries)
    }

    /// The bytes of entries that the next commit will write.
    pub fn pending_bytes(&self) -> usize {
        self.pending.len()
    }

    pub fn is_dirty(&self) -> bool {
        self.has_batch() || !self.taken.is_empty()
    }

    fn has_batch(&self) -> bool {
        !self.pending.is_empty() || self.logs.len() > self.stored_logs
    }

    /// How many batches the store will have after the next commit.
    pub fn batches_after_commit(&self) -> u64 {
        self.batches + u64::from(self.has_batch())
    }

    /// Makes all that was appended durable. After a failure the record is of no further use.
    pub async fn commit(&mut self, machine: Option<Vec<u8>>) -> Result<()> {
        self.write(machine, false).await
    }

    /// Commits, and gives up the run.
    pub async fn release(&mut self, machine: Option<Vec<u8>>) -> Result<()> {
        self.write(machine, true).await
    }

    /// Gives up the run and forgets what was not committed, because of `error`.
    pub async fn abandon(&mut self, error: Error) -> Error {
        if let Some(lease) = self.lease.take() {
            // If this fails, dropping the lease frees the run.
            let _ = self.store.commit(Commit { release: true, ..Commit::new(lease) }).await;
        }
        error
    }

    async fn write(&mut self, machine: Option<Vec<u8>>, release: bool) -> Result<()> {
        let lease = self.lease.take().ok_or_else(|| Error::Busy(self.head.id.clone()))?;
        let mut commit = Commit { taken: std::mem::take(&mut self.taken), release, ..Commit::new(lease.clone()) };
        if self.has_batch() {
            let logs = encode_logs(&self.logs[self.stored_logs..])?;
            self.tail += self.pending.len();
            commit.batch = Some(Batch { number: self.batches, entries: std::mem::take(&mut self.pending), logs });
            (self.batches, self.stored_logs) = (self.batches + 1, self.logs.len());
        }
        commit.snapshots.extend(machine.map(|bytes| (MACHINE, bytes)));
        if self.tail > SHORT_TAIL && (release || !commit.snapshots.is_empty()) {
            let ledger = serde_json::to_vec(&(self.batches, &self.ledger))?;
            if self.tail > 2 * ledger.len() {
                commit.snapshots.push((LEDGER, seal(ledger)));
                self.tail = 0;
            }
        }
        let Standing { status, asks, .. } = self.head.standing;
        // Counting goes through all open calls, which may be very many.
        let asks_differ = std::mem::take(&mut self.has_new_waits) && self.ledger.asks() != asks;
        if release || self.ledger.status() != status || asks_differ {
            self.head.standing = self.ledger.standing();
            commit.standing = Some(self.head.standing);
        }
        let status = self.ledger.status();
        commit.is_news = std::mem::take(&mut self.has_moved) && (status == Status::Waiting || status.is_finished());
        self.store.commit(commit).await?;
        self.lease = (!release).then_some(lease);
        Ok(())
    }

    pub fn damaged(&self, reason: impl Display) -> Error {
        damaged(&self.head, reason)
    }
}

/// A way to ask whether this process still owns a run.
pub(crate) struct Tenure(Arc<dyn Store>, Lease);

impl Tenure {
    pub async fn confirm(&self) -> Result<()> {
        Ok(self.0.commit(Commit::new(self.1.clone())).await?)
    }
}

/// Reads a journal a part at a time.
pub(crate) struct Pages {
    store: Arc<dyn Store>,
    head: Head,
    /// The next batch.
    from: u64,
    /// The first batch that is not wanted.
    end: u64,
    done: bool,
}

pub(crate) struct Page {
    pub lines: Vec<Line>,
    pub bytes: usize,
}

impl Pages {
    pub async fn next(&mut self) -> Result<Option<Page>> {
        if self.done {
            return Ok(None);
        }
        let limit = (self.end - self.from).min(BATCHES_PER_READ.into()) as u32;
        let batches = self.store.journal(self.head.key, self.from, limit).await?;
        self.from += batches.len() as u64;
        self.done = batches.len() < BATCHES_PER_READ as usize;
        let bytes = batches.iter().map(Vec::len).sum();
        let read = move || batches.iter().flat_map(|batch| journal::read(batch)).collect::<Result<_, _>>();
        let lines = crate::off_thread(bytes > 1 << 20, read).await?.map_err(|error| damaged(&self.head, error))?;
        Ok(Some(Page { lines, bytes }))
    }
}

fn damaged(head: &Head, reason: impl Display) -> Error {
    Error::Damaged { run: head.id.clone(), reason: reason.to_string() }
}

fn encode_logs(lines: &[String]) -> Result<Option<Vec<u8>>> {
    Ok((!lines.is_empty()).then(|| serde_json::to_vec(lines)).transpose()?)
}

/// Appends a checksum.
pub(crate) fn seal(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// The bytes that were sealed, unless they have changed.
pub(crate) fn unseal(sealed: &[u8]) -> Option<&[u8]> {
    let (bytes, checksum) = sealed.split_last_chunk()?;
    (crc32fast::hash(bytes) == u32::from_le_bytes(*checksum)).then_some(bytes)
}
