//! What a host is told of an `.oaf` workflow: its graph, its inputs and its JSON.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::tree::{Agent, Condition, END, Edge, Name, START, Tree, Type, Variable, provider_of};
use crate::script::without_nulls;
use crate::{Graph, Input, InputKind, Shape};

/// The version of OpenAgentFlow whose JSON this matches.
const VERSION: &str = "0.1.5";

/// The agents follow the start and the end, in the order of declaration.
pub(super) fn graph(tree: &Tree) -> Graph {
    let mut graph = Graph::new();
    let mut nodes = HashMap::from([(START, Graph::START), (END, Graph::END)]);
    nodes.extend(tree.agents.iter().map(|agent| (agent.name.text.as_str(), graph.node(&agent.name.text, Shape::Step))));
    for edge in &tree.edges {
        if let (Some(&from), Some(&to)) = (nodes.get(edge.from.text.as_str()), nodes.get(edge.to.text.as_str())) {
            graph.edge(from, to, edge.when.as_ref().filter(|_| from != Graph::START).map(|(_, text)| text.as_str()));
        }
    }
    graph
}

pub(super) fn inputs(tree: &Tree) -> Vec<Input> {
    let input = |variable: &Variable| {
        let ty = match variable.ty.head() {
            "int" => "integer",
            "float" => "number",
            "bool" => "boolean",
            "list" => "array",
            "map" => "object",
            other => other,
        };
        let [minimum, maximum, default] = ["min", "max", "default"].map(|option| variable.value(option));
        let schema = without_nulls(json!({ "type": ty, "minimum": minimum, "maximum": maximum, "default": default }));
        let description = variable.value("description").or(variable.value("desc")).and_then(Value::as_str);
        Input {
            name: variable.name.text.clone(),
            kind: InputKind::Json { schema },
            description: description.map(String::from),
            required: variable.is_required() && default.is_none(),
        }
    };
    tree.variables.iter().map(input).collect()
}

pub(super) fn definition(tree: &Tree) -> Value {
    let config: Map<_, _> = tree.config.iter().map(|(key, value)| (key.text.clone(), value.value.clone())).collect();
    let (mut entrypoint, mut edges, mut terminals) = (None, Vec::new(), Vec::new());
    for Edge { from: Name { text: source, .. }, to: Name { text: target, .. }, when } in &tree.edges {
        let condition = when.as_ref().map(|(when, _)| condition(when));
        match (source.as_str(), target.as_str()) {
            (START, _) => entrypoint = Some(target),
            (_, END) => terminals.push(json!({ "source": source, "condition": condition })),
            _ => edges.push(json!({ "source": source, "target": target, "condition": condition })),
        }
    }
    json!({
        "version": VERSION,
        "workflow": { "name": tree.name.text, "config": config },
        "state": { "variables": Value::from_iter(tree.variables.iter().map(variable)) },
        "agents": Value::from_iter(tree.agents.iter().map(agent)),
        "graph": { "edges": edges, "entrypoint": entrypoint, "terminals": terminals },
    })
}

fn variable(variable: &Variable) -> Value {
    let options = variable.options.iter().map(|(name, arguments)| {
        json!({ "name": name.text, "args": Value::from_iter(arguments.iter().map(|argument| argument.value.clone())) })
    });
    json!({ "name": variable.name.text, "type": type_name(&variable.ty), "options": Value::from_iter(options) })
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::Plain(name) => (*name).into(),
        Type::List(item) => format!("list<{}>", type_name(item)),
        Type::Map(key, value) => format!("map<{},{}>", type_name(key), type_name(value)),
    }
}

fn agent(agent: &Agent) -> Value {
    let provider = agent.provider.as_ref().map(|name| name.text.as_str());
    json!({
        "id": agent.name.text,
        "instructions": agent.instructions,
        "model": agent.model,
        "provider": provider.or_else(|| provider_of(agent.model.as_deref()?)),
        "temperature": agent.temperature.as_ref().map(|temperature| &temperature.value),
        "tools": names(&agent.tools),
        "inputs": names(&agent.inputs),
        "outputs": names(&agent.outputs),
    })
}

pub(super) fn names<'t>(names: impl IntoIterator<Item = &'t Name>) -> Value {
    names.into_iter().map(|name| name.text.as_str()).collect()
}

fn condition(node: &Condition) -> Value {
    match node {
        Condition::Variable(name) => json!({ "type": "IdentifierExpr", "name": name.text }),
        Condition::Literal(value) => json!({ "type": "LiteralExpr", "value": value }),
        Condition::Not(inner) => json!({ "type": "UnaryExpr", "operator": "not", "right": condition(inner) }),
        Condition::Binary(left, Name { text: operator, .. }, right) => {
            let ty = if operator.starts_with(char::is_alphabetic) { "LogicalExpr" } else { "BinaryExpr" };
            let mut node = json!({ "type": ty, "operator": operator });
            (node["left"], node["right"]) = (condition(left), condition(right));
            node
        }
    }
}
