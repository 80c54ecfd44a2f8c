//! The proleptic Gregorian calendar over JavaScript's range, which is wider than jiff's.

pub(super) const DAY: i64 = 86_400_000;
/// The calendar repeats, weekdays included, every 400 years.
pub(super) const CYCLE_DAYS: i64 = 146_097;
pub(super) const MAX_TIME: f64 = 8.64e15;
/// Days from 1 March of year 0 to 1970. Years are counted from March so that the leap day comes last.
const EPOCH_DAYS: i64 = 719_468;

/// What a calendar and a clock show.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fields {
    /// Year 0 is 1 BC.
    pub year: i32,
    /// January is 0.
    pub month: i32,
    /// The first is 1.
    pub day: i32,
    /// Sunday is 0.
    pub weekday: i32,
    /// 0 to 23.
    pub hour: i32,
    /// 0 to 59.
    pub minute: i32,
    /// 0 to 59.
    pub second: i32,
    /// 0 to 999.
    pub millisecond: i32,
}

impl Fields {
    /// Splits a time value, or a local time from [`Zone::to_local`](crate::Zone::to_local). `None` if it is invalid.
    pub fn of(time: f64) -> Option<Fields> {
        let time = near_range(time)?;
        let (days, clock) = (time.div_euclid(DAY), time.rem_euclid(DAY) as i32);
        let (cycle, day) = ((days + EPOCH_DAYS).div_euclid(CYCLE_DAYS), (days + EPOCH_DAYS).rem_euclid(CYCLE_DAYS));
        let year = (day - day / 1460 + day / 36_524 - day / (CYCLE_DAYS - 1)) / 365;
        let day = day - days_before_year(year);
        let month = (5 * day + 2) / 153;
        Some(Fields {
            year: (cycle * 400 + year + i64::from(month >= 10)) as i32,
            month: ((month + 2) % 12) as i32,
            day: (day - days_before_month(month) + 1) as i32,
            weekday: (days + 4).rem_euclid(7) as i32,
            hour: clock / 3_600_000,
            minute: clock / 60_000 % 60,
            second: clock / 1000 % 60,
            millisecond: clock % 1000,
        })
    }

    /// The fields in the order that [`make_date`] takes.
    pub fn to_array(self) -> [f64; 7] {
        [self.year, self.month, self.day, self.hour, self.minute, self.second, self.millisecond].map(f64::from)
    }
}

/// Joins year, month, day, hour, minute, second and millisecond, carrying any excess. The result is not clipped.
pub fn make_date(fields: [f64; 7]) -> f64 {
    let [year, month, day, hour, minute, second, millisecond] = fields.map(f64::trunc);
    // V8's bounds, past which the date is invalid whatever the other fields are.
    if !fields.iter().all(|field| field.is_finite()) || year.abs() > 1e6 || month.abs() > 1e7 {
        return f64::NAN;
    }
    let months = year as i64 * 12 + month as i64 - 2;
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
    let first = year.div_euclid(400) * CYCLE_DAYS + days_before_year(year.rem_euclid(400)) + days_before_month(month);
    let clock = hour * 3_600_000.0 + minute * 60_000.0 + second * 1000.0 + millisecond;
    ((first - EPOCH_DAYS - 1) as f64 + day) * DAY as f64 + clock
}

/// A whole number of milliseconds within JavaScript's range, or NaN.
pub fn time_clip(time: f64) -> f64 {
    if time.abs() <= MAX_TIME { time.trunc() + 0.0 } else { f64::NAN }
}

/// Local times may lie a zone's offset outside the range of time values.
pub(super) fn near_range(time: f64) -> Option<i64> {
    (time.abs() <= MAX_TIME + 2.0 * DAY as f64).then_some(time as i64)
}

fn days_before_year(year_of_cycle: i64) -> i64 {
    year_of_cycle * 365 + year_of_cycle / 4 - year_of_cycle / 100
}

fn days_before_month(months_after_march: i64) -> i64 {
    (153 * months_after_march + 2) / 5
}
