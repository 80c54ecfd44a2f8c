//! An `.oaf` file as it was written.

use serde_json::Value;

use crate::Loader;
use crate::sources::At;

pub(super) const START: &str = "start";
pub(super) const END: &str = "end";

/// Each provider, the variable that holds its key, and how its models' names start.
pub(super) const PROVIDERS: [(&str, &str, &[&str]); 3] = [
    ("gemini", "GOOGLE_API_KEY", &["gemini-", "gemma-"]),
    ("openai", "OPENAI_API_KEY", &["gpt-", "o1", "o3"]),
    ("anthropic", "ANTHROPIC_API_KEY", &["claude-"]),
];

#[derive(Default)]
pub(super) struct Tree {
    pub name: Name,
    pub variables: Vec<Variable>,
    pub agents: Vec<Agent>,
    /// The place of the `flow` block.
    pub flow: Option<At>,
    pub edges: Vec<Edge>,
    pub config: Vec<(Name, Literal)>,
}

impl Tree {
    pub fn setting(&self, key: &str) -> Option<&Literal> {
        self.config.iter().find(|(name, _)| name.text == key).map(|(_, value)| value)
    }
}

#[derive(Clone, Default)]
pub(super) struct Name {
    pub at: At,
    pub text: String,
}

pub(super) struct Literal {
    pub at: At,
    pub value: Value,
}

pub(super) struct Variable {
    pub name: Name,
    pub ty: Type,
    pub options: Vec<(Name, Vec<Literal>)>,
}

impl Variable {
    pub fn is_required(&self) -> bool {
        self.options.iter().any(|(name, _)| name.text == "required")
    }

    /// The argument of an option.
    pub fn option(&self, option: &str) -> Option<&Literal> {
        self.options.iter().find(|(name, _)| name.text == option)?.1.first()
    }

    pub fn value(&self, option: &str) -> Option<&Value> {
        self.option(option).map(|literal| &literal.value)
    }
}

pub(super) enum Type {
    /// `string`, `int`, `float` or `bool`.
    Plain(&'static str),
    List(Box<Type>),
    Map(Box<Type>, Box<Type>),
}

impl Type {
    /// Its name without any parameters.
    pub fn head(&self) -> &'static str {
        match self {
            Self::Plain(name) => name,
            Self::List(_) => "list",
            Self::Map(..) => "map",
        }
    }
}

#[derive(Default)]
pub(super) struct Agent {
    pub name: Name,
    pub instructions: String,
    pub model: Option<String>,
    pub provider: Option<Name>,
    pub temperature: Option<Literal>,
    pub inputs: Vec<Name>,
    pub outputs: Vec<Name>,
    pub tools: Vec<Name>,
}

impl Agent {
    /// Its model as `provider:model`, with what the environment overrides or fills in.
    pub fn full_model(&self, loader: &dyn Loader) -> Option<String> {
        let env = |name| loader.env(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let (model, provider) = match env("OAF_OVERRIDE_MODEL") {
            Some(model) => (model, None),
            None => (self.model.clone().or_else(|| env("OAF_DEFAULT_MODEL"))?, self.provider.as_ref()),
        };
        let with_key = || PROVIDERS.iter().find(|(_, key, _)| env(key).is_some()).map(|provider| provider.0);
        let provider = provider.map(|name| name.text.as_str()).or_else(|| provider_of(&model)).or_else(with_key);
        // With no key at all, the run fails at its first request, and names one that it could use.
        Some(format!("{}:{model}", provider.unwrap_or("openai")))
    }
}

/// The provider that a model's name gives away.
pub(super) fn provider_of(model: &str) -> Option<&'static str> {
    let provider = PROVIDERS.iter().find(|(.., starts)| starts.iter().any(|start| model.starts_with(start)));
    provider.map(|provider| provider.0)
}

pub(super) struct Edge {
    pub from: Name,
    pub to: Name,
    /// The condition, and its text.
    pub when: Option<(Condition, String)>,
}

pub(super) enum Condition {
    Variable(Name),
    Literal(Value),
    Not(Box<Condition>),
    Binary(Box<Condition>, Name, Box<Condition>),
}

impl Condition {
    pub fn variables(&self) -> Vec<&Name> {
        match self {
            Self::Variable(name) => vec![name],
            Self::Literal(_) => Vec::new(),
            Self::Not(inner) => inner.variables(),
            Self::Binary(left, _, right) => [left.variables(), right.variables()].concat(),
        }
    }
}
