//! `sort` and `toSorted`: a stable merge sort whose state is plain data, so that a comparator can pause.
//!
//! Like V8, it always asks about a later element and an earlier one in that order, which decides what a comparator
//! that never says "equal" gives. Below 64 elements it makes exactly V8's comparisons.

use serde::{Deserialize, Serialize};

use crate::heap::{Marker, Trace, Value, proto};
use crate::realm::Builder;
use crate::vm::{Abrupt, Args, Frame, Result, Vm};

pub(super) fn install(realm: &mut Builder) {
    realm.on(proto::ARRAY).method("sort", 1, sort).method("toSorted", 1, to_sorted);
}

fn sort(vm: &mut Vm, args: &Args) -> Result {
    let (array, length, sorted) = sorted(vm, args, true)?;
    if vm.check(|vm| Ok(vm.heap.items(array).is_some_and(|items| items.len() as u64 == length)))? {
        if let Some((items, holes)) =
            vm.heap.items_mut(array).and_then(|items| items.split_at_mut_checked(sorted.len()))
        {
            items.copy_from_slice(&sorted);
            holes.fill(Value::EMPTY);
        }
        return Ok(array);
    }
    sorted.iter().zip(0..).try_for_each(|(&item, index)| vm.set_index(array, index, item))?;
    let object = vm.to_object(array)?;
    for index in sorted.len() as u64..length {
        let key = vm.heap.position_key(index);
        vm.delete(object, key)?;
    }
    Ok(array)
}

fn to_sorted(vm: &mut Vm, args: &Args) -> Result {
    let (_, _, sorted) = sorted(vm, args, false)?;
    Ok(vm.heap.new_array(sorted))
}

/// The receiver as an object, its length, and its elements in order.
fn sorted(vm: &mut Vm, args: &Args, skips_holes: bool) -> Result<(Value, u64, Vec<Value>)> {
    let comparator = args.get(0);
    if !comparator.is_undefined() && !vm.heap.is_callable(comparator) {
        return Err(vm.type_error("The comparison function must be either a function or undefined"));
    }
    let array = vm.to_object(args.this)?.value();
    let length = vm.length_of(array)?;
    if !skips_holes && length > u32::MAX.into() {
        return Err(vm.range_error("Invalid array length"));
    }
    let mut items = Vec::new();
    // Once the elements are in the sorting's own state, a second run needs only their number.
    let count = vm.once(|vm| {
        if vm.is_dense(array)? {
            let dense = vm.heap.items(array).into_iter().flat_map(|items| items.iter());
            items.extend(dense.filter(|&&item| !skips_holes || item != Value::EMPTY).map(|item| item.or_undefined()));
        } else {
            for index in 0..length {
                if !skips_holes || vm.has_index(array, index)? {
                    items.push(vm.get_index(array, index)?);
                }
            }
        }
        let count = items.len();
        items.retain(|item| !item.is_undefined());
        vm.reserve_items(2 * items.len() as u64).map(|()| count.into())
    })?;
    let mut sorted = if comparator.is_undefined() {
        let items = vm.once_list(|_| Ok(items))?;
        sort_as_text(vm, items)?
    } else {
        let sorted = vm.hook(|vm| Sorting::new(items, comparator).run(vm))?;
        vm.heap.items(sorted).ok_or(Abrupt::UNKNOWN)?.to_vec()
    };
    sorted.resize(count.as_u32().unwrap_or_default() as usize, Value::UNDEFINED);
    Ok((array, length, sorted))
}

fn sort_as_text(vm: &mut Vm, items: Vec<Value>) -> Result<Vec<Value>> {
    if items.len() < 2 {
        return Ok(items);
    }
    let keys = items.iter().map(|&item| vm.to_string(item)).collect::<Result<Vec<_>>>()?;
    let size: usize = keys.iter().map(|&key| 16 + vm.heap.string_length(key) / 16).sum();
    vm.charge(size as u64 * u64::from(keys.len().ilog2()))?;
    let mut pairs: Vec<_> = keys.iter().map(|&key| vm.heap.text(key)).zip(items).collect();
    pairs.sort_by_key(|&(text, _)| text);
    Ok(pairs.into_iter().map(|(_, item)| item).collect())
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Sorting {
    comparator: Value,
    items: Vec<Value>,
    /// Where the sorted runs that have been made start and end.
    bounds: Vec<usize>,
    /// The runs that this pass has merged.
    merged: Vec<Value>,
    stage: Stage,
}

/// The comparison that is to be made.
#[derive(Clone, Copy, Serialize, Deserialize)]
// With a narrow tag, each step would stall on reading back a half-written word.
#[repr(usize)]
enum Stage {
    /// Does the element at `end` go on with the run before it?
    Counting {
        end: usize,
        descending: bool,
    },
    /// Where in `low..high` does the element at `end` belong?
    Inserting {
        end: usize,
        low: usize,
        high: usize,
    },
    /// Which of two runs gives the next element? The first starts at the bound `run`.
    Merging {
        run: usize,
        left: usize,
        right: usize,
    },
    Done,
}

impl Trace for Sorting {
    fn trace(&self, marker: &mut Marker) {
        marker.count(2 * size_of_val(self.items.as_slice()));
        self.comparator.trace(marker);
        self.items.trace(marker);
    }
}

impl Sorting {
    fn new(items: Vec<Value>, comparator: Value) -> Box<Self> {
        let stage = if items.len() < 2 { Stage::Done } else { Stage::Counting { end: 1, descending: false } };
        Box::new(Self { comparator, items, bounds: vec![0], merged: Vec::new(), stage })
    }

    pub fn resume(mut self: Box<Self>, vm: &mut Vm, order: Value) -> Result {
        match self.take_order(vm, order) {
            Ok(()) => self.run(vm),
            Err(abrupt) => Err(self.stop(vm, abrupt)),
        }
    }

    fn stop(self: Box<Self>, vm: &mut Vm, abrupt: Abrupt) -> Abrupt {
        if abrupt == Abrupt::SUSPEND { vm.leave(Frame::Sort(self)) } else { abrupt }
    }

    fn run(mut self: Box<Self>, vm: &mut Vm) -> Result {
        let mut comparator = vm.callback(self.comparator)?;
        loop {
            let (later, earlier) = match self.stage {
                Stage::Counting { end, .. } => (end, end.wrapping_sub(1)),
                Stage::Inserting { end, low, high } => (end, low.midpoint(high)),
                Stage::Merging { left, right, .. } => (right, left),
                Stage::Done => return Ok(vm.heap.new_array(self.items)),
            };
            let (Some(&later), Some(&earlier)) = (self.items.get(later), self.items.get(earlier)) else {
                return Err(vm.broken());
            };
            let order = comparator.call(vm, Value::UNDEFINED, &[later, earlier]);
            if let Err(abrupt) = order.and_then(|order| self.take_order(vm, order)) {
                return Err(self.stop(vm, abrupt));
            }
        }
    }

    #[inline(always)]
    fn take_order(&mut self, vm: &mut Vm, order: Value) -> Result<()> {
        let order = match order.as_number() {
            Some(order) => order,
            None => {
                let number = vm.invoke(proto::constructor_of(proto::NUMBER).value(), Value::UNDEFINED, &[order])?;
                number.as_number().ok_or(Abrupt::UNKNOWN)?
            }
        };
        self.stage = self.advance(order < 0.0);
        Ok(())
    }

    /// `before` says that the later element goes before the earlier one.
    #[inline(always)]
    fn advance(&mut self, before: bool) -> Stage {
        match self.stage {
            Stage::Merging { run, left, right } => {
                self.merged.push(self.items[if before { right } else { left }]);
                let (left, right) = (left + usize::from(!before), right + usize::from(before));
                if left < self.bounds[run + 1] && right < self.bounds[run + 2] {
                    return Stage::Merging { run, left, right };
                }
                self.merged.extend_from_slice(&self.items[left..self.bounds[run + 1]]);
                self.merged.extend_from_slice(&self.items[right..self.bounds[run + 2]]);
                self.merge_from(run + 2)
            }
            Stage::Inserting { end, low, high } => {
                let middle = low.midpoint(high);
                let (low, high) = if before { (low, middle) } else { (middle + 1, high) };
                if low < high {
                    return Stage::Inserting { end, low, high };
                }
                let item = self.items[end];
                self.items.copy_within(low..end, low + 1);
                self.items[low] = item;
                self.extend_run(end + 1)
            }
            Stage::Counting { end, descending } => {
                let start = self.run_start();
                let descending = if end == start + 1 { before } else { descending };
                let end = end + usize::from(before == descending);
                if before == descending && end < self.items.len() {
                    return Stage::Counting { end, descending };
                }
                if descending {
                    self.items[start..end].reverse();
                }
                self.extend_run(end)
            }
            Stage::Done => Stage::Done,
        }
    }

    fn run_start(&self) -> usize {
        self.bounds.last().copied().unwrap_or_default()
    }

    /// The current run is sorted up to `end`.
    fn extend_run(&mut self, end: usize) -> Stage {
        let (start, length) = (self.run_start(), self.items.len());
        // Runs of this length make the merges even.
        let shortest = length.div_ceil(1 << (length / 32).checked_ilog2().unwrap_or_default());
        if end < length.min(start + shortest) {
            return Stage::Inserting { end, low: start, high: end };
        }
        self.bounds.push(end);
        match length - end {
            0 => self.merge_from(0),
            1 => self.extend_run(length),
            _ => Stage::Counting { end: end + 1, descending: false },
        }
    }

    fn merge_from(&mut self, run: usize) -> Stage {
        match self.bounds[run..] {
            [left, right, _, ..] => Stage::Merging { run, left, right },
            _ if run == 0 => Stage::Done,
            _ => {
                let length = self.items.len();
                self.items[..self.merged.len()].copy_from_slice(&self.merged);
                self.merged.clear();
                self.bounds =
                    self.bounds.iter().copied().step_by(2).filter(|&bound| bound < length).chain([length]).collect();
                self.merge_from(0)
            }
        }
    }
}
