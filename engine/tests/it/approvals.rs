//! Policies and decisions.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use planscript_engine::WaitKind::Approval;
use planscript_engine::{Action, Decision, Error, Options, Policy, Rule, Status};
use serde_json::json;

use crate::rig::{Rig, args, failure, output, script, waits, yes};

const THREE: &str = "const all = await Promise.allSettled([1, 1, 2].map((n) => shop.refund({ n })));
                     return all.map((r) => r.value ?? r.reason.message);";

#[tokio::test]
async fn each_waiting_call_is_decided_on_its_own() {
    let rig = Rig::new().await;
    assert_eq!(waits(&rig.start(THREE).await), [Approval; 3]);
    assert_eq!(waits(&rig.decide(Decision::approve().call(2)).await), [Approval; 2]);
    let again = rig.engine.decide("r", &Decision::approve().call(2)).await;
    assert_eq!(again, Err(Error::NotWaiting { run: "r".into(), call: Some(2) }));

    let denied = "shop.refund was denied by ada: too late";
    assert_eq!(output(&rig.decide(Decision::deny().by("ada").because("too late")).await), json!([denied, 10, denied]));
    assert!(matches!(rig.engine.decide("r", &Decision::approve()).await, Err(Error::Finished { .. })));
    assert_eq!(rig.world.sent("refund"), [1]);
}

#[tokio::test]
async fn edited_arguments_are_checked_sent_and_kept() {
    let rig = Rig::new().await;
    let before = rig.start(THREE).await;
    for (decision, problem) in [
        (Decision::approve_with(r#"{"n":"lots"}"#).call(1), "`n`"),
        (Decision::approve_with(args(5)), "say which"),
        (Decision::answer("\"ten\"").call(1), "does not fit"),
    ] {
        assert!(matches!(rig.engine.decide("r", &decision).await, Err(Error::Invalid(text)) if text.contains(problem)));
    }
    assert_eq!(rig.engine.show("r").await.unwrap(), before);

    rig.decide(Decision::approve_with(args(5)).call(1).by("ada").because("half")).await;
    rig.decide(Decision::answer("0").call(2)).await;
    assert_eq!(output(&rig.decide(Decision::approve()).await), json!([50, 0, 20]));
    assert_eq!(rig.world.sent("refund"), [5, 2]);
    let step = rig.engine.trace("r").await.unwrap().steps.remove(0);
    let decided = &step.decisions[0];
    assert_eq!(
        (decided.verdict, decided.by.as_deref(), decided.reason.as_deref()),
        ("approved", Some("ada"), Some("half"))
    );
    assert_eq!((step.args.to_string(), decided.args.as_ref().unwrap().to_string()), (args(1), args(5)));
}

#[tokio::test]
async fn invalid_arguments_are_neither_shown_nor_sent() {
    let rig = Rig::new().await;
    let run = rig.start("shop.refund({ n: 'lots' });").await;
    assert!(matches!(failure(&run), ("ToolError", message) if message.contains("`n`")));
    assert_eq!(rig.world.calls(), []);
}

#[tokio::test]
async fn the_first_rule_that_applies_decides() {
    let rules = [
        "tool = 'shop.ref*'\nwhen = { field = 'n', at_most = 100 }\naction = 'allow'",
        "tool = '*.refund'\nwhen = { field = 'n', one_of = [666.0] }\naction = 'deny'",
        "tool = 'shop.put'\nwhen = { field = 'ms', over = 5 }\naction = 'ask'",
        "tool = 'shop.refnud'\naction = 'ask'",
    ];
    let policy: Policy = rules.into_iter().map(|rule| toml::from_str::<Rule>(rule).unwrap()).collect();
    let policy = policy.when("shop.get", |args| args["n"] == 13, Action::Ask);
    let rig = Rig::with(|engine| engine.with_policy(policy.clone())).await;
    assert_eq!(policy.unmatched(rig.engine.tools()), ["shop.refnud"]);
    for (code, status) in [
        ("shop.refund({ n: 100 })", Status::Completed),
        ("shop.refund({ n: 101 })", Status::Waiting),
        ("shop.refund({ n: 666 })", Status::Failed),
        ("shop.put({ n: 1, ms: 1 })", Status::Completed),
        ("shop.put({ n: 1 })", Status::Waiting),
        ("shop.get({ n: 12 })", Status::Completed),
        ("shop.get({ n: 13 })", Status::Waiting),
    ] {
        assert_eq!(rig.engine.start(script(code, code), &Options::new()).await.unwrap().status, status, "{code}");
    }
    let run = rig.engine.start(script("r", "shop.refund({ n: 666 })"), &yes()).await.unwrap();
    assert_eq!(failure(&run), ("ApprovalDenied", "shop.refund was denied by the policy"));
    assert!(toml::from_str::<Rule>("tool = 'a'\nwhen = { field = 'n', ovre = 1 }\naction = 'allow'").is_err());
}

#[tokio::test]
async fn expiry_denies_even_if_all_is_approved_later() {
    let rule = toml::from_str("tool = 'shop.refund'\naction = 'ask'\nexpires = '300ms'").unwrap();
    let rig = Rig::with(|engine| engine.with_policy(Policy::new().rule(rule))).await;
    rig.start("shop.refund({ n: 1 });").await;
    tokio::time::sleep(Duration::from_millis(310)).await;
    assert!(matches!(
        rig.engine.decide("r", &Decision::approve()).await,
        Err(Error::Expired { .. } | Error::Finished { .. })
    ));
    let run = rig.engine.advance("r", &yes()).await.unwrap();
    assert_eq!(failure(&run), ("ApprovalDenied", "shop.refund was denied: nobody approved it in time"));
    assert_eq!(rig.world.calls(), []);
}

#[tokio::test]
async fn a_terminal_decides_in_place() {
    let rig = Rig::new().await;
    let asked = Arc::new(Mutex::new(Vec::new()));
    let answers =
        Mutex::new(vec![None, Some(Decision::deny()), Some(Decision::approve()), Some(Decision::approve_with("[]"))]);
    let record = asked.clone();
    let options = Options::new().ask(move |prompt| {
        record.lock().push((prompt.waiting.id, prompt.problem.is_some()));
        std::future::ready(answers.lock().pop().unwrap())
    });
    let run = rig.engine.start(script("r", THREE), &options).await.unwrap();
    assert_eq!(*asked.lock(), [(1, false), (1, true), (2, false), (3, false)]);
    assert_eq!((waits(&run), run.waiting[0].id, rig.world.sent("refund")), (vec![Approval], 3, vec![1]));
}

#[tokio::test]
async fn a_live_run_takes_a_decision_from_another_process() {
    let rig = Rig::new().await;
    let owner = rig.spawn("return shop.refund({ n: 1 });", Options::new().ask(|_| std::future::pending()));
    let other = rig.other().await;
    crate::rig::until(async || other.show("r").await.is_ok_and(|run| !run.waiting.is_empty())).await;
    assert_eq!(other.advance("r", &yes()).await, Err(Error::Busy("r".into())));

    let (approve, deny) = (Decision::approve(), Decision::deny());
    let (approved, denied) = tokio::join!(other.decide("r", &approve), other.decide("r", &deny));
    let run = owner.await.unwrap();
    assert!(approved.is_ok() != denied.is_ok(), "{approved:?} {denied:?}");
    assert_eq!((run.status == Status::Completed, rig.world.calls().len() == 1), (approved.is_ok(), approved.is_ok()));
}
