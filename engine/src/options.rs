//! What a host tells the engine: for every run, for a new run, and for one advance.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use planscript_interpreter::{Data, Limits, Unit};
use planscript_models::Usage;
use planscript_tools::Schema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Decision, Event, Json, SourceMap, StopToken, Waiting, is_default};

/// How an engine makes calls. None of it is stored, and none of it changes what a script computes.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The most calls of one run in flight at once.
    pub max_in_flight: usize,
    /// Whether independent reads start before the script reaches them.
    pub overlap: bool,
    /// The longest that one attempt may take, for a tool that sets no time-out of its own.
    pub timeout: Duration,
    pub retry: Retry,
}

impl Default for Settings {
    fn default() -> Self {
        Self { max_in_flight: 64, overlap: true, timeout: Duration::from_secs(600), retry: Retry::default() }
    }
}

/// How calls that are safe to repeat are repeated: any that did nothing, and reads and idempotent calls whose outcome
/// is unknown. A tool that says it failed is not asked again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Retry {
    /// All attempts, the first included.
    pub attempts: u32,
    /// The longest wait before the second attempt. It doubles each time; half of it is left to chance.
    pub delay: Duration,
    pub max_delay: Duration,
}

impl Default for Retry {
    fn default() -> Self {
        Self { attempts: 3, delay: Duration::from_millis(200), max_delay: Duration::from_secs(10) }
    }
}

/// One script of a run, with what is known of its making: the first plan, or a follow-up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Plan {
    /// What errors call it, such as a file name. A name that ends in `.ts` is read as TypeScript first.
    pub name: String,
    pub code: String,
    #[serde(skip_serializing_if = "is_default")]
    pub task: Option<String>,
    /// What lists call a run that begins with it, in place of its task or name.
    #[serde(skip_serializing_if = "is_default")]
    pub title: Option<String>,
    /// The plan in plain language.
    #[serde(skip_serializing_if = "is_default")]
    pub explanation: Option<String>,
    /// An output that does not fit fails the run with an `OutputError`.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(with = "Json")]
    pub output_schema: Option<Schema>,
    /// The tokens that writing it took.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(schema_with = "crate::shapes::usage")]
    pub usage: Usage,
    /// It only gathers what the next plan needs to know. Its output is not checked, and when it completes the run is
    /// paused until a follow-up comes.
    #[serde(skip_serializing_if = "is_default")]
    pub is_look: bool,
    /// If it was compiled from a workflow: errors, waiting calls and traces then point into that.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(with = "Json")]
    pub source_map: Option<Arc<SourceMap>>,
    /// The host's own record, such as what [`Engine::with_run_tools`](crate::Engine::with_run_tools) needs.
    #[serde(skip_serializing_if = "is_default")]
    pub host: Option<Arc<serde_json::Value>>,
    /// Who asked for it.
    #[serde(skip_serializing_if = "is_default")]
    pub by: Option<String>,
    /// The host's mark of the request that it came from, by which a repeat of that request is known.
    #[serde(skip_serializing_if = "is_default")]
    pub request: Option<String>,
}

impl Plan {
    /// A script under a name.
    pub fn new(name: impl Into<String>, code: impl Into<String>) -> Self {
        Self { name: name.into(), code: code.into(), ..Self::default() }
    }

    pub(crate) fn unit(&self) -> Unit {
        Unit { name: self.name.clone(), source: self.code.clone() }
    }
}

/// A run to be made. All of it is stored.
#[derive(Clone, Debug, PartialEq)]
pub struct NewRun {
    /// Made up if there is none.
    pub id: Option<String>,
    pub plan: Plan,
    /// A JSON object; each key becomes a top-level variable.
    pub inputs: Data,
    /// The model that replaces every other in this run's tools.
    pub model: Option<String>,
    /// An IANA name.
    pub time_zone: String,
    /// A BCP 47 tag.
    pub locale: String,
    pub limits: Limits,
    /// The seed of `Math.random`. Random if there is none.
    pub seed: Option<[u64; 2]>,
}

impl NewRun {
    /// A run with no inputs, in UTC and `en-US`.
    pub fn new(plan: Plan) -> Self {
        let planscript_interpreter::Setup { inputs, time_zone, locale, limits, .. } = Default::default();
        Self { id: None, plan, inputs, model: None, time_zone, locale, limits, seed: None }
    }
}

/// A waiting call that is put to a person on the spot.
#[derive(Clone, Debug)]
pub struct Prompt {
    pub run: String,
    pub waiting: Waiting,
    /// Why the last decision on this call was refused.
    pub problem: Option<String>,
}

pub(crate) type Asker = Arc<dyn Fn(Prompt) -> BoxFuture<'static, Option<Decision>> + Send + Sync>;
pub(crate) type Listener = Arc<dyn Fn(&Event) + Send + Sync>;

/// How one advance of a run behaves. Nothing here outlasts it.
#[derive(Clone, Default)]
pub struct Options {
    pub(crate) approve_as: Option<String>,
    pub(crate) asker: Option<Asker>,
    pub(crate) listener: Option<Listener>,
    pub(crate) sit_out: Option<Duration>,
    pub(crate) steps: Option<u64>,
    pub(crate) stop: Option<StopToken>,
    pub(crate) accept_tool_changes: bool,
}

impl Options {
    /// Goes on until the run ends or must wait for a person, an event or a timer that is over a second away.
    pub fn new() -> Self {
        Self::default()
    }

    /// Approves every call that would ask, in this name. It never settles a doubt, nor overrules a rule that denies.
    pub fn approve_all(mut self, by: impl Into<String>) -> Self {
        self.approve_as = Some(by.into());
        self
    }

    /// Puts approvals, questions and doubts to `ask`, one at a time, while other calls go on. `None` leaves the call
    /// waiting. The future is dropped if the call expires or is decided elsewhere.
    pub fn ask<F>(mut self, ask: impl Fn(Prompt) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<Decision>> + Send + 'static,
    {
        self.asker = Some(Arc::new(move |prompt| Box::pin(ask(prompt))));
        self
    }

    /// Gives every event to `listen`, which must not block.
    pub fn on_event(mut self, listen: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.listener = Some(Arc::new(listen));
        self
    }

    /// Stays for a timer that is due within this time. A later one leaves the run waiting.
    pub fn sit_out(mut self, longest: Duration) -> Self {
        self.sit_out = Some(longest);
        self
    }

    /// Makes at most this many calls or timers, then pauses the run. For a workflow it counts steps, states or agents.
    pub fn steps(mut self, steps: u64) -> Self {
        self.steps = Some(steps);
        self
    }

    /// Once `stop` is cancelled: starts nothing more, lets effects in flight finish, and leaves the run resumable.
    pub fn stop_on(mut self, stop: StopToken) -> Self {
        self.stop = Some(stop);
        self
    }

    /// Goes on although tools that the plan uses have changed, and records that. A missing tool throws when called.
    pub fn accept_tool_changes(mut self) -> Self {
        self.accept_tool_changes = true;
        self
    }

    pub(crate) fn longest_timer(&self) -> Duration {
        self.sit_out.unwrap_or(Duration::from_secs(1))
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.as_ref().is_some_and(StopToken::is_cancelled)
    }

    /// Ready once the token of [`stop_on`](Self::stop_on) is cancelled.
    pub async fn stopped(&self) {
        match &self.stop {
            Some(stop) => stop.cancelled().await,
            None => std::future::pending().await,
        }
    }
}
