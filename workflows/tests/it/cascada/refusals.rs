//! What is refused before a run, and the limits.

use planscript_workflows::{MAX_DEPTH, Memory};
use serde_json::json;

use super::{gives, lines};
use crate::support::{compile, refused, refused_with, run};

#[test]
fn every_problem_of_a_script_has_its_place() {
    let cases: [(&str, &[(u32, &str)]); 11] = [
        ("a = 1¶var b¶if b¶var b¶endif¶macro m()¶b = 1¶endmacro", &[(1, "`a`"), (4, "`b` is already"), (7, "outside")]),
        (
            "var a = 1;¶a += 1¶if a && a¶a = !a¶endif¶a = `b`",
            &[(1, "Semicolons"), (2, "x = x + 1"), (3, "`and`"), (4, "`not x`"), (6, "backtick")],
        ),
        ("for a in b¶if a¶endfor¶endwhile", &[(2, "no `endif`"), (4, "`endwhile` belongs to no")]),
        (
            "a | nope¶a is nope¶@data.nope()¶@nope(1)¶a | sort(nope=1)",
            &[(1, "filter"), (2, "test"), (3, "command"), (4, "output"), (5, "parameter")],
        ),
        ("var a = @data.b¶:data", &[(1, "read back"), (2, "first statement")]),
        ("db[a]!.save()¶db!.a!.save()", &[(1, "fixed path"), (2, "only one")]),
        ("var db = 1¶db!.save()¶guard a, api!¶endguard", &[(2, "variable"), (3, "`a`"), (3, "`api!`")]),
        ("data out¶out.a = 1¶return out.snapshot()", &[(1, "0.5"), (3, "0.5")]),
        ("include 'parts/' ~ name", &[(1, "before the run")]),
        ("var a = [1,¶2¶var b", &[(3, "bracket on line 1")]),
        ("var a = 1¶var b = 'c¶", &[(2, "never closed")]),
    ];
    cases.iter().for_each(|(text, expected)| refused("w.casc", &lines(text), expected));
}

#[test]
fn and_of_a_template() {
    refused(
        "w.njk",
        "{% nope %}\n{{ 1 + }}\n{% block a %}\n{{ a",
        &[(1, "`nope`"), (2, "a value"), (3, "`endblock`"), (4, "`}}`")],
    );
    refused("w.njk", "{% block a %}{% endblock %}\n{% block a %}{% endblock %}", &[(2, "twice")]);
    refused("w.njk", "\n{% include 'no.njk' %}{# a", &[(2, "no file no.njk"), (2, "never closed")]);
    let files = Memory::default().file("a.njk", "\n\n{% extends 'w.njk' %}");
    refused_with("w.njk", "{% from 'a.njk' import m %}", &files, &[(1, "does not define `m`"), (3, "never ends")]);
}

#[test]
fn limits_are_refusals() {
    for opening in ["(", "[", "{a:", "-", "not ", "a.", "a(", "a | d(", "a if b else ", "a ** ", "a | e | "] {
        let text = if opening.ends_with("| ") { format!("a{}", "|e".repeat(5000)) } else { opening.repeat(5000) };
        refused("w.casc", &format!("var v = {text}a"), &[(1, "nested")]);
    }
    refused("w.njk", &"{% if a %}".repeat(5000), &[(1, "nested")]);
    refused("w.casc", &format!("if a\n{}endif", "elif a\n".repeat(1000)), &[(1, "1000 branches")]);
    let names: String =
        (0..1500).map(|n| format!("{{% set long_name_{n} = 1 %}}{{% include 'a' ignore missing %}}")).collect();
    refused("w.njk", &names, &[(1, "16 MiB")]);
}

#[test]
fn the_most_that_is_accepted_runs() {
    let value = format!("{}1{}", "(1 + ".repeat(MAX_DEPTH - 1), ")".repeat(MAX_DEPTH - 1));
    let text =
        format!("{}{{{{ {value} }}}}{}", "{% for a in [1] %}".repeat(MAX_DEPTH), "{% endfor %}".repeat(MAX_DEPTH));
    assert_eq!(run(&compile("w.njk", &text), json!({}), json!([])).output(), "64");
    gives(&[(&format!("@data = 0{}", " + 1".repeat(2000)), json!(2000))]);
}
