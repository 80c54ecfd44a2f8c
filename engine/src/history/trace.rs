//! Every call of a run, with what became of it.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use planscript_interpreter::{CallId, Position, Rejection};
use planscript_models::Usage;
use serde::Serialize;

use crate::document::{as_text, parts, timestamp};
use crate::record::journal::{Entry, Ruled, Ruling};
use crate::record::stages::Stages;
use crate::{Engine, Json, Place, Plan, Result, WaitKind, is_default};

/// A run's history.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Trace {
    /// In the order in which the script made them.
    pub steps: Vec<Step>,
    pub unused_reads: Vec<UnusedRead>,
}

/// A call or a timer.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Step {
    #[serde(with = "as_text")]
    pub id: CallId,
    /// `None` for a timer.
    pub tool: Option<String>,
    /// An index into [`Run::plans`](crate::Run::plans). `None` inside a component's file.
    pub plan: Option<usize>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    /// If the line is in another file than the workflow's own.
    #[serde(skip_serializing_if = "is_default")]
    pub file: Option<String>,
    /// As the script gave them. A decision may have replaced them.
    pub args: Json,
    pub state: StepState,
    /// What it waits for now.
    #[serde(skip_serializing_if = "is_default")]
    pub waits_for: Option<WaitKind>,
    pub result: Json,
    pub error: Option<Rejection>,
    pub made_at: Timestamp,
    /// When the script was given its result.
    pub ended_at: Option<Timestamp>,
    /// How long the tool worked on it.
    pub millis: u64,
    /// It was started before the script came to it.
    pub early: bool,
    pub decisions: Vec<Decided>,
    #[serde(skip_serializing_if = "is_default")]
    pub usage: Usage,
}

/// How far a step got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    /// It is queued, or is a read in flight.
    Pending,
    Waiting,
    /// It is an effect that was sent and has no outcome yet.
    Sent,
    Done,
    Failed,
    /// The script ended or cleared it first.
    Dropped,
}

/// A decision on a step.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Decided {
    /// `approved`, `denied` or `answered`.
    pub verdict: &'static str,
    /// What the call waited for.
    pub on: Option<WaitKind>,
    /// The arguments that were sent instead.
    pub args: Option<Json>,
    pub by: Option<String>,
    pub reason: Option<String>,
    pub at: Timestamp,
}

/// A read that was started early, and that the script never came to.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct UnusedRead {
    pub tool: String,
    pub args: Json,
    pub line: Option<u32>,
}

impl Engine {
    /// Each call of a run with its line, arguments, result, time and decisions. It needs no tools.
    pub async fn trace(&self, id: &str) -> Result<Trace> {
        let mut tracer = Tracer::default();
        let mut pages = self.load(id).await?.pages(0);
        while let Some(page) = pages.next().await? {
            page.lines.into_iter().for_each(|(at, entry)| _ = tracer.read(timestamp(at), entry));
        }
        for (ticket, usage) in tracer.spent {
            let id = tracer.early.get(&ticket).unwrap_or(&ticket);
            tracer.steps.entry(*id).and_modify(|step| step.usage += usage);
        }
        Ok(Trace { steps: tracer.steps.into_values().collect(), unused_reads: tracer.unused })
    }
}

#[derive(Default)]
struct Tracer {
    steps: BTreeMap<CallId, Step>,
    unused: Vec<UnusedRead>,
    spent: Vec<(u64, Usage)>,
    /// The call that used each early read.
    early: HashMap<u64, CallId>,
    plans: Vec<Plan>,
    stages: Stages,
}

impl Tracer {
    fn read(&mut self, at: Timestamp, entry: Entry) -> Option<()> {
        match entry {
            Entry::Created(origin) => self.stages.files = origin.files,
            Entry::Plan(plan) => self.plans.push(*plan),
            Entry::Call { id, call, .. } => {
                let step = Step::new(id, call.position, self.stages.see(&call, &self.plans), at);
                self.steps.insert(id, Step { tool: Some(call.name.to_string()), args: Json::new(&call.args), ..step });
            }
            Entry::Timer { id, position, .. } => {
                self.steps.insert(id, Step::new(id, position, self.stages.locate(position, &self.plans), at));
                self.enter(id, StepState::Waiting)?.waits_for = Some(WaitKind::Timer);
            }
            Entry::Wait { id, wait } => self.enter(id, StepState::Waiting)?.waits_for = Some(wait.kind()),
            Entry::Decided(ruling) => {
                let Ruling { id, outcome, by, reason, .. } = *ruling;
                let (verdict, args) = match outcome {
                    Ruled::Send(args) => ("approved", args.as_deref().map(Json::new)),
                    Ruled::Reply(reply) => (if reply.is_ok() { "answered" } else { "denied" }, None),
                };
                let on = self.steps.get(&id)?.waits_for;
                self.enter(id, StepState::Pending)?.decisions.push(Decided { verdict, on, args, by, reason, at });
            }
            Entry::Woken { id, .. } => _ = self.enter(id, StepState::Pending),
            Entry::Sent { id, .. } => _ = self.enter(id, StepState::Sent),
            Entry::Dropped { id } => _ = self.enter(id, StepState::Dropped),
            Entry::Reply { id, reply, millis, early } => {
                self.early.extend(early.map(|ticket| (ticket, id)));
                let step = self.enter(id, if reply.is_ok() { StepState::Done } else { StepState::Failed })?;
                (step.ended_at, step.millis, step.early) = (Some(at), millis, early.is_some());
                match reply {
                    Ok(data) => step.result = Json::new(&data.json),
                    Err(error) => step.error = Some(error),
                }
            }
            Entry::Spent { ticket, usage } => self.spent.push((ticket, usage)),
            Entry::Unused(reads) => self.unused.extend(reads.into_iter().map(|read| UnusedRead {
                tool: read.call.name.to_string(),
                args: Json::new(&read.call.args),
                line: parts(self.stages.locate(read.call.position, &self.plans)).1,
            })),
            Entry::Forked { .. } => {
                let is_open = |step: &&mut Step| matches!(step.state, StepState::Waiting | StepState::Sent);
                for step in self.steps.values_mut().filter(|step| step.tool.is_some()).filter(is_open) {
                    (step.state, step.waits_for) = (StepState::Pending, None);
                }
            }
            _ => {}
        }
        Some(())
    }

    fn enter(&mut self, id: CallId, state: StepState) -> Option<&mut Step> {
        let step = self.steps.get_mut(&id)?;
        (step.state, step.waits_for) = (state, None);
        Some(step)
    }
}

impl Step {
    fn new(id: CallId, position: Option<Position>, place: Option<Place>, made_at: Timestamp) -> Self {
        let (file, line, column) = parts(place);
        Self {
            id,
            tool: None,
            plan: position.filter(|position| position.nested_file().is_none()).map(|position| position.unit),
            line,
            column,
            file,
            args: Json::default(),
            state: StepState::Pending,
            waits_for: None,
            result: Json::default(),
            error: None,
            made_at,
            ended_at: None,
            millis: 0,
            early: false,
            decisions: Vec::new(),
            usage: Usage::default(),
        }
    }
}
