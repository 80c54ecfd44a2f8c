//! Builds arrays and objects from literals and by spreading.

use std::rc::Rc;

use swc_common::Spanned;
use swc_ecma_ast::*;

use super::flow::Flow;
use super::heap::{Class, Fields, Site};
use super::value::{Case, Text, Value};

/// Methods that the language calls where we do not look for a call.
const HOOKS: [&str; 4] = ["toString", "valueOf", "toJSON", "then"];

/// A plain object in the making.
#[derive(Default)]
pub(crate) struct Draft {
    pub(crate) fields: Fields,
    pub(crate) rest: Value,
    source: Option<Rc<str>>,
    /// It has accessors, hooks or a prototype.
    exotic: bool,
}

impl Draft {
    fn set_any(&mut self, value: &Value) {
        self.fields.values_mut().for_each(|field| _ = field.join(value));
        self.rest.join(value);
        self.rest.add(Case::Undefined);
    }

    fn overlay(&mut self, top: Self) {
        if !top.rest.is_empty() {
            let below = self.fields.iter_mut().filter(|(name, _)| !top.fields.contains_key(*name));
            below.for_each(|(_, field)| _ = field.join(&top.rest));
        }
        for (name, mut value) in top.fields {
            if value.has(Case::Undefined) {
                value.join(self.fields.get(&name).unwrap_or(&self.rest));
            }
            self.fields.insert(name, value);
        }
        self.rest.join(&top.rest);
        self.source = self.source.take().or(top.source);
    }
}

impl<'a> Flow<'a> {
    pub(crate) fn array_literal(&mut self, array: &'a ArrayLit) -> Value {
        let mut items = Vec::with_capacity(array.elems.len());
        for element in &array.elems {
            items.push(element.as_ref().map_or_else(|| Case::Undefined.into(), |element| self.element(element)));
        }
        if items.is_empty() || array.elems.iter().flatten().any(|element| element.spread.is_some()) {
            self.array(array.span, &items.iter().fold(Value::NONE, Value::or))
        } else {
            self.tuple(array.span, 0, &items)
        }
    }

    /// The value of an element or argument, or all that it spreads into.
    pub(crate) fn element(&mut self, element: &'a ExprOrSpread) -> Value {
        let value = self.expr(&element.expr);
        if element.spread.is_some() { self.iterate(&value, element.expr.span()) } else { value }
    }

    pub(crate) fn object_literal(&mut self, object: &'a ObjectLit) -> Value {
        let (mut draft, mut complete) = (Draft::default(), true);
        for entry in &object.props {
            if !self.has_budget() {
                return Value::NONE;
            }
            let property = match entry {
                PropOrSpread::Spread(spread) => {
                    let value = self.expr(&spread.expr);
                    self.check_awaited(&value, spread.expr.span());
                    complete &= !value.is_empty();
                    self.spend(draft.fields.len() / 4);
                    draft.overlay(self.spread(&value));
                    continue;
                }
                PropOrSpread::Prop(property) => &**property,
            };
            let (key, value) = match property {
                Prop::Shorthand(name) => (self.named(&name.sym, name.span), self.load(name)),
                Prop::KeyValue(pair) => (self.property_key(&pair.key), self.expr(&pair.value)),
                Prop::Method(method) => (self.property_key(&method.key), self.function(&method.function)),
                Prop::Getter(GetterProp { key, function, .. }) | Prop::Setter(SetterProp { key, function, .. }) => {
                    let accessor = self.function(function);
                    self.escape(&accessor);
                    draft.exotic = true;
                    (self.property_key(key), Value::unknown())
                }
                Prop::Assign(_) => continue,
            };
            complete &= !key.value.is_empty();
            draft.exotic |= self.is_hook(key.name(), &key.value, &value);
            match key.name() {
                Some(name) if &**self.texts.get(name) == "__proto__" => {
                    self.escape(&value);
                    draft.set_any(&Value::unknown());
                }
                Some(name) => _ = draft.fields.insert(name, value),
                None => draft.set_any(&value),
            }
            self.spend(if key.name().is_none() { draft.fields.len() } else { 1 });
        }
        if complete { self.finish((object.span, Class::Plain, 0), draft) } else { Value::NONE }
    }

    /// Whether storing `value` under this key may give an object behaviour of its own. A symbol is an unknown key.
    pub(crate) fn is_hook(&self, name: Option<Text>, key: &Value, value: &Value) -> bool {
        match name {
            Some(name) => {
                HOOKS.contains(&&**self.texts.get(name))
                    && value.any(|case| matches!(case, Case::Function(_) | Case::Unknown))
            }
            None => key.any(Case::is_opaque) && value.any(|case| matches!(case, Case::Function(_))),
        }
    }

    pub(crate) fn finish(&mut self, site: Site, draft: Draft) -> Value {
        let id = self.record(site, &draft.fields, &draft.rest);
        if self.objects[id].source.is_none() {
            self.objects[id].source = draft.source;
        }
        let object = Case::Object(id).into();
        if draft.exotic {
            self.escape(&object);
        }
        object
    }

    /// The own fields that `{ ...value }` copies.
    pub(crate) fn spread(&mut self, value: &Value) -> Draft {
        let mut copy = Draft::default();
        let mut having = rustc_hash::FxHashMap::<Text, usize>::default();
        for case in value.cases() {
            match case {
                _ if !self.has_budget() => break,
                Case::Object(id) if self.objects[id].class == Class::Plain => {
                    for index in 0..self.objects[id].fields.len() {
                        let Some((&name, _)) = self.objects[id].fields.get_index(index) else { break };
                        let field = self.own_field(id, name).unwrap_or_default();
                        self.spend(4 + field.len());
                        copy.fields.entry(name).or_default().join(&field);
                        *having.entry(name).or_default() += 1;
                    }
                    let object = &self.objects[id];
                    copy.rest.join(&object.rest);
                    copy.source = copy.source.or_else(|| object.source.clone());
                    if object.escaped && (self.any_name_written || !self.written_names.is_empty()) {
                        copy.rest.add(Case::Unknown);
                    }
                }
                Case::Object(_) | Case::Function(_) | Case::Namespace(_) | Case::Unknown | Case::Builtin(_) => {
                    self.escape(&case.into());
                    self.read_unknown(None);
                    copy.rest.add(Case::Unknown);
                }
                _ => {}
            }
        }
        for (_, field) in copy.fields.iter_mut().filter(|(name, _)| having.get(name) != Some(&value.len())) {
            field.join(&copy.rest);
            field.add(Case::Undefined);
        }
        copy
    }

    /// Instances are unknown values, so a class only has its code checked.
    pub(crate) fn class(&mut self, class: &'a swc_ecma_ast::Class) {
        let mut members = class.super_class.as_ref().map_or(Value::NONE, |parent| self.expr(parent));
        for member in &class.body {
            let (key, value) = match member {
                ClassMember::Constructor(constructor) => (None, self.constructor(constructor)),
                ClassMember::Method(method) => (Some(&method.key), self.function(&method.function)),
                ClassMember::PrivateMethod(method) => (None, self.function(&method.function)),
                ClassMember::ClassProp(ClassProp { key, value: Some(value), .. }) => (Some(key), self.expr(value)),
                ClassMember::PrivateProp(PrivateProp { value: Some(value), .. }) => (None, self.expr(value)),
                ClassMember::StaticBlock(block) => {
                    self.when(true, |this| this.block(&block.body.stmts));
                    continue;
                }
                _ => continue,
            };
            key.into_iter().for_each(|key| _ = self.property_key(key));
            members.join(&value);
        }
        self.escape(&members);
    }
}
