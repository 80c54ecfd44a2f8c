//! Statements and the hoisting of declarations.

use planscript_syntax::bound_names;
use swc_atoms::Atom;
use swc_ecma_ast as ast;

use super::control::{Control, Exit};
use super::expression::constant;
use super::function::Signature;
use super::literal::text_of;
use super::pattern::Binding;
use super::{Lowerer, Use, deeper, extent, start};
use crate::ir::{BinaryOp, Expr, Op, Start};

impl Lowerer<'_> {
    pub(super) fn block(&mut self, body: &[ast::Stmt]) {
        self.in_scope(|this| {
            this.hoist(body.iter(), this.variables.len());
            body.iter().for_each(|statement| this.statement(statement));
        });
    }

    /// The statements of a function. Its parameters are the variables after the first `since`.
    pub(super) fn hoist_function_body(&mut self, body: &[ast::Stmt], since: usize) {
        body.iter().for_each(|statement| self.hoist_vars(statement, since));
        self.hoist(body.iter(), since);
    }

    /// Declares what a scope's own statements do, and makes its functions.
    fn hoist<'s>(&mut self, body: impl Iterator<Item = &'s ast::Stmt>, since: usize) {
        let mut functions = Vec::new();
        for declaration in body.filter_map(ast::Stmt::as_decl) {
            let name = match declaration {
                ast::Decl::Var(variables) => {
                    self.declare_lexical(variables);
                    continue;
                }
                ast::Decl::Class(class) if !class.declare => &class.ident.sym,
                ast::Decl::TsEnum(enumeration) if !enumeration.declare => &enumeration.id.sym,
                ast::Decl::Fn(function) if function.function.body.is_some() => &function.ident.sym,
                _ => continue,
            };
            let variable =
                self.find_since(name, since).unwrap_or_else(|| self.declare(name, false, Start::Uninitialised));
            functions.extend(declaration.as_fn_decl().map(|function| (variable, function)));
        }
        for (variable, declaration) in functions {
            let function =
                self.function(Signature::ordinary(&declaration.function, declaration.ident.sym.as_str().into()));
            self.initialise(variable, function);
        }
    }

    fn hoist_vars(&mut self, statement: &ast::Stmt, since: usize) {
        use ast::Stmt::*;
        let (declaration, inner): (Option<&ast::VarDecl>, Vec<&ast::Stmt>) = match statement {
            Decl(ast::Decl::Var(declaration)) => (Some(declaration), Vec::new()),
            Block(block) => (None, block.stmts.iter().collect()),
            If(choice) => (None, [&*choice.cons].into_iter().chain(choice.alt.as_deref()).collect()),
            Labeled(ast::LabeledStmt { body, .. }) | While(ast::WhileStmt { body, .. }) => (None, vec![body]),
            DoWhile(ast::DoWhileStmt { body, .. }) => (None, vec![body]),
            For(each) => (each.init.as_ref().and_then(|init| init.as_var_decl()).map(|head| &**head), vec![&each.body]),
            ForIn(ast::ForInStmt { left, body, .. }) | ForOf(ast::ForOfStmt { left, body, .. }) => {
                (left.as_var_decl().map(|head| &**head), vec![body])
            }
            Switch(switch) => (None, switch.cases.iter().flat_map(|case| &case.cons).collect()),
            Try(attempt) => {
                let blocks = [&attempt.block].into_iter().chain(attempt.handler.as_ref().map(|clause| &clause.body));
                (None, blocks.chain(&attempt.finalizer).flat_map(|block| &block.stmts).collect())
            }
            _ => return,
        };
        let declaration =
            declaration.filter(|declaration| declaration.kind == ast::VarDeclKind::Var && !declaration.declare);
        for declarator in declaration.iter().flat_map(|declaration| &declaration.decls) {
            bound_names(&declarator.name, &mut |name| {
                if self.find_since(&name.sym, since).is_none() {
                    self.declare(&name.sym, false, Start::Undefined);
                }
            });
        }
        deeper(|| inner.into_iter().for_each(|statement| self.hoist_vars(statement, since)));
    }

    pub(super) fn declare_lexical(&mut self, declaration: &ast::VarDecl) {
        if declaration.kind != ast::VarDeclKind::Var && !declaration.declare {
            let constant = declaration.kind == ast::VarDeclKind::Const;
            declaration.decls.iter().for_each(|declarator| self.declare_pattern(&declarator.name, constant));
        }
    }

    pub(super) fn declare_pattern(&mut self, pattern: &ast::Pat, constant: bool) {
        bound_names(pattern, &mut |name| _ = self.declare(&name.sym, constant, Start::Uninitialised));
    }

    pub(super) fn statement(&mut self, statement: &ast::Stmt) {
        self.labelled(statement, Vec::new());
    }

    fn labelled(&mut self, statement: &ast::Stmt, mut labels: Vec<Atom>) {
        use ast::Stmt::*;
        self.draft.at = start(statement);
        let lower = |this: &mut Self| match statement {
            Labeled(labelled) => {
                labels.push(labelled.label.sym.clone());
                this.labelled(&labelled.body, labels);
            }
            While(each) => this.while_loop(each, labels),
            DoWhile(each) => this.do_while_loop(each, labels),
            For(each) => this.for_loop(each, labels),
            ForIn(each) => this.for_in_loop(each, labels),
            ForOf(each) => this.for_of_loop(each, labels),
            _ if !labels.is_empty() => {
                let end = this.label();
                this.inside(Control::Target { labels, end, again: None, plain_break: false }, |this| {
                    this.statement(statement)
                });
                this.place(end);
            }
            Expr(statement) => this.effect(&statement.expr),
            Decl(declaration) => this.declaration(declaration),
            Block(block) => this.block(&block.stmts),
            If(choice) => this.if_statement(choice),
            Switch(switch) => this.switch(switch),
            Try(attempt) => this.try_statement(attempt),
            Break(exit) => this.break_or_continue(exit.label.as_ref(), false),
            Continue(exit) => this.break_or_continue(exit.label.as_ref(), true),
            Return(exit) => this.return_statement(exit.arg.as_deref()),
            Throw(exit) => {
                let value = this.value(&exit.arg);
                this.emit(Op::Throw(value));
            }
            With(_) => this.refuse(start(statement), "`with` is not available in scripts"),
            Empty(_) | Debugger(_) => {}
        };
        deeper(|| self.with_temporaries(lower));
    }

    pub(super) fn return_statement(&mut self, result: Option<&ast::Expr>) {
        let mut value = result.map_or(Expr::UNDEFINED, |result| self.expr(result, Use::Returned));
        if result.is_some() && self.draft.function.is_async && self.draft.function.is_generator {
            value = self.wait(value, self.draft.at);
        } else if self.draft.catches && self.gives_promises() && self.last_call(&value).is_some() {
            self.await_tool(value.clone());
        }
        self.leave(Exit::Return, value);
    }

    /// Waits if the value is a tool's promise, so that `try { return tool() } catch {}` sees the tool fail.
    fn await_tool(&mut self, value: Expr) {
        if !self.draft.function.is_async {
            self.intrinsic("$settleLatest", [value]);
            return;
        }
        let (is_tool_promise, end) = (self.intrinsic("$isToolPromise", [value.clone()]), self.label());
        self.jump_unless(is_tool_promise, end);
        self.wait(value, self.draft.at);
        self.place(end);
    }

    fn if_statement(&mut self, statement: &ast::IfStmt) {
        let otherwise = self.label();
        self.branch(&statement.test, false, otherwise);
        self.statement(&statement.cons);
        let Some(alternative) = &statement.alt else { return self.place(otherwise) };
        let end = self.label();
        self.jump(end);
        self.place(otherwise);
        self.statement(alternative);
        self.place(end);
    }

    fn switch(&mut self, switch: &ast::SwitchStmt) {
        let subject = self.expr(&switch.discriminant, Use::Tested);
        let (subject, end) = (self.spill(subject), self.label());
        let entries: Vec<_> = switch.cases.iter().map(|case| (case, self.label())).collect();
        self.in_scope(|this| {
            this.scopes.in_switch = true;
            this.hoist(switch.cases.iter().flat_map(|case| &case.cons), this.variables.len());
            for (test, entry) in entries.iter().filter_map(|&(case, entry)| Some((case.test.as_ref()?, entry))) {
                let value = this.plain(test);
                this.jump_if(subject.clone().binary(BinaryOp::EqEqEq, value, start(&**test)), entry);
            }
            this.jump(entries.iter().find(|(case, _)| case.test.is_none()).map_or(end, |&(_, entry)| entry));
            this.inside(Control::Target { labels: Vec::new(), end, again: None, plain_break: true }, |this| {
                for (case, entry) in entries {
                    this.place(entry);
                    case.cons.iter().for_each(|statement| this.statement(statement));
                }
            });
        });
        self.place(end);
    }

    fn declaration(&mut self, declaration: &ast::Decl) {
        let (name, value) = match declaration {
            ast::Decl::Var(variables) => return self.variable_declaration(variables),
            ast::Decl::Class(class) if !class.declare => {
                (&class.ident, self.class(&class.class, Some(&class.ident), class.ident.sym.as_str().into()))
            }
            ast::Decl::TsEnum(enumeration) if !enumeration.declare => return self.enumeration(enumeration),
            _ => return,
        };
        self.find(&name.sym).into_iter().for_each(|variable| self.initialise(variable, value.clone()));
    }

    pub(super) fn variable_declaration(&mut self, declaration: &ast::VarDecl) {
        let binding = if declaration.kind == ast::VarDeclKind::Var { Binding::Assign } else { Binding::Initialise };
        for ast::VarDeclarator { name: pattern, init, .. } in declaration.decls.iter().filter(|_| !declaration.declare)
        {
            let value = match (init, pattern.as_ident()) {
                (Some(init), Some(name)) => self.named(init, || name.sym.as_str().into()),
                (Some(init), None) => self.plain(init),
                (None, _) if binding == Binding::Initialise => Expr::UNDEFINED,
                (None, _) => continue,
            };
            self.bind(pattern, binding, value, init.as_deref().map(extent).unwrap_or_default());
        }
    }

    /// A TypeScript `enum`. A second one of the same name adds to the first.
    fn enumeration(&mut self, enumeration: &ast::TsEnumDecl) {
        let Some(variable) = self.find(&enumeration.id.sym) else { return };
        if !self.variables[variable].initialised {
            self.initialise(variable, Expr::Object(Vec::new()));
        }
        let object = self.read(variable);
        self.in_scope(|this| {
            let mut following = constant(0);
            for member in &enumeration.members {
                let value = member.init.as_ref().map_or(following, |init| this.plain(init));
                let value = this.spill(value);
                let key = match &member.id {
                    ast::TsEnumMemberId::Str(string) => Expr::Text(text_of(&string.value)),
                    ast::TsEnumMemberId::Ident(name) => {
                        let variable = this.declare(&name.sym, true, Start::Uninitialised);
                        this.initialise(variable, value.clone());
                        Expr::text(&name.sym)
                    }
                };
                this.intrinsic("enumMember", [object.clone(), key, value.clone()]);
                following = value.binary(BinaryOp::Add, constant(1), start(member));
            }
        });
    }
}
