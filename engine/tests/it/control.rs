//! Stopping, pausing, stepping and cancelling.

use planscript_engine::WaitKind::InDoubt;
use planscript_engine::{Decision, Error, Limits, NewRun, Options, Status, StepState, StopToken};
use serde_json::json;

use crate::rig::{Rig, failure, output, script, until, yes};

const TWO_PAYMENTS: &str = "return [shop.pay({ n: 1, gated: true }), shop.pay({ n: 2 })];";

fn endless() -> NewRun {
    NewRun { limits: Limits { fuel: u64::MAX / 4, ..Limits::default() }, ..script("r", "console.log('in'); for (;;);") }
}

#[tokio::test]
async fn a_clean_stop_lets_the_effect_in_flight_finish() {
    let (rig, stop) = (Rig::new().await, StopToken::new());
    let owner = rig.spawn(TWO_PAYMENTS, Options::new().stop_on(stop.clone()));
    rig.world.until_sent("pay", 1).await;
    stop.cancel();
    rig.world.open_gate();
    assert_eq!((owner.await.unwrap().status, rig.world.sent("pay")), (Status::Running, vec![1]));
    assert_eq!((output(&rig.resume().await), rig.world.sent("pay")), (json!([10, 20]), vec![1, 2]));
}

#[tokio::test]
async fn another_process_pauses_a_live_run() {
    let rig = Rig::new().await;
    let owner = rig.spawn(TWO_PAYMENTS, Options::new());
    rig.world.until_sent("pay", 1).await;
    let other = rig.other().await;
    assert_eq!(other.pause("r").await.unwrap().status, Status::Paused);
    assert_eq!(other.delete("r").await, Err(Error::Busy("r".into())));
    rig.world.open_gate();
    assert_eq!((owner.await.unwrap().status, rig.world.sent("pay")), (Status::Paused, vec![1]));
    assert_eq!(other.send_event_and_advance("r", "e", "1", &yes()).await.unwrap().status, Status::Paused);
    assert_eq!(output(&rig.resume().await), json!([10, 20]));
}

#[tokio::test]
async fn cancelling_records_the_effect_in_flight_and_starts_no_other() {
    let rig = Rig::new().await;
    let owner = rig.spawn(TWO_PAYMENTS, Options::new());
    rig.world.until_sent("pay", 1).await;
    rig.other().await.cancel("r", Some("ada"), Some("wrong order")).await.unwrap();
    rig.world.open_gate();
    let run = owner.await.unwrap();
    assert_eq!(
        (run.status, &*run.error.unwrap().message),
        (Status::Cancelled, "the run was cancelled by ada: wrong order")
    );
    assert_eq!(rig.engine.trace("r").await.unwrap().steps[0].state, StepState::Done);
    assert_eq!((rig.resume().await.status, rig.world.sent("pay")), (Status::Cancelled, vec![1]));
    assert!(matches!(rig.engine.cancel("r", None, None).await, Err(Error::Finished { .. })));
}

#[tokio::test]
async fn a_cancelled_run_shows_its_doubts_and_takes_no_decision() {
    let rig = Rig::new().await;
    let owner =
        rig.spawn("await Promise.all([shop.refund({ n: 1 }), shop.pay({ n: 2, gated: true })]);", Options::new());
    rig.world.until_sent("pay", 1).await;
    owner.abort();
    assert!(owner.await.is_err());
    let run = rig.engine.cancel("r", None, None).await.unwrap();
    assert_eq!(run.waiting.iter().map(|waiting| waiting.kind).collect::<Vec<_>>(), [InDoubt]);
    assert!(matches!(rig.engine.decide("r", &Decision::approve()).await, Err(Error::Finished { .. })));
}

#[tokio::test]
async fn an_endless_loop_starves_no_other_run_and_can_be_cancelled() {
    let rig = Rig::new().await;
    let options = Options::new();
    let (spinning, ()) = tokio::join!(rig.engine.start(endless(), &options), async {
        until(async || rig.engine.show("r").await.is_ok_and(|run| run.logs == ["in"])).await;
        assert_eq!(
            output(&rig.engine.start(script("beside", "return shop.pay({ n: 1 });"), &yes()).await.unwrap()),
            10
        );
        rig.other().await.cancel("r", None, None).await.unwrap();
    });
    assert_eq!(spinning.unwrap().status, Status::Cancelled);
}

#[tokio::test]
async fn a_loop_of_instant_calls_can_be_stopped() {
    let (rig, stop) = (Rig::new().await, StopToken::new());
    let owner = rig.spawn("for (;;) shop.get({ n: 1 });", Options::new().stop_on(stop.clone()));
    rig.world.until_sent("get", 10).await;
    stop.cancel();
    assert_eq!(owner.await.unwrap().status, Status::Running);
}

#[tokio::test]
async fn a_runaway_ends_at_its_limit_and_sends_nothing_more() {
    let rig = Rig::new().await;
    let code = "const all = []; for (let n = 0; ; n++) all.push(shop.pay({ n }).catch(() => {}));";
    let run = NewRun { limits: Limits { calls: 20, ..Limits::default() }, ..script("r", code) };
    assert_eq!(failure(&rig.engine.start(run, &yes()).await.unwrap()).0, "LimitError");
    assert_eq!(rig.world.calls(), []);
}

#[tokio::test]
async fn a_step_makes_one_call() {
    let rig = Rig::new().await;
    let code = "await Promise.all([shop.pay({ n: 1 }), shop.get({ n: 2, ms: 3 })]); console.log('both'); return shop.get({ n: 3 });";
    let step = Options::new().steps(1);
    let mut run = rig.engine.start(script("r", code), &step).await.unwrap();
    for made in 1..=2 {
        assert_eq!((run.status, rig.world.calls().len(), run.logs.len()), (Status::Paused, made, made - 1));
        run = rig.engine.advance("r", &step).await.unwrap();
    }
    assert_eq!(output(&run), 30);
}
