//! Reads that start before the script comes to them.

use planscript_engine::{Action, Engine, MemoryStore, NewRun, Options, Plan, Policy, Settings, StopToken};
use planscript_tools::ToolSet;
use serde_json::json;

use crate::generated::{Mix, plan};
use crate::rig::{Rig, World, failure, output, until, waits, yes};

#[tokio::test]
async fn overlap_changes_nothing_that_a_script_or_an_effect_can_see() {
    const LANES: u8 = 4;
    let lanes = (0..LANES).map(async |lane| {
        let world = World::new();
        let engine = Engine::new(MemoryStore::new()).with_tools(world.tools());
        let run = async |code: &str, overlap| {
            world.forget();
            let engine = engine.clone().with_settings(Settings { overlap, max_in_flight: 5, ..Settings::default() });
            let run = engine.start(NewRun::new(Plan::new("plan.js", code)), &yes()).await.unwrap();
            assert!(run.error.as_ref().is_none_or(|error| error.name == "ToolError"), "{run:?}");
            assert_eq!(engine.replay(&run.id).await.unwrap().differences, [], "{code}");
            assert_eq!(world.calls().len() as u64, run.calls + run.unused_reads, "{code}");
            let early = engine.trace(&run.id).await.unwrap().steps.iter().filter(|step| step.early).count();
            ((run.output, run.logs, run.error, world.sent("pay")), early)
        };
        let mut early_reads = 0;
        for seed in (lane..160).step_by(LANES.into()) {
            let code = plan(seed, Mix::Reads);
            let (with_overlap, early) = run(&code, true).await;
            assert_eq!((with_overlap, 0), run(&code, false).await, "seed {seed}\n{code}");
            early_reads += early;
        }
        early_reads
    });
    let early_reads: usize = futures::future::join_all(lanes).await.into_iter().sum();
    assert!(early_reads > 100, "only {early_reads} reads started early");
}

#[tokio::test]
async fn the_trace_tells_when_an_early_read_really_began() {
    let rig = Rig::new().await;
    let owner = rig.spawn("for (let n = 0; n < 3; n++) await shop.get({ n, gated: n === 0, ms: 3 });", yes());
    rig.world.until_sent("get", 3).await;
    tokio::time::sleep(std::time::Duration::from_millis(200)).await;
    let opened = jiff::Timestamp::now();
    rig.world.open_gate();
    let steps = rig.engine.trace(&owner.await.unwrap().id).await.unwrap().steps;
    assert!(
        steps[2].early && steps[2].started_at.unwrap() + jiff::SignedDuration::from_millis(50) < opened,
        "{steps:?}"
    );
}

#[tokio::test]
async fn a_plain_loop_overlaps_up_to_the_cap() {
    let rig = Rig::with(|engine| engine.with_settings(Settings { max_in_flight: 8, ..Settings::default() })).await;
    let owner = rig.spawn(
        "let sum = 0; for (let n = 0; n < 30; n++) sum += shop.get({ n, gated: true, ms: 3 }); return sum;",
        yes(),
    );
    rig.world.until_sent("get", 8).await;
    rig.world.open_gate();
    let run = owner.await.unwrap();
    assert_eq!((output(&run), run.unused_reads), (json!(4350), 0));
    assert_eq!((rig.world.most_at_once("get"), rig.world.sent("get")), (8, (0..30).collect()));
}

#[tokio::test]
async fn chains_overlap_link_by_link_within_the_cap_of_each_tool() {
    let world = World::new();
    let tools = ToolSet::from_iter([world.tool("get").read_only(), world.tool("model").read_only().max_concurrent(3)]);
    let rig = Rig::with(|engine| engine.with_tools(tools)).await;
    let owner = rig.spawn("return [1, 2, 3, 4, 5].map((n) => model({ n: get({ n, ms: 5 }), gated: true }));", yes());
    world.until_sent("model", 3).await;
    world.open_gate();
    assert_eq!(output(&owner.await.unwrap()), json!([100, 200, 300, 400, 500]));
    assert_eq!((world.most_at_once("model"), world.calls().len()), (3, 10));
}

#[tokio::test]
async fn a_read_starts_early_although_a_long_computation_follows_it() {
    let (rig, stop) = (Rig::new().await, StopToken::new());
    let code = "shop.get({ n: 1, gated: true }); shop.get({ n: 2 }); for (;;);";
    let owner = rig.spawn(code, Options::new().stop_on(stop.clone()));
    rig.world.until_sent("get", 2).await;
    stop.cancel();
    assert_eq!(owner.await.unwrap().unused_reads, 1);
}

#[tokio::test]
async fn equal_reads_are_each_made() {
    let rig = Rig::new().await;
    output(&rig.start("for (let i = 0; i < 4; i++) shop.model({ n: 1, ms: 30 });").await);
    let keys: std::collections::HashSet<_> = rig.world.calls().into_iter().map(|call| call.2).collect();
    assert_eq!((rig.world.calls().len(), keys.len()), (4, 4));
}

#[tokio::test]
async fn no_read_passes_an_effect_an_approval_or_a_wait() {
    let policy = Policy::new().when("shop.model", |args| args["n"].as_i64() > Some(5), Action::Ask);
    let barriers = [
        "shop.pay({ n: 9 })",
        "shop.pay({ n: first })",
        "shop.model({ n: 9 })",
        "shop.model({ n: first })",
        "events.waitFor('e')",
    ];
    for barrier in barriers {
        let rig = Rig::with(|engine| engine.with_policy(policy.clone())).await;
        let run = rig
            .start(&format!("const first = shop.get({{ n: 1, ms: 30 }});\n{barrier};\nreturn shop.paid({{ n: 2 }});"))
            .await;
        if barrier.contains("pay") {
            assert_eq!((output(&run), rig.world.calls().len()), (json!(1), 3), "{barrier}");
        } else {
            assert_eq!((waits(&run).len(), rig.world.calls().len()), (1, 1), "{barrier}");
        }
    }
}

#[tokio::test]
async fn reads_that_were_never_used_are_counted_and_traced() {
    let rig = Rig::new().await;
    let owner = rig.spawn("for (const n of [1, 2, 3])\n  shop.get({ n, gated: true, fail: n === 1 });", yes());
    rig.world.until_sent("get", 3).await;
    rig.world.open_gate();
    let run = owner.await.unwrap();
    assert_eq!((failure(&run), run.unused_reads), (("ToolError", "no 1"), 2));
    let unused = rig.engine.trace("r").await.unwrap().unused_reads;
    assert_eq!(unused.iter().map(|read| (&*read.tool, read.line)).collect::<Vec<_>>(), [("shop.get", Some(2)); 2]);
}

#[tokio::test]
async fn a_costly_early_reply_survives_a_crash() {
    let rig = Rig::new().await;
    let owner = rig.spawn("return [shop.get({ n: 1, gated: true }), shop.model({ n: 2 })];", Options::new());
    until(async || rig.engine.export("r").await.is_ok_and(|run| run.contains(r#"{"early":"#))).await;
    owner.abort();
    assert!(owner.await.is_err());
    rig.world.open_gate();
    assert_eq!((output(&rig.resume().await), rig.world.sent("model")), (json!([10, 20]), vec![2]));
}
