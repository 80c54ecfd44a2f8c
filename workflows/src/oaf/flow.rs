//! Checks of the graph: one way in, a way out for every agent, and no endless cycle.

use std::collections::HashSet;

use super::describe::graph;
use super::tree::{END, START, Tree};
use crate::sources::Sources;
use crate::{Edge, Graph};

pub(super) fn check(sources: &mut Sources, tree: &Tree) {
    let flow = tree.flow.unwrap_or_default();
    let mut starts = tree.edges.iter().filter(|edge| edge.from.text == START);
    if starts.next().is_none() {
        sources.error(flow, "The flow has no edge from `start`");
    }
    for edge in starts {
        sources.error(edge.from.at, format!("Only one edge can leave `start`: the one to {:?} is more", edge.to.text));
    }
    if !tree.edges.iter().any(|edge| edge.to.text == END) {
        sources.error(flow, "The flow has no edge to `end`");
    }
    let mut seen = HashSet::new();
    for edge in &tree.edges {
        let (from, to) = (&edge.from.text, &edge.to.text);
        if from == to {
            sources.error(edge.from.at, format!("The agent {from:?} has an edge to itself"));
        } else if !seen.insert((from, to)) {
            sources.error(edge.from.at, format!("The edge {from} -> {to} is repeated"));
        }
    }

    let graph = graph(tree);
    let all = Links::new(&graph, |edge| edge.from != edge.to);
    for (links, origin, problem) in [
        (&all.forward, Graph::START, "cannot be reached from `start`"),
        (&all.backward, Graph::END, "cannot reach `end`"),
    ] {
        let mut reached = vec![false; links.len()];
        walk(links, origin, &mut reached);
        for (agent, _) in tree.agents.iter().zip(&reached[Graph::END + 1..]).filter(|(_, reached)| !**reached) {
            sources.error(agent.name.at, format!("The agent {:?} {problem}", agent.name.text));
        }
    }

    if tree.setting("max_iterations").is_none() {
        for cycle in endless_cycles(&graph, &all) {
            let names: Vec<_> = cycle.iter().map(|&node| graph.nodes[node].label.as_str()).collect();
            let remedy = "add a `when` edge that leaves it, or set `max_iterations` in `config`";
            sources.error(flow, format!("The cycle of {} has no conditional way out: {remedy}", names.join(", ")));
        }
    }
}

/// The groups of cycles that no conditional edge leaves and, in the others, the cycles of agents with no such edge.
fn endless_cycles(graph: &Graph, all: &Links) -> Vec<Vec<usize>> {
    let mut conditional = vec![Vec::new(); graph.nodes.len()];
    graph.edges.iter().filter(|edge| edge.label.is_some()).for_each(|edge| conditional[edge.from].push(edge.to));
    let mut endless = all.cycles();
    endless.retain(|cycle| cycle.iter().flat_map(|&node| &conditional[node]).all(|to| cycle.binary_search(to).is_ok()));
    let known: HashSet<_> = endless.iter().flatten().copied().collect();
    let is_plain = |edge: &Edge| conditional[edge.from].is_empty() && !known.contains(&edge.from);
    endless.extend(Links::new(graph, is_plain).cycles());
    endless
}

/// For each node, its neighbours along the edges and against them.
struct Links {
    forward: Vec<Vec<usize>>,
    backward: Vec<Vec<usize>>,
}

impl Links {
    fn new(graph: &Graph, keep: impl Fn(&Edge) -> bool) -> Self {
        let none = vec![Vec::new(); graph.nodes.len()];
        let mut links = Self { forward: none.clone(), backward: none };
        for edge in graph.edges.iter().filter(|edge| keep(edge)) {
            links.forward[edge.from].push(edge.to);
            links.backward[edge.to].push(edge.from);
        }
        links
    }

    /// The strongly connected components of several nodes, each sorted, by Kosaraju's algorithm.
    fn cycles(&self) -> Vec<Vec<usize>> {
        let mut seen = vec![false; self.forward.len()];
        let order: Vec<_> = (0..seen.len()).flat_map(|node| walk(&self.forward, node, &mut seen)).collect();
        seen.fill(false);
        let components = order.into_iter().rev().map(|node| walk(&self.backward, node, &mut seen));
        let mut cycles: Vec<_> = components.filter(|nodes| nodes.len() > 1).collect();
        cycles.iter_mut().for_each(|nodes| nodes.sort_unstable());
        cycles
    }
}

/// The nodes not yet seen that `origin` reaches, each after those below it.
fn walk(links: &[Vec<usize>], origin: usize, seen: &mut [bool]) -> Vec<usize> {
    let mut first_sight = |node: usize| !std::mem::replace(&mut seen[node], true);
    let mut path = Vec::from_iter(first_sight(origin).then(|| (origin, links[origin].iter())));
    let mut finished = Vec::new();
    while let Some((_, rest)) = path.last_mut() {
        match rest.find(|&&next| first_sight(next)) {
            Some(&next) => path.push((next, links[next].iter())),
            None => finished.extend(path.pop().map(|(node, _)| node)),
        }
    }
    finished
}
