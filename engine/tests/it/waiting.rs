//! Timers, questions, events and tools that park.

use std::time::Duration;

use planscript_engine::WaitKind::{Event, Input, Timer};
use planscript_engine::{Decision, Error, Options, Run, Status, StopToken, Worker};
use planscript_tools::{CallContext, Step, ToolError, ToolSet, Until, tool_fn};
use serde_json::json;

use crate::rig::{Rig, failure, output, script, until, waits, yes};

const SLEEP: &str = "const sleep = (ms, value) => new Promise((wake) => setTimeout(() => wake(value), ms));\n";

fn hasty() -> Options {
    Options::new().sit_out(Duration::ZERO)
}

async fn send(rig: &Rig, name: &str, payload: &str) -> Run {
    rig.engine.send_event_and_advance("r", name, payload, &Options::new()).await.unwrap()
}

#[tokio::test]
async fn short_timers_are_sat_out_and_long_ones_park() {
    let rig = Rig::new().await;
    let code = "const start = Date.now();
        clearTimeout(setTimeout(() => console.log('never'), 9e6));
        await Promise.all([20, 5, 5].map(async (ms, i) => console.log(await sleep(ms, i))));
        console.log(Date.now() - start >= 20);
        await sleep(7 * 864e5);";
    let run = rig.start(&format!("{SLEEP}{code}")).await;
    assert_eq!((waits(&run), run.logs.join(" ")), (vec![Timer], "1 2 0 true".into()));
    assert_eq!(rig.engine.advance("r", &yes()).await.unwrap(), run);
    assert!(matches!(rig.engine.decide("r", &Decision::approve()).await, Err(Error::NotWaiting { .. })));
}

#[tokio::test]
async fn a_promise_that_nothing_can_settle_fails_the_run() {
    failure(&Rig::new().await.start("await new Promise(() => {});").await);
}

#[tokio::test]
async fn questions_take_only_answers_that_fit() {
    let rig = Rig::new().await;
    let run = rig
        .start("return [user.choose({ prompt: 'Size?', options: ['S', 'L'] }), user.list({ prompt: 'Who?' })];")
        .await;
    assert_eq!((waits(&run), &*run.waiting[0].question.as_ref().unwrap().prompt), (vec![Input], "Size?"));
    assert_eq!(waits(&rig.engine.advance("r", &yes()).await.unwrap()), [Input]);
    for bad in ["\"M\"", "L", ""] {
        assert!(matches!(rig.engine.decide("r", &Decision::answer(bad)).await, Err(Error::Invalid(_))));
    }
    rig.decide(Decision::answer("\"L\"")).await;
    assert_eq!(output(&rig.decide(Decision::answer("[\"ada\"]")).await), json!(["L", ["ada"]]));
}

#[tokio::test]
async fn events_are_kept_until_a_call_waits_and_each_ends_one_wait() {
    let rig = Rig::new().await;
    let code = "const first = await events.waitFor('a');
                return [first, ...await Promise.all([events.waitFor('b'), events.waitFor('b')])];";
    assert_eq!(rig.start(code).await.waiting[0].event.as_deref(), Some("a"));
    assert_eq!(waits(&rig.engine.send_event("r", "b", "1").await.unwrap()), [Event]);
    assert!(matches!(rig.engine.send_event("r", "b", "{oops").await, Err(Error::Invalid(_))));
    assert_eq!(waits(&send(&rig, "a", "\"x\"").await), [Event]);
    assert_eq!(output(&send(&rig, "b", "2").await), json!(["x", 1, 2]));
    assert!(matches!(rig.engine.send_event("r", "b", "3").await, Err(Error::Finished { .. })));
}

#[tokio::test]
async fn an_event_reaches_a_run_that_another_process_has() {
    let rig = Rig::new().await;
    let owner = rig.spawn("shop.get({ n: 1, gated: true }); return events.waitFor('go');", Options::new());
    rig.world.until_sent("get", 1).await;
    rig.other().await.send_event("r", "go", "true").await.unwrap();
    rig.world.open_gate();
    assert_eq!(output(&owner.await.unwrap()), true);
}

#[tokio::test]
async fn a_late_resume_keeps_the_winner_of_a_race() {
    let code = format!(
        "{SLEEP}return Promise.race([events.waitFor('e'), user.ask({{ prompt: '?' }}), sleep(1000, 'timer')]);"
    );
    let race = async |early: Option<&str>| {
        let rig = Rig::new().await;
        rig.engine.start(script("r", &code), &hasty()).await.unwrap();
        let say = async |who| match who {
            "event" => rig.engine.send_event("r", "e", "\"event\"").await.unwrap(),
            _ => rig.engine.decide("r", &Decision::answer("\"person\"").call(2)).await.unwrap(),
        };
        let until = rig.engine.show("r").await.unwrap().waiting[2].until.unwrap();
        let in_time = match early {
            Some(who) => say(who).await.updated_at < until,
            None => false,
        };
        tokio::time::sleep(Duration::from_millis(1010)).await;
        for who in ["event", "person"].into_iter().filter(|who| Some(*who) != early) {
            say(who).await;
        }
        assert_eq!(output(&rig.resume().await), early.filter(|_| in_time).unwrap_or("timer"));
    };
    tokio::join!(race(Some("event")), race(Some("person")), race(None));
}

#[tokio::test]
async fn a_tool_parks_with_its_state_and_is_woken_several_times() {
    let rig = Rig::new().await;
    assert_eq!(waits(&rig.start("return shop.tally({ n: 3 });").await), [Event]);
    assert_eq!(waits(&send(&rig, "vote", "\"a\"").await), [Event]);
    rig.engine.send_event("r", "vote", "\"b\"").await.unwrap();
    assert_eq!(output(&send(&rig, "vote", "\"c\"").await), json!(["a", "b", "c"]));
}

#[tokio::test]
async fn a_parked_tool_wakes_by_time_and_is_approved_once() {
    let poll = tool_fn("poll", "", |context: CallContext| async move {
        let soon = Until::event("never").or_time(jiff::Timestamp::now() + Duration::from_millis(5));
        Ok::<_, ToolError>(match context.wake::<u32, ()>()? {
            Some(wake) if wake.state == 2 => Step::Done(wake.event.is_none()),
            wake => Step::Park(wake.map_or(0, |wake| wake.state + 1), soon),
        })
    });
    let rig = Rig::with(|engine| engine.with_tools(ToolSet::new().tool(poll.needs_approval()))).await;
    rig.start("return poll();").await;
    assert_eq!(output(&rig.decide(Decision::approve()).await), true);
}

#[tokio::test]
async fn workers_advance_what_is_due_or_orphaned_and_nothing_else() {
    let rig = Rig::new().await;
    let orphan = rig.spawn("return shop.get({ n: 1, gated: true });", yes());
    rig.world.until_sent("get", 1).await;
    orphan.abort();
    assert!(orphan.await.is_err());
    rig.world.open_gate();
    for (id, code) in [
        ("timer", "await sleep(200); shop.pay({ n: 1 });"),
        ("later", "await sleep(9e6);"),
        ("decided", "await shop.refund({ n: 2 });"),
    ] {
        rig.engine.start(script(id, &format!("{SLEEP}{code}")), &hasty()).await.unwrap();
    }
    for n in 10..30 {
        rig.engine.create(script(&format!("new {n}"), &format!("shop.pay({{ n: {n} }});"))).await.unwrap();
    }
    rig.engine.pause("new 10").await.unwrap();
    rig.engine.decide("decided", &Decision::approve()).await.unwrap();

    // One that lacks the tools leaves every run as it is.
    let toolless = Worker::new(rig.other().await.with_tools(ToolSet::new()), hasty());
    assert_eq!(toolless.run_until_idle().await, Ok(0));
    let stop = StopToken::new();
    let workers = [rig.engine.clone(), rig.other().await].map(|engine| {
        Worker::new(engine, hasty().stop_on(stop.clone())).concurrency(3).poll_every(Duration::from_millis(10))
    });
    let completed = planscript_engine::Filter { status: Some(Status::Completed), ..Default::default() };
    tokio::join!(workers[0].run(), workers[1].run(), async {
        until(async || rig.engine.list(&completed).await.unwrap().runs.len() == 22).await;
        stop.cancel();
    });
    let mut paid = rig.world.sent("pay");
    paid.sort();
    assert_eq!(paid, [1].into_iter().chain(11..30).collect::<Vec<_>>());
    assert_eq!(rig.engine.show("new 10").await.unwrap().status, Status::Paused);
    assert_eq!(Worker::new(rig.engine.clone(), hasty()).run_until_idle().await, Ok(0));
}
