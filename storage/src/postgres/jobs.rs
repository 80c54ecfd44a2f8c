//! Takes the jobs that the triggers on `runs` leave with graphile_worker, and hands their runs to a crew.
//!
//! A job counts as done only when it has been replaced or removed: by the commit that released its run, or by
//! `hand_back`. So a job that is delivered twice, or completed late, loses no wake-up.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt};
use graphile_worker::{
    Database, DatabaseDriver, DbError, DbExecutor, DbParams, DbRow, DbTransaction, IntoTaskHandlerResult,
    LocalQueueConfig, NotificationStream, TaskHandler, WorkerContext, WorkerOptions, WorkerRecoveryConfig,
};
use serde::{Deserialize, Serialize};
use sqlx::postgres::PgConnectOptions;
use tokio::sync::{Notify, Semaphore};

use super::link::ANSWER_TIMEOUT;
use super::{HEARTBEAT, JOB_SCHEMA, connect};
use crate::sql::Shared;
use crate::sql::backend::values;
use crate::sql::connections::BRIEF;
use crate::{Attendance, Crew, Result, RunKey, StoreError};

/// The jobs of a worker that has missed its heartbeats for this long go back into the queue.
const PRESUMED_DEAD: Duration = Duration::from_secs(5);
/// Jobs are fetched this many at a time, and go back if this worker has no room for them in that time.
const FETCH: usize = 32;
const HOARD: Duration = Duration::from_millis(250);
const COMPLETION_DELAY: Duration = Duration::from_millis(50);
/// Before what has just failed is tried again.
const PAUSE: Duration = Duration::from_millis(250);
/// One listens, one fetches, and one does the rest.
const CONNECTIONS: u32 = 3;

/// Jobs that were replaced while a worker had them stay behind if that worker dies.
pub(super) const REMOVE_REPLACED: &str = "SELECT 1 FROM planscript_jobs.complete_jobs(ARRAY(
    SELECT id FROM planscript_jobs.jobs WHERE key IS NULL AND locked_at IS NULL))";

pub(super) async fn work(shared: Arc<Shared>, options: &PgConnectOptions, crew: Crew) {
    let Crew { concurrency, interval, attend, stopped } = crew;
    let concurrency = concurrency.min(u16::MAX.into());
    let (name, places) = (uuid::Uuid::new_v4().simple().to_string(), Arc::new(Semaphore::new(concurrency)));
    let desk = Arc::new(Desk { shared, attend, name, places });
    let stopped = stopped.shared();
    // After any failure graphile_worker starts afresh, under a new name. It would not listen again by itself, and
    // would keep the jobs whose fetch it got no answer to. Runs in hand go on meanwhile.
    while stopped.clone().now_or_never().is_none() {
        let (pool, trouble) = (connect::pool(options, CONNECTIONS), Arc::new(Notify::new()));
        let recovery = WorkerRecoveryConfig::default().heartbeat_interval(HEARTBEAT).sweep_interval(HEARTBEAT);
        let (alarm, stop) = (trouble.clone(), stopped.clone());
        let worker = WorkerOptions::default()
            .database(Database::new(Watched { database: pool.clone().into(), trouble }))
            .schema(JOB_SCHEMA)
            .define_job::<Advance>()
            .add_extension(desk.clone())
            .add_forbidden_flag(&desk.name)
            .concurrency(concurrency)
            .poll_interval(interval.max(Duration::from_millis(1)))
            .local_queue(LocalQueueConfig::default().with_size(concurrency.min(FETCH)).with_ttl(HOARD))
            .complete_job_batch_delay(COMPLETION_DELAY)
            .worker_recovery(recovery.sweep_threshold(PRESUMED_DEAD).recovery_delay(Duration::ZERO))
            .listen_os_shutdown_signals(false)
            .shutdown_signal(async move {
                tokio::select! { () = alarm.notified() => {}, () = stop => {} }
            })
            .shutdown_grace_period(PAUSE)
            .shutdown_interrupted_job_retry_delay(Duration::ZERO);
        let shift = async { worker.init().await.map_err(failure)?.run().await.map_err(failure) };
        // With the server away it would go on trying to return its jobs, which others recover anyway.
        let overdue = stopped.clone().then(|()| tokio::time::sleep(BRIEF));
        tokio::select! {
            outcome = shift => outcome.unwrap_or_else(|error| tracing::warn!(%error, "cannot take jobs")),
            () = overdue => {}
        }
        let _ = tokio::time::timeout(PAUSE, pool.close()).await;
        let _ = tokio::time::timeout(PAUSE, stopped.clone()).await;
    }
    let _all_ended = desk.places.acquire_many(concurrency as u32).await;
}

/// What all jobs of one worker share.
struct Desk {
    shared: Arc<Shared>,
    attend: Arc<dyn Fn(String) -> BoxFuture<'static, Attendance> + Send + Sync>,
    /// The flag on the jobs that this worker has refused.
    name: String,
    places: Arc<Semaphore>,
}

impl fmt::Debug for Desk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Desk {
    async fn handle(&self, run: RunKey) -> Result<()> {
        let sql = "SELECT id, CASE WHEN status = 'running' THEN 0 ELSE wake_at END FROM runs
                   WHERE key = $1 AND wake_at IS NOT NULL
                       AND (owner IS NULL OR pg_try_advisory_xact_lock_shared(owner::bigint))";
        let mut refuser = None;
        if let Some(mut row) = self.shared.connections.aside(sql, &values![run], BRIEF).await?.pop() {
            let (id, wake_at) = (row.text()?, row.int()?);
            // The server's clock may be ahead of ours.
            let attendance = if wake_at <= crate::now() { (self.attend)(id).await } else { Attendance::Postponed };
            match attendance {
                Attendance::Advanced => return Ok(()),
                Attendance::Postponed => tokio::time::sleep(PAUSE).await,
                Attendance::Refused => refuser = Some(&*self.name),
            }
        }
        self.shared.connections.change("SELECT hand_back($1, $2)", &values![run, refuser]).await.map(drop)
    }
}

#[derive(Serialize, Deserialize)]
struct Advance(RunKey);

impl TaskHandler for Advance {
    const IDENTIFIER: &'static str = "advance";

    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let desk = context.get_ext::<Arc<Desk>>().ok_or_else(|| failure("the worker has no desk"))?.clone();
        let place = desk.places.clone().acquire_owned().await.map_err(failure)?;
        // A task of its own, since graphile_worker drops a job as it shuts down, and that would be like a kill.
        let task = tokio::spawn(async move {
            let _place = place;
            desk.handle(self.0).await
        });
        task.await.map_err(failure)?
    }
}

fn failure(error: impl fmt::Display) -> StoreError {
    StoreError::Database(error.to_string())
}

/// Tells of every failure of graphile_worker's connections, most of which it would only log.
#[derive(Debug)]
struct Watched {
    database: Database,
    trouble: Arc<Notify>,
}

type Answer<'a, T> = BoxFuture<'a, Result<T, DbError>>;

impl Watched {
    fn watch<'a, T>(&'a self, work: impl Future<Output = Result<T, DbError>> + Send + 'a) -> Answer<'a, T> {
        Box::pin(async move {
            let answer = tokio::time::timeout(ANSWER_TIMEOUT, work).await;
            answer.unwrap_or_else(|_| Err(DbError::new("no answer"))).inspect_err(|_| self.trouble.notify_one())
        })
    }
}

impl DbExecutor for Watched {
    fn execute<'a>(&'a self, sql: &'a str, params: DbParams) -> Answer<'a, u64> {
        self.watch(self.database.execute(sql, params))
    }

    fn fetch_all<'a>(&'a self, sql: &'a str, params: DbParams) -> Answer<'a, Vec<DbRow>> {
        self.watch(self.database.fetch_all(sql, params))
    }
}

impl DatabaseDriver for Watched {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn begin(&self) -> Answer<'_, DbTransaction> {
        self.watch(self.database.begin())
    }

    fn listen<'a>(&'a self, channel: &'a str) -> Answer<'a, Option<NotificationStream>> {
        self.watch(async {
            let trouble = self.trouble.clone();
            let note = move |heard: &Result<_, DbError>| _ = heard.as_ref().inspect_err(|_| trouble.notify_one());
            Ok(self.database.listen(channel).await?.map(|stream| Box::pin(stream.inspect(note)) as _))
        })
    }
}
