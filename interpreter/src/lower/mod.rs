//! Lowers swc's tree to [`crate::ir`].
//!
//! Lowering an expression emits steps for its calls and assignments, and gives a pure tree for the rest. An operand
//! that comes before such a step is spilled to a temporary, so the order of evaluation is JavaScript's.

mod assignment;
mod call;
mod class;
mod control;
mod emit;
mod expression;
mod function;
mod literal;
mod loops;
mod pattern;
mod promises;
mod scope;
mod statement;
mod survey;

use planscript_syntax::{Diagnostic, Options, offset, parse};
use swc_common::Spanned;
use swc_ecma_ast as ast;

use emit::Draft;
use scope::{Scopes, Variable};
use survey::Survey;

use crate::ir::{CodeId, Extent, Function};
use crate::program::{Globals, Program};

/// A unit, ready to be added to the program that it was lowered for. Its first function is its body.
pub(crate) struct Lowered {
    pub functions: Vec<Function>,
    pub globals: Globals,
    /// The earlier top-level variables that it names.
    pub mentioned: Vec<u32>,
    /// A tool that a built-in calls, as `map` does, gives a promise.
    pub asynchronous: bool,
    pub assigns_result: bool,
}

/// What is done with the value of an expression. It decides whether a tool gives a promise or blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Dropped,
    /// In a way that makes no sense for a promise.
    Plain,
    /// Plainly, and in a way that would not notice a promise: for its truth or type, or against a literal.
    Tested,
    /// It is tested for identity with another value: plain for a call, while a variable may well hold a promise.
    Compared,
    /// In a way that makes sense only for a promise.
    Awaited,
    /// It is the result of its function.
    Returned,
    /// It is passed on or stored.
    Escapes,
}

struct Lowerer<'a> {
    text: &'a str,
    source: usize,
    first_id: CodeId,
    survey: Survey,
    globals: Globals,
    mentioned: Vec<u32>,
    variables: Vec<Variable>,
    scopes: Scopes,
    /// The function being lowered.
    draft: Draft,
    /// The functions around it, outermost first.
    outer: Vec<Draft>,
    /// The finished functions, by their number.
    done: Vec<Option<Draft>>,
    /// How deep in an expression the lowering is.
    nesting: usize,
    problems: Vec<Diagnostic>,
}

pub(crate) fn unit(text: &str, options: Options, program: &Program) -> Result<Lowered, Vec<Diagnostic>> {
    parse(text, options, |body| {
        let mut lowerer = Lowerer::for_program(text, body, program);
        lowerer.unit_body(body);
        lowerer.finish()
    })?
}

/// The function that the expression `text` gives is the result of calling the first function.
pub(crate) fn tool_script(
    text: &str,
    options: Options,
    program: &Program,
    globals: Globals,
) -> Result<Lowered, Vec<Diagnostic>> {
    parse(text, options, |body| {
        let mut lowerer = Lowerer { globals, ..Lowerer::for_program(text, body, program) };
        lowerer.plain_body(body);
        lowerer.finish()
    })?
}

/// The functions that a library script declares come first, in their order.
pub(crate) fn library(text: &str, module: usize) -> Result<Vec<Function>, Vec<Diagnostic>> {
    parse(text, Options::default(), |body| {
        let mut lowerer = Lowerer::new(text, body, CodeId::in_library(module, 0));
        lowerer.library_body(body);
        lowerer.finish().map(|lowered| lowered.functions)
    })?
}

impl<'a> Lowerer<'a> {
    fn new(text: &'a str, body: &[ast::Stmt], first_id: CodeId) -> Self {
        Self {
            text,
            source: usize::MAX,
            first_id,
            survey: Survey::of(body),
            globals: Globals::default(),
            mentioned: Vec::new(),
            variables: Vec::with_capacity(32),
            scopes: Scopes::default(),
            draft: Draft::default(),
            outer: Vec::new(),
            done: Vec::new(),
            nesting: 0,
            problems: Vec::new(),
        }
    }

    fn for_program(text: &'a str, body: &[ast::Stmt], program: &Program) -> Self {
        let first_id = CodeId(program.functions.len() as u32);
        Self { source: program.sources.len(), globals: program.globals.clone(), ..Self::new(text, body, first_id) }
    }

    fn is_library(&self) -> bool {
        self.first_id.library().is_some()
    }

    fn refuse(&mut self, at: u32, message: impl Into<String>) {
        if self.problems.len() < 20 {
            self.problems.push(Diagnostic::error(self.text, at, message));
        }
    }

    fn finish(mut self) -> Result<Lowered, Vec<Diagnostic>> {
        if !self.problems.is_empty() {
            return Err(self.problems);
        }
        self.settle_direct_calls();
        let drafts = self.done.into_iter().map(Option::unwrap_or_default);
        let functions = drafts.map(|draft| draft.finish(&self.variables)).collect();
        Ok(Lowered {
            functions,
            globals: self.globals,
            mentioned: self.mentioned,
            asynchronous: self.survey.promises.kept,
            assigns_result: self.survey.assigned.contains(&swc_atoms::Atom::from("result")),
        })
    }
}

fn start(node: &impl Spanned) -> u32 {
    offset(node.span_lo())
}

fn extent(node: &impl Spanned) -> Extent {
    let span = node.span();
    Extent(offset(span.lo), offset(span.hi))
}

/// Runs one more level of the lowering's recursion, on a new stack segment if need be.
fn deeper<T>(lower: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, lower)
}
