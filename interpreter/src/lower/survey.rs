//! What the lowering must know of a whole script before it starts.

use planscript_syntax::unwrapped;
use rustc_hash::FxHashSet;
use swc_atoms::Atom;
use swc_ecma_ast as ast;
use swc_ecma_visit::{Visit, VisitWith, noop_visit_type};

#[derive(Default)]
pub(super) struct Survey {
    /// The script treats something as asynchronous, so its tools give promises.
    pub asynchronous: bool,
    pub uses_super: bool,
    /// Every name that is written to after its declaration, in whatever scope.
    pub assigned: FxHashSet<Atom>,
    /// Names in a pattern are being written to.
    writing: bool,
}

pub(super) fn is_promise_method(name: &str) -> bool {
    matches!(name, "then" | "catch" | "finally")
}

impl Survey {
    pub fn of(body: &[ast::Stmt]) -> Self {
        let mut survey = Self::default();
        body.visit_with(&mut survey);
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
        self.asynchronous |= match expr {
            ast::Expr::Await(_) => true,
            ast::Expr::Arrow(arrow) => arrow.is_async,
            ast::Expr::Ident(name) => name.sym == "Promise",
            _ => false,
        };
        self.uses_super |= expr.is_super_prop();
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
        self.asynchronous |= member.prop.as_ident().is_some_and(|name| is_promise_method(&name.sym));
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
        self.asynchronous |= statement.is_await;
        statement.visit_children_with(self);
    }

    fn visit_function(&mut self, function: &ast::Function) {
        self.asynchronous |= function.is_async;
        function.visit_children_with(self);
    }
}
