//! `planscript.toml`: models, tool servers, policy and limits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::SignedDuration;
use serde::Deserialize;

use crate::engine::{self, NewRun, Plan, Retry, Rule};
use crate::models::{ModelSettings, ProviderSettings};
use crate::tools::mcp::McpConfig;
use crate::tools::{Fence, ToolSpec};
use crate::{Action, Error, Limits, Models, Policy, Result, ToolSet, planner};

/// The contents of a `planscript.toml`. Every key may be left out, and one that is not known is an error.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The default chat model, as `provider:model`.
    pub model: Option<String>,
    pub embedding_model: Option<String>,
    pub providers: BTreeMap<String, ProviderSettings>,
    /// The SQLite file that the command line uses.
    pub database: Option<PathBuf>,
    pub time_zone: String,
    pub locale: String,
    /// MCP servers by name.
    pub servers: McpConfig,
    /// Script and workflow files that become tools, by name.
    #[cfg(feature = "workflows")]
    pub components: BTreeMap<String, crate::components::ComponentConfig>,
    /// All that those components may read, since anyone who can start a run can call them. [`load`](Self::load) sets
    /// it to the file's folder, without the file.
    #[serde(skip)]
    pub fence: Option<Fence>,
    /// Corrections to tools' marks, by exact name.
    pub tools: BTreeMap<String, ToolConfig>,
    /// Which calls go ahead, ask or are refused. The first rule that applies decides.
    pub approval: Vec<Rule>,
    /// How long an approval may take before the call is denied, such as `"48h"`.
    pub approval_expires: Option<SignedDuration>,
    pub limits: Limits,
    pub calls: CallConfig,
    pub planner: planner::Settings,
}

/// Overrules what a tool says of itself.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolConfig {
    /// Also sets `needs_approval` to the opposite, unless that is given.
    pub read_only: Option<bool>,
    pub idempotent: Option<bool>,
    pub needs_approval: Option<bool>,
    pub timeout_seconds: Option<f64>,
    pub max_concurrent: Option<std::num::NonZeroUsize>,
    /// Leaves it out of what the model is shown.
    pub hidden: Option<bool>,
}

/// How calls are made. See [`engine::Settings`].
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CallConfig {
    pub overlap: bool,
    pub max_in_flight: usize,
    pub timeout_seconds: f64,
    pub attempts: u32,
}

impl Config {
    /// The name that the command line looks for.
    pub const FILE: &str = "planscript.toml";

    /// Reads a file. Its database, its components and its servers' working folders are relative to where it is.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let refuse = |problem: &dyn std::fmt::Display| Error::Config(format!("{}: {problem}", path.display()));
        let text = std::fs::read_to_string(path).map_err(|error| refuse(&error))?;
        let mut config = Self::parse(&text).map_err(|error| refuse(&error))?;
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        config.fence = Some(Fence::new(folder.unwrap_or(".".as_ref())).map_err(|error| refuse(&error))?.without(path));
        if let Some(folder) = folder {
            let is_place = |text: &str| !text.starts_with("${") && !text.contains("://");
            config.database =
                config.database.map(|db| if is_place(&db.to_string_lossy()) { folder.join(db) } else { db });
            #[cfg(feature = "workflows")]
            config.components.values_mut().for_each(|component| component.file = folder.join(&component.file));
            for server in config.servers.servers.values_mut() {
                let cwd = server.cwd.get_or_insert_default();
                if is_place(cwd) {
                    *cwd = folder.join(&*cwd).to_string_lossy().into();
                }
            }
        }
        Ok(config)
    }

    /// Reads TOML.
    pub fn parse(text: &str) -> Result<Self> {
        // The parser's own rendering quotes the line, which may hold a key.
        toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            Error::Config(format!("line {}: {}", before.matches('\n').count() + 1, without_value(error.message())))
        })
    }

    /// The models that it names, with keys from the environment.
    pub fn models(&self) -> Models {
        let Self { model, embedding_model, providers, .. } = self;
        Models::new(ModelSettings {
            model: model.clone(),
            embedding_model: embedding_model.clone(),
            providers: providers.clone(),
        })
    }

    /// The tools, with the corrections under `tools`.
    pub(crate) fn mark(&self, mut tools: ToolSet) -> Result<ToolSet> {
        for (name, marks) in self.tools.iter().filter(|(name, _)| !self.is_disabled(name)) {
            let named: Vec<_> = tools.iter().filter(|tool| tool.spec().call_name() == *name).cloned().collect();
            if named.is_empty() {
                return Err(no_such_tool("`tools`", name));
            }
            let timeout = marks.timeout_seconds.map(seconds).transpose()?;
            for tool in named {
                tools = tools.tool(tool.with(|spec| marks.apply(spec, timeout)));
            }
        }
        Ok(tools)
    }

    /// The policy. A misspelt guard would let its calls through, so one that guards nothing is refused.
    pub(crate) fn policy_for(&self, tools: &ToolSet) -> Result<Policy> {
        let (rules, expires) = (&self.approval, &self.approval_expires);
        for rule in rules.iter().filter(|rule| rule.action != Action::Allow && !self.is_disabled(&rule.tool)) {
            // `shop.delete*` may guard against tools to come, but there must be a `shop`.
            let certain = match rule.tool.split_once('*') {
                Some((start, _)) => format!("{}*", &start[..start.rfind('.').map_or(0, |dot| dot + 1)]),
                None => rule.tool.clone(),
            };
            if !Policy::new().always(certain, rule.action).unmatched(tools).is_empty() {
                return Err(no_such_tool("`approval`", &rule.tool));
            }
        }
        if rules.iter().map(|rule| &rule.expires).chain([expires]).flatten().any(|time| !time.is_positive()) {
            return Err(Error::Config("the configuration's `expires` must be above 0".into()));
        }
        let policy: Policy = rules.iter().cloned().collect();
        Ok(match expires {
            Some(time) => policy.expire_after(time.unsigned_abs()),
            None => policy,
        })
    }

    fn is_disabled(&self, tool: &str) -> bool {
        let has = |name: &str| tool.strip_prefix(name).is_some_and(|rest| rest.starts_with('.'));
        self.servers.servers.iter().any(|(name, server)| server.disabled && has(name))
    }
}

impl Default for Config {
    fn default() -> Self {
        let NewRun { time_zone, locale, limits, .. } = NewRun::new(Plan::default());
        let (model, embedding_model, providers, database, servers, tools, calls, planner) = Default::default();
        Self {
            model,
            embedding_model,
            providers,
            database,
            time_zone,
            locale,
            servers,
            #[cfg(feature = "workflows")]
            components: BTreeMap::new(),
            fence: None,
            tools,
            approval: Vec::new(),
            approval_expires: None,
            limits,
            calls,
            planner,
        }
    }
}

impl ToolConfig {
    fn apply(&self, spec: &mut ToolSpec, timeout: Option<Duration>) {
        let marks = &mut spec.marks;
        marks.read_only = self.read_only.unwrap_or(marks.read_only);
        marks.idempotent = self.idempotent.unwrap_or(marks.idempotent);
        marks.needs_approval = self.needs_approval.or(self.read_only.map(|is| !is)).unwrap_or(marks.needs_approval);
        marks.timeout = timeout.or(marks.timeout);
        marks.max_concurrent = self.max_concurrent.map(usize::from).or(marks.max_concurrent);
        spec.hidden = self.hidden.unwrap_or(spec.hidden);
    }
}

impl CallConfig {
    pub(crate) fn settings(&self) -> Result<engine::Settings> {
        let Self { overlap, max_in_flight, timeout_seconds, attempts } = *self;
        if max_in_flight == 0 || attempts == 0 {
            return Err(Error::Config("the configuration's `max_in_flight` and `attempts` must be above 0".into()));
        }
        let retry = Retry { attempts, ..Retry::default() };
        Ok(engine::Settings { overlap, max_in_flight, timeout: seconds(timeout_seconds)?, retry })
    }
}

impl Default for CallConfig {
    fn default() -> Self {
        let engine::Settings { overlap, max_in_flight, timeout, retry } = engine::Settings::default();
        Self { overlap, max_in_flight, timeout_seconds: timeout.as_secs_f64(), attempts: retry.attempts }
    }
}

fn seconds(seconds: f64) -> Result<Duration> {
    let time = Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero());
    time.ok_or_else(|| Error::Config("the configuration's `timeout_seconds` must be above 0".into()))
}

fn no_such_tool(section: &str, name: &str) -> Error {
    Error::Config(format!(
        "the configuration's {section} names `{name}`, and there is no such tool: use its exact name, and check that \
         its server is configured"
    ))
}

/// serde quotes a string that it did not expect, and here that may be a key.
fn without_value(message: &str) -> String {
    match (message.split_once("string \""), message.rsplit_once("\", expected")) {
        (Some((before, _)), Some((_, after))) => format!("{before}a string, expected{after}"),
        _ => message.into(),
    }
}
