//! A JSON Schema, with what is derived from it on first use.

mod read;
mod types;
mod validate;
mod walk;

use std::fmt;
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

pub use types::{Field, Named, Object, Type};
pub use validate::Invalid;

use crate::Output;
use crate::date::DATE_KEYWORD;

/// Makes an object a stream, and holds the schema of its items.
pub(crate) const YIELDS_KEYWORD: &str = "x-yields";

/// A JSON Schema. Clones share it, and its validator is compiled when first needed.
#[derive(Clone)]
pub struct Schema(Arc<Inner>);

struct Inner {
    json: Arc<Value>,
    validator: OnceLock<Option<jsonschema::Validator>>,
    has_dates: OnceLock<bool>,
}

impl Schema {
    /// Takes any JSON. What cannot be understood is typed `unknown` and accepts every value.
    pub fn new(json: Value) -> Self {
        Self(Arc::new(Inner { json: Arc::new(json), validator: OnceLock::new(), has_dates: OnceLock::new() }))
    }

    /// The schema of the JSON that `T` can be read from.
    pub fn read_by<T: JsonSchema>() -> Self {
        Self::derive::<T>(SchemaSettings::draft2020_12())
    }

    /// The schema of the JSON that `T` is written as.
    pub fn written_by<T: JsonSchema>() -> Self {
        Self::derive::<T>(SchemaSettings::draft2020_12().for_serialize())
    }

    fn derive<T: JsonSchema>(mut settings: SchemaSettings) -> Self {
        settings.meta_schema = None;
        Self::new(settings.into_generator().into_root_schema_for::<T>().to_value())
    }

    /// The schema itself.
    pub fn json(&self) -> &Value {
        &self.0.json
    }

    /// The type that it describes.
    pub fn to_type(&self) -> Type {
        read::root(&self.0.json)
    }

    /// The schema of an object with one member, which fits this one.
    pub fn as_member(&self, key: &str) -> Self {
        let (mut inner, mut outer) = (self.json().clone(), serde_json::json!({ "type": "object", "required": [key] }));
        move_root(&mut inner, &format!("#/properties/{key}"));
        move_definitions(&mut inner, &mut outer);
        outer["properties"][key] = inner;
        outer.into()
    }

    /// JSON text that fits this schema, with pointers to the dates in it.
    pub fn output(&self, json: String) -> Output {
        let has_dates = *self.0.has_dates.get_or_init(|| mentions(self.json(), DATE_KEYWORD));
        let dates = if has_dates { walk::dates(&self.to_type(), &json) } else { Vec::new() };
        Output { json, dates }
    }
}

/// Mends the references of a schema whose root moves to the reference `to`, while its definitions stay where they are.
pub(crate) fn move_root(schema: &mut Value, to: &str) {
    match schema {
        Value::Object(members) => {
            if let Some(Value::String(reference)) = members.get_mut("$ref")
                && reference.starts_with('#')
                && !["#/$defs/", "#/definitions/"].iter().any(|shared| reference.starts_with(shared))
            {
                reference.replace_range(..1, to);
            }
            members.values_mut().for_each(|value| move_root(value, to));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| move_root(item, to)),
        _ => {}
    }
}

/// Moves what belongs at the root of a schema to a new one around it.
pub(crate) fn move_definitions(inner: &mut Value, outer: &mut Value) {
    for shared in ["$schema", "$defs", "definitions"] {
        if let Some(value) = inner.as_object_mut().and_then(|inner| inner.shift_remove(shared)) {
            outer[shared] = value;
        }
    }
}

/// Whether this keyword is true anywhere.
fn mentions(json: &Value, keyword: &str) -> bool {
    match json {
        Value::Object(members) => {
            members.get(keyword) == Some(&Value::Bool(true)) || members.values().any(|inner| mentions(inner, keyword))
        }
        Value::Array(items) => items.iter().any(|inner| mentions(inner, keyword)),
        _ => false,
    }
}

impl From<Value> for Schema {
    fn from(json: Value) -> Self {
        Self::new(json)
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.json() == other.json()
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schema({})", self.json())
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::new)
    }
}
