//! A new run from the first part of another's journal.

use std::collections::HashSet;

use planscript_interpreter::CallId;

use crate::engine::{key_prefix, run_id};
use crate::record::Record;
use crate::record::journal::{Entry, Line, Ruled, Ruling};
use crate::{Engine, Error, Result, Run};

/// Where and how to fork a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fork {
    /// The step of the [`Trace`](crate::Trace) that is done anew. All that had ended before it is kept.
    pub step: CallId,
    /// JSON that the step gives instead of being done.
    pub result: Option<String>,
    /// Of the new run. Made up if there is none.
    pub id: Option<String>,
}

impl Engine {
    /// Stores a new run that has the past of this one up to a step, for [`advance`](Self::advance) or a worker.
    /// Every effect of the new run asks for approval, since the old one may have had it already.
    pub async fn fork(&self, id: &str, fork: Fork) -> Result<Run> {
        let (record, step) = (self.load(id).await?, fork.step);
        let (tools, mut lines) = (self.toolbox.bind(&record).await?, record.lines(0).await?);
        let makes = |entry: &Entry| matches!(entry, Entry::Call { id, .. } | Entry::Timer { id, .. } if *id == step);
        let ends = |entry: &Entry| match entry {
            Entry::Reply { id, .. } | Entry::Dropped { id } | Entry::Woken { id, .. } | Entry::Opened { id } => {
                *id == step
            }
            Entry::Decided(ruling) => ruling.id == step && ruling.outcome != Ruled::Send(None),
            entry => matches!(entry, Entry::Ended(_)),
        };
        let made = lines.iter().position(|(_, entry)| makes(entry));
        let made = made.ok_or_else(|| Error::Invalid(format!("run `{id}` has no step {step}")))?;
        let kept = lines[made..].iter().position(|(_, entry)| ends(entry));
        let later = lines.split_off(kept.map_or(lines.len(), |kept| made + kept));
        finish_streams(&mut lines, later);

        let now = record.now();
        let answer = match (fork.result, &lines[made].1) {
            (None, _) => None,
            (Some(value), Entry::Call { call, .. }) => Some(tools.slot(call.tool)?.answer(&call.args, &value)?),
            _ => return Err(Error::Invalid(format!("step {step} of run `{id}` is a timer, which has no result"))),
        };
        lines.push((now, Entry::Forked { from: id.into(), key_prefix: key_prefix() }));
        lines.extend(answer.map(|data| {
            let (outcome, reason) = (Ruled::Reply(Ok(data)), Some("changed in a fork".into()));
            (now, Entry::Decided(Box::new(Ruling { id: step, serial: 0, outcome, by: None, reason, token: 0 })))
        }));
        self.leave(Record::create(self.store.clone(), run_id(fork.id)?, tools.stored.clone(), lines, Vec::new()).await?)
            .await
    }
}

/// Adds the rest of each stream that has begun, which could not be had again.
fn finish_streams(kept: &mut Vec<Line>, later: Vec<Line>) {
    let opened = |(_, entry): &Line| if let Entry::Opened { id } = entry { Some(*id) } else { None };
    let streams: HashSet<_> = kept.iter().filter_map(opened).collect();
    kept.extend(later.into_iter().filter(|(_, entry)| match entry {
        Entry::Chunks { id, .. } | Entry::Reply { id, .. } | Entry::Sent { id, .. } | Entry::Wait { id, .. } => {
            streams.contains(id)
        }
        Entry::Decided(ruling) => streams.contains(&ruling.id),
        _ => false,
    }));
}
