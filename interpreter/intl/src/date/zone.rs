//! IANA time zones, from the database that is compiled in.

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, TimeZone, TimeZoneDatabase};

use super::calendar::{CYCLE_DAYS, DAY, near_range};
use crate::Error;

/// A time zone. The default is UTC.
#[derive(Debug, Clone, Default)]
pub struct Zone(Option<TimeZone>);

impl Zone {
    /// Looks up an IANA name, in any letter case.
    pub fn get(name: &str) -> Result<Zone, Error> {
        if name.eq_ignore_ascii_case("UTC") {
            return Ok(Zone(None));
        }
        match TimeZoneDatabase::bundled().get(name) {
            Ok(rules) if !rules.is_unknown() => Ok(Zone(Some(rules))),
            _ => Err(Error::Zone(name.to_owned())),
        }
    }

    /// The name as the database spells it.
    pub fn name(&self) -> &str {
        self.0.as_ref().and_then(TimeZone::iana_name).unwrap_or("UTC")
    }

    /// What the zone's clocks show at a time value.
    pub fn to_local(&self, time: f64) -> f64 {
        time + f64::from(self.offset(time)) * 1000.0
    }

    /// The time value at which the clocks show `local`. In a gap or a repeat, the offset before the change applies.
    pub fn to_utc(&self, local: f64) -> f64 {
        let (Some(rules), Some(wall)) = (&self.0, equivalent_instant(local)) else { return local };
        let offset = match rules.to_ambiguous_timestamp(TimeZone::UTC.to_datetime(wall)).offset() {
            AmbiguousOffset::Unambiguous { offset } => offset,
            AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. } => before,
        };
        local - f64::from(offset.seconds()) * 1000.0
    }

    pub(super) fn is_daylight(&self, time: f64) -> bool {
        self.0.as_ref().zip(equivalent_instant(time)).is_some_and(|(rules, at)| rules.to_offset_info(at).dst().is_dst())
    }

    /// Seconds east of Greenwich at a time value.
    pub fn offset(&self, time: f64) -> i32 {
        self.0.as_ref().and_then(|rules| Some(rules.to_offset(equivalent_instant(time)?).seconds())).unwrap_or(0)
    }
}

/// jiff ends at year 9999, so distant times move by whole calendar cycles to where the same rules apply.
fn equivalent_instant(time: f64) -> Option<Timestamp> {
    const CYCLE: i64 = CYCLE_DAYS * DAY;
    let time = near_range(time)?;
    let time = if time.abs() < 3 * CYCLE { time } else { time % CYCLE + time.signum() * 2 * CYCLE };
    Timestamp::from_second(time.div_euclid(1000)).ok()
}
