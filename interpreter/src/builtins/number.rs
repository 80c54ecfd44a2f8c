//! `Number`, and the global functions on numbers.

use planscript_intl as intl;

use crate::heap::{Attrs, Kind, Value, proto};
use crate::realm::Builder;
use crate::vm::{Args, Result, Vm, to_int32};

const MAX_SAFE_INTEGER: f64 = ((1_u64 << 53) - 1) as f64;
/// The fuel for one conversion to text, besides that for each digit.
const FORMAT_FUEL: u64 = 100;

pub(super) fn install(realm: &mut Builder) {
    let mut number = realm.constructor("Number", 1, construct, proto::NUMBER);
    for (name, value) in [
        ("EPSILON", f64::EPSILON),
        ("MAX_SAFE_INTEGER", MAX_SAFE_INTEGER),
        ("MAX_VALUE", f64::MAX),
        ("MIN_SAFE_INTEGER", -MAX_SAFE_INTEGER),
        ("MIN_VALUE", 0.0_f64.next_up()),
        ("NaN", f64::NAN),
        ("NEGATIVE_INFINITY", f64::NEG_INFINITY),
        ("POSITIVE_INFINITY", f64::INFINITY),
    ] {
        number.value(name, value, Attrs::NONE);
    }
    number
        .method("isFinite", 1, |vm, args| test(vm, args, f64::is_finite))
        .method("isInteger", 1, |vm, args| test(vm, args, |x| x.fract() == 0.0))
        .method("isNaN", 1, |vm, args| test(vm, args, f64::is_nan))
        .method("isSafeInteger", 1, |vm, args| test(vm, args, |x| x.fract() == 0.0 && x.abs() <= MAX_SAFE_INTEGER))
        .method("parseFloat", 1, parse_float)
        .method("parseInt", 2, parse_int);
    let parsers = ["parseFloat", "parseInt"].map(|name| (name, number.member(name)));
    for (name, function) in parsers {
        realm.global().value(name, function, Attrs::HIDDEN);
    }
    realm.global().method("isFinite", 1, |vm, args| Ok(vm.to_number(args.get(0))?.is_finite().into())).method(
        "isNaN",
        1,
        |vm, args| Ok(vm.to_number(args.get(0))?.is_nan().into()),
    );
    realm
        .on(proto::NUMBER)
        .kind(Kind::Boxed(0.into()))
        .method("toExponential", 1, to_exponential)
        .method("toFixed", 1, to_fixed)
        .method("toPrecision", 1, to_precision)
        .method("toString", 1, to_string)
        .method("valueOf", 0, |vm, args| this_number(vm, args, "valueOf").map(Value::from));
}

fn construct(vm: &mut Vm, args: &Args) -> Result {
    let number = if args.values.is_empty() { 0.0 } else { vm.to_number(args.get(0))? };
    if args.new_target.is_undefined() {
        return Ok(number.into());
    }
    let prototype = vm.prototype_for(args, proto::NUMBER)?;
    Ok(vm.heap.create(prototype, Kind::Boxed(number.into())).value())
}

fn test(vm: &mut Vm, args: &Args, holds: fn(f64) -> bool) -> Result {
    Ok(vm.settle(args.get(0))?.as_number().is_some_and(holds).into())
}

fn parse_float(vm: &mut Vm, args: &Args) -> Result {
    Ok(intl::parse_float(&vm.to_rust_string(args.get(0))?).into())
}

fn parse_int(vm: &mut Vm, args: &Args) -> Result {
    let text = vm.to_rust_string(args.get(0))?;
    let radix = to_int32(vm.to_number(args.get(1))?);
    vm.charge(20 + 3 * text.len() as u64)?;
    Ok(intl::parse_int(&text, radix).into())
}

pub(super) fn this_number(vm: &mut Vm, args: &Args, method: &str) -> Result<f64> {
    let primitive = if let Kind::Boxed(inner) = vm.heap.kind(args.this) { *inner } else { args.this };
    primitive.as_number().ok_or_else(|| vm.incompatible(&format!("Number.prototype.{method}"), args.this))
}

fn to_string(vm: &mut Vm, args: &Args) -> Result {
    let number = this_number(vm, args, "toString")?;
    match if args.get(0).is_undefined() { 10.0 } else { vm.to_integer(args.get(0))? } {
        10.0 => Ok(vm.heap.number_string(number).value()),
        radix @ 2.0..=36.0 => text(vm, &intl::to_radix(number, radix as u32)),
        _ => Err(vm.range_error("toString() radix argument must be between 2 and 36")),
    }
}

fn to_fixed(vm: &mut Vm, args: &Args) -> Result {
    let number = this_number(vm, args, "toFixed")?;
    match vm.to_integer(args.get(0))? {
        decimals @ 0.0..=100.0 => text(vm, &intl::to_fixed(number, decimals as u8)),
        _ => Err(vm.range_error("toFixed() digits argument must be between 0 and 100")),
    }
}

fn to_exponential(vm: &mut Vm, args: &Args) -> Result {
    let number = this_number(vm, args, "toExponential")?;
    let decimals = vm.to_integer(args.get(0))?;
    if number.is_finite() && !(0.0..=100.0).contains(&decimals) {
        return Err(vm.range_error("toExponential() argument must be between 0 and 100"));
    }
    vm.charge(10 * FORMAT_FUEL)?;
    text(vm, &intl::to_exponential(number, (!args.get(0).is_undefined()).then_some(decimals as u8)))
}

fn to_precision(vm: &mut Vm, args: &Args) -> Result {
    let number = this_number(vm, args, "toPrecision")?;
    match vm.to_integer(args.get(0))? {
        _ if args.get(0).is_undefined() || !number.is_finite() => Ok(vm.heap.number_string(number).value()),
        digits @ 1.0..=100.0 => {
            vm.charge(10 * FORMAT_FUEL)?;
            text(vm, &intl::to_precision(number, digits as u8))
        }
        _ => Err(vm.range_error("toPrecision() argument must be between 1 and 100")),
    }
}

fn text(vm: &mut Vm, digits: &str) -> Result {
    vm.charge(FORMAT_FUEL + 20 * digits.len() as u64)?;
    Ok(vm.string(digits))
}
