//! What a scout does with a step that needs a value it does not know.

use super::{Code, Flow};
use crate::heap::Value;
use crate::ir::Label;
use crate::realm::realm;
use crate::vm::{Args, Result, Vm};

impl Vm<'_> {
    pub(super) fn pass_unknown(&mut self, _code: &Code, _at: Label, _frame: &mut [Value]) -> Flow {
        Flow::Stop(self.broken())
    }

    pub(super) fn call_unknown(&mut self, _args: &[Value]) -> Result {
        Err(self.broken())
    }

    pub fn scout_native(&mut self, callee: Value, index: u32, args: &Args) -> Result {
        self.call_native(callee, realm().native(index), args)
    }
}
