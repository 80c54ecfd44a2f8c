//! `init`, `list`, `check`, `compile`, `graph` and `generate`.

use serde_json::json;

use super::{FORMATS, MODEL, project};
use crate::sandbox::Sandbox;

#[test]
fn a_new_project_is_listed_checked_and_drawn_and_init_overwrites_nothing() {
    for (template, extension) in FORMATS {
        let (sandbox, file) = (project(template), format!("flows/hello-world.{extension}"));
        let listed = json!([{ "name": "hello-world", "file": file, "format": template, "title": "Hello world" }]);
        assert_eq!(sandbox.json("list", 0)["workflows"], listed);
        assert_eq!(sandbox.json("check hello-world", 0)["problems"], json!([]));
        assert_eq!(sandbox.json("check flows/hello-world.test.yaml", 0)["problems"], json!([]));
        assert!(sandbox.text("graph hello-world").stdout.starts_with("digraph workflow"));
        assert!(sandbox.text("graph hello-world --format mermaid").stdout.starts_with("flowchart"));
        assert!(sandbox.text("compile hello-world --definition").stdout.starts_with('{'));
        sandbox.json(&format!("compile hello-world -o ./{file}"), 1);
        sandbox.write(&file, "---\n{[");
        assert_eq!(sandbox.json(&format!("init -t {template}"), 0)["created"], json!([]));
        assert_eq!(sandbox.json("list", 0)["workflows"][0]["title"], json!(null));
    }
}

#[test]
fn the_compiled_script_runs_alone() {
    for (template, _) in FORMATS {
        let sandbox = project(template);
        sandbox.json("compile hello-world -o alone.js", 0);
        std::fs::remove_dir_all(sandbox.path("flows")).unwrap();
        sandbox.will_reply(&["Drip", "Wet"]);
        let mut run =
            sandbox.json(&format!("run alone.js --id r --input in.json {MODEL}"), 3 * i32::from(template == "yaml"));
        if template == "yaml" {
            run = sandbox.json("answer r --text rain", 0);
        }
        assert_eq!(run["output"]["title"], "Wet");
        assert!(sandbox.prompts()[0].contains("rain"));
    }
}

#[test]
fn every_problem_has_its_place_and_nothing_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.md", "{first}\n\n{second}\n\n<GenText as=\"a\" model=\"openai:m\" />\n");
    let problems = sandbox.json("check bad.md", 1)["problems"].take();
    assert_eq!([&problems[0]["line"], &problems[1]["line"]], [1, 3]);
    assert!(sandbox.text("check bad.md").stdout.contains("3 | {second}"));
    let run = sandbox.json("run bad.md", 1);
    assert_eq!(json!([run["status"], run["error"]["line"], run["problems"]]), json!(["failed", 1, problems]));
    assert!(sandbox.text("run nothing").stderr.contains("no workflow named nothing"));
}

#[test]
fn generate_saves_only_what_compiles() {
    let sandbox = Sandbox::new();
    let good = "name: Tea / Notes\nstart_state: a\nstates:\n  a: { type: prompt, prompt: Hi }\n";
    let with_server = good.replace("Hi", "Hi, mcp_servers: [s]") + "mcp_servers: { s: { command: ./none } }\n";
    let broken = good.replace("start_state: a", "start_state: nowhere");
    sandbox.will_reply(&["Router, then chain", &broken, &with_server, &format!("Here:\n```yaml\n{good}```\nEnjoy")]);
    let made = sandbox.json(&format!("generate tea {MODEL}"), 0);
    assert_eq!([&made["file"], &made["pattern"]], ["flows/tea-notes.yaml", "router"]);
    assert_eq!(sandbox.read("flows/tea-notes.yaml"), good);
    assert!(sandbox.prompts()[2].contains("was refused"));

    sandbox.json(&format!("generate tea -o flows/tea-notes.yaml {MODEL}"), 1);
    sandbox.will_reply(&["no"; 4]);
    sandbox.json(&format!("generate tea --pattern chain -o new.oaf {MODEL}"), 1);
    assert_eq!((sandbox.prompts().len(), sandbox.path("new.oaf").exists()), (8, false));
}
