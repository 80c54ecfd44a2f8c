//! Rust functions as tools.

use std::collections::BTreeMap;

use planscript_tools::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{assert_has, call, call_in};

#[derive(Serialize, Deserialize, JsonSchema)]
struct Refund {
    id: u64,
    amount: Option<f64>,
    lines: Option<Vec<Line>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Line {
    sku: String,
    at: Option<Date>,
}

async fn echo<T>(value: T) -> Result<T, ToolError> {
    Ok(value)
}

#[tokio::test]
async fn one_struct_is_passed_as_one_object_and_is_an_effect() {
    let tool = tool_fn("refund", "", echo::<Refund>);
    assert_eq!(tool.spec().marks, Marks::default());
    assert_eq!(tool.prepare(r#"[{"amount":2.5,"id":7},0,[]]"#).unwrap(), r#"{"amount":2.5,"id":7}"#);
    assert_eq!(call(&tool, r#"[{"id":7}]"#).await.unwrap().json, r#"{"id":7,"amount":null,"lines":null}"#);
}

#[test]
fn bad_arguments_name_the_field() {
    let tool = tool_fn("refund", "", echo::<Refund>);
    for (arguments, words) in [
        ("[]", "invalid arguments for refund: `id` is missing"),
        (r#"["o7"]"#, "one object"),
        (r#"[{"id":"7"}]"#, "`id`: the value is not of type \"integer\""),
        (r#"[{"id":-1}]"#, "`id`"),
        (r#"[{"id":1e30}]"#, "`id`"),
        (r#"[{"id":7,"amuont":1}]"#, "there is no field `amuont`"),
        (r#"[{"id":7,"lines":[{"sku":"a"},{"sku":1}]}]"#, "`lines[1].sku`"),
        (r#"[{"id":7,"lines":[{"sku":"a","at":"soon"}]}]"#, "`lines[0].at`: expected a Date"),
    ] {
        assert_has(tool.prepare(arguments).unwrap_err(), words);
    }
}

#[tokio::test]
async fn positional_parameters_are_shown_by_name() {
    let greet = |context: CallContext, name: String, title: Option<String>, times: usize| async move {
        Ok::<_, ToolError>(format!("{} {}", context.key(), (title.unwrap_or_default() + &name).repeat(times)))
    };
    let tool = tool_fn("greet", "", greet).params(["name", "title", "times"]);
    assert_eq!(tool.prepare(r#"["Al",null,2]"#).unwrap(), r#"{"name":"Al","times":2}"#);
    assert_eq!(call(&tool, r#"["Al","Dr",2]"#).await.unwrap().json, r#""run:1 DrAlDrAl""#);
    assert_has(tool.prepare(r#"["Al"]"#).unwrap_err(), "`times` is missing");
    assert_has(tool.validate(r#"{"name":1,"times":1}"#).unwrap_err(), "`name`");
}

#[tokio::test]
async fn no_parameter_a_lone_scalar_and_a_named_recursive_object() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Tree {
        children: Vec<Tree>,
    }
    assert_eq!(call(&tool_fn("ping", "", || echo("pong")), "[]").await.unwrap().json, r#""pong""#);
    assert_eq!(call(&tool_fn("same", "", echo::<Vec<u8>>), "[[1]]").await.unwrap().json, "[1]");
    let tool = tool_fn("tree", "", echo::<Tree>).params(["root"]);
    assert_eq!(
        tool.prepare(r#"[{"children":[{"children":[]}]}]"#).unwrap(),
        r#"{"root":{"children":[{"children":[]}]}}"#
    );
    assert_has(tool.prepare(r#"[{"children":[{}]}]"#).unwrap_err(), "`root.children[0].children` is missing");
}

#[tokio::test]
async fn results_point_to_their_dates_and_to_nothing_else() {
    #[derive(Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "kind")]
    enum Entry {
        Note { at: String },
        Event { at: Date, next: Option<Box<Entry>> },
    }
    let tool = tool_fn("log", "", echo::<BTreeMap<String, Vec<Entry>>>);
    let note = r#"{"kind":"Note","at":"2024-01-31T00:00:00.000Z"}"#;
    let event = r#"{"kind":"Event","at":"2024-01-31","next":{"kind":"Event","at":"2024-01-31T02:00:00.1239+01:00"}}"#;
    let output = call(&tool, &format!(r#"[{{"a/b":[{note},{event}]}}]"#)).await.unwrap();
    assert_eq!(output.dates, ["/a~1b/1/at", "/a~1b/1/next/at"]);
    assert_has(&output.json, "2024-01-31T01:00:00.123Z");
    assert_eq!(Output::of(&Date::now()).unwrap().dates, [""]);
}

#[tokio::test]
async fn huge_integers_and_half_characters_get_through() {
    let refund = tool_fn("refund", "", echo::<Refund>);
    assert_has(call(&refund, r#"[{"id":"12345678901234567891"}]"#).await.unwrap().json, r#""id":12345678901234567891"#);
    let text = tool_fn("text", "", echo::<String>);
    assert_eq!(call(&text, r#"["\ud83d\ude00 \ud83d \\ud83d"]"#).await.unwrap().json, "\"😀 \u{fffd} \\\\ud83d\"");
}

#[tokio::test]
async fn errors_keep_their_kind_and_a_panic_is_caught() {
    let parse = tool_fn("parse", "", |text: String| async move { text.parse::<u8>() });
    assert_eq!(call(&parse, r#"["x"]"#).await, Err(ToolError::failed("invalid digit found in string")));
    let busy = tool_fn("busy", "", || async { Err::<(), _>(ToolError::transient("later")) });
    assert_eq!(call(&busy, "[]").await.unwrap_err().kind, ErrorKind::Transient);

    let broken = tool_fn("broken", "", |at: usize| echo(vec![1][at]));
    let error = call(&broken, "[5]").await.unwrap_err();
    assert_has(&error, "broken panicked: index out of bounds");
    assert_eq!(error.kind, ErrorKind::InDoubt);
    assert_eq!(call(&broken.read_only(), "[5]").await.unwrap_err().kind, ErrorKind::Failed);
}

#[tokio::test]
async fn a_tool_parks_several_times() {
    async fn collect(context: CallContext, wanted: usize) -> Result<Step<Vec<String>, Vec<String>>, ToolError> {
        let mut votes = Vec::new();
        if let Some(Wake { state, event }) = context.wake::<Vec<String>, String>()? {
            votes = state;
            votes.push(event.ok_or("too late")?);
        }
        Ok(if votes.len() == wanted { Step::Done(votes) } else { Step::Park(votes, Until::event("vote")) })
    }
    let tool = tool_fn("collect", "", collect);
    let mut context = CallContext::new("run");
    for vote in [r#""yes""#, r#""no""#] {
        let Outcome::Parked { state, until } = tool.call(r#"{"arg1":2}"#, context.clone()).await.unwrap() else {
            panic!()
        };
        assert_eq!((until.event_name(), until.due()), (Some("vote"), None));
        context = context.woken(state, Some(vote.into()));
    }
    assert_eq!(call_in(context.clone(), &tool, "[2]").await.unwrap().json, r#"["yes","no"]"#);
    assert_has(call_in(context.woken("[]".into(), None), &tool, "[2]").await.unwrap_err(), "too late");
}

#[test]
fn a_catalog_survives_being_stored() {
    let tool = tool_fn("refund", "Refunds", echo::<Refund>).needs_approval().timeout(std::time::Duration::from_secs(2));
    let tools =
        ToolSet::new().namespace("a", ToolSet::new().namespace("b", ToolSet::new().tool(tool))).merge(wait_tools());
    let stored: Catalog = serde_json::from_str(&serde_json::to_string(&tools.catalog()).unwrap()).unwrap();
    assert_eq!(stored, tools.catalog());
    assert_eq!(stored.find(&["a", "b", "refund"]), Some(0));
}
