//! `Intl`, `localeCompare` and the `toLocale` methods of numbers and dates.

mod formatter;

use planscript_intl::{
    Collator, DateTimeFormat, Decimal, ListFormat, NumberFormat, Options, Parts, PluralRules, RelativeTimeFormat, Shown,
};

pub(super) use self::formatter::locale;
use self::formatter::{Arguments, FORMAT_FUEL, bound, class, refusal, this_formatter};
use super::{date, number};
use crate::heap::{Str, Text, proto};
use crate::realm::Builder;
use crate::vm::{Args, Hint, Result, Vm};

pub(super) fn install(realm: &mut Builder) {
    let intl = realm.namespace("Intl").tag("Intl").object;
    realm
        .intrinsic("$collate", collate)
        .intrinsic("$formatDate", |vm, args| {
            let (format, time) = date_and_format(vm, args)?;
            date_text(vm, &format, time)
        })
        .intrinsic("$formatNumber", |vm, args| number_parts(vm, args).and_then(|parts| text(vm, parts)));

    class::<Collator>(realm, intl).getter("compare", |vm, args| bound::<Collator>(vm, args, "$collate"));
    class::<DateTimeFormat>(realm, intl)
        .getter("format", |vm, args| bound::<DateTimeFormat>(vm, args, "$formatDate"))
        .method("formatToParts", 1, |vm, args| {
            let (format, time) = date_and_format(vm, args)?;
            let parts = format.format_to_parts(time).map_err(|error| refusal(vm, &error))?;
            part_list(vm, &parts, None)
        });
    class::<ListFormat>(realm, intl)
        .method("format", 1, |vm, args| list_parts(vm, args).and_then(|parts| text(vm, parts)))
        .method("formatToParts", 1, |vm, args| list_parts(vm, args).and_then(|parts| part_list(vm, &parts, None)));
    class::<NumberFormat>(realm, intl)
        .getter("format", |vm, args| bound::<NumberFormat>(vm, args, "$formatNumber"))
        .method("formatToParts", 1, |vm, args| number_parts(vm, args).and_then(|parts| part_list(vm, &parts, None)));
    class::<PluralRules>(realm, intl).method("select", 1, |vm, args| {
        let category = this_formatter::<PluralRules>(vm, args)?.select(vm.to_number(args.get(0))?);
        Ok(vm.string(category))
    });
    class::<RelativeTimeFormat>(realm, intl)
        .method("format", 2, |vm, args| relative_parts(vm, args).and_then(|(parts, _)| text(vm, parts)))
        .method("formatToParts", 2, |vm, args| {
            let (parts, unit) = relative_parts(vm, args)?;
            part_list(vm, &parts, Some(unit.trim_end_matches('s')))
        });

    realm.on(proto::STRING).method("localeCompare", 1, locale_compare);
    realm.on(proto::NUMBER).method("toLocaleString", 0, |vm, args| {
        let value = number::this_number(vm, args, "toLocaleString")?;
        let format = Arguments::read::<NumberFormat>(vm, args.values)?.build::<NumberFormat>(vm)?;
        text(vm, format.format(value.into()))
    });
    realm
        .on(proto::DATE)
        .method("toLocaleDateString", 0, |vm, args| date_to_locale(vm, args, Shown::Date))
        .method("toLocaleString", 0, |vm, args| date_to_locale(vm, args, Shown::Both))
        .method("toLocaleTimeString", 0, |vm, args| date_to_locale(vm, args, Shown::Time));
}

fn locale_compare(vm: &mut Vm, args: &Args) -> Result {
    if args.this.is_nullish() {
        return Err(vm.type_error("String.prototype.localeCompare called on null or undefined"));
    }
    let (left, right) = (vm.to_string(args.this)?, vm.to_string(args.get(0))?);
    let collator = Arguments::read::<Collator>(vm, args.rest(1))?.build(vm)?;
    compare(vm, &collator, left, right)
}

fn collate(vm: &mut Vm, args: &Args) -> Result {
    let collator = this_formatter(vm, args)?;
    let (left, right) = (vm.to_string(args.get(0))?, vm.to_string(args.get(1))?);
    compare(vm, &collator, left, right)
}

fn compare(vm: &mut Vm, collator: &Collator, left: Str, right: Str) -> Result {
    vm.charge(8 * (vm.heap.string_length(left) + vm.heap.string_length(right)) as u64)?;
    let order = match (vm.heap.text(left), vm.heap.text(right)) {
        (Text::Wide(left), Text::Wide(right)) => collator.compare_utf16(left, right),
        (left, right) => collator.compare(&left.to_lossy(), &right.to_lossy()),
    };
    Ok((order as i32).into())
}

fn date_to_locale(vm: &mut Vm, args: &Args, shown: Shown) -> Result {
    let time = date::time_at_call(vm, args)?;
    if time.is_nan() {
        return Ok(vm.string("Invalid Date"));
    }
    let Arguments { locale, options } = Arguments::read::<DateTimeFormat>(vm, args.values)?;
    vm.charge(FORMAT_FUEL)?;
    let format = DateTimeFormat::new(locale, &options, &vm.work.zone, shown).map_err(|error| refusal(vm, &error))?;
    date_text(vm, &format, time)
}

fn date_and_format(vm: &mut Vm, args: &Args) -> Result<(DateTimeFormat, f64)> {
    let format = this_formatter(vm, args)?;
    Ok((format, if args.get(0).is_undefined() { date::now(vm) } else { vm.to_number(args.get(0))? }))
}

fn date_text(vm: &mut Vm, format: &DateTimeFormat, time: f64) -> Result {
    format.format(time).map(|text| vm.string(&text)).map_err(|error| refusal(vm, &error))
}

fn number_parts(vm: &mut Vm, args: &Args) -> Result<Parts> {
    let format = this_formatter::<NumberFormat>(vm, args)?;
    let value = vm.to_primitive(args.get(0), Hint::Number)?;
    // A string keeps the digits that a number would lose.
    let exact = if value.as_string().is_some() { Decimal::parse(vm.to_rust_string(value)?.trim()) } else { None };
    Ok(format.format(exact.map_or_else(|| vm.to_number(value).map(Decimal::from), Ok)?))
}

fn list_parts(vm: &mut Vm, args: &Args) -> Result<Parts> {
    let format = this_formatter::<ListFormat>(vm, args)?;
    let (mut items, mut bytes) = (Vec::new(), 0);
    if !args.get(0).is_undefined() {
        vm.for_each(args.get(0), |vm, item| {
            let string = item.as_string().ok_or_else(|| vm.wrong(item, "is not a string"))?;
            bytes += 100 + 6 * vm.heap.string_length(string);
            vm.reserve(bytes)?;
            vm.charge(50)?;
            vm.to_rust_string(item).map(|item| items.push(item))
        })?;
    }
    Ok(format.format(&items))
}

fn relative_parts(vm: &mut Vm, args: &Args) -> Result<(Parts, String)> {
    let format = this_formatter::<RelativeTimeFormat>(vm, args)?;
    let (value, unit) = (vm.to_number(args.get(0))?, vm.to_rust_string(args.get(1))?);
    Ok((format.format(value, &unit).map_err(|error| refusal(vm, &error))?, unit))
}

fn text(vm: &mut Vm, parts: Parts) -> Result {
    let text = parts.into_text();
    vm.charge(10 * text.len() as u64)?;
    Ok(vm.string(&text))
}

/// What `formatToParts` gives. In a relative time, the pieces of the number carry their unit.
fn part_list(vm: &mut Vm, parts: &Parts, unit: Option<&str>) -> Result {
    let mut list = Vec::new();
    for (kind, value) in parts.iter() {
        vm.charge(200 + value.len() as u64)?;
        let part = Options::default().with("type", kind).with("value", value);
        let part = unit.filter(|_| kind != "literal").into_iter().fold(part, |part, unit| part.with("unit", unit));
        list.push(formatter::object_of(vm, &part).value());
    }
    Ok(vm.heap.new_array(list))
}
