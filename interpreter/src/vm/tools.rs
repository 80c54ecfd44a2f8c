//! The machine's side of tool calls, timers and logs.

use super::promise::{Origin, Promise};
use super::state::{Outstanding, Waiter};
use super::{Abrupt, Args, Frame, Result, Vm};
use crate::heap::{Attrs, Captures, Kind, Value, name, proto};
use crate::ir::Site;
use crate::{Call, CallId, Reply, Request, json};

/// The native function behind every tool: `this` says whether the call is direct, and the tool comes first.
pub(crate) fn call_tool(vm: &mut Vm, args: &Args) -> Result {
    let &Kind::Tool(tool) = vm.heap.kind(args.get(0)) else { return Err(vm.broken()) };
    let (direct, given) = (args.this == Value::TRUE, args.rest(1));
    if let Some(&code) = vm.program.tool_scripts.get(&tool) {
        return vm.call_tool_script(code, given, direct);
    }
    let given = &given[..given.iter().rposition(|value| !value.is_undefined()).map_or(0, |last| last + 1)];
    let (list, mut plain) = (vm.heap.new_array(given.to_vec()), None);
    let is_plain = vm.check(|vm| {
        // A scout's call has empty arguments if it does not know them.
        plain = vm
            .plain_json(list)
            .or_else(|abrupt| (abrupt == Abrupt::UNKNOWN).then(|| Some(String::new())).ok_or(abrupt))?;
        Ok(plain.is_some())
    })?;
    let data = if is_plain { list } else { vm.call(vm.hidden("plainData"), Value::UNDEFINED, &[list])? };
    let result = vm.once(|vm| {
        let json = plain.map_or_else(|| vm.plain_json(data).map(Option::unwrap_or_default), Ok)?;
        vm.check_output_size("The arguments of this call", &json)?;
        let sites = vm.trace();
        let position = vm.program.innermost(&sites);
        // A scout stops at every call, to be told what is known of it.
        let waiter = if direct || vm.work.scouting { Waiter::Stack } else { Waiter::Promise(vm.new_promise()) };
        let id = vm.expect(waiter.clone(), sites)?;
        vm.state.requests.push(Request::Call(Call { id, tool: tool as usize, args: json, position }));
        match waiter {
            Waiter::Promise(promise) => Ok(vm.adopt(promise, Origin::Call(id))),
            _ => Err(vm.block_on(id)),
        }
    });
    if direct || !vm.work.scouting || result.is_err_and(|abrupt| abrupt.thrown().is_none()) {
        return result;
    }
    let promise = vm.new_promise();
    vm.conclude(promise, result);
    Ok(vm.adopt(promise, Origin::ToolScript))
}

impl Vm<'_> {
    /// JSON for the host: empty if the value has none, and `None` if writing it takes script code.
    /// Text that is longer than the limit on output may be cut short.
    pub fn plain_json(&mut self, value: Value) -> Result<Option<String>> {
        Ok(match json::write(self, value, crate::heap::Text::Narrow(&[]), self.work.setup.limits.output_bytes)? {
            json::Written::Text(text) => Some(text.text().to_lossy().into_owned()),
            json::Written::Nothing => Some(String::new()),
            json::Written::NeedsScript => None,
        })
    }

    /// Whether the script could wait for a tool's promise that a built-in hands it.
    #[cold]
    pub fn keeps_promises(&self) -> bool {
        let nested = self.trace().first().and_then(|site| self.program.is_asynchronous(site.code));
        nested.unwrap_or(self.state.unit.asynchronous)
    }

    /// Whether this is `then`, `catch` or `finally`, which are for a tool's promise itself and not for its value.
    pub fn is_promise_method(&self, function: Value) -> bool {
        self.heap.object(proto::PROMISE).slots().contains(&function)
    }

    fn call_tool_script(&mut self, code: crate::ir::CodeId, given: &[Value], direct: bool) -> Result {
        let script = self.heap.new_closure(code, Captures::NONE);
        let function = self.call(script, Value::UNDEFINED, &[])?;
        let result = self.call(function, Value::UNDEFINED, given)?;
        let promise = self.promise_for(result)?;
        self.adopt(promise, Origin::ToolScript);
        if direct { self.settle(promise) } else { Ok(promise) }
    }

    fn adopt(&mut self, promise: Value, origin: Origin) -> Value {
        if let Some(state) = self.heap.promise_mut(promise).filter(|state| state.origin == Origin::Script) {
            state.origin = origin;
        }
        promise
    }

    fn expect(&mut self, waiter: Waiter, sites: Box<[Site]>) -> Result<CallId> {
        let most = self.work.setup.limits.calls;
        if self.state.calls_made >= most {
            return Err(self.limit(format!("The script made more tool calls and timers than its limit of {most}")));
        }
        self.state.calls_made += 1;
        self.state.outstanding.insert(self.state.calls_made, Outstanding { waiter, sites, arrived: None });
        Ok(self.state.calls_made)
    }

    fn block_on(&mut self, id: CallId) -> Abrupt {
        self.state.blocked_on = Some(id);
        Abrupt::SUSPEND
    }

    /// The value that a tool's promise stands for, which may mean waiting for it. Any other value is given back.
    #[inline]
    pub fn settle(&mut self, value: Value) -> Result {
        if self.heap.is_tool_promise(value) { self.wait_for(value) } else { Ok(value) }
    }

    /// [`Vm::settle`], only for the promise of the call that was made last, and has no result yet.
    pub fn settle_latest(&mut self, value: Value) -> Result {
        let is_latest =
            |promise: &Promise| promise.origin == Origin::Call(self.state.calls_made) && promise.outcome.is_none();
        let in_doubt = self.work.scouting && self.heap.is_tool_promise(value);
        if self.is_replaying() || in_doubt || self.heap.promise(value).is_some_and(is_latest) {
            self.wait_for(value)
        } else {
            Ok(value)
        }
    }

    fn wait_for(&mut self, promise: Value) -> Result {
        self.once(|vm| {
            vm.mark_handled(promise);
            match vm.heap.promise(promise).map(|state| (state.outcome, state.origin)) {
                Some((Some(outcome), _)) => vm.pass_on_writes(promise, outcome?),
                Some((None, Origin::Call(id))) if vm.state.outstanding.contains_key(&id) => Err(vm.block_on(id)),
                _ => {
                    vm.state.parked.push((promise, Vec::new()));
                    Err(Abrupt::SUSPEND)
                }
            }
        })
    }

    /// Moves what the script has written to a tool's promise, taking it for the result, to that result.
    fn pass_on_writes(&mut self, promise: Value, result: Value) -> Result {
        let Some(promise) = promise.as_object().filter(|_| result.is_object()) else { return Ok(result) };
        for (key, _) in self.heap.own_keys(promise) {
            if let Some(written) = self.heap.own(promise, key).filter(|written| written.attrs == Attrs::ALL) {
                self.set(result, key, written.value)?;
                self.heap.remove_own(promise, key);
            }
        }
        Ok(result)
    }

    pub fn deliver(&mut self, id: CallId, reply: &Reply, now: i64) {
        let Some(call) = self.state.outstanding.get(&id).filter(|call| call.arrived.is_none()) else { return };
        let result = match reply {
            Ok(data) => match json::read_data(self, data) {
                Ok(value) => Ok(value),
                Err(_) if self.reserve(0).is_err() => return,
                Err(problem) => {
                    Err(self.rejection(id, "ToolError", &format!("The tool's result is not JSON: {problem}")))
                }
            },
            Err(_) if matches!(call.waiter, Waiter::Timer(_)) => Ok(Value::UNDEFINED),
            Err(rejection) => Err(self.rejection(id, &rejection.name, &rejection.message)),
        };
        self.arrive(id, result, now);
    }

    fn arrive(&mut self, id: CallId, result: Result, now: i64) {
        if let Some(call) = self.state.outstanding.get_mut(&id).filter(|call| call.arrived.is_none()) {
            call.arrived = Some((result, now));
            if self.state.blocked_on != Some(id) {
                self.state.inbox.push_back(id);
            }
        }
    }

    /// For a scout: tells the host of a call that may or may not be made.
    pub fn may_call_tool(&mut self, tool: u32) {
        self.state.requests.push(Request::Call(Call {
            id: 0,
            tool: tool as usize,
            args: String::new(),
            position: None,
        }));
    }

    /// For a scout: lets every call whose result has not arrived give "unknown".
    /// False if there is none.
    pub fn assume_results(&mut self) -> bool {
        let open = |call: &Outstanding| call.arrived.is_none() && !matches!(call.waiter, Waiter::Timer(_));
        let calls: Vec<_> = self.state.outstanding.iter().filter(|(_, call)| open(call)).map(|(&id, _)| id).collect();
        calls.iter().for_each(|&id| self.arrive(id, Ok(Value::UNKNOWN), self.state.now));
        !calls.is_empty()
    }

    fn rejection(&mut self, id: CallId, name: &str, message: &str) -> Abrupt {
        let sites = self.state.outstanding.get(&id).map(|call| call.sites.clone()).unwrap_or_default();
        let error = self.heap.create(proto::ERROR, Kind::Error(sites));
        for (key, text) in [(name::NAME, name), (name::MESSAGE, message)] {
            let text = self.string(text);
            self.heap.put_own(error, key, text, Attrs::HIDDEN);
        }
        Abrupt::throw(error.value())
    }

    /// Lets a result that has arrived take effect.
    pub(super) fn take_result(&mut self, id: CallId) -> Option<Result> {
        let (result, time) = self.state.outstanding.get(&id)?.arrived?;
        self.state.now = self.state.now.max(time);
        match self.state.outstanding.remove(&id)?.waiter {
            Waiter::Stack => {}
            Waiter::Promise(promise) => self.conclude(promise, result),
            Waiter::Timer(values) => {
                let (&callback, args) = values.split_first()?;
                self.state.stack.push(Frame::call(callback, Value::UNDEFINED, args.to_vec()));
            }
        }
        Some(result)
    }

    /// `values` are the callback and its arguments. Without the log.
    pub fn set_timer(&mut self, values: Vec<Value>, delay: i64) -> Result<CallId> {
        let position = self.program.innermost(&self.trace());
        let id = self.expect(Waiter::Timer(values), Box::default())?;
        self.state.requests.push(Request::Timer { id, due: self.state.now.saturating_add(delay), position });
        Ok(id)
    }

    pub fn clear_timer(&mut self, id: CallId) {
        if self.state.outstanding.get(&id).is_some_and(|call| matches!(call.waiter, Waiter::Timer(_))) {
            self.state.outstanding.remove(&id);
            self.state.requests.push(Request::CancelTimer { id });
        }
    }

    /// Adds a line to the run's logs, without the log of [`Vm::once`].
    pub fn write_log(&mut self, line: String) -> Result<()> {
        let most = self.work.setup.limits.log_bytes;
        // An empty line takes room too.
        self.state.log_bytes += line.len() + 16;
        if self.state.log_bytes > most {
            return Err(self.limit(format!("The script logged more than its limit of {most} bytes")));
        }
        self.state.logs.push(line);
        Ok(())
    }
}
