//! Moves all runs of a SQLite file to PostgreSQL.
//!
//! The file is sealed first, after which no process can make, claim or change a run in it. Only then are the runs
//! copied, some at a time, each part in one transaction with the note of how far the move has got.

use std::collections::HashMap;
use std::path::Path;

use crate::sql::MOVED;
use crate::sql::backend::{Link, Row, Value, read, values};
use crate::sql::writes::{INSERT_RUNS, keep_catalog};
use crate::{Location, Result, RunKey, SqlStore, Store, StoreError};

const RUNS_AT_ONCE: i64 = 200;
const ROWS_AT_ONCE: usize = 256;

/// What belongs to a run: the table, its other columns, and their order.
const BELONGINGS: [[&str; 3]; 4] = [
    ["journal", "number, logs, entries", "number"],
    ["snapshots", "kind, body", "kind"],
    ["inbox", "body", "key"],
    ["notices", "batches, attempts, due_at", "batches"],
];

impl SqlStore {
    /// Moves all runs of a SQLite file into this PostgreSQL database, and counts those that this call moved.
    ///
    /// While a run is being advanced, or an id is taken here, it changes nothing. Otherwise the file is sealed for
    /// good. A move that was cut short is finished by repeating it.
    pub async fn move_from(&self, file: impl AsRef<Path>) -> Result<u64> {
        let source = Location::new(&file);
        if self.cluster().is_none() || matches!(source, Location::Url(_)) {
            return Err(StoreError::Move("they move from a SQLite file to PostgreSQL, and in no other way".into()));
        }
        if source.is_missing() {
            return Err(StoreError::Move(format!("{source} does not exist")));
        }
        let source = crate::sqlite::open(file.as_ref()).await?;
        let moved = async {
            let mut writer = source.0.connections.writer.lock().await;
            let from = source.0.connections.open(&mut writer).await?;
            source.0.sweep(from, None).await?;
            Move { from, to: &mut *self.0.connections.backend.connect().await? }.make().await
        };
        let moved = moved.await;
        source.close().await.and(moved)
    }
}

struct Move<'a> {
    from: &'a mut dyn Link,
    to: &'a mut dyn Link,
}

impl Move<'_> {
    async fn make(mut self) -> Result<u64> {
        self.from.begin().await?;
        let sealed = self.seal().await;
        self.from.end(sealed).await?;

        let mut settings = one(self.from, "SELECT identity, notices_until FROM settings", &[]).await?;
        let (source, wish) = (settings.text()?, values![settings.int()?]);
        self.to.run("UPDATE settings SET notices_until = greatest(notices_until, $1)", &wish).await?;
        let mut count = 0;
        loop {
            self.to.begin().await?;
            let copied = self.copy_next(&source).await;
            match self.to.end(copied).await? {
                0 => return Ok(count),
                copied => count += copied,
            }
        }
    }

    async fn seal(&mut self) -> Result<()> {
        let target = one(self.to, "SELECT identity FROM settings", &[]).await?.text()?;
        match one(self.from, "SELECT moved_to FROM settings", &[]).await?.maybe_text() {
            Some(earlier) if earlier == target => return Ok(()),
            Some(_) => return Err(StoreError::Move("they have moved to another database".into())),
            None => {}
        }
        if let Some(mut live) = self.from.run("SELECT id FROM runs WHERE owner IS NOT NULL LIMIT 1", &[]).await?.pop() {
            let id = live.text()?;
            return Err(StoreError::Move(format!("run `{id}` is being advanced; stop the workers and servers first")));
        }
        self.check_ids().await?;
        for (change, table) in [("INSERT", "runs"), ("UPDATE", "runs"), ("DELETE", "runs"), ("UPDATE", "notices")] {
            let sql = format!(
                "CREATE TRIGGER sealed_{change}_{table} BEFORE {change} ON {table} BEGIN SELECT RAISE(ABORT, '{MOVED}'); END"
            );
            self.from.run(&sql, &[]).await?;
        }
        // A new identity, so that no earlier copy of the file is taken for this one.
        let sql = "UPDATE settings SET moved_to = $1, identity = lower(hex(randomblob(16)))";
        self.from.run(sql, &values![target]).await.map(drop)
    }

    async fn check_ids(&mut self) -> Result<()> {
        let mut after = String::new();
        loop {
            let page =
                self.from.run("SELECT id FROM runs WHERE id > $1 ORDER BY id LIMIT 5000", &values![after]).await?;
            let ids: Vec<_> = read(page, Row::text)?;
            let rows: Vec<_> = ids.iter().map(|id| values![&**id]).collect();
            if let Some(mut both) =
                self.to.run_on("SELECT id FROM runs WHERE id IN ({rows}) LIMIT 1", &rows).await?.pop()
            {
                return Err(taken(&both.text()?));
            }
            let Some(last) = ids.last() else { return Ok(()) };
            after = last.clone();
        }
    }

    /// Copies the next runs, and counts them.
    async fn copy_next(&mut self, source: &str) -> Result<u64> {
        // This locks the row, in case the move is made twice at once.
        let sql =
            "INSERT INTO arrivals VALUES ($1, 0) ON CONFLICT (source) DO UPDATE SET source = $1 RETURNING last_key";
        let done = one(self.to, sql, &values![source]).await?.int()?;
        let sql = "SELECT key, id, title, catalog, status, created_at, updated_at, wake_at, asks, owner
                   FROM runs WHERE key > $1 ORDER BY key LIMIT $2";
        let (mut names, mut rows) = (Vec::new(), Vec::new());
        for mut row in self.from.run(sql, &values![done, RUNS_AT_ONCE]).await? {
            let (key, id) = (row.int()?, row.text()?);
            rows.push(values![id.clone()].into_iter().chain(row.rest()).collect());
            names.push((key, id));
        }
        let Some(&(last, _)) = names.last() else { return Ok(0) };
        let range = values![done, last];

        let sql =
            "SELECT hash, body FROM catalogs WHERE hash IN (SELECT catalog FROM runs WHERE key > $1 AND key <= $2)";
        for mut catalog in self.from.run(sql, &range).await? {
            keep_catalog(self.to, &catalog.text()?, &catalog.bytes()?).await?;
        }
        let made: HashMap<_, _> = read(self.to.run_on(INSERT_RUNS, &rows).await?, |row| Ok((row.text()?, row.int()?)))?;
        let keys = names.iter().map(|(key, id)| Ok((*key, *made.get(id).ok_or_else(|| taken(id))?)));
        let keys = keys.collect::<Result<_>>()?;
        for table in BELONGINGS {
            self.copy_rows(table, &range, &keys).await?;
        }
        self.to.run("UPDATE arrivals SET last_key = $2 WHERE source = $1", &values![source, last]).await?;
        Ok(names.len() as u64)
    }

    /// `keys` gives each run's new key.
    async fn copy_rows(&mut self, table: [&str; 3], range: &[Value<'_>], keys: &HashMap<RunKey, RunKey>) -> Result<()> {
        let [table, columns, order] = table;
        let select = format!(
            "SELECT run, {columns} FROM {table} WHERE run > $1 AND run <= $2 ORDER BY run, {order} LIMIT {ROWS_AT_ONCE} OFFSET $3"
        );
        let insert = format!("INSERT INTO {table} (run, {columns}) {{rows}}");
        for offset in (0_u64..).step_by(ROWS_AT_ONCE) {
            let page = self.from.run(&select, &[range, &values![offset]].concat()).await?;
            let rekey =
                |mut row: Row| Ok(values![keys.get(&row.int()?).copied()].into_iter().chain(row.rest()).collect());
            let rows: Vec<_> = page.into_iter().map(rekey).collect::<Result<_>>()?;
            self.to.run_on(&insert, &rows).await?;
            if rows.len() < ROWS_AT_ONCE {
                break;
            }
        }
        Ok(())
    }
}

async fn one(link: &mut dyn Link, sql: &str, values: &[Value<'_>]) -> Result<Row> {
    link.run(sql, values).await?.pop().ok_or_else(|| StoreError::Database("a row that it must have is missing".into()))
}

fn taken(id: &str) -> StoreError {
    StoreError::Move(format!("both databases have a run `{id}`; delete the one in PostgreSQL, and repeat the move"))
}
