//! What the lowering must know of a whole script before it starts.

use planscript_syntax::unwrapped;
use rustc_hash::FxHashSet;
use swc_atoms::Atom;
use swc_ecma_ast as ast;
use swc_ecma_visit::{Visit, VisitWith, noop_visit_type};

use super::promises::Promises;

#[derive(Default)]
pub(super) struct Survey {
    pub promises: Promises,
    pub uses_super: bool,
    /// Every name that is written to after its declaration, in whatever scope.
    pub assigned: FxHashSet<Atom>,
    /// Names in a pattern are being written to.
    writing: bool,
}

impl Survey {
    pub fn of(body: &[ast::Stmt]) -> Self {
        let mut survey = Self { promises: Promises::of(body), ..Self::default() };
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
}
