//! Cascada's scripts and templates, and their streams.

use serde_json::{Value, json};

use super::MODEL;
use crate::sandbox::Sandbox;

const ELEMENTS: &str = "llm.streamObject({ prompt: 'x', output: 'array', schema: { type: 'integer' } }).elementStream";

/// The output of a file, whose model replies in these pieces.
fn output(name: &str, text: &str, pieces: Value) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write(name, text.replace("ELEMENTS", ELEMENTS));
    sandbox.will_say(pieces);
    let output = sandbox.json(&format!("run {name} --id r {MODEL}"), 0)["output"].take();
    assert_eq!(sandbox.json("replay r", 0)["differences"], json!([]));
    output
}

#[test]
fn loops_read_streams() {
    let template = "{% set s = llm.streamText({ prompt: 'x' }) %}\
        {% for c in s.textStream %}{{ c }}{{ loop.revindex }}{{ '.' if loop.last }}{% endfor %} \
        {% asyncEach c in s.textStream %}{{ loop.index }}{{ loop.length }}{{ loop.last }}{% endeach %} \
        {% asyncAll c in s.textStream %}{{ loop.length }}{% endall %} {{ s.textStream | join('-') }} {{ s.text }}";
    assert_eq!(output("w.njk", template, json!(["a", "b"])), "a2b1. 1false2false 22 a-b ab");

    let script = ":data\nvar s = ELEMENTS\nfor n in s\n@data.n.push(n)\nelse\n@data.none = true\nendfor\n@data.s = s";
    assert_eq!(output("w.casc", script, json!(["[1,", "2]"])), json!({ "n": [1, 2], "s": [1, 2] }));
    assert_eq!(output("w.casc", script, json!(["[", "]"])), json!({ "none": true, "s": [] }));
}

#[test]
fn a_broken_stream_spoils_what_its_loop_writes() {
    let script = ":data\nvar sum = 0\nfor n in ELEMENTS\nsum = sum + n\nendfor\n@data.line = sum#errors[0].lineno";
    assert_eq!(output("w.casc", script, json!(["[1,", "2,", null])), json!({ "line": 3 }));
}

#[test]
fn a_loop_over_a_stream_pauses_for_each_approval() {
    let sandbox = Sandbox::new();
    sandbox.write("w.casc", format!(":data\nfor n in {ELEMENTS}\n@data.paid.push(bank.pay(amount=n))\nendfor"));
    sandbox.will_say(json!(["[1,", "2]"]));
    sandbox.json(&format!("run w.casc --id r {MODEL}"), 3);
    sandbox.json("approve r", 3);
    sandbox.json("approve r", 0);
    assert_eq!((sandbox.paid(), sandbox.prompts().len()), (vec![1, 2], 1));
}

#[test]
fn a_recording_has_the_same_chunks() {
    let sandbox = Sandbox::new();
    sandbox.write("w.njk", "{% for c in llm.streamText({ prompt: topic }).textStream %}<{{ c }}>{% endfor %}");
    let scenario = "{ name: a, variables: { topic: rain }, assertions: [{ type: equals, value: '<a><b c>' }] }";
    sandbox.write("w.test.yaml", format!("workflow: w.njk\ntest_scenarios: [{scenario}]"));
    sandbox.will_say(json!(["a", "b c"]));
    sandbox.json(&format!("test w.test.yaml --record {MODEL}"), 0);
    sandbox.json("test w.test.yaml --replay", 0);
}

#[test]
fn the_checker_knows_streams() {
    let sandbox = Sandbox::new();
    let problems = |body: &str| {
        sandbox.write("plan.js", format!("const s = llm.streamText({{ prompt: 'x' }});\n{body}"));
        sandbox.text("check plan.js").stdout
    };
    let sound = problems("for await (const c of s.textStream) c.trim();\nreturn [[...s.textStream], await s.text];");
    assert!(sound.contains("0 errors, 0 warnings"), "{sound}");
    assert!(problems("return s.textStream.length;").contains("`length` does not exist"));
    assert!(problems("for (const c of s.textStream) c.txt;").contains("`txt` does not exist"));
}

#[test]
fn the_checker_finds_nothing_in_a_compiled_workflow() {
    let sandbox = Sandbox::new();
    for name in ["taglines.casc", "digest.njk", "release-notes.mdx", "review.oaf", "support.yaml"] {
        let mut compile = sandbox.command("compile --output plan.js");
        let example = format!("{}/../examples/workflows/{name}", env!("CARGO_MANIFEST_DIR"));
        assert!(compile.arg(example).output().unwrap().status.success());
        assert_eq!(sandbox.json("check plan.js", 0)["problems"], json!([]), "{name}");
    }
    sandbox.write("w.casc", "bank.pay(amount=1)");
    sandbox.json("compile w.casc --output plan.js", 0);
    let effects = sandbox.json("check plan.js", 0)["effects"].to_string();
    assert!(effects.contains("bank.pay"), "{effects}");
}
