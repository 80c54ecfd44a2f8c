//! Reads, writes and iterates over the members of values.

use planscript_interpreter::is_builtin_member;
use planscript_syntax::unwrapped;
use swc_common::{Span, Spanned};
use swc_ecma_ast::{Expr, MemberExpr, MemberProp, PropName};

use super::flow::Flow;
use super::heap::Class;
use super::value::{Case, Text, Value};

/// The globals whose static members are checked.
const STATIC_OWNERS: [&str; 11] =
    ["Array", "Date", "JSON", "Map", "Math", "Number", "Object", "Promise", "String", "Intl", "console"];

/// Methods that plans borrow to ask about a value.
const BORROWED: [&str; 2] = ["Object.prototype.hasOwnProperty.call", "Object.prototype.toString.call"];

/// What the plan does with a value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Value,
    Call,
    /// It asks whether there is one, within this expression.
    Probe(Span),
    /// It takes the value for a yes or no, within this expression.
    Flag(Span),
}

impl Use {
    /// The outermost expression that asks about the value.
    pub(crate) fn around(self) -> Option<Span> {
        if let Self::Probe(span) | Self::Flag(span) = self { Some(span) } else { None }
    }

    pub(crate) fn probing(self, span: Span) -> Self {
        Self::Probe(self.around().unwrap_or(span))
    }

    pub(crate) fn testing(self, span: Span) -> Self {
        if self.around().is_some() { self } else { Self::Flag(span) }
    }
}

pub(crate) struct Key {
    pub(crate) value: Value,
    pub(crate) span: Span,
    /// The plan spells the key out here.
    pub(crate) literal: bool,
}

impl Key {
    pub(crate) fn any(span: Span) -> Self {
        Self { value: Value::unknown(), span, literal: false }
    }

    /// The name, if the key is always the same string.
    pub(crate) fn name(&self) -> Option<Text> {
        if let Some(Case::StringIs(name)) = self.value.single() { Some(name) } else { None }
    }
}

impl<'a> Flow<'a> {
    pub(crate) fn named(&mut self, name: &str, span: Span) -> Key {
        Key { value: self.string(name), span, literal: true }
    }

    fn computed(&mut self, key: &'a Expr) -> Key {
        Key { value: self.expr(key), span: key.span(), literal: unwrapped(key).is_lit() }
    }

    pub(crate) fn member_key(&mut self, property: &'a MemberProp) -> Key {
        match property {
            MemberProp::Ident(name) => self.named(&name.sym, name.span),
            MemberProp::Computed(key) => self.computed(&key.expr),
            MemberProp::PrivateName(name) => {
                Key { literal: false, ..self.named(&format!("#{}", name.name), name.span) }
            }
        }
    }

    pub(crate) fn property_key(&mut self, key: &'a PropName) -> Key {
        match key {
            PropName::Ident(name) => self.named(&name.sym, name.span),
            PropName::Str(name) => self.named(&name.value.to_string_lossy(), name.span),
            PropName::Num(number) => self.named(&number.value.to_string(), number.span),
            PropName::Computed(key) => self.computed(&key.expr),
            PropName::BigInt(_) => Key::any(key.span()),
        }
    }

    pub(crate) fn place(&mut self, member: &'a MemberExpr) -> (Value, Key) {
        (self.expr(&member.obj), self.member_key(&member.prop))
    }

    /// The name that a key stands for, if it is just one.
    fn name_of(&mut self, key: Case) -> Option<Text> {
        match key {
            Case::StringIs(name) => Some(name),
            Case::NumberIs(bits) => Some(self.texts.intern(&f64::from_bits(bits).to_string())),
            _ => None,
        }
    }

    pub(crate) fn read(&mut self, receiver: &Value, key: &Key, usage: Use) -> Value {
        if let Some(name) = key.name().filter(|_| !self.reached) {
            self.tools.assume_used(self.texts.get(name));
        }
        let (mut value, mut found) = (Value::NONE, false);
        for key in key.value.cases() {
            let name = self.name_of(key);
            for case in receiver.cases().filter(|case| !case.is_nullish()) {
                let member = match name {
                    Some(name) => self.member(case, name),
                    None => Some(self.any_member(case, key)),
                };
                found |= member.is_some();
                let member = member.unwrap_or_else(|| Case::Undefined.into());
                value.join(&member);
                if !self.spend(1 + member.len()) {
                    return value;
                }
            }
        }
        let name = key.value.single().filter(|_| key.literal && !found).and_then(|key| self.name_of(key));
        match name {
            // Whatever the author meant, it should cause no second report.
            Some(name) if self.report_missing(receiver, name, key.span, usage) => Value::unknown(),
            _ => value,
        }
    }

    pub(crate) fn own_field(&self, id: usize, name: Text) -> Option<Value> {
        let object = &self.objects[id];
        let others = || (object.class == Class::Plain && !object.rest.is_empty()).then(|| object.rest.clone());
        let field = object.fields.get(&name).cloned().or_else(|| Some(others()?.with(Case::Undefined)));
        if object.escaped && (self.any_name_written || self.written_names.contains(&name)) {
            return Some(field.unwrap_or_default().with(Case::Unknown));
        }
        field
    }

    /// The prototype whose members a value has.
    pub(crate) fn prototype(&self, case: Case) -> Option<&'static str> {
        Some(match case {
            Case::Bool(_) => "Boolean.prototype",
            Case::Number | Case::NumberIs(_) => "Number.prototype",
            Case::String | Case::StringIs(_) | Case::Member(_) => "String.prototype",
            Case::Tool(_) => "Function.prototype",
            Case::Object(id) => match self.objects[id].class {
                Class::Plain => "Object.prototype",
                Class::Array => "Array.prototype",
                Class::Map => "Map.prototype",
                Class::Set => "Set.prototype",
                Class::Iterator => "Iterator.prototype",
                Class::Promise => "Promise.prototype",
                Class::Date => "Date.prototype",
                Class::RegExp => "RegExp.prototype",
            },
            _ => return None,
        })
    }

    /// The name of its constructor, such as `Array`.
    pub(crate) fn type_name(&self, case: Case) -> Option<&'static str> {
        self.prototype(case)?.strip_suffix(".prototype")
    }

    pub(crate) fn inherits(&self, case: Case, name: &str) -> bool {
        // What a tool gives may be a promise of it.
        matches!(name, "then" | "catch" | "finally")
            || is_builtin_member(self.prototype(case).unwrap_or("Object.prototype"), name)
    }

    /// `None` if the value has no such member.
    fn member(&mut self, case: Case, name: Text) -> Option<Value> {
        let class = if let Case::Object(id) = case { Some(self.objects[id].class) } else { None };
        let own = if let Case::Object(id) = case { self.own_field(id, name) } else { None };
        if let (Case::Object(id), Some(Class::Plain), Some(_)) = (case, class, &own)
            && self.objects[id].fields.contains_key(&name)
        {
            return own;
        }
        let text = self.texts.get(name).clone();
        let index = text.parse::<usize>().ok();
        let built_in = match (case, class, &*text) {
            (Case::Unknown | Case::Function(_), ..) => {
                // `call`, `apply` and `bind` take a function out of our sight.
                self.escape(&case.into());
                self.read_unknown(Some(name));
                Some(Value::unknown())
            }
            (Case::Builtin(owner), ..) => self.static_member(owner, &text),
            (Case::Namespace(space), ..) if let Some(member) = self.tools.member(space, &text) => Some(member),
            (Case::Namespace(_), ..) if self.any_name_written || self.written_names.contains(&name) => {
                Some(Value::unknown())
            }
            (_, Some(Class::Array), _) if index.is_some() => Some(self.item(case, index)),
            (_, Some(Class::Array), "length")
            | (_, Some(Class::Map | Class::Set), "size")
            | (_, Some(Class::RegExp), "lastIndex") => Some(Case::Number.into()),
            (.., "length") if case.is_string() => Some(Case::Number.into()),
            _ if case.is_string() && index.is_some() => Some(Value::from(Case::String).with(Case::Undefined)),
            (_, Some(Class::Iterator), "next" | "return" | "throw") | (Case::Tool(_), _, "name" | "length") => {
                Some(Value::unknown())
            }
            (.., "constructor") if let Some(name) = self.type_name(case) => {
                Some(Case::Builtin(self.texts.intern(name)).into())
            }
            _ if self.inherits(case, &text) => {
                if matches!(case, Case::Tool(_)) {
                    self.escape(&case.into());
                }
                Some(Value::unknown())
            }
            _ => None,
        };
        match (own, built_in) {
            (Some(own), Some(built_in)) => Some(own.or(&built_in)),
            (own, built_in) => own.or(built_in),
        }
    }

    fn static_member(&mut self, owner: Text, name: &str) -> Option<Value> {
        let owner = self.texts.get(owner).clone();
        let path = format!("{owner}.{name}");
        if BORROWED
            .iter()
            .any(|whole| whole.strip_prefix(&path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
        {
            Some(Case::Builtin(self.texts.intern(&path)).into())
        } else if !STATIC_OWNERS.contains(&&*owner) {
            Some(Value::unknown())
        } else if is_builtin_member("Function.prototype", name) || name == "prototype" {
            // What a constructor has as a function, such as `call`, lets its arguments escape.
            Some(Value::unknown())
        } else if is_builtin_member(&owner, name) {
            Some(Case::Builtin(self.texts.intern(&path)).into())
        } else {
            None
        }
    }

    /// An element of an array, by its position if that is known.
    pub(crate) fn item(&self, array: Case, index: Option<usize>) -> Value {
        let Case::Object(id) = array else { return Value::unknown() };
        match (&self.objects[id].items, index) {
            (Some(items), Some(index)) => items.get(index).cloned().unwrap_or_else(|| Case::Undefined.into()),
            _ => self.objects[id].rest.clone().with(Case::Undefined),
        }
    }

    fn any_member(&mut self, case: Case, key: Case) -> Value {
        match case {
            Case::Object(id) if self.objects[id].class == Class::Plain => self.contents(id).with(Case::Undefined),
            Case::Object(id) if self.objects[id].class == Class::Array => {
                let element = self.item(case, None);
                if key.is_number() { element } else { element.with(Case::Unknown) }
            }
            Case::Namespace(space) => self.tools.members(space).with(Case::Undefined),
            _ if case.is_string() && key.is_number() => Value::from(Case::String).with(Case::Undefined),
            _ => {
                self.escape(&case.into());
                if !key.is_number() {
                    self.read_unknown(None);
                }
                Value::unknown()
            }
        }
    }

    pub(crate) fn write(&mut self, receiver: &Value, key: &Key, value: &Value) {
        for key_case in key.value.cases() {
            let name = self.name_of(key_case);
            let text = name.map(|name| self.texts.get(name).clone());
            let is_index = text.as_ref().is_some_and(|text| text.parse::<usize>().is_ok());
            for case in receiver.cases() {
                match case {
                    _ if !self.spend(1) => return,
                    Case::Object(id) if self.objects[id].class == Class::Array && is_index => {
                        self.add_elements(id, value)
                    }
                    Case::Object(id) if text.as_deref() == Some("__proto__") => {
                        self.set_field(id, None, &Value::unknown())
                    }
                    Case::Object(id) => {
                        self.shuffle(id);
                        self.set_field(id, name, value);
                        if self.is_hook(name, &key.value, value) {
                            self.escape(&case.into());
                        }
                    }
                    Case::Unknown | Case::Function(_) | Case::Namespace(_) | Case::Tool(_) | Case::Builtin(_) => {
                        self.escape(value);
                        if key_case != Case::Number {
                            self.write_unknown(name);
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    /// The write of `+=` or `++`, which needs the field to be there and so widens no shape.
    pub(crate) fn update(&mut self, receiver: &Value, key: &Key, value: &Value) {
        let name = key.name().filter(|_| key.literal);
        let having =
            receiver.cases().filter(|&case| name.is_none_or(|name| self.member(case, name).is_some())).collect();
        self.write(&having, key, value);
    }

    /// The outcomes of `key in value`.
    pub(crate) fn has_key(&mut self, value: &Value, key: &Value) -> Value {
        let Some(Case::StringIs(name)) = key.single() else { return Value::boolean() };
        value.cases().fold(Value::NONE, |outcomes, case| {
            let is_plain = matches!(case, Case::Object(id) if self.objects[id].class == Class::Plain);
            outcomes.or(&match self.member(case, name) {
                Some(field) => Value::truth(true, !is_plain || field.has(Case::Undefined) || field.has(Case::Unknown)),
                None => {
                    self.probe(name);
                    Case::Bool(false).into()
                }
            })
        })
    }

    /// What iterating gives. `None` if no case of the value can be iterated.
    pub(crate) fn elements(&mut self, value: &Value, span: Span) -> Option<Value> {
        let (mut elements, mut iterable) = (Value::NONE, value.cases().all(Case::is_nullish));
        for case in value.cases() {
            let more = match case {
                Case::Object(id) => match &self.objects[id] {
                    map if map.class == Class::Map => self.tuple(span, 9, &[map.keys.clone(), map.rest.clone()]),
                    list if matches!(list.class, Class::Array | Class::Set | Class::Iterator) => list.rest.clone(),
                    stream if stream.class == Class::Plain && stream.keys != Value::NONE => stream.keys.clone(),
                    own if own.escaped && own.source.is_none() && own.class == Class::Plain => Value::unknown(),
                    _ => continue,
                },
                _ if case.is_string() => Case::String.into(),
                _ if case.is_opaque() => Value::unknown(),
                _ => continue,
            };
            self.spend(more.len());
            elements.join(&more);
            iterable = true;
        }
        iterable.then_some(elements)
    }

    pub(crate) fn iterate(&mut self, value: &Value, span: Span) -> Value {
        self.elements(value, span).unwrap_or_else(|| {
            self.report_not_iterable(value, span);
            Value::unknown()
        })
    }
}
