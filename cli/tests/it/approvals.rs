//! Decisions, answers and events, each from a process of its own.

use serde_json::json;

use crate::sandbox::{Ended, Sandbox};

#[test]
fn a_second_process_approves_what_the_first_left() {
    let sandbox = Sandbox::new();
    let run = sandbox.start("console.log('once'); return bank.pay({ amount: bank.double({ amount: 4 }) });", 3);
    let call = &run["waiting"][0];
    assert_eq!(
        [&call["kind"], &call["tool"], &call["args"]],
        [&json!("approval"), &json!("bank.pay"), &json!({ "amount": 8 })]
    );
    assert!(sandbox.paid().is_empty());

    let run = sandbox.json("approve r 2 --by ada --reason fine", 0);
    assert_eq!([&run["output"], &run["logs"]], [&json!(8), &json!(["once"])]);
    let decision = &sandbox.json("trace r", 0)["steps"][1]["decisions"][0];
    assert_eq!([&decision["by"], &decision["reason"]], ["ada", "fine"]);

    let late = sandbox.json("approve r", 1);
    assert_eq!([&late["status"], &late["error"]["name"]], ["completed", "NotWaiting"]);
    assert_eq!(sandbox.paid(), [8]);
}

#[test]
fn of_rival_approvals_one_wins() {
    let sandbox = Sandbox::new();
    sandbox.start("return bank.pay({ amount: 5 });", 3);
    let rivals: Vec<_> = (0..6).map(|_| sandbox.spawn("approve r 1 --json")).collect();
    let told = rivals.into_iter().map(Ended::of).filter(|ended| ended.stdout.contains("NotWaiting")).count();
    assert_eq!((told, sandbox.paid()), (5, vec![5]));
    assert_eq!(sandbox.json("show r", 0)["output"], 5);
}

#[test]
fn denials_and_edits() {
    let sandbox = Sandbox::new();
    sandbox.start(
        "try { bank.pay({ amount: 1 }); } catch (e) { return [e.name, e.message, bank.pay({ amount: 9 })]; }",
        3,
    );
    sandbox.json("deny r --reason late --by bo", 3);
    assert_eq!(sandbox.json(r#"approve r --args {"amount":"x"}"#, 1)["status"], "waiting");
    let run = sandbox.json(r#"approve r --args {"amount":3}"#, 0);
    assert_eq!(run["output"], json!(["ApprovalDenied", "bank.pay was denied by bo: late", 3]));
    assert_eq!(sandbox.paid(), [3]);
}

#[test]
fn yes_lasts_for_one_command() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.js", "bank.pay({ amount: 1 }); user.ask({ prompt: 'More?' }); bank.pay({ amount: 2 });");
    assert_eq!(sandbox.json("run plan.js --id r --yes", 3)["waiting"][0]["kind"], "input");
    assert_eq!(sandbox.json("answer r --text yes", 3)["waiting"][0]["kind"], "approval");
    assert_eq!(sandbox.paid(), [1]);
}

#[test]
fn answers_and_events() {
    let sandbox = Sandbox::new();
    sandbox.start("return [user.form({ prompt: 'How many?', schema: { type: 'number' } }), events.waitFor('go')];", 3);
    assert!(sandbox.text("answer r --value many").stderr.contains("--value is not JSON"));
    sandbox.json("answer r 1 --value -2", 3);
    assert_eq!(sandbox.json("send r go --value [1]", 0)["output"], json!([-2, [1]]));
}

#[test]
fn a_missing_tool_is_reported_before_the_run_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.start("bank.pay({ amount: 1 });", 3);
    sandbox.write("other.toml", "");
    let run = sandbox.json("approve r --config other.toml", 1);
    assert_eq!([&run["status"], &run["error"]["name"]], ["waiting", "ToolsChanged"]);
    sandbox.json("approve r", 0);
}

#[test]
fn a_person_is_told_what_waits_and_what_to_type() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.js", r"console.log('hello'); bank.pay({ amount: 1, note: 'a\u202eb\u200b' }); return 'done';");
    let Ended { code, stdout, stderr } = sandbox.text("run plan.js --id r --db other.db");
    assert_eq!((code, stdout.as_str()), (Some(3), "hello\n"));
    assert!(
        stderr.contains(r#""note":"a\u202eb\u200b""#) && stderr.contains("planscript approve r 1 --db other.db"),
        "{stderr}"
    );
    let Ended { code, stdout, stderr } = sandbox.text("approve r 1 --db other.db");
    assert_eq!((code, stdout.as_str(), stderr.as_str()), (Some(0), "done\n", ""));
}
