//! The forms of expression that say something about promises.

use planscript_syntax::unwrapped;
use swc_atoms::Atom;
use swc_ecma_ast as ast;

pub(in crate::lower) fn is_promise_method(name: &str) -> bool {
    matches!(name, "then" | "catch" | "finally")
}

/// Whether a method of this name takes something out of a collection, where promises are kept on purpose.
pub(in crate::lower) fn takes_out(name: &str) -> bool {
    matches!(name, "get" | "at" | "find" | "findLast" | "pop" | "shift")
}

/// Whether a call only puts its arguments in a collection.
pub(in crate::lower) fn puts_in(callee: &ast::Expr) -> bool {
    method(callee).is_some_and(|(_, name)| matches!(name.as_str(), "push" | "unshift" | "set" | "add"))
}

/// The object and the name in `object.name` or `object?.name`.
pub(super) fn method(callee: &ast::Expr) -> Option<(&ast::Expr, &Atom)> {
    let member = match unwrapped(callee) {
        ast::Expr::OptChain(link) => link.base.as_member()?,
        other => other.as_member()?,
    };
    Some((unwrapped(&member.obj), &member.prop.as_ident()?.sym))
}

pub(super) fn callee_of(expr: &ast::Expr) -> Option<&ast::Expr> {
    unwrapped(expr).as_call()?.callee.as_expr().map(|callee| unwrapped(callee))
}

pub(super) fn is_taken_out(expr: &ast::Expr) -> bool {
    callee_of(expr).and_then(method).is_some_and(|(_, name)| takes_out(name))
}

pub(super) fn is_looked_up(expr: &ast::Expr) -> bool {
    is_taken_out(expr) || unwrapped(expr).as_member().is_some_and(|member| member.prop.is_computed())
}

/// The name of a variable or a field.
pub(super) fn last_name(expr: &ast::Expr) -> Option<Atom> {
    Source::of(expr).map(|source| source.name)
}

pub(super) fn is_async(function: &ast::Expr) -> bool {
    match unwrapped(function) {
        ast::Expr::Arrow(arrow) => arrow.is_async,
        other => other.as_fn_expr().is_some_and(|expr| expr.function.is_async),
    }
}

/// `new Promise((done) => setTimeout(done, ms))`
pub(super) fn is_sleep(new: &ast::NewExpr) -> bool {
    let sets_timer = |expr: &ast::Expr| {
        let callback = unwrapped(expr).as_call().and_then(|call| call.args.first());
        callee_of(expr).is_some_and(|callee| callee.is_ident_ref_to("setTimeout"))
            && callback.is_some_and(|callback| callback.expr.is_ident())
    };
    let executor = new.args.iter().flatten().next().and_then(|executor| unwrapped(&executor.expr).as_arrow());
    new.callee.is_ident_ref_to("Promise")
        && executor.is_some_and(|arrow| match &*arrow.body {
            ast::ArrowFunctionBody::Expr(expr) => sets_timer(expr),
            ast::ArrowFunctionBody::FunctionBody(body) => {
                matches!(body.stmts.as_slice(), [ast::Stmt::Expr(only)] if sets_timer(&only.expr))
            }
        })
}

/// A function, as a call names it.
pub(super) struct Source {
    pub name: Atom,
    /// The name that it is reached through. It is a tool or a built-in if the script does not declare that.
    pub root: Option<Atom>,
}

impl Source {
    pub fn of(callee: &ast::Expr) -> Option<Self> {
        let (object, name) = match unwrapped(callee) {
            whole @ ast::Expr::Ident(name) => (whole, &name.sym),
            other => method(other)?,
        };
        Some(Self { name: name.clone(), root: object.as_ident().map(|root| root.sym.clone()) })
    }
}
