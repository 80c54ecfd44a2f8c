//! Parses an expression, and checks that it uses only what it may see.

use std::collections::HashMap;

use planscript_syntax::{Diagnostic, Lines, Options, bound_names, offset, parse, unwrapped};
use serde_json::Value;
use swc_common::{Span, Spanned};
use swc_ecma_ast as ast;
use swc_ecma_visit::{Visit, VisitWith, noop_visit_type};

use super::tree::Expression;
use crate::MAX_TOTAL_BYTES;
use crate::script::Code;
use crate::sources::{At, Sources};

const REFUSED_MEMBERS: [&str; 3] = ["constructor", "__proto__", "prototype"];
const REFUSED_VARIABLES: &str = "eval Function window document global globalThis process require module exports \
    __dirname __filename Promise Proxy Reflect constructor __proto__ prototype setTimeout setInterval setImmediate \
    clearTimeout clearInterval clearImmediate queueMicrotask";

/// An expression that can go into a script once its free names are accounted for.
#[derive(Default)]
pub(super) struct Checked {
    /// It can stand wherever an argument can.
    pub code: Code,
    pub literal: Literal,
    /// The variables that it uses and does not declare.
    pub free: Vec<(At, String)>,
    /// The argument of each call of `include`.
    pub includes: Vec<(At, String)>,
}

/// What can be told of a value without running anything.
#[derive(Clone, Default, PartialEq)]
pub(super) enum Literal {
    #[default]
    Unknown,
    /// A string, number, boolean or `null`.
    Plain(Value),
    /// With its elements, if all are strings.
    Array(Option<Vec<String>>),
    /// With the keys that are written out.
    Object(Vec<(At, String)>),
}

pub(super) fn check(sources: &mut Sources, expression: &Expression) -> Option<Checked> {
    let first = read(expression.at, &expression.code);
    // Doubled braces that hold no object literal are read as parentheses.
    let second = || Some(read(expression.at, &expression.code.with_brackets(['{', '}'], ['(', ')'])?));
    let (checked, errors) = match first {
        Err(errors) => {
            second().and_then(Result::ok).map_or((None, errors), |(checked, errors)| (Some(checked), errors))
        }
        Ok((checked, errors)) => (Some(checked), errors),
    };
    errors.into_iter().for_each(|(at, message)| sources.error(at, message));
    checked
}

type Errors = Vec<(At, String)>;

/// Fails on broken syntax.
fn read(at: At, inner: &Code) -> Result<(Checked, Errors), Errors> {
    // The line break ends a comment.
    let code = inner.between(at, "(", "\n)");
    let options = Options { max_bytes: MAX_TOTAL_BYTES, ..Options::default() };
    let result = parse(code.text(), options, |statements| {
        let [ast::Stmt::Expr(statement)] = statements else { return None };
        let whole = &statement.expr.as_paren()?.expr;
        let mut survey = Survey { code: &code, bound: HashMap::new(), checked: Checked::default(), errors: Vec::new() };
        whole.visit_with(&mut survey);
        let (before, after) = match inner.text().rsplit('\n').next().is_some_and(|last| last.contains("//")) {
            true => ("(", "\n)"),
            false if whole.is_seq() => ("(", ")"),
            false => ("", ""),
        };
        let literal = survey.literal(unwrapped(whole));
        Some((Checked { code: inner.between(at, before, after), literal, ..survey.checked }, survey.errors))
    });
    match result {
        Ok(found) => found.ok_or_else(|| vec![(at, "Braces must hold one expression".into())]),
        Err(diagnostics) => Err(diagnostics.into_iter().take(1).map(|found| placed(&code, at, found)).collect()),
    }
}

fn placed(code: &Code, whole: At, diagnostic: Diagnostic) -> (At, String) {
    let (text, lines) = (code.text(), Lines::new(code.text()));
    let reached = |&at: &usize| lines.locate(text, at as u32) >= (diagnostic.line, diagnostic.column);
    let at = text.char_indices().map(|(at, _)| at).find(reached).map_or(whole, |at| code.origin(at).0);
    (at, format!("Invalid expression: {}", diagnostic.message))
}

struct Survey<'c> {
    code: &'c Code,
    /// How many of the enclosing scopes declare each name.
    bound: HashMap<String, usize>,
    checked: Checked,
    errors: Errors,
}

impl Survey<'_> {
    fn place(&self, span: Span) -> At {
        self.code.origin(offset(span.lo) as usize).0
    }

    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.errors.push((self.place(span), message.into()));
    }

    fn refuse_name(&mut self, span: Span, name: &str) {
        self.error(span, format!("The name {name:?} is not allowed in an expression"));
    }

    fn refuse_async(&mut self, span: Span, is_async: bool) {
        if is_async {
            self.error(span, "An expression cannot use `async` or `await`");
        }
    }

    fn is_bound(&self, name: &str) -> bool {
        self.bound.get(name).is_some_and(|&count| count > 0)
    }

    fn scope(&mut self, names: Vec<String>, visit: impl FnOnce(&mut Self)) {
        names.iter().for_each(|name| *self.bound.entry(name.clone()).or_default() += 1);
        visit(self);
        names.iter().for_each(|name| _ = self.bound.get_mut(name).map(|count| *count -= 1));
    }

    fn literal(&self, expr: &ast::Expr) -> Literal {
        match expr {
            ast::Expr::Lit(ast::Lit::Bool(value)) => Literal::Plain(value.value.into()),
            ast::Expr::Lit(ast::Lit::Num(number)) => Literal::Plain(number.value.into()),
            ast::Expr::Lit(ast::Lit::Null(_)) => Literal::Plain(Value::Null),
            ast::Expr::Array(array) => {
                Literal::Array(array.elems.iter().map(|item| item.as_ref().and_then(string_argument)).collect())
            }
            ast::Expr::Object(object) => {
                let keys = object.props.iter().filter_map(|property| {
                    let name = match &**property.as_prop()? {
                        ast::Prop::Shorthand(name) => name.sym.to_string(),
                        ast::Prop::KeyValue(ast::KeyValueProp { key, .. })
                        | ast::Prop::Method(ast::MethodProp { key, .. }) => {
                            key.as_ident().map(|name| &*name.sym).or_else(|| key.as_str()?.value.as_str())?.into()
                        }
                        _ => return None,
                    };
                    Some((self.place(property.span()), name))
                });
                Literal::Object(keys.collect())
            }
            _ => string(expr).map_or(Literal::Unknown, |text| Literal::Plain(text.into())),
        }
    }
}

fn string(expr: &ast::Expr) -> Option<String> {
    let text = match unwrapped(expr) {
        ast::Expr::Lit(ast::Lit::Str(text)) => &text.value,
        ast::Expr::Tpl(template) if template.exprs.is_empty() => template.quasis.first()?.cooked.as_ref()?,
        _ => return None,
    };
    text.as_str().map(String::from)
}

fn string_argument(argument: &ast::ExprOrSpread) -> Option<String> {
    string(&argument.expr).filter(|_| argument.spread.is_none())
}

fn names<'p>(patterns: impl IntoIterator<Item = &'p ast::Pat>) -> Vec<String> {
    let mut names = Vec::new();
    patterns.into_iter().for_each(|pattern| bound_names(pattern, &mut |name| names.push(name.sym.to_string())));
    names
}

fn variables(declaration: Option<&ast::VarDecl>) -> Vec<String> {
    names(declaration.iter().flat_map(|declaration| &declaration.decls).map(|declarator| &declarator.name))
}

/// What a block declares. A `var` counts for its own block only, which errs on the side of refusing.
fn declared<'s>(statements: impl IntoIterator<Item = &'s ast::Stmt>) -> Vec<String> {
    let declared = |declaration: &ast::Decl| match declaration {
        ast::Decl::Fn(function) if !function.declare && function.function.body.is_some() => {
            vec![function.ident.sym.to_string()]
        }
        ast::Decl::Class(class) if !class.declare => vec![class.ident.sym.to_string()],
        other => variables(other.as_var().map(|declaration| &**declaration).filter(|declaration| !declaration.declare)),
    };
    statements.into_iter().filter_map(ast::Stmt::as_decl).flat_map(declared).collect()
}

impl Visit for Survey<'_> {
    noop_visit_type!();

    fn visit_ident(&mut self, ident: &ast::Ident) {
        let (at, is_users) = self.code.origin(offset(ident.span.lo) as usize);
        let name = &*ident.sym;
        if is_users && (name.starts_with("$$") || REFUSED_VARIABLES.split_ascii_whitespace().any(|other| other == name))
        {
            self.refuse_name(ident.span, name);
        } else if is_users && !self.is_bound(name) {
            self.checked.free.push((at, name.into()));
        }
    }

    fn visit_member_prop(&mut self, property: &ast::MemberProp) {
        let computed = || string(&property.as_computed()?.expr);
        let name = property.as_ident().map(|name| name.sym.to_string()).or_else(computed);
        if let Some(name) = name.filter(|name| REFUSED_MEMBERS.contains(&name.as_str())) {
            self.refuse_name(property.span(), &name);
        }
        property.visit_children_with(self);
    }

    fn visit_call_expr(&mut self, call: &ast::CallExpr) {
        let callee = call.callee.as_expr().and_then(|callee| callee.as_ident());
        if callee.is_some_and(|name| name.sym == "include" && !self.is_bound("include"))
            && let [argument] = &call.args[..]
            && let Some(path) = string_argument(argument)
        {
            return self.checked.includes.push((self.place(argument.span()), path));
        }
        call.visit_children_with(self);
    }

    fn visit_await_expr(&mut self, expr: &ast::AwaitExpr) {
        self.refuse_async(expr.span, true);
    }

    fn visit_arrow_expr(&mut self, arrow: &ast::ArrowExpr) {
        self.refuse_async(arrow.span, arrow.is_async);
        self.scope(names(&arrow.params), |survey| arrow.visit_children_with(survey));
    }

    fn visit_function(&mut self, function: &ast::Function) {
        self.refuse_async(function.span, function.is_async);
        let mut own = names(function.params.iter().map(|parameter| &parameter.pat));
        own.push("arguments".into());
        self.scope(own, |survey| function.visit_children_with(survey));
    }

    fn visit_fn_expr(&mut self, function: &ast::FnExpr) {
        let own = function.ident.iter().map(|name| name.sym.to_string()).collect();
        self.scope(own, |survey| function.visit_children_with(survey));
    }

    fn visit_class_expr(&mut self, class: &ast::ClassExpr) {
        let own = class.ident.iter().map(|name| name.sym.to_string()).collect();
        self.scope(own, |survey| class.visit_children_with(survey));
    }

    fn visit_constructor(&mut self, constructor: &ast::Constructor) {
        self.refuse_name(constructor.span, "constructor");
    }

    fn visit_stmts(&mut self, statements: &[ast::Stmt]) {
        self.scope(declared(statements), |survey| statements.iter().for_each(|statement| statement.visit_with(survey)));
    }

    fn visit_stmt(&mut self, statement: &ast::Stmt) {
        let own = match statement {
            ast::Stmt::For(head) => {
                variables(head.init.as_ref().and_then(|init| init.as_var_decl()).map(|init| &**init))
            }
            ast::Stmt::ForIn(ast::ForInStmt { left, .. }) | ast::Stmt::ForOf(ast::ForOfStmt { left, .. }) => {
                variables(left.as_var_decl().map(|left| &**left))
            }
            // A label is no variable.
            ast::Stmt::Labeled(labeled) => return labeled.body.visit_with(self),
            ast::Stmt::Break(_) | ast::Stmt::Continue(_) => return,
            _ => Vec::new(),
        };
        self.scope(own, |survey| statement.visit_children_with(survey));
    }

    fn visit_catch_clause(&mut self, clause: &ast::CatchClause) {
        self.scope(names(&clause.param), |survey| clause.visit_children_with(survey));
    }
}
