//! Cascada's scripts and templates.

mod errors;
mod host;
mod overlap;
mod refusals;
mod scripts;
mod templates;

use planscript_workflows::{Options, compile as compile_file};
use serde_json::{Value, json};

use crate::support::{Run, compile, run};

/// In the scripts of these tests, `¶` ends a line.
fn lines(script: &str) -> String {
    script.replace('¶', "\n")
}

fn script(text: &str, replies: Value) -> Run {
    run(&compile("w.casc", &lines(text)), json!({ "list": [3, 1, 2], "who": { "name": "Ada" } }), replies)
}

/// Asserts what each script gives under the focus `:data`.
#[track_caller]
fn gives(cases: &[(&str, Value)]) {
    for (text, expected) in cases {
        assert_eq!(script(&format!(":data¶{text}"), json!([])).output.as_ref(), Ok(expected), "{text}");
    }
}

#[test]
fn the_examples_run() {
    let example = |name| {
        compile_file(format!("{}/../examples/workflows/{name}", env!("CARGO_MANIFEST_DIR")), &Options::default())
            .unwrap()
    };
    let replies = json!(["a", { "score": 3, "advice": "Shorter" }, " b ", { "fail": "Busy" }]);
    let done = run(&example("taglines.casc"), json!({ "products": ["pen", "cup"] }), replies);
    assert_eq!(done.output(), &json!({ "taglines": { "pen": "b" }, "failed": { "cup": "Busy" } }));
    let done = run(&example("digest.njk"), json!({ "topics": ["tides", "frost"] }), json!(["T", "F"]));
    assert_eq!(done.output(), "Subject: Your digest: tides, frost\n\nHello there,\n\n1. Tides: T\n2. Frost: F\n");
}

#[test]
fn a_workflow_tells_its_host_what_it_uses() {
    let workflow = compile("w.casc", "llm.generateText({ prompt: topic, model: 'p:m' })\nshop.find(range(size))");
    assert_eq!(workflow.inputs.iter().map(|input| &input.name).collect::<Vec<_>>(), ["topic", "size"]);
    assert_eq!((workflow.models, workflow.needs_model), (vec!["p:m".into()], None));
    assert_eq!(workflow.graph.nodes.last().unwrap().label, "shop.find");
    assert_eq!(compile("w.njk", "\n{{ llm.generateText({ prompt: 'a' }) }}").needs_model.unwrap().line, 2);
}
