//! What is known of a plan's names once they are resolved.

use rustc_hash::{FxHashMap, FxHashSet};
use swc_atoms::Atom;
use swc_common::BytePos;

/// An index into the plan's variables.
pub(crate) type Variable = usize;

#[derive(Default)]
pub(crate) struct Names {
    /// The variable of each identifier, by its position.
    pub(crate) places: FxHashMap<BytePos, Variable>,
    pub(crate) declared: Vec<Declared>,
    /// The names that the plan uses and does not declare, in order of first use.
    pub(crate) free: Vec<Free>,
    /// The functions that use `this` or `arguments`, by their position.
    pub(crate) reflective: FxHashSet<BytePos>,
    /// The top-level `result`, and where it is first given a value.
    pub(crate) result: Option<(Variable, BytePos)>,
    pub(crate) returns_value: bool,
    /// Whether the plan has a way to carry on after a failed call.
    pub(crate) catches: bool,
}

pub(crate) struct Declared {
    pub(crate) name: Atom,
    pub(super) kind: Kind,
    pub(super) scope: u32,
    pub(super) function: BytePos,
    /// Its own function cannot use it before this place.
    pub(super) ready: BytePos,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Var,
    Let,
    Const,
    Free(usize),
}

impl Declared {
    pub(crate) fn starts_undefined(&self) -> bool {
        self.kind == Kind::Var
    }
}

pub(crate) struct Free {
    pub(crate) variable: Variable,
    pub(crate) uses: Vec<BytePos>,
    /// The plan asks for its `typeof`, so it knows that there may be no such thing.
    pub(crate) probed: bool,
    /// A variable in scope whose name is nearly the same.
    pub(crate) near: Option<Atom>,
}

impl Names {
    pub(crate) fn has_output(&self) -> bool {
        self.returns_value || self.result.is_some()
    }
}
