//! A store, the tools, and the settings that new runs get.

use std::path::Path;

use planscript_interpreter::Unit;

use crate::engine::{self, Engine, MemoryStore, NewRun, Plan, SqlStore, Store};
use crate::planner::{self, Environment, Report};
use crate::tools::mcp::McpServers;
use crate::{Agent, Config, Inputs, Limits, Models, Policy, Result, Tool, ToolSet};

/// Where agents run. Clones are cheap, and share the store and the tool servers.
#[derive(Clone)]
pub struct Runtime {
    engine: Engine,
    /// A new run, but for its id, plan and inputs.
    pub(crate) template: NewRun,
    pub(crate) planning: planner::Settings,
    pub(crate) models: Models,
    servers: Vec<McpServers>,
    #[cfg(feature = "workflows")]
    pub(crate) declared: crate::workflows::servers::Pool,
    /// Bounds what the file components that are built on it may read.
    #[cfg(feature = "workflows")]
    pub(crate) fence: Option<crate::tools::Fence>,
}

impl Runtime {
    /// Keeps runs in a SQLite file, which is created if it is missing, or with the feature `postgres` in the database
    /// at a `postgres://` URL. Any number of processes may share either.
    pub async fn open(path_or_url: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::new(SqlStore::open(path_or_url).await?))
    }

    /// Keeps runs until the last clone is dropped.
    pub fn in_memory() -> Self {
        Self::new(MemoryStore::new())
    }

    /// Keeps runs in this store. It has no tools yet.
    pub fn new(store: impl Store) -> Self {
        let (planning, models, servers) = Default::default();
        let runtime = Self {
            engine: Engine::new(store),
            template: NewRun::new(Plan::default()),
            planning,
            models,
            servers,
            #[cfg(feature = "workflows")]
            declared: Default::default(),
            #[cfg(feature = "workflows")]
            fence: None,
        };
        runtime.models(Models::default())
    }

    /// Takes on all of a configuration but its `database`, starts its tool servers, and adds the built-in tools.
    ///
    /// Add your own tools first: a rule or an override for a tool that is not there is an error.
    pub async fn configure(self, config: &Config) -> Result<Self> {
        let mut runtime = self.built_in_tools(config.models()).planning(config.planner.clone()).limits(config.limits);
        runtime.template.time_zone.clone_from(&config.time_zone);
        runtime.template.locale.clone_from(&config.locale);
        runtime = runtime.calls(config.calls.settings()?).servers(McpServers::start(&config.servers).await?);
        let tools = Ok(runtime.engine.tools().clone());
        #[cfg(feature = "workflows")]
        let tools = runtime.components(config).await.and_then(|more| tools.map(|all| all.merge(more)));
        let tools = tools.and_then(|tools| config.mark(tools));
        match tools.and_then(|tools| Ok((config.policy_for(&runtime.guardable(config, &tools))?, tools))) {
            Ok((policy, tools)) => Ok(runtime.policy(policy).tool_set(tools)),
            Err(error) => {
                runtime.stop_servers().await;
                Err(error)
            }
        }
    }

    /// Adds a tool that scripts call by its bare name.
    pub fn tool(self, tool: Tool) -> Self {
        self.tool_set(ToolSet::new().tool(tool))
    }

    /// Adds tools in a namespace.
    pub fn tools(self, namespace: impl Into<String>, tools: ToolSet) -> Self {
        self.tool_set(ToolSet::new().namespace(namespace, tools))
    }

    /// Adds tools at their own paths. Each replaces any that has the same path.
    pub fn tool_set(self, tools: ToolSet) -> Self {
        let all = self.engine.tools().clone().merge(tools);
        Self { engine: self.engine.with_tools(all), ..self }
    }

    /// Adds `addToDate`, `summarizeData` and the namespaces `llm`, `user` and `events`, and sets the
    /// [`models`](Self::models).
    pub fn built_in_tools(self, models: impl Into<Models>) -> Self {
        let models = models.into();
        let tools = crate::standard_tools(models.clone()).merge(crate::llm_tools(models.clone()));
        self.tool_set(tools.merge(crate::wait_tools())).models(models)
    }

    /// Adds the tools of running MCP servers, which [`close`](Self::close) stops.
    pub fn servers(mut self, servers: McpServers) -> Self {
        let tools = servers.tools();
        self.servers.push(servers);
        self.tool_set(tools)
    }

    /// Sets where a loaded agent finds a model, if its plan only looked and the next step has yet to be written.
    pub fn models(self, models: impl Into<Models>) -> Self {
        let runtime = Self { models: models.into(), ..self };
        #[cfg(feature = "workflows")]
        let runtime = runtime.supply_run_tools();
        runtime
    }

    /// Sets which calls go ahead, ask or are refused. Without one, the tools' marks decide.
    pub fn policy(self, policy: Policy) -> Self {
        Self { engine: self.engine.with_policy(policy), ..self }
    }

    /// Sets overlap, time-outs and retries.
    pub fn calls(self, settings: engine::Settings) -> Self {
        Self { engine: self.engine.with_settings(settings), ..self }
    }

    /// Sets the prompt's budget, the number of repairs, and whether the model may see values.
    pub fn planning(self, planning: planner::Settings) -> Self {
        Self { planning, ..self }
    }

    /// Sets the bounds on each new run.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.template.limits = limits;
        self
    }

    /// Sets the IANA time zone of new runs. The default is UTC.
    pub fn time_zone(mut self, name: impl Into<String>) -> Self {
        self.template.time_zone = name.into();
        self
    }

    /// Sets the locale of new runs. The default is `en-US`.
    pub fn locale(mut self, tag: impl Into<String>) -> Self {
        self.template.locale = tag.into();
        self
    }

    /// For work on runs by id: listing, events, traces, forks, exports, workers.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The models that were [set](Self::models).
    pub fn available_models(&self) -> &Models {
        &self.models
    }

    /// The agent of a stored run. It needs no model.
    pub async fn load<T>(&self, id: &str) -> Result<Agent<T>> {
        Ok(Agent::stored(self, self.engine.show(id).await?))
    }

    /// Finds a script's mistakes and the effects that it can make, without running it. `name` is its file name.
    pub fn check(&self, name: &str, code: &str, inputs: &Inputs) -> Result<Report> {
        Ok(planner::check(&Unit { name: name.into(), source: code.into() }, &self.environment(inputs)?))
    }

    /// Stops the tool servers and closes the store, for every clone. A runtime that is merely dropped loses nothing.
    pub async fn close(&self) -> Result<()> {
        Ok(tokio::join!(self.engine.close(), self.stop_servers()).0?)
    }

    pub(crate) fn environment(&self, inputs: &Inputs) -> Result<Environment> {
        let environment = inputs.environment(self.engine.tools().catalog())?;
        Ok(Environment { max_bytes: self.template.limits.source_bytes, ..environment })
    }

    #[cfg(feature = "workflows")]
    pub(crate) fn with_engine(self, change: impl FnOnce(Engine) -> Engine) -> Self {
        Self { engine: change(self.engine), ..self }
    }

    /// The tools that the rules of a configuration may name, which include those that only some runs get.
    fn guardable(&self, config: &Config, tools: &ToolSet) -> ToolSet {
        let tools = if config.approval.is_empty() { return ToolSet::new() } else { tools.catalog() };
        let tools: ToolSet = tools.unfolded().into_iter().map(|(spec, _)| Tool::declared(spec.clone())).collect();
        #[cfg(feature = "workflows")]
        let tools = tools.merge(crate::workflows::hosting::abilities(Default::default(), &self.models));
        tools
    }

    async fn stop_servers(&self) {
        #[cfg(feature = "workflows")]
        self.declared.shutdown().await;
        futures::future::join_all(self.servers.iter().map(McpServers::shutdown)).await;
    }
}
