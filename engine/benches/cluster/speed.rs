//! What more workers give, how soon they wake, and what a step and a list cost.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;
use futures::{StreamExt, stream};
use planscript_engine::{Decision, Filter, NewRun, Options, Plan, SqlStore, Status, Store};
use planscript_storage::{Catalog, Commit, NewRecord, Standing};

use crate::crew::{Crew, micros};
use crate::server::Database;

fn scaled(count: usize) -> usize {
    if std::env::args().any(|word| word == "--bench") { count } else { count / 10 }
}

fn effects(count: usize, ms: u64) -> String {
    format!("for (let i = 0; i < {count}; i++) await pay({{ name: id, ms: {ms} }})")
}

/// In milliseconds.
fn percentile(samples: &mut [Duration], percent: usize) -> f64 {
    samples.sort();
    samples[samples.len() * percent / 100].as_secs_f64() * 1e3
}

/// A backlog of runs, timed from the first effect to the last.
pub async fn scale(database: &Database) {
    const CAP: usize = 16;
    let (crew, mut rates, mut total) = (Crew::new(database).await, Vec::new(), 0);
    for workers in [1, 4] {
        let (runs, since) = (workers * CAP * scaled(30), micros());
        crew.create_many(&format!("{workers}-"), runs, &effects(5, 100)).await;
        let _workers: Vec<_> = (0..workers).map(|_| crew.hire(CAP)).collect();
        total += runs;
        crew.until(Status::Completed, total).await;
        let times: Vec<_> = crew.ledger().iter().map(|note| note.micros).filter(|at| *at > since).collect();
        let rate = runs as f64 * 1e6 / (times[times.len() - 1] - times[0]) as f64;
        println!("scale: {workers} x {CAP} runs at once, five 100 ms effects each: {rate:.1} runs/s");
        rates.push(rate);
    }
    println!("scale: four workers give {:.2} times the rate of one", rates[1] / rates[0]);
}

/// From the call that approves to the start of the effect in another process.
pub async fn wake(database: &Database) {
    let (crew, runs) = (Crew::new(database).await, scaled(200));
    let _workers: Vec<_> = (0..4).map(|_| crew.hire(256)).collect();
    crew.create_many("", runs, "await refund({ name: id, ms: 0 })").await;
    crew.until(Status::Waiting, runs).await;
    let mut approved_at = Vec::new();
    for n in 0..runs {
        // No multiple of the interval at which workers look for timers.
        tokio::time::sleep(Duration::from_millis(73)).await;
        approved_at.push(micros());
        crew.engine.decide(&n.to_string(), &Decision::approve()).await.unwrap();
    }
    crew.until(Status::Completed, runs).await;
    let ledger = crew.ledger();
    let starts = ledger.iter().filter(|note| !note.is_done);
    let delays = starts.map(|note| note.micros - approved_at[note.name.parse::<usize>().unwrap()]);
    let mut delays: Vec<_> = delays.map(|delay| Duration::from_micros(delay as u64)).collect();
    let [median, tail] = [50, 95].map(|percent| percentile(&mut delays, percent));
    println!(
        "wake: an approval starts its effect after {median:.1} ms at the median, {tail:.1} ms at the 95th percentile"
    );
}

/// Effects that take no time, in this process; then whole runs through the queue.
pub async fn step(database: &Database) {
    let crew = Crew::new(database).await;
    for (runs, steps) in [(1, scaled(5000)), (16, scaled(1000)), (256, scaled(200))] {
        let plan = Plan::new("plan.js", format!("const id = 'x'; {}", effects(steps, 0)));
        let start = async |_| crew.engine.start(NewRun::new(plan.clone()), &Options::new()).await.unwrap();
        let work =
            async { assert!(join_all((0..runs).map(start)).await.iter().all(|run| run.status == Status::Completed)) };
        cost(database, &format!("a step, {runs} runs at once"), runs * steps, work).await;
    }
    let (runs, before) = (scaled(5000), crew.count(Status::Completed).await);
    let _workers: Vec<_> = (0..2).map(|_| crew.hire(256)).collect();
    let work = async {
        crew.create_many("", runs, &effects(1, 0)).await;
        crew.until(Status::Completed, before + runs).await;
    };
    cost(database, "a run of one effect, through the queue", runs, work).await;
}

async fn cost(database: &Database, what: &str, count: usize, work: impl Future) {
    let log = async || database.number("SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint").await;
    let size = async || database.number("SELECT pg_database_size(current_database())").await;
    let (logged, stored, cpu, start) = (log().await, size().await, server_cpu(database).await, Instant::now());
    work.await;
    let rate = count as f64 / start.elapsed().as_secs_f64();
    let cpu = server_cpu(database)
        .await
        .zip(cpu)
        .map(|(after, before)| after.saturating_sub(before).as_micros() / count as u128);
    let (logged, stored) = ((log().await - logged) / count as i64, (size().await - stored) / count as i64);
    let cpu = cpu.map_or("unknown".into(), |cpu| format!("{cpu} µs"));
    println!("step: {what}: {rate:.0}/s; each takes {cpu} of the server's CPU, {logged} B of WAL, {stored} B of disk");
}

/// The time that all of the server's processes have had, if it is on this machine and that is Linux.
async fn server_cpu(database: &Database) -> Option<Duration> {
    let fields = |pid: &str| -> Option<Vec<u64>> {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        Some(stat.split_once("(postgres) ")?.1.split(' ').map(|field| field.parse().unwrap_or(0)).collect())
    };
    let writer = database.number("SELECT pid::bigint FROM pg_stat_activity WHERE backend_type = 'walwriter'").await;
    let parent = fields(&writer.to_string())?[1];
    let children = std::fs::read_dir("/proc").ok()?.flatten().filter_map(|entry| fields(entry.file_name().to_str()?));
    let family = children.filter(|child| child[1] == parent).chain(fields(&parent.to_string()));
    // User and system time in ticks of 10 ms: a process's own, and that of its children that have ended.
    Some(Duration::from_millis(10 * family.map(|process| process[11..15].iter().sum::<u64>()).sum::<u64>()))
}

/// Lists and counts of 100,000 runs, on both databases.
pub async fn lists(database: &Database) {
    let (folder, runs) = (tempfile::tempdir().unwrap(), scaled(100_000) as i64);
    let file = folder.path().join("runs.db");
    let (sqlite, postgres) = (SqlStore::open(&file).await.unwrap(), SqlStore::open(&database.url).await.unwrap());
    let catalog = Arc::new(Catalog { hash: "none".into(), body: Vec::new() });
    let store = async |n: i64| {
        let status =
            if n < 5 { Status::Failed } else { [Status::Waiting, Status::Completed][(n % 10).min(1) as usize] };
        let standing = Standing { status, wake_at: None, updated_at: n, asks: u32::from(n % 1000 == 10) };
        let (id, title) = (format!("run-{n}"), format!("Refund the late orders of customer {n} and tell them why"));
        let run = NewRecord { id, title, catalog: catalog.clone(), created_at: n, standing, batches: Vec::new() };
        sqlite.commit(Commit { release: true, ..Commit::new(sqlite.create(run).await.unwrap()) }).await.unwrap();
    };
    stream::iter(0..runs).for_each_concurrent(512, store).await;
    let start = Instant::now();
    let moved = postgres.move_from(&file).await.unwrap();
    println!("lists: moving {moved} runs with no journals to PostgreSQL: {:.1?}", start.elapsed());
    database.execute("VACUUM ANALYZE").await;

    let all = Filter::default;
    let filters = [
        ("the first page", Some(all())),
        ("a page near the end", Some(Filter { before: Some(100), ..all() })),
        ("a common status", Some(Filter { status: Some(Status::Completed), ..all() })),
        ("a rare status", Some(Filter { status: Some(Status::Failed), ..all() })),
        ("those that ask", Some(Filter { asking: true, ..all() })),
        ("those just changed", Some(Filter { changed_since: Some(runs - 10), ..all() })),
        ("those just made", Some(Filter { since: Some(runs - 10), ..all() })),
        ("a text that is nowhere", Some(Filter { text: Some("nowhere".into()), ..all() })),
        ("the counts", None),
    ];
    for (what, filter) in filters {
        let mut medians = Vec::new();
        for store in [&sqlite, &postgres] {
            let mut samples = Vec::new();
            for _ in 0..15 {
                let start = Instant::now();
                match &filter {
                    Some(filter) => drop(store.list(filter).await.unwrap()),
                    None => drop((store.counts().await.unwrap(), store.asks().await.unwrap())),
                }
                samples.push(start.elapsed());
            }
            medians.push(percentile(&mut samples, 50));
        }
        println!("lists: {what}: SQLite {:.1} ms, PostgreSQL {:.1} ms", medians[0], medians[1]);
    }
}
