//! The served folder: the only files that a request can reach.

use std::path::{Path, PathBuf};

use axum::http::StatusCode;
use planscript::tools::Fence;
use planscript::workflows::project::{self, Fenced};
use planscript::workflows::{Launch, Loader, Workflow, access_of};
use planscript::{Inputs, Run, Runtime};

use crate::refusal::{Refusal, Result};

/// Its methods block.
#[derive(Clone, Default)]
pub(crate) struct Folder {
    /// With none, no file is served.
    pub fence: Option<Fence>,
    /// Whether a workflow may start the servers that it declares.
    pub starts_servers: bool,
}

impl Folder {
    pub fn name(&self) -> Option<String> {
        Some(self.fence.as_ref()?.folder().file_name()?.to_string_lossy().into())
    }

    /// Only these can be run: not a file that a run has written, say.
    pub fn workflows(&self) -> Result<Vec<PathBuf>> {
        let Some(fence) = &self.fence else { return Ok(Vec::new()) };
        Ok(project::list(fence.folder())?.into_iter().filter(|file| fence.find(file).is_some()).collect())
    }

    /// The workflow with this path or name.
    pub fn find(&self, wanted: &str) -> Result<PathBuf> {
        let files = self.workflows()?;
        let found = match files.iter().find(|file| *file == Path::new(wanted)) {
            None => project::named(&files, wanted)?,
            found => found,
        };
        found.cloned().ok_or_else(|| missing(wanted))
    }

    pub fn compile(&self, runtime: &Runtime, file: &Path, inputs: &Inputs) -> Result<Workflow> {
        let fence = self.fence.as_ref().ok_or_else(|| missing(&file.to_string_lossy()))?;
        Ok(runtime.compile_within(fence, file, inputs)?)
    }

    /// Compiles a workflow that is about to run.
    pub fn prepare(&self, runtime: &Runtime, wanted: &str, launch: Launch) -> Result<(Workflow, Launch)> {
        let workflow = self.compile(runtime, &self.find(wanted)?, &launch.inputs)?;
        if !workflow.servers.is_empty() && !self.starts_servers {
            return Err(Refusal::forbidden(format!(
                "{wanted} declares MCP servers, and requests may not start programs; move them to planscript.toml, or \
                 serve with --workflow-servers"
            )));
        }
        Ok((workflow, Launch { fence: self.fence.clone(), ..launch }))
    }

    /// The text of a file, unless it is outside or may hold the keys of servers.
    pub fn source(&self, file: &Path) -> Option<String> {
        let text = Fenced(self.fence.as_ref()?).read(file).ok().filter(|text| !text.contains("mcp_servers"))?;
        Some(text.trim_start_matches('\u{feff}').into())
    }

    /// A run that was started with no fence, as from the command line, may read whatever an answer names.
    pub fn check_answer(&self, run: &Run, json: &str) -> Result<()> {
        let access = run.plans.first().and_then(access_of).filter(|access| access.fence.is_none());
        let (Some(access), Ok(text)) = (access, serde_json::from_str::<String>(json)) else { return Ok(()) };
        let is_outside = |base: &PathBuf| {
            let path = base.join(text.trim());
            path.exists() && self.fence.as_ref().is_none_or(|fence| fence.find(&path).is_none())
        };
        let is_url = planscript::models::net::parse_url(&text).is_ok();
        if is_url || !text.trim().is_empty() && access.folders.iter().chain([&access.working_folder]).any(is_outside) {
            return Err(Refusal::forbidden(
                "this run was not started through the server, and would read the URL or file that this names, which \
                 is outside the served folder; answer it on the command line",
            ));
        }
        Ok(())
    }
}

fn missing(wanted: &str) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, format!("there is no workflow {wanted:?} in flows/ or workflows/"))
}
