//! Cascada's scripts (`.casc`, `.csc`) and templates (`.njk`), in the dialect of `cascada-engine` 0.3 and 0.4.
//!
//! Both languages share one lexer, parser and tree. `link` loads the files that they name, `emit` writes the script,
//! and `runtime/` holds the functions that it calls.

mod builtins;
mod emit;
mod host;
mod lexer;
mod link;
mod parse;
mod tree;

use std::collections::HashSet;
use std::rc::Rc;

use serde_json::json;

use crate::sources::{File, Sources};
use crate::{Format, Graph, Input, InputKind, Problem, Severity, Shape, Workflow};
use emit::Uses;
pub use host::{CascadaOptions, Function, compile_function};
use link::Module;
pub use tree::Language;

const RUNTIME: [&str; 6] = [
    include_str!("runtime/errors.js"),
    include_str!("runtime/flow.js"),
    include_str!("runtime/outputs.js"),
    include_str!("runtime/data.js"),
    include_str!("runtime/values.js"),
    include_str!("runtime/filters.js"),
];

pub(crate) fn compile(sources: &mut Sources, main: &Rc<File>) -> Option<Workflow> {
    compile_as(sources, main, Language::of(&main.path)?)
}

fn compile_as(sources: &mut Sources, main: &Rc<File>, language: Language) -> Option<Workflow> {
    let modules = link::load(sources, main, language);
    sources.sound()?;
    let title = main.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let (script, uses) = emit::script(sources, &modules, &title)?;
    let mut workflow = Workflow::new(Format::Cascada, title, script.finish(sources, &RUNTIME)?, graph(&modules, &uses));
    let input = |name: &String| Input {
        name: name.clone(),
        kind: InputKind::Json { schema: json!({}) },
        description: None,
        required: false,
    };
    workflow.inputs = uses.inputs.iter().map(input).collect();
    workflow.models = uses.models.into_iter().collect();
    workflow.needs_model = uses.unnamed_model.map(|at| {
        Problem::new(Severity::Error, "This call names no model, and there is no default one".into(), sources.place(at))
    });
    let main = modules.first()?;
    workflow.definition = json!({
        "language": main.language,
        "focus": main.tree.focus.map(tree::Output::name),
        "inputs": uses.inputs.iter().collect::<Vec<_>>(),
        "files": sources.names(),
    });
    Some(workflow)
}

/// The files, and the functions of the context that each calls.
fn graph(modules: &[Module], uses: &Uses) -> Graph {
    let mut graph = Graph::new();
    let name = |module: &Module| module.file.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let nodes: Vec<_> = modules.iter().map(|module| graph.node(name(module), Shape::Step)).collect();
    graph.edge(Graph::START, nodes[0], None);
    graph.edge(nodes[0], Graph::END, None);
    let mut drawn = HashSet::new();
    for (module, &node) in modules.iter().zip(&nodes) {
        for (link, target) in module.links().filter(|(link, target)| drawn.insert((node, link.tag, *target))) {
            graph.edge(node, nodes[target], Some(link.tag));
        }
    }
    for (module, function) in &uses.calls {
        let called = graph.node(function, if function.starts_with("user.") { Shape::Question } else { Shape::Step });
        graph.edge(nodes[*module], called, Some("calls"));
    }
    graph
}
