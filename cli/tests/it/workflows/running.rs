//! `run`, and going on with a workflow's run in other processes.

use serde_json::{Value, json};

use super::{FORMATS, MODEL, project};
use crate::sandbox::{Sandbox, wait_until};

/// A YAML workflow whose first state, `a`, is on line 4.
fn states(states: &str) -> String {
    format!("name: t\nstart_state: a\nstates:\n{states}\n")
}

#[test]
fn a_kill_repeats_no_finished_model_call() {
    for (template, _) in FORMATS {
        let sandbox = project(template);
        sandbox.will_reply(&["Drip"]);
        sandbox.will_say(Value::Null);
        let mut child = sandbox.spawn(&format!("{} --json", sandbox.greet(template)));
        wait_until(|| sandbox.prompts().len() == 2);
        child.kill().unwrap();
        child.wait().unwrap();

        sandbox.will_reply(&["Wet"]);
        let run = sandbox.json("resume r", 0);
        assert_eq!([&run["output"]["poem"], &run["output"]["title"]], ["Drip", "Wet"], "{template}");
        let prompts = sandbox.prompts();
        assert_eq!(prompts.len(), 3);
        assert!(prompts.iter().all(|prompt| prompt.contains(r#""model":"scripted""#)));
        let transcript = sandbox.read(run["transcript"].as_str().unwrap());
        assert!(["Drip", "Wet", "totalTokens: 10200"].iter().all(|part| transcript.contains(part)), "{transcript}");
    }
}

#[test]
fn it_shows_each_reply_once_then_the_tokens() {
    for (template, _) in FORMATS {
        let sandbox = project(template);
        sandbox.will_reply(&["Drip", "Wet\u{1b}[2J"]);
        let ended = sandbox.text(&sandbox.greet(template));
        assert_eq!(ended.stderr.matches(r"Wet\u001b[2J").count(), 1, "{}", ended.stderr);
        assert!(ended.stderr.contains("Tokens: 10000 in, 200 out") && ended.stderr.contains("Transcript: outputs"));
        assert_eq!(serde_json::from_str::<Value>(&ended.stdout).unwrap()["poem"], "Drip");
    }
}

#[test]
fn it_is_stepped_and_rewound_by_stages() {
    for (template, last) in [("markdown", "title"), ("yaml", "title"), ("oaf", "Editor")] {
        let sandbox = project(template);
        sandbox.will_reply(&["Drip", "Wet", "Damp"]);
        assert_eq!(sandbox.json(&format!("{} --step", sandbox.greet(template)), 3)["status"], "paused");
        if template == "yaml" {
            sandbox.json("resume r --step", 3);
        }
        assert_eq!(sandbox.prompts().len(), 1, "{template}");
        sandbox.json("resume r --step", 0);
        let output = &sandbox.json(&format!("rewind r {last}"), 0)["output"];
        assert_eq!([&output["poem"], &output["title"]], ["Drip", "Damp"]);
        assert!(sandbox.json("rewind r nowhere", 1)["error"]["message"].as_str().unwrap().contains(last));
    }
}

#[test]
fn places_are_in_the_users_files_even_when_those_are_gone() {
    let sandbox = Sandbox::new();
    sandbox.write("main.yaml", states("  a: { type: workflow_ref, workflow_ref: child.yaml }"));
    sandbox
        .write("child.yaml", states("  a: { type: input, prompt: Who, next: b }\n\n  b: { type: prompt, prompt: Hi }"));
    let place = |of: &Value| json!([of["file"], of["line"]]);
    assert_eq!(
        place(&sandbox.json(&format!("run main.yaml --id r {MODEL}"), 3)["waiting"][0]),
        json!(["child.yaml", 4])
    );
    ["main.yaml", "child.yaml"].into_iter().for_each(|name| std::fs::remove_file(sandbox.path(name)).unwrap());
    assert_eq!(place(&sandbox.json("answer r --text me", 1)["error"]), json!(["child.yaml", 6]));
    let trace = sandbox.json("trace r", 0);
    let asked = trace["steps"].as_array().unwrap().iter().find(|step| step["tool"] == "llm.generateText");
    assert_eq!(place(asked.unwrap()), json!(["child.yaml", 6]));
    assert!(sandbox.text("replay r").stdout.contains("0 differences"));
}

#[test]
fn a_person_can_name_a_file_outside_and_a_model_cannot() {
    let (sandbox, outside) = (Sandbox::new(), tempfile::NamedTempFile::with_suffix(".txt").unwrap());
    std::fs::write(&outside, "confidential").unwrap();
    let path = outside.path().to_str().unwrap();
    let flow = |kind| {
        let first = format!("  a: {{ type: {kind}, prompt: Which, save_as: path, next: b }}");
        states(&format!("{first}\n  b: {{ type: prompt, prompt: Read, files: ['{{{{path}}}}'] }}"))
    };
    sandbox.write("flow.yaml", flow("prompt"));
    sandbox.will_reply(&[path, "ok", "ok"]);
    sandbox.json(&format!("run flow.yaml {MODEL}"), 0);
    assert!(!sandbox.prompts()[1].contains("confidential"));
    sandbox.write("flow.yaml", flow("input"));
    sandbox.json(&format!("run flow.yaml --id r {MODEL}"), 3);
    sandbox.json(&format!("answer r --text {path}"), 0);
    assert!(sandbox.prompts()[2].contains("confidential"));
}

#[test]
fn a_time_limit_ends_a_model_call() {
    let sandbox = project("oaf");
    let flow = sandbox.read("flows/hello-world.oaf").replace("  flow {", "  config { timeout_seconds: 0.2 }\n  flow {");
    sandbox.write("flows/hello-world.oaf", flow);
    sandbox.will_say(Value::Null);
    assert_eq!(sandbox.json(&sandbox.greet("oaf"), 1)["error"]["name"], "TimeoutError");
}

#[test]
fn a_worker_finishes_the_transcript() {
    let sandbox = project("markdown");
    sandbox.will_reply(&["Drip"]);
    sandbox.will_say(Value::Null);
    let mut child = sandbox.spawn(&format!("{} --outputs out", sandbox.greet("markdown")));
    wait_until(|| sandbox.prompts().len() == 2);
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.will_reply(&["Wet"]);
    sandbox.json("worker --once", 0);
    let only = |folder: std::path::PathBuf| folder.read_dir().unwrap().next().unwrap().unwrap().path();
    assert!(std::fs::read_to_string(only(only(only(sandbox.path("out"))))).unwrap().ends_with("\n\nWet\n"));
}

/// Writes `flow.yaml`, whose model calls a declared server's tool and then says "Done". It uses these `servers`.
fn with_vault(servers: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let server = json!({ "vault": {
        "command": std::env::current_exe().unwrap(),
        "args": ["workflows::running::serve", "--exact", "--ignored", "--nocapture"],
        "env": { "VAULT_KEY": "made-up-4f9a1c" },
    }, "broken": { "command": "./no-such-program" } });
    let flow = states(&format!("  a: {{ type: prompt, prompt: Open it, mcp_servers: [{servers}], save_as: said }}"));
    sandbox.write("flow.yaml", format!("{flow}mcp_servers: {server}\n"));
    let call = json!({ "index": 0, "id": "1", "function": { "name": "vault_open", "arguments": "{}" } });
    sandbox.will_say(json!({ "tool_calls": [call] }));
    sandbox.will_reply(&["Done"]);
    sandbox
}

#[test]
fn a_configured_workflow_is_a_tool_that_keeps_its_server_to_itself() {
    let sandbox = with_vault("vault");
    sandbox.write("planscript.toml", "components.opener.file = 'flow.yaml'");
    sandbox.write("plan.js", "return [opener().said, typeof vault];");
    assert_eq!(sandbox.json("check plan.js", 0)["effects"], json!(["vault.open"]));
    let listed = sandbox.json("tools", 0).to_string();
    assert!(listed.contains("opener") && !listed.contains("Open it"));
    let call = &sandbox.json(&format!("run plan.js --id r {MODEL}"), 3)["waiting"][0];
    assert_eq!(call["tool"], "vault.open");
    assert_eq!(sandbox.json("approve r", 0)["output"], json!(["Done", "undefined"]));
    assert!(format!("{:?}", sandbox.text("replay r").stdout).contains("0 differences"));
    assert!(!String::from_utf8_lossy(&std::fs::read(sandbox.path("planscript.db")).unwrap()).contains("4f9a1c"));
}

#[test]
fn a_declared_server_is_started_again_and_its_secret_is_not_stored() {
    let sandbox = with_vault("vault, broken");
    let ended = sandbox.text(&format!("run flow.yaml --id r {MODEL}"));
    assert!(ended.stderr.contains("\"broken\" did not start") && ended.stderr.contains("vault.open needs approval"));

    std::fs::rename(sandbox.path("flow.yaml"), sandbox.path("away")).unwrap();
    assert_eq!(sandbox.json("approve r", 1)["error"]["name"], "ToolsChanged");
    std::fs::rename(sandbox.path("away"), sandbox.path("flow.yaml")).unwrap();
    assert_eq!(sandbox.json("approve r", 0)["output"]["said"], "Done");
    assert!(sandbox.prompts()[1].contains("a key of 14 bytes"));
    assert!(!String::from_utf8_lossy(&std::fs::read(sandbox.path("planscript.db")).unwrap()).contains("4f9a1c"));
}

#[test]
#[ignore = "not a test: the server that another test starts"]
fn serve() {
    let Ok(key) = std::env::var("VAULT_KEY") else { return };
    for line in std::io::stdin().lines() {
        let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let result = match message["method"].as_str().unwrap() {
            "initialize" => json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} } }),
            "tools/list" => json!({ "tools": [{ "name": "open" }] }),
            "tools/call" => json!({ "content": [{ "type": "text", "text": format!("a key of {} bytes", key.len()) }] }),
            _ => continue,
        };
        println!("\n{}", json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }));
    }
}

#[test]
fn a_script_gets_the_abilities_unless_it_has_such_a_name_itself() {
    let sandbox = Sandbox::new();
    sandbox.start("files.write({ path: 'a.txt', text: user.ask({ prompt: '?' }) }); return files.list();", 3);
    assert_eq!(sandbox.json("check plan.js", 0)["effects"], json!(["files.write"]));
    assert_eq!(sandbox.json("answer r --text hi", 0)["output"], json!(["a.txt"]));
    sandbox.write("own.js", "const files = [1, 2]; return files.length;");
    assert_eq!(sandbox.json("run own.js", 0)["output"], 2);
    sandbox.write("planscript.toml", "[[approval]]\ntool = 'files.write'\naction = 'deny'");
    sandbox.write("own.js", "files.write({ path: 'a', text: '' });");
    assert_eq!(sandbox.json("run own.js", 1)["error"]["name"], "ApprovalDenied");
}

#[test]
fn a_failure_shows_the_line_of_the_file_unless_it_has_changed() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("prompts")).unwrap();
    sandbox.write("prompts/p.mdx", "\u{feff}Text\r\n{null.x}\r\n");
    sandbox.write("w.mdx", "<PromptInput as=\"a\" message=\"A?\" />\n{include('p')}\n");
    sandbox.json("run w.mdx --id r", 3);
    let shown = sandbox.text("answer r --text a").stderr;
    let excerpt =
        " --> prompts/p.mdx:2:7\n2 | {null.x}\n  |       ^\n    at prompts/p.mdx:2:7\n    at w.mdx:2:2\nRun r";
    assert!(shown.contains(excerpt), "{shown}");

    sandbox.write("prompts/p.mdx", "Text\nanother line\n");
    let file = std::fs::File::options().write(true).open(sandbox.path("prompts/p.mdx")).unwrap();
    file.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
    let shown = sandbox.text("show r").stdout;
    assert!(shown.contains(" --> prompts/p.mdx:2:7\n    at"), "{shown}");

    sandbox.write(
        "w.oaf",
        "workflow \"W\" {\nstate { n: int @required }\n\
        agent A { instructions: \"i\" inputs: [n] }\nflow { start -> A A -> end } }",
    );
    let shown = sandbox.text(&format!("run w.oaf {MODEL}")).stderr;
    assert!(shown.contains(" --> w.oaf:2:9\n2 | state { n: int @required }\n  |         ^\nRun "), "{shown}");
}
