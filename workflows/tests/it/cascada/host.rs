//! What a host adds: filters, options and its own sources.

use std::io;

use planscript_workflows::{CascadaOptions, Fetched, Language, Memory, Options, compile_function, compile_str};
use serde_json::json;

use crate::support::{Run, compile, run};

fn render(text: &str, cascada: CascadaOptions, replies: serde_json::Value) -> Run {
    let files = Memory::default();
    run(&compile_str("w.njk", text, &Options { cascada, ..Options::new(&files) }).unwrap(), json!({}), replies)
}

#[test]
fn a_hosts_filter_is_a_tool_call() {
    let filters = ["find", "upper"].map(|name| (name.into(), vec!["shop".into(), "find".into()])).into();
    let text = "{{ 'a' | find(1) | lower }} {% filter upper %}b{% endfilter %} {{ ('c' | find | find) is error }}";
    let done = render(text, CascadaOptions { filters, ..Default::default() }, json!(["X", "y", { "fail": "No" }]));
    assert_eq!(done.output(), "x y true");
    assert_eq!(done.args("shop.find"), ["a", "b", "c"]);
}

#[test]
fn white_space_around_tags_can_be_removed() {
    let text = "  {% if true %}\n  a {% if true %}\n\n  {{ 1 }}\n\t{% endif %} {% endif %}\nz";
    for (trim_blocks, lstrip_blocks, expected) in [
        (false, false, "  \n  a \n\n  1\n\t \nz"),
        (true, false, "    a \n  1\n\t z"),
        (false, true, "\n  a \n\n  1\n \nz"),
        (true, true, "  a \n  1\n z"),
    ] {
        let options = CascadaOptions { trim_blocks, lstrip_blocks, ..Default::default() };
        assert_eq!(render(text, options, json!([])).output(), expected);
    }
}

#[test]
fn files_are_fetched_in_rounds_and_the_function_runs_over_any_context() {
    let text = "{% include 'parts/a' %}{% include 'none' ignore missing %}";
    let (mut files, mut rounds) = (Fetched::default(), Vec::new());
    let function = loop {
        let result = compile_function("main", text, Language::Template, &Options::new(&files));
        let wanted = files.take_wanted();
        if wanted.is_empty() {
            break result.unwrap();
        }
        rounds.push(wanted.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" "));
        for path in wanted {
            let known = [("parts/a", "{{ shout(name) }}{% include './b' %}"), ("parts/b", "{{ shop.find(name) }}")];
            files.supply(&path, Ok(known.iter().find(|file| path.ends_with(file.0)).map(|file| file.1.into())));
        }
    };
    assert_eq!(rounds, ["none parts/a", "parts/b"]);
    let mut host = compile("w.njk", "");
    host.script = format!(
        "const f = {}; return ['a', 'b'].map((name) => f({{ name, shout: (x) => x + '!' }}));",
        function.source
    );
    assert_eq!(run(&host, json!({}), json!([1, 2])).output(), &json!(["a!1", "b!2"]));

    files.supply("none", Err(io::Error::other("the server is down")));
    let refused = compile_function("main", text, Language::Template, &Options::new(&files)).unwrap_err();
    assert!(refused.to_string().contains("Cannot read none: the server is down"), "{refused}");
}
