//! Fast paths of native functions, which need no log.
//!
//! A fast path runs no script code, so it is never suspended. A second run therefore knows that the first one did not
//! take it, and must not take it either, whatever has changed since.

use super::{Abrupt, Args, Result, Vm};
use crate::heap::Value;

impl Vm<'_> {
    /// The outcome of `fast`, or `None` if that gives [`Abrupt::BAIL`]. An outcome must end the native function, or
    /// the [`Vm::once`] that this is called in.
    #[inline(always)]
    pub fn shortcut(&mut self, fast: impl FnOnce(&mut Self) -> Result) -> Option<Result> {
        (!self.is_replaying()).then(|| fast(self)).filter(|outcome| !matches!(outcome, Err(Abrupt::BAIL)))
    }

    /// A method that is `fast` for the usual values, and the library function `script` for any other.
    #[inline(always)]
    pub fn fast_or(&mut self, args: &Args, fast: impl FnOnce(&mut Self, &Args) -> Result, script: &str) -> Result {
        self.shortcut(|vm| fast(vm, args)).unwrap_or_else(|| self.call_library(script, args.this, args.values))
    }

    #[inline(never)]
    pub fn call_library(&mut self, function: &str, this: Value, args: &[Value]) -> Result {
        self.call(self.hidden(function), this, args)
    }
}
