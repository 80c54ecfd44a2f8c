//! Shows tools to a model that writes its scripts elsewhere, and asks for declarations as it needs them.

use std::fmt::Write;

use planscript_tools::{Catalog, Declarations};

use crate::history::clip;
use crate::prompt::fenced;
use crate::selection::{Index, directory, visible};

/// Markdown of about `bytes` at most that declares the best tools for each line of `query`. A blank query asks for all.
pub fn search(catalog: &Catalog, query: &str, bytes: usize) -> String {
    let declare = |tools: &[usize]| {
        let mut declarations = Declarations::new();
        declarations.tools(catalog, |tool| tools.contains(&tool));
        fenced("ts", &declarations.finish())
    };
    let total = visible(catalog).count();
    let listing = |lead: &str| {
        format!("{lead} Search by names or by what a tool does. There are:\n\n{}", directory(catalog, bytes / 2))
    };
    if query.trim().is_empty() {
        let all = fenced("ts", &catalog.declarations());
        return if all.len() <= bytes { all } else { listing(&format!("{total} tools are too many to declare.")) };
    }
    let found = Index::new(catalog).search(query);
    if found.is_empty() {
        return listing("No tool matches.");
    }
    let counts: Vec<_> = (1..=found.len()).collect();
    let (shown, rest) = found.split_at(counts.partition_point(|&count| declare(&found[..count]).len() <= bytes).max(1));
    let mut text = declare(shown);
    if text.len() > bytes {
        text = format!("{}\n\nThis declaration is too long, and was cut.\n", clip(&text, bytes));
    }
    _ = write!(text, "\nDeclared: {} of {total} tools.", shown.len());
    if !rest.is_empty() {
        let names: Vec<_> = rest.iter().filter_map(|&tool| catalog.get(tool)).map(|spec| spec.name()).collect();
        _ = write!(text, " These match too, and did not fit: {}", clip(&names.join(", "), bytes / 10));
    }
    text
}
