//! Asks a model for a plan until one passes the checker.

use std::fmt;

use indexmap::IndexSet;
use jiff::civil::Date;
use planscript_interpreter::Unit;
use planscript_models::{Delta, FinishReason, Message, Model, ModelError, Request, Sampling, Usage};
use planscript_syntax::Diagnostic;
use planscript_tools::Type;
use serde::{Deserialize, Serialize};

use crate::check::{Effect, Environment, Report, check, listed};
use crate::history::{History, clip};
use crate::prompt::{self, Prompt};
use crate::reply::{self, Ending, Reply, Unusable};
use crate::selection::{Index, Selection, visible};

/// How a [`Planner`] works.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How often a reply that cannot be used goes back to the model.
    pub max_repairs: usize,
    /// How often the model may ask for more tools.
    pub max_tool_searches: usize,
    /// For the rules, declarations, earlier steps and task together, at three bytes a token.
    pub prompt_tokens: usize,
    /// Whether a follow-up's prompt may hold the values of variables, arguments of effects and texts of errors.
    pub share_values: bool,
    pub sampling: Sampling,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_repairs: 3,
            max_tool_searches: 3,
            prompt_tokens: 24_000,
            share_values: false,
            sampling: Sampling::default(),
        }
    }
}

/// What to plan.
#[derive(Clone, Debug)]
pub struct Task {
    pub text: String,
    /// The tools, the inputs and the output's type. No type counts as [`Type::Unknown`].
    pub environment: Environment,
    pub today: Date,
    pub time_zone: String,
    /// For a follow-up.
    pub history: Option<History>,
}

impl Task {
    /// A first step, in UTC.
    pub fn new(text: impl Into<String>, environment: Environment, today: Date) -> Self {
        Self { text: text.into(), environment, today, time_zone: "UTC".into(), history: None }
    }

    /// Makes it a follow-up.
    pub fn after(self, history: History) -> Self {
        Self { history: Some(history), ..self }
    }
}

/// A script that has passed the checker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// The model's plan in plain language.
    pub explanation: String,
    /// JavaScript or TypeScript, to be read as JavaScript first.
    pub code: String,
    /// The script only looks, and has no output. Once it completes, plan the same task again as a follow-up.
    pub continues: bool,
    pub effects: Vec<Effect>,
    /// For the user: the checker's warnings, tools left out, a server that dropped part of the prompt.
    pub warnings: Vec<String>,
    pub usage: Usage,
    pub requests: usize,
    /// How many replies were sent back.
    pub repairs: usize,
}

/// What happens while a plan is made.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A piece of a reply.
    Text(&'a str),
    /// A piece of the thinking that the provider sends apart.
    Reasoning(&'a str),
    /// The reply so far will not be used, for this reason, and another follows.
    AskingAgain(&'a str),
}

/// No plan could be had.
#[derive(Clone, Debug, PartialEq)]
pub struct PlanError {
    pub cause: PlanFailure,
    pub warnings: Vec<String>,
    pub usage: Usage,
    pub requests: usize,
}

/// Why no plan could be had.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanFailure {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(
        "the task and its inputs need about {needed} tokens before any tool is declared, and the budget is {budget}: raise `prompt_tokens`"
    )]
    PromptTooLarge { needed: usize, budget: usize },
    /// The last reply held no script, for this reason.
    #[error("the model gave no script that can be used. {0}")]
    NoScript(String),
    /// The last script, and its problems.
    #[error("the model's script still has problems after repair: {}", errors(.problems))]
    Rejected { code: String, problems: Vec<Diagnostic> },
}

fn errors(problems: &[Diagnostic]) -> String {
    let errors = problems.iter().filter(|problem| problem.is_error());
    errors.take(3).map(Diagnostic::to_string).collect::<Vec<_>>().join("; ")
}

impl fmt::Display for PlanError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)?;
        self.warnings.iter().try_for_each(|warning| write!(f, "\n{warning}"))
    }
}

impl std::error::Error for PlanError {}

/// Has a model write plans.
#[derive(Clone, Debug)]
pub struct Planner {
    model: Model,
    settings: Settings,
}

type OnEvent<'a> = Option<&'a mut (dyn FnMut(Event<'_>) + Send)>;

impl Planner {
    pub fn new(model: Model, settings: Settings) -> Self {
        Self { model, settings }
    }

    /// Gives a plan that has passed the checker.
    pub async fn plan(&self, task: &Task) -> Result<Plan, Box<PlanError>> {
        self.converse(task, None).await
    }

    /// Like [`Planner::plan`], and passes on the replies as they arrive.
    pub async fn stream(
        &self,
        task: &Task,
        mut on_event: impl FnMut(Event<'_>) + Send,
    ) -> Result<Plan, Box<PlanError>> {
        self.converse(task, Some(&mut on_event)).await
    }

    async fn converse(&self, task: &Task, on_event: OnEvent<'_>) -> Result<Plan, Box<PlanError>> {
        let mut conversation = Conversation::new(task, &self.settings);
        let outcome = conversation.run(&self.model, on_event).await;
        let plan = conversation.plan;
        match outcome {
            Ok(()) => Ok(plan),
            Err(cause) => {
                Err(Box::new(PlanError { cause, warnings: plan.warnings, usage: plan.usage, requests: plan.requests }))
            }
        }
    }
}

struct Conversation<'a> {
    task: &'a Task,
    settings: &'a Settings,
    /// The task's own, with the earlier variables.
    environment: Environment,
    history: String,
    /// Made only if not all tools fit.
    index: Option<Index<'a>>,
    /// Tools that the model has asked for or used, the latest first.
    pinned: Vec<usize>,
    searches: usize,
    /// Filled in as it goes.
    plan: Plan,
}

/// What to tell the model, and what to report if it has no tries left.
struct Objection {
    message: String,
    cause: PlanFailure,
}

impl<'a> Conversation<'a> {
    fn new(task: &'a Task, settings: &'a Settings) -> Self {
        let mut environment = task.environment.clone();
        environment.variables.extend(task.history.iter().flat_map(|history| history.bindings(settings.share_values)));
        let history = task.history.as_ref().map(|history| history.describe(settings.share_values)).unwrap_or_default();
        Self {
            task,
            settings,
            environment,
            history,
            index: None,
            pinned: Vec::new(),
            searches: 0,
            plan: Plan::default(),
        }
    }

    async fn run(&mut self, model: &Model, mut on_event: OnEvent<'_>) -> Result<(), PlanFailure> {
        // Only the latest exchange is kept, so the prompt does not grow with each try.
        let mut exchange = Vec::new();
        loop {
            let Prompt { system, user } = self.prompt()?;
            let messages = std::iter::once(Message::user(user)).chain(exchange).collect();
            let request = Request {
                system: Some(system),
                messages,
                sampling: self.settings.sampling.clone(),
                ..Request::default()
            };
            self.plan.requests += 1;
            let reply = match &mut on_event {
                Some(on_event) => model.stream(&request, |delta| relay(delta, on_event)).await?,
                None => model.generate(&request).await?,
            };
            self.account(&request, reply.usage);

            let objection = match read(&reply) {
                Ok(Reply::Script { explanation, code }) => match self.review(explanation, code) {
                    Some(objection) => objection,
                    None => return Ok(()),
                },
                Ok(Reply::WantsTools(search)) => self.find_tools(&search),
                Err(unusable) => {
                    let cut_off = matches!(unusable, Unusable::CutOff | Unusable::SpentOnReasoning);
                    let advice = if cut_off { "Think less and write less. " } else { "" };
                    self.plan.repairs += 1;
                    Objection {
                        message: prompt::ask_again(&unusable.to_string(), advice),
                        cause: PlanFailure::NoScript(unusable.to_string()),
                    }
                }
            };
            if self.plan.repairs > self.settings.max_repairs {
                return Err(objection.cause);
            }
            if let Some(on_event) = &mut on_event {
                on_event(Event::AskingAgain(&reason(&objection.cause)));
            }
            // Some providers refuse an empty message.
            let said =
                Some(reply::without_reasoning(&reply.text)).filter(|said| !said.is_empty()).unwrap_or("(no answer)");
            exchange = vec![
                Message::assistant(clip(said, self.settings.prompt_tokens.saturating_mul(3))),
                Message::user(objection.message),
            ];
        }
    }

    fn prompt(&mut self) -> Result<Prompt, PlanFailure> {
        let (task, budget) = (self.task, self.settings.prompt_tokens);
        let write = |selection: &Selection| prompt::write(task, &self.history, selection);
        if self.index.is_none() {
            let whole = write(&Selection::default());
            if whole.tokens() <= budget {
                return Ok(whole);
            }
        }
        let catalog = &task.environment.catalog;
        let index = self.index.get_or_insert_with(|| Index::new(catalog));
        let earlier = task.history.iter().flat_map(|history| &history.steps).flat_map(|step| index.search(&step.code));
        let mut relevant = index.rank(&task.text).into_iter();
        let best: Vec<_> = relevant.by_ref().take(8).collect();
        let wanted: IndexSet<_> =
            self.pinned.iter().copied().chain(best).chain(earlier.take(16)).chain(relevant).collect();
        // The directory gets a quarter of the budget.
        let selection =
            index.select(wanted.into_iter().collect(), budget / 4 * 3, |selection| write(selection).tokens() <= budget);
        let selection = selection
            .ok_or_else(|| PlanFailure::PromptTooLarge { needed: write(&Selection::none()).tokens(), budget })?;
        let prompt = write(&selection);
        if self.plan.requests == 0 {
            let (shown, all) = (selection.count().unwrap_or(0), visible(catalog).count());
            self.warn(format!("Not all tools fit in {budget} tokens (`prompt_tokens`): the model was shown {shown} of {all}, and could ask for more."));
        }
        for spec in selection.oversized.iter().filter_map(|&tool| catalog.get(tool)) {
            self.warn(format!(
                "The declaration of `{}` does not fit in {budget} tokens: raise `prompt_tokens`.",
                spec.name()
            ));
        }
        Ok(prompt)
    }

    fn warn(&mut self, warning: String) {
        if !self.plan.warnings.contains(&warning) {
            self.plan.warnings.push(warning);
        }
    }

    fn account(&mut self, request: &Request, usage: Usage) {
        self.plan.usage += usage;
        // Some servers count only what they have not cached, so later requests prove nothing.
        if self.plan.requests == 1 {
            self.plan.warnings.extend(request.truncation_warning(&usage));
        }
    }

    /// `None` if the script is now the plan.
    fn review(&mut self, explanation: String, code: String) -> Option<Objection> {
        let continues = reply::asks_to_continue(&code);
        self.environment.output = (!continues).then(|| self.task.environment.output.clone().unwrap_or(Type::Unknown));
        let unit = Unit { name: "plan".into(), source: code };
        let report = check(&unit, &self.environment);
        let passes = report.passes();
        let (Report { problems, tools, effects, .. }, code) = (report, unit.source);
        if !passes {
            self.pin(tools);
            self.plan.repairs += 1;
            return Some(Objection {
                message: prompt::repair(&code, &problems),
                cause: PlanFailure::Rejected { code, problems },
            });
        }
        self.plan.warnings.extend(problems.iter().map(Diagnostic::to_string));
        if let Some(history) = self.task.history.as_ref().filter(|history| history.failure.is_some()) {
            for effect in effects.iter().filter(|effect| history.may_have_done(&effect.tool)) {
                self.warn(format!("`{}` was called before the failure, and this plan can call it again.", effect.tool));
            }
        }
        self.plan = Plan { explanation, code, continues, effects, ..std::mem::take(&mut self.plan) };
        None
    }

    fn pin(&mut self, tools: Vec<usize>) {
        self.pinned.splice(0..0, tools);
    }

    fn find_tools(&mut self, search: &str) -> Objection {
        self.searches += 1;
        let found = self
            .index
            .as_ref()
            .filter(|_| self.searches <= self.settings.max_tool_searches)
            .map(|index| index.search(search));
        let names =
            found.iter().flatten().filter_map(|&tool| self.environment.catalog.get(tool)).map(|spec| spec.name());
        let outcome = match (&found, names.collect::<Vec<_>>()) {
            (None, _) => "No more tools can be declared.".into(),
            (_, names) if names.is_empty() => "No tool matches that search.".into(),
            (_, names) => format!("The declarations now favour these tools: {}.", listed(&names)),
        };
        self.plan.repairs += usize::from(found.is_none());
        self.pin(found.unwrap_or_default());
        Objection {
            message: prompt::ask_again(&outcome, ""),
            cause: PlanFailure::NoScript("The model asked for more tools.".into()),
        }
    }
}

fn relay(delta: Delta<'_>, on_event: &mut impl FnMut(Event<'_>)) {
    match delta {
        Delta::Text(text) => on_event(Event::Text(text)),
        Delta::Reasoning(text) => on_event(Event::Reasoning(text)),
        _ => {}
    }
}

fn read(reply: &planscript_models::Reply) -> Result<Reply, Unusable> {
    let ending = match reply.finish_reason {
        FinishReason::Stop => Ending::Complete,
        FinishReason::Length => Ending::CutOff,
        FinishReason::ContentFilter => return Err(Unusable::Withheld),
        FinishReason::ToolCalls | FinishReason::Other(_) => Ending::Unknown,
    };
    reply::read(&reply.text, ending)
}

fn reason(cause: &PlanFailure) -> String {
    match cause {
        PlanFailure::NoScript(reason) => reason.clone(),
        PlanFailure::Rejected { problems, .. } => errors(problems),
        other => other.to_string(),
    }
}
