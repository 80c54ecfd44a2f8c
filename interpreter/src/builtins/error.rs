//! `Error`, its subclasses, and the text of a stack.

use std::fmt::Write;

use crate::heap::{Attrs, Kind, Obj, Str, TextBuf, Value, name, proto};
use crate::ir::Site;
use crate::realm::Builder;
use crate::vm::{Args, Descriptor, NativeFn, Result, Vm};

/// The subclasses that differ from `Error` in nothing but their names.
pub(super) const SIMPLE_ERRORS: [(&str, Obj, NativeFn); 6] = [
    ("EvalError", proto::EVAL_ERROR, construct::<{ proto::EVAL_ERROR.0 }>),
    ("RangeError", proto::RANGE_ERROR, construct::<{ proto::RANGE_ERROR.0 }>),
    ("ReferenceError", proto::REFERENCE_ERROR, construct::<{ proto::REFERENCE_ERROR.0 }>),
    ("SyntaxError", proto::SYNTAX_ERROR, construct::<{ proto::SYNTAX_ERROR.0 }>),
    ("TypeError", proto::TYPE_ERROR, construct::<{ proto::TYPE_ERROR.0 }>),
    ("URIError", proto::URI_ERROR, construct::<{ proto::URI_ERROR.0 }>),
];

pub(super) fn install(realm: &mut Builder) {
    realm
        .constructor("Error", 1, construct::<{ proto::ERROR.0 }>, proto::ERROR)
        .method("captureStackTrace", 2, capture_stack_trace)
        .method("isError", 1, |vm, args| Ok(matches!(vm.heap.kind(args.get(0)), Kind::Error(_)).into()));
    realm
        .on(proto::ERROR)
        .text("name", "Error", Attrs::HIDDEN)
        .value("message", name::EMPTY, Attrs::HIDDEN)
        .method("toString", 0, |vm, args| headline(vm, args.this).map(Value::from))
        .accessor("stack", get_stack, Some(set_stack));
    let mut subclass = |title, prototype, length, construct| {
        realm.constructor(title, length, construct, prototype).inherit(proto::constructor_of(proto::ERROR));
        let mut prototype = realm.on(prototype);
        prototype.inherit(proto::ERROR).text("name", title, Attrs::HIDDEN).value("message", name::EMPTY, Attrs::HIDDEN);
    };
    SIMPLE_ERRORS.into_iter().for_each(|(title, prototype, construct)| subclass(title, prototype, 1, construct));
    subclass("AggregateError", proto::AGGREGATE_ERROR, 2, construct::<{ proto::AGGREGATE_ERROR.0 }>);
}

fn construct<const PROTOTYPE: u32>(vm: &mut Vm, args: &Args) -> Result {
    let aggregates = Obj(PROTOTYPE) == proto::AGGREGATE_ERROR;
    let (message, options) = (args.get(aggregates.into()), args.get(1 + usize::from(aggregates)));
    let prototype = vm.prototype_for(args, Obj(PROTOTYPE))?;
    let message = if message.is_undefined() { message } else { vm.to_string(message)?.value() };
    let has_cause = options.is_object() && vm.has(options, name::CAUSE)?;
    let cause = has_cause.then(|| vm.get(options, name::CAUSE)).transpose()?;
    let errors = aggregates.then(|| vm.to_array(args.get(0), None)).transpose()?;

    let error = vm.new_error(prototype, message);
    if prototype != Obj(PROTOTYPE).value() {
        retrace(vm, error.value(), args.new_target);
    }
    if let Some(cause) = cause {
        vm.heap.put_own(error, name::CAUSE, cause, Attrs::HIDDEN);
    }
    if let Some(errors) = errors {
        let key = vm.heap.key("errors");
        vm.heap.put_own(error, key, errors, Attrs::HIDDEN);
    }
    Ok(error.value())
}

/// The stack from the caller of `function` outwards, or all of it if that function is not running.
fn trace_outside(vm: &Vm, function: Value) -> Box<[Site]> {
    let sites = vm.trace();
    let &Kind::Closure { code, .. } = vm.heap.kind(function) else { return sites };
    let inside = sites.iter().position(|site| site.code == code).map_or(0, |at| at + 1);
    sites.iter().skip(inside).copied().collect()
}

/// Places an error where `function` was called. False if the value is no error.
fn retrace(vm: &mut Vm, error: Value, function: Value) -> bool {
    let outside = trace_outside(vm, function);
    let Some(Kind::Error(sites)) = vm.heap.kind_mut(error) else { return false };
    *sites = outside;
    true
}

fn capture_stack_trace(vm: &mut Vm, args: &Args) -> Result {
    let Some(object) = args.get(0).as_object() else { return Err(vm.wrong(args.get(0), "is not an object")) };
    if retrace(vm, object.value(), args.get(1)) {
        vm.delete(object, name::STACK)?;
    } else {
        let headline = headline(vm, object.value())?;
        let stack = stack_text(vm, headline, &trace_outside(vm, args.get(1)));
        vm.define(object, name::STACK, Descriptor::data(stack, Attrs::HIDDEN))?;
    }
    Ok(Value::UNDEFINED)
}

/// `Error.prototype.toString`
fn headline(vm: &mut Vm, error: Value) -> Result<Str> {
    if !error.is_object() {
        return Err(vm.incompatible("Error.prototype.toString", error));
    }
    let mut part = |key, default| match vm.get(error, key)? {
        Value::UNDEFINED => Ok(vm.heap.new_str(default)),
        value => vm.to_string(value),
    };
    let (title, message) = (part(name::NAME, "Error")?, part(name::MESSAGE, "")?);
    let lengths = [title, message].map(|part| vm.heap.string_length(part));
    vm.reserve_text(lengths.iter().sum())?;
    vm.heap.build_string(|heap, text| {
        text.push(heap.text(title));
        text.push_str(if lengths.contains(&0) { "" } else { ": " });
        text.push(heap.text(message));
        Ok(())
    })
}

fn get_stack(vm: &mut Vm, args: &Args) -> Result {
    let Kind::Error(sites) = vm.heap.kind(args.this).clone() else { return Ok(Value::UNDEFINED) };
    let headline = headline(vm, args.this)?;
    Ok(stack_text(vm, headline, &sites))
}

fn set_stack(vm: &mut Vm, args: &Args) -> Result {
    let attrs = if matches!(vm.heap.kind(args.this), Kind::Error(_)) { Attrs::HIDDEN } else { Attrs::ALL };
    let object = vm.to_object(args.this)?;
    vm.define(object, name::STACK, Descriptor::data(args.get(0), attrs))?;
    Ok(Value::UNDEFINED)
}

fn stack_text(vm: &mut Vm, headline: Str, sites: &[Site]) -> Value {
    let mut text = TextBuf::default();
    text.push(vm.heap.text(headline));
    text.push_str(&frame_lines(vm, sites));
    vm.heap.new_string(text).value()
}

/// The lines of a stack after its first, each with a line break before it.
pub(super) fn frame_lines(vm: &Vm, sites: &[Site]) -> String {
    let mut lines = String::new();
    for frame in vm.program.stack(sites) {
        let at = frame.position;
        let place = format!("{}:{}:{}", vm.program.unit_name(at.unit), at.line, at.column);
        _ = match frame.function.as_str() {
            "" => write!(lines, "\n    at {place}"),
            function => write!(lines, "\n    at {function} ({place})"),
        };
    }
    lines
}
