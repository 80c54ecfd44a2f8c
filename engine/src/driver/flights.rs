//! The calls that are in flight, and those that queue for a place under the caps.

use std::collections::{HashMap, VecDeque};
use std::task::{Context, Poll, Waker};

use planscript_interpreter::CallId;
use planscript_tools::Marks;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;
use tracing::Instrument;
use tracing::field::Empty;

use super::attempt::{Attempt, Upshot};
use crate::Result;
use crate::record::journal::Call;

/// Names a flight: a call's id, or the number of an early read.
pub(super) type Ticket = u64;

pub(super) struct Flights {
    cap: usize,
    /// One for each tool that the run has used.
    lanes: Vec<Lane>,
    /// Places taken, by flights and by calls about to start.
    taken: usize,
    flying: HashMap<Ticket, (Flight, AbortHandle)>,
    tasks: JoinSet<(Ticket, Upshot)>,
}

struct Lane {
    tool: usize,
    cap: usize,
    taken: usize,
    queue: VecDeque<CallId>,
}

pub(super) struct Flight {
    pub ticket: Ticket,
    pub call: Call,
    /// The call that gets the result. An early read has none until the script asks for it.
    pub id: Option<CallId>,
    pub marks: Marks,
    pub since: Instant,
}

pub(super) struct Landing {
    pub flight: Flight,
    pub upshot: Upshot,
}

impl Flights {
    pub fn new(cap: usize) -> Self {
        Self { cap: cap.max(1), lanes: Vec::new(), taken: 0, flying: HashMap::new(), tasks: JoinSet::new() }
    }

    pub fn cap(&self) -> usize {
        self.cap
    }

    pub fn room(&self) -> usize {
        self.cap.saturating_sub(self.taken)
    }

    /// The places that each tool has taken.
    pub fn taken_by_tool(&self) -> HashMap<usize, usize> {
        self.lanes.iter().map(|lane| (lane.tool, lane.taken)).collect()
    }

    pub fn enqueue(&mut self, id: CallId, tool: usize, marks: &Marks) {
        self.lane(tool, marks).queue.push_back(id);
    }

    pub fn retain_queued(&mut self, keep: impl Fn(&CallId) -> bool) {
        self.lanes.iter_mut().for_each(|lane| lane.queue.retain(&keep));
    }

    pub fn can_start(&self) -> bool {
        self.room() > 0 && self.lanes.iter().any(|lane| lane.next().is_some())
    }

    /// The oldest queued call that has room, which takes its place.
    pub fn next_to_start(&mut self) -> Option<CallId> {
        let lanes = self.lanes.iter_mut().filter(|lane| self.taken < self.cap && lane.next().is_some());
        let lane = lanes.min_by_key(|lane| lane.next())?;
        (lane.taken, self.taken) = (lane.taken + 1, self.taken + 1);
        lane.queue.pop_front()
    }

    /// Takes a place for an early read.
    pub fn reserve(&mut self, tool: usize, marks: &Marks) {
        self.lane(tool, marks).taken += 1;
        self.taken += 1;
    }

    /// Starts a flight that has a place. A tool that answers at once lands at once, with no task of its own.
    pub fn start(&mut self, flight: Flight, attempt: Attempt) -> Option<Landing> {
        let ticket = flight.ticket;
        let tool = &*flight.call.name;
        let span = tracing::info_span!("call", tool, id = flight.id, otel.name = tool, otel.status_code = Empty);
        let mut work = Box::pin(attempt.make().instrument(span));
        if let Poll::Ready(upshot) = work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            self.vacate(flight.call.tool);
            return Some(Landing { flight, upshot });
        }
        let task = self.tasks.spawn(async move { (ticket, work.await) });
        self.flying.insert(ticket, (flight, task));
        None
    }

    /// The next flight to end. Never ready if there is none.
    pub async fn landing(&mut self) -> Result<Landing> {
        while let Some(joined) = self.tasks.join_next().await {
            let (ticket, upshot) = match joined {
                Err(error) if error.is_cancelled() => continue,
                joined => joined?,
            };
            if let Some((flight, _)) = self.flying.remove(&ticket) {
                self.vacate(flight.call.tool);
                return Ok(Landing { flight, upshot });
            }
        }
        std::future::pending().await
    }

    /// Gives an early read in flight to the call that asks for it.
    pub fn assign(&mut self, ticket: Ticket, id: CallId) {
        if let Some((flight, _)) = self.flying.get_mut(&ticket) {
            flight.id = Some(id);
        }
    }

    pub fn abort(&mut self, ticket: Ticket) {
        if let Some((flight, task)) = self.flying.remove(&ticket) {
            task.abort();
            self.vacate(flight.call.tool);
        }
    }

    pub fn abort_reads(&mut self) {
        self.abort_reads_unless(|_| false);
    }

    pub fn abort_reads_unless(&mut self, stays: impl Fn(&Flight) -> bool) {
        let reads = self.iter().filter(|flight| flight.marks.read_only && !stays(flight));
        let reads: Vec<_> = reads.map(|flight| flight.ticket).collect();
        reads.into_iter().for_each(|ticket| self.abort(ticket));
    }

    pub fn iter(&self) -> impl Iterator<Item = &Flight> {
        self.flying.values().map(|(flight, _)| flight)
    }

    pub fn is_flying(&self) -> bool {
        !self.flying.is_empty()
    }

    /// Whether a call of the script is in flight, or queues behind an early read.
    pub fn has_calls(&self) -> bool {
        self.iter().any(|flight| flight.id.is_some()) || self.is_flying() && self.has_queue()
    }

    pub fn has_queue(&self) -> bool {
        self.lanes.iter().any(|lane| !lane.queue.is_empty())
    }

    fn vacate(&mut self, tool: usize) {
        self.lanes.iter_mut().filter(|lane| lane.tool == tool).for_each(|lane| lane.taken -= 1);
        self.taken -= 1;
    }

    fn lane(&mut self, tool: usize, marks: &Marks) -> &mut Lane {
        let at = self.lanes.iter().position(|lane| lane.tool == tool).unwrap_or(self.lanes.len());
        if at == self.lanes.len() {
            self.lanes.push(Lane { tool, cap: tool_cap(marks), taken: 0, queue: VecDeque::new() });
        }
        &mut self.lanes[at]
    }
}

impl Lane {
    fn next(&self) -> Option<CallId> {
        self.queue.front().copied().filter(|_| self.taken < self.cap)
    }
}

pub(super) fn tool_cap(marks: &Marks) -> usize {
    marks.max_concurrent.map_or(usize::MAX, |cap| cap.max(1))
}
