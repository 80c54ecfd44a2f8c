//! A PostgreSQL database, which processes on any number of machines can share.
//!
//! A store's presence is one advisory lock, on the connection that it writes through. The server ends that session,
//! and with it the lock, when the process dies or is silent for too long.

mod channel;
mod connect;
mod jobs;
mod link;
mod transfer;

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use futures::stream::BoxStream;
use parking_lot::Mutex;
use sqlx::postgres::PgConnectOptions;
use tokio::task::JoinHandle;

use self::channel::Channel;
use self::link::PgLink;
use crate::sql::Shared;
use crate::sql::backend::{Backend, Link, Presence, Row, read, values};
use crate::sql::connections::BRIEF;
use crate::sql::writes::Write;
use crate::{Cluster, Crew, Location, Pending, Result, SqlStore, StoreError};

/// graphile_worker's tables, apart from any that the application has.
const JOB_SCHEMA: &str = "planscript_jobs";

/// "plsc": the first half of the keys of our locks that have two. Migration has 0 as the other, listeners their own.
const LOCK_CLASS: i32 = 0x706c_7363;

/// A process that says nothing for this long is taken for dead.
const SILENCE: &str = "10s";
const HEARTBEAT: Duration = Duration::from_secs(1);
/// When the server has been away, all locks are gone. Their owners get this long to take them again.
const GRACE: Duration = Duration::from_secs(5);
/// How often a writer asks whether anyone listens.
const GREETING_INTERVAL: Duration = Duration::from_millis(100);

const RANDOM_BITS: u32 = 20;

struct Postgres {
    options: PgConnectOptions,
    shared: Weak<Shared>,
    lock: Arc<Lock>,
    session: Mutex<Session>,
    is_heard: AtomicBool,
    channel: Arc<Channel>,
}

/// The lock's number: the server's time in milliseconds when the store was opened, and then some random bits.
struct Lock(String);

impl Presence for Lock {
    fn token(&self) -> &str {
        &self.0
    }
}

#[derive(Default)]
struct Session {
    heartbeat: Option<JoinHandle<()>>,
    reconnected_at: Option<Instant>,
    greeted_at: Option<Instant>,
}

pub(crate) async fn open(location: &Location, url: &str) -> Result<SqlStore> {
    let refusal = |error| match error {
        StoreError::Database(reason) | StoreError::Unavailable(reason) => StoreError::open(location, reason),
        error => StoreError::open(location, error),
    };
    let options = connect::options(url).map_err(refusal)?;
    let mut first = connect::open(&options).await.map_err(refusal)?;
    let now = first.run("SELECT (extract(epoch FROM now()) * 1000)::bigint", &[]).await.map_err(refusal)?;
    let now = read::<_, Vec<_>>(now, Row::int)?.pop().unwrap_or_default();
    let number = (now << RANDOM_BITS | uuid::Uuid::new_v4().as_u64_pair().1 as i64 & ((1 << RANDOM_BITS) - 1)) as u64;
    Ok(SqlStore::new(Box::new(first), |shared| {
        let channel = Arc::new(Channel::new(shared.clone(), (number % i32::MAX as u64) as i32 + 1));
        let (lock, session, is_heard) = (Arc::new(Lock(number.to_string())), Mutex::default(), false.into());
        Box::new(Postgres { options, shared: shared.clone(), lock, session, is_heard, channel })
    }))
}

impl Backend for Postgres {
    fn is_server(&self) -> bool {
        true
    }

    fn connect(&self) -> Pending<'_, Box<dyn Link>> {
        Box::pin(async { Ok(Box::new(PgLink::connect(&self.options).await?) as _) })
    }

    fn connect_writer(&self) -> Pending<'_, Box<dyn Link>> {
        Box::pin(async {
            let mut link = PgLink::connect(&self.options).await?;
            // It reaches every row by its key, and a plan made while the tables were small must do so too.
            let setup = format!(
                "SET idle_session_timeout = '{SILENCE}'; SET plan_cache_mode = force_generic_plan;
                 SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
                 SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
                 SELECT pg_advisory_lock({})",
                self.lock.0
            );
            link.script(setup).await?;
            let mut session = self.session.lock();
            session.reconnected_at = session.heartbeat.is_some().then(Instant::now);
            if session.heartbeat.as_ref().is_none_or(JoinHandle::is_finished) {
                session.heartbeat = Some(tokio::spawn(beat(self.shared.clone(), self.lock.clone())));
            }
            Ok(Box::new(link) as _)
        })
    }

    /// Also finds a connection that was lost while idle, before a write is in doubt over it.
    fn greet<'a>(&'a self, writer: &'a mut dyn Link) -> Pending<'a, ()> {
        Box::pin(async {
            if self.session.lock().greeted_at.is_none_or(|at| at.elapsed() > GREETING_INTERVAL) {
                self.is_heard.store(self.channel.has_listeners(writer).await?, Relaxed);
                self.session.lock().greeted_at = Some(Instant::now());
            }
            Ok(())
        })
    }

    fn presence(&self) -> Result<Arc<dyn Presence>> {
        Ok(self.lock.clone())
    }

    fn is_ours(&self, token: &str) -> bool {
        self.lock.0 == token
    }

    fn living<'a>(&'a self, writer: &'a mut dyn Link, tokens: HashSet<String>) -> Pending<'a, HashSet<String>> {
        Box::pin(async move {
            if self.session.lock().reconnected_at.is_some_and(|at| at.elapsed() < GRACE) {
                return Ok(tokens);
            }
            let sql = "WITH v (token, opened_at, grace) AS ({rows}) SELECT token FROM v
                       WHERE pg_postmaster_start_time()
                               > greatest(to_timestamp(opened_at / 1000.0), now() - grace * interval '1 second')
                           OR NOT pg_try_advisory_xact_lock_shared(token::bigint)";
            let opened_at = |token: &str| token.parse().map_or(0, |number: i64| number >> RANDOM_BITS);
            let tokens: Vec<_> =
                tokens.iter().map(|token| values![&**token, opened_at(token), GRACE.as_secs()]).collect();
            read(writer.run_on(sql, &tokens).await?, Row::text)
        })
    }

    fn tidy(&self) -> Pending<'_, ()> {
        Box::pin(async {
            let Some(shared) = self.shared.upgrade() else { return Ok(()) };
            shared.connections.aside(jobs::REMOVE_REPLACED, &[], BRIEF).await.map(drop)
        })
    }

    fn flush(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.channel.flush())
    }

    fn cluster(&self) -> Option<&dyn Cluster> {
        Some(self)
    }
}

impl Cluster for Postgres {
    fn work(&self, crew: Crew) -> BoxFuture<'_, ()> {
        Box::pin(async {
            if let Some(shared) = self.shared.upgrade() {
                jobs::work(shared, &self.options, crew).await;
            }
        })
    }

    fn is_heard(&self) -> bool {
        self.is_heard.load(Relaxed)
    }

    fn publish(&self, message: &str) {
        self.channel.publish(message);
    }

    fn listen(&self) -> BoxStream<'static, String> {
        self.channel.clone().listen(self.options.clone())
    }
}

/// Keeps the session alive, or makes a new one. The write that it does that with frees any run of ours whose lease was
/// dropped while the server was away.
async fn beat(shared: Weak<Shared>, lock: Arc<Lock>) {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        let Some(shared) = shared.upgrade().filter(|shared| !shared.connections.is_closed()) else { return };
        if let Err(error) = shared.write(Write::Sweep(Some(lock.0.clone()))).await {
            tracing::debug!(%error, "missed a heartbeat");
        }
    }
}
