//! The statements that hold others. Each reads its whole block even if its first line is wrong.

use super::Parser;
use crate::cascada::lexer::Token;
use crate::cascada::tree::{Action, BODY, Block, Expr, Function, Guard, Kind, Loop, Name, Output};
use crate::sources::At;

/// The most tests that one `if` or `switch` has.
const MAX_ARMS: usize = 1000;

type Parameters = Vec<(Name, Option<Expr>)>;

impl Parser<'_, '_> {
    /// Moves past `word` if it starts the next statement.
    fn part(&mut self, word: &str) -> bool {
        self.keyword() == word && self.eat(word)
    }

    /// The part that `word` starts, if there is one, and the end of the block.
    fn last_part(&mut self, at: At, word: &str, end: &'static str) -> Option<Block> {
        if !self.part(word) {
            return self.close(at, end).map(|()| Block::new());
        }
        self.line(|parser| if parser.sees("if") { parser.refuse(parser.at(), "Write `elif`") } else { Some(()) });
        self.whole_body(at, end)
    }

    fn choose(
        &mut self,
        at: At,
        subject: Option<Expr>,
        arms: Vec<(Vec<Expr>, Block)>,
        otherwise: Block,
    ) -> Option<Action> {
        if arms.iter().map(|(tests, _)| tests.len()).sum::<usize>() > MAX_ARMS {
            return self.refuse(at, format!("This has more than {MAX_ARMS} branches"));
        }
        Some(Action::Choose { subject, arms, otherwise })
    }

    pub(super) fn conditional(&mut self, at: At) -> Option<Action> {
        let mut arms = Vec::new();
        while arms.is_empty() || self.part("elif") || self.part("elseif") {
            let test = self.line(Self::expression);
            arms.push((test.into_iter().collect(), self.body(&["elif", "elseif", "else", "endif"])));
        }
        let otherwise = self.last_part(at, "else", "endif")?;
        self.choose(at, None, arms, otherwise)
    }

    pub(super) fn switch(&mut self, at: At) -> Option<Action> {
        const ENDS: [&str; 3] = ["case", "default", "endswitch"];
        let (subject, mut arms) = (self.line(Self::expression), Vec::new());
        let before = self.body(&ENDS);
        if let Some(stray) = before.iter().find(|statement| !matches!(statement.action, Action::Text(_))) {
            self.refuse::<()>(stray.at, "This would never run: it stands before the first `case`");
        }
        let mut tests = Vec::new();
        while self.part("case") {
            tests.extend(self.line(Self::expression));
            let body = self.body(&ENDS);
            // In a template, cases with nothing at all between them share a branch.
            if self.is_script() || !body.is_empty() {
                arms.push((std::mem::take(&mut tests), body));
            }
        }
        let otherwise = self.last_part(at, "default", "endswitch")?;
        self.choose(at, Some(subject?), arms, otherwise)
    }

    pub(super) fn for_loop(&mut self, at: At, end: &'static str) -> Option<Action> {
        let head = self.line(|parser| {
            let names = parser.several(Self::name)?;
            parser.expect("in")?;
            let items = parser.expression()?;
            let limit = if parser.eat("of") { Some(parser.expression()?) } else { None };
            Some((names, items, if end == "endeach" { Some(Expr::constant(at, "1")) } else { limit }))
        });
        let (body, otherwise) = (self.body(&["else", end]), self.last_part(at, "else", end)?);
        let (names, items, limit) = head?;
        Some(Action::For(Box::new(Loop { names, items, limit, body, otherwise })))
    }

    pub(super) fn while_loop(&mut self, at: At) -> Option<Action> {
        let (test, body) = (self.line(Self::expression), self.whole_body(at, "endwhile"));
        Some(Action::While(test?, body?))
    }

    pub(super) fn guard(&mut self, at: At) -> Option<Action> {
        let mut guard = Guard::default();
        self.line(|parser| {
            if *parser.ahead(0) == Token::End {
                (guard.outputs, guard.all_paths) = (Output::ALL.into(), true);
                return Some(());
            }
            parser.several(|parser| parser.protected(&mut guard)).map(drop)
        });
        guard.body = self.body(&["recover", "endguard"]);
        if self.part("recover") {
            guard.error = self.line(|parser| (*parser.ahead(0) != Token::End).then(|| parser.name())?);
            guard.recovery = self.body(&["endguard"]);
        }
        self.close(at, "endguard").map(|()| Action::Guard(Box::new(guard)))
    }

    fn protected(&mut self, guard: &mut Guard) -> Option<()> {
        if self.eat("*") {
            (guard.outputs, guard.all_paths, guard.all_variables) = (Output::ALL.into(), true, true);
        } else if self.eat("!") {
            guard.all_paths = true;
        } else if self.eat("@") {
            let is_named = matches!(self.ahead(0), Token::Word(_));
            guard.outputs.extend(if is_named { vec![self.output()?] } else { Output::ALL.into() });
        } else {
            let mut name = self.name()?;
            while self.eat(".") {
                name.text.extend([".", &self.word()?.text]);
            }
            if self.eat("!") { &mut guard.paths } else { &mut guard.variables }.push(name);
        }
        Some(())
    }

    fn parameters(&mut self) -> Option<Parameters> {
        if !self.sees("(") {
            return self.expected("`(`");
        }
        let mut parameters = self.bracketed(")", |parser| {
            Some((parser.name()?, if parser.eat("=") { Some(parser.expression()?) } else { None }))
        })?;
        parameters.sort_by_key(|(_, default)| default.is_some());
        Some(parameters)
    }

    pub(super) fn definition(&mut self, at: At) -> Option<Action> {
        let head = self.line(|parser| Some((parser.name()?, parser.parameters()?, parser.focus()?)));
        let body = self.whole_body(at, "endmacro")?;
        let (name, parameters, focus) = head?;
        Some(Action::Macro(name, Function { parameters, focus, body }))
    }

    /// The block's parameters stand before the call, or after it.
    pub(super) fn call_block(&mut self, at: At) -> Option<Action> {
        let head = self.line(|parser| {
            let before = if parser.sees("(") { Some(parser.parameters()?) } else { None };
            let mut call = parser.postfix()?;
            let parameters = before.or_else(|| trailing_parameters(&mut call)).unwrap_or_default();
            let Kind::Call(labels) = &mut call.kind else {
                return parser.refuse(call.at, "Expected a call of a macro");
            };
            labels.push("caller".into());
            call.push(Expr::leaf(at, Kind::Name(BODY.into())));
            Some((parameters, call, parser.focus()?))
        });
        let body = self.whole_body(at, "endcall")?;
        let (parameters, call, focus) = head?;
        Some(Action::Call(Function { parameters, focus, body }, call))
    }

    pub(super) fn filter_block(&mut self, at: At) -> Option<Action> {
        let filtered = self.line(|parser| {
            let first = parser.filter(Expr::leaf(at, Kind::Name(BODY.into())))?;
            parser.filters(first)
        });
        Some(Action::Filter(self.whole_body(at, "endfilter")?, filtered?))
    }

    pub(super) fn named_block(&mut self, at: At) -> Option<Action> {
        let (name, body) = (self.line(Self::word), self.body(&["endblock"]));
        if !self.part("endblock") {
            self.close(at, "endblock")?;
        }
        self.line(|parser| Some(name.as_ref().is_some_and(|name| parser.eat(&name.text))))?;
        Some(Action::Block(name?, body))
    }
}

/// Takes `(a, b)` off `f(x) (a, b)`, which has been read as a call of a call.
fn trailing_parameters(call: &mut Expr) -> Option<Parameters> {
    let (inner, names) = call.operands.split_first()?;
    let parameter = |expr: &Expr| match &expr.kind {
        Kind::Name(text) => Some((Name { text: text.clone(), at: expr.at }, None)),
        _ => None,
    };
    let is_double = matches!((&call.kind, &inner.kind), (Kind::Call(labels), Kind::Call(_)) if labels.is_empty());
    let parameters = names.iter().map(parameter).collect::<Option<_>>().filter(|_| is_double)?;
    *call = call.operands.swap_remove(0);
    Some(parameters)
}
