//! What durability costs, beside the bare rate at which SQLite commits one insert.
//!
//! `cargo bench -p planscript-engine --bench durable [-- WORD...]` prints the groups that the words name, or all:
//! `memory`, `rates`, `overlap`, `length`, `stored`. The databases go in `$BENCH_DIR`, or else under `target/`.
//! Under `cargo test` it does a fiftieth of the work, only to show that it runs.
#![allow(clippy::unwrap_used)]

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use planscript_engine::{Decision, Engine, Filter, MemoryStore, NewRun, Options, Plan, Run, SqlStore, Status};
use planscript_tools::{Tool, ToolError, ToolSet, tool_fn};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{AssertSqlSafe, ConnectOptions};
use tempfile::TempDir;

const COLD_PLAN: &str = r#"const customer = await getCustomer({ id: "c1" });
const orders = await listOrders({ customer: customer.id });
let total = 0;
let late = 0;
let i = 0;
while (i < orders.length) {
  const order = orders[i];
  total = total + order.cents;
  if (order.daysLate > 3) {
    late = late + 1;
  }
  i = i + 1;
}
const ids = orders.map((order) => order.id);
let tone = "thanks";
if (late > 0) {
  tone = "sorry";
}
const sent = await sendMail({ to: customer.email, text: `${tone}: ${late} of ${ids.length} late` });
return total + late + sent.id;"#;

#[derive(Deserialize, JsonSchema)]
struct Index {
    i: usize,
}

/// About 200 bytes as JSON.
#[derive(Serialize, JsonSchema)]
struct Customer {
    id: usize,
    name: String,
    email: String,
    status: &'static str,
    amount: f64,
    active: bool,
    created: String,
    note: String,
}

fn customer(id: usize) -> Customer {
    Customer {
        id,
        name: format!("Customer {id:06}"),
        email: format!("customer{id:06}@example.com"),
        status: "open",
        amount: id as f64 + 0.25,
        active: id.is_multiple_of(2),
        created: format!("2024-05-{:02}T12:00:00Z", id % 28 + 1),
        note: format!("Asked about delivery {id:06}"),
    }
}

fn keeping_loop(calls: usize) -> String {
    format!(
        "const out = []; for (let i = 0; i < {calls}; i++) {{ const row = await get({{ i: i }}); out[i] = row; }}
         return out.length + out[out.length - 1].id;"
    )
}

fn scaled(count: usize) -> usize {
    if std::env::args().any(|word| word == "--bench") { count } else { count.div_ceil(50) }
}

async fn start(engine: &Engine, code: &str) -> Run {
    engine.start(NewRun::new(Plan::new("plan.js", code)), &Options::new()).await.unwrap()
}

async fn expect(engine: &Engine, code: &str, answer: usize) {
    let run = start(engine, code).await;
    assert_eq!(run.output.as_str(), answer.to_string(), "{:?}", run.error);
}

/// In microseconds.
async fn median(times: usize, mut action: impl AsyncFnMut(usize)) -> f64 {
    let (mut samples, times) = (Vec::new(), scaled(times));
    for turn in 0..times {
        let start = Instant::now();
        action(turn).await;
        samples.push(start.elapsed());
    }
    samples.sort();
    samples[times / 2].as_secs_f64() * 1e6
}

fn folder() -> TempDir {
    let parent = std::env::var_os("BENCH_DIR").map_or(env!("CARGO_TARGET_TMPDIR").into(), PathBuf::from);
    tempfile::tempdir_in(parent).unwrap()
}

async fn open(folder: &Path, tool: Tool) -> Engine {
    Engine::new(SqlStore::open(folder.join("bench.db")).await.unwrap()).with_tools(ToolSet::new().tool(tool))
}

/// Commits a second. All inserts go to SQLite as one script, so that no driver stands between them.
async fn floor() -> f64 {
    let (folder, rows) = (folder(), scaled(10_000));
    let options = SqliteConnectOptions::new().filename(folder.path().join("floor.db")).create_if_missing(true);
    let options = options.journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Full);
    let mut connection = options.disable_statement_logging().connect().await.unwrap();
    let table = "CREATE TABLE steps (id INTEGER PRIMARY KEY, run INTEGER, value TEXT)";
    sqlx::raw_sql(table).execute(&mut connection).await.unwrap();
    let insert = |i| format!("INSERT INTO steps (run, value) VALUES (0, '{}');", json!(customer(i)));
    let scripts: Vec<String> = (0..rows / 50).map(|part| (part * 50..part * 50 + 50).map(insert).collect()).collect();
    let start = Instant::now();
    for script in scripts {
        sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut connection).await.unwrap();
    }
    rows as f64 / start.elapsed().as_secs_f64()
}

type Mark = fn(Tool) -> Tool;

struct Measured {
    seconds: f64,
    bytes: u64,
    /// The time of the last tenth of the calls over that of the first.
    growth: f64,
}

async fn durable(runs: usize, calls: usize, mark: Mark) -> Measured {
    let calls = scaled(calls);
    let times = Arc::new(Mutex::new(Vec::with_capacity(runs * calls)));
    let clock = times.clone();
    let get = tool_fn("get", "", move |Index { i }| {
        clock.lock().push(Instant::now());
        async move { Ok::<_, ToolError>(customer(i)) }
    });
    let folder = folder();
    let engine = open(folder.path(), mark(get)).await;
    let start = Instant::now();
    let tasks = (0..runs).map(|_| {
        let engine = engine.clone();
        tokio::spawn(async move { expect(&engine, &keeping_loop(calls), 2 * calls - 1).await })
    });
    join_all(tasks).await.into_iter().for_each(Result::unwrap);
    let seconds = start.elapsed().as_secs_f64();
    engine.close().await.unwrap();
    let (times, last, tenth) = (times.lock(), runs * calls - 1, runs * calls / 10);
    let growth = (times[last] - times[last - tenth]).div_duration_f64(times[tenth] - times[0]);
    Measured { seconds, growth, bytes: folder.path().join("bench.db").metadata().unwrap().len() }
}

async fn memory() {
    let fixed = |name, value: Value| {
        tool_fn(name, "", move |_: Map<String, Value>| std::future::ready(Ok::<_, ToolError>(value.clone())))
    };
    let order = |(n, late)| json!({ "id": format!("o{n}"), "cents": n * 100, "daysLate": late });
    let tools = ToolSet::from_iter([
        fixed("getCustomer", json!({ "id": "c1", "email": "ada@example.com" })).read_only(),
        fixed("listOrders", (1..).zip([0, 5, 1, 9, 2]).map(order).collect()).read_only(),
        fixed("sendMail", json!({ "id": 7 })),
        tool_fn("get", "", async |_: Index| Ok::<_, ToolError>(1)).read_only(),
    ]);
    let engine = Engine::new(MemoryStore::new()).with_tools(tools);
    let cold = median(5000, async |_| expect(&engine, COLD_PLAN, 1509).await).await;
    println!("20-line plan with 3 calls, journalled in memory: {cold:.0} µs");
    let code =
        "let sum = 0; for (let i = 0; i < 1000; i++) { const n = await get({ i: i }); sum = sum + n; } return sum;";
    println!(
        "one call, journalled in memory: {:.2} µs",
        median(200, async |_| expect(&engine, code, 1000).await).await / 1000.0
    );
}

async fn rates() {
    let rows: [(_, _, _, Mark); 3] = [
        ("10,000 effects in one run", 1, 10_000, |tool| tool),
        ("10,000 reads in one run", 1, 10_000, Tool::read_only),
        ("100 runs of 100 effects", 100, 100, |tool| tool),
    ];
    for (name, runs, calls, mark) in rows {
        // A disk's speed drifts, so the floor is taken anew for each row.
        let (floor, Measured { seconds, bytes, growth }) = (floor().await, durable(runs, calls, mark).await);
        let (rate, megabytes) = ((runs * scaled(calls)) as f64 / seconds, bytes as f64 / 1e6);
        println!(
            "{name}: {rate:.0}/s, {:.2} of the bare {floor:.0}/s, {megabytes:.2} MB, growth {growth:.1}x",
            rate / floor
        );
    }
}

async fn overlap() {
    let get = tool_fn("get", "", async |Index { i }| {
        tokio::time::sleep(Duration::from_millis(100)).await;
        Ok::<_, ToolError>(customer(i))
    });
    let folder = folder();
    let engine = open(folder.path(), get.read_only()).await;
    let fan_out = "const out = await Promise.all(Array.from({ length: 50 }, (_, i) => get({ i })));
                   return out.length + out[out.length - 1].id;";
    for (name, code) in [("a plain loop", &*keeping_loop(50)), ("Promise.all", fan_out)] {
        println!(
            "50 reads of 100 ms in {name}: {:.3} s",
            median(5, async |_| expect(&engine, code, 99).await).await / 1e6
        );
    }
}

async fn length() {
    let (short, long) = (durable(1, 1000, |tool| tool).await, durable(1, 10_000, |tool| tool).await);
    let (time, bytes) = (long.seconds / short.seconds, long.bytes as f64 / short.bytes as f64);
    println!("10,000 effects against 1,000: {time:.1} times the time, {bytes:.1} times the bytes");
}

async fn stored() {
    let folder = folder();
    let engine =
        open(folder.path(), tool_fn("get", "", async |Index { i }| Ok::<_, ToolError>(i)).needs_approval()).await;
    let (options, mut stored) = (Options::new(), 0);
    for count in [100, scaled(10_000) * 10] {
        let park = |n: usize| {
            let run =
                NewRun { id: Some(format!("r{n}")), ..NewRun::new(Plan::new("plan.js", "return get({ i: 1 });")) };
            let engine = engine.clone();
            tokio::spawn(async move {
                assert_eq!(engine.start(run, &Options::new()).await.unwrap().status, Status::Waiting)
            })
        };
        stream::iter(stored..count).map(park).buffer_unordered(100).for_each(async |task| task.unwrap()).await;
        let waiting = Filter { status: Some(Status::Waiting), ..Filter::default() };
        let list = median(200, async |_| assert_eq!(engine.list(&waiting).await.unwrap().runs.len(), 50)).await;
        let resume = median(50, async |turn| {
            let id = format!("r{}", stored + turn * (count - stored) / 50);
            let run = engine.decide_and_advance(&id, &Decision::approve(), &options).await.unwrap();
            assert_eq!(run.status, Status::Completed);
        });
        let resume = resume.await;
        println!(
            "{count} runs stored: a page of 50 in {list:.0} µs, approve and finish one in {resume:.0} µs{}",
            resident()
        );
        stored = count;
    }
}

/// The memory that the process holds, where the system tells.
fn resident() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    size.map(|size| format!(", {} resident", size.trim())).unwrap_or_default()
}

#[tokio::main]
async fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_wanted = |group: &str| words.is_empty() || words.iter().any(|word| word == group);
    // First, so that its figure for memory owes nothing to the others.
    if is_wanted("stored") {
        stored().await;
    }
    if is_wanted("memory") {
        memory().await;
    }
    if is_wanted("rates") {
        rates().await;
    }
    if is_wanted("overlap") {
        overlap().await;
    }
    if is_wanted("length") {
        length().await;
    }
}
