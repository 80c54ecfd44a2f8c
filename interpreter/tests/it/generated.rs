//! Generated programs give the same logs as on Node, and the same however often they are stopped and reloaded.
//! `PROGRAMS=n` tries more of them.

use std::io::Write;
use std::process::{Command, Stdio};

use planscript_interpreter::Stop;

use crate::generator::Generator;
use crate::host::{Pace, run, setup};

fn programs(usual: u64, depth: u32) -> Vec<String> {
    let count = std::env::var("PROGRAMS").map_or(usual, |count| count.parse().unwrap());
    (0..count).map(|seed| Generator::program(seed, depth)).collect()
}

#[test]
fn reloading_at_every_step_changes_nothing() {
    for program in programs(6, 3) {
        assert!(run(setup(), &program, Pace::Unbroken) == run(setup(), &program, Pace::Reloading), "{program}");
    }
}

#[test]
fn node_logs_the_same() {
    let mut command = Command::new("node");
    command
        .args(["--input-type=module", "-e", include_str!("oracle.mjs")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let Ok(mut node) = command.spawn() else {
        return writeln!(std::io::stderr(), "skipped the comparison with Node, which is not installed").unwrap();
    };
    let programs = programs(200, 4);
    node.stdin.take().unwrap().write_all(&serde_json::to_vec(&programs).unwrap()).unwrap();
    let expected: Vec<Vec<String>> = serde_json::from_slice(&node.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(expected.len(), programs.len());
    for (program, expected) in programs.iter().zip(expected) {
        let transcript = run(setup(), program, Pace::Unbroken);
        let same = transcript.logs.iter().zip(&expected).take_while(|(ours, theirs)| ours == theirs).count();
        let around = |logs: &[String]| logs.iter().skip(same.saturating_sub(2)).take(5).cloned().collect::<Vec<_>>();
        assert_eq!(around(&transcript.logs), around(&expected), "{:?}\n{program}", transcript.ending);
        assert_eq!(transcript.ending, Stop::Completed("null".into()), "{program}");
    }
}
