//! `URLSearchParams`. Its record holds an array of names and values in turn, and the URL that it belongs to, if any.

use url::form_urlencoded;

use super::{BYTE_FUEL, input};
use crate::heap::{Class, Kind, Text, Value, proto, symbol};
use crate::realm::Builder;
use crate::vm::{Args, Result, Vm};

/// A name and a value, both strings.
type Pair = [Value; 2];

pub(super) fn install(realm: &mut Builder) {
    realm.intrinsic("$searchPair", pair_at).library(include_str!("search.js"));
    realm.constructor("URLSearchParams", 0, construct, proto::URL_SEARCH_PARAMS);
    realm
        .on(proto::URL_SEARCH_PARAMS)
        .method("append", 2, append)
        .method("delete", 1, delete)
        .method("get", 1, |vm, args| Ok(values(vm, args, None)?.first().copied().unwrap_or(Value::NULL)))
        .method("getAll", 1, |vm, args| values(vm, args, None).map(|values| vm.heap.new_array(values)))
        .method("has", 1, |vm, args| Ok((!values(vm, args, Some(args.get(1)))?.is_empty()).into()))
        .method("set", 2, set)
        .method("sort", 0, sort)
        .method("toString", 0, |vm, args| serialize(vm, args.this).map(|text| vm.string(&text)))
        .getter("size", |vm, args| list(vm, args.this).map(|list| view(vm, list).len().into()))
        .script("entries", 0, "searchEntries")
        .script("forEach", 1, "searchForEach")
        .script("keys", 0, "searchKeys")
        .script("values", 0, "searchValues")
        .alias("[Symbol.iterator]", "entries")
        .tag("URLSearchParams");
}

fn construct(vm: &mut Vm, args: &Args) -> Result {
    if args.new_target.is_undefined() {
        return Err(vm.type_error("Class constructor URLSearchParams cannot be invoked without 'new'"));
    }
    let prototype = vm.prototype_for(args, proto::URL_SEARCH_PARAMS)?;
    let source = vm.settle(args.get(0))?;
    let mut pairs = Vec::new();
    let mut add = |vm: &mut Vm, name, value| {
        pairs.push([well_formed(vm, name)?, well_formed(vm, value)?]);
        Ok(())
    };
    match source.as_object() {
        Some(_) if vm.get_method(source, symbol::ITERATOR)?.is_some() => {
            vm.for_each(
                source,
                |vm, pair| match if pair.is_object() { vm.list(pair, None)? } else { Vec::new() }[..] {
                    [name, value] => add(vm, name, value),
                    _ => Err(vm.type_error("Each query pair must be an iterable [name, value] tuple")),
                },
            )?
        }
        Some(object) => vm.for_each_entry(object, false, |vm, key, value| {
            let name = vm.heap.key_name(key);
            add(vm, name, value)
        })?,
        None if source.is_nullish() => {}
        None => {
            let text = input(vm, source)?;
            pairs = parse(vm, text.strip_prefix('?').unwrap_or(&text))?;
        }
    }
    Ok(create(vm, prototype, pairs, Value::UNDEFINED))
}

pub(super) fn create(vm: &mut Vm, prototype: Value, pairs: Vec<Pair>, url: Value) -> Value {
    let record = [vm.heap.new_array(pairs.into_flattened()), url];
    vm.heap.create(prototype, Kind::Record(Class::UrlSearchParams, record.into())).value()
}

pub(super) fn parse(vm: &mut Vm, query: &str) -> Result<Vec<Pair>> {
    let mut pairs = Vec::new();
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        vm.reserve_items(2)?;
        pairs.push([vm.string(&name), vm.string(&value)]);
    }
    Ok(pairs)
}

pub(super) fn serialize(vm: &mut Vm, this: Value) -> Result<String> {
    let (mut query, mut bytes) = (form_urlencoded::Serializer::new(String::new()), 0);
    for [name, value] in pairs(vm, this)? {
        let (name, value) = (vm.to_rust_string(name)?, vm.to_rust_string(value)?);
        let length = name.len() + value.len() + 2;
        bytes += 3 * length;
        vm.reserve(bytes)?;
        vm.charge(BYTE_FUEL * length as u64)?;
        query.append_pair(&name, &value);
    }
    Ok(query.finish())
}

pub(super) fn replace(vm: &mut Vm, this: Value, pairs: Vec<Pair>) {
    let new = vm.heap.new_array(pairs.into_flattened());
    if let Some([list, _]) = vm.heap.record_mut(this, Class::UrlSearchParams) {
        *list = new;
    }
}

/// A string with U+FFFD for any half of a surrogate pair.
fn well_formed(vm: &mut Vm, value: Value) -> Result {
    let text = vm.to_rust_string(value)?;
    vm.reserve_text(text.len())?;
    Ok(vm.string(&text))
}

fn list(vm: &mut Vm, this: Value) -> Result {
    let list = vm.heap.record(this, Class::UrlSearchParams).and_then(<[Value]>::first).copied();
    list.ok_or_else(|| vm.wrong(this, "is not a URLSearchParams"))
}

fn view<'v>(vm: &'v Vm, list: Value) -> &'v [Pair] {
    vm.heap.items(list).map_or(&[], |items| items.as_chunks().0)
}

fn pairs(vm: &mut Vm, this: Value) -> Result<Vec<Pair>> {
    let pairs = list(vm, this).map(|list| view(vm, list).to_vec())?;
    vm.charge(30 + 10 * pairs.len() as u64)?;
    Ok(pairs)
}

/// `$searchPair(params, index)`: a new array, or undefined past the end.
fn pair_at(vm: &mut Vm, args: &Args) -> Result {
    let list = list(vm, args.get(0))?;
    let pair = args.get(1).as_u32().and_then(|index| view(vm, list).get(index as usize).copied());
    Ok(pair.map_or(Value::UNDEFINED, |pair| vm.heap.new_array(pair.into())))
}

/// The pairs that have the name in the first argument and the `value`, if one is given, and the pairs that do not.
fn partition(vm: &mut Vm, args: &Args, value: Option<Value>) -> Result<(Vec<Pair>, Vec<Pair>)> {
    let name = well_formed(vm, args.get(0))?;
    let value = value.filter(|value| !value.is_undefined()).map(|value| well_formed(vm, value)).transpose()?;
    Ok(pairs(vm, args.this)?.into_iter().partition(|pair| {
        vm.heap.strictly_equal(pair[0], name) && value.is_none_or(|value| vm.heap.strictly_equal(pair[1], value))
    }))
}

fn values(vm: &mut Vm, args: &Args, value: Option<Value>) -> Result<Vec<Value>> {
    Ok(partition(vm, args, value)?.0.into_iter().map(|pair| pair[1]).collect())
}

fn new_pair(vm: &mut Vm, args: &Args) -> Result<Pair> {
    if args.values.len() < 2 {
        return Err(vm.type_error("The \"name\" and \"value\" arguments must be specified"));
    }
    Ok([well_formed(vm, args.get(0))?, well_formed(vm, args.get(1))?])
}

fn append(vm: &mut Vm, args: &Args) -> Result {
    let (pair, list) = (new_pair(vm, args)?, list(vm, args.this)?);
    pair.into_iter().for_each(|text| _ = vm.heap.push_item(list, text));
    Ok(changed(vm, args.this))
}

fn delete(vm: &mut Vm, args: &Args) -> Result {
    let (_, others) = partition(vm, args, Some(args.get(1)))?;
    replace(vm, args.this, others);
    Ok(changed(vm, args.this))
}

fn set(vm: &mut Vm, args: &Args) -> Result {
    let new = new_pair(vm, args)?;
    let mut pairs = pairs(vm, args.this)?;
    let first = pairs.iter().position(|pair| vm.heap.strictly_equal(pair[0], new[0])).unwrap_or(pairs.len());
    pairs.retain(|pair| !vm.heap.strictly_equal(pair[0], new[0]));
    pairs.insert(first, new);
    replace(vm, args.this, pairs);
    Ok(changed(vm, args.this))
}

fn sort(vm: &mut Vm, args: &Args) -> Result {
    let mut pairs = pairs(vm, args.this)?;
    let units: usize = pairs.iter().map(|pair| 10 + name(vm, pair).len()).sum();
    vm.charge(units as u64 * u64::from(pairs.len().max(1).ilog2()))?;
    pairs.sort_by_key(|pair| name(vm, pair));
    replace(vm, args.this, pairs);
    Ok(changed(vm, args.this))
}

fn name<'v>(vm: &'v Vm, pair: &Pair) -> Text<'v> {
    pair[0].as_string().map_or(Text::Narrow(b""), |name| vm.heap.text(name))
}

/// Tells the URL that its text is out of date.
fn changed(vm: &mut Vm, this: Value) -> Value {
    if let Some(&[_, url]) = vm.heap.record(this, Class::UrlSearchParams)
        && let Some([_, _, changed]) = vm.heap.record_mut(url, Class::Url)
    {
        *changed = Value::TRUE;
    }
    Value::UNDEFINED
}
