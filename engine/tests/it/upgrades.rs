//! A waiting run outlives a new release, a damaged snapshot and a change of tools.
//!
//! `fixtures/parked.sqlite` guards the stored format. If its test fails, the change broke stored runs: mend the change.
//! To add a case, append it to `CASES` and run `cargo test -p planscript-engine --test it -- --ignored extend_fixture`,
//! which leaves the runs that are there as they are.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use planscript_engine::WaitKind::{self, Approval, Event, InDoubt, Input, Timer};
use planscript_engine::{Change, Decision, Engine, Error, Options, Plan, SqlStore, Status, ToolChange};
use planscript_tools::{ToolError, ToolSet, tool_fn};
use serde_json::json;

use crate::rig::{Rig, World, failure, output, script, waits, yes};
use crate::watched::Watched;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/parked.sqlite");

/// Every case first makes state of many kinds, and reports it after its wait.
const BEFORE: &str = "
class Tally { #sum = 0; add(n) { this.#sum += n; return this; } get sum() { return this.#sum; } }
function* count() { for (let i = 1; ; i++) yield i; }
const tally = new Tally().add(await shop.pay({ n: 1 })), numbers = count(), word = /\\w+/g;
const map = new Map([['when', new Date(0)]]);
map.set('self', map);
numbers.next(); word.exec('one two');
const order = [];
Promise.resolve().then(() => order.push('job')); order.push('now');
let text; try { null.x; } catch (e) { text = e.message; }
await shop.get({ n: Math.floor(Math.random() * 1e9) });
await shop.get({ n: Date.now() % 1e9 });
console.log('before', tally.sum);
const got = await ";
const AFTER: &str = ";
console.log('after');
return [got, tally.sum, numbers.next().value, word.exec('one two')[0], map.get('self').get('when'), order, text];";

/// The id, what it waits for, how that is written, and what it gives.
const CASES: [(&str, &[WaitKind], &str, &str); 9] = [
    ("approval", &[Approval; 2], "Promise.all([2, 3].map(async (n) => 1 + await shop.refund({ n })))", "[21,31]"),
    ("input", &[Input], "user.ask({ prompt: 'Name?' })", "\"ada\""),
    ("timer", &[Timer], "new Promise((wake) => setTimeout(wake, 300, 'rang'))", "\"rang\""),
    ("event", &[Event], "Promise.all([events.waitFor('vote'), events.waitFor('vote')])", "[\"early\",\"late\"]"),
    ("tool", &[Event], "shop.tally({ n: 2 })", "[\"early\",\"late\"]"),
    ("doubt", &[InDoubt], "shop.pay({ n: 2, gated: true })", "20"),
    ("killed", &[], "shop.put({ n: 2, gated: true })", "20"),
    ("paused", &[], "shop.get({ n: 2 })", "20"),
    ("follow-up", &[Approval], "shop.refund({ n: earlier })", "70"),
];

async fn park_all(path: &Path) {
    let store = SqlStore::open(path).await.unwrap();
    for (id, _, wait, _) in CASES {
        let (world, code) = (World::new(), format!("{BEFORE}{wait}{AFTER}"));
        let engine = Engine::new(store.clone()).with_tools(world.tools());
        let options = Options::new().sit_out(Duration::ZERO).steps(if id == "paused" { 3 } else { 99 });
        if engine.show(id).await.is_ok() {
            continue;
        } else if id == "follow-up" {
            engine.start(script(id, "const earlier = 7;"), &options).await.unwrap();
            engine.follow_up(id, Plan::new("next.js", code), &options).await.unwrap();
        } else {
            tokio::select! {
                run = engine.start(script(id, &code), &options) => drop(run.unwrap()),
                () = world.until_sent("pay", 2) => {}
                () = world.until_sent("put", 1) => {}
            }
        }
        match id {
            "doubt" => _ = engine.advance(id, &options).await.unwrap(),
            "event" | "tool" => _ = engine.send_event_and_advance(id, "vote", "\"early\"", &options).await.unwrap(),
            "timer" => {
                // The run's own clock passes the timer, so that it is due whatever the clock of the test's machine says.
                tokio::time::sleep(Duration::from_millis(310)).await;
                engine.send_event(id, "unheard", "null").await.unwrap();
            }
            _ => {}
        }
    }
    Engine::new(store).close().await.unwrap();
}

async fn finish_all(parked: &Path, damage: &'static str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(parked, folder.path().join("runs.db")).unwrap();
    let (store, world) = (SqlStore::open(folder.path().join("runs.db")).await.unwrap(), World::new());
    let rig = Rig { engine: Engine::new(store).with_tools(world.tools()), world, folder };
    rig.sql(damage).await;
    rig.world.open_gate();
    let (engine, options) = (&rig.engine, &Options::new());
    for (id, kinds, _, got) in CASES {
        let run = engine.show(id).await.unwrap();
        assert_eq!(run.waiting.iter().map(|waiting| waiting.kind).collect::<Vec<_>>(), kinds, "{id}");
        let run = match kinds.first() {
            Some(Approval) => engine.decide_and_advance(id, &Decision::approve(), options).await,
            Some(Input | InDoubt) => engine.decide_and_advance(id, &Decision::answer(got), options).await,
            Some(Event) => engine.send_event_and_advance(id, "vote", "\"late\"", options).await,
            _ => engine.advance(id, options).await,
        };
        let (run, got) = (run.unwrap(), got.parse::<serde_json::Value>().unwrap());
        let text = "Cannot read properties of null (reading 'x')";
        assert_eq!(output(&run), json!([got, 10, 2, "two", "1970-01-01T00:00:00.000Z", ["now", "job"], text]), "{id}");
        assert_eq!(run.logs, ["before 10", "after"], "{id}");
        assert_eq!(engine.replay(id).await.unwrap().differences, [], "{id}");
    }
    let sent = ["pay", "get", "put", "refund"].map(|tool| rig.world.sent(tool));
    assert_eq!(sent, [vec![], vec![2], vec![2], vec![2, 3, 7]]);
}

const DAMAGES: [&str; 3] = ["SELECT 1", "DELETE FROM snapshots", "UPDATE snapshots SET body = substr(body, 2)"];

#[tokio::test]
#[ignore = "it writes to the source tree"]
async fn extend_fixture() {
    park_all(FIXTURE.as_ref()).await;
}

#[tokio::test]
async fn the_checked_in_runs_finish_with_and_without_their_snapshots() {
    for damage in DAMAGES {
        finish_all(FIXTURE.as_ref(), damage).await;
    }
}

#[tokio::test]
async fn runs_parked_by_this_build_finish_with_and_without_their_snapshots() {
    let folder = tempfile::tempdir().unwrap();
    park_all(&folder.path().join("parked.db")).await;
    for damage in DAMAGES {
        finish_all(&folder.path().join("parked.db"), damage).await;
    }
}

#[tokio::test]
async fn a_parked_run_is_loaded_without_its_journal() {
    let rig = Rig::new().await;
    rig.start("for (let n = 0; n < 500; n++) shop.pay({ n }); return shop.refund({ n: 1 });").await;
    rig.sql("UPDATE journal SET entries = x'00' WHERE number BETWEEN 1 AND 400").await;
    let store = Watched::new(SqlStore::open(rig.path()).await.unwrap(), None);
    let engine = Engine::new(store.clone()).with_tools(rig.world.tools());
    assert_eq!(output(&engine.advance("r", &yes()).await.unwrap()), 10);
    assert!(store.counts.read_from.load(Relaxed) > 500);

    rig.sql("DELETE FROM snapshots").await;
    assert!(matches!(engine.show("r").await, Err(Error::Damaged { .. })));
    assert_eq!(engine.list(&Default::default()).await.unwrap().runs[0].status, Status::Completed);
}

fn shop(tools: impl IntoIterator<Item = planscript_tools::Tool>) -> ToolSet {
    ToolSet::new().namespace("shop", tools.into_iter().collect())
}

#[tokio::test]
async fn a_changed_or_missing_tool_is_reported_before_a_decision_is_recorded() {
    let rig = Rig::new().await;
    let before =
        rig.start("const back = shop.refund({ n: 1 });\nreturn [back, shop.get({ n: 2 }), shop.put({ n: 3 })];").await;
    let get = tool_fn("get", "", async |_: crate::rig::Args| Ok::<_, ToolError>("new"));
    let refund = rig.world.tool("refund").with(|spec| spec.description = "Reworded".into());
    let engine = rig.engine.clone().with_tools(shop([get, refund]));
    let change = |tool: &str, change| ToolChange { tool: tool.into(), change };
    let changes = vec![change("shop.get", Change::Output), change("shop.put", Change::Missing)];
    assert_eq!(engine.decide("r", &Decision::approve()).await, Err(Error::ToolsChanged { run: "r".into(), changes }));
    assert_eq!(engine.show("r").await.unwrap(), before);

    assert_eq!(waits(&engine.advance("r", &Options::new().accept_tool_changes()).await.unwrap()), [Approval]);
    let run = engine.decide_and_advance("r", &Decision::approve(), &Options::new()).await.unwrap();
    assert!(failure(&run).1.contains("shop.put"));
    assert_eq!(engine.trace("r").await.unwrap().steps[1].result.as_str(), "\"new\"");
}

#[tokio::test]
async fn a_missing_tool_behind_a_computed_name_stops_the_run_at_its_call() {
    let rig = Rig::new().await;
    rig.start("shop.refund({ n: 1 }); console.log('between'); return shop['p' + 'ay']({ n: 2 });").await;
    let outcome = rig.engine.clone().with_tools(shop([rig.world.tool("refund")])).advance("r", &yes()).await;
    assert!(matches!(outcome, Err(Error::ToolsChanged { changes, .. }) if changes[0].tool == "shop.pay"));
    let run = rig.resume().await;
    assert_eq!((output(&run), run.logs.len(), rig.world.calls().len()), (json!(20), 1, 2));
}
