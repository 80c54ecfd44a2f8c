//! Within braces: finds where an expression ends, and turns its fragments into calls.
//!
//! It knows only enough JavaScript for that. The real parser checks the result before any of it enters a script.

use super::{Scanner, Until};
use crate::markdown::tree::{Expression, Node};
use crate::script::Code;

/// The words after which `/` starts a pattern and `<` a fragment.
const BEFORE_OPERAND: [&str; 11] =
    ["return", "typeof", "instanceof", "void", "delete", "throw", "case", "else", "in", "of", "yield"];

impl Scanner<'_, '_> {
    /// Reads from `{` to its `}`. The inner `None` is for braces that hold only comments.
    pub(super) fn braces(&mut self) -> Option<Option<Expression>> {
        let at = self.at();
        self.position += 1;
        let (start, mut copied, mut code) = (self.position, self.position, Code::default());
        // For each open brace, whether it is the `${` of a template.
        let mut open = Vec::new();
        let (mut is_empty, mut wants_operand, mut after_dot) = (true, true, false);
        loop {
            self.take_while(char::is_whitespace);
            let (here, mut next) = (self.position, self.rest().chars());
            let (first, second) = (next.next(), next.next());
            let wanted = match (first, second) {
                (None, _) => None,
                (Some('/'), Some('/')) => {
                    self.skip_line();
                    continue;
                }
                (Some('/'), Some('*')) => {
                    self.position += self.rest()[2..].find("*/").map_or(self.rest().len(), |end| end + 4);
                    continue;
                }
                (Some('}'), _) if open.is_empty() => break,
                (Some('<'), Some(c)) if wants_operand && (c == '>' || c.is_alphabetic()) => {
                    code.copy(&self.file.text[copied..here], self.file.at(copied))
                        .append(&self.nested(Self::fragment)?);
                    copied = self.position;
                    Some(false)
                }
                (Some(c), _) if is_word(c) => Some(BEFORE_OPERAND.contains(&self.take_while(is_word)) && !after_dot),
                (Some(c), _) => self.punctuation(c, wants_operand, &mut open),
            };
            let Some(wanted) = wanted else {
                return self
                    .sources
                    .refuse(at, "This expression, or a string in it, is never closed. For a plain brace, write `\\{`");
            };
            (is_empty, wants_operand, after_dot) = (false, wanted, first == Some('.'));
        }
        code.copy(&self.file.text[copied..self.position], self.file.at(copied));
        let source = self.file.text[start..self.position].into();
        self.position += 1;
        Some((!is_empty).then_some(Expression { at, source, code }))
    }

    /// Steps over a mark and any literal that it starts. Tells whether an operand comes next.
    fn punctuation(&mut self, mark: char, wants_operand: bool, open: &mut Vec<bool>) -> Option<bool> {
        if self.eat("++") || self.eat("--") {
            return Some(wants_operand);
        } else if self.eat("<<") {
            return Some(true);
        }
        self.position += mark.len_utf8();
        match mark {
            '"' | '\'' => self.skip_to(|c| c == mark || c == '\n').filter(|&c| c == mark).map(|_| false),
            '/' if wants_operand => loop {
                match self.skip_to(|c| matches!(c, '/' | '[' | '\n'))? {
                    '[' => _ = self.skip_to(|c| c == ']')?,
                    end => return (end == '/').then_some(false),
                }
            },
            '{' => {
                open.push(false);
                Some(true)
            }
            '`' => self.template(open),
            '}' if open.pop() == Some(true) => self.template(open),
            _ => Some(!matches!(mark, ')' | ']' | '}')),
        }
    }

    /// Steps over a template's text, to its end or into its next `${`.
    fn template(&mut self, open: &mut Vec<bool>) -> Option<bool> {
        while self.skip_to(|c| matches!(c, '`' | '$'))? == '$' {
            if self.eat("{") {
                open.push(true);
                return Some(true);
            }
        }
        Some(false)
    }

    /// Steps past the first character that is wanted and not escaped.
    fn skip_to(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        let mut chars = self.rest().char_indices();
        while let Some((at, c)) = chars.next() {
            if c == '\\' {
                chars.next();
            } else if wanted(c) {
                self.position += at + c.len_utf8();
                return Some(c);
            }
        }
        None
    }

    fn fragment(&mut self) -> Option<Code> {
        let at = self.at();
        let until = if self.eat("<>") { Until::FragmentEnd } else { Until::ElementEnd };
        let mut code = Code::at(at);
        code.push("$$fragment([");
        for (index, node) in self.blocks(until, false, at)?.iter().enumerate() {
            if let Node::Block(block) = node {
                code.push(if index > 0 { ", " } else { "" })
                    .append(&block.code(|value| value.code.between(value.at, "$$joined((", "\n))")));
            }
        }
        code.push("])");
        Some(code)
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}
