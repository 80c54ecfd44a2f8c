//! The tokens of an `.oaf` file.

use serde_json::Value;

use crate::document::number;
use crate::sources::{At, File, Sources};

const KEYWORDS: [&str; 19] = [
    "workflow", "agent", "state", "flow", "config", "start", "end", "when", "and", "or", "not", "string", "int",
    "float", "bool", "list", "map", "true", "false",
];

/// A longer one comes before its prefix.
const PUNCTUATION: [&str; 16] = ["->", "==", "!=", "<=", ">=", "<", ">", "{", "}", "[", "]", "(", ")", ":", ",", "@"];

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    /// A keyword or punctuation.
    Fixed(&'static str),
    Name,
    /// In either kind of quotes.
    String(String),
    Number(Value),
    End,
}

#[derive(Clone)]
pub(super) struct Token<'s> {
    pub kind: Kind,
    pub at: At,
    pub text: &'s str,
}

/// Reports what is no token, and goes on after it.
pub(super) fn tokens<'s>(sources: &mut Sources, file: &'s File) -> Vec<Token<'s>> {
    let (mut tokens, mut rest) = (Vec::new(), file.text.trim_start());
    while let Some(first) = rest.chars().next() {
        let at = file.at(file.text.len() - rest.len());
        let (length, kind) =
            if rest.starts_with("//") { (until(rest, |c| c == '\n'), Ok(None)) } else { token(rest, first) };
        match kind {
            Ok(kind) => tokens.extend(kind.map(|kind| Token { kind, at, text: &rest[..length] })),
            Err(message) => sources.error(at, message),
        }
        rest = rest[length..].trim_start();
    }
    tokens
}

fn token(rest: &str, first: char) -> (usize, Result<Option<Kind>, String>) {
    let digits = |from: usize| from + until(&rest[from..], |c| !c.is_ascii_digit());
    let is_digit = |at: usize| rest.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    let unclosed = || (rest.len(), Err("This string is never closed".into()));
    let (length, kind) = if let Some(inside) = rest.strip_prefix("\"\"\"") {
        let Some(end) = inside.find("\"\"\"") else { return unclosed() };
        (end + 6, Kind::String(dedent(&inside[..end])))
    } else if first == '"' {
        let Some((length, text)) = string(rest) else { return unclosed() };
        (length, Kind::String(text))
    } else if is_digit(usize::from(first == '-')) {
        let whole = digits(1);
        let end = if rest[whole..].starts_with('.') && is_digit(whole + 1) { digits(whole + 1) } else { whole };
        let Some(value) = number(&rest[..end]).filter(Value::is_number) else {
            return (end, Err("This number is too large to be held exactly".into()));
        };
        (end, Kind::Number(value))
    } else if first.is_ascii_alphabetic() || first == '_' {
        let end = until(rest, |c| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
        let end = end - usize::from(rest[..end].ends_with('-') && rest[end..].starts_with('>'));
        (end, KEYWORDS.iter().find(|&&word| word == &rest[..end]).map_or(Kind::Name, |word| Kind::Fixed(word)))
    } else if let Some(mark) = PUNCTUATION.iter().find(|mark| rest.starts_with(**mark)) {
        (mark.len(), Kind::Fixed(mark))
    } else {
        let hint = if first.is_alphabetic() { ": a name has only ASCII letters, digits, `_` and `-`" } else { "" };
        return (first.len_utf8(), Err(format!("Unexpected character {first:?}{hint}")));
    };
    (length, Ok(Some(kind)))
}

fn until(text: &str, stop: impl Fn(char) -> bool) -> usize {
    text.find(stop).unwrap_or(text.len())
}

/// The length and the value of a string in plain quotes.
fn string(rest: &str) -> Option<(usize, String)> {
    let (mut text, mut chars) = (String::new(), rest.char_indices().skip(1));
    loop {
        text.push(match chars.next()? {
            (at, '"') => return Some((at + 1, text)),
            (_, '\\') => match chars.next()?.1 {
                'n' => '\n',
                't' => '\t',
                other => other,
            },
            (_, other) => other,
        });
    }
}

/// Drops blank lines at both ends, the indentation that the others share, and white space at their ends.
fn dedent(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(str::trim_end).collect();
    let indents = lines.iter().filter(|line| !line.is_empty()).map(|line| until(line, |c| c != ' ' && c != '\t'));
    let shared = indents.min().unwrap_or(0);
    let lines: Vec<_> = lines.iter().map(|line| line.get(shared..).unwrap_or_default()).collect();
    lines.join("\n").trim_matches('\n').into()
}
