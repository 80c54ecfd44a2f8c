//! The store on a SQLite file, which any number of processes on one machine can share.

mod connect;
mod group;
mod owners;
mod writes;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sqlx::sqlite::{SqliteArguments, SqliteRow};
use sqlx::{Connection, Row, Sqlite, SqliteConnection};
use tokio::sync::Mutex;

use self::owners::{Owners, Presence};
use self::writes::Write;
use crate::{
    Commit, Filter, Head, Lease, Mail, NewRecord, Pending, Result, RunKey, Standing, Status, Store, StoreError,
};

type Query<'q> = sqlx::query::Query<'q, Sqlite, SqliteArguments>;

/// Pruning takes the write lock for this many runs at a time, so that live runs can commit in between.
const PRUNE_CHUNK: i64 = 500;

/// Keeps runs in a SQLite file, in WAL mode with `synchronous=FULL`. Clones share the connections.
#[derive(Clone)]
pub struct SqliteStore(Arc<Shared>);

struct Shared {
    path: PathBuf,
    /// `None` once the store is closed.
    writer: Mutex<Option<SqliteConnection>>,
    /// Opened the first time that a read finds the writer busy.
    reader: Mutex<Option<SqliteConnection>>,
    queue: parking_lot::Mutex<group::Queue>,
    owners: Owners,
}

/// What stands behind a lease.
struct Hold {
    shared: Arc<Shared>,
    presence: Arc<Presence>,
    run: RunKey,
    released: AtomicBool,
}

impl Hold {
    fn of(lease: &Lease) -> Result<&Self> {
        let hold = lease.hold.downcast_ref::<Self>();
        hold.filter(|hold| !hold.released.load(Ordering::Relaxed)).ok_or(StoreError::Fenced)
    }

    fn token(&self) -> &str {
        &self.presence.token
    }

    /// Gives whether it was still held.
    fn release(&self) -> bool {
        let was_held = !self.released.swap(true, Ordering::Relaxed);
        if was_held {
            self.shared.owners.let_go(self.run);
        }
        was_held
    }
}

impl Drop for Hold {
    /// The row still names us, which keeps other processes out for as long as we own any run.
    fn drop(&mut self) {
        if self.release()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let shared = self.shared.clone();
            runtime.spawn(async move {
                if let Err(error) = shared.free_orphans().await {
                    tracing::debug!(%error, "a dropped run still names its owner");
                }
            });
        }
    }
}

impl SqliteStore {
    /// Opens a file, creating it if it is missing. Refuses one that another program or a newer release wrote.
    pub async fn open(path: impl AsRef<Path>) -> Result<Self> {
        let refusal = |reason: String| StoreError::Open { path: path.as_ref().into(), reason };
        // An absolute path is never taken for a URI or for `:memory:`.
        let path = std::path::absolute(&path).map_err(|error| refusal(error.to_string()))?;
        if let Some(folder) = path.parent().filter(|folder| !folder.is_dir()) {
            return Err(refusal(format!("the folder {} does not exist", folder.display())));
        }
        let connection = connect::open(&path).await?;
        let path = path.canonicalize().map_err(|error| refusal(error.to_string()))?;
        Ok(Self(Arc::new(Shared {
            owners: Owners::new(path.clone()),
            path,
            writer: Mutex::new(Some(connection)),
            reader: Mutex::default(),
            queue: Default::default(),
        })))
    }

    fn select<'a, T>(&'a self, query: Query<'a>, read: fn(&SqliteRow) -> Result<T>) -> Pending<'a, Vec<T>>
    where
        T: 'a,
    {
        Box::pin(async move { self.0.rows(query).await?.iter().map(read).collect() })
    }

    fn select_one<'a, T: 'a>(&'a self, query: Query<'a>, read: fn(&SqliteRow) -> Result<T>) -> Pending<'a, Option<T>> {
        Box::pin(async move { Ok(self.select(query, read).await?.pop()) })
    }
}

impl Shared {
    /// Called with the writer held, so that no run of ours is ever seen with no lease.
    fn lease(self: &Arc<Self>, run: RunKey, presence: Arc<Presence>) -> Lease {
        self.owners.take(run);
        Lease { run, hold: Arc::new(Hold { shared: self.clone(), presence, run, released: AtomicBool::new(false) }) }
    }

    fn open(connection: &mut Option<SqliteConnection>) -> Result<&mut SqliteConnection> {
        connection.as_mut().ok_or_else(|| StoreError::Database("the store is closed".into()))
    }

    async fn rows(&self, query: Query<'_>) -> Result<Vec<SqliteRow>> {
        if let Ok(mut writer) = self.writer.try_lock() {
            return Ok(query.fetch_all(Self::open(&mut writer)?).await?);
        }
        let mut reader = self.reader.lock().await;
        if reader.is_none() {
            *reader = Some(connect::connect(&self.path).await?);
        }
        Ok(query.fetch_all(Self::open(&mut reader)?).await?)
    }

    /// Clears the owner of each run that it no longer holds. Holding the writer keeps our own claims out meanwhile.
    async fn free_orphans(&self) -> Result<()> {
        let mut writer = self.writer.lock().await;
        let connection = Self::open(&mut writer)?;
        let sql = "SELECT key, owner FROM runs WHERE owner IS NOT NULL";
        let owned: Vec<(RunKey, String)> = sqlx::query_as(sql).fetch_all(&mut *connection).await?;
        let orphans = self.owners.orphans(owned)?;
        if orphans.is_empty() {
            return Ok(());
        }
        let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
        for (run, owner) in orphans {
            let free = sqlx::query("UPDATE runs SET owner = NULL WHERE key = ? AND owner = ?").bind(run).bind(owner);
            free.execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}

impl Store for SqliteStore {
    fn create(&self, run: NewRecord) -> Pending<'_, Lease> {
        Box::pin(async move {
            let presence = self.0.owners.presence()?;
            self.0.write(Write::Create { run, presence }).await?.ok_or(StoreError::Fenced)
        })
    }

    fn claim(&self, run: RunKey) -> Pending<'_, Option<Lease>> {
        Box::pin(async move {
            let mut writer = self.0.writer.lock().await;
            let connection = Shared::open(&mut writer)?;
            let owner = sqlx::query_scalar("SELECT owner FROM runs WHERE key = ?").bind(run);
            let Some::<Option<String>>(owner) = owner.fetch_optional(&mut *connection).await? else { return Ok(None) };
            if let Some(owner) = &owner
                && self.0.owners.orphans(vec![(run, owner.clone())])?.is_empty()
            {
                return Ok(None);
            }
            let presence = self.0.owners.presence()?;
            let take = sqlx::query("UPDATE runs SET owner = ? WHERE key = ? AND owner IS ?");
            let taken = take.bind(&presence.token).bind(run).bind(owner).execute(connection).await?;
            Ok((taken.rows_affected() == 1).then(|| self.0.lease(run, presence)))
        })
    }

    fn commit(&self, commit: Commit) -> Pending<'_, ()> {
        Box::pin(async move {
            Hold::of(&commit.lease)?;
            self.0.write(Write::Commit(commit)).await.map(drop)
        })
    }

    fn delete(&self, lease: Lease) -> Pending<'_, ()> {
        Box::pin(async move {
            let hold = Hold::of(&lease)?;
            let mut writer = self.0.writer.lock().await;
            let delete = sqlx::query("DELETE FROM runs WHERE key = ? AND owner = ?").bind(lease.run).bind(hold.token());
            let deleted = delete.execute(Shared::open(&mut writer)?).await?;
            hold.release();
            if deleted.rows_affected() == 1 { Ok(()) } else { Err(StoreError::Fenced) }
        })
    }

    fn prune(&self, before: i64) -> Pending<'_, u64> {
        Box::pin(async move {
            self.0.free_orphans().await?;
            self.0.owners.sweep();
            let sql = "DELETE FROM runs WHERE key IN (SELECT key FROM runs
                       WHERE status IN ('completed', 'failed', 'cancelled') AND updated_at < ? AND owner IS NULL LIMIT ?)";
            let mut count = 0;
            loop {
                let mut writer = self.0.writer.lock().await;
                let connection = Shared::open(&mut writer)?;
                let deleted = sqlx::query(sql).bind(before).bind(PRUNE_CHUNK).execute(&mut *connection).await?;
                count += deleted.rows_affected();
                if deleted.rows_affected() == 0 {
                    let unused = "DELETE FROM catalogs WHERE hash NOT IN (SELECT catalog FROM runs)";
                    sqlx::query(unused).execute(connection).await?;
                    return Ok(count);
                }
            }
        })
    }

    fn head<'a>(&'a self, id: &'a str) -> Pending<'a, Option<Head>> {
        self.select_one(sqlx::query("SELECT * FROM runs WHERE id = ?").bind(id), head)
    }

    fn list<'a>(&'a self, filter: &'a Filter) -> Pending<'a, Vec<Head>> {
        macro_rules! page {
            ($status:literal) => {
                concat!(
                    "SELECT * FROM runs WHERE ",
                    $status,
                    " AND key < ?2 AND created_at >= ?3
                      AND (?4 IS NULL OR instr(lower(id), lower(?4)) OR instr(lower(title), lower(?4)))
                      ORDER BY key DESC LIMIT ?5"
                )
            };
        }
        // Two statements, since an `OR` would keep SQLite from using the index.
        let sql = if filter.status.is_some() { page!("status = ?1") } else { page!("?1 IS NULL") };
        let query = sqlx::query(sql)
            .bind(filter.status.map(Status::as_str))
            .bind(filter.before.unwrap_or(RunKey::MAX))
            .bind(filter.since.unwrap_or(i64::MIN))
            .bind(&filter.text)
            .bind(filter.limit);
        self.select(query, head)
    }

    fn due<'a>(&'a self, now: i64, after: Option<&'a Head>, limit: u32) -> Pending<'a, Vec<Head>> {
        Box::pin(async move {
            if after.is_none() {
                self.0.free_orphans().await?;
            }
            let sql = "SELECT * FROM runs WHERE wake_at <= ? AND (wake_at, key) > (?, ?) AND owner IS NULL
                       ORDER BY wake_at, key LIMIT ?";
            let time = after.and_then(|head| head.standing.wake_at).unwrap_or(i64::MIN);
            let query = sqlx::query(sql).bind(now).bind(time).bind(after.map_or(0, |head| head.key)).bind(limit);
            self.select(query, head).await
        })
    }

    fn journal(&self, run: RunKey, from: u64, limit: u32) -> Pending<'_, Vec<Vec<u8>>> {
        let sql = "SELECT entries FROM journal WHERE run = ? AND number >= ? ORDER BY number LIMIT ?";
        self.select(sqlx::query(sql).bind(run).bind(from as i64).bind(limit), bytes)
    }

    fn logs(&self, run: RunKey) -> Pending<'_, Vec<Vec<u8>>> {
        let sql = "SELECT logs FROM journal WHERE run = ? AND logs IS NOT NULL ORDER BY number";
        self.select(sqlx::query(sql).bind(run), bytes)
    }

    fn snapshot(&self, run: RunKey, kind: &'static str) -> Pending<'_, Option<Vec<u8>>> {
        self.select_one(
            sqlx::query("SELECT body FROM snapshots WHERE run = ? AND kind = ?").bind(run).bind(kind),
            bytes,
        )
    }

    fn catalog<'a>(&'a self, hash: &'a str) -> Pending<'a, Option<Vec<u8>>> {
        self.select_one(sqlx::query("SELECT body FROM catalogs WHERE hash = ?").bind(hash), bytes)
    }

    fn post(&self, run: RunKey, body: Vec<u8>) -> Pending<'_, i64> {
        Box::pin(async move {
            let mut writer = self.0.writer.lock().await;
            let mut transaction = Shared::open(&mut writer)?.begin_with("BEGIN IMMEDIATE").await?;
            let insert = sqlx::query("INSERT INTO inbox (run, body) VALUES (?, ?)").bind(run).bind(body);
            let key = insert.execute(&mut *transaction).await?.last_insert_rowid();
            sqlx::query("UPDATE runs SET wake_at = 0 WHERE key = ?").bind(run).execute(&mut *transaction).await?;
            transaction.commit().await?;
            Ok(key)
        })
    }

    fn inbox(&self, run: RunKey) -> Pending<'_, Vec<Mail>> {
        let query = sqlx::query("SELECT key, body FROM inbox WHERE run = ? ORDER BY key").bind(run);
        self.select(query, |row| Ok(Mail { key: row.try_get(0)?, body: row.try_get(1)? }))
    }

    fn mailed(&self) -> Pending<'_, Vec<RunKey>> {
        self.select(sqlx::query("SELECT DISTINCT run FROM inbox"), |row| Ok(row.try_get(0)?))
    }

    fn close(&self) -> Pending<'_, ()> {
        Box::pin(async move {
            for connection in [&self.0.reader, &self.0.writer] {
                if let Some(connection) = connection.lock().await.take() {
                    connection.close().await?;
                }
            }
            Ok(())
        })
    }
}

fn bytes(row: &SqliteRow) -> Result<Vec<u8>> {
    Ok(row.try_get(0)?)
}

fn head(row: &SqliteRow) -> Result<Head> {
    Ok(Head {
        key: row.try_get("key")?,
        id: row.try_get("id")?,
        title: row.try_get("title")?,
        catalog: row.try_get("catalog")?,
        created_at: row.try_get("created_at")?,
        standing: Standing {
            status: row.try_get::<&str, _>("status")?.parse().map_err(StoreError::Database)?,
            wake_at: row.try_get("wake_at")?,
            updated_at: row.try_get("updated_at")?,
        },
    })
}
