//! The options of a formatter, as a script gives them and as `resolvedOptions` shows them.

use std::fmt;
use std::ops::RangeInclusive;

use crate::Error;

/// The value of an option.
#[derive(Debug, Clone, PartialEq)]
pub enum Setting {
    /// A boolean.
    Flag(bool),
    /// A number.
    Number(f64),
    /// A string.
    Text(String),
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Setting::Flag(flag) => flag.fmt(f),
            Setting::Number(number) => f.write_str(ryu_js::Buffer::new().format(*number)),
            Setting::Text(text) => f.write_str(text),
        }
    }
}

impl From<bool> for Setting {
    fn from(flag: bool) -> Self {
        Setting::Flag(flag)
    }
}

impl From<i32> for Setting {
    fn from(number: i32) -> Self {
        Setting::Number(number.into())
    }
}

impl From<&str> for Setting {
    fn from(text: &str) -> Self {
        Setting::Text(text.to_owned())
    }
}

/// Options by name, in order. Each formatter lists the names that it reads as `OPTIONS`.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Options(pub Vec<(&'static str, Setting)>);

impl Options {
    /// Adds an option.
    pub fn with(self, name: &'static str, value: impl Into<Setting>) -> Self {
        self.with_some(name, Some(value))
    }

    pub(crate) fn with_some(mut self, name: &'static str, value: Option<impl Into<Setting>>) -> Self {
        self.0.extend(value.map(|value| (name, value.into())));
        self
    }

    /// The value of an option, if it is given.
    pub fn get(&self, name: &str) -> Option<&Setting> {
        self.0.iter().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    pub(crate) fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(Setting::to_string)
    }

    pub(crate) fn flag(&self, name: &str) -> Option<bool> {
        self.get(name).map(|value| match value {
            Setting::Flag(flag) => *flag,
            Setting::Number(number) => *number != 0.0 && !number.is_nan(),
            Setting::Text(text) => !text.is_empty(),
        })
    }

    pub(crate) fn integer(&self, name: &'static str, range: RangeInclusive<i32>) -> Result<Option<i32>, Error> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let number = match value {
            Setting::Flag(flag) => f64::from(*flag),
            Setting::Number(number) => *number,
            Setting::Text(text) => text.trim().parse().unwrap_or(f64::NAN),
        };
        let fits = (f64::from(*range.start())..=f64::from(*range.end())).contains(&number);
        if fits { Ok(Some(number as i32)) } else { Err(self.invalid(name)) }
    }

    pub(crate) fn choice(&self, name: &'static str, choices: &[&'static str]) -> Result<Option<&'static str>, Error> {
        let chosen = |text| choices.iter().copied().find(|choice| *choice == text).ok_or_else(|| self.invalid(name));
        self.text(name).map(chosen).transpose()
    }

    /// One of `choices`, of which the first is the default.
    pub(crate) fn one_of(&self, name: &'static str, choices: &[&'static str]) -> Result<&'static str, Error> {
        Ok(self.choice(name, choices)?.unwrap_or(choices[0]))
    }

    /// Refuses a valid option unless it is absent or has one of the values that are implemented.
    pub(crate) fn only(&self, name: &str, supported: &[&str]) -> Result<(), Error> {
        match self.text(name) {
            Some(text) if !supported.contains(&text.as_str()) => {
                Err(Error::Unsupported(format!("The option {name}: \"{text}\"")))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn invalid(&self, name: &'static str) -> Error {
        Error::Value { name, value: self.text(name).unwrap_or_default() }
    }
}
