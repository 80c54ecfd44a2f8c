//! The calls that wait for a person, across all runs.

use schemars::JsonSchema;
use serde::Serialize;

use crate::record::Record;
use crate::{Engine, Error, Filter, Json, Result, WaitKind, Waiting};

/// What waits in some runs, the newest run first.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Inbox {
    pub items: Vec<InboxItem>,
    /// If there are more, the `before` that gives them.
    pub next: Option<i64>,
    /// How many calls wait, on all pages.
    pub total: u64,
}

/// An approval, a question or a call in doubt, with what a person needs to decide it.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct InboxItem {
    pub run: String,
    pub title: String,
    /// Of the plan that runs.
    pub task: Option<String>,
    pub explanation: Option<String>,
    pub waiting: Waiting,
    /// Of the tool.
    pub description: Option<String>,
    /// Of the tool's result, which an answer must fit.
    #[schemars(with = "Json")]
    pub output_schema: Option<planscript_tools::Schema>,
}

impl Engine {
    /// What waits for a person in up to `runs` runs that are older than `before`.
    pub async fn inbox(&self, before: Option<i64>, runs: u32) -> Result<Inbox> {
        let page = self.list(&Filter { asking: true, before, limit: runs, ..Filter::default() }).await?;
        let mut items = Vec::new();
        for run in page.runs {
            match async { self.asked_in(&self.load(&run.id).await?).await }.await {
                Ok(asked) => items.extend(asked),
                Err(Error::UnknownRun(_)) => {}
                // One run must not hide all the others.
                Err(error @ Error::Damaged { .. }) => tracing::warn!(%error, "a run is left out of the inbox"),
                Err(error) => return Err(error),
            }
        }
        Ok(Inbox { items, next: page.next, total: self.asks().await? })
    }

    async fn asked_in(&self, record: &Record) -> Result<Vec<InboxItem>> {
        let (tools, Record { head, ledger, .. }) = (self.toolbox.bind(record).await?, record);
        let plan = ledger.plans.last();
        let items = ledger.open.iter().filter(|_| !ledger.status().is_finished()).filter_map(|(id, open)| {
            let waiting = Waiting::of(*id, open).filter(|it| !matches!(it.kind, WaitKind::Timer | WaitKind::Event))?;
            let spec = tools.catalog.get(open.call.as_ref()?.tool);
            Some(InboxItem {
                run: head.id.clone(),
                title: head.title.clone(),
                task: plan.and_then(|plan| plan.task.clone()),
                explanation: plan.and_then(|plan| plan.explanation.clone()),
                waiting,
                description: spec.map(|spec| spec.description.clone()).filter(|text| !text.is_empty()),
                output_schema: spec.and_then(|spec| spec.output.clone()),
            })
        });
        Ok(items.collect())
    }
}
