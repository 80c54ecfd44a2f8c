//! Finds the name that a wrong name was meant to be.

/// The candidate that `wrong` is a misspelling of: the same but for case, separators and a slip or two.
pub(crate) fn misspelt<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let folded = fold(wrong);
    let slips = match folded.len() {
        0..=3 => 0,
        4..=7 => 1,
        8..=64 => 2,
        _ => return None,
    };
    let near = |candidate: &'a str| {
        let other = fold(candidate);
        let distance = (other.len().abs_diff(folded.len()) <= slips).then(|| strsim::osa_distance(&folded, &other))?;
        // `line1` is no slip for `line2`.
        let digits = |name: &str| name.chars().filter(char::is_ascii_digit).collect::<String>();
        (distance <= slips && candidate != wrong && digits(candidate) == digits(wrong)).then_some((distance, candidate))
    };
    candidates.into_iter().filter_map(near).min().map(|(_, candidate)| candidate)
}

/// A misspelling, or else a name with much in common, as `getOrder` has with `fetchOrder`.
pub(crate) fn nearest<'a>(wrong: &str, candidates: &[&'a str]) -> Option<&'a str> {
    misspelt(wrong, candidates.iter().copied()).or_else(|| {
        let folded = fold(wrong);
        let score = |candidate: &'a str| {
            let other = fold(candidate);
            let part = other.len().min(folded.len()) >= 2 && (other.ends_with(&folded) || folded.ends_with(&other));
            (strsim::sorensen_dice(&folded, &other) + if part { 0.3 } else { 0.0 }, candidate)
        };
        let scored = candidates.iter().copied().map(score).filter(|&(score, name)| score >= 0.5 && name != wrong);
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
    })
}

/// The end of a message about a wrong name: the nearest one, or else those that there are.
pub(crate) fn hint(wrong: &str, candidates: &[&str]) -> String {
    match nearest(wrong, candidates) {
        Some(name) => format!(" Did you mean `{name}`?"),
        None if candidates.is_empty() => String::new(),
        None => format!(" It has: {}.", listed(candidates)),
    }
}

pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 20;
    let shown = names.iter().take(SHOWN).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).take(80).collect()
}
