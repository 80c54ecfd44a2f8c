//! Makes text from tools, models and scripts fit to show.

use std::borrow::Cow;

pub use planscript::text::{exact, pretty, safe};

/// The start of the text, on one line of at most `width` characters.
pub fn brief(text: &str, width: usize) -> String {
    let start: String = text.chars().take(width + 1).map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
    let start = safe(&start);
    if start.chars().count() <= width {
        return start.into();
    }
    start.chars().take(width.saturating_sub(1)).chain(['…']).collect()
}

/// Puts `margin` before each line.
pub fn indent(text: &str, margin: &str) -> String {
    text.lines().map(|line| format!("{margin}{line}")).collect::<Vec<_>>().join("\n")
}

/// "1 call", "2 calls".
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A word as a shell needs it, for commands that are printed to be pasted.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./:@+,".contains(c)) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''")).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_brief_text_has_one_line() {
        assert_eq!(super::brief("one\ntwo three", 8), "one two…");
    }
}
