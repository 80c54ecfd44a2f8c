//! The fast paths that look for a value in a dense array.

use std::ops::Range;

use super::dense::{integer, items, position};
use crate::heap::{Type, Value};
use crate::vm::{Abrupt, Args, Result, Vm};

/// A search pays for its fuel afterwards, so each comparison must be quick.
const LONGEST_WANTED: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
enum Search {
    First,
    Last,
    /// NaN is found, and a hole is `undefined`.
    Includes,
}

pub(super) fn includes(vm: &mut Vm, args: &Args) -> Result {
    Ok(forward(vm, args, Search::Includes)?.is_some().into())
}

pub(super) fn index_of(vm: &mut Vm, args: &Args) -> Result {
    forward(vm, args, Search::First).map(index_value)
}

pub(super) fn last_index_of(vm: &mut Vm, args: &Args) -> Result {
    let length = items(vm, args.this)?.len();
    let last = if args.values.len() > 1 { integer(vm, args.get(1))? } else { -1.0 };
    let end = if last < 0.0 { last + length as f64 } else { last } + 1.0;
    find(vm, args, 0..(end as usize).min(length), Search::Last).map(index_value)
}

fn index_value(index: Option<usize>) -> Value {
    index.map_or((-1).into(), Value::from)
}

#[inline(always)]
fn forward(vm: &mut Vm, args: &Args, search: Search) -> Result<Option<usize>> {
    let length = items(vm, args.this)?.len();
    let start = position(vm, args.get(1), length, 0)?;
    find(vm, args, start..length, search)
}

#[inline(always)]
fn find(vm: &mut Vm, args: &Args, range: Range<usize>, search: Search) -> Result<Option<usize>> {
    let (wanted, list) = (args.get(0), &items(vm, args.this)?[range.clone()]);
    let mut price = 1;
    let found = match wanted.unpack() {
        Type::Unknown => return Err(Abrupt::UNKNOWN),
        Type::Number(number) if number.is_nan() => {
            scan(list, search, |item| search == Search::Includes && item.as_number().is_some_and(f64::is_nan))
        }
        Type::Number(0.0) => scan(list, search, |item| item.as_number() == Some(0.0)),
        Type::Undefined if search == Search::Includes => scan(list, search, |item| item.or_undefined() == wanted),
        Type::String(string) => {
            let text = Some(vm.heap.text(string)).filter(|text| text.len() <= LONGEST_WANTED).ok_or(Abrupt::BAIL)?;
            price = 3 + text.len() / 64;
            scan(list, search, |item| item == wanted || item.as_string().is_some_and(|item| vm.heap.text(item) == text))
        }
        _ => scan(list, search, |item| item == wanted),
    };
    if vm.work.scouting && found.is_none() && list.contains(&Value::UNKNOWN) {
        return Err(Abrupt::UNKNOWN);
    }
    let passed = found.map_or(list.len(), |at| if search == Search::Last { list.len() - at } else { at });
    vm.charge((passed * price) as u64)?;
    Ok(found.map(|at| range.start + at))
}

#[inline(always)]
fn scan(list: &[Value], search: Search, matches: impl Fn(Value) -> bool) -> Option<usize> {
    let mut items = list.iter().copied();
    if search == Search::Last { items.rposition(matches) } else { items.position(matches) }
}
