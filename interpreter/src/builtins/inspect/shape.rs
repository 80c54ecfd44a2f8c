//! A TypeScript type that describes a value and gives away none of its data.
//!
//! Values that stand in the same place, such as the elements of an array, are described together. Keys can be data
//! too: those of an object that is used as a map, and any that does not look like the name of a field.

use indexmap::{IndexMap, IndexSet};

use super::free_of_charge;
use super::heading::class_name;
use crate::heap::{Class, Key, Kind, Obj, Type, Value};
use crate::vm::Vm;

const DEEPEST: usize = 6;
/// A longer type is written again with one level less.
const LONGEST: usize = 2000;
const MOST_FIELDS: usize = 48;
/// How many of the values in one place are looked at.
const SAMPLE: usize = 500;
/// How many values and properties one attempt looks at in all.
const MOST_WORK: usize = 200_000;

pub(crate) fn shape(vm: &mut Vm, value: Value) -> String {
    free_of_charge(vm, |vm| {
        let mut attempts =
            (1..=DEEPEST).rev().map(|depth| Describer { vm, work: 0 }.union(&[value], depth).join(" | "));
        attempts.find(|text| text.len() <= LONGEST).unwrap_or_else(|| "object".into())
    })
}

struct Describer<'a, 'p> {
    vm: &'a mut Vm<'p>,
    work: usize,
}

/// Values of one group make one member of a union.
#[derive(PartialEq, Eq, Hash)]
enum Group {
    Named(String),
    Array,
    Map,
    Set,
    Promise,
    Object,
}

/// A key of the objects that are being described.
struct Field {
    /// Empty if the key is data.
    name: String,
    values: Vec<Value>,
    text: String,
}

impl Describer<'_, '_> {
    /// The members of the type of these values, with `null` and `undefined` last.
    fn union(&mut self, values: &[Value], depth: usize) -> Vec<String> {
        let mut groups = IndexMap::<Group, Vec<Value>>::new();
        for &value in sample(values, SAMPLE) {
            self.work += 1;
            groups.entry(self.group(value)).or_default().push(value);
        }
        let mut members: Vec<_> =
            groups.into_iter().map(|(group, values)| self.member(group, &values, depth)).collect();
        members.sort_by_key(|member| ["null", "undefined"].iter().position(|last| last == member));
        if members.is_empty() || members.iter().any(|member| member == "unknown") {
            vec!["unknown".into()]
        } else {
            members
        }
    }

    fn text(&mut self, values: &[Value], depth: usize) -> String {
        self.union(values, depth).join(" | ")
    }

    fn group(&mut self, value: Value) -> Group {
        let name = match value.unpack() {
            Type::Undefined => "undefined",
            Type::Null => "null",
            Type::Boolean(_) => "boolean",
            Type::Number(_) => "number",
            Type::String(_) => "string",
            Type::Symbol(_) => "symbol",
            Type::Unknown => "unknown",
            Type::Object(object) => match self.vm.heap.kind(value) {
                Kind::Plain => return Group::Object,
                Kind::Array(_) | Kind::SparseArray { .. } => return Group::Array,
                Kind::Table(Class::Map, _) => return Group::Map,
                Kind::Table(Class::Set, _) => return Group::Set,
                Kind::Promise(_) => return Group::Promise,
                Kind::Date(_) => "Date",
                Kind::Error(_) => "Error",
                Kind::Generator(_) => "Generator",
                Kind::Unknown => "unknown",
                _ if self.vm.heap.is_callable(value) => "Function",
                _ => return Group::Named(self.built_in_class(object).unwrap_or_else(|| "object".into())),
            },
        };
        Group::Named(name.into())
    }

    /// A script could have named a class of its own after its data.
    fn built_in_class(&mut self, object: Obj) -> Option<String> {
        self.vm.heap.prototype(object).as_object().filter(|prototype| prototype.is_built_in())?;
        class_name(self.vm, object).filter(|name| name != "Object")
    }

    fn member(&mut self, group: Group, values: &[Value], depth: usize) -> String {
        let inner = depth.checked_sub(1).filter(|_| self.work < MOST_WORK);
        let mut parts = |side| match inner {
            Some(depth) => {
                let parts: Vec<_> = values.iter().flat_map(|&value| self.parts(value, side, values.len())).collect();
                self.union(&parts, depth)
            }
            None => vec!["unknown".into()],
        };
        match group {
            Group::Named(name) => name,
            Group::Array => match &parts(0)[..] {
                [only] => format!("{only}[]"),
                several => format!("({})[]", several.join(" | ")),
            },
            Group::Map => format!("Map<{}, {}>", parts(0).join(" | "), parts(1).join(" | ")),
            Group::Set => format!("Set<{}>", parts(0).join(" | ")),
            Group::Promise => format!("Promise<{}>", parts(0).join(" | ")),
            Group::Object => inner.map_or_else(|| "object".into(), |depth| self.object(values, depth)),
        }
    }

    /// A sample of what a container holds, shared with so many others. `side` 1 is a map's values.
    fn parts(&mut self, container: Value, side: usize, containers: usize) -> Vec<Value> {
        let most = (SAMPLE / containers).max(4);
        match self.vm.heap.kind(container) {
            Kind::Array(items) => sample(items, most).copied().filter(|&item| item != Value::EMPTY).collect(),
            Kind::Table(_, table) => table.iter().take(most).map(|entry| <[Value; 2]>::from(entry)[side]).collect(),
            Kind::Promise(promise) => promise.outcome.into_iter().flatten().collect(),
            _ => self
                .entries(container)
                .into_iter()
                .filter(|(key, _)| key.as_index().is_some())
                .map(|entry| entry.1)
                .collect(),
        }
    }

    fn entries(&mut self, object: Value) -> Vec<(Key, Value)> {
        let mut entries = Vec::new();
        if let Some(object) = object.as_object().filter(|_| self.work < MOST_WORK) {
            self.vm.heap.list_entries(object, false, &mut entries);
        }
        self.work += entries.len() / 8 + entries.len().min(SAMPLE);
        entries.truncate(SAMPLE);
        entries
    }

    fn object(&mut self, objects: &[Value], depth: usize) -> String {
        let (mut keys, mut seen) = (IndexMap::<Key, Vec<Value>>::new(), 0);
        for &object in objects {
            if self.work < MOST_WORK {
                seen += 1;
                self.entries(object).into_iter().for_each(|(key, value)| keys.entry(key).or_default().push(value));
            }
        }
        let named = |(key, values): (Key, _)| {
            let name = key.value().as_string().map(|name| self.vm.heap.text(name)).filter(|name| name.len() <= 32);
            let name = name.map(|name| name.to_string()).filter(|name| is_field_name(name)).unwrap_or_default();
            Field { name, values, text: String::new() }
        };
        let mut fields: Vec<Field> = keys.into_iter().map(named).collect();
        // `Object.groupBy` gives an object with no prototype, and so does a careful hand-made map.
        let is_bare =
            |object: &Value| object.as_object().is_some_and(|object| self.vm.heap.prototype(object) == Value::NULL);
        let mut is_map = objects.iter().any(is_bare) || has_keys_of_map(&fields, seen);
        if !is_map {
            for field in fields.iter_mut().filter(|field| !field.name.is_empty()).take(MOST_FIELDS) {
                field.text = self.text(&field.values, depth);
            }
            is_map = has_values_of_map(&fields, seen);
        }
        let (shown, others): (Vec<_>, Vec<_>) = fields.into_iter().partition(|field| !is_map && !field.text.is_empty());
        let others: Vec<Value> = others.into_iter().flat_map(|field| field.values).collect();
        let others = (is_map || !others.is_empty()).then(|| self.text(&others, depth));
        let member = |field: Field| {
            format!("{}{}: {}", field.name, if field.values.len() < seen { "?" } else { "" }, field.text)
        };
        match (shown.is_empty(), others) {
            (true, None) => "{}".into(),
            (true, Some(others)) => format!("Record<string, {others}>"),
            (false, others) => {
                let members =
                    shown.into_iter().map(member).chain(others.map(|others| format!("[key: string]: {others}")));
                format!("{{ {} }}", members.collect::<Vec<_>>().join("; "))
            }
        }
    }
}

/// At most about `most` of the items, evenly spread, and the last.
fn sample<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    let step = items.len().div_ceil(most).max(1);
    // An odd step does not fall in with items that alternate.
    items.iter().step_by(step | 1).chain(items.last().filter(|_| step > 1))
}

/// A few words in camel case or snake case, and at most a short number after a whole word, as in `sha256`.
fn is_field_name(name: &str) -> bool {
    let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
    let starts_word = |pair: &[u8]| matches!(pair, [b'a'..=b'z', b'A'..=b'Z' | b'_'] | [b'A'..=b'Z', b'_']);
    let digits = name.len() - stem.len();
    stem.bytes().all(|byte| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'$'))
        && stem.as_bytes().windows(2).filter(|pair| starts_word(pair)).count() < 5
        && (digits == 0 || digits <= 3 && stem.len() >= 3 && stem.ends_with(|last: char| last.is_ascii_lowercase()))
}

/// Most keys are data or numbered, or the objects have many keys and hardly any in common.
fn has_keys_of_map(fields: &[Field], objects: usize) -> bool {
    let doubtful = fields.iter().filter(|field| !field.name.ends_with(|last: char| !last.is_ascii_digit())).count();
    let scattered = objects > 2 && fields.len() > 8 && fields.iter().all(|field| field.values.len() * 2 < objects);
    doubtful * 2 > fields.len() || scattered
}

/// All values are of one type, and there are more than a record would have of it. Keys that recur are fields.
fn has_values_of_map(fields: &[Field], objects: usize) -> bool {
    let types: IndexSet<&str> = fields.iter().map(|field| &*field.text).filter(|text| !text.is_empty()).collect();
    let recur = objects > 1 && fields.iter().all(|field| field.values.len() > 1);
    let are_proper_names = fields.iter().all(|field| !field.name.starts_with(|first: char| first.is_ascii_lowercase()));
    let enough = match types.first().copied() {
        _ if types.len() != 1 || recur && fields.len() <= MOST_FIELDS => return false,
        Some(_) if fields.iter().any(|field| field.name.is_empty()) => 1,
        Some("string") => 17,
        Some(_) if are_proper_names => 2,
        Some(text) if text.contains('{') => 3,
        _ => 9,
    };
    fields.len() >= enough
}
