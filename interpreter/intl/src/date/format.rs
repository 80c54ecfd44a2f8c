//! `Intl.DateTimeFormat` and the `toLocale` methods of dates.
//!
//! The requested fields spell a skeleton such as `yMMMd`, which is the key of a pattern such as `{M:3} {d}, {y}`.
//! In a pattern, doubled letters pad to two digits, and `:3` takes a name from the locale's row `names/3`.

use super::{Fields, Zone, time_clip};
use crate::parts::LITERAL;
use crate::table::column;
use crate::{Error, Locale, Options, Parts};

/// Which halves of a date and time a method shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shown {
    /// As `toLocaleDateString`.
    Date,
    /// As `toLocaleTimeString`.
    Time,
    /// As `toLocaleString`.
    Both,
    /// As `Intl.DateTimeFormat`: whatever is asked for, or else the date.
    Any,
}

const NAMES: &[&str] = &["short", "long", "narrow"];
const NUMBERS: &[&str] = &["numeric", "2-digit"];
const STYLES: &[&str] = &["full", "long", "medium", "short"];
/// Each field's option, its values and its letter, in the order of a skeleton.
const FIELDS: [(&str, &[&str], &str); 8] = [
    ("weekday", NAMES, "E"),
    ("era", NAMES, "G"),
    ("year", NUMBERS, "y"),
    ("month", &["numeric", "2-digit", "short", "long", "narrow"], "M"),
    ("day", NUMBERS, "d"),
    ("hour", NUMBERS, "h"),
    ("minute", NUMBERS, "m"),
    ("second", NUMBERS, "s"),
];

/// The value of each of [`FIELDS`].
type Widths = [Option<&'static str>; 8];

/// Formats dates and times.
#[derive(Debug, Clone)]
pub struct DateTimeFormat {
    locale: Locale,
    zone: Zone,
    pattern: String,
    widths: Widths,
    hour_cycle: &'static str,
    fraction_digits: Option<i32>,
    zone_name: Option<&'static str>,
    date_style: Option<&'static str>,
    time_style: Option<&'static str>,
}

impl DateTimeFormat {
    /// The options that [`DateTimeFormat::new`] reads.
    pub const OPTIONS: &[&str] = &[
        "calendar",
        "numberingSystem",
        "hour12",
        "hourCycle",
        "timeZone",
        "weekday",
        "era",
        "year",
        "month",
        "day",
        "dayPeriod",
        "hour",
        "minute",
        "second",
        "fractionalSecondDigits",
        "timeZoneName",
        "dateStyle",
        "timeStyle",
    ];

    /// Checks the options. `zone` applies unless they name another.
    pub fn new(locale: Locale, options: &Options, zone: &Zone, shown: Shown) -> Result<Self, Error> {
        options.only("calendar", &["gregory"])?;
        options.only("numberingSystem", &["latn"])?;
        options.only("dayPeriod", &[])?;
        let zone_names = ["short", "long", "shortOffset", "longOffset"];
        options.only("timeZoneName", &zone_names)?;
        let mut widths = Widths::default();
        for (width, (name, values, _)) in widths.iter_mut().zip(FIELDS) {
            *width = options.choice(name, values)?;
        }
        let mut format = DateTimeFormat {
            locale,
            zone: options.text("timeZone").map_or_else(|| Ok(zone.clone()), |name| Zone::get(&name))?,
            pattern: String::new(),
            widths,
            hour_cycle: hour_cycle(locale, options)?,
            fraction_digits: options.integer("fractionalSecondDigits", 1..=3)?,
            zone_name: options.choice("timeZoneName", &zone_names)?,
            date_style: options.choice("dateStyle", STYLES)?,
            time_style: options.choice("timeStyle", STYLES)?,
        };
        let pattern = if format.has_style() {
            format.check_styles(shown)?;
            format.style_pattern()
        } else {
            format.add_defaults(shown);
            format.field_pattern()
        };
        format.pattern = pattern.ok_or_else(|| {
            let given = FIELDS.iter().zip(format.widths).filter_map(|(field, width)| width.and(Some(field.0)));
            let given: Vec<_> = given.chain(format.fraction_digits.and(Some("fractionalSecondDigits"))).collect();
            Error::Unsupported(format!("The combination of the fields {}", given.join(", ")))
        })?;
        Ok(format)
    }

    /// Formats a time value.
    pub fn format(&self, time: f64) -> Result<String, Error> {
        // V8 keeps CLDR's narrow space before "PM" out of the text, though not out of the parts.
        Ok(self.format_to_parts(time)?.into_text().replace('\u{202f}', " "))
    }

    /// Formats a time value, keeping the pieces apart.
    pub fn format_to_parts(&self, time: f64) -> Result<Parts, Error> {
        let time = time_clip(time);
        let fields = Fields::of(self.zone.to_local(time)).ok_or(Error::Time)?;
        let mut parts = Parts::default();
        for piece in self.pattern.split('{') {
            let (token, literal) = piece.split_once('}').unwrap_or(("", piece));
            self.push_field(&mut parts, token, time, fields);
            parts.push(LITERAL, literal);
        }
        Ok(parts)
    }

    fn push_field(&self, parts: &mut Parts, token: &str, time: f64, fields: Fields) {
        let (kind, number) = match token.chars().next() {
            None => return,
            Some('E') => ("weekday", fields.weekday),
            Some('G') => ("era", (fields.year > 0).into()),
            Some('y') => ("year", if fields.year > 0 { fields.year } else { 1 - fields.year }),
            Some('M') => ("month", fields.month + i32::from(!token.contains(':'))),
            Some('d') => ("day", fields.day),
            Some('a') => ("dayPeriod", fields.hour / 12),
            Some('h') => match self.hour_cycle {
                "h11" => ("hour", fields.hour % 12),
                "h12" => ("hour", (fields.hour + 11) % 12 + 1),
                "h24" => ("hour", (fields.hour + 23) % 24 + 1),
                _ => ("hour", fields.hour),
            },
            Some('m') => ("minute", fields.minute),
            Some('s') => ("second", fields.second),
            Some(_) => {
                let style = self.zone_name.unwrap_or(if self.time_style == Some("full") { "long" } else { "short" });
                return parts.push("timeZoneName", &self.zone.display_name(time, self.locale, style));
            }
        };
        match token.split_once(':') {
            Some((_, list)) => parts.push(kind, column(self.locale.get(&format!("names/{list}")), number as usize)),
            None if token.len() == 2 => parts.push(kind, &format!("{:02}", number % 100)),
            None => parts.push(kind, &number.to_string()),
        }
        if let ("second", Some(digits)) = (kind, self.fraction_digits) {
            parts.push(LITERAL, column(self.locale.get("symbols"), 0));
            parts.push("fractionalSecond", &format!("{:03}", fields.millisecond)[..digits as usize]);
        }
    }

    fn has_style(&self) -> bool {
        self.date_style.or(self.time_style).is_some()
    }

    fn check_styles(&self, shown: Shown) -> Result<(), Error> {
        let has_fields = self.widths.iter().any(Option::is_some) || self.fraction_digits.is_some();
        Err(Error::Conflict(match shown {
            _ if has_fields || self.zone_name.is_some() => {
                "dateStyle and timeStyle cannot be combined with single fields"
            }
            Shown::Date if self.time_style.is_some() => "toLocaleDateString takes no timeStyle",
            Shown::Time if self.date_style.is_some() => "toLocaleTimeString takes no dateStyle",
            _ => return Ok(()),
        }))
    }

    fn style_pattern(&self) -> Option<String> {
        let [date, time] = [self.date_style, self.time_style].map(Option::unwrap_or_default);
        let hour = if time.is_empty() { "" } else { self.hour_letter() };
        self.locale.find(&format!("style/{date}/{time}/{hour}")).map(str::to_owned)
    }

    fn add_defaults(&mut self, shown: Shown) {
        let [weekday, _, year, month, day, hour, minute, second] = self.widths;
        let has_date = weekday.or(year).or(month).or(day).is_some();
        let has_time = hour.or(minute).or(second).is_some() || self.fraction_digits.is_some();
        let missing = match shown {
            Shown::Date if !has_date => 2..5,
            Shown::Time if !has_time => 5..8,
            Shown::Both if !has_date && !has_time => 2..8,
            Shown::Any if !has_date && !has_time => 2..5,
            _ => return,
        };
        self.widths[missing].fill(Some("numeric"));
    }

    fn field_pattern(&self) -> Option<String> {
        let [weekday, _, _, month, .., second] = self.widths;
        if self.fraction_digits.is_some() && second.is_none() {
            return None;
        }
        let (date, time) = (self.skeleton(0..5), self.skeleton(5..8));
        let zones: &[&str] = match self.zone_name {
            None => &[""],
            Some("short") => &["z"],
            Some("long") => &["zzzz", "z"],
            Some("shortOffset") => &["O", "z"],
            Some(_) => &["OOOO", "z"],
        };
        let with_time =
            |date: &str| zones.iter().find_map(|zone| self.locale.find(&format!("time/{date}{time}{zone}")));
        if let Some(whole) = with_time(&date).filter(|_| date.is_empty() || self.fraction_digits.is_none()) {
            return Some(whole.to_owned());
        }
        let date = self.locale.find(&format!("date/{date}"))?;
        if time.is_empty() && self.zone_name.is_none() {
            return Some(date.to_owned());
        }
        let glue = match (month, weekday) {
            (Some("long"), Some(_)) => "glue/full",
            (Some("long"), None) => "glue/long",
            (Some("short"), _) => "glue/medium",
            _ => "glue/short",
        };
        Some([date, self.locale.get(glue), with_time("")?].concat())
    }

    fn skeleton(&self, fields: std::ops::Range<usize>) -> String {
        let mut skeleton = String::new();
        for at in fields {
            let letter = if FIELDS[at].0 == "hour" { self.hour_letter() } else { FIELDS[at].2 };
            let count = match self.widths[at] {
                None => 0,
                Some("2-digit") => 2,
                Some("short") if letter == "M" => 3,
                Some("long") => 4,
                Some("narrow") => 5,
                Some(_) => 1,
            };
            skeleton.extend(std::iter::repeat_n(letter, count));
        }
        skeleton
    }

    fn hour_letter(&self) -> &'static str {
        if self.hour_cycle.starts_with("h1") { "h" } else { "H" }
    }

    /// `resolvedOptions`.
    pub fn resolved(&self) -> Options {
        let cycle = self.pattern.contains("{h").then_some(self.hour_cycle);
        let mut options = Options::default()
            .with("locale", self.locale.tag())
            .with("calendar", "gregory")
            .with("numberingSystem", "latn")
            .with("timeZone", self.zone.canonical_name())
            .with_some("hourCycle", cycle)
            .with_some("hour12", cycle.map(|_| self.hour_letter() == "h"));
        for ((name, _, letter), width) in FIELDS.into_iter().zip(self.widths) {
            // The locale has the last word on padding.
            let has = |token: String| self.pattern.contains(&token);
            let width = width.map(|width| match width {
                _ if has(format!("{{{letter}{letter}}}")) => "2-digit",
                _ if has(format!("{{{letter}}}")) => "numeric",
                _ => width,
            });
            options = options.with_some(name, width);
        }
        options
            .with_some("fractionalSecondDigits", self.fraction_digits)
            .with_some("timeZoneName", self.zone_name)
            .with_some("dateStyle", self.date_style)
            .with_some("timeStyle", self.time_style)
    }
}

fn hour_cycle(locale: Locale, options: &Options) -> Result<&'static str, Error> {
    let usual = locale.get("hourCycle");
    let chosen = options.choice("hourCycle", &["h11", "h12", "h23", "h24"])?;
    if usual == "h23" {
        // ICU pads this cycle by other rules than the tables hold.
        options.only("hourCycle", &["h11", "h12", "h23"])?;
    }
    // As in Node 20, `hour12` keeps the locale's habit of counting from 0 or from 1.
    Ok(match (options.flag("hour12"), usual) {
        (None, _) => chosen.unwrap_or(usual),
        (Some(true), "h23") => "h11",
        (Some(true), _) => "h12",
        (Some(false), "h12") => "h24",
        (Some(false), _) => "h23",
    })
}
