//! Schemas as TypeScript.

use planscript_tools::*;
use serde_json::{Value, json};

use crate::assert_has;

fn spec(path: &[&str], input: Value) -> ToolSpec {
    ToolSpec { path: path.iter().map(|part| part.to_string()).collect(), ..ToolSpec::new("", "", input) }
}

fn type_of(schema: Value) -> String {
    Schema::new(schema).to_type().resolve().to_string()
}

#[test]
fn tools_are_declared_in_their_namespaces() {
    let input = json!({
        "properties": {
            "content-type": { "enum": ["say \"hi\"", 1] },
            "limit": { "type": "integer", "maximum": 50, "default": 10, "description": "Per page." },
        },
        "required": ["content-type"],
    });
    let find =
        ToolSpec { description: "Globs such as **/*.ts\r\n\r\nwork.".into(), ..spec(&["my-docs", "find-page"], input) };
    let hidden = ToolSpec { hidden: true, ..spec(&["inner", "step"], json!({})) };
    let expected = r#"/** Any part may be negative. */
type Duration = { years?: number; months?: number; weeks?: number; days?: number; hours?: number; minutes?: number; seconds?: number };
declare namespace my_docs {
  /**
   * Globs such as **\/*.ts
   * work.
   */
  export function find_page(args: {
    "content-type": "say \"hi\"" | 1;
    /** Per page. @maximum 50 @default 10 */
    limit?: number;
  }): unknown;
}
/** Gives a new date, later or earlier by a duration. A month after 31 January is the end of February. */
declare function addToDate(date: Date, duration: Duration): Date;
"#;
    assert_eq!(Catalog::new([find, hidden, add_to_date().spec().clone()]).declarations(), expected);
}

#[test]
fn only_spellings_that_work_are_shown() {
    let names = ["get-user", "get_user", "a.b", "a-b", "9lives", "delete", "new"];
    let catalog = Catalog::new(names.map(|name| spec(&["ns", name], json!({}))));
    let shown = ["\"get-user\"", "get_user", "a_b", "\"a-b\"", "_lives", "delete", "\"new\""];
    let methods: String = shown.iter().map(|name| format!("  {name}(args?: unknown): unknown;\n")).collect();
    assert_eq!(catalog.declarations(), format!("declare const ns: {{\n{methods}}};\n"));
    for (index, name) in shown.iter().enumerate() {
        assert_eq!(catalog.find(&["ns", name.trim_matches('"')]), Some(index));
    }
    let mut some = Declarations::new();
    some.tools(&catalog, |index| index == 0);
    assert_has(some.finish(), "\"get-user\"(");
}

#[test]
fn references_stay_named_and_equal_ones_are_shared() {
    let tree = |leaf: &str| {
        let node = json!({ "properties": { "leaf": { "$ref": "#/definitions/Leaf" }, "next": { "$ref": "#/definitions/Node" } } });
        json!({ "properties": { "tree": { "$ref": "#/definitions/Node" } }, "definitions": { "Node": node, "Leaf": { "type": leaf } } })
    };
    let catalog =
        Catalog::new([spec(&["a"], tree("string")), spec(&["b"], tree("string")), spec(&["c"], tree("number"))]);
    let expected = "type Node = { leaf?: Leaf; next?: Node };\ntype Node2 = { leaf?: Leaf2; next?: Node2 };\n\
        type Leaf = string;\ntype Leaf2 = number;\n\
        declare function a(args?: { tree?: Node }): unknown;\ndeclare function b(args?: { tree?: Node }): unknown;\n\
        declare function c(args?: { tree?: Node2 }): unknown;\n";
    assert_eq!(catalog.declarations(), expected);
}

#[test]
fn schemas_become_types() {
    let (a, b) = (json!({ "a": { "type": "string" } }), json!({ "b": { "type": "number" } }));
    for (schema, expected) in [
        (
            json!({ "properties": { "up": { "$ref": "#" }, "x": true, "y": { "$ref": "#/no" } } }),
            "{ up?: Root; x?: unknown; y?: unknown }",
        ),
        (json!({ "$ref": "#/$defs/A%20B", "$defs": { "A B": { "type": "null" } } }), "null"),
        (json!({ "$ref": "#" }), "unknown"),
        (json!({ "type": "object" }), "Record<string, unknown>"),
        (json!({ "type": "object", "additionalProperties": false }), "{}"),
        (json!({ "properties": a, "additionalProperties": true }), "{ a?: string; [key: string]: unknown }"),
        (
            json!({ "allOf": [{ "properties": a }, { "properties": b, "required": ["a"] }] }),
            "{ a: string; b?: number }",
        ),
        (
            json!({ "type": "object", "anyOf": [{ "properties": a }, { "properties": b }] }),
            "{ a?: string } | { b?: number }",
        ),
        (json!({ "type": "string", "format": "date-time" }), "string"),
        (json!({ "items": { "type": ["string", "null"] } }), "(string | null)[]"),
        (Schema::read_by::<(Date, u8)>().json().clone(), "[Date, number]"),
    ] {
        assert_eq!(type_of(schema), expected);
    }
}

#[test]
fn a_shape_gives_away_no_values() {
    let value = json!({ "rows": [{ "id": 1, "at": "2024-01-01" }, { "id": "secret", "tags": [] }] });
    let mut declarations = Declarations::new();
    declarations.variable("const", "input", &Type::of_value(&value, &["/rows/0/at".into()]), "");
    assert_eq!(
        declarations.finish(),
        "declare const input: { rows: { id: number | string; at?: Date; tags?: unknown[] }[] };\n"
    );
}
