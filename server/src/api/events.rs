//! Server-sent events. A stream reads the store when its client asks for more, so nothing queues for a slow one.

use std::collections::HashMap;
use std::str::FromStr;
use std::time::Duration;

use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, stream};
use planscript::engine::{self, Cursor, Follower, Update};
use planscript::{CallId, RunError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout_at};

use super::extract::{self, Named, Query};
use crate::app::App;
use crate::live::Watch;
use crate::refusal::{Refusal, Result};

pub(super) const LAST_SEEN: &str = "Last-Event-ID";
pub(super) const CURSOR: &str = "^(0|[0-9]{1,18}-[0-9]{1,18}-[0-9]{1,18})$";

const KEEP_ALIVE: Duration = Duration::from_secs(10);
/// From word of a change to reading the journal. It lets the commit land, and lets many changes share a read.
const SETTLE: Duration = Duration::from_millis(20);
/// With no word, the time between reads doubles up to this, which is how late another process's work is seen.
const LONGEST_NAP: Duration = Duration::from_secs(1);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Range {
    /// The id of the last event that was seen. With `0` or none, the stream starts with the run.
    #[schemars(pattern(CURSOR))]
    after: Option<String>,
    /// `end` ends the stream once the run has ended, and `now` once all that is stored has been sent.
    #[serde(default)]
    until: Until,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Until {
    #[default]
    Never,
    End,
    Now,
}

/// An event of one run. Its `type` is also the event's name.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum News {
    Stored(Update),
    Passing(Passing),
}

/// News that is not stored, and has no id.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Passing {
    /// More of the text that a call streams. The `first` piece holds all of it so far, and replaces any seen before.
    Text { id: String, text: String, first: bool },
    /// All of the object that a call has streamed so far.
    Partial { id: String, value: Value },
    /// The step after a look could not be planned. Resuming the run tries again.
    PlanningFailed { error: RunError },
    /// The run is gone, and the stream ends.
    Deleted,
}

/// One client's place in one run.
struct Reader {
    app: App,
    id: String,
    follower: Follower,
    watch: Watch,
    until: Until,
    is_over: bool,
    moves: u64,
    read_at: Instant,
    nap: Duration,
    /// For each call that streams: its attempt, the bytes of text sent, and the time of the object sent.
    sent: HashMap<CallId, (u64, usize, u64)>,
    stall: Option<RunError>,
}

pub(super) async fn of_run(
    State(app): State<App>,
    Named(id): Named,
    Query(Range { after, until }): Query<Range>,
    headers: HeaderMap,
) -> Result<Response> {
    let seen = last_seen::<Cursor>(&headers, after.as_deref())?;
    let (room, watch) = (app.room_for_stream()?, app.board.watch(&id));
    let follower = app.engine().follow(&id, seen.unwrap_or_default()).await?;
    let (is_over, moves, sent, stall) = Default::default();
    let (read_at, nap) = (Instant::now(), SETTLE);
    let reader = Reader { app: app.clone(), id, follower, watch, until, is_over, moves, read_at, nap, sent, stall };
    let news = stream::unfold(reader, async |mut reader| Some((stream::iter(reader.next().await?), reader)));
    Ok(respond(&app, room, news.flatten()))
}

/// Where a client wants to resume.
pub(super) fn last_seen<T: FromStr>(headers: &HeaderMap, after: Option<&str>) -> Result<Option<T>> {
    let header = extract::header(headers, LAST_SEEN)?;
    let refuse = |field, id| Refusal::bad(format!("`{id:.50}` is not the id of an event of this stream")).at(field);
    let read = |(field, id): (_, &str)| id.parse().map_err(|_| refuse(field, id.to_owned()));
    let after = after.map(|id| read(("after", id))).transpose()?;
    Ok(header.map(|id| read((LAST_SEEN, id))).transpose()?.or(after))
}

pub(super) fn respond(
    app: &App,
    room: OwnedSemaphorePermit,
    events: impl Stream<Item = Event> + Send + 'static,
) -> Response {
    // A first byte, so that clients and proxies do not hold the headers back.
    let events = stream::iter([Event::default().comment("")]).chain(events);
    let events = events.take_until(app.stop.clone().cancelled_owned()).map(move |event| {
        let _held = &room;
        Ok::<_, std::convert::Infallible>(event)
    });
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::new().interval(KEEP_ALIVE))).into_response()
}

/// An event that is named by its `type`, which is its first field.
pub(super) fn event(news: &impl Serialize) -> Event {
    let data = serde_json::to_string(news).unwrap_or_default();
    // Line ends can only be the spacing of JSON that was kept as text.
    Event::default().event(data.split('"').nth(3).unwrap_or_default()).data(data.replace(['\r', '\n'], " "))
}

impl Reader {
    /// The next events. After a fault of the store there are none, and the client resumes.
    async fn next(&mut self) -> Option<Vec<Event>> {
        while !self.is_over {
            let mut events = Vec::new();
            if self.read_at <= Instant::now() {
                events = self.stored().await?;
            }
            events.extend(self.passing().into_iter().map(|news| event(&News::Passing(news))));
            if !events.is_empty() {
                return Some(events);
            }
            if !self.is_over {
                let _ = timeout_at(self.read_at, self.watch.live.changed()).await;
            }
        }
        None
    }

    async fn stored(&mut self) -> Option<Vec<Event>> {
        let updates = match self.follower.next().await {
            Err(engine::Error::UnknownRun(_)) => {
                self.is_over = true;
                return Some(vec![event(&Passing::Deleted)]);
            }
            updates => {
                updates.inspect_err(|error| tracing::warn!(run = self.id, %error, "cannot follow a run")).ok()?
            }
        };
        self.nap = if updates.is_empty() { LONGEST_NAP.min(self.nap * 2) } else { SETTLE };
        if self.follower.has_caught_up() {
            let status = self.follower.status();
            self.is_over = self.until == Until::Now || self.until == Until::End && status.is_finished();
            self.read_at = Instant::now() + self.nap;
        }
        Some(updates.into_iter().map(|(cursor, update)| event(&News::Stored(update)).id(cursor.to_string())).collect())
    }

    fn passing(&mut self) -> Vec<Passing> {
        let (live, mut news) = (self.watch.live.borrow_and_update(), Vec::new());
        if std::mem::replace(&mut self.moves, live.moves) != live.moves {
            (self.read_at, self.nap) = (self.read_at.min(Instant::now() + SETTLE), SETTLE);
        }
        self.sent.retain(|id, (began, ..)| live.streams.get(id).is_some_and(|stream| stream.began == *began));
        for (id, stream) in &live.streams {
            let (_, bytes, partial_at) = self.sent.entry(*id).or_insert((stream.began, 0, 0));
            if let Some(text) = stream.text.get(*bytes..).filter(|text| !text.is_empty()) {
                news.push(Passing::Text { id: id.to_string(), text: text.into(), first: *bytes == 0 });
                *bytes = stream.text.len();
            }
            if let Some((at, value)) = stream.partial.as_ref().filter(|(at, _)| at != partial_at) {
                news.push(Passing::Partial { id: id.to_string(), value: value.clone() });
                *partial_at = *at;
            }
        }
        let stall = self.follower.needs_plan_after().and_then(|plans| self.app.stall(&self.id, plans));
        if stall != self.stall {
            news.extend(stall.clone().map(|error| Passing::PlanningFailed { error }));
            self.stall = stall;
        }
        news
    }
}
