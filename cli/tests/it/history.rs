//! Looking at stored runs, and looking after them.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const PLAN: &str = "const twice = bank.double({ amount: 2 });\nreturn bank.pay({ amount: twice });";

fn ids(page: &Value) -> Vec<&str> {
    page["runs"].as_array().unwrap().iter().map(|run| run["id"].as_str().unwrap()).collect()
}

#[test]
fn looking_starts_no_server() {
    let sandbox = Sandbox::new();
    sandbox.start(PLAN, 3);
    sandbox.write("planscript.toml", "servers.bank.command = './no-such-program'");
    for (words, part) in [
        ("show r --variables", "twice = 4"),
        ("runs", "waiting"),
        ("trace r", "bank.double {\"amount\":2}"),
        ("replay r", "0 differences"),
        ("export r", "journal"),
        ("cancel r --reason enough", "cancelled"),
        ("delete r", "Deleted 1 run"),
    ] {
        let ended = sandbox.text(words);
        assert!(ended.code == Some(0) && ended.stdout.contains(part), "{words}: {}{}", ended.stdout, ended.stderr);
    }
}

#[test]
fn a_fork_takes_a_changed_result_and_asks_again() {
    let sandbox = Sandbox::new();
    sandbox.start(PLAN, 3);
    sandbox.json("approve r", 0);
    assert_eq!(sandbox.json("fork r 1 --value 7 --id f", 3)["waiting"][0]["args"], json!({ "amount": 7 }));
    assert_eq!(sandbox.json("approve f", 0)["output"], 7);
    assert_eq!(sandbox.json("show r", 0)["output"], 4);
}

#[test]
fn a_run_moves_to_another_database() {
    let sandbox = Sandbox::new();
    sandbox.start(PLAN, 3);
    sandbox.json("export r run.json", 0);
    sandbox.json("export r plan.js", 1);
    assert_eq!(std::fs::read_to_string(sandbox.path("plan.js")).unwrap(), PLAN);
    sandbox.json("import run.json --db other.db", 0);
    assert_eq!(sandbox.json("approve r --db other.db", 0)["output"], 4);
}

#[test]
fn one_step_at_a_time() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.js", "for (const amount of [1, 2, 3]) bank.pay({ amount });");
    assert_eq!(sandbox.json("run plan.js --id r --yes --step", 3)["status"], "paused");
    sandbox.json("resume r --yes --step", 3);
    assert_eq!(sandbox.paid(), [1, 2]);
}

#[test]
fn lists_filter_and_page_and_only_ended_runs_are_removed() {
    let sandbox = Sandbox::new();
    sandbox.start(PLAN, 3);
    for id in ["x1", "x2"] {
        sandbox.json(&format!("run plan.js --yes --id {id}"), 0);
    }
    assert_eq!(ids(&sandbox.json("runs --status Waiting --since 1d", 0)), ["r"]);
    let first = sandbox.json("runs --search x --limit 1", 0);
    assert_eq!(ids(&first), ["x2"]);
    assert_eq!(ids(&sandbox.json(&format!("runs --search x --before {}", first["next"]), 0)), ["x1"]);

    sandbox.json("delete x1 r", 1);
    assert_eq!(sandbox.json("prune --older-than 1h", 0)["deleted"], 0);
    assert_eq!(sandbox.json("prune --older-than 0s", 0)["deleted"], 2);
    assert_eq!(sandbox.json("delete r --force", 0)["deleted"], 1);
}
