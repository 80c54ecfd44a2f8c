//! Where a streaming call in flight leaves its chunks, for the driver to take.

use std::sync::Arc;

use parking_lot::Mutex;
use planscript_interpreter::CallId;
use planscript_tools::{CallContext, Observer, Output, Progress, Schema, ToolError};
use tokio::sync::Notify;

use crate::event::Reporter;
use crate::{EventKind, Json};

/// The most JSON that one turn of a tool may send. A tool never waits for its reader, so nothing else bounds it.
const MAX_BYTES: usize = 64 << 20;

pub(super) struct Feed {
    state: Mutex<State>,
    schema: Schema,
    reporter: Arc<Reporter>,
    /// Hosts hear of each chunk.
    is_public: bool,
    bell: Arc<Notify>,
}

#[derive(Default)]
struct State {
    chunks: Vec<Output>,
    bytes: usize,
    /// An early read has none until the script asks for it. What hosts should hear is held until then.
    id: Option<CallId>,
    held: Vec<News>,
}

enum News {
    Chunk(Json),
    Progress(Progress),
}

impl Feed {
    pub fn new(schema: Schema, reporter: Arc<Reporter>, is_public: bool, bell: Arc<Notify>) -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), schema, reporter, is_public, bell })
    }

    /// The context of a call that sends here.
    pub fn attach(self: &Arc<Self>, context: CallContext) -> CallContext {
        let feed = self.clone();
        context.with_observer(self.clone()).with_sink(move |chunk| feed.push(chunk))
    }

    /// Says which call of the script this is.
    pub fn assign(&self, id: CallId) {
        let mut state = self.state.lock();
        state.id = Some(id);
        std::mem::take(&mut state.held).into_iter().for_each(|news| self.tell(&mut state, news));
    }

    pub fn has_begun(&self) -> bool {
        self.state.lock().bytes > 0
    }

    pub fn has_chunks(&self) -> bool {
        !self.state.lock().chunks.is_empty()
    }

    /// An error once a chunk has been refused.
    pub fn check(&self) -> Result<(), ToolError> {
        within_limit(self.state.lock().bytes)
    }

    /// The chunks since the last time, as an array.
    pub fn take(&self) -> Option<Output> {
        let chunks = std::mem::take(&mut self.state.lock().chunks);
        (!chunks.is_empty()).then(|| Output::array(chunks))
    }

    /// The same, but they stay.
    pub fn peek(&self) -> Option<Output> {
        let chunks = self.state.lock().chunks.clone();
        (!chunks.is_empty()).then(|| Output::array(chunks))
    }

    fn push(&self, chunk: String) -> Result<(), ToolError> {
        let mut state = self.state.lock();
        state.bytes += chunk.len() + size_of::<Output>();
        within_limit(state.bytes)?;
        if self.is_public && self.reporter.wants_stream() {
            self.tell(&mut state, News::Chunk(Json::new(&chunk)));
        }
        state.chunks.push(self.schema.output(chunk));
        self.bell.notify_one();
        Ok(())
    }

    fn tell(&self, state: &mut State, news: News) {
        match (state.id, news) {
            (None, news) => state.held.push(news),
            (Some(id), News::Chunk(chunk)) => self.reporter.emit(|| Some(EventKind::Chunk { id, chunk })),
            (Some(id), News::Progress(progress)) => self.reporter.progress(id, progress),
        }
    }
}

impl Observer for Feed {
    fn progress(&self, ticket: u64, progress: Progress) {
        match progress {
            Progress::Usage(_) => self.reporter.progress(ticket, progress),
            _ if self.reporter.wants_stream() => self.tell(&mut self.state.lock(), News::Progress(progress)),
            _ => {}
        }
    }
}

fn within_limit(bytes: usize) -> Result<(), ToolError> {
    if bytes > MAX_BYTES {
        Err(format!("the stream is longer than its limit of {} MiB", MAX_BYTES >> 20).into())
    } else {
        Ok(())
    }
}
