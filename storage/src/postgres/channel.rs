//! Messages between processes, through `NOTIFY`.
//!
//! A notifying transaction takes a lock on the whole server as it commits, so messages go in batches, apart from the
//! commits of runs, and only while another process shows by a lock that it listens.

use std::sync::{Arc, Weak};
use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use parking_lot::Mutex;
use sqlx::postgres::{PgConnectOptions, PgListener};

use super::link::{CONNECT_TIMEOUT, within};
use super::{LOCK_CLASS, connect};
use crate::Result;
use crate::sql::Shared;
use crate::sql::backend::{Link, values};

const NAME: &str = "planscript";
const BATCH_TIME: Duration = Duration::from_millis(20);
/// What may wait to be sent. Messages beyond it are dropped.
const BACKLOG_BYTES: usize = 32 << 20;
/// A payload is shorter than 8,000 bytes, its header included.
const PIECE_BYTES: usize = 7900;
/// Neither is ever in JSON. The first ends a message, the second a piece.
const END: char = '\u{1e}';
const CUT: char = '\u{1f}';
/// How long a listener hears nothing before it checks its connection.
const QUIET: Duration = Duration::from_secs(5);
const RECONNECT_PAUSE: Duration = Duration::from_millis(250);

pub(super) struct Channel {
    shared: Weak<Shared>,
    /// Tells this store's messages and lock from those of others.
    id: i32,
    unsent: Mutex<String>,
    /// Keeps batches in order.
    turn: tokio::sync::Mutex<()>,
}

impl Channel {
    pub fn new(shared: Weak<Shared>, id: i32) -> Self {
        Self { shared, id, unsent: Mutex::default(), turn: Default::default() }
    }

    pub async fn has_listeners(&self, link: &mut dyn Link) -> Result<bool> {
        let sql = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2
                       AND classid::bigint = $1 AND objid::bigint NOT IN (0, $2)
                       AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) LIMIT 1";
        Ok(!link.run(sql, &values![i64::from(LOCK_CLASS), i64::from(self.id)]).await?.is_empty())
    }

    pub fn publish(self: &Arc<Self>, message: &str) {
        let (mut unsent, Ok(runtime)) = (self.unsent.lock(), tokio::runtime::Handle::try_current()) else { return };
        if unsent.len() + message.len() > BACKLOG_BYTES {
            return;
        }
        if unsent.is_empty() {
            let channel = self.clone();
            runtime.spawn(async move {
                tokio::time::sleep(BATCH_TIME).await;
                channel.flush().await;
            });
        }
        unsent.push_str(message);
        unsent.push(END);
    }

    /// The pieces of one transaction arrive together and in order. Their numbers keep equal ones from being merged.
    pub async fn flush(&self) {
        let _turn = self.turn.lock().await;
        let batch = std::mem::take(&mut *self.unsent.lock());
        let Some(shared) = self.shared.upgrade().filter(|_| !batch.is_empty()) else { return };
        let (mut pieces, mut rest) = (Vec::new(), &*batch);
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
            pieces.push(format!("{} {} {piece}", self.id, pieces.len()));
            rest = after;
        }
        let sql = "SELECT pg_notify($1, piece) FROM string_to_table($2, $3) AS piece";
        let values = values![NAME, pieces.join(&CUT.to_string()), CUT.to_string()];
        if let Err(error) = shared.connections.aside(sql, &values, Duration::ZERO).await {
            tracing::debug!(%error, "lost events for other processes");
        }
    }

    pub fn listen(self: Arc<Self>, options: PgConnectOptions) -> BoxStream<'static, String> {
        let ear = Ear { channel: self, options, listener: None, heard: String::new() };
        let batches = stream::unfold(ear, async |mut ear| {
            while ear.channel.shared.upgrade().is_some_and(|shared| !shared.connections.is_closed()) {
                match ear.next().await {
                    Ok(messages) => return Some((stream::iter(messages), ear)),
                    Err(error) => {
                        tracing::debug!(%error, "cannot hear other processes");
                        tokio::time::sleep(RECONNECT_PAUSE).await;
                    }
                }
            }
            None
        });
        batches.flatten().boxed()
    }
}

struct Ear {
    channel: Arc<Channel>,
    options: PgConnectOptions,
    listener: Option<PgListener>,
    /// The start of a message.
    heard: String,
}

impl Ear {
    /// The messages that the next piece completes, if one comes soon.
    async fn next(&mut self) -> Result<Vec<String>> {
        let mut listener = match self.listener.take() {
            Some(listener) => listener,
            None => within(CONNECT_TIMEOUT, self.connect()).await?,
        };
        let mut messages = Vec::new();
        match tokio::time::timeout(QUIET, listener.try_recv()).await {
            Ok(piece) => {
                let Some(piece) = piece? else { return Ok(messages) };
                messages = self.take_in(piece.payload()).unwrap_or_default();
            }
            Err(_) => _ = within(CONNECT_TIMEOUT, sqlx::query("SELECT 1").execute(&mut listener)).await?,
        }
        self.listener = Some(listener);
        Ok(messages)
    }

    async fn connect(&self) -> sqlx::Result<PgListener> {
        let mut listener = PgListener::connect_with(&connect::pool(&self.options, 1)).await?;
        // A connection that it made by itself would not have the lock.
        listener.eager_reconnect(false);
        listener.listen(NAME).await?;
        let lock = sqlx::query("SELECT pg_advisory_lock_shared($1, $2)").bind(LOCK_CLASS).bind(self.channel.id);
        lock.execute(&mut listener).await?;
        Ok(listener)
    }

    fn take_in(&mut self, payload: &str) -> Option<Vec<String>> {
        let (_, rest) = payload.split_once(' ').filter(|(sender, _)| sender.parse() != Ok(self.channel.id))?;
        let (number, piece) = rest.split_once(' ')?;
        if number == "0" {
            self.heard.clear();
        }
        let Some((whole, start)) = piece.rsplit_once(END) else {
            self.heard.push_str(piece);
            return None;
        };
        let whole = std::mem::replace(&mut self.heard, start.into()) + whole;
        Some(whole.split(END).map(String::from).collect())
    }
}
