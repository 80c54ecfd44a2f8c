//! From a task or a script to a typed output.

use std::sync::{Arc, Mutex};

use planscript::engine::Filter;
use planscript::{
    Agent, Date, Decision, Error, EventKind, Inputs, Options, Outcome, PlanEvent, Runtime, ScriptedModel, Task,
    WaitKind, execute_agent, infer_agent, planner,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::shop::{Shop, completed, failed, waiting, writing};

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Report {
    refunded: f64,
}

#[tokio::test]
async fn a_task_pauses_for_approval_and_another_runtime_finishes_it() {
    let (shop, folder) = (Shop::default(), tempfile::tempdir().unwrap());
    let open = async || Runtime::open(folder.path().join("runs.db")).await.unwrap().tools("shop", shop.tools());
    let code = "const order = shop.getOrder({ id: 'o7' });\nreturn { refunded: shop.refund({ id: order.id, amount: order.total }) };";
    let (model, first) = (writing(&[code]), open().await);

    let mut agent: Agent<Report> = infer_agent(&first, &model.model(), "Refund order o7").await.unwrap();
    assert_eq!((agent.explanation(), agent.code().trim()), ("Here is the plan.", code));
    assert_eq!(agent.effects(), ["shop.refund"]);
    assert!(first.engine().list(&Filter::default()).await.unwrap().runs.is_empty());
    let prompt = model.requests()[0].text();
    assert!(
        ["Refund order o7", "namespace shop", "refunded: number"].iter().all(|part| prompt.contains(part)),
        "{prompt}"
    );

    let call = waiting(&mut agent).await;
    assert_eq!((call.kind, call.args.as_str()), (WaitKind::Approval, r#"{"id":"o7","amount":70}"#));
    first.close().await.unwrap();
    assert!(shop.effects().is_empty());

    let mut agent = open().await.load::<Report>(agent.id()).await.unwrap();
    assert_eq!((agent.waiting(), agent.explanation()), (&[call.clone()][..], "Here is the plan."));
    agent.approve(call.id).await.unwrap();
    assert_eq!(completed(&mut agent).await, Report { refunded: 70.0 });
    assert_eq!(agent.variable("order").await.unwrap(), Some(json!({ "id": "o7", "total": 70 })));
    assert_eq!(completed(&mut agent).await, Report { refunded: 70.0 });
    assert_eq!(shop.effects(), ["refund o7 70"]);
}

#[tokio::test]
async fn a_mistake_is_repaired_before_anything_runs() {
    let shop = Shop::default();
    let model = writing(&[
        "shop.mail({ id: 'a' }); return shop.getOrder({ id: 'o1' }).totl;",
        "return shop.getOrder({ id: 'o1' }).total;",
    ]);
    let heard = Arc::new(Mutex::new(Vec::new()));
    let ear = heard.clone();
    let task = Task::new("Give the total").on_planning(move |event| match event {
        PlanEvent::Writing(planner::Event::AskingAgain(_)) => ear.lock().unwrap().push("again"),
        PlanEvent::Ready(_) => ear.lock().unwrap().push("ready"),
        PlanEvent::Writing(_) => {}
    });
    let mut agent: Agent<u32> = infer_agent(&shop.in_memory(), &model.model(), task).await.unwrap();
    assert_eq!(completed(&mut agent).await, 10);
    assert_eq!((agent.planning().requests, agent.planning().repairs), (2, 1));
    assert_eq!(*heard.lock().unwrap(), ["again", "ready"]);
    assert!(shop.effects().is_empty());
}

#[tokio::test]
async fn inputs_are_variables_whose_values_the_model_does_not_see() {
    #[derive(Serialize, JsonSchema)]
    struct Given {
        name: &'static str,
        since: Date,
    }
    let inputs = Inputs::of(&Given { name: "Zaphod", since: "2024-02-29".parse().unwrap() }).unwrap();
    let model = writing(&["return `${name} ${since.getUTCDate()}`;"]);
    let task = Task::new("Greet").inputs(inputs);
    let mut agent: Agent<String> = infer_agent(&Runtime::in_memory(), &model.model(), task).await.unwrap();
    assert_eq!(completed(&mut agent).await, "Zaphod 29");
    let prompt = model.requests()[0].text();
    assert!(prompt.contains("since: Date") && !prompt.contains("Zaphod"), "{prompt}");
    assert!(Inputs::from_json("[1]").is_err());
}

#[tokio::test]
async fn inputs_and_variables_may_have_the_names_of_built_in_tools() {
    let runtime = Runtime::in_memory().built_in_tools(ScriptedModel::default());
    let inputs = Inputs::from_json(r#"{ "user": { "name": "Ada" }, "half": "\ud83d" }"#).unwrap();
    let code = "const events = [1, 2]; return [user.name, events.length];";
    assert!(runtime.check("plan.js", code, &inputs).unwrap().problems.is_empty());
    let mut agent: Agent = Agent::from_code(&runtime, code).with_inputs(inputs);
    assert_eq!(completed(&mut agent).await, json!(["Ada", 2]));
}

#[tokio::test]
async fn an_output_of_another_shape_is_never_a_success() {
    let runtime = Runtime::in_memory();
    let error = failed(&mut Agent::<Report>::from_code(&runtime, "return { refunded: 'all' };")).await;
    assert!(error.name == "OutputError" && error.message.contains("refunded"), "{error:?}");

    let mut untyped: Agent = Agent::from_code(&runtime, "return 'text';");
    completed(&mut untyped).await;
    let outcome = execute_agent(&mut runtime.load::<Report>(untyped.id()).await.unwrap()).await;
    assert!(matches!(outcome, Err(Error::Output { .. })));
}

#[tokio::test]
async fn denials_edits_answers_and_events_reach_the_script() {
    let shop = Shop::default();
    let code = "
        let denial;
        try { shop.refund({ id: 'o1', amount: 1 }); } catch (error) { denial = error.message; }
        return [denial, shop.refund({ id: 'o2', amount: 9 }), user.ask({ prompt: 'Name?' }), events.waitFor('paid')];";
    let mut agent: Agent = Agent::from_code(&shop.in_memory().tool_set(planscript::wait_tools()), code);
    let call = waiting(&mut agent).await.id;
    agent.deny(call, "too late").await.unwrap();
    let call = waiting(&mut agent).await.id;
    agent.decide(&Decision::approve_with(r#"{"id":"o2","amount":4}"#).call(call)).await.unwrap();
    agent.send_event("paid", &json!({ "sum": 4 })).await.unwrap();
    let call = waiting(&mut agent).await.id;
    assert!(agent.answer(call, &7).await.is_err());
    agent.answer(call, "Ada").await.unwrap();
    assert_eq!(completed(&mut agent).await, json!(["shop.refund was denied: too late", 4, "Ada", { "sum": 4 }]));
    assert_eq!(shop.effects(), ["refund o2 4"]);
}

#[tokio::test]
async fn a_taken_id_never_advances_the_other_run() {
    let (shop, code) = (Shop::default(), "shop.mail({ id: 'a' }); shop.mail({ id: 'b' });");
    let runtime = shop.in_memory();
    let mut first: Agent = Agent::from_code(&runtime, code).with_id("job").with_options(Options::new().steps(1));
    assert_eq!(execute_agent(&mut first).await.unwrap(), Outcome::Paused);
    let mut second: Agent = Agent::from_code(&runtime, code).with_id("job");
    for _ in 0..2 {
        assert!(execute_agent(&mut second).await.unwrap_err().to_string().contains("already exists"));
    }
    first.cancel().await.unwrap();
    assert_eq!(execute_agent(&mut first).await.unwrap(), Outcome::Cancelled);
    assert_eq!(shop.effects(), ["mail a"]);
}

#[tokio::test]
async fn events_tell_what_happens() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let ear = heard.clone();
    let options = Options::new().on_event(move |event| match &event.kind {
        EventKind::CallFinished { tool, .. } => ear.lock().unwrap().push(tool.clone()),
        EventKind::Log { line } => ear.lock().unwrap().push(line.clone()),
        _ => {}
    });
    let code = "console.log(shop.getOrder({ id: 'o2' }));";
    completed(&mut Agent::<()>::from_code(&Shop::default().in_memory(), code).with_options(options)).await;
    assert_eq!(*heard.lock().unwrap(), ["shop.getOrder", "{ id: 'o2', total: 20 }"]);
}

#[tokio::test]
async fn agents_can_move_between_threads() {
    let (runtime, model) = (Runtime::in_memory(), writing(&["return 1;", "return 2;"]).model());
    let job = tokio::spawn(async move {
        let mut first: Agent<u8> = infer_agent(&runtime, &model, "One").await?;
        execute_agent(&mut first).await?;
        execute_agent(&mut planscript::chain_agent::<u8, _>(&first, &model, "Two").await?).await
    });
    assert_eq!(job.await.unwrap().unwrap(), Outcome::Completed(2));
}
