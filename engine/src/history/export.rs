//! A run as one JSON file.

use planscript_tools::Catalog;
use serde::{Deserialize, Serialize};

use crate::engine::run_id;
use crate::record::Record;
use crate::record::journal::{Entry, Line};
use crate::record::ledger::Ledger;
use crate::{Engine, Error, Result, Run, toolbox};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Archive {
    /// The version of the format.
    planscript: u32,
    id: String,
    tools: Catalog,
    journal: Vec<Line>,
    logs: Vec<String>,
}

#[derive(Deserialize)]
struct Version {
    planscript: u32,
}

impl Engine {
    /// All of a run as JSON: its plans, inputs, tool declarations, journal and logs.
    pub async fn export(&self, id: &str) -> Result<String> {
        let record = self.load(id).await?;
        let (tools, journal) = (self.toolbox.bind(&record).await?.catalog.clone(), record.lines(0).await?);
        Ok(serde_json::to_string(&Archive { planscript: VERSION, id: id.into(), tools, journal, logs: record.logs })?)
    }

    /// Stores an exported run, under its own id or another. Its calls keep their keys.
    ///
    /// One that a worker would advance arrives paused, because the original may be going on too.
    pub async fn import(&self, exported: &str, id: Option<String>) -> Result<Run> {
        let refuse = |problem: String| Error::Invalid(format!("this is not an exported run: {problem}"));
        let text = exported.trim_start_matches('\u{feff}');
        let Version { planscript } = serde_json::from_str(text).map_err(|error| refuse(error.to_string()))?;
        if planscript > VERSION {
            return Err(Error::Invalid("a newer release of planscript exported this run; upgrade".into()));
        }
        let Archive { id: old_id, tools, mut journal, logs, .. } =
            serde_json::from_str(text).map_err(|error| refuse(error.to_string()))?;
        if !matches!(journal[..], [(_, Entry::Created(_)), (_, Entry::Plan(_)), ..]) {
            return Err(refuse("its journal does not begin with a plan".into()));
        }
        let mut ledger = Ledger::default();
        for (at, entry) in &journal {
            // An approver is shown the name, and the index is what is called.
            if let Entry::Call { id, call, .. } = entry
                && tools.get(call.tool).is_none_or(|spec| spec.call_name() != *call.name)
            {
                return Err(refuse(format!("call {id} is of {}, which it does not declare", call.name)));
            }
            ledger.apply(*at, entry.clone());
        }
        if ledger.standing().wake_at.is_some() {
            journal.push((ledger.clock, Entry::Paused));
        }
        let (id, catalog) = (run_id(id.or(Some(old_id)))?, toolbox::store(&tools)?);
        self.leave(Record::create(self.store.clone(), id, catalog, journal, logs).await?).await
    }
}
