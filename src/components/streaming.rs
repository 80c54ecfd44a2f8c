//! Reading a call while it runs.

use std::collections::HashSet;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};

use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures::future::{BoxFuture, ready};
use futures::stream::{BoxStream, iter, unfold};
use futures::{Stream, StreamExt};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::task::JoinHandle;

use super::assembly::{Kind, Parts};
use super::call::output;
use super::{Call, Component, Object, Text};
use crate::tools::{Handler, Outcome, ToolSpec};
use crate::{CallContext, CallId, Error, EventKind, Result, Run, Status, StopToken, Tool, ToolError};

/// A call under way, as a stream of its events. Dropping it cancels the run, once effects in flight have ended.
///
/// Of a generator, the text and partial objects are only those of its own model. Each event is read once.
pub struct Streaming<O> {
    events: UnboundedReceiver<EventKind>,
    task: JoinHandle<Result<Run>>,
    ended: Option<Result<Run>>,
    _stop: StopOnDrop,
    output: PhantomData<fn() -> O>,
}

struct StopOnDrop(StopToken);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl<O: JsonSchema + 'static> Call<O> {
    /// Starts the call and returns at once. The stream takes the place of the options' listener and stop token.
    pub fn stream(self) -> Streaming<O> {
        let ((sender, events), stop) = (unbounded(), StopToken::new());
        let task = tokio::spawn(self.run_live(sender, stop.clone()));
        Streaming { events, task, ended: None, _stop: StopOnDrop(stop), output: PhantomData }
    }

    async fn run_live(self, events: UnboundedSender<EventKind>, stop: StopToken) -> Result<Run> {
        let (mut call, own) = (self.overridden().await?, OwnCalls::default());
        let parts = &call.component.parts;
        let is_generator = parts.kind != Kind::Plain;
        let llm = parts.llm.iter().map(|tool| own.watch(tool)).collect();
        call.component = Component::of(Parts { llm, ..(**parts).clone() });
        call.options = call.options.stop_on(stop.clone()).on_event(move |event| match event.kind {
            EventKind::Text { id, .. } | EventKind::Partial { id, .. } if is_generator && !own.has(id) => {}
            _ => _ = events.unbounded_send(event.kind.clone()),
        });
        let mut agent = call.into_agent(is_generator)?;
        let run = agent.advance().await?.clone();
        if stop.is_cancelled() && run.status == Status::Running {
            agent.cancel().await?;
        }
        Ok(run)
    }
}

impl<O: DeserializeOwned> Streaming<O> {
    /// Waits for the end, and gives what awaiting the call would have.
    pub async fn finish(mut self) -> Result<O> {
        output(&self.take_end().await?)
    }
}

impl<O> Streaming<O> {
    async fn take_end(&mut self) -> Result<Run> {
        match self.ended.take() {
            Some(ended) => ended,
            None => (&mut self.task).await.unwrap_or_else(|error| Err(Error::Invalid(error.to_string()))),
        }
    }

    /// The output, or a copy of the error, which [`finish`](Self::finish) gives too.
    async fn peek_end(&mut self) -> Result<Value> {
        let ended = self.take_end().await;
        self.ended.insert(ended).as_ref().map_err(|error| Error::Invalid(error.to_string())).and_then(output)
    }

    /// What `pick` finds in each piece of news. A call that does not complete ends it with an error.
    fn items<T: Send + 'static>(
        &mut self,
        mut pick: impl FnMut(News) -> Vec<Result<T>> + Send + 'static,
    ) -> BoxStream<'_, Result<T>> {
        let news = unfold(Some(self), |source| async move {
            let source = source?;
            Some(match source.events.next().await {
                Some(event) => (Ok(News::Event(event)), Some(source)),
                None => (source.peek_end().await.map(News::Output), None),
            })
        });
        let items = news.flat_map(move |news| iter(news.map_or_else(|error| vec![Err(error)], &mut pick)));
        items.scan(true, |is_sound, item| ready(std::mem::replace(is_sound, item.is_ok()).then_some(item))).boxed()
    }
}

enum News {
    Event(EventKind),
    Output(Value),
}

impl Streaming<Text> {
    /// The pieces of the model's text, of all its steps.
    pub fn text(&mut self) -> BoxStream<'_, Result<String>> {
        self.items(
            |news| if let News::Event(EventKind::Text { text, .. }) = news { vec![Ok(text)] } else { Vec::new() },
        )
    }
}

impl<T> Streaming<Object<T>> {
    /// The object so far, again and again. Only the last one has been checked.
    pub fn partials(&mut self) -> BoxStream<'_, Result<Value>> {
        self.items(
            |news| if let News::Event(EventKind::Partial { value, .. }) = news { vec![Ok(value)] } else { Vec::new() },
        )
    }
}

impl<E: DeserializeOwned + Send + 'static> Streaming<Object<Vec<E>>> {
    /// Each element of the array, once it is whole.
    pub fn elements(&mut self) -> BoxStream<'_, Result<E>> {
        let mut given = Vec::new();
        self.items(move |news| {
            let whole = match &news {
                // What looked like the array was only in the words before it.
                News::Event(EventKind::Partial { value: Value::Array(all), .. }) if !all.starts_with(&given) => {
                    return vec![Err(Error::Invalid("the model's reply holds more than one list".into()))];
                }
                News::Event(EventKind::Partial { value: Value::Array(all), .. }) => {
                    all.split_last().map(|(_, whole)| whole)
                }
                News::Output(output) => output["object"].as_array().map(Vec::as_slice),
                News::Event(_) => None,
            };
            let new = whole.and_then(|whole| whole.get(given.len()..)).unwrap_or_default();
            given.extend_from_slice(new);
            let misfit = |error| Error::Invalid(format!("an element of the model's reply does not fit: {error}"));
            new.iter().map(|element| E::deserialize(element).map_err(misfit)).collect()
        })
    }
}

impl<O> Stream for Streaming<O> {
    type Item = EventKind;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<EventKind>> {
        self.events.poll_next_unpin(context)
    }
}

/// The requests of a generator itself, as against those of components inside it.
#[derive(Clone, Default)]
struct OwnCalls(Arc<Mutex<HashSet<CallId>>>);

impl OwnCalls {
    fn watch(&self, tool: &Tool) -> Tool {
        match tool.spec() {
            spec if spec.script.is_none() => Tool::new(spec.clone(), Watched(tool.clone(), self.clone())),
            _ => tool.clone(),
        }
    }

    fn has(&self, id: CallId) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).contains(&id)
    }
}

struct Watched(Tool, OwnCalls);

impl Handler for Watched {
    fn call<'a>(
        &'a self,
        _: &'a ToolSpec,
        args: &'a str,
        context: CallContext,
    ) -> BoxFuture<'a, Result<Outcome, ToolError>> {
        self.1.0.lock().unwrap_or_else(PoisonError::into_inner).insert(context.call_id());
        Box::pin(self.0.call(args, context))
    }
}
