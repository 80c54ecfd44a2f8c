//! What stands before an object's entries: its class, and the text of a function, an error, a date or a pattern.

use super::printer::{Printer, find, text_of};
use crate::builtins::error::frame_lines;
use crate::builtins::regexp::Pattern;
use crate::heap::{Attrs, Class, Key, Kind, Obj, Value, name, proto, symbol};
use crate::ir::Role;
use crate::vm::{Vm, Walk};

pub(super) struct Heading {
    /// Such as `[Function: f]`. Most objects have none.
    pub base: String,
    /// Such as `Map(2) {`.
    pub open: String,
    /// What stands for the object where it is too deep to show, such as `[Array]`.
    pub name: String,
}

impl Heading {
    /// The text of an object that has no entries.
    pub fn alone(self, printer: &mut Printer) -> String {
        let close = if self.open.ends_with('[') { "]" } else { "}" };
        if self.base.is_empty() { printer.counted(self.open + close) } else { printer.indented(&self.base) }
    }
}

/// An object's constructor, unless it has no prototype, and its `Symbol.toStringTag` where that says more.
struct Identity {
    class: Option<String>,
    tag: String,
}

impl Identity {
    /// Such as `Stack(2) [Tagged]`. `kind` stands in for the class of an object that has no prototype.
    fn label(&self, kind: &str, size: &str) -> String {
        match &self.class {
            Some(class) => format!("{class}{size}{}", self.tag_unless(class)),
            None => format!("[{kind}{size}: null prototype]{}", self.tag_unless(kind)),
        }
    }

    fn tag_unless(&self, same: &str) -> String {
        if self.tag.is_empty() || self.tag == same { String::new() } else { format!(" [{}]", self.tag) }
    }

    /// The tag, as it follows a function or a wrapped primitive.
    fn suffix(&self) -> String {
        self.tag_unless(self.class.as_deref().unwrap_or_default())
    }

    /// The label and a space, or nothing if it only says `usual`.
    fn prefix_unless(&self, usual: &str, size: &str) -> String {
        if self.label(usual, "") == usual { String::new() } else { self.label(usual, size) + " " }
    }
}

/// The name of the nearest constructor that the object is an instance of. `None` if it has no prototype.
pub(in crate::builtins) fn class_name(vm: &mut Vm, object: Obj) -> Option<String> {
    vm.furnish(object.value());
    let mut holder = vm.heap.prototype(object);
    holder.as_object()?;
    while let Some((prototype, constructor)) = find(vm, holder, name::CONSTRUCTOR) {
        let mut own = |key| find(vm, constructor, key).map_or(Value::UNDEFINED, |(_, value)| value);
        let (instances, title) = (own(name::PROTOTYPE), own(name::NAME));
        // Built-in iterators are shown as plain objects with a tag.
        if prototype != proto::ITERATOR
            && vm.heap.is_callable(constructor)
            && inherits(vm, object, instances)
            && let Some(title) = text_of(vm, title).filter(|title| !title.is_empty())
        {
            return Some(title);
        }
        holder = vm.heap.prototype(prototype);
    }
    Some("Object <[Object: null prototype] {}>".into())
}

fn inherits(vm: &mut Vm, object: Obj, prototype: Value) -> bool {
    let heap = &vm.heap;
    let mut chain = std::iter::successors(heap.prototype(object).as_object(), |&link| heap.prototype(link).as_object());
    let mut steps = 0;
    let found = chain.any(|link| {
        steps += 4;
        link.value() == prototype
    });
    vm.heap.spend(steps);
    found
}

impl Printer<'_, '_> {
    /// Also adds the keys that this kind of object always shows, and drops those that its heading repeats.
    pub fn heading(&mut self, object: Obj, keys: &mut Vec<(Key, Attrs)>) -> Heading {
        let value = object.value();
        let tag = self.read(value, symbol::TO_STRING_TAG);
        let is_listed = keys.iter().any(|&(key, _)| key == symbol::TO_STRING_TAG);
        let tag = tag.as_string().filter(|_| !is_listed).and_then(|_| text_of(self.vm, tag)).unwrap_or_default();
        let identity = Identity { class: class_name(self.vm, object), tag };
        let kind = self.kind_name(value);
        let label = identity.label(kind, "");
        let name = if identity.class.is_some() { format!("[{label}]") } else { label.clone() };
        let is_error =
            matches!(self.vm.heap.kind(value), Kind::Error(_)) || inherits(self.vm, object, proto::ERROR.value());
        let base = match *self.vm.heap.kind(value) {
            _ if self.vm.heap.is_callable(value) => self.function(object, &identity),
            Kind::Date(time) => {
                let text = planscript_intl::iso_string(time).unwrap_or_else(|| "Invalid Date".into());
                identity.prefix_unless(kind, "") + &text
            }
            _ if let Some(pattern) = Pattern::of(&self.vm.heap, value) => {
                let source = pattern.escaped_source(&self.vm.heap);
                let base = format!("{}/{}/{}", identity.prefix_unless(kind, ""), source.text(), pattern.flags);
                return Heading { name: base.clone(), base, open: "{".into() };
            }
            Kind::Boxed(inner) if !object.is_built_in() => {
                let class = identity.class.as_deref().unwrap_or("null prototype");
                let class = if class == kind { String::new() } else { format!(" ({class})") };
                format!("[{kind}{class}: {}]{}", self.primitive(inner), identity.suffix())
            }
            _ if is_error => self.error(object, &label, keys),
            _ => return Heading { base: String::new(), open: self.opening(object, &identity, kind), name },
        };
        Heading { base, open: "{".into(), name }
    }

    /// The built-in class of an object, whatever its prototype.
    fn kind_name(&self, value: Value) -> &'static str {
        match self.vm.heap.kind(value) {
            Kind::Array(_) | Kind::SparseArray { .. } => "Array",
            Kind::Table(Class::Map, _) => "Map",
            Kind::Table(Class::Set, _) => "Set",
            Kind::Table(Class::WeakMap, _) => "WeakMap",
            Kind::Table(Class::WeakSet, _) => "WeakSet",
            Kind::Record(Class::RegExp, _) => "RegExp",
            Kind::Date(_) => "Date",
            Kind::Error(_) => "Error",
            Kind::Promise(_) => "Promise",
            &Kind::Boxed(inner) => {
                let prototype = self.vm.heap.first_holder(inner);
                proto::ALL.iter().find(|known| Some(known.0) == prototype).map_or("Object", |known| known.1)
            }
            _ => "Object",
        }
    }

    fn opening(&mut self, object: Obj, identity: &Identity, kind: &str) -> String {
        match self.vm.heap.kind(object.value()) {
            Kind::Array(_) | Kind::SparseArray { .. } => {
                identity.prefix_unless(kind, &format!("({})", self.array_length(object))) + "["
            }
            Kind::Table(Class::Map | Class::Set, table) => identity.label(kind, &format!("({})", table.len())) + " {",
            Kind::Record(class @ (Class::MapIterator | Class::SetIterator), fields) => {
                let collection = if *class == Class::MapIterator { "Map" } else { "Set" };
                let gives_pairs = fields.get(2) == Some(&(Walk::Entries as u32).into());
                format!("[{collection} {}] {{", if gives_pairs { "Entries" } else { "Iterator" })
            }
            Kind::Record(Class::Arguments, _) => "[Arguments] {".into(),
            _ => identity.prefix_unless("Object", "") + "{",
        }
    }

    fn function(&mut self, object: Obj, identity: &Identity) -> String {
        let code = match self.vm.heap.object(object).kind {
            Kind::Closure { code, .. } if !object.is_built_in() => self.vm.program.function(code),
            _ => None,
        };
        let title = self.read_text(object.value(), name::NAME).filter(|title| !title.is_empty());
        let (class, tag) = (identity.class.as_deref(), identity.suffix());
        if code.is_some_and(|code| matches!(code.role, Role::BaseConstructor | Role::DerivedConstructor)) {
            let parent = self.read_text(self.vm.heap.prototype(object), name::NAME).filter(|parent| !parent.is_empty());
            let parent = parent.or(class.is_none().then(|| "[null prototype]".into()));
            let parent = parent.map(|parent| format!(" extends {parent}")).unwrap_or_default();
            return format!("[class {}{tag}{parent}]", title.as_deref().unwrap_or("(anonymous)"));
        }
        let kind = match code.map(|code| (code.is_async, code.is_generator)) {
            Some((true, true)) => "AsyncGeneratorFunction",
            Some((true, false)) => "AsyncFunction",
            Some((false, true)) => "GeneratorFunction",
            _ => "Function",
        };
        let title = title.map_or_else(|| " (anonymous)".into(), |title| format!(": {title}"));
        match class {
            None => format!("[{kind} (null prototype){title}]{tag}"),
            Some(class) if class == kind => format!("[{kind}{title}]{tag}"),
            Some(class) => format!("[{kind}{title}] {class}{tag}"),
        }
    }

    fn error(&mut self, error: Obj, label: &str, keys: &mut Vec<(Key, Attrs)>) -> String {
        let value = error.value();
        let title = self.read_text(value, name::NAME).unwrap_or_else(|| "Error".into());
        let message = self.read_text(value, name::MESSAGE).unwrap_or_default();
        let is_usual = find(self.vm, value, name::STACK).is_none_or(|(holder, _)| holder == proto::ERROR);
        let given = (!is_usual).then(|| self.read_text(value, name::STACK)).flatten().filter(|stack| !stack.is_empty());
        let mut stack = given.unwrap_or_else(|| {
            let frames = match self.vm.heap.kind(value) {
                Kind::Error(sites) if is_usual => frame_lines(self.vm, sites),
                _ => String::new(),
            };
            format!("{title}{}{message}{frames}", if title.is_empty() || message.is_empty() { "" } else { ": " })
        });
        keys.retain(|&(key, _)| match key {
            _ if self.options.hidden => true,
            name::NAME => !stack.contains(&title),
            name::MESSAGE => !stack.contains(&message),
            _ => key != name::STACK,
        });
        let errors = self.vm.heap.key("errors");
        let list = self.read(value, errors);
        for (key, shown) in
            [(name::CAUSE, find(self.vm, value, name::CAUSE).is_some()), (errors, self.vm.heap.is_array(list))]
        {
            if shown && keys.iter().all(|listed| listed.0 != key) {
                keys.push((key, self.vm.heap.own(error, key).map_or(Attrs::ALL, |property| property.attrs)));
            }
        }
        // A subclass that did not set `name` still shows under its own.
        if title.ends_with("Error")
            && let Some(rest) =
                stack.strip_prefix(&title).filter(|rest| rest.is_empty() || rest.starts_with([':', '\n']))
        {
            stack = if label.contains(&title) { format!("{label}{rest}") } else { format!("{label} [{title}]{rest}") };
        }
        let after_message = stack.split_once(&message).map_or(&*stack, |(_, after)| after);
        if after_message.contains("\n    at") { stack } else { format!("[{stack}]") }
    }
}
