//! `Intl.Collator` and `localeCompare`.

use std::cmp::Ordering;
use std::sync::OnceLock;

use icu_collator::options::{AlternateHandling, CaseLevel, CollatorOptions, Strength};
use icu_collator::preferences::{CollationCaseFirst, CollationNumericOrdering};
use icu_collator::{CollatorBorrowed, CollatorPreferences};

use crate::{Error, Locale, Options};

const SENSITIVITIES: [&str; 4] = ["variant", "base", "accent", "case"];
const CASE_ORDERS: [&str; 3] = ["false", "upper", "lower"];
const VARIANTS: usize = SENSITIVITIES.len() * CASE_ORDERS.len() * 2 * 2;

/// A sort calls `localeCompare` once for each comparison, so every collator is made once and kept.
static CACHE: [OnceLock<Option<Box<CollatorBorrowed>>>; Locale::COUNT * VARIANTS] = [const { OnceLock::new() }; _];

/// Orders strings as a locale's readers expect.
#[derive(Debug, Clone, Copy)]
pub struct Collator {
    locale: Locale,
    sensitivity: &'static str,
    case_first: &'static str,
    numeric: bool,
    ignore_punctuation: bool,
    icu: &'static CollatorBorrowed<'static>,
}

impl Collator {
    /// The options that [`Collator::new`] reads.
    pub const OPTIONS: &[&str] = &["usage", "collation", "numeric", "caseFirst", "sensitivity", "ignorePunctuation"];

    /// Checks the options.
    pub fn new(locale: Locale, options: &Options) -> Result<Self, Error> {
        options.only("usage", &["sort"])?;
        options.only("collation", &["default", "standard"])?;
        let numeric = options.flag("numeric") == Some(true);
        let case_first = options.one_of("caseFirst", &CASE_ORDERS)?;
        let sensitivity = options.one_of("sensitivity", &SENSITIVITIES)?;
        let ignore_punctuation = options.flag("ignorePunctuation") == Some(true);

        let place = |all: &[&str], one| all.iter().take_while(|&&other| other != one).count();
        let variant = place(&SENSITIVITIES, sensitivity) * CASE_ORDERS.len() + place(&CASE_ORDERS, case_first);
        let variant = variant * 4 + usize::from(numeric) * 2 + usize::from(ignore_punctuation);
        let icu = CACHE[locale.index() * VARIANTS + variant].get_or_init(|| {
            let mut preferences = CollatorPreferences::from(locale.tag().parse::<icu_locale_core::Locale>().ok()?);
            preferences.numeric_ordering = numeric.then_some(CollationNumericOrdering::True);
            preferences.case_first = match case_first {
                "upper" => Some(CollationCaseFirst::Upper),
                "lower" => Some(CollationCaseFirst::Lower),
                _ => None,
            };
            let mut options = CollatorOptions::default();
            options.strength = Some(match sensitivity {
                "variant" => Strength::Tertiary,
                "accent" => Strength::Secondary,
                _ => Strength::Primary,
            });
            options.case_level = (sensitivity == "case").then_some(CaseLevel::On);
            options.alternate_handling = ignore_punctuation.then_some(AlternateHandling::Shifted);
            CollatorBorrowed::try_new(preferences, options).ok().map(Box::new)
        });
        let icu = icu.as_deref().ok_or_else(|| Error::Unsupported(format!("Collation for {}", locale.tag())))?;
        Ok(Collator { locale, sensitivity, case_first, numeric, ignore_punctuation, icu })
    }

    /// Compares two strings.
    pub fn compare(&self, a: &str, b: &str) -> Ordering {
        self.icu.compare(a, b)
    }

    /// Compares two strings of UTF-16 code units.
    pub fn compare_utf16(&self, a: &[u16], b: &[u16]) -> Ordering {
        self.icu.compare_utf16(a, b)
    }

    /// `resolvedOptions`.
    pub fn resolved(&self) -> Options {
        Options::default()
            .with("locale", self.locale.tag())
            .with("usage", "sort")
            .with("sensitivity", self.sensitivity)
            .with("ignorePunctuation", self.ignore_punctuation)
            .with("collation", "default")
            .with("numeric", self.numeric)
            .with("caseFirst", self.case_first)
    }
}
