//! Which calls the runtime can start while the first is outstanding.

use std::sync::Arc;

use planscript_interpreter::{Data, Guess, Machine, Setup, Stop, ToolBinding, Unit};
use planscript_workflows::Memory;

use super::lines;
use crate::support::compile_with;

/// The arguments of each call that is certain to follow.
fn early(path: &str, text: &str) -> String {
    let files = Memory::default()
        .file("part.njk", "{{ ask(n).text }}")
        .file("base.njk", "{% block a %}{% endblock %}{% block b %}{{ ask(2) }}{% endblock %}{{ ask(3) }}");
    let workflow = compile_with(path, &lines(text), &files);
    // Like `llm.generateText`, `ask` is a script over another tool.
    let tool = |name: &str, script: Option<&str>| ToolBinding {
        path: vec![name.into()],
        script: script.map(Into::into),
        ..ToolBinding::default()
    };
    let tools = vec![tool("ask", Some("async (n) => await step(n)")), tool("step", None)];
    let mut machine = Machine::new(Arc::new(Setup { tools, inputs: Data::new("{}"), ..Setup::default() })).unwrap();
    machine.start(&Unit { name: "w.js".into(), source: workflow.script }).unwrap();
    assert_eq!(machine.run(), Stop::Waiting);
    let mut scout = machine.scout();
    std::iter::from_fn(|| scout.next_call())
        .filter_map(|guess| if let Guess::Call(call) = guess { Some(call.args) } else { None })
        .collect()
}

#[test]
fn independent_calls_and_the_passes_of_a_for_overlap() {
    let each = |body: &str| format!("for n in [1, 2, 3]¶{body}¶endfor");
    for text in [
        "var a = ask(1).text¶var b = ask(a)¶@data.a = a | upper¶@data.b = [b, ask(2).text ~ ask(3).text]".into(),
        each("@text(ask(n).text | trim)"),
        each("var a = ask(n)¶@data[a.key].push(a.value)¶@data.count++"),
        each("var a = ask(n)¶if a is error¶@data.bad.push(n)¶elif a.score < 5¶@data.b = ask(a.text) | title¶endif"),
        each("var a = ask(n)¶while a.score < 5¶a = ask(a)¶endwhile¶for b in a.list of 2¶@text(ask(b))¶endfor"),
        each("guard *¶@data.push(ask(n))¶recover e¶@data.e = e#message¶endguard"),
        each("var c = capture :data¶@data.a.merge(ask(n))¶@data.b = 1¶endcapture¶@data.push(c | dump)"),
        each("switch ask(n).kind¶case 'a'¶var c = capture :data¶@data.push(ask(n) | sort)¶endcapture¶endswitch"),
        format!(
            "macro m(a, b=0) : data¶@data.b = b¶@data.a = ask(a).text¶endmacro¶{}",
            each("@data[n].push(m(n, b=1))")
        ),
        format!("macro m(a) : text¶@text(a)¶endmacro¶{}", each("var a = ask(n)¶if m(a)¶@text(m(a | join))¶endif")),
    ] {
        assert_eq!(early("w.casc", &text), "[2][3]", "{text}");
    }
    for text in [
        "{% for n in range(1, 4) %}{% set a = ask(n) %}{% if a.b %}{{ a.b.c | d('x') }}{% endif %}{% endfor %}",
        "{% for n in [1, 2, 3] %}{% include 'part.njk' %}{% endfor %}",
        "{% extends 'base.njk' %}{% block a %}{{ ask(1) }}{% endblock %}{% block b %}{{ super() | upper }}{% endblock %}",
        "{% macro m() %}{{ caller() }}{% endmacro %}{% for n in [1, 2, 3] %}{% call m() %}{{ ask(n) }}{% endcall %}{% endfor %}",
    ] {
        assert_eq!(early("w.njk", text), "[2][3]", "{text}");
    }
    assert_eq!(early("w.casc", "for n in range(50)¶@data.list.push(ask(n).text)¶endfor").matches('[').count(), 49);
}

#[test]
fn nothing_starts_before_its_turn_or_on_a_guess() {
    for (text, expected) in [
        ("for n in [1, 2, 3, 4, 5] of 3¶ask(n)¶endfor¶ask(9)", "[2][3][9]"),
        ("each n in [1, 2, 3]¶ask(n)¶ask(-n)¶endeach¶ask(9)", "[-1][9]"),
        ("var n = 1¶while n < 4¶ask(n)¶n = n + 1¶endwhile¶ask(9)", "[9]"),
        ("step!(1)¶step!(2)¶step(3)¶ask(9)", "[9]"),
        ("var n = 2¶if ask(1)¶n = 3¶ask(4)¶endif¶ask(n)", ""),
        (
            "var c = capture :data¶@data = []¶if ask(1)¶@data.push(1)¶endif¶endcapture¶ask(c)¶ask(c.length)¶ask(9)",
            "[9]",
        ),
        ("var c = capture :data¶@data.a[ask(1)].b = 1¶endcapture¶ask(c)¶ask(c.a | length)¶ask(9)", "[9]"),
        ("var c = capture :data¶@data.a = 1¶@data.merge(ask(1))¶endcapture¶ask(c.a)¶ask(9)", "[9]"),
        ("var c = capture :text¶@text('a')¶@text(ask(1))¶endcapture¶ask(c)¶ask(9)", "[9]"),
    ] {
        assert_eq!(early("w.casc", text), expected, "{text}");
    }
}
