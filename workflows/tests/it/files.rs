//! What holds for every format: the examples, files as people save them, hostile text, and the limits.

use std::path::{Path, PathBuf};

use planscript_workflows::{MAX_FILE_BYTES, Memory, Options, compile_str};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::support::{compile, refused, refused_with, run};

const EXAMPLES: [&str; 3] = ["release-notes.mdx", "support.yaml", "review.oaf"];

fn example(name: &str) -> (PathBuf, String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/workflows").join(name);
    let text = std::fs::read_to_string(&path).unwrap();
    (path, text)
}

#[test]
fn the_examples_run() {
    let replies = [
        (json!([["a", "b"], "fix", "feature", "N", "H"]), "headline", json!("H")),
        (json!(["Refund?", "Money", "1", { "name": "returns.md", "text": "30 days" }, "R"]), "reply", json!("R")),
        (json!(["D", "s", "c", "false", "E", "t", "d", "true"]), "remarks", json!(["s", "c", "t", "d"])),
    ];
    for (name, (replies, key, expected)) in EXAMPLES.iter().zip(replies) {
        let workflow = planscript_workflows::compile(example(name).0, &Options::default()).unwrap();
        assert_eq!(workflow.warnings, []);
        assert_eq!(run(&workflow, json!({}), replies).output()[key], expected);
    }
}

#[test]
fn saving_differently_changes_nothing() {
    for name in EXAMPLES {
        let (path, text) = example(name);
        let script = |text: &str| compile_str(&path, text, &Options::default()).unwrap().script;
        let tabs = if name.ends_with("yaml") { text.replace(": g", ":\tg") } else { text.replace("\n    ", "\n\t") };
        let tabs =
            if name.ends_with("mdx") { text.replace("\n  Is", "\n\tIs").replace("\n  <", "\n\t<") } else { tabs };
        for variant in [
            format!("\u{feff}{text}"),
            text.replace('\n', "\r\n"),
            text.replace('\n', "  \n"),
            text.trim_end().into(),
            tabs,
        ] {
            assert_eq!(script(&variant), script(&text), "{name}");
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("übersicht 一.MDX");
    std::fs::write(&path, "Text").unwrap();
    assert_eq!(planscript_workflows::compile(&path, &Options::default()).unwrap().title, "übersicht 一");
    std::fs::write(&path, b"\xff\xfeT\0").unwrap();
    assert!(planscript_workflows::compile(&path, &Options::default()).unwrap_err().to_string().contains("not UTF-8"));
}

#[test]
fn limits_are_refusals() {
    refused("w.md", &"a".repeat(MAX_FILE_BYTES + 1), &[(1, "larger than 4 MiB")]);
    for opening in ["{<>", "<a>", "{<a b=", "<Cond as=\"a\" if>"] {
        refused("w.md", &opening.repeat(5000), &[(1, "nested")]);
    }
    refused("w.md", &format!("{{{}1{}}}", "[".repeat(50_000), "]".repeat(50_000)), &[(1, "nested")]);
    refused("w.yaml", &"- ".repeat(5000), &[(1, "nested")]);
    let aliases: String = (0..40).map(|level| format!("&a{} [*a{level}, *a{level}], ", level + 1)).collect();
    refused("w.yaml", &format!("[&a0 x, {aliases}]"), &[(1, "Aliases repeat")]);
    refused("w.oaf", &format!("workflow \"W\" {{ state {{ a: {}", "list[".repeat(5000)), &[(1, "nested")]);
    for (condition, message) in [("not ", "nested"), ("(", "nested"), ("a or ", "256 operators")] {
        refused("w.oaf", &format!("workflow \"W\" {{ flow {{ a -> b when {}", condition.repeat(5000)), &[(1, message)]);
    }
    let chain = (0..100).fold(Memory::default(), |files, n| {
        files.file(format!("prompts/{n}.mdx"), format!("{{include('{}')}}", n + 1))
    });
    refused_with("w.md", "{include('0')}", &chain, &[(1, "nested")]);
}

#[test]
fn the_deepest_nesting_that_is_accepted_runs() {
    let text = format!("{}{}", "<Cond as=\"a\" if>\n".repeat(64), "</Cond>\n".repeat(64));
    assert_eq!(run(&compile("w.md", &text), json!({}), json!([])).args("workflow.start").len(), 128);
}

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Texts made of what is special to a script, a format or a terminal.
pub fn awkward() -> impl Strategy<Value = String> {
    let pieces =
        "` ${ } { \\ \" ' */ // \n \u{2028} \u{1b} é 😀 __proto__ then $$main <> </> < > --- ``` a 1 : [ ] , - @ ( ) *";
    let pieces: Vec<_> = pieces.split(' ').chain([" ", "\t", "\n\n"]).collect();
    prop::collection::vec(prop::sample::select(pieces), 1..8).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn text_stays_text(text in awkward().prop_filter("blank", |text| !text.trim().is_empty() && !text.contains("{{"))) {
        let yaml = json!({ "name": text, "start_state": text, "states": { &text: { "type": "prompt", "prompt": text, "save_as": text } } });
        let done = run(&compile("w.yaml", &yaml.to_string()), json!({}), json!(["reply"]));
        prop_assert_eq!(json!([done.field("llm.step", "prompt"), done.output()[&text]]), json!([[text], "reply"]));

        let quoted = format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let oaf = format!("workflow {quoted} {{ state {{ __proto__: string @default({quoted}) }} agent then {{ instructions: {quoted} }}
            flow {{ start -> then then -> end when __proto__ == {quoted} }} }}");
        let done = run(&compile("w.oaf", &oaf), json!({}), json!([""]));
        prop_assert_eq!(json!([done.field("llm.step", "system"), done.output()["__proto__"]]), json!([[text], text]));

        let front = json!({ "title": text, "data": { "v": { &text: text } } });
        let markdown = format!("---\n{front}\n---\n~~~\n.{text}\n~~~\n{{Object.entries(v)[0].join('')}}\n<GenText as=\"r\" model=\"p:m\" />");
        let done = run(&compile("w.md", &markdown), json!({}), json!([""]));
        prop_assert_eq!(&done.args("llm.step")[0]["messages"][0]["content"], &json!(format!("~~~\n.{text}\n~~~\n\n{text}{text}")));
    }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn a_damaged_file_is_refused_or_compiles_to_a_script(
        name in prop::sample::select([&EXAMPLES[..], &["taglines.casc", "digest.njk"]].concat()),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..12usize, awkward()), 1..3),
    ) {
        let (path, text) = example(name);
        let mut text: Vec<_> = text.chars().collect();
        for (at, removed, inserted) in edits {
            let at = at.index(text.len());
            text.splice(at..text.len().min(at + removed), inserted.chars());
        }
        match compile_str(path, &String::from_iter(text), &Options::default()) {
            Ok(workflow) => prop_assert_eq!(planscript_syntax::parse(&workflow.script, Default::default(), |_| ()), Ok(())),
            Err(refused) => prop_assert!(refused.errors().count() > 0),
        }
    }
}
