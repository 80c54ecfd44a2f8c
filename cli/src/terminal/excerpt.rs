//! Shows a place in a script.

use super::text::safe;

/// How much of a long line is shown on each side of the place.
const CONTEXT: usize = 60;

/// The place's name, then its line with a mark under the column, which counts UTF-16 units from 1.
pub fn excerpt(name: &str, source: &str, line: u32, column: u32) -> String {
    let gutter = " ".repeat(line.to_string().len());
    let heading = format!("{gutter}--> {}:{line}:{column}", safe(name));
    let Some(text) = line_of(source, line).filter(|_| !source.is_empty()) else { return heading };

    let mut units = 0;
    let at = text.char_indices().find(|(_, c)| {
        units += c.len_utf16();
        units >= column as usize
    });
    let (before, after) = text.split_at(at.map_or(text.len(), |(at, _)| at));
    let before = match before.char_indices().nth_back(CONTEXT).filter(|&(cut, _)| cut > 0) {
        Some((cut, _)) => format!("…{}", &before[cut..]),
        None => before.into(),
    };
    let after = match after.char_indices().nth(CONTEXT) {
        Some((cut, _)) => format!("{}…", &after[..cut]),
        None => after.into(),
    };
    let [before, after] = [before, after].map(|part| safe(&part).replace('\t', "    "));
    let margin = " ".repeat(unicode_width::UnicodeWidthStr::width(before.as_str()));
    format!("{heading}\n{line} | {before}{after}\n{gutter} | {margin}^")
}

/// Lines end as they do in JavaScript.
fn line_of(source: &str, line: u32) -> Option<&str> {
    let lines = source.trim_start_matches('\u{feff}').split("\r\n");
    lines.flat_map(|part| part.split(['\n', '\r', '\u{2028}', '\u{2029}'])).nth(line.checked_sub(1)? as usize)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_mark_stands_under_the_column() {
        let shown = super::excerpt("a.js", "\u{feff}one\r\n\tf('😀', x)\r\n", 2, 10);
        assert_eq!(shown, " --> a.js:2:10\n2 |     f('😀', x)\n  |             ^");
    }
}
