//! Putting an object's entries on one line, one to a line, or in columns.

use unicode_width::UnicodeWidthChar;

use super::printer::Printer;

/// The comma and the space after an entry.
const GAP: usize = 2;
const MOST_COLUMNS: usize = 15;
/// How many times higher than wide a character is taken to be.
const CHARACTER_HEIGHT: f64 = 2.5;

/// The columns that a text takes in a terminal.
pub(in crate::builtins) fn width(text: &str) -> usize {
    text.chars().filter_map(UnicodeWidthChar::width).sum()
}

/// The `length` that the text has in JavaScript.
pub(super) fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

impl Printer<'_, '_> {
    /// `base` stands before `open`, as `[Function: f]` does before `{`. `level` is that of the entries.
    pub fn enclose(&mut self, base: &str, open: &str, entries: &[String], level: i32, may_share_line: bool) -> String {
        let close = if open.ends_with('[') { ']' } else { '}' };
        let space = if base.is_empty() { "" } else { " " };
        if may_share_line
            && (self.last_level - level).max(0) < self.options.compact
            && self.fits_line(base, open, entries)
        {
            return format!("{base}{space}{open} {} {close}", entries.join(", "));
        }
        self.count(entries.len() * self.indent);
        let margin = format!("\n{:1$}", "", self.indent);
        format!("{base}{space}{open}{margin}  {}{margin}{close}", entries.join(&format!(",{margin}  ")))
    }

    fn fits_line(&self, base: &str, open: &str, entries: &[String]) -> bool {
        let frame = self.indent + length(base) + length(open) + 10 + GAP * entries.len();
        let texts = entries.iter().map(|entry| length(entry)).sum::<usize>();
        frame + texts.max(entries.len()) <= self.options.line_length
            && !base.contains('\n')
            && !entries.iter().any(|entry| entry.contains('\n'))
    }

    /// The lines of a long array of short entries, in a block that is roughly square. Numbers line up at the right.
    pub fn rows(&self, entries: &[String], numeric: bool) -> Option<Vec<String>> {
        if entries.len() <= 6 {
            return None;
        }
        // The entry that counts the rest gets a line of its own.
        let (cells, last) = entries.split_at(entries.len() - usize::from(entries.len() > self.options.most_items));
        let widths: Vec<usize> = cells.iter().map(|cell| width(cell)).collect();
        let columns = self.columns(&widths, entries.len()).filter(|&columns| columns > 1)?;
        let widest = |column| widths.iter().skip(column).step_by(columns).copied().max().unwrap_or_default();
        let widest: Vec<usize> = (0..columns).map(widest).collect();
        let row = |(cells, widths): (&[String], &[usize])| {
            let mut line = String::new();
            for (at, ((cell, width), widest)) in cells.iter().zip(widths).zip(&widest).enumerate() {
                let padding = " ".repeat(widest - width);
                line.extend(match (numeric, at + 1 == cells.len()) {
                    (true, true) => [&padding, cell, ""],
                    (true, false) => [&padding, cell, ", "],
                    (false, true) => [cell, "", ""],
                    (false, false) => [cell, ", ", &padding],
                });
            }
            line
        };
        Some(cells.chunks(columns).zip(widths.chunks(columns)).map(row).chain(last.iter().cloned()).collect())
    }

    fn columns(&self, widths: &[usize], entries: usize) -> Option<usize> {
        let cell = widths.iter().max()? + GAP;
        let total = widths.iter().sum::<usize>() + GAP * widths.len();
        let room = self.options.line_length.saturating_sub(self.indent);
        // One long entry among short ones would leave most of each column empty.
        if cell * 3 >= room || total <= cell * 5 && cell > 6 + GAP {
            return None;
        }
        let slack = (cell as f64 - total as f64 / entries as f64).sqrt();
        let typical = (cell as f64 - 3.0 - slack).max(1.0);
        let square = ((CHARACTER_HEIGHT * typical * widths.len() as f64).sqrt() / typical).round() as usize;
        Some(square.min(room / cell).min(self.options.compact.max(0) as usize * 4).min(MOST_COLUMNS))
    }
}
