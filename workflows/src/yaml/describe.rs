//! What a host is told of a YAML workflow: its inputs, the paths that it reads, and its graph.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::machine::{END, Kind, Machine, Program};
use super::prompt::is_word;
use crate::{Graph, Input, InputKind, Shape};

/// The variables, then the placeholders that nothing fills.
pub(super) fn inputs(program: &Program) -> Vec<Input> {
    let saved: HashSet<_> =
        program.steps().filter_map(|step| step.save_as.as_deref()).chain(["run_directory"]).collect();
    let declared = program.machines.iter().rev().flat_map(|machine| &machine.variables).map(|(name, _)| name.as_str());
    // Steps share what they inherit or read from one file, and that is searched once.
    let (mut lists, mut searched) = (HashSet::new(), HashSet::new());
    let texts = program.steps().flat_map(|step| {
        let files = if lists.insert(step.files.as_ptr()) { &*step.files } else { &[] };
        [&*step.prompt].into_iter().chain(step.default_value.as_deref()).chain(files.iter().map(String::as_str))
    });
    let open = texts.filter(|text| searched.insert(text.as_ptr())).flat_map(placeholders);
    let names: IndexSet<_> = declared.chain(open.filter(|name| !saved.contains(name))).collect();
    let kind = InputKind::Text { multiline: false };
    names
        .iter()
        .map(|&name| Input { name: name.into(), kind: kind.clone(), description: None, required: false })
        .collect()
}

fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    text.split("{{").skip(1).filter_map(|rest| {
        let name = rest.trim_start_matches('{').split_once("}}")?.0;
        (!name.is_empty() && name.chars().all(is_word)).then_some(name)
    })
}

/// A path in which placeholders stand for declared variables that no step overwrites is the author's too.
pub(super) fn paths(program: &Program) -> Vec<String> {
    let saved: HashSet<_> = program.steps().filter_map(|step| step.save_as.as_deref()).collect();
    let declared = program.machines.iter().flat_map(|machine| &machine.variables);
    let declared = declared.map(|(name, value)| (name.as_str(), &**value));
    let fixed: HashMap<_, _> = declared.filter(|(name, _)| !saved.contains(name)).collect();
    let files = program.steps().flat_map(|step| step.files.iter()).filter_map(|path| fill(path, &fixed));
    let folders = program.steps().filter_map(|step| step.rag["folder"].as_str().map(String::from));
    files.chain(folders).collect::<IndexSet<_>>().into_iter().collect()
}

/// `None` if a placeholder has no value, or the result is too long to be a path.
fn fill(path: &str, values: &HashMap<&str, &str>) -> Option<String> {
    const MAX_PATH: usize = 4096;
    let mut parts = path.split("{{");
    parts.next().map(String::from).and_then(|start| {
        parts.try_fold(start, |filled, part| {
            let (name, rest) = part.split_once("}}")?;
            let value = values.get(name).filter(|value| filled.len() + value.len() < MAX_PATH)?;
            Some(filled + value + rest)
        })
    })
}

pub(super) fn graph(machine: &Machine) -> Graph {
    let mut graph = Graph::new();
    let mut nodes = HashMap::from([(END, Graph::END)]);
    for state in &machine.states {
        let shape = if state.kind == Kind::Input { Shape::Question } else { Shape::Step };
        nodes.insert(&state.name, graph.node(&state.name, shape));
    }
    let node = |name: &str| nodes.get(name).copied().unwrap_or(Graph::END);
    graph.edge(Graph::START, node(&machine.start), None);
    for state in &machine.states {
        let from = node(&state.name);
        if state.next_options.is_empty() {
            graph.edge(from, node(&state.next), None);
        }
        state.next_options.iter().for_each(|(to, description)| graph.edge(from, node(to), Some(description)));
        if let Some(handler) = machine.handler(state) {
            graph.edge(from, node(handler), Some("on error"));
        }
    }
    graph
}
