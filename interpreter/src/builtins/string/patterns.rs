//! The methods that take a string or a regular expression. They hand the latter its own method.

use planscript_regex::Flags;

use super::find::find;
use super::receiver;
use crate::builtins::regexp::{Matches, Replacement, create, is_regexp, push_piece, read_flags, split_limit};
use crate::heap::{Key, Value, symbol};
use crate::vm::{Args, Result, Vm};

pub(super) fn match_first(vm: &mut Vm, args: &Args) -> Result {
    through_regexp(vm, args, "match", symbol::MATCH, Flags::default())
}

pub(super) fn match_all(vm: &mut Vm, args: &Args) -> Result {
    require_global(vm, args, "matchAll")?;
    through_regexp(vm, args, "matchAll", symbol::MATCH_ALL, Flags::GLOBAL)
}

pub(super) fn search(vm: &mut Vm, args: &Args) -> Result {
    through_regexp(vm, args, "search", symbol::SEARCH, Flags::default())
}

/// Anything without the method is compiled as a pattern with `flags`.
fn through_regexp(vm: &mut Vm, args: &Args, method: &str, key: Key, flags: Flags) -> Result {
    let this = receiver(vm, args, method)?;
    if let Some(result) = delegate(vm, args.get(0), key, &[this])? {
        return Ok(result);
    }
    let string = vm.to_string(this)?;
    let regexp = create(vm, args.get(0), flags)?;
    vm.call_method(regexp, key, &[string.value()])
}

/// What the pattern's own method gives, if it has one.
#[inline]
fn delegate(vm: &mut Vm, pattern: Value, key: Key, values: &[Value]) -> Result<Option<Value>> {
    if !pattern.is_object() {
        return Ok(None);
    }
    vm.get_method(pattern, key)?.map(|method| vm.call(method, pattern, values)).transpose()
}

fn require_global(vm: &mut Vm, args: &Args, method: &str) -> Result<()> {
    receiver(vm, args, method)?;
    if is_regexp(vm, args.get(0))? && !read_flags(vm, args.get(0))?.contains(Flags::GLOBAL) {
        return Err(vm.type_error(format!("String.prototype.{method} called with a non-global RegExp argument")));
    }
    Ok(())
}

pub(super) fn replace(vm: &mut Vm, args: &Args, method: &str, all: bool) -> Result {
    if all {
        require_global(vm, args, method)?;
    }
    let this = receiver(vm, args, method)?;
    if let Some(result) = delegate(vm, args.get(0), symbol::REPLACE, &[this, args.get(1)])? {
        return Ok(result);
    }
    let (string, needle) = (vm.to_string(this)?, vm.to_string(args.get(0))?);
    let length = vm.heap.string_length(needle);
    Replacement::new(vm, args.get(1))?.apply(vm, string, None, |vm| {
        let (mut matches, mut from) = (Matches::new(1), 0);
        while let Some(at) = find(&mut vm.heap, string, needle, from) {
            push_piece(vm, &mut matches.spans, Some(at..at + length).into())?;
            from = at + length.max(1);
            if !all {
                break;
            }
        }
        Ok(matches)
    })
}

pub(super) fn split(vm: &mut Vm, args: &Args) -> Result {
    let this = receiver(vm, args, "split")?;
    if let Some(result) = delegate(vm, args.get(0), symbol::SPLIT, &[this, args.get(1)])? {
        return Ok(result);
    }
    let (string, limit, separator) = (vm.to_string(this)?, split_limit(vm, args.get(1))?, vm.to_string(args.get(0))?);
    let (length, gap) = (vm.heap.string_length(string), vm.heap.string_length(separator));
    let mut pieces = Vec::with_capacity(8);
    if gap == 0 {
        vm.reserve_items(length.min(limit) as u64)?;
        for at in 0..length.min(limit) {
            let unit = vm.heap.text(string).get(at).unwrap_or_default();
            let piece = vm.heap.unit_string(unit);
            push_piece(vm, &mut pieces, piece.value())?;
        }
    }
    let mut from = (gap > 0).then_some(0);
    while let Some(start) = from.filter(|_| pieces.len() < limit) {
        let end = if args.get(0).is_undefined() { None } else { find(&mut vm.heap, string, separator, start) };
        let piece = vm.heap.substring(string, start..end.unwrap_or(length));
        push_piece(vm, &mut pieces, piece.value())?;
        from = end.map(|end| end + gap);
    }
    Ok(vm.heap.new_array(pieces))
}
