//! `Math`. It uses the `libm` crate and never the platform's library, so that a run replays alike everywhere.

use std::f64::consts;

use crate::heap::{Attrs, Value};
use crate::realm::Builder;
use crate::vm::operators::power;
use crate::vm::{Args, Result, Vm, to_int32};

/// The fuel for a function that takes more than a few instructions.
const SERIES_FUEL: u64 = 20;

pub(super) fn install(realm: &mut Builder) {
    let mut math = realm.namespace("Math");
    for (name, value) in [
        ("E", consts::E),
        ("LN10", consts::LN_10),
        ("LN2", consts::LN_2),
        ("LOG10E", consts::LOG10_E),
        ("LOG2E", consts::LOG2_E),
        ("PI", consts::PI),
        ("SQRT1_2", consts::FRAC_1_SQRT_2),
        ("SQRT2", consts::SQRT_2),
    ] {
        math.value(name, value, Attrs::NONE);
    }
    macro_rules! unary {
        ($fuel:expr; $($name:ident $function:expr,)*) => {$(
            math.method(stringify!($name), 1, |vm, args| {
                vm.heap.spend($fuel);
                Ok(vm.to_number(args.get(0)).map($function)?.into())
            });
        )*};
    }
    unary! { 0;
        abs f64::abs,
        ceil f64::ceil,
        clz32 |x| to_int32(x).leading_zeros(),
        floor f64::floor,
        fround |x| f64::from(x as f32),
        round round,
        sign |x| if x == 0.0 { x } else { x.signum() },
        sqrt f64::sqrt,
        trunc f64::trunc,
    }
    unary! { SERIES_FUEL;
        acos libm::acos,
        acosh |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) },
        asin libm::asin,
        asinh libm::asinh,
        atan libm::atan,
        atanh libm::atanh,
        cbrt libm::cbrt,
        cos libm::cos,
        cosh libm::cosh,
        exp |x| if x == 1.0 { consts::E } else { libm::exp(x) },
        expm1 libm::expm1,
        f16round round_to_half_float,
        log libm::log,
        log10 log10,
        log1p libm::log1p,
        log2 libm::log2,
        sin libm::sin,
        sinh libm::sinh,
        tan libm::tan,
        tanh libm::tanh,
    }
    math.method("atan2", 2, |vm, args| binary(vm, args, libm::atan2))
        .method("hypot", 2, hypot)
        .method("imul", 2, |vm, args| binary(vm, args, |a, b| to_int32(a).wrapping_mul(to_int32(b)).into()))
        .method("max", 2, |vm, args| extreme(vm, args, f64::NEG_INFINITY, |x, best| x.total_cmp(&best).is_gt()))
        .method("min", 2, |vm, args| extreme(vm, args, f64::INFINITY, |x, best| x.total_cmp(&best).is_lt()))
        .method("pow", 2, |vm, args| binary(vm, args, power))
        .method("random", 0, |vm, _| Ok(((vm.state.random() >> 11) as f64 / (1_u64 << 53) as f64).into()))
        .tag("Math");
}

#[inline(always)]
fn binary(vm: &mut Vm, args: &Args, function: impl Fn(f64, f64) -> f64) -> Result {
    vm.heap.spend(SERIES_FUEL);
    Ok(function(vm.to_number(args.get(0))?, vm.to_number(args.get(1))?).into())
}

#[inline(always)]
fn extreme(vm: &mut Vm, args: &Args, mut best: f64, beats: impl Fn(f64, f64) -> bool) -> Result {
    vm.heap.spend(args.values.len() as u64);
    let mut any_nan = false;
    for &value in args.values {
        let number = vm.to_number(value)?;
        any_nan |= number.is_nan();
        best = if beats(number, best) { number } else { best };
    }
    Ok(if any_nan { Value::NAN } else { best.into() })
}

/// A compensated sum of scaled squares, which rounds as V8's does.
fn hypot(vm: &mut Vm, args: &Args) -> Result {
    vm.charge(SERIES_FUEL * args.values.len() as u64)?;
    let sides = args.values.iter().map(|&value| vm.to_number(value)).collect::<Result<Vec<_>>>()?;
    let longest = sides.iter().fold(0.0, |longest, side| side.abs().max(longest));
    if longest.is_infinite() || sides.iter().all(|&side| side == 0.0) {
        return Ok(longest.into());
    }
    let (sum, _) = sides.iter().fold((0.0, 0.0), |(sum, excess), side| {
        let term = (side / longest) * (side / longest) - excess;
        (sum + term, (sum + term - sum) - term)
    });
    Ok((f64::sqrt(sum) * longest).into())
}

/// Ties go up, where Rust's go away from zero.
fn round(x: f64) -> f64 {
    let above = x.ceil();
    if above - 0.5 > x { above - 1.0 } else { above }
}

fn round_to_half_float(x: f64) -> f64 {
    const LARGEST: f64 = 65504.0;
    let unit = libm::ldexp(1.0, libm::frexp(x).1.max(-13) - 11);
    let rounded = (x / unit).round_ties_even() * unit;
    if rounded.abs() > LARGEST { x * f64::INFINITY } else { rounded }
}

/// The formula that V8 uses. `libm`'s rounds otherwise for one number in sixteen.
fn log10(x: f64) -> f64 {
    const LOG10_2_HIGH: f64 = f64::from_bits(0x3FD3_4413_509F_6000);
    const LOG10_2_LOW: f64 = f64::from_bits(0x3D59_FEF3_11F1_2B36);
    let (fraction, exponent) = libm::frexp(x);
    let (fraction, exponent) = if exponent > 0 { (fraction * 2.0, exponent - 1) } else { (fraction, exponent) };
    let exponent = f64::from(exponent);
    exponent * LOG10_2_LOW + consts::LOG10_E * libm::log(fraction) + exponent * LOG10_2_HIGH
}
