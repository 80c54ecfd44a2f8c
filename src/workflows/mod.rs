//! Workflow files: compiling them, and what their runs are given. It needs the cargo feature `workflows`.
//!
//! ```
//! use planscript::workflows::Launch;
//! use planscript::{Agent, Outcome, Runtime, ScriptedModel, execute_agent};
//!
//! # #[tokio::main]
//! # async fn main() -> planscript::Result<()> {
//! let text = r#"workflow "Greeting" {
//!     state { greeting: string }
//!     agent Greeter { instructions: "Say hello." model: "gpt-4o" outputs: [greeting] }
//!     flow { start -> Greeter  Greeter -> end }
//! }"#;
//! let runtime = Runtime::in_memory().built_in_tools(ScriptedModel::new(["Hello"]));
//! let launch = Launch { model: Some("scripted".into()), ..Launch::default() };
//! let workflow = runtime.compile_str("hello.oaf", text, &launch.inputs)?;
//! let mut agent: Agent = Agent::from_workflow(&runtime, &workflow, &launch).await?;
//! assert_eq!(execute_agent(&mut agent).await?, Outcome::Completed(serde_json::json!({ "greeting": "Hello" })));
//! # Ok(())
//! # }
//! ```

pub(crate) mod hosting;
pub mod project;
pub(crate) mod servers;
mod stages;
mod transcript;

use std::path::{Path, PathBuf};

pub use hosting::{access_of, source_of};
pub use planscript_workflows::*;
pub use stages::Visit;

use crate::tools::Fence;
use crate::{Error, Inputs, Result, Runtime, ToolSet};

/// What a run of a workflow or of a script with files is started with.
#[derive(Clone, Debug)]
pub struct Launch {
    pub inputs: Inputs,
    /// Replaces every model that the file names. The run remembers it.
    pub model: Option<String>,
    /// Holds the folder of each run. The default is `outputs`.
    pub outputs: PathBuf,
    /// The seed of `Math.random`. Random if there is none.
    pub seed: Option<[u64; 2]>,
    /// For inputs and answers from someone who may not read this machine's files. Its folder is the working directory.
    pub fence: Option<Fence>,
}

impl Default for Launch {
    fn default() -> Self {
        Self { inputs: Inputs::default(), model: None, outputs: "outputs".into(), seed: None, fence: None }
    }
}

impl Runtime {
    /// Compiles a workflow file, which may offer this runtime's tools to a model, for a run with these inputs.
    pub fn compile(&self, path: impl AsRef<Path>, inputs: &Inputs) -> Result<Workflow> {
        compile(&path, &self.compiler_options(inputs)?).map_err(refusal(path.as_ref()))
    }

    /// Compiles `text` as if it were the file at `path`, which names the format and anchors relative paths.
    pub fn compile_str(&self, path: impl AsRef<Path>, text: &str, inputs: &Inputs) -> Result<Workflow> {
        compile_str(&path, text, &self.compiler_options(inputs)?).map_err(refusal(path.as_ref()))
    }

    fn compiler_options(&self, inputs: &Inputs) -> Result<Options<'static>> {
        Ok(Options {
            tools: offered(self.engine().tools()),
            inputs: inputs.values()?.into_iter().map(|(name, _)| name).collect(),
            ..Options::default()
        })
    }
}

/// The paths of the tools that a workflow may name.
pub(crate) fn offered(tools: &ToolSet) -> Vec<Vec<String>> {
    let specs = tools.iter().map(|tool| tool.spec());
    let offered = specs.filter(|spec| !matches!(spec.name().split('.').next(), Some("llm" | "user" | "events")));
    offered.map(|spec| spec.path.clone()).collect()
}

pub(crate) fn refusal(file: &Path) -> impl FnOnce(Refused) -> Error {
    |refused| Error::Workflow { file: file.display().to_string(), refused }
}
