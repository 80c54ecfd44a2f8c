//! The types that schemas describe, which both the declarations and the checker read.

use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use serde_json::Value;

use super::read;

/// A type as a script sees it. Clones are cheap, and a type needs no table to look names up in.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// Anything, or what could not be understood.
    Unknown,
    Never,
    Null,
    Boolean,
    Number,
    /// A whole number. One that a double cannot hold is a string of digits in a script.
    Integer,
    String,
    Date,
    /// One string, number or boolean.
    Literal(Arc<Value>),
    Array(Arc<Type>),
    Tuple(Arc<[Type]>),
    Object(Arc<Object>),
    /// Two or more types, none of them a `Union`, `Unknown` or `Never` (though a name may stand for one).
    Union(Arc<[Type]>),
    /// A reference, which may be recursive. [`Type::resolve`] and [`Type::variants`] look through it.
    Named(Named),
}

/// The members of an object type.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object {
    pub fields: IndexMap<String, Field>,
    /// The type of other members if the object is open: its schema says so, or lists no properties.
    pub rest: Option<Type>,
    /// The type of its items if the object is a stream, which a loop can read.
    pub yields: Option<Type>,
}

/// One listed member of an object.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub ty: Type,
    pub required: bool,
    /// The description, followed by limits and a default that the type cannot express.
    pub description: String,
}

/// A part of a schema that is referred to by name. It is read when first resolved, one level at a time.
#[derive(Clone)]
pub struct Named(Arc<Reference>);

struct Reference {
    name: String,
    document: Arc<Value>,
    pointer: String,
    target: OnceLock<Type>,
}

impl Named {
    pub(super) fn new(name: String, document: &Arc<Value>, pointer: String) -> Self {
        Self(Arc::new(Reference { name, document: document.clone(), pointer, target: OnceLock::new() }))
    }

    /// The name in the schema, which need be neither an identifier nor unique.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Equal for references to one place in one schema, while that schema lives. Use it to stop at cycles.
    pub fn id(&self) -> (usize, &str) {
        (Arc::as_ptr(&self.0.document).addr(), &self.0.pointer)
    }

    /// What it stands for, which is not itself a name.
    pub fn target(&self) -> &Type {
        self.0.target.get_or_init(|| read::target(&self.0.document, &self.0.pointer))
    }

    /// The schema that it refers to.
    pub(crate) fn schema(&self) -> &Value {
        self.0.document.pointer(&self.0.pointer).unwrap_or(&Value::Null)
    }
}

impl PartialEq for Named {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl fmt::Debug for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Type {
    /// This type or, for a name, what it stands for.
    pub fn resolve(&self) -> &Type {
        match self {
            Self::Named(named) => named.target(),
            other => other,
        }
    }

    /// The alternatives that a value may be: never a name, a union or `Never`.
    pub fn variants(&self) -> Vec<&Type> {
        let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![self]);
        while let Some(ty) = pending.pop() {
            match ty {
                Self::Named(named) if seen.insert(named.id()) => pending.push(named.target()),
                Self::Named(_) | Self::Never => {}
                Self::Union(members) => pending.extend(members.iter().rev()),
                other => found.push(other),
            }
        }
        found
    }

    /// Any one of these types.
    pub fn union(members: impl IntoIterator<Item = Type>) -> Type {
        let mut flat: Vec<Type> = Vec::new();
        let mut literals = HashSet::new();
        for member in members {
            let parts = if let Self::Union(parts) = &member { parts } else { std::slice::from_ref(&member) };
            for part in parts {
                let is_new = match part {
                    Self::Unknown => return Self::Unknown,
                    Self::Never => false,
                    Self::Literal(value) => literals.insert(value.clone()),
                    other => !flat.contains(other),
                };
                if is_new {
                    flat.push(part.clone());
                }
            }
        }
        if flat.len() > 1 { Self::Union(flat.into()) } else { flat.pop().unwrap_or(Self::Never) }
    }

    /// The shape of a value, which gives away its keys and none of its values. `dates` points to its dates.
    pub fn of_value(value: &Value, dates: &[String]) -> Type {
        let dates = dates.iter().filter_map(|pointer| value.pointer(pointer)).map(std::ptr::from_ref).collect();
        shape(&[value], &dates)
    }
}

/// One type for all of `values`: their objects merge into one, and so do their arrays.
fn shape(values: &[&Value], dates: &HashSet<*const Value>) -> Type {
    /// An object with more keys is a table, whose keys are data.
    const MAX_FIELDS: usize = 200;

    let mut members: IndexMap<&str, Vec<&Value>> = IndexMap::new();
    let (mut items, mut arrays, mut objects) = (Vec::new(), 0, 0);
    let scalars = Type::union(values.iter().map(|&value| match value {
        Value::Null => Type::Null,
        Value::Bool(_) => Type::Boolean,
        Value::Number(_) => Type::Number,
        Value::String(_) if dates.contains(&std::ptr::from_ref(value)) => Type::Date,
        Value::String(_) => Type::String,
        Value::Array(array) => {
            arrays += 1;
            items.extend(array);
            Type::Never
        }
        Value::Object(object) => {
            objects += 1;
            object.iter().for_each(|(key, value)| members.entry(key).or_default().push(value));
            Type::Never
        }
    }));
    let all = |values: &[&Value]| if values.is_empty() { Type::Unknown } else { shape(values, dates) };
    let array = (arrays > 0).then(|| Type::Array(Arc::new(all(&items))));
    let object = (objects > 0).then(|| {
        if members.is_empty() || members.len() > MAX_FIELDS {
            let values: Vec<_> = members.into_values().flatten().collect();
            return Object { rest: Some(all(&values)), ..Object::default() };
        }
        let field = |values: &[_]| Field { ty: all(values), required: values.len() == objects, description: "".into() };
        Object {
            fields: members.iter().map(|(&key, values)| (key.to_owned(), field(values))).collect(),
            ..Object::default()
        }
    });
    Type::union(object.map(|object| Type::Object(object.into())).into_iter().chain(array).chain([scalars]))
}
