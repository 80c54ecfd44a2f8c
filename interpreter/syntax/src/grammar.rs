//! Finds the grammar that reads a source, and words the parser's errors.

use std::panic::{AssertUnwindSafe, catch_unwind};

use swc_common::{BytePos, Spanned};
use swc_ecma_ast::{Decl, EsVersion, ModuleItem, Stmt};
use swc_ecma_parser::error::{Error, SyntaxError};
use swc_ecma_parser::{EsSyntax, Lexer, PResult, Parser, StringInput, Syntax, TsSyntax};

use crate::diagnostic::{ORIGIN, Refusal};
use crate::guard::{Budget, Guarded};
use crate::offset;

/// Whatever the host allows, positions must fit 32 bits and the stack for the tree must fit memory.
pub(crate) const MAX_BYTES: usize = 64 << 20;

pub(crate) const NO_WITH: &str = "`with` is not supported: name the object each time, or destructure it";

const WRAPPER: &str = "\"use strict\";async function f(){";

type Tree = Result<Vec<ModuleItem>, Refusal>;

/// JavaScript comes first by default, as TypeScript takes `f(a < b, c > (d))` for a generic call.
pub(crate) fn read(source: &str, typescript_first: bool) -> Tree {
    // What we refuse is switched on, so that it can be refused by name.
    let javascript = Syntax::Es(EsSyntax {
        decorators: true,
        explicit_resource_management: true,
        allow_return_outside_function: true,
        ..EsSyntax::default()
    });
    let typescript = Syntax::Typescript(TsSyntax { decorators: true, ..TsSyntax::default() });
    let grammars = if typescript_first { [typescript, javascript] } else { [javascript, typescript] };

    let text = source.strip_prefix('\u{feff}').unwrap_or(source);
    let start = ORIGIN + (source.len() - text.len()) as u32;
    let mut best: Vec<(u32, String)> = Vec::new();
    for syntax in grammars {
        let errors = match run(text, start, syntax, |parser| Ok(parser.parse_module()?.body)) {
            Err(Refusal::Errors(errors)) => errors,
            settled => return settled,
        };
        if text.contains("await") || text.contains("\\u") {
            match as_function_body(text, start, syntax) {
                Err(Refusal::Errors(_)) => {}
                settled => return settled,
            }
        }
        // The grammar that got further is the one that the author meant.
        if first_place(&errors) > first_place(&best) {
            best = errors;
        }
    }
    Err(Refusal::Errors(jsx_error(source, &best).map_or(best, |error| vec![error])))
}

fn first_place(errors: &[(u32, String)]) -> Option<u32> {
    errors.iter().map(|(at, _)| *at).min()
}

/// A module reserves `await` everywhere. A script's plain functions may use it as a name.
fn as_function_body(text: &str, start: u32, syntax: Syntax) -> Tree {
    let wrapped = match text.strip_prefix("#!") {
        Some(rest) => format!("{WRAPPER}//{rest}\n}}"),
        None => format!("{WRAPPER}{text}\n}}"),
    };
    let end = start + text.len() as u32;
    let mut items = run(&wrapped, start - WRAPPER.len() as u32, syntax, |parser| {
        Ok(parser.parse_script()?.body.into_iter().map(ModuleItem::Stmt).collect())
    })?;
    match (items.pop(), items.len()) {
        (Some(ModuleItem::Stmt(Stmt::Decl(Decl::Fn(wrapper)))), 1) if wrapper.function.span.hi.0 > end => {
            Ok(wrapper.function.body.into_iter().flat_map(|body| body.stmts).map(ModuleItem::Stmt).collect())
        }
        _ => Err(Refusal::Errors(Vec::new())),
    }
}

fn run(text: &str, start: u32, syntax: Syntax, rule: fn(&mut Parser<Guarded>) -> PResult<Vec<ModuleItem>>) -> Tree {
    let budget = Budget::new(text);
    // The parser marks some states as unreachable, and we cannot vouch for all of them.
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let input = StringInput::new(text, BytePos(start), BytePos(start + text.len() as u32));
        let lexer = Lexer::new(syntax, EsVersion::EsNext, input, None);
        let mut parser = Parser::new_from(Guarded { lexer, budget: &budget });
        (rule(&mut parser), parser.take_errors())
    }));
    if let Some(refusal) = budget.into_refusal() {
        return Err(refusal);
    }
    let Ok((tree, mut errors)) = outcome else {
        return Err(Refusal::Errors(vec![(0, "The script could not be parsed".into())]));
    };
    errors.retain(|error| !matches!(error.kind(), SyntaxError::ReturnNotAllowed));
    let end = start + text.trim_end().len() as u32;
    match tree {
        Ok(items) if errors.is_empty() => Ok(items),
        tree => {
            Err(Refusal::Errors(errors.iter().chain(tree.err().as_ref()).map(|error| describe(error, end)).collect()))
        }
    }
}

fn describe(error: &Error, end: u32) -> (u32, String) {
    let ends_early = "The script ends too early: is a bracket left open?";
    let message = match error.kind() {
        SyntaxError::WithLabel { inner, .. } => return describe(inner, end),
        SyntaxError::TS1109 if error.span().lo.0 >= end => ends_early.into(),
        SyntaxError::Eof => ends_early.into(),
        SyntaxError::Expected(wanted, got) if got == "<eof>" => {
            format!("The script ends too early: expected `{wanted}`")
        }
        SyntaxError::Expected(wanted, got) => format!("Expected `{wanted}`, but found `{}`", short(got)),
        SyntaxError::Unexpected { got, .. } if got == "<eof>" => ends_early.into(),
        SyntaxError::Unexpected { got, expected } if expected.len() > 60 => format!("Unexpected `{}`", short(got)),
        SyntaxError::Unexpected { got, expected } => format!("Unexpected `{}`: expected {expected}", short(got)),
        SyntaxError::ExpectedSemiForExprStmt { .. } | SyntaxError::TS1005 => {
            "Unexpected text: the statement should have ended before this".into()
        }
        SyntaxError::ExpectedIdent => "Expected a name".into(),
        SyntaxError::AwaitInFunction => "`await` needs `async` before the function that holds it".into(),
        SyntaxError::WithInStrict | SyntaxError::TS2410 => NO_WITH.into(),
        SyntaxError::LegacyOctal | SyntaxError::LegacyDecimal | SyntaxError::TS1085 => {
            "Strict mode allows no leading zero in a number and no octal escape: write `0o17` or `\\x0f`".into()
        }
        other => other.msg().into_owned(),
    };
    (offset(error.span().lo), message)
}

fn short(token: &str) -> &str {
    token.get(..token.floor_char_boundary(40)).unwrap_or(token)
}

/// With JSX off, an element is an error at its `<` or, read as a type assertion, soon after it.
fn jsx_error(source: &str, errors: &[(u32, String)]) -> Option<(u32, String)> {
    let at = first_place(errors)? as usize;
    let line_start = source.get(..at)?.rfind('\n').map_or(0, |end| end + 1);
    let line = source.get(line_start..)?.lines().next()?;
    let opens = |&(at, _): &(usize, &str)| {
        let before = line.get(..at).unwrap_or_default().trim_end();
        (before.is_empty() || before.ends_with(['=', '(', '>', ',']) || before.ends_with("return"))
            && line.get(at + 1..).is_some_and(|rest| rest.starts_with(|c: char| c.is_alphabetic() || c == '>'))
    };
    let (column, _) = line.match_indices('<').find(opens)?;
    let quoted = line.get(..column)?.contains(['"', '\'', '`']);
    let closes = source.get(line_start + column..).is_some_and(|rest| rest.contains("</") || rest.contains("/>"));
    let message = "JSX is not supported: build the markup as a string";
    (closes && !quoted).then(|| ((line_start + column) as u32, message.into()))
}
