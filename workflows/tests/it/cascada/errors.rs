//! Errors as values.

use serde_json::json;

use super::{gives, script};

#[test]
fn an_error_spreads_to_what_uses_it_and_no_further() {
    let text = ":data¶var a = shop.find(1)¶var b = shop.find([a.x])¶var c = [shop.find(2), a, shop.find(3)]¶\
        @data = [b is error, b#message, c#errors | join(' ', 'message'), shop.find(4)]";
    let done = script(text, json!([{ "fail": "Gone" }, { "fail": "Late" }, 0, "ok"]));
    assert_eq!(done.output(), &json!([true, "Gone", "Late Gone", "ok"]));
    assert_eq!(done.args("shop.find"), [1, 2, 3, 4]);
    gives(&[
        (
            "var a = nobody¶a = 1¶@data = [a, who.age is error, who.age.years is error, true or nobody]",
            json!([1, false, true, true]),
        ),
        (
            "var e = nobody¶@data = e#errors",
            json!([{ "message": "Unknown variable or function: nobody", "name": "ReferenceError", "lineno": 2, "colno": 9, "path": "w.casc" }]),
        ),
        (
            "macro m(a) : text¶list.pop()¶endmacro¶@data = [m(nobody) is error, list.length, list#message is error]",
            json!([true, 3, true]),
        ),
        ("var e = who.greet()¶@data = e#message", json!("who.greet is not a function")),
        ("var c = capture :data¶@data.n++¶endcapture¶@data = c is error", json!(true)),
    ]);
}

#[test]
fn a_failed_condition_spoils_all_that_its_branches_write() {
    for block in [
        "if nobody¶else¶a = 2¶endif",
        "switch nobody¶case 1¶a = 2¶endswitch",
        "while nobody¶a = 2¶endwhile",
        "for x in nobody¶if x¶a = 2¶endif¶endfor",
    ] {
        gives(&[(&format!("var a, b = 1¶{block}¶@data = [a is error, b]"), json!([true, 1]))]);
    }
    assert_eq!(script("¶if nobody¶@text(1)¶endif", json!([])).error(), ("Unknown variable or function: nobody", 2));
}

#[test]
fn a_run_fails_with_every_cause_at_the_place_of_the_first() {
    let done = script(":data¶var a = shop.find(1)¶@data.a = a¶@data.b = a¶@data.c += 1", json!([{ "fail": "Gone" }]));
    let message = "Multiple errors occurred (2):\n  1. w.casc:2:9: Gone\n  2. w.casc:5:1: The target of `add` must be a number, but it is missing";
    assert_eq!(done.error(), (message, 2));
    assert_eq!(script("@data.a = 1¶@data.a.push(2)", json!([])).error().1, 2);
}

#[test]
fn an_error_that_nothing_takes_is_a_warning() {
    let done = script(":data¶shop.find(1)", json!([{ "fail": "Gone" }]));
    assert_eq!(done.output(), &json!({}));
    assert!(done.logs[0].contains("w.casc:2:1: Gone"), "{:?}", done.logs);
}

#[test]
fn a_failed_path_makes_no_calls_until_it_is_repaired() {
    let text = ":data¶shop!.find(1)¶shop!.find(2)¶@data = [shop.find(3) is error, shop!#message]¶shop!!¶shop!.find(4)¶\
        @data.push(shop!!.find(5))¶@data.push(shop! is error)¶shop.find!(6)¶@data.push(shop.find!!(7))";
    let fail = json!({ "fail": "Down" });
    let done = script(text, json!([fail, fail, "five", fail, "seven"]));
    assert_eq!(done.output(), &json!([true, "Down", "five", false, "seven"]));
    assert_eq!(done.args("shop.find"), [1, 4, 5, 6, 7]);
}

#[test]
fn a_guard_restores_what_it_protects() {
    let guard = |protects: &str| {
        format!(
            "var n = 1¶guard {protects}¶n = nobody¶@data.a = 1¶recover e¶@data.why = e#errors | length¶endguard¶@data.n = n is error or n"
        )
    };
    gives(&[
        (&guard(""), json!({ "a": 1, "n": true })),
        (&guard("n"), json!({ "a": 1, "why": 1, "n": 1 })),
        (&guard("*"), json!({ "why": 1, "n": 1 })),
        ("@data.a = 1¶guard¶@data.b = nobody¶revert¶@data.c = 1¶endguard", json!({ "a": 1, "c": 1 })),
        ("@data.a = 1¶@text(nobody)¶@text._revert()", json!({ "a": 1 })),
    ]);
    let done = script(
        ":text¶guard¶@text('in')¶shop!.find(1)¶recover e¶@text(shop!.find(e#message))¶endguard",
        json!([{ "fail": "Down" }, "undone"]),
    );
    assert_eq!((done.output(), done.args("shop.find")[1]), (&json!("undone"), &json!("Down")));
}

#[test]
fn no_value_is_lost_in_silence() {
    for command in ["+= 'x'", "-= 'x'", "*= who", "/= 'x'", ".min(who.age)", ".max()"] {
        assert!(script(&format!("@data.a = 1¶@data.a{command}"), json!([])).error().0.contains("needs a number"));
    }
    crate::support::refused("w.casc", "@data.a.push(1, 2)\n@data.a.pop(1)", &[(1, "only one"), (2, "no argument")]);
    gives(&[("@data.a = [who, who] | join(sep='-', attr='name')", json!({ "a": "Ada-Ada" }))]);
}
