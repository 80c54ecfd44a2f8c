//! `Intl.NumberFormat`.
//!
//! The digits are wrapped in up to three patterns: the compact name, the sign with any symbol, and the name of a unit
//! or currency. In a pattern `#` is what it wraps, `¤` the currency, `-`, `+` and `%` the signs, and `[text]` a name.

use super::decimal::{Class, Decimal};
use super::digits::{Digits, Rounded};
use super::plural::{cardinal, form};
use crate::parts::LITERAL;
use crate::table::{Table, column};
use crate::{Error, Locale, Options, Parts, Setting};

/// The currencies that do not have two decimals.
const CURRENCY_DECIMALS: Table = Table(include_str!("../../data/currencies.tsv"));
const LARGEST_COMPACT: i32 = 19;

/// Formats numbers, percentages, money and measures.
#[derive(Debug, Clone)]
pub struct NumberFormat {
    locale: Locale,
    style: Style,
    digits: Digits,
    notation: &'static str,
    compact_display: &'static str,
    sign_display: &'static str,
    grouping: Option<&'static str>,
    symbols: Symbols,
}

#[derive(Debug, Clone)]
enum Style {
    Decimal,
    Percent,
    Currency { code: String, display: &'static str, sign: &'static str },
    Unit { unit: String, display: &'static str },
}

#[derive(Debug, Clone)]
struct Symbols {
    point: &'static str,
    group: &'static str,
    minus: &'static str,
    exponent: &'static str,
    nan: &'static str,
    /// The size of the groups above the thousands.
    group_size: i32,
    /// Whether numbers of four digits stay ungrouped.
    sparing: bool,
}

impl NumberFormat {
    /// The options that [`NumberFormat::new`] reads.
    pub const OPTIONS: &[&str] = &[
        "numberingSystem",
        "style",
        "currency",
        "currencyDisplay",
        "currencySign",
        "unit",
        "unitDisplay",
        "notation",
        "minimumIntegerDigits",
        "minimumFractionDigits",
        "maximumFractionDigits",
        "minimumSignificantDigits",
        "maximumSignificantDigits",
        "roundingIncrement",
        "roundingMode",
        "roundingPriority",
        "trailingZeroDisplay",
        "compactDisplay",
        "useGrouping",
        "signDisplay",
    ];

    /// Checks the options.
    pub fn new(locale: Locale, options: &Options) -> Result<Self, Error> {
        options.only("numberingSystem", &["latn"])?;
        let style = Style::new(locale, options)?;
        let notation = options.one_of("notation", &["standard", "compact", "scientific", "engineering"])?;
        let compact = notation == "compact";
        let sign_display = options.one_of("signDisplay", &["auto", "never", "always", "exceptZero", "negative"])?;
        let decimals = match &style {
            Style::Unit { unit, display: "narrow" } if compact && unit == "percent" => {
                return Err(Error::Unsupported("A narrow percent unit in compact notation".to_owned()));
            }
            Style::Currency { code, .. } => {
                let count = CURRENCY_DECIMALS.get(code).and_then(|count| count.parse().ok()).unwrap_or(2);
                (count, count)
            }
            Style::Percent => (0, 0),
            _ => (0, 3),
        };
        let grouping = match options.get("useGrouping") {
            _ if options.flag("useGrouping") == Some(false) => None,
            Some(Setting::Flag(_)) => Some("always"),
            _ => match options.choice("useGrouping", &["auto", "min2", "always", "true", "false"])? {
                None | Some("true" | "false") => Some(if compact { "min2" } else { "auto" }),
                chosen => chosen,
            },
        };
        let mut columns = locale.get("symbols").split('\t');
        let [point, group, minus, exponent, nan, size, least] = std::array::from_fn(|_| columns.next().unwrap_or(""));
        // Indian grouping does not carry over to accounting.
        let in_accounts = matches!(style, Style::Currency { sign: "accounting", display, .. } if display != "name");
        let group_size = size.parse().ok().filter(|_| !in_accounts || sign_display == "never").unwrap_or(3);
        Ok(NumberFormat {
            locale,
            style,
            digits: Digits::new(options, decimals, compact)?,
            notation,
            compact_display: options.one_of("compactDisplay", &["short", "long"])?,
            sign_display,
            grouping,
            symbols: Symbols { point, group, minus, exponent, nan, group_size, sparing: compact || least == "2" },
        })
    }

    /// Formats a number.
    pub fn format(&self, value: Decimal) -> Parts {
        let row = |key: String| self.locale.find(&key);
        let percent = || (self.notation == "compact").then(|| (self.locale.get("compact/percent"), "unit"));
        match &self.style {
            Style::Percent => self.format_in(value.shifted(2), percent()),
            Style::Unit { unit, display: "short" } if unit == "percent" && percent().is_some() => {
                self.format_in(value, percent())
            }
            Style::Currency { code, display: "name", .. } => {
                let forms = row(format!("currency/{code}")).unwrap_or_else(|| self.locale.get("currency/other"));
                self.format_in(value, Some((forms, "currency")))
            }
            Style::Unit { unit, display } => {
                self.format_in(value, row(format!("unit/{unit}/{display}")).zip(Some("unit")))
            }
            _ => self.format_in(value, None),
        }
    }

    /// `outer` holds the plural forms of the outermost pattern, and the type of the name in it.
    pub(crate) fn format_in(&self, value: Decimal, outer: Option<(&'static str, &'static str)>) -> Parts {
        let kind = match self.style {
            _ if outer.is_some() => "decimal",
            Style::Percent => "percent",
            Style::Currency { sign: "accounting", .. } => "accounting",
            Style::Currency { .. } => "currency",
            _ => "decimal",
        };
        let has_symbol = matches!(kind, "accounting" | "currency");
        let (number, exponent, compact) = self.scale(value, if has_symbol { "currency" } else { self.compact_display });
        let sign = self.sign(&number.value);
        let mut parts = self.digit_parts(&number, exponent);
        let signed = column(self.locale.get(&format!("number/{kind}")), sign);
        parts = match compact {
            Some(forms) if has_symbol => self.wrap(&parts, column(forms, sign), "compact"),
            Some(forms) => {
                let is_one = !number.value.negative && number.value.magnitude() == 0 && number.value.lowest() == 0;
                let exact = is_one && number.value.digit(0) == 1 && forms.contains("\t1=");
                let category = if exact { "1" } else { cardinal(self.locale, &number, 0) };
                self.wrap(&self.wrap(&parts, form(forms, category), "compact"), signed, LITERAL)
            }
            None => self.wrap(&parts, signed, LITERAL),
        };
        match outer {
            Some((forms, name)) => self.wrap(&parts, form(forms, cardinal(self.locale, &number, exponent)), name),
            None => parts,
        }
    }

    /// The number to show, the power of ten taken out of it, and the compact patterns that name that power.
    fn scale(&self, value: Decimal, names: &str) -> (Rounded, i32, Option<&'static str>) {
        let scale_at = |magnitude: i32| match self.notation {
            "scientific" => (magnitude, None),
            "engineering" => (magnitude.div_euclid(3) * 3, None),
            "compact" => {
                let row = self.locale.find(&format!("compact/{names}/{}", magnitude.min(LARGEST_COMPACT)));
                let row = row.and_then(|row| row.split_once('\t'));
                row.map_or((0, None), |(power, forms)| (power.parse().unwrap_or(0), Some(forms)))
            }
            _ => (0, None),
        };
        let (exponent, _) = scale_at(value.magnitude());
        let mut number = self.digits.round(value.shifted(-exponent));
        // Rounding may have carried into the next power: 999,999 is 1M and not 1000K.
        let (carried, forms) = scale_at(number.value.magnitude() + exponent);
        if self.notation != "standard" && carried != exponent && !number.value.is_zero() {
            number = self.digits.round(number.value.shifted(exponent - carried));
            return (number, carried, forms);
        }
        (number, exponent, forms)
    }

    /// The column of a signed pattern: none, minus or plus.
    fn sign(&self, value: &Decimal) -> usize {
        match self.sign_display {
            "never" => 0,
            "exceptZero" | "negative" if value.is_zero() || value.class == Class::NaN => 0,
            _ if value.negative => 1,
            "always" | "exceptZero" => 2,
            _ => 0,
        }
    }

    fn digit_parts(&self, Rounded { value, decimals }: &Rounded, exponent: i32) -> Parts {
        let mut parts = Parts::default();
        match value.class {
            Class::NaN => parts.push("nan", self.symbols.nan),
            Class::Infinite => parts.push("infinity", "∞"),
            Class::Finite => {
                self.push_integer(&mut parts, value);
                if *decimals > 0 {
                    parts.push("decimal", self.symbols.point);
                    parts.push("fraction", &value.text(-1, -decimals));
                }
                if matches!(self.notation, "scientific" | "engineering") {
                    parts.push("exponentSeparator", self.symbols.exponent);
                    if exponent < 0 {
                        parts.push("exponentMinusSign", self.symbols.minus);
                    }
                    parts.push("exponentInteger", &exponent.abs().to_string());
                }
            }
        }
        parts
    }

    fn push_integer(&self, parts: &mut Parts, value: &Decimal) {
        let mut high = value.magnitude().max(self.digits.integer - 1);
        let grouped = match self.grouping {
            None => false,
            Some("min2") => high > 3,
            Some("auto") => high > 3 || !self.symbols.sparing,
            Some(_) => true,
        };
        while grouped && high >= 3 {
            let low = high - (high - 3) % self.symbols.group_size;
            parts.push("integer", &value.text(high, low));
            parts.push("group", self.symbols.group);
            high = low - 1;
        }
        parts.push("integer", &value.text(high, 0));
    }

    /// Fills in a pattern. `name` is the type of the text in brackets.
    fn wrap(&self, inner: &Parts, mut pattern: &str, name: &'static str) -> Parts {
        let mut parts = Parts::default();
        let is_finite = inner.iter().any(|(kind, _)| kind == "integer");
        // A symbol such as "CHF" keeps a space from the digits, and "$" does not.
        let spaced = |edge: Option<char>| is_finite && edge.is_some_and(|c| c.is_alphabetic() || c == '.');
        while let Some(first) = pattern.chars().next() {
            let (this, rest) = pattern.split_at(first.len_utf8());
            pattern = rest;
            match first {
                '#' => parts.append(inner),
                '-' => parts.push("minusSign", self.symbols.minus),
                '+' => parts.push("plusSign", this),
                '%' => parts.push("percentSign", this),
                '¤' => {
                    let symbol = self.currency_symbol();
                    parts.push("currency", symbol);
                    if rest.starts_with('#') && spaced(symbol.chars().last()) {
                        parts.push(LITERAL, "\u{a0}");
                    }
                }
                '[' => {
                    let (text, rest) = rest.split_once(']').unwrap_or_default();
                    parts.push(name, text);
                    pattern = rest;
                }
                _ => parts.push(LITERAL, this),
            }
        }
        parts
    }

    fn currency_symbol(&self) -> &str {
        let Style::Currency { code, display, .. } = &self.style else { return "" };
        match (*display, self.locale.find(&format!("symbol/{code}"))) {
            ("symbol", Some(symbols)) => column(symbols, 0),
            ("narrowSymbol", Some(symbols)) => column(symbols, 1),
            _ => code,
        }
    }

    /// `resolvedOptions`.
    pub fn resolved(&self) -> Options {
        let options = Options::default().with("locale", self.locale.tag()).with("numberingSystem", "latn");
        let options = match &self.style {
            Style::Decimal => options.with("style", "decimal"),
            Style::Percent => options.with("style", "percent"),
            Style::Currency { code, display, sign } => options
                .with("style", "currency")
                .with("currency", code.as_str())
                .with("currencyDisplay", *display)
                .with("currencySign", *sign),
            Style::Unit { unit, display } => {
                options.with("style", "unit").with("unit", unit.as_str()).with("unitDisplay", *display)
            }
        };
        let options = (self.digits.resolve_counts(options))
            .with("useGrouping", self.grouping.map_or(Setting::Flag(false), Setting::from))
            .with("notation", self.notation)
            .with_some("compactDisplay", (self.notation == "compact").then_some(self.compact_display))
            .with("signDisplay", self.sign_display);
        self.digits.resolve_rounding(options)
    }
}

impl Style {
    fn new(locale: Locale, options: &Options) -> Result<Style, Error> {
        let style = options.one_of("style", &["decimal", "percent", "currency", "unit"])?;
        let code = options.text("currency").map(|code| code.to_ascii_uppercase());
        if code.as_ref().is_some_and(|code| code.len() != 3 || !code.bytes().all(|byte| byte.is_ascii_uppercase())) {
            return Err(options.invalid("currency"));
        }
        let display = options.one_of("currencyDisplay", &["symbol", "narrowSymbol", "code", "name"])?;
        let sign = options.one_of("currencySign", &["standard", "accounting"])?;
        let unit_display = options.one_of("unitDisplay", &["short", "long", "narrow"])?;
        match style {
            "percent" => Ok(Style::Percent),
            "currency" => {
                let code = code.ok_or(Error::Conflict("Currency code is required with currency style."))?;
                match locale.find(&format!("irregular/{code}")) {
                    Some(_) => Err(Error::Unsupported(format!("The currency {code} in {}", locale.tag()))),
                    None => Ok(Style::Currency { code, display, sign }),
                }
            }
            "unit" => {
                let unit = options.text("unit").ok_or(Error::Conflict("Unit is required with unit style."))?;
                match locale.find(&format!("unit/{unit}/{unit_display}")) {
                    Some(_) => Ok(Style::Unit { unit, display: unit_display }),
                    None => Err(Error::Unsupported(format!("The unit \"{unit}\""))),
                }
            }
            _ => Ok(Style::Decimal),
        }
    }
}
