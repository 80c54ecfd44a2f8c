//! `console`: each call that prints adds one string to the run's logs.

mod format;

use super::error::frame_lines;
use super::inspect::{Options, inspect, width};
use crate::heap::{Class, Key, Kind, Value};
use crate::realm::Builder;
use crate::vm::{Args, Result, Vm, Walk};

pub(super) fn install(realm: &mut Builder) {
    realm
        .library(include_str!("console.js"))
        .library(include_str!("table.js"))
        .intrinsic("$consoleNotes", notes)
        .intrinsic("$copyIterator", copy_iterator)
        .intrinsic("$inspect", |vm, args| inspect_with(vm, args).map(|text| vm.string(&text)))
        .intrinsic("$textWidth", |vm, args| Ok(width(&vm.to_rust_string(args.get(0))?).into()));
    let mut console = realm.namespace("console");
    for name in ["log", "info", "debug", "warn", "error", "dirxml"] {
        console.method(name, 0, log);
    }
    console
        .method("dir", 0, |vm, args| inspect_with(vm, args).and_then(|text| print(vm, text)))
        .method("trace", 0, trace)
        .method("group", 0, group)
        .method("groupCollapsed", 0, group)
        .method("groupEnd", 0, |vm, _| indent_by(vm, -2))
        .method("clear", 0, |_, _| Ok(Value::UNDEFINED))
        .script("assert", 0, "consoleAssert")
        .script("count", 0, "consoleCount")
        .script("countReset", 0, "consoleCountReset")
        .script("table", 0, "consoleTable")
        .script("time", 0, "consoleTime")
        .script("timeEnd", 0, "consoleTimeEnd")
        .script("timeLog", 0, "consoleTimeLog")
        .tag("console");
}

fn log(vm: &mut Vm, args: &Args) -> Result {
    // Nobody reads a scout's logs, and it should not stop at a value that it does not know.
    if vm.work.scouting {
        return Ok(Value::UNDEFINED);
    }
    let text = format::format(vm, args.values)?;
    print(vm, text)
}

fn trace(vm: &mut Vm, args: &Args) -> Result {
    let text = format::format(vm, args.values)?;
    let separator = if text.is_empty() { "" } else { ": " };
    print(vm, format!("Trace{separator}{text}{}", frame_lines(vm, &vm.trace())))
}

fn group(vm: &mut Vm, args: &Args) -> Result {
    if !args.values.is_empty() {
        log(vm, args)?;
    }
    indent_by(vm, 2)
}

/// The key of the note that holds the open groups' indentation, and that many spaces.
fn indentation(vm: &mut Vm) -> (Key, u32) {
    let key = vm.heap.key("console.group");
    (key, vm.state.notes.get(key.value()).and_then(Value::as_u32).unwrap_or_default())
}

fn indent_by(vm: &mut Vm, change: i32) -> Result {
    let (key, spaces) = indentation(vm);
    vm.state.notes.insert(key.value(), spaces.saturating_add_signed(change).into());
    Ok(Value::UNDEFINED)
}

fn print(vm: &mut Vm, mut text: String) -> Result {
    if let (_, spaces @ 1..) = indentation(vm) {
        vm.reserve(text.split('\n').count().saturating_mul(spaces as usize))?;
        let margin = " ".repeat(spaces as usize);
        text = margin.clone() + &text.replace('\n', &format!("\n{margin}"));
    }
    vm.write_log(text).map(|()| Value::UNDEFINED)
}

/// `(topic)`: an object with no prototype that lasts for the whole run.
fn notes(vm: &mut Vm, args: &Args) -> Result {
    let key = vm.heap.table_key(args.get(0));
    let notes = vm.state.notes.get(key).unwrap_or_else(|| vm.heap.create(Value::NULL, Kind::Plain).value());
    vm.state.notes.insert(key, notes);
    Ok(notes)
}

/// `(value)`: for the iterator of a map or a set, a copy that can be used up and whether it gives a map's entries.
fn copy_iterator(vm: &mut Vm, args: &Args) -> Result {
    let Kind::Record(class @ (Class::MapIterator | Class::SetIterator), fields) = vm.heap.kind(args.get(0)).clone()
    else {
        return Ok(vm.heap.new_array(Vec::new()));
    };
    let gives_entries = class == Class::MapIterator && fields.get(2) == Some(&(Walk::Entries as u32).into());
    let copy = vm.heap.new_iterator(class, Value::UNDEFINED, Walk::Values);
    if let Some(state) = vm.heap.kind_mut(copy) {
        *state = Kind::Record(class, fields);
    }
    Ok(vm.heap.new_array(vec![copy, gives_entries.into()]))
}

/// `(value, options)`, with the options of Node's `util.inspect`.
fn inspect_with(vm: &mut Vm, args: &Args) -> Result<String> {
    let (given, mut options) = (args.get(1), Options::default());
    if given.is_object() {
        let mut option = |name| {
            let key = vm.heap.key(name);
            vm.get(given, key)
        };
        let bound = |value: Value| value.as_number().or((value == Value::NULL).then_some(f64::INFINITY));
        for (name, setting) in [
            ("maxArrayLength", &mut options.most_items),
            ("maxStringLength", &mut options.most_characters),
            ("breakLength", &mut options.line_length),
        ] {
            *setting = bound(option(name)?).map_or(*setting, |bound| bound as usize);
        }
        options.depth = bound(option("depth")?).map_or(options.depth, |depth| depth.floor() as i32);
        options.hidden = option("showHidden")? == Value::TRUE;
        options.sorted = option("sorted")? == Value::TRUE;
        options.compact = match option("compact")? {
            Value::FALSE => 0,
            levels => levels.as_number().map_or(options.compact, |levels| levels as i32),
        };
    }
    inspect(vm, args.get(0), options)
}
