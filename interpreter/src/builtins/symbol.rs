//! `Symbol`, with the registry of `Symbol.for`.

use crate::heap::{Attrs, Kind, Sym, Table, Value, proto, symbol};
use crate::realm::Builder;
use crate::vm::{Args, Result, Vm};

pub(super) fn install(realm: &mut Builder) {
    let mut constructor = realm.constructor("Symbol", 0, construct, proto::SYMBOL);
    constructor.method("for", 1, registered).method("keyFor", 1, key_for);
    for &(symbol, name) in symbol::ALL {
        constructor.value(name, symbol, Attrs::NONE);
    }
    realm
        .on(proto::SYMBOL)
        .method("toString", 0, to_string)
        .method("valueOf", 0, value_of)
        .getter("description", |vm, args| this_symbol(vm, args).map(|symbol| vm.heap.description(symbol)))
        .method("[Symbol.toPrimitive]", 1, value_of)
        .tag("Symbol");
}

fn construct(vm: &mut Vm, args: &Args) -> Result {
    let description = match args.get(0) {
        _ if !args.new_target.is_undefined() => return Err(vm.type_error("Symbol is not a constructor")),
        Value::UNDEFINED => Value::UNDEFINED,
        description => vm.to_string(description)?.value(),
    };
    Ok(vm.heap.new_symbol(description, false).into())
}

fn registered(vm: &mut Vm, args: &Args) -> Result {
    let key = vm.to_string(args.get(0))?;
    let key = vm.heap.intern(key).value();
    Ok(vm.state.symbols.get(key).unwrap_or_else(|| {
        let symbol = vm.heap.new_symbol(key, false).into();
        vm.heap.account(Table::ENTRY_BYTES);
        vm.state.symbols.push(key, symbol);
        symbol
    }))
}

fn key_for(vm: &mut Vm, args: &Args) -> Result {
    let Some(symbol) = args.get(0).as_symbol() else { return Err(vm.wrong(args.get(0), "is not a symbol")) };
    let key = vm.heap.description(symbol);
    Ok(if vm.state.symbols.get(key) == Some(symbol.into()) { key } else { Value::UNDEFINED })
}

fn this_symbol(vm: &mut Vm, args: &Args) -> Result<Sym> {
    let inner = if let &Kind::Boxed(inner) = vm.heap.kind(args.this) { inner } else { args.this };
    inner.as_symbol().ok_or_else(|| vm.wrong(args.this, "is not a symbol"))
}

fn value_of(vm: &mut Vm, args: &Args) -> Result {
    this_symbol(vm, args).map(Value::from)
}

fn to_string(vm: &mut Vm, args: &Args) -> Result {
    let symbol = value_of(vm, args)?;
    let text = vm.describe(symbol);
    Ok(vm.string(&text))
}
