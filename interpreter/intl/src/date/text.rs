//! The forms of a date that do not depend on the locale.

use super::{Fields, Shown, Zone};

const INVALID: &str = "Invalid Date";
const WEEKDAYS: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
pub(super) const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// `toISOString`. `None` if the date is invalid.
pub fn iso_string(time: f64) -> Option<String> {
    let Fields { year, month, day, hour, minute, second, millisecond, .. } = Fields::of(super::time_clip(time))?;
    let mut text =
        if (0..=9999).contains(&year) { String::with_capacity(24) } else { format!("{:+03}", year / 10_000) };
    if year < 0 {
        text.replace_range(..1, "-");
    }
    let fields = [year.abs(), month + 1, day, hour, minute, second, millisecond];
    for ((field, width), after) in fields.into_iter().zip([4, 2, 2, 2, 2, 2, 3]).zip("--T::.Z".chars()) {
        text.extend((0..width).rev().map(|place| char::from(b'0' + (field / 10_i32.pow(place) % 10) as u8)));
        text.push(after);
    }
    Some(text)
}

/// `toString`, `toDateString` and `toTimeString`.
pub fn local_string(time: f64, zone: &Zone, shown: Shown) -> String {
    let Some(fields) = Fields::of(zone.to_local(time)) else { return INVALID.to_owned() };
    let [weekday, month, day, year, clock] = words(fields);
    let date = || format!("{weekday} {month} {day} {year}");
    let clock = || {
        let minutes = zone.offset(time) / 60;
        format!("{clock} GMT{:+05} ({})", minutes / 60 * 100 + minutes % 60, zone.plain_name(time))
    };
    match shown {
        Shown::Date => date(),
        Shown::Time => clock(),
        Shown::Both | Shown::Any => format!("{} {}", date(), clock()),
    }
}

/// `toUTCString`.
pub fn utc_string(time: f64) -> String {
    let Some([weekday, month, day, year, clock]) = Fields::of(time).map(words) else { return INVALID.to_owned() };
    format!("{weekday}, {day} {month} {year} {clock} GMT")
}

fn words(Fields { year, month, day, weekday, hour, minute, second, .. }: Fields) -> [String; 5] {
    [
        WEEKDAYS[weekday as usize].to_owned(),
        MONTHS[month as usize].to_owned(),
        format!("{day:02}"),
        if year < 0 { format!("{year:05}") } else { format!("{year:04}") },
        format!("{hour:02}:{minute:02}:{second:02}"),
    ]
}
