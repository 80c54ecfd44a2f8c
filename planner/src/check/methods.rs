//! What the methods of built-in objects do with values. One that is not here lets its arguments escape.

use super::calls::Arguments;
use super::flow::Flow;
use super::heap::Class;
use super::value::{Case, Value};

impl<'a> Flow<'a> {
    pub(crate) fn method(&mut self, receiver: Case, name: &str, args: &Arguments<'a>) -> Value {
        let known = match (receiver, name) {
            (_, "then" | "catch" | "finally") => Some(self.promise_method(receiver, name, args)),
            (_, "toString" | "toLocaleString") => Some(Case::String.into()),
            (_, "hasOwnProperty") => Some(self.has_key(&receiver.into(), &args.get(0)).with(Case::Bool(false))),
            (Case::Object(id), _) => match self.objects[id].class {
                Class::Array | Class::Iterator => self.list_method(id, name, args),
                Class::Map | Class::Set => self.collection_method(id, name, args),
                Class::Date if name.starts_with("to") => Some(Case::String.into()),
                Class::Date if name.starts_with("get") || name.starts_with("set") => Some(Case::Number.into()),
                Class::RegExp if name == "test" => Some(Value::boolean()),
                _ => None,
            },
            _ if receiver.is_string() => self.string_method(name, args),
            _ if receiver.is_number() && name.starts_with("to") => Some(Case::String.into()),
            _ => None,
        };
        known.unwrap_or_else(|| {
            self.escape(&receiver.into());
            self.call_unknown(args)
        })
    }

    fn promise_method(&mut self, receiver: Case, name: &str, args: &Arguments<'a>) -> Value {
        let settled = self.awaited(&receiver.into());
        let mut handle = |index, value: Value| self.call_back(&args.get(index), args.span, [value]);
        let next = match name {
            "then" => {
                let passed_on = if args.get(0).any(Case::is_nullish) { settled.clone() } else { Value::NONE };
                handle(0, settled).or(&handle(1, Value::unknown())).or(&passed_on)
            }
            "catch" => handle(0, Value::unknown()).or(&settled),
            _ => {
                handle(0, Case::Undefined.into());
                settled
            }
        };
        self.promise(args.span, &next)
    }

    fn string_method(&mut self, name: &str, args: &Arguments<'a>) -> Option<Value> {
        let text = Value::from(Case::String);
        Some(match name {
            "includes" | "startsWith" | "endsWith" => Value::boolean(),
            "indexOf" | "lastIndexOf" | "search" | "localeCompare" | "charCodeAt" => Case::Number.into(),
            "split" => self.array(args.span, &text.with(Case::Undefined)),
            "at" => text.with(Case::Undefined),
            "replace" | "replaceAll" => {
                self.escape(&args.get(1));
                text
            }
            "slice" | "substring" | "substr" | "trim" | "trimStart" | "trimEnd" | "padStart" | "padEnd" | "repeat"
            | "concat" | "charAt" | "normalize" | "toLowerCase" | "toUpperCase" | "toLocaleLowerCase"
            | "toLocaleUpperCase" => text,
            _ => return None,
        })
    }

    fn list_method(&mut self, id: usize, name: &str, args: &Arguments<'a>) -> Option<Value> {
        let (span, this) = (args.span, Value::from(Case::Object(id)));
        let (class, elements) = (self.objects[id].class, self.objects[id].rest.clone());
        self.spend(elements.len());
        let number = Value::from(Case::Number);
        let each = |flow: &mut Self| {
            flow.escape(&args.from(1));
            flow.call_back(&args.get(0), span, [elements.clone(), number.clone(), this.clone()])
        };
        let like_this = |flow: &mut Self, elements: &Value| flow.holder((span, class, 0), elements);
        Some(match name {
            "map" => {
                let mapped = each(self);
                like_this(self, &mapped)
            }
            "flatMap" => {
                let mapped = each(self);
                let flat = if class == Class::Array { self.flattened(&mapped) } else { self.iterate(&mapped, span) };
                like_this(self, &flat)
            }
            "filter" | "forEach" | "find" | "findLast" | "findIndex" | "findLastIndex" | "some" | "every" => {
                let verdict = each(self);
                let elements = if verdict.any(|case| self.may_be(true, case)) { elements } else { Value::NONE };
                match name {
                    "filter" => like_this(self, &elements),
                    "forEach" => Case::Undefined.into(),
                    "find" | "findLast" => elements.with(Case::Undefined),
                    "some" | "every" => Value::boolean(),
                    _ => number,
                }
            }
            "reduce" | "reduceRight" => {
                let cell = self.object_at((span, Class::Iterator, 1));
                self.add_elements(cell, &if args.fixed.len() > 1 { args.get(1) } else { args.from(1).or(&elements) });
                let so_far = self.objects[cell].rest.clone();
                let next = self.call_back(&args.get(0), span, [so_far, elements, number, this]);
                self.add_elements(cell, &next);
                self.objects[cell].rest.clone()
            }
            "sort" | "toSorted" | "reverse" | "copyWithin" => {
                self.call_back(&args.get(0), span, [elements.clone(), elements.clone()]);
                if name == "toSorted" {
                    return Some(like_this(self, &elements));
                }
                self.shuffle(id);
                this
            }
            "slice" | "toReversed" | "take" | "drop" => like_this(self, &elements),
            "toArray" => self.array(span, &elements),
            "with" => like_this(self, &elements.or(&args.from(1))),
            "toSpliced" => like_this(self, &elements.or(&args.from(2))),
            "concat" => {
                let more = self.flattened(&args.from(0));
                like_this(self, &elements.or(&more))
            }
            "flat" if !args.may_have(0) => {
                let flat = self.flattened(&elements);
                like_this(self, &flat)
            }
            // At a depth that we do not know, any level may show.
            "flat" => {
                let mut levels = elements;
                while self.has_budget() {
                    let next = self.flattened(&levels);
                    if !levels.join(&next) {
                        break;
                    }
                }
                like_this(self, &levels)
            }
            "push" | "unshift" => {
                self.add_elements(id, &args.from(0));
                number
            }
            "splice" => {
                self.add_elements(id, &args.from(2));
                like_this(self, &elements)
            }
            "fill" => {
                self.add_elements(id, &args.get(0));
                this
            }
            "pop" | "shift" | "at" => {
                self.shuffle(id);
                elements.with(Case::Undefined)
            }
            "includes" => {
                if let Some(Case::StringIs(key)) = args.get(0).single().filter(|_| self.lists_keys) {
                    self.probe(key);
                }
                elements.with(Case::Undefined).equals(&args.get(0)).with(Case::Bool(false))
            }
            "indexOf" | "lastIndexOf" => number,
            "join" => Case::String.into(),
            "keys" | "values" | "entries" => self.view(name, args, number, elements),
            _ => return None,
        })
    }

    fn flattened(&mut self, value: &Value) -> Value {
        let mut flat = Value::NONE;
        for case in value.cases() {
            match case {
                Case::Object(id) if self.objects[id].class == Class::Array => flat.join(&self.objects[id].rest),
                _ => flat.add(case),
            };
        }
        self.spend(flat.len());
        flat
    }

    fn view(&mut self, name: &str, args: &Arguments, keys: Value, values: Value) -> Value {
        let elements = match name {
            "keys" => keys,
            "values" => values,
            _ => self.tuple(args.span, 1, &[keys, values]),
        };
        self.holder((args.span, Class::Iterator, 0), &elements)
    }

    fn collection_method(&mut self, id: usize, name: &str, args: &Arguments<'a>) -> Option<Value> {
        let (this, object) = (Value::from(Case::Object(id)), &self.objects[id]);
        let values = object.rest.clone();
        let keys = if object.class == Class::Map { object.keys.clone() } else { values.clone() };
        self.spend(keys.len() + values.len());
        Some(match name {
            "get" => values.with(Case::Undefined),
            "has" | "delete" => Value::boolean(),
            "clear" => Case::Undefined.into(),
            "add" => {
                self.add_elements(id, &args.get(0));
                this
            }
            "set" => {
                self.grow(id, &args.get(0), |map| &mut map.keys);
                self.add_elements(id, &args.get(1));
                this
            }
            "forEach" => {
                self.escape(&args.from(1));
                self.call_back(&args.get(0), args.span, [values, keys, this]);
                Case::Undefined.into()
            }
            "keys" | "values" | "entries" => self.view(name, args, keys, values),
            _ => return None,
        })
    }
}
