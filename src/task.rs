//! What a model is asked to plan, and how a host follows the planning.

use std::sync::Arc;

use crate::{Inputs, Schema, planner};

pub(crate) type PlanListener = Arc<dyn Fn(PlanEvent<'_>) + Send + Sync>;

/// A task in plain language. Any string converts into one.
#[derive(Clone, Default)]
pub struct Task {
    pub(crate) text: String,
    pub(crate) inputs: Option<Inputs>,
    pub(crate) output: Option<Schema>,
    pub(crate) listener: Option<PlanListener>,
}

/// News from the planner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PlanEvent<'a> {
    /// A piece of a reply, or word that the model is asked again.
    Writing(planner::Event<'a>),
    /// A plan has passed the checker. None of it has run yet.
    Ready(&'a planner::Plan),
}

impl Task {
    /// A task with no inputs.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Gives the plan these variables. A follow-up takes none: it has those of the steps before it.
    pub fn inputs(self, inputs: Inputs) -> Self {
        Self { inputs: Some(inputs), ..self }
    }

    /// Asks for an output that fits this JSON Schema, in place of the one derived from the agent's type.
    pub fn output_schema(self, schema: impl Into<Schema>) -> Self {
        Self { output: Some(schema.into()), ..self }
    }

    /// Streams the planning to `listen`, which must not block. That includes the steps that follow a look.
    pub fn on_planning(self, listen: impl Fn(PlanEvent<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listen)), ..self }
    }
}

impl From<&str> for Task {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Task {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}
