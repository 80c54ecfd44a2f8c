//! The syntax tree that scripts and templates share.

use std::path::Path;

use crate::sources::At;

/// One of Cascada's two languages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Script,
    Template,
}

impl Language {
    /// The one that a file's extension names, in any letter case.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "casc" | "csc" => Some(Self::Script),
            "njk" => Some(Self::Template),
            _ => None,
        }
    }
}

/// One parsed file.
#[derive(Default)]
pub(super) struct Tree {
    pub focus: Option<Output>,
    pub body: Block,
    pub links: Vec<Link>,
    /// The context paths that it marks with `!`, their names joined by dots.
    pub sequences: Vec<String>,
}

/// The name of another file.
pub(super) struct Link {
    pub name: Name,
    pub tag: &'static str,
    pub ignore_missing: bool,
    /// It is followed whenever its file runs.
    pub is_certain: bool,
    /// What the other file has to define.
    pub wanted: Vec<Name>,
}

#[derive(Clone, Debug)]
pub(super) struct Name {
    pub text: String,
    pub at: At,
}

/// The variable through which the expression of a `call` or `filter` statement gets its block. No user can spell it.
pub(super) const BODY: &str = "the block";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Output {
    Data,
    Text,
    Value,
}

impl Output {
    pub const ALL: [Self; 3] = [Self::Data, Self::Text, Self::Value];

    pub fn name(self) -> &'static str {
        match self {
            Self::Data => "data",
            Self::Text => "text",
            Self::Value => "value",
        }
    }
}

pub(super) type Block = Vec<Statement>;

pub(super) struct Statement {
    pub at: At,
    pub action: Action,
}

pub(super) enum Action {
    Text(String),
    Print(Expr),
    Do(Expr),
    /// `@value = e`
    Value(Expr),
    /// `@data...`: a list of the command's name, its path and its arguments.
    Command(Expr),
    Revert(Vec<Output>),
    Assign {
        declares: bool,
        names: Vec<Name>,
        source: Source,
    },
    /// An `if`, or with a subject a `switch`. An arm is taken if any of its tests holds.
    Choose {
        subject: Option<Expr>,
        arms: Vec<(Vec<Expr>, Block)>,
        otherwise: Block,
    },
    For(Box<Loop>),
    While(Expr, Block),
    Guard(Box<Guard>),
    Macro(Name, Function),
    Call(Function, Expr),
    Filter(Block, Expr),
    Include(Expr),
    Extends(Expr),
    Import {
        file: Expr,
        with_context: bool,
        /// Each variable, and the export that it takes; without one it takes them all.
        names: Vec<(Name, Option<String>)>,
    },
    Block(Name, Block),
}

pub(super) enum Source {
    Expr(Expr),
    Capture(Option<Output>, Block),
}

pub(super) struct Loop {
    pub names: Vec<Name>,
    pub items: Expr,
    /// How many passes may run at once.
    pub limit: Option<Expr>,
    pub body: Block,
    pub otherwise: Block,
}

#[derive(Default)]
pub(super) struct Guard {
    pub outputs: Vec<Output>,
    pub variables: Vec<Name>,
    pub all_variables: bool,
    pub paths: Vec<Name>,
    pub all_paths: bool,
    pub body: Block,
    pub error: Option<Name>,
    pub recovery: Block,
}

pub(super) struct Function {
    pub parameters: Vec<(Name, Option<Expr>)>,
    pub focus: Option<Output>,
    pub body: Block,
}

pub(super) struct Expr {
    pub at: At,
    pub kind: Kind,
    pub operands: Vec<Expr>,
    pub height: usize,
    /// It holds a call, which must be made even if another operand fails.
    pub calls: bool,
    /// It is a literal that cannot fail.
    pub is_constant: bool,
}

pub(super) enum Kind {
    /// Code that the compiler wrote.
    Constant(String),
    Text(String),
    Name(String),
    /// The file that one of [`Tree::links`] names.
    File(usize),
    List,
    Map(Vec<String>),
    /// An object and a key.
    Member,
    /// The function, then its arguments, the last of which have these names.
    Call(Vec<String>),
    /// A function of the runtime or of JavaScript, such as a filter.
    Helper(String),
    Prefix(&'static str),
    /// Operators of one precedence, as JavaScript, between the operands.
    Chain(Vec<&'static str>),
    /// `&&` or `||` between any number of operands.
    Logic(&'static str),
    /// A test and two values.
    Choice,
    IsError,
    Peek,
    /// A path and `!`, or to repair it `!!`.
    Sequence {
        repairs: bool,
    },
}

impl Expr {
    pub fn new(at: At, kind: Kind, operands: Vec<Self>) -> Self {
        let is_literal = matches!(kind, Kind::Constant(_) | Kind::Text(_) | Kind::File(_) | Kind::List | Kind::Map(_));
        let mut expr = Self {
            at,
            height: 1,
            calls: matches!(kind, Kind::Call(_) | Kind::Sequence { repairs: true }),
            is_constant: is_literal,
            kind,
            operands: Vec::new(),
        };
        operands.into_iter().for_each(|operand| expr.push(operand));
        expr
    }

    pub fn push(&mut self, operand: Self) {
        self.height = self.height.max(operand.height + 1);
        self.calls |= operand.calls;
        self.is_constant &= operand.is_constant;
        self.operands.push(operand);
    }

    pub fn leaf(at: At, kind: Kind) -> Self {
        Self::new(at, kind, Vec::new())
    }

    pub fn constant(at: At, code: impl Into<String>) -> Self {
        Self::leaf(at, Kind::Constant(code.into()))
    }

    pub fn text(at: At, text: impl Into<String>) -> Self {
        Self::leaf(at, Kind::Text(text.into()))
    }

    pub fn helper(at: At, name: impl Into<String>, operands: Vec<Self>) -> Self {
        Self::new(at, Kind::Helper(name.into()), operands)
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Kind::Text(text) = &self.kind { Some(text) } else { None }
    }

    /// The names of a path such as `a.b!.c`, in which nothing is computed.
    pub fn path(&self) -> Option<Vec<&str>> {
        match (&self.kind, &self.operands[..]) {
            (Kind::Name(name), _) => Some(vec![name]),
            (Kind::Sequence { repairs: false }, [path]) => path.path(),
            (Kind::Member, [object, key]) => {
                let (key, mut path) = (key.as_text()?, object.path()?);
                path.push(key);
                Some(path)
            }
            _ => None,
        }
    }

    /// The path before the `!` or `!!` in a chain of members.
    pub fn sequence(&self) -> Option<Vec<&str>> {
        match self.kind {
            Kind::Sequence { .. } => self.operands.first()?.path(),
            Kind::Member => self.operands.first()?.sequence(),
            _ => None,
        }
    }
}

/// What a block defines in its own scope, and whether each is a macro or an import.
///
/// Only loops and functions have scopes in a template, and there `set` defines too.
pub(super) fn definitions<'t>(block: &'t Block, language: Language, found: &mut Vec<(&'t Name, bool)>) {
    for Statement { action, .. } in block {
        let mut inner = Vec::new();
        match action {
            Action::Macro(name, _) => found.push((name, true)),
            Action::Import { names, .. } => found.extend(names.iter().map(|(name, _)| (name, true))),
            _ if language == Language::Script => {}
            Action::Assign { names, source, .. } => {
                found.extend(names.iter().map(|name| (name, false)));
                inner.extend(if let Source::Capture(_, body) = source { Some(body) } else { None });
            }
            Action::Choose { arms, otherwise, .. } => inner.extend(arms.iter().map(|arm| &arm.1).chain([otherwise])),
            Action::For(each) => inner.push(&each.otherwise),
            Action::Guard(guard) => inner.extend([&guard.body, &guard.recovery]),
            Action::Filter(body, _) => inner.push(body),
            _ => {}
        }
        inner.into_iter().for_each(|block| definitions(block, language, found));
    }
}
