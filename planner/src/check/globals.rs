//! What the global functions and constructors do with values. One that is not here lets its arguments escape.

use swc_common::Span;

use super::calls::Arguments;
use super::flow::Flow;
use super::heap::{Class, Fields};
use super::members::{Key, Use};
use super::value::{Case, Value};

impl<'a> Flow<'a> {
    pub(crate) fn builtin(&mut self, name: &str, args: &Arguments<'a>) -> Value {
        let (span, first) = (args.span, args.get(0));
        match name {
            "String"
            | "Date"
            | "encodeURIComponent"
            | "decodeURIComponent"
            | "encodeURI"
            | "decodeURI"
            | "btoa"
            | "atob"
            | "String.fromCharCode"
            | "String.fromCodePoint" => Case::String.into(),
            "Number" | "parseInt" | "parseFloat" | "Number.parseInt" | "Number.parseFloat" | "Date.now"
            | "Date.parse" | "Date.UTC" => Case::Number.into(),
            _ if name.starts_with("Math.") => Case::Number.into(),
            _ if name.starts_with("console.") => Case::Undefined.into(),
            _ if name.starts_with("Number.is") => {
                Value::truth(first.any(|case| case.is_number() || case.is_opaque()), true)
            }
            "Boolean" | "isNaN" | "isFinite" | "Object.is" | "Object.isFrozen" => Value::boolean(),
            "JSON.stringify" if args.from(1).any(|case| matches!(case, Case::Function(_) | Case::Unknown)) => {
                self.call_unknown(args).with(Case::String)
            }
            "JSON.stringify" => Case::String.into(),
            // A copy has the shape of its original, and objects only grow, so one stands for both.
            "structuredClone" | "Object.freeze" | "Object.seal" | "Object.preventExtensions" => first,
            "Object.prototype.toString.call" => first.cases().fold(Value::NONE, |tags, case| {
                let tag = self.type_name(case).map(|name| format!("[object {name}]"));
                tags.or(&tag.map_or(Case::String.into(), |tag| self.string(&tag)))
            }),
            "Object.hasOwn" | "Object.prototype.hasOwnProperty.call" => {
                self.has_key(&first, &args.get(1)).with(Case::Bool(false))
            }
            "Object.keys" | "Object.getOwnPropertyNames" => {
                self.changed |= !std::mem::replace(&mut self.lists_keys, true);
                self.array(span, &Case::String.into())
            }
            "Object.values" | "Object.entries" => {
                let key = Key { value: Case::String.into(), ..Key::any(span) };
                let mut elements = self.read(&first, &key, Use::Value);
                if name == "Object.entries" {
                    elements = self.tuple(span, 1, &[key.value, elements]);
                }
                self.array(span, &elements)
            }
            "Object.fromEntries" => {
                let (_, values) = self.pairs(&first, span);
                self.dictionary(span, values)
            }
            "Object.groupBy" | "Map.groupBy" => {
                let elements = self.iterate(&first, span);
                let keys = self.call_back(&args.get(1), span, [elements.clone(), Case::Number.into()]);
                let group = self.array(span, &elements);
                if name == "Map.groupBy" { self.map(span, &keys, &group) } else { self.dictionary(span, group) }
            }
            "Object.assign" => self.assign_fields(args),
            "Object.defineProperty" | "Object.defineProperties" | "Object.setPrototypeOf" => {
                self.call_unknown(args);
                let key = if name == "Object.defineProperty" { args.get(1) } else { Value::unknown() };
                self.write(&first, &Key { value: key, ..Key::any(span) }, &Value::unknown());
                first
            }
            "Array.isArray" => {
                let is_array = |case| matches!(case, Case::Object(id) if self.objects[id].class == Class::Array);
                Value::truth(first.any(|case| case.is_opaque() || is_array(case)), first.any(|case| !is_array(case)))
            }
            "Array.of" => self.array(span, &args.from(0)),
            "Array.from" => {
                // What cannot be iterated is read by index, like `{ length: 3 }`.
                let indexed = self.read(&first, &Key { value: Case::Number.into(), ..Key::any(span) }, Use::Value);
                let is_plain = |case| matches!(case, Case::Object(id) if self.objects[id].class == Class::Plain);
                let indexed = if first.any(is_plain) { indexed } else { Value::NONE };
                let mut elements = self.elements(&first, span).unwrap_or_default().or(&indexed);
                if args.may_have(1) {
                    elements = self.call_back(&args.get(1), span, [elements, Case::Number.into()]);
                }
                self.array(span, &elements)
            }
            "Promise.resolve" => self.promise(span, &first),
            "Promise.all" | "Promise.allSettled" => self.combined(&first, span, name == "Promise.allSettled"),
            "Promise.race" | "Promise.any" => {
                let elements = self.iterate(&first, span);
                self.promise(span, &elements)
            }
            _ => self.call_unknown(args),
        }
    }

    pub(crate) fn new_builtin(&mut self, name: &str, args: &Arguments<'a>) -> Value {
        let span = args.span;
        match name {
            "Date" => self.holder((span, Class::Date, 0), &Value::NONE),
            "RegExp" => self.holder((span, Class::RegExp, 0), &Value::NONE),
            "Set" => {
                let elements = self.iterate(&args.get(0), span);
                self.holder((span, Class::Set, 0), &elements)
            }
            "Map" => {
                let (keys, values) = self.pairs(&args.get(0), span);
                self.map(span, &keys, &values)
            }
            _ => self.call_unknown(args),
        }
    }

    fn map(&mut self, span: Span, keys: &Value, values: &Value) -> Value {
        let id = self.object_at((span, Class::Map, 0));
        self.grow(id, keys, |map| &mut map.keys);
        self.holder((span, Class::Map, 0), values)
    }

    fn dictionary(&mut self, span: Span, values: Value) -> Value {
        self.holder((span, Class::Plain, 0), &values.with(Case::Undefined))
    }

    fn pairs(&mut self, entries: &Value, span: Span) -> (Value, Value) {
        let pairs = self.iterate(entries, span);
        let mut side =
            |index| self.read(&pairs, &Key { value: Case::number(index).into(), ..Key::any(span) }, Use::Value);
        (side(0.0), side(1.0))
    }

    fn assign_fields(&mut self, args: &Arguments) -> Value {
        let target = args.get(0);
        let copy = self.spread(&args.from(1));
        let named = copy.fields.into_iter().map(|(name, value)| (Case::StringIs(name), value));
        for (key, value) in named.chain((!copy.rest.is_empty()).then_some((Case::String, copy.rest))) {
            self.write(&target, &Key { value: key.into(), ..Key::any(args.span) }, &value);
        }
        target
    }

    /// `Promise.all` and `Promise.allSettled`, which keep the positions of an array literal.
    fn combined(&mut self, promises: &Value, span: Span, settled: bool) -> Value {
        let items = match promises.single() {
            Some(Case::Object(id)) => self.objects[id].items.clone().filter(|items| items.len() < 200),
            _ => None,
        };
        let outcome = |flow: &mut Self, number: usize, promise: &Value| {
            let value = flow.awaited(promise);
            if settled { flow.settlement(span, number as u8, value) } else { value }
        };
        let all = if let Some(items) = items {
            let items: Vec<_> = items.iter().enumerate().map(|(at, item)| outcome(self, at + 1, item)).collect();
            self.tuple(span, 1, &items)
        } else {
            let elements = self.iterate(promises, span);
            let elements = outcome(self, 0, &elements);
            self.array(span, &elements)
        };
        self.promise(span, &all)
    }

    fn settlement(&mut self, span: Span, number: u8, value: Value) -> Value {
        let status = ["fulfilled", "rejected"].map(|status| Case::Member(self.texts.intern(status)));
        let fields = [
            ("status", status.into_iter().collect()),
            ("value", value.with(Case::Undefined)),
            ("reason", Value::unknown()),
        ];
        let fields: Fields = fields.into_iter().map(|(name, value)| (self.texts.intern(name), value)).collect();
        let id = self.record((span, Class::Plain, number), &fields, &Value::NONE);
        self.objects[id].source.get_or_insert_with(|| "an outcome of `Promise.allSettled`".into());
        Case::Object(id).into()
    }
}
