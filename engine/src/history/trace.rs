//! Every call of a run, with what became of it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use planscript_interpreter::{CallId, Position, Rejection};
use planscript_models::Usage;
use schemars::JsonSchema;
use serde::Serialize;

use crate::document::{as_text, parts, timestamp};
use crate::record::journal::{Entry, Ruled, Ruling};
use crate::record::stages::Stages;
use crate::{Engine, Json, Place, Plan, Result, WaitKind, is_default};

/// A run's history.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Trace {
    /// In the order in which the script made them.
    pub steps: Vec<Step>,
    pub unused_reads: Vec<UnusedRead>,
}

/// A call or a timer.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Step {
    #[serde(with = "as_text")]
    #[schemars(with = "String")]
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
    #[schemars(schema_with = "crate::shapes::maybe_rejection")]
    pub error: Option<Rejection>,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub made_at: Timestamp,
    /// When the tool began the work that gave its result. For an early read that is before the script made it.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub started_at: Option<Timestamp>,
    /// When the script was given its result.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub ended_at: Option<Timestamp>,
    /// How long the tool worked on it.
    pub millis: u64,
    /// It was started before the script came to it.
    pub early: bool,
    pub decisions: Vec<Decided>,
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(schema_with = "crate::shapes::usage")]
    pub usage: Usage,
}

/// How far a step got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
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
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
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
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub at: Timestamp,
}

/// A read that was started early, and that the script never came to.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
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
            page.lines.into_iter().for_each(|(at, entry)| _ = tracer.read(at, entry));
        }
        Ok(Trace { steps: tracer.steps.into_values().collect(), unused_reads: tracer.unused })
    }
}

#[derive(Default)]
pub(super) struct Tracer {
    steps: BTreeMap<CallId, Step>,
    unused: Vec<UnusedRead>,
    changed: BTreeSet<CallId>,
    /// By early reads that no call has used yet.
    spent: HashMap<u64, Usage>,
    /// The call that used each early read.
    early: HashMap<u64, CallId>,
    plans: Vec<Plan>,
    stages: Stages,
}

impl Tracer {
    pub fn read(&mut self, now: i64, entry: Entry) -> Option<()> {
        let at = timestamp(now);
        match entry {
            Entry::Created(origin) => self.stages.files = origin.files,
            Entry::Plan(plan) => self.plans.push(*plan),
            Entry::Call { id, call, .. } => {
                let step = Step::new(id, call.position, self.stages.see(&call, &self.plans), at);
                self.steps.insert(id, Step { tool: Some(call.name.to_string()), args: Json::new(&call.args), ..step });
                self.changed.insert(id);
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
            Entry::Reply { id, reply, millis, early, held } => {
                self.early.extend(early.map(|ticket| (ticket, id)));
                let spent = early.and_then(|ticket| self.spent.remove(&ticket)).unwrap_or_default();
                let step = self.enter(id, if reply.is_ok() { StepState::Done } else { StepState::Failed })?;
                (step.ended_at, step.millis, step.early) = (Some(at), millis, early.is_some());
                step.started_at = Some(timestamp(now.saturating_sub_unsigned(millis.saturating_add(held))));
                step.usage += spent;
                match reply {
                    Ok(data) => step.result = Json::new(&data.json),
                    Err(error) => step.error = Some(error),
                }
            }
            Entry::Spent { ticket, usage } => match self.steps.get_mut(self.early.get(&ticket).unwrap_or(&ticket)) {
                Some(step) => step.usage += usage,
                None => *self.spent.entry(ticket).or_default() += usage,
            },
            Entry::Unused(reads) => self.unused.extend(reads.into_iter().map(|read| UnusedRead {
                tool: read.call.name.to_string(),
                args: Json::new(&read.call.args),
                line: parts(self.stages.locate(read.call.position, &self.plans)).1,
            })),
            Entry::Forked { .. } => {
                let is_open = |step: &&mut Step| matches!(step.state, StepState::Waiting | StepState::Sent);
                for step in self.steps.values_mut().filter(|step| step.tool.is_some()).filter(is_open) {
                    (step.state, step.waits_for) = (StepState::Pending, None);
                    self.changed.insert(step.id);
                }
            }
            _ => {}
        }
        Some(())
    }

    /// The steps that have changed since the last time. Those that have ended are forgotten.
    pub fn take_changed(&mut self) -> Vec<Step> {
        self.unused.clear();
        self.early.clear();
        let take = |id| match self.steps.get(&id)? {
            Step { state: StepState::Done | StepState::Failed | StepState::Dropped, .. } => self.steps.remove(&id),
            open => Some(open.clone()),
        };
        std::mem::take(&mut self.changed).into_iter().filter_map(take).collect()
    }

    fn enter(&mut self, id: CallId, state: StepState) -> Option<&mut Step> {
        let step = self.steps.get_mut(&id)?;
        self.changed.insert(id);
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
            started_at: None,
            ended_at: None,
            millis: 0,
            early: false,
            decisions: Vec::new(),
            usage: Usage::default(),
        }
    }
}
