//! The statements that change runs. Each takes the changes of any number of runs, to share one flush.

use std::sync::Arc;

use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

use super::{Hold, Presence};
use crate::{Batch, Commit, NewRecord, Result, RunKey, StoreError};

pub(super) enum Write {
    Create { run: NewRecord, presence: Arc<Presence> },
    Commit(Commit),
}

/// Statements come in these sizes only, so that a few prepared ones serve every group.
const ROWS_PER_INSERT: [usize; 4] = [64, 16, 4, 1];

impl Write {
    /// Whether it is a single row of a journal.
    pub fn is_append(&self) -> bool {
        matches!(self, Self::Commit(commit) if commit.batch.is_some()
            && commit.snapshots.is_empty() && commit.taken.is_empty() && commit.standing.is_none() && !commit.release)
    }
}

/// Writes all or nothing, and gives each write's run.
pub(super) async fn write_all(connection: &mut SqliteConnection, writes: &[&Write]) -> Result<Vec<RunKey>> {
    // One statement is a transaction by itself.
    if writes.iter().all(|write| write.is_append()) && ROWS_PER_INSERT.contains(&writes.len()) {
        return apply(connection, writes).await;
    }
    let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
    let runs = apply(&mut transaction, writes).await?;
    transaction.commit().await?;
    Ok(runs)
}

async fn apply(connection: &mut SqliteConnection, writes: &[&Write]) -> Result<Vec<RunKey>> {
    let mut runs = Vec::with_capacity(writes.len());
    let mut rows = Vec::with_capacity(writes.len());
    for write in writes {
        let (run, batches) = match write {
            Write::Create { run, presence } => (create(connection, run, &presence.token).await?, &run.batches[..]),
            Write::Commit(commit) => (update(connection, commit).await?, commit.batch.as_slice()),
        };
        runs.push(run);
        rows.extend(batches.iter().map(|batch| (run, batch)));
    }
    append(connection, &rows).await?;
    Ok(runs)
}

async fn create(connection: &mut SqliteConnection, run: &NewRecord, owner: &str) -> Result<RunKey> {
    sqlx::query("INSERT INTO catalogs (hash, body) VALUES (?, ?) ON CONFLICT DO NOTHING")
        .bind(&run.catalog.hash)
        .bind(&run.catalog.body)
        .execute(&mut *connection)
        .await?;
    let sql = "INSERT INTO runs (id, title, catalog, status, created_at, updated_at, wake_at, owner)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
    let inserted = sqlx::query(sql)
        .bind(&run.id)
        .bind(&run.title)
        .bind(&run.catalog.hash)
        .bind(run.standing.status.as_str())
        .bind(run.created_at)
        .bind(run.standing.updated_at)
        .bind(run.standing.wake_at)
        .bind(owner)
        .execute(connection)
        .await;
    match inserted.map_err(StoreError::from) {
        Err(StoreError::Fenced) => Err(StoreError::Exists(run.id.clone())),
        inserted => Ok(inserted?.last_insert_rowid()),
    }
}

/// All of a commit but its batch.
async fn update(connection: &mut SqliteConnection, commit: &Commit) -> Result<RunKey> {
    let run = commit.lease.run;
    for (kind, body) in &commit.snapshots {
        let sql = "INSERT INTO snapshots (run, kind, body) VALUES (?, ?, ?)
                   ON CONFLICT (run, kind) DO UPDATE SET body = excluded.body";
        sqlx::query(sql).bind(run).bind(kind).bind(body).execute(&mut *connection).await?;
    }
    for key in &commit.taken {
        sqlx::query("DELETE FROM inbox WHERE key = ?").bind(key).execute(&mut *connection).await?;
    }
    if commit.standing.is_some() || commit.release {
        let sql = "UPDATE runs SET status = coalesce(?3, status), updated_at = coalesce(?4, updated_at),
                       wake_at = CASE WHEN EXISTS (SELECT 1 FROM inbox WHERE run = ?1) THEN 0
                                      WHEN ?3 IS NULL THEN wake_at ELSE ?5 END,
                       owner = CASE WHEN ?6 THEN NULL ELSE owner END
                   WHERE key = ?1 AND owner = ?2";
        let updated = sqlx::query(sql)
            .bind(run)
            .bind(Hold::of(&commit.lease)?.token())
            .bind(commit.standing.map(|standing| standing.status.as_str()))
            .bind(commit.standing.map(|standing| standing.updated_at))
            .bind(commit.standing.and_then(|standing| standing.wake_at))
            .bind(commit.release)
            .execute(connection)
            .await?;
        if updated.rows_affected() == 0 {
            return Err(StoreError::Fenced);
        }
    }
    Ok(run)
}

async fn append(connection: &mut SqliteConnection, rows: &[(RunKey, &Batch)]) -> Result<()> {
    let mut rest = rows;
    for size in ROWS_PER_INSERT {
        while let Some((chunk, after)) = rest.split_at_checked(size) {
            let more = ", (?, ?, ?, ?)".repeat(size - 1);
            let sql = format!("INSERT INTO journal (run, number, logs, entries) VALUES (?, ?, ?, ?){more}");
            let mut insert = sqlx::query(AssertSqlSafe(sql));
            for (run, batch) in chunk {
                insert = insert.bind(run).bind(batch.number as i64).bind(&batch.logs).bind(&batch.entries);
            }
            insert.execute(&mut *connection).await?;
            rest = after;
        }
    }
    Ok(())
}
