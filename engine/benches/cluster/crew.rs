//! Worker processes, and the file in which their tools note what they do. The engine knows nothing of that ledger.

use std::cell::{Ref, RefCell};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use futures::{StreamExt, stream};
use planscript_engine::{Engine, Error, NewRun, Options, Plan, SqlStore, Status, StopToken, Worker};
use planscript_storage::StoreError;
use planscript_tools::{CallContext, ToolError, ToolSet, tool_fn};
use rustix::process::{Pid, Signal, kill_process};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use tokio::signal::unix::{SignalKind, signal};

use crate::server::Database;

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Names the effect.
    name: String,
    /// How long the call takes. The effect happens in the middle.
    ms: u64,
}

/// A line of the ledger.
#[derive(Serialize, Deserialize)]
pub struct Note {
    pub name: String,
    pub key: String,
    /// The effect has happened, and was not merely begun.
    pub is_done: bool,
    pub micros: u128,
    pub process: u32,
}

pub fn micros() -> u128 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_micros()
}

/// `pay` is an effect, `put` is idempotent, and `refund` needs approval. Each gives its `name`.
fn tools(ledger: &Path) -> ToolSet {
    let ledger = Arc::new(File::options().append(true).open(ledger).unwrap());
    let tool = |tool| {
        let ledger = ledger.clone();
        tool_fn(tool, "", move |context: CallContext, Args { name, ms }: Args| {
            let ledger = ledger.clone();
            async move {
                for is_done in [false, true] {
                    let (name, key, process) = (name.clone(), context.key(), std::process::id());
                    let note = Note { name, key, is_done, micros: micros(), process };
                    (&*ledger).write_all((serde_json::to_string(&note).unwrap() + "\n").as_bytes()).unwrap();
                    if ms > 0 {
                        tokio::time::sleep(Duration::from_millis(ms) / 2).await;
                    }
                }
                Ok::<_, ToolError>(name)
            }
        })
    };
    ToolSet::from_iter([tool("pay"), tool("put").idempotent(), tool("refund").needs_approval()])
}

/// In a process that [`Crew::hire`] started: works until SIGTERM.
pub async fn work_if_asked() -> bool {
    let [Ok(url), Ok(ledger), Ok(cap)] = ["WORKER_DB", "WORKER_LEDGER", "WORKER_CAP"].map(std::env::var) else {
        return false;
    };
    let (stop, mut terminate) = (StopToken::new(), signal(SignalKind::terminate()).unwrap());
    let options = Options::new().stop_on(stop.clone());
    // One that starts while the server is away ends, and is replaced.
    if let Ok(store) = SqlStore::open(url).await {
        let worker = Worker::new(Engine::new(store).with_tools(tools(ledger.as_ref())), options);
        let worker = worker.concurrency(cap.parse().unwrap());
        tokio::join!(worker.run(), async { terminate.recv().await.map(|()| stop.cancel()) });
    }
    true
}

pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and(self.0.wait());
    }
}

pub struct Crew {
    /// It makes runs and decisions, which the workers act on.
    pub engine: Engine,
    url: String,
    ledger: NamedTempFile,
    reader: RefCell<BufReader<File>>,
    notes: RefCell<Vec<Note>>,
}

impl Crew {
    pub async fn new(database: &Database) -> Self {
        let (url, ledger) = (database.url.clone(), NamedTempFile::new().unwrap());
        let engine = Engine::new(SqlStore::open(&url).await.unwrap()).with_tools(tools(ledger.path()));
        Self { engine, url, reader: BufReader::new(ledger.reopen().unwrap()).into(), ledger, notes: RefCell::default() }
    }

    /// Starts a worker that advances `cap` runs at once.
    pub fn hire(&self, cap: usize) -> Process {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.env("WORKER_DB", &self.url).env("WORKER_LEDGER", self.ledger.path());
        Process(command.env("WORKER_CAP", cap.to_string()).spawn().unwrap())
    }

    /// Stores a run whose code finds its id in `id`.
    pub async fn create(&self, id: &str, code: &str) {
        let plan = Plan::new("plan.js", format!("const id = '{id}'; {code}"));
        match self.engine.create(NewRun { id: Some(id.into()), ..NewRun::new(plan) }).await {
            // Across a restart, a worker may take the run before this process has let go of it.
            Err(Error::Store(StoreError::Fenced | StoreError::Exists(_))) => {}
            created => _ = created.unwrap(),
        }
    }

    pub async fn create_many(&self, prefix: &str, count: usize, code: &str) {
        let create = async |n| self.create(&format!("{prefix}{n}"), code).await;
        stream::iter(0..count).for_each_concurrent(64, create).await;
    }

    pub async fn count(&self, status: Status) -> usize {
        let counts = self.engine.counts().await.unwrap_or_default();
        counts.into_iter().find(|(found, _)| *found == status).map_or(0, |(_, count)| count as usize)
    }

    pub async fn until(&self, status: Status, count: usize) {
        while self.count(status).await < count {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// The lines so far, but for one that is being written.
    pub fn ledger(&self) -> Ref<'_, Vec<Note>> {
        let (mut reader, mut line) = (self.reader.borrow_mut(), String::new());
        while reader.read_line(&mut line).unwrap() > 0 && line.ends_with('\n') {
            self.notes.borrow_mut().push(serde_json::from_str(&std::mem::take(&mut line)).unwrap());
        }
        reader.seek_relative(-(line.len() as i64)).unwrap();
        self.notes.borrow()
    }
}
