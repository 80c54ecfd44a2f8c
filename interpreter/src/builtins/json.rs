//! `JSON`

use crate::heap::{Kind, Text, TextBuf, Type, Value, proto};
use crate::json::{self, Written};
use crate::realm::Builder;
use crate::vm::{Args, Result, Vm};

pub(super) fn install(realm: &mut Builder) {
    realm.library(include_str!("json.js")).intrinsic("$unboxForJson", |vm, args| unbox(vm, args.get(0)));
    realm.namespace("JSON").method("parse", 2, parse).method("stringify", 3, stringify).tag("JSON");
}

fn parse(vm: &mut Vm, args: &Args) -> Result {
    let text = vm.to_string(args.get(0))?;
    let value = vm.once(|vm| {
        json::read_text(&mut vm.heap, text)
            .map_err(|problem| vm.check_limits().err().unwrap_or_else(|| vm.error(proto::SYNTAX_ERROR, problem)))
    })?;
    if vm.heap.is_callable(args.get(1)) {
        vm.call(vm.hidden("reviveJson"), Value::UNDEFINED, &[value, args.get(1)])
    } else {
        Ok(value)
    }
}

fn stringify(vm: &mut Vm, args: &Args) -> Result {
    let mut indent = TextBuf::default();
    match unbox(vm, args.get(2))?.unpack() {
        Type::Number(width) => indent.push_str(&" ".repeat(width.clamp(0.0, 10.0) as usize)),
        Type::String(text) => indent.push(vm.heap.text(text).slice(0..vm.heap.string_length(text).min(10))),
        _ => {}
    }
    let write = |vm: &mut Vm, value, indent: Text| {
        Ok(match json::write(vm, value, indent, usize::MAX)? {
            Written::Text(text) => vm.heap.new_string(text).value(),
            Written::Nothing => Value::UNDEFINED,
            Written::NeedsScript => Value::EMPTY,
        })
    };
    let (value, replacer) = (args.get(0), args.get(1));
    match if replacer.is_object() { Value::EMPTY } else { vm.once(|vm| write(vm, value, indent.text()))? } {
        Value::EMPTY => {
            let data = vm.call(vm.hidden("plainData"), Value::UNDEFINED, &[value, replacer])?;
            write(vm, data, indent.text())
        }
        text => Ok(text),
    }
}

/// The primitive that a wrapper of a number, string or boolean stands for.
fn unbox(vm: &mut Vm, value: Value) -> Result {
    let &Kind::Boxed(inner) = vm.heap.kind(value) else { return Ok(value) };
    match inner.unpack() {
        Type::Number(_) => vm.to_number(value).map(Value::from),
        Type::String(_) => vm.to_string(value).map(Value::from),
        Type::Boolean(_) => Ok(inner),
        _ => Ok(value),
    }
}
