//! A declaration joined to the code that answers it, and sets of these.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{CallContext, Catalog, Invalid, Outcome, Schema, ToolError, ToolSpec, function};

/// The code behind a tool, on JSON text. [`tool_fn`](crate::tool_fn) makes one from a typed function.
pub trait Handler: Send + Sync + 'static {
    /// Makes one call. `args` is a JSON object that has passed validation.
    fn call<'a>(
        &'a self,
        spec: &'a ToolSpec,
        args: &'a str,
        context: CallContext,
    ) -> BoxFuture<'a, Result<Outcome, ToolError>>;

    /// Refuses arguments that fit the schema but would still be of no use, before anyone is asked to approve them.
    fn check(&self, _spec: &ToolSpec, _args: &str) -> Result<(), Invalid> {
        Ok(())
    }
}

/// Something that scripts can call. Clones are cheap.
#[derive(Clone)]
pub struct Tool {
    spec: Arc<ToolSpec>,
    handler: Option<Arc<dyn Handler>>,
    own: Option<Arc<ToolSet>>,
}

impl Tool {
    /// A tool whose schemas are known only at run time.
    pub fn new(spec: ToolSpec, handler: impl Handler) -> Self {
        Self { spec: Arc::new(spec), handler: Some(Arc::new(handler)), own: None }
    }

    /// A tool with no code of its own: a script, or a wait that the engine answers.
    pub fn declared(spec: ToolSpec) -> Self {
        Self { spec: Arc::new(spec), handler: None, own: None }
    }

    /// A component, with the code of its [own tools](crate::Nested::own).
    pub fn nested(spec: ToolSpec, own: ToolSet) -> Self {
        Self { own: Some(Arc::new(own)), ..Self::declared(spec) }
    }

    /// A component's own tools.
    pub fn own(&self) -> Option<&ToolSet> {
        self.own.as_deref()
    }

    /// Its declaration.
    pub fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    /// Changes its declaration, such as to overrule a server's marks.
    pub fn with(mut self, change: impl FnOnce(&mut ToolSpec)) -> Self {
        change(Arc::make_mut(&mut self.spec));
        self
    }

    /// It changes nothing, so calls may overlap, start early and be repeated.
    pub fn read_only(self) -> Self {
        self.with(|spec| spec.marks.read_only = true)
    }

    /// A call whose outcome is unknown may be sent again with the same [key](CallContext::key).
    pub fn idempotent(self) -> Self {
        self.with(|spec| spec.marks.idempotent = true)
    }

    /// Each call waits for a person's approval.
    pub fn needs_approval(self) -> Self {
        self.with(|spec| spec.marks.needs_approval = true)
    }

    /// It costs money, so each reply is stored on arrival.
    pub fn costly(self) -> Self {
        self.with(|spec| spec.marks.costly = true)
    }

    /// The longest that one attempt may take.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.with(|spec| spec.marks.timeout = Some(timeout))
    }

    /// The most calls in flight at once, at least 1.
    pub fn max_concurrent(self, calls: usize) -> Self {
        self.with(|spec| spec.marks.max_concurrent = Some(calls.max(1)))
    }

    /// It [sends](CallContext::send) chunks of type `C` while it runs. A script's call then gives a stream at once: a
    /// loop reads the chunks as they arrive, and `result` waits for what the function returns.
    pub fn streaming<C: Serialize + JsonSchema>(self) -> Self {
        self.with(|spec| spec.chunk = Some(Schema::written_by::<C>()))
    }

    /// Leaves it out of the declarations.
    pub fn hidden(self) -> Self {
        self.with(|spec| spec.hidden = true)
    }

    /// Names a function's parameters in order. Scripts then pass positional arguments, even a lone object.
    pub fn params(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(|spec| function::name_parameters(spec, names.into_iter().map(Into::into).collect()))
    }

    /// [`ToolSpec::prepare`], and the handler's own check.
    pub fn prepare(&self, arguments: &str) -> Result<String, Invalid> {
        self.checked(self.spec.prepare(arguments)?)
    }

    /// [`ToolSpec::validate`], and the handler's own check.
    pub fn validate(&self, args: &str) -> Result<String, Invalid> {
        self.checked(self.spec.validate(args)?)
    }

    fn checked(&self, args: String) -> Result<String, Invalid> {
        let Some(handler) = &self.handler else { return Ok(args) };
        let check = std::panic::catch_unwind(AssertUnwindSafe(|| handler.check(&self.spec, &args)));
        let check = check.unwrap_or_else(|_| Err(Invalid("reading them panicked".into())));
        check.map(|()| args).map_err(|problem| self.spec.invalid(problem))
    }

    /// Makes one attempt with prepared arguments. Dropping the future abandons it.
    ///
    /// Approval, time-outs, retries and the number in flight are the caller's to enforce, by the tool's marks.
    pub async fn call(&self, args: &str, context: CallContext) -> Result<Outcome, ToolError> {
        let Some(handler) = &self.handler else {
            return Err(ToolError::failed(format_args!("{} has no code to call", self.spec.name())));
        };
        let call = AssertUnwindSafe(async { handler.call(&self.spec, args, context).await });
        call.catch_unwind().await.unwrap_or_else(|panic| {
            let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            let message = format!("{} panicked: {}", self.spec.name(), reason.unwrap_or("no reason given"));
            // Nobody knows how far an effect got.
            Err(if self.spec.marks.read_only { ToolError::failed(message) } else { ToolError::in_doubt(message) })
        })
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tool").field(&self.spec.name()).finish()
    }
}

/// Tools in nested namespaces, in the order added. A later tool replaces an earlier one with the same path.
#[derive(Clone, Debug, Default)]
pub struct ToolSet {
    tools: IndexMap<Vec<String>, Tool>,
}

impl ToolSet {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a tool.
    pub fn tool(mut self, tool: Tool) -> Self {
        self.tools.insert(tool.spec.path.clone(), tool);
        self
    }

    /// Adds tools under a name.
    pub fn namespace(self, name: impl Into<String>, tools: ToolSet) -> Self {
        let name = name.into();
        self.merge(tools.into_iter().map(|tool| tool.with(|spec| spec.path.insert(0, name.clone()))))
    }

    /// Adds tools at their own paths.
    pub fn merge(self, tools: impl IntoIterator<Item = Tool>) -> Self {
        tools.into_iter().fold(self, Self::tool)
    }

    /// The tool with exactly this path.
    pub fn get(&self, path: &[String]) -> Option<&Tool> {
        self.tools.get(path)
    }

    /// Every tool, in the order of [`catalog`](Self::catalog).
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Tool> {
        self.tools.values()
    }

    /// How many tools there are.
    pub fn len(&self) -> usize {
        self.tools.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.tools.is_empty()
    }

    /// The declarations of these tools.
    pub fn catalog(&self) -> Catalog {
        Catalog::new(self.iter().map(|tool| tool.spec.clone()))
    }
}

impl IntoIterator for ToolSet {
    type Item = Tool;
    type IntoIter = indexmap::map::IntoValues<Vec<String>, Tool>;

    fn into_iter(self) -> Self::IntoIter {
        self.tools.into_values()
    }
}

impl FromIterator<Tool> for ToolSet {
    fn from_iter<I: IntoIterator<Item = Tool>>(tools: I) -> Self {
        Self::new().merge(tools)
    }
}
