//! The arguments of `console.log` as one string, as Node's `util.format` writes it.

use crate::builtins::inspect::{Options, inspect};
use crate::heap::{Class, Kind, Value, name, symbol};
use crate::realm::realm;
use crate::vm::{Result, Vm};

pub(super) fn format(vm: &mut Vm, values: &[Value]) -> Result<String> {
    let Some((&first, mut rest)) = values.split_first() else { return Ok(String::new()) };
    let mut text = plain(vm, first)?;
    if first.as_string().is_some() && !rest.is_empty() && text.contains('%') {
        text = fill_in(vm, &text, &mut rest)?;
    }
    for &value in rest {
        text.push(' ');
        text.push_str(&plain(vm, value)?);
        vm.reserve(text.len())?;
    }
    Ok(text)
}

fn plain(vm: &mut Vm, value: Value) -> Result<String> {
    let value = vm.settle(value)?;
    if value.as_string().is_some() { vm.to_rust_string(value) } else { inspect(vm, value, Options::default()) }
}

/// Replaces the template's placeholders while there are values, and leaves those that it did not use.
fn fill_in(vm: &mut Vm, template: &str, values: &mut &[Value]) -> Result<String> {
    let mut text = String::with_capacity(template.len());
    let mut characters = template.chars();
    while let Some(character) = characters.next() {
        match (character == '%').then(|| characters.next()).flatten() {
            None | Some('%') => text.push(character),
            Some(letter)
                if "sdifjoOc".contains(letter)
                    && let Some(&value) = values.split_off_first() =>
            {
                text.push_str(&placeholder(vm, letter, value)?);
                vm.reserve(text.len())?;
            }
            Some(other) => text.extend(['%', other]),
        }
    }
    Ok(text)
}

fn placeholder(vm: &mut Vm, letter: char, value: Value) -> Result<String> {
    let (value, usual) = (vm.settle(value)?, Options::default());
    let mut through = |function| vm.call(realm().global(function).unwrap_or_default(), Value::UNDEFINED, &[value]);
    let (value, options) = match letter {
        'c' => return Ok(String::new()),
        'd' | 'i' | 'f' if value.as_symbol().is_some() => (Value::NAN, usual),
        'i' => (through("parseInt")?, usual),
        'f' => (through("parseFloat")?, usual),
        'd' => (vm.to_number(value)?.into(), usual),
        'j' => {
            let json = vm.call(vm.hidden("consoleJson"), Value::UNDEFINED, &[value])?;
            return vm.to_rust_string(json);
        }
        's' if has_own_text(vm, value)? => return vm.to_rust_string(value),
        's' => (value, Options { depth: 0, ..usual }),
        'o' => (value, Options { depth: 4, hidden: true, ..usual }),
        _ => (value, usual),
    };
    inspect(vm, value, options)
}

/// Whether `%s` converts the value to a string, as opposed to inspecting it.
fn has_own_text(vm: &mut Vm, value: Value) -> Result<bool> {
    if !value.is_object() || vm.heap.is_callable(value) {
        return Ok(value.as_string().is_some() || value.is_object());
    }
    if matches!(vm.heap.kind(value), Kind::Record(Class::Url | Class::UrlSearchParams, _)) {
        return Ok(true);
    }
    for key in [name::TO_STRING, symbol::TO_PRIMITIVE] {
        let method = vm.get(value, key)?;
        if vm.heap.is_callable(method) && method.as_object().is_some_and(|method| !method.is_built_in()) {
            return Ok(true);
        }
    }
    Ok(false)
}
