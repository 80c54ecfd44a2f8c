//! Compiles workflow files to scripts.
//!
//! Each format becomes a readable script that runs like any other plan, and a [`SourceMap`] back into the user's
//! files. The compilers do no I/O of their own: they read through a [`Loader`].
//!
//! ```
//! use planscript_workflows::{Options, compile_str};
//!
//! let text = r#"workflow "Greeting" {
//!     state { greeting: string }
//!     agent Greeter { instructions: "Say hello." model: "gpt-4o" outputs: [greeting] }
//!     flow { start -> Greeter  Greeter -> end }
//! }"#;
//! let workflow = compile_str("hello.oaf", text, &Options::default())?;
//! assert_eq!(workflow.models, ["openai:gpt-4o"]);
//! # Ok::<(), planscript_workflows::Refused>(())
//! ```

mod cascada;
mod document;
mod graph;
mod loader;
mod markdown;
mod oaf;
mod problem;
mod script;
mod sources;
mod workflow;
mod yaml;

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use cascada::{CascadaOptions, Function, Language, compile_function};
pub use graph::{Edge, Graph, Node, Shape};
pub use loader::{Disk, Fetched, Loader, Memory};
pub use planscript_syntax::{Place, Severity, SourceMap};
pub use problem::{Problem, Refused};
pub use workflow::{Choice, FileType, Input, InputKind, Server, Workflow};

use sources::Sources;

/// The largest file that a compiler reads.
pub const MAX_FILE_BYTES: usize = 4 << 20;
/// The most that the files of one workflow hold together, and the largest script.
pub const MAX_TOTAL_BYTES: usize = 16 << 20;
/// The deepest nesting of anything: elements, expressions, YAML values, types, and files that name files.
pub const MAX_DEPTH: usize = 64;

/// A workflow language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// Agent Catalyst and Agentflow: `.mdx` and `.md`.
    Markdown,
    /// AgentMech: `.yaml` and `.yml`.
    Yaml,
    /// OpenAgentFlow: `.oaf`.
    Oaf,
    /// Cascada: scripts in `.casc` and `.csc`, templates in `.njk`.
    Cascada,
}

impl Format {
    /// Every extension that names a format.
    pub const EXTENSIONS: &[(&str, Self)] = &[
        ("mdx", Self::Markdown),
        ("md", Self::Markdown),
        ("yaml", Self::Yaml),
        ("yml", Self::Yaml),
        ("oaf", Self::Oaf),
        ("casc", Self::Cascada),
        ("csc", Self::Cascada),
        ("njk", Self::Cascada),
    ];

    /// The format that a file's extension names, in any letter case.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        let extension = path.as_ref().extension()?;
        Self::EXTENSIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|&(_, format)| format)
    }
}

/// What a compiler is told of its surroundings.
#[derive(Clone)]
pub struct Options<'a> {
    pub loader: &'a dyn Loader,
    /// The host's tools that a workflow may offer a model by name: for each, its namespaces and then its name.
    pub tools: Vec<Vec<String>>,
    /// The names of the inputs that the run will get. In Markdown, each is a variable even if it is not declared.
    pub inputs: Vec<String>,
    pub cascada: CascadaOptions,
}

impl<'a> Options<'a> {
    /// Reads through `loader`, and knows of no tools or inputs.
    pub fn new(loader: &'a dyn Loader) -> Self {
        Self { loader, tools: Vec::new(), inputs: Vec::new(), cascada: CascadaOptions::default() }
    }
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self::new(&Disk)
    }
}

/// Compiles the file at `path`, whose extension names the format.
pub fn compile(path: impl AsRef<Path>, options: &Options) -> Result<Workflow, Refused> {
    let path = path.as_ref();
    let text = options.loader.read(path).map_err(|error| Refused::whole(sources::unreadable(path, &error)))?;
    compile_str(path, &text, options)
}

/// Compiles `text` as if it were the file at `path`, which names the format and anchors relative paths.
pub fn compile_str(path: impl AsRef<Path>, text: &str, options: &Options) -> Result<Workflow, Refused> {
    let path = path.as_ref();
    let Some(format) = Format::of(path) else {
        let known: Vec<_> = Format::EXTENSIONS.iter().map(|(extension, _)| format!(".{extension}")).collect();
        return Err(Refused::whole(format!("{} is not a workflow: expected {}", path.display(), known.join(", "))));
    };
    let (mut sources, main) = Sources::new(path, text, options)?;
    let workflow = match format {
        Format::Markdown => markdown::compile(&mut sources, &main),
        Format::Yaml => yaml::compile(&mut sources, &main),
        Format::Oaf => oaf::compile(&mut sources, &main),
        Format::Cascada => cascada::compile(&mut sources, &main),
    };
    sources.finish(workflow).map(|(workflow, warnings)| Workflow { warnings, ..workflow })
}

/// Reads one YAML 1.2 document, such as a test file, by the rules and limits of workflows.
pub fn read_yaml(path: impl AsRef<Path>, text: &str) -> Result<serde_json::Value, Refused> {
    let options = Options::default();
    let (mut sources, main) = Sources::new(path.as_ref(), text, &options)?;
    let value = document::parse(&mut sources, &main.text, main.at(0)).map(|node| node.to_json());
    sources.finish(value).map(|(value, _)| value)
}
