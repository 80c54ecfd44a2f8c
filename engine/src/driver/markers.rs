//! Answers a script's markers, and steps a workflow by its stages.

use planscript_interpreter::{CallId, Data};
use planscript_tools::Marker;

use super::Driver;
use crate::record::journal::Entry;
use crate::{EventKind, Result};

impl Driver<'_> {
    /// Passes a marker on to listeners. Once the stages to run have ended, the next one's start waits for a resume.
    pub(super) fn mark(&mut self, id: CallId) -> Result<()> {
        let call = self.open_call(id)?.1;
        match Marker::read(&call.name, &call.args) {
            Some(Marker::Start(_)) if self.stages_left == 0 => {
                return if self.record.ledger.paused { Ok(()) } else { self.append(Entry::Paused) };
            }
            Some(Marker::Start(stage)) => self.reporter.emit(|| Some(EventKind::StageStarted { id, stage })),
            Some(Marker::End(end)) => {
                self.stages_left = self.stages_left.saturating_sub(end.is_work().into());
                self.reporter.emit(|| Some(EventKind::StageEnded { id, end }));
            }
            _ => {}
        }
        self.hand_over(id, Entry::Reply { id, reply: Ok(Data::new("null")), millis: 0, early: None, held: 0 })
    }
}
