//! OpenAgentFlow's `.oaf` files: agents that share a typed state, joined in a graph.

mod check;
mod describe;
mod emit;
mod flow;
mod lexer;
mod parser;
mod tree;

use crate::sources::{File, Sources};
use crate::{Format, Problem, Severity, Workflow};

/// Each stage reports all its errors, and runs only if those before it passed.
pub(crate) fn compile(sources: &mut Sources, file: &File) -> Option<Workflow> {
    let tree = parser::parse(sources, file)?;
    for stage in [check::names, check::references, flow::check] {
        sources.sound()?;
        stage(sources, &tree);
    }
    sources.sound()?;
    check::warnings(sources, &tree);

    let models: Vec<_> = tree.agents.iter().map(|agent| agent.full_model(sources.options.loader)).collect();
    let needs_model = tree.agents.iter().zip(&models).find(|(_, model)| model.is_none()).map(|(agent, _)| {
        let message =
            format!("The agent {:?} has no model: add `model`, set OAF_DEFAULT_MODEL or pass --model", agent.name.text);
        Problem::new(Severity::Error, message, sources.place(agent.name.at))
    });
    let script = emit::script(sources, &tree, &models)?;
    Some(Workflow {
        inputs: describe::inputs(&tree),
        models: models.into_iter().flatten().collect::<indexmap::IndexSet<_>>().into_iter().collect(),
        needs_model,
        definition: describe::definition(&tree),
        ..Workflow::new(Format::Oaf, tree.name.text.clone(), script, describe::graph(&tree))
    })
}
