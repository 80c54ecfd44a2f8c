//! Guarded parsing of planscript's JavaScript and TypeScript.
#![allow(unused_variables, clippy::todo)]

use serde::{Deserialize, Serialize};
use swc_common::BytePos;
use swc_ecma_ast::Stmt;

/// A problem in a script, as data for a terminal, JSON or a model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// From 1.
    pub line: u32,
    /// From 1, in UTF-16 code units.
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

impl Diagnostic {
    /// An error at a byte offset of `source`.
    pub fn error(source: &str, offset: u32, message: impl Into<String>) -> Self {
        todo!()
    }
}

/// Turns byte offsets into lines and columns.
pub struct Lines {}

impl Lines {
    pub fn new(source: &str) -> Self {
        todo!()
    }

    /// The line and column, both from 1. `source` is the text that this was made from.
    pub fn locate(&self, source: &str, offset: u32) -> (u32, u32) {
        todo!()
    }
}

/// The byte offset in the source of a position in its tree.
pub fn offset(position: BytePos) -> u32 {
    todo!()
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub max_bytes: usize,
    /// Tries TypeScript before JavaScript, for a `.ts` file.
    pub typescript_first: bool,
}

/// Parses strict-mode code with top-level `await` and `return`, checks its early errors, and lends the tree to `visit`.
///
/// `visit` has enough stack to recurse over the tree with frames of ordinary size, however deep the tree is.
pub fn parse<T>(source: &str, options: Options, visit: impl FnOnce(&[Stmt]) -> T) -> Result<T, Vec<Diagnostic>> {
    todo!()
}
