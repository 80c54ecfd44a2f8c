//! Runs a program from one position, backtracking on a stack of its own.

use std::ops::Range;

use crate::{
    Budget, Stop,
    case::{Folding, KELVIN, LONG_S},
    program::{Class, Op, Program},
    text::{Unit, char_after, char_before, pair_around},
    tree::Assertion,
};

pub(crate) const UNSET: u32 = u32::MAX;
/// The steps between looks at the budget, the interrupt and the stack. A step pushes a frame or two at most.
const SLICE: u64 = 1 << 16;
/// 128 MB, less what one slice can add.
const MAX_FRAMES: usize = 8_000_000;
/// The frames that a scratch keeps room for between searches.
const KEPT_FRAMES: usize = 1 << 12;

/// Working memory, to be reused from one search to the next with any pattern.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    registers: Vec<u32>,
    stack: Vec<Frame>,
}

impl Scratch {
    #[inline]
    pub(crate) fn bounds(&self, groups: usize) -> &[u32] {
        &self.registers[..2 * groups]
    }
}

#[inline]
pub(crate) fn group(registers: &[u32], index: usize) -> Option<Range<usize>> {
    let &[start, end] = registers.as_chunks().0.get(index)?;
    (start != UNSET && end != UNSET).then_some(start as usize..end as usize)
}

/// What to do on failure.
#[derive(Clone, Copy, Debug)]
enum Frame {
    Resume {
        pc: u32,
        at: u32,
    },
    Restore {
        register: u32,
        value: u32,
    },
    /// Give back characters of the greedy run at `pc`, down to `floor`.
    Retreat {
        pc: u32,
        at: u32,
        floor: u32,
    },
    /// Take up to `left` more for the lazy run at `pc`.
    Advance {
        pc: u32,
        at: u32,
        left: u32,
    },
}

pub(crate) struct Matcher<'a, 'b, U> {
    pub program: &'a Program,
    pub text: &'a [U],
    /// A run, and where it ended when last entered at the start of an attempt.
    pub opening_run: Option<usize>,
    pub opening_end: usize,
    registers: &'a mut [u32],
    stack: &'a mut Vec<Frame>,
    budget: &'a mut Budget<'b>,
    /// Steps taken from the budget and not yet spent; below zero when overdrawn.
    steps: i64,
}

impl<'a, 'b, U: Unit> Matcher<'a, 'b, U> {
    pub(crate) fn new(
        program: &'a Program,
        text: &'a [U],
        scratch: &'a mut Scratch,
        budget: &'a mut Budget<'b>,
    ) -> Self {
        let Scratch { registers, stack } = scratch;
        if registers.len() < program.registers {
            registers.resize(program.registers, UNSET);
        }
        let registers = &mut registers[..program.registers];
        let steps = budget.steps.min(SLICE);
        budget.steps -= steps;
        Self { program, text, opening_run: None, opening_end: 0, registers, stack, budget, steps: steps as i64 }
    }

    /// Settles with the budget, and frees what a deep search took.
    pub(crate) fn finish(self) {
        self.budget.steps = self.budget.steps.saturating_add_signed(self.steps);
        self.stack.clear();
        self.stack.shrink_to(KEPT_FRAMES);
    }

    #[inline]
    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), Stop> {
        self.steps -= steps as i64;
        if self.steps < 0 { self.refill() } else { Ok(()) }
    }

    #[cold]
    fn refill(&mut self) -> Result<(), Stop> {
        let left = self.budget.steps.checked_add_signed(self.steps).ok_or(Stop::Steps)?;
        self.budget.steps = left.saturating_sub(SLICE);
        self.steps = left.min(SLICE) as i64;
        if self.stack.len() > MAX_FRAMES {
            return Err(Stop::Memory);
        }
        if (self.budget.interrupted)() { Err(Stop::Interrupted) } else { Ok(()) }
    }

    /// Whether the program matches from exactly `start`.
    pub(crate) fn attempt(&mut self, start: usize) -> Result<bool, Stop> {
        let (text, code, ahead) = (self.text, &self.program.code[..], &self.program.ahead[..]);
        let (mut pc, mut at) = (0, start);
        self.registers[2..].fill(UNSET);
        self.steps -= self.registers.len() as i64 / 8;
        loop {
            self.spend(1)?;
            let mut next = pc + 1;
            let reached = match &code[pc] {
                Op::Unit(unit) => text.get(at).is_some_and(|&seen| *unit == seen.into()).then_some(at + 1),
                Op::Literal(units) => {
                    let rest = text.get(at..).unwrap_or_default();
                    let same = units.iter().zip(rest).take_while(|&(&unit, &seen)| unit == seen.into()).count();
                    self.steps -= same as i64;
                    (same == units.len()).then_some(at + same)
                }
                Op::Class(class) => class.after(text, at),
                Op::ClassBefore(class) => class.before(text, at),
                Op::Run { class, min, max, retreats } => {
                    let (floor, end) = class.run(text, at, *min, *max);
                    self.steps -= (end - at) as i64;
                    if at == start && self.opening_run == Some(pc) {
                        self.opening_end = end;
                    }
                    floor.map(|floor| {
                        if retreats[usize::from(U::WIDE)] && floor < end {
                            self.stack.push(Frame::Retreat { pc: pc as u32, at: end as u32, floor: floor as u32 });
                        }
                        end
                    })
                }
                Op::LazyRun { class, max } => self.advance(pc, class, at, *max),
                Op::Assert(assertion) => holds(*assertion, text, at).then_some(at),
                &Op::Fork { first, second } => {
                    next = self.fork(first as usize, second as usize, at);
                    Some(at)
                }
                Op::Jump(target) => {
                    next = *target as usize;
                    Some(at)
                }
                Op::Save(register) => {
                    self.set(*register, at as u32);
                    Some(at)
                }
                Op::Clear(registers) => {
                    self.steps -= registers.len() as i64;
                    registers.clone().for_each(|register| self.set(register, UNSET));
                    Some(at)
                }
                Op::LoopStart { counter } => {
                    self.set(*counter, 0);
                    Some(at)
                }
                &Op::LoopHead { counter, min, max, greedy, exit } => {
                    next = match self.registers[counter as usize] {
                        count if count < min => next,
                        count if count >= max => exit as usize,
                        _ if greedy => self.fork(next, exit as usize, at),
                        _ => self.fork(exit as usize, next, at),
                    };
                    Some(at)
                }
                &Op::LoopEnd { counter, min, head } => {
                    let (count, began) = (self.registers[counter as usize], self.registers[counter as usize + 1]);
                    self.set(counter, count.saturating_add(1));
                    next = head as usize;
                    (count < min || began as usize != at).then_some(at)
                }
                &Op::LookStart { register, negated, exit, .. } => {
                    self.registers[register as usize] = self.stack.len() as u32;
                    self.registers[register as usize + 1] = at as u32;
                    if negated {
                        self.stack.push(Frame::Resume { pc: exit, at: at as u32 });
                    }
                    Some(at)
                }
                &Op::LookEnd { register, negated } => {
                    self.cut(self.registers[register as usize] as usize);
                    (!negated).then_some(self.registers[register as usize + 1] as usize)
                }
                Op::Reference { groups, folding, backward } => self.reference(groups, *folding, *backward, at),
                Op::Match => {
                    self.registers[..2].copy_from_slice(&[start as u32, at as u32]);
                    return Ok(true);
                }
            };
            (pc, at) = match reached {
                Some(at) => (next, at),
                None => loop {
                    let resumed = match self.stack.pop() {
                        None => return Ok(false),
                        Some(Frame::Resume { pc, at }) => break (pc as usize, at as usize),
                        Some(Frame::Restore { register, value }) => {
                            self.registers[register as usize] = value;
                            continue;
                        }
                        Some(Frame::Retreat { pc, at, floor }) => {
                            let follows = &ahead[pc as usize + 1];
                            let splits = |at| self.program.pairs && pair_around(text, at).is_some();
                            let end =
                                (floor..at).rfind(|&at| follows.admits(text, at as usize) && !splits(at as usize));
                            self.steps -= i64::from(at - end.unwrap_or(floor));
                            self.stack.extend(end.filter(|&at| at > floor).map(|at| Frame::Retreat { pc, at, floor }));
                            end.map(|at| (pc as usize + 1, at as usize))
                        }
                        Some(Frame::Advance { pc, at, left }) => self.advance_again(pc as usize, at as usize, left),
                    };
                    match resumed {
                        Some(place) => break place,
                        None => self.spend(1)?,
                    }
                },
            };
        }
    }

    /// Where to go on. The way not taken is kept only if the next character allows both.
    #[inline]
    fn fork(&mut self, first: usize, second: usize, at: usize) -> usize {
        if !self.program.ahead[first].admits(self.text, at) {
            return second;
        }
        if self.program.ahead[second].admits(self.text, at) {
            self.stack.push(Frame::Resume { pc: second as u32, at: at as u32 });
        }
        first
    }

    #[inline]
    fn set(&mut self, register: u32, value: u32) {
        let old = std::mem::replace(&mut self.registers[register as usize], value);
        // With nothing to go back to, a failure ends the attempt.
        if !self.stack.is_empty() && old != value {
            self.stack.push(Frame::Restore { register, value: old });
        }
    }

    /// Takes as few characters as let the rest of the program begin.
    #[inline]
    fn advance(&mut self, pc: usize, class: &Class, mut at: usize, mut left: u32) -> Option<usize> {
        let follows = &self.program.ahead[pc + 1];
        while !follows.admits(self.text, at) {
            self.steps -= 1;
            left = left.checked_sub(1)?;
            at = class.after(self.text, at)?;
        }
        self.stack.push(Frame::Advance { pc: pc as u32, at: at as u32, left });
        Some(at)
    }

    fn advance_again(&mut self, pc: usize, at: usize, left: u32) -> Option<(usize, usize)> {
        let Op::LazyRun { class, .. } = &self.program.code[pc] else { return None };
        Some((pc + 1, self.advance(pc, class, class.after(self.text, at)?, left.checked_sub(1)?)?))
    }

    /// Forgets the choices above `height`, but not how to restore the registers.
    fn cut(&mut self, height: usize) {
        self.steps -= (self.stack.len() - height) as i64;
        self.stack.extract_if(height.., |frame| !matches!(frame, Frame::Restore { .. })).for_each(drop);
    }

    fn reference(&mut self, groups: &[u32], folding: Option<Folding>, backward: bool, mut at: usize) -> Option<usize> {
        self.steps -= groups.len() as i64;
        let range = groups.iter().find_map(|&index| group(self.registers, index as usize));
        let wanted = &self.text[range.unwrap_or_default()];
        let read = if backward { char_before::<U> } else { char_after::<U> };
        let mut from = if backward { wanted.len() } else { 0 };
        while let Some((a, rest)) = read(wanted, from, self.program.pairs) {
            let (b, next) = read(self.text, at, self.program.pairs)?;
            self.steps -= if a == b { 1 } else { 16 };
            if a != b && folding.is_none_or(|folding| folding.canonical(a) != folding.canonical(b)) {
                return None;
            }
            (from, at) = (rest, next);
        }
        Some(at)
    }
}

#[inline]
fn holds<U: Unit>(assertion: Assertion, text: &[U], at: usize) -> bool {
    let unit = |at: usize| text.get(at).map(|&unit| Into::<u32>::into(unit));
    let ends_line = |at| matches!(unit(at), None | Some(0x0A | 0x0D | 0x2028 | 0x2029));
    match assertion {
        Assertion::Start => at == 0,
        Assertion::End => at == text.len(),
        Assertion::LineStart => ends_line(at.wrapping_sub(1)),
        Assertion::LineEnd => ends_line(at),
        Assertion::WordBoundary { negated, folded } => {
            let in_word = |at| match unit(at) {
                Some(0x30..=0x39 | 0x41..=0x5A | 0x5F | 0x61..=0x7A) => true,
                Some(LONG_S | KELVIN) => folded,
                _ => false,
            };
            (in_word(at.wrapping_sub(1)) != in_word(at)) != negated
        }
    }
}
