//! Replacing matches, of a pattern or of a plain string, by a template or by what a function gives.

use std::ops::Range;

use super::Pattern;
use super::cache::{compile, groups_object};
use super::matching::{Matches, Span, push_piece};
use crate::heap::{Heap, Str, Text, Value};
use crate::vm::{Result, Vm};

#[derive(Clone, Copy)]
pub(crate) enum Replacement {
    Template(Str),
    Function(Value),
}

impl Replacement {
    pub fn new(vm: &mut Vm, value: Value) -> Result<Self> {
        Ok(if vm.heap.is_callable(value) { Self::Function(value) } else { Self::Template(vm.to_string(value)?) })
    }

    /// `subject` with all that `find` gives replaced.
    pub fn apply(
        self,
        vm: &mut Vm,
        subject: Str,
        pattern: Option<Pattern>,
        find: impl FnOnce(&mut Vm) -> Result<Matches>,
    ) -> Result {
        match self {
            Self::Template(template) => {
                let matches = find(vm)?;
                if matches.spans.is_empty() {
                    Ok(subject.value())
                } else {
                    fill(vm, subject, pattern, &matches, template)
                }
            }
            Self::Function(function) => {
                let table = vm.once(|vm| find(vm).and_then(|matches| Table::store(vm, &matches)))?;
                if table.is_undefined() {
                    Ok(subject.value())
                } else {
                    Table::load(vm, table)?.fill(vm, subject, pattern, function)
                }
            }
        }
    }
}

/// A part of a template. Ranges are within the template.
pub(super) enum Piece {
    Literal(Range<usize>),
    Before,
    After,
    Group(usize),
    Named(Range<usize>),
}

/// Reads the `$` patterns of [GetSubstitution](https://tc39.es/ecma262/#sec-getsubstitution).
pub(super) fn parse_template(vm: &mut Vm, template: Str, groups: usize, mut has_names: bool) -> Result<Vec<Piece>> {
    let length = vm.heap.string_length(template);
    vm.charge(length as u64)?;
    let (mut pieces, mut copied, mut at) = (Vec::new(), 0, 0);
    loop {
        let text = vm.heap.text(template);
        let find = |from, wanted: u8| (from..length).find(|&at| text.get(at) == Some(wanted.into()));
        let Some(dollar) = find(at, b'$') else { break };
        let digit = |ahead| char::from_u32(text.get(dollar + ahead)?.into())?.to_digit(10).map(|digit| digit as usize);
        let two_digits = digit(1).zip(digit(2)).map(|(tens, ones)| 10 * tens + ones).filter(|&group| group < groups);
        let found = match text.get(dollar + 1).and_then(|unit| u8::try_from(unit).ok()) {
            Some(b'$') => Some((Piece::Literal(dollar..dollar + 1), dollar + 2)),
            Some(b'&') => Some((Piece::Group(0), dollar + 2)),
            Some(b'`') => Some((Piece::Before, dollar + 2)),
            Some(b'\'') => Some((Piece::After, dollar + 2)),
            Some(b'<') if has_names => {
                let close = find(dollar, b'>');
                has_names = close.is_some();
                close.map(|close| (Piece::Named(dollar + 2..close), close + 1))
            }
            _ => (two_digits.map(|group| (group, dollar + 3)).or(digit(1).map(|group| (group, dollar + 2))))
                .filter(|(group, _)| (1..groups).contains(group))
                .map(|(group, end)| (Piece::Group(group), end)),
        };
        at = dollar + 1;
        if let Some((piece, end)) = found {
            if copied < dollar {
                push_piece(vm, &mut pieces, Piece::Literal(copied..dollar))?;
            }
            push_piece(vm, &mut pieces, piece)?;
            (copied, at) = (end, end);
        }
    }
    pieces.extend((copied < length).then_some(Piece::Literal(copied..length)));
    Ok(pieces)
}

/// The pieces of a template, with each name turned into the groups that bear it.
fn resolve_template(vm: &mut Vm, template: Str, pattern: Option<Pattern>, groups: usize) -> Result<Vec<Piece>> {
    let compiled = pattern.map(|pattern| compile(vm, pattern)).transpose()?;
    let compiled = compiled.filter(|&index| !vm.work.caches.regexps.regex(index).names().is_empty());
    let pieces = parse_template(vm, template, groups, compiled.is_some())?;
    let Some(index) = compiled else { return Ok(pieces) };
    let mut resolved = Vec::new();
    for piece in pieces {
        let Piece::Named(range) = piece else {
            resolved.push(piece);
            continue;
        };
        let wanted = vm.heap.text(template).slice(range).to_lossy();
        let found = vm.work.caches.regexps.regex(index).names().iter().find(|name| name.name == wanted);
        resolved.extend(found.iter().flat_map(|name| &name.groups).map(|&group| Piece::Group(group as usize)));
        vm.reserve(size_of_val(resolved.as_slice()))?;
        vm.charge(4 * groups as u64)?;
    }
    Ok(resolved)
}

fn fill(vm: &mut Vm, subject: Str, pattern: Option<Pattern>, matches: &Matches, template: Str) -> Result {
    let pieces = resolve_template(vm, template, pattern, matches.groups)?;
    vm.charge(8 * (matches.iter().len() as u64).saturating_mul(pieces.len() as u64 + 1))?;
    assemble(vm, |heap, write| {
        let (subject, template, mut copied) = (heap.text(subject), heap.text(template), 0);
        for spans in matches.iter() {
            let whole = spans[0].range().unwrap_or_default();
            write(subject.slice(copied..whole.start));
            for piece in &pieces {
                write(match piece {
                    Piece::Literal(range) | Piece::Named(range) => template.slice(range.clone()),
                    Piece::Before => subject.slice(0..whole.start),
                    Piece::After => subject.slice(whole.end..subject.len()),
                    Piece::Group(group) => subject.slice(spans[*group].range().unwrap_or_default()),
                });
            }
            copied = whole.end;
        }
        write(subject.slice(copied..subject.len()));
    })
}

/// Joins what `parts` writes. It is asked twice, so that the size is known before anything is allocated.
fn assemble(vm: &mut Vm, parts: impl Fn(&Heap, &mut dyn FnMut(Text))) -> Result {
    let mut length = 0usize;
    parts(&vm.heap, &mut |text| length = length.saturating_add(text.len()));
    vm.reserve_text(length)?;
    let joined = vm.heap.build_string(|heap, out| {
        parts(heap, &mut |text| out.push(text));
        Ok(())
    });
    joined.map(Str::value)
}

/// `captures` starts with the whole match. `named` is the `groups` object, or undefined.
pub(super) fn call_replacer(
    vm: &mut Vm,
    function: Value,
    mut captures: Vec<Value>,
    start: usize,
    subject: Str,
    named: Value,
) -> Result<Str> {
    captures.extend([start.into(), subject.value()]);
    captures.extend((!named.is_undefined()).then_some(named));
    let result = vm.call(function, Value::UNDEFINED, &captures)?;
    vm.to_string(result)
}

/// Matches and their replacements in an array, where they outlast a pause in the function. The array holds the number
/// of groups, then a row for each match: its replacement, and the start and end of each group.
#[derive(Clone, Copy)]
struct Table {
    array: Value,
    groups: usize,
    rows: usize,
}

impl Table {
    /// Undefined if there is no match.
    fn store(vm: &mut Vm, matches: &Matches) -> Result {
        if matches.spans.is_empty() {
            return Ok(Value::UNDEFINED);
        }
        let length = 1 + matches.iter().len() + 2 * matches.spans.len();
        vm.reserve_items(length as u64)?;
        let mut values = Vec::with_capacity(length);
        values.push(matches.groups.into());
        for spans in matches.iter() {
            values.push(Value::UNDEFINED);
            let bounds =
                |span: &Span| span.range().map_or([Value::UNDEFINED; 2], |at| [at.start.into(), at.end.into()]);
            values.extend(spans.iter().flat_map(bounds));
        }
        Ok(vm.heap.new_array(values))
    }

    fn load(vm: &mut Vm, array: Value) -> Result<Self> {
        let table = vm.heap.items(array).and_then(|items| {
            let groups = items.first()?.as_u32().filter(|&groups| groups > 0)? as usize;
            Some(Self { array, groups, rows: (items.len() - 1) / (1 + 2 * groups) })
        });
        table.ok_or_else(|| vm.broken())
    }

    fn place(self, row: usize) -> usize {
        1 + row * (1 + 2 * self.groups)
    }

    fn value(self, heap: &Heap, row: usize, column: usize) -> Value {
        heap.items(self.array).and_then(|items| items.at(self.place(row) + column)).unwrap_or_default()
    }

    fn span(self, heap: &Heap, row: usize, group: usize) -> Span {
        let [start, end] = [1, 2].map(|column| self.value(heap, row, 2 * group + column).as_u32());
        start.zip(end).map(|(start, end)| start as usize..end as usize).into()
    }

    fn fill(self, vm: &mut Vm, subject: Str, pattern: Option<Pattern>, function: Value) -> Result {
        for_each_once(vm, 0..self.rows, &|vm, row| {
            let mut captures = Vec::with_capacity(self.groups + 3);
            captures
                .extend((0..self.groups).map(|group| self.span(&vm.heap, row, group).capture(&mut vm.heap, subject)));
            let named = pattern.map_or(Ok(Value::UNDEFINED), |pattern| groups_object(vm, pattern, &captures))?;
            let start = self.span(&vm.heap, row, 0).range().unwrap_or_default().start;
            let replacement = call_replacer(vm, function, captures, start, subject, named)?.value();
            vm.heap.set_index(self.array, self.place(row) as u32, replacement);
            Ok(Value::UNDEFINED)
        })?;
        assemble(vm, |heap, write| {
            let (subject, mut copied) = (heap.text(subject), 0);
            for row in 0..self.rows {
                let whole = self.span(heap, row, 0).range().unwrap_or_default();
                write(subject.slice(copied..whole.start));
                write(self.value(heap, row, 0).as_string().map_or(Text::Narrow(&[]), |text| heap.text(text)));
                copied = whole.end;
            }
            write(subject.slice(copied..subject.len()));
        })
    }
}

/// Does `step` once for each index. Nesting the steps keeps the log, and so the cost of a pause, logarithmic.
fn for_each_once(vm: &mut Vm, indexes: Range<usize>, step: &dyn Fn(&mut Vm, usize) -> Result) -> Result {
    let stride = indexes.len().div_ceil(32).max(1).next_power_of_two();
    for start in indexes.clone().step_by(stride) {
        let part = start..indexes.end.min(start + stride);
        vm.once(|vm| if part.len() == 1 { step(vm, start) } else { for_each_once(vm, part, step) })?;
    }
    Ok(Value::UNDEFINED)
}
