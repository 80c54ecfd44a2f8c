//! A run's record: its document, inputs, output, follow-ups, variables and events.

use std::sync::Arc;

use parking_lot::Mutex;
use planscript_engine::{Data, Decision, Engine, Error, Filter, MemoryStore, NewRun, Options, Plan, Run, Status};
use planscript_models::Usage;
use planscript_tools::{CallContext, Progress, Schema, ToolError, ToolSet, tool_fn};
use serde_json::{Value, json};

use crate::rig::{Rig, World, failure, output, script, yes};

#[tokio::test]
async fn the_document_is_the_same_when_shown_without_tools() {
    let rig = Rig::new().await;
    let run = rig.start("console.log('got', shop.get({ n: 1 }));\nreturn shop.refund({ n: 2 });").await;
    let text = serde_json::to_string(&run).unwrap();
    let document: Value = serde_json::from_str(&text).unwrap();
    for (field, value) in
        [("status", json!("waiting")), ("output", json!(null)), ("error", json!(null)), ("logs", json!(["got 10"]))]
    {
        assert_eq!(document.get(field), Some(&value));
    }
    let waiting = ["id", "kind", "tool", "args", "line"].map(|field| document["waiting"][0][field].clone());
    assert_eq!(json!(waiting), json!(["2", "approval", "shop.refund", { "n": 2 }, 2]));
    assert_eq!(serde_json::from_str::<Run>(&text).unwrap(), run);
    assert_eq!(rig.other().await.with_tools(ToolSet::new()).show("r").await.unwrap(), run);
}

#[tokio::test]
async fn a_failure_has_its_place_and_keeps_the_logs() {
    let rig = Rig::new().await;
    let run = rig.start("console.log(1);\nfunction f() {\n  return shop.get({ n: 4, fail: true });\n}\nf();").await;
    assert_eq!(failure(&run), ("ToolError", "no 4"));
    let error = run.error.unwrap();
    assert_eq!((error.line, error.file, run.logs), (Some(3), None, vec!["1".into()]));
}

#[tokio::test]
async fn any_text_survives_a_pause() {
    let rig = Rig::new().await;
    rig.start("const odd = '\\0\\ud800'; console.log('a\\0b'); shop.refund({ n: 1 }); return odd;").await;
    let run = rig.decide(Decision::approve()).await;
    assert_eq!((run.output.as_str(), &*run.logs[0]), (r#""\u0000\ud800""#, "a\0b"));
    assert!(serde_json::to_string(&run).unwrap().contains(r#""output":"\u0000\ud800""#));
}

#[tokio::test]
async fn bad_input_stores_nothing() {
    let rig = Rig::new().await;
    let start = async |run| rig.engine.start(run, &yes()).await.unwrap_err();
    let Error::Refused { diagnostics, .. } = start(script("r", "shop.pay({ n: 1 });\nreturn (;")).await else {
        panic!()
    };
    assert_eq!(diagnostics[0].line, 2);
    for run in [
        script("", "1"),
        script("a\nb", "1"),
        NewRun { inputs: Data::new("[1]"), ..script("r", "1") },
        NewRun { time_zone: "Mars/Olympus".into(), ..script("r", "1") },
    ] {
        assert!(matches!(start(run).await, Error::Invalid(_)));
    }
    assert!(rig.engine.list(&Filter::default()).await.unwrap().runs.is_empty());
    assert_eq!(rig.engine.show("r").await, Err(Error::UnknownRun("r".into())));

    let first = rig.start("return 1;").await;
    assert!(start(script("r", "shop.pay({ n: 1 });")).await.to_string().contains("already exists"));
    assert_eq!((rig.engine.show("r").await.unwrap(), rig.world.calls()), (first, vec![]));
}

#[tokio::test]
async fn an_output_that_does_not_fit_fails_the_run() {
    let engine = Engine::new(MemoryStore::new());
    let schema = Schema::new(json!({ "type": "object", "properties": { "total": { "type": "number" } } }));
    let start = async |code| {
        let plan = Plan { output_schema: Some(schema.clone()), ..Plan::new("plan.js", code) };
        engine.start(NewRun { inputs: Data::new(r#"{"x":2}"#), ..NewRun::new(plan) }, &yes()).await.unwrap()
    };
    assert_eq!(output(&start("return { total: x };").await), json!({ "total": 2 }));
    let run = start("return { total: 'lots' };").await;
    assert!(matches!(failure(&run), ("OutputError", message) if message.contains("total")));
    assert_eq!((run.output.as_str(), engine.replay(&run.id).await.unwrap().differences), ("null", vec![]));
}

#[tokio::test]
async fn a_follow_up_sees_the_variables_and_repeats_nothing() {
    let rig = Rig::new().await;
    let first = "const paid = shop.pay({ n: 1 });\nconst half = (x) => x.value / 2;\nconsole.log('paid');\nhalf(null);";
    assert_eq!(failure(&rig.start(first).await).0, "TypeError");
    let follow_up = async |code| rig.engine.follow_up("r", Plan::new("next.js", code), &Options::new()).await;
    assert!(matches!(follow_up("return (").await, Err(Error::Refused { .. })));

    let run = follow_up("const back = shop.refund({ n: half({ value: paid }) });\nreturn back;").await.unwrap();
    assert_eq!((run.plans.len(), run.error), (2, None));
    assert!(matches!(follow_up("1").await, Err(Error::NotFinished { .. })));
    let run = rig.decide(Decision::approve()).await;
    assert_eq!((output(&run), run.logs.len(), rig.world.calls().len()), (json!(50), 1, 2));

    let variables = rig.other().await.with_tools(ToolSet::new()).variables("r").await.unwrap();
    let value = |name| variables.iter().find(|variable| variable.name == name).unwrap().json.as_deref();
    assert_eq!((value("paid"), value("back")), (Some("10"), Some("50")));
    let error = follow_up("half(null);").await.unwrap().error.unwrap();
    assert_eq!((error.file.as_deref(), error.line), (Some("plan.js"), Some(2)));
    assert_eq!(rig.engine.replay("r").await.unwrap().differences, []);
}

#[tokio::test]
async fn a_look_never_completes_its_run() {
    let rig = Rig::new().await;
    let output_schema = Some(Schema::new(json!({ "type": "string" })));
    let plan = Plan {
        is_look: true,
        output_schema,
        ..Plan::new("look.js", "const seen = shop.refund({ n: 1 }); return seen;")
    };
    rig.engine.start(NewRun { plan, ..script("r", "") }, &Options::new()).await.unwrap();
    let run = rig.decide(Decision::approve()).await;
    assert_eq!((run.status, run.needs_plan, run.output.as_str()), (Status::Paused, true, "null"));
    assert_eq!(rig.resume().await, run);
    assert_eq!(output(&rig.engine.follow_up("r", Plan::new("next.js", "return seen;"), &yes()).await.unwrap()), 10);
}

#[tokio::test]
async fn a_plan_sees_the_time_at_which_it_starts() {
    let rig = Rig::new().await;
    rig.start("const then = Date.now();").await;
    tokio::time::sleep(std::time::Duration::from_millis(30)).await;
    let run = rig.engine.follow_up("r", Plan::new("next.js", "return Date.now() - then >= 30;"), &yes()).await.unwrap();
    assert_eq!(output(&run), true);
}

#[tokio::test]
async fn hosts_hear_events_and_tokens_add_up() {
    let tokens = |input_tokens| Usage { input_tokens, ..Usage::default() };
    let write = tool_fn("write", "", move |context: CallContext| async move {
        context.emit(Progress::Text("Hel".into()));
        context.emit(Progress::Usage(tokens(5)));
        Ok::<_, ToolError>(context.model().map(String::from))
    });
    let rig = Rig::with(|engine| engine.with_tools(World::new().tools().tool(write.read_only()))).await;
    let (heard, mut subscriber) = (Arc::new(Mutex::new(Vec::new())), rig.engine.subscribe());
    let ear = heard.clone();
    let options = Options::new().on_event(move |event| ear.lock().push(event.clone()));
    let plan =
        Plan { usage: tokens(100), ..Plan::new("plan.js", "console.log(write()); shop.refund({ n: 1 }); write();") };
    rig.engine.start(NewRun { plan, model: Some("m".into()), ..script("r", "") }, &options).await.unwrap();
    let run = rig.engine.decide_and_advance("r", &Decision::deny(), &options).await.unwrap();
    assert_eq!((run.usage, &*run.logs[0]), (tokens(105), "m"));

    let heard = heard.lock();
    let kind = |event| serde_json::from_str::<Value>(&serde_json::to_string(event).unwrap()).unwrap()["type"].take();
    let expected =
        ["plan", "call_started", "text", "usage", "call_finished", "log", "waiting", "call_finished", "failed"];
    assert_eq!(heard.iter().map(kind).collect::<Vec<_>>(), expected);
    assert_eq!(*heard, std::iter::from_fn(|| subscriber.try_recv().ok()).collect::<Vec<_>>());
}

#[tokio::test]
async fn runs_are_listed_by_page_deleted_and_pruned() {
    let rig = Rig::new().await;
    for (id, code) in [("a", "1"), ("b", "shop.refund({ n: 1 })"), ("c", "throw 1")] {
        rig.engine.start(script(id, code), &Options::new()).await.unwrap();
    }
    let list = async |filter| {
        let page = rig.engine.list(&filter).await.unwrap();
        (page.runs.iter().map(|run| format!("{} {}", run.id, run.status)).collect::<Vec<_>>().join(", "), page.next)
    };
    let (first, before) = list(Filter { limit: 2, ..Filter::default() }).await;
    assert_eq!(first, "c failed, b waiting");
    assert_eq!(list(Filter { limit: 1, before, ..Filter::default() }).await, ("a completed".into(), None));
    assert_eq!(list(Filter { status: Some(Status::Waiting), ..Filter::default() }).await.0, "b waiting");

    rig.engine.delete("a").await.unwrap();
    assert_eq!(rig.engine.prune(jiff::Timestamp::MAX).await, Ok(1));
    assert_eq!(list(Filter::default()).await.0, "b waiting");
    rig.engine.close().await.unwrap();
    assert_eq!(rig.folder.path().read_dir().unwrap().count(), 1);
}
