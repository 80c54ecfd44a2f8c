//! How scenarios went: as JSON, for a terminal, or as Markdown.

use jiff::Timestamp;
use serde::Serialize;

use super::suite::Assertion;
use crate::terminal::{Style, Text};

#[derive(Serialize)]
pub struct Report {
    workflow: String,
    timestamp: Timestamp,
    summary: Summary,
    tests: Vec<Tested>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    total: usize,
    passed: usize,
    failed: usize,
    /// Milliseconds.
    duration: u64,
    /// Per cent.
    success_rate: f64,
}

#[derive(Serialize)]
pub struct Tested {
    pub name: String,
    pub description: Option<String>,
    pub passed: bool,
    /// Milliseconds.
    pub duration: u64,
    /// Why the run did not complete.
    pub error: Option<String>,
    pub assertions: Vec<Judged>,
}

#[derive(Serialize)]
pub struct Judged {
    #[serde(flatten)]
    pub assertion: Assertion,
    pub passed: bool,
    /// What was found instead.
    pub message: Option<String>,
}

impl Report {
    pub fn new(workflow: String, tests: Vec<Tested>) -> Self {
        let (total, passed) = (tests.len(), tests.iter().filter(|test| test.passed).count());
        let duration = tests.iter().map(|test| test.duration).sum();
        let success_rate = (1000.0 * passed as f64 / total as f64).round() / 10.0;
        let summary = Summary { total, passed, failed: total - passed, duration, success_rate };
        Self { workflow, timestamp: Timestamp::now(), summary, tests }
    }

    pub fn has_passed(&self) -> bool {
        self.summary.failed == 0
    }

    pub fn console(&self) -> Text {
        let mark = |passed| if passed { Text::styled(Style::Green, "✓ ") } else { Text::styled(Style::Red, "✗ ") };
        let mut text = Text::default();
        for test in &self.tests {
            text.line(mark(test.passed).and(Text::styled(Style::Bold, &test.name)));
            text.push(Text::styled(Style::Dim, format!("  {} ms", test.duration)));
            for (passed, line) in test.lines() {
                text.line(Text::from("    ").and(mark(passed)).and(line));
            }
        }
        text.line(self.totals());
        text
    }

    pub fn markdown(&self) -> String {
        let mark = |passed| if passed { "passed" } else { "**failed**" };
        let mut text =
            format!("# Tests of {}\n\n{}, at {:.0}.\n", plain(&self.workflow), self.totals(), self.timestamp);
        for test in &self.tests {
            text += &format!("\n## {}: {}\n\n", plain(&test.name), mark(test.passed));
            text.extend(test.description.iter().map(|description| format!("{}\n\n", plain(description))));
            text.extend(test.lines().map(|(passed, line)| format!("- {}: {}\n", mark(passed), plain(&line))));
        }
        text
    }

    fn totals(&self) -> String {
        let Summary { passed, failed, duration, .. } = self.summary;
        format!("{passed} passed, {failed} failed, in {duration} ms")
    }
}

impl Tested {
    fn lines(&self) -> impl Iterator<Item = (bool, String)> {
        let judged = self.assertions.iter().map(|Judged { assertion, passed, message }| {
            (*passed, assertion.title() + &message.as_ref().map(|found| format!(", but {found}")).unwrap_or_default())
        });
        self.error.iter().map(|error| (false, error.clone())).chain(judged)
    }
}

/// On one line, with nothing that Markdown would act on.
fn plain(text: &str) -> String {
    let escaped = |c: char| match c {
        c if c.is_control() => " ".into(),
        c if "\\`*_[]<>#|~&!".contains(c) => format!("\\{c}"),
        c => c.to_string(),
    };
    text.trim().chars().map(escaped).collect()
}
