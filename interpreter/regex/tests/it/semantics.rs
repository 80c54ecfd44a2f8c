//! Corners of the specification, each with its right answer.

use planscript_regex::{Flags, GroupName};

use crate::{compile, find, units};

/// `expected` is the groups joined by `|`, with `~` for one that took no part.
#[track_caller]
fn check(pattern: &str, flags: &str, text: &str, expected: Option<&str>) {
    let text = units(text);
    let found = find(&compile(pattern, flags).unwrap(), &text, 0).map(|groups| {
        let spelled =
            groups.into_iter().map(|group| group.map_or("~".into(), |at| String::from_utf16_lossy(&text[at])));
        spelled.collect::<Vec<_>>().join("|")
    });
    assert_eq!(found.as_deref(), expected, "/{pattern}/{flags}");
}

#[test]
fn loops_forget_groups_and_refuse_empty_passes() {
    check(r"(z)((a+)?(b+)?(c))*", "", "zaacbbbcac", Some("zaacbbbcac|z|ac|a|~|c"));
    check(r"(a*)*", "", "b", Some("|~"));
    check(r"(a*)b\1+", "", "baaaac", Some("b|"));
    check(r"(a?b??)*", "", "ab", Some("ab|b"));
    check(r"(?:(?=(abc)))?a", "", "abc", Some("a|~"));
    check(r"(?:(?=(abc))){1}a", "", "abc", Some("a|abc"));
}

#[test]
fn lookarounds_are_atomic_and_lookbehinds_run_leftwards() {
    check(r"(?=(a+))a*b\1", "", "baaabac", Some("aba|a"));
    check(r"(.*?)a(?!(a+)b\2c)\2(.*)", "", "baaabaac", Some("baaabaac|ba|~|abaac"));
    check(r"(?<=(\d+)(\d+))$", "", "1053", Some("|1|053"));
    check(r"(?<=\1d(o))r", "", "hodor", Some("r|o"));
    check(r"(?<!#)\b\d+", "", "#12 34", Some("34"));
}

#[test]
fn annex_b_is_lenient_only_without_the_unicode_flags() {
    let cases = [
        (r"a{,2}]", "a{,2}]"),
        (r"\c", r"\c"),
        (r"[\c1]", "\x11"),
        (r"\101\8", "A8"),
        (r"\400", " 0"),
        (r"\k<a>", "k<a>"),
        (r"[\w-.]+", "a-."),
        (r"\xg\u12\-", "xgu12-"),
        (r"(?=a)*a", "a"),
    ];
    for (pattern, text) in cases {
        check(pattern, "", text, Some(text));
        assert!(compile(pattern, "u").is_err(), "{pattern}");
    }
}

#[test]
fn case_is_ignored_in_two_ways() {
    check("k", "i", "\u{212A}", None);
    check("k", "iu", "\u{212A}", Some("\u{212A}"));
    check("ß", "i", "ẞ", None);
    check("ß", "iu", "ẞ", Some("ẞ"));
    check("[i]", "iu", "ıİ", None);
    check("µÿσ", "i", "ΜŸς", Some("ΜŸς"));
    check(r"\W", "iu", "ſsk", None);
    check(r"(é)\1", "i", "éÉ", Some("éÉ|é"));
    check(r"[^\P{Ll}]", "iu", "a", None);
    check(r"[^\P{Ll}]", "iv", "A", Some("A"));
}

#[test]
fn pairs_are_one_character_only_under_the_unicode_flags() {
    check("^.$", "", "😀", None);
    check("^.$", "u", "😀", Some("😀"));
    check(r"\uDE00", "u", "😀", None);
    check(r"\uD83D\uDE00{2}", "u", "😀😀", Some("😀😀"));
    check("^(.+)(.)$", "u", "😀😁", Some("😀😁|😀|😁"));
    assert_eq!(find(&compile(".", "uy").unwrap(), &units("😀"), 1), Some(vec![Some(0..2)]));
}

#[test]
fn modifiers_apply_inside_their_group() {
    check("(?i:a)b", "", "AB Ab", Some("Ab"));
    check("a(?-i:b)", "i", "AB Ab", Some("Ab"));
    check("(?ms:^b.)", "", "a\nb\n", Some("b\n"));
}

#[test]
fn a_name_may_repeat_in_different_alternatives() {
    let pattern = r"(?:(?<x>a)|(?<x>b))\k<x>";
    check(pattern, "", "abb", Some("bb|~|b"));
    assert_eq!(compile(pattern, "").unwrap().names(), [GroupName { name: "x".into(), groups: vec![1, 2] }]);
}

#[test]
fn classes_have_properties_operations_and_strings() {
    check(r"\p{Script=Greek}+\p{Nd}\p{space}", "u", "a αβ٣ ", Some("αβ٣ "));
    check(r"[\p{L}--[a-z]]+", "v", "abÉC", Some("ÉC"));
    check(r"[\w&&[^\d]&&\P{Lu}]+", "v", "A1b_", Some("b_"));
    check(r"[\q{a|abc|ab|}]c", "v", "abc", Some("abc"));
    check(r"[\q{AB|cd}--\q{ab}]", "iv", "abCD", Some("CD"));
    for emoji in ["😀", "🇫🇷", "👍🏽", "👨‍👩‍👧", "1️⃣", "❤️"] {
        check(r"\p{RGI_Emoji}", "v", &format!("1 {emoji}"), Some(emoji));
    }
}

#[test]
fn sticky_matches_only_at_the_start_index() {
    let regex = compile("b", "y").unwrap();
    assert_eq!([0, 1, 3].map(|start| find(&regex, &units("ab"), start).is_some()), [false, true, false]);
}

#[test]
fn errors_name_the_cause_and_the_place() {
    let cases = [
        ("a(b", "", "Unterminated group", 3),
        ("a)", "", "Unmatched ')'", 1),
        ("a**", "", "Nothing to repeat", 2),
        ("a{2,1}", "", "numbers out of order in {} quantifier", 6),
        ("[b-a]", "", "Range out of order in character class", 4),
        ("[a", "", "Unterminated character class", 2),
        ("(?i)a", "", "Invalid group", 4),
        ("(?<a>.)(?:x|(?<a>.))", "", "Duplicate capture group name", 17),
        (r"(?<a>.)\k<b>", "", "Invalid named capture referenced", 9),
        (r"\p{letter}", "u", "Invalid property name", 2),
        (r"[^\q{ab}]", "v", "Negated character class may contain strings", 9),
        ("[a--b&&c]", "v", "Invalid set operation in character class", 5),
        ("a", "gg", "Invalid flags", 1),
        ("a", "uv", "Invalid flags", 1),
    ];
    for (pattern, flags, message, offset) in cases {
        let error = compile(pattern, flags).unwrap_err();
        assert_eq!((error.message, error.offset), (message, offset), "{pattern}");
    }
}

#[test]
fn flags_print_in_a_fixed_order() {
    assert_eq!("ysmigdu".parse::<Flags>().unwrap().to_string(), "dgimsuy");
}
