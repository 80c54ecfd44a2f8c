//! The fast paths that copy and change dense arrays. Each bails, with nothing changed, where script code could run.

use std::ops::Range;

use super::ARRAY;
use crate::heap::{Items, Value, name, symbol};
use crate::vm::{Abrupt, Args, Result, Vm};

/// `flat` leaves deeper nesting, which may be a cycle, to the limit on calls.
const DEEPEST_FLAT: usize = 1000;

#[inline(always)]
pub(super) fn items<'v>(vm: &'v Vm, array: Value) -> Result<&'v Items> {
    vm.heap.items(array).ok_or(Abrupt::BAIL)
}

#[inline(always)]
fn items_mut<'v>(vm: &'v mut Vm, array: Value) -> Result<&'v mut Items> {
    vm.heap.items_mut(array).ok_or(Abrupt::BAIL)
}

/// The length of a dense array whose copies are plain arrays.
#[inline(always)]
fn plain_length(vm: &mut Vm, array: Value) -> Result<usize> {
    if vm.heap.plain_items(array).is_none() && vm.heap.get_named(array, name::CONSTRUCTOR) != ARRAY {
        return Err(Abrupt::BAIL);
    }
    Ok(items(vm, array)?.len())
}

#[inline(always)]
pub(super) fn integer(vm: &mut Vm, value: Value) -> Result<f64> {
    if value.is_object() { Err(Abrupt::BAIL) } else { vm.to_integer(value) }
}

#[inline(always)]
pub(super) fn position(vm: &mut Vm, value: Value, length: usize, default: usize) -> Result<usize> {
    if value.is_object() {
        Err(Abrupt::BAIL)
    } else {
        Ok(vm.to_position(value, length as u64, default as u64)? as usize)
    }
}

/// The elements from `start` to `end`, as `slice` reads them.
#[inline(always)]
fn range(vm: &mut Vm, start: Value, end: Value, length: usize) -> Result<Range<usize>> {
    let start = position(vm, start, length, 0)?;
    Ok(start..position(vm, end, length, length)?.max(start))
}

/// The elements that the arguments of `splice` remove.
fn spliced_range(vm: &mut Vm, args: &Args, length: usize) -> Result<Range<usize>> {
    let start = position(vm, args.get(0), length, 0)?;
    let count = if args.values.len() == 1 { length } else { integer(vm, args.get(1))? as usize };
    Ok(start..start + count.min(length - start))
}

/// An index as `at` reads it, if it is within the array.
fn index(vm: &mut Vm, value: Value, length: usize) -> Result<Option<usize>> {
    let index = integer(vm, value)?;
    let index = if index < 0.0 { index + length as f64 } else { index };
    Ok((0.0..length as f64).contains(&index).then_some(index as usize))
}

/// A copy with `undefined` for each hole.
fn filled_copy(vm: &mut Vm, array: Value) -> Result<Vec<Value>> {
    vm.reserve_items(items(vm, array)?.len() as u64)?;
    Ok(items(vm, array)?.iter().map(|item| item.or_undefined()).collect())
}

/// Puts `new` in place of a range, and gives the length afterwards.
fn replace(vm: &mut Vm, array: Value, range: Range<usize>, new: &[Value]) -> Result {
    let items = items_mut(vm, array)?;
    let moved = if range.start == 0 || range.len() == new.len() { 0 } else { items.len() - range.end };
    let before = items.bytes();
    items.splice(range.start, range.len(), new);
    let (grown, length) = (items.bytes().saturating_sub(before), items.len());
    vm.heap.account(grown);
    vm.charge((moved / 8 + new.len()) as u64)?;
    Ok(length.into())
}

pub(super) fn at(vm: &mut Vm, args: &Args) -> Result {
    let index = index(vm, args.get(0), items(vm, args.this)?.len())?;
    Ok(index.and_then(|index| vm.heap.items(args.this)?.at(index)).unwrap_or_default().or_undefined())
}

#[inline(always)]
pub(super) fn push(vm: &mut Vm, args: &Args) -> Result {
    if let &[value] = args.values {
        return vm.heap.push_item(args.this, value).map(Value::from).ok_or(Abrupt::BAIL);
    }
    let length = items(vm, args.this)?.len();
    replace(vm, args.this, length..length, args.values)
}

#[inline(always)]
pub(super) fn pop(vm: &mut Vm, args: &Args) -> Result {
    Ok(items_mut(vm, args.this)?.pop().unwrap_or_default().or_undefined())
}

pub(super) fn shift(vm: &mut Vm, args: &Args) -> Result {
    let items = items_mut(vm, args.this)?;
    let Some(first) = items.at(0) else { return Ok(Value::UNDEFINED) };
    items.splice(0, 1, &[]);
    Ok(first.or_undefined())
}

pub(super) fn unshift(vm: &mut Vm, args: &Args) -> Result {
    replace(vm, args.this, 0..0, args.values)
}

fn copy(vm: &mut Vm, array: Value, range: Range<usize>) -> Result {
    vm.reserve(range.len() * size_of::<Value>())?;
    let copy = items(vm, array)?[range].to_vec();
    Ok(vm.heap.new_array(copy))
}

pub(super) fn slice(vm: &mut Vm, args: &Args) -> Result {
    let length = plain_length(vm, args.this)?;
    let range = range(vm, args.get(0), args.get(1), length)?;
    copy(vm, args.this, range)
}

pub(super) fn splice(vm: &mut Vm, args: &Args) -> Result {
    let length = plain_length(vm, args.this)?;
    let range = spliced_range(vm, args, length)?;
    let removed = copy(vm, args.this, range.clone())?;
    replace(vm, args.this, range, args.rest(2))?;
    Ok(removed)
}

pub(super) fn to_spliced(vm: &mut Vm, args: &Args) -> Result {
    let range = spliced_range(vm, args, items(vm, args.this)?.len())?;
    let mut copy = filled_copy(vm, args.this)?;
    copy.reserve_exact(args.rest(2).len());
    copy.splice(range, args.rest(2).iter().copied());
    Ok(vm.heap.new_array(copy))
}

pub(super) fn with(vm: &mut Vm, args: &Args) -> Result {
    let index = index(vm, args.get(0), items(vm, args.this)?.len())?.ok_or(Abrupt::BAIL)?;
    let mut copy = filled_copy(vm, args.this)?;
    copy[index] = args.get(1);
    Ok(vm.heap.new_array(copy))
}

pub(super) fn fill(vm: &mut Vm, args: &Args) -> Result {
    let range = range(vm, args.get(1), args.get(2), items(vm, args.this)?.len())?;
    vm.charge(range.len() as u64 / 4)?;
    items_mut(vm, args.this)?[range].fill(args.get(0));
    Ok(args.this)
}

pub(super) fn reverse(vm: &mut Vm, args: &Args) -> Result {
    vm.charge(items(vm, args.this)?.len() as u64 / 2)?;
    items_mut(vm, args.this)?.reverse();
    Ok(args.this)
}

pub(super) fn to_reversed(vm: &mut Vm, args: &Args) -> Result {
    let mut copy = filled_copy(vm, args.this)?;
    copy.reverse();
    Ok(vm.heap.new_array(copy))
}

/// How many elements a part of `concat` adds.
#[inline(always)]
fn part_length(vm: &mut Vm, part: Value) -> Result<usize> {
    if vm.is_unknown(part) {
        return Err(Abrupt::UNKNOWN);
    }
    let is_usual = !part.is_object()
        || vm.heap.plain_items(part).is_some()
        || vm.heap.get_named(part, symbol::IS_CONCAT_SPREADABLE).is_undefined();
    match (is_usual, vm.heap.is_array(part)) {
        (false, _) => Err(Abrupt::BAIL),
        (true, true) => Ok(items(vm, part)?.len()),
        (true, false) => Ok(1),
    }
}

pub(super) fn concat(vm: &mut Vm, args: &Args) -> Result {
    plain_length(vm, args.this)?;
    let mut length = part_length(vm, args.this)?;
    for &part in args.values {
        length += part_length(vm, part)?;
    }
    vm.reserve(length.saturating_mul(size_of::<Value>()))?;
    let mut joined = Vec::with_capacity(length);
    for &part in [args.this].iter().chain(args.values) {
        match vm.heap.items(part) {
            Some(items) => joined.extend_from_slice(items),
            None => joined.push(part),
        }
    }
    Ok(vm.heap.new_array(joined))
}

pub(super) fn flat(vm: &mut Vm, args: &Args) -> Result {
    let mut flat = Vec::with_capacity(plain_length(vm, args.this)?);
    let depth = if args.get(0).is_undefined() { 1 } else { integer(vm, args.get(0))? as usize };
    // Each array that has been entered, with the position to go on from.
    let mut path = vec![(args.this, 0)];
    while let Some((array, from)) = path.pop() {
        if vm.is_unknown(array) {
            return Err(Abrupt::UNKNOWN);
        }
        let rest = &items(vm, array)?[from..];
        let nests = |&item: &Value| vm.heap.is_array(item) || vm.is_unknown(item);
        let nested = if path.len() < depth { rest.iter().position(nests) } else { None };
        let leaves = nested.unwrap_or(rest.len());
        flat.extend(rest[..leaves].iter().filter(|&&item| item != Value::EMPTY));
        if let Some(at) = nested {
            path.extend([(array, from + at + 1), (rest[at], 0)]);
        }
        if path.len() > DEEPEST_FLAT {
            return Err(Abrupt::BAIL);
        }
        vm.charge(8 + leaves as u64)?;
        vm.reserve(size_of_val(flat.as_slice()))?;
    }
    Ok(vm.heap.new_array(flat))
}
