//! Which calls may go ahead, which need a person, and which are refused.

use std::cell::OnceCell;
use std::sync::Arc;
use std::time::Duration;

use jiff::SignedDuration;
use planscript_tools::{Nested, ToolSpec};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What is done with a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Allow,
    /// It waits for approval.
    Ask,
    /// It throws `ApprovalDenied`.
    Deny,
}

/// A rule that can be written in a configuration file.
///
/// ```toml
/// tool = "shop.refund"
/// when = { field = "amount", over = 100 }
/// action = "ask"
/// expires = "2h"
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// A tool's exact name, such as `shop.refund`. `*` stands for any text.
    pub tool: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<Condition>,
    pub action: Action,
    /// How long an approval may take before the call is denied, such as `"90m"`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires: Option<SignedDuration>,
}

/// Tests on one field of the arguments, which must all hold.
///
/// If the field is missing or cannot be compared, the cautious reading wins: a rule that asks or denies applies, and
/// one that allows does not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    /// A path with dots, such as `order.total` or `items.0.sku`.
    pub field: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub over: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_least: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub under: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_most: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub equals: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub one_of: Option<Vec<Value>>,
}

type Predicate = Arc<dyn Fn(&Value) -> Option<bool> + Send + Sync>;

#[derive(Clone)]
struct Clause {
    tool: String,
    when: Option<Predicate>,
    action: Action,
    expires: Option<Duration>,
}

/// Rules in order. The first that applies decides; if none does, a tool asks if it is marked as needing approval.
#[derive(Clone, Default)]
pub struct Policy {
    clauses: Vec<Clause>,
    expires: Option<Duration>,
}

impl Policy {
    /// A policy that follows the tools' marks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a rule.
    pub fn rule(mut self, rule: Rule) -> Self {
        let when = rule.when.map(|condition| Arc::new(move |args: &Value| condition.test(args)) as Predicate);
        let expires = rule.expires.map(|time| time.try_into().unwrap_or_default());
        self.clauses.push(Clause { tool: rule.tool, when, action: rule.action, expires });
        self
    }

    /// Adds a rule for every call of the tools that match `tool`, in which `*` stands for any text.
    pub fn always(self, tool: impl Into<String>, action: Action) -> Self {
        self.rule(Rule { tool: tool.into(), when: None, action, expires: None })
    }

    /// Adds a rule for the calls whose arguments pass `test`, which may be called more than once for a call.
    pub fn when(
        mut self,
        tool: impl Into<String>,
        test: impl Fn(&Value) -> bool + Send + Sync + 'static,
        action: Action,
    ) -> Self {
        let when = Arc::new(move |args: &Value| Some(test(args)));
        self.clauses.push(Clause { tool: tool.into(), when: Some(when), action, expires: None });
        self
    }

    /// Denies a call that has waited this long for approval, unless its rule sets another time.
    pub fn expire_after(mut self, time: Duration) -> Self {
        self.expires = Some(time);
        self
    }

    /// The patterns that match none of these tools, which are most likely misspelt.
    pub fn unmatched(&self, tools: &planscript_tools::ToolSet) -> Vec<&str> {
        let patterns = self.clauses.iter().map(|clause| clause.tool.as_str());
        patterns.filter(|pattern| !tools.iter().any(|tool| matches(pattern, &tool.spec().call_name()))).collect()
    }

    /// What to do with a call, and how long an approval may take.
    pub(crate) fn judge(&self, name: &str, spec: &ToolSpec, args: &str) -> (Action, Option<Duration>) {
        let parsed = OnceCell::new();
        let applies = |clause: &&Clause| {
            let Some(test) = &clause.when else { return true };
            let args = parsed.get_or_init(|| serde_json::from_str::<Value>(args).ok());
            args.as_ref().and_then(|args| test(args)).unwrap_or(clause.action != Action::Allow)
        };
        match self.clauses_of(name).find(applies) {
            Some(clause) => (clause.action, clause.expires.or(self.expires)),
            None => (if spec.marks.needs_approval { Action::Ask } else { Action::Allow }, self.expires),
        }
    }

    /// Whether a tool is allowed whatever its arguments.
    pub(crate) fn always_allows(&self, name: &str, spec: &ToolSpec) -> bool {
        let decisive = self.clauses_of(name).find(|clause| clause.when.is_none() || clause.action != Action::Allow);
        decisive.map_or(!spec.marks.needs_approval, |clause| clause.action == Action::Allow)
    }

    fn clauses_of(&self, name: &str) -> impl Iterator<Item = &Clause> {
        self.clauses.iter().filter(move |clause| name != Nested::CHECK && matches(&clause.tool, name))
    }
}

impl FromIterator<Rule> for Policy {
    fn from_iter<I: IntoIterator<Item = Rule>>(rules: I) -> Self {
        rules.into_iter().fold(Self::new(), Self::rule)
    }
}

impl Condition {
    /// `None` if it cannot be told.
    fn test(&self, args: &Value) -> Option<bool> {
        let value = self.field.split('.').try_fold(args, |value, key| match value {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?),
            _ => value.get(key),
        })?;
        let compare = |bound: Option<f64>, holds: fn(&f64, &f64) -> bool| match bound {
            Some(bound) => Some(holds(&value.as_f64()?, &bound)),
            None => Some(true),
        };
        let is = |wanted: &Value| match (wanted, value) {
            (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
            _ => wanted == value,
        };
        Some(
            compare(self.over, f64::gt)?
                && compare(self.at_least, f64::ge)?
                && compare(self.under, f64::lt)?
                && compare(self.at_most, f64::le)?
                && self.equals.as_ref().is_none_or(is)
                && self.one_of.as_ref().is_none_or(|values| values.iter().any(is)),
        )
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((first, others)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = others.rsplit_once('*').unwrap_or(("", others));
    let inner = name.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
