//! The machine as its host sees it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use planscript_intl::{Locale, Zone};

use crate::heap::{Heap, Value};
use crate::program::{GlobalKind, Program};
use crate::vm::{State, Vm, Work};
use crate::{
    CallId, Diagnostic, MachineError, Reply, Request, Setup, Stop, Unit, Variable, builtins, json, namespaces,
};

/// A program with all its state. It is `Send`.
pub struct Machine {
    pub(crate) program: Program,
    pub(crate) setup: Arc<Setup>,
    pub(crate) input_names: Vec<String>,
    /// Lent to a [`Vm`] for each operation. It is missing only after a panic in one.
    pub(crate) parts: Option<(Heap, State, Work)>,
}

impl Machine {
    pub fn new(setup: Arc<Setup>) -> Result<Self, MachineError> {
        let mut machine = Self::assemble(Heap::new(setup.limits.memory_bytes), State::new(&setup), setup.clone())?;
        let inputs = machine.with_vm(|vm| {
            let inputs =
                json::read_data(vm, &setup.inputs).map_err(|problem| format!("The inputs are not JSON: {problem}"))?;
            let object =
                inputs.as_object().filter(|_| !vm.heap.is_array(inputs)).ok_or("The inputs must be a JSON object")?;
            let mut entries = Vec::new();
            vm.heap.list_entries(object, false, &mut entries);
            entries
                .into_iter()
                .map(|(key, value)| Ok((vm.describe(key.value()), value)))
                .collect::<Result<Vec<_>, String>>()
        });
        let (names, values): (Vec<_>, Vec<_>) =
            inputs.unwrap_or(Ok(Vec::new())).map_err(MachineError::Setup)?.into_iter().unzip();
        machine.declare_globals(names);
        machine.with_vm(|vm| {
            vm.state.globals = vec![Value::EMPTY; vm.program.globals.list.len() - values.len() - 1];
            vm.state.globals.extend([Value::UNDEFINED].into_iter().chain(values));
        });
        Ok(machine)
    }

    pub(crate) fn assemble(heap: Heap, state: State, setup: Arc<Setup>) -> Result<Self, MachineError> {
        let invalid = |error: planscript_intl::Error| MachineError::Setup(error.to_string());
        let (zone, locale) =
            (Zone::get(&setup.time_zone).map_err(invalid)?, Locale::parse(&setup.locale).map_err(invalid)?);
        let parts = Some((heap, state, Work::new(setup.clone(), zone, locale)));
        Ok(Self { program: Program::default(), setup, input_names: Vec::new(), parts })
    }

    /// The tools come first, then `result`, then the inputs.
    pub(crate) fn declare_globals(&mut self, input_names: Vec<String>) {
        let globals = &mut self.program.globals;
        for name in namespaces::top_level_names(&self.setup.tools) {
            globals.add(name.as_ref().into(), GlobalKind::Tool);
        }
        for name in ["result"].into_iter().chain(input_names.iter().map(String::as_str)) {
            globals.add(name.into(), GlobalKind::Mutable);
        }
        self.input_names = input_names;
    }

    pub(crate) fn with_vm<T>(&mut self, operation: impl FnOnce(&mut Vm) -> T) -> Option<T> {
        let (heap, state, work) = self.parts.take()?;
        let mut vm = Vm { program: &self.program, heap, state, work };
        let result = operation(&mut vm);
        self.parts = Some((vm.heap, vm.state, vm.work));
        Some(result)
    }

    /// Compiles a unit and makes it the one that runs. Work that an earlier unit left pending is dropped, its
    /// variables stay. A unit that is refused changes nothing.
    pub fn start(&mut self, unit: &Unit) -> Result<(), Vec<Diagnostic>> {
        let added = self.program.add_unit(unit, &self.setup)?;
        self.with_vm(|vm| {
            vm.state.globals.resize(vm.program.globals.list.len(), Value::EMPTY);
            added.tools.iter().for_each(|&global| namespaces::fill(vm, global));
            vm.begin(added.body, added.result, added.asynchronous);
        });
        Ok(())
    }

    /// Moves the clock forward, for a unit that starts later than the last result arrived.
    pub fn set_clock(&mut self, now: i64) {
        self.parts.iter_mut().for_each(|(_, state, _)| state.now = state.now.max(now));
    }

    /// Runs until there is a reason to stop. Once the unit has ended, it gives that ending again.
    pub fn run(&mut self) -> Stop {
        self.with_vm(|vm| vm.run()).unwrap_or_else(|| Stop::Failed(crate::Failure::internal()))
    }

    /// The requests made since the last time. A snapshot holds only those not yet taken.
    pub fn take_requests(&mut self) -> Vec<Request> {
        self.parts.as_mut().map(|(_, state, _)| std::mem::take(&mut state.requests)).unwrap_or_default()
    }

    /// The lines logged since the last time. A snapshot holds only those not yet taken.
    pub fn take_logs(&mut self) -> Vec<String> {
        self.parts.as_mut().map(|(_, state, _)| std::mem::take(&mut state.logs)).unwrap_or_default()
    }

    /// Hands over the result of a call or timer, which arrived at the time `now`. Call it only after
    /// [`Stop::Waiting`], any number of times before the next `run`: only the order of deliveries counts.
    /// The machine queues them and takes one at a time, so a result may be delivered while another call blocks.
    /// An id that is not outstanding is ignored.
    pub fn deliver(&mut self, id: CallId, reply: &Reply, now: i64) {
        self.with_vm(|vm| vm.deliver(id, reply, now));
    }

    /// The call that blocks the whole machine, if the script made it directly.
    pub fn blocked_on(&self) -> Option<CallId> {
        self.parts.as_ref()?.1.blocked_on
    }

    /// Fuel spent so far: a measure of what replaying would cost.
    pub fn fuel_used(&self) -> u64 {
        self.parts.as_ref().map_or(0, |(heap, state, _)| state.fuel_used(heap))
    }

    /// Roughly the bytes of script data: a measure of what saving or scouting would cost.
    pub fn heap_bytes(&self) -> usize {
        self.parts.as_ref().map_or(0, |(heap, ..)| heap.bytes())
    }

    /// Once another thread sets this flag, even a long built-in soon ends the run with a failure named `Interrupted`.
    /// The machine is of no further use then.
    pub fn set_interrupt(&mut self, flag: Arc<AtomicBool>) {
        self.with_vm(|vm| vm.work.interrupt = Some(flag));
    }

    /// Sets the fuel of one `run`, and whether garbage is collected at every stop. Neither changes what a script does.
    pub fn set_pace(&mut self, slice: u64, always_collect: bool) {
        self.with_vm(|vm| (vm.work.slice, vm.work.always_collect) = (slice, always_collect));
    }

    /// The top-level variables that have been initialised, inputs included and tools not.
    pub fn variables(&mut self) -> Vec<Variable> {
        self.with_vm(|vm| vm.aside(list_variables)).unwrap_or_default()
    }
}

fn list_variables(vm: &mut Vm) -> Vec<Variable> {
    let globals = &vm.program.globals;
    let visible =
        globals.list.iter().zip(0..).filter(|(global, index)| globals.visible.get(&global.name) == Some(index));
    let variable = |(global, index): (&crate::program::Global, u32)| {
        let value = *vm.state.globals.get(index as usize)?;
        let unset = value == Value::EMPTY || value.is_undefined() && global.name == "result";
        if unset || global.kind == GlobalKind::Tool || global.name.is_empty() {
            return None;
        }
        // A call that was not awaited stands for its value.
        let value =
            vm.heap.settled(value).filter(|_| vm.heap.is_tool_promise(value)).and_then(Result::ok).unwrap_or(value);
        let json = vm
            .plain_json(value)
            .ok()
            .flatten()
            .filter(|json| (1..=vm.work.setup.limits.output_bytes).contains(&json.len()));
        Some(Variable {
            name: global.name.to_string(),
            json,
            preview: builtins::preview(vm, value),
            shape: builtins::shape(vm, value),
        })
    };
    visible.filter_map(variable).collect()
}
