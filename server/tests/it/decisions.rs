//! Approvals, answers, doubts, events and forks.

use futures::future::join_all;
use planscript::{Action, Policy, ToolError, tool_fn};
use reqwest::Method;
use serde_json::json;

use crate::support::{AGENT, Site, World, answer, until};

#[tokio::test]
async fn the_inbox_holds_what_a_person_can_decide() {
    let site = Site::start().await;
    site.world
        .will_write("await Promise.all([bank.pay(1), user.ask({ prompt: 'Why?' }), events.waitFor('x')]); return 1");
    site.post("/api/runs?wait=60", json!({ "id": "old", "task": "Pay one" })).await;
    site.run("timer", "await new Promise(done => setTimeout(done, 1e9))").await;
    site.run("gone", "await bank.pay(2)").await;
    site.post("/api/runs/gone/cancel", json!({})).await;
    site.post("/api/runs", json!({ "id": "busy", "code": "await Promise.all([bank.slow(3), bank.pay(3)])" })).await;
    until(async || site.get("/api/inbox").await.1["total"] == 3).await;

    let first = site.get("/api/inbox?limit=1").await.1;
    assert_eq!((&first["items"][0]["run"], first["items"].as_array().unwrap().len()), (&json!("busy"), 1));
    let rest = site.get(&format!("/api/inbox?before={}", first["next"])).await.1;
    let [pay, ask] = &rest["items"].as_array().unwrap()[..] else { panic!("{rest}") };
    assert_eq!(pay["waiting"], site.get("/api/runs/old").await.1["waiting"][0]);
    let words = ["task", "explanation", "description"].map(|field| pay[field].as_str().unwrap());
    assert_eq!(words, ["Pay one", "The plan.", "Pays an amount"]);
    assert_eq!((&pay["outputSchema"]["type"], &ask["waiting"]["kind"]), (&json!("integer"), &json!("input")));
}

#[tokio::test]
async fn of_rival_decisions_one_counts() {
    let site = Site::start().await;
    let other = site.world.site().await;
    site.run("r", "await bank.pay(1); await bank.pay(2);").await;
    let approvals = [&site, &other, &site, &other].map(|it| it.post("/api/runs/r/approve", json!({ "call": "1" })));
    let mut statuses: Vec<_> = join_all(approvals).await.into_iter().map(|(status, _)| status).collect();
    statuses.sort();
    assert_eq!(statuses, [200, 409, 409, 409]);
    assert_eq!(site.get("/api/runs/r?wait=60").await.1["waiting"][0]["id"], "2");
    let run = site.post("/api/runs/r/deny?wait=60", json!({ "call": "2", "reason": "too much" })).await.1;
    assert_eq!(run["error"]["message"], "bank.pay was denied by lead: too much");
    assert_eq!(site.world.paid(), [1]);
}

#[tokio::test]
async fn a_repeated_approval_does_not_send_a_call_in_doubt_again() {
    let world = World::new();
    let lost = async || Err::<i64, _>(ToolError::in_doubt("the line went dead"));
    let site = world.serve(world.runtime().await.tool(tool_fn("wire", "Wires", lost).needs_approval()), |it| it).await;
    let asked = site.run("r", "return await wire()").await["waiting"][0].clone();
    let doubt = site.post("/api/runs/r/approve?wait=60", json!({ "call": "1" })).await.1["waiting"][0].clone();
    assert_eq!(doubt["kind"], "in_doubt");
    for stale in [json!({ "call": "1" }), json!({ "call": "1", "kind": asked["kind"], "since": asked["since"] })] {
        assert_eq!(site.post("/api/runs/r/approve", stale).await.0, 409);
    }
    let settled = json!({ "call": "1", "since": doubt["since"], "value": 5 });
    assert_eq!(site.post("/api/runs/r/answer?wait=60", settled).await.1["output"], 5);
}

#[tokio::test]
async fn edited_arguments_must_pass_the_schema_and_the_policy() {
    let world = World::new();
    let policy = Policy::new().when("bank.pay", |args| args["amount"].as_i64() > Some(100), Action::Deny);
    let site = world.serve(world.runtime().await.policy(policy), |server| server).await;
    site.run("r", "return await bank.pay(1)").await;
    let edit = |amount| site.post("/api/runs/r/approve?wait=60", json!({ "call": 1, "args": { "amount": amount } }));
    for amount in [json!("many"), json!(101)] {
        let (status, refused) = edit(amount).await;
        assert_eq!((status, &refused["error"]["field"]), (422, &json!("args")), "{refused}");
    }
    assert_eq!(edit(json!(100)).await.1["output"], 100);
    assert_eq!(world.paid(), [100]);
}

#[tokio::test]
async fn questions_are_answered_and_events_are_kept() {
    let site = Site::start().await;
    site.run("r", "return [await user.choose({ prompt: '?', options: ['a'] }), await events.waitFor('go')]").await;
    assert_eq!(site.post("/api/runs/r/events", json!({ "name": "go", "payload": { "n": 1 } })).await.0, 204);
    assert_eq!(site.post("/api/runs/r/answer", json!({ "call": 1, "value": "b" })).await.1["error"]["field"], "value");
    let run = site.post("/api/runs/r/answer?wait=60", json!({ "call": 1, "value": "a" })).await.1;
    assert_eq!(run["output"], json!(["a", { "n": 1 }]));
}

#[tokio::test]
async fn a_token_that_starts_runs_has_no_way_round_approval() {
    let site = Site::start().await;
    let post = |path: &str, body| answer(site.request(Method::POST, path).bearer_auth(AGENT).json(&body));
    let code = "await bank.pay(1); await bank.pay(2); return 'paid'";
    assert_eq!(post("/api/runs?wait=60", json!({ "id": "r", "code": code })).await.1["status"], "waiting");
    for (route, body) in [
        ("approve", json!({ "call": 1 })),
        ("deny", json!({ "call": 1 })),
        ("answer", json!({ "call": 1, "value": 1 })),
        ("events", json!({ "name": "approved" })),
        ("fork", json!({ "step": 1, "result": 1 })),
        ("fork", json!({ "step": 1, "result": null })),
    ] {
        assert_eq!(post(&format!("/api/runs/r/{route}"), body).await.0, 403, "{route}");
    }
    assert_eq!(answer(site.request(Method::DELETE, "/api/runs/r").bearer_auth(AGENT)).await.0, 403);
    assert_eq!(post("/api/runs/r/resume?wait=60", json!({})).await.1["status"], "waiting");
    assert!(site.world.paid().is_empty());

    // Nor is an approval that was given once good for a copy.
    site.post("/api/runs/r/approve?wait=60", json!({ "call": 1 })).await;
    let fork = post("/api/runs/r/fork?wait=60", json!({ "step": 1 })).await.1;
    assert_eq!((&fork["forkedFrom"], &fork["waiting"][0]["kind"]), (&json!("r"), &json!("approval")));
    let fork = site.post("/api/runs/r/fork?wait=60", json!({ "step": "2", "result": 9 })).await.1;
    assert_eq!((&fork["output"], site.world.paid()), (&json!("paid"), vec![1]));
}
