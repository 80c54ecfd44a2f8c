//! Dates, numbers and collation as JavaScript formats them.
//!
//! Everything here is a pure function of its arguments: there is no clock, no system zone and no system locale.
//! A locale or option that is not supported is an [`Error`], never a different answer.
//!
//! Patterns and names come from Unicode's CLDR, as the tables in `data/` that `generate/` writes. They are searched
//! in place, so a formatter costs a few look-ups to make and nothing is loaded at start-up.

mod collator;
mod date;
mod error;
mod list;
mod locale;
mod number;
mod options;
mod parts;
mod relative;
mod table;

pub use collator::Collator;
pub use date::{
    DateTimeFormat, Fields, Shown, Zone, iso_string, local_string, make_date, parse_date, time_clip, utc_string,
};
pub use error::Error;
pub use list::ListFormat;
pub use locale::Locale;
pub use number::{
    Decimal, NumberFormat, PluralRules, parse_float, parse_int, to_exponential, to_fixed, to_precision, to_radix,
};
pub use options::{Options, Setting};
pub use parts::Parts;
pub use relative::RelativeTimeFormat;

/// JavaScript's white space and line ends, which differ from Unicode's in two characters.
fn is_space(c: char) -> bool {
    c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}')
}
