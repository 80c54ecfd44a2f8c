//! Finds the elements of a JSON array that is still arriving.

use super::partial::after_thinking;

/// No reply that we can follow has more than this between its reasoning and its array.
const LONGEST_OPENING: usize = 256;

#[derive(Default)]
pub(super) struct Elements {
    text: String,
    /// The length at the last search for the array's start.
    sought_at: usize,
    scan: Option<Scan>,
}

#[derive(Default)]
struct Scan {
    /// Where the element starts that is being read, and how far it has been read.
    start: usize,
    at: usize,
    depth: usize,
    in_string: bool,
    escaped: bool,
    is_over: bool,
}

impl Elements {
    /// Adds text, and gives the text of each element that is now whole.
    ///
    /// It gives none unless the reply plainly is the array, bare or as the member `key`, perhaps in a fence.
    pub fn push(&mut self, text: &str, key: &str) -> Vec<&str> {
        self.text += text;
        if self.scan.is_none() && self.is_worth_a_search(text) {
            self.sought_at = self.text.len();
            self.scan = start_of_array(&self.text, key).map(|start| Scan { start, at: start, ..Scan::default() });
        }
        self.scan.as_mut().map(|scan| scan.advance(&self.text)).unwrap_or_default()
    }

    /// Searches thin out in a long preface, so all of them together take linear time.
    fn is_worth_a_search(&self, added: &str) -> bool {
        added.contains(['[', '}']) && self.text.len() < 1 << 16
            || self.text.len() - self.sought_at > self.sought_at / 32
    }
}

/// The place after the array's opening bracket.
fn start_of_array(text: &str, key: &str) -> Option<usize> {
    let from = after_thinking(text)?;
    let bracket = text[from..].bytes().take(LONGEST_OPENING).position(|byte| byte == b'[')?;
    let opening = text[from..from + bracket].trim_start();
    let opening = opening.strip_prefix("```").map_or(opening, |rest| rest.trim_start_matches(char::is_alphanumeric));
    let opening: String = opening.split_whitespace().collect();
    (opening.is_empty() || opening == format!("{{\"{key}\":")).then_some(from + bracket + 1)
}

impl Scan {
    fn advance<'t>(&mut self, text: &'t str) -> Vec<&'t str> {
        let mut found = Vec::new();
        while let Some(&byte) = text.as_bytes().get(self.at).filter(|_| !self.is_over) {
            self.at += 1;
            let end = match byte {
                _ if self.in_string => {
                    self.in_string = self.escaped || byte != b'"';
                    self.escaped = !self.escaped && byte == b'\\';
                    (!self.in_string).then_some(self.at)
                }
                b'"' => {
                    self.in_string = true;
                    None
                }
                b'{' | b'[' => {
                    self.depth += 1;
                    None
                }
                b'}' | b']' if self.depth > 0 => {
                    self.depth -= 1;
                    Some(self.at)
                }
                b',' | b']' => {
                    self.is_over = byte == b']';
                    Some(self.at - 1)
                }
                _ => None,
            };
            if let Some(end) = end.filter(|_| self.depth == 0) {
                found.extend(Some(text[self.start..end].trim()).filter(|element| !element.is_empty()));
                self.start = self.at;
            }
        }
        found
    }
}
