//! What time zones are called.
//!
//! A zone's row holds its two names for `toString`, then one column for each period of its history: the second at
//! which the period starts, and `offset=id` pairs that lead to the locale's row `zone/id`.

use super::Zone;
use crate::Locale;
use crate::table::{Table, column};

const ZONES: Table = Table(include_str!("../../data/zones.tsv"));

impl Zone {
    /// The name that `resolvedOptions` gives, which is the same for all aliases of a zone.
    pub(super) fn canonical_name(&self) -> &str {
        ZONES.get(&format!("alias/{}", self.name())).unwrap_or(self.name())
    }

    /// The name in brackets at the end of `toString`.
    pub(super) fn plain_name(&self, time: f64) -> String {
        match ZONES.get(self.canonical_name()) {
            Some(row) => column(row, self.is_daylight(time).into()).to_owned(),
            None => self.display_name(time, Locale::default(), "longOffset"),
        }
    }

    /// The name for a value of the option `timeZoneName`. A zone without a name is shown by its offset.
    pub(super) fn display_name(&self, time: f64, locale: Locale, style: &str) -> String {
        let (offset, long) = (self.offset(time), style.starts_with("long"));
        if !style.ends_with("Offset")
            && let Some(names) = self.name_id(time, offset).and_then(|id| locale.find(&format!("zone/{id}")))
            && let name = column(names, long.into())
            && !name.is_empty()
        {
            return name.to_owned();
        }
        let prefix = column(locale.get("offset"), (offset < 0).into());
        let (hours, minutes, seconds) = (offset.abs() / 3600, offset.abs() / 60 % 60, offset.abs() % 60);
        let width = if long { 2 } else { 1 };
        match (long, minutes, seconds) {
            (false, 0, 0) => format!("{prefix}{hours}"),
            (_, _, 0) => format!("{prefix}{hours:0width$}:{minutes:02}"),
            _ => format!("{prefix}{hours:0width$}:{minutes:02}:{seconds:02}"),
        }
    }

    fn name_id(&self, time: f64, offset: i32) -> Option<&'static str> {
        let periods = ZONES.get(self.canonical_name())?.split('\t').skip(2).map(|period| period.split(' '));
        let started =
            periods.filter_map(|mut words| (words.next()?.parse::<f64>().ok()? * 1000.0 <= time).then_some(words));
        started
            .last()?
            .filter_map(|pair| pair.split_once('='))
            .find(|pair| pair.0.parse() == Ok(offset))
            .map(|pair| pair.1)
    }
}
