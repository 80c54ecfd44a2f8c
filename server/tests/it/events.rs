//! Server-sent events.

use std::sync::Arc;

use planscript::tools::Progress;
use planscript::{CallContext, Decision, Options, ToolError, tool_fn};
use reqwest::{Method, Response};
use serde_json::{Value, json};

use crate::postgres::Database;
use crate::support::{LEAD, Site, World};

struct Events(Response, Vec<u8>);

impl Events {
    async fn open(site: &Site, path: &str, last: Option<&str>) -> Self {
        let request = site.request(Method::GET, path).bearer_auth(LEAD).timeout(std::time::Duration::from_secs(60));
        let response = last.into_iter().fold(request, |it, id| it.header("Last-Event-ID", id)).send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self(response, Vec::new())
    }

    /// The id and the data.
    async fn next(&mut self) -> Option<(Option<String>, Value)> {
        loop {
            while let Some(end) = self.1.windows(2).position(|pair| pair == b"\n\n") {
                let block = String::from_utf8(self.1.drain(..end + 2).collect()).unwrap();
                let field = |name| block.lines().find_map(|line| line.strip_prefix(name));
                if let Some(data) = field("data: ") {
                    let data: Value = serde_json::from_str(data).unwrap();
                    assert_eq!(field("event: "), data["type"].as_str());
                    return Some((field("id: ").map(String::from), data));
                }
            }
            self.1.extend(self.0.chunk().await.unwrap()?);
        }
    }

    /// Up to the end, or the first whose `field` has this value.
    async fn up_to(&mut self, field: &str, value: &str) -> Vec<(Option<String>, Value)> {
        let mut all = Vec::new();
        while let Some(event) = self.next().await {
            all.push(event);
            if all[all.len() - 1].1[field] == value {
                break;
            }
        }
        all
    }

    async fn rest(mut self) -> Vec<(Option<String>, Value)> {
        self.up_to("type", "").await
    }
}

const SCRIPT: &str = "console.log('a\\nb'); await bank.double(1); await bank.pay(2); console.log('c'); return 3";

#[tokio::test]
async fn a_stream_resumes_at_any_event_with_nothing_lost_or_doubled() {
    let site = Site::start().await;
    site.run("r", SCRIPT).await;
    let mut before = Events::open(&site, "/api/runs/r/events", None).await;
    let mut seen = before.up_to("status", "waiting").await;
    let site = site.restart().await;
    assert_eq!(before.next().await, None);

    let after = Events::open(&site, "/api/runs/r/events?until=end", seen[seen.len() - 1].0.as_deref()).await;
    site.post("/api/runs/r/approve", json!({ "call": 2, "args": { "amount": 5 } })).await;
    seen.extend(after.rest().await);
    assert_eq!(seen[seen.len() - 1].1["output"], 3);

    let whole = Events::open(&site, "/api/runs/r/events?until=now", None).await.rest().await;
    let parts = |events: &[(_, Value)]| -> (Vec<_>, Vec<_>) {
        events.iter().map(|(_, data)| data.clone()).partition(|data| data["type"] == "log")
    };
    assert_eq!(parts(&seen), parts(&whole));
    assert_eq!(parts(&whole).0, [json!({ "type": "log", "line": "a\nb" }), json!({ "type": "log", "line": "c" })]);
    let last_step = whole.iter().rfind(|(_, data)| data["type"] == "step").unwrap();
    assert_eq!(last_step.1["step"], site.get("/api/runs/r/trace").await.1["steps"][1]);
    for (at, (id, _)) in whole.iter().enumerate() {
        let rest = Events::open(&site, "/api/runs/r/events?until=now", id.as_deref()).await.rest().await;
        assert_eq!(rest, whole[at + 1..]);
    }
}

#[tokio::test]
async fn a_long_journal_is_sent_whole() {
    let world = World::new();
    let runtime = world.runtime().await.tool(tool_fn("note", "An effect", async || Ok::<_, ToolError>(())));
    let site = world.serve(runtime, |server| server).await;
    site.run("r", "for (let i = 0; i < 600; i++) { await note(); console.log(i); }").await;
    let all = Events::open(&site, "/api/runs/r/events?until=end", None).await.rest().await;
    let done = all.iter().filter(|(_, data)| data["step"]["state"] == "done").count();
    let logs = all.iter().filter(|(_, data)| data["type"] == "log").count();
    assert_eq!((done, logs, &all[all.len() - 1].1["status"]), (600, 600, &json!("completed")));
}

#[tokio::test]
async fn the_work_of_another_process_is_seen() {
    let site = Site::start().await;
    site.run("r", SCRIPT).await;
    let mut events = Events::open(&site, "/api/runs/r/events", None).await;
    let last = events.up_to("status", "waiting").await.pop().unwrap().0;
    let other = site.world.runtime().await;
    other.engine().decide_and_advance("r", &Decision::approve(), &Options::new()).await.unwrap();
    assert_eq!(events.up_to("status", "completed").await.pop().unwrap().1["output"], 3);
    other.engine().delete("r").await.unwrap();
    assert_eq!(events.rest().await, [(None, json!({ "type": "deleted" }))]);

    // A new run with the old id starts from its beginning.
    site.run("r", "return 1").await;
    let again = Events::open(&site, "/api/runs/r/events?until=end", last.as_deref()).await.rest().await;
    assert_eq!(again[0].1["plan"]["code"], "return 1");
}

#[tokio::test]
async fn changes_to_all_runs_are_told_also_to_one_who_was_away() {
    let site = Site::start().await;
    let other = site.world.site().await;
    let mut events = Events::open(&site, "/api/events", None).await;
    other.run("r", SCRIPT).await;
    let (id, change) = events.up_to("status", "waiting").await.pop().unwrap();
    assert_eq!(change["run"], "r");
    let world = site.stop().await;
    assert_eq!(events.next().await, None);
    other.post("/api/runs/r/approve?wait=60", json!({ "call": 2 })).await;
    let missed = Events::open(&world.site().await, "/api/events?until=now", id.as_deref()).await.rest().await;
    assert_eq!((missed.len(), &missed[0].1["status"]), (1, &json!("completed")));
}

#[tokio::test]
async fn a_late_reader_gets_the_text_so_far() {
    let world = World::new();
    let gate = world.gate.clone();
    let talk = move |context: CallContext| {
        let gate = Arc::clone(&gate);
        async move {
            for word in ["one ", "two "] {
                context.emit(Progress::Text(word.into()));
                gate.acquire().await.unwrap().forget();
            }
            Ok::<_, ToolError>(())
        }
    };
    let site = world.serve(world.runtime().await.tool(tool_fn("talk", "Talks", talk).read_only()), |it| it).await;
    site.post("/api/runs", json!({ "id": "r", "code": "await talk()" })).await;
    let text = async |events: &mut Events| events.up_to("type", "text").await.pop().unwrap();
    let piece = |text, first| (None, json!({ "type": "text", "id": "1", "text": text, "first": first }));
    let mut early = Events::open(&site, "/api/runs/r/events", None).await;
    assert_eq!(text(&mut early).await, piece("one ", true));
    world.gate.add_permits(1);
    assert_eq!(text(&mut early).await, piece("two ", false));
    assert_eq!(text(&mut Events::open(&site, "/api/runs/r/events", None).await).await, piece("one two ", true));
}

#[tokio::test]
async fn servers_on_postgres_hear_each_other() {
    let Some(database) = Database::new().await else { return };
    let mut world = World::new();
    world.database = database.url.clone().into();
    let gate = world.gate.clone();
    let talk = move |context: CallContext| {
        let gate = Arc::clone(&gate);
        async move {
            while gate.available_permits() == 0 {
                context.emit(Progress::Text("word ".into()));
                tokio::time::sleep(std::time::Duration::from_millis(20)).await;
            }
            Ok::<_, ToolError>(())
        }
    };
    let talk = tool_fn("talk", "Talks", talk).read_only();
    let first = world.serve(world.runtime().await.tool(talk.clone()), |it| it).await;
    let second = world.serve(world.runtime().await.tool(talk), |it| it).await;

    first.post("/api/runs", json!({ "id": "r", "code": "await talk(); return await bank.pay(7)" })).await;
    let mut far = Events::open(&second, "/api/runs/r/events", None).await;
    let heard = far.up_to("type", "text").await.pop().unwrap().1;
    assert!(heard["text"].as_str().unwrap().starts_with("word "), "{heard}");
    world.gate.add_permits(1);
    far.up_to("status", "waiting").await;

    let mut near = Events::open(&first, "/api/runs/r/events", None).await;
    second.post("/api/runs/r/approve", json!({ "call": 2 })).await;
    assert_eq!(near.up_to("status", "completed").await.pop().unwrap().1["output"], 7);
    assert_eq!(world.paid(), [7]);
    tokio::join!(first.stop(), second.stop());
}
