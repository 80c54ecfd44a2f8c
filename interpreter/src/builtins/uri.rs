//! The global functions that [percent-encode](https://tc39.es/ecma262/#sec-uri-handling-functions) text.

use crate::heap::{Text, TextBuf, proto};
use crate::realm::Builder;
use crate::vm::{Args, Result, Vm};

const MARKS: &[u8] = b"-_.!~*'()";
const RESERVED: &[u8] = b";/?:@&=+$,#";
const PERCENT: u16 = b'%' as u16;

pub(super) fn install(realm: &mut Builder) {
    realm
        .global()
        .method("decodeURI", 1, |vm, args| convert(vm, args, |text, out| decode(text, RESERVED, out)))
        .method("decodeURIComponent", 1, |vm, args| convert(vm, args, |text, out| decode(text, &[], out)))
        .method("encodeURI", 1, |vm, args| convert(vm, args, |text, out| encode(text, RESERVED, out)))
        .method("encodeURIComponent", 1, |vm, args| convert(vm, args, |text, out| encode(text, &[], out)))
        .method("escape", 1, |vm, args| convert(vm, args, escape))
        .method("unescape", 1, |vm, args| convert(vm, args, unescape));
}

/// `step` converts the front of a text that is not empty, and gives how many units that was. `None` is a `URIError`.
fn convert(vm: &mut Vm, args: &Args, step: impl Fn(Text, &mut TextBuf) -> Option<usize>) -> Result {
    const CHUNK: usize = 1 << 12;
    let string = vm.to_string(args.get(0))?;
    let (length, mut at, mut out) = (vm.heap.string_length(string), 0, TextBuf::default());
    while at < length {
        let end = length.min(at + CHUNK);
        vm.charge(8 * (end - at) as u64)?;
        vm.reserve_text(out.len() + 9 * (end - at))?;
        while at < end {
            let taken = step(vm.heap.text(string).slice(at..length), &mut out);
            at += taken.ok_or_else(|| vm.error(proto::URI_ERROR, "URI malformed"))?;
        }
    }
    Ok(vm.heap.new_string(out).value())
}

fn encode(text: Text, reserved: &[u8], out: &mut TextBuf) -> Option<usize> {
    let (code, units) = text.code_point(0)?;
    for byte in char::from_u32(code)?.encode_utf8(&mut [0; 4]).bytes() {
        if byte.is_ascii_alphanumeric() || MARKS.contains(&byte) || reserved.contains(&byte) {
            out.push_unit(byte.into());
        } else {
            push_hex(out, "%", &[byte]);
        }
    }
    Some(units)
}

fn decode(text: Text, reserved: &[u8], out: &mut TextBuf) -> Option<usize> {
    if text.get(0)? != PERCENT {
        return copy(text, 1, out);
    }
    let byte =
        |index: usize| hex(text, 3 * index + 1, 2).filter(|_| text.get(3 * index) == Some(PERCENT)).map(|b| b as u8);
    let first = byte(0)?;
    if reserved.contains(&first) {
        return copy(text, 3, out);
    }
    let mut bytes = [0; 4];
    let bytes = bytes.get_mut(..first.leading_ones().max(1) as usize)?;
    for (index, place) in bytes.iter_mut().enumerate() {
        *place = byte(index)?;
    }
    out.push_str(str::from_utf8(bytes).ok()?);
    Some(3 * bytes.len())
}

fn escape(text: Text, out: &mut TextBuf) -> Option<usize> {
    match text.get(0)?.to_be_bytes() {
        [0, byte] if byte.is_ascii_alphanumeric() || b"@*_+-./".contains(&byte) => out.push_unit(byte.into()),
        [0, byte] => push_hex(out, "%", &[byte]),
        bytes => push_hex(out, "%u", &bytes),
    }
    Some(1)
}

fn unescape(text: Text, out: &mut TextBuf) -> Option<usize> {
    let (start, digits) = if text.get(1) == Some(b'u'.into()) { (2, 4) } else { (1, 2) };
    let Some(unit) = (text.get(0)? == PERCENT).then(|| hex(text, start, digits)).flatten() else {
        return copy(text, 1, out);
    };
    out.push_unit(unit);
    Some(start + digits)
}

fn copy(text: Text, units: usize, out: &mut TextBuf) -> Option<usize> {
    text.slice(0..units).units().for_each(|unit| out.push_unit(unit));
    Some(units)
}

fn hex(text: Text, start: usize, digits: usize) -> Option<u16> {
    (start..start + digits)
        .try_fold(0, |value, at| Some(value << 4 | char::from_u32(text.get(at)?.into())?.to_digit(16)? as u16))
}

fn push_hex(out: &mut TextBuf, prefix: &str, bytes: &[u8]) {
    out.push_str(prefix);
    for digit in bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]) {
        out.push_unit(b"0123456789ABCDEF"[usize::from(digit)].into());
    }
}
