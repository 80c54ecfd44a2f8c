//! Telling statements apart, and those of one line.

use super::Parser;
use crate::cascada::builtins;
use crate::cascada::lexer::Token;
use crate::cascada::tree::{Action, Expr, Kind, Language, Name, Output, Source, Statement};
use crate::sources::At;

const NEWER_DIALECT: &str = "belongs to the dialect of Cascada 0.5 and later, which is not supported. \
    Write the dialect of 0.3 and 0.4: `:data`, `@data`, `@text`, `capture` and `macro`";

impl<'p> Parser<'p, '_> {
    /// The word that starts the statement, unless it is a variable's name there.
    pub(super) fn keyword(&self) -> &'p str {
        match (self.ahead(0), self.ahead(1)) {
            (_, Token::Sign("=" | "." | ",")) if self.is_script() => "",
            (Token::Word(word), _) => word,
            _ => "",
        }
    }

    pub(super) fn statement(&mut self) -> Option<Statement> {
        let (at, keyword, start) = (self.at(), self.keyword(), self.next);
        let declares =
            matches!(self.ahead(1), Token::Word(word) if !matches!(*word, "if" | "is" | "in" | "and" | "or"));
        self.next += 1;
        let action = match (keyword, self.language) {
            ("if", _) => self.conditional(at),
            ("switch", _) => self.switch(at),
            ("for", _) => self.for_loop(at, "endfor"),
            ("each", Language::Script) | ("asyncEach", Language::Template) => self.for_loop(at, "endeach"),
            ("asyncAll", Language::Template) => self.for_loop(at, "endall"),
            ("while", _) => self.while_loop(at),
            ("guard", _) => self.guard(at),
            ("macro", _) => self.definition(at),
            ("call", _) => self.call_block(at),
            ("filter", _) if declares => self.filter_block(at),
            ("block", _) => self.named_block(at),
            ("var", Language::Script) => self.assignment(at, true),
            ("set", Language::Template) => self.assignment(at, false),
            ("do", Language::Template) => self.line(Self::expression).map(Action::Do),
            ("include", _) => self.line(Self::include),
            ("extends", _) => self.line(|parser| parser.file_name("extends").map(Action::Extends)),
            ("import", _) => self.line(Self::import),
            ("from", _) => self.line(Self::import_names),
            ("revert", _) => self.line(|parser| parser.revert(Output::ALL.into())),
            _ => match foreign(keyword, declares, self.language) {
                Some(message) => self.line(|parser| parser.refuse(at, message)),
                None => {
                    self.next = start;
                    if self.is_script() { self.script_line(at) } else { self.template_part() }
                }
            },
        };
        Some(Statement { at, action: action? })
    }

    fn template_part(&mut self) -> Option<Action> {
        match *self.ahead(0) {
            Token::Text(text) => {
                self.next += 1;
                Some(Action::Text(text.into()))
            }
            Token::Print => {
                self.next += 1;
                self.line(Self::expression).map(Action::Print)
            }
            Token::Word(tag) => {
                self.line(|parser| parser.refuse(parser.at(), format!("There is no tag named `{tag}`")))
            }
            _ => self.line(|parser| parser.expected("the name of a tag")),
        }
    }

    fn script_line(&mut self, at: At) -> Option<Action> {
        match self.spelling() {
            "@" => self.line(Self::command),
            ":" => {
                self.line(|parser| parser.refuse(at, "A focus such as `:data` must be the script's first statement"))
            }
            _ if self.assigns() => self.assignment(at, false),
            _ => self.line(Self::expression).map(|expr| match expr.operands.first().and_then(Expr::path) {
                Some(path) if path == ["super"] => Action::Print(expr),
                _ => Action::Do(expr),
            }),
        }
    }

    /// Whether the line has an `=` outside all brackets.
    fn assigns(&self) -> bool {
        let mut depth = 0;
        (0..).map(|steps| self.ahead(steps)).take_while(|token| !matches!(token, Token::End | Token::EndOfFile)).any(
            |token| {
                depth += i32::from(matches!(token, Token::Sign("(" | "[" | "{")));
                depth -= i32::from(matches!(token, Token::Sign(")" | "]" | "}")));
                depth == 0 && *token == Token::Sign("=")
            },
        )
    }

    fn assignment(&mut self, at: At, declares: bool) -> Option<Action> {
        let mut opens_block = false;
        let head = self.line(|parser| {
            let names = parser.several(Self::name)?;
            if let ([name], false, "." | "[") = (&names[..], declares, parser.spelling()) {
                let value = parser.changed_copy(name)?;
                return Some((names, Source::Expr(value)));
            }
            let is_bare = *parser.ahead(0) == Token::End;
            if !is_bare {
                parser.expect("=")?;
            }
            let is_capture = parser.sees("capture") && matches!(parser.ahead(1), Token::End | Token::Sign(":"));
            opens_block = if parser.is_script() { is_capture && parser.eat("capture") } else { is_bare };
            let source = match (opens_block, is_bare) {
                (true, _) => Source::Capture(parser.focus()?, Vec::new()),
                (false, true) => Source::Expr(Expr::constant(at, "null")),
                (false, false) => Source::Expr(parser.expression()?),
            };
            Some((names, source))
        });
        let end = if self.is_script() { "endcapture" } else { "endset" };
        let body = if opens_block { self.whole_body(at, end)? } else { Vec::new() };
        let (names, mut source) = head?;
        if let Source::Capture(_, block) = &mut source {
            *block = body;
        }
        if let Source::Expr(value) = &source {
            names.iter().for_each(|name| self.note_texts(&name.text, value));
        }
        Some(Action::Assign { declares, names, source })
    }

    /// `x.a[i] = e` gives `x` a changed copy of its value.
    fn changed_copy(&mut self, Name { text, at }: &Name) -> Option<Expr> {
        let (path, variable) = (self.data_path()?, Expr::leaf(*at, Kind::Name(text.clone())));
        self.expect("=")?;
        Some(Expr::helper(*at, "$changed", vec![variable, Expr::new(*at, Kind::List, path), self.expression()?]))
    }

    /// A template's blocks always give their text.
    pub(super) fn focus(&mut self) -> Option<Option<Output>> {
        if !self.is_script() {
            return Some(Some(Output::Text));
        }
        if self.eat(":") { self.output().map(Some) } else { Some(None) }
    }

    pub(super) fn output(&mut self) -> Option<Output> {
        let name = self.word()?;
        let found = Output::ALL.into_iter().find(|output| output.name() == name.text);
        found.or_else(|| {
            self.refuse(name.at, format!("There is no output `{}`, only `data`, `text` and `value`", name.text))
        })
    }

    fn revert(&mut self, outputs: Vec<Output>) -> Option<Action> {
        if self.eat("(") {
            self.expect(")")?;
        }
        Some(Action::Revert(outputs))
    }

    fn command(&mut self) -> Option<Action> {
        let at = self.at();
        self.next += 1;
        let output = if self.sees(".") { None } else { Some(self.output()?) };
        match output {
            Some(Output::Data) if *self.ahead(1) != Token::Word("_revert") => self.data_command(at),
            Some(Output::Value) if self.eat("=") => self.expression().map(Action::Value),
            Some(output) if !self.sees(".") => {
                self.expect("(")?;
                let value = self.expression()?;
                self.expect(")")?;
                Some(if output == Output::Text { Action::Print(value) } else { Action::Value(value) })
            }
            _ => {
                self.expect(".")?;
                self.expect("_revert")?;
                self.revert(output.map_or(Output::ALL.into(), |output| vec![output]))
            }
        }
    }

    fn data_path(&mut self) -> Option<Vec<Expr>> {
        let mut path = Vec::new();
        while self.sees("[") || self.sees(".") && *self.ahead(2) != Token::Sign("(") {
            if path.len() == crate::MAX_DEPTH {
                return self.give_up(self.at(), "Paths are");
            }
            let is_last = self.sees("[") && *self.ahead(1) == Token::Sign("]");
            path.push(if is_last { Expr::constant(self.at(), "$lastIndex") } else { self.key()? });
            self.next += if is_last { 2 } else { 0 };
        }
        Some(path)
    }

    fn data_command(&mut self, at: At) -> Option<Action> {
        let path = Expr::new(at, Kind::List, self.data_path()?);
        let (name, arguments) = if self.eat(".") {
            let name = self.word()?;
            let Some(most) = builtins::command(&name.text) else {
                return self.refuse(name.at, format!("`@data` has no command `{}`", name.text));
            };
            let arguments = self.bracketed(")", Self::expression)?;
            if let Some(extra) = arguments.get(most) {
                let taken = ["no argument", "only one argument", "only two arguments"][most];
                return self.refuse(extra.at, format!("`{}` takes {taken}", name.text));
            }
            (name.text, arguments)
        } else {
            let operator = self.spelling();
            let Some(name) = builtins::command_for(operator) else { return self.expected("`=` or a command") };
            self.next += 1;
            (name.into(), if matches!(operator, "++" | "--") { Vec::new() } else { vec![self.expression()?] })
        };
        let parts = [Expr::text(at, name), path].into_iter().chain(arguments);
        Some(Action::Command(Expr::new(at, Kind::List, parts.collect())))
    }

    fn include(&mut self) -> Option<Action> {
        let file = self.file_name("include")?;
        if self.sees("with") {
            return self.refuse(self.at(), format!("`include ... with` {NEWER_DIALECT}"));
        }
        Some(Action::Include(file))
    }

    fn import(&mut self) -> Option<Action> {
        let file = self.file_name("import")?;
        self.expect("as")?;
        Some(Action::Import { file, names: vec![(self.name()?, None)], with_context: self.with_context()? })
    }

    fn import_names(&mut self) -> Option<Action> {
        let first = self.tree.links.len();
        let file = self.file_name("import")?;
        self.expect("import")?;
        let names = self.several(|parser| {
            let name = parser.name()?;
            if name.text.starts_with('_') {
                return parser.refuse(name.at, format!("`{}` starts with `_`, so it cannot be imported", name.text));
            }
            parser.tree.links.iter_mut().skip(first).for_each(|link| link.wanted.push(name.clone()));
            Some((if parser.eat("as") { parser.name()? } else { name.clone() }, Some(name.text)))
        })?;
        Some(Action::Import { file, names, with_context: self.with_context()? })
    }

    fn with_context(&mut self) -> Option<bool> {
        let with = self.eat("with");
        if with || self.eat("without") {
            self.expect("context")?;
        }
        Some(with)
    }
}

/// Why a statement cannot start with this word. `declares` says that a name follows it.
fn foreign(keyword: &str, declares: bool, language: Language) -> Option<String> {
    Some(match keyword {
        "return" => format!("`return` {NEWER_DIALECT}"),
        "data" | "text" | "value" | "sink" | "sequence" | "function" | "method" | "shared" | "component"
            if declares =>
        {
            format!("`{keyword}` {NEWER_DIALECT}")
        }
        "extern" | "reads" | "modifies" if declares => {
            format!("Cascada never implemented `{keyword}`: an included file sees its includer's variables")
        }
        "break" | "continue" => format!("Loops have no `{keyword}`: use `if`, or the condition of a `while`"),
        "let" | "const" | "set" if declares && language == Language::Script => {
            format!("A script has no `{keyword}`: declare a variable with `var`")
        }
        "else" | "elif" | "elseif" | "case" | "default" | "recover" | "endif" | "endswitch" | "endfor" | "endeach"
        | "endall" | "endwhile" | "endguard" | "endmacro" | "endcall" | "endfilter" | "endblock" | "endset"
        | "endcapture" | "endraw" | "endverbatim" => format!("This `{keyword}` belongs to no open block"),
        _ => return None,
    })
}
