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
