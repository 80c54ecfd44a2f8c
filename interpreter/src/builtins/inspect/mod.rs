//! Values as text for people.

use crate::heap::Value;
use crate::vm::Vm;

pub(crate) fn preview(vm: &mut Vm, value: Value) -> String {
    vm.describe(value)
}

pub(crate) fn shape(_: &mut Vm, _: Value) -> String {
    "unknown".into()
}
