//! What a line is, by CommonMark's rules. Apart from the functions on indentation, each takes it trimmed.

/// The width of the indentation.
pub(super) fn columns(line: &str) -> usize {
    line.chars().map_while(|c| matches!(c, ' ' | '\t').then_some(c)).fold(0, advance)
}

fn advance(column: usize, c: char) -> usize {
    if c == '\t' { column / 4 * 4 + 4 } else { column + 1 }
}

/// The line less up to `width` columns of indentation.
pub(super) fn without_indent(mut line: &str, width: usize) -> &str {
    let mut column = 0;
    while let Some(c @ (' ' | '\t')) = line.chars().next().filter(|_| column < width) {
        (column, line) = (advance(column, c), &line[1..]);
    }
    line
}

/// The backticks or tildes with which it opens fenced code.
pub(super) fn fence(text: &str) -> Option<&str> {
    let mark = text.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let (marker, info) = text.split_at(text.len() - text.trim_start_matches(mark).len());
    (marker.len() >= 3 && (mark == '~' || !info.contains('`'))).then_some(marker)
}

pub(super) fn is_rule(text: &str) -> bool {
    let marks = || text.chars().filter(|c| !matches!(c, ' ' | '\t'));
    text.starts_with(['-', '*', '_']) && marks().all(|c| text.starts_with(c)) && marks().count() >= 3
}

pub(super) fn is_underline(text: &str) -> bool {
    text.starts_with(['-', '=']) && text.chars().all(|c| text.starts_with(c))
}

pub(super) fn is_heading(text: &str) -> bool {
    let rest = text.trim_start_matches('#');
    (1..=6).contains(&(text.len() - rest.len())) && (rest.is_empty() || rest.starts_with([' ', '\t']))
}

/// What follows the marker, if it starts a list item.
pub(super) fn list_item(text: &str) -> Option<&str> {
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match text.len() - after_digits.len() {
        0 => text.strip_prefix(['-', '*', '+']),
        1..=9 => after_digits.strip_prefix(['.', ')']),
        _ => None,
    };
    Some(rest?.strip_prefix([' ', '\t'])?.trim_start())
}

/// Whether it cannot be the next line of a paragraph.
pub(super) fn ends_paragraph(text: &str) -> bool {
    let is_markup =
        text.starts_with(['<', '>']) || text.starts_with('{') && (text.ends_with('}') || !text.contains('}'));
    text.is_empty() || is_markup || is_rule(text) || is_heading(text) || fence(text).or(list_item(text)).is_some()
}

/// Whether it is a module's declaration, and not a sentence that starts with the same word.
pub(super) fn is_esm(line: &str) -> bool {
    const DECLARED: [&str; 7] = ["const", "let", "var", "function", "class", "default", "async"];
    match line.split_once(' ') {
        Some(("import", rest)) => {
            rest.starts_with(['{', '*', '"', '\'']) || rest.contains("from '") || rest.contains("from \"")
        }
        Some(("export", rest)) => {
            rest.starts_with(['{', '*']) || rest.split(' ').next().is_some_and(|word| DECLARED.contains(&word))
        }
        _ => false,
    }
}
