//! The five loops.

use swc_atoms::Atom;
use swc_ecma_ast as ast;

use super::control::{Control, Iteration};
use super::pattern::Binding;
use super::{Lowerer, Use, extent, start};
use crate::ir::{BinaryOp, Expr, Extent, Label, Op, Place, Start, UnaryOp};

impl Lowerer<'_> {
    /// `lower` gets the labels of the next pass, which it must place, and of the end.
    fn any_loop(&mut self, labels: Vec<Atom>, lower: impl FnOnce(&mut Self, Label, Label)) {
        let (again, end) = (self.label(), self.label());
        self.inside(Control::Target { labels, end, again: Some(again), plain_break: true }, |this| {
            lower(this, again, end)
        });
        self.place(end);
    }

    pub(super) fn while_loop(&mut self, statement: &ast::WhileStmt, labels: Vec<Atom>) {
        self.any_loop(labels, |this, again, end| {
            let top = this.label_here();
            this.branch(&statement.test, false, end);
            this.statement(&statement.body);
            this.place(again);
            this.jump(top);
        });
    }

    pub(super) fn do_while_loop(&mut self, statement: &ast::DoWhileStmt, labels: Vec<Atom>) {
        self.any_loop(labels, |this, again, end| {
            let top = this.label_here();
            this.statement(&statement.body);
            this.place(again);
            this.branch(&statement.test, false, end);
            this.jump(top);
        });
    }

    pub(super) fn for_loop(&mut self, statement: &ast::ForStmt, labels: Vec<Atom>) {
        self.in_scope(|this| {
            let first = this.variables.len();
            let mut carried = first..first;
            match &statement.init {
                Some(ast::VarDeclOrExpr::VarDecl(declaration)) => {
                    this.declare_lexical(declaration);
                    carried.end = this.variables.len();
                    this.variable_declaration(declaration);
                }
                Some(ast::VarDeclOrExpr::Expr(expr)) => this.effect(expr),
                None => {}
            }
            let carry = |this: &mut Self| {
                for variable in carried.clone() {
                    if let Place::Slot(slot) = this.locate(variable) {
                        this.emit(Op::Declare { slot, start: Start::Carried });
                    }
                }
            };
            carry(this);
            this.any_loop(labels, |this, again, end| {
                let top = this.label_here();
                statement.test.iter().for_each(|test| this.branch(test, false, end));
                this.statement(&statement.body);
                this.place(again);
                carry(this);
                statement.update.iter().for_each(|update| this.effect(update));
                this.jump(top);
            });
        });
    }

    /// What a `for…in` or `for…of` runs over. The loop's own variables are in scope there, uninitialised.
    fn subject(&mut self, head: &ast::ForHead, subject: &ast::Expr, usage: Use) -> Expr {
        self.in_scope(|this| {
            head.as_var_decl().iter().for_each(|declaration| this.declare_lexical(declaration));
            this.expr(subject, usage)
        })
    }

    /// One pass, with `value` for the head.
    fn pass(&mut self, head: &ast::ForHead, value: Expr, body: &ast::Stmt) {
        self.in_scope(|this| {
            match head {
                ast::ForHead::VarDecl(declaration) => {
                    this.declare_lexical(declaration);
                    let binding =
                        if declaration.kind == ast::VarDeclKind::Var { Binding::Assign } else { Binding::Initialise };
                    declaration
                        .decls
                        .first()
                        .into_iter()
                        .for_each(|only| this.bind(&only.name, binding, value.clone(), Extent::default()));
                }
                ast::ForHead::Pat(pattern) => this.bind(pattern, Binding::Assign, value, Extent::default()),
                ast::ForHead::UsingDecl(using) => this.refuse(start(&**using), "`using` is not available in scripts"),
            }
            this.statement(body);
        });
    }

    pub(super) fn for_in_loop(&mut self, statement: &ast::ForInStmt, labels: Vec<Atom>) {
        let (subject, at) = (self.subject(&statement.left, &statement.right, Use::Plain), start(&*statement.right));
        let subject = self.spill(subject);
        self.any_loop(labels, |this, again, end| {
            this.jump_if(subject.clone().unary(UnaryOp::IsNullish, at), end);
            let object = this.spill(subject.unary(UnaryOp::ToObject, at));
            let keys = this.intrinsic("$keysIn", [object.clone()]);
            let cursor = this.open(keys, Extent::default());
            let (top, key) = (this.label_here(), this.temporary());
            this.emit(Op::Next { cursor, to: Place::Slot(key), done: end, skip: false });
            // A property that has been deleted meanwhile is skipped.
            this.jump_unless(Expr::slot(key).binary(BinaryOp::In, object, at), again);
            this.pass(&statement.left, Expr::slot(key), &statement.body);
            this.place(again);
            this.jump(top);
        });
    }

    pub(super) fn for_of_loop(&mut self, statement: &ast::ForOfStmt, labels: Vec<Atom>) {
        let (source, at) = (self.subject(&statement.left, &statement.right, Use::Plain), start(&*statement.right));
        self.draft.at = at;
        let iteration = if statement.is_await {
            let (record, opened) = (self.temporary(), self.intrinsic("openAsync", [source]));
            self.set_slot(record, opened);
            Iteration::Async(record)
        } else {
            Iteration::Sync(self.open(source, extent(&*statement.right)))
        };
        self.any_loop(labels, |this, again, done| {
            let (top, value) = (this.label_here(), this.temporary());
            match iteration {
                Iteration::Sync(cursor) => {
                    _ = this.emit(Op::Next { cursor, to: Place::Slot(value), done, skip: false })
                }
                Iteration::Async(record) => {
                    let result = this.intrinsic("nextOf", [Expr::slot(record)]);
                    let result = this.wait(result, at);
                    let result = this.intrinsic("iteratorResult", [result]);
                    this.jump_if(result.clone().member(Expr::text("done"), at), done);
                    this.set_slot(value, result.member(Expr::text("value"), at));
                }
            }
            this.guarded(iteration, |this| this.pass(&statement.left, Expr::slot(value), &statement.body));
            this.place(again);
            this.jump(top);
        });
    }
}
