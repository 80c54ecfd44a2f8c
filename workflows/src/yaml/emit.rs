//! The script of a YAML workflow: a function for each file, with a function for each state that gives the next.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::machine::{Kind, Machine, Program, State, Step, Tools};
use crate::script::{Script, if_defined, key, literal, marker, quote, template_text};
use crate::sources::Sources;
use crate::{Input, SourceMap};

const DEFAULT_MODEL: &str = "ollama:gemma3:4b";

struct Writer<'w, 'o> {
    sources: &'w Sources<'o>,
    script: Script,
}

/// Also gives the models that the script names.
pub(super) fn script(
    sources: &mut Sources,
    program: &Program,
    inputs: &[Input],
) -> Option<((String, SourceMap), Vec<String>)> {
    let main = program.main()?;
    let servers = program.servers.used();
    let names = inputs.iter().map(|input| input.name.as_str());
    let script = Script::new(&main.name, names.filter(|name| servers.iter().all(|server| server.namespace != *name)));
    let mut writer = Writer { sources, script };
    let at = main.at;
    let model = default_model(program);
    writer.script.line(at, format!("const $$run = $newRun($$inputs, {});", quote(model)));
    writer.script.line(at, format!("$$workflow{}($$run);", program.machines.len() - 1));
    writer.script.line(at, "return Object.fromEntries($$run.variables);");
    program.machines.iter().enumerate().rev().for_each(|(index, machine)| writer.machine(index, machine));

    let script = writer.script.finish(sources, &[include_str!("helpers.js")])?;
    let mut models = IndexSet::new();
    for machine in program.machines.iter().rev() {
        let steps = machine.states.iter().filter(|state| state.kind == Kind::Prompt).flat_map(|state| &state.steps);
        models.extend(steps.map(|step| step.model.as_deref().or(machine.default_model.as_deref()).unwrap_or(model)));
    }
    Some((script, models.into_iter().map(String::from).collect()))
}

/// The main file's default, or else the first among the files that it runs.
fn default_model(program: &Program) -> &str {
    let mut machines = program.main().into_iter().chain(&program.machines);
    machines.find_map(|machine| machine.default_model.as_deref()).unwrap_or(DEFAULT_MODEL)
}

impl Writer<'_, '_> {
    fn machine(&mut self, index: usize, machine: &Machine) {
        let at = machine.at;
        self.script.blank();
        self.script.line(at, format!("// {}", quote(&machine.name)));
        self.script.open(at, format!("function $$workflow{index}($$caller) {{"));
        self.script.open(at, "$runStates($$caller, {");
        self.script.properties(
            at,
            &json!({ "start": machine.start, "model": machine.default_model, "folder": machine.folder }),
        );
        self.script.open(at, "variables: {");
        for (name, value) in &machine.variables {
            if !self.script.is_full() {
                self.script.line(at, format!("{}: `{}`,", key(name), template_text(value)));
            }
        }
        self.script.close("},");
        let handlers = machine.states.iter().filter_map(|state| Some((&state.name, machine.handler(state)?)));
        self.script.properties(at, &json!({ "onError": Value::from_iter(handlers) }));
        self.script.open(at, "states: {");
        machine.states.iter().for_each(|state| self.state(state));
        self.script.close("},");
        self.script.close("});");
        self.script.close("}");
    }

    fn state(&mut self, state: &State) {
        let at = state.at;
        self.script.open(at, format!("{}($$run) {{", key(&state.name)));
        let marker = literal(&marker(self.sources, at, "state", &state.name));
        match state.kind {
            Kind::Reference(child) => self.script.line(at, format!("$runFile($$run, {marker}, $$workflow{child});")),
            Kind::Transition => self.script.line(at, format!("$inState($$run, {marker}, () => {{}});")),
            Kind::Prompt | Kind::Input => (0..state.steps.len()).for_each(|number| self.step(state, number)),
        }
        if state.next_options.is_empty() {
            self.script.line(at, format!("return {};", quote(&state.next)));
        }
        self.script.close("},");
    }

    fn step(&mut self, state: &State, number: usize) {
        let Some(step) = state.steps.get(number).filter(|_| !self.script.is_full()) else { return };
        let (at, name) =
            (step.at, if number == 0 { state.name.clone() } else { format!("{}_step_{number}", state.name) });
        let chooses = number + 1 == state.steps.len() && !state.next_options.is_empty();
        let call = match state.kind {
            Kind::Input => "$question",
            _ if chooses => "return $prompt",
            _ => "$prompt",
        };
        self.script.open(at, format!("{call}($$run, {}, {{", literal(&marker(self.sources, at, "state", &name))));
        self.script.line(at, format!("prompt: `{}`,", template_text(&step.prompt)));
        self.script.properties(at, &json!({ "saveAs": step.save_as }));
        match state.kind {
            Kind::Input => self.script.properties(at, &json!({ "defaultValue": step.default_value.as_deref() })),
            _ => self.request(step),
        }
        if chooses {
            self.script.open(at, "nextOptions: [");
            for (state, description) in &state.next_options {
                self.script.line(at, literal(&json!({ "state": state, "description": description })) + ",");
            }
            self.script.close("],");
        }
        self.script.close("});");
    }

    fn request(&mut self, step: &Step) {
        let attachments = Some(&*step.files).filter(|files| !files.is_empty());
        let fields =
            json!({ "model": step.model, "settings": *step.settings, "attachments": attachments, "rag": *step.rag });
        self.script.properties(step.at, &fields);
        let tools = step.tools.iter().map(|tools| match tools {
            Tools::Server(namespace) => format!("...Object.values(({}) ?? {{}})", if_defined(namespace, namespace)),
            Tools::RunFolder => "...$runFolderTools()".into(),
        });
        if !step.tools.is_empty() {
            self.script.line(step.at, format!("tools: [{}],", tools.collect::<Vec<_>>().join(", ")));
        }
    }
}
