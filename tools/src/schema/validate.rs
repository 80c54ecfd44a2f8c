//! Checks JSON text against a schema, and says which field is wrong.

use std::borrow::Cow;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::{Value, json};

use super::{Schema, mentions, walk};
use crate::json;

const MAX_PROBLEMS: usize = 5;

/// A value does not fit its schema. The text names each field that is wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

impl Invalid {
    pub(crate) fn at(field: &str, problem: impl std::fmt::Display) -> Self {
        Self(if field.is_empty() { problem.to_string() } else { format!("`{field}`: {problem}") })
    }
}

impl Schema {
    /// Checks JSON text. It comes back unchanged, except that an integer too large for a double, which a script holds
    /// as a string, becomes a number again where the schema asks for one.
    pub fn validate<'a>(&self, text: &'a str) -> Result<Cow<'a, str>, Invalid> {
        let parse = |text: &str| json::parse::<Value>(text).map_err(|error| Invalid(format!("bad JSON: {error}")));
        let value = parse(text)?;
        let validator = self.0.validator.get_or_init(|| compile(self.json()));
        if validator.as_ref().is_some_and(|validator| validator.is_valid(&value)) {
            return Ok(text.into());
        }
        let text = walk::restore_integers(&self.to_type(), text);
        let value = parse(&text)?;
        let errors = validator.iter().flat_map(|validator| validator.iter_errors(&value));
        let problems: Vec<_> = errors.take(MAX_PROBLEMS).map(|error| explain(&error, &value).0).collect();
        if problems.is_empty() { Ok(text.into()) } else { Err(Invalid(problems.join("; "))) }
    }

    /// Why this is not a usable schema, if it is not.
    pub fn check(&self) -> Result<(), Invalid> {
        build(self.json()).map(drop)
    }
}

fn build(schema: &Value) -> Result<Validator, Invalid> {
    // Formats are hints, and servers read them more loosely than the standard does.
    let options = jsonschema::options().should_validate_formats(false);
    options.build(schema).map_err(|error| explain(&error, schema))
}

/// A validator for as much of the schema as can be understood. The rest is left to the tool.
fn compile(schema: &Value) -> Option<Validator> {
    let as_it_is = if mentions(schema, "nullable") { None } else { build(schema).ok() };
    as_it_is.or_else(|| build(&repair(schema, schema)).ok())
}

/// The schema without dangling references and keywords that are malformed, and with OpenAPI's `nullable` applied.
fn repair(schema: &Value, document: &Value) -> Value {
    let Value::Object(keywords) = schema else { return schema.as_bool().unwrap_or(true).into() };
    let nullable = schema["nullable"] == true;
    let each = |schemas: &[Value]| schemas.iter().map(|schema| repair(schema, document)).collect();
    let kept = keywords.iter().filter_map(|(key, value)| {
        let value = match (key.as_str(), value) {
            ("type", Value::String(name)) if nullable && name != "null" => {
                Some(json!([name, "null"])).filter(|names| build(&json!({ "type": names })).is_ok())?
            }
            ("enum", Value::Array(values)) if nullable => values.iter().cloned().chain([Value::Null]).collect(),
            ("type" | "const" | "$ref" | "allOf" | "anyOf" | "oneOf", _) if nullable => return None,
            ("$ref", Value::String(reference)) => {
                document.pointer(reference.strip_prefix('#')?)?;
                value.clone()
            }
            ("properties" | "$defs" | "definitions", Value::Object(schemas)) => {
                schemas.iter().map(|(name, schema)| (name.clone(), repair(schema, document))).collect()
            }
            ("allOf" | "anyOf", Value::Array(schemas)) if !schemas.is_empty() => each(schemas),
            // Looser alternatives may overlap.
            ("oneOf", Value::Array(schemas)) if !schemas.is_empty() => return Some(("anyOf".into(), each(schemas))),
            ("additionalProperties", _) if keywords.contains_key("patternProperties") => return None,
            ("items", _) if keywords.contains_key("prefixItems") => return None,
            ("items" | "additionalProperties", _) => repair(value, document),
            ("$schema" | "$id" | "$ref" | "nullable" | "unevaluatedProperties" | "unevaluatedItems", _) => return None,
            _ => build(&json!({ key: value })).ok().map(|_| value.clone())?,
        };
        Some((key.clone(), value))
    });
    kept.collect()
}

fn explain(error: &ValidationError<'_>, root: &Value) -> Invalid {
    let field = field_name(error.instance_path().as_str(), root);
    let within = |name: &str| if field.is_empty() { name.to_owned() } else { format!("{field}.{name}") };
    match error.kind() {
        ValidationErrorKind::Required { property } => {
            Invalid(format!("`{}` is missing", within(property.as_str().unwrap_or_default())))
        }
        ValidationErrorKind::AdditionalProperties { unexpected } => {
            let names: Vec<_> = unexpected.iter().take(MAX_PROBLEMS).map(|name| within(name)).collect();
            Invalid(format!("there is no field `{}`", names.join("` or `")))
        }
        ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } => {
            // The alternatives that the value came closest to say the most.
            let distance = |errors: &[ValidationError<'_>]| {
                let weight = |inner: &ValidationError<'_>| match inner.kind() {
                    ValidationErrorKind::Type { .. } if inner.instance_path() == error.instance_path() => 1000,
                    ValidationErrorKind::Constant { .. } => 100,
                    _ => 1,
                };
                errors.iter().map(weight).sum::<usize>()
            };
            let least = context.iter().map(|errors| distance(errors)).min();
            let closest = context.iter().filter(|errors| Some(distance(errors)) == least).filter_map(|e| e.first());
            let reasons: Vec<_> = closest.take(MAX_PROBLEMS).map(|error| explain(error, root).0).collect();
            Invalid(reasons.join(", or "))
        }
        // The value is left out: it may be vast, or data that the planner must not see.
        _ => Invalid::at(&field, json::clip(&error.masked_with("the value").to_string(), 300)),
    }
}

/// A JSON pointer as a script would write it: `items[0].name`.
fn field_name(pointer: &str, root: &Value) -> String {
    let mut name = String::new();
    let mut value = root;
    for step in pointer.split('/').skip(1) {
        let step = step.replace("~1", "/").replace("~0", "~");
        if let (Value::Array(_), Ok(index)) = (value, step.parse::<usize>()) {
            name += &format!("[{index}]");
            value = &value[index];
        } else {
            name += if name.is_empty() { "" } else { "." };
            name += &step;
            value = &value[&step];
        }
    }
    name
}
