//! The forms of a date that do not depend on the locale.

use super::Fields;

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
