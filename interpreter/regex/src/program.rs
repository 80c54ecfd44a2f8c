//! The instructions that the matcher runs, and what is known of them beforehand.

use std::ops::{BitAnd, BitOr, Range};

use crate::{
    case::Folding,
    set::{CharSet, LINE_ENDS, MAX_CHAR},
    text::{Unit, char_after, char_before},
    tree::Assertion,
};

#[derive(Debug)]
pub(crate) struct Program {
    pub code: Vec<Op>,
    /// For each instruction, what must come next in the text for matching to succeed from there.
    pub ahead: Vec<Ahead>,
    /// Two for each group, then those of loops and lookarounds.
    pub registers: usize,
    /// Whether a surrogate pair is one character.
    pub pairs: bool,
}

#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Op {
    Unit(u16),
    Literal(Box<[u16]>),
    Class(Class),
    /// One character leftwards, in a lookbehind.
    ClassBefore(Class),
    /// A greedy repeat of one character. `retreats` is, for Latin-1 and for UTF-16, whether giving one back can help.
    Run {
        class: Class,
        min: u32,
        max: u32,
        retreats: [bool; 2],
    },
    /// A lazy repeat of one character, from none.
    LazyRun {
        class: Class,
        max: u32,
    },
    Assert(Assertion),
    /// Goes to `first`, and on failure to `second`.
    Fork {
        first: u32,
        second: u32,
    },
    Jump(u32),
    /// Puts the position in a register.
    Save(u32),
    /// Unsets the registers of groups.
    Clear(Range<u32>),
    /// Zeroes a loop's counter. The register after it holds where the current pass began.
    LoopStart {
        counter: u32,
    },
    LoopHead {
        counter: u32,
        min: u32,
        max: u32,
        greedy: bool,
        exit: u32,
    },
    LoopEnd {
        counter: u32,
        min: u32,
        head: u32,
    },
    /// Notes the height of the backtrack stack in `register`, and the position in the next one.
    LookStart {
        register: u32,
        behind: bool,
        negated: bool,
        exit: u32,
    },
    LookEnd {
        register: u32,
        negated: bool,
    },
    Reference {
        groups: Box<[u32]>,
        folding: Option<Folding>,
        backward: bool,
    },
    Match,
}

impl Program {
    pub(crate) fn new(mut code: Vec<Op>, registers: usize, pairs: bool) -> Self {
        let ahead = look_ahead(&code);
        for (op, next) in code.iter_mut().zip(&ahead[1..]) {
            if let Op::Run { class, min, max, retreats } = op {
                let shared = class.first & *next;
                *retreats = [false, shared.high].map(|high| min < max && (high || shared.low != [0; 4]));
            }
        }
        Self { code, ahead, registers, pairs }
    }

    pub(crate) fn size(&self) -> usize {
        self.code.len() * (size_of::<Op>() + size_of::<Ahead>())
    }
}

/// Works backwards, and again for each level of loops, until nothing changes.
fn look_ahead(code: &[Op]) -> Vec<Ahead> {
    let mut ahead = vec![Ahead::NOTHING; code.len()];
    loop {
        let (mut changed, mut loops) = (false, false);
        for (pc, op) in code.iter().enumerate().rev() {
            let next = ahead.get(pc + 1).copied().unwrap_or(Ahead::ANYTHING);
            let mut at = |target: &u32| {
                loops |= *target as usize <= pc;
                ahead[*target as usize]
            };
            let needed = match op {
                Op::Unit(unit) => Ahead::unit(*unit),
                Op::Literal(units) => Ahead::unit(units[0]),
                Op::Class(class) | Op::Run { class, min: 1.., .. } => class.first,
                Op::Run { class, .. } | Op::LazyRun { class, .. } => class.first | next,
                Op::Assert(Assertion::End) => Ahead::END,
                Op::Assert(Assertion::LineEnd) => Ahead::of(LINE_ENDS) | Ahead::END,
                Op::Assert(_) | Op::Save(_) | Op::Clear(_) | Op::LoopStart { .. } => next,
                Op::Fork { first, second } => at(first) | at(second),
                Op::Jump(target) | Op::LoopEnd { head: target, .. } => at(target),
                Op::LoopHead { exit, .. } => next | at(exit),
                Op::LookStart { behind: false, negated: false, exit, .. } => next & at(exit),
                Op::LookStart { exit, .. } => at(exit),
                Op::ClassBefore(_) | Op::LookEnd { .. } | Op::Reference { .. } | Op::Match => Ahead::ANYTHING,
            };
            changed |= ahead[pc] != needed;
            ahead[pc] = needed;
        }
        if !(changed && loops) {
            return ahead;
        }
    }
}

/// A set of what can come next in a text: exact for Latin-1, and with all other units as one member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ahead {
    low: [u64; 4],
    high: bool,
    end: bool,
}

impl Ahead {
    const NOTHING: Self = Self { low: [0; 4], high: false, end: false };
    const END: Self = Self { end: true, ..Self::NOTHING };
    const ANYTHING: Self = Self { low: [u64::MAX; 4], high: true, end: true };

    fn unit(unit: u16) -> Self {
        Self::of(&[(unit.into(), unit.into())])
    }

    fn of(ranges: &[(u32, u32)]) -> Self {
        let mut set = Self { high: ranges.last().is_some_and(|range| range.1 > 0xFF), ..Self::NOTHING };
        for &(first, last) in ranges.iter().take_while(|range| range.0 <= 0xFF) {
            for word in first / 64..=last.min(0xFF) / 64 {
                let (from, to) = (first.saturating_sub(word * 64), (last - word * 64).min(63));
                set.low[word as usize] |= (u64::MAX << from) & (u64::MAX >> (63 - to));
            }
        }
        set
    }

    #[inline]
    fn has_byte(&self, byte: u8) -> bool {
        self.low[usize::from(byte >> 6)] >> (byte & 63) & 1 == 1
    }

    #[inline]
    pub(crate) fn has<U: Unit>(&self, unit: U) -> bool {
        u8::try_from(Into::<u16>::into(unit)).map_or(self.high, |byte| self.has_byte(byte))
    }

    #[inline]
    pub(crate) fn admits<U: Unit>(&self, text: &[U], at: usize) -> bool {
        text.get(at).map_or(self.end, |&unit| self.has(unit))
    }

    /// Its Latin-1 members, if there are three at most.
    pub(crate) fn few_bytes(&self) -> Option<Vec<u8>> {
        let count: u32 = self.low.iter().map(|word| word.count_ones()).sum();
        (count <= 3).then(|| (0..=u8::MAX).filter(|&byte| self.has_byte(byte)).take(count as usize).collect())
    }
}

impl BitOr for Ahead {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        let low = std::array::from_fn(|word| self.low[word] | other.low[word]);
        Self { low, high: self.high | other.high, end: self.end | other.end }
    }
}

impl BitAnd for Ahead {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        let low = std::array::from_fn(|word| self.low[word] & other.low[word]);
        Self { low, high: self.high & other.high, end: self.end & other.end }
    }
}

/// A set of characters, ready to be matched.
#[derive(Debug)]
pub(crate) struct Class {
    first: Ahead,
    set: CharSet,
    /// Whether surrogate pairs must be read as one character to decide.
    pub pairs: bool,
}

impl Class {
    pub(crate) fn new(set: CharSet, pairs: bool) -> Self {
        let pairs = pairs && (set.overlaps(0xD800, 0xDFFF) || set.overlaps(0x10000, MAX_CHAR));
        Self { first: Ahead::of(set.ranges()), set, pairs }
    }

    #[inline]
    fn contains(&self, c: u32) -> bool {
        u8::try_from(c).map_or_else(|_| self.set.contains(c), |byte| self.first.has_byte(byte))
    }

    /// The end of the member that starts at `at`.
    #[inline]
    pub(crate) fn after<U: Unit>(&self, text: &[U], at: usize) -> Option<usize> {
        char_after(text, at, self.pairs).filter(|&(c, _)| self.contains(c)).map(|(_, end)| end)
    }

    /// The start of the member that ends at `at`.
    pub(crate) fn before<U: Unit>(&self, text: &[U], at: usize) -> Option<usize> {
        char_before(text, at, self.pairs).filter(|&(c, _)| self.contains(c)).map(|(_, start)| start)
    }

    /// Takes up to `max` members from `at`. Gives the end of the first `min`, if there are so many, and the end of all.
    #[inline]
    pub(crate) fn run<U: Unit>(&self, text: &[U], at: usize, min: u32, max: u32) -> (Option<usize>, usize) {
        if U::WIDE && self.pairs {
            let (mut floor, mut end) = ((min == 0).then_some(at), at);
            for count in 1..=max {
                let Some(next) = self.after(text, end) else { break };
                end = next;
                floor = floor.or((count == min).then_some(end));
            }
            return (floor, end);
        }
        let rest = text.get(at..).unwrap_or_default();
        let rest = &rest[..rest.len().min(max as usize)];
        let count = rest.iter().position(|&unit| !self.contains(unit.into())).unwrap_or(rest.len());
        ((count >= min as usize).then(|| at + min as usize), at + count)
    }
}
