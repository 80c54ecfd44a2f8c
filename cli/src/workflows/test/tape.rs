//! Records what models reply in one scenario, or plays that back.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::future::BoxFuture;
use planscript::models::net::well_formed;
use planscript::tools::{Handler, Invalid, Outcome, Output, ToolSpec};
use planscript::{CallContext, Tool, ToolError};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::terminal::text::brief;

/// Stands for the run's folder, which is another one each time.
const FOLDER: &str = "<run folder>";

/// One request to a model.
#[derive(Clone, Serialize, Deserialize)]
pub struct Take {
    tool: String,
    request: Value,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Reply(Value),
    Error(String),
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
    /// If it plays back: the answers to each request, in order.
    to_play: Option<HashMap<(String, String), VecDeque<Answer>>>,
    miss: Option<String>,
}

struct Taped(Tape, Tool);

impl Tape {
    /// Plays back these takes, or else records.
    pub fn new(takes: Option<&[Take]>, folder: Option<&Path>) -> Self {
        let to_play = takes.map(|takes| {
            let mut answers = HashMap::<_, VecDeque<_>>::new();
            for Take { tool, request, answer } in takes.iter().cloned() {
                answers.entry((tool, request.to_string())).or_default().push_back(answer);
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
        std::mem::take(&mut self.state().recorded)
    }

    /// The first request that had no recorded answer. The workflow may have handled that as a model's failure.
    pub fn miss(&self) -> Option<String> {
        self.state().miss.clone()
    }

    fn portable(&self, json: &str) -> serde_json::Result<Value> {
        let json = well_formed(json);
        serde_json::from_str(&self.folder.as_ref().map_or(json.to_string(), |folder| json.replace(folder, FOLDER)))
    }

    /// `None` while it records.
    fn play(&self, tool: &str, request: &Value) -> Option<Result<Outcome, ToolError>> {
        let mut state = self.state();
        let key = (tool.to_owned(), request.to_string());
        Some(match state.to_play.as_mut()?.get_mut(&key).and_then(VecDeque::pop_front) {
            Some(Answer::Reply(reply)) => {
                let json = reply.to_string().replace(FOLDER, self.folder.as_deref().unwrap_or(FOLDER));
                Ok(Outcome::Done(Output::new(json)))
            }
            Some(Answer::Error(message)) => Err(message.into()),
            None => {
                let miss = format!("no reply is recorded for {tool} {}; run `test --record`", brief(&key.1, 200));
                Err(state.miss.get_or_insert(miss).clone().into())
            }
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
            if let Some(played) = tape.play(&spec.name(), &request) {
                return played;
            }
            let outcome = tool.call(args, context).await;
            let answer = match &outcome {
                Ok(Outcome::Done(output)) => Answer::Reply(tape.portable(&output.json)?),
                Ok(Outcome::Parked { .. }) => return outcome,
                Err(error) => Answer::Error(error.message.clone()),
            };
            tape.state().recorded.push(Take { tool: spec.name(), request, answer });
            outcome
        })
    }

    fn check(&self, _: &ToolSpec, args: &str) -> Result<(), Invalid> {
        self.1.validate(args).map(drop)
    }
}
