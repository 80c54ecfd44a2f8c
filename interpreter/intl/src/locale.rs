//! The supported locales and their tables.

use crate::Error;
use crate::table::Table;

/// A supported locale. The default is `en-US`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Locale {
    index: u8,
    /// The tag named a language alone.
    bare: bool,
}

macro_rules! locales {
    ($([$tag:literal $(, $parent:literal)*]),* $(,)?) => {
        [$(($tag, &[locales!($tag) $(, locales!($parent))*])),*]
    };
    ($tag:literal) => {
        Table(include_str!(concat!("../data/", $tag, ".tsv")))
    };
}

/// Each locale, then those whose rows it inherits. A language alone means the first of its locales.
static LOCALES: [(&str, &[Table]); Locale::COUNT] = locales![
    ["en-US"],
    ["en-AU", "en-GB", "en-US"],
    ["en-CA", "en-US"],
    ["en-GB", "en-US"],
    ["en-IN", "en-GB", "en-US"],
    ["de-DE"],
    ["es-ES"],
    ["es-MX", "es-ES"],
    ["fr-FR"],
    ["it-IT"],
    ["ja-JP"],
    ["nl-NL"],
    ["pt-BR"],
    ["sv-SE"],
];

impl Locale {
    pub(crate) const COUNT: usize = 14;

    /// Reads a tag such as `en-GB` or `de`, in any letter case.
    pub fn parse(tag: &str) -> Result<Locale, Error> {
        let mut all = (0..Self::COUNT as u8).map(|index| Locale { index, bare: tag.len() == 2 });
        all.find(|locale| locale.tag().eq_ignore_ascii_case(tag)).ok_or_else(|| Error::Locale(tag.to_owned()))
    }

    /// The tag in its canonical case.
    pub fn tag(self) -> &'static str {
        if self.bare { self.language() } else { LOCALES[self.index()].0 }
    }

    pub(crate) fn language(self) -> &'static str {
        &LOCALES[self.index()].0[..2]
    }

    pub(crate) fn index(self) -> usize {
        usize::from(self.index)
    }

    /// A row of the locale's table. An empty row hides the parent's.
    pub(crate) fn find(self, key: &str) -> Option<&'static str> {
        LOCALES[self.index()].1.iter().find_map(|table| table.get(key)).filter(|value| !value.is_empty())
    }

    /// A row that every locale has.
    pub(crate) fn get(self, key: &str) -> &'static str {
        self.find(key).unwrap_or_default()
    }
}

pub(crate) fn supported_tags() -> String {
    LOCALES.map(|(tag, _)| tag).join(", ")
}
