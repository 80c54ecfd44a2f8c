//! The Rust side of a script's `Date`.

use std::borrow::Cow;
use std::fmt;

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use schemars::{JsonSchema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The schema keyword that tells a `Date` from a string that merely holds a time.
pub(crate) const DATE_KEYWORD: &str = "x-date";

/// An instant that scripts see as a real `Date`. Its JSON form is that of `toISOString`, in whole milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(pub Timestamp);

impl Date {
    /// The time on this machine's clock.
    pub fn now() -> Self {
        Self(Timestamp::now())
    }
}

impl From<Timestamp> for Date {
    fn from(timestamp: Timestamp) -> Self {
        Self(timestamp)
    }
}

impl std::str::FromStr for Date {
    type Err = jiff::Error;

    /// Reads a time with an offset, or a day alone, which is midnight UTC as in JavaScript.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.len() == "2000-01-31".len() {
            return Ok(Self(text.parse::<civil::Date>()?.to_zoned_datetime(TimeZone::UTC)?.timestamp()));
        }
        text.parse().map(Self)
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.0)
    }
}

impl Serialize for Date {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Date {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map_err(|_| de::Error::custom("expected a Date, or text such as 2024-01-31T09:00:00Z"))
    }
}

impl JsonSchema for Date {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Date".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> schemars::Schema {
        json_schema!({ "type": "string", "format": "date-time", DATE_KEYWORD: true })
    }
}
