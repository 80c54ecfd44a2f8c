//! Picks the JavaScript helper functions that a script uses.
//!
//! A library is a list of function declarations, each with its comment, between empty lines. Their names start with
//! `$`, apart from those that a format lets its users call.

use std::collections::HashSet;

const SHARED: &str = include_str!("helpers.js");

pub(super) fn used_by(script: &str, libraries: &[&str]) -> String {
    let all = libraries.iter().chain([&SHARED]).flat_map(|library| library.split_inclusive("\n}\n"));
    let helpers: Vec<_> = all.filter_map(|text| Some((name(text)?, without_preface(text)))).collect();
    let mut unused: HashSet<_> = helpers.iter().map(|&(name, _)| name).collect();
    let mut pending = vec![script];
    while let Some(code) = pending.pop() {
        for word in code.split(|c: char| !c.is_ascii_alphanumeric() && c != '$').filter(|word| unused.remove(word)) {
            pending.extend(helpers.iter().find(|&&(name, _)| name == word).map(|&(_, text)| text));
        }
    }
    helpers.iter().filter(|(name, _)| !unused.contains(name)).flat_map(|&(_, text)| ["\n", text]).collect()
}

fn name(helper: &str) -> Option<&str> {
    let header = helper.lines().find_map(|line| line.trim_start_matches("async ").strip_prefix("function "))?;
    Some(header.split_once('(')?.0)
}

fn without_preface(helper: &str) -> &str {
    let helper = helper.trim_start();
    if helper.starts_with("//!") { helper.split_once("\n\n").map_or(helper, |(_, rest)| rest) } else { helper }
}
