//! Reads what follows a backslash, and the names of groups.

use icu_properties::{
    CodePointSetData,
    props::{IdContinue, IdStart},
};

use super::{Goal, Parser, Result, Target};
use crate::{
    Flags, property,
    set::{CharSet, ClassSet, DIGITS, MAX_CHAR, SPACES, WORD},
    text::{char_after, join_surrogates},
    tree::Node,
};

/// Looking up a property walks a table of about this many ranges.
const PROPERTY_WEIGHT: usize = 8192;

impl Parser<'_> {
    /// An escape outside a class.
    pub(super) fn atom_escape(&mut self) -> Result<Node> {
        if let Some(set) = self.class_escape()? {
            return Ok(self.class_node(set));
        }
        let Some(target) = self.reference()? else {
            return self.char_escape(false).map(|c| self.literal(c));
        };
        self.references.push(target);
        Ok(Node::Reference(self.references.len() - 1, self.folding()))
    }

    fn reference(&mut self) -> Result<Option<Target>> {
        if (self.strict || self.has_names) && self.eat("\\k") {
            let at = self.at;
            if !self.eat("<") {
                return self.fail("Invalid named reference");
            }
            return Ok(Some(Target::Name { name: self.group_name()?, at }));
        }
        Ok(self.attempt(|parser| {
            parser.at += 1;
            parser.peek().filter(|&c| c != b'0')?;
            let group = u32::try_from(parser.number(10, usize::MAX)?).ok()?;
            (group <= parser.total_groups).then_some(Target::Number(group))
        }))
    }

    /// `\d`, `\s`, `\w`, `\p{…}` or the opposite of one, with its other cases.
    pub(super) fn class_escape(&mut self) -> Result<Option<ClassSet>> {
        let (Some(b'\\'), Some(letter)) = (self.peek(), self.peek_at(1)) else { return Ok(None) };
        let negated = letter.is_ascii_uppercase();
        let set = match letter.to_ascii_lowercase() {
            b'd' => CharSet::new(DIGITS),
            b's' => CharSet::new(SPACES),
            b'w' => self.with_cases(CharSet::new(WORD))?,
            b'p' if self.strict => return self.property(negated).map(Some),
            _ => return Ok(None),
        };
        self.at += 2;
        Ok(Some(if negated { set.complement() } else { set }.into()))
    }

    fn property(&mut self, negated: bool) -> Result<ClassSet> {
        self.at += 2;
        let set = self.attempt(|parser| {
            let name = parser.property_name()?;
            let has_strings = parser.flags.contains(Flags::UNICODE_SETS) && !negated;
            property::of_chars(&name, if parser.goal == Goal::Check { 1 } else { usize::MAX })
                .map(ClassSet::from)
                .or_else(|| has_strings.then(|| property::of_strings(&name))?)
        });
        let Some(set) = set else { return self.fail("Invalid property name") };
        self.charge(PROPERTY_WEIGHT + set.weight())?;
        // Under `i`, the flag `v` negates after adding the other cases, and `u` before.
        Ok(match (negated, self.flags.contains(Flags::UNICODE_SETS)) {
            (false, _) => self.class_with_cases(set)?,
            (true, true) => self.with_cases(set.chars)?.complement().into(),
            (true, false) => self.with_cases(set.chars.complement())?.into(),
        })
    }

    fn property_name(&mut self) -> Option<String> {
        self.eat("{").then_some(())?;
        let mut name = String::new();
        while !self.eat("}") {
            name.push(self.next_ascii()?.into());
        }
        Some(name)
    }

    /// An escape that stands for one character.
    pub(super) fn char_escape(&mut self, in_class: bool) -> Result<u32> {
        self.at += 1;
        let start = self.at;
        let Some(letter) = self.next_ascii() else { return self.fail("\\ at end of pattern") };
        let loose = !self.strict;
        let escaped = match letter {
            b'b' => Some(0x08),
            b't' => Some(0x09),
            b'n' => Some(0x0A),
            b'v' => Some(0x0B),
            b'f' => Some(0x0C),
            b'r' => Some(0x0D),
            b'c' => match self.peek() {
                Some(c) if c.is_ascii_alphabetic() || (loose && in_class && (c.is_ascii_digit() || c == b'_')) => {
                    self.at += 1;
                    Some(u32::from(c) % 32)
                }
                _ if loose => {
                    self.at = start;
                    Some('\\'.into())
                }
                _ => None,
            },
            b'0'..=b'7' if loose => {
                self.at = start;
                self.number(8, if letter <= b'3' { 3 } else { 2 }).map(|c| c as u32)
            }
            b'0' if !self.peek().is_some_and(|c| c.is_ascii_digit()) => Some(0),
            b'x' => self.hex(2),
            b'u' => self.unicode_escape(self.strict),
            _ => None,
        };
        if let Some(c) = escaped {
            return Ok(c);
        }
        self.at = start;
        let stands_for_itself = if loose {
            letter != b'k' || !self.has_names
        } else {
            br"^$\.*+?()[]{}|/".contains(&letter)
                || (in_class && letter == b'-')
                || (in_class && self.flags.contains(Flags::UNICODE_SETS) && b"&!#%,:;<=>@`~".contains(&letter))
        };
        if stands_for_itself { self.next_char("\\ at end of pattern") } else { self.fail("Invalid escape") }
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        let end = self.at + digits;
        self.attempt(|parser| parser.number(16, digits).filter(|_| parser.at == end)).map(|c| c as u32)
    }

    /// What follows `\u`.
    fn unicode_escape(&mut self, code_points: bool) -> Option<u32> {
        if code_points && self.eat("{") {
            let c = u32::try_from(self.number(16, usize::MAX)?).ok()?;
            return (c <= MAX_CHAR && self.eat("}")).then_some(c);
        }
        let lead = self.hex(4)?;
        let pair =
            self.attempt(|parser| (code_points && parser.eat("\\u")).then(|| join_surrogates(lead, parser.hex(4)?))?);
        Some(pair.unwrap_or(lead))
    }

    /// What follows the `<` of a name, up to its `>`.
    pub(super) fn group_name(&mut self) -> Result<String> {
        let mut name = String::new();
        while name.is_empty() || !self.eat(">") {
            let fits = |&c: &char| match c {
                '$' | '_' => true,
                _ if name.is_empty() => CodePointSetData::new::<IdStart>().contains(c),
                _ => matches!(c, '\u{200C}' | '\u{200D}') || CodePointSetData::new::<IdContinue>().contains(c),
            };
            match self.name_char().and_then(char::from_u32).filter(fits) {
                Some(c) => name.push(c),
                None => return self.fail("Invalid capture group name"),
            }
        }
        Ok(name)
    }

    fn name_char(&mut self) -> Option<u32> {
        if self.eat("\\u") {
            return self.unicode_escape(true);
        }
        let (c, end) = char_after(self.pattern, self.at, true)?;
        self.at = end;
        Some(c)
    }
}
