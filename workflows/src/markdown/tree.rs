//! The body of a Markdown workflow as it was written, less its comments and the indentation of its elements.

use crate::script::{Code, template_text};
use crate::sources::At;

pub(super) enum Node {
    /// It ends a phase.
    Break,
    Block(Block),
    Action(Action),
}

/// The nodes of each phase of a scope.
pub(super) fn phases(nodes: &[Node]) -> impl Iterator<Item = &[Node]> {
    nodes.split(|node| matches!(node, Node::Break)).filter(|phase| !phase.is_empty())
}

/// A paragraph, heading, list, code block or element at the top level of its scope.
#[derive(Default)]
pub(super) struct Block {
    pub at: At,
    pub pieces: Vec<Piece>,
}

pub(super) enum Piece {
    Text(String),
    Value(Expression),
}

impl Block {
    pub fn new(at: At) -> Self {
        Self { at, pieces: Vec::new() }
    }

    pub fn push(&mut self, text: &str) {
        match self.pieces.last_mut() {
            Some(Piece::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.pieces.push(Piece::Text(text.into())),
        }
    }

    pub fn append(&mut self, other: Self) {
        for piece in other.pieces {
            match piece {
                Piece::Text(text) => self.push(&text),
                value => self.pieces.push(value),
            }
        }
    }

    /// Its text, with each expression in braces.
    pub fn source(&self) -> String {
        let source = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Value(expression) => format!("{{{}}}", expression.source),
        };
        self.pieces.iter().map(source).collect()
    }

    /// Code that renders it. `value` gives that of each expression.
    pub fn code(&self, mut value: impl FnMut(&Expression) -> Code) -> Code {
        let mut code = Code::at(self.at);
        code.push("$$text`");
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => code.push(&template_text(text)),
                Piece::Value(expression) => code.push("${").append(&value(expression)).push("}"),
            };
        }
        code.push("`");
        code
    }
}

/// What stands between braces. It has not been parsed yet.
pub(super) struct Expression {
    pub at: At,
    pub source: String,
    /// The source, with a call in place of each fragment.
    pub code: Code,
}

pub(super) struct Action {
    pub at: At,
    pub kind: Kind,
    /// By their names in camel case.
    pub attributes: Vec<Attribute>,
    pub body: Vec<Node>,
}

impl Action {
    /// As in JSX, the last one counts.
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().rfind(|attribute| attribute.name == name)
    }

    /// The text or the expression of an attribute.
    pub fn source(&self, name: &str) -> Option<String> {
        self.attribute(name).map(|attribute| attribute.value.source())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    GenText,
    GenObject,
    Loop,
    Cond,
    PromptInput,
}

impl Kind {
    pub fn named(element: &str) -> Option<Self> {
        Some(match camel_case(element).as_str() {
            "genText" => Self::GenText,
            "genObject" => Self::GenObject,
            "loop" => Self::Loop,
            "cond" => Self::Cond,
            "promptInput" => Self::PromptInput,
            _ => return None,
        })
    }

    pub fn has_body(self) -> bool {
        matches!(self, Self::Loop | Self::Cond)
    }
}

/// `GenText`, `gen-text` and `GEN_TEXT` all give `genText`.
pub(super) fn camel_case(name: &str) -> String {
    let (mut camel, mut previous) = (String::new(), ' ');
    for c in name.chars() {
        let starts_word = matches!(previous, '-' | '_') || c.is_uppercase() && previous.is_lowercase();
        if !matches!(c, '-' | '_') {
            camel.push(if starts_word && !camel.is_empty() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() });
        }
        previous = c;
    }
    camel
}

pub(super) struct Attribute {
    pub at: At,
    pub name: String,
    pub value: Given,
}

/// How an attribute's value is written.
pub(super) enum Given {
    /// Not at all, which means `true`.
    Bare,
    /// In quotes. Only an action's `message` holds expressions.
    Quoted(Block),
    Braced(Expression),
}

impl Given {
    pub fn source(&self) -> String {
        match self {
            Self::Bare => "true".into(),
            Self::Quoted(block) => block.source(),
            Self::Braced(expression) => expression.source.trim().into(),
        }
    }
}
