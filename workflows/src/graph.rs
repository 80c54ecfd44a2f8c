//! A workflow's steps and the ways between them, drawn as Graphviz DOT or Mermaid.

use schemars::JsonSchema;
use serde::Serialize;

/// The steps of a workflow. The first two nodes are its start and its end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

/// A step, state or agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Node {
    pub label: String,
    pub shape: Shape,
}

/// What a [`Node`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Terminal,
    Step,
    /// It asks the user.
    Question,
    /// It only chooses a way.
    Decision,
}

/// A way between two nodes, which it names by index.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// When it is taken.
    pub label: Option<String>,
}

impl Graph {
    pub(crate) const START: usize = 0;
    pub(crate) const END: usize = 1;

    pub(crate) fn new() -> Self {
        let nodes = ["start", "end"].map(|label| Node { label: label.into(), shape: Shape::Terminal });
        Self { nodes: nodes.into(), edges: Vec::new() }
    }

    pub(crate) fn node(&mut self, label: impl Into<String>, shape: Shape) -> usize {
        self.nodes.push(Node { label: label.into(), shape });
        self.nodes.len() - 1
    }

    pub(crate) fn edge(&mut self, from: usize, to: usize, label: Option<&str>) {
        let label = label.map(|label| label.split_whitespace().collect::<Vec<_>>().join(" "));
        self.edges.push(Edge { from, to, label });
    }

    /// As Graphviz DOT.
    pub fn dot(&self) -> String {
        let quoted = |text: &str| {
            let text = text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
            format!("\"{}\"", text.replace(char::is_control, " "))
        };
        let mut out = String::from("digraph workflow {\n  rankdir=TB;\n");
        for (index, node) in self.nodes.iter().enumerate() {
            let shape = match node.shape {
                Shape::Terminal => "circle",
                Shape::Step => "box",
                Shape::Question => "parallelogram",
                Shape::Decision => "diamond",
            };
            out += &format!("  {} [label={}, shape={shape}];\n", id(index), quoted(&node.label));
        }
        for edge in &self.edges {
            let label = edge.label.as_ref().map(|label| format!(" [label={}]", quoted(label))).unwrap_or_default();
            out += &format!("  {} -> {}{label};\n", id(edge.from), id(edge.to));
        }
        out + "}\n"
    }

    /// As a Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        let quoted = |text: &str| {
            let is_markup = |c: char| c.is_control() || "\"#&<>`|%$*\\".contains(c);
            let escape = |c| if is_markup(c) { format!("#{};", c as u32) } else { c.into() };
            format!("\"{}\"", text.chars().map(escape).collect::<String>())
        };
        let mut out = String::from("flowchart TB\n");
        for (index, node) in self.nodes.iter().enumerate() {
            let (open, close) = match node.shape {
                Shape::Terminal => ("((", "))"),
                Shape::Step => ("[", "]"),
                Shape::Question => ("[/", "/]"),
                Shape::Decision => ("{", "}"),
            };
            out += &format!("  {}{open}{}{close}\n", id(index), quoted(&node.label));
        }
        for edge in &self.edges {
            let label = edge.label.as_ref().map(|label| format!("|{}|", quoted(label))).unwrap_or_default();
            out += &format!("  {} -->{label} {}\n", id(edge.from), id(edge.to));
        }
        out
    }
}

/// Labels may repeat and hold anything, so they are not used as names.
fn id(index: usize) -> String {
    match index {
        Graph::START => "__start__".into(),
        Graph::END => "__end__".into(),
        _ => format!("n{}", index - Graph::END),
    }
}
