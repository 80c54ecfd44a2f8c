//! Writes what the model reads. What is the same for every task comes first, so that providers can cache it.

use std::fmt::Write;

use planscript_syntax::Diagnostic;
use planscript_tools::{Declarations, Type};

use crate::history::clip;
use crate::planner::Task;
use crate::selection::Selection;

const RULES: &str = include_str!("rules.md");
const ANSWER_AGAIN: &str = "Reply with a short plan, then the whole script in a single ```js block.";
/// More problems than these are mostly echoes of the first.
const MAX_PROBLEMS: usize = 20;

/// Code takes more tokens than prose, so this errs on the high side for most tokenizers.
pub(crate) fn estimate_tokens(text: &str) -> usize {
    text.len().div_ceil(3)
}

pub(crate) struct Prompt {
    pub(crate) system: String,
    pub(crate) user: String,
}

impl Prompt {
    pub(crate) fn tokens(&self) -> usize {
        estimate_tokens(&self.system) + estimate_tokens(&self.user)
    }
}

/// `history` is the description of the task's earlier steps.
pub(crate) fn write(task: &Task, history: &str, selection: &Selection) -> Prompt {
    let environment = &task.environment;
    let mut declarations = Declarations::new();
    declarations.tools(&environment.catalog, |tool| selection.shows(tool));
    let tools = declarations.finish();
    let mut system = format!("{RULES}\n# Tools\n\n");
    system += &if tools.is_empty() { "None is declared.\n".into() } else { fenced("ts", &tools) };
    if let Some(directory) = selection.directory() {
        _ = write!(
            system,
            "\n# More tools\n\nThe tools above were chosen for this task, and there are more. If you need another, \
             write no script. Reply with only a ```tools block that holds tool names or words to search by, one \
             search on each line, and they will be declared.\n\n{directory}"
        );
    }

    let mut user = String::new();
    let is_superseded = |name: &str| task.history.iter().flat_map(|history| &history.variables).any(|v| v.name == name);
    for input in environment.variables.iter().filter(|input| !is_superseded(&input.name)) {
        declarations.variable("const", &input.name, &input.ty, &input.description);
    }
    let inputs = declarations.finish();
    if !inputs.is_empty() {
        _ = writeln!(user, "# Inputs\n\nThese variables are already set:\n\n{}", fenced("ts", &inputs));
    }
    if !history.is_empty() {
        _ = writeln!(user, "{history}");
    }
    if let Some(output) = environment.output.as_ref().filter(|output| **output != Type::Unknown) {
        declarations.variable("let", "result", output, "");
        let declared = fenced("ts", &declarations.finish());
        _ = writeln!(user, "# Output\n\n`return` a value of the type of `result`:\n\n{declared}");
    }
    let (today, zone) = (task.today.strftime("%A, %Y-%m-%d"), &task.time_zone);
    _ = write!(user, "Today is {today}. The time zone is {zone}.\n\n# Task\n\n{}", task.text);
    Prompt { system, user }
}

/// With a fence that nothing in the text can close.
pub(crate) fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

pub(crate) fn repair(code: &str, problems: &[Diagnostic]) -> String {
    let mut text = String::from("Nothing has run, because the script has problems:\n\n");
    let (errors, warnings): (Vec<_>, Vec<_>) = problems.iter().partition(|problem| problem.is_error());
    for problem in errors.into_iter().chain(warnings).take(MAX_PROBLEMS) {
        let line = code.lines().nth((problem.line as usize).saturating_sub(1)).unwrap_or_default().trim();
        let note = if problem.is_error() { "" } else { " (a warning)" };
        _ = writeln!(text, "- Line {}{note}: {}\n  > {}", problem.line, problem.message, clip(line, 200));
    }
    format!("{text}\nCorrect them. {ANSWER_AGAIN}")
}

pub(crate) fn ask_again(reason: &str, advice: &str) -> String {
    format!("{reason} Nothing has run. {advice}{ANSWER_AGAIN}")
}
