//! Values as text for people, as Node's `util.inspect` writes them, and as types for a model.
//!
//! The printer runs no script code. Where Node would, or where a tool's promise stands for its value, it notes a
//! question and goes on. [`inspect`] then gets the answers and prints again.

mod contents;
mod heading;
mod layout;
mod primitive;
mod printer;
mod shape;
mod web;

use foldhash::HashMap;

pub(super) use heading::class_name;
pub(super) use layout::width;
use printer::Printer;
pub(crate) use shape::shape;

use crate::heap::{Key, Value};
use crate::vm::{Result, Vm};

/// About the most bytes of a preview, and the fuel that it may take.
const PREVIEW: Budget = Budget { bytes: 64 << 10, fuel: 20_000_000 };

#[derive(Clone, Copy)]
pub(super) struct Options {
    /// How many levels below the value are shown in full.
    pub depth: i32,
    /// Properties that are not enumerable are shown too.
    pub hidden: bool,
    pub sorted: bool,
    pub most_items: usize,
    pub most_characters: usize,
    pub line_length: usize,
    /// How many innermost levels may share a line.
    pub compact: i32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            depth: 2,
            hidden: false,
            sorted: false,
            most_items: 100,
            most_characters: 10_000,
            line_length: 80,
            compact: 3,
        }
    }
}

/// Past either, the printer only counts what is left.
#[derive(Clone, Copy)]
struct Budget {
    bytes: usize,
    fuel: u64,
}

/// What a tool's promise stands for, if `key` is undefined. Otherwise a property that has a getter or, with a `depth`,
/// what the object's own inspection method gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question {
    object: Value,
    key: Value,
    depth: Value,
}

type Answers = HashMap<Question, Value>;

/// What `console.log` shows of a value, cut short if that is very long. It runs no script code and
/// spends none of the run's fuel.
pub(crate) fn preview(vm: &mut Vm, value: Value) -> String {
    free_of_charge(vm, |vm| match value.as_string() {
        Some(text) => primitive::unquoted(vm.heap.text(text), PREVIEW.bytes),
        None => Printer::new(vm, Options::default(), PREVIEW, &Answers::default()).value(value, 0),
    })
}

/// A host may look at a run at any time, and that must not change where the run meets its limit.
fn free_of_charge<T>(vm: &mut Vm, look: impl FnOnce(&mut Vm) -> T) -> T {
    let fuel = std::mem::replace(&mut vm.heap.fuel, i64::MAX / 2);
    let result = look(vm);
    vm.heap.fuel = fuel;
    result
}

/// A text that was cut short is longer than the limit on logs, or has used up the run's fuel.
pub(super) fn inspect(vm: &mut Vm, value: Value, options: Options) -> Result<String> {
    let mut answers = Answers::default();
    loop {
        let attempt = vm.once(|vm| {
            let budget = Budget { bytes: vm.work.setup.limits.log_bytes, fuel: vm.fuel_left() };
            let mut printer = Printer::new(vm, options, budget, &answers);
            let text = printer.value(value, 0);
            let questions: Vec<_> =
                printer.questions.iter().flat_map(|asked| [asked.object, asked.key, asked.depth]).collect();
            vm.charge(0)?;
            Ok(if questions.is_empty() { vm.string(&text) } else { vm.heap.new_array(questions) })
        })?;
        let Some(questions) = vm.heap.items(attempt).map(|questions| questions.to_vec()) else {
            return vm.to_rust_string(attempt);
        };
        for &[object, key, depth] in questions.as_chunks().0 {
            let answer = if key.is_undefined() {
                vm.settle(object)?
            } else if depth.is_undefined() {
                vm.get(object, Key::restore(key))?
            } else {
                let options = vm.once(|vm| Ok(vm.heap.new_object().value()))?;
                vm.call_method(object, Key::restore(key), &[depth, options])?
            };
            answers.insert(Question { object, key, depth }, answer);
        }
    }
}
