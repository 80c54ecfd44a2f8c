//! Why a zone, a locale or a set of options was refused.

/// A refusal. Scripts see it as a `RangeError`, unless [`Error::is_type_error`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The name is not in the IANA database.
    #[error("Invalid time zone specified: {0}")]
    Zone(String),
    /// The tag names no supported locale.
    #[error("The locale \"{0}\" is not supported; use one of {list}", list = crate::locale::supported_tags())]
    Locale(String),
    /// An option has a value that the standard does not allow.
    #[error("Value {value} out of range for option {name}")]
    Value {
        /// The option.
        name: &'static str,
        /// Its value, as text.
        value: String,
    },
    /// Options that contradict each other, or one that lacks another.
    #[error("{0}")]
    Conflict(&'static str),
    /// Valid JavaScript that this crate cannot format.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// The date is invalid.
    #[error("Invalid time value")]
    Time,
}

impl Error {
    /// Whether JavaScript throws a `TypeError` for this.
    pub fn is_type_error(&self) -> bool {
        matches!(self, Error::Conflict(_))
    }
}
