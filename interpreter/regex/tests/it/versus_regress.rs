//! Generated patterns match as they do in regress, an independent engine.

use planscript_regex::Regex;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use crate::{compile, find, units};

const ATOMS: &[&str] = &[
    "a",
    "b",
    "c",
    "ab",
    "abc",
    "A",
    "é",
    "😀",
    " ",
    ".",
    "[ab]",
    "[^a]",
    "[a-c😀]",
    r"\w",
    r"\W",
    r"\d",
    r"\s",
    r"\S",
];
const OTHERS: &[&str] = &["^", "$", r"\b", r"\B", ""];
const REPEATS: &[&str] = &["", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{2,}", "{1,3}?", "{0}"];

fn pattern() -> impl Strategy<Value = String> {
    let atom = (select(ATOMS), select(REPEATS)).prop_map(|(atom, repeat)| format!("{atom}{repeat}"));
    prop_oneof![5 => atom, 1 => select(OTHERS).prop_map(String::from)].prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            3 => prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
            1 => prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.join("|")),
            3 => (select(&["(", "(?:"][..]), inner.clone(), select(REPEATS))
                .prop_map(|(open, body, repeat)| format!("{open}{body}){repeat}")),
            1 => (select(&["(?=", "(?!", "(?<=", "(?<!"][..]), inner)
                .prop_map(|(open, body)| format!("{open}{body})")),
        ]
    })
}

/// regress is wrong about a backreference inside its own group, so these come after it.
fn with_reference() -> impl Strategy<Value = String> {
    (pattern(), pattern(), select(REPEATS)).prop_map(|(body, between, repeat)| format!(r"({body}){between}\1{repeat}"))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn matches_agree(
        pattern in prop_oneof![3 => pattern(), 1 => with_reference()],
        flags in select(&["", "i", "m", "s", "u", "iu"][..]),
        text in "[aabbcA1 \n]{0,8}|[abcéÉ😀 ]{0,6}",
    ) {
        let (ours, text) = (compile(&pattern, flags).unwrap(), units(&text));
        let expected = if flags.contains('u') {
            regress::Regex::with_flags(&pattern, flags).unwrap().find_from_utf16(&text, 0).next()
        } else {
            let pattern = pattern.encode_utf16().map(u32::from);
            regress::Regex::from_unicode(pattern, flags).unwrap().find_from_ucs2(&text, 0).next()
        };
        prop_assert_eq!(find(&ours, &text, 0), expected.map(|found| found.groups().collect()));
    }

    #[test]
    fn any_source_is_compiled_or_refused(
        pattern in r"[\\\\()\[\]{}|?*+^$<>=!:,&a-dkpqux0-2-]{0,10}",
        flags in select(&["", "i", "u", "iv"][..]),
    ) {
        let compiled = compile(&pattern, flags);
        prop_assert_eq!(Regex::check(&units(&pattern), flags.parse().unwrap()).is_ok(), compiled.is_ok());
        match compiled {
            Ok(regex) => drop(find(&regex, &units("ab-1k"), 0)),
            Err(error) => prop_assert!(error.offset <= pattern.len()),
        }
    }
}
