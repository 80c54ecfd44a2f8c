//! Timers, `queueMicrotask` and `performance`.
//!
//! A timer's handle is its number. Each tick of an interval is a timer of its own, so the run's notes map an
//! interval's handle to the timer that it now waits for.

use crate::heap::Value;
use crate::realm::Builder;
use crate::vm::{Args, Result, Vm};

/// About 3,000 years, which keeps the time that a timer is due within every calendar.
const LONGEST_DELAY: f64 = 1e14;

pub(super) fn install(realm: &mut Builder) {
    realm.intrinsic("$intervalTick", interval_tick);
    realm
        .global()
        .method("setTimeout", 2, set_timeout)
        .method("setInterval", 2, set_interval)
        .method("clearTimeout", 1, clear)
        .method("clearInterval", 1, clear)
        .method("queueMicrotask", 1, queue_microtask);
    realm
        .namespace("performance")
        .method("now", 0, |vm, _| Ok((vm.state.now.saturating_sub(vm.work.setup.now) as f64).into()))
        .getter("timeOrigin", |vm, _| Ok((vm.work.setup.now as f64).into()))
        .tag("Performance");
}

/// The callback with its arguments, and the delay in milliseconds.
fn timer_arguments(vm: &mut Vm, args: &Args) -> Result<(Vec<Value>, f64)> {
    let callback = vm.callable(args.get(0))?;
    let delay = vm.to_number(args.get(1))?;
    let delay = if delay.is_finite() { delay.clamp(1.0, LONGEST_DELAY) } else { 1.0 };
    Ok(([&[callback], args.rest(2)].concat(), delay))
}

fn set_timeout(vm: &mut Vm, args: &Args) -> Result {
    let (call, delay) = timer_arguments(vm, args)?;
    vm.set_timer(call, delay as i64).map(Value::from)
}

fn set_interval(vm: &mut Vm, args: &Args) -> Result {
    let (call, delay) = timer_arguments(vm, args)?;
    // The handle is known only once the first tick is set, so the ticks get a list that it is put in afterwards.
    let handles = vm.heap.new_array(Vec::new());
    let handle = set_tick(vm, &[&[handles, delay.into()], &call[..]].concat())?;
    vm.heap.push_item(handles, handle);
    vm.state.notes.insert(handle, handle);
    Ok(handle)
}

fn set_tick(vm: &mut Vm, args: &[Value]) -> Result {
    let delay = args.get(1).and_then(|delay| delay.as_number()).unwrap_or(1.0);
    vm.set_timer([&[vm.hidden("$intervalTick")], args].concat(), delay as i64).map(Value::from)
}

/// `([handle], delay, callback, ...arguments)`
fn interval_tick(vm: &mut Vm, args: &Args) -> Result {
    let handle = vm.get_index(args.get(0), 0)?;
    vm.call(args.get(2), Value::UNDEFINED, args.rest(3))?;
    if vm.state.notes.get(handle).is_some() {
        let timer = set_tick(vm, args.values)?;
        vm.state.notes.insert(handle, timer);
    }
    Ok(Value::UNDEFINED)
}

fn clear(vm: &mut Vm, args: &Args) -> Result {
    if let Some(handle) = vm.heap.primitive_number(args.get(0)).map(Value::from)
        && let Some(timer) = vm.state.notes.get(handle).unwrap_or(handle).as_u32()
    {
        vm.state.notes.remove(handle);
        vm.clear_timer(timer.into());
    }
    Ok(Value::UNDEFINED)
}

fn queue_microtask(vm: &mut Vm, args: &Args) -> Result {
    let callback = vm.callable(args.get(0))?;
    vm.enqueue(callback, Vec::new());
    Ok(Value::UNDEFINED)
}
