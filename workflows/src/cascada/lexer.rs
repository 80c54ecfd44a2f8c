//! Both languages as one kind of token stream, in which [`Token::End`] follows every statement.

use super::CascadaOptions;
use super::tree::Language;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'s> {
    Word(&'s str),
    Number(f64),
    String(String),
    /// A pattern and its flags.
    Regex(&'s str, &'s str),
    Sign(&'static str),
    /// A template's own text.
    Text(&'s str),
    /// `{{`
    Print,
    End,
    /// Why the text here is no token.
    Bad(String),
    EndOfFile,
}

/// Longer ones come first.
const SIGNS: [&str; 43] = [
    "===", "!==", "&&=", "||=", "==", "!=", "<=", ">=", "**", "//", "!!", "+=", "-=", "*=", "/=", "&=", "|=", "&&",
    "||", "=>", "(", ")", "[", "]", "{", "}", ",", ":", ".", "|", "~", "+", "-", "*", "/", "%", "<", ">", "=", "!",
    "#", "@", "?",
];

/// Each token with its offset. The last is [`Token::EndOfFile`].
pub(super) fn tokens<'s>(text: &'s str, language: Language, options: &CascadaOptions) -> Vec<(Token<'s>, usize)> {
    let &CascadaOptions { trim_blocks, lstrip_blocks, .. } = options;
    let mut lexer = Lexer { text, trim_blocks, lstrip_blocks, at: 0, depth: 0, tokens: Vec::new() };
    match language {
        Language::Script => lexer.script(),
        Language::Template => lexer.template(),
    }
    lexer.tokens.push((Token::EndOfFile, text.len()));
    lexer.tokens
}

struct Lexer<'s> {
    text: &'s str,
    trim_blocks: bool,
    lstrip_blocks: bool,
    at: usize,
    /// How many brackets are open.
    depth: usize,
    tokens: Vec<(Token<'s>, usize)>,
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn leading(text: &str, is_part: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !is_part(c)).unwrap_or(text.len())]
}

impl<'s> Lexer<'s> {
    fn rest(&self) -> &'s str {
        &self.text[self.at..]
    }

    fn add(&mut self, token: Token<'s>, length: usize) {
        self.tokens.push((token, self.at));
        self.at += length;
    }

    fn unclosed(&mut self, what: &str) {
        self.add(Token::Bad(format!("This {what} is never closed")), self.rest().len());
    }

    fn script(&mut self) {
        let mut line_end = None;
        while let Some(c) = self.rest().chars().next() {
            let rest = self.rest();
            if c.is_whitespace() {
                line_end = line_end.or((c == '\n').then_some(self.at));
                self.at += c.len_utf8();
            } else if rest.starts_with("//") {
                self.at += leading(rest, |c| c != '\n').len();
            } else if let Some(length) = rest.strip_prefix("/*").and_then(|inside| inside.find("*/")) {
                line_end = line_end.or(rest[..length + 2].contains('\n').then_some(self.at));
                self.at += length + 4;
            } else {
                if let Some(end) = line_end.take().filter(|_| !self.continues()) {
                    self.tokens.push((Token::End, end));
                }
                match ["++", "--"].into_iter().find(|&step| rest.strip_prefix(step).is_some_and(ends_line)) {
                    Some(step) => self.add(Token::Sign(step), 2),
                    None if rest.starts_with("/*") => self.unclosed("comment"),
                    None => self.token(c),
                }
            }
        }
        if !self.tokens.is_empty() {
            self.tokens.push((Token::End, line_end.unwrap_or(self.at)));
        }
    }

    /// Whether the line that starts here belongs to the statement before it.
    fn continues(&self) -> bool {
        let mut before = self.tokens.iter().rev().map(|(token, _)| token);
        let Some(last) = before.next() else { return true };
        let ends_open = match (last, before.next().unwrap_or(&Token::End)) {
            (Token::Sign("*"), Token::Word("guard")) | (Token::Word(_), Token::Sign("." | "#") | Token::End) => false,
            (Token::Sign(sign), _) => !matches!(*sign, ")" | "]" | "}" | "!" | "!!" | "++" | "--" | "#" | "@"),
            (Token::Word(word), _) => matches!(*word, "and" | "or" | "not" | "in" | "is" | "if" | "else"),
            _ => false,
        };
        let rest = self.rest();
        let starts_open = match leading(rest, is_word_part) {
            "not" => leading(rest[3..].trim_start(), is_word_part) == "in",
            "" => rest.starts_with(['.', '|', '~', '+', '-', '*', '/', '%', '<', '>', '=']) || rest.starts_with("!="),
            word => matches!(word, "and" | "or" | "in" | "is"),
        };
        self.depth > 0 || ends_open || starts_open
    }

    fn template(&mut self) {
        let mut trims = false;
        while !self.rest().is_empty() {
            let rest = self.rest();
            let opens = |&(at, _): &(usize, _)| rest[at + 1..].starts_with(['{', '%', '#']);
            let length = rest.match_indices('{').find(opens).map_or(rest.len(), |(at, _)| at);
            self.own_text(length, trims);
            trims = match self.rest().get(..2) {
                Some("{#") => self.comment(),
                Some("{{") => self.tag("}}"),
                Some(_) => self.raw().unwrap_or_else(|| self.tag("%}")),
                None => false,
            };
        }
    }

    /// The text up to a delimiter, less the white space that a `-` on either side, or an option, removes.
    fn own_text(&mut self, length: usize, trims_start: bool) {
        let (text, after) = self.rest().split_at(length);
        let before = &self.text[..self.at];
        let indent = &text[text.trim_end_matches(|c: char| c.is_whitespace() && c != '\n').len()..];
        let starts_line = self.at + length == indent.len() || text[..text.len() - indent.len()].ends_with('\n');
        let strips = self.lstrip_blocks && starts_line && after.starts_with("{%");
        let text = if strips { &text[..text.len() - indent.len()] } else { text };
        let text = text.strip_prefix('\n').filter(|_| self.trim_blocks && before.ends_with("%}")).unwrap_or(text);
        let text = if trims_start { text.trim_start() } else { text };
        let text = if after.get(2..3) == Some("-") { text.trim_end() } else { text };
        self.tokens.extend((!text.is_empty()).then_some((Token::Text(text), self.at)));
        self.at += length;
    }

    /// This and the next two give whether the closing delimiter has a `-`.
    fn comment(&mut self) -> bool {
        let Some((inside, _)) = self.rest()[2..].split_once("#}") else {
            self.unclosed("comment");
            return false;
        };
        self.at += inside.len() + 4;
        inside.ends_with('-')
    }

    fn tag(&mut self, closer: &str) -> bool {
        let (first, start) = (self.tokens.len(), self.at);
        self.tokens.extend((closer == "}}").then_some((Token::Print, start)));
        self.at += if self.rest()[2..].starts_with('-') { 3 } else { 2 };
        self.depth = 0;
        loop {
            self.at += leading(self.rest(), char::is_whitespace).len();
            let rest = self.rest();
            let trims = rest.starts_with('-');
            if rest[usize::from(trims)..].starts_with(closer) && (self.depth == 0 || closer == "%}") {
                self.add(Token::End, usize::from(trims) + 2);
                return trims;
            }
            let Some(c) = rest.chars().next() else { break };
            self.token(c);
        }
        let bad = self.tokens.drain(first..).next_back().filter(|(token, _)| matches!(token, Token::Bad(_)));
        self.tokens.push(bad.unwrap_or((Token::Bad(format!("This tag is never closed with `{closer}`")), start)));
        false
    }

    /// `None` if no `raw` or `verbatim` block starts here.
    fn raw(&mut self) -> Option<bool> {
        let (name, length, trims) = bare_tag(self.rest()).filter(|tag| matches!(tag.0, "raw" | "verbatim"))?;
        let (inside, mut level) = (&self.rest()[length..], 1);
        for (at, _) in inside.match_indices("{%") {
            let Some((other, end_length, trims_after)) = bare_tag(&inside[at..]) else { continue };
            level += i32::from(other == name) - i32::from(other.strip_prefix("end") == Some(name));
            if level == 0 {
                self.at += length;
                self.own_text(at, trims);
                self.at += end_length;
                return Some(trims_after);
            }
        }
        self.unclosed(&format!("`{name}`"));
        Some(false)
    }

    /// One token of an expression, which starts with `c`.
    fn token(&mut self, c: char) {
        let rest = self.rest();
        if c == '"' || c == '\'' {
            self.string(c);
        } else if c.is_ascii_digit() {
            self.number();
        } else if rest.starts_with("r/") && !matches!(self.tokens.last(), Some((Token::Sign("."), _))) {
            self.regex();
        } else if is_word_part(c) {
            let word = leading(rest, is_word_part);
            self.add(Token::Word(word), word.len());
        } else if let Some(sign) = SIGNS.into_iter().find(|sign| rest.starts_with(sign)) {
            match sign {
                "(" | "[" | "{" => self.depth += 1,
                ")" | "]" | "}" => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            self.add(Token::Sign(sign), sign.len());
        } else {
            let message = match c {
                ';' => "Semicolons are not allowed: write one statement on each line".into(),
                '`' => "There are no backtick strings: use quotes, and `~` to join".into(),
                _ => format!("Unexpected character {c:?}"),
            };
            self.add(Token::Bad(message), c.len_utf8());
        }
    }

    fn string(&mut self, quote: char) {
        let (mut text, mut chars) = (String::new(), self.rest().char_indices().skip(1));
        while let Some((at, c)) = chars.next() {
            match c {
                _ if c == quote => return self.add(Token::String(text), at + 1),
                '\\' => text.extend(chars.next().map(|(_, escaped)| match escaped {
                    'n' => '\n',
                    't' => '\t',
                    'r' => '\r',
                    other => other,
                })),
                _ => text.push(c),
            }
        }
        self.unclosed("string");
    }

    fn number(&mut self) {
        let rest = self.rest();
        let digits = |from: usize| leading(&rest[from..], |c| c.is_ascii_digit()).len();
        let mut length = digits(0);
        for marks in [&["."][..], &["e-", "e+", "e"]] {
            let mark = marks.iter().find(|mark| rest[length..].starts_with(**mark) && digits(length + mark.len()) > 0);
            length += mark.map_or(0, |mark| mark.len() + digits(length + mark.len()));
        }
        let text = &rest[..length + leading(&rest[length..], is_word_part).len()];
        self.add(
            text.parse().map_or_else(|_| Token::Bad(format!("`{text}` is not a number")), Token::Number),
            text.len(),
        );
    }

    fn regex(&mut self) {
        let (inside, mut escaped) = (&self.rest()[2..], false);
        let end = inside.find(|c| {
            let ends = c == '/' && !escaped;
            escaped = c == '\\' && !escaped;
            ends
        });
        let Some(end) = end else { return self.unclosed("regular expression") };
        let flags = leading(&inside[end + 1..], |c| c.is_ascii_alphabetic());
        self.add(Token::Regex(&inside[..end], flags), end + flags.len() + 3);
    }
}

fn ends_line(rest: &str) -> bool {
    let rest = rest.trim_start_matches([' ', '\t']);
    rest.is_empty() || ["\n", "//", "/*"].iter().any(|end| rest.starts_with(end))
}

/// A tag of one word at the start of `text`: the word, the tag's length, and whether it ends with `-%}`.
fn bare_tag(text: &str) -> Option<(&str, usize, bool)> {
    let inside = text.strip_prefix("{%")?;
    let inside = inside.strip_prefix('-').unwrap_or(inside).trim_start();
    let word = leading(inside, is_word_part);
    let end = inside[word.len()..].trim_start();
    let after = end.strip_prefix("-%}").or_else(|| end.strip_prefix("%}"))?;
    Some((word, text.len() - after.len(), end.starts_with('-')))
}
