//! Workflows through the library: the event stream, and a runtime that takes over a stored run.

use std::sync::{Arc, Mutex};

use planscript::workflows::Launch;
use planscript::{Agent, EventKind, Options, Outcome, Runtime, ScriptedModel, execute_agent};

const FLOW: &str = "---
input:
  topic: { type: text }
---

Write about {topic}.

<GenText as=\"draft\" model=\"openai:unused\" />

---

Shorten {draft}.

<GenText as=\"short\" model=\"openai:unused\" />
";

#[tokio::test]
async fn a_string_is_run_reloaded_and_rewound_with_an_event_for_each_stage() {
    let (folder, model) = (tempfile::tempdir().unwrap(), ScriptedModel::new(["long", "brief", "briefer"]));
    let open = async || Runtime::open(folder.path().join("runs.db")).await.unwrap().built_in_tools(model.clone());
    let launch = Launch { model: Some("scripted".into()), outputs: folder.path().into(), ..Launch::default() };
    let runtime = open().await;
    let workflow = runtime.compile_str("flow.mdx", FLOW, &launch.inputs).unwrap();
    let mut agent: Agent = Agent::from_workflow(&runtime, &workflow, &launch).await.unwrap();
    let Outcome::Waiting(calls) = execute_agent(&mut agent).await.unwrap() else { panic!() };
    assert_eq!(calls[0].line, Some(3));

    let (runtime, seen) = (open().await, Arc::new(Mutex::new(Vec::new())));
    let log = seen.clone();
    let options = Options::new().on_event(move |event| match &event.kind {
        EventKind::StageStarted { stage, .. } if stage.is_work() => log.lock().unwrap().push(stage.name.clone()),
        EventKind::StageEnded { end, .. } => log.lock().unwrap().push(format!("/{}", end.kind)),
        _ => {}
    });
    let mut agent: Agent = runtime.load(agent.id()).await.unwrap().with_options(options);
    agent.answer(calls[0].id, "tea").await.unwrap();
    let output = |short| Outcome::Completed(serde_json::json!({ "draft": "long", "short": short }));
    assert_eq!(execute_agent(&mut agent).await.unwrap(), output("brief"));
    assert_eq!(*seen.lock().unwrap(), ["draft", "/step", "/phase", "short", "/step", "/phase"]);

    let rewound = runtime.rewind(agent.id(), "short", None, None).await.unwrap();
    let mut again: Agent = runtime.load(&rewound.id).await.unwrap();
    assert_eq!(execute_agent(&mut again).await.unwrap(), output("briefer"));
}
