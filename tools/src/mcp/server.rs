//! One server's tools, and keeping the server alive for them.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use futures::future::BoxFuture;
use planscript_models::Environment;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::config::Launch;
use super::rpc::Failure;
use super::session::{Request, Session};
use super::{McpError, ServerConfig, result};
use crate::{CallContext, Handler, Marks, Outcome, Output, Schema, Tool, ToolError, ToolSet, ToolSpec, json};

/// Where a call's [key](CallContext::key) goes in the request's `_meta`.
const KEY: &str = "planscript/idempotencyKey";
const MAX_PAGES: usize = 10_000;

/// A running server. If it dies, the next call starts it again.
#[derive(Clone)]
pub struct McpServer {
    link: Arc<Link>,
    tools: ToolSet,
}

struct Link {
    name: String,
    launch: Launch,
    session: Mutex<Option<Arc<Session>>>,
}

impl McpServer {
    /// Starts or connects to the server, and lists its tools.
    pub async fn start(name: &str, config: &ServerConfig, env: &Environment) -> Result<Self, McpError> {
        let failed = |cause| McpError::Start { server: name.into(), cause };
        let launch = config.resolve(env).map_err(failed)?;
        let link = Arc::new(Link { name: name.into(), launch, session: Mutex::default() });
        let specs = link.list().await.map_err(|cause| failed(link.launch.secrets.quote(&cause)))?;
        let mut names = HashSet::new();
        let specs = specs.into_iter().filter(|spec| names.insert(spec.name()));
        let tools = specs.map(|spec| {
            let handler = Call { link: link.clone(), name: json::quote(&spec.name()) };
            Tool::new(spec, handler)
        });
        Ok(Self { tools: tools.collect(), link })
    }

    /// Its name in the configuration.
    pub fn name(&self) -> &str {
        &self.link.name
    }

    /// Its tools, in no namespace. Each needs approval unless the server marks it read-only.
    pub fn tools(&self) -> ToolSet {
        self.tools.clone()
    }

    /// Asks it to stop, and waits until it has.
    pub async fn shutdown(&self) {
        if let Some(session) = self.link.session.lock().await.take() {
            session.close().await;
        }
    }
}

impl fmt::Debug for McpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("McpServer").field(&self.link.name).finish()
    }
}

impl Link {
    async fn session(&self) -> Result<Arc<Session>, String> {
        let mut current = self.session.lock().await;
        if let Some(session) = current.as_ref().filter(|session| session.is_open()) {
            return Ok(session.clone());
        }
        let mut session = Session::connect(&self.launch.target)?;
        let opened = timeout(self.launch.start_timeout, session.open()).await;
        opened.map_err(|_| self.too_slow(&session))??;
        Ok(current.insert(Arc::new(session)).clone())
    }

    fn too_slow(&self, session: &Session) -> String {
        format!(
            "it did not answer within {:?} (`start_timeout_seconds`){}",
            self.launch.start_timeout,
            session.last_words()
        )
    }

    async fn list(&self) -> Result<Vec<ToolSpec>, String> {
        let session = self.session().await?;
        timeout(self.launch.start_timeout, self.pages(&session)).await.map_err(|_| self.too_slow(&session))?
    }

    async fn pages(&self, session: &Session) -> Result<Vec<ToolSpec>, String> {
        #[derive(Deserialize)]
        struct Page<'a> {
            #[serde(borrow)]
            tools: Option<Vec<&'a RawValue>>,
            #[serde(rename = "nextCursor")]
            next: Option<Value>,
        }
        let (mut specs, mut seen, mut cursor) = (Vec::new(), HashSet::new(), None::<String>);
        while seen.insert(cursor.clone()) {
            if seen.len() > MAX_PAGES {
                return Err(format!("its list of tools has more than {MAX_PAGES} pages"));
            }
            let param = cursor.as_deref().map(|cursor| ("cursor", cursor));
            let request = Request { method: "tools/list", params: param.as_slice(), ..Request::default() };
            let page = match session.request(request).await {
                Err(Failure::Refused(_)) if !session.has_tools => break,
                page => page.map_err(|failure| failure.to_string())?,
            };
            let page = json::well_formed(&page);
            let page: Page =
                serde_json::from_str(&page).map_err(|error| format!("its list of tools is malformed: {error}"))?;
            specs.extend(page.tools.into_iter().flatten().filter_map(|tool| self.declaration(tool.get())));
            cursor = page.next.filter(|next| next != "").map(|next| next.to_string());
        }
        Ok(specs)
    }

    /// Declarations are stored and shown to models. Only their prose is changed, since names must stay exact.
    fn hide_secrets(&self, key: &str, value: &mut Value) {
        match value {
            Value::String(text) if matches!(key, "description" | "title" | "default" | "examples") => {
                *text = self.launch.secrets.hide(text);
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_secrets(key, item)),
            Value::Object(members) => members.iter_mut().for_each(|(key, member)| self.hide_secrets(key, member)),
            _ => {}
        }
    }

    /// Each part is read on its own, so that a broken one costs only itself.
    fn declaration(&self, tool: &str) -> Option<ToolSpec> {
        let parts = json::members(tool)?;
        let part = |name: &str| {
            let mut value = parts.get(name).and_then(|text| json::parse::<Value>(text.get()).ok()).unwrap_or_default();
            self.hide_secrets(name, &mut value);
            value
        };
        let schema = |name| Some(part(name)).filter(Value::is_object);
        let (hints, description) = (part("annotations"), [part("description"), part("title")]);
        let read_only = hints["readOnlyHint"] == true;
        let spec = ToolSpec::new(
            part("name").as_str()?,
            description.iter().find_map(Value::as_str).unwrap_or_default(),
            schema("inputSchema").unwrap_or_else(|| json!({ "type": "object" })),
        );
        let marks = Marks {
            read_only,
            idempotent: hints["idempotentHint"] == true,
            needs_approval: !read_only,
            timeout: self.launch.timeout,
            ..Marks::default()
        };
        Some(ToolSpec { output: schema("outputSchema").map(Schema::new), marks, ..spec })
    }
}

struct Call {
    link: Arc<Link>,
    /// The server's own name for the tool, as JSON.
    name: String,
}

impl Call {
    async fn send(&self, spec: &ToolSpec, args: &str, context: &CallContext) -> Result<String, Failure> {
        let params = &[("name", self.name.as_str()), ("arguments", args)];
        let mut may_reconnect = true;
        loop {
            let session = self.link.session().await.map_err(Failure::NotSent)?;
            let meta = Map::from_iter([(KEY.into(), context.key().into())]);
            match session.request(Request { method: "tools/call", params, meta, tool: Some(spec.input.json()) }).await {
                // The session had ended unnoticed.
                Err(Failure::NotSent(_)) if may_reconnect && !session.is_open() => may_reconnect = false,
                answer => return answer,
            }
        }
    }
}

impl Handler for Call {
    fn call<'a>(
        &'a self,
        spec: &'a ToolSpec,
        args: &'a str,
        context: CallContext,
    ) -> BoxFuture<'a, Result<Outcome, ToolError>> {
        Box::pin(async move {
            let (server, secrets) = (&self.link.name, &self.link.launch.secrets);
            match self.send(spec, args, &context).await.and_then(|result| result::value(&result)) {
                Ok(value) => Ok(Outcome::Done(match &spec.output {
                    Some(schema) => schema.output(value),
                    None => Output::new(value),
                })),
                Err(Failure::Refused(words)) => Err(ToolError::failed(secrets.hide(&words))),
                Err(Failure::NotSent(why)) => Err(ToolError::transient(format!(
                    "the MCP server {server:?} is not available: {}",
                    secrets.quote(&why)
                ))),
                Err(Failure::Unanswered(why)) => Err(ToolError::in_doubt(format!(
                    "the MCP server {server:?} gave no answer: {}",
                    secrets.quote(&why)
                ))),
            }
        })
    }
}
