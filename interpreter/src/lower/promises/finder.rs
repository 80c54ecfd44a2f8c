//! One pass over a script that gathers the evidence. It goes by names, whatever their scope.

use std::ops::Range;

use planscript_syntax::unwrapped;
use rustc_hash::{FxHashMap, FxHashSet};
use swc_atoms::Atom;
use swc_common::Span;
use swc_ecma_ast as ast;
use swc_ecma_visit::{Visit, VisitWith, noop_visit_type};

use super::Promises;
use super::shapes::{
    Source, callee_of, is_async, is_looked_up, is_promise_method, is_sleep, is_taken_out, last_name, method, puts_in,
};
use crate::realm::realm;

#[derive(Default)]
pub(super) struct Finder {
    found: Promises,
    declared: FxHashSet<Atom>,
    /// Whether all functions and methods of a name are async.
    functions: FxHashMap<Atom, bool>,
    /// Those whose result must be a promise. A tool or an async function makes its own; any other may pass one on.
    sources: Vec<Source>,
    /// The name of a function that is not async, and a function whose result it returns.
    returned_calls: Vec<(Atom, Source)>,
    /// The name of the function being visited, unless it is async, and that of the function that comes next.
    within: Option<Atom>,
    next_name: Option<Atom>,
    /// How many places so far may wait for a stored promise.
    waits: usize,
    /// It has a `Promise.all` of promises that are made on the spot.
    gathers: bool,
    /// A function gives what it finds in a cache, which callers that run side by side may share as a promise.
    remembers: bool,
    /// The variables and fields that are returned, and those that may hold a promise from elsewhere.
    returned_names: FxHashSet<Atom>,
    holders: FxHashSet<Atom>,
    /// The collections that something is put in, and each `try` block without a wait, with its part of that list.
    filled: Vec<Atom>,
    blocks: Vec<(Span, Range<usize>)>,
    /// The names in the arguments of `Promise.all` and its kin, and whether such arguments are being visited.
    combined: FxHashSet<Atom>,
    combining: bool,
}

impl Finder {
    pub fn conclude(mut self) -> Promises {
        self.found.plain_blocks = self.plain_blocks();
        let remembers = self.remembers || !self.returned_names.is_disjoint(&self.holders);
        let Finder { mut found, declared, functions, sources, returned_calls, gathers, .. } = self;
        let is_outside = |source: &Source| source.root.as_ref().is_some_and(|root| !declared.contains(root));
        let makes_its_own = |source: &Source| functions.get(&source.name) == Some(&true) || is_outside(source);
        found.kept |= gathers && remembers || !sources.iter().all(makes_its_own);
        found.concurrent |= found.kept;

        let (mut callers, mut relays) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for (function, source) in returned_calls {
            let is_tool =
                is_outside(&source) && source.root.as_ref().is_some_and(|root| realm().global(root).is_none());
            let is_callback = source.root.as_ref() == Some(&source.name)
                && !is_outside(&source)
                && !functions.contains_key(&source.name);
            if is_tool || is_callback {
                relays.push(function)
            } else {
                callers.entry(source.name).or_default().push(function)
            }
        }
        while let Some(relay) = relays.pop() {
            relays.extend(callers.remove(&relay).unwrap_or_default());
            found.relays.insert(relay);
        }
        found
    }

    /// A block that fills a list for `Promise.all` means its calls to be promises.
    fn plain_blocks(&self) -> FxHashSet<Span> {
        let lists: Vec<_> = (0..self.filled.len()).filter(|&at| self.combined.contains(&self.filled[at])).collect();
        let before = |end| lists.partition_point(|&at| at < end);
        self.blocks.iter().filter(|(_, part)| before(part.start) == before(part.end)).map(|(span, _)| *span).collect()
    }

    fn keep(&mut self) {
        self.found.kept = true;
        self.waits += 1;
    }

    fn needs_promise_from(&mut self, function: &ast::Expr) {
        match Source::of(function) {
            Some(source) if is_promise_method(&source.name) => {}
            Some(source) if matches!(source.name.as_str(), "call" | "apply") => self.keep(),
            Some(source) => self.sources.push(source),
            None if is_async(function) => {}
            None => self.keep(),
        }
    }

    fn called(&mut self, callee: &ast::Expr, args: &[ast::ExprOrSpread]) {
        match method(callee) {
            Some((promise, name)) if is_promise_method(name) => {
                self.found.concurrent = true;
                match callee_of(promise) {
                    Some(function) => self.needs_promise_from(function),
                    None => self.keep(),
                }
            }
            Some((list, _)) if puts_in(callee) => self.filled.extend(last_name(list)),
            Some((_, name)) if name == "forEach" => {
                let callback = args.first().and_then(|callback| unwrapped(&callback.expr).as_arrow());
                if let Some(ast::ArrowFunctionBody::Expr(value)) =
                    callback.filter(|arrow| !arrow.is_async).map(|arrow| &*arrow.body)
                {
                    self.found.discarded.extend(unwrapped(value).as_call().map(|call| call.span));
                }
            }
            _ => {}
        }
    }

    /// Whether this is `Promise.all` of a list of calls, or of `list.map(f)` for an `f` that may be async.
    fn is_gathering(&mut self, call: &ast::CallExpr) -> bool {
        let gathers = call.callee.as_expr().and_then(|callee| method(callee)).is_some_and(|(object, name)| {
            object.is_ident_ref_to("Promise") && matches!(name.as_str(), "all" | "allSettled")
        });
        let Some(list) = call.args.first().map(|list| unwrapped(&list.expr)).filter(|_| gathers) else { return false };
        if let Some(array) = list.as_array() {
            return array.elems.iter().flatten().all(|element| {
                let Some(function) = callee_of(&element.expr).filter(|_| element.spread.is_none()) else {
                    return false;
                };
                self.found.gathered.extend(unwrapped(&element.expr).as_call().map(|call| call.span));
                self.needs_promise_from(function);
                true
            });
        }
        let mapped = list.as_call().filter(|_| callee_of(list).and_then(method).is_some_and(|(_, name)| name == "map"));
        match mapped.and_then(|call| call.args.first()).map(|function| unwrapped(&function.expr)) {
            Some(ast::Expr::Ident(name)) => self.sources.push(Source { name: name.sym.clone(), root: None }),
            Some(function) if is_async(function) => {}
            _ => return false,
        }
        true
    }

    fn awaited(&mut self, value: &ast::Expr) {
        if !(value.is_call() || value.is_new() || value.is_lit()) || is_taken_out(value) {
            self.keep();
        } else if value.as_call().is_some_and(|call| call.args.iter().any(|arg| arg.expr.is_ident())) {
            self.waits += 1;
        }
    }

    fn returned(&mut self, value: &ast::Expr) {
        match unwrapped(value) {
            ast::Expr::Cond(choice) => [&choice.cons, &choice.alt].into_iter().for_each(|value| self.returned(value)),
            ast::Expr::Bin(binary) if binary.op.may_short_circuit() => self.returned(&binary.right),
            other => {
                self.remembers |= is_looked_up(other) || other.is_assign();
                self.returned_names.extend(last_name(other));
                self.returned_calls.extend(self.within.clone().zip(callee_of(other).and_then(Source::of)));
            }
        }
    }

    fn function(&mut self, is_async: bool, visit: impl FnOnce(&mut Self)) {
        let name = self.next_name.take();
        if let Some(name) = &name {
            *self.functions.entry(name.clone()).or_insert(true) &= is_async;
        }
        self.found.concurrent |= is_async;
        let outer = std::mem::replace(&mut self.within, name.filter(|_| !is_async));
        visit(self);
        self.within = outer;
    }

    fn name_next(&mut self, name: Option<&Atom>, value: Option<&ast::Expr>) {
        let is_function = value.map(unwrapped).is_none_or(|value| value.is_arrow() || value.is_fn_expr());
        self.next_name = name.filter(|_| is_function).cloned();
    }
}

impl Visit for Finder {
    noop_visit_type!();

    fn visit_expr(&mut self, expr: &ast::Expr) {
        match expr {
            ast::Expr::Call(call) if self.is_gathering(call) => {
                (self.gathers, self.found.concurrent) = (true, true);
                return call.args.visit_with(self);
            }
            ast::Expr::New(new) if is_sleep(new) => {
                self.found.concurrent = true;
                return new.args.visit_with(self);
            }
            ast::Expr::Call(call) if let Some(callee) = call.callee.as_expr() => {
                self.called(callee, &call.args);
                if !self.combining && method(callee).is_some_and(|(object, _)| object.is_ident_ref_to("Promise")) {
                    self.combining = true;
                    call.visit_children_with(self);
                    self.combining = false;
                    return;
                }
            }
            ast::Expr::Assign(assign) if callee_of(&assign.right).is_some() => match assign.left.as_simple() {
                Some(ast::SimpleAssignTarget::Ident(name)) => _ = self.holders.insert(name.sym.clone()),
                Some(ast::SimpleAssignTarget::Member(member)) => {
                    self.holders.extend(member.prop.as_ident().map(|name| name.sym.clone()));
                    self.filled.extend(last_name(&member.obj));
                }
                _ => {}
            },
            ast::Expr::Await(wait) => self.awaited(unwrapped(&wait.arg)),
            ast::Expr::Ident(name) if name.sym == "Promise" => self.keep(),
            _ if self.combining => self.combined.extend(last_name(expr)),
            _ => {}
        }
        expr.visit_children_with(self);
    }

    fn visit_opt_call(&mut self, call: &ast::OptCall) {
        self.called(&call.callee, &call.args);
        call.visit_children_with(self);
    }

    fn visit_return_stmt(&mut self, statement: &ast::ReturnStmt) {
        statement.arg.iter().for_each(|value| self.returned(value));
        statement.visit_children_with(self);
    }

    fn visit_for_of_stmt(&mut self, statement: &ast::ForOfStmt) {
        if statement.is_await {
            self.keep();
        }
        statement.visit_children_with(self);
    }

    fn visit_try_stmt(&mut self, statement: &ast::TryStmt) {
        let (waits, first) = (self.waits, self.filled.len());
        statement.block.visit_with(self);
        if self.waits == waits {
            self.blocks.push((statement.block.span, first..self.filled.len()));
        }
        statement.handler.visit_with(self);
        statement.finalizer.visit_with(self);
    }

    fn visit_function(&mut self, function: &ast::Function) {
        let parameters = function.params.iter().filter_map(|parameter| parameter.pat.as_ident());
        self.holders.extend(parameters.filter(|_| function.is_async).map(|name| name.sym.clone()));
        self.function(function.is_async, |this| function.visit_children_with(this));
    }

    fn visit_arrow_expr(&mut self, arrow: &ast::ArrowExpr) {
        self.function(arrow.is_async, |this| {
            if let ast::ArrowFunctionBody::Expr(value) = &*arrow.body {
                // An async function that only gives back a name is there to pass a promise on.
                this.remembers |= arrow.is_async && unwrapped(value).is_ident();
                this.returned(value);
            }
            arrow.visit_children_with(this);
        });
    }

    fn visit_binding_ident(&mut self, name: &ast::BindingIdent) {
        self.declared.insert(name.sym.clone());
    }

    fn visit_class_decl(&mut self, declaration: &ast::ClassDecl) {
        self.declared.insert(declaration.ident.sym.clone());
        declaration.visit_children_with(self);
    }

    fn visit_fn_decl(&mut self, declaration: &ast::FnDecl) {
        self.declared.insert(declaration.ident.sym.clone());
        self.name_next(Some(&declaration.ident.sym), None);
        declaration.visit_children_with(self);
    }

    fn visit_var_declarator(&mut self, declarator: &ast::VarDeclarator) {
        let name = declarator.name.as_ident().filter(|_| declarator.init.is_some());
        let is_from_cache = declarator.init.as_deref().is_some_and(is_looked_up);
        self.holders.extend(name.filter(|_| is_from_cache).map(|name| name.sym.clone()));
        self.name_next(name.map(|name| &name.sym), declarator.init.as_deref());
        declarator.visit_children_with(self);
    }

    fn visit_class_method(&mut self, method: &ast::ClassMethod) {
        self.name_next(method.key.as_ident().map(|name| &name.sym), None);
        method.visit_children_with(self);
    }

    fn visit_prop(&mut self, property: &ast::Prop) {
        match property {
            ast::Prop::Method(method) => self.name_next(method.key.as_ident().map(|name| &name.sym), None),
            ast::Prop::KeyValue(pair) => self.name_next(pair.key.as_ident().map(|name| &name.sym), Some(&pair.value)),
            _ => {}
        }
        property.visit_children_with(self);
    }
}
