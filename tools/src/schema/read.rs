//! Reads a JSON Schema as a type. In doubt the type is wider than the schema, so that it raises no false alarm.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Field, Named, Object, Type};
use crate::date::DATE_KEYWORD;
use crate::schema::YIELDS_KEYWORD;

/// How many references may be opened within one another, which ends cycles through `allOf`.
const MAX_OPEN_REFERENCES: usize = 8;
/// How many references one type may open and pairs of alternatives it may combine, since both can multiply.
const MAX_WORK: usize = 2_000;

/// The type of a whole schema. An object or union with a title keeps it as its name.
pub(super) fn root(document: &Arc<Value>) -> Type {
    let has_members = ["properties", "oneOf", "enum"].iter().any(|key| document.get(key).is_some());
    match document.get("title") {
        Some(Value::String(title)) if has_members => Type::Named(Named::new(title.clone(), document, String::new())),
        _ => Reader::new(document).read(document),
    }
}

/// The type at `pointer`, with any name at its top opened.
pub(super) fn target(document: &Arc<Value>, pointer: &str) -> Type {
    let mut reader = Reader::new(document);
    let ty = reader.at(pointer);
    reader.open(ty)
}

struct Reader<'a> {
    document: &'a Arc<Value>,
    open_references: usize,
    work: usize,
}

impl<'a> Reader<'a> {
    fn new(document: &'a Arc<Value>) -> Self {
        Self { document, open_references: 0, work: 0 }
    }

    fn at(&mut self, pointer: &str) -> Type {
        self.document.pointer(pointer).map_or(Type::Unknown, |schema| self.read(schema))
    }

    fn open(&mut self, ty: Type) -> Type {
        let Type::Named(named) = ty else { return ty };
        self.nested(1, |reader| {
            let ty = reader.at(named.id().1);
            reader.open(ty)
        })
    }

    /// Runs `read`, unless the limits are reached.
    fn nested(&mut self, work: usize, read: impl FnOnce(&mut Self) -> Type) -> Type {
        self.work += work;
        if self.open_references == MAX_OPEN_REFERENCES || self.work > MAX_WORK {
            return Type::Unknown;
        }
        self.open_references += 1;
        let ty = read(self);
        self.open_references -= 1;
        ty
    }

    fn read(&mut self, schema: &Value) -> Type {
        let schema = match schema {
            Value::Object(schema) => schema,
            Value::Bool(false) => return Type::Never,
            _ => return Type::Unknown,
        };
        let mut ty = self.own(schema);
        if let Some(Value::String(reference)) = schema.get("$ref") {
            ty = self.both(ty, self.reference(reference));
        }
        for part in list(schema, "allOf") {
            let part = self.read(part);
            ty = self.both(ty, part);
        }
        for choices in [list(schema, "anyOf"), list(schema, "oneOf")] {
            if !choices.is_empty() {
                let choice = Type::union(choices.iter().map(|choice| self.read(choice)));
                ty = self.both(ty, choice);
            }
        }
        if schema.get("nullable") == Some(&Value::Bool(true)) { Type::union([ty, Type::Null]) } else { ty }
    }

    fn reference(&self, reference: &str) -> Type {
        let Some(pointer) = reference.strip_prefix('#') else { return Type::Unknown };
        let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
        if self.document.pointer(&pointer).is_none() {
            return Type::Unknown;
        }
        let title = self.document.get("title").and_then(Value::as_str);
        let name = pointer.rsplit_once('/').map(|(_, last)| last).or(title).unwrap_or("Root");
        Type::Named(Named::new(name.to_owned(), self.document, pointer.to_string()))
    }

    /// What a schema says without its references and combinators.
    fn own(&mut self, schema: &Map<String, Value>) -> Type {
        if let Some(value) = schema.get("const") {
            return literal(value);
        }
        if let Some(Value::Array(values)) = schema.get("enum") {
            return Type::union(values.iter().map(literal));
        }
        let has = |key| schema.contains_key(key);
        match schema.get("type") {
            Some(Value::String(name)) => self.kind(name, schema),
            Some(Value::Array(names)) => Type::union(names.iter().map(|n| self.kind(n.as_str().unwrap_or(""), schema))),
            None if has("properties") || has("additionalProperties") => self.kind("object", schema),
            None if has("items") || has("prefixItems") => self.kind("array", schema),
            _ => Type::Unknown,
        }
    }

    fn kind(&mut self, name: &str, schema: &Map<String, Value>) -> Type {
        match name {
            "null" => Type::Null,
            "boolean" => Type::Boolean,
            "number" => Type::Number,
            "integer" => Type::Integer,
            "string" if schema.contains_key(DATE_KEYWORD) => Type::Date,
            "string" => Type::String,
            "array" => self.array(schema),
            "object" => self.object(schema),
            _ => Type::Unknown,
        }
    }

    fn array(&mut self, schema: &Map<String, Value>) -> Type {
        let (first, rest) = match schema.get("items") {
            Some(Value::Array(first)) => (first.as_slice(), schema.get("additionalItems")),
            items => (list(schema, "prefixItems"), items),
        };
        let first: Vec<_> = first.iter().map(|item| self.read(item)).collect();
        let rest = rest.map_or(Type::Unknown, |rest| self.read(rest));
        let is_length = |key| schema.get(key).and_then(Value::as_u64) == Some(first.len() as u64);
        if !first.is_empty() && is_length("minItems") && (rest == Type::Never || is_length("maxItems")) {
            return Type::Tuple(first.into());
        }
        Type::Array(Arc::new(Type::union(first.into_iter().chain([rest]))))
    }

    fn object(&mut self, schema: &Map<String, Value>) -> Type {
        let members = |key| schema.get(key).and_then(Value::as_object).into_iter().flatten();
        let mut object = Object { yields: schema.get(YIELDS_KEYWORD).map(|item| self.read(item)), ..Object::default() };
        for (name, property) in members("properties") {
            let field = Field { ty: self.read(property), required: false, description: describe(property) };
            object.fields.insert(name.clone(), field);
        }
        let others = ["additionalProperties", "unevaluatedProperties"].into_iter().filter_map(|key| schema.get(key));
        let others: Vec<_> = others.chain(members("patternProperties").map(|(_, schema)| schema)).collect();
        let is_conditional = ["if", "dependentSchemas", "dependencies"].iter().any(|&key| schema.contains_key(key));
        object.rest = if others.is_empty() && (object.fields.is_empty() || is_conditional) {
            Some(Type::Unknown)
        } else {
            Some(Type::union(others.into_iter().map(|other| self.read(other)))).filter(|rest| *rest != Type::Never)
        };
        for name in list(schema, "required").iter().filter_map(Value::as_str) {
            let unlisted = || Field { ty: Type::Unknown, required: true, description: String::new() };
            object.fields.entry(name.to_owned()).or_insert_with(unlisted).required = true;
        }
        Type::Object(Arc::new(object))
    }

    /// A type for the values that fit both.
    fn both(&mut self, a: Type, b: Type) -> Type {
        let says_nothing = |ty: &Type| match ty {
            Type::Object(object) => object.fields.is_empty() && object.rest == Some(Type::Unknown),
            _ => false,
        };
        match (a, b) {
            (Type::Unknown, ty) | (ty, Type::Unknown) => ty,
            (a, b) if a == b => a,
            (Type::Never, _) | (_, Type::Never) => Type::Never,
            (any, ty @ (Type::Named(_) | Type::Object(_))) | (ty @ (Type::Named(_) | Type::Object(_)), any)
                if says_nothing(&any) =>
            {
                ty
            }
            (Type::Named(named), other) | (other, Type::Named(named)) => self.nested(1, |reader| {
                let opened = reader.at(named.id().1);
                reader.both(opened, other)
            }),
            (Type::Union(members), other) | (other, Type::Union(members)) => self.nested(members.len(), |reader| {
                Type::union(members.iter().map(|member| reader.both(other.clone(), member.clone())))
            }),
            (Type::Object(a), Type::Object(b)) => self.merge(&a, &b),
            (Type::Array(a), Type::Array(b)) => Type::Array(Arc::new(self.both((*a).clone(), (*b).clone()))),
            (ty @ (Type::Literal(_) | Type::Tuple(_) | Type::Date), other)
            | (other, ty @ (Type::Literal(_) | Type::Tuple(_) | Type::Date)) => match (&ty, other) {
                (Type::Literal(_), Type::Literal(_)) | (_, Type::Null) => Type::Never,
                _ => ty,
            },
            (Type::Integer, Type::Number) | (Type::Number, Type::Integer) => Type::Integer,
            _ => Type::Never,
        }
    }

    fn merge(&mut self, a: &Object, b: &Object) -> Type {
        let mut fields = a.fields.clone();
        for (name, field) in &b.fields {
            if let Some(known) = fields.get_mut(name) {
                known.ty = self.both(known.ty.clone(), field.ty.clone());
                known.required |= field.required;
            } else {
                fields.insert(name.clone(), field.clone());
            }
        }
        Type::Object(Arc::new(Object { fields, rest: a.rest.clone().or_else(|| b.rest.clone()), yields: None }))
    }
}

fn list<'a>(schema: &'a Map<String, Value>, key: &str) -> &'a [Value] {
    schema.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn literal(value: &Value) -> Type {
    match value {
        Value::Null => Type::Null,
        Value::Array(_) | Value::Object(_) => Type::Unknown,
        scalar => Type::Literal(Arc::new(scalar.clone())),
    }
}

/// A property's description, with the facts that a TypeScript type leaves out.
fn describe(schema: &Value) -> String {
    const FACTS: [&str; 11] = [
        "format",
        "pattern",
        "minimum",
        "exclusiveMinimum",
        "maximum",
        "exclusiveMaximum",
        "minLength",
        "maxLength",
        "minItems",
        "maxItems",
        "default",
    ];
    // The width of a Rust number, and the bounds that generators give every integer, tell a reader nothing.
    let is_noise = |key: &str, value: &Value| match (key, value) {
        (_, Value::Null) => true,
        ("format", Value::String(format)) => {
            schema.get(DATE_KEYWORD).is_some()
                || ["int", "uint", "float", "double"].iter().any(|n| format.starts_with(n))
        }
        ("pattern", Value::String(pattern)) => pattern.len() > 80,
        ("minItems" | "maxItems", _) => schema.get("prefixItems").is_some(),
        ("minimum", _) if schema["format"].as_str().is_some_and(|format| format.starts_with("uint")) => value == 0,
        ("minimum" | "maximum", Value::Number(bound)) => bound.as_f64().is_some_and(|bound| bound.abs() > 9e15),
        _ => false,
    };
    let facts = FACTS.iter().filter_map(|&key| {
        let value = schema.get(key).filter(|value| !is_noise(key, value))?;
        Some(format!("@{key} {value}"))
    });
    let description = schema.get("description").and_then(Value::as_str).map(|text| text.trim().to_owned());
    description.into_iter().chain(facts).collect::<Vec<_>>().join(" ")
}
