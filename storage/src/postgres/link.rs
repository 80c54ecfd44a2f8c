//! Runs the store's statements on PostgreSQL.

use std::borrow::Cow;
use std::time::Duration;

use sqlx::postgres::{PgArguments, PgConnectOptions, PgRow};
use sqlx::query::Query;
use sqlx::{AssertSqlSafe, Column, Connection, PgConnection, Postgres, Row as _, TypeInfo};

use crate::sql::backend::{Link, Row, Value};
use crate::sql::translate;
use crate::{Pending, Result, StoreError};

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A server that is cut off gives no error by itself.
pub(super) const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);

const WORDS: [(&str, &str); 4] = [
    ("{find}", "strpos"),
    ("{share}", "FOR SHARE"),
    ("{skip}", "FOR UPDATE SKIP LOCKED"),
    // A standby that takes over may lack the last commits.
    ("{follows}", "(follows IS NULL OR EXISTS (SELECT 1 FROM journal WHERE run = v.run AND number = follows))"),
];

/// `text` holds no NUL, so that and the character which escapes it are stored as two.
const ESCAPES: [(&str, &str); 2] = [("\u{1}", "\u{1}\u{3}"), ("\0", "\u{1}\u{2}")];

/// `None` once it is lost.
pub(super) struct PgLink(Option<PgConnection>);

impl PgLink {
    pub async fn connect(options: &PgConnectOptions) -> Result<Self> {
        within(CONNECT_TIMEOUT, PgConnection::connect_with(options)).await.map(|connection| Self(Some(connection)))
    }

    /// Runs statements that take no values.
    pub async fn script(&mut self, sql: String) -> Result<()> {
        let connection = self.0.as_mut().ok_or_else(lost)?;
        within(ANSWER_TIMEOUT, sqlx::Executor::execute(connection, sqlx::raw_sql(AssertSqlSafe(sql)))).await.map(drop)
    }

    async fn fetch(&mut self, query: Query<'_, Postgres, PgArguments>) -> Result<Vec<Row>> {
        let mut connection = self.0.take().ok_or_else(lost)?;
        let answer = tokio::time::timeout(ANSWER_TIMEOUT, query.fetch_all(&mut connection)).await.map_err(silent)?;
        if !answer.as_ref().is_err_and(ends_connection) {
            self.0 = Some(connection);
        }
        answer.map_err(failure)?.iter().map(decode).collect()
    }
}

impl Link for PgLink {
    fn run<'a>(&'a mut self, sql: &'a str, values: &'a [Value<'a>]) -> Pending<'a, Vec<Row>> {
        let query = sqlx::query(AssertSqlSafe(translate(sql.into(), &WORDS)));
        Box::pin(self.fetch(values.iter().fold(query, |query, value| match value {
            Value::Int(_) => query.bind(int(value)),
            Value::Text(_) => query.bind(text(value)),
            Value::Bytes(_) => query.bind(bytes(value)),
        })))
    }

    /// Sends each column as an array, so that one prepared statement serves every number of rows.
    fn run_on<'a>(&'a mut self, sql: &'a str, rows: &'a [Vec<Value<'a>>]) -> Pending<'a, Vec<Row>> {
        let Some(first) = rows.first() else { return Box::pin(async { Ok(Vec::new()) }) };
        let arrays: Vec<_> = (1..=first.len()).map(|number| format!("${number}")).collect();
        let sql = sql.replace("{rows}", &format!("SELECT * FROM unnest({})", arrays.join(", ")));
        let query = sqlx::query(AssertSqlSafe(translate(sql, &WORDS)));
        Box::pin(self.fetch(first.iter().enumerate().fold(query, |query, (at, kind)| {
            let column = rows.iter().filter_map(|row| row.get(at));
            match kind {
                Value::Int(_) => query.bind(column.map(int).collect::<Vec<_>>()),
                Value::Text(_) => query.bind(column.map(text).collect::<Vec<_>>()),
                Value::Bytes(_) => query.bind(column.map(bytes).collect::<Vec<_>>()),
            }
        })))
    }

    fn takes_at_once(&self, _: usize) -> bool {
        true
    }

    fn begin(&mut self) -> Pending<'_, ()> {
        Box::pin(async move { self.run("BEGIN", &[]).await.map(drop) })
    }

    fn is_lost(&self) -> bool {
        self.0.is_none()
    }

    fn close(self: Box<Self>) -> Pending<'static, ()> {
        Box::pin(async move {
            if let Some(connection) = self.0 {
                // The server may have ended it first.
                let _ = within(CONNECT_TIMEOUT, connection.close()).await;
            }
            Ok(())
        })
    }
}

fn int(value: &Value<'_>) -> Option<i64> {
    if let Value::Int(number) = value { *number } else { None }
}

fn text(value: &Value<'_>) -> Option<String> {
    let Value::Text(Some(text)) = value else { return None };
    Some(translate(Cow::to_string(text), &ESCAPES))
}

fn bytes<'a>(value: &'a Value<'_>) -> Option<&'a [u8]> {
    if let Value::Bytes(bytes) = value { bytes.as_deref() } else { None }
}

fn decode(row: &PgRow) -> Result<Row> {
    let unescape = |text| ESCAPES.iter().rev().fold(text, |text: String, (plain, stored)| text.replace(stored, plain));
    let column = |at| -> Result<_> {
        Ok(match row.column(at).type_info().name() {
            "TEXT" => row.try_get::<Option<String>, _>(at)?.map(unescape).into(),
            "BYTEA" => row.try_get::<Option<Vec<u8>>, _>(at)?.into(),
            "INT4" => row.try_get::<Option<i32>, _>(at)?.map(i64::from).into(),
            "VOID" => Value::Int(None),
            _ => row.try_get::<Option<i64>, _>(at)?.into(),
        })
    };
    (0..row.len()).map(column).collect::<Result<_>>().map(Row::new)
}

pub(super) async fn within<T>(limit: Duration, work: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    tokio::time::timeout(limit, work).await.map_err(silent)?.map_err(failure)
}

fn failure(error: sqlx::Error) -> StoreError {
    const DEADLOCK: &str = "40P01";
    let may_pass = ends_connection(&error) || code(&error).as_deref() == Some(DEADLOCK);
    match error.into() {
        StoreError::Database(reason) if may_pass => StoreError::Unavailable(reason),
        error => error,
    }
}

fn ends_connection(error: &sqlx::Error) -> bool {
    // A broken connection, a shutdown or start-up, a session that was silent, no room, a server that is now a standby.
    const CODES: [&str; 5] = ["08", "57P", "25P03", "53300", "25006"];
    matches!(error, sqlx::Error::Io(_) | sqlx::Error::Protocol(_) | sqlx::Error::PoolTimedOut)
        || code(error).is_some_and(|code| CODES.iter().any(|start| code.starts_with(start)))
}

fn code(error: &sqlx::Error) -> Option<Cow<'_, str>> {
    error.as_database_error()?.code()
}

fn silent(_: tokio::time::error::Elapsed) -> StoreError {
    StoreError::Unavailable("it does not answer".into())
}

fn lost() -> StoreError {
    StoreError::Unavailable("the connection was lost".into())
}
