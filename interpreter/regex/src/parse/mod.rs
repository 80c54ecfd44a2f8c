//! Reads a pattern's structure: alternatives, groups and repeats.
//!
//! The grammar is [ECMA-262's](https://tc39.es/ecma262/#sec-patterns), loosened by Annex B unless `u` or `v` is set.

mod class;
mod escape;

use std::{collections::BTreeMap, ops::Range};

use crate::{
    Error, Flags, GroupName,
    case::Folding,
    set::{CharSet, LINE_ENDS},
    text::char_after,
    tree::{Assertion, Node, Repeat, Tree, UNBOUNDED},
};

const MAX_LENGTH: usize = 1 << 19;
const MAX_GROUPS: u32 = 1 << 15;
/// Bounds the recursion of the parser, of the compiler and of dropping the tree.
const MAX_DEPTH: usize = 250;
const MAX_WEIGHT: usize = 1 << 22;
const TOO_LARGE: &str = "Regular expression too large";

type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Goal {
    #[default]
    Compile,
    /// The tree is thrown away, so its sets need not be right: no Unicode table is walked for them.
    Check,
}

pub(crate) fn parse(pattern: &[u16], flags: Flags, goal: Goal) -> Result<Tree> {
    let flags = if goal == Goal::Check { flags.without(Flags::IGNORE_CASE) } else { flags };
    let mut parser = Parser { pattern, flags, goal, strict: flags.has_code_points(), groups: 1, ..Parser::default() };
    if pattern.len() > MAX_LENGTH {
        return parser.fail(TOO_LARGE);
    }
    parser.count_groups();
    let root = parser.disjunction()?;
    if parser.at < pattern.len() {
        return parser.fail("Unmatched ')'");
    }
    let references = std::mem::take(&mut parser.references);
    let references = references.into_iter().map(|target| parser.resolve(target)).collect::<Result<_>>()?;
    Ok(Tree { root, groups: parser.groups, names: parser.names, references, weight: parser.weight })
}

#[derive(Default)]
struct Parser<'a> {
    pattern: &'a [u16],
    at: usize,
    goal: Goal,
    /// Those in force here, as modifiers change them.
    flags: Flags,
    /// Whether `u` or `v` is set.
    strict: bool,
    /// The capturing groups of the whole pattern, and whether any is named. They decide what `\1` and `\k` mean.
    total_groups: u32,
    has_names: bool,
    /// The number of the next group.
    groups: u32,
    names: Vec<GroupName>,
    name_indexes: BTreeMap<String, usize>,
    /// For each open disjunction, the groups in its earlier alternatives.
    rivals: Vec<Range<u32>>,
    references: Vec<Target>,
    depth: usize,
    weight: usize,
}

/// What a backreference names, which may come later in the pattern.
enum Target {
    Number(u32),
    Name { name: String, at: usize },
}

impl Parser<'_> {
    fn count_groups(&mut self) {
        let mut classes = 0;
        while let Some(c) = self.next_ascii() {
            match c {
                b'\\' => self.at += 1,
                b'[' if classes == 0 || self.flags.contains(Flags::UNICODE_SETS) => classes += 1,
                b']' if classes > 0 => classes -= 1,
                b'(' if classes == 0 => {
                    let named = self.sees("?<") && !self.sees("?<=") && !self.sees("?<!");
                    self.has_names |= named;
                    self.total_groups += u32::from(named || !self.sees("?"));
                }
                _ => {}
            }
        }
        self.at = 0;
    }

    fn disjunction(&mut self) -> Result<Node> {
        let first = self.groups;
        let mut alternatives = Vec::new();
        loop {
            self.rivals.push(first..self.groups);
            let mut terms = Vec::new();
            while !matches!(self.peek(), None | Some(b'|' | b')')) {
                terms.push(self.term()?);
            }
            self.rivals.pop();
            alternatives.push(Node::sequence(terms));
            if !self.eat("|") {
                let node = Node::choice(alternatives);
                if let Node::Set(set) = &node {
                    self.charge(set.ranges().len())?;
                }
                return Ok(node);
            }
        }
    }

    fn term(&mut self) -> Result<Node> {
        if let Some(assertion) = self.assertion() {
            return Ok(Node::Assert(assertion));
        }
        let first_group = self.groups;
        let body = if let Some((behind, negated)) = self.look() {
            let look = Node::Look { behind, negated, body: Box::new(self.group_body()?) };
            if behind || self.strict {
                return Ok(look);
            }
            look
        } else if self.eat("(") {
            self.group()?
        } else {
            self.atom()?
        };
        self.repeated(body, first_group)
    }

    fn assertion(&mut self) -> Option<Assertion> {
        let multiline = self.flags.contains(Flags::MULTILINE);
        let folded = self.folding() == Some(Folding::Unicode);
        Some(match self.peek()? {
            b'^' if self.eat("^") => {
                if multiline {
                    Assertion::LineStart
                } else {
                    Assertion::Start
                }
            }
            b'$' if self.eat("$") => {
                if multiline {
                    Assertion::LineEnd
                } else {
                    Assertion::End
                }
            }
            b'\\' if self.eat("\\b") => Assertion::WordBoundary { negated: false, folded },
            b'\\' if self.eat("\\B") => Assertion::WordBoundary { negated: true, folded },
            _ => return None,
        })
    }

    /// The opening of a lookaround: whether it looks behind, and whether it is negated.
    fn look(&mut self) -> Option<(bool, bool)> {
        let kind = ["(?=", "(?!", "(?<=", "(?<!"].iter().position(|opening| self.eat(opening))?;
        Some((kind >= 2, kind % 2 == 1))
    }

    fn atom(&mut self) -> Result<Node> {
        match self.peek() {
            Some(b'.') => {
                self.at += 1;
                let excluded = if self.flags.contains(Flags::DOT_ALL) { &[] } else { LINE_ENDS };
                Ok(Node::Set(CharSet::new(excluded).complement()))
            }
            Some(b'[') => self.class(),
            Some(b'\\') => self.atom_escape(),
            Some(b'*' | b'+' | b'?') => self.fail("Nothing to repeat"),
            Some(b'{') if self.braces().is_some() => self.fail("Nothing to repeat"),
            Some(b'{' | b'}' | b']') if self.strict => self.fail("Lone quantifier brackets"),
            _ => self.next_char("Unterminated group").map(|c| self.literal(c)),
        }
    }

    fn literal(&self, c: u32) -> Node {
        match self.folding().map(|folding| folding.close(&CharSet::new([(c, c)]))) {
            Some(set) if set.ranges() != [(c, c)] => Node::Set(set),
            _ => Node::Char(c),
        }
    }

    fn repeated(&mut self, body: Node, first_group: u32) -> Result<Node> {
        let (min, max) = match self.peek() {
            Some(b'*') if self.eat("*") => (0, u64::MAX),
            Some(b'+') if self.eat("+") => (1, u64::MAX),
            Some(b'?') if self.eat("?") => (0, 1),
            Some(b'{') => match self.braces() {
                Some((min, max)) if min > max => return self.fail("numbers out of order in {} quantifier"),
                Some(bounds) => bounds,
                None if self.strict => return self.fail("Incomplete quantifier"),
                None => return Ok(body),
            },
            _ => return Ok(body),
        };
        let [min, max] = [min, max].map(|count| u32::try_from(count).unwrap_or(UNBOUNDED));
        let greedy = !self.eat("?");
        Ok(Node::Repeat(Box::new(Repeat { body, min, max, greedy, groups: first_group..self.groups })))
    }

    /// `{n}`, `{n,}` or `{n,m}`.
    fn braces(&mut self) -> Option<(u64, u64)> {
        self.attempt(|parser| {
            parser.at += 1;
            let min = parser.number(10, usize::MAX)?;
            let max = if parser.eat(",") { parser.number(10, usize::MAX).unwrap_or(u64::MAX) } else { min };
            parser.eat("}").then_some((min, max))
        })
    }

    /// What follows a `(` that opens no lookaround.
    fn group(&mut self) -> Result<Node> {
        if self.eat("?<") {
            self.name_next_group()?;
        } else if self.eat("?") {
            let outer = self.flags;
            self.flags = self.modifiers()?;
            let body = self.group_body();
            self.flags = outer;
            return body;
        }
        let index = self.groups;
        if index == MAX_GROUPS {
            return self.fail("Too many captures");
        }
        self.groups += 1;
        Ok(Node::Group(index, Box::new(self.group_body()?)))
    }

    fn group_body(&mut self) -> Result<Node> {
        let body = self.nested(Self::disjunction)?;
        if self.eat(")") { Ok(body) } else { self.fail("Unterminated group") }
    }

    /// The flags in force after `ims-ims:`.
    fn modifiers(&mut self) -> Result<Flags> {
        let (mut flags, mut seen, mut removing) = (self.flags, Flags::default(), false);
        loop {
            match self.next_ascii() {
                Some(b':') if !removing || seen != Flags::default() => return Ok(flags),
                Some(b'-') if !removing => removing = true,
                Some(letter @ (b'i' | b'm' | b's')) => {
                    let flag = Flags::from_letter(letter.into()).unwrap_or_default();
                    if seen.contains(flag) {
                        return self.fail("Repeated flag in flag group");
                    }
                    seen = seen | flag;
                    flags = if removing { flags.without(flag) } else { flags | flag };
                }
                _ => return self.fail("Invalid group"),
            }
        }
    }

    fn name_next_group(&mut self) -> Result<()> {
        let name = self.group_name()?;
        let index = *self.name_indexes.entry(name.clone()).or_insert(self.names.len());
        if index == self.names.len() {
            self.names.push(GroupName { name, groups: Vec::new() });
        }
        // If the last bearer is in another alternative, so are all before it.
        if self.names[index].groups.last().is_some_and(|last| !self.rivals.iter().any(|groups| groups.contains(last))) {
            return self.fail("Duplicate capture group name");
        }
        self.names[index].groups.push(self.groups);
        Ok(())
    }

    fn resolve(&mut self, target: Target) -> Result<Vec<u32>> {
        let groups = match target {
            Target::Number(group) => vec![group],
            Target::Name { name, at } => {
                let missing = Error { offset: at, ..self.error("Invalid named capture referenced") };
                self.names[*self.name_indexes.get(&name).ok_or(missing)?].groups.clone()
            }
        };
        self.charge(groups.len())?;
        Ok(groups)
    }

    fn folding(&self) -> Option<Folding> {
        self.flags.contains(Flags::IGNORE_CASE).then_some(if self.strict { Folding::Unicode } else { Folding::Legacy })
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return self.fail("Regular expression nested too deeply");
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// A few characters can name a vast set, so the pattern's length does not bound the work.
    fn charge(&mut self, weight: usize) -> Result<()> {
        self.weight += weight;
        if self.weight > MAX_WEIGHT { self.fail(TOO_LARGE) } else { Ok(()) }
    }

    fn fail<T>(&self, message: &'static str) -> Result<T> {
        Err(self.error(message))
    }

    fn error(&self, message: &'static str) -> Error {
        Error { message, offset: self.at, wasted: 8 * self.weight + 32 * self.at }
    }

    /// Consumes nothing unless `parse` succeeds.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.at;
        let parsed = parse(self);
        if parsed.is_none() {
            self.at = start;
        }
        parsed
    }

    /// A unit ahead, as far as syntax cares: all beyond Latin-1 look alike.
    fn peek_at(&self, ahead: usize) -> Option<u8> {
        self.pattern.get(self.at + ahead).map(|&unit| u8::try_from(unit).unwrap_or(u8::MAX))
    }

    fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    fn next_ascii(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.at += 1)
    }

    fn next_char(&mut self, at_end: &'static str) -> Result<u32> {
        let Some((c, end)) = char_after(self.pattern, self.at, self.strict) else { return self.fail(at_end) };
        self.at = end;
        Ok(c)
    }

    fn sees(&self, text: &str) -> bool {
        text.bytes().enumerate().all(|(ahead, c)| self.peek_at(ahead) == Some(c))
    }

    fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.at += if seen { text.len() } else { 0 };
        seen
    }

    /// From one to `most` digits. The value saturates.
    fn number(&mut self, radix: u32, most: usize) -> Option<u64> {
        let mut value = None;
        for _ in 0..most {
            let Some(digit) = self.peek().and_then(|c| char::from(c).to_digit(radix)) else { break };
            value = Some(value.unwrap_or(0u64).saturating_mul(radix.into()).saturating_add(digit.into()));
            self.at += 1;
        }
        value
    }
}
