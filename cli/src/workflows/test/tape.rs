//! Records what models reply in one scenario, or plays that back.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::future::BoxFuture;
use planscript::models::net::well_formed;
use planscript::tools::{Handler, Invalid, Outcome, Output, ToolSpec};
use planscript::{CallContext, Tool, ToolError};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::terminal::text::brief;

/// Stands for the run's folder, which is another one each time.
const FOLDER: &str = "<run folder>";

/// One request to a model.
#[derive(Clone, Serialize, Deserialize)]
pub struct Take {
    tool: String,
    request: Value,
    /// What it streamed before its answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    chunks: Vec<Value>,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Reply(Value),
    Error(String),
    /// The run had ended, or had no use for it, before it was answered.
    Unfinished(bool),
}

#[derive(Clone)]
pub struct Tape {
    /// As it stands in JSON text.
    folder: Option<String>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    recorded: Vec<Take>,
    /// The streams in flight, by call.
    streaming: BTreeMap<u64, Take>,
    /// If it plays back: the takes of each request, in order.
    to_play: Option<HashMap<(String, String), VecDeque<Take>>>,
    miss: Option<String>,
}

struct Taped(Tape, Tool);

impl Tape {
    /// Plays back these takes, or else records.
    pub fn new(takes: Option<&[Take]>, folder: Option<&Path>) -> Self {
        let to_play = takes.map(|takes| {
            let mut answers = HashMap::<_, VecDeque<_>>::new();
            for take in takes.iter().cloned() {
                answers.entry((take.tool.clone(), take.request.to_string())).or_default().push_back(take);
            }
            answers
        });
        let folder = folder.map(|folder| Value::from(folder.to_string_lossy()).to_string().trim_matches('"').into());
        Self { folder, state: Arc::new(Mutex::new(State { to_play, ..State::default() })) }
    }

    /// Puts the tape before a tool that asks a model.
    pub fn wrap(&self, tool: Tool) -> Tool {
        let spec = tool.spec();
        if spec.marks.costly && spec.script.is_none() {
            Tool::new(spec.clone(), Taped(self.clone(), tool))
        } else {
            tool
        }
    }

    pub fn takes(&self) -> Vec<Take> {
        let state = &mut *self.state();
        state.recorded.drain(..).chain(std::mem::take(&mut state.streaming).into_values()).collect()
    }

    /// The first request that had no recorded answer. The workflow may have handled that as a model's failure.
    pub fn miss(&self) -> Option<String> {
        self.state().miss.clone()
    }

    fn portable(&self, json: &str) -> serde_json::Result<Value> {
        let json = well_formed(json);
        serde_json::from_str(&self.folder.as_ref().map_or(json.to_string(), |folder| json.replace(folder, FOLDER)))
    }

    fn local(&self, value: &Value) -> String {
        value.to_string().replace(FOLDER, self.folder.as_deref().unwrap_or(FOLDER))
    }

    /// `None` while it records.
    fn play(&self, tool: &str, request: &Value, context: &CallContext) -> Option<Result<Outcome, ToolError>> {
        let mut state = self.state();
        let key = (tool.to_owned(), request.to_string());
        let Some(take) = state.to_play.as_mut()?.get_mut(&key).and_then(VecDeque::pop_front) else {
            let miss = format!("no reply is recorded for {tool} {}; run `test --record`", brief(&key.1, 200));
            return Some(Err(state.miss.get_or_insert(miss).clone().into()));
        };
        let sent = take.chunks.iter().try_for_each(|chunk| context.send(&RawValue::from_string(self.local(chunk))?));
        Some(sent.and(match take.answer {
            Answer::Reply(reply) => Ok(Outcome::Done(Output::new(self.local(&reply)))),
            Answer::Error(message) => Err(message.into()),
            Answer::Unfinished(_) => Err("the recorded stream ends here; run `test --record`".into()),
        }))
    }

    /// A context that also records the chunks. A stream may never end, so its take is kept from the start.
    fn listen(&self, take: Take, context: CallContext) -> CallContext {
        let (tape, call) = (self.clone(), context.call_id());
        self.state().streaming.insert(call, take);
        context.clone().with_sink(move |chunk| {
            let portable = tape.portable(&chunk)?;
            tape.state().streaming.entry(call).and_modify(|take| take.chunks.push(portable));
            context.send(&RawValue::from_string(chunk)?)
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Handler for Taped {
    fn call<'a>(
        &'a self,
        spec: &'a ToolSpec,
        args: &'a str,
        context: CallContext,
    ) -> BoxFuture<'a, Result<Outcome, ToolError>> {
        let Self(tape, tool) = self;
        Box::pin(async move {
            let request = tape.portable(args)?;
            if let Some(played) = tape.play(&spec.name(), &request, &context) {
                return played;
            }
            let take = Take { tool: spec.name(), request, chunks: Vec::new(), answer: Answer::Unfinished(true) };
            let call = context.call_id();
            let context = if spec.chunk.is_some() { tape.listen(take.clone(), context) } else { context };
            let outcome = tool.call(args, context).await;
            let answer = match &outcome {
                Ok(Outcome::Done(output)) => Answer::Reply(tape.portable(&output.json)?),
                Ok(Outcome::Parked { .. }) => return outcome,
                Err(error) => Answer::Error(error.message.clone()),
            };
            let mut state = tape.state();
            let take = state.streaming.remove(&call).unwrap_or(take);
            state.recorded.push(Take { answer, ..take });
            outcome
        })
    }

    fn check(&self, _: &ToolSpec, args: &str) -> Result<(), Invalid> {
        self.1.validate(args).map(drop)
    }
}
