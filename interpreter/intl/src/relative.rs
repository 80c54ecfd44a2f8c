//! `Intl.RelativeTimeFormat`.

use crate::parts::LITERAL;
use crate::{Error, Locale, NumberFormat, Options, Parts};

const UNITS: [&str; 8] = ["second", "minute", "hour", "day", "week", "month", "quarter", "year"];

/// Writes a distance in time as in "3 days ago".
#[derive(Debug, Clone)]
pub struct RelativeTimeFormat {
    locale: Locale,
    style: &'static str,
    numeric: &'static str,
    numbers: NumberFormat,
}

impl RelativeTimeFormat {
    /// The options that [`RelativeTimeFormat::new`] reads.
    pub const OPTIONS: &[&str] = &["numberingSystem", "style", "numeric"];

    /// Checks the options.
    pub fn new(locale: Locale, options: &Options) -> Result<Self, Error> {
        options.only("numberingSystem", &["latn"])?;
        Ok(RelativeTimeFormat {
            locale,
            style: options.one_of("style", &["long", "short", "narrow"])?,
            numeric: options.one_of("numeric", &["always", "auto"])?,
            numbers: NumberFormat::new(locale, &Options::default().with("roundingMode", "halfEven"))?,
        })
    }

    /// Formats `value` of a unit such as `day` or `days`. Negative values are in the past.
    pub fn format(&self, value: f64, unit: &str) -> Result<Parts, Error> {
        let singular = unit.strip_suffix('s').unwrap_or(unit);
        if !value.is_finite() {
            return Err(Error::Value { name: "value", value: ryu_js::Buffer::new().format(value).to_owned() });
        }
        if !UNITS.contains(&singular) {
            return Err(Error::Value { name: "unit", value: unit.to_owned() });
        }
        let row = |last: &str| self.locale.find(&format!("relative/{singular}/{}/{last}", self.style));
        // ICU takes a value within a hundredth of a whole number for that number.
        let hundredths = (value * 100.0).round() as i64;
        if self.numeric == "auto"
            && hundredths % 100 == 0
            && let Some(phrase) = row(&(hundredths / 100).to_string())
        {
            let mut parts = Parts::default();
            parts.push(LITERAL, phrase);
            return Ok(parts);
        }
        let forms = row(if value.is_sign_negative() { "past" } else { "future" }).unwrap_or_default();
        Ok(self.numbers.format_in(value.abs().into(), Some((forms, LITERAL))))
    }

    /// `resolvedOptions`.
    pub fn resolved(&self) -> Options {
        Options::default()
            .with("locale", self.locale.tag())
            .with("style", self.style)
            .with("numeric", self.numeric)
            .with("numberingSystem", "latn")
    }
}
