//! Opens a database file and brings its tables up to date.

use std::path::Path;
use std::time::{Duration, Instant};

use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, SqliteConnection};

use crate::StoreError;

/// `PRAGMA user_version` counts how many of these a file has had.
const MIGRATIONS: [&str; 2] = [
    include_str!("../../migrations/sqlite/0001_runs.sql"),
    include_str!("../../migrations/sqlite/0002_epochs_and_notices.sql"),
];

/// "plsc": tells our files from those of other programs.
const APPLICATION_ID: i64 = 0x706c_7363;

const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("it belongs to another program; choose another file")]
    Foreign,
    #[error("{}", crate::error::too_new(*.0, MIGRATIONS.len()))]
    Newer(i64),
    #[error("{}", .0.as_database_error().map_or_else(|| .0.to_string(), |error| error.message().into()))]
    Database(#[from] sqlx::Error),
}

pub(super) async fn connect(path: &Path) -> sqlx::Result<SqliteConnection> {
    let options = SqliteConnectOptions::new().filename(path).create_if_missing(true).busy_timeout(BUSY_TIMEOUT);
    options.synchronous(SqliteSynchronous::Full).disable_statement_logging().connect().await
}

/// The first connection to a file, which any number of processes may be making at once.
pub(super) async fn open(path: &Path) -> Result<SqliteConnection, StoreError> {
    let deadline = Instant::now() + BUSY_TIMEOUT;
    loop {
        match try_open(path).await {
            // SQLite does not wait for the lock that switching to WAL takes.
            Err(Refusal::Database(error)) if is_busy(&error) && Instant::now() < deadline => {
                tokio::time::sleep(Duration::from_millis(2)).await;
            }
            opened => {
                return opened.map_err(|reason| StoreError::open(path.display(), reason));
            }
        }
    }
}

async fn try_open(path: &Path) -> Result<SqliteConnection, Refusal> {
    let mut connection = connect(path).await?;
    if missing_migrations(&mut connection).await?.is_empty() {
        return Ok(connection);
    }
    sqlx::raw_sql("PRAGMA journal_mode = WAL").execute(&mut connection).await?;
    let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
    let mut script = missing_migrations(&mut transaction).await?.concat();
    script += &format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {};", MIGRATIONS.len());
    sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut *transaction).await?;
    transaction.commit().await?;
    Ok(connection)
}

async fn missing_migrations(connection: &mut SqliteConnection) -> Result<&'static [&'static str], Refusal> {
    let sql = "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    let (application, version, has_tables): (i64, i64, bool) = sqlx::query_as(sql).fetch_one(connection).await?;
    if application != APPLICATION_ID && (has_tables || application != 0 || version != 0) {
        return Err(Refusal::Foreign);
    }
    MIGRATIONS.get(version as usize..).ok_or(Refusal::Newer(version))
}

fn is_busy(error: &sqlx::Error) -> bool {
    const SQLITE_BUSY: u32 = 5;
    let code = error.as_database_error().and_then(|error| error.code()?.parse::<u32>().ok());
    code.is_some_and(|code| code & 0xff == SQLITE_BUSY)
}
