//! How a call ends: with a value, with an error, or parked.

use std::error::Error;
use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Schema;

/// A value on its way into a script.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// JSON text. Empty text is `undefined`.
    pub json: String,
    /// JSON pointers to the strings that become `Date` objects.
    pub dates: Vec<String>,
}

impl Output {
    /// JSON text with no dates.
    pub fn new(json: impl Into<String>) -> Self {
        Self { json: json.into(), dates: Vec::new() }
    }

    /// A Rust value, with pointers to each [`Date`](crate::Date) in it.
    pub fn of<T: Serialize + JsonSchema>(value: &T) -> serde_json::Result<Self> {
        Ok(Schema::written_by::<T>().output(serde_json::to_string(value)?))
    }

    /// An array of values, none of them `undefined`.
    pub fn array(items: impl IntoIterator<Item = Self>) -> Self {
        let mut array = Self::new("[");
        for (index, item) in items.into_iter().enumerate() {
            array.json.extend([if index > 0 { "," } else { "" }, &item.json]);
            array.dates.extend(item.dates.iter().map(|pointer| format!("/{index}{pointer}")));
        }
        array.json.push(']');
        array
    }
}

/// What a call that did not fail comes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done(Output),
    /// Store `state`, which is JSON text, and call again with the same arguments and
    /// [`CallContext::woken`](crate::CallContext::woken) when the wait is over.
    Parked {
        state: String,
        until: Until,
    },
}

/// What a parked tool waits for: an event, a time, or whichever comes first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Until {
    event: Option<String>,
    time: Option<i64>,
}

impl Until {
    /// Until the event of this name.
    pub fn event(name: impl Into<String>) -> Self {
        Self { event: Some(name.into()), time: None }
    }

    /// Until this time.
    pub fn time(time: impl Into<Timestamp>) -> Self {
        Self { event: None, time: Some(time.into().as_millisecond()) }
    }

    /// Also wakes at this time.
    pub fn or_time(self, time: impl Into<Timestamp>) -> Self {
        Self { event: self.event, ..Self::time(time) }
    }

    /// The event that wakes the tool.
    pub fn event_name(&self) -> Option<&str> {
        self.event.as_deref()
    }

    /// The time that wakes the tool, in milliseconds since 1970.
    pub fn due(&self) -> Option<i64> {
        self.time
    }
}

/// The result of a Rust tool that may park with state `S` before it gives a `T`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step<T, S> {
    Done(T),
    Park(S, Until),
}

/// What a parked tool gets back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wake<S, E> {
    pub state: S,
    /// The event's payload, or `None` if the time came first.
    pub event: Option<E>,
}

/// What is known about a call that gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The tool failed. The script sees a `ToolError`.
    Failed,
    /// Nothing was done, so even an effect may be tried again.
    Transient,
    /// The request went out and its outcome is unknown. An effect that is not idempotent is in doubt.
    InDoubt,
}

/// A call that gave no value. `?` makes one of kind [`ErrorKind::Failed`] from any error or string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolError {
    pub kind: ErrorKind,
    pub message: String,
}

impl ToolError {
    /// The tool failed.
    pub fn failed(message: impl fmt::Display) -> Self {
        Self { kind: ErrorKind::Failed, message: message.to_string() }
    }

    /// Nothing was done, and trying again may help.
    pub fn transient(message: impl fmt::Display) -> Self {
        Self { kind: ErrorKind::Transient, message: message.to_string() }
    }

    /// It is unknown whether the effect happened.
    pub fn in_doubt(message: impl fmt::Display) -> Self {
        Self { kind: ErrorKind::InDoubt, message: message.to_string() }
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// This conversion is why `ToolError` cannot itself be an `Error`.
impl<E: Into<Box<dyn Error + Send + Sync>>> From<E> for ToolError {
    fn from(error: E) -> Self {
        Self::failed(with_causes(&*error.into()))
    }
}

/// An error's text, followed by each cause that it does not already quote.
pub(crate) fn with_causes(error: &dyn Error) -> String {
    std::iter::successors(error.source(), |cause| (*cause).source()).fold(error.to_string(), |text, cause| {
        let cause = cause.to_string();
        if text.contains(&cause) { text } else { format!("{text}: {cause}") }
    })
}
