//! What a journal says about streams: the chunks that the script has yet to read, and how each stream ended.

use std::collections::BTreeMap;

use planscript_interpreter::{CallId, Data, Rejection, Reply};
use planscript_tools::Output;
use serde::{Deserialize, Serialize};

use super::journal::{Entry, Ruled, Wait};
use crate::stream::batch;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Streams {
    /// By the id of its call, until the script has read its end.
    all: BTreeMap<CallId, Stream>,
    /// The reads that have no answer yet, each with its stream.
    pub reads: BTreeMap<CallId, CallId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stream {
    /// Arrays of chunks.
    unread: Vec<Data>,
    end: Option<Reply>,
    has_chunks: bool,
    /// The tool's present turn has sent chunks, so starting it again would splice two replies.
    pub is_flowing: bool,
    /// A turn broke off. Whatever the call comes to, no more chunks count.
    is_cut: bool,
}

impl Streams {
    pub fn get(&self, id: CallId) -> Option<&Stream> {
        self.all.get(&id)
    }

    pub fn is_flowing(&self, id: CallId) -> bool {
        self.get(id).is_some_and(|stream| stream.is_flowing)
    }

    pub fn apply(&mut self, entry: &Entry) -> Option<()> {
        match entry {
            Entry::Opened { id } => _ = self.all.insert(*id, Stream::default()),
            Entry::Read { id, stream } => _ = self.reads.insert(*id, *stream),
            Entry::Chunks { id, chunks } => {
                let stream = self.all.get_mut(id).filter(|stream| !stream.is_cut)?;
                stream.unread.push(chunks.clone());
                (stream.has_chunks, stream.is_flowing) = (true, true);
            }
            Entry::Reply { id, .. } if let Some(read) = self.reads.remove(id) => {
                let stream = self.all.get_mut(&read)?;
                stream.unread.clear();
                stream.end.as_ref()?;
                self.all.remove(&read);
            }
            Entry::Reply { id, reply, .. } => self.all.get_mut(id)?.end = Some(reply.clone()),
            Entry::Dropped { id } => {
                let message = "the stream was given up when the script that began it ended".into();
                self.all.get_mut(id)?.end = Some(Err(Rejection { name: "ToolError".into(), message }));
            }
            Entry::Sent { id, .. } => self.all.get_mut(id).map(|stream| stream.is_cut |= stream.is_flowing)?,
            Entry::Decided(ruling) if matches!(ruling.outcome, Ruled::Reply(_)) => {
                self.all.get_mut(&ruling.id)?.is_cut = true;
            }
            Entry::Wait { id, wait: Wait::Tool { .. } } => self.all.get_mut(id)?.is_flowing = false,
            // A fork starts a parked tool from its beginning.
            Entry::Forked { .. } => self.all.values_mut().for_each(|stream| stream.is_flowing = stream.has_chunks),
            Entry::Ended(_) => self.reads.clear(),
            _ => {}
        }
        Some(())
    }
}

impl Stream {
    pub fn has_news(&self) -> bool {
        !self.unread.is_empty() || self.end.is_some()
    }

    /// The answer to a read, with `more` chunks that are not in the journal.
    pub fn batch(&self, more: Option<Output>) -> Data {
        batch(self.unread.iter().map(output).chain(more), self.end.as_ref(), self.is_cut)
    }
}

fn output(data: &Data) -> Output {
    Output { json: data.json.clone(), dates: data.dates.clone() }
}
