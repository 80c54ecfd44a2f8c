//! Connects to a server and brings its tables up to date.

use graphile_worker::WorkerUtils;
use sqlx::ConnectOptions;
use sqlx::postgres::{PgConnectOptions, PgPool, PgPoolOptions};

use super::link::{CONNECT_TIMEOUT, PgLink};
use super::{JOB_SCHEMA, LOCK_CLASS, SILENCE};
use crate::sql::backend::{Link, Row, read};
use crate::{Result, StoreError};

const MIGRATIONS: [&str; 1] = [include_str!("../../migrations/postgres/0001_runs.sql")];

/// The first with `idle_session_timeout`.
const OLDEST_SERVER: i64 = 14;

pub(super) fn options(url: &str) -> Result<PgConnectOptions> {
    // Otherwise the rest of such a password would be taken for a name, and could be shown as one.
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    if rest.split_once(['/', '?', '#']).is_some_and(|(_, after)| after.contains('@')) {
        return Err(refusal("write `/`, `?`, `#` and `@` in its name and password as %2F, %3F, %23 and %40"));
    }
    let options: PgConnectOptions = url.parse()?;
    let name = options.get_application_name().unwrap_or("planscript").to_owned();
    Ok(options.application_name(&name).disable_statement_logging().options([
        ("search_path", "planscript"),
        ("default_transaction_isolation", "read committed"),
        // A frozen process must not keep rows locked, or hold up notifications.
        ("idle_in_transaction_session_timeout", SILENCE),
        ("tcp_user_timeout", SILENCE),
        ("jit", "off"),
    ]))
}

/// For the libraries that ask for one.
pub(super) fn pool(options: &PgConnectOptions, size: u32) -> PgPool {
    let pool = PgPoolOptions::new().max_connections(size).acquire_timeout(CONNECT_TIMEOUT).test_before_acquire(false);
    pool.connect_lazy_with(options.clone())
}

/// The first connection, which any number of processes may be making at once.
pub(super) async fn open(options: &PgConnectOptions) -> Result<PgLink> {
    let mut link = PgLink::connect(options).await?;
    if missing_migrations(&mut link).await?.is_empty() {
        return Ok(link);
    }
    // The lock ends with this connection, and the next one has never seen the tables missing.
    link.script(format!("SELECT pg_advisory_lock({LOCK_CLASS}, 0)")).await?;
    let missing = missing_migrations(&mut link).await?.concat();
    if !missing.is_empty() {
        let pool = pool(options, 2);
        let migrated = WorkerUtils::new(pool.clone(), JOB_SCHEMA).migrate().await;
        pool.close().await;
        migrated.map_err(refusal)?;
        let format = MIGRATIONS.len();
        link.script(format!("CREATE SCHEMA IF NOT EXISTS planscript; {missing} UPDATE settings SET format = {format}"))
            .await?;
    }
    Box::new(link).close().await?;
    PgLink::connect(options).await
}

async fn missing_migrations(link: &mut PgLink) -> Result<&'static [&'static str]> {
    let sql =
        "SELECT current_setting('server_version_num')::bigint / 10000, current_setting('server_encoding'), count(*)
               FROM pg_tables WHERE schemaname = 'planscript' AND tablename = 'settings'";
    let facts: Vec<_> = read(link.run(sql, &[]).await?, |row| Ok((row.int()?, row.text()?, row.int()?)))?;
    match facts.first() {
        Some((version, ..)) if *version < OLDEST_SERVER => {
            Err(refusal(format!("it is PostgreSQL {version}, and {OLDEST_SERVER} or later is needed")))
        }
        Some((_, encoding, _)) if !matches!(&**encoding, "UTF8" | "SQL_ASCII") => {
            Err(refusal(format!("its encoding is {encoding}, which cannot hold all text; create it as UTF8")))
        }
        Some((.., 0)) => Ok(&MIGRATIONS),
        _ => {
            let formats: Vec<_> = read(link.run("SELECT format FROM planscript.settings", &[]).await?, Row::int)?;
            let format = formats.first().copied().unwrap_or_default();
            MIGRATIONS.get(format as usize..).ok_or_else(|| refusal(crate::error::too_new(format, MIGRATIONS.len())))
        }
    }
}

fn refusal(reason: impl ToString) -> StoreError {
    StoreError::Database(reason.to_string())
}
