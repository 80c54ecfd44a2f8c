//! Within a line: escapes, code spans, expressions and tags.

use std::collections::HashSet;

use super::lines::ends_paragraph;
use super::{Content, Element, Scanner, Until};
use crate::MAX_DEPTH;
use crate::markdown::tree::{Attribute, Block, Given, Kind, Piece, camel_case};
use crate::sources::{At, too_deep};

const ENTITIES: [(&str, &str); 6] =
    [("&quot;", "\""), ("&apos;", "'"), ("&#39;", "'"), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")];

/// Why the reading of a line ended.
pub(super) enum Stop {
    EndOfLine,
    Action(Tag, Kind),
    /// The tag that the content runs up to.
    Closed,
}

pub(super) struct Tag {
    pub at: At,
    name: String,
    pub attributes: Vec<Attribute>,
    is_closing: bool,
    /// It closes itself.
    pub is_empty: bool,
}

impl Scanner<'_, '_> {
    /// Gives the line, and whether it holds more than tags and expressions.
    pub(super) fn inline(&mut self, content: &mut Content) -> Option<(Block, bool, Stop)> {
        let (mut line, mut has_prose, mut unmatched) = (Block::new(self.at()), false, HashSet::new());
        let stop = loop {
            let plain = self.take_while(|c| !matches!(c, '\n' | '\\' | '`' | '{' | '<'));
            has_prose |= !plain.trim().is_empty();
            line.push(plain);
            let mut next = self.rest().chars();
            match (next.next(), next.next()) {
                (None | Some('\n'), _) => {
                    self.eat("\n");
                    break Stop::EndOfLine;
                }
                (Some('{'), _) => line.pieces.extend(self.braces()?.map(Piece::Value)),
                (Some('<'), Some(c)) if c.is_alphabetic() || matches!(c, '/' | '>' | '_' | '!') => {
                    if let Some(stop) = self.element(content, &mut line)? {
                        break stop;
                    }
                }
                (first, second) => {
                    has_prose = true;
                    let (skipped, length) = match (first, second) {
                        (Some('\\'), Some('{' | '}' | '<' | '>')) => (1, 2),
                        (Some('\\'), Some('\\' | '`')) => (0, 2),
                        (Some('`'), _) => (0, code_span(self.rest(), &mut unmatched)),
                        _ => (0, 1),
                    };
                    line.push(&self.rest()[skipped..length]);
                    self.position += length;
                }
            }
        };
        if let Some(Piece::Text(last)) = line.pieces.last_mut() {
            last.truncate(last.trim_end_matches([' ', '\t']).len());
        }
        line.pieces.pop_if(|last| matches!(last, Piece::Text(text) if text.is_empty()));
        Some((line, has_prose, stop))
    }

    /// Reads a tag. One that is only text goes into `line`.
    fn element(&mut self, content: &mut Content, line: &mut Block) -> Option<Option<Stop>> {
        let tag = self.tag(content.has_actions)?;
        let (at, name) = (tag.at, tag.name.clone());
        let kind = Kind::named(&name).filter(|_| content.has_actions);
        if tag.is_closing {
            let ends = kind.map(Until::Closed).or(name.is_empty().then_some(Until::FragmentEnd));
            match content.elements.pop() {
                Some(open) if open.name == name => {}
                Some(open) => {
                    return self.sources.refuse(
                        open.at,
                        format!("<{}> is not closed before </{name}>. For plain text, write `\\<`", open.name),
                    );
                }
                None if ends == Some(content.until) => return Some(Some(Stop::Closed)),
                None => return self.sources.refuse(at, format!("</{name}> closes nothing that is open here")),
            }
        } else if let Some(kind) = kind {
            return Some(Some(Stop::Action(tag, kind)));
        } else if content.elements.len() == MAX_DEPTH {
            return self.sources.refuse(at, too_deep("Elements are"));
        } else if !tag.is_empty {
            content.elements.push(Element { at, name: name.clone(), indent: None });
        }
        if content.has_actions && tag.attributes.iter().any(|attribute| attribute.name == "as") {
            self.sources.warn(at, format!("<{name}> is no action, so it is sent to the model as text"));
        }
        if !name.is_empty() {
            write_tag(tag, line);
        }
        Some((content.until == Until::ElementEnd && content.elements.is_empty()).then_some(Stop::Closed))
    }

    fn tag(&mut self, has_actions: bool) -> Option<Tag> {
        let at = self.at();
        if self.rest().starts_with("<!") {
            return self.sources.refuse(at, "MDX has no `<!`: write a comment as `{/* ... */}` or as a block quote");
        }
        self.position += 1;
        let is_closing = self.eat("/");
        let name = self.name();
        let is_action = has_actions && Kind::named(&name).is_some();
        let mut attributes = Vec::new();
        loop {
            self.take_while(char::is_whitespace);
            let is_empty = self.eat("/>");
            if is_empty || self.eat(">") {
                return Some(Tag { at, name, attributes, is_closing, is_empty });
            }
            let (start, key) = (self.at(), self.name());
            if self.rest().starts_with('{') && key.is_empty() {
                self.braces()?;
                self.sources.error(start, format!("<{name}> cannot have spread attributes: write each by its name"));
            } else if key.is_empty() || is_closing {
                let place = if self.rest().is_empty() { at } else { start };
                return self.sources.refuse(
                    place,
                    format!("Expected an attribute or the end of the tag <{name}>. For plain text, write `\\<`"),
                );
            } else {
                let key = if is_action { camel_case(&key) } else { key };
                let value = self.value(&key, is_action)?;
                attributes.push(Attribute { at: start, name: key, value });
            }
        }
    }

    fn name(&mut self) -> String {
        self.take_while(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | ':' | '$')).into()
    }

    fn value(&mut self, key: &str, of_action: bool) -> Option<Given> {
        self.take_while(char::is_whitespace);
        if !self.eat("=") {
            return Some(Given::Bare);
        }
        self.take_while(char::is_whitespace);
        let at = self.at();
        match self.rest().chars().next() {
            Some(quote @ ('"' | '\'')) => {
                self.quoted(quote, of_action, of_action && key == "message").map(Given::Quoted)
            }
            Some('{') => {
                self.braces()?.map(Given::Braced).or_else(|| self.sources.refuse(at, format!("`{key}` is empty")))
            }
            _ => self.sources.refuse(at, format!("The value of `{key}` must be in quotes or braces")),
        }
    }

    fn quoted(&mut self, quote: char, decodes: bool, has_expressions: bool) -> Option<Block> {
        let mut text = Block::new(self.at());
        self.position += 1;
        loop {
            let plain = self.take_while(|c| c != quote && !matches!(c, '\n' | '&' | '{' | '\\'));
            text.push(if self.rest().starts_with('\n') { plain.trim_end() } else { plain });
            let Some(next) = self.rest().get(..1) else {
                return self.sources.refuse(text.at, "This attribute's quote is never closed");
            };
            if let Some((_, character)) = ENTITIES.iter().find(|(entity, _)| decodes && self.eat(entity)) {
                text.push(character);
            } else if has_expressions && next == "{" {
                text.pieces.extend(self.braces()?.map(Piece::Value));
            } else if let Some(escape) = ["\\{", "\\}"].iter().find(|escape| has_expressions && self.eat(escape)) {
                text.push(&escape[1..]);
            } else {
                self.position += 1;
                if next.starts_with(quote) {
                    return Some(text);
                }
                text.push(next);
                self.take_while(|c| next == "\n" && matches!(c, ' ' | '\t'));
            }
        }
    }
}

fn write_tag(tag: Tag, line: &mut Block) {
    line.push(if tag.is_closing { "</" } else { "<" });
    line.push(&tag.name);
    for Attribute { name, value, .. } in tag.attributes {
        line.push(&format!(" {name}"));
        let (quote, pieces) = match value {
            Given::Bare => continue,
            Given::Quoted(text) => (if text.source().contains('"') { "'" } else { "\"" }, text.pieces),
            Given::Braced(expression) => ("\"", vec![Piece::Value(expression)]),
        };
        line.push(&format!("={quote}"));
        line.append(Block { pieces, ..Block::default() });
        line.push(quote);
    }
    line.push(if tag.is_empty { " />" } else { ">" });
}

/// The length of the code span that `text` starts with or, if as many backticks do not follow within its paragraph,
/// of the backticks alone. `unmatched` holds the counts that have been looked for in vain.
fn code_span(text: &str, unmatched: &mut HashSet<usize>) -> usize {
    let run = |at: usize| text[at..].bytes().take_while(|&byte| byte == b'`').count();
    let count = run(0);
    let mut at = count;
    while let Some(found) = text[at..].find(['`', '\n']).filter(|_| !unmatched.contains(&count)) {
        at += found;
        match run(at) {
            0 if ends_paragraph(text[at + 1..].split('\n').next().unwrap_or_default().trim()) => break,
            length if length == count => return at + count,
            length => at += length.max(1),
        }
    }
    unmatched.insert(count);
    count
}
