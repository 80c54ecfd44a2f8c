//! How the modules of [`crate::builtins`] describe what they define.

use std::sync::OnceLock;

use super::{Module, Native, Realm};
use crate::heap::{Attrs, Captures, Fixed, Key, Kind, Obj, ShapeId, Value, name, proto, symbol};
use crate::ir::CodeId;
use crate::vm::NativeFn;

pub(crate) struct Builder(Realm);

/// An object that is being given its properties. A name such as `"[Symbol.iterator]"` stands for that symbol.
pub(crate) struct Target<'a> {
    builder: &'a mut Builder,
    pub object: Obj,
}

impl Builder {
    pub(super) fn new() -> Self {
        let mut fixed = Fixed::new();
        fixed.set_prototype(proto::OBJECT, Value::NULL);
        let global = fixed.add(ShapeId::OBJECT, Vec::new(), Kind::Plain);
        let [call_tool, reaction_job, thenable_job] = [Value::UNDEFINED; 3];
        let (natives, modules, hidden) = (Vec::with_capacity(512), Vec::new(), Default::default());
        Self(Realm { fixed, global, natives, modules, hidden, call_tool, reaction_job, thenable_job })
    }

    pub(super) fn finish(self) -> Realm {
        let [call_tool, reaction_job, thenable_job] =
            ["$callTool", "$reactionJob", "$thenableJob"].map(|name| self.0.hidden(name).unwrap_or_default());
        Realm { call_tool, reaction_job, thenable_job, ..self.0 }
    }

    /// An object that exists already, such as one of [`proto`].
    pub fn on(&mut self, object: Obj) -> Target<'_> {
        Target { builder: self, object }
    }

    pub fn global(&mut self) -> Target<'_> {
        self.on(self.0.global)
    }

    /// A new empty object that nothing refers to yet.
    pub fn object(&mut self) -> Target<'_> {
        let object = self.0.fixed.add(ShapeId::OBJECT, Vec::new(), Kind::Plain);
        self.on(object)
    }

    /// A new global object, such as `Math`.
    pub fn namespace(&mut self, name: &'static str) -> Target<'_> {
        let object = self.object().object;
        self.global().value(name, object, Attrs::HIDDEN);
        self.on(object)
    }

    /// The global constructor for `prototype`. For one of [`proto`], it is [`proto::constructor_of`] that.
    pub fn constructor(&mut self, name: &'static str, length: u32, function: NativeFn, prototype: Obj) -> Target<'_> {
        let constructor = self.local_constructor(name, length, function, prototype).object;
        self.global().value(name, constructor, Attrs::HIDDEN);
        self.on(constructor)
    }

    /// Like [`Builder::constructor`], without making it a global.
    pub fn local_constructor(
        &mut self,
        name: &'static str,
        length: u32,
        function: NativeFn,
        prototype: Obj,
    ) -> Target<'_> {
        let kind = self.native(name, function, true);
        let mut constructor = self.function(name, length, kind);
        if proto::ALL.iter().any(|&(known, _)| known == prototype) {
            let made = std::mem::take(self.0.fixed.object_mut(constructor));
            constructor = proto::constructor_of(prototype);
            *self.0.fixed.object_mut(constructor) = made;
        }
        self.0.fixed.define(constructor, name::PROTOTYPE, prototype.value(), Attrs::NONE);
        self.0.fixed.define(prototype, name::CONSTRUCTOR, constructor.value(), Attrs::HIDDEN);
        self.on(constructor)
    }

    /// A native function that only library scripts and lowered code can name. Its name starts with `$`.
    pub fn intrinsic(&mut self, name: &'static str, function: NativeFn) -> &mut Self {
        let kind = self.native(name, function, false);
        let function = self.function("", 0, kind);
        self.hide(name, function.value())
    }

    /// Lets library scripts name any built-in value.
    pub fn hide(&mut self, name: &'static str, value: Value) -> &mut Self {
        let earlier = self.0.hidden.insert(name, value);
        debug_assert!(earlier.is_none(), "{name} is defined twice");
        self
    }

    /// Adds a script that holds only function declarations, each at the start of a line. All library scripts share
    /// one scope, with the globals and the intrinsics in it.
    pub fn library(&mut self, source: &'static str) -> &mut Self {
        let heads =
            source.lines().filter_map(|line| line.strip_prefix("async ").unwrap_or(line).strip_prefix("function"));
        for (index, head) in heads.enumerate() {
            let name = head.trim_start_matches(['*', ' ']).split('(').next().unwrap_or_default();
            let code = CodeId::in_library(self.0.modules.len(), index);
            let function = self.function("", 0, Kind::Closure { code, captures: Captures::NONE });
            self.hide(name, function.value());
        }
        self.0.modules.push(Module { source, functions: OnceLock::new() });
        self
    }

    fn native(&mut self, name: &'static str, function: NativeFn, constructs: bool) -> Kind {
        self.0.natives.push(Native { function, name, constructs });
        Kind::Native(self.0.natives.len() as u32 - 1)
    }

    fn function(&mut self, name: &str, length: u32, kind: Kind) -> Obj {
        let name = self.0.fixed.key(name).value();
        self.0.fixed.add(ShapeId::NATIVE_FUNCTION, vec![length.into(), name], kind)
    }

    fn key(&mut self, name: &str) -> Key {
        let known = name.strip_prefix("[Symbol.").and_then(|name| name.strip_suffix(']'));
        let symbol = known.and_then(|name| symbol::ALL.iter().find(|(_, text)| *text == name));
        symbol.map_or_else(|| self.0.fixed.key(name), |&(key, _)| key)
    }
}

impl Target<'_> {
    pub fn value(&mut self, name: &str, value: impl Into<Value>, attrs: Attrs) -> &mut Self {
        let key = self.builder.key(name);
        self.builder.0.fixed.define(self.object, key, value.into(), attrs);
        self
    }

    /// A property whose value is this ASCII text.
    pub fn text(&mut self, name: &str, text: &str, attrs: Attrs) -> &mut Self {
        let text = self.builder.0.fixed.key(text);
        self.value(name, text, attrs)
    }

    /// Sets `Symbol.toStringTag`.
    pub fn tag(&mut self, tag: &str) -> &mut Self {
        self.text("[Symbol.toStringTag]", tag, Attrs::CONFIGURABLE)
    }

    pub fn method(&mut self, name: &'static str, length: u32, function: NativeFn) -> &mut Self {
        self.method_with(name, length, function, Attrs::HIDDEN)
    }

    pub fn method_with(&mut self, name: &'static str, length: u32, function: NativeFn, attrs: Attrs) -> &mut Self {
        let kind = self.builder.native(name, function, false);
        let function = self.builder.function(name, length, kind);
        self.value(name, function, attrs)
    }

    /// The value of a property that the object has been given.
    pub fn member(&self, name: &str) -> Value {
        self.builder.0.fixed.own_member(self.object, name).unwrap_or_default()
    }

    /// A method that is the function `script` of a library that has been added.
    pub fn script(&mut self, name: &str, length: u32, script: &str) -> &mut Self {
        let function = self.builder.0.hidden(script).and_then(Value::as_object);
        debug_assert!(function.is_some(), "no library function is named {script}");
        let kind = function.map(|function| self.builder.0.fixed.object(function).kind.clone()).unwrap_or_default();
        let function = self.builder.function(name, length, kind);
        self.value(name, function, Attrs::HIDDEN)
    }

    /// Another name for a method that the object has.
    pub fn alias(&mut self, name: &str, method: &str) -> &mut Self {
        self.value(name, self.member(method), Attrs::HIDDEN)
    }

    pub fn getter(&mut self, name: &'static str, get: NativeFn) -> &mut Self {
        self.accessor(name, get, None)
    }

    pub fn accessor(&mut self, name: &'static str, get: NativeFn, set: Option<NativeFn>) -> &mut Self {
        let mut make = |prefix: &str, length, function| {
            let kind = self.builder.native(name, function, false);
            self.builder.function(&[prefix, name].concat(), length, kind).value()
        };
        let kind =
            Kind::Accessor { get: make("get ", 0, get), set: set.map(|set| make("set ", 1, set)).unwrap_or_default() };
        let pair = self.builder.0.fixed.add(ShapeId::OBJECT, Vec::new(), kind);
        self.value(name, Value::accessor(pair), Attrs::CONFIGURABLE)
    }

    pub fn inherit(&mut self, prototype: Obj) -> &mut Self {
        self.builder.0.fixed.set_prototype(self.object, prototype.value());
        self
    }

    /// Gives the object inner state, as `Array.prototype` is an array.
    pub fn kind(&mut self, kind: Kind) -> &mut Self {
        self.builder.0.fixed.object_mut(self.object).kind = kind;
        self
    }

    /// Makes the object itself a function.
    pub fn callable(&mut self, function: NativeFn) -> &mut Self {
        let kind = self.builder.native("", function, false);
        self.kind(kind)
    }
}
