//! JSON, for the built-in and for the values that cross to and from the host.

mod read;
mod write;

pub(crate) use read::{read_data, read_text};
pub(crate) use write::{Written, write};
