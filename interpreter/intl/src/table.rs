//! Look-up in sorted `key<TAB>value` lines, with no parsing beforehand.

use std::cmp::Ordering;

#[derive(Clone, Copy)]
pub(crate) struct Table(pub &'static str);

impl Table {
    pub fn get(self, key: &str) -> Option<&'static str> {
        let mut lines = self.0;
        loop {
            let start =
                lines.as_bytes()[..lines.len() / 2].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
            let (line, after) = lines[start..].split_once('\n')?;
            let (found, value) = line.split_once('\t')?;
            lines = match key.cmp(found) {
                Ordering::Less => &lines[..start],
                Ordering::Equal => return Some(value),
                Ordering::Greater => after,
            };
        }
    }
}

/// One of a value's tab-separated columns; empty if there is none.
pub(crate) fn column(value: &'static str, index: usize) -> &'static str {
    value.split('\t').nth(index).unwrap_or_default()
}
