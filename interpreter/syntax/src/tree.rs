//! Small questions about a syntax tree.

use swc_ecma_ast::{Expr, Ident, ObjectPatProp, Pat, TplElement};

/// Calls `found` with each name that a pattern binds, in source order.
pub fn bound_names<'a>(pattern: &'a Pat, found: &mut impl FnMut(&'a Ident)) {
    let mut pending = Vec::new();
    let mut next = Some(Ok(pattern));
    while let Some(item) = next {
        match item {
            Ok(Pat::Ident(name)) | Err(name) => found(&name.id),
            Ok(Pat::Array(array)) => pending.extend(array.elems.iter().rev().flatten().map(Ok)),
            Ok(Pat::Object(object)) => pending.extend(object.props.iter().rev().map(|property| match property {
                ObjectPatProp::KeyValue(pair) => Ok(&*pair.value),
                ObjectPatProp::Assign(shorthand) => Err(&shorthand.key),
                ObjectPatProp::Rest(rest) => Ok(&*rest.arg),
            })),
            Ok(Pat::Rest(rest)) => pending.push(Ok(&rest.arg)),
            Ok(Pat::Assign(default)) => pending.push(Ok(&default.left)),
            Ok(Pat::Expr(_) | Pat::Invalid(_)) => {}
        }
        next = pending.pop();
    }
}

/// The expression inside any parentheses and TypeScript assertions.
pub fn unwrapped(mut expr: &Expr) -> &Expr {
    loop {
        expr = match expr {
            Expr::Paren(inner) => &inner.expr,
            Expr::TsAs(inner) => &inner.expr,
            Expr::TsConstAssertion(inner) => &inner.expr,
            Expr::TsInstantiation(inner) => &inner.expr,
            Expr::TsNonNull(inner) => &inner.expr,
            Expr::TsSatisfies(inner) => &inner.expr,
            Expr::TsTypeAssertion(inner) => &inner.expr,
            _ => return expr,
        };
    }
}

/// A template part as `String.raw` sees it. The tree's own `raw` still has the file's line ends.
pub fn raw_text(part: &TplElement) -> String {
    part.raw.replace("\r\n", "\n").replace('\r', "\n")
}
