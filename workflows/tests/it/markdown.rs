//! The inputs and actions of Markdown workflows.

use planscript_workflows::{Memory, Options, compile_str};
use serde_json::{Value, json};

use crate::support::{Run, compile, refused, run, run_alone};

/// Adds a model to each generating action.
fn with_models(text: &str) -> String {
    text.replace("<GenText", "<GenText model=\"p:m\"").replace("<GenObject", "<GenObject model=\"p:m\"")
}

fn go(text: &str, replies: Value) -> Run {
    run(&compile("w.mdx", &with_models(text)), json!({}), replies)
}

/// The contents of the messages of each request for text.
fn conversations(done: &Run) -> Value {
    let contents = |request: &&Value| {
        Value::from_iter(request["messages"].as_array().unwrap().iter().map(|message| message["content"].clone()))
    };
    done.args("llm.step").iter().map(contents).collect()
}

#[test]
fn inputs_are_given_or_asked_for_in_order() {
    let text = "---
data: { d: 1 }
input:
  user: { type: text, multiline: true }
  tone: { type: select, message: Tone?, options: [dry, { name: Warm, value: w }] }
  xs: { type: array }
  photo: { type: file, fileType: image }
---
{d} {user} {tone} {xs[0]} {photo}

After
<GenText as=\"r\" />";
    let workflow = compile("in/w.mdx", &with_models(text));
    let done = run(
        &workflow,
        json!({ "d": 2 }),
        json!(["U", "w", ["x"], "a.png", { "name": "a.png", "image": "data:i" }, ""]),
    );
    assert_eq!(done.args("user.ask"), [&json!({ "prompt": "Enter user", "multiline": true })]);
    assert_eq!(done.args("user.choose"), [&json!({ "prompt": "Tone?\n  w: Warm", "options": ["dry", "w"] })]);
    assert_eq!(done.args("files.read"), [&json!({ "path": "a.png", "beside": "in", "as": "image" })]);
    let parts = json!([{ "type": "text", "text": "2 U w x " }, { "type": "image", "image": "data:i" }, { "type": "text", "text": "After" }]);
    assert_eq!(conversations(&done), json!([[parts]]));
    assert_eq!(
        run(&workflow, json!({ "user": "U", "tone": "loud" }), json!([])).error(),
        ("The input \"tone\" must be one of dry, w", 5)
    );
    assert_eq!(run_alone(&workflow, json!({ "tone": "dry", "xs": 1 }), json!(["U"])).error().1, 6);

    let files = Memory::default();
    let options = Options { inputs: vec!["added".into(), "r".into()], ..Options::new(&files) };
    let workflow = compile_str("w.md", &with_models("{added}\n<GenText as=\"r\" />"), &options).unwrap();
    assert_eq!(conversations(&run(&workflow, json!({ "added": "A" }), json!([""]))), json!([["A"]]));
}

#[test]
fn a_phase_is_one_conversation() {
    let text = "One
<GenText as=\"a\" role=\"A &quot;cook&quot;\" options={{ maxTokens: 5 }} />
Skipped
<Cond as=\"no\" if={false}></Cond>
Asked
<prompt-input as=\"q\" message=\"Is {a} \\{ok}?\" />
<GenText as=\"b\" input={[1]} message=\"M\" options={{ temperature: 0 }} />
<Cond as=\"yes\" if={b}>
  <GenText as=\"a\" />
</Cond>
<GenText as=\"my-c\" />
Unsent

---
{q} {yes.a}
<GenText as=\"d\" />";
    let done = go(text, json!(["A", "sure", "B", "inner", "C", "D"]));
    let second = "Skipped\n\nAsked\n\nIs A {ok}?\n\nsure\n\nM\n\n```json\n[\n  1\n]\n```";
    let (more, cond) = ("Please continue.", "```json\n{\n  \"a\": \"inner\"\n}\n```");
    assert_eq!(
        conversations(&done),
        json!([["One"], ["One", "A", second], [more], ["One", "A", second, "B", more, cond, more], ["sure inner"]])
    );
    assert_eq!(
        done.output(),
        &json!({ "a": "A", "q": "sure", "b": "B", "yes": { "a": "inner" }, "my-c": "C", "d": "D" })
    );
    let requests = done.args("llm.step");
    assert!(requests[0]["system"].as_str().unwrap().ends_with("\n\nA \"cook\""));
    assert_eq!(
        json!([requests[0]["defaults"], requests[0]["maxTokens"], requests[1]["defaults"]]),
        json!([{ "temperature": 0.5 }, 5, null])
    );
    assert_eq!(done.args("workflow.end").iter().filter(|end| end["text"] == "Unsent").count(), 1);
}

#[test]
fn loops_see_their_passes() {
    let text = "<Loop as=\"outer\" until={$.last?.v === 'stop'} provide={{ before: $outer.self.length }}>
\t{$.index} {before} {$.self.length} {$.last?.v}
\t<GenText as=\"v\" />
\t---
\t<Loop as=\"inner\" until={$.index === $outer.index}></Loop>
\t<Cond as=\"later\" if={$.index > 0}>
\t\tpass {$.index}
\t\t<GenText as=\"w\" />
\t</Cond>
</Loop>";
    let done = go(text, json!(["go", "stop", "W"]));
    assert_eq!(conversations(&done), json!([["0 0 1 undefined"], ["1 1 2 go"], ["pass 1"]]));
    assert_eq!(
        done.output(),
        &json!({ "outer": [{ "v": "go", "inner": [] }, { "v": "stop", "inner": [{}], "later": { "w": "W" } }] })
    );
    assert_eq!(done.args("workflow.start").len(), done.args("workflow.end").len());
}

#[test]
fn schemas_become_json_schema_and_shape_the_reply() {
    let text = "<GenObject as=\"o\" schema-name=\"N\" schema={{ $.z.object({
  n: $.z.number().int().min(1).describe('D'),
  tags: $.z.array($.z.object({ t: $.z.string().email() })).max(2),
  d: $.z.union([$.z.literal('a'), $.z.null()]).default('a'),
  r: $.z.record($.z.boolean()).optional(),
}) }} />";
    let done = go(text, json!([{ "extra": 1, "n": 1, "tags": [{ "t": "a@b.c", "extra": 1 }] }]));
    assert_eq!(done.output()["o"], json!({ "n": 1, "tags": [{ "t": "a@b.c" }], "d": "a" }));
    let schema = &done.args("llm.generateObject")[0]["schema"];
    assert_eq!(
        json!([schema["title"], schema["required"], schema["properties"]["tags"]["maxItems"]]),
        json!(["N", ["n", "tags"], 2])
    );
    assert_eq!(schema["properties"]["n"], json!({ "type": "integer", "minimum": 1, "description": "D" }));
    assert_eq!(
        go(text, json!([{ "n": 1, "tags": [{ "t": "x" }] }])).error(),
        ("The model's reply does not fit the schema: `tags[0].t` must be a valid email", 1)
    );

    let with_tools = "<GenObject as=\"o\" output=\"array\" schema={$.z.number()} tools={['find']} />";
    assert_eq!(
        go(with_tools, json!([{ "call": "shop.find", "args": {} }, "```json\n{\"elements\": [1]}\n```"])).output()["o"],
        json!([1])
    );
    assert_eq!(go("<GenObject as=\"o\" output=\"no-schema\" />", json!([[null]])).output()["o"], json!([null]));
}

#[test]
fn write_files_stays_in_its_folder() {
    let write = |files: Value| {
        go(
            "<GenText as=\"r\" tools={['write_files']} />",
            json!([{ "call": "write_files", "args": { "files": files } }]),
        )
    };
    let done = write(json!({ "a/b.txt": "B" }));
    assert_eq!(
        (done.args("files.write"), &done.output()["r"]),
        (vec![&json!({ "path": "files/a/b.txt", "text": "B" })], &json!("ok"))
    );
    assert!(write(json!({ "a.txt": "", "../output.md": "" })).args("files.write").is_empty());
}

#[test]
fn failures_have_their_line() {
    assert_eq!(go("Text\n\n<GenText as=\"r\" />", json!([{ "fail": "down" }])).error(), ("down", 3));
    assert_eq!(go("<Loop as=\"l\"\n  until={$.last.done}>\n</Loop>", json!([])).error().1, 2);
    assert!(go("<GenText as=\"r\" tools={['gone']} />", json!([])).error().0.contains("\"gone\""));
}

#[test]
fn every_problem_is_reported() {
    let text = "---
data: { a: 1 }
input:
  a: { type: text }
  b: { type: colour }
  c: { type: select }
  d: { type: file, fileType: pdf }
---
{later} {b}
See <GenText as=\"x\" /> here
<GenText stream=\"no\" />
<GenObject as=\"later\" {...a} />
<Loop as=\"x\" until=\"no\" provide={{ a }}>
  {b} {a}
  <Cond as=\"a\" provide={[]}>
    {$x.index}
  </Cond>
</Loop>";
    let expected = [
        (4, "twice"),
        (5, "\"colour\""),
        (6, "`options`"),
        (7, "\"pdf\""),
        (9, "\"later\""),
        (10, "inside a line"),
        (11, "`as`"),
        (11, "`stream`"),
        (12, "`schema`"),
        (12, "spread"),
        (13, "twice"),
        (13, "`until`"),
        (14, "`provide`"),
        (15, "`if`"),
        (15, "twice"),
        (15, "`provide`"),
        (16, "\"$x\""),
    ];
    refused("w.mdx", &with_models(text), &expected);
    refused("w.mdx", "\n", &[(1, "empty")]);
    assert!(compile("w.mdx", "Only text").warnings[0].message.contains("no action"));
    refused("w.mdx", "<GenText as=\"a\" />\n<Loop as=\"l\" until={true}>", &[(2, "never closed")]);
}

#[test]
fn the_title_and_the_graph() {
    let title = |text| compile("flows/plan.mdx", text).title;
    assert_eq!(
        [title("---\ntitle: T\n---\n# H"), title("> c\n\n## C# ##"), title("H\n==="), title("Text\n\n# H")],
        ["T", "C#", "H", "plan"]
    );
    let workflow = compile(
        "w.mdx",
        &with_models("# H\nAbout.\n\n---\n<Loop as=\"l\" until={$.last}>\n<GenText as=\"a\" />\n</Loop>"),
    );
    assert_eq!(workflow.description.as_deref(), Some("About."));
    let edges: Vec<_> = workflow.graph.edges.iter().map(|edge| (edge.from, edge.to, edge.label.as_deref())).collect();
    assert_eq!(edges, [(0, 2, None), (2, 3, Some("each pass")), (3, 2, None), (2, 1, Some("$.last"))]);
    assert_eq!(
        workflow.definition["phases"][1]["steps"][0]["action"]["attributes"]["until"],
        json!({ "expression": "$.last" })
    );
}

#[test]
fn a_quote_on_a_list_marker_is_a_comment_too() {
    let done = go("- one\n- > {secret}\n  > note\n- two\n\n<GenText as=\"x\" />", json!(["ok"]));
    assert_eq!(conversations(&done), json!([["- one\n- two"]]));
}

#[test]
fn provided_fragments_are_joined_and_provided_data_is_not() {
    let cond = |name: &str, value: &str| {
        format!("<Cond as=\"{name}\" if provide={{{{ v: {value} }}}}>\n{{v}}\n<GenText as=\"t\" />\n</Cond>\n")
    };
    let done = go(&(cond("a", "[<>x</>, <>y</>]") + &cond("b", "['x']")), json!(["", ""]));
    let prompts: Vec<_> = done.args("llm.step").iter().map(|request| &request["messages"][0]["content"]).collect();
    assert_eq!(prompts, ["x\ny", "```json\n[\n  \"x\"\n]\n```"]);
}

#[test]
fn schemas_change_and_refine_values_and_send_only_portable_patterns() {
    let text = r#"<GenObject as="o" schema={$.z.object({
  a: $.z.string().regex(/^[\w-.]+$/), b: $.z.string().regex(/^\d+$/).transform(Number), no: $.z.string(),
}).omit({ no: true }).merge($.z.object({
  c: $.z.string().trim().toUpperCase().startsWith('X'), d: $.z.string().datetime().refine(d => d > '2000', 'too old'),
}))} />"#;
    let done = go(text, json!([{ "a": "a-b", "b": "7", "c": " xy ", "d": "2024-01-02T03:04:05Z" }]));
    assert_eq!(done.output()["o"], json!({ "a": "a-b", "b": 7, "c": "XY", "d": "2024-01-02T03:04:05Z" }));
    let fields = &done.args("llm.generateObject")[0]["schema"]["properties"];
    assert_eq!([&fields["a"]["pattern"], &fields["b"]["pattern"]], [&Value::Null, &json!(r"^\d+$")]);
    for (a, d, problem) in
        [("a b", "", "a match of"), ("a", "2024", "date-time"), ("a", "1999-01-01T00:00Z", "too old")]
    {
        let done = go(text, json!([{ "a": a, "b": "7", "c": "x", "d": d }]));
        assert!(done.error().0.contains(problem), "{}", done.error().0);
    }
}

#[test]
fn an_object_after_tool_calls_is_read_like_any_other() {
    for (attributes, reply, expected) in [
        ("output=\"enum\" enum={['1', '2']}", "1", json!("1")),
        ("schema={$.z.array($.z.number())}", "Sure:\n```json\n{\"elements\": [1]}\n```\nDone", json!([1])),
    ] {
        let text = format!("<GenObject as=\"o\" {attributes} tools={{['find']}} />");
        assert_eq!(go(&text, json!([reply])).output()["o"], expected);
    }
}
