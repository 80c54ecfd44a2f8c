//! The built-ins as static tables, made once in a process.

mod builder;

use std::sync::{Arc, LazyLock, OnceLock};

use rustc_hash::FxHashMap;

pub(crate) use builder::{Builder, Target};

use crate::heap::{Fixed, Obj, Value};
use crate::ir::Function;
use crate::vm::NativeFn;

pub(crate) struct Realm {
    pub fixed: Fixed,
    /// `globalThis`
    pub global: Obj,
    natives: Vec<Native>,
    pub modules: Vec<Module>,
    /// The intrinsics, whose names start with `$`, and the functions of the library scripts.
    hidden: FxHashMap<&'static str, Value>,
    pub call_tool: Value,
    pub reaction_job: Value,
    pub thenable_job: Value,
}

struct Native {
    function: NativeFn,
    name: &'static str,
    constructs: bool,
}

/// A library script. It is parsed when one of its functions is first called.
pub(crate) struct Module {
    source: &'static str,
    functions: OnceLock<Vec<Arc<Function>>>,
}

#[inline(always)]
pub(crate) fn realm() -> &'static Realm {
    static REALM: LazyLock<Realm> = LazyLock::new(|| {
        let mut builder = Builder::new();
        crate::builtins::install(&mut builder);
        builder.finish()
    });
    &REALM
}

impl Realm {
    #[inline(always)]
    pub fn native(&self, index: u32) -> NativeFn {
        self.natives.get(index as usize).map_or(|vm, _| Err(vm.broken()), |native| native.function)
    }

    pub fn native_name(&self, index: u32) -> &'static str {
        self.natives.get(index as usize).map_or("", |native| native.name)
    }

    pub fn constructs(&self, index: u32) -> bool {
        self.natives.get(index as usize).is_some_and(|native| native.constructs)
    }

    pub fn hidden(&self, name: &str) -> Option<Value> {
        self.hidden.get(name).copied()
    }

    /// The value of a built-in global.
    pub fn global(&self, name: &str) -> Option<Value> {
        self.fixed.own_member(self.global, name)
    }

    pub fn module_functions(&self, index: usize) -> &[Arc<Function>] {
        let Some(module) = self.modules.get(index) else { return &[] };
        module.functions.get_or_init(|| {
            let functions = crate::lower::library(module.source, index);
            debug_assert!(functions.is_ok(), "a library script does not compile: {:?}", functions.err());
            functions.unwrap_or_default().into_iter().map(Arc::new).collect()
        })
    }
}

/// Whether every script has a global of this name.
pub fn is_global(name: &str) -> bool {
    realm().global(name).is_some()
}

/// Whether a built-in such as `Math` or `Array.prototype` has or inherits a property of this name.
pub fn is_builtin_member(owner: &str, name: &str) -> bool {
    let member = |object: Obj, name| realm().fixed.member(object, name);
    let owner = owner.split('.').try_fold(realm().global, |object, name| member(object, name)?.as_object());
    owner.is_some_and(|owner| member(owner, name).is_some())
}
