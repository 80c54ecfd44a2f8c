//! How the text of a Markdown workflow becomes a prompt.

use planscript_workflows::Memory;
use serde_json::{Value, json};

use crate::support::{compile_with, refused, refused_with, run};

const DATA: &str = "---\ndata: { s: '$& `${x}`', n: 2, o: { k: [] }, xs: [a, b] }\n---\n";

fn prompt_with(text: &str, files: &Memory) -> Value {
    let workflow = compile_with("flows/w.mdx", &format!("{DATA}{text}\n<GenText as=\"r\" model=\"p:m\" />"), files);
    run(&workflow, json!({}), json!([""])).args("llm.step")[0]["messages"][0]["content"].clone()
}

#[test]
fn text_and_values() {
    let cases = [
        ("{s} {n} {null} {undefined} {n > 1}", "$& `${x}` 2 null undefined true"),
        ("A {o} B\nC {[]}\n\nD", "A  B\nC \n\n```json\n{\n  \"k\": []\n}\n```\n\n```json\n[]\n```\n\nD"),
        ("- a {[n]}\n\n  more\n- b\n\nend", "- a \n\n  more\n- b\n\n```json\n[\n  2\n]\n```\n\nend"),
        ("`{n}` ``a`{b`` \\{n\\} \\<b> a < b \\* ${n} \\\\{n}", "`{n}` ``a`{b`` {n} <b> a < b \\* $2 \\\\2"),
        ("````md\n{x}\n---\n```\n> q\n<GenText />\n````", "````md\n{x}\n---\n```\n> q\n<GenText />\n````"),
        ("> a {broken\nlazy\n\nkept {/* } */}text\n{/* a\n\nb */}\n> more\n# H", "kept text\n\n# H"),
        ("Code:\n\n    def f():\n        pass", "Code:\n\n    def f():\n        pass"),
        ("{xs.map(x => <>{x}</>)} {xs}", "a\nb \n\n```json\n[\n  \"a\",\n  \"b\"\n]\n```"),
        ("{<>{xs.map(x => <>{x}</>) // both\n}!</>}", "a\nb!"),
        ("{new Set([1])}{new Map([['k', /a/]])}", "```json\n[\n  1\n]\n```\n\n```json\n{\n  \"k\": \"/a/\"\n}\n```"),
        ("{dedent` \n    a \n  \n    b\t\n  `}", "a\n\nb"),
        ("Title\n---\ntext", "Title\n---\n\ntext"),
        ("gone\n\n * * *\nkept", "kept"),
        ("# gone\n---\n- gone\n---\n{n}\n---\nkept", "kept"),
        ("<doc id={n} k='\"'>\n  {n}\n\n  ---\n    deep\n</doc>", "<doc id=\"2\" k='\"'>\n2\n\n---\n  deep\n</doc>"),
        ("{'}' + \"{\" + `${`}`}` + /[}/]'/.source + n / 2 // }\n}", "}{}[}/]'1"),
        ("{xs.map((x, i) => <>{i}: it's **{x}**</>)}", "0: it's **a**\n1: it's **b**"),
        ("{xs.map(x => <item>{x}</item>).join('')}{n <3 && <></>}", "<item>a</item><item>b</item>"),
        ("{n && (\n  <>\n    One\n\n    > no\n\n    {[1]}\n  </>\n)}", "One\n\n```json\n[\n  1\n]\n```"),
        ("{dedent`\n    a\n      ${'b\\nc'}\n  `}", "a\n  b\n  c"),
        (
            "{(() => { let t = 0; for (const [i] of xs.entries()) { if (i) t += i } return new Date(t).getTime() })()}",
            "1",
        ),
        ("{{ xs.length }} import duty\n\nimport duty is due", "2 import duty\n\nimport duty is due"),
    ];
    for (text, expected) in cases {
        assert_eq!(prompt_with(text, &Memory::default()), expected, "{text}");
    }
}

#[test]
fn includes_are_found_in_order_and_see_nothing() {
    let files = Memory::default()
        .file("flows/prompts/a.mdx", "near {include('sub/b.mdx')}\n\n> no\n\n---\n\n<GenText as=\"x\" />")
        .file("prompts/a.mdx", "far")
        .file("prompts/sub/b.mdx", "{1 + 1}")
        .file("prompts/nosy.mdx", "\n{n}")
        .file("prompts/loop.mdx", "{include('loop.mdx')}");
    assert_eq!(prompt_with("{include('a').toUpperCase()}", &files), "NEAR 2\n\n---\n\n<GENTEXT AS=\"X\" />");
    let text = format!("{DATA}{{include(s)}}\n\n{{include('gone')}} {{include('nosy')}} {{include('loop')}}");
    refused_with(
        "flows/w.mdx",
        &text,
        &files,
        &[(4, "string literal"), (6, "gone.mdx"), (1, "circular"), (2, "\"n\"")],
    );
}

#[test]
fn expressions_reach_nothing_else() {
    let cases = [
        ("{llm.generateText({})}", "\"llm\" is not defined"),
        ("{[(files) => files, files]}", "\"files\" is not defined"),
        ("{(() => { { const user = 1 } return user })()}", "\"user\" is not defined"),
        ("{({ workflow })}", "\"workflow\" is not defined"),
        ("{$$scope}", "not allowed"),
        ("{($$text => <>a</>)}", "not allowed"),
        ("{process.env}", "\"process\""),
        ("{''.constructor}", "\"constructor\""),
        ("{({})['__proto__']}", "\"__proto__\""),
        ("{setTimeout}", "\"setTimeout\""),
        ("{async () => 1}", "async"),
        ("{$.index}", "\"$\""),
        ("{1); (2}", "one expression"),
        ("{1) + (2}", "one expression"),
        ("{1 +}", "Invalid expression"),
        ("a {it's", "never closed"),
        ("{<>a}", "never closed"),
        ("<doc>", "never closed"),
        ("</doc>", "closes nothing"),
        ("<!-- c -->", "comment"),
        ("<https://example.com>", "plain text"),
        ("import x from 'y'", "`import`"),
    ];
    for (text, message) in cases {
        refused("w.md", &format!("Fine.\n\n{text}"), &[(3, message)]);
    }
}

#[test]
fn an_error_has_the_column_of_its_expression() {
    let workflow = compile_with(
        "w.mdx",
        &format!("{DATA}é `\\` {{xs.map(x =>\n   <>é {{JSON.parse(x)}}</>)}}"),
        &Memory::default(),
    );
    let place = run(&workflow, json!({}), json!([])).output.unwrap_err().1.unwrap();
    assert!(place.line == 5 && (9..=19).contains(&place.column), "{place:?}");
}
