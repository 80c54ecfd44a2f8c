//! The methods that match, step by step as the standard has them, for subclasses and objects that were changed.

use planscript_regex::Flags;

use super::matching::{self, after_character, last_index, push_piece};
use super::replace::{Piece, parse_template};
use super::{Pattern, Replacement, flags_in, get, get_string, read_flags, split_limit};
use crate::heap::{Key, Str, Value, name, proto};
use crate::vm::{Result, Vm};

/// Calls the object's own `exec`, if it has one. Gives an object or null.
pub(super) fn exec(vm: &mut Vm, regexp: Value, subject: Str) -> Result {
    if Pattern::pristine(vm, regexp)?.is_none() {
        let method = get(vm, regexp, "exec")?;
        if vm.heap.is_callable(method) {
            let found = vm.call(method, regexp, &[subject.value()])?;
            let valid = found.is_object() || found == Value::NULL;
            return if valid { Ok(found) } else { Err(vm.wrong(found, "is not an object or null, as exec must give")) };
        }
    }
    let pattern = Pattern::of(&vm.heap, regexp).ok_or_else(|| vm.incompatible("RegExp.prototype.exec", regexp))?;
    vm.once(|vm| matching::exec(vm, regexp, pattern, subject))
}

fn matched_text(vm: &mut Vm, found: Value) -> Result<Str> {
    let text = vm.get(found, Key::index(0))?;
    vm.to_string(text)
}

/// Gives the text of a match, and moves `lastIndex` on if that is empty.
pub(super) fn step_past(vm: &mut Vm, regexp: Value, subject: Str, found: Value, flags: Flags) -> Result<Str> {
    let text = matched_text(vm, found)?;
    if vm.heap.string_length(text) == 0 {
        let index = last_index(vm, regexp)?;
        let next = after_character(vm.heap.text(subject), index, flags);
        vm.set(regexp, name::LAST_INDEX, next.into())?;
    }
    Ok(text)
}

/// Every result of `exec` from the start, with its text.
fn exec_all(vm: &mut Vm, regexp: Value, subject: Str, flags: Flags) -> Result<Vec<(Value, Str)>> {
    vm.set(regexp, name::LAST_INDEX, 0.into())?;
    let mut all = Vec::new();
    loop {
        let found = exec(vm, regexp, subject)?;
        if found == Value::NULL {
            return Ok(all);
        }
        let text = step_past(vm, regexp, subject, found, flags)?;
        push_piece(vm, &mut all, (found, text))?;
    }
}

/// A new expression like this one, made by its species, and the flags that it was asked to have.
pub(super) fn copy(vm: &mut Vm, regexp: Value, sticky: bool) -> Result<(Value, Flags)> {
    let species = vm.species(regexp, proto::REGEXP)?;
    let mut letters = get_string(vm, regexp, "flags")?;
    let flags = flags_in(vm, letters)?;
    if sticky && !flags.contains(Flags::STICKY) {
        let y = vm.heap.unit_string(b'y'.into());
        letters = join(vm, letters, y)?;
    }
    Ok((vm.construct(species, &[regexp, letters.value()], species)?, flags))
}

fn join(vm: &mut Vm, left: Str, right: Str) -> Result<Str> {
    vm.charge(8)?;
    vm.heap.concat(left, right).ok_or_else(|| vm.out_of_memory())
}

pub(super) fn search(vm: &mut Vm, regexp: Value, subject: Str) -> Result {
    let swap_last_index = |vm: &mut Vm, wanted: Value| {
        let current = vm.get(regexp, name::LAST_INDEX)?;
        if !vm.heap.same_value(current, wanted) {
            vm.set(regexp, name::LAST_INDEX, wanted)?;
        }
        Ok(current)
    };
    let before = swap_last_index(vm, 0.into())?;
    let found = exec(vm, regexp, subject)?;
    swap_last_index(vm, before)?;
    if found == Value::NULL { Ok((-1).into()) } else { vm.get(found, name::INDEX) }
}

pub(super) fn match_first(vm: &mut Vm, regexp: Value, subject: Str) -> Result {
    let flags = read_flags(vm, regexp)?;
    if !flags.contains(Flags::GLOBAL) {
        return exec(vm, regexp, subject);
    }
    let texts: Vec<_> = exec_all(vm, regexp, subject, flags)?.into_iter().map(|(_, text)| text.value()).collect();
    Ok(if texts.is_empty() { Value::NULL } else { vm.heap.new_array(texts) })
}

pub(super) fn split(vm: &mut Vm, regexp: Value, subject: Str, limit: Value) -> Result {
    let (splitter, flags) = copy(vm, regexp, true)?;
    let (limit, length) = (split_limit(vm, limit)?, vm.heap.string_length(subject));
    let (mut pieces, mut start, mut at) = (Vec::new(), 0, 0);
    while at < length && pieces.len() < limit {
        vm.set(splitter, name::LAST_INDEX, at.into())?;
        let found = exec(vm, splitter, subject)?;
        let end = if found == Value::NULL { start } else { last_index(vm, splitter)?.min(length) };
        if end == start {
            at = after_character(vm.heap.text(subject), at, flags);
            continue;
        }
        let piece = vm.heap.substring(subject, start..at);
        push_piece(vm, &mut pieces, piece.value())?;
        let groups = if pieces.len() < limit { vm.length_of(found)? } else { 0 };
        for group in (1..groups).take(limit - pieces.len()) {
            let capture = vm.get_index(found, group)?;
            push_piece(vm, &mut pieces, capture)?;
        }
        (start, at) = (end, end);
    }
    if pieces.len() < limit && (length > 0 || exec(vm, splitter, subject)? == Value::NULL) {
        pieces.push(vm.heap.substring(subject, start..length).value());
    }
    Ok(vm.heap.new_array(pieces))
}

pub(super) fn replace(vm: &mut Vm, regexp: Value, subject: Str, replacement: Replacement) -> Result {
    let flags = read_flags(vm, regexp)?;
    let results = if flags.contains(Flags::GLOBAL) {
        exec_all(vm, regexp, subject, flags)?.into_iter().map(|(found, _)| found).collect()
    } else {
        Vec::from_iter(Some(exec(vm, regexp, subject)?).filter(|&found| found != Value::NULL))
    };
    let (mut out, mut copied, length) = (name::EMPTY.as_str(), 0, vm.heap.string_length(subject));
    for found in results {
        let (groups, text) = (vm.length_of(found)?, matched_text(vm, found)?);
        let start = vm.get(found, name::INDEX)?;
        let start = (vm.to_integer(start)? as usize).min(length);
        let mut values = vec![text.value()];
        for group in 1..groups {
            let capture = vm.get_index(found, group)?;
            let capture = if capture.is_undefined() { capture } else { vm.to_string(capture)?.value() };
            push_piece(vm, &mut values, capture)?;
        }
        let (named, end) = (vm.get(found, name::GROUPS)?, start + vm.heap.string_length(text));
        let new = match replacement {
            Replacement::Function(function) => {
                super::replace::call_replacer(vm, function, values, start, subject, named)?
            }
            Replacement::Template(template) => expand(vm, template, subject, start..end, &values, named)?,
        };
        if start >= copied {
            let between = vm.heap.substring(subject, copied..start);
            out = join(vm, out, between)?;
            (out, copied) = (join(vm, out, new)?, end);
        }
    }
    let rest = vm.heap.substring(subject, copied..length);
    join(vm, out, rest).map(Str::value)
}

fn expand(
    vm: &mut Vm,
    template: Str,
    subject: Str,
    matched: std::ops::Range<usize>,
    captures: &[Value],
    named: Value,
) -> Result<Str> {
    if !named.is_undefined() {
        vm.to_object(named)?;
    }
    let mut out = name::EMPTY.as_str();
    for piece in parse_template(vm, template, captures.len(), !named.is_undefined())? {
        let value = match piece {
            Piece::Literal(range) => vm.heap.substring(template, range).value(),
            Piece::Before => vm.heap.substring(subject, 0..matched.start).value(),
            Piece::After => vm.heap.substring(subject, matched.end..vm.heap.string_length(subject)).value(),
            Piece::Group(group) => captures[group],
            Piece::Named(range) => {
                let name = vm.heap.substring(template, range);
                let key = vm.heap.string_key(name);
                vm.get(named, key)?
            }
        };
        let text = super::string_or_empty(vm, value)?;
        out = join(vm, out, text)?;
    }
    Ok(out)
}
