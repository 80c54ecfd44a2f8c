//! Chooses the positions at which a match is worth trying.

use memchr::{memchr, memchr2, memchr3, memmem::Finder};

use crate::{
    Stop,
    matcher::Matcher,
    program::{Op, Program},
    text::{Unit, pair_around},
    tree::{Assertion, UNBOUNDED},
};

#[derive(Debug)]
pub(crate) struct Search {
    /// Whether a match can start only at the start of the text.
    anchored: bool,
    prefix: Prefix,
    /// An unbounded run that the program opens with. If a match fails from its start, it fails from all of it, which
    /// keeps `\s+$` and `.*x` linear.
    opening_run: Option<usize>,
}

/// How every match in Latin-1 begins.
#[derive(Debug)]
enum Prefix {
    Literal(Box<Finder<'static>>),
    OneOf(Vec<u8>),
    Unknown,
}

impl Search {
    pub(crate) fn new(program: &Program) -> Self {
        let opening = program.code.iter().take_while(|op| matches!(op, Op::Save(_) | Op::Clear(_))).count();
        let op = &program.code[opening];
        let anchored = matches!(op, Op::Assert(Assertion::Start));
        let prefix = match op {
            _ if anchored => None,
            Op::Literal(units) if units.len() > 2 => {
                let bytes: Option<Vec<u8>> = units.iter().map(|&unit| unit.try_into().ok()).collect();
                bytes.map(|bytes| Prefix::Literal(Box::new(Finder::new(&bytes).into_owned())))
            }
            _ => program.ahead[0].few_bytes().map(Prefix::OneOf),
        };
        // With a backreference, what follows a run depends on where the run began.
        let skips = matches!(op, Op::Run { max: UNBOUNDED, .. })
            && !program.code.iter().any(|op| matches!(op, Op::Reference { .. }));
        Self { anchored, prefix: prefix.unwrap_or(Prefix::Unknown), opening_run: skips.then_some(opening) }
    }

    /// Whether there is a match, which is then in the matcher's registers.
    pub(crate) fn run<U: Unit>(&self, matcher: &mut Matcher<U>, start: usize, sticky: bool) -> Result<bool, Stop> {
        let (program, text) = (matcher.program, matcher.text);
        let splits_pair = |at| program.pairs && pair_around(text, at).is_some();
        let mut at = start - usize::from(splits_pair(start));
        if sticky || self.anchored {
            return Ok(at <= text.len() && matcher.attempt(at)?);
        }
        matcher.opening_run = self.opening_run;
        while let Some(rest) = text.get(at..) {
            let skipped = self.skip(program, rest);
            at += skipped;
            matcher.spend(1 + skipped / 2)?;
            if !splits_pair(at) && program.ahead[0].admits(text, at) && matcher.attempt(at)? {
                return Ok(true);
            }
            at = at.max(matcher.opening_end) + 1;
        }
        Ok(false)
    }

    /// How many units at the front of `text` cannot start a match.
    #[inline]
    fn skip<U: Unit>(&self, program: &Program, text: &[U]) -> usize {
        let found = match (U::as_latin1(text), &self.prefix) {
            (Some(bytes), Prefix::Literal(finder)) => finder.find(bytes),
            (Some(bytes), Prefix::OneOf(first)) => match first[..] {
                [a] => memchr(a, bytes),
                [a, b] => memchr2(a, b, bytes),
                [a, b, c] => memchr3(a, b, c, bytes),
                _ => None,
            },
            _ => {
                let first = &program.ahead[0];
                text.iter().position(|&unit| first.has(unit))
            }
        };
        found.unwrap_or(text.len())
    }
}
