//! A case is a script in `tests/cases`. Its comments that start with `//: ` are the lines that it must log, and it must
//! complete. It may call the tools of [`crate::host`]. `CASE=name` runs only the files whose names contain that.

use std::path::Path;

use planscript_interpreter::Stop;

use crate::host::{Pace, run, setup};

fn check_all(pace: Pace) {
    let wanted = std::env::var("CASE").unwrap_or_default();
    let mut failures = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_string_lossy();
        if !name.contains(&wanted) {
            continue;
        }
        let source = std::fs::read_to_string(&path).unwrap();
        let expected: Vec<_> = source
            .lines()
            .filter_map(|line| line.split_once("//:"))
            .map(|(_, text)| text.strip_prefix(' ').unwrap_or(text))
            .collect();
        assert!(!expected.is_empty(), "{name} expects nothing");
        let transcript = run(setup(), &source, pace);
        let logged: Vec<_> = transcript.logs.iter().flat_map(|log| log.split('\n')).collect();
        let same = logged.iter().zip(&expected).take_while(|(a, b)| a == b).count();
        if logged != expected || !matches!(transcript.ending, Stop::Completed(_)) {
            failures.push(format!(
                "{name}: expected {:?}, got {:?}; {:?}",
                expected.get(same),
                logged.get(same),
                transcript.ending
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn cases_log_what_node_logs() {
    check_all(Pace::Unbroken);
}

#[test]
fn cases_log_the_same_when_reloaded_at_every_step() {
    check_all(Pace::Reloading);
}
