//! The components of `planscript.toml`.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::{Blueprint, Component};
use crate::{Config, Error, Result, Runtime, Schema, ToolSet};

/// A script or workflow file that plans and workflows can call.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ComponentConfig {
    pub file: PathBuf,
    /// The default is a workflow's own.
    pub description: Option<String>,
    /// A JSON Schema. The default follows from the file.
    pub input: Option<Schema>,
    pub output: Option<Schema>,
    /// The others of the configuration that it calls.
    #[serde(default)]
    pub uses: Vec<String>,
}

impl Runtime {
    /// Builds each component after those that it uses.
    pub(crate) async fn components(&self, Config { components, fence, .. }: &Config) -> Result<ToolSet> {
        let (mut rest, mut built) = (Vec::from_iter(components), ToolSet::new());
        let refuse =
            |name: &str, problem: &str| Error::Config(format!("the configuration's component `{name}`: {problem}"));
        while let Some((first, _)) = rest.first() {
            let used = |config: &ComponentConfig| -> Option<ToolSet> {
                config.uses.iter().map(|name| built.get(std::slice::from_ref(name)).cloned()).collect()
            };
            let next = rest.iter().enumerate().find_map(|(at, (_, config))| Some((at, used(config)?)));
            let (at, used) = next.ok_or_else(|| refuse(first, "`uses` names no component, or leads in a circle"))?;
            let (name, ComponentConfig { file, description, input, output, .. }) = rest.remove(at);
            if self.engine().tools().iter().any(|tool| tool.spec().path.first() == Some(name)) {
                return Err(refuse(name, "a tool or a server has that name"));
            }
            let (description, input_schema, schema) = (description.clone(), input.clone(), output.clone());
            let blueprint = Blueprint { description, input_schema, schema, ..Blueprint::new().file(file) };
            let mut runtime = self.clone().tool_set(used);
            runtime.fence.clone_from(fence);
            let component: Component<Value> =
                blueprint.build(&runtime, name).await.map_err(|error| refuse(name, &error.to_string()))?;
            if let Some(failure) = &component.parts.body.server_failure {
                return Err(refuse(name, failure));
            }
            built = built.tool(component.tool());
        }
        Ok(built)
    }
}
