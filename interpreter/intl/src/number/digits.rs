//! The options that say how many digits a number keeps, and the rounding they ask for.

use super::Decimal;
use crate::{Error, Options};

const MODES: [&str; 9] =
    ["halfExpand", "ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfTrunc", "halfEven"];
const INCREMENTS: [i32; 15] = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];

/// The least and most digits.
type Span = (i32, i32);

#[derive(Debug, Clone)]
pub(super) struct Digits {
    pub integer: i32,
    fraction: Option<Span>,
    significant: Option<Span>,
    priority: &'static str,
    mode: &'static str,
    increment: i32,
    trailing_zeros: &'static str,
}

/// A number ready to be shown.
pub(super) struct Rounded {
    pub value: Decimal,
    /// How many digits follow the point, zeros included.
    pub decimals: i32,
}

impl Digits {
    /// Follows <https://tc39.es/ecma402/#sec-setnumberformatdigitoptions>.
    pub fn new(options: &Options, (least, most): Span, compact: bool) -> Result<Self, Error> {
        let integer = options.integer("minimumIntegerDigits", 1..=21)?.unwrap_or(1);
        let increment = options.integer("roundingIncrement", 1..=5000)?.unwrap_or(1);
        if !INCREMENTS.contains(&increment) {
            return Err(options.invalid("roundingIncrement"));
        }
        let mut priority = options.one_of("roundingPriority", &["auto", "morePrecision", "lessPrecision"])?;
        let min_significant = options.integer("minimumSignificantDigits", 1..=21)?;
        let max_significant = options.integer("maximumSignificantDigits", min_significant.unwrap_or(1)..=21)?;
        let mut significant = (min_significant.or(max_significant).is_some() || priority != "auto")
            .then(|| (min_significant.unwrap_or(1), max_significant.unwrap_or(21)));

        let mut fraction = None;
        if significant.is_none() || priority != "auto" {
            let min = options.integer("minimumFractionDigits", 0..=100)?;
            let max = options.integer("maximumFractionDigits", min.unwrap_or(0)..=100)?;
            let most = if increment == 1 { most } else { least };
            fraction = Some(match (min, max) {
                (None, None) if compact && priority == "auto" => {
                    (significant, priority) = (Some((1, 2)), "morePrecision");
                    (0, 0)
                }
                (None, None) => (least, most),
                (None, Some(max)) => (least.min(max), max),
                (Some(min), max) => (min, max.unwrap_or(most.max(min))),
            });
        }
        if increment != 1 && significant.is_some() {
            return Err(Error::Conflict("roundingIncrement cannot be combined with significant digits"));
        }
        if increment != 1 && fraction.is_some_and(|(min, max)| min != max) {
            return Err(options.invalid("maximumFractionDigits"));
        }
        let mode = options.one_of("roundingMode", &MODES)?;
        let trailing_zeros = options.one_of("trailingZeroDisplay", &["auto", "stripIfInteger"])?;
        Ok(Digits { integer, fraction, significant, priority, mode, increment, trailing_zeros })
    }

    pub fn round(&self, value: Decimal) -> Rounded {
        let (min_fraction, max_fraction) = self.fraction.unwrap_or_default();
        let significant = self.significant.filter(|&(_, max)| {
            let finer = |value: &Decimal| value.magnitude() + 1 - max <= -max_fraction;
            self.fraction.is_none() || finer(&value) == (self.priority == "morePrecision")
        });
        let power = significant.map_or(-max_fraction, |(_, max)| value.magnitude() + 1 - max);
        let value = value.rounded(power, self.increment, self.mode);
        let least = match significant {
            _ if self.trailing_zeros == "stripIfInteger" && value.lowest() >= 0 => 0,
            Some((min, _)) => min - 1 - value.magnitude(),
            None => min_fraction,
        };
        Rounded { decimals: least.max(-value.lowest()).max(0), value }
    }

    pub fn resolve_counts(&self, options: Options) -> Options {
        options
            .with("minimumIntegerDigits", self.integer)
            .with_some("minimumFractionDigits", self.fraction.map(|span| span.0))
            .with_some("maximumFractionDigits", self.fraction.map(|span| span.1))
            .with_some("minimumSignificantDigits", self.significant.map(|span| span.0))
            .with_some("maximumSignificantDigits", self.significant.map(|span| span.1))
    }

    pub fn resolve_rounding(&self, options: Options) -> Options {
        options
            .with("roundingMode", self.mode)
            .with("roundingIncrement", self.increment)
            .with("trailingZeroDisplay", self.trailing_zeros)
            .with("roundingPriority", self.priority)
    }
}
