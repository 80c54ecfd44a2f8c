//! Arguments against the schemas that servers really send.

use planscript_tools::{Catalog, Schema, ToolSpec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::assert_has;

fn tool(properties: Value) -> ToolSpec {
    ToolSpec::new("tool", "", json!({ "type": "object", "properties": properties }))
}

#[test]
fn valid_arguments_are_sent_as_written() {
    let args = r#"{"z":"\ud83d","__proto__":1,"a":"\u0000","n":1e+21}"#;
    assert_eq!(
        tool(json!({ "z": { "type": "string", "format": "uri" } })).prepare(&format!("[{args}]")).unwrap(),
        args
    );
    assert_eq!(tool(json!({})).prepare("[]").unwrap(), "{}");
}

#[test]
fn digits_become_an_integer_only_where_one_is_wanted() {
    let spec = tool(json!({
        "ids": { "type": "array", "items": { "anyOf": [{ "type": "integer" }, { "type": "null" }] } },
        "either": { "type": ["integer", "string"] },
    }));
    let big = "-123456789012345678901234567890";
    let sent = spec.prepare(&format!(r#"[{{"s":"\ud83d é","either":"{big}","ids":[null,"{big}"]}}]"#));
    assert_eq!(sent.unwrap(), format!(r#"{{"s":"\ud83d é","either":"{big}","ids":[null,{big}]}}"#));
    assert_has(spec.prepare(r#"[{"ids":["12"]}]"#).unwrap_err(), "`ids[0]`");
}

#[test]
fn a_part_that_is_not_understood_costs_only_itself() {
    for odd in [
        json!({ "$ref": "#/$defs/Missing" }),
        json!({ "$ref": "other.json" }),
        json!({ "type": "text" }),
        json!({ "type": "string", "pattern": "(" }),
        json!({ "type": "string", "required": true }),
        json!({ "type": "string", "pattern": "^(?=a)\\w+$" }),
        json!({ "$ref": "#/properties/odd" }),
        json!({ "allOf": [{ "$ref": "#/properties/odd" }] }),
        json!("string"),
    ] {
        let spec = tool(json!({ "odd": odd, "n": { "type": "integer" } }));
        assert_eq!(spec.prepare(r#"[{"odd":"a","n":1}]"#).as_deref(), Ok(r#"{"odd":"a","n":1}"#), "{odd}");
        assert_has(spec.prepare(r#"[{"odd":"a","n":"x"}]"#).unwrap_err(), "`n`");
    }
}

#[test]
fn what_the_declaration_allows_is_not_refused() {
    let spec = tool(json!({ "owner": { "type": "string", "nullable": true } }));
    assert_has(Catalog::new([spec.clone()]).declarations(), "owner?: string | null");
    assert!(spec.prepare(r#"[{"owner":null}]"#).is_ok());
    assert_has(spec.prepare(r#"[{"owner":1}]"#).unwrap_err(), "`owner`");
}

#[test]
fn the_closest_alternative_explains_and_no_value_is_quoted() {
    let shape = |kind, size: &str| json!({ "properties": { "kind": { "const": kind }, size: { "type": "number" } }, "required": [size] });
    let spec = tool(json!({ "shape": { "oneOf": [shape("circle", "radius"), shape("square", "side")] } }));
    let error = spec.prepare(r#"[{"shape":{"kind":"square","side":"private"}}]"#).unwrap_err();
    assert_eq!(error.0, "invalid arguments for tool: `shape.side`: the value is not of type \"number\"");
}

#[test]
fn deep_nesting_is_refused() {
    let deep = format!(r#"[{{"a":{}{}}}]"#, "[".repeat(100_000), "]".repeat(100_000));
    assert_has(tool(json!({})).prepare(&deep).unwrap_err(), "recursion limit");
}

fn schemas() -> impl Strategy<Value = Value> {
    let leaves = ["#", "#/$defs/a", "#/properties/a", "#/nowhere"].map(|to| json!({ "$ref": to }));
    let kinds = ["string", "integer", "object", "array", "null"].map(|kind| json!({ "type": kind }));
    let leaves = [&leaves[..], &kinds, &[json!(true), json!(false), json!({ "enum": [1, "a"] }), json!(3)]].concat();
    prop::sample::select(leaves).prop_recursive(4, 24, 3, |inner| {
        let keyword = (0..9usize, inner.clone(), inner).prop_map(|(at, a, b)| match at {
            0..4 => (["allOf", "anyOf", "oneOf", "prefixItems"][at].to_owned(), json!([a, b])),
            4..6 => (["properties", "$defs"][at - 4].to_owned(), json!({ "a": a, "b": b })),
            _ => (["items", "additionalProperties", "not"][at - 6].to_owned(), a),
        });
        prop::collection::vec(keyword, 1..4).prop_map(Value::from_iter)
    })
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_schema_is_declared_and_changes_no_arguments(schema in schemas()) {
        let spec = ToolSpec { output: Some(Schema::new(schema.clone())), ..ToolSpec::new("tool", "", schema) };
        let declared = Catalog::new([spec.clone()]).declarations();
        prop_assert_eq!(declared.matches('{').count(), declared.matches('}').count());
        let args = r#"{"a":{"a":[1,"a"],"b":null},"b":"x"}"#;
        prop_assert!(spec.validate(args).map_or(true, |sent| sent == args));
    }
}
