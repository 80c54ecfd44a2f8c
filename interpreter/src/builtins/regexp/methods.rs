//! The methods that match, as they act on a pristine object.

use planscript_regex::Flags;

use super::matching::{self, Matches, Search, last_index, next_match, push_piece};
use super::{Pattern, Replacement, generic, this_object};
use crate::heap::{Class, Kind, Str, Value, name, proto};
use crate::vm::{Args, Result, Vm, to_int32};

/// `this`, and the first argument as a string.
#[inline]
fn operands(vm: &mut Vm, args: &Args, method: &str) -> Result<(Value, Str)> {
    Ok((this_object(vm, args, method)?, vm.to_string(args.get(0))?))
}

pub(super) fn exec(vm: &mut Vm, args: &Args) -> Result {
    let pattern =
        Pattern::of(&vm.heap, args.this).ok_or_else(|| vm.incompatible("RegExp.prototype.exec", args.this))?;
    let subject = vm.to_string(args.get(0))?;
    matching::exec(vm, args.this, pattern, subject)
}

pub(super) fn test(vm: &mut Vm, args: &Args) -> Result {
    let (regexp, subject) = operands(vm, args, "RegExp.prototype.test")?;
    Ok(Value::from(match Pattern::pristine(vm, regexp)? {
        Some(pattern) => next_match(vm, regexp, pattern, subject, false)?.first().is_some(),
        None => generic::exec(vm, regexp, subject)? != Value::NULL,
    }))
}

pub(super) fn search(vm: &mut Vm, args: &Args) -> Result {
    let (regexp, subject) = operands(vm, args, "RegExp.prototype[Symbol.search]")?;
    let Some(pattern) = Pattern::pristine(vm, regexp)? else { return generic::search(vm, regexp, subject) };
    Ok(Search::FIRST.run(vm, pattern, subject)?.first().map_or((-1).into(), |range| range.start.into()))
}

pub(super) fn match_first(vm: &mut Vm, args: &Args) -> Result {
    let (regexp, subject) = operands(vm, args, "RegExp.prototype[Symbol.match]")?;
    let Some(pattern) = Pattern::pristine(vm, regexp)? else { return generic::match_first(vm, regexp, subject) };
    if !pattern.flags.contains(Flags::GLOBAL) {
        return matching::exec(vm, regexp, pattern, subject);
    }
    let mut found = Vec::new();
    for span in all_matches(vm, regexp, pattern, subject, false)?.spans {
        let text = span.capture(&mut vm.heap, subject);
        push_piece(vm, &mut found, text)?;
    }
    Ok(if found.is_empty() { Value::NULL } else { vm.heap.new_array(found) })
}

fn all_matches(vm: &mut Vm, regexp: Value, pattern: Pattern, subject: Str, with_groups: bool) -> Result<Matches> {
    vm.set(regexp, name::LAST_INDEX, 0.into())?;
    Search { most: usize::MAX, with_groups, ..Search::FIRST }.run(vm, pattern, subject)
}

pub(super) fn replace(vm: &mut Vm, args: &Args) -> Result {
    let (regexp, subject) = operands(vm, args, "RegExp.prototype[Symbol.replace]")?;
    let replacement = Replacement::new(vm, args.get(1))?;
    let Some(pattern) = Pattern::pristine(vm, regexp)? else {
        return generic::replace(vm, regexp, subject, replacement);
    };
    let find = if pattern.flags.contains(Flags::GLOBAL) { all_matches } else { next_match };
    replacement.apply(vm, subject, Some(pattern), |vm| find(vm, regexp, pattern, subject, true))
}

pub(crate) fn split_limit(vm: &mut Vm, limit: Value) -> Result<usize> {
    Ok(if limit.is_undefined() { u32::MAX } else { to_int32(vm.to_number(limit)?) as u32 } as usize)
}

pub(super) fn split(vm: &mut Vm, args: &Args) -> Result {
    let (regexp, subject) = operands(vm, args, "RegExp.prototype[Symbol.split]")?;
    let Some(pattern) = Pattern::pristine(vm, regexp)? else { return generic::split(vm, regexp, subject, args.get(1)) };
    let (limit, length) = (split_limit(vm, args.get(1))?, vm.heap.string_length(subject));
    // Every other match at least divides the text: an empty one at the start of a piece does not.
    let search = Search { start: 0, most: limit.saturating_mul(2), with_groups: true, may_stick: false };
    let matches = search.run(vm, pattern, subject)?;
    let (mut pieces, mut start) = (Vec::with_capacity(8), 0);
    for spans in matches.iter() {
        let Some(gap) = spans[0].range().filter(|gap| gap.end != start && gap.start < length) else { continue };
        for span in [Some(start..gap.start).into()].iter().chain(&spans[1..]) {
            let piece = span.capture(&mut vm.heap, subject);
            push_piece(vm, &mut pieces, piece)?;
        }
        start = gap.end;
    }
    if length > 0 || matches.first().is_none() {
        pieces.push(vm.heap.substring(subject, start..length).value());
    }
    pieces.truncate(limit);
    Ok(vm.heap.new_array(pieces))
}

/// The iterator's record holds a copy of the expression (undefined once it is done), the subject, and the flags.
pub(super) fn match_all(vm: &mut Vm, args: &Args) -> Result {
    let (regexp, subject) = operands(vm, args, "RegExp.prototype[Symbol.matchAll]")?;
    let (copy, flags) = match Pattern::pristine(vm, regexp)? {
        Some(pattern) => (vm.once(|vm| Ok(pattern.instantiate(&mut vm.heap, proto::REGEXP.value())))?, pattern.flags),
        None => generic::copy(vm, regexp, false)?,
    };
    let start = last_index(vm, regexp)?;
    vm.set(copy, name::LAST_INDEX, start.into())?;
    let record = Kind::Record(Class::RegExpIterator, Box::new([copy, subject.value(), u32::from(flags.bits()).into()]));
    Ok(vm.heap.create(proto::REGEXP_ITERATOR, record).value())
}

pub(super) fn next(vm: &mut Vm, args: &Args) -> Result {
    let Some(&[regexp, subject, flags]) = vm.heap.record(args.this, Class::RegExpIterator) else {
        return Err(vm.incompatible("RegExp String Iterator.prototype.next", args.this));
    };
    let (Some(subject), Some(flags)) = (subject.as_string(), flags.as_u32()) else { return Err(vm.broken()) };
    let (regexp, flags) = (vm.once(|_| Ok(regexp))?, Flags::from_bits(flags as u8));
    let found = if regexp.is_undefined() { Value::NULL } else { generic::exec(vm, regexp, subject)? };
    if found != Value::NULL && flags.contains(Flags::GLOBAL) {
        generic::step_past(vm, regexp, subject, found, flags)?;
    } else if let Some([regexp, ..]) = vm.heap.record_mut(args.this, Class::RegExpIterator) {
        *regexp = Value::UNDEFINED;
    }
    let done = found == Value::NULL;
    Ok(vm.heap.iterator_result(if done { Value::UNDEFINED } else { found }, done))
}
