//! Numbers to text and back.

mod decimal;
mod digits;
mod format;
mod plain;
mod plural;

pub use decimal::Decimal;
pub use format::NumberFormat;
pub use plain::{parse_float, parse_int, to_exponential, to_fixed, to_precision, to_radix};
pub use plural::PluralRules;
