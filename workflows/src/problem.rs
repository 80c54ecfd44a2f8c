//! What is wrong with a workflow, and where.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Place, Severity};

/// An error or a warning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub severity: Severity,
    pub message: String,
    /// `None` for the file that was compiled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// From 1.
    pub line: u32,
    /// From 1, in UTF-16 code units.
    pub column: u32,
}

impl Problem {
    pub(crate) fn new(severity: Severity, message: String, Place { file, line, column }: Place) -> Self {
        Self { severity, message, file, line, column }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{file}, ")?;
        }
        write!(f, "line {}, column {}: {}", self.line, self.column, self.message)
    }
}

/// A workflow did not compile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.errors().map(Problem::to_string).collect::<Vec<_>>().join("\n"))]
pub struct Refused {
    /// At least one error, and any warnings, in the order of their places.
    pub problems: Vec<Problem>,
}

impl Refused {
    /// The problems that are not warnings.
    pub fn errors(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(|problem| problem.is_error())
    }

    /// A refusal of the file as a whole.
    pub(crate) fn whole(message: String) -> Self {
        Self { problems: vec![Problem::new(Severity::Error, message, Place { file: None, line: 1, column: 1 })] }
    }
}
