//! Processes that are killed, stopped or joined by others.

use std::process::Child;

use serde_json::json;

use crate::sandbox::{Ended, Sandbox, wait_until};

/// A run whose second effect has reached the server and has no answer yet.
fn in_mid_effect() -> (Sandbox, Child) {
    let sandbox = Sandbox::new();
    sandbox.write("plan.js", "return [bank.pay({ amount: 1 }), bank.slowPay({ amount: 2 }), bank.pay({ amount: 3 })];");
    let child = sandbox.spawn("run plan.js --id r --yes --json");
    wait_until(|| sandbox.paid().len() == 2);
    (sandbox, child)
}

#[test]
fn a_kill_leaves_the_effect_in_doubt_and_repeats_nothing() {
    let (sandbox, mut child) = in_mid_effect();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(sandbox.json("show r", 0)["status"], "running");
    assert_eq!(sandbox.json("resume r --yes", 3)["waiting"][0]["kind"], "in_doubt");
    assert_eq!(sandbox.json("answer r --value 2 --yes", 0)["output"], json!([1, 2, 3]));
    assert_eq!(sandbox.paid(), [1, 2, 3]);
}

#[test]
fn a_live_run_is_not_taken_over() {
    let (sandbox, child) = in_mid_effect();
    let refused = sandbox.json("resume r --yes", 1);
    assert_eq!([&refused["status"], &refused["error"]["name"]], ["running", "Busy"]);
    sandbox.let_slow_calls_answer();
    assert_eq!((Ended::of(child).code, sandbox.paid()), (Some(0), vec![1, 2, 3]));
}

#[test]
fn a_live_run_can_be_paused_from_outside() {
    let (sandbox, child) = in_mid_effect();
    sandbox.json("pause r", 0);
    sandbox.let_slow_calls_answer();
    assert_eq!((Ended::of(child).code, sandbox.paid()), (Some(3), vec![1, 2]));
    assert_eq!(sandbox.json("resume r --yes", 0)["output"], json!([1, 2, 3]));
}

#[cfg(unix)]
#[test]
fn ctrl_c_lets_the_effect_finish_and_a_worker_does_the_rest() {
    use std::io::{BufRead, BufReader};

    let (sandbox, mut child) = in_mid_effect();
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::INT).unwrap();
    let notice = BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(notice.starts_with("Stopping"), "{notice}");
    sandbox.let_slow_calls_answer();
    assert_eq!((Ended::of(child).code, sandbox.paid()), (Some(130), vec![1, 2]));
    assert_eq!(sandbox.json("worker --once --yes", 0), json!({ "advances": 1, "errors": 0 }));
    assert_eq!((&sandbox.json("show r", 0)["output"], sandbox.paid()), (&json!([1, 2, 3]), vec![1, 2, 3]));
}

#[test]
fn processes_share_a_new_database() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.js", "return bank.double({ amount: 21 });");
    let children: Vec<_> = (0..6).map(|_| sandbox.spawn("run plan.js")).collect();
    assert!(children.into_iter().all(|child| Ended::of(child).stdout == "42\n"));
    assert_eq!(sandbox.json("runs --status completed", 0)["runs"].as_array().unwrap().len(), 6);
}
