//! Reads MDX. It finds the structure that decides what a model is sent, and leaves the author's text as it is.
//!
//! This module puts lines together into blocks; `inline` reads within a line, and `braces` within an expression.

mod braces;
mod inline;
mod lines;

use super::tree::{Action, Block, Kind, Node};
use crate::MAX_DEPTH;
use crate::sources::{At, File, Sources, too_deep};
use inline::{Stop, Tag};
use lines::{columns, fence, is_esm, is_heading, is_rule, is_underline, list_item, without_indent};

struct Scanner<'s, 'o> {
    sources: &'s mut Sources<'o>,
    file: &'s File,
    position: usize,
    depth: usize,
}

/// What a run of blocks ends with.
#[derive(Clone, Copy, PartialEq)]
enum Until {
    EndOfFile,
    Closed(Kind),
    /// `</>`.
    FragmentEnd,
    /// The end of the element that it starts with.
    ElementEnd,
}

/// An element that is only text, and has not been closed yet.
struct Element {
    at: At,
    name: String,
    /// The indentation of its first line.
    indent: Option<usize>,
}

/// What the block being built can be continued by.
#[derive(Clone, Copy, PartialEq)]
enum Open {
    Paragraph,
    List,
    /// Only by the lines of an element within it.
    Whole,
}

/// The blocks of one scope or fragment so far.
struct Content {
    until: Until,
    /// In a fragment or an included file, actions and thematic breaks are text.
    has_actions: bool,
    nodes: Vec<Node>,
    open: Option<(Block, Open)>,
    empty_lines: usize,
    indent: Option<usize>,
    elements: Vec<Element>,
}

impl Content {
    fn close_block(&mut self) {
        self.nodes.extend(self.open.take().map(|(block, _)| Node::Block(block)));
    }

    /// What the last line belongs to, if no empty line has followed it.
    fn just_before(&self) -> Option<Open> {
        self.open.as_ref().map(|&(_, open)| open).filter(|_| self.empty_lines == 0)
    }

    fn in_list(&self) -> bool {
        matches!(self.open, Some((_, Open::List)))
    }

    /// Adds a line, to the open block if `continues`, and otherwise as the first of a block of the kind `open`.
    fn add(&mut self, line: Block, continues: bool, open: Open) {
        match &mut self.open {
            Some((block, _)) if continues => {
                block.push(&"\n".repeat(self.empty_lines + 1));
                block.append(line);
            }
            _ => {
                self.close_block();
                self.open = Some((line, open));
            }
        }
        self.empty_lines = 0;
    }
}

/// Reads a file from the byte `start` on.
pub(super) fn document(sources: &mut Sources, file: &File, start: usize, has_actions: bool) -> Option<Vec<Node>> {
    Scanner { sources, file, position: start, depth: 0 }.blocks(Until::EndOfFile, has_actions, file.at(start))
}

impl<'s> Scanner<'s, '_> {
    fn rest(&self) -> &'s str {
        &self.file.text[self.position..]
    }

    fn at(&self) -> At {
        self.file.at(self.position)
    }

    fn line(&self) -> &'s str {
        self.rest().split('\n').next().unwrap_or_default()
    }

    fn skip_line(&mut self) {
        self.position = (self.position + self.line().len() + 1).min(self.file.text.len());
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text);
        self.position += if is_next { text.len() } else { 0 };
        is_next
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'s str {
        let rest = self.rest();
        let length = rest.find(|c| !keep(c)).unwrap_or(rest.len());
        self.position += length;
        &rest[..length]
    }

    /// Runs `read` one level deeper.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth > MAX_DEPTH {
            return self.sources.refuse(self.at(), too_deep("Elements and expressions are"));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// `opened` is the place of the tag that `until` closes.
    fn blocks(&mut self, until: Until, has_actions: bool, opened: At) -> Option<Vec<Node>> {
        let (nodes, open, empty_lines, indent, elements) = Default::default();
        let mut content = Content { until, has_actions, nodes, open, empty_lines, indent, elements };
        let mut is_closed = false;
        while !is_closed && !self.rest().is_empty() {
            is_closed = self.nested(|scanner| scanner.next_line(&mut content))?;
        }
        if let Some(Element { at, name, .. }) = content.elements.last() {
            return self.sources.refuse(*at, format!("<{name}> is never closed. For plain text, write `\\<`"));
        }
        match until {
            Until::Closed(kind) if !is_closed => self.sources.refuse(opened, format!("<{kind:?}> is never closed")),
            Until::FragmentEnd if !is_closed => self.sources.refuse(opened, "This fragment is never closed with `</>`"),
            _ => {
                content.close_block();
                Some(content.nodes)
            }
        }
    }

    /// Reads a line, or the rest of one after a tag. Tells whether the content has ended.
    fn next_line(&mut self, content: &mut Content) -> Option<bool> {
        if self.position > 0 && !self.file.text[..self.position].ends_with('\n') {
            self.take_while(|c| c == ' ' || c == '\t');
            return self.text_line(content, "", "");
        }
        let line = self.line().trim_end();
        let text = line.trim_start();
        if text.is_empty() {
            content.empty_lines += 1;
            self.skip_line();
            return Some(false);
        }
        let base = content.elements.last_mut().map_or(&mut content.indent, |element| &mut element.indent);
        let base = *base.get_or_insert(columns(line));
        let kept = without_indent(line, base);
        let indent = &kept[..kept.len() - text.len()];
        let is_inside = !content.elements.is_empty() || content.in_list() && columns(kept) >= 2;
        let mut literal = Block::new(self.at().plus(line.len() - text.len()));

        if list_item(text).unwrap_or(text).trim_start().starts_with('>') {
            self.position += line.find('>').unwrap_or_default();
            self.skip_quote();
            if !is_inside && text.starts_with('>') {
                content.close_block();
            }
            return Some(false);
        } else if let Some(marker) = fence(list_item(text).unwrap_or(text)) {
            self.fenced_code(&mut literal, marker, base);
            let is_item = list_item(text).is_some();
            content.add(
                literal,
                is_inside || is_item && content.in_list(),
                if is_item { Open::List } else { Open::Whole },
            );
            return Some(false);
        }
        let underlines = is_underline(text) && content.just_before() == Some(Open::Paragraph);
        if !underlines && !is_rule(text) {
            if content.until == Until::EndOfFile && !is_inside && content.just_before().is_none() && is_esm(line) {
                return self.sources.refuse(self.at(), "A workflow cannot `import` or `export`");
            }
            self.position += line.len() - text.len();
            return self.text_line(content, indent, text);
        }
        self.skip_line();
        if underlines || is_inside || !content.has_actions {
            literal.push(kept);
            content.add(literal, underlines || is_inside, Open::Whole);
            content.open.iter_mut().filter(|_| underlines).for_each(|(_, open)| *open = Open::Whole);
        } else {
            content.close_block();
            content.nodes.push(Node::Break);
        }
        Some(false)
    }

    /// `whole` is the line after its indentation, or nothing if the scanner is in the middle of one.
    fn text_line(&mut self, content: &mut Content, indent: &str, whole: &str) -> Option<bool> {
        let in_element = !content.elements.is_empty();
        let (mut line, has_prose, stop) = self.inline(content)?;
        if !line.pieces.is_empty() {
            let item = list_item(whole);
            let open = match item {
                Some(_) => Open::List,
                None if has_prose && !is_heading(whole) => Open::Paragraph,
                None => Open::Whole,
            };
            let continues = match open {
                _ if in_element || content.in_list() && (item.is_some() || columns(indent) >= 2) => true,
                Open::Paragraph => matches!(content.just_before(), Some(Open::Paragraph | Open::List)),
                // In the middle of a paragraph, only a list that starts at 1 is one.
                Open::List => {
                    let is_later =
                        whole.starts_with(|c: char| c.is_ascii_digit()) && !matches!(whole.get(..2), Some("1." | "1)"));
                    is_later && content.just_before() == Some(Open::Paragraph)
                }
                Open::Whole => false,
            };
            let rest = std::mem::take(&mut line.pieces);
            line.push(indent);
            line.append(Block { pieces: rest, ..Block::default() });
            content.add(line, continues, open);
        }
        if let Stop::Action(tag, kind) = stop {
            let action = self.action(tag, kind, has_prose)?;
            content.close_block();
            content.nodes.push(Node::Action(action));
            return Some(false);
        }
        Some(matches!(stop, Stop::Closed))
    }

    fn action(&mut self, tag: Tag, kind: Kind, follows_text: bool) -> Option<Action> {
        let Tag { at, attributes, is_empty, .. } = tag;
        let body = if is_empty { Vec::new() } else { self.blocks(Until::Closed(kind), true, at)? };
        let after = self.rest().trim_start_matches([' ', '\t']);
        if follows_text || !after.is_empty() && !after.starts_with(['\n', '<', '{']) {
            self.sources.error(at, format!("<{kind:?}> stands inside a line of text: give it lines of its own"));
        }
        Some(Action { at, kind, attributes, body })
    }

    /// As in any Markdown, a quoted paragraph goes on over lines that lack the `>`.
    fn skip_quote(&mut self) {
        let mut in_paragraph = false;
        while !self.rest().is_empty() {
            let text = self.line().trim();
            if text.starts_with('>') {
                let quoted = text.trim_start_matches(['>', ' ', '\t']);
                in_paragraph = !lines::ends_paragraph(list_item(quoted).unwrap_or(quoted));
            } else if !in_paragraph || lines::ends_paragraph(text) {
                return;
            }
            self.skip_line();
        }
    }

    /// Code that is never closed runs to the end of the file.
    fn fenced_code(&mut self, block: &mut Block, marker: &str, base: usize) {
        block.push(without_indent(self.line(), base).trim_end());
        self.skip_line();
        while !self.rest().is_empty() {
            let line = without_indent(self.line(), base);
            let closes = line.trim().starts_with(marker) && fence(line.trim()) == Some(line.trim());
            block.push("\n");
            block.push(if closes { line.trim_end() } else { line });
            self.skip_line();
            if closes {
                return;
            }
        }
    }
}
