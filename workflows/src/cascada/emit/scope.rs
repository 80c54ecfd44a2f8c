//! Variables: their scopes, their names in the script, and which of them a block may change.

use indexmap::{IndexMap, IndexSet};

use super::Emitter;
use crate::cascada::tree::{Block, Name, Output, definitions};
use crate::script::key;
use crate::sources::At;

/// A variable of the script. No two have the same name.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Local {
    pub code: String,
    /// Those that are made later have higher ones.
    id: usize,
}

#[derive(Default)]
pub(super) struct Scope {
    variables: IndexMap<String, Variable>,
    /// It is a macro's, which hides the variables around it.
    is_closed: bool,
}

struct Variable {
    local: Local,
    /// A macro or an import, which other macros see.
    is_definition: bool,
    /// The statement that first sets it has been passed.
    is_set: bool,
    is_used: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Write {
    Variable(Local),
    Output(Local, Output),
    Path(String),
}

impl Emitter<'_, '_> {
    /// A name for a variable of the compiler's own.
    pub(super) fn temporary(&mut self, purpose: &str) -> Local {
        self.ids += 1;
        Local { code: format!("${purpose}{}", self.ids), id: self.ids }
    }

    fn local(&mut self, name: &str) -> Local {
        self.ids += 1;
        let plain: String = name.chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        Local { code: format!("{plain}${}", self.ids), id: self.ids }
    }

    pub(super) fn enter(&mut self, is_closed: bool) {
        self.unit.scopes.push(Scope { is_closed, ..Scope::default() });
    }

    pub(super) fn leave(&mut self) {
        self.unit.scopes.pop();
    }

    /// Adds a variable to the innermost scope. The caller declares it in the script.
    pub(super) fn declare(&mut self, name: &str) -> Local {
        self.add_variable(name, false, true)
    }

    fn add_variable(&mut self, name: &str, is_definition: bool, is_set: bool) -> Local {
        let local = self.local(name);
        if let Some(scope) = self.unit.scopes.last_mut() {
            let variable = Variable { local: local.clone(), is_definition, is_set, is_used: false };
            scope.variables.insert(name.into(), variable);
        }
        local
    }

    fn own(&self, name: &str) -> Option<&Variable> {
        self.unit.scopes.last()?.variables.get(name)
    }

    /// Whether this variable of the innermost scope has been named.
    pub(super) fn is_used(&self, name: &str) -> bool {
        self.own(name).is_some_and(|variable| variable.is_used)
    }

    /// Declares what a block defines before any of it runs, since a macro may name what follows it.
    /// Until it is set, each has the value that its name had before.
    pub(super) fn hoist(&mut self, block: &Block) {
        let mut found = Vec::new();
        definitions(block, self.module.language, &mut found);
        for (name, is_definition) in found {
            if self.own(&name.text).is_some() || !is_definition && self.writable(&name.text).is_some() {
                continue;
            }
            let before = self.variable(&name.text).map_or_else(|| self.lookup(&name.text), |local| local.code);
            let local = self.add_variable(&name.text, is_definition, false);
            self.line(name.at, format!("let {} = {before};", local.code));
        }
    }

    /// The variables of this name that can be read here, innermost first, and whether each can be assigned.
    fn candidates(&mut self, name: &str) -> impl Iterator<Item = (&mut Variable, bool)> {
        let (is_template, mut is_outside) = (!self.is_script(), false);
        self.unit.scopes.iter_mut().enumerate().rev().filter_map(move |(depth, scope)| {
            let is_hidden = is_outside;
            is_outside |= scope.is_closed;
            let variable = scope.variables.get_mut(name)?;
            (!is_hidden || variable.is_definition || is_template && depth == 0).then_some((variable, !is_hidden))
        })
    }

    pub(super) fn variable(&mut self, name: &str) -> Option<Local> {
        let (variable, _) = self.candidates(name).next()?;
        variable.is_used = true;
        Some(variable.local.clone())
    }

    /// The variable that has been declared or set under this name, unless it is outside a macro.
    pub(super) fn writable(&mut self, name: &str) -> Option<Local> {
        let (variable, _) = self.candidates(name).next().filter(|(variable, is_open)| *is_open && variable.is_set)?;
        variable.is_used = true;
        Some(variable.local.clone())
    }

    /// The variable that a statement sets, in the script's own terms.
    pub(super) fn target(&mut self, name: &Name, is_definition: bool) -> Option<Local> {
        if is_definition || !self.is_script() {
            self.candidates(&name.text).take(1).for_each(|(variable, _)| variable.is_set = true);
        }
        let Some(local) = self.writable(&name.text) else {
            let message = match self.unit.scopes.iter().any(|scope| scope.variables.contains_key(&name.text)) {
                true => format!("A macro cannot assign `{}`, which is declared outside it", name.text),
                false => format!("Cannot assign `{0}`, which is not declared: write `var {0} = ...`", name.text),
            };
            return self.sources.refuse(name.at, message);
        };
        self.unit.writes.insert(Write::Variable(local.clone()));
        Some(local)
    }

    /// Code that reads a name: a variable, or else a constant that holds what the context has.
    pub(super) fn read(&mut self, name: &str) -> String {
        if let Some(local) = self.variable(name) {
            return local.code;
        }
        if let Some(code) = self.unit.context.get(name) {
            return code.clone();
        }
        let code = self.local(name).code;
        self.uses.inputs.insert(name.into());
        self.unit.context.insert(name.into(), code.clone());
        code
    }

    pub(super) fn lookup(&self, name: &str) -> String {
        match self.is_script() {
            true => format!("$known($scope, {})", crate::script::quote(name)),
            false => format!("$scope{}", crate::script::member(name)),
        }
    }

    /// Code that gives another file or a named block the context and every variable in sight.
    pub(super) fn shared_scope(&mut self) -> String {
        let names: IndexSet<_> = self.unit.scopes.iter().flat_map(|scope| scope.variables.keys().cloned()).collect();
        let entry = |name: &String| Some(format!(", {}: {}", key(name), self.variable(name)?.code));
        let entries: String = names.iter().filter_map(entry).collect();
        if entries.is_empty() { "$scope".into() } else { format!("{{ __proto__: null, ...$scope{entries} }}") }
    }

    /// The list of what has been written to one of the current outputs, for adding to it.
    pub(super) fn output(&mut self, output: Output) -> String {
        self.unit.writes.insert(Write::Output(self.unit.out.clone(), output));
        format!("{}.{}", self.unit.out.code, output.name())
    }

    /// Runs `emit`, and gives what its code may change of all that was there before.
    pub(super) fn watching(&mut self, emit: impl FnOnce(&mut Self)) -> IndexSet<Write> {
        let (outer, last) = (std::mem::take(&mut self.unit.writes), self.ids);
        emit(self);
        let mut writes = std::mem::replace(&mut self.unit.writes, outer);
        writes.retain(|write| !matches!(write, Write::Variable(local) | Write::Output(local, _) if local.id > last));
        self.unit.writes.extend(writes.iter().cloned());
        writes
    }

    /// Keeps the values that `variables` have at a reserved place, and gives the line that puts them back.
    pub(super) fn save(&mut self, place: usize, at: At, variables: Vec<String>) -> Option<String> {
        let list = (!variables.is_empty()).then(|| variables.join(", "))?;
        let saved = self.temporary("saved").code;
        self.fill(place, at, format!("const {saved} = [{list}];"));
        Some(format!("[{list}] = {saved};"))
    }

    /// Gives everything in `writes` the error value in the variable `failure`, if it holds one.
    pub(super) fn spoil(&mut self, at: At, failure: &str, writes: &IndexSet<Write>) {
        if writes.is_empty() {
            return self.line(at, format!("$discard({failure});"));
        }
        self.open(at, format!("if ({failure} instanceof $Failure) {{"));
        for write in writes {
            let line = match write {
                Write::Variable(local) => format!("{} = {failure};", local.code),
                Write::Output(out, output) => format!("{}.{}.push({failure});", out.code, output.name()),
                Write::Path(path) => format!("{} = {failure};", path_state(path)),
            };
            self.line(at, line);
        }
        self.close("}");
    }
}

/// Where the script keeps the error value of a `!` path that has failed.
pub(super) fn path_state(path: &str) -> String {
    format!("$paths{}", crate::script::member(path))
}
