//! What a host can add to the two languages, and how it gets a script or template as a function.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::tree::Language;
use crate::sources::Sources;
use crate::{Options, Problem, Refused, SourceMap};

/// A host's settings for Cascada's scripts and templates.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CascadaOptions {
    /// The host's own filters, which hide built-in ones: for each name, the path of its tool.
    /// `x | f(1, b=2)` calls that as `f(x, 1, { b: 2 })`.
    pub filters: BTreeMap<String, Vec<String>>,
    /// Removes the line end that directly follows a `{% tag %}`.
    pub trim_blocks: bool,
    /// Removes the white space between the start of a line and a `{% tag %}`.
    pub lstrip_blocks: bool,
    /// Where names that do not start with `./` or `../` are found, if not beside the file that is compiled.
    pub folder: Option<PathBuf>,
}

/// A Cascada script or template as a JavaScript function.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Function {
    /// A function expression from a context object to the result. It can be the script of a tool.
    ///
    /// Its calls must be direct, so the script that holds it must not use `async`, `await` or promises.
    pub source: String,
    pub source_map: SourceMap,
    /// The names that it looks for in the context.
    pub inputs: Vec<String>,
    /// As in a [`Workflow`](crate::Workflow).
    pub models: Vec<String>,
    pub needs_model: Option<Problem>,
    pub warnings: Vec<Problem>,
}

/// Compiles a Cascada script or template to a function. `name` stands in messages and anchors relative paths.
pub fn compile_function(
    name: impl AsRef<Path>,
    text: &str,
    language: Language,
    options: &Options,
) -> Result<Function, Refused> {
    let (mut sources, main) = Sources::new(name.as_ref(), text, options)?;
    let workflow = super::compile_as(&mut sources, &main, language);
    let (workflow, warnings) = sources.finish(workflow)?;
    Ok(Function {
        source: workflow.function(),
        source_map: workflow.source_map,
        inputs: workflow.inputs.into_iter().map(|input| input.name).collect(),
        models: workflow.models,
        needs_model: workflow.needs_model,
        warnings,
    })
}
