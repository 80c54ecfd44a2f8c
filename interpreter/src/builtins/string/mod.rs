//! [`String`](https://tc39.es/ecma262/#sec-string-objects): making strings, and taking parts of them.

mod find;
mod patterns;
mod unicode;

use std::ops::Range;

use crate::heap::{Class, Kind, Str, Text, TextBuf, Value, name, proto};
use crate::realm::Builder;
use crate::vm::{Args, Result, Vm, Walk, to_int32};

pub(super) fn install(realm: &mut Builder) {
    realm
        .constructor("String", 1, construct, proto::STRING)
        .method("fromCharCode", 1, from_char_code)
        .method("fromCodePoint", 1, from_code_point)
        .method("raw", 1, raw);
    realm
        .on(proto::STRING)
        .kind(Kind::Boxed(name::EMPTY.value()))
        .method("at", 1, at)
        .method("charAt", 1, char_at)
        .method("charCodeAt", 1, char_code_at)
        .method("codePointAt", 1, code_point_at)
        .method("concat", 1, concat)
        .method("endsWith", 1, find::ends_with)
        .method("includes", 1, find::includes)
        .method("indexOf", 1, find::index_of)
        .method("isWellFormed", 0, unicode::is_well_formed)
        .method("lastIndexOf", 1, find::last_index_of)
        .method("match", 1, patterns::match_first)
        .method("matchAll", 1, patterns::match_all)
        .method("normalize", 0, unicode::normalize)
        .method("padEnd", 1, |vm, args| pad(vm, args, "padEnd", false))
        .method("padStart", 1, |vm, args| pad(vm, args, "padStart", true))
        .method("repeat", 1, repeat)
        .method("replace", 2, |vm, args| patterns::replace(vm, args, "replace", false))
        .method("replaceAll", 2, |vm, args| patterns::replace(vm, args, "replaceAll", true))
        .method("search", 1, patterns::search)
        .method("slice", 2, slice)
        .method("split", 2, patterns::split)
        .method("startsWith", 1, find::starts_with)
        .method("substr", 2, substr)
        .method("substring", 2, substring)
        .method("toLocaleLowerCase", 0, |vm, args| unicode::to_locale_case(vm, args, "toLocaleLowerCase", false))
        .method("toLocaleUpperCase", 0, |vm, args| unicode::to_locale_case(vm, args, "toLocaleUpperCase", true))
        .method("toLowerCase", 0, |vm, args| unicode::to_case(vm, args, "toLowerCase", false))
        .method("toString", 0, |vm, args| unbox(vm, args, "String.prototype.toString"))
        .method("toUpperCase", 0, |vm, args| unicode::to_case(vm, args, "toUpperCase", true))
        .method("toWellFormed", 0, unicode::to_well_formed)
        .method("trim", 0, |vm, args| trim(vm, args, "trim", true, true))
        .method("trimEnd", 0, |vm, args| trim(vm, args, "trimEnd", false, true))
        .method("trimStart", 0, |vm, args| trim(vm, args, "trimStart", true, false))
        .alias("trimLeft", "trimStart")
        .alias("trimRight", "trimEnd")
        .method("valueOf", 0, |vm, args| unbox(vm, args, "String.prototype.valueOf"))
        .method("[Symbol.iterator]", 0, iterate);
}

/// `this`, which must not be null or undefined.
#[inline(always)]
fn receiver(vm: &mut Vm, args: &Args, method: &str) -> Result {
    #[cold]
    fn refuse(vm: &mut Vm, method: &str) -> Result {
        Err(vm.type_error(format!("String.prototype.{method} called on null or undefined")))
    }
    if args.this.is_nullish() { refuse(vm, method) } else { Ok(args.this) }
}

#[inline(always)]
fn this_string(vm: &mut Vm, args: &Args, method: &str) -> Result<Str> {
    let this = receiver(vm, args, method)?;
    vm.to_string(this)
}

/// A position as `substring` reads it: kept within the string, and `default` if undefined.
#[inline]
fn clamped(vm: &mut Vm, value: Value, length: usize, default: usize) -> Result<usize> {
    Ok(if value.is_undefined() { default } else { (vm.to_integer(value)? as usize).min(length) })
}

fn construct(vm: &mut Vm, args: &Args) -> Result {
    let called = args.new_target.is_undefined();
    let string = match args.values.first() {
        None => name::EMPTY.value(),
        Some(value) if called && let Some(symbol) = value.as_symbol() => {
            let mut text = TextBuf::from("Symbol(");
            text.push(vm.heap.text(vm.heap.description(symbol).as_string().unwrap_or(name::EMPTY.as_str())));
            text.push_str(")");
            vm.heap.new_string(text).value()
        }
        Some(&value) => vm.to_string(value)?.value(),
    };
    if called {
        return Ok(string);
    }
    let prototype = vm.prototype_for(args, proto::STRING)?;
    Ok(vm.heap.create(prototype, Kind::Boxed(string)).value())
}

fn from_char_code(vm: &mut Vm, args: &Args) -> Result {
    from_codes(vm, args, |_, code| Ok(to_int32(code) as u32 & 0xFFFF))
}

fn from_code_point(vm: &mut Vm, args: &Args) -> Result {
    from_codes(vm, args, |vm, code| match Value::from(code + 0.0).as_u32() {
        Some(code @ ..=0x10_FFFF) => Ok(code),
        _ => {
            let code = vm.describe(code.into());
            Err(vm.range_error(format!("Invalid code point {code}")))
        }
    })
}

fn from_codes(vm: &mut Vm, args: &Args, check: impl Fn(&mut Vm, f64) -> Result<u32>) -> Result {
    vm.charge(4 * args.values.len() as u64)?;
    let mut text = TextBuf::default();
    for &value in args.values {
        let number = vm.to_number(value)?;
        match check(vm, number)? {
            code @ ..=0xFF if args.values.len() == 1 => return Ok(vm.heap.unit_string(code as u16).value()),
            code => text.push_code_point(code),
        }
    }
    Ok(vm.heap.new_string(text).value())
}

fn raw(vm: &mut Vm, args: &Args) -> Result {
    let (template, key) = (vm.to_object(args.get(0))?, vm.heap.key("raw"));
    let literals = vm.get(template.value(), key)?;
    let literals = vm.to_object(literals)?.value();
    let count = vm.length_of(literals)?;
    let mut joined = name::EMPTY.as_str();
    for index in 0..count {
        let literal = vm.get_index(literals, index)?;
        joined = append(vm, joined, literal)?;
        if let Some(&value) = args.values.get(index as usize + 1).filter(|_| index + 1 < count) {
            joined = append(vm, joined, value)?;
        }
    }
    Ok(joined.value())
}

fn append(vm: &mut Vm, string: Str, value: Value) -> Result<Str> {
    let more = vm.to_string(value)?;
    vm.charge(8)?;
    vm.heap.concat(string, more).ok_or_else(|| vm.out_of_memory())
}

fn concat(vm: &mut Vm, args: &Args) -> Result {
    let string = this_string(vm, args, "concat")?;
    args.values.iter().try_fold(string, |joined, &value| append(vm, joined, value)).map(Str::value)
}

fn unbox(vm: &mut Vm, args: &Args, method: &str) -> Result {
    let this = vm.settle(args.this)?;
    let value = if let Kind::Boxed(value) = vm.heap.kind(this) { *value } else { this };
    value.as_string().map(Str::value).ok_or_else(|| vm.incompatible(method, this))
}

fn at(vm: &mut Vm, args: &Args) -> Result {
    let (string, index) = (this_string(vm, args, "at")?, vm.to_integer(args.get(0))?);
    let text = vm.heap.text(string);
    let index = if index < 0.0 { index + text.len() as f64 } else { index };
    let unit = text.get(index as usize).filter(|_| index >= 0.0);
    Ok(unit.map_or(Value::UNDEFINED, |unit| vm.heap.unit_string(unit).value()))
}

/// The text of `this`, and the position in the first argument. A negative one is past the end.
#[inline(always)]
fn place<'v>(vm: &'v mut Vm, args: &Args, method: &str) -> Result<(Text<'v>, usize)> {
    let string = this_string(vm, args, method)?;
    let index = match args.get(0).as_u32() {
        Some(index) => index,
        None => Value::from(vm.to_integer(args.get(0))?).as_u32().unwrap_or(u32::MAX),
    };
    Ok((vm.heap.text(string), index as usize))
}

fn char_at(vm: &mut Vm, args: &Args) -> Result {
    let (text, index) = place(vm, args, "charAt")?;
    Ok(text.get(index).map_or(name::EMPTY.value(), |unit| vm.heap.unit_string(unit).value()))
}

fn char_code_at(vm: &mut Vm, args: &Args) -> Result {
    let (text, index) = place(vm, args, "charCodeAt")?;
    Ok(text.get(index).map_or(Value::NAN, |unit| u32::from(unit).into()))
}

fn code_point_at(vm: &mut Vm, args: &Args) -> Result {
    let (text, index) = place(vm, args, "codePointAt")?;
    Ok(text.code_point(index).map_or(Value::UNDEFINED, |(code, _)| code.into()))
}

/// The part of `this` that `choose` picks, given its length.
#[inline(always)]
fn part(vm: &mut Vm, args: &Args, method: &str, choose: impl FnOnce(&mut Vm, u64) -> Result<Range<u64>>) -> Result {
    let string = this_string(vm, args, method)?;
    let range = choose(vm, vm.heap.string_length(string) as u64)?;
    Ok(vm.heap.substring(string, range.start as usize..range.end as usize).value())
}

fn slice(vm: &mut Vm, args: &Args) -> Result {
    part(vm, args, "slice", |vm, length| {
        Ok(vm.to_position(args.get(0), length, 0)?..vm.to_position(args.get(1), length, length)?)
    })
}

fn substring(vm: &mut Vm, args: &Args) -> Result {
    part(vm, args, "substring", |vm, length| {
        let length = length as usize;
        let (start, end) = (clamped(vm, args.get(0), length, 0)?, clamped(vm, args.get(1), length, length)?);
        Ok(start.min(end) as u64..start.max(end) as u64)
    })
}

fn substr(vm: &mut Vm, args: &Args) -> Result {
    part(vm, args, "substr", |vm, length| {
        let start = vm.to_position(args.get(0), length, 0)?;
        let most = (length - start) as usize;
        Ok(start..start + clamped(vm, args.get(1), most, most)? as u64)
    })
}

#[inline(always)]
fn trim(vm: &mut Vm, args: &Args, method: &str, start: bool, end: bool) -> Result {
    let string = this_string(vm, args, method)?;
    let text = vm.heap.text(string);
    let kept = text.trimmed(start, end);
    vm.heap.spend((text.len() - kept.len()) as u64);
    Ok(vm.heap.substring(string, kept).value())
}

fn pad(vm: &mut Vm, args: &Args, method: &str, at_start: bool) -> Result {
    let (string, length) = (this_string(vm, args, method)?, vm.to_length(args.get(0))? as usize);
    let missing = length.saturating_sub(vm.heap.string_length(string));
    if missing == 0 {
        return Ok(string.value());
    }
    let filler = if args.get(1).is_undefined() { vm.heap.unit_string(0x20) } else { vm.to_string(args.get(1))? };
    if vm.heap.string_length(filler) == 0 {
        return Ok(string.value());
    }
    vm.reserve_text(length)?;
    let padded = vm.heap.build_string(|heap, out| {
        let (before, after) = if at_start { (name::EMPTY.as_str(), string) } else { (string, name::EMPTY.as_str()) };
        out.push(heap.text(before));
        push_repeated(out, heap.text(filler), missing);
        out.push(heap.text(after));
        Ok(())
    });
    padded.map(Str::value)
}

fn repeat(vm: &mut Vm, args: &Args) -> Result {
    let (string, count) = (this_string(vm, args, "repeat")?, vm.to_integer(args.get(0))?);
    if count < 0.0 || count.is_infinite() {
        let count = vm.describe(count.into());
        return Err(vm.range_error(format!("Invalid count value: {count}")));
    }
    let length = vm.heap.string_length(string).saturating_mul(count as usize);
    vm.reserve_text(length)?;
    let repeated = vm.heap.build_string(|heap, out| {
        push_repeated(out, heap.text(string), length);
        Ok(())
    });
    repeated.map(Str::value)
}

/// Appends `length` units of `text` said over and over. `text` may be empty only if `length` is 0.
fn push_repeated(out: &mut TextBuf, text: Text, length: usize) {
    fn double<U: Copy>(units: &mut Vec<U>, start: usize, end: usize) {
        units.reserve(end - units.len());
        if let [unit] = units[start..] {
            units.resize(end, unit);
        }
        while units.len() < end {
            units.extend_from_within(start..units.len().min(start + end - units.len()));
        }
    }
    let start = out.len();
    out.push(text.slice(0..text.len().min(length)));
    match out {
        TextBuf::Narrow(units) => double(units, start, start + length),
        TextBuf::Wide(units) => double(units, start, start + length),
    }
}

fn iterate(vm: &mut Vm, args: &Args) -> Result {
    let string = this_string(vm, args, "[Symbol.iterator]")?;
    Ok(vm.heap.new_iterator(Class::StringIterator, string.value(), Walk::Values))
}
