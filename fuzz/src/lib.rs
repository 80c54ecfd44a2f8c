//! What the fuzz targets share: a host with tight limits and one tool, and what a workflow compiler promises.

use std::sync::Arc;

use planscript_interpreter::{Data, Limits, Machine, Request, Setup, Stop, ToolBinding, Unit};

pub fn setup(inputs: String) -> Arc<Setup> {
    let limits = Limits { fuel: 2_000_000, memory_bytes: 8 << 20, call_depth: 300, calls: 50, ..Limits::default() };
    let tools = vec![ToolBinding { path: vec!["echo".into()], ..ToolBinding::default() }];
    Arc::new(Setup { tools, inputs: Data::new(inputs), limits, ..Setup::default() })
}

pub fn unit(source: &str) -> Unit {
    Unit { name: "plan.js".into(), source: source.into() }
}

/// Runs to the end, answering each call with its arguments. `None` if the machine waits for what it never asked.
pub fn finish(mut machine: Machine, mut at_wait: impl FnMut(&mut Machine)) -> Option<Stop> {
    loop {
        match machine.run() {
            Stop::Yielded => continue,
            Stop::Waiting => at_wait(&mut machine),
            ending => return Some(ending),
        }
        let requests = machine.take_requests();
        requests.first()?;
        for request in requests {
            match request {
                Request::Call(call) => machine.deliver(call.id, &Ok(Data::new(call.args)), 0),
                Request::Timer { id, due, .. } => machine.deliver(id, &Ok(Data::default()), due),
                Request::CancelTimer { .. } => {}
            }
        }
    }
}

/// Runs `source` with the variable `text`, and gives its output.
pub fn run_on_text(source: &str, text: &str) -> Option<String> {
    let mut machine = Machine::new(setup(serde_json::json!({ "text": text }).to_string())).unwrap();
    machine.start(&unit(source)).unwrap();
    match finish(machine, |_| {}) {
        Some(Stop::Completed(output)) => Some(output),
        Some(Stop::Failed(failure)) if ["LimitError", "SyntaxError"].contains(&&*failure.name) => None,
        other => panic!("{other:?}"),
    }
}

/// Compiles a workflow. It must be refused with an error, or give a script that parses.
pub fn compile_workflow(path: &str, text: &str) {
    use planscript_workflows::{MAX_TOTAL_BYTES, Memory, Options, compile_str};
    match compile_str(path, text, &Options::new(&Memory::default())) {
        Ok(workflow) => {
            let options = planscript_syntax::Options { max_bytes: 2 * MAX_TOTAL_BYTES, ..Default::default() };
            assert_eq!(planscript_syntax::parse(&workflow.script, options, |_| ()), Ok(()), "{}", workflow.script);
        }
        Err(refused) => assert!(refused.errors().next().is_some()),
    }
}
