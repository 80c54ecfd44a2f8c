//! From tokens to a tree. After a mistake it goes on at the next block.

use std::collections::HashSet;

use serde_json::Value;

use super::lexer::{Kind, Token, tokens};
use super::tree::{Agent, Condition, END, Edge, Literal, Name, START, Tree, Type, Variable};
use crate::MAX_DEPTH;
use crate::sources::{At, File, Sources, too_deep};

const BLOCKS: [&str; 4] = ["state", "agent", "flow", "config"];
/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 4] = [&["or"], &["and"], &["==", "!="], &["<", "<=", ">", ">="]];
/// The most operators in one condition, which bounds the depth of its tree.
const MAX_OPERATORS: usize = 256;

struct Parser<'p, 'o> {
    sources: &'p mut Sources<'o>,
    file: &'p File,
    tokens: Vec<Token<'p>>,
    end: Token<'p>,
    next: usize,
    operators: usize,
}

pub(super) fn parse(sources: &mut Sources, file: &File) -> Option<Tree> {
    let tokens = tokens(sources, file);
    sources.sound()?;
    let end = Token { kind: Kind::End, at: file.at(file.text.trim_end().len()), text: "" };
    Parser { sources, file, tokens, end, next: 0, operators: 0 }.workflow()
}

impl<'p> Parser<'p, '_> {
    fn workflow(&mut self) -> Option<Tree> {
        self.expect("workflow")?;
        let mut tree = Tree { name: self.string("the workflow's name in quotes")?, ..Tree::default() };
        self.expect("{")?;
        let mut seen = HashSet::new();
        while !self.eat("}") {
            if self.block(&mut tree, &mut seen).is_none() {
                self.next += self.tokens.get(self.next..)?.windows(2).position(starts_block)?;
            }
        }
        if self.peek().kind != Kind::End {
            return self.unexpected("nothing after the workflow's closing brace");
        }
        Some(tree)
    }

    fn block(&mut self, tree: &mut Tree, seen: &mut HashSet<&str>) -> Option<()> {
        let at = self.peek().at;
        let Some(block) = self.eat_any(&BLOCKS) else {
            return self.unexpected("`state`, `agent`, `flow`, `config` or `}`");
        };
        if block == "agent" {
            tree.agents.push(self.agent()?);
            return Some(());
        }
        if !seen.insert(block) {
            self.sources.error(at, format!("There is a `{block}` block already"));
        }
        tree.flow = tree.flow.or((block == "flow").then_some(at));
        let mut keys = HashSet::new();
        self.expect("{")?;
        while !self.eat("}") {
            match block {
                "state" => tree.variables.push(self.variable()?),
                "flow" => tree.edges.push(self.edge()?),
                _ => tree.config.push((self.key("a setting or `}`", &mut keys)?, self.literal()?)),
            }
        }
        Some(())
    }

    fn variable(&mut self) -> Option<Variable> {
        let name = self.name("a variable's name or `}`")?;
        self.expect(":")?;
        let (ty, mut options) = (self.ty(0)?, Vec::new());
        while self.eat("@") {
            let option = self.name("an option's name")?;
            options.push((option, if self.eat("(") { self.list(")", Self::argument)? } else { Vec::new() }));
        }
        Some(Variable { name, ty, options })
    }

    fn ty(&mut self, depth: usize) -> Option<Type> {
        if depth == MAX_DEPTH {
            return self.sources.refuse(self.peek().at, too_deep("Types are"));
        }
        let Some(name) = self.eat_any(&["string", "int", "float", "bool", "list", "map"]) else {
            return self.unexpected("a type: string, int, float, bool, list or map");
        };
        let mut after = |mark| self.expect(mark).and_then(|()| self.ty(depth + 1)).map(Box::new);
        let ty = match name {
            "list" => Type::List(after("[")?),
            "map" => Type::Map(after("[")?, after(",")?),
            _ => return Some(Type::Plain(name)),
        };
        self.expect("]").map(|()| ty)
    }

    fn argument(&mut self) -> Option<Literal> {
        match self.peek().kind {
            Kind::Name => self.name("").map(|name| Literal { at: name.at, value: name.text.into() }),
            _ => self.literal(),
        }
    }

    fn agent(&mut self) -> Option<Agent> {
        let mut agent = Agent { name: self.name("the agent's name")?, ..Agent::default() };
        let (mut keys, owner) = (HashSet::new(), format!("The agent {:?}", agent.name.text));
        self.expect("{")?;
        while !self.eat("}") {
            let key = self.key("a property or `}`", &mut keys)?;
            let mut names = |item: fn(&mut Self) -> _| self.expect("[").and_then(|()| self.list("]", item));
            match key.text.as_str() {
                "inputs" => agent.inputs = names(|parser| parser.name("a variable's name"))?,
                "outputs" => agent.outputs = names(|parser| parser.name("a variable's name"))?,
                "tools" => agent.tools = names(|parser| parser.string("a tool's name in quotes"))?,
                "instructions" => agent.instructions = self.filled(&owner, &key)?,
                "model" => agent.model = Some(self.filled(&owner, &key)?.trim().into()),
                "provider" => agent.provider = Some(self.string("a provider in quotes")?),
                "temperature" => agent.temperature = Some(self.literal()?),
                other => {
                    let known = "instructions, model, provider, temperature, inputs, outputs or tools";
                    self.sources.error(key.at, format!("{owner} has the unknown property {other:?}: expected {known}"));
                    if self.eat("[") {
                        self.list("]", Self::argument)?;
                    } else {
                        self.argument()?;
                    }
                }
            }
        }
        if !keys.contains("instructions") {
            self.sources.error(agent.name.at, format!("{owner} has no `instructions`"));
        }
        Some(agent)
    }

    fn filled(&mut self, owner: &str, key: &Name) -> Option<String> {
        let value = self.string("a string")?;
        if value.text.trim().is_empty() {
            self.sources.error(value.at, format!("{owner} has a blank `{}`", key.text));
        }
        Some(value.text)
    }

    fn edge(&mut self) -> Option<Edge> {
        let from = self.node("an agent's name, `start` or `}`")?;
        self.expect("->")?;
        let to = self.node("an agent's name or `end`")?;
        if self.peek().kind == Kind::Fixed("->") {
            let message = format!("An edge has two ends only: start another with `{} ->`", to.text);
            return self.sources.refuse(self.peek().at, message);
        }
        if !self.eat("when") {
            return Some(Edge { from, to, when: None });
        }
        self.operators = 0;
        let start = self.peek().at.offset;
        let condition = self.binary(0, 0)?;
        let last = self.tokens.get(self.next - 1)?;
        Some(Edge { from, to, when: Some((condition, self.file.text[start..last.at.offset + last.text.len()].into())) })
    }

    fn node(&mut self, wanted: &str) -> Option<Name> {
        let at = self.peek().at;
        self.eat_any(&[START, END]).map(|text| Name { at, text: text.into() }).or_else(|| self.name(wanted))
    }

    fn binary(&mut self, level: usize, depth: usize) -> Option<Condition> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary(depth) };
        let mut left = self.binary(level + 1, depth)?;
        loop {
            let at = self.peek().at;
            let Some(operator) = self.eat_any(operators) else { return Some(left) };
            self.operators += 1;
            if self.operators > MAX_OPERATORS {
                return self.sources.refuse(at, format!("A condition may have at most {MAX_OPERATORS} operators"));
            }
            let right = self.binary(level + 1, depth)?;
            left = Condition::Binary(Box::new(left), Name { at, text: operator.into() }, Box::new(right));
        }
    }

    fn unary(&mut self, depth: usize) -> Option<Condition> {
        if depth == MAX_DEPTH {
            return self.sources.refuse(self.peek().at, too_deep("The condition is"));
        }
        if self.eat("not") {
            Some(Condition::Not(Box::new(self.unary(depth + 1)?)))
        } else if self.eat("(") {
            self.binary(0, depth + 1).filter(|_| self.expect(")").is_some())
        } else if self.peek().kind == Kind::Name {
            self.name("").map(Condition::Variable)
        } else {
            self.literal().map(|literal| Condition::Literal(literal.value))
        }
    }

    /// Items between commas, up to `close`.
    fn list<T>(&mut self, close: &'static str, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && self.peek().kind != Kind::Fixed(close) {
                return self.unexpected(&format!("`,` or `{close}`"));
            }
        }
        Some(items)
    }

    /// A name and its colon.
    fn key(&mut self, wanted: &str, seen: &mut HashSet<String>) -> Option<Name> {
        let key = self.name(wanted)?;
        if !seen.insert(key.text.clone()) {
            self.sources.error(key.at, format!("{:?} is given twice", key.text));
        }
        self.expect(":").map(|()| key)
    }

    fn literal(&mut self) -> Option<Literal> {
        let (at, value) = self.take("a value", |token| match &token.kind {
            Kind::String(text) => Some(Value::from(text.as_str())),
            Kind::Number(number) => Some(number.clone()),
            Kind::Fixed(word) => word.parse::<bool>().ok().map(Value::from),
            _ => None,
        })?;
        Some(Literal { at, value })
    }

    fn name(&mut self, wanted: &str) -> Option<Name> {
        let (at, text) = self.take(wanted, |token| (token.kind == Kind::Name).then(|| token.text.into()))?;
        Some(Name { at, text })
    }

    fn string(&mut self, wanted: &str) -> Option<Name> {
        let read = |token: &Token| if let Kind::String(text) = &token.kind { Some(text.clone()) } else { None };
        self.take(wanted, read).map(|(at, text)| Name { at, text })
    }

    fn take<T>(&mut self, wanted: &str, read: impl Fn(&Token) -> Option<T>) -> Option<(At, T)> {
        let (at, Some(value)) = (self.peek().at, read(self.peek())) else { return self.unexpected(wanted) };
        self.next += 1;
        Some((at, value))
    }

    fn peek(&self) -> &Token<'p> {
        self.tokens.get(self.next).unwrap_or(&self.end)
    }

    fn eat_any(&mut self, words: &[&'static str]) -> Option<&'static str> {
        words.iter().copied().find(|word| self.eat(word))
    }

    fn eat(&mut self, word: &'static str) -> bool {
        let is_next = self.peek().kind == Kind::Fixed(word);
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, word: &'static str) -> Option<()> {
        if self.eat(word) { Some(()) } else { self.unexpected(&format!("`{word}`")) }
    }

    fn unexpected<T>(&mut self, wanted: &str) -> Option<T> {
        let token = self.peek();
        let found = match token.kind {
            Kind::End => "the end of the file".into(),
            Kind::String(_) => "a string".into(),
            Kind::Fixed(word) if word.starts_with(char::is_alphabetic) => format!("the reserved word `{word}`"),
            _ => format!("`{}`", token.text),
        };
        self.sources.refuse(token.at, format!("Expected {wanted}, but found {found}"))
    }
}

fn starts_block(pair: &[Token]) -> bool {
    match (&pair[0].kind, &pair[1].kind) {
        (Kind::Fixed("agent"), Kind::Name) => true,
        (Kind::Fixed(word), Kind::Fixed("{")) => BLOCKS.contains(word),
        _ => false,
    }
}
