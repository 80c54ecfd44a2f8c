//! A host for tests, with two tools: `echo(value)` gives its argument back, and `fail(message)` throws.

use std::collections::BTreeMap;
use std::sync::Arc;

use planscript_interpreter::{Call, Data, Machine, Rejection, Reply, Request, Setup, Stop, ToolBinding, Unit};

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    Unbroken,
    /// Stopped, collected, saved and reloaded at every step.
    Reloading,
}

/// All that can be seen of a run.
#[derive(Debug, PartialEq)]
pub struct Transcript {
    pub logs: Vec<String>,
    /// The arguments of each call.
    pub calls: Vec<String>,
    pub ending: Stop,
}

pub fn tool(path: &str) -> ToolBinding {
    ToolBinding { path: path.split('.').map(String::from).collect(), ..ToolBinding::default() }
}

pub fn setup() -> Setup {
    Setup { tools: vec![tool("echo"), tool("fail")], now: 1_700_000_000_000, seed: [1, 2], ..Setup::default() }
}

pub fn unit(source: &str) -> Unit {
    Unit { name: "plan.js".into(), source: source.into() }
}

pub fn started(setup: Setup, source: &str) -> Machine {
    let mut machine = Machine::new(Arc::new(setup)).unwrap();
    machine.start(&unit(source)).unwrap_or_else(|problems| panic!("refused: {problems:?}\n{source}"));
    machine
}

pub fn reply(call: &Call) -> Reply {
    let argument = &call.args[1..call.args.len() - 1];
    match call.tool {
        1 => Err(Rejection { name: "ToolError".into(), message: argument.trim_matches('"').into() }),
        _ => Ok(Data::new(argument)),
    }
}

/// Answers calls in their order, and fires timers when nothing else is left.
pub fn run(setup: Setup, source: &str, pace: Pace) -> Transcript {
    let (mut machine, mut now, setup) = (started(setup.clone(), source), setup.now, Arc::new(setup));
    let (mut logs, mut calls, mut pending, mut slice) = (Vec::new(), Vec::new(), BTreeMap::new(), 0);
    for turn in 0.. {
        if pace == Pace::Reloading {
            machine.set_pace(slice, true);
        }
        let stop = machine.run();
        logs.extend(machine.take_logs());
        for request in machine.take_requests() {
            match request {
                Request::Call(call) => {
                    pending.insert((0, call.id), reply(&call));
                    calls.push(call.args);
                }
                Request::Timer { id, due, .. } => _ = pending.insert((due, id), Ok(Data::default())),
                Request::CancelTimer { id } => pending.retain(|&(_, other), _| other != id),
            }
        }
        if pace == Pace::Reloading {
            machine = Machine::restore(setup.clone(), &[unit(source)], &machine.save()).unwrap();
            // A long script is stopped less and less often, and sooner where reloading is slow.
            slice = if turn < if cfg!(debug_assertions) { 200 } else { 20_000 } { 0 } else { slice + slice / 8 + 1 }
                .min(1 << 30);
        }
        match stop {
            Stop::Yielded => {}
            Stop::Waiting => {
                let ((due, id), reply) = pending.pop_first().expect("the machine waits for nothing");
                now = now.max(due);
                machine.deliver(id, &reply, now);
            }
            ending => return Transcript { logs, calls, ending },
        }
    }
    unreachable!()
}
