//! Templates, their filters, and the files that they name.

use planscript_workflows::Memory;
use proptest::prelude::*;
use serde_json::json;

use crate::files::{awkward, config};
use crate::support::{compile, compile_with, run};

#[track_caller]
fn renders(cases: &[(&str, &str)]) {
    let files = Memory::default()
        .file("parts/row.njk", "{% set n = n + 1 %}{{ n }}{{ who.name }}{% include './dot.njk' %}")
        .file("parts/dot.njk", ".")
        .file("tree.njk", "{{ node.id }}{% for node in node.below %}({% include 'tree.njk' %}){% endfor %}")
        .file("lib.njk", "{% set mark = '!' %}{% macro hi() %}hi {{ who.name }}{{ mark }}{% endmacro %}")
        .file("base.njk", "<{{ title }}{% for n in [1, 2] %}{% block a %}a{{ n }}{% endblock %}{% endfor %}>")
        .file(
            "middle.njk",
            "{% extends 'base.njk' %}{% block a %}m{{ super() }}{% block b %}b{% endblock %}{% endblock a %}",
        );
    let people = json!([{ "name": "bo", "age": 3 }, { "name": "Al", "age": 0 }, { "name": "Cy", "age": 3 }]);
    for (text, expected) in cases {
        let done =
            run(&compile_with("w.njk", text, &files), json!({ "who": { "name": "Ada" }, "people": people }), json!([]));
        assert_eq!(done.output, Ok(json!(expected)), "{text}");
    }
}

#[test]
fn text_and_white_space() {
    renders(&[
        ("a {#- c #} {{- 1 -}} \n b {%- if true %} c {% endif -%} \n{ } {{ {a: {b: '}}'}}.a.b }}\n", "a1b c { } }}\n"),
        ("{{ nobody.at.all }}{{ none }}{{ [1, [2]] }} {{ false }} {{ 7 // 2 }} {{ '<&>' }}", "1,2 false 3 <&>"),
        (
            "{% raw %}{{ a }}{% raw %}{% endraw %}{% endraw %} {%- verbatim -%} {# b {%- endverbatim %}",
            "{{ a }}{% raw %}{% endraw %}{# b",
        ),
    ]);
}

#[test]
fn tags() {
    renders(&[
        (
            "{% set n = 0 %}{% for p in people %}{% set n = n + p.age %}{% set own = 1 %}{% endfor %}{{ n }}{{ own }}",
            "6",
        ),
        (
            "{{ who.name }}{% if false %}{% set who = 1 %}{% else %}{% set a, b = 2 %}{% endif %}{{ who.name }}{{ a + b }}",
            "AdaAda4",
        ),
        ("{% set t %}x{{ 1 }}{% endset %}{% filter upper | replace('1', '2') %}{{ t }}{% endfilter %}", "X2"),
        ("{% switch 1 %} {% case 1 %}{% case 2 %}low{% default %}high{% endswitch %}", "low"),
        ("{% set a = [] %}{% while a.length < 2 %}{% do a.push(loop.index) %}{% endwhile %}{{ a }}", "1,2"),
        ("{% asyncEach n in [1] %}{{ n }}{% endeach %}{% asyncAll n in nobody %}{% else %}-{% endall %}", "1-"),
        (
            "{% macro m() %}{{ top }}{% set top = 2 %}{{ caller(top) }}{% endmacro %}{% set top = 1 %}{% call(n) m() %}{{ n }}{{ top }}{% endcall %}",
            "121",
        ),
        ("a{% guard %}b{{ nobody() }}{% recover %}c{% endguard %}{% guard %}d{% revert %}e{% endguard %}", "ace"),
    ]);
    assert_eq!(
        run(&compile("w.njk", "a\n{{ shop.find(1) }}"), json!({}), json!([{ "fail": "Gone" }])).error(),
        ("Gone", 2)
    );
}

#[test]
fn includes_imports_and_inheritance() {
    renders(&[
        ("{% set n = 1 %}{% include 'parts/row.njk' %}{{ n }}{% include 'no.njk' ignore missing %}", "2Ada.1"),
        (
            "{% set node = { id: 1, below: [{ id: 2, below: [{ id: 3 }] }] } %}{% include 'tree.njk' if node else 'lib.njk' %}",
            "1(2(3))",
        ),
        (
            "{% import 'lib.njk' as lib %}{% from 'lib.njk' import hi as h with context %}{{ lib.hi() }}{{ h() }}{{ lib.mark }}",
            "hi !hi Ada!!",
        ),
        (
            "lost{% extends 'middle.njk' %}{% set title = 'T' %}{% block b %}[{{ super() }}]{% endblock %}",
            "<Tma1[b]ma2[b]>",
        ),
        ("{% if false %}{% extends 'base.njk' %}{% endif %}{% block a %}own{% endblock %}", "own"),
    ]);
    let files = Memory::default().file("part.njk", "\n\n{{ nobody() }}");
    let (_, place) =
        run(&compile_with("w.njk", "{% include 'part.njk' %}", &files), json!({}), json!([])).output.unwrap_err();
    assert_eq!(place.map(|place| (place.file, place.line)), Some((Some("part.njk".into()), 3)));
}

#[test]
fn filters() {
    renders(&[
        ("{{ [1, 2, 3] | batch(2, 'x') | json }} {{ [1, 2, 3] | slice(2) | dump }}", "[[1,2],[3,\"x\"]] [[1,2],[3]]"),
        (
            "{{ 'aB cD' | capitalize }}|{{ 'aB cD' | title }}|{{ 'a' | center(4) }}|{{ 'a\nb' | indent(2) }}",
            "Ab cd|Ab Cd| a  |a\n  b",
        ),
        ("{{ nobody | d('a') }}{{ none | default('b') }}{{ '' | default('c', true) }}", "ac"),
        ("{{ '<' | e | e }} {{ '<' | safe | trim | escape }} {{ '<' | e | forceescape }}", "&lt; < &amp;lt;"),
        (
            "{{ people | sort(attribute='name') | join('', 'name') }} {{ people | sort(true, true, 'name') | join('', 'name') }}",
            "AlboCy boCyAl",
        ),
        (
            "{{ people | sum('age', 1) }} {{ people | selectattr('age') | length }} {{ (people | rejectattr('age') | last).name }}",
            "7 2 Al",
        ),
        (
            "{% for k, v in people | groupby('name') %}{{ k }}{% endfor %} {{ { b: 1, A: 2 } | dictsort }}",
            "boAlCy A,2,b,1",
        ),
        (
            "{{ range(5) | select('odd') }} {{ range(5) | reject('lt', 3) | reverse }} {{ 'ab' | list | first }}",
            "1,3 4,3 a",
        ),
        (
            "{{ 'aaa' | replace('a', '$&', 2) }} {{ 'ab' | replace('', '.') }} {{ 'a1' | replace(r/\\d/, 'x') }}",
            "$&$&a .a.b. ax",
        ),
        (
            "{{ 'ff' | int(base=16) }} {{ 'x' | float(1.5) }} {{ 4.26 | round(1, 'floor') }} {{ 'a b' | wordcount }}",
            "255 1.5 4.2 2",
        ),
        (
            "{{ 'one two three' | truncate(9) }}|{{ '<p>a  <b>b</b></p>' | striptags }}|{{ 'a\nb' | nl2br }}",
            "one two...|a b|a<br />\nb",
        ),
        (
            "{{ { q: 'a b' } | urlencode }} {{ 'see www.a.io' | urlize }}",
            "q=a%20b see <a href=\"http://www.a.io\">www.a.io</a>",
        ),
    ]);
}

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn text_stays_text(text in awkward()) {
        let quoted = format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let template = format!("{{% raw %}}{text}{{% endraw %}}{{% set then = {{ {quoted}: {quoted} }} %}}{{{{ then[{quoted}] }}}}");
        let done = run(&compile(&format!("{}.njk", text.replace('/', "") + "w"), &template), json!({}), json!([]));
        prop_assert_eq!(done.output(), &json!(text.repeat(2)));
    }
}

#[test]
fn a_computed_name_picks_among_the_files_that_fit_its_pattern() {
    let files = Memory::default()
        .file("parts/to-a.njk", "A{% include './' ~ 'to-b' + '.njk' %}")
        .file("parts/to-b.njk", "B{{ kind }}")
        .file("parts/to-c.txt", "{% broken")
        .file("parts/to-d/e.njk", "E");
    let render = |more: &str, kind: &str| {
        let text = format!("{{% include 'parts/to-' ~ kind ~ '.njk' {more} %}}!");
        run(&compile_with("w.njk", &text, &files), json!({ "kind": kind }), json!([]))
    };
    assert_eq!(render("", "a").output(), "ABa!");
    assert_eq!(render("", "c").error().0, "There is no file parts/to-c.njk");
    assert_eq!(render("ignore missing", "c").output(), "!");
    assert!(render("ignore missing", "d/e").error().0.contains("cannot hold a folder"));
    let text = "{% set n = 'parts/to-b.njk' if kind else 'parts/to-d/e.njk' %}{% set n = other or n %}{% include n %}";
    let chosen = |inputs| run(&compile_with("w.njk", text, &files), inputs, json!([]));
    assert_eq!([chosen(json!({ "kind": 1 })).output(), chosen(json!({})).output()], ["B1", "E"]);
    assert!(chosen(json!({ "other": "parts/to-a.njk" })).error().0.contains("was not loaded"));
    crate::support::refused_with("w.njk", "{% include 'parts/' ~ kind %}", &files, &[(1, "with an extension")]);
    crate::support::refused_with("w.njk", "{% extends kind ~ '.njk' %}", &files, &[(1, "like \"*.njk\"")]);
}
