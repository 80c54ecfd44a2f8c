//! A store that lasts as long as the process.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::{
    Batch, Catalog, Commit, Filter, Head, Lease, Mail, NewRecord, Notice, Pending, Result, RunKey, Status, Store,
    StoreError,
};

/// Keeps runs in memory, until they are deleted or pruned. Clones share them.
#[derive(Clone, Default)]
pub struct MemoryStore(Arc<Mutex<Tables>>);

#[derive(Default)]
struct Tables {
    runs: BTreeMap<RunKey, Record>,
    keys: HashMap<String, RunKey>,
    catalogs: HashMap<String, Weak<Catalog>>,
    /// Runs that may have messages.
    mailed: BTreeSet<RunKey>,
    last_key: i64,
    /// When each is due and how often it was taken, by run and length of journal.
    notices: BTreeMap<(RunKey, u64), (i64, u32)>,
    notices_until: i64,
}

struct Record {
    head: Head,
    /// Keeps the entry in [`Tables::catalogs`] alive.
    _catalog: Arc<Catalog>,
    journal: Vec<Batch>,
    snapshots: BTreeMap<&'static str, Vec<u8>>,
    inbox: Vec<Mail>,
    owner: Weak<()>,
}

impl Record {
    fn is_free(&self) -> bool {
        self.owner.strong_count() == 0
    }

    fn lease(&mut self) -> Lease {
        let hold = Arc::new(());
        self.owner = Arc::downgrade(&hold);
        Lease { run: self.head.key, hold }
    }

    fn matches(&self, filter: &Filter) -> bool {
        let Head { id, title, created_at, standing, .. } = &self.head;
        let holds = |field: &str, text: &str| field.to_ascii_lowercase().contains(&text.to_ascii_lowercase());
        filter.status.is_none_or(|status| status == standing.status)
            && filter.since.is_none_or(|since| *created_at >= since)
            && filter.changed_since.is_none_or(|since| standing.updated_at >= since)
            && (!filter.asking || standing.asks > 0)
            && filter.text.as_ref().is_none_or(|text| holds(id, text) || holds(title, text))
    }
}

impl Tables {
    fn next_key(&mut self) -> i64 {
        self.last_key += 1;
        self.last_key
    }

    fn owned(&mut self, lease: &Lease) -> Result<&mut Record> {
        let holds = |record: &&mut Record| std::ptr::addr_eq(record.owner.as_ptr(), Arc::as_ptr(&lease.hold));
        self.runs.get_mut(&lease.run).filter(holds).ok_or(StoreError::Fenced)
    }

    fn remove(&mut self, run: RunKey) {
        if let Some(record) = self.runs.remove(&run) {
            self.keys.remove(&record.head.id);
            self.notices.extract_if((run, 0)..=(run, u64::MAX), |_, _| true).for_each(drop);
        }
    }
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    fn with<'a, T>(&'a self, work: impl FnOnce(&mut Tables) -> Result<T> + Send + 'a) -> Pending<'a, T> {
        Box::pin(async move { work(&mut self.0.lock()) })
    }

    fn read<'a, T: Default>(&'a self, run: RunKey, work: impl FnOnce(&Record) -> T + Send + 'a) -> Pending<'a, T> {
        self.with(move |tables| Ok(tables.runs.get(&run).map(work).unwrap_or_default()))
    }
}

impl Store for MemoryStore {
    fn create(&self, run: NewRecord) -> Pending<'_, Lease> {
        self.with(move |tables| {
            let NewRecord { id, title, catalog, created_at, standing, batches } = run;
            if tables.keys.contains_key(&id) {
                return Err(StoreError::Exists(id));
            }
            let key = tables.next_key();
            let catalog = tables.catalogs.get(&catalog.hash).and_then(Weak::upgrade).unwrap_or(catalog);
            tables.catalogs.insert(catalog.hash.clone(), Arc::downgrade(&catalog));
            tables.keys.insert(id.clone(), key);
            let record = Record {
                head: Head { key, id, title, catalog: catalog.hash.clone(), created_at, standing },
                _catalog: catalog,
                journal: batches,
                snapshots: BTreeMap::new(),
                inbox: Vec::new(),
                owner: Weak::new(),
            };
            Ok(tables.runs.entry(key).or_insert(record).lease())
        })
    }

    fn claim(&self, run: RunKey) -> Pending<'_, Option<Lease>> {
        self.with(move |tables| Ok(tables.runs.get_mut(&run).filter(|record| record.is_free()).map(Record::lease)))
    }

    fn commit(&self, commit: Commit) -> Pending<'_, ()> {
        self.with(move |tables| {
            let record = tables.owned(&commit.lease)?;
            if commit.batch.as_ref().is_some_and(|batch| batch.number != record.journal.len() as u64) {
                return Err(StoreError::Fenced);
            }
            let news =
                commit.batch.as_ref().filter(|_| commit.is_news).map(|batch| (commit.lease.run, batch.number + 1));
            record.journal.extend(commit.batch);
            record.snapshots.extend(commit.snapshots);
            record.inbox.retain(|mail| !commit.taken.contains(&mail.key));
            if let Some(standing) = commit.standing {
                record.head.standing = standing;
            }
            if !record.inbox.is_empty() {
                record.head.standing.wake_at = Some(0);
            }
            if commit.release {
                record.owner = Weak::new();
            }
            let now = crate::now();
            tables.notices.extend(news.filter(|_| now < tables.notices_until).map(|key| (key, (now, 0))));
            Ok(())
        })
    }

    fn delete(&self, lease: Lease) -> Pending<'_, ()> {
        self.with(move |tables| {
            tables.owned(&lease)?;
            tables.remove(lease.run);
            Ok(())
        })
    }

    fn prune(&self, before: i64) -> Pending<'_, u64> {
        self.with(move |tables| {
            let is_old = |head: &Head| head.standing.status.is_finished() && head.standing.updated_at < before;
            let old = tables.runs.values().filter(|record| record.is_free() && is_old(&record.head));
            let old: Vec<_> = old.map(|record| record.head.key).collect();
            old.iter().for_each(|run| tables.remove(*run));
            Ok(old.len() as u64)
        })
    }

    fn head<'a>(&'a self, id: &'a str) -> Pending<'a, Option<Head>> {
        self.with(move |tables| {
            Ok(tables.keys.get(id).and_then(|key| tables.runs.get(key)).map(|run| run.head.clone()))
        })
    }

    fn list<'a>(&'a self, filter: &'a Filter) -> Pending<'a, Vec<Head>> {
        self.with(|tables| {
            let older = tables.runs.range(..filter.before.unwrap_or(RunKey::MAX)).rev().map(|(_, record)| record);
            let page = older.filter(|record| record.matches(filter)).take(filter.limit as usize);
            Ok(page.map(|record| record.head.clone()).collect())
        })
    }

    fn due<'a>(&'a self, now: i64, after: Option<&'a Head>, limit: u32) -> Pending<'a, Vec<Head>> {
        self.with(move |tables| {
            let order = |head: &Head| (head.standing.wake_at, head.key);
            let free = tables.runs.values().filter(|record| record.is_free()).map(|record| &record.head);
            let mut due: Vec<_> = free
                .filter(|head| head.standing.wake_at.is_some_and(|at| at <= now))
                .filter(|head| after.is_none_or(|after| order(head) > order(after)))
                .collect();
            due.sort_by_key(|head| order(head));
            Ok(due.into_iter().take(limit as usize).cloned().collect())
        })
    }

    fn journal(&self, run: RunKey, from: u64, limit: u32) -> Pending<'_, Vec<Vec<u8>>> {
        self.read(run, move |record| {
            record.journal.iter().skip(from as usize).take(limit as usize).map(|batch| batch.entries.clone()).collect()
        })
    }

    fn logs(&self, run: RunKey, batches: u64) -> Pending<'_, Vec<Vec<u8>>> {
        self.read(run, move |record| {
            record.journal.iter().take(batches as usize).filter_map(|batch| batch.logs.clone()).collect()
        })
    }

    fn snapshot(&self, run: RunKey, kind: &'static str) -> Pending<'_, Option<Vec<u8>>> {
        self.read(run, move |record| record.snapshots.get(kind).cloned())
    }

    fn catalog<'a>(&'a self, hash: &'a str) -> Pending<'a, Option<Vec<u8>>> {
        self.with(move |tables| Ok(tables.catalogs.get(hash).and_then(Weak::upgrade).map(|found| found.body.clone())))
    }

    fn post(&self, run: RunKey, body: Vec<u8>) -> Pending<'_, i64> {
        self.with(move |tables| {
            let key = tables.next_key();
            let record = tables.runs.get_mut(&run).ok_or(StoreError::Fenced)?;
            record.inbox.push(Mail { key, body });
            record.head.standing.wake_at = Some(0);
            tables.mailed.insert(run);
            Ok(key)
        })
    }

    fn inbox(&self, run: RunKey) -> Pending<'_, Vec<Mail>> {
        self.read(run, |record| record.inbox.clone())
    }

    fn mailed(&self) -> Pending<'_, Vec<RunKey>> {
        self.with(|tables| {
            tables.mailed.retain(|run| tables.runs.get(run).is_some_and(|record| !record.inbox.is_empty()));
            Ok(tables.mailed.iter().copied().collect())
        })
    }

    fn counts(&self) -> Pending<'_, Vec<(Status, u64)>> {
        self.with(|tables| {
            let mut counts = HashMap::new();
            tables.runs.values().for_each(|record| *counts.entry(record.head.standing.status).or_default() += 1);
            Ok(counts.into_iter().collect())
        })
    }

    fn asks(&self) -> Pending<'_, u64> {
        self.with(|tables| Ok(tables.runs.values().map(|record| u64::from(record.head.standing.asks)).sum()))
    }

    fn want_notices(&self, until: i64) -> Pending<'_, ()> {
        self.with(move |tables| {
            if std::mem::replace(&mut tables.notices_until, until).min(until) <= crate::now() {
                tables.notices.clear();
            }
            Ok(())
        })
    }

    fn take_notices(&self, now: i64, again: i64, limit: u32) -> Pending<'_, Vec<Notice>> {
        self.with(move |tables| {
            let mut due: Vec<_> = tables.notices.iter_mut().filter(|(_, (at, _))| *at <= now).collect();
            due.sort_by_key(|(_, (at, _))| *at);
            let taken = due.into_iter().take(limit as usize).filter_map(|(&(run, batches), (at, attempts))| {
                (*at, *attempts) = (again, *attempts + 1);
                Some(Notice { run, batches, id: tables.runs.get(&run)?.head.id.clone(), attempts: *attempts })
            });
            Ok(taken.collect())
        })
    }

    fn settle_notice<'a>(&'a self, notice: &'a Notice, again: Option<i64>) -> Pending<'a, ()> {
        self.with(move |tables| {
            let key = (notice.run, notice.batches);
            match (again, tables.notices.get_mut(&key)) {
                (Some(again), Some((at, attempts))) if *attempts == notice.attempts => *at = again,
                (Some(_), _) => {}
                (None, _) => _ = tables.notices.remove(&key),
            }
            Ok(())
        })
    }

    fn ping(&self) -> Pending<'_, ()> {
        self.with(|_| Ok(()))
    }

    fn close(&self) -> Pending<'_, ()> {
        self.with(|_| Ok(()))
    }
}
