//! `.oaf` workflows.

use planscript_workflows::{Memory, Workflow};
use serde_json::{Value, json};

use crate::support::{compile, compile_with, refused, run};

/// The state is on line 2, the agents from line 3, and the flow after them.
fn file(state: &str, agents: &[(&str, &str)], flow: &str) -> String {
    let agent = |(name, rest): &(&str, &str)| format!("agent {name} {{ instructions: \"Be {name}.\" {rest} }}\n");
    format!(
        "workflow \"W\" {{\nstate {{ {state} }}\n{}flow {{ {flow} }}\n}}",
        agents.iter().map(agent).collect::<String>()
    )
}

fn single(state: &str, agent: &str) -> Workflow {
    compile("w.oaf", &file(state, &[("A", agent)], "start -> A A -> end"))
}

#[test]
fn the_request_has_the_instructions_and_the_inputs() {
    let state = "a: string b: list[int] c: int my-d: bool";
    let done = run(
        &single(state, "model: \"claude-x\" inputs: [b, a, c] outputs: [a, my-d]"),
        json!({ "b": [1], "c": null }),
        json!(["x"]),
    );
    let request = done.args("llm.step")[0];
    assert_eq!(request["prompt"], "b: [1]\na: ");
    assert_eq!(
        request["system"],
        "Be A.\n\nReply with nothing but one JSON object that has exactly these fields: \"a\", \"my-d\"."
    );
    assert_eq!(
        (&request["model"], &request["defaults"]),
        (&json!("anthropic:claude-x"), &json!({ "temperature": 0.7 }))
    );

    let done = run(&single(state, "temperature: 0"), json!({ "c": null }), json!(["x"]));
    assert_eq!(done.field("llm.step", "prompt"), json!([r#"{"a":"","b":[],"my-d":false}"#]));
    assert_eq!(done.field("llm.step", "temperature"), json!([0]));
    assert_eq!(done.output(), &json!({ "a": "", "b": [], "c": null, "my-d": false }));
    assert_eq!(
        run(&single(state, "inputs: [c]"), json!({ "c": null }), json!(["x"])).field("llm.step", "prompt"),
        json!(["There is no input."])
    );
}

#[test]
fn replies_are_read_leniently() {
    let one = |ty: &str, reply: &str| {
        run(&single(&format!("v: {ty}"), "outputs: [v]"), json!({}), json!([reply])).output()["v"].clone()
    };
    assert_eq!(one("int", "```json\n64\n```"), 64);
    assert_eq!(one("int", "6.5"), "6.5");
    assert_eq!(one("string", " 64 "), "64");
    assert_eq!(one("string", "```\ncode\n```"), "```\ncode\n```");
    assert_eq!(one("string", r#"{"v": null}"#), Value::Null);
    assert_eq!(one("list[string]", "- a\n- b"), "- a\n- b");
    assert_eq!(one("map[string, int]", r#"{"k": 1}"#), json!({ "k": 1 }));

    let two = |reply: &str| {
        run(&single("a: string b: int @default(7)", "outputs: [a, b]"), json!({}), json!([reply])).output().clone()
    };
    assert_eq!(two(r#"Sure: {"a": "x", "z": 1} Done."#), json!({ "a": "x", "b": 7 }));
    assert_eq!(two("{\"z\": 1}\r\n  * \"A\" = FALSE\r\nb: 3\r\nb: 4"), json!({ "a": false, "b": 3 }));
    assert_eq!(two("no idea"), json!({ "a": "no idea", "b": 7 }));
}

#[test]
fn inputs_are_checked_before_any_request() {
    let workflow = single("name: string @required\nn: int @min(1) @max(3)\ncount: int @required", "");
    let error = |inputs: Value| run(&workflow, inputs, json!([])).output.unwrap_err();
    for (inputs, message, line) in [
        (json!({ "name": "", "count": 0 }), "\"name\" is required", 2),
        (json!({ "name": "x" }), "\"count\" is required", 4),
        (json!({ "name": "x", "n": 1.5 }), "type int", 3),
        (json!({ "name": "x", "n": 4 }), "above its maximum of 3", 3),
        (json!({ "other": 1 }), "\"other\" is not declared", 1),
    ] {
        let (found, place) = error(inputs);
        assert!(found.contains(message) && place.unwrap().line == line, "{found}");
    }
    assert_eq!(run(&workflow, json!({ "name": "x", "count": 0 }), json!(["x"])).output()["n"], 0);
}

#[test]
fn reducers_combine_writes() {
    let write = |variable: &str, old: Value, reply: &str| {
        run(&single(variable, "outputs: [v]"), json!({ "v": old }), json!([reply]))
    };
    assert_eq!(write("v: int @reducer(add)", json!(1), "2").output()["v"], 3);
    assert_eq!(write("v: string @reducer(\"other\")", json!("a"), "b").output()["v"], "ab");
    assert_eq!(write("v: list[string] @reducer(append)", json!(["a"]), "b").output()["v"], json!(["a", "b"]));
    assert_eq!(write("v: list[int] @reducer(replace)", json!([1]), "[2]").output()["v"], json!([2]));
    assert_eq!(
        write("v: map[string, int] @reducer(merge)", json!({ "a": 1 }), r#"{"b":2}"#).output()["v"],
        json!({ "a": 1, "b": 2 })
    );
    assert!(write("v: int @reducer(add)", json!(1), "many").error().0.contains("cannot combine"));
    assert_eq!(
        write("v: int @reducer(add) @max(2)", json!(1), "2").error(),
        ("The agent \"A\" made \"v\" 3, above its maximum of 2", 3)
    );
}

#[test]
fn a_round_runs_at_once_and_writes_in_the_order_of_declaration() {
    let agents = [("A", ""), ("B", "outputs: [v]"), ("C", "outputs: [v]"), ("D", "inputs: [v]")];
    let flow = "start -> A A -> C A -> B B -> D C -> D D -> end";
    let done =
        run(&compile("w.oaf", &file("v: string @reducer(add)", &agents, flow)), json!({}), json!(["", "b", "c", ""]));
    assert_eq!((&done.output()["v"], done.overlap), (&json!("bc"), 2));
    assert_eq!(done.field("workflow.start", "name"), json!(["A", "B", "C", "D"]));

    let done = run(&compile("w.oaf", &file("v: string", &agents, flow)), json!({}), json!(["", "b", "c"]));
    assert_eq!(done.error(), ("The agents \"B\" and \"C\" both wrote \"v\", which has no @reducer", 5));
}

#[test]
fn conditions_follow_python() {
    let state = "n: int s: string xs: list[int] ys: list[int] m: map[string, int] yes: bool";
    let inputs = json!({ "n": 1, "s": "1", "xs": [1, 2], "ys": [1, 2], "yes": true });
    let outcome = |condition: &str, replies| {
        let flow = format!("start -> A A -> B\nA -> end when {condition}\nB -> end");
        run(&compile("w.oaf", &file(state, &[("A", ""), ("B", "")], &flow)), inputs.clone(), replies)
    };
    for holds in
        ["xs == ys", "n != s", "not m", "yes == 1", "s < \"2\" and n >= -1.5", "xs <= ys", "m or xs", "not (n == 2)"]
    {
        assert_eq!(outcome(holds, json!([""])).args("llm.step").len(), 1, "{holds}");
    }
    for fails in ["m", "n == s", "not n == 2", "\"\"", "xs < ys"] {
        assert_eq!(outcome(fails, json!(["", ""])).args("llm.step").len(), 2, "{fails}");
    }
    assert_eq!(outcome("s > 0", json!([""])).error(), ("Cannot order a string against a number", 6));
}

#[test]
fn a_run_fails_at_its_place() {
    let agents = [("A", ""), ("B", "")];
    let text = file("v: bool", &agents, "start -> A A -> B B -> A B -> end when v");
    let limited =
        compile("w.oaf", &text.replace("\"W\" {", "\"W\" { config { max_iterations: 2 timeout_seconds: 1.5 }"));
    let done = run(&limited, json!({}), json!(["", "", "", ""]));
    assert_eq!(done.error(), ("The agent \"A\" would run more often than max_iterations, 2", 3));
    assert_eq!(done.args("workflow.limitTime"), [&json!({ "seconds": 1.5 })]);
    assert_eq!(run(&limited, json!({}), json!(["", { "fail": "down" }])).error(), ("down", 4));
    let stuck =
        run(&compile("w.oaf", &file("v: bool", &agents[..1], "start -> A A -> end when v")), json!({}), json!([""]));
    assert!(stuck.error().0.contains("agent \"A\""));
}

#[test]
fn models_come_from_the_file_and_the_environment() {
    let models = |agent: &str, env: Memory| {
        compile_with("w.oaf", &file("", &[("A", agent)], "start -> A A -> end"), &env).models
    };
    let none = Memory::default;
    assert_eq!(models("model: \"gemma-3\"", none()), ["gemini:gemma-3"]);
    assert_eq!(models("model: \"x\"", none().variable("ANTHROPIC_API_KEY", "k")), ["anthropic:x"]);
    assert_eq!(models("", none().variable("OAF_DEFAULT_MODEL", "o3")), ["openai:o3"]);
    assert_eq!(
        models("model: \"x\" provider: \"gemini\"", none().variable("OAF_OVERRIDE_MODEL", "gpt-5")),
        ["openai:gpt-5"]
    );
    assert_eq!(single("", "").needs_model.unwrap().line, 3);
}

#[test]
fn known_tools_are_offered_and_others_warned_of() {
    let workflow = single("v: string", "outputs: [v] tools: [\"find\", \"search\"]");
    assert!(workflow.warnings[0].message.contains("\"search\""));
    assert_eq!(run(&workflow, json!({}), json!([{ "call": "shop.find", "args": {} }, "found"])).output()["v"], "found");
}

#[test]
fn each_stage_reports_all_its_errors() {
    let (plain, two) = ("start -> A A -> end", [("A", ""), ("B", "")]);
    let text =
        file("a int", &[("A", "colour: [x] model: \" \""), ("B", "model: \"a\" model: \"b\"")], "start -> A -> B");
    refused("w.oaf", &text, &[(2, "`:`"), (3, "colour"), (3, "blank"), (4, "twice"), (5, "two ends")]);
    refused(
        "w.oaf",
        "workflow \"W\" { agent A { } flow { } flow { } } x",
        &[(1, "instructions"), (1, "already"), (1, "nothing after")],
    );
    refused("w.oaf", "workflow \"W", &[(1, "never closed")]);
    refused("w.oaf", "workflow \" \" { }", &[(1, "blank"), (1, "no `flow`"), (1, "no agent")]);
    let text = file("a: int @min @odd(1) a: int @required(1)", &[("A", "inputs: [nope]"), ("A", "")], plain);
    refused(
        "w.oaf",
        &text,
        &[(2, "one argument"), (2, "@odd"), (2, "\"a\" is repeated"), (2, "no argument"), (4, "\"A\" is repeated")],
    );
    let text = file(
        "a: int",
        &[("A", "inputs: [a, a] outputs: [b] temperature: 3 provider: \"x\"")],
        "start -> Z end -> A A -> start when c",
    );
    let expected = [
        (3, "repeated"),
        (3, "\"b\""),
        (3, "0 to 2"),
        (3, "provider"),
        (4, "\"Z\""),
        (4, "`end`"),
        (4, "`start`"),
        (4, "\"c\""),
    ];
    refused("w.oaf", &text, &expected);
    let text = file("", &two, "start -> A A -> A A -> end A -> end when true");
    refused(
        "w.oaf",
        &text,
        &[(4, "\"B\" cannot be reached"), (4, "\"B\" cannot reach"), (5, "itself"), (5, "repeated")],
    );
    refused("w.oaf", &file("", &two, "start -> A A -> B B -> A when true B -> end"), &[(5, "cycle of A, B")]);
    let flow = "start -> A A -> B B -> A B -> C C -> A C -> end when true";
    refused("w.oaf", &file("", &[("A", ""), ("B", ""), ("C", "")], flow), &[(6, "cycle of A, B ")]);
}

#[test]
fn the_json_and_the_graph_show_the_workflow() {
    let text = file(
        "v: map[string, list[int]] @desc(\"d\")",
        &[("A", "inputs: [v]")],
        "start->A A->end when not v or \"a\\\"b\"",
    );
    let workflow = compile("w.oaf", &text.replace("\"Be A.\"", "\"\"\"\n\n    one\n      \\n two\n  \"\"\""));
    let definition = &workflow.definition;
    assert_eq!(
        definition["state"]["variables"][0],
        json!({ "name": "v", "type": "map<string,list<int>>", "options": [{ "name": "desc", "args": ["d"] }] })
    );
    assert_eq!(definition["agents"][0]["instructions"], "one\n  \\n two");
    assert_eq!(definition["graph"]["terminals"][0]["condition"]["left"]["type"], "UnaryExpr");
    assert!(workflow.graph.dot().contains(r#"n1 -> __end__ [label="not v or \"a\\\"b\""];"#));
    assert!(workflow.graph.mermaid().contains(r#"n1 -->|"not v or #34;a#92;#34;b#34;"| __end__"#));
}

#[test]
fn fences_on_one_line_and_long_integers_lose_nothing() {
    const ID: &str = "9400111899223197428490";
    let cases = [
        ("n", "```7```".into(), json!({ "n": 7, "id": "" })),
        ("n", "```json\r\n7```".into(), json!({ "n": 7, "id": "" })),
        ("n, id", "```json {\"n\": 1,\n\"id\": \"a\"}```".into(), json!({ "n": 1, "id": "a" })),
        ("n, id", "```n: 1\nid: a\n```".into(), json!({ "n": 1, "id": "a" })),
        ("n, id", format!("id: {ID}"), json!({ "n": 0, "id": ID })),
        (
            "n, id",
            format!(r#"{{"x": "\" {ID}", "n": 0.{ID}, "id": {ID}}}"#),
            json!({ "n": 0.9400111899223197, "id": ID }),
        ),
    ];
    for (outputs, reply, expected) in cases {
        let workflow = single("n: int id: string", &format!("model: \"m\" outputs: [{outputs}]"));
        assert_eq!(run(&workflow, json!({}), json!([reply])).output(), &expected, "{reply}");
    }
}
