//! One stream of the changes to all runs, whichever process makes them.

use std::collections::HashMap;
use std::time::Duration;

use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use axum::response::sse::Event;
use futures::{StreamExt, stream};
use jiff::Timestamp;
use planscript::Status;
use planscript::engine::{Filter, Summary, shapes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::events::{event, last_seen, respond};
use super::extract::Query;
use crate::app::App;
use crate::refusal::Result;

pub(super) const CURSOR: &str = "^[0-9]{1,18}$";

const INTERVAL: Duration = Duration::from_millis(300);
/// A change bears the time at which it was made, and is committed up to this many milliseconds later.
const OVERLAP: i64 = 2000;
const PAGE: u32 = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Range {
    /// The id of the last event that was seen. Without one, the stream starts now.
    #[schemars(pattern(CURSOR))]
    after: Option<String>,
    /// `now` ends the stream once all that is stored has been sent.
    #[serde(default)]
    until: Until,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Until {
    #[default]
    Never,
    Now,
}

/// A run is new, or its status or what waits in it has changed. Quick changes come as one, and one may come twice.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub(super) enum Change {
    Run {
        run: String,
        #[schemars(schema_with = "shapes::status")]
        status: Status,
        title: String,
        #[schemars(with = "String", extend("format" = "date-time"))]
        updated_at: Timestamp,
    },
}

/// One client's place among the changes. A round reads all since the last, a page at a time.
struct Reader {
    app: App,
    until: Until,
    /// `None` between rounds.
    round: Option<Filter>,
    /// When the last round began.
    began: i64,
    /// What was sent and that the next round will see again.
    sent: HashMap<String, (Timestamp, Status)>,
}

pub(super) async fn of_all(State(app): State<App>, Query(range): Query<Range>, headers: HeaderMap) -> Result<Response> {
    let (seen, began) = (last_seen::<i64>(&headers, range.after.as_deref())?, Timestamp::now().as_millisecond());
    let (room, round) = (app.room_for_stream()?, Some(round_after(seen.unwrap_or(began))));
    let reader = Reader { app: app.clone(), until: range.until, round, began, sent: HashMap::new() };
    let news = stream::unfold(reader, async |mut reader| Some((stream::iter(reader.next().await?), reader)));
    Ok(respond(&app, room, news.flatten()))
}

fn round_after(time: i64) -> Filter {
    Filter { changed_since: Some(time.saturating_sub(OVERLAP)), limit: PAGE, ..Filter::default() }
}

impl Reader {
    async fn next(&mut self) -> Option<Vec<Event>> {
        let filter = match self.round.take() {
            Some(filter) => filter,
            None if self.until == Until::Now => return None,
            None => {
                tokio::time::sleep(INTERVAL).await;
                round_after(std::mem::replace(&mut self.began, Timestamp::now().as_millisecond()))
            }
        };
        let page = self.app.engine().list(&filter).await;
        let page = page.inspect_err(|error| tracing::warn!(%error, "cannot look for changes")).ok()?;
        let mut events = Vec::new();
        for Summary { id, status, title, updated_at, .. } in page.runs {
            if self.sent.insert(id.clone(), (updated_at, status)) != Some((updated_at, status)) {
                events.push(event(&Change::Run { run: id, status, title, updated_at }));
            }
        }
        if page.next.is_some() {
            self.round = Some(Filter { before: page.next, ..filter });
        } else {
            self.sent.retain(|_, (at, _)| at.as_millisecond() >= self.began - OVERLAP);
            // Only the end of a round is a place to resume from.
            let last = events.pop().map(|last| last.id(self.began.to_string()));
            events.extend(last);
        }
        Some(events)
    }
}
