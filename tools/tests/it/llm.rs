//! Models as tools, a step at a time.

use planscript_models::*;
use planscript_tools::{CallContext, Output, Progress, ToolError, ToolSet, add_to_date, llm_tools};
use serde_json::{Value, json};

use crate::{assert_has, call, call_in, find, observed, value};

async fn ask(name: &str, reply: impl Into<Reply>, args: Value) -> (Result<Output, ToolError>, Vec<Request>) {
    let script = ScriptedModel::new([reply]);
    let context = CallContext::new("run")
        .with_catalog(ToolSet::new().namespace("my.time", [add_to_date()].into_iter().collect()).catalog());
    (call_in(context, &find(&llm_tools(script.clone()), name), &json!([args]).to_string()).await, script.requests())
}

#[tokio::test]
async fn text_takes_history_images_and_settings() {
    let args = json!({
        "system": "Be brief",
        "messages": [{ "role": "system", "content": "and kind" }, { "role": "user", "content": "Hi" }, { "role": "assistant", "content": "Yes?" }],
        "prompt": "What is this?",
        "images": ["data:image/png;base64,AAAA"],
        "temperature": 0,
        "stop": "END",
        "defaults": { "maxTokens": 9 },
    });
    let (output, requests) = ask("llm.generateStep", "A dot", args).await;
    let (output, request) = (value(output), &requests[0]);
    assert_eq!((&output["text"], &output["finishReason"]), (&json!("A dot"), &json!("stop")));
    assert_eq!(output["messages"], json!([{ "role": "assistant", "content": "A dot" }]));
    assert_eq!(request.text(), "Be brief\n\nand kind\nHi\nYes?\nWhat is this?");
    assert_eq!(
        request.messages[2].parts[1],
        Part::Image(Image::Base64 { media_type: "image/png".into(), data: "AAAA".into() })
    );
    assert_eq!(
        request.sampling,
        Sampling { temperature: Some(0.0), stop: Some(vec!["END".into()]), ..Sampling::default() }
    );
    assert_eq!(request.default_sampling.max_tokens, Some(9));
}

#[tokio::test]
async fn text_can_be_asked_for_as_json() {
    let schema = json!({ "type": "object" });
    for (format, sent) in [(json!("json"), ResponseFormat::Json), (schema.clone(), ResponseFormat::Schema(schema))] {
        let (output, requests) = ask("llm.generateStep", "{ }", json!({ "prompt": "x", "format": format })).await;
        assert_eq!((&value(output)["text"], &requests[0].format), (&json!("{ }"), &sent));
    }
}

#[tokio::test]
async fn bad_options_cost_no_request() {
    for (name, args, words) in [
        ("llm.generateStep", json!({}), "`prompt`"),
        ("llm.generateStep", json!({ "promt": "x" }), "`promt`"),
        ("llm.generateStep", json!({ "prompt": "x", "images": ["cat.png"] }), "data: URL"),
        ("llm.generateStep", json!({ "prompt": "x", "tools": ["nope"] }), "\"nope\" is not a tool"),
        ("llm.generateStep", json!({ "prompt": "x", "defaults": { "topp": 1 } }), "topp"),
        ("llm.generateObject", json!({ "prompt": "x", "output": "array" }), "need a `schema`"),
        ("llm.generateObject", json!({ "prompt": "x", "schema": { "type": "text" } }), "`schema`"),
    ] {
        let (output, requests) = ask(name, "", args).await;
        assert_has(output.unwrap_err(), words);
        assert!(requests.is_empty());
    }
}

#[tokio::test]
async fn text_is_cut_short_only_when_the_script_set_a_limit() {
    let cut = |text: &str| Reply { finish_reason: FinishReason::Length, ..text.into() };
    let limited = json!({ "prompt": "x", "maxTokens": 1 });
    assert_eq!(value(ask("llm.generateStep", cut("Once"), limited.clone()).await.0)["finishReason"], "length");
    assert_has(ask("llm.generateStep", cut(""), limited).await.0.unwrap_err(), "reasoning");
    assert_has(ask("llm.generateStep", cut("Once"), json!({ "prompt": "x" })).await.0.unwrap_err(), "token limit");
}

#[tokio::test]
async fn a_step_tells_the_script_how_to_make_each_call() {
    let wants = |name: &str, arguments: &str| ToolCall {
        id: "c".into(),
        name: name.into(),
        arguments: arguments.into(),
        signature: None,
    };
    let tool_calls = vec![
        wants("my_time_addToDate", r#"{"duration":{"days":1},"date":"2024-01-01"}"#),
        wants("own", r#"{"id":12345678901234567891}"#),
        wants("my_time_addToDate", "{"),
        wants("other", "{}"),
    ];
    let args = json!({ "prompt": "x", "tools": ["my.time.addToDate", { "name": "own" }] });
    let (output, requests) = ask("llm.generateStep", Reply { tool_calls, ..Reply::default() }, args).await;
    assert_eq!(requests[0].tools[0].parameters["required"], json!(["date", "duration"]));
    let output = value(output);
    let calls = &output["toolCalls"];
    assert_eq!(
        (&calls[0]["toolName"], &calls[0]["list"]),
        (&json!("my.time.addToDate"), &json!(["2024-01-01", { "days": 1 }]))
    );
    assert_eq!((&calls[1]["index"], &calls[1]["list"]), (&json!(1), &json!([{ "id": 12345678901234567891u64 }])));
    assert_has(&calls[2]["problem"], "bad JSON");
    assert_has(&calls[3]["problem"], "no tool named other");

    let result = json!({ "type": "tool-result", "toolCallId": "c", "toolName": "own", "result": { "ok": 1 } });
    let next = json!({ "messages": [output["messages"][0], { "role": "tool", "content": [result] }] });
    let messages = ask("llm.generateStep", "Done", next).await.1.remove(0).messages;
    assert_eq!(messages[0].parts.len(), 4);
    assert_eq!(
        messages[1].parts,
        [Part::ToolResult { id: "c".into(), name: "own".into(), content: r#"{"ok":1}"#.into(), is_error: false }]
    );
}

#[tokio::test]
async fn objects_arrays_and_choices_are_validated() {
    let node = json!({ "type": "object", "properties": { "n": { "type": "integer" }, "next": { "$ref": "#" } }, "required": ["n"] });
    let (object, array) = (json!({ "schema": node }), json!({ "schema": node, "output": "array" }));
    let choice = json!({ "enum": ["yes", "no"] });
    for (options, reply, expected) in [
        (&object, r#"{"n":12345678901234567891}"#, Ok(r#"{"n":12345678901234567891}"#)),
        (&object, "Here:\n```json\n{\"n\":1}\n```\n", Ok(r#"{"n":1}"#)),
        (&object, "<think>{\"n\":2}</think>{\"n\":1}", Ok(r#"{"n":1}"#)),
        (&object, r#"{"n":"1"}"#, Err("`n`")),
        (&object, "No idea", Err("not JSON")),
        (&array, r#"{"elements":[{"n":1,"next":{"n":2}}]}"#, Ok(r#"[{"n":1,"next":{"n":2}}]"#)),
        (&array, r#"[{"n":1}]"#, Ok(r#"[{"n":1}]"#)),
        (&array, r#"[{"n":1,"next":{}}]"#, Err("next.n` is missing")),
        (&choice, r#"{"result":"no"}"#, Ok(r#""no""#)),
        (&choice, "yes", Ok(r#""yes""#)),
        (&choice, r#"{"result":"no","why":"late"}"#, Ok(r#""no""#)),
        (&json!({ "enum": ["1", "2"] }), "2", Ok(r#""2""#)),
        (&array, r#"{"elements":[],"note":"none"}"#, Ok("[]")),
        (&json!({ "schema": { "type": "array" } }), r#"{"elements":[1]}"#, Ok("[1]")),
        (&choice, "maybe", Err("does not fit")),
        (&json!({ "schema": { "type": "number" } }), "3", Ok("3")),
        (&json!({}), "[true]", Ok("[true]")),
    ] {
        let mut args = options.clone();
        args["prompt"] = "x".into();
        match (ask("llm.generateObject", reply, args).await.0, expected) {
            (Ok(output), Ok(object)) => assert_has(output.json, &format!("{{\"object\":{object},")),
            (Err(error), Err(words)) => assert_has(error, words),
            other => panic!("{reply}: {other:?}"),
        }
    }
}

#[tokio::test]
async fn partial_objects_reach_the_host() {
    let tools = llm_tools(ScriptedModel::new([r#"{"elements": ["a b", 12, {"k": 3}]}"#]));
    let (context, recorder) = observed();
    call_in(context, &find(&tools, "llm.generateObject"), r#"[{"prompt":"x","output":"array","schema":{}}]"#)
        .await
        .unwrap();
    let seen = recorder.0.lock().unwrap();
    let mut partials: Vec<_> =
        seen.iter().filter_map(|p| if let Progress::Partial(v) = p { Some(v.to_string()) } else { None }).collect();
    partials.dedup();
    assert_eq!(partials, [r#"["a "]"#, r#"["a b"]"#, r#"["a b",12]"#, r#"["a b",12,{}]"#, r#"["a b",12,{"k":3}]"#]);
}

#[tokio::test]
async fn the_model_of_the_run_replaces_a_named_one() {
    let says = |name: &str| Model::new(name, ScriptedModel::new([name]));
    let step = find(
        &llm_tools(Models::from(says("default")).with_model(says("named")).with_model(says("run"))),
        "llm.generateStep",
    );
    let named = r#"[{"prompt":"x","model":"named"}]"#;
    assert_eq!(value(call_in(CallContext::new("run").with_model("run"), &step, named).await)["text"], "run");
    assert_eq!(value(call(&step, named).await)["text"], "named");
    assert_eq!(value(call(&step, r#"[{"prompt":"x"}]"#).await)["text"], "default");
}

#[tokio::test]
async fn texts_are_embedded() {
    let script = ScriptedModel::default();
    script.push_embedding(vec![0.5]);
    assert_eq!(
        value(call(&find(&llm_tools(script), "llm.embed"), r#"[{"values":["a"]}]"#).await)["embeddings"],
        json!([[0.5]])
    );
}

#[test]
fn the_declarations_show_no_inner_step() {
    let declared = llm_tools(ScriptedModel::default()).catalog().declarations();
    assert_has(&declared, "export function generateText(");
    assert_has(&declared, "export function streamText(args?: Parameters<typeof generateText>[0]): StreamedText;");
    assert_has(&declared, "textStream: AsyncIterable<string>;");
    assert!(!declared.contains("generateStep") && !declared.contains("ChatMessage2"), "{declared}");
}
