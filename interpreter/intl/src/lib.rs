//! Dates, numbers and collation as JavaScript formats them.
//!
//! Everything here is a pure function of its arguments: there is no clock, no system zone and no system locale.
//! A locale or option that is not supported is an [`Error`], never a different answer.

mod date;
mod error;
mod locale;

pub use date::{Fields, Zone, iso_string, make_date, parse_date, time_clip};
pub use error::Error;
pub use locale::Locale;

/// JavaScript's white space and line ends, which differ from Unicode's in two characters.
fn is_space(c: char) -> bool {
    c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}')
}
