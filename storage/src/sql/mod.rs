//! The store on a SQL database. All of its logic is here; `sqlite` and `postgres` hold only what differs.

pub(crate) mod backend;
pub(crate) mod connections;
mod group;
mod ownership;
pub(crate) mod writes;

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use self::backend::{Backend, Link, Row, Value, read, values};
use self::connections::{BRIEF, Connections, PATIENT};
use self::ownership::Hold;
use self::writes::Write;
use crate::{
    Cluster, Commit, Filter, Head, Lease, Location, Mail, NewRecord, Notice, Pending, Result, RunKey, Standing, Status,
    Store, StoreError,
};

/// Pruning locks this many runs at a time, so that live runs can commit in between.
const PRUNE_CHUNK: i64 = 500;

/// After a commit that took this long, the process may have been frozen and the run taken from it.
const SUSPICIOUSLY_LONG: Duration = Duration::from_secs(2);

macro_rules! heads {
    ($($rest:literal),*) => {
        concat!("SELECT key, id, title, catalog, created_at, status, wake_at, updated_at, asks FROM runs ", $($rest),*)
    };
}

/// Keeps runs in a SQLite file or in PostgreSQL. Clones share the connections.
#[derive(Clone)]
pub struct SqlStore(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub connections: Connections,
    queue: Mutex<group::Queue>,
    /// The runs that this store has leased out.
    held: Mutex<HashSet<RunKey>>,
}

impl SqlStore {
    /// Opens a SQLite file, which is created if it is missing, or the database at a `postgres://` or `postgresql://`
    /// URL, and brings its tables up to date. Refuses one that another program or a newer release wrote.
    pub async fn open(path_or_url: impl AsRef<Path>) -> Result<Self> {
        let location = Location::new(path_or_url);
        let refusal = |reason: &str| Err(StoreError::open(&location, reason));
        match &location {
            Location::File(path) => {
                let store = crate::sqlite::open(path).await?;
                let moved = store.select("SELECT 1 FROM settings WHERE moved_to IS NOT NULL", Vec::new(), Row::int);
                if moved.await?.is_empty() {
                    return Ok(store);
                }
                store.close().await?;
                refusal(MOVED)
            }
            Location::Url(url) if !is_postgres(url) => {
                refusal("a database is the path of a SQLite file, or a postgres:// URL")
            }
            #[cfg(feature = "postgres")]
            Location::Url(url) => crate::postgres::open(&location, url).await,
            #[cfg(not(feature = "postgres"))]
            Location::Url(_) => refusal("planscript was built without its `postgres` feature"),
        }
    }

    pub(crate) fn new(first: Box<dyn Link>, backend: impl FnOnce(&Weak<Shared>) -> Box<dyn Backend>) -> Self {
        let (queue, held) = Default::default();
        Self(Arc::new_cyclic(|shared| Shared { connections: Connections::new(backend(shared), first), queue, held }))
    }

    pub(crate) fn select<'a, T: 'a>(
        &'a self,
        sql: &'a str,
        values: Vec<Value<'a>>,
        one: Read<T>,
    ) -> Pending<'a, Vec<T>> {
        Box::pin(async move { read(self.0.connections.read(sql, &values, BRIEF).await?, one) })
    }

    fn select_one<'a, T: 'a>(&'a self, sql: &'a str, values: Vec<Value<'a>>, one: Read<T>) -> Pending<'a, Option<T>> {
        Box::pin(async move { Ok(self.select(sql, values, one).await?.pop()) })
    }

    /// For what a run reads while its effects are in flight.
    fn await_rows<'a, T: 'a>(&'a self, sql: &'a str, values: Vec<Value<'a>>, one: Read<T>) -> Pending<'a, Vec<T>> {
        Box::pin(async move { read(self.0.connections.read(sql, &values, PATIENT).await?, one) })
    }

    /// For a query that may go through all runs.
    fn scan<'a, T: 'a>(&'a self, sql: &'a str, values: Vec<Value<'a>>, one: Read<T>) -> Pending<'a, Vec<T>> {
        Box::pin(async move { read(self.0.connections.aside(sql, &values, BRIEF).await?, one) })
    }

    fn backend(&self) -> &dyn Backend {
        &*self.0.connections.backend
    }
}

type Read<T> = fn(&mut Row) -> Result<T>;

pub(crate) const MOVED: &str =
    "its runs have moved to PostgreSQL; use that database (if the move was cut short, repeat it)";

fn is_postgres(url: &str) -> bool {
    let scheme = url.split_once("://").map_or("", |(scheme, _)| scheme);
    ["postgres", "postgresql"].iter().any(|known| known.eq_ignore_ascii_case(scheme))
}

/// Puts a database's own words into a statement.
pub(crate) fn translate(sql: String, words: &[(&str, &str)]) -> String {
    words.iter().fold(sql, |sql, (word, own)| if sql.contains(word) { sql.replace(word, own) } else { sql })
}

impl Store for SqlStore {
    fn create(&self, run: NewRecord) -> Pending<'_, Lease> {
        Box::pin(async move {
            self.0.write(Write::Create(run, self.backend().presence()?)).await?.lease.ok_or(StoreError::Fenced)
        })
    }

    fn claim(&self, run: RunKey) -> Pending<'_, Option<Lease>> {
        Box::pin(async move { Ok(self.0.write(Write::Claim(run, self.backend().presence()?)).await?.lease) })
    }

    fn commit(&self, mut commit: Commit) -> Pending<'_, ()> {
        Box::pin(async move {
            loop {
                Hold::of(&commit.lease)?;
                let kept = (!commit.release && self.backend().is_server()).then(|| commit.lease.clone());
                let start = Instant::now();
                self.0.write(Write::Commit(commit)).await?;
                // The caller is about to send effects, which it must not do for a run that has moved on.
                match kept {
                    Some(lease) if start.elapsed() > SUSPICIOUSLY_LONG => commit = Commit::new(lease),
                    _ => return Ok(()),
                }
            }
        })
    }

    fn delete(&self, lease: Lease) -> Pending<'_, ()> {
        Box::pin(async move {
            let hold = Hold::of(&lease)?;
            let sql = "DELETE FROM runs WHERE key = $1 AND epoch = $2 RETURNING key";
            let deleted = self.0.connections.change(sql, &values![lease.run, hold.epoch]).await?;
            hold.release();
            if deleted.is_empty() { Err(StoreError::Fenced) } else { Ok(()) }
        })
    }

    fn prune(&self, before: i64) -> Pending<'_, u64> {
        Box::pin(async move {
            self.0.write(Write::Sweep(None)).await?;
            self.backend().tidy().await?;
            let sql =
                "WITH old AS MATERIALIZED (SELECT key FROM runs WHERE status IN ('completed', 'failed', 'cancelled')
                           AND updated_at < $1 AND owner IS NULL LIMIT $2 {skip})
                       DELETE FROM runs WHERE key IN (SELECT key FROM old) RETURNING key";
            let mut count = 0;
            while let deleted @ 1.. = self.0.connections.change(sql, &values![before, PRUNE_CHUNK]).await?.len() {
                count += deleted as u64;
            }
            let unused = "DELETE FROM catalogs WHERE hash NOT IN (SELECT DISTINCT catalog FROM runs)";
            match self.0.connections.change(unused, &[]).await {
                // A new run has just begun to use one.
                Ok(_) | Err(StoreError::Fenced) => Ok(count),
                Err(error) => Err(error),
            }
        })
    }

    fn head<'a>(&'a self, id: &'a str) -> Pending<'a, Option<Head>> {
        self.select_one(heads!("WHERE id = $1"), values![id], head)
    }

    fn list<'a>(&'a self, filter: &'a Filter) -> Pending<'a, Vec<Head>> {
        // Each is worded so that only the index that suits it leads to its order.
        let (range, order) = match filter {
            Filter { changed_since: Some(_), .. } => ("updated_at >= $6", "key + 0 DESC"),
            Filter { asking: true, .. } => ("key < $2", "key DESC"),
            Filter { status: Some(_), .. } if !self.backend().is_server() => ("status = $1 AND key < $2", "key DESC"),
            Filter { status: Some(_), .. } => ("status >= $1 AND (status, key) < ($1, $2)", "status DESC, key DESC"),
            _ => ("key < $2", "key DESC"),
        };
        let asking = if filter.asking { "AND asks > 0" } else { "" };
        let sql = format!(
            "{} WHERE {range} {asking} AND key + 0 < $2 AND ($1 IS NULL OR status = $1) AND created_at >= $3
                 AND ($4 IS NULL OR {{find}}(lower(id), $4) > 0 OR {{find}}(lower(title), $4) > 0)
             ORDER BY {order} LIMIT $5",
            heads!("")
        );
        let (before, since) = (filter.before.unwrap_or(RunKey::MAX), filter.since.unwrap_or(i64::MIN));
        let (status, text) = (filter.status.map(Status::as_str), filter.text.as_deref().map(str::to_ascii_lowercase));
        let mut values = values![status, before, since, text, filter.limit];
        values.extend(filter.changed_since.map(Value::from));
        Box::pin(async move { self.scan(&sql, values, head).await })
    }

    fn due<'a>(&'a self, now: i64, after: Option<&'a Head>, limit: u32) -> Pending<'a, Vec<Head>> {
        Box::pin(async move {
            if after.is_none() {
                self.0.write(Write::Sweep(None)).await?;
            }
            let sql = heads!(
                "WHERE wake_at <= $1 AND (wake_at, key) > ($2, $3) AND owner IS NULL ORDER BY wake_at, key LIMIT $4"
            );
            let time = after.and_then(|head| head.standing.wake_at).unwrap_or(i64::MIN);
            self.select(sql, values![now, time, after.map_or(0, |head| head.key), limit], head).await
        })
    }

    fn journal(&self, run: RunKey, from: u64, limit: u32) -> Pending<'_, Vec<Vec<u8>>> {
        let sql = "SELECT entries FROM journal WHERE run = $1 AND number >= $2 ORDER BY number LIMIT $3";
        self.select(sql, values![run, from, limit], Row::bytes)
    }

    fn logs(&self, run: RunKey, batches: u64) -> Pending<'_, Vec<Vec<u8>>> {
        let sql = "SELECT logs FROM journal WHERE run = $1 AND number < $2 AND logs IS NOT NULL ORDER BY number";
        self.select(sql, values![run, batches], Row::bytes)
    }

    fn snapshot(&self, run: RunKey, kind: &'static str) -> Pending<'_, Option<Vec<u8>>> {
        self.select_one("SELECT body FROM snapshots WHERE run = $1 AND kind = $2", values![run, kind], Row::bytes)
    }

    fn catalog<'a>(&'a self, hash: &'a str) -> Pending<'a, Option<Vec<u8>>> {
        self.select_one("SELECT body FROM catalogs WHERE hash = $1", values![hash], Row::bytes)
    }

    fn post(&self, run: RunKey, body: Vec<u8>) -> Pending<'_, i64> {
        Box::pin(async move { self.0.write(Write::Post(run, body)).await?.message.ok_or(StoreError::Fenced) })
    }

    fn inbox(&self, run: RunKey) -> Pending<'_, Vec<Mail>> {
        let sql = "SELECT key, body FROM inbox WHERE run = $1 ORDER BY key";
        self.await_rows(sql, values![run], |row| Ok(Mail { key: row.int()?, body: row.bytes()? }))
    }

    fn mailed(&self) -> Pending<'_, Vec<RunKey>> {
        self.await_rows("SELECT DISTINCT run FROM inbox", Vec::new(), Row::int)
    }

    fn counts(&self) -> Pending<'_, Vec<(Status, u64)>> {
        let sql = "SELECT status, count(*) FROM runs GROUP BY status";
        self.scan(sql, Vec::new(), |row| Ok((status(row)?, row.int()? as u64)))
    }

    fn asks(&self) -> Pending<'_, u64> {
        let sql = "SELECT CAST(coalesce(sum(asks), 0) AS BIGINT) FROM runs WHERE asks > 0";
        Box::pin(async { Ok(self.scan(sql, Vec::new(), Row::int).await?.pop().unwrap_or(0) as u64) })
    }

    fn want_notices(&self, until: i64) -> Pending<'_, ()> {
        Box::pin(async move {
            let lapsed = "DELETE FROM notices WHERE $1 <= $2 OR (SELECT notices_until FROM settings) <= $2";
            self.0.connections.change(lapsed, &values![until, crate::now()]).await?;
            self.0.connections.change("UPDATE settings SET notices_until = $1", &values![until]).await.map(drop)
        })
    }

    fn take_notices(&self, now: i64, again: i64, limit: u32) -> Pending<'_, Vec<Notice>> {
        Box::pin(async move {
            let sql = "WITH due AS MATERIALIZED (SELECT run, batches FROM notices WHERE due_at <= $1
                           ORDER BY due_at, run, batches LIMIT $3 {skip})
                       UPDATE notices SET due_at = $2, attempts = attempts + 1
                       WHERE (run, batches) IN (SELECT run, batches FROM due)
                       RETURNING run, batches, (SELECT id FROM runs WHERE key = run), attempts";
            let rows = self.0.connections.change(sql, &values![now, again, limit]).await?;
            let mut notices: Vec<_> = read(rows, |row| {
                Ok(Notice { run: row.int()?, batches: row.int()? as u64, id: row.text()?, attempts: row.int()? as u32 })
            })?;
            notices.sort_by_key(|notice| (notice.run, notice.batches));
            Ok(notices)
        })
    }

    fn settle_notice<'a>(&'a self, notice: &'a Notice, again: Option<i64>) -> Pending<'a, ()> {
        let (sql, values) = match again {
            Some(at) => (
                "UPDATE notices SET due_at = $3 WHERE run = $1 AND batches = $2 AND attempts = $4",
                values![notice.run, notice.batches, at, notice.attempts],
            ),
            None => ("DELETE FROM notices WHERE run = $1 AND batches = $2", values![notice.run, notice.batches]),
        };
        Box::pin(async move { self.0.connections.change(sql, &values).await.map(drop) })
    }

    fn ping(&self) -> Pending<'_, ()> {
        Box::pin(async {
            let answer = self.0.connections.read("SELECT 1 FROM settings", &[], Duration::ZERO);
            let silent = |_| StoreError::Unavailable("it does not answer".into());
            tokio::time::timeout(BRIEF, answer).await.map_err(silent)?.map(drop)
        })
    }

    fn cluster(&self) -> Option<&dyn Cluster> {
        self.backend().cluster()
    }

    fn close(&self) -> Pending<'_, ()> {
        Box::pin(async {
            self.backend().flush().await;
            self.0.connections.close().await
        })
    }
}

fn status(row: &mut Row) -> Result<Status> {
    row.text()?.parse().map_err(StoreError::Database)
}

fn head(row: &mut Row) -> Result<Head> {
    Ok(Head {
        key: row.int()?,
        id: row.text()?,
        title: row.text()?,
        catalog: row.text()?,
        created_at: row.int()?,
        standing: Standing {
            status: status(row)?,
            wake_at: row.maybe_int(),
            updated_at: row.int()?,
            asks: row.int()? as u32,
        },
    })
}
