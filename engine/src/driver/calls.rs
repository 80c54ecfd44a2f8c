//! The way of a call: from the script, past the policy, to its tool and back.

use planscript_interpreter::{CallId, Reply};
use planscript_tools::{Form, ToolKind, event_name};
use tokio::time::Instant;

use super::Driver;
use super::attempt::{Attempt, tool_error};
use super::feed::Feed;
use super::flights::{Flight, Landing, Ticket};
use crate::decision::denial;
use crate::record::Record;
use crate::record::journal::{self, Call, Ending, Entry, Wait};
use crate::record::ledger::{Open, State};
use crate::{Action, Error, Question, Result};

impl Driver<'_> {
    /// Picks up every call where the last owner left it.
    pub(super) fn recover(&mut self) -> Result<()> {
        let open: Vec<_> = self.record.ledger.open.keys().copied().collect();
        open.into_iter().try_for_each(|id| self.take_up(id))
    }

    /// Does the next thing for a call in any state but in flight.
    pub(super) fn take_up(&mut self, id: CallId) -> Result<()> {
        let Some(open) = self.record.ledger.open.get(&id) else { return Ok(()) };
        match (&open.state, &open.call) {
            (State::Sent { idempotent }, Some(call)) => {
                let slot = self.tools.slot(call.tool)?;
                let marks = slot.tool.spec().marks;
                if !(*idempotent && marks.idempotent && slot.change.is_none()) {
                    self.append(Record::doubt(id))?;
                    return self.take_up(id);
                }
                self.flights.enqueue(id, call.tool, &marks);
                Ok(())
            }
            (State::New, Some(call)) => {
                let slot = self.tools.slot(call.tool)?;
                // The tool may have changed since, and a fork may begin with a call that was never valid.
                match slot.tool.validate(&call.args) {
                    _ if slot.tool.spec().marks.read_only && self.record.ledger.streams.is_flowing(id) => {
                        let message = format!("the stream of {} broke off when its run was interrupted", call.name);
                        self.reply(id, Err(tool_error(message)))
                    }
                    Ok(_) => self.admit(id),
                    Err(problem) => self.reply(id, Err(tool_error(problem.0))),
                }
            }
            (State::Waiting { wait: Wait::Approval { expires_at }, .. }, _)
                if self.options.approve_as.is_some()
                    && !self.is_halting()
                    && expires_at.is_none_or(|at| at > self.record.now()) =>
            {
                self.approve(id)
            }
            _ => {
                self.watch(id);
                Ok(())
            }
        }
    }

    /// Takes in a call that the script has just made.
    pub(super) fn request(&mut self, asked: planscript_interpreter::Call) -> Result<()> {
        if self.tools.slot(asked.tool)?.change.is_some() {
            match self.tools.check_tools(&self.record, [asked.tool], self.options.accept_tool_changes) {
                Ok(accepted) => accepted.into_iter().try_for_each(|entry| self.append(entry))?,
                Err(changed) => {
                    self.fault = Some(changed);
                    return Ok(());
                }
            }
        }
        let slot = self.tools.slot(asked.tool)?;
        let (id, digest, prepared) = (asked.id, journal::digest(&asked), slot.tool.prepare(&asked.args));
        let args = prepared.as_deref().unwrap_or(&asked.args).into();
        let call = Call { tool: asked.tool, name: slot.name.clone(), args, position: asked.position };
        self.append(Entry::Call { id, call, digest })?;
        match prepared {
            Ok(_) => self.admit(id),
            Err(problem) => self.reply(id, Err(tool_error(problem.0))),
        }
    }

    /// Queues a valid call, or has it wait.
    fn admit(&mut self, id: CallId) -> Result<()> {
        let tools = self.tools.clone();
        let (open, call) = self.open_call(id)?;
        let spec = tools.slot(call.tool)?.tool.spec();
        let (action, expires) = match self.engine.policy.judge(&call.name, spec, &call.args) {
            _ if open.cleared => (Action::Allow, None),
            // The run that this one was forked from may have had the effect already.
            (Action::Allow, expires) if self.record.ledger.forked_from.is_some() && !spec.marks.read_only => {
                (Action::Ask, expires)
            }
            judgement => judgement,
        };
        let wait = match (spec.kind, action) {
            (ToolKind::Input, _) => spec.question(&call.args).map(|question| {
                let (schema, multiline) = (question.schema(), question.form == Form::Multiline);
                Wait::Input(Box::new(Question { prompt: question.prompt, schema, multiline }))
            }),
            (ToolKind::Event, _) => event_name(&call.args).map(|name| Wait::Event { name }),
            (ToolKind::Marker, _) => return self.mark(id),
            (_, Action::Deny) => return self.reply(id, Err(denial(&call.name, Some("the policy"), None))),
            (_, Action::Ask) => {
                let expires_at = expires.map(|time| self.record.now().saturating_add(crate::millis(time)));
                Some(Wait::Approval { expires_at })
            }
            (_, Action::Allow) => None,
        };
        let (tool, is_plain_read) = (call.tool, wait.is_none() && spec.marks.read_only && !open.cleared);
        if !is_plain_read {
            self.drop_early_reads()?;
        } else if self.use_early_read(id)? {
            return Ok(());
        }
        match wait {
            Some(wait) => self.hold(id, wait),
            None => {
                self.flights.enqueue(id, tool, &spec.marks);
                Ok(())
            }
        }
    }

    /// Has a call wait. Once the script has ended, only a doubt is worth waiting for.
    fn hold(&mut self, id: CallId, wait: Wait) -> Result<()> {
        if self.record.ledger.ending.is_some() && !matches!(wait, Wait::Doubt { .. }) {
            return self.drop_call(id);
        }
        self.append(Entry::Wait { id, wait })?;
        self.take_up(id)
    }

    pub(super) fn can_dispatch(&self) -> bool {
        self.steps_left > 0 && self.flights.can_start()
    }

    /// Starts the calls that have room, after one flush for the intents of all effects among them.
    pub(super) async fn dispatch(&mut self) -> Result<()> {
        let (mut starting, mut has_effect) = (Vec::new(), false);
        while self.steps_left > 0
            && !self.is_halting()
            && let Some(id) = self.flights.next_to_start()
        {
            self.steps_left -= 1;
            let (open, call) = self.open_call(id)?;
            let (flight, mut attempt) = self.prepare_flight(id, call.clone())?;
            attempt.unsure = matches!(open.state, State::Sent { .. });
            if let Some((state, event)) = open.wake.clone() {
                attempt.context = attempt.context.woken(state, event);
            }
            if !flight.marks.read_only {
                has_effect = true;
                self.append(Entry::Sent { id, idempotent: flight.marks.idempotent })?;
            }
            starting.push((flight, attempt));
        }
        if has_effect {
            self.commit().await?;
        }
        for (flight, attempt) in starting {
            self.report_start(flight.ticket);
            self.overlap.note_news();
            attempt.feed.clone().map_or(Ok(()), |feed| self.open_stream(flight.ticket, feed))?;
            if let Some(landing) = self.flights.start(flight, attempt) {
                self.land(landing)?;
            }
        }
        Ok(())
    }

    pub(super) fn prepare_flight(&self, ticket: Ticket, call: Call) -> Result<(Flight, Attempt)> {
        let tool = self.tools.slot(call.tool)?.tool.clone();
        let (marks, args, context) = (tool.spec().marks, call.args.clone(), self.context.for_call(ticket));
        let context = context.with_answers(self.record.ledger.answers.clone());
        let feed = self.tools.slot(call.tool)?.chunk.as_ref().map(|schema| {
            Feed::new(schema.clone(), self.reporter.clone(), !tool.spec().hidden, self.flows.bell.clone())
        });
        let context = feed.iter().fold(context, |context, feed| feed.attach(context));
        let allowance = self.record.ledger.stages.allowance().filter(|_| marks.read_only);
        let (timeout, retry) = (self.engine.settings.timeout, self.engine.settings.retry);
        let id = (!super::is_early(ticket)).then_some(ticket);
        let flight = Flight { ticket, call, id, marks, since: Instant::now() };
        let tenure = self.record.tenure().filter(|_| !marks.read_only);
        Ok((flight, Attempt { tool, args, context, timeout, retry, allowance, unsure: false, tenure, feed }))
    }

    pub(super) fn land(&mut self, landing: Landing) -> Result<()> {
        self.overlap.note_news();
        self.holds_outcome |= !landing.flight.marks.read_only;
        if landing.flight.marks.costly {
            self.flush_at = Some(Instant::now());
        }
        let Some(id) = landing.flight.id else { return self.keep_early_read(landing) };
        let Landing { flight, upshot } = landing;
        self.close_stream(id)?;
        let early = (flight.ticket != id).then_some(flight.ticket);
        match upshot.result {
            Ok(reply) => self.append(Entry::Reply { id, reply, millis: upshot.millis, early, held: 0 }),
            Err(wait) => {
                self.drop_early_reads()?;
                self.hold(id, wait)
            }
        }
    }

    /// Gives a call a result that no tool gave.
    pub(super) fn reply(&mut self, id: CallId, reply: Reply) -> Result<()> {
        self.append(Entry::Reply { id, reply, millis: 0, early: None, held: 0 })
    }

    pub(super) fn drop_call(&mut self, id: CallId) -> Result<()> {
        self.forget_alarm(id);
        if self.record.ledger.open.contains_key(&id) { self.append(Entry::Dropped { id }) } else { Ok(()) }
    }

    /// The script has ended. Effects that it made and that need nobody's say still happen, as they would have if they
    /// had been quicker, unless it ran into a limit. All other calls are dropped.
    pub(super) fn end(&mut self, ending: Ending) -> Result<()> {
        let ran_away = ending.failure.as_ref().is_some_and(|failure| failure.name == "LimitError");
        self.append(Entry::Ended(ending))?;
        self.drop_early_reads()?;
        self.flights.abort_reads();
        let is_effect = |call: &Call| self.tools.slot(call.tool).is_ok_and(|slot| !slot.tool.spec().marks.read_only);
        let stays = |open: &Open| match &open.state {
            State::New => !ran_away && open.call.as_ref().is_some_and(is_effect),
            State::Sent { .. } | State::Settled { .. } | State::Waiting { wait: Wait::Doubt { .. }, .. } => true,
            State::Waiting { .. } => false,
        };
        let dropped: Vec<_> =
            self.record.ledger.open.iter().filter(|(_, open)| !stays(open)).map(|(id, _)| *id).collect();
        dropped.into_iter().try_for_each(|id| self.drop_call(id))?;
        self.flows.retain(|id| self.record.ledger.open.contains_key(&id));
        self.flights.retain_queued(|id| self.record.ledger.open.contains_key(id));
        Ok(())
    }

    pub(super) fn open_call(&self, id: CallId) -> Result<(&Open, &Call)> {
        let open = self.record.ledger.open.get(&id);
        let call = open.and_then(|open| open.call.as_ref());
        open.zip(call).ok_or_else(|| Error::Internal(format!("call {id} is not open")))
    }
}
