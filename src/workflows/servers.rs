//! The MCP servers that workflow files declare. Their settings may hold secrets, so they are never stored.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::future::{BoxFuture, join_all};
use serde::Deserialize;
use tokio::sync::OnceCell;

use super::hosting::Hosting;
use super::{Options, Server, compile};
use crate::tools::mcp::{McpError, McpServer, ServerConfig};
use crate::tools::{Catalog, Handler, Outcome, ToolSpec};
use crate::{CallContext, Tool, ToolError, ToolSet};

/// Every declared server that this process has met. Runs of one file share them.
#[derive(Clone, Default)]
pub(crate) struct Pool(Arc<Mutex<Vec<Arc<Declared>>>>);

struct Declared {
    /// The workflow's file, and the working directory of its run.
    origin: [PathBuf; 2],
    server: Server,
    running: OnceCell<McpServer>,
}

/// A tool of a stored run, whose server starts when it is first called.
struct Deferred(Arc<Declared>);

impl Pool {
    /// For a new run, which must know its tools: those of the servers that start, and why each other one does not.
    pub async fn start(&self, hosting: &Hosting, servers: &[Server]) -> (ToolSet, Vec<McpError>) {
        let declared: Vec<_> = servers.iter().map(|server| self.declare(hosting, server)).collect();
        let (mut tools, mut failures) = (ToolSet::new(), Vec::new());
        for started in join_all(declared.iter().map(|server| server.start())).await {
            match started {
                Ok(server) => tools = tools.namespace(server.name(), server.tools()),
                Err(error) => failures.push(error),
            }
        }
        (tools, failures)
    }

    /// For a stored run: its servers' tools as it knows them. If their settings cannot be found again, they are missing.
    pub fn tools_to_be(&self, hosting: &Hosting, catalog: &Catalog) -> ToolSet {
        if hosting.servers.is_empty() {
            return ToolSet::new();
        }
        // One that was compiled from a string has no file, and is known only to the process that compiled it.
        let servers: Vec<_> = match compile(&hosting.file, &Options::default()) {
            Ok(workflow) => workflow.servers.iter().map(|server| self.declare(hosting, server)).collect(),
            Err(_) => self.all().iter().rev().filter(|known| known.origin == origin(hosting)).cloned().collect(),
        };
        let tool = |spec: &ToolSpec| {
            let namespace = spec.path.first().filter(|namespace| hosting.servers.contains(namespace))?;
            let declared = servers.iter().find(|declared| declared.server.namespace == *namespace)?;
            Some(Tool::new(spec.clone(), Deferred(declared.clone())))
        };
        catalog.iter().filter_map(tool).collect()
    }

    pub async fn shutdown(&self) {
        let all = self.all().clone();
        join_all(all.iter().filter_map(|declared| declared.running.get()).map(McpServer::shutdown)).await;
    }

    fn declare(&self, hosting: &Hosting, server: &Server) -> Arc<Declared> {
        let (mut all, origin) = (self.all(), origin(hosting));
        all.iter().find(|known| known.origin == origin && known.server == *server).cloned().unwrap_or_else(|| {
            let new = Arc::new(Declared { origin, server: server.clone(), running: OnceCell::new() });
            all.push(new.clone());
            new
        })
    }

    fn all(&self) -> MutexGuard<'_, Vec<Arc<Declared>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn warning(failure: &McpError) -> String {
    format!("{failure}; the workflow goes on without its tools")
}

fn origin(hosting: &Hosting) -> [PathBuf; 2] {
    [hosting.file.clone(), hosting.access.working_folder.clone()]
}

impl Declared {
    async fn start(&self) -> Result<&McpServer, McpError> {
        let start = async {
            let name = &self.server.namespace;
            let config = ServerConfig::deserialize(&self.server.config);
            let mut config = config.map_err(|_| McpError::Config(format!("the server {name:?} is malformed")))?;
            config.cwd.get_or_insert_with(|| self.origin[1].to_string_lossy().into());
            McpServer::start(name, &config, &Default::default()).await
        };
        self.running.get_or_try_init(|| start).await
    }
}

impl Handler for Deferred {
    fn call<'a>(
        &'a self,
        spec: &'a ToolSpec,
        args: &'a str,
        context: CallContext,
    ) -> BoxFuture<'a, Result<Outcome, ToolError>> {
        Box::pin(async move {
            let tools = self.0.start().await.map_err(ToolError::transient)?.tools();
            // The call has passed the policy by the marks that were stored.
            let is_alike = |tool: &&Tool| tool.spec().marks == spec.marks && tool.validate(args).is_ok();
            let tool = spec.path.get(1..).and_then(|path| tools.get(path)).filter(is_alike);
            let tool = tool.ok_or_else(|| format!("{} has changed or gone since the run began", spec.name()))?;
            tool.call(args, context).await
        })
    }
}
