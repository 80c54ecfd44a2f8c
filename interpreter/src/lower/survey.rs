//! What the lowering must know of a whole script before it starts.

use planscript_syntax::unwrapped;
use rustc_hash::FxHashSet;
use swc_atoms::Atom;
use swc_ecma_ast as ast;
use swc_ecma_visit::{Visit, VisitWith, noop_visit_type};

#[derive(Default)]
pub(super) struct Survey {
    /// It has a way to wait for a promise that was stored or passed on. Without one, only a call that is awaited or
    /// returned on the spot has a use for a promise.
    pub keeps_promises: bool,
    /// More than one thing can be under way, or a function's promise be asked for.
    pub concurrent: bool,
    pub uses_super: bool,
    /// Every name that is written to after its declaration, in whatever scope.
    pub assigned: FxHashSet<Atom>,
    /// Names in a pattern are being written to.
    writing: bool,
}

pub(super) fn is_promise_method(name: &str) -> bool {
    matches!(name, "then" | "catch" | "finally")
}

/// Whether a method of this name takes something out of a collection, where promises are kept on purpose.
pub(super) fn takes_out(name: &str) -> bool {
    matches!(name, "get" | "at" | "find" | "findLast" | "pop" | "shift")
}

/// Whether the value is made on the spot, and so is no promise that was kept.
fn is_fresh(expr: &ast::Expr) -> bool {
    match unwrapped(expr) {
        ast::Expr::Call(call) => {
            let method = call.callee.as_expr().and_then(|callee| callee.as_member()?.prop.as_ident());
            !method.is_some_and(|name| takes_out(&name.sym))
        }
        other => other.is_lit(),
    }
}

impl Survey {
    pub fn of(body: &[ast::Stmt]) -> Self {
        let mut survey = Self::default();
        body.visit_with(&mut survey);
        survey.concurrent |= survey.keeps_promises;
        survey
    }

    fn write(&mut self, writing: bool, target: &impl VisitWith<Self>) {
        let before = std::mem::replace(&mut self.writing, writing);
        target.visit_children_with(self);
        self.writing = before;
    }
}

impl Visit for Survey {
    noop_visit_type!();

    fn visit_expr(&mut self, expr: &ast::Expr) {
        match expr {
            ast::Expr::Await(wait) => self.keeps_promises |= !is_fresh(&wait.arg),
            ast::Expr::Arrow(arrow) => self.concurrent |= arrow.is_async,
            ast::Expr::Ident(name) => self.keeps_promises |= name.sym == "Promise",
            _ => {}
        }
        if let ast::Expr::Update(update) = expr {
            return self.write(true, &*update.arg);
        }
        // A parenthesised or asserted target is still a target, and anything else inside one is not.
        self.write(self.writing && unwrapped(expr).is_ident(), expr);
    }

    fn visit_ident(&mut self, name: &ast::Ident) {
        if self.writing {
            self.assigned.insert(name.sym.clone());
        }
    }

    fn visit_member_expr(&mut self, member: &ast::MemberExpr) {
        if member.prop.as_ident().is_some_and(|name| is_promise_method(&name.sym)) {
            self.concurrent = true;
            self.keeps_promises |= !is_fresh(&member.obj);
        }
        self.write(false, member);
    }

    fn visit_super_prop_expr(&mut self, member: &ast::SuperPropExpr) {
        self.uses_super = true;
        self.write(false, member);
    }

    fn visit_assign_target(&mut self, target: &ast::AssignTarget) {
        self.write(true, target);
    }

    fn visit_for_head(&mut self, head: &ast::ForHead) {
        self.write(head.is_pat(), head);
    }

    fn visit_var_decl(&mut self, declaration: &ast::VarDecl) {
        for declarator in &declaration.decls {
            if declaration.kind == ast::VarDeclKind::Var {
                planscript_syntax::bound_names(&declarator.name, &mut |name| {
                    _ = self.assigned.insert(name.sym.clone())
                });
            }
            declarator.visit_with(self);
        }
    }

    fn visit_for_of_stmt(&mut self, statement: &ast::ForOfStmt) {
        self.keeps_promises |= statement.is_await;
        statement.visit_children_with(self);
    }

    fn visit_function(&mut self, function: &ast::Function) {
        self.concurrent |= function.is_async;
        function.visit_children_with(self);
    }
}
