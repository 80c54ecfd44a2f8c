//! Runs a stored run again from its source and journal, to see whether it still does the same.

use std::fmt;

use planscript_interpreter::{CallId, Stop};
use serde::Serialize;

use crate::record::journal::Entry;
use crate::replayer::{Replayer, describe};
use crate::{Engine, Error, Result};

/// What a replay found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Replay {
    /// The calls that the journal holds.
    pub calls: u64,
    /// Empty if the calls, the logs and the endings are all the same.
    pub differences: Vec<Difference>,
}

/// A point at which a replay departs from the record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    pub call: Option<CallId>,
    pub recorded: String,
    pub replayed: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(call) = self.call {
            write!(f, "at call {call}, ")?;
        }
        write!(f, "the record has `{:.300}` where the replay has `{:.300}`", self.recorded, self.replayed)
    }
}

impl Engine {
    /// Replays a run with no tools and no snapshot. It changes nothing.
    pub async fn replay(&self, id: &str) -> Result<Replay> {
        let record = self.load(id).await?;
        let calls = record.ledger.calls;
        let (mut replayer, _interrupt) =
            match Replayer::rebuild(&record, &self.toolbox.bind(&record).await?, false).await {
                Err(Error::Diverged { difference, .. }) => return Ok(Replay { calls, differences: vec![difference] }),
                rebuilt => rebuilt?,
            };
        let is_ended = record.ledger.ending.is_some();
        let logged = record.logs.len();
        let replayer = crate::off_thread(true, move || {
            replayer.run_while(|replayer| replayer.products.logs.len() < logged);
            replayer
        });
        let Replayer { products, endings, .. } = replayer.await?;

        // A run that has not ended may have been stopped before it could store its last lines.
        let lines = 0..if is_ended { logged.max(products.logs.len()) } else { logged };
        let log = lines.into_iter().find(|at| record.logs.get(*at) != products.logs.get(*at)).map(|at| {
            let show =
                |logs: &[String]| logs.get(at).map_or("no more logs".into(), |line| format!("the log line {line}"));
            (show(&record.logs), show(&products.logs))
        });
        let recorded = record.lines(0).await?.into_iter().filter_map(|(_, entry)| match entry {
            Entry::Ended(ending) => ending.output.map(Stop::Completed).or(ending.failure.map(Stop::Failed)),
            _ => None,
        });
        let endings = recorded.zip(endings).map(|(was, is)| (describe(&was), describe(&is)));
        let differing = log.into_iter().chain(endings.filter(|(was, is)| was != is));
        let differences = differing.map(|(recorded, replayed)| Difference { call: None, recorded, replayed }).collect();
        Ok(Replay { calls, differences })
    }
}
