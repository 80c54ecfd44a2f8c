//! The checker ends, with its stack intact, on any script.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{cases, checked};

fn repeated(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn deep_and_long_scripts_are_checked() {
    let sources = [
        format!("return 1{}", " + 1".repeat(9000)),
        format!("return 'a'{}", ".trim()".repeat(4000)),
        format!("return {}1{}", "[".repeat(1000), "]".repeat(1000)),
        format!("let {}a{} = shop.exportAll()", "[".repeat(1000), "]".repeat(1000)),
        repeated(3000, |n| format!("function f{n}(x) {{ return f{}(x) }}", (n + 1) % 3000)) + "f0(1)",
        format!("return [{}].map((row) => row.id)", repeated(5000, |n| format!("{{ id: 'r{n}', n: {n} }},"))),
        "const a = []; a.push(a); const o = { a }; o.o = o; shop.exportAll({ o }); return o".into(),
    ];
    for source in sources {
        assert_eq!(checked(&source).problems, [], "{}", &source[..40]);
    }
}

#[test]
fn a_script_that_is_too_much_still_has_its_names_and_effects_listed() {
    // Each pass carries the value one variable further.
    let chain = repeated(5000, |n| format!("var v{n} = v{};", n + 1));
    let report = checked(&format!("{chain} var v5000 = shop; v0.refund({{}}); nothing"));
    assert!(report.problems[0].message.contains("too large") && report.problems[1].message.contains("`nothing`"));
    assert!(report.effects.iter().any(|effect| effect.tool == "shop.refund"));
}

#[test]
fn wide_scripts_reach_the_bound_rather_than_run_on() {
    let fields = repeated(20_000, |n| format!("k{n}: 1,"));
    let sources = [
        format!("function f({}) {{}} {}", repeated(20_000, |n| format!("a{n},")), "f();".repeat(20_000)),
        format!("const o = {{ {fields} }}; return {{ {} }}", "...o,".repeat(20_000)),
        format!("shop.getOrder({{ {fields} }})"),
    ];
    for source in sources {
        assert!(checked(&source).problems[0].message.contains("too large"), "{}", &source[..40]);
    }
}

#[test]
fn a_flood_of_mistakes_is_cut_short() {
    assert_eq!(checked(&repeated(5000, |n| format!("missing{n};"))).problems.len(), 100);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn scripts_with_words_swapped_settle(
        script in prop::sample::select(cases(include_str!("correct.txt"))),
        swaps in prop::collection::vec(any::<(usize, usize)>(), 1..6),
    ) {
        let same_kind = |a: &u8, b: &u8| a.is_ascii_alphabetic() == b.is_ascii_alphabetic();
        let mut pieces: Vec<_> = script.as_bytes().chunk_by(same_kind).collect();
        let words: Vec<_> = (0..pieces.len()).filter(|&at| pieces[at][0].is_ascii_alphabetic()).collect();
        for (from, to) in swaps {
            pieces[words[to % words.len()]] = pieces[words[from % words.len()]];
        }
        let report = checked(&String::from_utf8_lossy(&pieces.concat()));
        prop_assert!(report.problems.iter().all(|problem| !problem.message.contains("too large")));
    }
}
