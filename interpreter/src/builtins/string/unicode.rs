//! The methods that read a string as Unicode: letter case, normal forms and half surrogate pairs.

use icu_normalizer::{ComposingNormalizerBorrowed as Composing, DecomposingNormalizerBorrowed as Decomposing};

use super::this_string;
use crate::heap::{Str, Text, TextBuf};
use crate::vm::{Args, Result, Vm};

pub(super) fn to_case(vm: &mut Vm, args: &Args, method: &str, upper: bool) -> Result {
    let string = this_string(vm, args, method)?;
    change_case(vm, string, upper)
}

/// No supported locale has case rules of its own.
pub(super) fn to_locale_case(vm: &mut Vm, args: &Args, method: &str, upper: bool) -> Result {
    let string = this_string(vm, args, method)?;
    crate::builtins::intl::locale(vm, args.get(0))?;
    change_case(vm, string, upper)
}

fn change_case(vm: &mut Vm, string: Str, upper: bool) -> Result {
    let length = vm.heap.string_length(string);
    vm.charge(length as u64 / 2)?;
    let Some(ascii) = as_ascii(vm.heap.text(string)) else {
        return rewrite(vm, string, |text, out| {
            out.push_str(&if upper { text.to_uppercase() } else { text.to_lowercase() });
        });
    };
    let first = if upper { b'a' } else { b'A' };
    let changes = move |unit: u8| unit.wrapping_sub(first) < 26;
    match *ascii {
        _ if !ascii.iter().any(|&unit| changes(unit)) => return Ok(string.value()),
        [unit] => return Ok(vm.heap.unit_string((unit ^ 0x20).into()).value()),
        _ => vm.reserve_text(length)?,
    }
    let changed = vm.heap.build_string(|heap, out| {
        out.push(heap.text(string));
        if let TextBuf::Narrow(units) = out {
            units.iter_mut().for_each(|unit| *unit ^= u8::from(changes(*unit)) << 5);
        }
        Ok(())
    });
    changed.map(Str::value)
}

pub(super) fn normalize(vm: &mut Vm, args: &Args) -> Result {
    let string = this_string(vm, args, "normalize")?;
    let form = if args.get(0).is_undefined() { "NFC".into() } else { vm.to_rust_string(args.get(0))? };
    let normal: fn(&str) -> Box<dyn Iterator<Item = char> + '_> = match form.as_str() {
        "NFC" => |text| Box::new(const { &Composing::new_nfc() }.normalize_iter(text.chars())),
        "NFD" => |text| Box::new(const { &Decomposing::new_nfd() }.normalize_iter(text.chars())),
        "NFKC" => |text| Box::new(const { &Composing::new_nfkc() }.normalize_iter(text.chars())),
        "NFKD" => |text| Box::new(const { &Decomposing::new_nfkd() }.normalize_iter(text.chars())),
        _ => return Err(vm.range_error("The normalization form should be one of NFC, NFD, NFKC, NFKD.")),
    };
    vm.charge(vm.heap.string_length(string) as u64 / 8)?;
    if as_ascii(vm.heap.text(string)).is_some() {
        return Ok(string.value());
    }
    // One character can become eighteen, so stop once the result is sure to be refused.
    let most = vm.heap.limit / 2 + 1;
    rewrite(vm, string, |text, out| {
        normal(text).take(most.saturating_sub(out.len())).for_each(|character| out.push_code_point(character.into()));
    })
}

pub(super) fn is_well_formed(vm: &mut Vm, args: &Args) -> Result {
    let string = this_string(vm, args, "isWellFormed")?;
    Ok((!has_half_pair(vm, string)?).into())
}

pub(super) fn to_well_formed(vm: &mut Vm, args: &Args) -> Result {
    let string = this_string(vm, args, "toWellFormed")?;
    if !has_half_pair(vm, string)? {
        return Ok(string.value());
    }
    vm.reserve_text(2 * vm.heap.string_length(string))?;
    let mut out = TextBuf::default();
    for character in char::decode_utf16(vm.heap.text(string).units()) {
        out.push_code_point(character.unwrap_or(char::REPLACEMENT_CHARACTER).into());
    }
    Ok(vm.heap.new_string(out).value())
}

fn has_half_pair(vm: &mut Vm, string: Str) -> Result<bool> {
    let Text::Wide(units) = vm.heap.text(string) else { return Ok(false) };
    let found = char::decode_utf16(units.iter().copied()).any(|character| character.is_err());
    vm.charge(2 * units.len() as u64)?;
    Ok(found)
}

fn as_ascii(text: Text<'_>) -> Option<&[u8]> {
    match text {
        Text::Narrow(units) if units.is_ascii() => Some(units),
        _ => None,
    }
}

/// Puts each well-formed stretch through `change`, and keeps the half pairs between them.
fn rewrite(vm: &mut Vm, string: Str, change: impl Fn(&str, &mut TextBuf)) -> Result {
    let length = vm.heap.string_length(string);
    vm.reserve(4 * length)?;
    vm.charge(16 * length as u64)?;
    let (mut stretch, mut out) = (String::with_capacity(length), TextBuf::with_capacity(length));
    for character in char::decode_utf16(vm.heap.text(string).units()) {
        match character {
            Ok(character) => stretch.push(character),
            Err(half) => {
                change(&stretch, &mut out);
                stretch.clear();
                out.push_unit(half.unpaired_surrogate());
            }
        }
    }
    change(&stretch, &mut out);
    vm.reserve(2 * out.len())?;
    vm.charge(8 * out.len() as u64)?;
    Ok(vm.heap.new_string(out).value())
}
