//! All that a person sees and types.
//!
//! Results go to standard output and everything else to standard error. Text reaches a terminal only as [`Text`],
//! which cannot hold a control code that someone else wrote.

mod excerpt;
mod keyboard;
pub mod progress;
pub mod prompt;
pub mod report;
mod screen;
pub mod stages;
pub mod text;

pub use excerpt::excerpt;
pub use screen::{Screen, Style, Text};
