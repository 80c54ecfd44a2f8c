//! A host that answers every call from a list.

use std::collections::VecDeque;
use std::sync::Arc;

use planscript_interpreter::{Data, Machine, Rejection, Request, Setup, Stop, ToolBinding, Unit};
use planscript_workflows::{Memory, Options, Place, Workflow, compile_str};
use serde_json::{Value, json};

/// Like the real tool, it runs the tools that a reply calls. A reply `{ call, args }` gives the tool's result as text.
const GENERATE_TEXT: &str = r#"async (request) => {
    let text = await llm.step({ ...request, tools: request.tools?.map((tool) => tool.name) });
    if (text.call) {
        const tool = request.tools.find((tool) => tool.name === text.call);
        try { text = await (tool.execute ?? tool)(text.args) } catch (error) { text = error.message }
    }
    return { text, messages: [{ role: "assistant" }] };
}"#;
const TOOLS: &str = "llm.generateText llm.step llm.generateObject user.ask user.choose user.list user.file files.read \
    files.folder files.write files.list retrieval.search workflow.start workflow.end workflow.limitTime shop.find";

pub struct Run {
    pub output: Result<Value, (String, Option<Place>)>,
    pub calls: Vec<(String, Value)>,
    pub logs: Vec<String>,
    /// The most calls that were outstanding at once.
    pub overlap: usize,
}

impl Run {
    pub fn output(&self) -> &Value {
        self.output.as_ref().unwrap()
    }

    /// The message and the line.
    pub fn error(&self) -> (&str, u32) {
        let (message, place) = self.output.as_ref().unwrap_err();
        (message, place.as_ref().unwrap().line)
    }

    pub fn args(&self, tool: &str) -> Vec<&Value> {
        self.calls.iter().filter(|(name, _)| name == tool).map(|(_, args)| args).collect()
    }

    /// One field of every call of a tool.
    pub fn field(&self, tool: &str, field: &str) -> Value {
        self.args(tool).iter().map(|args| args[field].clone()).collect()
    }
}

pub fn compile_with(path: &str, text: &str, files: &Memory) -> Workflow {
    let options = Options { tools: vec![vec!["shop".into(), "find".into()]], ..Options::new(files) };
    compile_str(path, text, &options).unwrap_or_else(|refused| panic!("{refused}"))
}

pub fn compile(path: &str, text: &str) -> Workflow {
    compile_with(path, text, &Memory::default())
}

/// Asserts that the errors are exactly these: each a line, and a part of its message.
#[track_caller]
pub fn refused_with(path: &str, text: &str, files: &Memory, expected: &[(u32, &str)]) {
    let refused = compile_str(path, text, &Options::new(files)).err().unwrap_or_else(|| panic!("accepted:\n{text}"));
    let fits =
        refused.errors().zip(expected).all(|(found, (line, part))| found.line == *line && found.message.contains(part));
    assert!(fits && refused.errors().count() == expected.len(), "expected {expected:?}, found:\n{refused}");
}

#[track_caller]
pub fn refused(path: &str, text: &str, expected: &[(u32, &str)]) {
    refused_with(path, text, &Memory::default(), expected);
}

/// Each call that has a result takes the next of `replies`. One that is `{ "fail": message }` throws.
pub fn run(workflow: &Workflow, inputs: Value, replies: Value) -> Run {
    run_alone(workflow, workflow.script_inputs(inputs.as_object().unwrap().clone()), replies)
}

/// Takes the script's own top-level variables.
pub fn run_alone(workflow: &Workflow, variables: Value, replies: Value) -> Run {
    let names: Vec<_> = TOOLS.split_whitespace().collect();
    let binding = |name: &&str| ToolBinding {
        path: name.split('.').map(String::from).collect(),
        script: (*name == "llm.generateText").then(|| GENERATE_TEXT.into()),
        ..ToolBinding::default()
    };
    let setup = Setup {
        tools: names.iter().map(binding).collect(),
        inputs: Data::new(variables.to_string()),
        ..Setup::default()
    };
    let mut machine = Machine::new(Arc::new(setup)).unwrap();
    let unit = Unit { name: "workflow.js".into(), source: workflow.script.clone() };
    machine.start(&unit).unwrap_or_else(|errors| panic!("{errors:?}\n{}", workflow.script));

    let mut replies: VecDeque<_> = replies.as_array().unwrap().iter().cloned().collect();
    let (mut calls, mut logs, mut outstanding, mut overlap) = (Vec::new(), Vec::new(), VecDeque::new(), 0);
    loop {
        let stop = machine.run();
        logs.extend(machine.take_logs());
        let output = match stop {
            Stop::Yielded => continue,
            Stop::Completed(output) => Ok(serde_json::from_str(&output).unwrap()),
            Stop::Failed(failure) => {
                let positions = failure.stack.iter().map(|frame| frame.position);
                Err((failure.message, positions.filter_map(|at| workflow.source_map.locate(at.line, at.column)).next()))
            }
            Stop::Waiting => {
                for request in machine.take_requests() {
                    let Request::Call(call) = request else { panic!("unexpected {request:?}") };
                    let name = names[call.tool];
                    calls.push((name.into(), serde_json::from_str::<Value>(&call.args).unwrap()[0].clone()));
                    let reply = match name {
                        "files.folder" => json!("/runs/1"),
                        "workflow.start" | "workflow.end" | "workflow.limitTime" | "files.write" => Value::Null,
                        _ => replies.pop_front().unwrap_or_else(|| panic!("no reply is left for {:?}", calls.last())),
                    };
                    outstanding.push_back((call.id, name, reply));
                }
                overlap = overlap.max(outstanding.iter().filter(|(_, name, _)| name.starts_with("llm")).count());
                // The newest first, so that a later agent of a round finishes before an earlier one.
                let (id, name, reply) = outstanding.pop_back().unwrap();
                let reply = match reply["fail"].as_str() {
                    Some(message) => Err(Rejection { name: "ToolError".into(), message: message.into() }),
                    None if name == "llm.generateObject" => Ok(Data::new(json!({ "object": reply }).to_string())),
                    None => Ok(Data::new(reply.to_string())),
                };
                machine.deliver(id, &reply, 0);
                continue;
            }
        };
        assert!(replies.is_empty(), "replies are left over: {replies:?}, after {output:?}");
        return Run { output, calls, logs, overlap };
    }
}
