//! Ends waits: by time, by event, by a message, or by asking on the spot.
//!
//! Waits end one at a time, in the order of the moments at which they could have. So a race has the same winner
//! whether the run was live then or is resumed a week later.

use std::time::Duration;

use futures::future::BoxFuture;
use planscript_interpreter::{CallId, Data};
use tokio::time::Instant;

use super::Driver;
use crate::decision::denial;
use crate::record::journal::{Entry, Ruled, Ruling, Wait};
use crate::record::ledger::{Open, State};
use crate::{Decision, Error, Prompt, Result, WaitKind, Waiting};

/// A person is being asked about this call.
pub(super) struct Asking {
    id: CallId,
    serial: u64,
    answer: BoxFuture<'static, Option<Decision>>,
}

impl Asking {
    /// Never ready if nobody is being asked.
    pub async fn answer(asking: &mut Option<Self>) -> Option<Decision> {
        match asking {
            Some(asking) => (&mut asking.answer).await,
            None => std::future::pending().await,
        }
    }
}

impl Driver<'_> {
    /// Sees to it that a waiting call is looked at when its time comes, and offered to whoever can be asked.
    pub(super) fn watch(&mut self, id: CallId) {
        self.alarms.extend(self.moment(id).map(|at| (at, id)));
        let kind = self.record.ledger.open.get(&id).and_then(Open::wait).map(Wait::kind);
        if self.options.asker.is_some()
            && matches!(kind, Some(WaitKind::Approval | WaitKind::Input | WaitKind::InDoubt))
        {
            self.to_ask.push_back((id, None));
        }
    }

    pub(super) fn forget_alarm(&mut self, id: CallId) {
        self.moment(id).map(|at| self.alarms.remove(&(at, id)));
    }

    /// When a call's wait ends, as far as is known.
    fn moment(&self, id: CallId) -> Option<i64> {
        match &self.record.ledger.open.get(&id)?.state {
            State::Settled { at, .. } => Some(*at),
            State::Waiting { wait, .. } => self.event_time(wait).into_iter().chain(wait.deadline()).min(),
            _ => None,
        }
    }

    fn event_time(&self, wait: &Wait) -> Option<i64> {
        self.record.ledger.event_time(wait.event()?)
    }

    /// The next alarm, if the script is ready for it and a step may be taken.
    fn next_alarm(&self) -> Option<(i64, CallId)> {
        let is_ready = self.script.is_waiting() || self.record.ledger.ending.is_some();
        self.alarms.first().copied().filter(|_| is_ready && self.steps_left > 0)
    }

    pub(super) fn has_alarm(&self) -> bool {
        self.next_alarm().is_some_and(|(at, _)| at <= self.record.now())
    }

    /// Whether a wait is over that has not been ended.
    pub(super) fn is_overdue(&self) -> bool {
        let now = self.record.now();
        self.alarms.range(..=(now, CallId::MAX)).any(|&(_, id)| self.moment(id).is_some_and(|at| at <= now))
    }

    pub(super) fn alarm_time(&self) -> Option<Instant> {
        let left = self.next_alarm()?.0.saturating_sub(self.record.now()).max(0);
        Instant::now().checked_add(Duration::from_millis(left as u64))
    }

    /// Whether a timer is due soon enough to stay for.
    pub(super) fn has_near_timer(&self) -> bool {
        let horizon = self.record.now().saturating_add(crate::millis(self.options.longest_timer()));
        self.alarms.range(..=(horizon, CallId::MAX)).any(|&(at, id)| {
            let wait = self.record.ledger.open.get(&id).and_then(Open::wait);
            matches!(wait, Some(Wait::Timer { due } | Wait::Tool { due: Some(due), .. }) if *due == at)
        })
    }

    /// Ends the wait that has been over for longest, and gives the time of its alarm.
    pub(super) fn ring_alarm(&mut self) -> Result<Option<i64>> {
        let Some((at, id)) = self.has_alarm().then(|| self.alarms.pop_first()).flatten() else { return Ok(None) };
        match self.moment(id) {
            Some(moment) if moment <= at => self.wake(id, moment)?,
            // Another call took its event.
            moment => self.alarms.extend(moment.map(|at| (at, id))),
        }
        Ok(Some(at))
    }

    fn wake(&mut self, id: CallId, moment: i64) -> Result<()> {
        self.drop_early_reads()?;
        let Some(open) = self.record.ledger.open.get(&id) else { return Ok(()) };
        match (&open.state, &open.call) {
            (State::Settled { reply, .. }, _) => self.reply(id, reply.clone()),
            (State::Waiting { wait: Wait::Timer { .. }, .. }, _) => {
                self.steps_left -= 1;
                self.reply(id, Ok(Data::default()))
            }
            (State::Waiting { wait: Wait::Approval { .. }, .. }, Some(call)) => {
                let reason = "nobody approved it in time";
                self.rule(id, Ruled::Reply(Err(denial(&call.name, None, Some(reason)))), None, Some(reason.into()))?;
                self.wake(id, moment)
            }
            (State::Waiting { wait, .. }, _) => {
                let is_tool = matches!(wait, Wait::Tool { .. });
                self.append(Entry::Woken { id, by_event: self.event_time(wait) == Some(moment) })?;
                if is_tool { self.take_up(id) } else { self.wake(id, moment) }
            }
            _ => Ok(()),
        }
    }

    /// Approves a call because the host approves all.
    pub(super) fn approve(&mut self, id: CallId) -> Result<()> {
        self.rule(id, Ruled::Send(None), self.options.approve_as.clone(), None)?;
        self.take_up(id)
    }

    fn rule(&mut self, id: CallId, outcome: Ruled, by: Option<String>, reason: Option<String>) -> Result<()> {
        let serial = self.serial(id).unwrap_or_default();
        self.append(Entry::Decided(Box::new(Ruling { id, serial, outcome, by, reason, token: 0 })))
    }

    fn serial(&self, id: CallId) -> Option<u64> {
        if let State::Waiting { serial, .. } = self.record.ledger.open.get(&id)?.state { Some(serial) } else { None }
    }

    /// Takes in a decision, an event or an order from outside, unless it comes too late.
    pub(super) fn receive(&mut self, entry: Entry) -> Result<()> {
        if !self.record.ledger.admits(&entry, self.record.now()) {
            return Ok(());
        }
        let concerned: Vec<_> = match &entry {
            Entry::Decided(ruling) => vec![ruling.id],
            Entry::Event { name, .. } => self.record.ledger.waiting_for(name).collect(),
            _ => Vec::new(),
        };
        self.append(entry)?;
        concerned.into_iter().try_for_each(|id| self.take_up(id))
    }

    /// Starts to ask about the next call, unless someone is being asked about one that still waits.
    pub(super) fn ask_next(&mut self) {
        let Some(ask) = &self.options.asker else { return };
        if self.asking.as_ref().is_some_and(|asking| self.serial(asking.id) == Some(asking.serial)) {
            return;
        }
        self.asking = None;
        while self.steps_left > 0
            && let Some((id, problem)) = self.to_ask.pop_front()
        {
            let waiting = self.record.ledger.open.get(&id).and_then(|open| Waiting::of(id, open));
            if let Some((waiting, serial)) = waiting.zip(self.serial(id)) {
                let answer = ask(Prompt { run: self.record.head.id.clone(), waiting, problem });
                self.asking = Some(Asking { id, serial, answer });
                return;
            }
        }
    }

    pub(super) fn answered(&mut self, decision: Option<Decision>) -> Result<()> {
        let Some((Asking { id, serial, .. }, decision)) = self.asking.take().zip(decision) else { return Ok(()) };
        if self.serial(id) != Some(serial) {
            return Ok(());
        }
        match decision.call(id).entries(&self.record, &self.tools, &self.engine.policy, 0) {
            Ok(entries) => entries.into_iter().try_for_each(|entry| self.receive(entry)),
            Err(Error::Invalid(problem)) => {
                self.to_ask.push_front((id, Some(problem)));
                Ok(())
            }
            Err(Error::Expired { .. } | Error::NotWaiting { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }
}
