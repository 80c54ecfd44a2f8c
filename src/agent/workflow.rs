//! Agents that run a workflow, or a script that works with files.

use std::sync::Arc;

use schemars::JsonSchema;

use super::Agent;
use crate::engine::Data;
use crate::workflows::hosting::Hosting;
use crate::workflows::{Launch, Refused, Workflow};
use crate::{Error, Result, Runtime, Tool, ToolSet};

/// A script that has none of these in its text is not given the shared abilities.
const ABILITIES: [&str; 4] = ["files.", "retrieval.", "workflow.", "user.file"];

impl<T: JsonSchema> Agent<T> {
    /// An agent that runs a workflow. The runtime needs its [built-in tools](Runtime::built_in_tools).
    ///
    /// The servers that the file declares are started. One that cannot start is among [`planning`](Self::planning)'s
    /// warnings.
    pub async fn from_workflow(runtime: &Runtime, workflow: &Workflow, launch: &Launch) -> Result<Self> {
        let (file, host) = (workflow.source_map.files().first().cloned().unwrap_or_default(), runtime.engine().tools());
        if host.get(&["llm".into(), "generateText".into()]).is_none() {
            return Err(Error::Invalid("a workflow needs the runtime's built-in tools".into()));
        }
        if let (Some(problem), None, None) = (&workflow.needs_model, &launch.model, runtime.models.default_name()) {
            return Err(Error::Workflow { file, refused: Refused { problems: vec![problem.clone()] } });
        }
        let hosting = Hosting::of_workflow(workflow, launch)?;
        let (declared, failures) = runtime.declared.start(&hosting, &workflow.servers).await;
        let is_replaced = |tool: &&Tool| tool.spec().path.first().is_some_and(|name| hosting.servers.contains(name));
        let kept: ToolSet = host.iter().filter(|tool| !is_replaced(tool)).cloned().collect();
        let tools = kept.merge(hosting.abilities(&runtime.models, host)).merge(declared);

        let mut agent = Self::launched(runtime, file, workflow.script.clone(), launch).hosted(&hosting, tools)?;
        agent.planning.warnings = failures.iter().map(crate::workflows::servers::warning).collect();
        if let Some(run) = agent.new_run() {
            run.plan.source_map = Some(Arc::new(workflow.source_map.clone()));
            run.inputs = Data::new(workflow.script_inputs(launch.inputs.values()?).to_string());
            run.limits.source_bytes = run.limits.source_bytes.max(workflow.script.len());
        }
        Ok(agent)
    }

    /// Like [`from_file`](Self::from_file), and if the script names them it gets `files`, `retrieval`, `workflow` and
    /// `user.file`, as a compiled workflow needs.
    pub fn from_script(runtime: &Runtime, file: &str, code: &str, launch: &Launch) -> Result<Self> {
        let agent = Self::launched(runtime, file.into(), code.into(), launch);
        if !ABILITIES.iter().any(|name| code.contains(name)) {
            return Ok(agent);
        }
        let (hosting, host) = (Hosting::of_script(file, launch)?, runtime.engine().tools());
        agent.hosted(&hosting, host.clone().merge(hosting.abilities(&runtime.models, host)))
    }

    fn launched(runtime: &Runtime, file: String, code: String, launch: &Launch) -> Self {
        let mut agent = Self::from_file(runtime, file, code).with_inputs(launch.inputs.clone());
        if let Some(run) = agent.new_run() {
            (run.model, run.seed) = (launch.model.clone(), launch.seed);
        }
        agent
    }

    fn hosted(mut self, hosting: &Hosting, tools: ToolSet) -> Result<Self> {
        if let Some(run) = self.new_run() {
            run.plan.host = Some(hosting.write()?);
        }
        Ok(Self { runtime: self.runtime.with_engine(|engine| engine.with_tools(tools)), ..self })
    }
}

impl<T> Agent<T> {
    /// The runtime, with the tools that only this agent has.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Replaces each tool of a run that has yet to start, such as to record what models say.
    pub fn map_tools(self, replace: impl FnMut(Tool) -> Tool) -> Self {
        let tools = self.runtime.engine().tools().iter().cloned().map(replace).collect();
        Self { runtime: self.runtime.with_engine(|engine| engine.with_tools(tools)), ..self }
    }

    /// The folder that holds the run's files and transcript, which may not exist yet.
    pub fn folder(&self) -> Option<std::path::PathBuf> {
        let first = self.run.as_ref().and_then(|run| run.plans.first()).or(self.plan())?;
        Some(Hosting::read(first)?.access.run_folder(&self.id))
    }
}
