//! A checked YAML workflow, with the files that it names read in.

use std::rc::Rc;

use serde_json::Value;

use super::servers::Servers;
use crate::sources::At;

pub(super) const END: &str = "end";

#[derive(Default)]
pub(super) struct Program {
    /// One for each file. A machine comes after those that it runs.
    pub machines: Vec<Machine>,
    pub servers: Servers,
}

impl Program {
    pub fn main(&self) -> Option<&Machine> {
        self.machines.last()
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.machines.iter().rev().flat_map(|machine| &machine.states).flat_map(|state| &state.steps)
    }
}

pub(super) struct Machine {
    pub at: At,
    pub name: String,
    pub description: Option<String>,
    pub folder: String,
    pub start: String,
    pub on_error: Option<String>,
    pub default_model: Option<String>,
    pub variables: Vec<(String, Rc<str>)>,
    pub states: Vec<State>,
    pub definition: Value,
}

impl Machine {
    /// Where the run goes if a state fails. The workflow's handler does not handle itself, which would never end.
    pub fn handler<'m>(&'m self, state: &'m State) -> Option<&'m str> {
        let handler = state.on_error.as_deref().or(self.on_error.as_deref().filter(|&name| name != state.name));
        handler.filter(|_| matches!(state.kind, Kind::Prompt | Kind::Reference(_)))
    }
}

pub(super) struct State {
    pub at: At,
    pub name: String,
    pub kind: Kind,
    /// One for a prompt or input state that has no `steps`.
    pub steps: Vec<Step>,
    pub next: String,
    /// Each state that the model may pick, with its description.
    pub next_options: Vec<(String, String)>,
    pub on_error: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Prompt,
    Input,
    /// It runs the machine with this index.
    Reference(usize),
    Transition,
}

/// One request or question.
#[derive(Clone, Default)]
pub(super) struct Step {
    pub at: At,
    pub prompt: Rc<str>,
    pub save_as: Option<String>,
    pub default_value: Option<Rc<str>>,
    pub model: Option<String>,
    /// More arguments of `llm.generateText`.
    pub settings: Rc<Value>,
    pub files: Rc<[String]>,
    /// The arguments of `retrieval.search`, or `null`.
    pub rag: Rc<Value>,
    pub tools: Rc<[Tools]>,
}

/// Tools that a model is offered.
#[derive(Clone)]
pub(super) enum Tools {
    /// Those of an MCP server, by its namespace.
    Server(String),
    /// Those that read and write in the run's folder.
    RunFolder,
}
