//! Turns a module or a lone function into a script. Edits keep every line where it was.

use std::ops::Range;

use planscript_syntax::{Options, offset, parse_module, unwrapped};
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;
use swc_ecma_visit::{Visit, VisitWith};

use crate::check::has_output;

/// What a function is called if the model gave it no name.
const ENTRY: &str = "$plan";

/// Code that does not parse stays as it is, for the checker to report.
pub(super) fn script(code: &str) -> String {
    let (code, entry) = parse_module(code, Options::default(), |items| without_module_syntax(code, items))
        .unwrap_or_else(|_| (code.to_owned(), None));
    parse_module(&code, Options::default(), |items| with_output(&code, items, entry.as_deref())).unwrap_or(code.clone())
}

fn range(span: Span) -> Range<usize> {
    offset(span.lo) as usize..offset(span.hi) as usize
}

/// Also gives the name of the default export.
fn without_module_syntax(code: &str, items: &[ModuleItem]) -> (String, Option<String>) {
    let (mut script, mut copied, mut entry) = (String::new(), 0, None);
    for decl in items.iter().filter_map(ModuleItem::as_module_decl) {
        let whole = range(decl.span());
        let mut keep_from = |span: Span, name: Option<&Ident>, is_default: bool| {
            if is_default {
                entry = Some(name.map_or(ENTRY, |name| &name.sym).to_owned());
            }
            (range(span).start, if is_default && name.is_none() { format!("const {ENTRY} = ") } else { String::new() })
        };
        let (end, replacement) = match decl {
            ModuleDecl::ExportDecl(_) => (whole.start + "export".len(), String::new()),
            ModuleDecl::ExportDefaultExpr(export) => keep_from(export.expr.span(), export.expr.as_ident(), true),
            ModuleDecl::ExportDefaultDecl(ExportDefaultDecl { decl: DefaultDecl::Fn(function), .. }) => {
                keep_from(function.function.span, function.ident.as_ref(), true)
            }
            ModuleDecl::ExportDefaultDecl(export) => keep_from(export.decl.span(), None, false),
            _ => (whole.end, String::new()),
        };
        let (Some(before), Some(removed)) = (code.get(copied..whole.start), code.get(whole.start..end)) else {
            continue;
        };
        script += before;
        // Without a semicolon, the statements on both sides could join.
        if before.trim_end().ends_with(|c| c != ';')
            && end == whole.end
            && code[end..].trim_start().starts_with(['(', '[', '`'])
        {
            script.push(';');
        }
        script += &replacement;
        script.extend(removed.matches('\n'));
        copied = end + usize::from(code[end..].starts_with(' '));
        if decl.is_export_default_decl() && !replacement.is_empty() {
            script += &code[copied..whole.end];
            script.push(';');
            copied = whole.end;
        }
    }
    (script + &code[copied..], entry)
}

/// Calls a function that holds the whole plan, and returns a last expression that is plainly meant as the output.
fn with_output(code: &str, items: &[ModuleItem], exported: Option<&str>) -> String {
    let body: Vec<&Stmt> = items.iter().filter_map(ModuleItem::as_stmt).filter(|stmt| !stmt.is_empty()).collect();
    let Some((&last, _)) = body.split_last() else { return code.to_owned() };
    let functions: Vec<_> = body.iter().flat_map(|stmt| declared_functions(stmt)).collect();
    let is_function = |name: &str| functions.iter().any(|(known, _)| *known == name);
    let lead = if has_output(&body) { "" } else { "return " };
    let mut calls = Calls::default();
    body.iter().for_each(|stmt| stmt.visit_with(&mut calls));
    let never_called = |name: &str| !calls.0.contains(name);

    let entry = exported.or_else(|| {
        let mut unused =
            functions.iter().filter(|(name, arity)| *arity == 0 && never_called(name)).map(|(name, _)| *name);
        let only_declares = body.iter().all(|stmt| stmt.is_decl());
        // Where there is an output already, an unused function may be a mere leftover.
        let is_entry = |name: &&str| !lead.is_empty() || matches!(*name, "main" | "run" | "plan");
        unused.next().filter(|name| only_declares && is_entry(name) && unused.next().is_none())
    });
    match (entry, last.as_expr()) {
        // A wrapper that expects its tools as arguments stays uncalled, and the checker asks for an output.
        (Some(name), _) if functions.contains(&(name, 0)) && never_called(name) => format!("{code}\n{lead}{name}();"),
        (Some(name), _) if !is_function(name) && !lead.is_empty() => format!("{code}\nreturn {name};"),
        (_, Some(ExprStmt { expr, .. })) => {
            let Range { start, end } = range(expr.span());
            let (before, text, after) = (&code[..start], &code[start..end], &code[end..]);
            let value = unwrapped(expr);
            let called = value.as_await_expr().map_or(value, |wait| unwrapped(&wait.arg)).as_call();
            let is_own =
                |callee: &Expr| arity(callee).is_some() || callee.as_ident().is_some_and(|f| is_function(&f.sym));
            if arity(value) == Some(0) {
                format!("{before}{}({text})(){after}", if lead.is_empty() && start > 0 { ";" } else { lead })
            } else if called.and_then(|call| call.callee.as_expr()).is_some_and(|callee| is_own(unwrapped(callee)))
                || (body.len() > 1 && only_computes(value))
            {
                format!("{before}{lead}{text}{after}")
            } else {
                code.to_owned()
            }
        }
        _ => code.to_owned(),
    }
}

/// Whether a statement of this would be pointless, unless its value is the output.
fn only_computes(value: &Expr) -> bool {
    match value {
        Expr::Bin(binary) => !binary.op.may_short_circuit(),
        _ => matches!(value, Expr::Ident(_) | Expr::Object(_) | Expr::Array(_) | Expr::Tpl(_) | Expr::Member(_)),
    }
}

/// How many parameters a function expression needs.
fn arity(expr: &Expr) -> Option<usize> {
    match unwrapped(expr) {
        Expr::Arrow(arrow) => Some(required(arrow.params.iter())),
        Expr::Fn(expr) => Some(required(expr.function.params.iter().map(|param| &param.pat))),
        _ => None,
    }
}

fn required<'a>(parameters: impl Iterator<Item = &'a Pat>) -> usize {
    parameters.filter(|pattern| !pattern.is_assign() && !pattern.is_rest()).count()
}

fn declared_functions(stmt: &Stmt) -> Vec<(&str, usize)> {
    match stmt {
        Stmt::Decl(Decl::Fn(decl)) if decl.function.body.is_some() => {
            vec![(&decl.ident.sym, required(decl.function.params.iter().map(|param| &param.pat)))]
        }
        Stmt::Decl(Decl::Var(decl)) => {
            decl.decls.iter().filter_map(|one| Some((&*one.name.as_ident()?.sym, arity(one.init.as_ref()?)?))).collect()
        }
        _ => Vec::new(),
    }
}

/// The names that are called or passed on. A name alone in a statement is what is left of `export default name`.
#[derive(Default)]
struct Calls(rustc_hash::FxHashSet<String>);

impl Visit for Calls {
    fn visit_expr_stmt(&mut self, stmt: &ExprStmt) {
        if !stmt.expr.is_ident() {
            stmt.expr.visit_with(self);
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Ident(name) => _ = self.0.insert(name.sym.to_string()),
            _ => expr.visit_children_with(self),
        }
    }
}
