//! Tools and their namespaces as values, and which of them a plan can call.

use std::collections::BTreeSet;
use std::rc::Rc;

use planscript_tools::{Catalog, Lookup, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use swc_common::Span;

use super::calls::Arguments;
use super::flow::{Flow, deeper};
use super::heap::Class;
use super::value::{Case, Text, Value};

pub(crate) struct Tools<'a> {
    catalog: &'a Catalog,
    /// The namespaces met so far, each with its dotted name. The first is the root.
    spaces: Vec<(&'a Lookup, String)>,
    ids: FxHashMap<*const Lookup, usize>,
    results: FxHashMap<(Span, usize), Value>,
    /// The tools that the plan gets hold of, whether or not we see them called.
    used: BTreeSet<usize>,
    pub(crate) any_tool_escaped: bool,
    pub(crate) escaped: BTreeSet<usize>,
    /// What is read from unknown values, and so perhaps from a namespace that escaped.
    names_read: FxHashSet<Text>,
    any_name_read: bool,
}

impl<'a> Tools<'a> {
    pub(crate) fn new(catalog: &'a Catalog) -> Self {
        let (ids, results, used, escaped, names_read) = Default::default();
        let spaces = vec![(catalog.root(), String::new())];
        Self { catalog, spaces, ids, results, used, escaped, names_read, any_name_read: false, any_tool_escaped: false }
    }

    pub(crate) fn root(&mut self, name: &str) -> Option<Value> {
        self.member(0, name)
    }

    pub(crate) fn escape_root(&mut self) {
        self.escaped.insert(0);
    }

    pub(crate) fn member(&mut self, space: usize, name: &str) -> Option<Value> {
        let member = self.spaces[space].0.get(name)?;
        self.used.extend(member.tool());
        let mut value: Value = member.tool().map(Case::Tool).into_iter().collect();
        if member.members().next().is_some() {
            let id = *self.ids.entry(member).or_insert(self.spaces.len());
            if id == self.spaces.len() {
                self.spaces.push((member, self.qualified(space, name)));
            }
            value.add(Case::Namespace(id));
        }
        Some(value)
    }

    /// Code that is not reached has no values, and the list of effects must not rest on a schema being true.
    pub(crate) fn assume_used(&mut self, name: &str) {
        (1..self.spaces.len()).for_each(|space| _ = self.member(space, name));
    }

    pub(crate) fn has_escaped(&self) -> bool {
        self.any_tool_escaped || !self.escaped.is_empty()
    }

    pub(crate) fn members(&mut self, space: usize) -> Value {
        self.spaces[space]
            .0
            .members()
            .fold(Value::NONE, |all, (name, _)| all.or(&self.member(space, &name).unwrap_or_default()))
    }

    pub(crate) fn qualified(&self, space: usize, name: &str) -> String {
        if space == 0 { name.to_owned() } else { format!("{}.{name}", self.spaces[space].1) }
    }

    pub(crate) fn space_name(&self, space: usize) -> &str {
        &self.spaces[space].1
    }

    /// The members that a model is told of.
    pub(crate) fn member_names(&self, space: usize) -> Vec<String> {
        let is_hidden =
            |member: &Lookup| member.tool().and_then(|tool| self.catalog.get(tool)).is_some_and(|spec| spec.hidden);
        self.spaces[space].0.members().filter(|(_, member)| !is_hidden(member)).map(|(name, _)| name).collect()
    }

    /// The full name of a tool that is called `name` in some namespace.
    pub(crate) fn elsewhere(&self, name: &str) -> Option<String> {
        let spec =
            self.catalog.iter().find(|spec| !spec.hidden && spec.path.last().is_some_and(|last| last == name))?;
        Some(spec.path.iter().map(|part| planscript_tools::alias(part)).collect::<Vec<_>>().join("."))
    }

    /// For a plan that we could not follow to the end.
    pub(crate) fn assume_all_used(&mut self) {
        self.escaped.extend(1..self.spaces.len());
        self.any_name_read = true;
    }
}

impl<'a> Flow<'a> {
    pub(crate) fn read_unknown(&mut self, name: Option<Text>) {
        match name {
            Some(name) => _ = self.tools.names_read.insert(name),
            None => self.tools.any_name_read = true,
        }
    }

    /// Every tool that the plan can call, in the catalog's order.
    pub(crate) fn reachable_tools(&self) -> Vec<usize> {
        let tools = &self.tools;
        let mut reachable = tools.used.clone();
        let mut pending: Vec<&Lookup> = tools.escaped.iter().map(|&space| tools.spaces[space].0).collect();
        while let Some(place) = pending.pop() {
            reachable.extend(place.tool());
            if tools.any_name_read {
                pending.extend(place.members().map(|(_, member)| member));
            } else {
                pending.extend(tools.names_read.iter().filter_map(|&name| place.get(self.texts.get(name))));
            }
        }
        reachable.into_iter().collect()
    }

    pub(crate) fn call_tool(&mut self, tool: usize, arguments: &Arguments<'a>, is_certain: bool) -> Value {
        let catalog = self.tools.catalog;
        let (Some(spec), Some(signature)) = (catalog.get(tool), catalog.signature(tool)) else {
            return Value::unknown();
        };
        self.makes_effect |= !spec.marks.read_only;
        if is_certain {
            self.check_arguments(spec, signature, arguments);
        }
        if spec.script.is_some() {
            self.call_unknown(arguments);
        }
        self.tools.results.get(&(arguments.span, tool)).cloned().unwrap_or_else(|| {
            let result = self.instantiate(&signature.output, &format!("the result of `{}`", spec.name()).into());
            self.tools.results.insert((arguments.span, tool), result.clone());
            result
        })
    }

    /// Makes objects for a type. Each call has its own, so that a write widens only the result that it is made to.
    pub(crate) fn instantiate(&mut self, ty: &'a Type, source: &Rc<str>) -> Value {
        self.instance(ty, source, &mut FxHashMap::default())
    }

    fn instance(&mut self, ty: &'a Type, source: &Rc<str>, made: &mut Made<'a>) -> Value {
        if !self.spend(1) {
            return Value::unknown();
        }
        deeper(|| match ty {
            Type::Unknown => Value::unknown(),
            Type::Never => Value::NONE,
            Type::Null => Case::Null.into(),
            Type::Boolean => Value::boolean(),
            Type::Number | Type::Integer => Case::Number.into(),
            Type::String => Case::String.into(),
            Type::Literal(literal) => match &**literal {
                serde_json::Value::String(text) => Case::Member(self.texts.intern(text)).into(),
                serde_json::Value::Number(_) => Case::Number.into(),
                _ => Value::boolean(),
            },
            Type::Union(members) => {
                members.iter().fold(Value::NONE, |all, ty| all.or(&self.instance(ty, source, made)))
            }
            Type::Named(named) if let Some(known) = made.get(&named.id()) => known.clone(),
            Type::Named(named) => {
                // The objects exist before their contents, which may refer back to them.
                let source = format!("`{}`", named.name()).into();
                let variants = ty.variants();
                let cases: Vec<_> = variants.iter().map(|variant| self.shell(variant, &source, made)).collect();
                let value = cases.iter().fold(Value::NONE, Value::or);
                made.insert(named.id(), value.clone());
                variants.iter().zip(&cases).for_each(|(variant, shell)| self.fill(shell, variant, &source, made));
                value
            }
            Type::Date | Type::Array(_) | Type::Tuple(_) | Type::Object(_) => {
                let shell = self.shell(ty, source, made);
                self.fill(&shell, ty, source, made);
                shell
            }
        })
    }

    fn shell(&mut self, ty: &'a Type, source: &Rc<str>, made: &mut Made<'a>) -> Value {
        let id = match ty {
            Type::Date => self.allocate(Class::Date),
            Type::Array(_) | Type::Tuple(_) => self.allocate(Class::Array),
            Type::Object(_) => self.allocate(Class::Plain),
            _ => return self.instance(ty, source, made),
        };
        self.objects[id].source = Some(source.clone());
        Case::Object(id).into()
    }

    fn fill(&mut self, shell: &Value, ty: &'a Type, source: &Rc<str>, made: &mut Made<'a>) {
        let Some(Case::Object(id)) = shell.single() else { return };
        let within = |part: &str, ty: &Type| match ty {
            Type::Array(_) | Type::Tuple(_) | Type::Object(_) | Type::Union(_) => format!("{part} {source}").into(),
            _ => source.clone(),
        };
        match ty {
            Type::Array(item) => self.objects[id].rest = self.instance(item, &within("an item of", item), made),
            Type::Tuple(items) => {
                let items: Vec<_> =
                    items.iter().map(|item| self.instance(item, &within("an item of", item), made)).collect();
                self.objects[id].rest = items.iter().fold(Value::NONE, Value::or);
                self.objects[id].items = Some(items);
            }
            Type::Object(object) => {
                for (name, field) in &object.fields {
                    let is_plain = matches!(field.ty, Type::String | Type::Number | Type::Integer | Type::Named(_));
                    let source = if is_plain { source.clone() } else { within(&format!("`{name}` in"), &field.ty) };
                    let value = self.instance(&field.ty, &source, made);
                    let value = if field.required { value } else { value.with(Case::Undefined) };
                    self.objects[id].fields.insert(self.texts.intern(name), value);
                }
                if let Some(item) = &object.yields {
                    self.objects[id].keys = self.instance(item, &within("an item of", item), made);
                }
                if let Some(rest) = &object.rest {
                    self.objects[id].rest = self.instance(rest, &within("a value in", rest), made);
                }
            }
            _ => {}
        }
    }
}

/// The value of each named type within one instance.
type Made<'a> = FxHashMap<(usize, &'a str), Value>;
