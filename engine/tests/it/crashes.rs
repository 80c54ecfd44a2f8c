//! No effect is lost or repeated, wherever a process dies or a commit fails.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use planscript_engine::WaitKind::InDoubt;
use planscript_engine::{Decision, Engine, Error, Options, Retry, Run, Settings, SqlStore, Status};
use planscript_tools::{CallContext, ToolError, ToolSet, tool_fn};
use serde_json::json;

use crate::generated::{Mix, plan};
use crate::rig::{Args, Rig, World, failure, output, script, until, waits, yes};
use crate::watched::{Fault, Watched};

/// Takes a run to its end as a careful person would: a doubt is settled by looking at what reached the tools.
async fn finish(engine: &Engine, world: &World, id: &str, code: &str) -> Result<Run, Error> {
    let options = Options::new();
    let mut run = match engine.advance(id, &options).await {
        Err(Error::UnknownRun(_)) => engine.start(script(id, code), &options).await?,
        run => run?,
    };
    while let Some(waiting) = run.waiting.first() {
        let Args { n, fail, .. } = waiting.args.parse().unwrap();
        let tool = waiting.tool.as_ref().unwrap().trim_start_matches("shop.");
        let decision = match world.sent(tool).contains(&n) {
            true if waiting.kind != InDoubt => panic!("{tool} {n} was sent before it was approved"),
            true if !fail => Decision::answer((n * 10).to_string()),
            _ => Decision::approve(),
        };
        run = engine.decide_and_advance(id, &decision.call(waiting.id), &options).await?;
    }
    Ok(run)
}

/// The effects that happened. A refused one may be sent again, and so may an idempotent one with the same key.
fn effects(world: &World, code: &str) -> Vec<(&'static str, i64)> {
    let mut calls = world.calls();
    calls.retain(|call| !["get", "model"].contains(&call.0));
    if code.contains("allSettled") {
        calls.sort();
    }
    let refused = world.refused();
    calls.dedup_by(|a, b| a == b && (a.0 == "put" || refused.contains(&a.1)));
    calls.into_iter().map(|(tool, n, _)| (tool, n)).collect()
}

#[tokio::test]
async fn generated_plans_survive_a_fault_at_every_commit() {
    let folder = tempfile::tempdir().unwrap();
    let store = SqlStore::open(folder.path().join("runs.db")).await.unwrap();
    // The four kinds of fault run side by side, so that they also meet in shared commits.
    let kinds = [(false, false), (false, true), (true, false), (true, true)];
    futures::future::join_all((0..).zip(kinds).map(async |(lane, (lands, kills))| {
        let (world, mut faults) = (World::new(), 0);
        let tools = world.tools();
        let engine = |store: &Watched| Engine::new(store.clone()).with_tools(tools.clone());
        let healthy = Watched::new(store.clone(), None);
        let recover = engine(&healthy);
        for seed in (lane..).step_by(kinds.len()) {
            let code = plan(seed, Mix::Effects);
            let outcome = async |id: &str| {
                let run = finish(&recover, &world, id, &code).await.unwrap();
                let effects = effects(&world, &code);
                world.forget();
                (run.status, run.output, run.logs, run.error, effects)
            };
            healthy.counts.writes.store(0, Relaxed);
            let expected = outcome(&seed.to_string()).await;
            assert!(expected.3.as_ref().is_none_or(|error| error.name == "ToolError"), "{expected:?}");
            for at in 1..=healthy.counts.writes.load(Relaxed) {
                let fault = Fault { at, lands, kills };
                let (id, doomed) = (format!("{seed} {fault:?}"), Watched::new(store.clone(), Some(fault)));
                let engine = engine(&doomed);
                // How many commits a run takes varies a little, so the last fault may never come.
                faults += tokio::select! {
                    outcome = finish(&engine, &world, &id, &code) => match outcome {
                        Ok(_) => 0,
                        Err(Error::Store(_)) => 1,
                        Err(error) => panic!("{id}: {error}\n{code}"),
                    },
                    () = doomed.counts.killed.notified() => 1,
                };
                assert_eq!(outcome(&id).await, expected, "{id}\n{code}");
            }
            if faults >= 1000 / kinds.len() {
                break;
            }
        }
    }))
    .await;
}

/// Kills the run `r` once `tool` has been called.
async fn kill_in(rig: &Rig, tool: &str, code: &str) {
    let owner = rig.spawn(code, yes());
    rig.world.until_sent(tool, 1).await;
    owner.abort();
    assert!(owner.await.is_err());
    rig.world.open_gate();
}

#[tokio::test]
async fn an_effect_cut_off_is_in_doubt_until_a_person_settles_it() {
    let code = "console.log('before');\ntry { return shop.pay({ n: 1, gated: true }); } catch (e) { return e.name; }";
    let verdicts = [
        (Decision::approve(), json!(10), 2),
        (Decision::answer("7"), json!(7), 1),
        (Decision::deny(), json!("ApprovalDenied"), 1),
    ];
    for (decision, result, sent) in verdicts {
        let rig = Rig::new().await;
        kill_in(&rig, "pay", code).await;
        let shown = rig.engine.show("r").await.unwrap();
        assert_eq!((shown.status, shown.logs, shown.waiting), (Status::Running, vec!["before".into()], vec![]));
        // Nobody has seen the doubt yet, so a blanket approval is not about it.
        assert!(matches!(rig.engine.decide("r", &Decision::approve()).await, Err(Error::NotWaiting { .. })));
        assert_eq!(waits(&rig.engine.advance("r", &yes()).await.unwrap()), [InDoubt]);
        assert_eq!(waits(&rig.engine.advance("r", &yes()).await.unwrap()), [InDoubt]);

        let run = rig.decide(decision).await;
        assert_eq!((output(&run), rig.world.sent("pay").len(), run.logs.len()), (result, sent, 1));
    }
}

#[tokio::test]
async fn an_idempotent_effect_is_sent_again_with_its_key() {
    let rig = Rig::new().await;
    kill_in(&rig, "put", "return [shop.put({ n: 1, gated: true }), shop.put({ n: 1 })];").await;
    assert_eq!(output(&rig.resume().await), json!([10, 10]));
    let keys: Vec<_> = rig.world.calls().into_iter().map(|call| call.2).collect();
    assert!(keys.len() == 3 && keys[0] == keys[1] && keys[1] != keys[2], "{keys:?}");
}

#[tokio::test]
async fn approving_all_lasts_for_one_advance() {
    let rig = Rig::new().await;
    let owner = rig.spawn("shop.refund({ n: 1 }); shop.get({ n: 2, gated: true }); shop.refund({ n: 3 });", yes());
    until(async || rig.engine.show("r").await.is_ok_and(|run| run.calls == 2)).await;
    owner.abort();
    assert!(owner.await.is_err());
    rig.world.open_gate();
    assert_eq!(rig.resume().await.waiting[0].args.as_str(), r#"{"n":3}"#);
    assert_eq!(rig.world.sent("refund"), [1]);
}

#[tokio::test]
async fn a_failed_script_still_waits_for_its_doubts() {
    let rig = Rig::new().await;
    kill_in(&rig, "pay", "await Promise.all([shop.pay({ n: 1, gated: true }), shop.get({ n: 2, fail: true })]);").await;
    let run = rig.resume().await;
    assert_eq!((waits(&run), run.error.is_some()), (vec![InDoubt], true));
    assert_eq!(failure(&rig.decide(Decision::answer("1")).await), ("ToolError", "no 2"));
}

#[tokio::test]
async fn only_what_is_safe_is_tried_again() {
    let world = World::new();
    // Fails twice in the way that `n` says, then works.
    let flaky = |name: &'static str| {
        let (world, inner) = (world.clone(), world.tool(name));
        tool_fn(name, "", move |context: CallContext, args: Args| {
            let (world, inner) = (world.clone(), inner.clone());
            async move {
                inner.call(&crate::rig::args(args.n), context.clone()).await?;
                let attempts = world.calls().iter().filter(|call| call.2 == context.key()).count();
                match args.n {
                    0 if attempts < 3 => Err(ToolError::transient("busy")),
                    1 if attempts < 3 => Err(ToolError::in_doubt("gone")),
                    2 => Err(ToolError::failed("no")),
                    3 => std::future::pending().await,
                    4 => Err(ToolError::transient("down")),
                    _ => Ok(attempts),
                }
            }
        })
        .timeout(Duration::from_millis(10))
    };
    let tools = ToolSet::from_iter([flaky("get").read_only(), flaky("put").idempotent(), flaky("pay")]);
    let retry = Retry { delay: Duration::from_millis(1), ..Retry::default() };
    let rig =
        Rig::with(|engine| engine.with_tools(tools).with_settings(Settings { retry, ..Settings::default() })).await;
    let (done, failed, doubt) = (Status::Completed, Status::Failed, Status::Waiting);
    let table = [
        ("get", [(done, 3), (done, 3), (failed, 1), (failed, 3), (failed, 3)]),
        ("put", [(done, 3), (done, 3), (failed, 1), (doubt, 3), (failed, 3)]),
        ("pay", [(done, 3), (doubt, 1), (failed, 1), (doubt, 1), (failed, 3)]),
    ];
    for (tool, row) in table {
        for (n, expected) in (0..).zip(row) {
            let code = format!("return {tool}({{ n: {n} }});");
            let run = rig.engine.start(script(&code, &code), &yes()).await.unwrap();
            let attempts = world.sent(tool).iter().filter(|sent| **sent == n).count();
            assert_eq!((run.status, attempts), expected, "{code}");
        }
    }
}

#[tokio::test]
async fn an_effect_costs_one_flush_and_a_read_none() {
    let measure = async |code: &str| {
        let store = Watched::new(planscript_engine::MemoryStore::new(), None);
        let engine = Engine::new(store.clone()).with_tools(World::new().tools());
        output(&engine.start(script("r", code), &yes()).await.unwrap());
        (store.counts.writes.load(Relaxed), store.counts.bytes.load(Relaxed))
    };
    let effects = |calls| format!("const out = []; for (let n = 0; n < {calls}; n++) out.push(shop.refund({{ n }}));");
    let (short, long) = (measure(&effects(300)).await, measure(&effects(3000)).await);
    // A busy machine adds the odd flush, since results are never held back for long.
    assert!((3002..3600).contains(&long.0), "{} commits", long.0);
    assert!(long.1 <= 12 * short.1, "{} bytes, then {}", short.1, long.1);
    let reads = measure("for (let n = 0; n < 3000; n++) shop.get({ n });").await;
    assert!(reads.0 < 600, "{} commits", reads.0);
}

#[tokio::test]
async fn a_large_state_is_not_written_again_at_each_pause() {
    let store = Watched::new(planscript_engine::MemoryStore::new(), None);
    let (world, inputs) = (World::new(), json!({ "big": "x".repeat(1 << 20) }).to_string());
    let engine = Engine::new(store.clone()).with_tools(world.tools());
    let code = "for (let n = 0; n < 30; n++) shop.refund({ n });\nreturn big.length;";
    let new = planscript_engine::NewRun { inputs: planscript_engine::Data::new(inputs), ..script("r", code) };
    engine.create(new).await.unwrap();
    assert_eq!(output(&finish(&engine, &world, "r", code).await.unwrap()), 1 << 20);
    assert!(store.counts.bytes.load(Relaxed) < 3 << 20, "{:?} bytes", store.counts.bytes);
}
