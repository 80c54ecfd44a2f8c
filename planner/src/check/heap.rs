//! The objects that a plan may make, one for each place that makes them.
//!
//! Objects only ever grow. What flows into code that we cannot follow has *escaped*: an unknown value may be that
//! object, so a write to an unknown value may reach it.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use swc_common::Span;

use super::flow::Flow;
use super::value::{Case, Text, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Plain,
    Array,
    Map,
    Set,
    Iterator,
    Promise,
    Date,
    RegExp,
}

pub(crate) type Fields = IndexMap<Text, Value, FxBuildHasher>;

pub(crate) struct Object {
    pub(crate) class: Class,
    /// A field that may be absent includes `undefined`.
    pub(crate) fields: Fields,
    /// A plain object's other fields, a collection's elements, or what a promise gives.
    pub(crate) rest: Value,
    /// A map's keys, or the items of a plain object that is a stream.
    pub(crate) keys: Value,
    /// The elements by position, as long as nothing may have moved them.
    pub(crate) items: Option<Vec<Value>>,
    /// Where it comes from, if a schema describes it: "the result of shop.getOrder".
    pub(crate) source: Option<Rc<str>>,
    pub(crate) escaped: bool,
}

/// A place that makes objects. One expression may make several kinds, told apart by class and by the number.
pub(crate) type Site = (Span, Class, u8);

impl Flow<'_> {
    pub(crate) fn allocate(&mut self, class: Class) -> usize {
        let (fields, rest, keys) = Default::default();
        self.objects.push(Object { class, fields, rest, keys, items: None, source: None, escaped: false });
        self.spend(4);
        self.objects.len() - 1
    }

    pub(crate) fn object_at(&mut self, site: Site) -> usize {
        self.sites.get(&site).copied().unwrap_or_else(|| {
            let id = self.allocate(site.1);
            self.sites.insert(site, id);
            id
        })
    }

    /// A collection or promise that holds `contents`.
    pub(crate) fn holder(&mut self, site: Site, contents: &Value) -> Value {
        let id = self.object_at(site);
        self.grow(id, contents, |object| &mut object.rest);
        Case::Object(id).into()
    }

    pub(crate) fn array(&mut self, span: Span, elements: &Value) -> Value {
        self.holder((span, Class::Array, 0), elements)
    }

    pub(crate) fn promise(&mut self, span: Span, value: &Value) -> Value {
        let settled = self.awaited(value);
        self.holder((span, Class::Promise, 0), &settled)
    }

    pub(crate) fn tuple(&mut self, span: Span, number: u8, items: &[Value]) -> Value {
        let is_new = !self.sites.contains_key(&(span, Class::Array, number));
        let id = self.object_at((span, Class::Array, number));
        if is_new {
            self.objects[id].items = Some(vec![Value::NONE; items.len()]);
        } else if self.objects[id].items.as_ref().is_some_and(|known| known.len() != items.len()) {
            self.shuffle(id);
        }
        for (index, item) in items.iter().enumerate() {
            self.grow(id, item, |object| &mut object.rest);
            if let Some(known) = self.objects[id].items.as_mut().and_then(|items| items.get_mut(index)) {
                self.changed |= known.join(item);
            }
        }
        Case::Object(id).into()
    }

    /// A plain object with at least these fields.
    pub(crate) fn record(&mut self, site: Site, fields: &Fields, rest: &Value) -> usize {
        let is_new = !self.sites.contains_key(&site);
        let id = self.object_at(site);
        for (&name, value) in fields {
            // An earlier pass made the object without this field.
            let start = if is_new { Value::NONE } else { Case::Undefined.into() };
            self.changed |= !is_new && !self.objects[id].fields.contains_key(&name);
            self.grow(id, value, |object| object.fields.entry(name).or_insert(start));
        }
        if self.objects[id].fields.len() > fields.len() {
            for (_, absent) in self.objects[id].fields.iter_mut().filter(|(name, _)| !fields.contains_key(*name)) {
                self.changed |= absent.add(Case::Undefined) | absent.join(rest);
            }
        }
        self.grow(id, rest, |object| &mut object.rest);
        id
    }

    pub(crate) fn grow(&mut self, id: usize, value: &Value, part: impl FnOnce(&mut Object) -> &mut Value) {
        self.spend(value.len());
        if part(&mut self.objects[id]).join(value) {
            self.changed = true;
            if self.objects[id].escaped {
                self.escape(value);
            }
        }
    }

    pub(crate) fn shuffle(&mut self, id: usize) {
        self.changed |= self.objects[id].items.take().is_some();
    }

    pub(crate) fn add_elements(&mut self, id: usize, value: &Value) {
        self.shuffle(id);
        self.grow(id, value, |object| &mut object.rest);
    }

    /// A write under a known name, or under any.
    pub(crate) fn set_field(&mut self, id: usize, name: Option<Text>, value: &Value) {
        let object = &mut self.objects[id];
        match (name, object.class) {
            (Some(name), class) => {
                if !object.fields.contains_key(&name) {
                    let earlier = if class == Class::Plain { object.rest.clone() } else { Value::NONE };
                    object.fields.insert(name, earlier.with(Case::Undefined));
                    self.changed = true;
                }
                self.grow(id, value, |object| object.fields.entry(name).or_default());
            }
            (None, Class::Plain) => {
                for index in 0..object.fields.len() {
                    self.grow(id, value, |object| &mut object.fields[index]);
                }
                self.grow(id, &value.clone().with(Case::Undefined), |object| &mut object.rest);
            }
            (None, Class::Array) => self.add_elements(id, value),
            (None, _) => {
                self.escape(&value.clone().with(Case::Object(id)));
                self.write_unknown(None);
            }
        }
    }

    /// Everything under any key of a plain object, or in a collection.
    pub(crate) fn contents(&mut self, id: usize) -> Value {
        let object = &self.objects[id];
        let mut all = object.rest.clone();
        if object.class == Class::Plain {
            object.fields.values().for_each(|field| _ = all.join(field));
            if object.escaped && (self.any_name_written || !self.written_names.is_empty()) {
                all.add(Case::Unknown);
            }
        }
        self.spend(all.len() + object.fields.len());
        all
    }

    pub(crate) fn awaited(&mut self, value: &Value) -> Value {
        let mut settled = Value::NONE;
        for case in value.cases() {
            match case {
                Case::Object(id) if self.objects[id].class == Class::Promise => {
                    _ = settled.join(&self.objects[id].rest)
                }
                Case::Object(id) if self.has_hook(id, "then") => settled = settled.with(case).with(Case::Unknown),
                _ => _ = settled.add(case),
            }
        }
        self.spend(settled.len());
        settled
    }

    /// Whether the plan may have given an object a method that the language calls by itself.
    pub(crate) fn has_hook(&mut self, id: usize, name: &str) -> bool {
        self.objects[id].escaped && {
            let name = self.texts.intern(name);
            self.objects[id].fields.contains_key(&name) || self.written_names.contains(&name)
        }
    }

    /// Notes a write to an unknown value, under a known name or under any.
    pub(crate) fn write_unknown(&mut self, name: Option<Text>) {
        self.changed |= match name {
            Some(name) => self.written_names.insert(name),
            None => !std::mem::replace(&mut self.any_name_written, true),
        };
    }

    pub(crate) fn escape(&mut self, value: &Value) {
        let mut pending: Vec<Case> = value.cases().filter(|case| *case >= Case::Tool(0)).collect();
        while let Some(case) = pending.pop() {
            self.spend(1);
            match case {
                Case::Object(id) if !self.objects[id].escaped => {
                    let object = &mut self.objects[id];
                    (object.escaped, object.items, self.changed) = (true, None, true);
                    if matches!(object.class, Class::Array | Class::Map | Class::Set) {
                        object.rest.add(Case::Unknown);
                        object.keys.add(Case::Unknown);
                    }
                    pending.extend(object.fields.values().chain([&object.rest, &object.keys]).flat_map(Value::cases));
                }
                Case::Function(id) if !self.functions[id].escaped => {
                    (self.functions[id].escaped, self.changed) = (true, true);
                }
                Case::Tool(_) => self.tools.any_tool_escaped = true,
                Case::Namespace(space) => _ = self.tools.escaped.insert(space),
                _ => {}
            }
        }
    }
}
