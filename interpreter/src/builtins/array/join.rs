//! The fast path that makes text of a dense array of primitives.

use super::dense::items;
use crate::heap::{Text, Type, Value};
use crate::vm::{Abrupt, Args, Result, Vm};

pub(super) fn join(vm: &mut Vm, args: &Args) -> Result {
    let separator = match args.get(0) {
        Value::UNDEFINED => vm.heap.unit_string(b','.into()),
        separator => vm.heap.primitive_string(separator).ok_or(Abrupt::BAIL)?,
    };
    vm.charge(4 * items(vm, args.this)?.len() as u64)?;
    let joined = vm.heap.build_string(|heap, text| {
        let separator = heap.text(separator);
        for (index, item) in heap.items(args.this).ok_or(Abrupt::BAIL)?.iter().enumerate() {
            match separator {
                _ if index == 0 || separator.is_empty() => {}
                Text::Narrow(&[unit]) => text.push_unit(unit.into()),
                _ => text.push(separator),
            }
            match item.unpack() {
                Type::String(string) => text.push(heap.text(string)),
                Type::Number(number) => text.push_number(number),
                Type::Boolean(truth) => text.push_str(if truth { "true" } else { "false" }),
                Type::Undefined | Type::Null => {}
                Type::Object(_) | Type::Symbol(_) | Type::Unknown => return Err(Abrupt::BAIL),
            }
            if !heap.fits_text(text.len()) {
                return Err(Abrupt::FATAL);
            }
        }
        Ok(())
    });
    joined.map(Value::from).map_err(|abrupt| if abrupt == Abrupt::FATAL { vm.out_of_memory() } else { abrupt })
}

pub(super) fn to_string(vm: &mut Vm, args: &Args) -> Result {
    vm.heap.plain_items(args.this).ok_or(Abrupt::BAIL)?;
    join(vm, &Args::new(args.this, &[]))
}

/// `$setJoining(object, joining)` gives whether the object was being joined before.
pub(super) fn set_joining(vm: &mut Vm, args: &Args) -> Result {
    let (notes, object) = (&mut vm.state.notes, args.get(0));
    Ok(if args.get(1) == Value::TRUE { !notes.insert(object, Value::TRUE) } else { notes.remove(object) }.into())
}
