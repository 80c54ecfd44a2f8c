//! How straight-line Rust code survives a pause.
//!
//! A native function or a slow step that is suspended is later run again from its start. Whatever it did through
//! [`Vm::once`] is not done again: the logged result is given instead. Every operation of [`Vm`] that can run script
//! code, or whose answer script code could change, goes through `once`. So the one rule for such code is:
//!
//! **Before the last thing that may run script code, use the heap directly only inside `once`**, except to read what
//! never changes (the text of a string, the class of an object) or to make a value that nothing else sees until then.

use super::{Abrupt, Result, Vm};
use crate::heap::Value;
use crate::ir::Site;

/// The entry of an operation that had not finished.
const UNFINISHED: Result = Err(Abrupt::SUSPEND);

impl Vm<'_> {
    /// Does `action`, unless this is a second run that has not yet caught up with the first. It may be nested.
    #[inline]
    pub fn once(&mut self, action: impl FnOnce(&mut Self) -> Result) -> Result {
        match self.work.replay.pop() {
            Some(UNFINISHED) => {}
            Some(entry) => {
                self.work.log.push(entry);
                return entry;
            }
            None => self.charge(6)?,
        }
        let at = self.work.log.len();
        self.work.log.push(UNFINISHED);
        let result = action(self);
        if result != UNFINISHED {
            self.work.log.truncate(at);
            self.work.log.push(result);
        }
        result
    }

    /// Whether this is a second run that has not yet caught up with the first.
    #[inline(always)]
    pub fn is_replaying(&self) -> bool {
        !self.work.replay.is_empty()
    }

    /// [`Vm::once`] for a test.
    #[inline]
    pub fn check(&mut self, test: impl FnOnce(&mut Self) -> Result<bool>) -> Result<bool> {
        Ok(self.once(|vm| test(vm).map(Value::from))? == Value::TRUE)
    }

    /// [`Vm::once`] for a list.
    pub fn once_list(&mut self, make: impl FnOnce(&mut Self) -> Result<Vec<Value>>) -> Result<Vec<Value>> {
        let list = self.once(|vm| make(vm).map(|values| vm.heap.new_array(values)))?;
        Ok(self.heap.items(list).map(|items| items.to_vec()).unwrap_or_default())
    }

    /// Runs something that leaves frames of its own when it is suspended, such as [`Vm::invoke`], and so is not run
    /// again: what those frames give in the end is its result. `action` must not itself use the log.
    #[inline]
    pub fn hook(&mut self, action: impl FnOnce(&mut Self) -> Result) -> Result {
        self.once(|vm| {
            vm.nested(|vm| {
                vm.set_site(Site::NOWHERE);
                action(vm)
            })
        })
    }

    /// Runs `body` with a log of its own. If it is suspended, `keep` gets that log, to leave a frame with it.
    #[inline(always)]
    pub fn logged<T>(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<T>,
        keep: impl FnOnce(&mut Self, Vec<Result>),
    ) -> Result<T> {
        let base = self.work.log.len();
        let result = body(self);
        if self.work.log.len() > base {
            if matches!(result, Err(Abrupt::SUSPEND)) {
                let log = self.work.log.split_off(base);
                keep(self, log);
            }
            self.work.log.truncate(base);
        }
        result
    }

    /// Makes the next [`Vm::logged`] a second run. `input` is what its unfinished hook has given.
    pub fn prepare_replay(&mut self, mut log: Vec<Result>, input: Result) {
        // Catching up takes as long as the log is, so at least that much new work is allowed before the next stop.
        self.work.slice_end = self.work.slice_end.saturating_add(log.len() as u64 * self.work.slice.min(64));
        self.heap.postpone_collection(log.len() * 64);
        log.pop();
        log.push(input);
        log.reverse();
        self.work.replay = log;
    }
}
