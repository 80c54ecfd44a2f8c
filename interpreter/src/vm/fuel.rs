//! The limits on computation and memory, and the points at which the machine looks at them.

use std::sync::atomic::Ordering;

use super::{Abrupt, Result, Vm};
use crate::heap::Value;

/// The fuel between two looks at the limits.
const TICK: u64 = 20_000;

impl Vm<'_> {
    pub fn fuel_used(&self) -> u64 {
        self.state.fuel_used(&self.heap)
    }

    pub fn fuel_left(&self) -> u64 {
        self.work.setup.limits.fuel.saturating_sub(self.fuel_used())
    }

    /// Pays for work that is about to be done. One unit is about a nanosecond.
    #[inline]
    pub fn charge(&mut self, fuel: u64) -> Result<()> {
        self.heap.spend(fuel.min(1 << 56));
        if self.heap.fuel < 0 { self.check_limits() } else { Ok(()) }
    }

    /// Fails the run unless this much may be allocated now.
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        if self.heap.fits(bytes) { Ok(()) } else { Err(self.out_of_memory()) }
    }

    /// [`Vm::reserve`] for an array of this length, with the fuel to fill it.
    pub fn reserve_items(&mut self, count: u64) -> Result<()> {
        self.reserve((count as usize).saturating_mul(size_of::<Value>()))?;
        self.charge(count)
    }

    /// [`Vm::reserve`] for a string of this length.
    pub fn reserve_text(&mut self, units: usize) -> Result<()> {
        if self.heap.fits_text(units) { Ok(()) } else { Err(self.out_of_memory()) }
    }

    pub fn out_of_memory(&mut self) -> Abrupt {
        self.limit(format!("The script needs more memory than its limit of {} bytes", self.heap.limit))
    }

    pub fn is_interrupted(&self) -> bool {
        self.work.interrupt.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    #[cold]
    pub fn check_limits(&mut self) -> Result<()> {
        let fuel = self.work.setup.limits.fuel;
        if self.fuel_used() > fuel {
            return Err(self.limit(format!("The script computed for longer than its limit of {fuel} units of fuel")));
        }
        if self.is_interrupted() {
            return Err(self.fail("Interrupted", "The run was interrupted".into()));
        }
        self.reserve(size_of_val(self.work.log.as_slice()))
    }

    /// To be called before work that may take seconds, and after nothing that a second run must not repeat. It lets
    /// the host move the machine to a thread that may block.
    pub fn be_patient(&mut self) -> Result<()> {
        let wait = |vm: &mut Self| {
            if vm.work.patient {
                return Ok(Value::UNDEFINED);
            }
            vm.work.slice_end = 0;
            Err(Abrupt::SUSPEND)
        };
        self.once(wait).map(drop)
    }

    /// Whether the machine has stopped because a built-in asked for patience.
    pub fn wants_patience(&self) -> bool {
        self.work.slice_end == 0
    }

    /// Does something for the host that must leave no trace on the run, whatever it costs or throws.
    pub fn aside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (fuel, granted, ending) = (self.heap.fuel, self.state.fuel_granted, self.state.ending.clone());
        (self.heap.fuel, self.state.fuel_granted) = (0, 0);
        let result = work(self);
        (self.heap.fuel, self.state.fuel_granted, self.state.ending) = (fuel, granted, ending);
        result
    }

    /// Between two steps, once the fuel in hand is spent: asks to unwind if the driver has something to do.
    #[cold]
    pub fn poll(&mut self) -> Result<()> {
        self.check_limits()?;
        if self.heap.wants_collection() || self.slice_is_over() {
            return Err(Abrupt::SUSPEND);
        }
        self.refuel();
        Ok(())
    }

    pub(super) fn slice_is_over(&self) -> bool {
        self.fuel_used() > self.work.slice_end
    }

    pub(super) fn refuel(&mut self) {
        let (used, tick) = (self.fuel_used(), TICK.min(self.work.slice).min(self.fuel_left()));
        self.state.fuel_granted = used.wrapping_add(tick);
        self.heap.fuel = tick as i64;
    }
}
