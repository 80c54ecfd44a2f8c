//! The script of an `.oaf` workflow: its variables and agents as a table, which `$runRounds` walks.

use std::collections::HashMap;

use serde_json::json;

use super::describe::names;
use super::tree::{Agent, Condition, END, Edge, START, Tree, Variable};
use crate::SourceMap;
use crate::script::{Code, Script, find_tool, literal, marker, member, quote, template_text, without_nulls};
use crate::sources::Sources;

/// An error is placed where it is made, so each entry of the table makes its own.
const ERROR: &str = "error: (message) => new Error(message)";
const DEFAULT_TEMPERATURE: f64 = 0.7;

pub(super) fn script(sources: &mut Sources, tree: &Tree, models: &[Option<String>]) -> Option<(String, SourceMap)> {
    let mut edges = HashMap::<_, Vec<_>>::new();
    tree.edges.iter().for_each(|edge| edges.entry(edge.from.text.as_str()).or_default().push(edge));
    let edges_of = |name: &str| edges.get(name).map(Vec::as_slice).unwrap_or_default();

    let mut script = Script::new(&tree.name.text, tree.variables.iter().map(|variable| variable.name.text.as_str()));
    if let Some(seconds) = tree.setting("timeout_seconds") {
        script.line(seconds.at, format!("workflow.limitTime({{ seconds: {} }});", seconds.value));
    }
    let at = tree.name.at;
    script.open(at, "return await $runRounds($$inputs, {");
    let limit = tree.setting("max_iterations").map(|limit| &limit.value);
    script.properties(at, &json!({ "first": targets(edges_of(START)), "maxIterations": limit }));
    script.open(at, "variables: [");
    tree.variables.iter().for_each(|entry| script.line(entry.name.at, variable(entry)));
    script.close("],");
    script.open(at, "agents: [");
    for (entry, model) in tree.agents.iter().zip(models) {
        script.open(entry.name.at, "{");
        agent(sources, &mut script, entry, model.as_deref());
        next(&mut script, entry, edges_of(&entry.name.text));
        script.close("},");
    }
    script.close("],");
    script.close("});");
    script.finish(sources, &[include_str!("helpers.js")])
}

fn variable(variable: &Variable) -> String {
    let fields = literal(&without_nulls(json!({
        "name": variable.name.text,
        "type": variable.ty.head(),
        "required": variable.is_required().then_some(true),
        "initial": variable.value("default"),
        "min": variable.value("min"),
        "max": variable.value("max"),
        "reducer": variable.value("reducer"),
    })));
    format!("{}, {ERROR} }},", fields.trim_end_matches(" }"))
}

fn agent(sources: &mut Sources, script: &mut Script, agent: &Agent, model: Option<&str>) {
    let at = agent.name.at;
    let marker = marker(sources, at, "agent", &agent.name.text);
    script
        .properties(at, &json!({ "marker": marker, "inputs": names(&agent.inputs), "outputs": names(&agent.outputs) }));
    script.line(at, format!("{ERROR},"));

    script.open(at, "ask: async (prompt) => $textOf(await llm.generateText({");
    script.properties(
        at,
        &match &agent.temperature {
            Some(temperature) => json!({ "model": model, "temperature": temperature.value }),
            None => json!({ "model": model, "defaults": { "temperature": DEFAULT_TEMPERATURE } }),
        },
    );
    let mut system = agent.instructions.clone();
    if agent.outputs.len() > 1 {
        let fields: Vec<_> = agent.outputs.iter().map(|name| quote(&name.text)).collect();
        system += &format!(
            "\n\nReply with nothing but one JSON object that has exactly these fields: {}.",
            fields.join(", ")
        );
    }
    script.line(at, format!("system: `{}`,", template_text(&system)));
    script.line(at, "prompt,");
    let tools = agent.tools.iter().filter_map(|tool| {
        let found = find_tool(&sources.options.tools, &tool.text);
        found.map_err(|problem| sources.warn(tool.at, format!("{problem}. The agent goes without it"))).ok()
    });
    let tools: Vec<_> = tools.collect();
    if !tools.is_empty() {
        script.line(at, format!("...$offer([{}]),", tools.join(", ")));
    }
    script.close("})),");
}

fn next(script: &mut Script, agent: &Agent, edges: &[&Edge]) {
    let plain: Vec<_> = edges.iter().copied().filter(|edge| edge.when.is_none()).collect();
    let at = edges.first().map_or(agent.name.at, |edge| edge.from.at);
    if plain.len() == edges.len() {
        return script.line(at, format!("next: () => {},", literal(&targets(edges))));
    }
    script.open(at, "next(state) {");
    for &edge in edges {
        if let Some((when, _)) = &edge.when {
            let taken = format!(") return {};", literal(&targets(&[edge])));
            script.line(edge.from.at, test(when).between(edge.from.at, "if (", &taken));
        }
    }
    let stuck = format!("No condition on the edges of the agent {:?} holds, and each has one", agent.name.text);
    match plain[..] {
        [] => script.line(at, format!("$fail({});", quote(&stuck))),
        _ => script.line(at, format!("return {};", literal(&targets(&plain)))),
    }
    script.close("},");
}

fn targets(edges: &[&Edge]) -> serde_json::Value {
    names(edges.iter().map(|edge| &edge.to).filter(|to| to.text != END))
}

/// Code that gives a boolean.
fn test(condition: &Condition) -> Code {
    let mut code = Code::default();
    match condition {
        Condition::Variable(_) | Condition::Literal(_) => code.push("$isTrue(").append(&value(condition)).push(")"),
        Condition::Not(inner) => code.push("!").append(&test(inner)),
        Condition::Binary(left, operator, right) => {
            code.mark(operator.at);
            let (open, operand, middle, close): (_, fn(&Condition) -> Code, _, _) = match operator.text.as_str() {
                "and" => ("(", test, " && ", ")".into()),
                "or" => ("(", test, " || ", ")".into()),
                "==" => ("$equal(", value, ", ", ")".into()),
                "!=" => ("!$equal(", value, ", ", ")".into()),
                order => ("($order(", value, ", ", format!(") {order} 0)")),
            };
            code.push(open).append(&operand(left)).push(middle).append(&operand(right)).push(&close)
        }
    };
    code
}

fn value(condition: &Condition) -> Code {
    match condition {
        Condition::Variable(name) => format!("state{}", member(&name.text)).into(),
        Condition::Literal(value) => literal(value).into(),
        _ => test(condition),
    }
}
