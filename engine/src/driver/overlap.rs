//! Automatic overlap. While a slow read blocks the script, a scout finds the reads that follow, and they start early.
//!
//! Their results only fill a cache that the real script consumes, each once, so nothing that it can see changes.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use planscript_interpreter::{CallId, Data, Guess, Reply, Scout};
use planscript_tools::ToolKind;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::JoinHandle;
use tokio::time::Instant;

use super::Driver;
use super::feed::Feed;
use super::flights::{Landing, Ticket, tool_cap};
use crate::record::journal::{Call, EarlyRead, EarlyReply, Entry, Wait};
use crate::record::ledger::{Ledger, Open, State};
use crate::record::streams::Streams;
use crate::script::LARGE_DATA;
use crate::stream::{self, Binding};
use crate::toolbox::{Bound, Slot};
use crate::{Action, Policy, Result};

/// A read that takes this long is worth overlapping.
const SLOW: Duration = Duration::from_millis(1);

/// How long a script that could go on waits for the scout's next find.
const PATIENCE: Duration = Duration::from_millis(2);

/// The pause after scouting, as a multiple of the time it takes.
const REST_FACTOR: u32 = 4;

/// How many calls a scout looks at, as a multiple of the run's cap.
const HORIZON_FACTOR: usize = 4;

/// Tickets of early reads lie above every call's id.
const FIRST_TICKET: Ticket = 1 << 52;

pub(crate) fn is_early(ticket: Ticket) -> bool {
    ticket >= FIRST_TICKET
}

/// A tool and its prepared arguments.
type Key = (usize, Arc<str>);

#[derive(Default)]
pub(super) struct Overlap {
    is_on: bool,
    /// Equal reads queue, since each result is used once.
    cache: HashMap<Key, VecDeque<Cached>>,
    /// A scout would see something that the last one did not.
    has_news: bool,
    rest_until: Option<Instant>,
    /// How long the last scout took.
    last_cost: Duration,
    /// A scout that was given up on may still be out.
    scout: Option<JoinHandle<()>>,
    last_ticket: Option<Ticket>,
    used: usize,
    unused: usize,
}

#[derive(Clone)]
struct Cached {
    read: EarlyRead,
    /// With the time it took. `None` while it is in flight.
    reply: Option<(Arc<Reply>, u64)>,
    /// When the reply came, if it came to this owner.
    landed: Option<Instant>,
    /// For a read that streams.
    feed: Option<Arc<Feed>>,
}

impl Overlap {
    /// Begins with the costly replies that a former owner stored.
    pub fn new(is_on: bool, ledger: &Ledger) -> Self {
        let mut overlap = Self { is_on, ..Self::default() };
        for EarlyReply { read, reply, millis } in ledger.early.values().cloned() {
            overlap.insert(Cached { read, reply: Some((Arc::new(reply), millis)), feed: None, landed: None });
        }
        overlap
    }

    pub fn note_news(&mut self) {
        self.has_news = true;
    }

    fn insert(&mut self, cached: Cached) {
        self.cache.entry(key(&cached.read.call)).or_default().push_back(cached);
    }

    /// They start at random, so that no two owners of a run give the same key to different reads.
    fn next_ticket(&mut self) -> Ticket {
        let last = self.last_ticket.get_or_insert_with(|| FIRST_TICKET + (crate::random() >> 13));
        *last += 1;
        *last
    }
}

fn key(call: &Call) -> Key {
    (call.tool, call.args.clone())
}

impl Driver<'_> {
    /// When to send out a scout, if at all.
    pub(super) fn scout_time(&self) -> Option<Instant> {
        let has_room = self.flights.room() >= self.flights.cap().div_ceil(4) && !self.flights.has_queue();
        let is_home = self.overlap.scout.as_ref().is_none_or(JoinHandle::is_finished);
        if !(self.overlap.is_on && self.overlap.has_news && is_home && has_room && self.script.is_waiting()) {
            return None;
        }
        let reads = self.flights.iter().filter(|flight| flight.id.is_some() && flight.marks.read_only);
        Some(reads.map(|flight| flight.since + SLOW).min()?).max(self.overlap.rest_until)
    }

    /// Starts the reads that the script will come to.
    pub(super) async fn scout(&mut self) -> Result<()> {
        let start = Instant::now();
        self.overlap.has_news = false;
        let horizon = self.flights.cap().saturating_mul(HORIZON_FACTOR);
        if self.overlap.cache.values().map(VecDeque::len).sum::<usize>() > horizon.saturating_mul(2) {
            // Most of it can only be wrong guesses.
            self.drop_early_reads()?;
        }
        let keeps_guessing_wrong = self.overlap.unused > horizon.max(self.overlap.used);
        if !keeps_guessing_wrong && self.record.ledger.open.values().all(|open| self.may_be_overtaken(open)) {
            let survey = Survey {
                tools: self.tools.clone(),
                policy: self.engine.policy.clone(),
                cache: self.overlap.cache.clone(),
                streams: self.record.ledger.streams.clone(),
                feeds: self.flows.feeds().map(|(id, feed)| (id, feed.clone())).collect(),
                early_streams: HashMap::new(),
                seen: HashSet::new(),
                taken: self.flights.taken_by_tool(),
                room: self.flights.room(),
                horizon,
            };
            self.follow(survey).await?;
        }
        // One slow turn is more likely a busy processor than a costly script.
        let cost = start.elapsed().min(std::mem::replace(&mut self.overlap.last_cost, start.elapsed()));
        self.overlap.rest_until = Some(Instant::now() + SLOW.max(cost * REST_FACTOR));
        Ok(())
    }

    /// Starts each read as the scout finds it. The script stands still meanwhile, so no find is out of date.
    async fn follow(&mut self, survey: Survey) -> Result<()> {
        let is_large = self.script.lend(false, |machine| machine.heap_bytes() > LARGE_DATA).await?;
        let scout = self.script.lend(is_large, |machine| machine.scout()).await?;
        let (sender, mut finds) = unbounded_channel();
        self.overlap.scout = Some(tokio::task::spawn_blocking(move || survey.follow(scout, &sender)));
        loop {
            tokio::select! {
                biased;
                find = finds.recv() => match find {
                    Some(call) => self.start_early(call)?,
                    None => {
                        self.overlap.scout = None;
                        break;
                    }
                },
                landing = self.flights.landing() => self.land(landing?)?,
                () = tokio::time::sleep(PATIENCE), if self.script.can_run() => break,
            }
        }
        Ok(())
    }

    /// A read may start before another read ends, but not before an effect does, nor while a person is awaited.
    fn may_be_overtaken(&self, open: &Open) -> bool {
        match (&open.state, &open.call) {
            (State::New, Some(call)) => self.tools.slot(call.tool).is_ok_and(is_read),
            _ => matches!(open.wait(), Some(Wait::Timer { .. })),
        }
    }

    fn start_early(&mut self, call: Call) -> Result<()> {
        let ticket = self.overlap.next_ticket();
        let (flight, attempt) = self.prepare_flight(ticket, call.clone())?;
        self.flights.reserve(call.tool, &flight.marks);
        self.overlap.insert(Cached {
            read: EarlyRead { ticket, call },
            reply: None,
            feed: attempt.feed.clone(),
            landed: None,
        });
        self.flights.start(flight, attempt).map_or(Ok(()), |landing| self.land(landing))
    }

    /// Caches a reply that the script has not asked for yet.
    pub(super) fn keep_early_read(&mut self, Landing { flight, upshot }: Landing) -> Result<()> {
        let Ok(reply) = upshot.result else {
            // It parks, so it is a wait, and the script must come to it in its own time.
            self.overlap.is_on = false;
            return self.drop_early_reads();
        };
        let mut equal = self.overlap.cache.get_mut(&key(&flight.call)).into_iter().flatten();
        let Some(cached) = equal.find(|cached| cached.read.ticket == flight.ticket) else { return Ok(()) };
        // The end of a stream is of no use without its chunks.
        let stored = (flight.marks.costly && cached.feed.is_none()).then(|| (cached.read.clone(), reply.clone()));
        (cached.reply, cached.landed) = (Some((Arc::new(reply), upshot.millis)), Some(Instant::now()));
        let Some((read, reply)) = stored else { return Ok(()) };
        self.append(Entry::Early(Box::new(EarlyReply { read, reply, millis: upshot.millis })))
    }

    /// Serves a call from the cache, now or when the early read lands, and gives whether it could.
    pub(super) fn use_early_read(&mut self, id: CallId) -> Result<bool> {
        if self.overlap.cache.is_empty() {
            return Ok(false);
        }
        let key = key(self.open_call(id)?.1);
        let Some(mut equal) = self.overlap.cache.remove(&key) else { return Ok(false) };
        let Some(Cached { read, reply, feed, landed }) = equal.pop_front() else { return Ok(false) };
        self.overlap.cache.extend((!equal.is_empty()).then_some((key, equal)));
        self.overlap.used += 1;
        self.overlap.note_news();
        self.report_start(id);
        feed.map_or(Ok(()), |feed| self.open_stream(id, feed))?;
        match reply {
            Some((reply, millis)) => {
                self.close_stream(id)?;
                let (reply, held) =
                    (Arc::unwrap_or_clone(reply), landed.map_or(0, |at| at.elapsed().as_millis() as u64));
                self.append(Entry::Reply { id, reply, millis, early: Some(read.ticket), held })?;
            }
            None => self.flights.assign(read.ticket, id),
        }
        Ok(true)
    }

    /// Forgets every early read that the script has not asked for, and records them.
    pub(super) fn drop_early_reads(&mut self) -> Result<()> {
        if self.overlap.cache.is_empty() {
            return Ok(());
        }
        let mut reads: Vec<_> =
            self.overlap.cache.drain().flat_map(|(_, equal)| equal).map(|cached| cached.read).collect();
        reads.sort_by_key(|read| read.ticket);
        reads.iter().for_each(|read| self.flights.abort(read.ticket));
        self.overlap.unused += reads.len();
        self.append(Entry::Unused(reads))
    }
}

fn is_read(slot: &Slot) -> bool {
    let spec = slot.tool.spec();
    spec.marks.read_only && spec.kind == ToolKind::Call && slot.change.is_none()
}

/// What a scout needs to know, to take to its thread.
struct Survey {
    tools: Arc<Bound>,
    policy: Arc<Policy>,
    cache: HashMap<Key, VecDeque<Cached>>,
    streams: Streams,
    feeds: HashMap<CallId, Arc<Feed>>,
    /// The early reads that the scout has been given as streams, by ticket.
    early_streams: HashMap<Ticket, Cached>,
    /// The streams of which it has had all that there is so far.
    seen: HashSet<CallId>,
    taken: HashMap<usize, usize>,
    room: usize,
    horizon: usize,
}

impl Survey {
    /// Sends the reads to start, in the script's order. It stops at the first call that is anything else.
    fn follow(mut self, mut scout: Scout, finds: &UnboundedSender<Call>) {
        for _ in 0..self.horizon {
            if self.room == 0 || finds.is_closed() || self.visit(&mut scout, finds).is_none() {
                break;
            }
        }
    }

    fn visit(&mut self, scout: &mut Scout, finds: &UnboundedSender<Call>) -> Option<()> {
        let guess = scout.next_call()?;
        let (Guess::Perhaps { tool } | Guess::Call(planscript_interpreter::Call { tool, .. })) = guess;
        let Binding::Tool(tool) = self.tools.binding(tool) else {
            let stream = if let Guess::Call(call) = &guess { self.tools.stream_read_by(call) } else { None };
            stream.and_then(|stream| self.batch(stream)).into_iter().for_each(|batch| scout.answer(&Ok(batch)));
            return Some(());
        };
        let slot = self.tools.slot(tool).ok().filter(|slot| is_read(slot))?;
        let spec = slot.tool.spec();
        let Guess::Call(asked) = guess else { return self.policy.always_allows(&slot.name, spec).then_some(()) };
        let args = slot.tool.prepare(&asked.args).ok()?;
        (self.policy.judge(&slot.name, spec, &args).0 == Action::Allow).then_some(())?;
        if slot.is_entry {
            scout.answer(&Ok(Data::new(args)));
            return Some(());
        }
        let call = Call { tool, name: slot.name.clone(), args: args.into(), position: asked.position };
        let taken = self.taken.entry(tool).or_default();
        match self.cache.get_mut(&key(&call)).and_then(VecDeque::pop_front) {
            Some(cached @ Cached { feed: Some(_), .. }) => {
                scout.answer(&stream::handle(cached.read.ticket));
                self.early_streams.insert(cached.read.ticket, cached);
            }
            Some(Cached { reply: Some((reply, _)), .. }) => scout.answer(&reply),
            None if *taken < tool_cap(&spec.marks) => {
                (*taken, self.room) = (*taken + 1, self.room - 1);
                finds.send(call).ok()?;
            }
            _ => {}
        }
        Some(())
    }

    /// What has arrived of a stream, and the script has not read.
    fn batch(&mut self, stream: CallId) -> Option<Data> {
        self.seen.insert(stream).then_some(())?;
        if let Some(Cached { feed: Some(feed), reply, .. }) = self.early_streams.get(&stream) {
            return Some(stream::batch(feed.peek(), reply.as_ref().map(|(reply, _)| &**reply), false));
        }
        Some(self.streams.get(stream)?.batch(self.feeds.get(&stream).and_then(|feed| feed.peek())))
    }
}
