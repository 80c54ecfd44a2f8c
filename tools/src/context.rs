//! What a tool knows about its call, and how it talks to the host meanwhile.

use std::fmt;
use std::sync::Arc;

use planscript_models::Usage;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Catalog, ToolError, Wake, json};

/// News from a call that is still running.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// The next piece of a streamed text.
    Text(String),
    /// All of a streamed object so far.
    Partial(Value),
    /// Tokens spent, also by a call that then fails.
    Usage(Usage),
}

/// The host's ear for [`Progress`].
pub trait Observer: Send + Sync {
    /// Must not block.
    fn progress(&self, call: u64, progress: Progress);

    /// Whether anyone reads text and partial objects. If not, tools need not stream.
    fn wants_stream(&self) -> bool {
        true
    }
}

/// One call of one run. A tool function gets it by taking it as its first parameter.
///
/// A host builds one for the run, and gives each call its own with [`for_call`](Self::for_call), which is cheap.
#[derive(Clone, Default)]
pub struct CallContext {
    run: Arc<Run>,
    call: u64,
    wake: Option<Arc<Wake<String, String>>>,
    answers: Option<Arc<Vec<String>>>,
    sink: Option<Arc<Sink>>,
}

/// Takes a chunk as JSON text.
type Sink = dyn Fn(String) -> Result<(), ToolError> + Send + Sync;

#[derive(Clone, Default)]
struct Run {
    id: String,
    key_prefix: String,
    time_zone: Option<String>,
    model: Option<String>,
    catalog: Option<Catalog>,
    observer: Option<Arc<dyn Observer>>,
}

/// For tools.
impl CallContext {
    /// The id of the run.
    pub fn run_id(&self) -> &str {
        &self.run.id
    }

    /// The number of this call within the run.
    pub fn call_id(&self) -> u64 {
        self.call
    }

    /// The same for every attempt at this call and for no other call: pass it on as an idempotency key.
    pub fn key(&self) -> String {
        format!("{}:{}", self.run.key_prefix, self.call)
    }

    /// The IANA name of the run's time zone.
    pub fn time_zone(&self) -> &str {
        self.run.time_zone.as_deref().unwrap_or("UTC")
    }

    /// The model that replaces every other chat model in this run.
    pub fn model(&self) -> Option<&str> {
        self.run.model.as_deref()
    }

    /// The declarations of the run's tools.
    pub fn catalog(&self) -> Option<&Catalog> {
        self.run.catalog.as_ref()
    }

    /// The short texts that people have answered to the run's questions so far.
    pub fn answers(&self) -> &[String] {
        self.answers.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Tells the host, if it listens.
    pub fn emit(&self, progress: Progress) {
        if let Some(observer) = &self.run.observer {
            observer.progress(self.call, progress);
        }
    }

    /// Gives the script the next chunk of a [streaming](crate::Tool::streaming) tool. It never waits.
    ///
    /// From then on the call is not tried again. An error means that the stream takes no more.
    pub fn send(&self, chunk: &impl Serialize) -> Result<(), ToolError> {
        self.sink.as_ref().map_or(Ok(()), |sink| sink(serde_json::to_string(chunk)?))
    }

    /// Whether anything takes what is [sent](Self::send).
    pub(crate) fn has_sink(&self) -> bool {
        self.sink.is_some()
    }

    /// Whether the host or the script reads streamed text.
    pub fn wants_stream(&self) -> bool {
        self.has_sink() || self.run.observer.as_ref().is_some_and(|observer| observer.wants_stream())
    }

    /// The state that this call parked with and the event that woke it, or `None` the first time.
    pub fn wake<S: DeserializeOwned, E: DeserializeOwned>(&self) -> Result<Option<Wake<S, E>>, ToolError> {
        let Some(wake) = &self.wake else { return Ok(None) };
        let state =
            json::parse(&wake.state).map_err(|error| format!("the tool's saved state does not fit: {error}"))?;
        let event = wake.event.as_deref().map(json::parse).transpose();
        let event = event.map_err(|error| format!("the event's payload does not fit: {error}"))?;
        Ok(Some(Wake { state, event }))
    }
}

/// For hosts.
impl CallContext {
    /// The context of a run, whose id also starts its keys.
    pub fn new(run_id: impl Into<String>) -> Self {
        let id = run_id.into();
        Self { run: Arc::new(Run { key_prefix: id.clone(), id, ..Run::default() }), ..Self::default() }
    }

    /// Starts keys with this instead of the run's id, which a later run might reuse.
    pub fn with_key_prefix(mut self, prefix: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.run).key_prefix = prefix.into();
        self
    }

    /// Sets the time zone, by its IANA name.
    pub fn with_time_zone(mut self, name: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.run).time_zone = Some(name.into());
        self
    }

    /// Replaces every chat model that the run names.
    pub fn with_model(mut self, name: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.run).model = Some(name.into());
        self
    }

    /// Lets tools see the run's declarations, as a model that calls tools must.
    pub fn with_catalog(mut self, catalog: Catalog) -> Self {
        Arc::make_mut(&mut self.run).catalog = Some(catalog);
        self
    }

    /// Sends progress there.
    pub fn with_observer(mut self, observer: Arc<dyn Observer>) -> Self {
        Arc::make_mut(&mut self.run).observer = Some(observer);
        self
    }

    /// The context of one call of this run.
    pub fn for_call(&self, call: u64) -> Self {
        Self { run: self.run.clone(), call, wake: None, answers: None, sink: None }
    }

    /// Sets the [`answers`](Self::answers) that came before this call.
    pub fn with_answers(self, answers: Arc<Vec<String>>) -> Self {
        Self { answers: Some(answers), ..self }
    }

    /// Gives each chunk that the call [sends](Self::send) to `sink`, as JSON text.
    pub fn with_sink(self, sink: impl Fn(String) -> Result<(), ToolError> + Send + Sync + 'static) -> Self {
        Self { sink: Some(Arc::new(sink)), ..self }
    }

    /// Wakes a parked call with its state and, unless the time came first, the event's payload, both as JSON text.
    pub fn woken(mut self, state: String, event: Option<String>) -> Self {
        self.wake = Some(Arc::new(Wake { state, event }));
        self
    }
}

impl fmt::Debug for CallContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallContext").field("run", &self.run.id).field("call", &self.call).finish_non_exhaustive()
    }
}
