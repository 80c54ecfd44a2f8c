//! `Intl.ListFormat`.

use crate::parts::LITERAL;
use crate::table::column;
use crate::{Error, Locale, Options, Parts};

/// Joins items as in "a, b, and c".
#[derive(Debug, Clone)]
pub struct ListFormat {
    locale: Locale,
    kind: &'static str,
    style: &'static str,
}

impl ListFormat {
    /// The options that [`ListFormat::new`] reads.
    pub const OPTIONS: &[&str] = &["type", "style"];

    /// Checks the options.
    pub fn new(locale: Locale, options: &Options) -> Result<Self, Error> {
        let kind = options.one_of("type", &["conjunction", "disjunction", "unit"])?;
        Ok(ListFormat { locale, kind, style: options.one_of("style", &["long", "short", "narrow"])? })
    }

    /// Joins the items.
    pub fn format(&self, items: &[impl AsRef<str>]) -> Parts {
        let separators = self.locale.get(&format!("list/{}/{}", self.kind, self.style));
        let [pair, start, middle, end] = [0, 1, 2, 3].map(|index| column(separators, index));
        let mut parts = Parts::default();
        for (index, item) in items.iter().map(AsRef::as_ref).enumerate() {
            let separator = match index {
                0 => "",
                1 if items.len() == 2 => pair,
                1 => start,
                _ if index + 1 == items.len() => end,
                _ => middle,
            };
            parts.push(LITERAL, if self.locale.language() == "es" { spanish(separator, item) } else { separator });
            parts.push("element", item);
        }
        parts
    }

    /// `resolvedOptions`.
    pub fn resolved(&self) -> Options {
        Options::default().with("locale", self.locale.tag()).with("type", self.kind).with("style", self.style)
    }
}

/// Spanish changes "y" and "o" before a word that starts with the same sound.
fn spanish(separator: &'static str, next: &str) -> &'static str {
    let start: Vec<u8> = next.bytes().take(3).map(|byte| byte.to_ascii_lowercase()).collect();
    match (separator, start.as_slice()) {
        (" y ", b"hia" | b"hie") => separator,
        (" y ", [b'i', ..] | [b'h', b'i', ..]) => " e ",
        (" o ", [b'o' | b'8', ..] | [b'h', b'o', ..] | b"11" | b"11 ") => " u ",
        _ => separator,
    }
}
