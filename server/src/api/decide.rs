//! What reaches a run from outside: decisions, events, pausing and cancelling. The worker acts on them.

use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use jiff::Timestamp;
use planscript::engine::{self, Json, Verdict};
use planscript::{Decision, Run, WaitKind};
use schemars::JsonSchema;
use serde::Deserialize;

use super::extract::{Body, Call, Named, Patience};
use crate::app::App;
use crate::guard::Caller;
use crate::refusal::{Refusal, Result};

type Shown = Result<axum::Json<Run>>;

/// The body of a decision. Flattening a shared part would lose the exact text of its JSON values.
macro_rules! decision {
    ($name:ident { $($own:tt)* }) => {
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $name {
            /// The `id` of one of the run's `waiting` calls.
            call: Call,
            /// As it was shown. If the call now waits for something else, the decision is refused.
            kind: Option<WaitKind>,
            /// As it was shown. If the call has waited anew since, the decision is refused. A call in doubt needs it.
            #[schemars(with = "Option<String>", extend("format" = "date-time"))]
            since: Option<Timestamp>,
            /// For the record. A denied call's error carries it.
            reason: Option<String>,
            $($own)*
        }

        impl $name {
            fn about(&self) -> About {
                About { call: self.call, kind: self.kind, since: self.since, reason: self.reason.clone() }
            }
        }
    };
}

decision!(Approve {
    /// Sent in place of the call's own arguments.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    args: Option<Json>,
});
decision!(Deny {});
decision!(Answer {
    /// The answer to a question, or the result of a call, which is then not sent.
    value: Json,
});

struct About {
    call: Call,
    kind: Option<WaitKind>,
    since: Option<Timestamp>,
    reason: Option<String>,
}

/// It is kept until the script waits for its name.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Event {
    #[schemars(length(min = 1))]
    name: String,
    #[serde(default)]
    payload: Json,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Cancel {
    /// For the record.
    reason: Option<String>,
}

pub(super) async fn approve(app: State<App>, by: Caller, id: Named, wait: Patience, Body(it): Body<Approve>) -> Shown {
    let verdict = Verdict::Approve { args: it.args.as_ref().map(Json::to_string) };
    decide(&app, by, &id.0, it.about(), verdict, wait.0).await
}

pub(super) async fn deny(app: State<App>, by: Caller, id: Named, wait: Patience, Body(it): Body<Deny>) -> Shown {
    decide(&app, by, &id.0, it.about(), Verdict::Deny, wait.0).await
}

pub(super) async fn answer(app: State<App>, by: Caller, id: Named, wait: Patience, Body(it): Body<Answer>) -> Shown {
    decide(&app, by, &id.0, it.about(), Verdict::Answer(it.value.to_string()), wait.0).await
}

pub(super) async fn send(app: State<App>, Named(id): Named, Body(event): Body<Event>) -> Result<StatusCode> {
    app.engine().send_event(&id, &event.name, event.payload.as_str()).await?;
    app.board.rest(&id);
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn pause(app: State<App>, Named(id): Named, wait: Patience) -> Shown {
    let run = app.engine().pause(&id).await?;
    if run.needs_plan && app.stall(&id, run.plans.len()).is_none() {
        // The next plan would start regardless.
        let problem = format!("the next step of run `{id}` is being planned; pause it once that runs, or cancel it");
        return Err(Refusal::conflict("Busy", problem));
    }
    changed(&app, run, wait.0).await
}

pub(super) async fn resume(app: State<App>, Named(id): Named, wait: Patience) -> Shown {
    let run = app.engine().resume(&id).await?;
    if run.needs_plan {
        app.plan_on(&id);
    }
    changed(&app, run, wait.0).await
}

pub(super) async fn cancel(app: State<App>, by: Caller, id: Named, wait: Patience, Body(it): Body<Cancel>) -> Shown {
    let run = app.engine().cancel(&id.0, Some(&by.name), it.reason.as_deref()).await?;
    app.transcribe(&run).await;
    changed(&app, run, wait.0).await
}

async fn decide(app: &App, by: Caller, id: &str, about: About, verdict: Verdict, patience: Duration) -> Shown {
    let (run, About { call: Call(call), kind, since, reason }) = (app.show(id).await?, about);
    let shown = run.waiting.iter().find(|it| {
        it.id == call && kind.is_none_or(|kind| kind == it.kind) && since.is_none_or(|since| since == it.since)
    });
    let shown = shown.ok_or_else(|| engine::Error::NotWaiting { run: id.into(), call: Some(call) })?;
    if shown.kind == WaitKind::InDoubt && since.is_none() {
        // Or else a repeat of the approval that sent the call would send it again.
        let problem =
            format!("call {call} of run `{id}` is in doubt: it may have happened. To settle it, give `since`");
        return Err(Refusal::conflict("NotWaiting", problem).at("since"));
    }
    let field = match &verdict {
        Verdict::Answer(value) => {
            app.folder.check_answer(&run, value).map_err(|refusal| refusal.at("value"))?;
            "value"
        }
        _ => "args",
    };
    let decision = Decision { reason, ..Decision::from(verdict).on(shown).by(by.name) };
    let run = app.engine().decide(id, &decision).await.map_err(|error| match error {
        engine::Error::Invalid(_) => Refusal::from(error).at(field),
        _ => error.into(),
    })?;
    changed(app, run, patience).await
}

async fn changed(app: &App, run: Run, patience: Duration) -> Shown {
    app.board.rest(&run.id);
    Ok(axum::Json(if patience.is_zero() { run } else { app.settled(&run.id, patience).await? }))
}
