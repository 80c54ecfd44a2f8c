//! Tells which declarations clash, in constant time for each.

use rustc_hash::FxHashMap;
use swc_atoms::Atom;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// `var`, or a function at the top of a function.
    Var,
    Parameter,
    /// `let`, `const`, a class, an enum, or a function in a block.
    Lexical,
    /// The `e` of `catch (e)`, which a `var` may repeat.
    Caught,
}

/// What one function has declared under one name.
#[derive(Clone, Copy, Default)]
struct Declared {
    /// The newest scope when a `var` was last declared. Every open scope up to that one holds the `var`.
    var: Option<u32>,
    lexical: Option<Lexical>,
}

/// The innermost lexical declaration that is in scope.
#[derive(Clone, Copy)]
struct Lexical {
    scope: u32,
    bars_var: bool,
}

/// Scopes are numbered in the order in which they open.
#[derive(Default)]
pub(crate) struct Scopes {
    names: FxHashMap<(u32, Atom), Declared>,
    shadowed: Vec<(Atom, Option<Lexical>)>,
    newest: u32,
    function: u32,
    current: u32,
}

/// What [`Scopes::close`] goes back to.
pub(crate) struct Outer {
    function: u32,
    current: u32,
    shadowed: usize,
}

impl Scopes {
    pub(crate) fn open(&mut self, is_function: bool) -> Outer {
        let outer = Outer { function: self.function, current: self.current, shadowed: self.shadowed.len() };
        self.newest += 1;
        self.current = self.newest;
        if is_function {
            self.function = self.newest;
        }
        outer
    }

    pub(crate) fn close(&mut self, outer: Outer) {
        for (name, lexical) in self.shadowed.drain(outer.shadowed..).rev() {
            self.names.entry((self.function, name)).or_default().lexical = lexical;
        }
        (self.function, self.current) = (outer.function, outer.current);
    }

    pub(crate) fn at_top_of_function(&self) -> bool {
        self.function == self.current
    }

    /// False if the name is taken.
    pub(crate) fn declare(&mut self, name: &Atom, kind: Kind) -> bool {
        let at_top = self.at_top_of_function();
        let declared = self.names.entry((self.function, name.clone())).or_default();
        let Declared { var, lexical } = *declared;
        let bars_var = lexical.is_some_and(|lexical| lexical.bars_var);
        if matches!(kind, Kind::Var | Kind::Parameter) {
            declared.var = Some(self.newest);
            return !bars_var && (kind == Kind::Var || var.is_none());
        }
        declared.lexical = Some(Lexical { scope: self.current, bars_var: bars_var || kind == Kind::Lexical });
        if !at_top {
            self.shadowed.push((name.clone(), lexical));
        }
        lexical.is_none_or(|lexical| lexical.scope != self.current) && var.is_none_or(|scope| scope < self.current)
    }
}
