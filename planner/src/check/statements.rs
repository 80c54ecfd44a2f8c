//! Follows values through statements and patterns.

use planscript_syntax::{offset, unwrapped};
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

use super::flow::{Flow, deeper};
use super::heap::Class;
use super::members::{Key, Use};
use super::value::{Case, Value};

impl<'a> Flow<'a> {
    pub(crate) fn block(&mut self, body: &'a [Stmt]) {
        self.hoist(body);
        body.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn hoist(&mut self, body: &'a [Stmt]) {
        for stmt in body {
            if let Stmt::Decl(Decl::Fn(decl)) = stmt {
                let function = self.function(&decl.function);
                let is_library = self.current.is_none() && offset(decl.ident.span.lo) as usize > self.library;
                self.store(&decl.ident, &if is_library { Value::unknown() } else { function });
            }
        }
    }

    /// Runs code that is reached only if `reached`, and tells whether its end is.
    pub(crate) fn when<T>(&mut self, reached: bool, inside: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let outer = self.reached;
        self.reached &= reached;
        let value = inside(self);
        (value, std::mem::replace(&mut self.reached, outer))
    }

    /// Whether a condition may hold, and whether it may fail.
    pub(crate) fn test(&mut self, test: &'a Expr) -> (bool, bool) {
        let value = self.used(test, Use::Flag(test.span()));
        (value.any(|case| self.may_be(true, case)), value.any(|case| self.may_be(false, case)))
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        if self.spend(1) {
            deeper(|| self.stmt_here(stmt));
        }
    }

    /// A jump may leave such a body, so whatever follows counts as reached.
    fn body(&mut self, reached: bool, body: &'a Stmt) {
        self.when(reached, |this| this.stmt(body));
    }

    fn stmt_here(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Block(block) => self.block(&block.stmts),
            Stmt::Expr(stmt) => {
                let value = self.expr(&stmt.expr);
                // A function of the plan's own that gives no value, not even `undefined`, always throws.
                if let Some(name) = stmt.expr.as_call().and_then(|call| call.callee.as_expr()?.as_ident()) {
                    self.reached &=
                        !(value.is_empty() && self.load(name).any(|case| matches!(case, Case::Function(_))));
                }
            }
            Stmt::Decl(decl) => self.decl(decl),
            Stmt::Return(exit) => {
                let value = exit.arg.as_ref().map_or_else(|| Case::Undefined.into(), |arg| self.expr(arg));
                self.exit(&value, Some(exit));
                self.reached = false;
            }
            Stmt::Throw(throw) => {
                let thrown = self.expr(&throw.arg);
                self.escape(&thrown);
                self.reached = false;
            }
            Stmt::Break(_) | Stmt::Continue(_) => self.reached = false,
            Stmt::If(branch) => {
                let (may_hold, may_fail) = self.test(&branch.test);
                let ((), then) = self.when(may_hold, |this| this.stmt(&branch.cons));
                let ((), otherwise) = self.when(may_fail, |this| branch.alt.iter().for_each(|alt| this.stmt(alt)));
                self.reached = then || otherwise;
            }
            Stmt::Switch(switch) => self.switch(switch),
            Stmt::Try(attempt) => self.attempt(attempt),
            Stmt::Labeled(labeled) => self.body(true, &labeled.body),
            Stmt::While(repeat) => {
                let (may_hold, _) = self.test(&repeat.test);
                self.body(may_hold, &repeat.body);
            }
            Stmt::DoWhile(repeat) => {
                self.body(true, &repeat.body);
                self.test(&repeat.test);
            }
            Stmt::For(repeat) => {
                match &repeat.init {
                    Some(VarDeclOrExpr::VarDecl(decl)) => self.variables(decl),
                    Some(VarDeclOrExpr::Expr(start)) => _ = self.expr(start),
                    None => {}
                }
                let may_hold = repeat.test.as_ref().is_none_or(|test| self.test(test).0);
                self.when(may_hold, |this| repeat.update.as_ref().map(|update| this.expr(update)));
                self.body(may_hold, &repeat.body);
            }
            Stmt::ForIn(each) => {
                self.expr(&each.right);
                self.each(&each.left, &Case::String.into(), &each.body);
            }
            Stmt::ForOf(each) => {
                let iterable = self.expr(&each.right);
                let elements = self.iterate(&iterable, each.right.span());
                let elements = if each.is_await { self.awaited(&elements) } else { elements };
                self.each(&each.left, &elements, &each.body);
            }
            Stmt::Empty(_) | Stmt::Debugger(_) | Stmt::With(_) => {}
        }
    }

    fn each(&mut self, head: &'a ForHead, element: &Value, body: &'a Stmt) {
        match head {
            ForHead::VarDecl(decl) => decl.decls.iter().for_each(|one| self.bind(&one.name, element)),
            ForHead::Pat(pattern) => self.bind(pattern, element),
            ForHead::UsingDecl(_) => {}
        }
        self.body(true, body);
    }

    fn switch(&mut self, switch: &'a SwitchStmt) {
        let subject = self.expr(&switch.discriminant);
        switch.cases.iter().for_each(|case| self.hoist(&case.cons));
        let (mut unmatched, mut matches) = (subject.clone(), Vec::new());
        for case in &switch.cases {
            matches.push(case.test.as_ref().map(|test| {
                let label = self.expr(test);
                self.check_member(&subject, &label, test.span(), switch.span);
                unmatched = unmatched.only(|case| Value::from(case).equals(&label).has(Case::Bool(false)));
                subject.equals(&label).has(Case::Bool(true))
            }));
        }
        let mut falls_in = false;
        for (case, matches) in switch.cases.iter().zip(matches) {
            let reached = falls_in || matches.unwrap_or(!unmatched.is_empty());
            ((), falls_in) = self.when(reached, |this| case.cons.iter().for_each(|stmt| this.stmt(stmt)));
        }
    }

    fn attempt(&mut self, attempt: &'a TryStmt) {
        let ((), mut ends) = self.when(true, |this| this.block(&attempt.block.stmts));
        if let Some(handler) = &attempt.handler {
            handler.param.iter().for_each(|pattern| self.bind(pattern, &Value::unknown()));
            ends |= self.when(true, |this| this.block(&handler.body.stmts)).1;
        }
        attempt.finalizer.iter().for_each(|block| self.block(&block.stmts));
        self.reached &= ends;
    }

    fn decl(&mut self, decl: &'a Decl) {
        match decl {
            Decl::Var(decl) if !decl.declare => self.variables(decl),
            Decl::Class(decl) if !decl.declare => {
                self.store(&decl.ident, &Value::unknown());
                self.class(&decl.class);
            }
            Decl::TsEnum(decl) if !decl.declare => self.store(&decl.id, &Value::unknown()),
            _ => {}
        }
    }

    fn variables(&mut self, decl: &'a VarDecl) {
        for one in &decl.decls {
            let value = one.init.as_ref().map_or_else(|| Case::Undefined.into(), |init| self.expr(init));
            self.bind(&one.name, &value);
        }
    }

    pub(crate) fn bind(&mut self, pattern: &'a Pat, value: &Value) {
        deeper(|| match pattern {
            Pat::Ident(name) => self.store(name, value),
            Pat::Array(array) => self.bind_array(array, value),
            Pat::Object(object) => self.bind_object(object, value),
            Pat::Rest(rest) => self.bind(&rest.arg, value),
            Pat::Assign(default) => {
                let value = self.defaulted(value, &default.right);
                self.bind(&default.left, &value);
            }
            Pat::Expr(target) => self.assign_to(target, value),
            Pat::Invalid(_) => {}
        });
    }

    pub(crate) fn assign_to(&mut self, target: &'a Expr, value: &Value) {
        match unwrapped(target) {
            Expr::Ident(name) => self.store(name, value),
            Expr::Member(member) => {
                let (receiver, key) = self.place(member);
                self.write(&receiver, &key, value);
            }
            _ => self.write(&Value::unknown(), &Key::any(target.span()), value),
        }
    }

    pub(crate) fn defaulted(&mut self, value: &Value, default: &'a Expr) -> Value {
        let needed = value.any(|case| case == Case::Undefined || case.is_opaque());
        let (fallback, _) = self.when(needed, |this| this.expr(default));
        value.only(|case| case != Case::Undefined).or(if needed { &fallback } else { value })
    }

    pub(crate) fn bind_array(&mut self, pattern: &'a ArrayPat, value: &Value) {
        let is_tuple = |this: &Self, case| matches!(case, Case::Object(id) if this.objects[id].items.is_some());
        let (tuples, others) = (value.only(|case| is_tuple(self, case)), value.only(|case| !is_tuple(self, case)));
        let all = self.iterate(value, pattern.span);
        let unordered = self.elements(&others, pattern.span).unwrap_or_else(|| all.clone());
        for (index, element) in pattern.elems.iter().enumerate() {
            let Some(element) = element else { continue };
            let mut item = if others.is_empty() { Value::NONE } else { unordered.clone().with(Case::Undefined) };
            if element.is_rest() {
                item = self.array(element.span(), &all);
            } else {
                tuples.cases().for_each(|tuple| _ = item.join(&self.item(tuple, Some(index))));
            }
            self.bind(element, &item);
        }
    }

    pub(crate) fn bind_object(&mut self, pattern: &'a ObjectPat, value: &Value) {
        let mut taken = rustc_hash::FxHashSet::default();
        for property in &pattern.props {
            let usage = |has_default, span: Span| if has_default { Use::Probe(span) } else { Use::Value };
            match property {
                ObjectPatProp::KeyValue(pair) => {
                    let key = self.property_key(&pair.key);
                    let field = self.read(value, &key, usage(pair.value.is_assign(), pair.span()));
                    taken.extend(key.name());
                    self.bind(&pair.value, &field);
                }
                ObjectPatProp::Assign(shorthand) => {
                    let key = self.named(&shorthand.key.sym, shorthand.key.span);
                    let mut field = self.read(value, &key, usage(shorthand.value.is_some(), shorthand.span));
                    if let Some(default) = &shorthand.value {
                        field = self.defaulted(&field, default);
                    }
                    taken.extend(key.name());
                    self.store(&shorthand.key, &field);
                }
                ObjectPatProp::Rest(_) if value.is_empty() => {}
                ObjectPatProp::Rest(rest) => {
                    let mut copy = self.spread(value);
                    copy.fields.retain(|name, _| !taken.contains(name));
                    if taken.len() + 1 < pattern.props.len() {
                        copy.fields.values_mut().for_each(|field| _ = field.add(Case::Undefined));
                    }
                    let others = self.finish((rest.span, Class::Plain, 0), copy);
                    self.bind(&rest.arg, &others);
                }
            }
        }
    }
}
