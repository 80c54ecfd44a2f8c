//! Formatted text that remembers what each piece of it is.

pub(crate) const LITERAL: &str = "literal";

/// The result of a formatter: its text, and the pieces that `formatToParts` shows.
#[derive(Debug, Clone, Default)]
pub struct Parts {
    text: String,
    /// The type of each piece, and where it ends.
    ends: Vec<(&'static str, usize)>,
}

impl Parts {
    /// The whole text.
    pub fn into_text(self) -> String {
        self.text
    }

    /// The type and text of each piece.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let mut start = 0;
        self.ends.iter().map(move |&(kind, end)| (kind, &self.text[std::mem::replace(&mut start, end)..end]))
    }

    pub(crate) fn push(&mut self, kind: &'static str, text: &str) {
        if kind == LITERAL && text.is_empty() {
            return;
        }
        self.ends.pop_if(|last| kind == LITERAL && last.0 == LITERAL);
        self.text.push_str(text);
        self.ends.push((kind, self.text.len()));
    }

    pub(crate) fn append(&mut self, other: &Parts) {
        other.iter().for_each(|(kind, text)| self.push(kind, text));
    }
}
