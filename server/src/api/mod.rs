//! The HTTP API. This file is its table of contents.

mod changes;
mod decide;
mod events;
mod extract;
mod offer;
mod openapi;
mod runs;
pub(crate) mod start;

use axum::Router;
use axum::http::Method;
use planscript::Run;
use planscript::engine::{Inbox, Page};

use self::extract::Wait;
use self::openapi::{Access, Api, Operation};
use crate::Scope::{self, Approve, Delete, Read, Send};
use crate::app::App;

pub(crate) struct Routes {
    pub open: Router<App>,
    /// These need a token.
    pub guarded: Router<App>,
}

#[rustfmt::skip]
pub(crate) fn routes(app: &App) -> Routes {
    let get = |path, id, summary| Operation::new(Method::GET, path, id, Access::Scope(Read), summary);
    let post = |path, id, scope, summary| Operation::new(Method::POST, path, id, Access::Scope(scope), summary);
    let change = |path, id, scope, summary| post(path, id, scope, summary).query::<Wait>().refuses([409]);
    let act = |path, id, scope, summary| change(path, id, scope, summary).gives::<Run>(200);
    let plan = |path, id, summary| {
        let key = "A repeat with the same key and body gives the same run. Each token's name has its own keys.";
        act(path, id, Scope::Run, summary).header(start::KEY, key, "^[ -~]{1,255}$").gives::<Run>(201)
            .refuses([404, 424])
    };
    let mut api = Api::new(app);

    api.add(start::create, plan("/api/runs", "createRun", "Start a task, a script or a workflow")
        .body::<start::Start>());
    api.add(start::follow_up, plan("/api/runs/{id}/follow-ups", "followUp", "Add a step to a run that has ended")
        .body::<start::FollowUp>());
    api.add(start::fork, change("/api/runs/{id}/fork", "forkRun", Scope::Run, "Start a new run from a step of this one")
        .body::<start::Fork>().gives::<Run>(201));

    api.add(runs::inbox, get("/api/inbox", "getInbox", "List the calls that wait for a person")
        .query::<runs::Older>().gives::<Inbox>(200));
    api.add(runs::list, get("/api/runs", "listRuns", "List runs, newest first")
        .query::<runs::Search>().gives::<Page>(200));
    api.add(runs::show, get("/api/runs/{id}", "getRun", "Show a run")
        .query::<Wait>().gives::<Run>(200));
    api.add(runs::trace, get("/api/runs/{id}/trace", "getTrace", "Show each call of a run")
        .query::<runs::StepsAfter>().gives::<runs::Steps>(200));
    api.add(runs::variables, get("/api/runs/{id}/variables", "getVariables", "Show a run's top-level variables")
        .gives::<runs::Variables>(200).refuses([409]));
    api.add(runs::sources, get("/api/runs/{id}/sources", "getSources", "Show the texts that a run's lines are in")
        .gives::<runs::Sources>(200));
    api.add(events::of_run, get("/api/runs/{id}/events", "followRun", "Follow a run")
        .query::<events::Range>().header(events::LAST_SEEN, "Overrules `after`.", events::CURSOR)
        .streams::<events::News>());
    api.add(changes::of_all, get("/api/events", "followRuns", "Follow the changes to all runs")
        .query::<changes::Range>().header(events::LAST_SEEN, "Overrules `after`.", changes::CURSOR)
        .streams::<changes::Change>());

    api.add(decide::approve, act("/api/runs/{id}/approve", "approve", Approve, "Send a waiting call")
        .body::<decide::Approve>());
    api.add(decide::deny, act("/api/runs/{id}/deny", "deny", Approve, "Make a waiting call throw")
        .body::<decide::Deny>());
    api.add(decide::answer, act("/api/runs/{id}/answer", "answer", Approve, "Give a waiting call its result")
        .body::<decide::Answer>());
    api.add(decide::send, post("/api/runs/{id}/events", "sendEvent", Send, "Send a run an event")
        .body::<decide::Event>().gives_nothing().refuses([409]));
    api.add(decide::pause, act("/api/runs/{id}/pause", "pauseRun", Scope::Run, "Stop a run until it is resumed"));
    api.add(decide::resume, act("/api/runs/{id}/resume", "resumeRun", Scope::Run, "Let a paused run go on"));
    api.add(decide::cancel, act("/api/runs/{id}/cancel", "cancelRun", Scope::Run, "End a run for good")
        .body::<decide::Cancel>());
    api.add(runs::delete,
        Operation::new(Method::DELETE, "/api/runs/{id}", "deleteRun", Access::Scope(Delete), "Remove an ended run")
        .gives_nothing().refuses([409]));

    api.add(offer::workflows, get("/api/workflows", "listWorkflows", "List the served folder's workflows")
        .gives::<offer::Workflows>(200).refuses([422]));
    api.add(offer::workflow, get("/api/workflows/{file}", "getWorkflow", "Show a workflow, by its file or name")
        .gives::<offer::Workflow>(200).refuses([422]));
    api.add(offer::tools, get("/api/tools", "listTools", "List the tools")
        .gives::<offer::Tools>(200));
    api.add(offer::check, post("/api/check", "checkScript", Scope::Run, "Find a script's problems without running it")
        .body::<offer::Check>().gives::<offer::Checked>(200));
    api.add(offer::me, Operation::new(Method::GET, "/api/me", "getMe", Access::AnyToken, "Show this token and server")
        .gives::<offer::Me>(200));
    api.add(offer::health, Operation::new(Method::GET, "/health", "getHealth", Access::Anyone, "Check the database")
        .gives::<offer::Health>(200));
    api.finish()
}
