//! The matcher through its public interface.

#![cfg(test)]

mod limits;
mod semantics;
mod versus_regress;

use std::ops::Range;

use planscript_regex::{Budget, Error, Regex, Scratch, Unit};

type Groups = Vec<Option<Range<usize>>>;

fn units(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

fn compile(pattern: &str, flags: &str) -> Result<Regex, Error> {
    Regex::new(&units(pattern), flags.parse()?)
}

/// The groups of the first match, which must be the same in both forms of a Latin-1 text.
fn find(regex: &Regex, text: &[u16], start: usize) -> Option<Groups> {
    fn run<U: Unit>(regex: &Regex, text: &[U], start: usize) -> Option<Groups> {
        let mut scratch = Scratch::default();
        let found = regex.find(text, start, &mut scratch, &mut Budget::new(100_000_000)).unwrap();
        found.map(|found| found.groups().collect())
    }
    let found = run(regex, text, start);
    if let Ok(bytes) = text.iter().map(|&unit| u8::try_from(unit)).collect::<Result<Vec<_>, _>>() {
        assert_eq!(run(regex, &bytes, start), found);
    }
    found
}
