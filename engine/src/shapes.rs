//! JSON Schemas for the parts of a run's document that other crates define.

use planscript_interpreter::Rejection;
use planscript_models::Usage;
use schemars::{Schema, SchemaGenerator, json_schema, schema_for_value};
use serde::Serialize;

use crate::Status;

/// Of a [`Status`].
pub fn status(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "type": "string", "enum": Status::ALL })
}

/// Of a [`Usage`].
pub fn usage(_: &mut SchemaGenerator) -> Schema {
    like(Usage::default())
}

pub(crate) fn maybe_rejection(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "anyOf": [like(Rejection { name: String::new(), message: String::new() }), { "type": "null" }] })
}

fn like(example: impl Serialize) -> Schema {
    let mut schema = schema_for_value!(example);
    schema.ensure_object().retain(|key, _| key == "type" || key == "properties");
    schema
}
