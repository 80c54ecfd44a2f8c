//! Names to slots, and which variables closures must share through a cell.

use rustc_hash::FxHashMap;
use swc_atoms::Atom;
use swc_ecma_ast as ast;

use super::emit::{Draft, awaiting};
use super::{Lowerer, Use, start};
use crate::heap::proto;
use crate::ir::{Expr, Extra, Op, Place, Slot, Start, Step};
use crate::program::GlobalKind;
use crate::realm::realm;

pub(super) type VariableId = usize;

pub(super) struct Variable {
    pub name: Atom,
    place: Place,
    /// How many functions are around the one that declares it.
    depth: usize,
    constant: bool,
    /// Its declaration lies behind the point that is being lowered, on every path to it.
    pub initialised: bool,
    pub reassigned: bool,
    /// It is mentioned where it may not be initialised yet.
    pub used_early: bool,
    captured: bool,
    captured_early: bool,
    /// It lives in a `switch`, where a jump can pass its declaration.
    skippable: bool,
    /// The function and step of each call whose result it is given. A step that does nothing follows each.
    calls: Vec<(usize, usize)>,
    used_plainly: bool,
    tested: bool,
    awaited: bool,
    escapes: bool,
}

impl Variable {
    /// A closure copies the value of any other variable.
    pub fn is_boxed(&self) -> bool {
        self.captured_early || self.captured && self.reassigned
    }
}

/// What a function has without declaring it, and its arrows share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Implicit {
    This,
    Extra(Extra),
}

#[derive(Default)]
pub(super) struct Scopes {
    visible: FxHashMap<Atom, VariableId>,
    /// Each name that the open scopes declare, with the variable that it hides.
    declared: Vec<(Atom, Option<VariableId>)>,
    by_global: FxHashMap<u32, VariableId>,
    /// What is declared now is a top-level variable.
    pub top_level: bool,
    pub in_switch: bool,
}

/// Standard globals that scripts do not have. Naming one is refused before anything runs.
fn is_left_out(name: &str) -> bool {
    let typed_array = name.strip_suffix("Array").is_some_and(|kind| {
        matches!(kind, "Int8" | "Int16" | "Int32" | "Uint8" | "Uint8Clamped" | "Uint16" | "Uint32")
            || matches!(kind, "Float16" | "Float32" | "Float64" | "BigInt64" | "BigUint64")
    });
    typed_array
        || matches!(name, "eval" | "Proxy" | "Reflect" | "BigInt" | "WeakRef" | "FinalizationRegistry")
        || matches!(name, "ArrayBuffer" | "SharedArrayBuffer" | "DataView" | "Atomics")
}

impl Lowerer<'_> {
    pub(super) fn in_scope<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let Scopes { declared, top_level, in_switch, .. } = &mut self.scopes;
        let (mark, outer) = (declared.len(), (std::mem::take(top_level), std::mem::take(in_switch)));
        let result = lower(self);
        for (name, hidden) in self.scopes.declared.drain(mark..).rev() {
            match hidden {
                Some(variable) => self.scopes.visible.insert(name, variable),
                None => self.scopes.visible.remove(&name),
            };
        }
        (self.scopes.top_level, self.scopes.in_switch) = outer;
        result
    }

    fn add_variable(
        &mut self,
        name: Atom,
        place: Place,
        depth: usize,
        constant: bool,
        initialised: bool,
    ) -> VariableId {
        self.variables.push(Variable {
            name,
            place,
            depth,
            constant,
            initialised,
            reassigned: false,
            used_early: false,
            captured: false,
            captured_early: false,
            skippable: self.scopes.in_switch && !initialised,
            calls: Vec::new(),
            used_plainly: false,
            tested: false,
            awaited: false,
            escapes: false,
        });
        self.variables.len() - 1
    }

    /// A variable that only lowered code refers to.
    pub(super) fn declare_hidden(&mut self) -> VariableId {
        let slot = self.draft.new_slot(None);
        self.occupy(Atom::default(), slot, true, Start::Uninitialised)
    }

    fn occupy(&mut self, name: Atom, slot: Slot, constant: bool, start: Start) -> VariableId {
        let id = self.add_variable(name, Place::Slot(slot), self.outer.len(), constant, start != Start::Uninitialised);
        self.draft.slots[slot as usize] = Some(id);
        self.emit(Op::Declare { slot, start });
        id
    }

    /// Declares a variable whose value the call has put in `slot`.
    pub(super) fn declare_given(&mut self, name: &Atom, slot: Slot, constant: bool) -> VariableId {
        let id = self.occupy(name.clone(), slot, constant, Start::Given);
        self.expose(name, id)
    }

    pub(super) fn declare(&mut self, name: &Atom, constant: bool, start: Start) -> VariableId {
        let id = if self.scopes.top_level {
            let index =
                self.globals.add(name.clone(), if constant { GlobalKind::Constant } else { GlobalKind::Mutable });
            let id = self.add_variable(name.clone(), Place::Global(index), 0, constant, false);
            self.scopes.by_global.insert(index, id);
            if start == Start::Undefined {
                self.initialise(id, Expr::UNDEFINED);
            }
            id
        } else {
            let slot = self.draft.new_slot(None);
            self.occupy(name.clone(), slot, constant, start)
        };
        self.expose(name, id)
    }

    fn expose(&mut self, name: &Atom, id: VariableId) -> VariableId {
        let hidden = self.scopes.visible.insert(name.clone(), id);
        self.scopes.declared.push((name.clone(), hidden));
        id
    }

    pub(super) fn find(&self, name: &Atom) -> Option<VariableId> {
        self.scopes.visible.get(name).copied()
    }

    /// The variable of this name, if it was declared after the first `since` of all.
    pub(super) fn find_since(&self, name: &Atom, since: usize) -> Option<VariableId> {
        self.find(name).filter(|&id| id >= since)
    }

    fn draft_at(&mut self, depth: usize) -> &mut Draft {
        self.outer.get_mut(depth).unwrap_or(&mut self.draft)
    }

    /// The depth of the nearest function that is no arrow.
    fn method_depth(&self) -> usize {
        let arrows = [&self.draft].into_iter().chain(self.outer.iter().rev()).take_while(|draft| draft.is_arrow);
        self.outer.len().saturating_sub(arrows.count())
    }

    pub(super) fn method(&mut self) -> &mut Draft {
        self.draft_at(self.method_depth())
    }

    pub(super) fn implicit(&mut self, which: Implicit) -> VariableId {
        if let Some(&(_, id)) = self.method().implicit.iter().find(|(known, _)| *known == which) {
            return id;
        }
        let (id, depth) = (self.variables.len(), self.method_depth());
        let method = self.method();
        let slot = match which {
            Implicit::This => 0,
            Implicit::Extra(extra) => {
                let slot = method.new_slot(None);
                method.function.extras.push((extra, slot));
                slot
            }
        };
        method.slots[slot as usize] = Some(id);
        method.implicit.push((which, id));
        self.add_variable("this".into(), Place::Slot(slot), depth, false, true)
    }

    pub(super) fn this(&mut self) -> Expr {
        let this = self.implicit(Implicit::This);
        self.read(this)
    }

    /// Where the current function finds a variable. Each function in between captures it.
    pub(super) fn locate(&mut self, id: VariableId) -> Place {
        let variable = &mut self.variables[id];
        variable.used_early |= !variable.initialised;
        let Place::Slot(mut slot) = variable.place else { return variable.place };
        let depths = variable.depth + 1..=self.outer.len();
        variable.captured |= !depths.is_empty();
        variable.captured_early |= !depths.is_empty() && !variable.initialised;
        for depth in depths {
            let draft = self.draft_at(depth);
            slot = draft.captured.get(&id).copied().unwrap_or_else(|| {
                let own = draft.new_slot(Some(id));
                draft.captured.insert(id, own);
                draft.function.captures.push((slot, own));
                own
            });
        }
        Place::Slot(slot)
    }

    pub(super) fn read(&mut self, id: VariableId) -> Expr {
        Expr::Read(self.locate(id))
    }

    /// Whether what is in this place now stays there.
    pub(super) fn is_settled(&self, place: Place) -> bool {
        let id = match place {
            Place::Slot(slot) => self.draft.slots[slot as usize],
            Place::Global(index) => match self.scopes.by_global.get(&index) {
                None => return self.globals.list[index as usize].kind != GlobalKind::Mutable,
                id => id.copied(),
            },
        };
        id.map(|id| &self.variables[id]).is_none_or(|variable| {
            variable.initialised
                && !variable.reassigned
                && (variable.constant || !self.survey.assigned.contains(&variable.name))
        })
    }

    /// Notes that a variable is initialised by the step that is emitted next, and gives its place.
    pub(super) fn mark_initialised(&mut self, id: VariableId) -> Place {
        let variable = &mut self.variables[id];
        variable.reassigned |= variable.initialised;
        variable.initialised |= !variable.skippable;
        variable.place
    }

    pub(super) fn initialise(&mut self, id: VariableId, value: Expr) {
        let to = self.mark_initialised(id);
        self.emit(Op::Set { to, value, checked: false });
    }

    /// `initialise`, for a value that is used nowhere else: a call can then put it straight in place.
    pub(super) fn initialise_from(&mut self, id: VariableId, value: Expr) {
        if self.last_call(&value).is_none() {
            return self.initialise(id, value);
        }
        let to = self.mark_initialised(id);
        if let Some(call) = self.last_call(&value) {
            call.to = to;
        }
        self.note_call(id);
    }

    /// The last step is a call whose result goes to the variable.
    fn note_call(&mut self, id: VariableId) {
        if self.gives_promises() {
            let call = (self.draft.number, self.emit(Op::Pass) - 1);
            self.variables[id].calls.push(call);
        }
    }

    /// A tool is called directly if the variable for its result is never awaited, and is plainly used or goes nowhere.
    /// If the variable is awaited, it gives a promise.
    pub(super) fn settle_direct_calls(&mut self) {
        for variable in &self.variables {
            if !variable.awaited && variable.escapes && (variable.reassigned || !variable.used_plainly) {
                continue;
            }
            for &(function, step) in &variable.calls {
                if let Some(Some(draft)) = self.done.get_mut(function)
                    && let [Step { op: Op::Call(call), .. }, following, ..] = &mut draft.function.steps[step..]
                {
                    call.direct = !variable.awaited;
                    let is_only_a_value =
                        (variable.tested || !variable.used_plainly) && !variable.escapes && !variable.awaited;
                    following.op = awaiting(call).filter(|_| is_only_a_value).unwrap_or(Op::Pass);
                }
            }
        }
    }

    /// The value of a name, or `None` if nothing declares it.
    pub(super) fn resolve(&mut self, name: &Atom, usage: Use) -> Option<Expr> {
        if let Some(id) = self.find(name) {
            let variable = &mut self.variables[id];
            variable.used_plainly |= matches!(usage, Use::Plain | Use::Tested);
            variable.tested |= usage == Use::Tested;
            variable.awaited |= usage == Use::Awaited;
            variable.escapes |= matches!(usage, Use::Escapes | Use::Returned | Use::Compared);
            return Some(self.read(id));
        }
        if name == "arguments" && self.method_depth() > usize::from(!self.is_library()) {
            let arguments = self.implicit(Implicit::Extra(Extra::Arguments));
            return Some(self.read(arguments));
        }
        if let Some(&index) = self.globals.visible.get(name) {
            self.mentioned.push(index);
            return Some(Expr::Read(Place::Global(index)));
        }
        realm().hidden(name).filter(|_| self.is_library()).or_else(|| realm().global(name)).map(Expr::Const)
    }

    pub(super) fn identifier(&mut self, name: &ast::Ident, usage: Use) -> Expr {
        self.resolve(&name.sym, usage).unwrap_or_else(|| {
            if is_left_out(&name.sym) {
                self.refuse(start(name), format!("{} is not available in scripts", name.sym));
            }
            Expr::Fail {
                error: proto::REFERENCE_ERROR,
                message: format!("{} is not defined", name.sym),
                at: start(name),
            }
        })
    }

    pub(super) fn assign_name(&mut self, name: &ast::Ident, value: Expr) {
        let at = start(name);
        let (constant, checked) = match self.find(&name.sym).map(|id| &mut self.variables[id]) {
            Some(variable) => {
                variable.reassigned |= !variable.constant;
                (variable.constant, !variable.initialised)
            }
            None => {
                let global = self.globals.visible.get(&name.sym).map(|&index| self.globals.list[index as usize].kind);
                (global != Some(GlobalKind::Mutable), false)
            }
        };
        if let Some(id) = self.find(&name.sym).filter(|_| self.last_call(&value).is_some()) {
            self.note_call(id);
        }
        match self.identifier(name, Use::Dropped) {
            Expr::Read(to) if !constant => _ = self.emit_at(Op::Set { to, value, checked }, at),
            target => {
                let message = "Assignment to constant variable.".into();
                for evaluated in [value, target, Expr::Fail { error: proto::TYPE_ERROR, message, at }] {
                    self.discard(evaluated);
                }
            }
        }
    }
}
