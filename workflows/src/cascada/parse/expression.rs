//! Expressions, which are the same in both languages.

use super::Parser;
use crate::cascada::builtins;
use crate::cascada::lexer::Token;
use crate::cascada::tree::{Expr, Kind, Name};
use crate::script::reference;
use crate::sources::At;

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Or,
    And,
    Not,
    In,
    Is,
    Compare,
    Join,
    Add,
    Multiply,
    Power,
    Unary,
}

const OPERATORS: [(&[&str], Level, Level); 9] = [
    (&["or"], Level::Or, Level::And),
    (&["and"], Level::And, Level::Not),
    (&["in", "not"], Level::In, Level::Is),
    (&["is"], Level::Is, Level::Compare),
    (&["==", "!=", "===", "!==", "<", "<=", ">", ">="], Level::Compare, Level::Join),
    (&["~"], Level::Join, Level::Add),
    (&["+", "-"], Level::Add, Level::Multiply),
    (&["*", "/", "//", "%"], Level::Multiply, Level::Power),
    (&["**"], Level::Power, Level::Unary),
];

/// Each with its name, if it has one.
pub(super) type Arguments = Vec<(Option<Name>, Expr)>;

fn negated(expr: Expr, negates: bool) -> Expr {
    if negates { Expr::new(expr.at, Kind::Prefix("!"), vec![expr]) } else { expr }
}

impl Parser<'_, '_> {
    pub(super) fn expression(&mut self) -> Option<Expr> {
        self.nested(|parser| {
            let value = parser.binary(Level::Or)?;
            if !parser.eat("if") {
                return Some(value);
            }
            let test = parser.binary(Level::Or)?;
            let otherwise = if parser.eat("else") { parser.expression()? } else { Expr::text(value.at, "") };
            parser.checked(Expr::new(value.at, Kind::Choice, vec![test, value, otherwise]))
        })
    }

    /// Operands and the operators between them that bind at least as tightly as `loosest`.
    fn binary(&mut self, loosest: Level) -> Option<Expr> {
        let at = self.at();
        let mut left = if loosest <= Level::Not && self.eat("not") {
            Expr::new(at, Kind::Prefix("!"), vec![self.nested(|parser| parser.binary(Level::Not))?])
        } else {
            let value = self.unary()?;
            self.filters(value)?
        };
        let mut last = None;
        loop {
            let found = OPERATORS.iter().find_map(|&(signs, level, tighter)| {
                Some((*signs.iter().find(|sign| self.sees(sign))?, level, tighter))
            });
            let Some((sign, level, tighter)) = found.filter(|found| found.1 >= loosest) else { return Some(left) };
            self.next += 1;
            if sign == "not" {
                self.expect("in")?;
            }
            // JavaScript gives comparisons two precedences.
            let extends = last.replace(level) == Some(level) && level != Level::Compare;
            let joined = if sign == "is" { self.test(left)? } else { join(left, sign, self.binary(tighter)?, extends) };
            left = self.checked(joined)?;
        }
    }

    fn test(&mut self, value: Expr) -> Option<Expr> {
        let (at, negates, name) = (value.at, self.eat("not"), self.word()?);
        let arguments = if self.sees("(") { self.bracketed(")", Self::expression)? } else { Vec::new() };
        let test = match name.text.as_str() {
            "error" => Expr::new(at, Kind::IsError, vec![value]),
            test if builtins::is_test(test) => {
                Expr::helper(at, "$test", [Expr::text(at, test), value].into_iter().chain(arguments).collect())
            }
            test => return self.refuse(name.at, format!("There is no test named `{test}`")),
        };
        Some(negated(test, negates))
    }

    fn unary(&mut self) -> Option<Expr> {
        let at = self.at();
        match ["-", "+"].into_iter().find(|sign| self.eat(sign)) {
            Some(sign) => Some(Expr::new(at, Kind::Prefix(sign), vec![self.nested(Self::unary)?])),
            None => self.postfix(),
        }
    }

    pub(super) fn filters(&mut self, mut value: Expr) -> Option<Expr> {
        while self.eat("|") {
            value = self.filter(value)?;
        }
        Some(value)
    }

    pub(super) fn filter(&mut self, value: Expr) -> Option<Expr> {
        let name = self.word()?;
        if let Some(tool) = self.sources.options.cascada.filters.get(&name.text) {
            let Some(tool) = reference(tool) else {
                return self.refuse(name.at, format!("A script cannot reach the tool of the filter `{}`", name.text));
            };
            let (at, mut arguments) = (value.at, vec![(None, value)]);
            arguments.extend(if self.sees("(") { self.arguments()? } else { Vec::new() });
            return self.checked(call(at, Expr::constant(name.at, tool), arguments));
        }
        let Some((function, parameters)) = builtins::filter(&name.text) else {
            return self.refuse(name.at, format!("There is no filter named `{}`", name.text));
        };
        let at = value.at;
        let value = if builtins::takes_list(&name.text) { Expr::helper(at, "$whole", vec![value]) } else { value };
        let mut operands = vec![Some(value)];
        for (label, argument) in if self.sees("(") { self.arguments()? } else { Vec::new() } {
            let Some(label) = label else {
                operands.push(Some(argument));
                continue;
            };
            let Some(index) = parameters.iter().position(|&parameter| parameter == builtins::parameter(&label.text))
            else {
                return self.refuse(label.at, format!("The filter `{}` has no parameter `{}`", name.text, label.text));
            };
            operands.resize_with(operands.len().max(index + 2), || None);
            if operands[index + 1].replace(argument).is_some() {
                return self.refuse(label.at, format!("`{}` is given twice", label.text));
            }
        }
        let operands = operands.into_iter().map(|given| given.unwrap_or_else(|| Expr::constant(at, "undefined")));
        self.checked(Expr::helper(at, function, operands.collect()))
    }

    /// Those with a name come last.
    pub(super) fn arguments(&mut self) -> Option<Arguments> {
        let mut arguments = self.bracketed(")", |parser| {
            let label = if *parser.ahead(1) == Token::Sign("=") { Some(parser.word()?) } else { None };
            parser.next += usize::from(label.is_some());
            Some((label, parser.expression()?))
        })?;
        arguments.sort_by_key(|(label, _)| label.is_some());
        Some(arguments)
    }

    pub(super) fn postfix(&mut self) -> Option<Expr> {
        let mut value = self.primary()?;
        let at = value.at;
        loop {
            let longer = match self.spelling() {
                "(" => call(at, value, self.arguments()?),
                "." | "[" => Expr::new(at, Kind::Member, vec![value, self.key()?]),
                "#" => self.peek(value)?,
                "!" | "!!" => self.sequence(value)?,
                _ => return Some(value),
            };
            value = self.checked(longer)?;
        }
    }

    /// `.name` or `[expression]`
    pub(super) fn key(&mut self) -> Option<Expr> {
        if self.eat(".") {
            return self.word().map(|name| Expr::text(name.at, name.text));
        }
        self.expect("[")?;
        let key = self.expression()?;
        self.expect("]").map(|()| key)
    }

    fn peek(&mut self, value: Expr) -> Option<Expr> {
        let (at, after) = (value.at, self.at().plus(1));
        self.next += 1;
        let report = Expr::new(at, Kind::Peek, vec![value]);
        if self.at() != after || !matches!(self.ahead(0), Token::Word(_)) {
            return Some(report);
        }
        let name = self.word()?;
        Some(Expr::new(at, Kind::Member, vec![report, Expr::text(name.at, name.text)]))
    }

    fn sequence(&mut self, value: Expr) -> Option<Expr> {
        let (at, repairs) = (self.at(), self.sees("!!"));
        self.next += 1;
        if value.sequence().is_some() {
            return self.refuse(at, "A path can have only one `!`");
        }
        let Some(path) = value.path() else {
            return self
                .refuse(at, "`!` needs a fixed path from the context, such as `db.users`, with nothing computed");
        };
        self.tree.sequences.push(path.join("."));
        Some(Expr::new(value.at, Kind::Sequence { repairs }, vec![value]))
    }

    fn primary(&mut self) -> Option<Expr> {
        let at = self.at();
        let leaf = match self.ahead(0) {
            Token::Sign("(") => {
                self.next += 1;
                let inner = self.expression()?;
                return self.expect(")").map(|()| inner);
            }
            Token::Sign("[") => return Some(Expr::new(at, Kind::List, self.bracketed("]", Self::expression)?)),
            Token::Sign("{") => {
                let (keys, values) = self.bracketed("}", Self::entry)?.into_iter().unzip();
                return Some(Expr::new(at, Kind::Map(keys), values));
            }
            Token::Sign("!" | "!!") => return self.refuse(at, "There is no `!x`: write `not x`"),
            Token::Sign("@") => return self.refuse(at, "Outputs cannot be read back: keep the value in a variable"),
            Token::Word(word @ ("true" | "false")) => Expr::constant(at, *word),
            Token::Word("none" | "null") => Expr::constant(at, "null"),
            Token::Word("not" | "and" | "or" | "in" | "is" | "if" | "else") => return self.expected("a value"),
            Token::Word(name) => Expr::leaf(at, Kind::Name((*name).into())),
            Token::Number(number) if number.is_infinite() => Expr::constant(at, "Infinity"),
            Token::Number(number) => Expr::constant(at, number.to_string()),
            Token::String(text) => Expr::text(at, text),
            Token::Regex(pattern, flags) => regex(at, pattern, flags),
            _ => return self.expected("a value"),
        };
        self.next += 1;
        Some(leaf)
    }

    fn entry(&mut self) -> Option<(String, Expr)> {
        let key = match self.ahead(0) {
            Token::Word(name) if matches!(self.ahead(1), Token::Sign("," | "}")) => {
                return Some(((*name).into(), self.primary()?));
            }
            Token::Word(name) => (*name).into(),
            Token::String(text) => text.clone(),
            _ => return self.expected("a name or a string as the key"),
        };
        self.next += 1;
        self.expect(":")?;
        Some((key, self.expression()?))
    }
}

fn call(at: At, function: Expr, arguments: Arguments) -> Expr {
    let (labels, arguments): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
    let labels = labels.into_iter().flatten().map(|label| label.text).collect();
    Expr::new(at, Kind::Call(labels), [function].into_iter().chain(arguments).collect())
}

fn regex(at: At, pattern: &str, flags: &str) -> Expr {
    Expr::helper(at, "new RegExp", vec![Expr::text(at, pattern), Expr::text(at, flags)])
}

/// `extends` says that `left` ends with an operator of the same precedence. Long chains stay flat.
fn join(mut left: Expr, sign: &'static str, right: Expr, extends: bool) -> Expr {
    let at = left.at;
    let operator = match sign {
        "//" => return Expr::helper(at, "Math.floor", vec![join(left, "/", right, extends)]),
        "**" => return Expr::helper(at, "Math.pow", vec![left, right]),
        "in" | "not" => return negated(Expr::helper(at, "$isIn", vec![left, right]), sign == "not"),
        "or" => "||",
        "and" => "&&",
        "~" => "+ \"\" +",
        sign => sign,
    };
    match &mut left.kind {
        Kind::Chain(operators) if extends => operators.push(operator),
        Kind::Logic(_) if extends => {}
        _ if matches!(sign, "or" | "and") => return Expr::new(at, Kind::Logic(operator), vec![left, right]),
        _ => return Expr::new(at, Kind::Chain(vec![operator]), vec![left, right]),
    }
    left.push(right);
    left
}
