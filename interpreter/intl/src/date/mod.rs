//! Time values: milliseconds since 1970 in an `f64`, where NaN is the invalid date.

mod calendar;
mod parse;
mod text;
mod zone;

pub use calendar::{Fields, make_date, time_clip};
pub use parse::parse_date;
pub use text::iso_string;
pub use zone::Zone;
