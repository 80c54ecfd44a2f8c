//! Running the matcher on the machine's fuel, and making values of what it finds.

use std::ops::Range;
use std::slice::ChunksExact;
use std::sync::atomic::Ordering;

use planscript_regex::{Budget, Flags, Stop};

use super::Pattern;
use super::cache::{compile, groups_object};
use crate::heap::{Attrs, Heap, Kind, ShapeId, Str, Text, Value, name};
use crate::vm::{Result, Vm};

const FUEL_A_STEP: u64 = 2;
/// What starting the matcher takes, counted as steps.
const STEPS_A_SEARCH: u64 = 10;
/// A search that needs more than this starts again where it holds up no other run.
const QUICK_STEPS: u64 = 8_000_000;

/// Where a group lies, in eight bytes.
#[derive(Clone, Copy)]
pub(crate) struct Span(u32, u32);

impl Span {
    #[inline]
    pub(super) fn range(self) -> Option<Range<usize>> {
        (self.0 <= self.1).then_some(self.0 as usize..self.1 as usize)
    }

    /// Its text, or undefined for a group that took no part.
    #[inline]
    pub(super) fn capture(self, heap: &mut Heap, subject: Str) -> Value {
        self.range().map_or(Value::UNDEFINED, |range| heap.substring(subject, range).value())
    }
}

impl From<Option<Range<usize>>> for Span {
    #[inline]
    fn from(range: Option<Range<usize>>) -> Self {
        range.map_or(Self(1, 0), |range| Self(range.start as u32, range.end as u32))
    }
}

/// Matches in order, each as the same number of spans, of which the first is the whole.
pub(crate) struct Matches {
    pub spans: Vec<Span>,
    pub groups: usize,
}

impl Matches {
    pub fn new(groups: usize) -> Self {
        Self { spans: Vec::new(), groups }
    }

    pub(super) fn iter(&self) -> ChunksExact<'_, Span> {
        self.spans.chunks_exact(self.groups)
    }

    pub(super) fn first(&self) -> Option<Range<usize>> {
        self.spans.first()?.range()
    }
}

/// Adds to a list whose length the input decides.
#[inline]
pub(crate) fn push_piece<T>(vm: &mut Vm, list: &mut Vec<T>, piece: T) -> Result<()> {
    if list.len() == list.capacity() {
        vm.reserve(2 * size_of_val(list.as_slice()))?;
    }
    list.push(piece);
    vm.charge(4)
}

#[derive(Clone, Copy)]
pub(super) struct Search {
    pub start: usize,
    /// How many matches are wanted.
    pub most: usize,
    pub with_groups: bool,
    /// Whether the flag `y` counts.
    pub may_stick: bool,
}

impl Search {
    pub const FIRST: Self = Self { start: 0, most: 1, with_groups: false, may_stick: true };

    /// It may be suspended, so nothing that a second run must not repeat may come before it.
    pub fn run(self, vm: &mut Vm, pattern: Pattern, subject: Str) -> Result<Matches> {
        let mut found = self.within(vm, pattern, subject, QUICK_STEPS)?;
        if matches!(found, Err(Stop::Steps)) {
            vm.be_patient()?;
            found = self.within(vm, pattern, subject, u64::MAX)?;
        }
        found.map_err(|stop| match (stop, vm.check_limits()) {
            (_, Err(abrupt)) => abrupt,
            (stop, _) => vm.limit(format!("The script stopped because {stop}")),
        })
    }

    fn within(
        self,
        vm: &mut Vm,
        pattern: Pattern,
        subject: Str,
        steps: u64,
    ) -> Result<std::result::Result<Matches, Stop>> {
        let index = compile(vm, pattern)?;
        let steps = steps.min(vm.fuel_left() / FUEL_A_STEP + 1);
        let interrupt = vm.work.interrupt.as_deref();
        let budget = &mut Budget { steps, interrupted: &|| interrupt.is_some_and(|flag| flag.load(Ordering::Relaxed)) };
        let (regex, scratch) = vm.work.caches.regexps.with_scratch(index);
        let (text, most_spans) = (vm.heap.text(subject), vm.heap.limit / size_of::<Span>());
        let mut matches = Matches::new(if self.with_groups { regex.group_count() } else { 1 });
        let mut search = || {
            let mut start = self.start;
            for _ in 0..self.most {
                budget.steps = budget.steps.saturating_sub(STEPS_A_SEARCH);
                let found = match (text, self.may_stick) {
                    (Text::Narrow(units), true) => regex.find(units, start, scratch, budget),
                    (Text::Narrow(units), false) => regex.scan(units, start, scratch, budget),
                    (Text::Wide(units), true) => regex.find(units, start, scratch, budget),
                    (Text::Wide(units), false) => regex.scan(units, start, scratch, budget),
                };
                let Some(found) = found? else { break };
                if matches.spans.len() > most_spans {
                    break;
                }
                matches.spans.extend(found.groups().take(matches.groups).map(Span::from));
                let range = found.range();
                start = if range.is_empty() { after_character(text, range.end, pattern.flags) } else { range.end };
            }
            Ok(())
        };
        let outcome = search();
        vm.heap.spend((steps - budget.steps) * FUEL_A_STEP);
        // This fails if the search was cut short for the number of its matches.
        vm.reserve(size_of_val(matches.spans.as_slice()))?;
        Ok(outcome.map(|()| matches))
    }
}

/// Where to go on after an empty match at `index`.
pub(super) fn after_character(text: Text, index: usize, flags: Flags) -> usize {
    index + text.code_point(index).filter(|_| flags.has_code_points()).map_or(1, |(_, units)| units)
}

/// The next match as `exec` finds it, reading and writing `lastIndex`.
pub(super) fn next_match(
    vm: &mut Vm,
    regexp: Value,
    pattern: Pattern,
    subject: Str,
    with_groups: bool,
) -> Result<Matches> {
    let last_index = last_index(vm, regexp)?;
    let stateful = pattern.flags.contains(Flags::GLOBAL) || pattern.flags.contains(Flags::STICKY);
    let start = if stateful { last_index } else { 0 };
    let matches = Search { start, with_groups, ..Search::FIRST }.run(vm, pattern, subject)?;
    if stateful {
        vm.set(regexp, name::LAST_INDEX, matches.first().map_or(0, |range| range.end).into())?;
    }
    Ok(matches)
}

#[inline]
pub(super) fn last_index(vm: &mut Vm, regexp: Value) -> Result<usize> {
    let value = vm.get(regexp, name::LAST_INDEX)?;
    Ok(vm.to_length(value)? as usize)
}

/// What the built-in `exec` gives: an array, or null.
pub(super) fn exec(vm: &mut Vm, regexp: Value, pattern: Pattern, subject: Str) -> Result {
    let matches = next_match(vm, regexp, pattern, subject, true)?;
    let Some(whole) = matches.first() else { return Ok(Value::NULL) };
    let captures: Vec<_> = matches.spans.iter().map(|span| span.capture(&mut vm.heap, subject)).collect();
    let slots = vec![whole.start.into(), subject.value(), groups_object(vm, pattern, &captures)?];
    let keys = [name::INDEX, name::INPUT, name::GROUPS];
    let shape = keys.into_iter().fold(ShapeId::ARRAY, |shape, key| vm.heap.extend_shape(shape, key, Attrs::ALL));
    let result = vm.heap.add_object(shape, slots, Kind::Array(captures.into()));
    if pattern.flags.contains(Flags::HAS_INDICES) {
        let (key, indices) = (vm.heap.key("indices"), indices(vm, pattern, &matches.spans)?);
        vm.heap.init(result, key, indices);
    }
    Ok(result.value())
}

fn indices(vm: &mut Vm, pattern: Pattern, spans: &[Span]) -> Result {
    let pair = |span: &Span| span.range().map(|range| vm.heap.new_array(vec![range.start.into(), range.end.into()]));
    let pairs: Vec<_> = spans.iter().map(pair).map(Option::unwrap_or_default).collect();
    let groups = groups_object(vm, pattern, &pairs)?;
    let shape = vm.heap.extend_shape(ShapeId::ARRAY, name::GROUPS, Attrs::ALL);
    Ok(vm.heap.add_object(shape, vec![groups], Kind::Array(pairs.into())).value())
}
