//! The connections of one store, and what happens when they are lost.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tokio::sync::{Mutex, Semaphore};

use super::backend::{Backend, Link, Row, Value};
use crate::{Result, StoreError};

/// How long work that a live run depends on waits for a server to come back. Giving up may put effects in doubt.
pub(crate) const PATIENT: Duration = Duration::from_secs(120);
/// How long other work does.
pub(crate) const BRIEF: Duration = Duration::from_secs(5);
pub(crate) const RETRY_PAUSE: Duration = Duration::from_millis(100);

const READERS: usize = 4;

pub(crate) struct Connections {
    pub backend: Box<dyn Backend>,
    /// `None` until it is needed, and after it was lost.
    pub writer: Mutex<Option<Box<dyn Link>>>,
    idle: parking_lot::Mutex<Vec<Box<dyn Link>>>,
    places: Semaphore,
    closed: AtomicBool,
}

impl Connections {
    pub fn new(backend: Box<dyn Backend>, first: Box<dyn Link>) -> Self {
        let (writer, idle) = if backend.is_server() { (None, vec![first]) } else { (Some(first), Vec::new()) };
        Self {
            backend,
            writer: writer.into(),
            idle: idle.into(),
            places: Semaphore::new(READERS),
            closed: false.into(),
        }
    }

    /// Runs a quick query. A file's writer does it if it is free, so that most commands need one connection.
    pub async fn read(&self, sql: &str, values: &[Value<'_>], patience: Duration) -> Result<Vec<Row>> {
        if !self.backend.is_server()
            && let Ok(mut writer) = self.writer.try_lock()
        {
            return self.open(&mut writer).await?.run(sql, values).await;
        }
        self.aside(sql, values, patience).await
    }

    /// Runs one statement that writes, and that may be repeated.
    pub async fn change(&self, sql: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        if self.backend.is_server() {
            return self.aside(sql, values, BRIEF).await;
        }
        self.open(&mut *self.writer.lock().await).await?.run(sql, values).await
    }

    /// Runs a statement where it holds up no commit.
    pub async fn aside(&self, sql: &str, values: &[Value<'_>], patience: Duration) -> Result<Vec<Row>> {
        let since = Instant::now();
        loop {
            let place = self.places.acquire().await.map_err(|_| closed())?;
            let idle = self.idle.lock().pop();
            let is_stale = idle.is_some();
            let outcome = self.on_reader(idle, sql, values).await;
            drop(place);
            match outcome {
                // The server may have restarted since that connection was last used.
                Err(error) if error.is_unavailable() && is_stale => self.idle.lock().clear(),
                Err(error) if self.waits_out(&error, since, patience).await => {}
                outcome => return outcome,
            }
        }
    }

    async fn on_reader(&self, idle: Option<Box<dyn Link>>, sql: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        let mut link = match idle {
            Some(link) => link,
            None => self.backend.connect().await?,
        };
        let rows = link.run(sql, values).await?;
        self.idle.lock().push(link);
        Ok(rows)
    }

    /// The writer, which is connected if it is not.
    pub async fn open<'a>(&self, writer: &'a mut Option<Box<dyn Link>>) -> Result<&'a mut dyn Link> {
        match writer {
            Some(link) => Ok(&mut **link),
            None if self.is_closed() => Err(closed()),
            None => Ok(&mut **writer.insert(self.backend.connect_writer().await?)),
        }
    }

    /// Whether to try again after this error. If so, it has paused.
    pub async fn waits_out(&self, error: &StoreError, since: Instant, patience: Duration) -> bool {
        let may_pass = error.is_unavailable() && since.elapsed() < patience && !self.is_closed();
        if may_pass {
            tokio::time::sleep(RETRY_PAUSE).await;
        }
        may_pass
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    pub async fn close(&self) -> Result<()> {
        self.closed.store(true, Ordering::Relaxed);
        let _all_back = self.places.acquire_many(READERS as u32).await;
        self.places.close();
        let mut links = std::mem::take(&mut *self.idle.lock());
        links.extend(self.writer.lock().await.take());
        for link in links {
            link.close().await?;
        }
        Ok(())
    }
}

fn closed() -> StoreError {
    StoreError::Database("the store is closed".into())
}
