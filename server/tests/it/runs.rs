//! Starting runs, looking at them, and steering them.

use std::sync::Arc;

use futures::future::{BoxFuture, join_all};
use planscript::models::{ModelError, OnDelta, Provider, Reply, Request};
use planscript::{Model, ScriptedModel};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::sync::Semaphore;

use crate::support::{AGENT, LEAD, Site, World, answer, until};

/// Says that it was asked, and answers once it gets a permit.
struct Slow(ScriptedModel, Arc<Semaphore>, Arc<Semaphore>);

impl Provider for Slow {
    fn generate<'a>(&'a self, it: &'a Request, on: Option<OnDelta<'a>>) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(async move {
            self.1.add_permits(1);
            self.2.acquire().await.unwrap().forget();
            self.0.generate(it, on).await
        })
    }
}

/// A site whose model waits for the world's gate, and what tells that the model was asked.
async fn with_slow_model(world: &World) -> (Site, Arc<Semaphore>) {
    let asked = Arc::new(Semaphore::new(0));
    let model = Model::new("slow", Slow(world.model.clone(), asked.clone(), world.gate.clone()));
    (world.serve(world.runtime().await.models(model), |server| server).await, asked)
}

async fn keyed(site: &Site, secret: &str, path: &str, body: Value) -> (u16, Value) {
    answer(site.request(Method::POST, path).bearer_auth(secret).header("Idempotency-Key", "k").json(&body)).await
}

#[tokio::test]
async fn a_task_waits_for_approval_across_a_restart() {
    let site = Site::start().await;
    site.world.will_write("return await bank.pay(await bank.double(amount));");
    let (status, run) = site.post("/api/runs?wait=60", json!({ "task": "Pay", "inputs": { "amount": 4 } })).await;
    assert_eq!((status, &run["status"], &run["waiting"][0]["args"]), (201, &json!("waiting"), &json!({ "amount": 8 })));
    let id = run["id"].as_str().unwrap();
    assert_eq!(run, json!(site.runtime.engine().show(id).await.unwrap()));

    let site = site.restart().await;
    let approval = json!({ "call": run["waiting"][0]["id"], "reason": "fine" });
    assert_eq!(site.post(&format!("/api/runs/{id}/approve"), approval).await.0, 200);
    until(async || site.get(&format!("/api/runs/{id}")).await.1["output"] == 8).await;
    assert_eq!(site.world.paid(), [8]);
    let decision = &site.get(&format!("/api/runs/{id}/trace")).await.1["steps"][1]["decisions"][0];
    assert_eq!((&decision["by"], &decision["reason"]), (&json!("lead"), &json!("fine")));
}

#[tokio::test]
async fn json_keeps_its_digits_from_the_request_to_the_output() {
    let site = Site::start().await;
    let body = "\u{feff}{\r\n\"code\": \"return [n, s]\", \"inputs\": {\"n\": 9007199254740993, \"s\": \"\\ud800\"}}";
    let request = site.request(Method::POST, "/api/runs?wait=60").bearer_auth(LEAD);
    let text = request.header("content-type", "Application/JSON; charset=utf-8").body(body).send().await.unwrap();
    let text = text.text().await.unwrap();
    assert!(text.contains("9007199254740993") && text.contains(r#""\ud800"]"#), "{text}");
}

#[tokio::test]
async fn what_is_refused_names_its_place_and_stores_nothing() {
    let site = Site::start().await;
    let (status, refused) = site.post("/api/runs", json!({ "code": "let a;\nlet b = ;" })).await;
    assert_eq!((status, &refused["error"]["name"], &refused["error"]["line"]), (422, &json!("SyntaxError"), &json!(2)));
    assert_eq!(refused["problems"][0]["column"], 9);

    (0..10).for_each(|_| site.world.will_write("return bank.nothing();"));
    let (status, refused) = site.post("/api/runs", json!({ "task": "Try" })).await;
    assert_eq!((status, &refused["error"]["name"]), (422, &json!("PlanError")));
    assert_eq!((&refused["code"], &refused["problems"][0]["line"]), (&json!("return bank.nothing();"), &json!(1)));

    for (body, expected, field) in [
        (json!({ "task": "a", "model": "http://localhost/v1:x" }), 422, json!("model")),
        (json!({ "code": "", "inputs": [1] }), 422, json!("inputs")),
        (json!({ "code": "", "outputSchema": { "type": 7 } }), 422, json!("outputSchema")),
        (json!({ "task": "a", "id": " " }), 422, json!("id")),
        (json!({ "code": 1 }), 400, json!("code")),
        (json!({ "code": "", "yes": true }), 400, json!("yes")),
        (json!({ "code": "", "task": "a" }), 400, Value::Null),
    ] {
        let (status, refused) = site.post("/api/runs", body).await;
        assert_eq!((status, &refused["error"]["field"]), (expected, &field), "{refused}");
    }
    assert_eq!(site.get("/api/runs").await.1["runs"], json!([]));

    let (status, refused) = Site::start().await.post("/api/runs", json!({ "task": "No reply comes" })).await;
    assert_eq!((status, &refused["error"]["name"]), (424, &json!("ModelError")));
}

#[tokio::test]
async fn a_client_that_goes_away_during_planning_loses_nothing() {
    let world = World::new();
    let (site, asked) = with_slow_model(&world).await;
    world.will_write("return 7;");
    let body = r#"{"task":"Seven","id":"r"}"#;
    let mut socket = tokio::net::TcpStream::connect(site.url.trim_start_matches("http://")).await.unwrap();
    let head = format!("POST /api/runs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {LEAD}\r\n");
    let request = format!("{head}Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    socket.write_all(request.as_bytes()).await.unwrap();
    drop(asked.acquire().await);
    drop(socket);
    assert_eq!(site.get("/api/runs/r").await.0, 404);
    world.gate.add_permits(1);
    until(async || site.get("/api/runs/r").await.1["output"] == 7).await;
}

#[tokio::test]
async fn stopping_during_planning_says_so() {
    let (site, asked) = with_slow_model(&World::new()).await;
    let request = site.request(Method::POST, "/api/runs").bearer_auth(LEAD).json(&json!({ "task": "Never" }));
    let answered = tokio::spawn(answer(request));
    drop(asked.acquire().await);
    site.stop().await;
    let (status, refused) = answered.await.unwrap();
    assert_eq!((status, &refused["error"]["name"]), (503, &json!("Stopping")));
}

#[tokio::test]
async fn one_key_makes_one_run_on_any_server() {
    let world = World::new();
    let sites = [world.site().await, world.site().await];
    let body = || json!({ "code": "return await bank.pay(n)", "inputs": { "n": 1 } });
    let answers = join_all((0..16).map(|at| keyed(&sites[at % 2], LEAD, "/api/runs?wait=60", body()))).await;
    let mut statuses: Vec<_> = answers.iter().map(|(status, _)| *status).collect();
    statuses.sort();
    assert_eq!(statuses, [[200; 15].as_slice(), &[201]].concat(), "{answers:?}");
    assert!(answers.iter().all(|(_, run)| run["id"] == answers[0].1["id"] && run["status"] == "waiting"));

    let [site, _] = sites;
    let site = site.restart().await;
    assert_eq!(keyed(&site, LEAD, "/api/runs", body()).await, (200, answers[0].1.clone()));
    let (status, refused) = keyed(&site, LEAD, "/api/runs", json!({ "code": "return 2" })).await;
    assert_eq!((status, &refused["error"]["name"]), (409, &json!("KeyReused")));
    assert_eq!(site.get("/api/runs").await.1["runs"].as_array().unwrap().len(), 1);
    assert_eq!(keyed(&site, AGENT, "/api/runs", body()).await.0, 201);
}

#[tokio::test]
async fn repeats_of_a_task_pay_for_one_plan() {
    let site = Site::start().await;
    site.world.will_write("return 1;");
    let answers = join_all((0..8).map(|_| keyed(&site, LEAD, "/api/runs?wait=60", json!({ "task": "One" })))).await;
    assert!(answers.iter().all(|(_, run)| run["output"] == 1), "{answers:?}");
    assert_eq!(site.world.model.requests().len(), 1);
}

#[tokio::test]
async fn follow_ups_see_earlier_variables_and_are_run_once() {
    let site = Site::start().await;
    site.run("r", "let n = 1;").await;
    let other = site.world.site().await;
    let path = "/api/runs/r/follow-ups?wait=60";
    let answers = join_all([&site, &other, &site].map(|it| keyed(it, LEAD, path, json!({ "code": "return ++n" }))));
    let answers = answers.await;
    assert_eq!(answers.iter().filter(|(status, _)| *status == 201).count(), 1, "{answers:?}");
    site.world.will_write("return n * 10;");
    let (status, run) = site.post(path, json!({ "task": "Tenfold" })).await;
    assert_eq!((status, &run["output"], &run["plans"][2]["by"]), (201, &json!(20), &json!("lead")));

    site.run("waits", "await bank.pay(1)").await;
    let (status, refused) = site.post("/api/runs/waits/follow-ups", json!({ "code": "1" })).await;
    assert_eq!((status, &refused["error"]["name"]), (409, &json!("NotFinished")));
}

#[tokio::test]
async fn a_look_is_followed_by_a_plan_after_an_approval_a_failure_and_a_restart() {
    let site = Site::start().await;
    site.world.will_write("const paid = await bank.pay(3);\n// @continue");
    site.post("/api/runs?wait=60", json!({ "task": "Look", "id": "r" })).await;
    let run = site.post("/api/runs/r/approve?wait=60", json!({ "call": 1 })).await.1;
    assert_eq!((&run["needsPlan"], &run["error"]["name"]), (&json!(true), &json!("ModelError")), "{run}");

    site.world.will_write("const twice = await bank.double(paid);\n// @continue");
    let run = site.post("/api/runs/r/resume?wait=60", json!({})).await.1;
    assert_eq!((&run["calls"], &run["error"]["name"]), (&json!(2), &json!("ModelError")), "{run}");

    site.world.will_write("return paid + twice;");
    let site = site.restart().await;
    assert_eq!(site.get("/api/runs/r?wait=60").await.1["output"], 9);
    assert_eq!(site.world.paid(), [3]);
}

#[tokio::test]
async fn a_run_that_is_cancelled_while_its_next_step_is_planned_stays_so() {
    let world = World::new();
    let (site, asked) = with_slow_model(&world).await;
    world.will_write("const n = await bank.double(1);\n// @continue");
    world.will_write("return await bank.double(n);");
    world.gate.add_permits(1);
    site.post("/api/runs", json!({ "task": "Look", "id": "r" })).await;
    drop(asked.acquire_many(2).await);
    assert_eq!(site.post("/api/runs/r/pause", json!({})).await.1["error"]["name"], "Busy");
    site.post("/api/runs/r/cancel", json!({})).await;
    world.gate.add_permits(1);
    let run = site.get("/api/runs/r?wait=60").await.1;
    assert_eq!((&run["status"], &run["calls"], world.model.requests().len()), (&json!("cancelled"), &json!(1), 2));
}

#[tokio::test]
async fn an_endless_loop_holds_up_nothing_and_can_be_steered() {
    let world = World::new();
    let limits = planscript::Limits { fuel: u64::MAX / 2, ..Default::default() };
    let site = world.serve(world.runtime().await.limits(limits), |server| server).await;
    assert_eq!(site.post("/api/runs", json!({ "id": "loop", "code": "for (;;) {}" })).await.1["status"], "running");
    assert_eq!(site.run("other", "return await bank.double(2)").await["output"], 4);
    assert_eq!(site.post("/api/runs/loop/pause", json!({})).await.1["status"], "paused");
    assert_eq!(site.post("/api/runs/loop/resume", json!({})).await.1["status"], "running");

    let delete = || answer(site.request(Method::DELETE, "/api/runs/loop").bearer_auth(LEAD));
    assert_eq!(delete().await.0, 409);
    let run = site.post("/api/runs/loop/cancel", json!({ "reason": "enough" })).await.1;
    assert_eq!(run["error"]["message"], "the run was cancelled by lead: enough");
    until(async || delete().await.0 == 204).await;
    assert_eq!(site.get("/api/runs/loop").await.1["error"]["name"], "UnknownRun");
}

#[tokio::test]
async fn lists_and_traces_come_in_pages() {
    let site = Site::start().await;
    for id in ["a/1", "b 2", "a?3"] {
        site.run(id, "const all = []; for (const n of [1, 2, 3]) all.push(await bank.double(n));").await;
    }
    let page = site.get("/api/runs?q=A%3F&status=completed").await.1;
    assert_eq!((&page["runs"][0]["id"], &page["runs"][1]), (&json!("a?3"), &Value::Null));
    let next = site.get("/api/runs?limit=2").await.1["next"].clone();
    assert_eq!(site.get(&format!("/api/runs?before={next}")).await.1["runs"][0]["id"], "a/1");

    let first = site.get("/api/runs/a%2F1/trace?limit=2").await.1;
    let rest = site.get(&format!("/api/runs/a%2F1/trace?after={}", first["next"].as_str().unwrap())).await.1;
    assert_eq!((&rest["steps"][0]["result"], &rest["next"]), (&json!(6), &Value::Null));
    assert_eq!(site.get("/api/runs/a%2F1/variables").await.1["variables"][0]["value"], json!([2, 4, 6]));
}
