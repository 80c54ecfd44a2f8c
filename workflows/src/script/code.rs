//! A piece of script that remembers where its parts came from.

use crate::sources::At;

#[derive(Clone, Debug, Default)]
pub(crate) struct Code {
    text: String,
    marks: Vec<Mark>,
}

/// The text from `start` up to the next mark stems from `origin`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub start: usize,
    pub origin: At,
    /// It is the user's own code, byte for byte.
    pub copied: bool,
}

impl Code {
    /// Empty code whose text will stem from `origin`.
    pub fn at(origin: At) -> Self {
        let mut code = Self::default();
        code.mark(origin);
        code
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn marks(&self) -> &[Mark] {
        &self.marks
    }

    pub fn mark(&mut self, origin: At) {
        self.marks.push(Mark { start: self.text.len(), origin, copied: false });
    }

    /// Adds text that the compiler wrote.
    pub fn push(&mut self, text: &str) -> &mut Self {
        self.text.push_str(text);
        self
    }

    /// Adds code that stands at `origin` in the user's file.
    pub fn copy(&mut self, text: &str, origin: At) -> &mut Self {
        self.marks.push(Mark { start: self.text.len(), origin, copied: true });
        self.text.push_str(text);
        self.mark(origin.plus(text.len()));
        self
    }

    /// Adds other code. What is pushed afterwards has the same origin as before.
    pub fn append(&mut self, other: &Self) -> &mut Self {
        let (shift, before) = (self.text.len(), self.marks.last().filter(|_| !other.marks.is_empty()).copied());
        self.marks.extend(other.marks.iter().map(|mark| Mark { start: mark.start + shift, ..*mark }));
        self.text.push_str(&other.text);
        before.into_iter().for_each(|mark| self.mark(mark.origin));
        self
    }

    /// This code between two texts, which stem from `origin`.
    pub fn between(&self, origin: At, before: &str, after: &str) -> Self {
        let mut code = Self::at(origin);
        code.push(before).append(self).push(after);
        code
    }

    /// This code with other outermost brackets, if it has the ASCII brackets `old`.
    pub fn with_brackets(&self, old: [char; 2], new: [char; 2]) -> Option<Self> {
        let inside = self.text.trim().strip_prefix(old[0])?.strip_suffix(old[1])?;
        let (before, after) = (&self.text[..self.text.find(old[0])?], &self.text[self.text.trim_end().len()..]);
        Some(Self { text: format!("{before}{}{inside}{}{after}", new[0], new[1]), marks: self.marks.clone() })
    }

    /// Where a byte came from, and whether the user wrote it.
    pub fn origin(&self, offset: usize) -> (At, bool) {
        let before = self.marks.partition_point(|mark| mark.start <= offset);
        match self.marks.get(before.saturating_sub(1)) {
            Some(mark) if mark.copied => (mark.origin.plus(offset.saturating_sub(mark.start)), true),
            mark => (mark.map(|mark| mark.origin).unwrap_or_default(), false),
        }
    }
}

impl<T: Into<String>> From<T> for Code {
    fn from(text: T) -> Self {
        Self { text: text.into(), marks: Vec::new() }
    }
}
