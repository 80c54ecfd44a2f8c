//! Trace, fork, replay, export and import.

use planscript_engine::WaitKind::Approval;
use planscript_engine::{Decision, Engine, Error, Fork, MemoryStore, Options, Status, StepState};
use serde_json::json;

use crate::rig::{Rig, output, script, waits, yes};

const PLAN: &str = "const a = shop.pay({ n: 1 });
const b = shop.get({ n: 2 });
console.log(a, b, Math.random());
return shop.pay({ n: a + b });";

#[tokio::test]
async fn a_trace_shows_each_call() {
    let rig = Rig::new().await;
    rig.start("shop.get({ n: 1, ms: 5 });\ntry { shop.pay({ n: 2, fail: true }); } catch {}\nshop.refund({ n: 3 });")
        .await;
    let steps = rig.engine.trace("r").await.unwrap().steps;
    let rows: Vec<_> =
        steps.iter().map(|step| (step.tool.as_deref().unwrap(), step.line.unwrap(), step.state)).collect();
    assert_eq!(
        rows,
        [("shop.get", 1, StepState::Done), ("shop.pay", 2, StepState::Failed), ("shop.refund", 3, StepState::Waiting)]
    );
    assert_eq!((steps[0].result.as_str(), &*steps[1].error.as_ref().unwrap().message), ("10", "no 2"));
    assert!(steps[0].millis >= 5 && steps[2].waits_for == Some(Approval));
}

#[tokio::test]
async fn a_fork_keeps_the_past_and_asks_about_every_effect() {
    let rig = Rig::new().await;
    let original = rig.start(PLAN).await;
    let fork = async |step, result: Option<&str>| {
        let run = rig.engine.fork("r", Fork { step, result: result.map(String::from), id: None }).await?;
        rig.engine.advance(&run.id, &Options::new()).await
    };
    let rewound = fork(3, None).await.unwrap();
    assert_eq!(
        (waits(&rewound), &rewound.logs, rewound.forked_from.as_deref()),
        (vec![Approval], &original.logs, Some("r"))
    );
    assert_eq!(rig.world.calls().len(), 3);
    assert_eq!(output(&rig.engine.advance(&rewound.id, &yes()).await.unwrap()), 300);
    let calls = rig.world.calls();
    assert!(calls[2].1 == calls[3].1 && calls[2].2 != calls[3].2, "{calls:?}");

    let changed = fork(2, Some("5")).await.unwrap();
    assert_eq!(changed.waiting[0].args.as_str(), r#"{"n":15}"#);
    assert_eq!(rig.engine.replay(&changed.id).await.unwrap().differences, []);
    for (step, result) in [(9, None), (2, Some("\"five\""))] {
        assert!(matches!(fork(step, result).await, Err(Error::Invalid(_))));
    }
    assert_eq!((rig.engine.show("r").await.unwrap(), rig.world.calls().len()), (original, 4));
}

#[tokio::test]
async fn a_fork_does_not_inherit_an_approval() {
    let rig = Rig::new().await;
    rig.engine
        .start(script("r", "return Promise.all([1, 2].map((n) => shop.refund({ n, ms: n * 20 })));"), &yes())
        .await
        .unwrap();
    let fork = rig.engine.fork("r", Fork { step: 1, ..Fork::default() }).await.unwrap();
    assert_eq!(waits(&rig.engine.advance(&fork.id, &Options::new()).await.unwrap())[0], Approval);
    assert_eq!(rig.world.calls().len(), 2);
}

#[tokio::test]
async fn a_replay_reports_differences_and_a_run_that_diverges_calls_nothing() {
    let rig = Rig::new().await;
    rig.start(PLAN).await;
    rig.engine.start(script("waits", "shop.pay({ n: 1 }); shop.refund({ n: 2 });"), &Options::new()).await.unwrap();
    assert_eq!(rig.engine.replay("r").await.unwrap().differences, []);
    // An edited source stands in for a release that computes something else.
    let edited = async |id, from, to| {
        let text = rig.engine.export(id).await.unwrap().replacen(from, to, 1);
        rig.engine.import(&text, Some(to.into())).await.unwrap()
    };
    for (from, to, call) in
        [("a + b", "a - b", Some(3)), ("log(a", "log(b", None), ("return shop", "return -shop", None)]
    {
        edited("r", from, to).await;
        assert_eq!(rig.engine.replay(to).await.unwrap().differences.iter().map(|d| d.call).collect::<Vec<_>>(), [call]);
    }
    let before = edited("waits", "n: 1", "n: 7").await;
    let outcome = rig.engine.decide_and_advance("n: 7", &Decision::approve(), &yes()).await;
    assert!(matches!(outcome, Err(Error::Diverged { difference, .. }) if difference.call == Some(1)));
    assert_eq!((rig.engine.show("n: 7").await.unwrap().waiting, rig.world.calls().len()), (before.waiting, 4));
}

#[tokio::test]
async fn an_exported_run_goes_on_elsewhere() {
    let rig = Rig::new().await;
    let parked = rig.start("console.log(shop.pay({ n: 1 })); return [Math.random() < 1, shop.refund({ n: 2 })];").await;
    let text = rig.engine.export("r").await.unwrap();
    let elsewhere = Engine::new(MemoryStore::new()).with_tools(rig.world.tools());
    for bad in
        ["", "{}", "[1]", &text[..text.len() / 2], &text.replace(r#""name":"shop.refund""#, r#""name":"shop.get""#)]
    {
        assert!(matches!(elsewhere.import(bad, None).await, Err(Error::Invalid(_))));
    }
    let imported = elsewhere.import(&format!("\u{feff}{text}\r\n"), None).await.unwrap();
    assert_eq!((imported.status, imported.waiting, imported.logs), (parked.status, parked.waiting, parked.logs));
    let run = elsewhere.decide_and_advance("r", &Decision::approve(), &Options::new()).await.unwrap();
    assert_eq!((output(&run), run.logs.len(), rig.world.calls().len()), (json!([true, 20]), 1, 2));

    rig.engine.create(script("due", "shop.pay({ n: 1 });")).await.unwrap();
    assert_eq!(elsewhere.import(&rig.engine.export("due").await.unwrap(), None).await.unwrap().status, Status::Paused);
}
