//! Time values: milliseconds since 1970 in an `f64`, where NaN is the invalid date.

mod calendar;
mod format;
mod parse;
mod text;
mod zone;
mod zone_names;

pub use calendar::{Fields, make_date, time_clip};
pub use format::{DateTimeFormat, Shown};
pub use parse::parse_date;
pub use text::{iso_string, local_string, utc_string};
pub use zone::Zone;
