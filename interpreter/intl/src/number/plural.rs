//! `Intl.PluralRules`, and the choice among the forms of a pattern.

use super::decimal::Class;
use super::digits::{Digits, Rounded};
use crate::{Error, Locale, Options};

/// Says which form of a word goes with a number.
#[derive(Debug, Clone)]
pub struct PluralRules {
    locale: Locale,
    kind: &'static str,
    digits: Digits,
}

impl PluralRules {
    /// The options that [`PluralRules::new`] reads.
    pub const OPTIONS: &[&str] = &[
        "type",
        "minimumIntegerDigits",
        "minimumFractionDigits",
        "maximumFractionDigits",
        "minimumSignificantDigits",
        "maximumSignificantDigits",
        "roundingIncrement",
        "roundingMode",
        "roundingPriority",
        "trailingZeroDisplay",
    ];

    /// Checks the options.
    pub fn new(locale: Locale, options: &Options) -> Result<Self, Error> {
        let kind = options.one_of("type", &["cardinal", "ordinal"])?;
        Ok(PluralRules { locale, kind, digits: Digits::new(options, (0, 3), false)? })
    }

    /// `one`, `two`, `few`, `many` or `other`.
    pub fn select(&self, number: f64) -> &'static str {
        let number = self.digits.round(number.into());
        if self.kind == "cardinal" { cardinal(self.locale, &number, 0) } else { ordinal(self.locale, &number) }
    }

    /// What [`PluralRules::select`] can return.
    pub fn categories(&self) -> &'static [&'static str] {
        match (self.kind, self.locale.language()) {
            ("cardinal", "es" | "fr" | "it" | "pt") => &["many", "one", "other"],
            ("cardinal", "de" | "en" | "nl" | "sv") | ("ordinal", "fr" | "sv") => &["one", "other"],
            ("ordinal", "en") => &["few", "one", "two", "other"],
            ("ordinal", "it") => &["many", "other"],
            _ => &["other"],
        }
    }

    /// `resolvedOptions`, but for the categories.
    pub fn resolved(&self) -> Options {
        self.digits.resolve_counts(Options::default().with("locale", self.locale.tag()).with("type", self.kind))
    }
}

/// The category of `number` times ten to the `exponent`, when it is written in that way.
pub(super) fn cardinal(locale: Locale, number: &Rounded, exponent: i32) -> &'static str {
    let value = number.value.clone().shifted(exponent);
    let whole = number.decimals <= exponent;
    let is_one = value.magnitude() == 0 && value.lowest() == 0 && value.digit(0) == 1;
    let millions = if exponent == 0 { whole && value.lowest() >= 6 } else { !(0..=5).contains(&exponent) };
    match locale.language() {
        _ if value.class != Class::Finite => "other",
        "fr" | "pt" if exponent >= 0 && value.magnitude() <= 0 && value.digit(0) <= 1 => "one",
        "de" | "en" | "it" | "nl" | "sv" if is_one && whole => "one",
        "es" if is_one => "one",
        "es" | "fr" | "it" | "pt" if millions => "many",
        _ => "other",
    }
}

fn ordinal(locale: Locale, Rounded { value, .. }: &Rounded) -> &'static str {
    let exact = if value.magnitude() < 3 { value.window(0, 3) } else { 0 };
    let last = if value.digit(1) == 1 { 0 } else { value.digit(0) };
    match (locale.language(), exact, last) {
        _ if value.lowest() < 0 => "other",
        ("en", _, 1) | ("sv", _, 1 | 2) | ("fr", 1, _) => "one",
        ("en", _, 2) => "two",
        ("en", _, 3) => "few",
        ("it", 8 | 11 | 80 | 800, _) => "many",
        _ => "other",
    }
}

/// Picks from the `other` form followed by `category=form` columns.
pub(super) fn form(forms: &'static str, category: &str) -> &'static str {
    let named = forms.split('\t').find_map(|form| form.strip_prefix(category)?.strip_prefix('='));
    named.unwrap_or_else(|| crate::table::column(forms, 0))
}
