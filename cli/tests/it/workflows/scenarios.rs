//! `test`.

use serde_json::{Value, json};

use super::{FORMATS, MODEL, project};
use crate::sandbox::Sandbox;

#[test]
fn a_recording_replays_with_no_model_until_a_prompt_changes() {
    for (template, extension) in FORMATS {
        let (sandbox, file) = (project(template), format!("flows/hello-world.{extension}"));
        sandbox.write(&file, sandbox.read(&file).replace("{{topic}}", "{{topic}} in {{run_directory}}"));
        sandbox.json("test hello-world --replay", 1);
        sandbox.will_reply(&["Drip\ndrop", "Wet"]);
        sandbox.json(&format!("test hello-world --record {MODEL}"), 0);
        sandbox.json(&format!("test hello-world --record {MODEL}"), 1);
        let asked = sandbox.prompts().len();
        assert_eq!(sandbox.json("test flows/hello-world.test.yaml --replay", 0)["summary"]["successRate"], 100.0);

        sandbox.write(&file, sandbox.read(&file).replace("four lines", "five lines"));
        let report = sandbox.json("test hello-world --replay", 1);
        assert!(report["tests"][0]["error"].as_str().unwrap().contains("no reply is recorded"));
        assert_eq!(sandbox.prompts().len(), asked);
        assert!(!sandbox.path("planscript.db").exists() && sandbox.path("outputs").read_dir().unwrap().count() == 0);
    }
}

#[test]
fn answers_go_to_their_states_and_others_are_empty() {
    let sandbox = Sandbox::new();
    let states = "  a: { type: input, prompt: Age, save_as: age, next: b }
  b: { type: input, prompt: Town, save_as: town, default_value: Oslo }
  c: { type: transition, next: end }";
    sandbox.write("flow.yaml", format!("name: t\nstart_state: a\nstates:\n{states}\n"));
    let assertions = [
        ("type: equals, target: age, value: 42", true),
        ("type: equals, target: town, value: oslo", false),
        ("type: contains, target: town, value: OSL, case_sensitive: false", true),
        ("type: contains, target: town, value: 'O.lo'", false),
        ("type: contains, target: town, value: 'O.lo', regex: true", true),
        ("type: not_contains, target: age, value: '\\d', regex: true", false),
        ("type: not_contains, target: missing, value: x", false),
        ("type: regex, target: town, value: '(?<=O)s'", true),
        ("type: state_reached, value: b", true),
        ("type: state_reached, value: c", false),
    ];
    let list: String = assertions.iter().map(|(text, _)| format!("      - {{ {text} }}\r\n")).collect();
    let scenario = "  - name: a *b*\r\n    inputs: [{ state: a, value: 42 }]\r\n    assertions:\r\n";
    sandbox.write("t.yaml", format!("\u{feff}workflow: flow.yaml\r\ntest_scenarios:\r\n{scenario}{list}"));
    sandbox.text("test t.yaml --format json -o report.json");
    let report: Value = serde_json::from_str(&sandbox.read("report.json")).unwrap();
    let passed: Vec<_> = report["tests"][0]["assertions"].as_array().unwrap().iter().map(|it| &it["passed"]).collect();
    assert_eq!(json!(passed), json!(assertions.map(|(_, passes)| passes)));
    assert!(sandbox.text("test t.yaml").stdout.contains("✗ town equals \"oslo\", but it is \"Oslo\""));
    assert!(sandbox.text("test t.yaml --format markdown").stdout.contains("## a \\*b\\*: **failed**"));

    sandbox.write("t.yaml", sandbox.read("t.yaml").replace("type: regex", "type: regexp"));
    assert!(sandbox.text("check t.yaml").stderr.contains("test_scenarios[0].assertions[7].type"));
}

#[test]
fn a_script_is_tested_too_and_approves_nothing_by_itself() {
    let sandbox = Sandbox::new();
    sandbox
        .write("pay.js", "return { paid: [bank.pay({ amount: base + Number(user.ask({ prompt: 'The tip?' })) })] };");
    let scenario = json!({
        "name": "tips",
        "variables": { "base": 10 },
        "inputs": [{ "prompt": "tip", "value": 2 }],
        "assertions": [{ "type": "equals", "target": "paid.0", "value": 12 }],
    });
    sandbox.write("pay.test.yaml", json!({ "script": "pay.js", "test_scenarios": [scenario] }).to_string());
    assert_eq!(sandbox.json("test pay.js", 1)["tests"][0]["error"], "bank.pay needs approval; pass --yes");
    sandbox.json("test pay.js --yes", 0);
    assert_eq!(sandbox.paid(), [12]);
}
