//! A model that says what it is told to, for tests and examples.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::future::{BoxFuture, ready};

use crate::{Delta, Embeddings, Model, ModelError, OnDelta, Provider, Reply, Request};

/// Gives queued replies in order and records each request. Clones share the queue and the record.
///
/// ```
/// let script = planscript_models::ScriptedModel::new(["first reply", "second reply"]);
/// let model = script.model();
/// assert!(script.requests().is_empty());
/// ```
#[derive(Clone, Debug, Default)]
pub struct ScriptedModel(Arc<Mutex<Script>>);

#[derive(Debug, Default)]
struct Script {
    replies: VecDeque<Result<Reply, ModelError>>,
    vectors: VecDeque<Vec<f64>>,
    requests: Vec<Request>,
}

impl ScriptedModel {
    /// Queues these replies, which may be plain text.
    pub fn new(replies: impl IntoIterator<Item = impl Into<Reply>>) -> Self {
        let replies = replies.into_iter().map(|reply| Ok(reply.into())).collect();
        Self(Arc::new(Mutex::new(Script { replies, ..Script::default() })))
    }

    /// Queues one more reply.
    pub fn push(&self, reply: impl Into<Reply>) {
        self.script().replies.push_back(Ok(reply.into()));
    }

    /// Queues a failure.
    pub fn push_error(&self, error: ModelError) {
        self.script().replies.push_back(Err(error));
    }

    /// Queues the vector for the next text to embed.
    pub fn push_embedding(&self, vector: Vec<f64>) {
        self.script().vectors.push_back(vector);
    }

    /// The chat requests so far.
    pub fn requests(&self) -> Vec<Request> {
        self.script().requests.clone()
    }

    /// A handle, named `scripted`, that answers from this script.
    pub fn model(&self) -> Model {
        Model::new("scripted", self.clone())
    }

    fn script(&self) -> MutexGuard<'_, Script> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, request: &Request) -> Result<Reply, ModelError> {
        let mut script = self.script();
        script.requests.push(request.clone());
        script.replies.pop_front().unwrap_or(Err(ModelError::ScriptExhausted(script.requests.len())))
    }
}

impl From<ScriptedModel> for Model {
    fn from(script: ScriptedModel) -> Self {
        script.model()
    }
}

impl Provider for ScriptedModel {
    fn generate<'a>(
        &'a self,
        request: &'a Request,
        on_delta: Option<OnDelta<'a>>,
    ) -> BoxFuture<'a, Result<Reply, ModelError>> {
        let reply = self.answer(request);
        if let (Ok(reply), Some(on_delta)) = (&reply, on_delta) {
            reply.text.split_inclusive(char::is_whitespace).for_each(|word| on_delta(Delta::Text(word)));
        }
        Box::pin(ready(reply))
    }

    fn embed<'a>(&'a self, texts: &'a [String]) -> BoxFuture<'a, Result<Embeddings, ModelError>> {
        let mut script = self.script();
        let vectors: Option<_> = texts.iter().map(|_| script.vectors.pop_front()).collect();
        let embeddings = vectors.map(|vectors| Embeddings { vectors, ..Embeddings::default() });
        Box::pin(ready(embeddings.ok_or(ModelError::ScriptExhausted(script.requests.len() + 1))))
    }
}
