//! Finds what each variable of a plan may hold, by going over the plan until nothing grows.
//!
//! The order of statements is ignored: a variable holds all that is ever stored in it. Conditions count in one way
//! only: code that no value can reach sees no values, so a guard such as `Array.isArray(x)` protects what it guards.

use planscript_interpreter::is_global;
use rustc_hash::{FxHashMap, FxHashSet};
use swc_common::BytePos;
use swc_ecma_ast::{Ident, Stmt};

use super::calls::Closure;
use super::heap::{Object, Site};
use super::names::Names;
use super::problems::Problems;
use super::tools::Tools;
use super::value::{Case, Text, Texts, Value};
use super::{Environment, Origin};

/// In syntax nodes and cases handled. A usual plan takes a few thousand.
const BUDGET: usize = 4_000_000;

/// The top-level functions after this line serve many scripts, so each is checked alone and not against its callers.
const LIBRARY: &str = "\n// @library\n";

pub(crate) struct Flow<'a> {
    pub(crate) source: &'a str,
    /// The offset from which functions are a [`LIBRARY`].
    pub(crate) library: usize,
    pub(crate) environment: &'a Environment,
    pub(crate) names: &'a Names,
    pub(crate) tools: Tools<'a>,
    pub(crate) texts: Texts,

    variables: Vec<Value>,
    pub(crate) objects: Vec<Object>,
    /// So many objects, at the start, stand for inputs and earlier variables.
    pub(crate) given_objects: usize,
    pub(crate) sites: FxHashMap<Site, usize>,
    pub(crate) functions: Vec<Closure<'a>>,
    pub(crate) function_places: FxHashMap<BytePos, usize>,
    /// The fields that are written through unknown values.
    pub(crate) written_names: FxHashSet<Text>,
    pub(crate) any_name_written: bool,
    /// The names of members that the plan asks for and does not find.
    pub(crate) probed: FxHashSet<Text>,
    /// The plan uses `Object.keys`, so `includes` may be a way to ask for a member.
    pub(crate) lists_keys: bool,
    pub(crate) outputs: Value,
    pub(crate) makes_effect: bool,
    /// What the plan does by itself, before we look into the functions that nothing calls.
    pub(crate) unaided: Option<Outcome>,

    /// Those of this pass. Only the last pass sees all values.
    pub(crate) problems: Problems,
    pub(crate) pass: u32,
    pub(crate) changed: bool,
    pub(crate) reached: bool,
    pub(crate) current: Option<usize>,
    pub(crate) nested_calls: usize,
    budget: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub(crate) gives_nothing: bool,
    pub(crate) makes_effect: bool,
    pub(crate) has_uncalled_function: bool,
}

/// Calls nest the bodies of functions, so the depth of the tree does not bound ours.
pub(crate) fn deeper<T>(inside: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, inside)
}

impl<'a> Flow<'a> {
    pub(crate) fn new(source: &'a str, environment: &'a Environment, names: &'a Names) -> Self {
        let start = |undefined: bool| if undefined { Case::Undefined.into() } else { Value::NONE };
        Self {
            source,
            library: source.find(LIBRARY).or_else(|| source.find(&LIBRARY.replace('\n', "\r\n"))).unwrap_or(usize::MAX),
            environment,
            names,
            tools: Tools::new(&environment.catalog),
            texts: Texts::default(),
            variables: names.declared.iter().map(|declared| start(declared.starts_undefined())).collect(),
            objects: Vec::new(),
            given_objects: 0,
            sites: FxHashMap::default(),
            functions: Vec::new(),
            function_places: FxHashMap::default(),
            written_names: FxHashSet::default(),
            any_name_written: false,
            probed: FxHashSet::default(),
            lists_keys: false,
            outputs: Value::NONE,
            makes_effect: false,
            unaided: None,
            problems: Problems::default(),
            pass: 0,
            changed: false,
            reached: true,
            current: None,
            nested_calls: 0,
            budget: BUDGET,
        }
    }

    /// Gives values to the names that the plan does not declare, and reports those that have none.
    pub(crate) fn bind_free_names(&mut self, problems: &mut Problems) -> Vec<(String, bool)> {
        let mut unknown = Vec::new();
        for free in &self.names.free {
            let name = &*self.names.declared[free.variable].name;
            self.variables[free.variable] = self.free_value(name).unwrap_or_else(|| {
                unknown.push((name.into(), !free.probed));
                let mut message = None;
                for &at in free.uses.iter().filter(|_| !free.probed) {
                    problems.error(at, || message.get_or_insert_with(|| self.unknown_name(name, free)).clone());
                }
                Value::unknown()
            });
        }
        self.given_objects = self.objects.len();
        self.allow_for_earlier_functions();
        unknown
    }

    fn free_value(&mut self, name: &str) -> Option<Value> {
        if let Some(binding) = self.environment.variables.iter().rfind(|binding| binding.name == name) {
            return Some(self.instantiate(&binding.ty, &format!("`{name}`").into()));
        }
        self.tools.root(name).or_else(|| match name {
            "undefined" | "result" => Some(Case::Undefined.into()),
            "NaN" | "Infinity" => Some(Case::Number.into()),
            "globalThis" if is_global(name) => {
                self.tools.escape_root();
                Some(Value::unknown())
            }
            _ => is_global(name).then(|| Case::Builtin(self.texts.intern(name)).into()),
        })
    }

    /// An earlier step's functions are out of sight, and may change its other variables.
    fn allow_for_earlier_functions(&mut self) {
        let is_earlier = |variable: &usize| {
            let name = &*self.names.declared[*variable].name;
            self.environment.variables.iter().any(|binding| binding.origin == Origin::Earlier && binding.name == name)
        };
        let used = self.names.free.iter().map(|free| free.variable).filter(is_earlier);
        let earlier = used.fold(Value::NONE, |all, variable| all.or(&self.variables[variable]));
        if earlier.has(Case::Unknown) {
            self.escape(&earlier);
            self.write_unknown(None);
        }
    }

    /// False if the budget ran out first.
    pub(crate) fn settle(&mut self, body: &'a [Stmt]) -> bool {
        while self.has_budget() {
            (self.pass, self.changed, self.reached) = (self.pass + 1, false, true);
            self.problems = Problems::default();
            self.block(body);
            self.check_result();
            let mut id = 0;
            while let Some(function) = self.functions.get(id) {
                if !function.is_unused() && function.last_pass != self.pass {
                    self.run(id);
                }
                id += 1;
            }
            self.spend(id);
            if !self.changed {
                // What nobody calls is checked too, with arguments that may be anything.
                let uncalled: Value =
                    (0..id).filter(|&id| self.functions[id].is_unused()).map(Case::Function).collect();
                self.unaided.get_or_insert(Outcome {
                    gives_nothing: self.outputs.single() == Some(Case::Undefined),
                    makes_effect: self.makes_effect || self.tools.has_escaped(),
                    has_uncalled_function: !uncalled.is_empty(),
                });
                self.escape(&uncalled);
            }
            if !self.changed {
                return self.has_budget();
            }
        }
        false
    }

    /// Where the plan ends without `return`, its output is `result`.
    fn check_result(&mut self) {
        match self.names.result {
            Some((variable, at)) if self.reached => self.check_output(&self.variables[variable].clone(), None, at),
            None if self.reached => _ = self.outputs.add(Case::Undefined),
            _ => {}
        }
    }

    pub(crate) fn has_budget(&self) -> bool {
        self.budget > 0
    }

    pub(crate) fn spend(&mut self, work: usize) -> bool {
        self.budget = self.budget.saturating_sub(work);
        self.has_budget()
    }

    /// Code that is not reached still sees tools, so that its calls are checked as far as they are spelt out.
    fn seen(&self, value: &Value) -> Value {
        value.only(|case| self.reached || matches!(case, Case::Tool(_) | Case::Namespace(_)))
    }

    pub(crate) fn load(&mut self, name: &Ident) -> Value {
        let Some(value) = self.names.places.get(&name.span.lo).map(|&variable| &self.variables[variable]) else {
            return Value::unknown();
        };
        if self.reached {
            return value.clone();
        }
        self.budget = self.budget.saturating_sub(value.len());
        for case in value.cases() {
            if let Case::Function(id) = case {
                self.functions[id].guarded = true;
            }
        }
        self.seen(value)
    }

    pub(crate) fn store(&mut self, name: &Ident, value: &Value) {
        if let Some(&variable) = self.names.places.get(&name.span.lo) {
            self.spend(value.len());
            self.changed |= if self.reached {
                self.variables[variable].join(value)
            } else {
                let seen = self.seen(value);
                self.variables[variable].join(&seen)
            };
        }
    }

    pub(crate) fn probe(&mut self, name: Text) {
        self.changed |= self.probed.insert(name);
    }
}
