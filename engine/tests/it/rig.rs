//! An engine on a temporary database, with tools that record what reaches them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use planscript_engine::{Decision, Engine, NewRun, Options, Plan, Run, SqlStore, Status, WaitKind};
use planscript_tools::{CallContext, Step, Tool, ToolError, ToolSet, Until, tool_fn, wait_tools};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::Semaphore;

/// What every tool of the shop takes.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Args {
    pub n: i64,
    /// How long the call takes.
    #[serde(default)]
    pub ms: u64,
    #[serde(default)]
    pub fail: bool,
    /// The call does not end before the test opens the gate.
    #[serde(default)]
    pub gated: bool,
}

/// The other side of the tools.
pub struct World {
    log: Mutex<Log>,
    gate: Semaphore,
}

#[derive(Default)]
struct Log {
    /// Tool, `n` and key of each call.
    started: Vec<(&'static str, i64, String)>,
    refused: Vec<i64>,
    open: HashMap<&'static str, usize>,
    most: HashMap<&'static str, usize>,
}

struct InFlight<'a>(&'a World, &'static str);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        *self.0.log.lock().open.get_mut(self.1).unwrap() -= 1;
    }
}

impl World {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { log: Mutex::default(), gate: Semaphore::new(0) })
    }

    /// `get` and `model` read, `pay` is an effect, `put` is idempotent and `refund` needs approval. Each gives `n * 10`.
    /// `paid` reads how many payments were made. `tally` parks until it has had `n` events named `vote`.
    pub fn tools(self: &Arc<Self>) -> ToolSet {
        let world = self.clone();
        let paid = move |context: CallContext, args: Args| {
            let (world, payments) = (world.clone(), world.sent("pay").len());
            async move { world.serve("paid", context, args).await.map(|_| payments) }
        };
        let shop = ToolSet::from_iter([
            self.tool("get").read_only(),
            self.tool("model").read_only().costly(),
            self.tool("pay"),
            self.tool("put").idempotent(),
            self.tool("refund").needs_approval(),
            tool_fn("paid", "", paid).read_only(),
            tool_fn("tally", "", tally),
        ]);
        wait_tools().namespace("shop", shop)
    }

    pub fn tool(self: &Arc<Self>, name: &'static str) -> Tool {
        let world = self.clone();
        tool_fn(name, "", move |context: CallContext, args: Args| {
            let world = world.clone();
            async move { world.serve(name, context, args).await }
        })
    }

    async fn serve(&self, name: &'static str, context: CallContext, args: Args) -> Result<i64, ToolError> {
        {
            let log = &mut *self.log.lock();
            log.started.push((name, args.n, context.key()));
            log.refused.extend(args.fail.then_some(args.n));
            let (open, most) = (log.open.entry(name).or_default(), log.most.entry(name).or_default());
            *open += 1;
            *most = (*most).max(*open);
        }
        let _flying = InFlight(self, name);
        if args.gated {
            let _ = self.gate.acquire().await;
        }
        if args.ms > 0 {
            tokio::time::sleep(Duration::from_millis(args.ms)).await;
        }
        if args.fail { Err(ToolError::failed(format!("no {}", args.n))) } else { Ok(args.n * 10) }
    }

    /// Lets gated calls end, now and from now on.
    pub fn open_gate(&self) {
        self.gate.close();
    }

    /// The `n` of each call that reached a tool.
    pub fn sent(&self, tool: &str) -> Vec<i64> {
        self.calls().into_iter().filter(|call| call.0 == tool).map(|call| call.1).collect()
    }

    pub fn calls(&self) -> Vec<(&'static str, i64, String)> {
        self.log.lock().started.clone()
    }

    /// Forgets the calls so far.
    pub fn forget(&self) {
        let log = &mut *self.log.lock();
        (log.started, log.refused) = Default::default();
    }

    /// The `n` of each call that failed.
    pub fn refused(&self) -> Vec<i64> {
        self.log.lock().refused.clone()
    }

    pub fn most_at_once(&self, tool: &str) -> usize {
        self.log.lock().most.get(tool).copied().unwrap_or_default()
    }

    /// Waits until a tool has had this many calls.
    pub async fn until_sent(&self, tool: &str, calls: usize) {
        until(async || self.sent(tool).len() >= calls).await;
    }
}

async fn tally(context: CallContext, args: Args) -> Result<Step<Vec<String>, Vec<String>>, ToolError> {
    let wake = context.wake::<Vec<String>, String>()?;
    let votes: Vec<_> = wake.into_iter().flat_map(|wake| wake.state.into_iter().chain(wake.event)).collect();
    Ok(if votes.len() as i64 == args.n { Step::Done(votes) } else { Step::Park(votes, Until::event("vote")) })
}

/// Waits for something that is bound to happen.
pub async fn until(holds: impl AsyncFn() -> bool) {
    for _ in 0..10_000 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    panic!("it never happened");
}

pub struct Rig {
    pub engine: Engine,
    pub world: Arc<World>,
    pub folder: TempDir,
}

impl Rig {
    pub async fn new() -> Self {
        Self::with(|engine| engine).await
    }

    pub async fn with(configure: impl FnOnce(Engine) -> Engine) -> Self {
        let (folder, world) = (tempfile::tempdir().unwrap(), World::new());
        let store = SqlStore::open(folder.path().join("runs.db")).await.unwrap();
        Self { engine: configure(Engine::new(store).with_tools(world.tools())), world, folder }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("runs.db")
    }

    /// An engine that shares only the file and the tools, as another process would.
    pub async fn other(&self) -> Engine {
        Engine::new(SqlStore::open(self.path()).await.unwrap()).with_tools(self.world.tools())
    }

    /// Starts the run `r`.
    pub async fn start(&self, code: &str) -> Run {
        self.engine.start(script("r", code), &Options::new()).await.unwrap()
    }

    /// Starts the run `r` in a task.
    pub fn spawn(&self, code: &str, options: Options) -> tokio::task::JoinHandle<Run> {
        let (engine, run) = (self.engine.clone(), script("r", code));
        tokio::spawn(async move { engine.start(run, &options).await.unwrap() })
    }

    pub async fn decide(&self, decision: Decision) -> Run {
        self.engine.decide_and_advance("r", &decision, &Options::new()).await.unwrap()
    }

    pub async fn resume(&self) -> Run {
        self.engine.advance("r", &Options::new()).await.unwrap()
    }

    pub async fn sql(&self, sql: &'static str) {
        use sqlx::{ConnectOptions, Connection};
        let mut connection = sqlx::sqlite::SqliteConnectOptions::new().filename(self.path()).connect().await.unwrap();
        sqlx::raw_sql(sql).execute(&mut connection).await.unwrap();
        connection.close().await.unwrap();
    }
}

pub fn script(id: &str, code: &str) -> NewRun {
    NewRun { id: Some(id.into()), ..NewRun::new(Plan::new("plan.js", code)) }
}

pub fn yes() -> Options {
    Options::new().approve_all("test")
}

#[track_caller]
pub fn output(run: &Run) -> Value {
    assert_eq!(run.status, Status::Completed, "{:?} {:?}", run.error, run.waiting);
    run.output.parse().unwrap()
}

#[track_caller]
pub fn failure(run: &Run) -> (&str, &str) {
    assert_eq!(run.status, Status::Failed, "{} {:?}", run.output, run.waiting);
    run.error.as_ref().map(|error| (&*error.name, &*error.message)).unwrap()
}

#[track_caller]
pub fn waits(run: &Run) -> Vec<WaitKind> {
    assert_eq!(run.status, Status::Waiting, "{} {:?}", run.output, run.error);
    run.waiting.iter().map(|waiting| waiting.kind).collect()
}

pub fn args(n: i64) -> String {
    json!({ "n": n }).to_string()
}
