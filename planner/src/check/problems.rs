//! Collects what the checker finds.

use std::collections::BTreeMap;

use planscript_syntax::{Diagnostic, Lines, Severity, offset};
use swc_common::BytePos;

/// Of each severity. Wording a problem searches for near names, so this also bounds the time.
pub(crate) const MAX_PROBLEMS: usize = 100;

#[derive(Default)]
pub(crate) struct Problems {
    /// By place and message, so that each is there once.
    found: BTreeMap<(BytePos, String), Severity>,
    errors: usize,
    warnings: usize,
}

impl Problems {
    pub(crate) fn add(&mut self, severity: Severity, at: BytePos, message: impl FnOnce() -> String) {
        let count = if severity == Severity::Error { &mut self.errors } else { &mut self.warnings };
        if *count < MAX_PROBLEMS && self.found.insert((at, message()), severity).is_none() {
            *count += 1;
        }
    }

    pub(crate) fn error(&mut self, at: BytePos, message: impl FnOnce() -> String) {
        self.add(Severity::Error, at, message);
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.found.extend(other.found);
    }

    pub(crate) fn into_diagnostics(self, source: &str) -> Vec<Diagnostic> {
        if self.found.is_empty() {
            return Vec::new();
        }
        let lines = Lines::new(source);
        let place = |((at, message), severity)| lines.diagnostic(source, offset(at), severity, message);
        self.found.into_iter().map(place).collect()
    }
}
