//! Resolves each name of a plan to its variable, and finds the mistakes that need no values.

use std::mem::replace;

use planscript_syntax::{bound_names, unwrapped};
use rustc_hash::FxHashMap;
use swc_atoms::Atom;
use swc_common::{BytePos, Span};
use swc_ecma_ast::*;
use swc_ecma_visit::{Visit, VisitWith, noop_visit_type};

use super::names::{Declared, Free, Kind, Names, Variable};
use super::nearest::misspelt;
use super::problems::{MAX_PROBLEMS, Problems};

pub(crate) fn resolve<'a>(body: impl Iterator<Item = &'a Stmt> + Clone, problems: &mut Problems) -> Names {
    let mut resolver = Resolver {
        names: Names::default(),
        problems,
        visible: FxHashMap::default(),
        hidden: Vec::new(),
        scope: 1,
        function: BytePos::DUMMY,
        receiver: BytePos::DUMMY,
    };
    resolver.body(body);
    resolver.names
}

struct Resolver<'p> {
    names: Names,
    problems: &'p mut Problems,
    visible: FxHashMap<Atom, Variable>,
    /// What each declaration in an open scope has shadowed.
    hidden: Vec<(Atom, Option<Variable>)>,
    /// The depth of the current scope: 1 at the top level, and 0 for free names.
    scope: u32,
    function: BytePos,
    /// The nearest function that has a `this` of its own.
    receiver: BytePos,
}

impl Resolver<'_> {
    fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        let mark = self.hidden.len();
        self.scope += 1;
        inside(self);
        self.scope -= 1;
        for (name, outer) in self.hidden.drain(mark..).rev() {
            match outer {
                Some(variable) => self.visible.insert(name, variable),
                None => self.visible.remove(&name),
            };
        }
    }

    fn function(&mut self, span: Span, is_arrow: bool, inside: impl FnOnce(&mut Self)) {
        let outer = (replace(&mut self.function, span.lo), self.receiver);
        if !is_arrow {
            self.receiver = span.lo;
        }
        self.scoped(inside);
        (self.function, self.receiver) = outer;
    }

    fn add(&mut self, name: &Atom, kind: Kind, scope: u32, ready: BytePos) -> Variable {
        self.names.declared.push(Declared { name: name.clone(), kind, scope, function: self.function, ready });
        self.names.declared.len() - 1
    }

    fn declare(&mut self, name: &Ident, kind: Kind, ready: BytePos) {
        let known = self.visible.get(&name.sym).copied();
        let variable = known.filter(|&known| self.names.declared[known].scope == self.scope).unwrap_or_else(|| {
            let variable = self.add(&name.sym, kind, self.scope, ready);
            self.visible.insert(name.sym.clone(), variable);
            self.hidden.push((name.sym.clone(), known));
            variable
        });
        self.names.places.insert(name.span.lo, variable);
    }

    fn declare_all(&mut self, pattern: &Pat, kind: Kind, ready: BytePos) {
        bound_names(pattern, &mut |name| self.declare(name, kind, ready));
    }

    fn body<'a>(&mut self, body: impl Iterator<Item = &'a Stmt> + Clone) {
        body.clone().for_each(|stmt| stmt.visit_with(&mut Hoister(self)));
        self.block(body);
    }

    fn block<'a>(&mut self, body: impl Iterator<Item = &'a Stmt> + Clone) {
        body.clone().for_each(|stmt| self.declare_lexical(stmt));
        body.for_each(|stmt| self.visit_stmt(stmt));
    }

    fn declare_lexical(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Decl(Decl::Var(decl)) => self.declare_variables(decl),
            Stmt::Decl(Decl::Fn(decl)) if decl.function.body.is_some() => {
                self.declare(&decl.ident, Kind::Let, BytePos::DUMMY);
            }
            Stmt::Decl(Decl::Class(decl)) if !decl.declare => self.declare(&decl.ident, Kind::Let, decl.class.span.lo),
            Stmt::Decl(Decl::TsEnum(decl)) if !decl.declare => self.declare(&decl.id, Kind::Let, BytePos::DUMMY),
            _ => {}
        }
    }

    fn declare_variables(&mut self, decl: &VarDecl) {
        if decl.kind != VarDeclKind::Var && !decl.declare {
            let kind = if decl.kind == VarDeclKind::Const { Kind::Const } else { Kind::Let };
            for one in &decl.decls {
                // A default in a pattern may use the names before it.
                self.declare_all(&one.name, kind, if one.name.is_ident() { one.span.hi } else { one.span.lo });
            }
        }
    }

    fn lookup(&mut self, name: &Ident) -> Variable {
        let variable = self.visible.get(&name.sym).copied().unwrap_or_else(|| self.add_free(&name.sym));
        self.names.places.insert(name.span.lo, variable);
        let declared = &self.names.declared[variable];
        if let Kind::Free(index) = declared.kind {
            self.names.free[index].uses.push(name.span.lo);
        } else if declared.function == self.function && name.span.lo < declared.ready {
            self.problems.error(name.span.lo, || format!("`{}` is used before it is declared.", name.sym));
        }
        variable
    }

    fn add_free(&mut self, name: &Atom) -> Variable {
        let worth_a_search = self.names.free.len() < MAX_PROBLEMS && !planscript_interpreter::is_global(name);
        let in_scope = self.hidden.iter().rev().take(if worth_a_search { 500 } else { 0 });
        let near = misspelt(name, in_scope.map(|(name, _)| &**name)).map(Atom::from);
        let variable = self.add(name, Kind::Free(self.names.free.len()), 0, BytePos::DUMMY);
        self.names.free.push(Free { variable, uses: Vec::new(), probed: false, near });
        self.visible.insert(name.clone(), variable);
        variable
    }

    fn assign(&mut self, name: &Ident) {
        let variable = self.lookup(name);
        if self.names.declared[variable].kind == Kind::Const {
            let message = || format!("`{}` is a constant and cannot be assigned to. Declare it with `let`.", name.sym);
            self.problems.error(name.span.lo, message);
        }
        self.note_result(name);
    }

    fn note_result(&mut self, name: &Ident) {
        if name.sym == "result"
            && let Some(&variable) = self.names.places.get(&name.span.lo)
            && self.names.declared[variable].scope <= 1
        {
            self.names.result.get_or_insert((variable, name.span.lo));
        }
    }

    fn assign_expr(&mut self, target: &Expr) {
        match unwrapped(target) {
            Expr::Ident(name) => self.assign(name),
            other => self.visit_expr(other),
        }
    }

    /// Visits the expressions in a pattern whose names are being declared.
    fn defaults(&mut self, pattern: &Pat) {
        pattern.visit_with(&mut Defaults(self));
    }

    fn parameters<'a>(&mut self, patterns: impl Iterator<Item = &'a Pat> + Clone) {
        patterns.clone().for_each(|pattern| self.declare_all(pattern, Kind::Let, BytePos::DUMMY));
        patterns.for_each(|pattern| self.defaults(pattern));
    }
}

impl Visit for Resolver<'_> {
    noop_visit_type!();

    fn visit_stmt(&mut self, stmt: &Stmt) {
        let head = match stmt {
            Stmt::Return(exit) => {
                self.names.returns_value |= exit.arg.is_some() && self.function.is_dummy();
                None
            }
            Stmt::For(ForStmt { init: Some(VarDeclOrExpr::VarDecl(decl)), .. }) => Some(decl),
            Stmt::ForIn(ForInStmt { left, .. }) | Stmt::ForOf(ForOfStmt { left, .. }) => left.as_var_decl(),
            _ => None,
        };
        let Some(head) = head else { return stmt.visit_children_with(self) };
        self.scoped(|this| {
            this.declare_variables(head);
            stmt.visit_children_with(this);
        });
    }

    fn visit_block_stmt(&mut self, block: &BlockStmt) {
        self.scoped(|this| this.block(block.stmts.iter()));
    }

    fn visit_switch_stmt(&mut self, switch: &SwitchStmt) {
        self.visit_expr(&switch.discriminant);
        self.scoped(|this| {
            switch.cases.iter().flat_map(|case| &case.cons).for_each(|stmt| this.declare_lexical(stmt));
            switch.cases.visit_with(this);
        });
    }

    fn visit_catch_clause(&mut self, clause: &CatchClause) {
        self.names.catches = true;
        self.scoped(|this| {
            this.parameters(clause.param.iter());
            this.block(clause.body.stmts.iter());
        });
    }

    fn visit_decl(&mut self, decl: &Decl) {
        match decl {
            Decl::Var(variables) if !variables.declare => variables.visit_with(self),
            Decl::Fn(decl) => self.visit_function(&decl.function),
            Decl::Class(decl) if !decl.declare => self.visit_class(&decl.class),
            // An enum's members name each other, and its initializers hold nothing of interest.
            _ => {}
        }
    }

    fn visit_var_declarator(&mut self, declarator: &VarDeclarator) {
        self.defaults(&declarator.name);
        if let Some(value) = &declarator.init {
            self.visit_expr(value);
            bound_names(&declarator.name, &mut |name| self.note_result(name));
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Ident(name) if name.sym != "arguments" || self.receiver.is_dummy() => _ = self.lookup(name),
            Expr::Ident(_) | Expr::This(_) | Expr::SuperProp(_) => {
                self.names.reflective.insert(self.receiver);
                expr.visit_children_with(self);
            }
            Expr::Update(update) => self.assign_expr(&update.arg),
            Expr::Unary(UnaryExpr { op: UnaryOp::TypeOf, arg, .. }) if let Expr::Ident(name) = unwrapped(arg) => {
                let variable = self.lookup(name);
                if let Kind::Free(index) = self.names.declared[variable].kind {
                    self.names.free[index].probed = true;
                }
            }
            Expr::Fn(FnExpr { ident: Some(name), .. }) | Expr::Class(ClassExpr { ident: Some(name), .. }) => {
                self.scoped(|this| {
                    this.declare(name, Kind::Const, BytePos::DUMMY);
                    expr.visit_children_with(this);
                });
            }
            _ => expr.visit_children_with(self),
        }
    }

    fn visit_ident_name(&mut self, name: &IdentName) {
        self.names.catches |= matches!(&*name.sym, "catch" | "allSettled" | "any" | "then");
    }

    fn visit_prop(&mut self, property: &Prop) {
        match property {
            Prop::Shorthand(name) => self.visit_expr(&Expr::Ident(name.clone())),
            _ => property.visit_children_with(self),
        }
    }

    /// Declarations go through `defaults`, so this is the target of an assignment.
    fn visit_binding_ident(&mut self, name: &BindingIdent) {
        self.assign(name);
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        match pattern {
            Pat::Expr(target) => self.assign_expr(target),
            _ => pattern.visit_children_with(self),
        }
    }

    fn visit_simple_assign_target(&mut self, target: &SimpleAssignTarget) {
        match wrapped_target(target) {
            Some(inner) => self.assign_expr(inner),
            None => target.visit_children_with(self),
        }
    }

    fn visit_function(&mut self, function: &Function) {
        let Some(body) = &function.body else { return };
        self.function(function.span, false, |this| {
            this.parameters(function.params.iter().map(|param| &param.pat));
            this.body(body.stmts.iter());
        });
    }

    fn visit_arrow_expr(&mut self, arrow: &ArrowExpr) {
        self.function(arrow.span, true, |this| {
            this.parameters(arrow.params.iter());
            match &*arrow.body {
                ArrowFunctionBody::FunctionBody(body) => this.body(body.stmts.iter()),
                ArrowFunctionBody::Expr(value) => this.visit_expr(value),
            }
        });
    }

    fn visit_constructor(&mut self, constructor: &Constructor) {
        let Some(body) = &constructor.body else { return };
        self.function(constructor.span, false, |this| {
            for param in constructor.params.iter().filter_map(ParamOrTsParamProp::as_ts_param_prop) {
                match &param.param {
                    TsParamPropParam::Ident(name) => this.declare(name, Kind::Let, BytePos::DUMMY),
                    TsParamPropParam::Assign(default) => this.declare_all(&default.left, Kind::Let, BytePos::DUMMY),
                }
            }
            this.parameters(constructor.params.iter().filter_map(|param| Some(&param.as_param()?.pat)));
            for param in constructor.params.iter().filter_map(ParamOrTsParamProp::as_ts_param_prop) {
                param.visit_with(&mut Defaults(this));
            }
            this.body(body.stmts.iter());
        });
    }

    fn visit_class(&mut self, class: &Class) {
        class.super_class.visit_with(self);
        // Field initializers run later, as functions do.
        self.function(class.span, false, |this| class.body.visit_with(this));
    }

    fn visit_static_block(&mut self, block: &StaticBlock) {
        self.function(block.span, false, |this| this.body(block.body.stmts.iter()));
    }
}

/// The expression in a target such as `(a)`, `a!` or `(a as T)`.
pub(crate) fn wrapped_target(target: &SimpleAssignTarget) -> Option<&Expr> {
    match target {
        SimpleAssignTarget::Paren(ParenExpr { expr, .. })
        | SimpleAssignTarget::TsAs(TsAsExpr { expr, .. })
        | SimpleAssignTarget::TsSatisfies(TsSatisfiesExpr { expr, .. })
        | SimpleAssignTarget::TsNonNull(TsNonNullExpr { expr, .. })
        | SimpleAssignTarget::TsTypeAssertion(TsTypeAssertion { expr, .. }) => Some(expr),
        _ => None,
    }
}

/// Declares the `var`s of one function.
struct Hoister<'r, 'p>(&'r mut Resolver<'p>);

impl Visit for Hoister<'_, '_> {
    fn visit_expr(&mut self, _: &Expr) {}

    fn visit_decl(&mut self, decl: &Decl) {
        if let Decl::Var(variables) = decl {
            self.visit_var_decl(variables);
        }
    }

    fn visit_var_decl(&mut self, decl: &VarDecl) {
        if decl.kind == VarDeclKind::Var && !decl.declare {
            decl.decls.iter().for_each(|one| self.0.declare_all(&one.name, Kind::Var, BytePos::DUMMY));
        }
    }
}

struct Defaults<'r, 'p>(&'r mut Resolver<'p>);

impl Visit for Defaults<'_, '_> {
    noop_visit_type!();

    fn visit_expr(&mut self, expr: &Expr) {
        self.0.visit_expr(expr);
    }
}
