//! Expressions. Their code gives a sound value or throws.

use indexmap::IndexSet;

use super::Emitter;
use super::scope::{Write, path_state};
use crate::cascada::builtins::FUNCTIONS;
use crate::cascada::tree::{Expr, Kind};
use crate::script::{Code, key, member, quote};
use crate::sources::At;

/// The variables that must hold no error value for some code to run.
type Needs = IndexSet<String>;

/// `parts` between two texts, with `separator` between them.
fn listed<'c>(at: At, before: &str, parts: impl IntoIterator<Item = &'c Code>, separator: &str, after: &str) -> Code {
    let mut code = Code::at(at);
    code.push(before);
    for (index, part) in parts.into_iter().enumerate() {
        code.push(if index > 0 { separator } else { "" }).append(part);
    }
    code.push(after);
    code
}

fn object(at: At, keys: &[String], values: &[Code]) -> Code {
    let entry = |(name, value): (&String, &Code)| value.between(at, &format!("{}: ", key(name)), "");
    listed(at, "({ ", &keys.iter().zip(values).map(entry).collect::<Vec<_>>(), ", ", " })")
}

fn checked(at: At, needs: Needs, code: Code) -> Code {
    if needs.is_empty() {
        code
    } else {
        code.between(at, &format!("($need({}), ", Vec::from_iter(needs).join(", ")), ")")
    }
}

/// Code that reads the member `name`, whose code is `computed`, of `object`.
fn access(object: &Code, name: &Expr, computed: &Code, is_lenient: bool) -> Code {
    let is_number = object.text().starts_with(|c: char| c.is_ascii_digit());
    let mut code = if is_number { object.between(name.at, "(", ")") } else { object.between(name.at, "", "") };
    match name.as_text().map(member) {
        Some(dotted) if dotted.starts_with('.') => code.push(if is_lenient { "?" } else { "" }).push(&dotted),
        _ => code.push(if is_lenient { "?.[" } else { "[" }).append(computed).push("]"),
    };
    code
}

impl Emitter<'_, '_> {
    /// Code that gives the expression's value, which may be an error value.
    pub(super) fn value(&mut self, expr: &Expr) -> Code {
        let code = self.sound(expr);
        if expr.is_constant { code } else { self.attempt(expr.at, &code) }
    }

    /// The same, of the result of one of the runtime's functions for it. `more` are further arguments.
    pub(super) fn value_of(&mut self, function: &str, expr: &Expr, more: &str) -> Code {
        let code = self.sound(expr).between(expr.at, &format!("{function}("), &format!("{more})"));
        self.attempt(expr.at, &code)
    }

    pub(super) fn sound(&mut self, expr: &Expr) -> Code {
        let mut needs = Needs::new();
        let code = self.unchecked(expr, &mut needs);
        checked(expr.at, needs, code)
    }

    fn unchecked(&mut self, expr: &Expr, needs: &mut Needs) -> Code {
        let at = expr.at;
        self.need_path(expr, needs);
        match (&expr.kind, &expr.operands[..]) {
            _ if self.is_full() => Code::default(),
            (Kind::Constant(code), _) => code.as_str().into(),
            (Kind::Text(text), _) => quote(text).into(),
            (Kind::Name(name), _) => {
                let code = self.read(name);
                needs.insert(code.clone());
                code.into()
            }
            (&Kind::File(link), _) => match self.module.targets.get(link) {
                Some(Some(module)) => format!("$file{module}").into(),
                _ => "$outputs".into(),
            },
            (Kind::Logic(operator), operands) => {
                let parts: Vec<_> = operands.iter().map(|operand| self.sound(operand)).collect();
                listed(at, "(", &parts, &format!(" {operator} "), ")")
            }
            (Kind::Choice, [test, yes, no]) => {
                let mut code = self.unchecked(test, needs).between(at, "(", " ? ");
                code.append(&self.sound(yes)).push(" : ").append(&self.sound(no)).push(")");
                code
            }
            (Kind::IsError, [operand]) => self.value(operand).between(at, "(", " instanceof $Failure)"),
            (Kind::Peek, [operand]) => self.value(operand).between(at, "$peek(", ")"),
            (&Kind::Sequence { repairs }, [path]) => self.sequence(path, repairs, needs),
            (Kind::Call(labels), [callee, arguments @ ..]) => self.call(callee, arguments, labels, needs),
            (kind, operands) => {
                let is_lenient = !self.is_script();
                self.combine(at, operands.iter().collect(), false, needs, |parts| match (kind, parts, operands) {
                    (Kind::Map(keys), ..) => object(at, keys, parts),
                    (Kind::Helper(function), ..) => listed(at, &format!("{function}("), parts, ", ", ")"),
                    (Kind::Prefix(operator), ..) => listed(at, &format!("({operator}"), parts, "", ")"),
                    (Kind::Member, [object, computed], [_, name]) => access(object, name, computed, is_lenient),
                    (Kind::Chain(operators), [first, rest @ ..], _) => {
                        let mut code = first.between(at, "(", "");
                        operators
                            .iter()
                            .zip(rest)
                            .for_each(|(sign, part)| _ = code.push(&format!(" {sign} ")).append(part));
                        code.push(")");
                        code
                    }
                    _ => listed(at, "[", parts, ", ", "]"),
                })
            }
        }
    }

    /// Builds code from that of `operands`. Where one could throw before another has made its calls, each is
    /// evaluated first on its own, and the error holds the causes of them all.
    ///
    /// `is_call` keeps a path in the first operand in place, so that the runtime sees which tool it leads to.
    fn combine(
        &mut self,
        at: At,
        operands: Vec<&Expr>,
        is_call: bool,
        needs: &mut Needs,
        build: impl FnOnce(&[Code]) -> Code,
    ) -> Code {
        let has_calls = operands.iter().any(|operand| operand.calls);
        let separates = has_calls && operands.iter().filter(|operand| !operand.is_constant).count() > 1;
        let (mut own, mut names, mut values, mut parts) = (Needs::new(), Vec::new(), Vec::new(), Vec::new());
        let inner = if separates { &mut own } else { needs };
        for (index, operand) in operands.into_iter().enumerate() {
            let stays = operand.is_constant || matches!(operand.kind, Kind::Name(_));
            parts.push(if is_call && index == 0 && operand.path().is_some() {
                self.plain_path(operand, inner)
            } else if stays || !separates {
                self.unchecked(operand, inner)
            } else {
                let name = self.temporary("part").code;
                values.push(self.value(operand));
                inner.insert(name.clone());
                names.push(name.clone());
                name.into()
            });
        }
        if !separates {
            return build(&parts);
        }
        let mut code = checked(at, own, build(&parts)).between(at, &format!("(({}) => ", names.join(", ")), ")");
        code.append(&listed(at, "(", &values, ", ", ")"));
        code
    }

    /// A path to a function. Calling through `none` is an error in a template too.
    fn plain_path(&mut self, expr: &Expr, needs: &mut Needs) -> Code {
        let (Kind::Member, [object, name]) = (&expr.kind, &expr.operands[..]) else {
            return self.unchecked(expr, needs);
        };
        let object = self.plain_path(object, needs);
        self.need_path(expr, needs);
        access(&object, name, &self.unchecked(name, needs), false)
    }

    /// The names of a path that starts in the context.
    fn context_path<'x>(&mut self, expr: &'x Expr) -> Option<Vec<&'x str>> {
        expr.path().filter(|path| path.first().is_some_and(|root| self.variable(root).is_none()))
    }

    /// A path that is marked with `!` anywhere is an error value while it has failed.
    fn need_path(&mut self, expr: &Expr, needs: &mut Needs) {
        if !self.sequences.is_empty()
            && let Some(path) = self.context_path(expr).map(|path| path.join("."))
            && self.sequences.contains(path.as_str())
        {
            needs.insert(path_state(&path));
        }
    }

    fn sequence(&mut self, path: &Expr, repairs: bool, needs: &mut Needs) -> Code {
        let Some(name) = self.context_path(path).map(|path| path.join(".")) else {
            self.sources.error(path.at, "`!` works on a path from the context, but this starts with a variable");
            return Code::default();
        };
        if !repairs {
            return self.unchecked(path, needs);
        }
        self.sound(path).between(path.at, &format!("({} = undefined, ", path_state(&name)), ")")
    }

    fn call(&mut self, callee: &Expr, arguments: &[Expr], labels: &[String], needs: &mut Needs) -> Code {
        let (at, path) = (callee.at, self.context_path(callee).unwrap_or_default());
        self.note_call(at, &path, arguments, labels);
        let marked = callee.sequence().map(|path| path.join("."));
        let follows = (1..=path.len()).any(|length| self.sequences.contains(path[..length].join(".").as_str()));
        if marked.is_none() && !follows {
            return self.plain_call(callee, arguments, labels, needs);
        }
        let mut own = Needs::new();
        let code = self.plain_call(callee, arguments, labels, &mut own);
        let mut code = checked(at, own, code);
        if let Some(path) = marked {
            code = self.attempt(at, &code).between(at, &format!("$onPath($paths, {}, ", quote(&path)), ")");
            self.unit.writes.insert(Write::Path(path));
        }
        code.between(at, "($isDue() && ", ")")
    }

    fn plain_call(&mut self, callee: &Expr, arguments: &[Expr], labels: &[String], needs: &mut Needs) -> Code {
        let at = callee.at;
        let method = match (&callee.kind, &callee.operands[..]) {
            (Kind::Sequence { .. }, [path]) if matches!(path.kind, Kind::Member) => &path.operands[..],
            (Kind::Member, parts) if callee.path().is_none() => parts,
            _ => &[],
        };
        // `db.save!(x)` is still a method of `db`, and `!!` there repairs before anything is checked.
        let repair = match (&callee.kind, callee.operands.first()) {
            (&Kind::Sequence { repairs }, Some(path)) if !method.is_empty() => {
                Some(self.sequence(path, repairs, needs))
            }
            _ => None,
        };
        let target: Vec<_> = if method.is_empty() { vec![callee] } else { method.iter().collect() };
        let first_argument = target.len();
        let code = self.combine(at, target.into_iter().chain(arguments).collect(), true, needs, |parts| {
            let (target, given) = parts.split_at(first_argument);
            let (unnamed, named) = given.split_at(given.len().saturating_sub(labels.len()));
            let named = (!named.is_empty()).then(|| object(at, labels, named).between(at, "new $Named", ""));
            let mut code = match (target, method) {
                // The brackets end an optional chain.
                ([object, computed], [_, name]) => access(&object.between(at, "(", ")"), name, computed, false),
                _ => listed(at, "", target, "", ""),
            };
            code.append(&listed(at, "(", unnamed.iter().chain(&named), ", ", ")"));
            code
        });
        repair.map_or_else(|| code.clone(), |repair| listed(at, "(", [&repair, &code], ", ", ")"))
    }

    /// Records what a call of `path`, which is empty unless it starts in the context, asks of the host.
    fn note_call(&mut self, at: At, path: &[&str], arguments: &[Expr], labels: &[String]) {
        self.unit.calls += 1;
        let is_input = |root: &str| self.sources.options.inputs.iter().any(|input| input == root);
        if path.first().is_none_or(|root| FUNCTIONS.contains(root) || is_input(root)) {
            return;
        }
        self.uses.calls.insert((self.index, path.join(".")));
        let ["llm", "generateText" | "generateObject" | "streamText" | "streamObject"] = path else { return };
        let (keys, values) = match arguments {
            _ if labels.len() == arguments.len() => (labels, arguments),
            [Expr { kind: Kind::Map(keys), operands, .. }] => (&keys[..], &operands[..]),
            _ => return,
        };
        match keys.iter().zip(values).find(|(name, _)| *name == "model") {
            Some((_, model)) => self.uses.models.extend(model.as_text().map(String::from)),
            None => _ = self.uses.unnamed_model.get_or_insert(at),
        }
    }
}
