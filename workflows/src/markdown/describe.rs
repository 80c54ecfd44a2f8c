//! What a host is told of a Markdown workflow: its title, description, graph and JSON.

use serde_json::{Map, Value, json};

use super::frontmatter::Frontmatter;
use super::tree::{Action, Given, Kind, Node, phases};
use crate::{Graph, Shape};

/// The first block, if it is a heading.
pub(super) fn heading(nodes: &[Node]) -> Option<String> {
    let Node::Block(block) = nodes.first()? else { return None };
    let text = block.source();
    let title = match text.rsplit_once('\n') {
        Some((title, line)) if line.trim().trim_matches(['-', '=']).is_empty() => title,
        Some(_) => return None,
        None => {
            let title = text.strip_prefix('#')?.trim_start_matches('#').strip_prefix([' ', '\t'])?;
            title.trim_end_matches('#').strip_suffix(' ').unwrap_or(title)
        }
    };
    Some(title.trim().replace('\n', " ")).filter(|title| !title.is_empty())
}

/// A first phase without actions, less its heading.
pub(super) fn description(nodes: &[Node]) -> Option<String> {
    let blocks = phases(nodes).next()?.iter().skip(usize::from(heading(nodes).is_some()));
    let texts = blocks.map(|node| if let Node::Block(block) = node { Some(block.source()) } else { None });
    Some(texts.collect::<Option<Vec<_>>>()?.join("\n\n")).filter(|text| !text.is_empty())
}

pub(super) fn graph(nodes: &[Node]) -> Graph {
    let mut graph = Graph::new();
    let exits = link(&mut graph, nodes, vec![(Graph::START, None)]);
    join(&mut graph, exits, Graph::END);
    graph
}

/// The nodes that lead on to whatever comes next, each with the label of that edge.
type Exits = Vec<(usize, Option<String>)>;

fn join(graph: &mut Graph, exits: Exits, to: usize) {
    exits.into_iter().for_each(|(from, label)| graph.edge(from, to, label.as_deref()));
}

fn link(graph: &mut Graph, nodes: &[Node], mut exits: Exits) -> Exits {
    for action in nodes.iter().filter_map(|node| if let Node::Action(action) = node { Some(action) } else { None }) {
        let shape = match action.kind {
            Kind::GenText | Kind::GenObject => Shape::Step,
            Kind::Loop | Kind::Cond => Shape::Decision,
            Kind::PromptInput => Shape::Question,
        };
        let node = graph.node(action.source("as").unwrap_or_default(), shape);
        join(graph, exits, node);
        exits = match action.kind {
            Kind::Loop => {
                let ends = link(graph, &action.body, vec![(node, Some("each pass".into()))]);
                join(graph, ends, node);
                vec![(node, action.source("until"))]
            }
            Kind::Cond => {
                let mut ends = link(graph, &action.body, vec![(node, action.source("if"))]);
                ends.push((node, Some("otherwise".into())));
                ends
            }
            _ => vec![(node, None)],
        };
    }
    exits
}

pub(super) fn definition(title: &str, front: &Frontmatter, nodes: &[Node]) -> Value {
    let mut definition = json!({ "title": title, "meta": front.meta });
    definition["phases"] = scope(nodes);
    definition
}

fn scope(nodes: &[Node]) -> Value {
    let step = |nodes: &[Node]| {
        let blocks =
            nodes.iter().filter_map(|node| if let Node::Block(block) = node { Some(block.source()) } else { None });
        let mut step = json!({ "text": blocks.collect::<Vec<_>>().join("\n\n") });
        if let Some(Node::Action(last)) = nodes.last() {
            step["action"] = action(last);
        }
        step
    };
    let steps = |phase: &[Node]| phase.split_inclusive(|node| matches!(node, Node::Action(_))).map(step).collect();
    phases(nodes).map(|phase| Value::from_iter([("steps", Value::Array(steps(phase)))])).collect()
}

fn action(action: &Action) -> Value {
    let attributes = action.attributes.iter().map(|attribute| {
        let value = match &attribute.value {
            Given::Bare => true.into(),
            Given::Quoted(text) => text.source().into(),
            braced => json!({ "expression": braced.source() }),
        };
        (attribute.name.clone(), value)
    });
    let mut value = json!({ "name": format!("{:?}", action.kind), "attributes": Map::from_iter(attributes) });
    if action.kind.has_body() {
        value["phases"] = scope(&action.body);
    }
    value
}
