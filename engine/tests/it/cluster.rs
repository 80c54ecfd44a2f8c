//! Workers and subscribers on PostgreSQL. `benches/cluster` kills and freezes whole processes.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use planscript_engine::{Decision, Engine, EventKind, Options, Run, SqlStore, Status, StopToken, WaitKind, Worker};
use planscript_tools::{ToolError, ToolSet, tool_fn};
use tokio::task::JoinHandle;

use crate::rig::{Args, Rig, World, output, script, until, waits};
use crate::server::Database;

async fn open(url: &str, tools: ToolSet) -> Engine {
    Engine::new(SqlStore::open(url).await.unwrap()).with_tools(tools)
}

struct Working {
    stop: StopToken,
    task: JoinHandle<()>,
    /// The run of each advance, and whether it went well.
    outcomes: Arc<Mutex<Vec<(String, bool)>>>,
}

impl Working {
    async fn on(url: &str, tools: ToolSet) -> Self {
        let (stop, outcomes) = (StopToken::new(), Arc::<Mutex<Vec<_>>>::default());
        let noted = outcomes.clone();
        let worker = Worker::new(open(url, tools).await, Options::new().stop_on(stop.clone())).concurrency(2);
        let worker = worker.on_outcome(move |id, outcome| noted.lock().push((id.into(), outcome.is_ok())));
        Self { stop, outcomes, task: tokio::spawn(async move { worker.run().await }) }
    }

    async fn end(self) -> Vec<(String, bool)> {
        self.stop.cancel();
        self.task.await.unwrap();
        self.outcomes.lock().clone()
    }
}

async fn when(engine: &Engine, id: &str, holds: impl Fn(&Run) -> bool) -> Run {
    until(async || holds(&engine.show(id).await.unwrap())).await;
    engine.show(id).await.unwrap()
}

fn has_ended(run: &Run) -> bool {
    run.status.is_finished()
}

fn waits_for(kind: WaitKind) -> impl Fn(&Run) -> bool {
    move |run| run.status == Status::Waiting && run.waiting[0].kind == kind
}

#[tokio::test]
async fn workers_follow_timers_decisions_and_events() {
    let Some(database) = Database::new().await else { return };
    let (world, url) = (World::new(), &database.url);
    let engine = open(url, world.tools()).await;
    let workers = [Working::on(url, world.tools()).await, Working::on(url, world.tools()).await];
    let code = "await shop.pay({ n: 1 }); await new Promise((go) => setTimeout(go, 1200)); await shop.refund({ n: 2 });
                return '\\0\\ud800' + await events.waitFor('go')";
    engine.create(script("r", code)).await.unwrap();
    when(&engine, "r", waits_for(WaitKind::Approval)).await;
    engine.decide("r", &Decision::approve()).await.unwrap();
    when(&engine, "r", waits_for(WaitKind::Event)).await;
    engine.send_event("r", "go", "7").await.unwrap();
    assert_eq!(when(&engine, "r", has_ended).await.output.as_str(), r#""\u0000\ud8007""#);
    for worker in workers {
        assert!(worker.end().await.iter().all(|(_, went_well)| *went_well));
    }
    assert_eq!((world.sent("pay"), world.sent("refund")), (vec![1], vec![2]));
    assert_eq!(database.number("SELECT count(*) FROM planscript_jobs.jobs WHERE key IS NOT NULL").await, 0);
}

#[tokio::test]
async fn a_worker_passes_over_runs_whose_tools_it_lacks() {
    let Some(database) = Database::new().await else { return };
    let (world, url) = (World::new(), &database.url);
    let engine = open(url, world.tools()).await;
    for n in 0..6 {
        engine.create(script(&format!("pays {n}"), "return shop.pay({ n: 1 })")).await.unwrap();
    }
    engine.create(script("reads", "return shop.get({ n: 1 })")).await.unwrap();
    let reader = Working::on(url, ToolSet::new().namespace("shop", ToolSet::new().tool(world.tool("get")))).await;
    assert_eq!(output(&when(&engine, "reads", has_ended).await), 10);

    let refusals = || reader.outcomes.lock().iter().filter(|(_, went_well)| !went_well).count();
    until(async || refusals() >= 6).await;

    let payer = Working::on(url, world.tools()).await;
    for n in 0..6 {
        assert_eq!(output(&when(&engine, &format!("pays {n}"), has_ended).await), 10);
    }
    assert_eq!(payer.end().await.len(), 6);
    // A job may be delivered twice.
    assert!(refusals() <= 12);
    reader.end().await;
}

#[tokio::test]
async fn a_worker_takes_up_the_run_of_a_process_that_died() {
    let Some(database) = Database::new().await else { return };
    let (world, wire) = (World::new(), database.wire().await);
    let (doomed, engine) = (open(&wire.url, world.tools()).await, open(&database.url, world.tools()).await);
    let worker = Working::on(&database.url, world.tools()).await;
    let run = script("r", "await shop.pay({ n: 1, gated: true }); await shop.pay({ n: 2 })");
    let advance = tokio::spawn(async move { doomed.start(run, &Options::new()).await });
    world.until_sent("pay", 1).await;
    wire.cut();
    assert_eq!(waits(&when(&engine, "r", waits_for(WaitKind::InDoubt)).await), [WaitKind::InDoubt]);

    // It was only cut off, and comes back.
    wire.mend();
    world.open_gate();
    assert!(advance.await.unwrap().is_err());
    assert_eq!(world.sent("pay"), [1]);
    worker.end().await;
}

#[tokio::test]
async fn an_owner_that_lost_its_run_does_not_try_an_effect_again() {
    let Some(database) = Database::new().await else { return };
    let (wire, attempts) = (Arc::new(database.wire().await), Arc::new(Mutex::new(0)));
    let (cut, counted) = (wire.clone(), attempts.clone());
    let pay = tool_fn("pay", "", move |_: Args| {
        *counted.lock() += 1;
        cut.cut();
        async { Err::<(), _>(ToolError::transient("not now")) }
    });
    let tools = ToolSet::new().tool(pay);
    let (doomed, engine) = (open(&wire.url, tools.clone()).await, open(&database.url, tools).await);
    let advance = tokio::spawn(async move { doomed.start(script("r", "await pay({ n: 1 })"), &Options::new()).await });
    until(async || engine.advance("r", &Options::new()).await.is_ok()).await;
    wire.mend();
    assert!(advance.await.unwrap().is_err());
    assert_eq!(waits(&engine.show("r").await.unwrap()), [WaitKind::InDoubt]);
    assert_eq!(*attempts.lock(), 1);
}

#[tokio::test]
async fn an_outcome_that_comes_while_the_server_is_away_is_recorded() {
    let Some(database) = Database::new().await else { return };
    let (world, wire) = (World::new(), database.wire().await);
    let engine = open(&database.url, world.tools()).await;
    let worker = Working::on(&wire.url, world.tools()).await;
    engine.create(script("r", "await shop.pay({ n: 1, gated: true }); return shop.pay({ n: 2 })")).await.unwrap();
    world.until_sent("pay", 1).await;
    wire.cut();
    world.open_gate();
    engine.create(script("meanwhile", "return 1")).await.unwrap();
    tokio::time::sleep(Duration::from_millis(500)).await;
    wire.mend();

    assert_eq!(output(&when(&engine, "r", |run| run.status != Status::Running).await), 20);
    assert_eq!(output(&when(&engine, "meanwhile", has_ended).await), 1);
    assert_eq!(world.sent("pay"), [1, 2]);
    worker.end().await;
}

#[tokio::test]
async fn a_worker_that_stops_finishes_its_effect_and_leaves_the_rest() {
    let Some(database) = Database::new().await else { return };
    let (world, url) = (World::new(), &database.url);
    let (engine, first) = (open(url, world.tools()).await, Working::on(url, world.tools()).await);
    engine.create(script("r", "await shop.pay({ n: 1, gated: true }); return shop.pay({ n: 2 })")).await.unwrap();
    world.until_sent("pay", 1).await;
    first.stop.cancel();
    // Longer than graphile_worker waits for its jobs.
    tokio::time::sleep(Duration::from_secs(1)).await;
    world.open_gate();
    assert_eq!(first.end().await, [("r".into(), true)]);
    assert_eq!(world.sent("pay"), [1]);

    let second = Working::on(url, world.tools()).await;
    assert_eq!(output(&when(&engine, "r", has_ended).await), 20);
    assert_eq!(world.sent("pay"), [1, 2]);
    second.end().await;
}

#[tokio::test]
async fn a_subscriber_hears_what_it_would_in_the_same_process() {
    let Some(database) = Database::new().await else { return };
    let world = World::new();
    let (near, far) = (open(&database.url, world.tools()).await, open(&database.url, world.tools()).await);
    let (mut here, mut there) = (near.subscribe(), far.subscribe());
    let listeners = "SELECT count(*) FROM pg_locks JOIN pg_database ON oid = database
                     WHERE datname = current_database() AND objsubid = 2";
    until(async || database.number(listeners).await == 2).await;

    let code = "console.log('é'.repeat(9000)); await shop.get({ n: 1, fail: true }).catch(() => {});
                await shop.refund({ n: 2 }); return '\\ud800'";
    near.start(script("r", code), &Options::new()).await.unwrap();
    near.decide_and_advance("r", &Decision::approve(), &Options::new()).await.unwrap();
    loop {
        let event = here.recv().await.unwrap();
        assert_eq!(there.recv().await.unwrap(), event);
        if matches!(event.kind, EventKind::Completed { .. }) {
            break;
        }
    }
    assert!(here.is_empty());
    drop((here, there));
    until(async || database.number(listeners).await == 0).await;
}

#[tokio::test]
async fn moved_runs_go_on_where_they_were() {
    let Some(database) = Database::new().await else { return };
    let rig = Rig::new().await;
    rig.start("await shop.pay({ n: 1 }); return shop.refund({ n: 2 })").await;
    let sleeper = script("sleeps", "await new Promise((go) => setTimeout(go, 2000)); return shop.pay({ n: 3 })");
    rig.engine.start(sleeper, &Options::new()).await.unwrap();
    assert_eq!(SqlStore::open(&database.url).await.unwrap().move_from(rig.path()).await, Ok(2));
    assert!(rig.engine.decide_and_advance("r", &Decision::approve(), &Options::new()).await.is_err());

    let (engine, worker) =
        (open(&database.url, rig.world.tools()).await, Working::on(&database.url, rig.world.tools()).await);
    engine.decide("r", &Decision::approve()).await.unwrap();
    assert_eq!(output(&when(&engine, "r", has_ended).await), 20);
    assert_eq!(output(&when(&engine, "sleeps", has_ended).await), 30);
    assert_eq!((rig.world.sent("pay"), rig.world.sent("refund")), (vec![1, 3], vec![2]));
    worker.end().await;
}
