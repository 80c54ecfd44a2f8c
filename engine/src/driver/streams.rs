//! Hands the chunks of streaming calls to the script, in batches that go through the journal.
//!
//! Chunks are stored when the script reads them, and the rest when the call ends. So a call that is cut off before the
//! script has had any can be made again, and one that outlasts its reader is there whole days later.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use planscript_interpreter::CallId;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::Driver;
use super::attempt::tool_error;
use super::feed::Feed;
use crate::Result;
use crate::decision::data;
use crate::record::journal::Entry;

/// Each batch makes the next wait this much longer, up to the most. The first chunks come at once, and a long stream
/// takes few calls and flushes.
const GAP_GROWTH: Duration = Duration::from_millis(4);
const LONGEST_GAP: Duration = Duration::from_millis(500);

/// The script's streaming calls that are in flight.
#[derive(Default)]
pub(super) struct Flows {
    all: HashMap<CallId, Flow>,
    /// Rung by each chunk.
    pub bell: Arc<Notify>,
}

struct Flow {
    feed: Arc<Feed>,
    gap: Duration,
    next_at: Instant,
}

impl Flows {
    pub fn feeds(&self) -> impl Iterator<Item = (CallId, &Arc<Feed>)> {
        self.all.iter().map(|(id, flow)| (*id, &flow.feed))
    }

    pub fn retain(&mut self, keep: impl Fn(CallId) -> bool) {
        self.all.retain(|id, _| keep(*id));
    }
}

impl Driver<'_> {
    /// A call has started to send here. The script gets its stream, unless it has had it for an earlier turn.
    pub(super) fn open_stream(&mut self, id: CallId, feed: Arc<Feed>) -> Result<()> {
        feed.assign(id);
        self.flows.all.insert(id, Flow { feed, gap: Duration::ZERO, next_at: Instant::now() });
        if self.record.ledger.streams.get(id).is_some() { Ok(()) } else { self.hand_over(id, Entry::Opened { id }) }
    }

    /// A call's turn has ended: stores what it has sent.
    pub(super) fn close_stream(&mut self, id: CallId) -> Result<()> {
        self.store_chunks(id)?;
        self.flows.all.remove(&id);
        Ok(())
    }

    fn store_chunks(&mut self, id: CallId) -> Result<()> {
        let Some(flow) = self.flows.all.get_mut(&id) else { return Ok(()) };
        let Some(chunks) = flow.feed.take() else { return Ok(()) };
        flow.next_at = Instant::now() + flow.gap;
        flow.gap = LONGEST_GAP.min(flow.gap + GAP_GROWTH);
        self.append(Entry::Chunks { id, chunks: data(chunks) })
    }

    /// When the next read can be answered from a call in flight.
    pub(super) fn batch_time(&self) -> Option<Instant> {
        let wanted = self.record.ledger.streams.reads.values().filter_map(|stream| self.flows.all.get(stream));
        wanted.filter(|flow| flow.feed.has_chunks()).map(|flow| flow.next_at).min()
    }

    /// Answers each read whose stream has news.
    pub(super) fn answer_reads(&mut self) -> Result<()> {
        for (id, stream) in self.record.ledger.streams.reads.clone() {
            if self.flows.all.get(&stream).is_some_and(|flow| flow.next_at <= Instant::now()) {
                self.store_chunks(stream)?;
            }
            let reply = match self.record.ledger.streams.get(stream) {
                Some(stream) if stream.has_news() => Ok(stream.batch(None)),
                Some(_) => continue,
                None => Err(tool_error("there is no such stream".into())),
            };
            self.overlap.note_news();
            self.hand_over(id, Entry::Reply { id, reply, millis: 0, early: None, held: 0 })?;
        }
        Ok(())
    }

    /// A chunk has arrived. If the script is busy with an earlier one, a scout can start the calls for this one.
    pub(super) fn note_chunk(&mut self) {
        if self.record.ledger.streams.reads.is_empty() {
            self.overlap.note_news();
        }
    }

    /// Abandons the reads in flight, except streams that the script has begun to read, which cannot be made again.
    pub(super) fn abort_repeatable_reads(&mut self) {
        let ledger = &self.record.ledger;
        let stays = |id| ledger.cancelled.is_none() && ledger.streams.is_flowing(id);
        self.flights.abort_reads_unless(|flight| flight.id.is_some_and(stays));
        self.flows.retain(|id| self.flights.iter().any(|flight| flight.id == Some(id)));
    }
}
