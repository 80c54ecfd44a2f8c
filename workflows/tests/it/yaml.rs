//! YAML workflows.

use planscript_workflows::{Memory, read_yaml};
use serde_json::json;

use crate::support::{compile, compile_with, refused, refused_with, run, run_alone};

/// The states start on line 4.
fn file(states: &str, rest: &str) -> String {
    format!(
        "name: W\nstart_state: a\nstates:\n{}{rest}",
        states.lines().map(|line| format!("  {line}\n")).collect::<String>()
    )
}

#[test]
fn variables_are_filled_in_one_pass() {
    let variables = "variables: { x: '{{y}}', y: own, n: { value: 3.0 }, none: '', f: { file: f.txt } }";
    let text = file(
        "a: { type: prompt, prompt: '{{x}}|{{y}}|{{n}}|{{none}}|{{f}}|{{ x }}|{{odd}}|{{run_directory}}', save_as: y }",
        variables,
    );
    let workflow = compile_with("dir/w.yml", &text, &Memory::default().file("dir/f.txt", " $& \n"));
    let done = run(&workflow, json!({ "y": [1], "user": "u" }), json!([" reply\n"]));
    assert_eq!(
        done.args("llm.step"),
        [&json!({ "model": "ollama:gemma3:4b", "prompt": "{{y}}|[1]|3|| $& \n|{{ x }}|{{odd}}|/runs/1" })]
    );
    assert_eq!((&done.output()["y"], &done.output()["user"]), (&json!(" reply\n"), &json!("u")));
    assert_eq!(run_alone(&workflow, json!({ "odd": "given" }), json!([""])).output()["odd"], "given");
}

#[test]
fn steps_inherit_and_the_model_picks_the_next_state() {
    let states = "a:
  type: prompt
  model: m
  options: { system: S, temperature: 1, num_predict: -1, format: json, think: false, raw: true,
    options: { temperature: 0, top_k: 4, num_ctx: 9 } }
  steps:
    - { prompt: one, save_as: x }
    - { prompt: 'two {{x}}', model: n, options: {} }
  next_options: [{ state: end, description: Stop }, { state: b, description: Ask }]
b: { type: input, prompt: Name?, default_value: '{{x}}!', save_as: name }";
    let workflow = compile("w.yaml", &file(states, ""));
    assert!(workflow.warnings[0].message.contains("raw") && workflow.warnings.len() == 1);
    assert_eq!(workflow.models, ["ollama:m", "ollama:n"]);
    let done = run(&workflow, json!({}), json!(["X", "é😀".repeat(300), "Number 2.", "  "]));
    let requests = done.args("llm.step");
    assert_eq!(
        requests[0],
        &json!({
            "model": "ollama:m", "system": "S", "temperature": 0, "format": "json", "topK": 4, "prompt": "one",
            "ollama": { "think": false, "num_ctx": 9 },
        })
    );
    assert_eq!(requests[1], &json!({ "model": "ollama:n", "prompt": "two X" }));
    assert!(requests[2]["prompt"].as_str().unwrap().contains(&format!("\n{}\n", "é😀".repeat(250))));
    assert_eq!(done.field("workflow.start", "name"), json!(["a", "a_step_1", "b"]));
    assert_eq!(
        (done.field("user.ask", "prompt"), &done.output()["name"]),
        (json!(["Name? (default: X!)"]), &json!("X!"))
    );

    for answer in [json!("none"), json!("0"), json!("3"), json!({ "fail": "down" })] {
        let done = run(&workflow, json!({}), json!(["", "", answer]));
        assert!(done.output.is_ok() && done.logs[0].contains("the first"));
    }
}

#[test]
fn failures_go_to_a_handler_once() {
    let states = "a: { type: prompt, steps: [{ prompt: p, save_as: x }, { prompt: q, save_as: y }] }\nsorry: { type: prompt, prompt: s }";
    let (workflow, down) = (compile("w.yaml", &file(states, "on_error: sorry")), json!({ "fail": "down" }));
    assert_eq!(
        run(&workflow, json!({}), json!(["X", down, ""])).output(),
        &json!({ "run_directory": "/runs/1", "x": "X" })
    );
    assert_eq!(run(&workflow, json!({}), json!([down, down])).error(), ("down", 5));
    assert!(run(&compile("w.yaml", &file(states, "on_error: end")), json!({}), json!([down])).output.is_ok());
}

#[test]
fn a_referenced_file_runs_on_the_same_variables() {
    let child = file(
        "a: { type: prompt, prompt: '{{x}} {{y}}', save_as: z }",
        "variables: { x: child, y: child }\ndefault_model: c",
    );
    let text = file(
        "a: { type: workflow_ref, workflow_ref: sub/c.yaml, next: b }\nb: { type: prompt, prompt: '{{z}}' }",
        "variables: { x: parent }",
    );
    let workflow = compile_with("w.yaml", &text, &Memory::default().file("sub/c.yaml", child));
    let done = run(&workflow, json!({}), json!(["Z", ""]));
    assert_eq!(done.field("llm.step", "prompt"), json!(["parent child", "Z"]));
    assert_eq!(done.field("llm.step", "model"), json!(["ollama:c", "ollama:c"]));
    assert_eq!(done.field("workflow.start", "name"), json!(["a", "a_ref_a", "b"]));
    let (_, place) = run(&workflow, json!({}), json!([{ "fail": "down" }])).output.unwrap_err();
    assert_eq!(place.map(|place| (place.file, place.line)), Some((Some("sub/c.yaml".into()), 4)));

    let back = Memory::default().file("sub/c.yaml", file("a: { type: workflow_ref, workflow_ref: ../w.yaml }", ""));
    refused_with("w.yaml", &text, &back, &[(4, "circular")]);
}

#[test]
fn attachments_come_before_retrieved_context() {
    let state = "a: { type: prompt, prompt: P, files: ['{{d}}/a.md', b.png, gone.txt], use_rag: docs }";
    let workflow = compile("w.yaml", &file(state, "variables: { d: in }\nrag: { docs: { directory: kb, top_k: 2 } }"));
    assert_eq!(workflow.paths, ["in/a.md", "b.png", "gone.txt", "kb"]);
    let replies = json!([{ "name": "a.md", "text": "A" }, { "image": "data:x" }, { "fail": "missing" }, { "prompt": "all", "warnings": [] }, ""]);
    let done = run(&workflow, json!({}), replies);
    let query = "P\n\n--- Start of the file a.md ---\nA\n--- End of the file a.md ---";
    let search = json!({ "folder": "kb", "model": "ollama:embeddinggemma", "chunkSize": 1000, "topK": 2, "beside": ".", "query": query });
    assert_eq!(done.args("retrieval.search"), [&search]);
    assert_eq!(
        (done.field("llm.step", "prompt"), done.field("llm.step", "images")),
        (json!(["all"]), json!([["data:x"]]))
    );
    assert!(done.logs[0].contains("gone.txt"));
}

#[test]
fn listed_servers_are_offered() {
    let servers = "mcp_servers: { shop: { command: s, env: { N: 1 } }, files: { type: npx, package: p, args: [x] }, idle: { command: i } }";
    let workflow = compile(
        "w.yaml",
        &file("a: { type: prompt, prompt: P, save_as: x, mcp_servers: [shop, files, filesystem] }", servers),
    );
    let expected = json!([
        { "namespace": "shop", "config": { "command": "s", "args": [], "env": { "N": "1" } } },
        { "namespace": "mcp_files", "config": { "command": "npx", "args": ["-y", "p", "x"] } },
    ]);
    assert_eq!(json!(workflow.servers), expected);
    let write = |path: &str| {
        run(&workflow, json!({}), json!([{ "call": "write_file", "args": { "path": path, "content": "c" } }]))
    };
    let done = write("/runs/1/a.txt");
    assert_eq!(done.field("llm.step", "tools"), json!([["shop.find", "list_files", "read_file", "write_file"]]));
    assert_eq!(done.args("files.write"), [&json!({ "path": "a.txt", "text": "c" })]);
    assert!(write("../a.txt").args("files.write").is_empty());
}

#[test]
fn every_problem_is_reported() {
    refused("w.yaml", "description: d", &[(1, "`name`"), (1, "`start_state`"), (1, "`states`")]);
    refused("w.yaml", "test_scenarios: []", &[(1, "test file")]);
    refused("w.yaml", "name: a\nname: [b", &[(2, "Invalid YAML")]);
    let cases = [
        ("end: { type: transition, next: a }", "reserved"),
        ("b: { prompt: p }", "`type` is missing"),
        ("b: { type: choice }", "\"choice\""),
        ("b: { type: transition }", "`next` is missing"),
        ("b: { type: input, prompt: p, on_error: gone }", "State \"b\": `on_error` names \"gone\""),
        ("b: { type: input, prompt_file: p.md }", "`prompt` is missing"),
        ("b: { type: input, prompt: p, rag: { directory: d } }", "cannot have `rag`"),
        ("b: { type: prompt, prompt_file: gone.md }", "no file gone.md"),
        ("b: { type: prompt, steps: [{ prompt: p }] }", "at least two"),
        ("b: { type: prompt, save_as: x, steps: [{ prompt: p }, { prompt: q }] }", "beside `steps`"),
        ("b: { type: prompt, steps: [{ prompt: p }, { save_as: x }] }", "step 2: `prompt`"),
        ("b: { type: prompt, prompt: p, next_options: [{ state: a, description: d }] }", "at least two"),
        (
            "b: { type: prompt, prompt: p, next_options: [{ state: a, description: d }, { state: a, description: '' }] }",
            "is empty",
        ),
        ("b: { type: prompt, prompt: p, use_rag: gone }", "\"gone\""),
        ("b: { type: prompt, prompt: p, rag: { directory: d, top_k: 0 } }", "above 0, not 0"),
        ("b: { type: prompt, prompt: p, mcp_servers: [gone] }", "\"gone\""),
    ];
    for (state, message) in cases {
        refused(
            "w.yaml",
            &file(&format!("a: {{ type: transition, next: nowhere }}\n{state}"), ""),
            &[(4, "\"nowhere\""), (5, message)],
        );
    }
    let rest = "variables:\n  9x: a\n  n: 3\n  both: { value: 1, file: f }\nmcp_servers:\n  s: { type: npx }";
    refused(
        "w.yaml",
        &file("a: { type: transition, next: end }", rest),
        &[(6, "\"9x\""), (7, "{value: 3}"), (8, "exactly one"), (10, "`package`")],
    );
}

#[test]
fn documents_are_yaml_1_2() {
    let text = "base: &b { x: no, y: 0x10 }\nmerged: { <<: *b, y: '1', z: ~ }\nbig: 12345678901234567890\nword: !!str 1e3\nn: 1e3";
    let expected = json!({ "base": { "x": "no", "y": 16 }, "merged": { "y": "1", "z": null, "x": "no" }, "big": "12345678901234567890", "word": "1e3", "n": 1000 });
    assert_eq!(read_yaml("t.yaml", text).unwrap(), expected);
    assert_eq!(
        read_yaml("t.yaml", "é: 1\né: 2").unwrap_err().to_string(),
        "line 2, column 1: The key \"é\" is repeated"
    );
}

#[test]
fn a_namespace_of_tools_is_no_input() {
    let workflow = compile("w.yaml", &file("a: { type: transition, next: end }", "variables: { shop: Tidepool }"));
    assert_eq!(run_alone(&workflow, json!({}), json!([])).output()["shop"], "Tidepool");
}
