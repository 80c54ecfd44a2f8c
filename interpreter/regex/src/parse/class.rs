//! Reads classes: `[a-z]`, and the set operations and strings of the flag `v`.

use std::cmp::Reverse;

use super::{Parser, Result};
use crate::{
    Flags,
    set::{CharSet, ClassSet},
    tree::Node,
};

const UNTERMINATED: &str = "Unterminated character class";
const BAD_OPERATION: &str = "Invalid set operation in character class";

enum Item {
    Char(u32),
    /// Already with its other cases.
    Set(ClassSet),
}

impl Parser<'_> {
    pub(super) fn class(&mut self) -> Result<Node> {
        self.class_set().map(|set| self.class_node(set))
    }

    /// Longer strings are tried first, then characters, then the empty string.
    pub(super) fn class_node(&self, set: ClassSet) -> Node {
        let mut strings: Vec<_> = set.strings.into_iter().collect();
        strings.sort_by_key(|string| Reverse(string.len()));
        let spell = |string: &Vec<u32>| Node::Sequence(string.iter().map(|&c| self.literal(c)).collect());
        let mut choices: Vec<_> = strings.iter().map(spell).collect();
        choices.insert(strings.partition_point(|string| !string.is_empty()), Node::Set(set.chars));
        Node::choice(choices)
    }

    pub(super) fn with_cases(&mut self, set: CharSet) -> Result<CharSet> {
        let Some(folding) = self.folding() else { return Ok(set) };
        self.charge(set.ranges().iter().map(|(first, last)| (last - first) as usize).sum::<usize>().min(1024))?;
        Ok(folding.close(&set))
    }

    pub(super) fn class_with_cases(&mut self, set: ClassSet) -> Result<ClassSet> {
        let Some(folding) = self.folding() else { return Ok(set) };
        let fold = |string: Vec<u32>| string.into_iter().map(|c| folding.canonical(c)).collect();
        Ok(ClassSet { chars: self.with_cases(set.chars)?, strings: set.strings.into_iter().map(fold).collect(), ..set })
    }

    fn class_set(&mut self) -> Result<ClassSet> {
        self.at += 1;
        let negated = self.eat("^");
        let set = self.class_contents()?;
        self.charge(set.weight())?;
        if negated && set.may_have_strings {
            return self.fail("Negated character class may contain strings");
        }
        Ok(if negated { set.chars.complement().into() } else { set })
    }

    /// Up to and including the `]`.
    fn class_contents(&mut self) -> Result<ClassSet> {
        let has_operations = self.flags.contains(Flags::UNICODE_SETS);
        let (start, mut ranges, mut sets) = (self.at, Vec::new(), Vec::new());
        while !self.eat("]") {
            let is_first = self.at == start;
            let item = self.class_item()?;
            if has_operations && (self.sees("--") || self.sees("&&")) {
                return if is_first { self.operations(item) } else { self.fail(BAD_OPERATION) };
            }
            let is_range = self.sees("-") && (has_operations || !self.sees("-]")) && self.eat("-");
            let last = if is_range { Some(self.class_item()?) } else { None };
            match (item, last) {
                (Item::Char(first), Some(Item::Char(last))) if first <= last => ranges.push((first, last)),
                (Item::Char(_), Some(Item::Char(_))) => return self.fail("Range out of order in character class"),
                (_, Some(_)) if self.strict => return self.fail("Invalid character class"),
                (item, last) => {
                    let dash = is_range.then_some(Item::Char('-'.into()));
                    for item in [Some(item), dash, last].into_iter().flatten() {
                        match item {
                            Item::Char(c) => ranges.push((c, c)),
                            Item::Set(set) => sets.push(set),
                        }
                    }
                }
            }
        }
        sets.push(self.with_cases(CharSet::new(ranges))?.into());
        Ok(ClassSet::union(sets))
    }

    /// A chain of `--` or of `&&`, up to and including the `]`.
    fn operations(&mut self, first: Item) -> Result<ClassSet> {
        let subtracts = self.sees("--");
        let mut set = self.operand(first)?;
        while !self.eat("]") {
            if !self.eat(if subtracts { "--" } else { "&&" }) || (!subtracts && self.sees("&")) {
                return self.fail(if self.peek().is_none() { UNTERMINATED } else { BAD_OPERATION });
            }
            let item = self.class_item()?;
            let other = self.operand(item)?;
            self.charge(set.weight())?;
            if subtracts { set.subtract(&other) } else { set.intersect(&other) }
        }
        Ok(set)
    }

    fn operand(&mut self, item: Item) -> Result<ClassSet> {
        match item {
            Item::Char(c) => self.with_cases(CharSet::new([(c, c)])).map(ClassSet::from),
            Item::Set(set) => Ok(set),
        }
    }

    fn class_item(&mut self) -> Result<Item> {
        if self.flags.contains(Flags::UNICODE_SETS) {
            if self.sees("[") {
                return self.nested(Self::class_set).map(Item::Set);
            }
            if self.eat("\\q{") {
                return self.class_strings().map(Item::Set);
            }
        }
        match self.class_escape()? {
            Some(set) => Ok(Item::Set(set)),
            None => self.class_char().map(Item::Char),
        }
    }

    /// What follows `\q{`.
    fn class_strings(&mut self) -> Result<ClassSet> {
        let (mut strings, mut string) = (Vec::new(), Vec::new());
        while !self.eat("}") {
            if self.eat("|") {
                strings.push(std::mem::take(&mut string));
            } else {
                string.push(self.class_char()?);
            }
        }
        self.class_with_cases(ClassSet::from_strings(strings.into_iter().chain([string])))
    }

    fn class_char(&mut self) -> Result<u32> {
        match self.peek() {
            Some(b'\\') => return self.char_escape(true),
            Some(c) if self.flags.contains(Flags::UNICODE_SETS) => {
                if b"()[]{}/-|".contains(&c) {
                    return self.fail("Invalid character in character class");
                }
                if self.peek_at(1) == Some(c) && b"&!#$%*+,.:;<=>?@^`~".contains(&c) {
                    return self.fail(BAD_OPERATION);
                }
            }
            _ => {}
        }
        self.next_char(UNTERMINATED)
    }
}
