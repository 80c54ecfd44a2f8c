//! Looking at runs, and removing them.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use jiff::Timestamp;
use planscript::engine::{Filter, Inbox, Page, ShownVariable, Step, UnusedRead, shapes};
use planscript::workflows::access_of;
use planscript::{CallId, Run, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::extract::{Named, Patience, Query, plain, within};
use crate::app::App;
use crate::folder::Folder;
use crate::refusal::{Refusal, Result};

const MAX_RUNS: u32 = 200;
const MAX_STEPS: usize = 10_000;
/// Variables are found by running the script up to its next call, which an endless loop never comes to.
const REPLAY_TIME: Duration = Duration::from_secs(5);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "shapes::status")]
    status: Option<Status>,
    /// Text that the id or the title contains.
    q: Option<String>,
    /// The `next` of the page before.
    before: Option<i64>,
    /// The default is 50.
    #[schemars(range(min = 1, max = MAX_RUNS))]
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Older {
    /// The `next` of the page before.
    before: Option<i64>,
    /// Runs, each with all its calls that wait. The default is 50.
    #[schemars(range(min = 1, max = MAX_RUNS))]
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StepsAfter {
    /// The `next` of the page before.
    after: Option<CallId>,
    /// The default is 1,000.
    #[schemars(range(min = 1, max = MAX_STEPS))]
    limit: Option<usize>,
}

/// Part of a run's trace.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Steps {
    /// In the order in which the script made them.
    steps: Vec<Step>,
    /// On the first page only.
    unused_reads: Vec<UnusedRead>,
    /// If there are more, the `after` that gives them.
    next: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Variables {
    variables: Vec<ShownVariable>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Sources {
    sources: Vec<Source>,
}

/// A plan's script, or one of the files of its workflow.
#[derive(Serialize, JsonSchema)]
struct Source {
    /// An index into the run's `plans`.
    plan: usize,
    /// As in a step or a waiting call: `null` for the script, or the workflow's own file.
    file: Option<String>,
    name: String,
    /// `null` if the file is gone, is not served, or declares servers, whose settings may hold keys.
    text: Option<String>,
    /// The file was saved after the run began, so its lines may have moved.
    changed: bool,
}

pub(super) async fn list(app: State<App>, Query(search): Query<Search>) -> Result<Json<Page>> {
    let Search { status, q, before, limit } = search;
    plain("`q`", q.as_deref().unwrap_or_default())?;
    let (text, limit) = (q.map(|text| text.trim().into()), page_size(limit)?);
    Ok(Json(app.engine().list(&Filter { status, text, before, limit, ..Filter::default() }).await?))
}

pub(super) async fn inbox(app: State<App>, Query(Older { before, limit }): Query<Older>) -> Result<Json<Inbox>> {
    Ok(Json(app.engine().inbox(before, page_size(limit)?).await?))
}

pub(super) async fn show(app: State<App>, Named(id): Named, Patience(patience): Patience) -> Result<Json<Run>> {
    app.settled(&id, patience).await.map(Json)
}

pub(super) async fn trace(app: State<App>, Named(id): Named, Query(page): Query<StepsAfter>) -> Result<Json<Steps>> {
    let limit = within("limit", page.limit.unwrap_or(1000), 1, MAX_STEPS)?;
    let trace = app.engine().trace(&id).await?;
    let mut rest = trace.steps.into_iter().filter(|step| page.after.is_none_or(|after| step.id > after));
    let steps: Vec<_> = rest.by_ref().take(limit).collect();
    let next = rest.next().and(steps.last()).map(|last| last.id.to_string());
    Ok(Json(Steps { steps, unused_reads: if page.after.is_none() { trace.unused_reads } else { Vec::new() }, next }))
}

pub(super) async fn variables(app: State<App>, Named(id): Named) -> Result<Json<Variables>> {
    let busy = |_| Refusal::conflict("Busy", format!("the variables of run `{id}` take too long to work out"));
    let variables = tokio::time::timeout(REPLAY_TIME, app.engine().variables(&id)).await.map_err(busy)??;
    Ok(Json(Variables { variables: variables.iter().map(Into::into).collect() }))
}

pub(super) async fn sources(app: State<App>, Named(id): Named) -> Result<Json<Sources>> {
    let run = app.show(&id).await?;
    app.blocking(move |app| Ok(Json(Sources { sources: sources_of(&app.folder, &run) }))).await
}

pub(super) async fn delete(app: State<App>, Named(id): Named) -> Result<StatusCode> {
    let status = app.show(&id).await?.status;
    if !status.is_finished() {
        return Err(Refusal::conflict("NotFinished", format!("run `{id}` is {status}; cancel it first")));
    }
    app.engine().delete(&id).await?;
    app.board.rest(&id);
    Ok(StatusCode::NO_CONTENT)
}

fn page_size(limit: Option<u32>) -> Result<u32> {
    within("limit", limit.unwrap_or(Filter::default().limit), 1, MAX_RUNS)
}

/// A workflow's files are not stored with its run, since they may hold keys.
fn sources_of(folder: &Folder, run: &Run) -> Vec<Source> {
    let mut sources = Vec::new();
    for (index, plan) in run.plans.iter().enumerate() {
        let (Some(map), Some(access)) = (&plan.source_map, access_of(plan)) else {
            let (name, text) = (plan.name.clone(), Some(plan.code.clone()));
            sources.push(Source { plan: index, file: None, name, text, changed: false });
            continue;
        };
        sources.extend(map.files().iter().enumerate().map(|(at, name)| {
            let path = access.working_folder.join(name);
            let text = folder.source(&path);
            let saved = text.as_ref().and_then(|_| Timestamp::try_from(path.metadata().ok()?.modified().ok()?).ok());
            let changed = saved.is_some_and(|saved| saved.as_millisecond() > run.created_at.as_millisecond());
            Source { plan: index, file: (at > 0).then(|| name.clone()), name: name.clone(), text, changed }
        }));
    }
    sources
}
