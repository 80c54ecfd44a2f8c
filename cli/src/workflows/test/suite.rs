//! A test file, and what its assertions mean.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, bail};
use planscript::Error;
use planscript::workflows::read_yaml;
use planscript_regex::{Budget, Flags, Regex, Scratch};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::files;
use crate::terminal::text::brief;

/// The steps that one pattern may take.
const REGEX_STEPS: u64 = 100_000_000;

#[derive(Deserialize)]
#[serde(expecting = "a test file, with `workflow` and `test_scenarios`")]
pub struct Suite {
    /// Relative to the test file, until it is loaded.
    #[serde(alias = "script")]
    pub workflow: PathBuf,
    #[serde(rename = "test_scenarios")]
    pub scenarios: Vec<Scenario>,
}

#[derive(Deserialize)]
pub struct Scenario {
    pub name: String,
    pub description: Option<String>,
    /// What `--input` would give.
    pub variables: Option<Map<String, Value>>,
    pub inputs: Option<Vec<Answer>>,
    pub assertions: Vec<Assertion>,
}

/// For every question of a stage, or every one whose prompt holds a text.
#[derive(Clone, Deserialize)]
pub struct Answer {
    pub state: Option<String>,
    pub prompt: Option<String>,
    pub value: Value,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Assertion {
    #[serde(rename = "type")]
    kind: Kind,
    /// A key of the output, or a path with dots. Without it, the whole output.
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    value: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    case_sensitive: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    regex: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Equals,
    Contains,
    NotContains,
    Regex,
    StateReached,
}

impl Suite {
    /// `None` for a file that is something else.
    pub fn load(path: &Path) -> Result<Option<Self>> {
        if !path.extension().is_some_and(|ending| ["yaml", "yml"].iter().any(|it| ending.eq_ignore_ascii_case(it))) {
            return Ok(None);
        }
        let (text, file) = (files::text(path)?, path.display().to_string());
        if !text.contains("test_scenarios") {
            return Ok(None);
        }
        let json = read_yaml(path, &text).map_err(|refused| Error::Workflow { file: file.clone(), refused })?;
        if json.get("test_scenarios").is_none() {
            return Ok(None);
        }
        let mut suite: Self = serde_path_to_error::deserialize(json).with_context(|| file.clone())?;
        suite.check().context(file)?;
        suite.workflow = path.parent().unwrap_or(path).join(&suite.workflow);
        Ok(Some(suite))
    }

    fn check(&self) -> Result<()> {
        if self.scenarios.is_empty() {
            bail!("`test_scenarios` is empty");
        }
        let mut names = HashSet::new();
        for Scenario { name, inputs, assertions, .. } in &self.scenarios {
            let refuse = |problem: &str| anyhow!("the scenario {name:?}: {problem}");
            if !names.insert(name) {
                return Err(refuse("another one has its name"));
            } else if assertions.is_empty() {
                return Err(refuse("it has no assertions"));
            } else if inputs.iter().flatten().any(|answer| answer.state.is_none() && answer.prompt.is_none()) {
                return Err(refuse("each of its inputs needs a `state` or a `prompt`"));
            }
            for assertion in assertions.iter().filter(|assertion| assertion.is_pattern()) {
                assertion.pattern().map_err(|problem| refuse(&problem))?;
            }
        }
        Ok(())
    }
}

impl Assertion {
    /// Its description, or else what it demands.
    pub fn title(&self) -> String {
        let verb = match (self.kind, self.is_pattern()) {
            _ if self.description.is_some() => return self.description.clone().unwrap_or_default(),
            (Kind::StateReached, _) => return format!("it reaches {}", text(&self.value)),
            (Kind::Equals, _) => "equals",
            (Kind::NotContains, true) => "does not match",
            (Kind::NotContains, false) => "does not contain",
            (_, true) => "matches",
            (_, false) => "contains",
        };
        format!("{} {verb} {}", self.target.as_deref().unwrap_or("the output"), self.value)
    }

    /// `Err` says what was found instead. `reached` are the names of the stages that the run entered.
    pub fn judge(&self, output: &Value, reached: &[String]) -> Result<(), String> {
        let wanted = text(&self.value);
        if self.kind == Kind::StateReached {
            let path = || format!("it went through {}", brief(&reached.join(", "), 300));
            return reached.contains(&wanted).then_some(()).ok_or_else(path);
        }
        let actual = match &self.target {
            Some(target) => find(output, target).ok_or_else(|| format!("the output has no `{target}`"))?,
            None => output,
        };
        let found = text(actual);
        let fold = |text: &str| if self.case_sensitive == Some(false) { text.to_lowercase() } else { text.into() };
        let holds = match self.kind {
            Kind::Equals => *actual == self.value || fold(found.trim()) == fold(wanted.trim()),
            _ if self.is_pattern() => {
                let units: Vec<_> = found.trim().encode_utf16().collect();
                let (mut scratch, mut budget) = (Scratch::default(), Budget::new(REGEX_STEPS));
                let search = self.pattern()?.find(&units, 0, &mut scratch, &mut budget);
                search.map_err(|_| "the pattern takes too long")?.is_some()
            }
            _ => fold(found.trim()).contains(&fold(&wanted)),
        };
        (holds != (self.kind == Kind::NotContains))
            .then_some(())
            .ok_or_else(|| format!("it is {}", brief(&actual.to_string(), 300)))
    }

    fn is_pattern(&self) -> bool {
        self.kind == Kind::Regex || self.regex == Some(true) && matches!(self.kind, Kind::Contains | Kind::NotContains)
    }

    fn pattern(&self) -> Result<Regex, String> {
        let flags = if self.case_sensitive == Some(false) { Flags::IGNORE_CASE } else { Flags::from_bits(0) };
        let regex = Regex::new(&text(&self.value).encode_utf16().collect::<Vec<_>>(), flags);
        regex.map_err(|error| format!("{} is not a regular expression: {}", self.value, error.message))
    }
}

fn find<'a>(output: &'a Value, target: &str) -> Option<&'a Value> {
    let step = |value: &'a Value, key: &str| value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?));
    output.get(target).or_else(|| target.split('.').try_fold(output, step))
}

/// A string as it is, and anything else as JSON.
pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
