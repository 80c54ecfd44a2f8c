//! `Date`. Local time is that of the run's zone, and the clock is the run's.

use planscript_intl::{self as intl, Fields, Shown, make_date, time_clip};

use crate::heap::{Attrs, Kind, Value, name, proto};
use crate::realm::Builder;
use crate::vm::{Args, Hint, Result, Vm};

/// The fuel for splitting or joining a date, and for reading or writing one as text.
const CALENDAR_FUEL: u64 = 40;
const TEXT_FUEL: u64 = 300;

/// Positions in what [`make_date`] takes. The hours are the first of those that belong to the clock.
const YEAR: usize = 0;
const HOURS: usize = 3;
const FIELDS: usize = 7;

pub(super) fn install(realm: &mut Builder) {
    realm
        .constructor("Date", 7, construct, proto::DATE)
        .method("now", 0, |vm, _| Ok(now(vm).into()))
        .method("parse", 1, |vm, args| parse(vm, args.get(0)).map(Value::from))
        .method("UTC", 7, |vm, args| Ok(time_clip(join(vm, args)?).into()));
    let mut date = realm.on(proto::DATE);
    macro_rules! fields {
        ($($index:literal $name:literal $length:literal,)*) => {$(
            date.method(concat!("get", $name), 0, |vm, args| get(vm, args, true, |fields| fields.to_array()[$index]))
                .method(concat!("getUTC", $name), 0, |vm, args| get(vm, args, false, |fields| fields.to_array()[$index]))
                .method(concat!("set", $name), $length, |vm, args| set(vm, args, true, $index))
                .method(concat!("setUTC", $name), $length, |vm, args| set(vm, args, false, $index));
        )*};
    }
    fields! { 0 "FullYear" 3, 1 "Month" 2, 2 "Date" 1, 3 "Hours" 4, 4 "Minutes" 3, 5 "Seconds" 2, 6 "Milliseconds" 1, }
    date.method("getDay", 0, |vm, args| get(vm, args, true, |fields| fields.weekday.into()))
        .method("getUTCDay", 0, |vm, args| get(vm, args, false, |fields| fields.weekday.into()))
        .method("getYear", 0, |vm, args| get(vm, args, true, |fields| (fields.year - 1900).into()))
        .method("getTime", 0, |vm, args| this_time(vm, args).map(Value::from))
        .method("getTimezoneOffset", 0, timezone_offset)
        .method("setTime", 1, set_time)
        .method("toDateString", 0, |vm, args| local_text(vm, args, Shown::Date))
        .method("toISOString", 0, to_iso_string)
        .method("toJSON", 1, to_json)
        .method("toString", 0, |vm, args| local_text(vm, args, Shown::Both))
        .method("toTimeString", 0, |vm, args| local_text(vm, args, Shown::Time))
        .method("toUTCString", 0, |vm, args| this_time(vm, args).and_then(|time| text(vm, &intl::utc_string(time))))
        .alias("toGMTString", "toUTCString")
        .method("valueOf", 0, |vm, args| this_time(vm, args).map(Value::from))
        .method_with("[Symbol.toPrimitive]", 1, to_primitive, Attrs::CONFIGURABLE);
}

pub(super) fn now(vm: &Vm) -> f64 {
    vm.state.now as f64
}

fn construct(vm: &mut Vm, args: &Args) -> Result {
    let time = match *args.values {
        _ if args.new_target.is_undefined() => {
            return text(vm, &intl::local_string(now(vm), &vm.work.zone, Shown::Both));
        }
        [] => vm.once(|vm| Ok(now(vm).into()))?,
        [value] => vm.once(|vm| time_of(vm, value).map(Value::from))?,
        _ => join(vm, args).map(|local| vm.work.zone.to_utc(local))?.into(),
    };
    let time = time_clip(vm.to_number(time)?);
    let prototype = vm.prototype_for(args, proto::DATE)?;
    Ok(vm.heap.create(prototype, Kind::Date(time)).value())
}

fn time_of(vm: &mut Vm, value: Value) -> Result<f64> {
    if let Kind::Date(time) = vm.heap.kind(value) {
        return Ok(*time);
    }
    let value = vm.to_primitive(value, Hint::Default)?;
    if value.as_string().is_some() { parse(vm, value) } else { vm.to_number(value) }
}

fn parse(vm: &mut Vm, value: Value) -> Result<f64> {
    let text = vm.to_rust_string(value)?;
    vm.charge(CALENDAR_FUEL + 8 * text.len() as u64)?;
    Ok(intl::parse_date(&text, &vm.work.zone))
}

/// The arguments of `new Date(year, month, …)` and `Date.UTC`.
fn join(vm: &mut Vm, args: &Args) -> Result<f64> {
    let mut fields = [f64::NAN, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
    for (field, &value) in fields.iter_mut().zip(args.values) {
        *field = vm.to_number(value)?;
    }
    if (0.0..=99.0).contains(&fields[YEAR].trunc()) {
        fields[YEAR] = fields[YEAR].trunc() + 1900.0;
    }
    vm.charge(CALENDAR_FUEL)?;
    Ok(make_date(fields))
}

/// Not logged: a caller that runs script code afterwards wraps this in [`Vm::once`].
pub(super) fn this_time(vm: &mut Vm, args: &Args) -> Result<f64> {
    match vm.heap.kind(args.this) {
        Kind::Date(time) => Ok(*time),
        _ => Err(vm.wrong(args.this, "is not a Date")),
    }
}

/// The time as it was when the method was called, whatever its arguments do to the date.
pub(super) fn time_at_call(vm: &mut Vm, args: &Args) -> Result<f64> {
    let time = vm.once(|vm| this_time(vm, args).map(Value::from))?;
    vm.to_number(time)
}

fn split(vm: &mut Vm, time: f64, local: bool) -> Option<Fields> {
    vm.heap.spend(CALENDAR_FUEL);
    Fields::of(if local { vm.work.zone.to_local(time) } else { time })
}

fn get(vm: &mut Vm, args: &Args, local: bool, field: impl Fn(Fields) -> f64) -> Result {
    let time = this_time(vm, args)?;
    Ok(split(vm, time, local).map_or(f64::NAN, field).into())
}

fn timezone_offset(vm: &mut Vm, args: &Args) -> Result {
    let time = this_time(vm, args)?;
    vm.charge(CALENDAR_FUEL)?;
    Ok(if time.is_nan() { Value::NAN } else { (-vm.work.zone.offset(time) / 60).into() })
}

/// Sets the field at `first`, and with further arguments the smaller fields of the same half of the date.
fn set(vm: &mut Vm, args: &Args, local: bool, first: usize) -> Result {
    let time = time_at_call(vm, args)?;
    // Only a new year revives an invalid date.
    let old = split(vm, time, local).or_else(|| Fields::of(0.0).filter(|_| first == YEAR));
    let mut fields = old.map_or([f64::NAN; FIELDS], Fields::to_array);
    let settable = &mut fields[first..if first < HOURS { HOURS } else { FIELDS }];
    for (at, field) in settable.iter_mut().enumerate().take(args.values.len().max(1)) {
        *field = vm.to_number(args.get(at))?;
    }
    if old.is_none() {
        return Ok(Value::NAN);
    }
    let time = make_date(fields);
    Ok(store(vm, args, if local { vm.work.zone.to_utc(time) } else { time }))
}

fn set_time(vm: &mut Vm, args: &Args) -> Result {
    this_time(vm, args)?;
    vm.to_number(args.get(0)).map(|time| store(vm, args, time))
}

fn store(vm: &mut Vm, args: &Args, time: f64) -> Value {
    if let Some(Kind::Date(stored)) = vm.heap.kind_mut(args.this) {
        *stored = time_clip(time);
    }
    time_clip(time).into()
}

fn text(vm: &mut Vm, text: &str) -> Result {
    vm.charge(TEXT_FUEL)?;
    Ok(vm.string(text))
}

fn local_text(vm: &mut Vm, args: &Args, shown: Shown) -> Result {
    let time = this_time(vm, args)?;
    vm.charge(3 * TEXT_FUEL)?;
    text(vm, &intl::local_string(time, &vm.work.zone, shown))
}

fn to_iso_string(vm: &mut Vm, args: &Args) -> Result {
    let iso = intl::iso_string(this_time(vm, args)?).ok_or_else(|| vm.range_error("Invalid time value"))?;
    text(vm, &iso)
}

fn to_json(vm: &mut Vm, args: &Args) -> Result {
    let object = vm.to_object(args.this)?.value();
    if vm.to_primitive(object, Hint::Number)?.as_number().is_some_and(|time| !time.is_finite()) {
        return Ok(Value::NULL);
    }
    let key = vm.heap.key("toISOString");
    vm.call_method(object, key, &[])
}

fn to_primitive(vm: &mut Vm, args: &Args) -> Result {
    if !args.this.is_object() {
        return Err(vm.incompatible("Date.prototype[Symbol.toPrimitive]", args.this));
    }
    match args.get(0).as_string().map(|hint| vm.heap.string_key(hint)) {
        Some(name::NUMBER) => vm.ordinary_to_primitive(args.this, Hint::Number),
        Some(name::STRING | name::DEFAULT) => vm.ordinary_to_primitive(args.this, Hint::String),
        _ => Err(vm.wrong(args.get(0), "is not a valid hint")),
    }
}
