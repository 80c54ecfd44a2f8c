//! Reads tokens into a tree. After an error it goes on with the next statement.

mod blocks;
mod expression;
mod files;
mod statement;

use std::collections::{BTreeSet, HashMap};

use super::lexer::{self, Token};
use super::tree::{Block, Expr, Language, Name, Tree};
use crate::MAX_DEPTH;
use crate::sources::{At, File, Sources, too_deep};

pub(super) fn parse(sources: &mut Sources, file: &File, language: Language) -> Tree {
    let (tokens, tree) = (lexer::tokens(&file.text, language, &sources.options.cascada), Tree::default());
    let mut parser = Parser {
        sources,
        file,
        language,
        tokens,
        next: 0,
        tree,
        open: Vec::new(),
        texts: HashMap::new(),
        depth: 0,
        gave_up: false,
    };
    if parser.is_script() && parser.sees(":") {
        parser.tree.focus = parser.line(Parser::focus).flatten();
    }
    let body = parser.statements();
    Tree { body, ..parser.tree }
}

/// A method gives `None` once it has reported an error.
struct Parser<'p, 'a> {
    sources: &'p mut Sources<'a>,
    file: &'p File,
    language: Language,
    tokens: Vec<(Token<'p>, usize)>,
    next: usize,
    tree: Tree,
    /// For each open block, the words that end it or one of its parts.
    open: Vec<Vec<&'static str>>,
    /// The texts in quotes that each variable has been set to so far, which may be the names of files.
    texts: HashMap<String, BTreeSet<String>>,
    /// How many expressions are open.
    depth: usize,
    /// A limit was passed, and the rest of the file is not read.
    gave_up: bool,
}

impl<'p> Parser<'p, '_> {
    fn is_script(&self) -> bool {
        self.language == Language::Script
    }

    fn ahead(&self, steps: usize) -> &Token<'p> {
        self.tokens.get(self.next + steps).map_or(&Token::EndOfFile, |(token, _)| token)
    }

    fn at(&self) -> At {
        self.file.at(self.tokens.get(self.next).map_or(self.file.text.len(), |&(_, offset)| offset))
    }

    /// The next token, if it is a word or a sign.
    fn spelling(&self) -> &'p str {
        match *self.ahead(0) {
            Token::Word(text) | Token::Sign(text) => text,
            _ => "",
        }
    }

    fn sees(&self, text: &str) -> bool {
        self.spelling() == text
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        if self.eat(text) { Some(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn refuse<T>(&mut self, at: At, message: impl Into<String>) -> Option<T> {
        if self.gave_up { None } else { self.sources.refuse(at, message) }
    }

    fn give_up<T>(&mut self, at: At, what: &str) -> Option<T> {
        self.refuse::<()>(at, too_deep(what));
        (self.gave_up, self.next) = (true, self.tokens.len());
        None
    }

    fn expected<T>(&mut self, wanted: &str) -> Option<T> {
        let found = |found: &str| format!("Expected {wanted}, but found {found}");
        let message = match self.ahead(0) {
            Token::Bad(message) => message.clone(),
            Token::Sign("&&") => "There is no `&&`: write `and`".into(),
            Token::Sign("||") => "There is no `||`: write `or`".into(),
            Token::Sign("?") => "There is no `?:`: write `a if condition else b`".into(),
            Token::Sign("=>") => "There are no arrow functions: define a `macro`".into(),
            Token::Sign("+=" | "-=" | "*=" | "/=" | "++" | "--") => {
                format!("`{}` works only on `@data`: for a variable, write it out, as in `x = x + 1`", self.spelling())
            }
            Token::Word(text) | Token::Sign(text) => found(&format!("`{text}`")),
            Token::Number(_) => found("a number"),
            Token::String(_) => found("a string"),
            Token::Regex(..) => found("a regular expression"),
            Token::Text(_) | Token::Print => found("text"),
            Token::End => found(self.end_of_statement()),
            Token::EndOfFile => found("the end of the file"),
        };
        self.refuse(self.at(), message)
    }

    fn end_of_statement(&self) -> &'static str {
        if self.is_script() { "the end of the line" } else { "the end of the tag" }
    }

    fn word(&mut self) -> Option<Name> {
        let Token::Word(text) = *self.ahead(0) else { return self.expected("a name") };
        let name = Name { text: text.into(), at: self.at() };
        self.next += 1;
        Some(name)
    }

    /// A word that can name a variable.
    fn name(&mut self) -> Option<Name> {
        let is_taken =
            matches!(self.spelling(), "true" | "false" | "none" | "null" | "not" | "and" | "or" | "in" | "is");
        if is_taken { self.expected("a name") } else { self.word() }
    }

    /// At least one item, with commas between them.
    fn several<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Some(items)
    }

    /// The items between an opening bracket, which comes next, and `closer`.
    fn bracketed<T>(&mut self, closer: &str, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let (mut items, opener) = (Vec::new(), self.at());
        self.next += 1;
        while !self.eat(closer) {
            items.push(item(self)?);
            if !self.eat(",") && !self.sees(closer) {
                let (line, _) = self.sources.line_and_column(opener);
                return self.expected(&format!("`,` or the `{closer}` for the bracket on line {line}"));
            }
        }
        Some(items)
    }

    /// Reads the rest of a line or tag, and moves past its end whatever happens.
    fn line<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let value = read(self);
        let value = match self.ahead(0) {
            Token::End => value,
            _ => value.and_then(|_| self.expected(self.end_of_statement())),
        };
        while !matches!(self.ahead(0), Token::End | Token::EndOfFile) {
            self.next += 1;
        }
        self.next += 1;
        value
    }

    /// Statements, up to a word that belongs to an open block.
    fn statements(&mut self) -> Block {
        let mut block = Block::new();
        while *self.ahead(0) != Token::EndOfFile {
            let keyword = self.keyword();
            if self.open.iter().flatten().any(|&end| end == keyword) {
                break;
            }
            block.extend(self.statement());
        }
        block
    }

    /// A part of a block, which one of `ends` ends.
    fn body(&mut self, ends: &[&'static str]) -> Block {
        if self.open.len() >= MAX_DEPTH {
            return self.give_up(self.at(), "Blocks are").unwrap_or_default();
        }
        self.open.push(ends.to_vec());
        let block = self.statements();
        self.open.pop();
        block
    }

    /// The word that ends the block that was opened at `at`.
    fn close(&mut self, at: At, end: &str) -> Option<()> {
        if self.eat(end) { self.line(|_| Some(())) } else { self.refuse(at, format!("This block has no `{end}`")) }
    }

    /// The only part of a block, and its end.
    fn whole_body(&mut self, at: At, end: &'static str) -> Option<Block> {
        let block = self.body(&[end]);
        self.close(at, end).map(|()| block)
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            return self.give_up(self.at(), "Expressions are");
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// A chain such as `a.b.c` deepens the tree without any recursion here.
    fn checked(&mut self, expr: Expr) -> Option<Expr> {
        if expr.height > MAX_DEPTH { self.give_up(expr.at, "Expressions are") } else { Some(expr) }
    }
}
