//! What the store needs of a database.
//!
//! Statements are written once, with `$1` for values and with these words for what differs:
//!
//! | Word | Stands for |
//! | --- | --- |
//! | `{rows}` | The rows given to [`Link::run_on`], as a query |
//! | `{find}` | The function that gives the place of its second text in its first, or 0 |
//! | `{share}` | Keeps others from changing the selected rows, where a writer does not lock the whole database |
//! | `{skip}` | Locks the selected rows, and passes over those that others have locked |
//! | `{follows}` | For a row `v` of a journal: the batch before it has not been lost |

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use futures::future::BoxFuture;

use crate::{Cluster, Pending, Result, StoreError};

/// A database, and its way of telling live owners from dead ones.
pub(crate) trait Backend: Send + Sync {
    /// A server takes many writers at once, can be lost and found again, and takes runs from an owner that is silent.
    fn is_server(&self) -> bool;

    fn connect(&self) -> Pending<'_, Box<dyn Link>>;

    /// The connection that all changes of ownership go through.
    fn connect_writer(&self) -> Pending<'_, Box<dyn Link>> {
        self.connect()
    }

    /// Called before each group of writes.
    fn greet<'a>(&'a self, _writer: &'a mut dyn Link) -> Pending<'a, ()> {
        Box::pin(async { Ok(()) })
    }

    /// Shows others that this store is alive, for at least as long as it is kept.
    fn presence(&self) -> Result<Arc<dyn Presence>>;

    fn is_ours(&self, token: &str) -> bool;

    /// Those of other stores' tokens whose owners are alive.
    fn living<'a>(&'a self, writer: &'a mut dyn Link, tokens: HashSet<String>) -> Pending<'a, HashSet<String>>;

    /// Removes what dead processes have left behind.
    fn tidy(&self) -> Pending<'_, ()>;

    /// Sends what it has held back, before the connections end.
    fn flush(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }

    fn cluster(&self) -> Option<&dyn Cluster> {
        None
    }
}

/// A lock that dies with its process.
pub(crate) trait Presence: Send + Sync {
    /// What the rows of its runs name as their owner.
    fn token(&self) -> &str;
}

/// A connection.
pub(crate) trait Link: Send {
    fn run<'a>(&'a mut self, sql: &'a str, values: &'a [Value<'a>]) -> Pending<'a, Vec<Row>>;

    /// Runs a statement over any number of `{rows}`, in their order.
    fn run_on<'a>(&'a mut self, sql: &'a str, rows: &'a [Vec<Value<'a>>]) -> Pending<'a, Vec<Row>>;

    /// Whether [`run_on`](Self::run_on) takes this many rows in one statement, which needs no transaction.
    fn takes_at_once(&self, rows: usize) -> bool;

    /// Starts a transaction that will write.
    fn begin(&mut self) -> Pending<'_, ()>;

    fn is_lost(&self) -> bool {
        false
    }

    fn close(self: Box<Self>) -> Pending<'static, ()>;
}

impl dyn Link + '_ {
    /// Commits the transaction if its work went well, and otherwise takes it back.
    pub(crate) async fn end<T>(&mut self, work: Result<T>) -> Result<T> {
        let outcome = match work {
            Ok(value) => self.run("COMMIT", &[]).await.map(|_| value),
            failed => failed,
        };
        if outcome.is_err() {
            // This fails if the database has taken it back already.
            let _ = self.run("ROLLBACK", &[]).await;
        }
        outcome
    }
}

/// Even a missing value has a type, since PostgreSQL asks for it.
#[derive(Clone, Debug)]
pub(crate) enum Value<'a> {
    Int(Option<i64>),
    Text(Option<Cow<'a, str>>),
    Bytes(Option<Cow<'a, [u8]>>),
}

macro_rules! values {
    ($($value:expr),* $(,)?) => { Vec::from([$($crate::sql::backend::Value::from($value)),*]) };
}
pub(crate) use values;

macro_rules! value_from {
    ($($kind:ident: $type:ty => $convert:expr),* $(,)?) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from(value: $type) -> Self {
                Some(value).into()
            }
        }

        impl<'a> From<Option<$type>> for Value<'a> {
            fn from(value: Option<$type>) -> Self {
                Self::$kind(value.map($convert))
            }
        }
    )*};
}

value_from! {
    Int: i64 => i64::from,
    Int: u32 => i64::from,
    Int: bool => i64::from,
    Int: u64 => |number| i64::try_from(number).unwrap_or(i64::MAX),
    Text: &'a str => Cow::from,
    Text: String => Cow::from,
    Bytes: &'a [u8] => Cow::from,
    Bytes: Vec<u8> => Cow::from,
}

/// Its columns are taken in order.
pub(crate) struct Row(std::vec::IntoIter<Value<'static>>);

impl Row {
    pub fn new(columns: Vec<Value<'static>>) -> Self {
        Self(columns.into_iter())
    }

    pub fn int(&mut self) -> Result<i64> {
        self.maybe_int().ok_or_else(misfit)
    }

    pub fn maybe_int(&mut self) -> Option<i64> {
        if let Value::Int(number) = self.0.next()? { number } else { None }
    }

    pub fn text(&mut self) -> Result<String> {
        self.maybe_text().ok_or_else(misfit)
    }

    pub fn maybe_text(&mut self) -> Option<String> {
        if let Value::Text(text) = self.0.next()? { text.map(Cow::into_owned) } else { None }
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        if let Some(Value::Bytes(Some(bytes))) = self.0.next() { Ok(bytes.into_owned()) } else { Err(misfit()) }
    }

    /// The columns that have not been taken.
    #[cfg(feature = "postgres")]
    pub fn rest(self) -> impl Iterator<Item = Value<'static>> {
        self.0
    }
}

/// Reads each row.
pub(crate) fn read<T, C: FromIterator<T>>(rows: Vec<Row>, mut one: impl FnMut(&mut Row) -> Result<T>) -> Result<C> {
    rows.into_iter().map(|mut row| one(&mut row)).collect()
}

fn misfit() -> StoreError {
    StoreError::Database("a column does not have the type that it should".into())
}
