//! Pauses, policy and privacy inside components.

use planscript::components::{Blueprint, Component, Text};
use planscript::engine::Fork;
use planscript::{Action, Agent, Decision, Outcome, Policy, Runtime, ScriptedModel, ToolSet, WaitKind, execute_agent};
use serde_json::{Value, json};

use super::{Outbox, calling, failure, mentions, run, unfinished, waiting};

const NOTIFY: &str = ":text\nsend(who ~ ' ' ~ sign)\n@text(risky.send(who))";

/// It makes one effect, and then one that needs approval.
async fn notify(runtime: &Runtime, outbox: &Outbox, script: &str) -> Component<Value, String> {
    let risky = ToolSet::new().namespace("risky", ToolSet::new().tool(outbox.tool().needs_approval()));
    let blueprint = Blueprint::new().script(script).function(outbox.tool()).functions(risky).value("sign", "x");
    blueprint.build(runtime, "notify").await.unwrap()
}

#[tokio::test]
async fn a_direct_call_waits_and_is_resumed_with_the_source_that_it_began_with() {
    let (folder, outbox) = (tempfile::tempdir().unwrap(), Outbox::default());
    let open = async || Runtime::open(folder.path().join("runs.db")).await.unwrap();
    let first = notify(&open().await, &outbox, NOTIFY).await;
    let stored = unfinished(first.call(&json!({ "who": "a" })).await);
    let call = &stored.waiting[0];
    assert_eq!(
        (call.tool.as_deref(), call.file.as_deref(), call.line),
        (Some("risky.send"), Some("notify.casc"), Some(3))
    );
    let other = unfinished(first.call(&json!({ "who": "b" })).with_id("b").await);

    mentions(
        open().await.load::<Value>("b").await.unwrap().approve(other.waiting[0].id).await.unwrap_err(),
        "is missing",
    );
    let changed = notify(&open().await, &outbox, ":text\n@text('changed')").await;
    let worker = open().await.tool(changed.tool());
    for (mut agent, expected) in
        [(changed.load(&stored.id).await.unwrap(), "sent a"), (worker.load("b").await.unwrap(), "sent b")]
    {
        agent.approve(call.id).await.unwrap();
        assert_eq!(execute_agent(&mut agent).await.unwrap(), Outcome::Completed(expected.into()));
    }
    assert_eq!(outbox.sent(), ["a x", "b x", "a", "b"]);
}

#[tokio::test]
async fn a_pause_three_levels_down_in_a_models_tool_loop_resumes_there() {
    let (folder, outbox) = (tempfile::tempdir().unwrap(), Outbox::default());
    let model = ScriptedModel::new([calling("notify", json!({ "who": "a" })), "told".into()]);
    let open = async || {
        let runtime = Runtime::open(folder.path().join("runs.db")).await.unwrap();
        let helper = Blueprint::new().model(model.clone()).tool(notify(&runtime, &outbox, NOTIFY).await.tool());
        let helper: Component<String, Text> = helper.text(&runtime, "helper").await.unwrap();
        let outer = Blueprint::new().template("<{{ helper('Tell a').text }}>").component(&helper);
        let outer: Component<(), String> = outer.build(&runtime, "outer").await.unwrap();
        runtime.tool(outer.tool())
    };
    let mut agent: Agent = Agent::from_code(&open().await, "return outer() + '!';");
    assert_eq!(agent.effects(), ["risky.send", "send"]);
    let call = waiting(execute_agent(&mut agent).await);

    let runtime = open().await;
    let mut agent: Agent = runtime.load(agent.id()).await.unwrap();
    agent.approve(call.id).await.unwrap();
    assert_eq!(execute_agent(&mut agent).await.unwrap(), Outcome::Completed(json!("<told>!")));
    assert_eq!((outbox.sent(), model.requests().len()), (vec!["a x".into(), "a".into()], 2));
    let trace = runtime.engine().trace(agent.id()).await.unwrap();
    let steps: Vec<_> = trace.steps.iter().map(|step| (step.tool.as_deref().unwrap(), step.file.as_deref())).collect();
    assert_eq!(steps[..2], [("outer", None), ("helper", Some("outer.njk"))]);
    assert!(steps.contains(&("send", Some("notify.casc"))), "{steps:?}");
}

#[tokio::test]
async fn the_policy_covers_a_component_and_the_tools_in_it() {
    let (runtime, outbox) = (Runtime::in_memory(), Outbox::default());
    let tool = notify(&runtime, &outbox, ":text\n@text(send(who))").await.tool();
    let denying = |name| runtime.clone().tool(tool.clone()).policy(Policy::new().always(name, Action::Deny));
    for name in ["notify", "send"] {
        assert_eq!(failure(run(&denying(name), "notify({ who: 'a' });").await).name, "ApprovalDenied");
    }

    let runtime = runtime.clone().tools("team", ToolSet::new().tool(tool.clone().needs_approval()));
    let mut agent: Agent = Agent::from_code(&runtime, "return team.notify({ who: 'a' });");
    let call = waiting(execute_agent(&mut agent).await);
    assert_eq!(
        (call.kind, call.tool.as_deref(), call.args.as_str()),
        (WaitKind::Approval, Some("team.notify"), r#"{"who":"a"}"#)
    );
    agent.decide(&Decision::approve_with(r#"{"who":"b"}"#).call(call.id)).await.unwrap();
    assert_eq!(execute_agent(&mut agent).await.unwrap(), Outcome::Completed(json!("sent b")));
    assert_eq!(outbox.sent(), ["b"]);
}

#[tokio::test]
async fn a_value_given_for_a_component_is_its_result_and_nothing_in_it_runs() {
    let (runtime, outbox) = (Runtime::in_memory(), Outbox::default());
    let tool = notify(&runtime, &outbox, ":text\n@text(send(who))").await.tool();
    let runtime = runtime.tool(tool.needs_approval());
    let mut agent: Agent = Agent::from_code(&runtime, "return notify({ who: 'a' });");
    let call = waiting(execute_agent(&mut agent).await);
    mentions(agent.decide(&Decision::answer(r#"{"who":"b"}"#)).await.unwrap_err(), "does not fit notify");
    agent.decide(&Decision::answer(r#""told by phone""#)).await.unwrap();
    assert_eq!(execute_agent(&mut agent).await.unwrap(), Outcome::Completed(json!("told by phone")));

    let fork = Fork { step: call.id, result: Some(r#""told by post""#.into()), id: None };
    let mut forked: Agent = runtime.load(&runtime.engine().fork(agent.id(), fork).await.unwrap().id).await.unwrap();
    assert_eq!(execute_agent(&mut forked).await.unwrap(), Outcome::Completed(json!("told by post")));
    assert!(outbox.sent().is_empty());
}

#[tokio::test]
async fn a_policy_that_denies_the_rest_lets_an_output_be_checked() {
    let (runtime, outbox) = (Runtime::in_memory(), Outbox::default());
    let tool = notify(&runtime, &outbox, ":text\n@text(send(who))").await.tool();
    let policy = Policy::new().always("notify", Action::Allow).always("send", Action::Allow).always("*", Action::Deny);
    let outcome = run(&runtime.tool(tool).policy(policy), "return notify({ who: 'a' });").await;
    assert_eq!(outcome, Outcome::Completed(json!("sent a")));
}

#[tokio::test]
async fn a_plan_cannot_reach_or_replace_the_context() {
    let (runtime, outbox) = (Runtime::in_memory(), Outbox::default());
    let runtime = runtime.clone().tool(notify(&runtime, &outbox, NOTIFY).await.tool());
    let look = "return [typeof send, typeof risky, typeof $body, typeof $enter, Object.keys(notify), String(notify).includes('sign')];";
    let hidden = json!(["undefined", "undefined", "undefined", "undefined", [], false]);
    assert_eq!(run(&runtime, look).await, Outcome::Completed(hidden));
    mentions(failure(run(&runtime, "notify({ who: 'a', sign: 'y' });").await).message, "there is no input `sign`");
    mentions(failure(run(&runtime, "notify(null, 0, 0, { context: { sign: 'y' } });").await).message, "`sign`");
    assert!(outbox.sent().is_empty());
    let declarations = runtime.engine().tools().catalog().declarations();
    assert!(
        declarations.contains("who") && !declarations.contains("sign") && !declarations.contains("send"),
        "{declarations}"
    );
}

#[tokio::test]
async fn the_runtimes_tools_are_among_the_effects_and_keep_their_present_marks() {
    let outbox = Outbox::default();
    let mail = |tool| ToolSet::new().tool(tool);
    let runtime = Runtime::in_memory().tools("mail", mail(outbox.tool())).tools("other", mail(outbox.tool()));
    let tell: Component<(), Value> =
        Blueprint::new().script("mail['se' ~ 'nd']('a')").build(&runtime, "tell").await.unwrap();
    let runtime = runtime.tool(tell.tool()).tools("mail", mail(outbox.tool().needs_approval()));
    let mut agent: Agent = Agent::from_code(&runtime, "tell();");
    assert_eq!(agent.effects(), ["mail.send"]);
    assert_eq!(waiting(execute_agent(&mut agent).await).tool.unwrap(), "mail.send");
}

#[tokio::test]
async fn a_script_offers_its_own_function_to_a_model_although_the_runtime_has_one_of_that_name() {
    let (own, shared) = (Outbox::default(), Outbox::default());
    let model = ScriptedModel::new([calling("send", json!({ "text": "a" })), "done".into()]);
    let runtime = Runtime::in_memory().built_in_tools(model).tool(shared.tool().params(["other"]));
    let ask =
        Blueprint::new().template("{{ llm.generateText({ prompt: 'Go', tools: [send] }).text }}").function(own.tool());
    assert_eq!(ask.build::<(), String>(&runtime, "ask").await.unwrap().call(&()).await.unwrap(), "done");
    assert_eq!((own.sent(), shared.sent()), (vec!["a".into()], vec![]));
}
