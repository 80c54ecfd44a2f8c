//! Calls that the script itself starts together.

use planscript_engine::{Options, Settings};
use planscript_tools::ToolSet;
use serde_json::json;

use crate::rig::{Rig, World, failure, output, script, yes};

#[tokio::test]
async fn calls_overlap_up_to_the_cap_of_the_run() {
    let rig = Rig::with(|engine| engine.with_settings(Settings { max_in_flight: 8, ..Settings::default() })).await;
    let code = "return Promise.all(Array.from({ length: 30 }, (_, n) => shop.pay({ n, ms: 1 + n % 3 })));";
    assert_eq!(output(&rig.start(code).await), json!((0..30).map(|n| n * 10).collect::<Vec<_>>()));
    assert_eq!((rig.world.most_at_once("pay"), rig.world.sent("pay")), (8, (0..30).collect()));
}

#[tokio::test]
async fn a_tool_at_its_own_cap_holds_up_no_other() {
    let world = World::new();
    let tools = ToolSet::from_iter([world.tool("pay").max_concurrent(2), world.tool("get").read_only()]);
    let rig = Rig::with(|engine| engine.with_tools(tools)).await;
    let owner =
        rig.spawn("await Promise.all([...[1, 2, 3, 4].map((n) => pay({ n, gated: true })), get({ n: 5 })]);", yes());
    world.until_sent("get", 1).await;
    world.open_gate();
    output(&owner.await.unwrap());
    assert_eq!((world.most_at_once("pay"), world.sent("pay")), (2, vec![1, 2, 3, 4]));
}

#[tokio::test]
async fn a_failing_script_finishes_its_effects_and_drops_its_questions() {
    let rig = Rig::with(|engine| engine.with_settings(Settings { max_in_flight: 3, ..Settings::default() })).await;
    let code = "await Promise.all([
        shop.get({ n: 0, fail: true }), shop.get({ n: 9, gated: true }), shop.refund({ n: 9 }),
        ...[1, 2, 3, 4, 5].map((n) => shop.pay({ n, ms: 5 })),
    ]);";
    let run = rig.start(code).await;
    assert_eq!((failure(&run), run.waiting.len()), (("ToolError", "no 0"), 0));
    assert_eq!((rig.world.sent("pay"), rig.world.sent("refund")), (vec![1, 2, 3, 4, 5], vec![]));
    assert_eq!(rig.engine.replay("r").await.unwrap().differences, []);
}

#[tokio::test]
async fn polling_with_timers_does_not_keep_a_call_from_starting() {
    let rig = Rig::new().await;
    let code = "let paid; shop.pay({ n: 1, ms: 2 }).then((value) => { paid = value; });
                while (!paid) await new Promise((wake) => setTimeout(wake, 0));
                return paid;";
    assert_eq!(output(&rig.start(code).await), 10);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn many_runs_share_one_store() {
    let rig = Rig::new().await;
    let runs = (0..40).map(|run| {
        let engine = rig.engine.clone();
        let code = format!("let sum = 0; for (let n = 0; n < 10; n++) sum += shop.pay({{ n: {run} }}); return sum;");
        tokio::spawn(async move { engine.start(script(&run.to_string(), &code), &Options::new()).await.unwrap() })
    });
    for (n, run) in futures::future::join_all(runs).await.into_iter().enumerate() {
        assert_eq!(output(&run.unwrap()), n * 100);
    }
    assert_eq!(rig.world.calls().len(), 400);
}
