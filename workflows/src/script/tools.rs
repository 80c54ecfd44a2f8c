//! How a script reaches what its host may or may not provide: tools and inputs.

use super::{is_variable, member};

/// The namespaces of the tools that every host of workflows has.
const NAMESPACES: [&str; 6] = ["llm", "user", "events", "files", "retrieval", "workflow"];

/// Whether a top-level variable of this name would be usable, and hide nothing that a script needs.
pub(crate) fn is_free(name: &str) -> bool {
    const TAKEN: [&str; 7] = ["include", "dedent", "console", "crypto", "addToDate", "summarizeData", super::INPUTS];
    let is_taken = NAMESPACES.contains(&name) || TAKEN.contains(&name) || super::is_global(name);
    is_variable(name) && !name.starts_with('$') && name != "Promise" && !is_taken
}

/// Code that gives `value` if the top-level variable exists, and otherwise `undefined`.
pub(crate) fn if_defined(variable: &str, value: &str) -> String {
    format!("typeof {variable} === \"undefined\" ? undefined : {value}")
}

/// Code that gives the host's tool of this name: its dotted path, or else the last part of exactly one path.
pub(crate) fn find_tool(tools: &[Vec<String>], name: &str) -> Result<String, String> {
    let exact = tools.iter().find(|path| path.join(".") == name);
    let by_last_part = || tools.iter().filter(|path| path.last().is_some_and(|last| last == name)).collect();
    let found: Vec<_> = exact.map_or_else(by_last_part, |path| vec![path]);
    match found[..] {
        [path] => reference(path).ok_or_else(|| format!("A script cannot reach the tool {name:?}")),
        [] => Err(format!("The host has no tool named {name:?}")),
        _ => {
            let paths: Vec<_> = found.iter().map(|path| path.join(".")).collect();
            Err(format!("Several tools are named {name:?}: write {}", paths.join(" or ")))
        }
    }
}

/// Code that gives the tool at this path.
pub(crate) fn reference(path: &[String]) -> Option<String> {
    use swc_ecma_ast::Ident;
    let (first, rest) = path.split_first()?;
    let fits = |at, c| if at == 0 { Ident::is_valid_start(c) } else { Ident::is_valid_continue(c) };
    let variable: String = first.char_indices().map(|(at, c)| if fits(at, c) { c } else { '_' }).collect();
    is_variable(&variable).then(|| variable + &rest.iter().map(|name| member(name)).collect::<String>())
}
