//! Agent Catalyst's Markdown files: prose with expressions, and actions that send it to a model.

use crate::Workflow;
use crate::sources::{File, Sources};

pub(crate) fn compile(sources: &mut Sources, file: &File) -> Option<Workflow> {
    sources.refuse(file.at(0), "Markdown workflows are not supported")
}
