//! Reads JSON that is still arriving.

use serde_json::Value;

use crate::json;

#[derive(Default)]
pub(super) struct Partial {
    text: String,
    /// The length at the last reading. Readings thin out as the text grows, so all of them together take linear time.
    read_at: usize,
    value: Option<Value>,
}

impl Partial {
    /// Adds text, and gives the value so far if there is news.
    pub fn push(&mut self, text: &str) -> Option<&Value> {
        self.text += text;
        if self.text.len() - self.read_at <= self.read_at / 32 {
            return None;
        }
        self.read_at = self.text.len();
        let start = self.text.find(['{', '['])?;
        let value = complete(&self.text[start..]).filter(|value| Some(value) != self.value.as_ref())?;
        Some(self.value.insert(value))
    }
}

/// Closes what is open, after dropping a last member that has no value yet or a number that may go on.
fn complete(text: &str) -> Option<Value> {
    let mut closers = Vec::new();
    let (mut in_string, mut escaped) = (false, false);
    // The last place at which the text can be cut and closed.
    let mut cut = 0;
    for (at, c) in text.char_indices() {
        match c {
            _ if escaped => escaped = false,
            '\\' if in_string => escaped = true,
            '"' => in_string = !in_string,
            _ if in_string => {}
            ',' => cut = at,
            '{' | '[' => {
                closers.push(if c == '{' { '}' } else { ']' });
                cut = at + 1;
            }
            '}' | ']' => {
                closers.pop();
                cut = at + 1;
                if closers.is_empty() {
                    return json::parse(&text[..cut]).ok();
                }
            }
            _ => {}
        }
    }
    let closers: String = closers.iter().rev().collect();
    let closed = |start: &str, quote: &str| json::parse(&[start, quote, &closers].concat()).ok();
    let may_go_on = !in_string && text.ends_with(|c: char| c.is_ascii_digit());
    let whole = if may_go_on { None } else { closed(text, if in_string { "\"" } else { "" }) };
    whole.or_else(|| closed(&text[..cut], ""))
}
