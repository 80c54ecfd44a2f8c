//! Agent Catalyst's Markdown files: prose with expressions, and actions that send it to a model.

mod action;
mod describe;
mod emit;
mod expression;
mod frontmatter;
mod includes;
mod scan;
mod tree;

use crate::sources::{File, Sources};
use crate::{Format, Workflow};

pub(crate) fn compile(sources: &mut Sources, file: &File) -> Option<Workflow> {
    let (front, start) = frontmatter::read(sources, file);
    let nodes = scan::document(sources, file, start, true)?;
    let front = front?;
    if file.text.trim().is_empty() {
        return sources.refuse(file.at(0), "The file is empty");
    } else if !nodes.iter().any(|node| matches!(node, tree::Node::Action(_))) {
        sources.warn(file.at(start), "The workflow has no action, such as <GenText>, so nothing goes to a model");
    }
    let stem = || file.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let title = front.title.clone().or_else(|| describe::heading(&nodes)).unwrap_or_else(stem);
    let (script, models) = emit::script(sources, file, &title, &front, &nodes)?;
    Some(Workflow {
        description: describe::description(&nodes),
        models,
        definition: describe::definition(&title, &front, &nodes),
        inputs: front.inputs.into_iter().map(|(_, input)| input).collect(),
        ..Workflow::new(Format::Markdown, title, script, describe::graph(&nodes))
    })
}
