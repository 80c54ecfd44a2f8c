//! Expressions, statements and outputs.

use planscript_workflows::Memory;
use serde_json::json;

use super::{gives, lines, script};
use crate::support::{compile, compile_with, run, run_alone};

#[test]
fn expressions_have_their_own_precedence_and_the_values_of_javascript() {
    gives(&[
        (
            "@data = [1 + 2 | string, '5' + 3, 'a' ~ 1 + 2, 1 ~ 2, 2 ** 3 ** 2, -2 | abs]",
            json!(["12", "53", "a3", "12", 64, 2]),
        ),
        (
            "@data = [not 1 == 2, 1 == '1', 1 === '1', 0 or 'x', [] and 0, 'a' if false]",
            json!([true, true, false, "x", 0, ""]),
        ),
        ("@data = [1 in list, 'd' in 'Ada', 'name' not in who, 'toString' in who]", json!([true, true, false, false])),
        (
            "@data = [4 is divisibleby(2), -3 is odd, who.age is not defined, none is null]",
            json!([true, true, true, true]),
        ),
        ("var topic = 1.5e1¶@data = { topic, 'k-2': 2.toFixed(1), }", json!({ "topic": 15, "k-2": "2.0" })),
        (r"@data = 'a/b\t'.replace(r/A\//i, '\'')", json!("'b\t")),
        (
            "var c = cycler(1, 2)¶@data = [c.next(), c.current, c.next(), c.next(), range(5, 0, -2)]",
            json!([1, 1, 2, 1, [5, 3, 1]]),
        ),
    ]);
}

#[test]
fn a_statement_continues_over_brackets_operators_and_comments() {
    let text = "var n = 1 + // one¶¶2¶ /* or */ * 3¶var s = who¶.name¶| upper¶@data = [¶n,¶s¶]¶@data[0]++ // up¶@data[0]--¶@data[0]--";
    gives(&[(text, json!([6, "ADA"]))]);
    let script = |text: &str| compile("w.casc", text).script;
    assert_eq!(script(&format!("\u{feff}{}", lines(text).replace('\n', "  \r\n"))), script(&lines(text)));
}

#[test]
fn branches_and_loops() {
    gives(&[
        (
            "for n in list¶if n == 1¶@data.one = loop.index¶elif n == 2¶@data.last = loop.last¶else¶@data.rest = loop.revindex¶endif¶endfor",
            json!({ "one": 2, "last": true, "rest": 3 }),
        ),
        ("switch 2¶case 2¶case 3¶@data.a = 1¶default¶@data.b = 1¶endswitch", json!({})),
        (
            "for k, v in who¶@data[v] = k¶endfor¶for a, b in [[1, 2]]¶@data.sum = a + b¶endfor",
            json!({ "Ada": "name", "sum": 3 }),
        ),
        ("each n in []¶@data.a = 1¶else¶@data.b = 1¶endeach", json!({ "b": 1 })),
        ("var a, b = 0¶while a < 3¶a = a + 1¶b = b + loop.index0¶endwhile¶@data = [a, b]", json!([3, 3])),
        (
            "if true¶var list = list.length¶@data.a = list¶endif¶list.push(4)¶@data.b = list",
            json!({ "a": 3, "b": [3, 1, 2, 4] }),
        ),
    ]);
}

#[test]
fn data_commands() {
    gives(&[
        (
            "@data.a.b.push({})¶@data.a.b[].c = 1¶@data.d[0].e.append('x')",
            json!({ "a": { "b": [{ "c": 1 }] }, "d": [{ "e": "x" }] }),
        ),
        (
            "@data = list¶@data.concat([5, 4])¶@data.sort()¶@data.pop()¶@data.shift()¶@data.reverse()¶@data.unshift(0)",
            json!([0, 4, 3, 2]),
        ),
        ("@data = 6¶@data *= 3¶@data /= 2¶@data -= 1¶@data |= 3¶@data.min(10)¶@data &= 3¶@data.bitNot()", json!(-3)),
        (
            "@data = ' a-b '¶@data.trim()¶@data += 1¶@data.toUpperCase()¶@data.split('-')¶@data.at(-1)¶@data.repeat(2)",
            json!("B1B1"),
        ),
        (
            "@data = { a: { b: 1 }, z: 0 }¶@data.deepMerge({ a: { c: 2 } })¶@data.z.delete()",
            json!({ "a": { "b": 1, "c": 2 } }),
        ),
        ("macro down(a, b) : value¶@value = b - a¶endmacro¶@data = list¶@data.sortWith(down)", json!([3, 2, 1])),
        ("@data.a = list¶@data.a.pop()¶@data.b = list¶list.pop()", json!({ "a": [3, 1], "b": [3, 1, 2] })),
        ("@data['__proto__'].a = 1¶@data.constructor.push(2)", json!({ "__proto__": { "a": 1 }, "constructor": [2] })),
        ("var a = { b: [1] }¶var c = a¶c.b[0] = 2¶@data = [a, c]", json!([{ "b": [1] }, { "b": [2] }])),
    ]);
}

#[test]
fn the_focus_picks_the_result() {
    let output = |text| script(text, json!([])).output().clone();
    assert_eq!(output("@text('a')¶@text(list)¶@data.b = 1"), json!({ "text": "a3,1,2", "data": { "b": 1 } }));
    assert_eq!([output(""), output("@text(1)")], [json!({}), json!({ "text": "1" })]);
    assert_eq!(
        [output(":text"), output("// First¶:data¶@text(1)"), output(":value¶@value = 1")],
        [json!(""), json!({}), json!(1)]
    );
}

#[test]
fn captures_macros_and_calls() {
    gives(&[
        (
            "var n = 1¶var c = capture¶n = 2¶@text(n)¶@data.a = n¶endcapture¶@data = [c, n]",
            json!([{ "text": "2", "data": { "a": 2 } }, 2]),
        ),
        (
            "macro m(a, b=a + 1) : text¶@text(a ~ b ~ who.name)¶endmacro¶var who = 0¶@data = [m(1), m(b=5, a=2)]",
            json!(["12Ada", "25Ada"]),
        ),
        (
            "macro a(n) : value¶@value = b(n) if n else 0¶endmacro¶macro b(n) : value¶@value = n + a(n - 1)¶endmacro¶@data = a(3)",
            json!(6),
        ),
        (
            "macro m()¶@data.got = caller(2)¶endmacro¶var k = 5¶call m() (n) : data¶@data = n * k¶endcall",
            json!({ "got": 10 }),
        ),
        ("macro m() : value¶@value = caller()¶endmacro¶var k = 1¶call m()¶k = 2¶endcall¶@data = k", json!(1)),
    ]);
}

#[test]
fn scripts_import_include_and_extend_others() {
    let files = Memory::default()
        .file("lib.casc", lines("macro twice(n) : value¶@value = n * factor¶endmacro"))
        .file("part.casc", "@data.part = local")
        .file("note.njk", "Note {{ local }}")
        .file("base.casc", lines("@data.base = 1¶block more¶@data.list.push('base')¶endblock"));
    let text = "extends 'base.casc'¶import 'lib.casc' as lib¶from 'lib.casc' import twice as t¶var local = 4¶\
        block more¶super()¶@data.list.push(t(lib.twice(local)))¶include 'part.casc'¶include 'note.njk'¶endblock";
    let done = run(&compile_with("w.casc", &lines(text), &files), json!({ "factor": 2 }), json!([]));
    assert_eq!(done.output(), &json!({ "data": { "base": 1, "list": ["base", 16], "part": 4 }, "text": "Note 4" }));
}

#[test]
fn tools_take_named_arguments_and_inputs_come_first() {
    let done = script("shop.find(id=7)¶@text(user.ask({ prompt: 'Name?' }))", json!([null, "Bo"]));
    assert_eq!((done.args("shop.find"), done.output()), (vec![&json!({ "id": 7 })], &json!({ "text": "Bo" })));
    let workflow = compile("w.njk", "{{ user.name }}{% if files %}tools{% endif %}{{ topic }}");
    assert_eq!(run(&workflow, json!({ "user": { "name": "Bo" } }), json!([])).output(), "Bo");
    assert_eq!(run_alone(&workflow, json!({ "topic": "t" }), json!([])).output(), "t");
}
