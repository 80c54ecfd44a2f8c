//! Chooses the tools to declare when not all of them fit.

use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};
use planscript_tools::{Catalog, ToolSpec, alias};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::history::clip;

/// How many tools one search finds.
const FOUND: usize = 8;
/// How many tools may be passed over because each is too large by itself.
const MAX_OVERSIZED: usize = 8;

/// The tools that a prompt declares.
#[derive(Default)]
pub(crate) struct Selection {
    /// `None` for all.
    shown: Option<FxHashSet<usize>>,
    directory: String,
    /// Wanted, but larger than the whole budget.
    pub(crate) oversized: Vec<usize>,
}

impl Selection {
    fn of(tools: &[usize], directory: &str) -> Self {
        Self { shown: Some(tools.iter().copied().collect()), directory: directory.into(), oversized: Vec::new() }
    }

    pub(crate) fn none() -> Self {
        Self::of(&[], "")
    }

    pub(crate) fn shows(&self, tool: usize) -> bool {
        self.shown.as_ref().is_none_or(|shown| shown.contains(&tool))
    }

    /// How many tools are declared, unless all are.
    pub(crate) fn count(&self) -> Option<usize> {
        self.shown.as_ref().map(FxHashSet::len)
    }

    /// What else there is, unless all tools are declared.
    pub(crate) fn directory(&self) -> Option<&str> {
        self.shown.as_ref().map(|_| &*self.directory)
    }
}

/// Finds tools by the words of their names and descriptions. Rare words count for more, and so do those in a name.
pub(crate) struct Index<'a> {
    catalog: &'a Catalog,
    /// For each word, the tools that have it and how prominently.
    words: FxHashMap<String, Vec<(usize, f64)>>,
}

impl<'a> Index<'a> {
    pub(crate) fn new(catalog: &'a Catalog) -> Self {
        let mut index: FxHashMap<String, Vec<_>> = FxHashMap::default();
        for (tool, spec) in visible(catalog) {
            let mut weights = FxHashMap::default();
            let parameters = spec.input.json()["properties"].as_object().into_iter().flatten();
            weights.extend(parameters.flat_map(|(name, _)| words(name)).map(|word| (word, 0.5)));
            // A long description matches many tasks by chance.
            let prose = words(&spec.description);
            let weight = 1.5 / (1.0 + prose.len() as f64 / 40.0);
            weights.extend(prose.into_iter().map(|word| (word, weight)));
            weights.extend(words(&spec.name()).into_iter().map(|word| (word, 3.0)));
            weights.into_iter().for_each(|(word, weight)| index.entry(word).or_default().push((tool, weight)));
        }
        Self { catalog, words: index }
    }

    /// The tools that `text` names, then those that share words with it, best first.
    pub(crate) fn rank(&self, text: &str) -> Vec<usize> {
        let mut scores = vec![0.0; self.catalog.len()];
        for tools in words(text).into_iter().collect::<IndexSet<_>>().iter().filter_map(|word| self.words.get(word)) {
            let rarity = (1.0 + self.catalog.len() as f64 / tools.len() as f64).ln();
            tools.iter().for_each(|&(tool, weight)| scores[tool] += rarity * rarity * weight);
        }
        let names = text.split(|c: char| !c.is_alphanumeric() && !"._-$".contains(c));
        for tool in
            names.filter_map(|name| self.catalog.find(&name.trim_end_matches('.').split('.').collect::<Vec<_>>()))
        {
            scores[tool] += 1e6;
        }
        let mut ranked: Vec<_> =
            visible(self.catalog).map(|(tool, _)| tool).filter(|&tool| scores[tool] > 0.0).collect();
        ranked.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        ranked
    }

    /// The best few for each line of a model's request, the best of each line first.
    pub(crate) fn search(&self, request: &str) -> Vec<usize> {
        let ranked: Vec<_> = request.split(['\n', ',']).take(32).map(|line| self.rank(line)).collect();
        let found = (0..FOUND).flat_map(|place| ranked.iter().filter_map(move |tools| tools.get(place).copied()));
        found.collect::<IndexSet<_>>().into_iter().collect()
    }

    /// As many of `wanted`, from its start, as `fits` allows. `None` if not even a prompt with no tools fits.
    pub(crate) fn select(
        &self,
        mut wanted: Vec<usize>,
        directory_bytes: usize,
        fits: impl Fn(&Selection) -> bool,
    ) -> Option<Selection> {
        let directories = [directory(self.catalog, directory_bytes), String::new()];
        let directory = directories.iter().find(|directory| fits(&Selection::of(&[], directory)))?;
        let mut oversized = Vec::new();
        loop {
            let counts: Vec<_> = (1..=wanted.len()).collect();
            let count = counts.partition_point(|&count| fits(&Selection::of(&wanted[..count], directory)));
            match wanted.get(count) {
                Some(&next) if oversized.len() < MAX_OVERSIZED && !fits(&Selection::of(&[next], directory)) => {
                    oversized.push(wanted.remove(count));
                }
                _ => return Some(Selection { oversized, ..Selection::of(&wanted[..count], directory) }),
            }
        }
    }
}

/// Each namespace with its number of tools, and as many of their names as fit in about `bytes`.
pub fn directory(catalog: &Catalog, bytes: usize) -> String {
    let mut spaces: IndexMap<String, Vec<String>> = IndexMap::new();
    for (name, space) in visible(catalog).filter_map(|(_, spec)| spec.path.split_last()) {
        let space = space.iter().map(|part| alias(part)).collect::<Vec<_>>().join(".");
        spaces.entry(space).or_default().push(alias(name));
    }
    let share = (bytes / spaces.len().max(1)).saturating_sub(32);
    let mut text = String::new();
    for (space, names) in &spaces {
        let space = if space.is_empty() { "(no namespace)" } else { space };
        _ = writeln!(text, "- {space} ({} tools): {}", names.len(), clip(&names.join(", "), share));
    }
    clip(&text, bytes)
}

pub(crate) fn visible(catalog: &Catalog) -> impl Iterator<Item = (usize, &ToolSpec)> {
    catalog.iter().enumerate().filter(|(_, spec)| !spec.hidden)
}

/// The stems of the words in prose or in `camelCase` and `snake_case` names.
fn words(text: &str) -> Vec<String> {
    const COMMON: [&str; 20] = [
        "a", "an", "and", "are", "as", "by", "for", "from", "in", "is", "it", "me", "my", "of", "on", "or", "that",
        "the", "to", "with",
    ];
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in text.chars() {
        if c.is_uppercase() && (previous.is_lowercase() || previous.is_numeric()) {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        previous = c;
    }
    spaced
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty() && !COMMON.contains(word))
        .map(stem)
        .collect()
}

fn stem(word: &str) -> String {
    let cut = |ending| word.strip_suffix(ending).filter(|stem| stem.len() >= 3);
    let plural = || cut("s").filter(|stem| !stem.ends_with('s'));
    let stem = cut("ies").or_else(|| cut("ing")).or_else(|| cut("ed")).or_else(plural).unwrap_or(word);
    stem.strip_suffix(['e', 'y']).filter(|stem| stem.len() >= 3).unwrap_or(stem).to_owned()
}
