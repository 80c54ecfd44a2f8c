//! Guarded parsing of planscript's JavaScript and TypeScript.
//!
//! A script is strict code, like the body of an async function. No source overflows the stack, and a tree that is
//! handed out has no early error and none of the syntax that planscript leaves out.

mod diagnostic;
mod early;
mod grammar;
mod guard;
mod scopes;
mod source_map;
mod tree;

use swc_ecma_ast::{ModuleItem, Stmt};

pub use diagnostic::{Diagnostic, Lines, Severity, offset};
pub use source_map::{Place, Segment, SourceMap};
pub use tree::{bound_names, raw_text, unwrapped};

use diagnostic::Refusal;

/// The most levels that a tree has. Each term of `a + b + …` is one level, and each `.b()` of a chain is two.
pub const MAX_DEPTH: usize = 10_000;

/// The stack that `visit` may use for each level of the tree.
const LEVEL_STACK: usize = if cfg!(debug_assertions) { 10 << 10 } else { 2 << 10 };
/// The stack that `visit` may use besides.
const BASE_STACK: usize = if cfg!(debug_assertions) { 512 << 10 } else { 256 << 10 };

/// How to read a source.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// A longer source is refused.
    pub max_bytes: usize,
    /// Tries TypeScript before JavaScript, for a `.ts` file.
    pub typescript_first: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { max_bytes: 1 << 20, typescript_first: false }
    }
}

/// Parses strict-mode code with top-level `await` and `return`, checks its early errors, and lends the tree to `visit`.
///
/// `visit` has enough stack to recurse over the tree with frames of ordinary size, however deep the tree is.
pub fn parse<T>(source: &str, options: Options, visit: impl FnOnce(&[Stmt]) -> T) -> Result<T, Vec<Diagnostic>> {
    with_tree(source, options, false, |items| {
        visit(&items.into_iter().filter_map(ModuleItem::stmt).collect::<Vec<_>>())
    })
}

/// Like [`parse`], but lets `import` and `export` declarations through, for a caller that means to remove them.
pub fn parse_module<T>(
    source: &str,
    options: Options,
    visit: impl FnOnce(&[ModuleItem]) -> T,
) -> Result<T, Vec<Diagnostic>> {
    with_tree(source, options, true, |items| visit(&items))
}

fn with_tree<T>(
    source: &str,
    options: Options,
    modules: bool,
    visit: impl FnOnce(Vec<ModuleItem>) -> T,
) -> Result<T, Vec<Diagnostic>> {
    let limit = options.max_bytes.min(grammar::MAX_BYTES);
    if source.len() > limit {
        let message = format!("The script is too large: it has {} bytes, and the limit is {limit}", source.len());
        return Err(vec![Diagnostic::error(source, 0, message)]);
    }
    let reserve = guard::reserve(source);
    let read = || {
        let items = grammar::read(source, options.typescript_first)?;
        let depth = early::check(&items, modules)?;
        if stack_left() < BASE_STACK + depth * LEVEL_STACK { Err(Refusal::OutOfStack(0)) } else { Ok(items) }
    };
    // A new stack costs more than parsing a usual plan, so only a source that needs one gets one.
    if stack_left() > reserve + BASE_STACK {
        match read() {
            Ok(items) => return Ok(visit(items)),
            Err(Refusal::OutOfStack(_)) => {}
            Err(refusal) => return Err(refusal.into_diagnostics(source)),
        }
    }
    stacker::grow(reserve + 2 * BASE_STACK + MAX_DEPTH * LEVEL_STACK, || read().map(visit))
        .map_err(|refusal| refusal.into_diagnostics(source))
}

/// Zero where the platform cannot tell; on a stack of our own it always can.
fn stack_left() -> usize {
    stacker::remaining_stack().unwrap_or(0)
}
