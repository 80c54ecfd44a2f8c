//! What a journal says about its run. It follows from the entries alone, with no machine and no tools.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use planscript_interpreter::{CallId, Reply};
use planscript_models::Usage;
use planscript_storage::{Standing, Status};
use serde::{Deserialize, Serialize};

use super::journal::{Call, EarlyReply, Ending, Entry, Ruled, Ruling, Wait};
use super::stages::Stages;
use super::streams::Streams;
use crate::{Place, Plan};

/// No path or URL is longer.
const SHORT_ANSWER: usize = 4096;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub key_prefix: String,
    pub time_zone: String,
    pub model: Option<String>,
    pub plans: Vec<Plan>,
    /// The calls and timers that have no result yet.
    pub open: BTreeMap<CallId, Open>,
    /// Events that nothing has taken, with their times, by name.
    events: BTreeMap<String, VecDeque<(i64, String)>>,
    /// Stored early replies, by ticket.
    pub early: BTreeMap<u64, EarlyReply>,
    /// The fingerprints under which changed tools were accepted.
    pub accepted: BTreeMap<usize, String>,
    /// Of the last script.
    pub ending: Option<Ending>,
    pub idle: bool,
    pub paused: bool,
    pub cancelled: Option<(Option<String>, Option<String>)>,
    pub forked_from: Option<String>,
    pub usage: Usage,
    pub calls: u64,
    pub unused_reads: u64,
    /// The time of the last entry.
    pub clock: i64,
    waits: u64,
    pub stages: Stages,
    /// The short texts that questions were answered with.
    pub answers: Arc<Vec<String>>,
    #[serde(default)]
    pub streams: Streams,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Open {
    /// `None` for a timer.
    pub call: Option<Call>,
    /// In the user's files.
    pub place: Option<Place>,
    pub state: State,
    /// It has passed the policy or been approved.
    pub cleared: bool,
    /// For a parked tool that was woken: its state and the event's payload.
    pub wake: Option<(String, Option<String>)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum State {
    /// It is to be started. A read stays here while it is in flight.
    New,
    Waiting {
        wait: Wait,
        since: i64,
        serial: u64,
    },
    Sent {
        idempotent: bool,
    },
    /// Its result is known, and takes its turn among timers and events by the time `at`.
    Settled {
        reply: Reply,
        at: i64,
    },
}

impl Open {
    pub fn wait(&self) -> Option<&Wait> {
        if let State::Waiting { wait, .. } = &self.state { Some(wait) } else { None }
    }
}

impl Ledger {
    /// Takes in the next entry. Hands back a reply, which only a machine has use for.
    pub fn apply(&mut self, at: i64, entry: Entry) -> Option<Reply> {
        self.clock = self.clock.max(at);
        self.idle = match &entry {
            Entry::Idle => true,
            Entry::Paused | Entry::Resumed | Entry::Accepted { .. } => self.idle,
            Entry::Event { name, .. } => self.idle && self.waiting_for(name).next().is_none(),
            _ => false,
        };
        self.streams.apply(&entry);
        match entry {
            Entry::Created(origin) => {
                self.stages.files = origin.files;
                (self.key_prefix, self.time_zone, self.model) =
                    (origin.key_prefix, origin.setup.time_zone, origin.model);
            }
            Entry::Plan(plan) => {
                self.usage += plan.usage;
                self.plans.push(*plan);
                (self.ending, self.paused) = (None, false);
            }
            Entry::Call { id, call, .. } => {
                self.calls += 1;
                let place = self.stages.see(&call, &self.plans);
                self.begin(id, place, Some(call));
            }
            Entry::Timer { id, due, position } => {
                self.begin(id, self.stages.locate(position, &self.plans), None);
                self.wait(id, Wait::Timer { due });
            }
            Entry::Wait { id, wait } => self.wait(id, wait),
            Entry::Decided(ruling) => self.decide(*ruling),
            Entry::Sent { id, idempotent } => {
                let open = self.open.get_mut(&id)?;
                (open.state, open.cleared) = (State::Sent { idempotent }, true);
            }
            Entry::Woken { id, by_event } => self.wake(id, by_event),
            Entry::Reply { id, reply, early, millis, .. } => {
                self.stages.count(at, millis);
                self.open.remove(&id);
                early.and_then(|ticket| self.early.remove(&ticket));
                return Some(reply);
            }
            Entry::Dropped { id } => _ = self.open.remove(&id),
            Entry::Spent { usage, .. } => self.usage += usage,
            Entry::Event { name, payload } => self.events.entry(name).or_default().push_back((at, payload)),
            Entry::Early(early) => _ = self.early.insert(early.read.ticket, *early),
            Entry::Unused(reads) => {
                self.unused_reads += reads.len() as u64;
                self.early.clear();
            }
            Entry::Ended(ending) => self.ending = Some(ending),
            Entry::Opened { id } => return Some(crate::stream::handle(id)),
            Entry::Idle | Entry::Chunks { .. } | Entry::Read { .. } => {}
            Entry::Paused => self.paused = true,
            Entry::Resumed => self.paused = false,
            Entry::Cancelled { by, reason } => self.cancelled = Some((by, reason)),
            Entry::Accepted { tool, fingerprint } => _ = self.accepted.insert(tool, fingerprint),
            Entry::Forked { from, key_prefix } => self.fork(from, key_prefix),
        }
        None
    }

    /// Whether an entry that was made elsewhere, or earlier, still makes sense.
    pub fn admits(&self, entry: &Entry, now: i64) -> bool {
        !self.status().is_finished()
            && match entry {
                Entry::Decided(ruling) => self.open.get(&ruling.id).is_some_and(|open| match &open.state {
                    State::Waiting { wait: Wait::Approval { expires_at: Some(at) }, .. } if *at <= now => false,
                    State::Waiting { serial, .. } => *serial == ruling.serial,
                    _ => false,
                }),
                Entry::Paused => !self.paused,
                Entry::Event { .. } | Entry::Cancelled { .. } | Entry::Accepted { .. } => true,
                _ => false,
            }
    }

    pub fn status(&self) -> Status {
        match &self.ending {
            _ if self.cancelled.is_some() => Status::Cancelled,
            _ if self.needs_plan() => Status::Paused,
            Some(Ending { failure: None, .. }) if self.open.is_empty() => Status::Completed,
            Some(_) if self.open.is_empty() => Status::Failed,
            _ if self.paused => Status::Paused,
            _ if self.idle => Status::Waiting,
            _ => Status::Running,
        }
    }

    /// Whether a look has completed, and nothing has come after it.
    pub fn needs_plan(&self) -> bool {
        matches!(self.ending, Some(Ending { failure: None, .. }))
            && self.open.is_empty()
            && self.cancelled.is_none()
            && self.plans.last().is_some_and(|plan| plan.is_look)
    }

    pub fn standing(&self) -> Standing {
        let status = self.status();
        let wake_at = match status {
            // The clock of a process that died may have been ahead of this one.
            Status::Running => Some(self.clock.min(crate::now())),
            Status::Waiting => self.open.values().filter_map(|open| open.wait()?.deadline()).min(),
            _ => None,
        };
        Standing { status, wake_at, updated_at: self.clock, asks: self.asks() }
    }

    /// How many calls wait for a person.
    pub fn asks(&self) -> u32 {
        let is_ask = |wait: &&Wait| matches!(wait, Wait::Approval { .. } | Wait::Input(_) | Wait::Doubt { .. });
        if self.status().is_finished() {
            0
        } else {
            self.open.values().filter_map(Open::wait).filter(is_ask).count() as u32
        }
    }

    /// When the oldest event of this name came, if one is left.
    pub fn event_time(&self, name: &str) -> Option<i64> {
        Some(self.events.get(name)?.front()?.0)
    }

    pub fn waiting_for(&self, event: &str) -> impl Iterator<Item = CallId> {
        self.open.iter().filter(move |(_, open)| open.wait().and_then(Wait::event) == Some(event)).map(|(id, _)| *id)
    }

    /// The effects that were sent and have no outcome.
    pub fn unanswered(&self) -> Vec<CallId> {
        self.open.iter().filter(|(_, open)| matches!(open.state, State::Sent { .. })).map(|(id, _)| *id).collect()
    }

    fn begin(&mut self, id: CallId, place: Option<Place>, call: Option<Call>) {
        self.open.insert(id, Open { call, place, state: State::New, cleared: false, wake: None });
    }

    fn wait(&mut self, id: CallId, wait: Wait) {
        let Some(open) = self.open.get_mut(&id) else { return };
        self.waits += 1;
        open.cleared |= matches!(wait, Wait::Tool { .. });
        open.state = State::Waiting { wait, since: self.clock, serial: self.waits };
    }

    fn decide(&mut self, ruling: Ruling) {
        let Some(open) = self.open.get_mut(&ruling.id) else { return };
        if let (Some(Wait::Input(_)), Ruled::Reply(Ok(answer))) = (open.wait(), &ruling.outcome)
            && answer.json.len() <= SHORT_ANSWER
        {
            Arc::make_mut(&mut self.answers).extend(serde_json::from_str(&answer.json).ok());
        }
        open.state = match ruling.outcome {
            Ruled::Reply(reply) => State::Settled { reply, at: self.clock },
            Ruled::Send(args) => {
                if let (Some(call), Some(args)) = (&mut open.call, args) {
                    call.args = args;
                }
                open.cleared = true;
                State::New
            }
        };
    }

    fn wake(&mut self, id: CallId, by_event: bool) {
        let Some(open) = self.open.get_mut(&id) else { return };
        let State::Waiting { wait, .. } = std::mem::replace(&mut open.state, State::New) else { return };
        let queue = wait.event().filter(|_| by_event).and_then(|name| self.events.get_mut(name));
        let event = queue.and_then(VecDeque::pop_front);
        match (wait, event) {
            (Wait::Tool { state, .. }, event) => open.wake = Some((state, event.map(|(_, payload)| payload))),
            (_, Some((at, payload))) => open.state = State::Settled { reply: Ok(crate::Data::new(payload)), at },
            _ => {}
        }
    }

    /// What the other run did or allowed for a call that is still open does not count here.
    fn fork(&mut self, from: String, key_prefix: String) {
        for open in self.open.values_mut().filter(|open| open.call.is_some()) {
            (open.state, open.cleared, open.wake) = (State::New, false, None);
        }
        (self.forked_from, self.key_prefix) = (Some(from), key_prefix);
        (self.paused, self.cancelled) = (false, None);
        (self.usage, self.unused_reads) = (Usage::default(), 0);
        self.early.clear();
    }
}
