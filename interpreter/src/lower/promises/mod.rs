//! How a script uses promises, which decides whether a tool's result needs to be one.

mod finder;
mod shapes;

use rustc_hash::FxHashSet;
use swc_atoms::Atom;
use swc_common::Span;
use swc_ecma_ast as ast;
use swc_ecma_visit::Visit;

use finder::Finder;
use shapes::Source;
pub(super) use shapes::{is_promise_method, puts_in, takes_out};

#[derive(Default)]
pub(super) struct Promises {
    /// It has a way to wait for a tool's promise that was stored or passed on. Without one, only a call that is awaited
    /// or returned on the spot has a use for a promise.
    pub kept: bool,
    /// More than one thing can be under way, or a function's promise be asked for.
    pub concurrent: bool,
    /// The calls listed in `Promise.all([...])`.
    pub gathered: FxHashSet<Span>,
    /// The calls that are the whole of a `forEach` callback, whose result goes nowhere.
    pub discarded: FxHashSet<Span>,
    /// The `try` blocks that have no way to wait for a promise that they store.
    pub plain_blocks: FxHashSet<Span>,
    /// The names of functions that are not async and may give what a tool has just given them.
    relays: FxHashSet<Atom>,
}

impl Promises {
    pub fn of(body: &[ast::Stmt]) -> Self {
        let mut finder = Finder::default();
        finder.visit_stmts(body);
        finder.conclude()
    }

    pub fn is_relay(&self, callee: &ast::Expr) -> bool {
        Source::of(callee).is_some_and(|source| self.relays.contains(&source.name))
    }
}
