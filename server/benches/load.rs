//! A server under load, and with many runs stored: `cargo bench -p planscript-server --bench load`.
//!
//! The server is a second process, on a SQLite file. `RUNS`, `LOOPS` and `STORED` change the sizes.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use planscript::{Limits, Runtime, StopToken, ToolError, tool_fn};
use planscript_server::{Scope, Server, Token};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SECRET: &str = "a-secret-for-this-benchmark";
const CONNECTIONS: usize = 64;
const CALL_TIME: Duration = Duration::from_millis(100);
/// Each call is an effect, so it is flushed before it is sent, and needs the result of the one before.
const SCRIPT: &str = "let n = start; for (let i = 0; i < 10; i++) n = await work(n); return n;";

struct Site {
    client: reqwest::Client,
    url: String,
    process: tokio::process::Child,
    _folder: tempfile::TempDir,
}

#[tokio::main]
async fn main() -> Result<()> {
    if let Ok(database) = std::env::var("SERVE") {
        return serve(&database).await;
    }
    let size = |name, usual| std::env::var(name).map_or(Ok(usual), |text| text.parse::<usize>());
    load(size("RUNS", 1000)?, size("LOOPS", 1)?).await?;
    browse(size("STORED", 100_000)?).await
}

async fn serve(database: &str) -> Result<()> {
    static IN_FLIGHT: AtomicU64 = AtomicU64::new(0);
    static MOST: AtomicU64 = AtomicU64::new(0);
    let work = async |n: u64| {
        MOST.fetch_max(IN_FLIGHT.fetch_add(1, Relaxed) + 1, Relaxed);
        tokio::time::sleep(CALL_TIME).await;
        IN_FLIGHT.fetch_sub(1, Relaxed);
        Ok::<_, ToolError>(n + 1)
    };
    let runtime = Runtime::open(database).await?.limits(Limits { fuel: u64::MAX / 2, ..Limits::default() });
    let runtime = runtime
        .tool(tool_fn("work", "Takes its time", work).params(["n"]))
        .tool(tool_fn("guarded", "Asks first", work).params(["n"]).needs_approval())
        .tool(tool_fn("most", "The most calls at once", async || Ok::<_, ToolError>(MOST.load(Relaxed))));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}", listener.local_addr()?);
    Ok(Server::new(runtime).token(Token::new("bench", SECRET, Scope::ALL)?).serve(listener, StopToken::new()).await?)
}

async fn load(runs: usize, loops: usize) -> Result<()> {
    let site = Site::start().await?;
    let idle = site.memory("VmRSS:");
    site.start_all(loops, |n| json!({ "id": format!("loop-{n}"), "code": "for (;;) {}" })).await?;
    site.post("/api/runs?wait=60", json!({ "id": "first", "code": "return 1" })).await?;

    let (began, is_done) = (Instant::now(), AtomicBool::new(false));
    let work = async {
        let start = |n| json!({ "id": format!("run-{n}"), "code": SCRIPT, "inputs": { "start": n } });
        let starts = site.start_all(runs, start).await;
        while starts.is_ok() && site.count("/api/runs?status=running&q=run-&limit=1", "runs").await.is_ok_and(|n| n > 0)
        {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        is_done.store(true, Relaxed);
        starts.map(|starts| (starts, began.elapsed()))
    };
    let probe = async {
        let mut times = Vec::new();
        for path in ["/api/runs/first", "/api/runs", "/api/inbox"].iter().cycle().take_while(|_| !is_done.load(Relaxed))
        {
            times.push(timed(site.get(path)).await?);
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        Ok(times)
    };
    let ((starts, took), reads) = tokio::try_join!(work, probe)?;
    let peak = site.memory("VmHWM:");

    for n in 0..runs {
        let run = site.get(&format!("/api/runs/run-{n}")).await?;
        ensure!(run["output"] == n + 10, "a run went wrong: {run}");
    }
    for n in 0..loops {
        let run = site.post(&format!("/api/runs/loop-{n}/cancel"), json!({})).await?;
        ensure!(run["status"] == "cancelled", "a loop did not last: {run}");
    }
    let most = &site.post("/api/runs?wait=60", json!({ "code": "return await most()" })).await?["output"];
    println!("{runs} runs of ten 100 ms effects, beside {loops} endless loop(s)");
    println!(
        "  all finished in {took:.2?}: {:.0} runs a second, with {most} calls at once",
        runs as f64 / took.as_secs_f64()
    );
    println!("  starting a run  {}\n  reads meanwhile {}", spread(starts), spread(reads));
    println!("  memory: {idle} idle, {peak} at the peak");
    Ok(())
}

/// The oldest hundredth wait for approval, so that the inbox has the furthest to look. Half the others wait for a timer.
async fn browse(stored: usize) -> Result<()> {
    let (site, began) = (Site::start().await?, Instant::now());
    let code = |n| match n {
        _ if n < stored / 100 => "await guarded(1)",
        _ if n % 2 == 0 => "await new Promise(done => setTimeout(done, 86_400_000))",
        _ => "return 1",
    };
    site.start_all(stored, |n| json!({ "id": format!("run-{n}"), "code": code(n) })).await?;
    println!("{stored} runs, stored at {:.0} a second", stored as f64 / began.elapsed().as_secs_f64());
    for (name, path) in [
        ("list", "/api/runs"),
        ("list by status", "/api/runs?status=completed"),
        ("the last page", "/api/runs?before=50"),
        ("search, with no match", "/api/runs?q=nowhere"),
        ("inbox", "/api/inbox"),
        ("one run", "/api/runs/run-0"),
    ] {
        println!("  {name:22} {}", spread(stream::iter(0..100).then(|_| timed(site.get(path))).try_collect().await?));
    }
    println!("  memory: {}", site.memory("VmRSS:"));
    Ok(())
}

async fn timed(request: impl Future<Output = Result<Value>>) -> Result<Duration> {
    let began = Instant::now();
    request.await.map(|_| began.elapsed())
}

fn spread(mut times: Vec<Duration>) -> String {
    times.sort();
    let at = |percent: usize| times.get((times.len() * percent).div_ceil(100).max(1) - 1).copied().unwrap_or_default();
    format!("p50 {:.1?}, p99 {:.1?}, most {:.1?}, of {}", at(50), at(99), at(100), times.len())
}

impl Site {
    async fn start() -> Result<Self> {
        let (folder, mut command) = (tempfile::tempdir()?, tokio::process::Command::new(std::env::current_exe()?));
        command.env("SERVE", folder.path().join("runs.db")).stdout(Stdio::piped()).kill_on_drop(true);
        let mut process = command.spawn()?;
        let url = BufReader::new(process.stdout.take().context("no pipe")?).lines().next_line().await?;
        let client = reqwest::Client::builder().no_proxy().build()?;
        Ok(Self { client, url: url.context("the server did not start")?, process, _folder: folder })
    }

    async fn start_all(&self, runs: usize, body: impl Fn(usize) -> Value) -> Result<Vec<Duration>> {
        let starts = stream::iter(0..runs).map(|n| timed(self.post("/api/runs", body(n))));
        starts.buffer_unordered(CONNECTIONS).try_collect().await
    }

    async fn get(&self, path: &str) -> Result<Value> {
        send(self.client.get(format!("{}{path}", self.url))).await
    }

    async fn post(&self, path: &str, body: Value) -> Result<Value> {
        send(self.client.post(format!("{}{path}", self.url)).json(&body)).await
    }

    async fn count(&self, path: &str, list: &str) -> Result<usize> {
        Ok(self.get(path).await?[list].as_array().map_or(0, Vec::len))
    }

    /// As Linux tells it.
    fn memory(&self, field: &str) -> String {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id().unwrap_or_default()));
        let kilobytes = |status: String| status.split_once(field)?.1.split_whitespace().next()?.parse::<u64>().ok();
        status.ok().and_then(kilobytes).map_or("unknown".into(), |size| format!("{} MB", size * 1024 / 1_000_000))
    }
}

async fn send(request: reqwest::RequestBuilder) -> Result<Value> {
    let response = request.bearer_auth(SECRET).send().await?;
    let (status, body) = (response.status(), response.json().await?);
    ensure!(status.is_success(), "{status}: {body}");
    Ok(body)
}
