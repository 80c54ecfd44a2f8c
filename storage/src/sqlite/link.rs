//! Runs the store's statements on SQLite.

use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Column, Connection, Row as _, SqliteConnection, TypeInfo, ValueRef};

use crate::sql::backend::{Link, Row, Value};
use crate::{Pending, Result};

/// Statements come in these sizes only, so that a few prepared ones serve every group.
const ROWS_PER_STATEMENT: [usize; 4] = [64, 16, 4, 1];

/// A writer has the whole file to itself, and a file loses no commit.
const WORDS: [(&str, &str); 4] = [("{find}", "instr"), ("{share}", ""), ("{skip}", ""), ("{follows}", "true")];

impl Link for SqliteConnection {
    fn run<'a>(&'a mut self, sql: &'a str, values: &'a [Value<'a>]) -> Pending<'a, Vec<Row>> {
        Box::pin(fetch(self, sql.into(), values.iter().collect()))
    }

    fn run_on<'a>(&'a mut self, sql: &'a str, mut rows: &'a [Vec<Value<'a>>]) -> Pending<'a, Vec<Row>> {
        Box::pin(async move {
            let mut found = Vec::new();
            for size in ROWS_PER_STATEMENT {
                while let Some((chunk, rest)) = rows.split_at_checked(size) {
                    let row = format!("({})", vec!["?"; chunk[0].len()].join(","));
                    let sql = sql.replace("{rows}", &format!("VALUES {}", vec![&*row; size].join(",")));
                    found.extend(fetch(self, sql, chunk.iter().flatten().collect()).await?);
                    rows = rest;
                }
            }
            Ok(found)
        })
    }

    fn takes_at_once(&self, rows: usize) -> bool {
        ROWS_PER_STATEMENT.contains(&rows)
    }

    fn begin(&mut self) -> Pending<'_, ()> {
        Box::pin(async move { self.run("BEGIN IMMEDIATE", &[]).await.map(drop) })
    }

    fn close(self: Box<Self>) -> Pending<'static, ()> {
        Box::pin(async move { Ok(Connection::close(*self).await?) })
    }
}

async fn fetch(connection: &mut SqliteConnection, sql: String, values: Vec<&Value<'_>>) -> Result<Vec<Row>> {
    let mut query = sqlx::query(AssertSqlSafe(crate::sql::translate(sql, &WORDS)));
    for value in values {
        query = match value {
            Value::Int(number) => query.bind(number),
            Value::Text(text) => query.bind(text.as_deref()),
            Value::Bytes(bytes) => query.bind(bytes.as_deref()),
        };
    }
    query.fetch_all(connection).await?.iter().map(decode).collect()
}

fn decode(row: &SqliteRow) -> Result<Row> {
    let column = |at| -> Result<_> {
        let value = row.try_get_raw(at)?;
        let kind = if value.is_null() { row.column(at).type_info().clone() } else { value.type_info().into_owned() };
        Ok(match kind.name() {
            "TEXT" => row.try_get::<Option<String>, _>(at)?.into(),
            "BLOB" => row.try_get::<Option<Vec<u8>>, _>(at)?.into(),
            _ => row.try_get::<Option<i64>, _>(at)?.into(),
        })
    };
    (0..row.len()).map(column).collect::<Result<_>>().map(Row::new)
}
