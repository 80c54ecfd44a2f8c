//! Script and workflow files as components.

use std::path::Path;

use planscript::components::{Blueprint, Component};
use planscript::{Agent, Config, Model, Models, Outcome, Runtime, ScriptedModel, WaitKind, execute_agent};
use serde_json::{Value, json};

use super::{Outbox, failure, mentions, result, run, waiting};

fn write(folder: &Path, name: &str, text: &str) -> std::path::PathBuf {
    std::fs::write(folder.join(name), text).unwrap();
    folder.join(name)
}

const MARKDOWN: &str =
    "---\ninput:\n  topic: { type: text }\n  tone: { type: text }\n---\n\n{include(\"style.md\")} {tone} {topic}\n
<GenText as=\"draft\" model=\"openai:m\" />\n";
const YAML: &str = "name: Desk\ndefault_model: m\nstart_state: ask\nstates:
  ask: { type: input, prompt: Tone?, save_as: tone, next: write }
  write: { type: prompt, prompt: '{{tone}} {{topic}}', files: [style.md], save_as: draft }\n";
const CASCADA: &str = ":data\nvar tone = user.ask({ prompt: 'Tone?' })\nimport 'lib.casc' as lib
@data.draft = llm.generateText({ prompt: lib.style() ~ tone ~ ' ' ~ topic, model: 'openai:m' }).text";
const SCRIPT: &str =
    "const tone = user.ask({ prompt: 'Tone?' });\nconst style = files.read({ path: 'style.md', beside: FOLDER }).text;
result = { draft: llm.generateText({ prompt: `${style} ${tone} ${topic}`, model: 'openai:m' }).text };";

#[tokio::test]
async fn a_question_in_a_file_pauses_the_plan_and_outlasts_a_change_of_the_file() {
    for (name, text, line) in [("a.mdx", MARKDOWN, 4), ("a.yaml", YAML, 5), ("a.casc", CASCADA, 2), ("a.js", SCRIPT, 1)]
    {
        let (folder, outbox, model) = (tempfile::tempdir().unwrap(), Outbox::default(), ScriptedModel::new(["Done"]));
        std::fs::create_dir(folder.path().join("prompts")).unwrap();
        ["style.md", "prompts/style.md"].iter().for_each(|name| _ = write(folder.path(), name, "Be brief."));
        write(folder.path(), "lib.casc", "macro style() : text\n@text('Be brief. ')\nendmacro");
        let text = text.replace("FOLDER", &json!(folder.path()).to_string());
        let file = write(folder.path(), name, &text);
        let open = async || {
            let named = ["openai:m", "ollama:m"].map(|name| Model::new(name, model.clone()));
            let models = named.into_iter().fold(Models::default(), Models::with_model);
            let runtime = Runtime::open(folder.path().join("runs.db")).await.unwrap().built_in_tools(models);
            let draft: Component = Blueprint::new().file(&file).build(&runtime, "draft").await.unwrap();
            runtime.tool(draft.tool()).tool(outbox.tool())
        };
        let mut agent: Agent =
            Agent::from_code(&open().await, "send('before');\nreturn draft({ topic: 'tea' }).draft;");
        let call = waiting(execute_agent(&mut agent).await);
        assert_eq!((call.kind, call.file.as_deref(), call.line), (WaitKind::Input, file.to_str(), Some(line)));

        write(folder.path(), name, &text.replace("draft", "other"));
        let mut agent: Agent = open().await.load(agent.id()).await.unwrap();
        agent.answer(call.id, "warm").await.unwrap();
        assert_eq!(execute_agent(&mut agent).await.unwrap(), Outcome::Completed(json!("Done")), "{name}");
        ["Be brief.", "warm tea"].iter().for_each(|part| mentions(model.requests()[0].text(), part));
        assert_eq!(outbox.sent(), ["before"]);
    }
}

#[tokio::test]
async fn an_oaf_file_declares_its_input_and_fails_at_its_own_line() {
    let folder = tempfile::tempdir().unwrap();
    let text = "workflow \"Greeting\" {\n state { name: string @required\n greeting: string }
        agent Greeter { instructions: \"Greet.\" inputs: [name] outputs: [greeting] }\n flow { start -> Greeter  Greeter -> end } }";
    let (file, runtime) = (write(folder.path(), "greet.oaf", text), Runtime::in_memory());
    let greet = Blueprint::new().file(&file).model(ScriptedModel::new(["Hello"]));
    let runtime = runtime.clone().tool(greet.build::<Value, Value>(&runtime, "greet").await.unwrap().tool());
    mentions(runtime.engine().tools().catalog().declarations(), "name: string");
    let plan = "\n\n\n\n\n\nreturn greet({ name: 'Ada' }).greeting;";
    assert_eq!(run(&runtime, plan).await, Outcome::Completed(json!("Hello")));
    let error = failure(run(&runtime, plan).await);
    assert_eq!((error.file.as_deref(), error.line), (file.to_str(), Some(4)));
    assert_eq!(error.stack.last().map(|frame| (frame.file.as_deref(), frame.line)), Some((None, 7)));
}

#[tokio::test]
async fn a_script_file_means_what_it_does_when_run_alone() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text, expected) in [
        ("a.js", "\u{feff}#!/usr/bin/env planscript\r\nreturn n + 1; // the end", json!(2)),
        ("a.js", "const result = typeof other === 'undefined' ? n : other;", json!(1)),
        ("a.js", "let result = 3; if (n) return; result = 4;", json!(3)),
        ("a.js", "await new Promise((wake) => setTimeout(wake, 1)); return n;", json!(1)),
        ("a.js", "return await (Promise.resolve(n));", json!(1)),
        ("a.js", "const f = () => double(n); // await\nreturn [f(), f()].includes(2);", json!(true)),
        ("a.TS", "const twice = <T>(x: T): T[] => [x, x]; return twice<number>(n);", json!([1, 1])),
    ] {
        let double = planscript::tool_fn("double", "", async |n: u32| Ok::<_, planscript::ToolError>(n * 2));
        let blueprint = Blueprint::new().file(write(folder.path(), name, text)).function(double);
        assert_eq!(result(blueprint, json!({ "n": 1 })).await.unwrap(), expected, "{text}");
    }
    let attempt =
        async |text| result(Blueprint::new().file(write(folder.path(), "b.js", text)), json!({})).await.unwrap_err();
    mentions(attempt("return n;").await, "`n` is missing");
    mentions(attempt("\n\nnull.x;").await, "on line 3 of");
    assert_eq!(attempt("\n}); (function () {").await.summary().line, Some(2));
}

#[tokio::test]
async fn a_script_file_keeps_its_own_way_of_calling_under_any_plan() {
    let (folder, outbox, runtime) = (tempfile::tempdir().unwrap(), Outbox::default(), Runtime::in_memory());
    for text in [
        "return ['a', 'b'].map(send).includes('sent ' + user);",
        "return (await Promise.all(['a', 'b'].map(send).map((sent) => sent.then(String)))).includes('sent ' + user);",
    ] {
        let file = Blueprint::new().file(write(folder.path(), "a.js", text)).function(outbox.tool());
        let file = file.input_schema(json!({ "type": "object", "properties": { "user": { "type": "string" } } }));
        let runtime = runtime.clone().tool(file.build::<Value, bool>(&runtime, "file").await.unwrap().tool());
        for plan in ["return [file({ user: 'b' })];", "return await Promise.all([file({ user: 'b' })]);"] {
            assert_eq!(run(&runtime, plan).await, Outcome::Completed(json!([true])), "{text} {plan}");
        }
    }
}

#[tokio::test]
async fn a_configuration_makes_files_into_tools() {
    let (folder, outbox) = (tempfile::tempdir().unwrap(), Outbox::default());
    write(folder.path(), "tell.js", "return send(sign({ who }));");
    write(folder.path(), "sign.njk", "{{ who }}!");
    let configure = async |text: &str| {
        let config = Config::load(write(folder.path(), "planscript.toml", text))?;
        Runtime::in_memory().tool(outbox.tool()).configure(&config).await
    };
    let text = "components.a = { file = 'tell.js', uses = ['sign'], description = 'Tells' }\ncomponents.sign.file = 'sign.njk'\n";
    let runtime = configure(text).await.unwrap();
    assert_eq!(run(&runtime, "return a({ who: 'b' });").await, Outcome::Completed(json!("sent b!")));
    for guard in ["tools.sign.needs_approval = true", "approval = [{ tool = 'sign', action = 'ask' }]"] {
        let runtime = configure(&format!("{text}{guard}")).await.unwrap();
        assert_eq!(waiting(Ok(run(&runtime, "a({ who: 'b' });").await)).tool.unwrap(), "sign");
    }
    for (text, problem) in [
        ("components.a = { file = 'tell.js', uses = ['a'] }", "circle"),
        ("components.a.file = 'gone.oaf'", "There is no file"),
        ("components.llm.file = 'tell.js'", "has that name"),
    ] {
        mentions(configure(text).await.err().unwrap(), problem);
    }
}

#[tokio::test]
async fn a_nested_file_retrieves_writes_and_sleeps() {
    let (folder, model) = (tempfile::tempdir().unwrap(), ScriptedModel::new(["30 days"]));
    std::fs::create_dir(folder.path().join("notes")).unwrap();
    write(folder.path(), "notes/returns.md", "Returns take a month.");
    let ask = "name: Ask\ndefault_model: m\nstart_state: a\nstates:
  a: { type: prompt, prompt: Returns?, rag: { directory: ./notes }, save_as: answer }";
    let keep =
        "files.write({ path: 'a.txt', text: ask().answer });\nawait new Promise((wake) => setTimeout(wake, 60000));";
    let runtime = Runtime::in_memory();
    let ask = Blueprint::new().model(Model::new("ollama:m", model.clone())).file(write(folder.path(), "ask.yaml", ask));
    let ask: Component = ask.build(&runtime, "ask").await.unwrap();
    let keep = Blueprint::new().component(&ask).file(write(folder.path(), "keep.js", keep));
    let keep: Component = keep.build(&runtime, "keep").await.unwrap();
    let call = waiting(execute_agent(&mut keep.call(&json!({})).with_id("r").agent().await.unwrap()).await);
    assert_eq!((call.kind, call.line), (WaitKind::Timer, Some(2)));
    mentions(model.requests()[0].text(), "Returns take a month.");
    assert_eq!(std::fs::read_to_string(folder.path().join("outputs/keep-r/a.txt")).unwrap(), "30 days");
}
