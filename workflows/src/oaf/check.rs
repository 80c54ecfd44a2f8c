//! Checks of names and references, and the warnings.

use std::collections::HashSet;

use serde_json::Value;

use super::tree::{END, Literal, Name, PROVIDERS, START, Tree, Variable};
use crate::sources::Sources;

const OPTIONS: [&str; 7] = ["required", "default", "description", "desc", "min", "max", "reducer"];

pub(super) fn names(sources: &mut Sources, tree: &Tree) {
    let problems = [
        (tree.name.text.trim().is_empty(), "The workflow's name is blank"),
        (tree.flow.is_none(), "The workflow has no `flow` block"),
        (tree.agents.is_empty(), "The workflow has no agent"),
    ];
    problems.iter().filter(|problem| problem.0).for_each(|problem| sources.error(tree.name.at, problem.1));
    unique(sources, tree.agents.iter().map(|agent| &agent.name), "among the agents");
    unique(sources, tree.variables.iter().map(|variable| &variable.name), "in `state`");
    for variable in &tree.variables {
        let owner = format!("the variable {:?}", variable.name.text);
        unique(sources, variable.options.iter().map(|(name, _)| name), &format!("among the options of {owner}"));
        for (Name { at, text: option }, arguments) in &variable.options {
            let problem = match (option.as_str(), &arguments[..]) {
                (option, _) if !OPTIONS.contains(&option) => &format!("is unknown: expected @{}", OPTIONS.join(", @")),
                ("required", []) => continue,
                ("required", _) => "takes no argument",
                ("min" | "max", [bound]) if !bound.value.is_number() => "takes a number",
                (_, [_]) => continue,
                _ => "takes one argument",
            };
            sources.error(*at, format!("The option @{option} of {owner} {problem}"));
        }
    }
}

fn unique<'t>(sources: &mut Sources, names: impl IntoIterator<Item = &'t Name>, place: &str) {
    let mut seen = HashSet::new();
    for name in names.into_iter().filter(|name| !seen.insert(&name.text)) {
        sources.error(name.at, format!("{:?} is repeated {place}", name.text));
    }
}

pub(super) fn references(sources: &mut Sources, tree: &Tree) {
    let variables: HashSet<_> = tree.variables.iter().map(|variable| &variable.name.text).collect();
    let declared = |sources: &mut Sources, name: &Name, place: &str| {
        if !variables.contains(&name.text) {
            sources.error(name.at, format!("The variable {:?} {place} is not declared in `state`", name.text));
        }
    };
    for agent in &tree.agents {
        let owner = format!("of the agent {:?}", agent.name.text);
        for (list, names) in [("inputs", &agent.inputs), ("outputs", &agent.outputs), ("tools", &agent.tools)] {
            let place = format!("in the `{list}` {owner}");
            unique(sources, names, &place);
            names.iter().filter(|_| list != "tools").for_each(|name| declared(sources, name, &place));
        }
        if let Some(Literal { at, value }) = &agent.temperature
            && !value.as_f64().is_some_and(|value| (0.0..=2.0).contains(&value))
        {
            sources.error(*at, format!("The `temperature` {owner} must be a number from 0 to 2, not {value}"));
        }
        if let Some(Name { at, text }) = &agent.provider
            && !PROVIDERS.iter().any(|provider| provider.0 == text)
        {
            sources.error(*at, format!("The `provider` {owner} must be openai, anthropic or gemini, not {text:?}"));
        }
    }

    let agents: HashSet<_> = tree.agents.iter().map(|agent| agent.name.text.as_str()).chain([START, END]).collect();
    for edge in &tree.edges {
        for (end, refused, problem) in [(&edge.from, END, "leave"), (&edge.to, START, "lead to")] {
            if end.text == refused {
                sources.error(end.at, format!("No edge can {problem} `{refused}`"));
            } else if !agents.contains(end.text.as_str()) {
                sources.error(end.at, format!("The agent {:?} is not declared", end.text));
            }
        }
        let names = edge.when.iter().flat_map(|(condition, _)| condition.variables());
        names.for_each(|name| declared(sources, name, "in this condition"));
    }

    for (Name { at, text: key }, Literal { at: value_at, value }) in &tree.config {
        let (fits, wanted) = match key.as_str() {
            "max_iterations" => (value.as_u64().is_some_and(|count| count > 0), "a positive integer"),
            "timeout_seconds" => (value.as_f64().is_some_and(|seconds| seconds > 0.0), "a positive number"),
            "runtime" => (value == "langgraph", "\"langgraph\""),
            "version" => continue,
            _ => {
                sources.warn(*at, format!("The setting {key:?} has no effect"));
                continue;
            }
        };
        if !fits {
            sources.error(*value_at, format!("`{key}` must be {wanted}, not {value}"));
        }
    }
}

pub(super) fn warnings(sources: &mut Sources, tree: &Tree) {
    let written: HashSet<_> = tree.agents.iter().flat_map(|agent| &agent.outputs).map(|name| &name.text).collect();
    let read: HashSet<_> = tree.agents.iter().flat_map(|agent| &agent.inputs).map(|name| &name.text).collect();
    for variable in &tree.variables {
        let Name { at, text: name } = &variable.name;
        let has_value = written.contains(name) || variable.is_required() || variable.option("default").is_some();
        if !written.contains(name) && !read.contains(name) {
            sources.warn(*at, format!("No agent has the variable {name:?} among its inputs or outputs"));
        } else if !has_value {
            sources.warn(*at, format!("No agent writes the input {name:?}, and it has neither @required nor @default"));
        }
        if let Some(default) = variable.option("default").filter(|default| !fits(variable, &default.value)) {
            sources.warn(default.at, format!("The default of {name:?} is not of its type, {}", variable.ty.head()));
        }
    }
    for agent in tree.agents.iter().filter(|agent| agent.inputs.is_empty() && agent.outputs.is_empty()) {
        sources.warn(agent.name.at, format!("The agent {:?} has neither inputs nor outputs", agent.name.text));
    }
}

fn fits(variable: &Variable, value: &Value) -> bool {
    match variable.ty.head() {
        "string" => value.is_string(),
        "int" => value.is_i64(),
        "float" => value.is_number(),
        "bool" => value.is_boolean(),
        _ => false,
    }
}
