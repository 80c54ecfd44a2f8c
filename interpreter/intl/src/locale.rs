//! The supported locales.

use crate::Error;

/// A supported locale.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Locale(usize);

const TAGS: [&str; 5] = ["en-US", "en-GB", "de-DE", "fr-FR", "es-ES"];

impl Locale {
    /// Reads a tag such as `en-GB` or `de`, in any letter case.
    pub fn parse(tag: &str) -> Result<Locale, Error> {
        let names = |known: &&str| known.eq_ignore_ascii_case(tag) || known[..2].eq_ignore_ascii_case(tag);
        TAGS.iter().position(names).map(Locale).ok_or_else(|| Error::Locale(tag.to_owned()))
    }

    /// The tag in its canonical case.
    pub fn tag(self) -> &'static str {
        TAGS[self.0]
    }
}

pub(crate) fn supported_tags() -> String {
    TAGS.join(", ")
}
