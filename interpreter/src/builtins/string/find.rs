//! Finding one string in another, in linear time.

use std::borrow::Cow;

use memchr::{memchr, memmem};

use super::{clamped, this_string};
use crate::builtins::regexp::is_regexp;
use crate::heap::{Heap, Str, Text, Value};
use crate::vm::{Args, Result, Vm};

/// Up to this length, comparing a needle afresh at each place beats preparing for it.
const SHORT_NEEDLE: usize = 8;
/// Up to this length, a plain loop beats setting up a vector search.
const SHORT_TEXT: usize = 64;

pub(super) fn index_of(vm: &mut Vm, args: &Args) -> Result {
    let (string, needle) = (this_string(vm, args, "indexOf")?, vm.to_string(args.get(0))?);
    let from = clamped(vm, args.get(1), vm.heap.string_length(string), 0)?;
    Ok(find(&mut vm.heap, string, needle, from).map_or((-1).into(), Value::from))
}

pub(super) fn last_index_of(vm: &mut Vm, args: &Args) -> Result {
    let (string, needle) = (this_string(vm, args, "lastIndexOf")?, vm.to_string(args.get(0))?);
    let last = vm.to_number(args.get(1))?;
    let (text, needle) = (vm.heap.text(string), vm.heap.text(needle));
    let end = if last.is_nan() { usize::MAX } else { (last as usize).saturating_add(needle.len()) };
    let text = text.slice(0..end.min(text.len()));
    let found = match (text, needle) {
        _ if needle.len() > text.len() => return Ok((-1).into()),
        (Text::Narrow(text), Text::Narrow(needle)) => memmem::rfind(text, needle),
        _ => end_of_first(text.units().rev(), &needle.units().rev().collect::<Vec<_>>()).map(|end| text.len() - end),
    };
    vm.heap.spend(2 * (text.len() - found.unwrap_or(0)) as u64);
    Ok(found.map_or((-1).into(), Value::from))
}

pub(super) fn includes(vm: &mut Vm, args: &Args) -> Result {
    let (string, needle) = operands(vm, args, "includes")?;
    let from = clamped(vm, args.get(1), vm.heap.string_length(string), 0)?;
    Ok(find(&mut vm.heap, string, needle, from).is_some().into())
}

pub(super) fn starts_with(vm: &mut Vm, args: &Args) -> Result {
    let (string, needle) = operands(vm, args, "startsWith")?;
    let start = clamped(vm, args.get(1), vm.heap.string_length(string), 0)?;
    Ok(stands_at(&mut vm.heap, string, needle, start).into())
}

pub(super) fn ends_with(vm: &mut Vm, args: &Args) -> Result {
    let (string, needle) = operands(vm, args, "endsWith")?;
    let length = vm.heap.string_length(string);
    let start = clamped(vm, args.get(1), length, length)?.checked_sub(vm.heap.string_length(needle));
    Ok(start.is_some_and(|start| stands_at(&mut vm.heap, string, needle, start)).into())
}

/// `this` and a needle that is no regular expression.
#[inline(always)]
fn operands(vm: &mut Vm, args: &Args, method: &str) -> Result<(Str, Str)> {
    let string = this_string(vm, args, method)?;
    if is_regexp(vm, args.get(0))? {
        let message = format!("First argument to String.prototype.{method} must not be a regular expression");
        return Err(vm.type_error(message));
    }
    Ok((string, vm.to_string(args.get(0))?))
}

fn stands_at(heap: &mut Heap, string: Str, needle: Str, start: usize) -> bool {
    let length = heap.string_length(needle);
    heap.spend(length as u64 / 2);
    heap.text(string).slice(start..start + length) == heap.text(needle)
}

/// The first place of `needle` at or after `from`, paying for the text that it passes.
#[inline]
pub(super) fn find(heap: &mut Heap, string: Str, needle: Str, from: usize) -> Option<usize> {
    let (text, needle) = (heap.text(string), heap.text(needle));
    if from + needle.len() > text.len() {
        return None;
    }
    let text = text.slice(from..text.len());
    let (found, units_a_fuel) = match (text, needle) {
        (Text::Narrow(text), Text::Narrow(needle)) if text.len() <= SHORT_TEXT => (find_short(text, needle), 1),
        (Text::Narrow(text), Text::Narrow(&[unit])) => (memchr(unit, text), 16),
        (Text::Narrow(text), Text::Narrow(needle)) => (memmem::find(text, needle), 2),
        (Text::Wide(text), Text::Narrow(needle)) if needle.len() <= SHORT_NEEDLE => (find_short(text, needle), 1),
        (Text::Wide(text), Text::Wide(needle)) if needle.len() <= SHORT_NEEDLE => (find_short(text, needle), 1),
        _ => (end_of_first(text.units(), &wide(needle)).map(|end| end - needle.len()), 1),
    };
    heap.spend(4 + found.map_or(text.len(), |at| at + needle.len()) as u64 / units_a_fuel);
    Some(from + found?)
}

fn wide(text: Text<'_>) -> Cow<'_, [u16]> {
    match text {
        Text::Wide(units) => units.into(),
        Text::Narrow(_) => text.units().collect(),
    }
}

/// `needle` must not be longer than `text`.
#[inline]
fn find_short<T: Copy + Into<u16>, N: Copy + Into<u16>>(text: &[T], needle: &[N]) -> Option<usize> {
    let Some(&first) = needle.first() else { return Some(0) };
    let same = |place: &[T]| place.iter().zip(needle).all(|(&a, &b)| a.into() == b.into());
    text.windows(needle.len()).position(|place| place[0].into() == first.into() && same(place))
}

/// Knuth, Morris and Pratt's search.
fn end_of_first(mut text: impl Iterator<Item = u16>, needle: &[u16]) -> Option<usize> {
    if needle.is_empty() {
        return Some(0);
    }
    let extend = |borders: &[u32], mut matched: usize, unit: u16| {
        while matched > 0 && needle[matched] != unit {
            matched = borders[matched - 1] as usize;
        }
        matched + usize::from(needle[matched] == unit)
    };
    let mut borders = vec![0; needle.len()];
    for at in 1..needle.len() {
        borders[at] = extend(&borders, borders[at - 1] as usize, needle[at]) as u32;
    }
    let mut matched = 0;
    let last = text.position(|unit| {
        matched = extend(&borders, matched, unit);
        matched == needle.len()
    });
    Some(last? + 1)
}
