//! Reads a plan against the tools' schemas, without running it.
//!
//! `resolve` ties names to variables, `flow` finds what each may hold, and `fit` and `reports` turn that into problems.
//! Something is an error only if none of the values that may arrive there would do.

mod calls;
mod expressions;
mod fit;
mod flow;
mod globals;
mod heap;
mod literals;
mod members;
mod methods;
mod names;
mod nearest;
mod problems;
mod reports;
mod resolve;
mod statements;
mod tools;
mod value;

use std::sync::Arc;

use planscript_interpreter::{Data, Limits, Machine, Setup, Unit};
use planscript_syntax::{Diagnostic, Options, Severity, parse};
use planscript_tools::{Catalog, Type};
use serde::{Deserialize, Serialize};
use swc_common::{BytePos, Spanned};
use swc_ecma_ast::Stmt;

use flow::{Flow, Outcome};
pub(crate) use nearest::listed;
use problems::Problems;

/// What a script can use, and what it must give.
#[derive(Clone, Debug)]
pub struct Environment {
    pub catalog: Catalog,
    pub variables: Vec<Binding>,
    /// The type of the output. With [`Type::Unknown`] any will do, and a script that makes effects needs none.
    /// With `None` no script needs one.
    pub output: Option<Type>,
    /// The most bytes that a script may have.
    pub max_bytes: usize,
}

impl Environment {
    /// These tools, no variables, and no need for an output.
    pub fn new(catalog: Catalog) -> Self {
        Self { catalog, variables: Vec::new(), output: None, max_bytes: Options::default().max_bytes }
    }

    /// Adds a variable for each member of a JSON object. `dates` holds JSON pointers to the dates in it.
    pub fn with_inputs(mut self, inputs: &serde_json::Value, dates: &[String]) -> Self {
        for (name, value) in inputs.as_object().into_iter().flatten() {
            let prefix = format!("/{}", name.replace('~', "~0").replace('/', "~1"));
            let within = dates.iter().filter_map(|pointer| pointer.strip_prefix(&prefix).map(String::from));
            self.variables.push(Binding::input(name, Type::of_value(value, &within.collect::<Vec<_>>())));
        }
        self
    }

    /// Sets the type of the output.
    pub fn with_output(self, output: Type) -> Self {
        Self { output: Some(output), ..self }
    }
}

/// A top-level variable that exists before the script starts.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub name: String,
    pub ty: Type,
    /// For the model.
    pub description: String,
    pub(crate) origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    Input,
    /// An earlier step of the run.
    Earlier,
}

impl Binding {
    /// An input of the run.
    pub fn input(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty, description: String::new(), origin: Origin::Input }
    }
}

/// What the checker found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// In source order.
    pub problems: Vec<Diagnostic>,
    /// The tools that the script can call, as indexes into the catalog.
    pub tools: Vec<usize>,
    /// Those that change something, of them and of the tools inside them.
    pub effects: Vec<Effect>,
    /// The names that nothing declares, each with whether the script needs it, and does not only test for it.
    pub unknown_names: Vec<(String, bool)>,
}

impl Report {
    /// Whether no problem is an error.
    pub fn passes(&self) -> bool {
        !self.problems.iter().any(Diagnostic::is_error)
    }
}

/// A tool that is not read-only.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Effect {
    /// Such as `shop.refund`.
    pub tool: String,
    pub needs_approval: bool,
}

/// Finds a script's mistakes and the effects that it can make. It calls no tool and runs no code.
pub fn check(unit: &Unit, environment: &Environment) -> Report {
    let options = Options { max_bytes: environment.max_bytes, typescript_first: unit.name.ends_with(".ts") };
    let mut report = parse(&unit.source, options, |body| analyse(&unit.source, body, environment))
        .unwrap_or_else(|problems| Report { problems, ..Report::default() });
    if report.passes() {
        report.problems.extend(refusals(unit, environment));
        report.problems.sort_by_key(|problem| (problem.line, problem.column));
    }
    report
}

/// Why the interpreter would not start the script.
fn refusals(unit: &Unit, environment: &Environment) -> Vec<Diagnostic> {
    let inputs: serde_json::Value = environment.variables.iter().map(|binding| (&binding.name, ())).collect();
    let limits = Limits { source_bytes: environment.max_bytes, ..Limits::default() };
    match Machine::new(Arc::new(Setup { inputs: Data::new(inputs.to_string()), limits, ..Setup::default() })) {
        Ok(mut machine) => machine.start(unit).err().unwrap_or_default(),
        Err(error) => vec![Diagnostic::error(&unit.source, 0, error.to_string())],
    }
}

fn analyse(source: &str, body: &[Stmt], environment: &Environment) -> Report {
    let mut problems = Problems::default();
    let names = resolve::resolve(body.iter(), &mut problems);
    let mut flow = Flow::new(source, environment, &names);
    let unknown_names = flow.bind_free_names(&mut problems);
    if flow.settle(body) {
        problems.extend(std::mem::take(&mut flow.problems));
    } else {
        flow.tools.assume_all_used();
        let message = "The script is too large to check in full: only its names were checked.";
        problems.add(Severity::Warning, BytePos::DUMMY, || message.into());
    }

    let tools = flow.reachable_tools();
    let specs = tools.iter().filter_map(|&tool| environment.catalog.get(tool));
    let mut effects = Vec::new();
    for spec in environment.catalog.reached(specs).into_iter().filter(|spec| spec.is_effect()) {
        let effect = Effect { tool: spec.name(), needs_approval: spec.marks.needs_approval };
        effects.extend(Some(effect).filter(|effect| !effects.contains(effect)));
    }

    let guessed = Outcome { gives_nothing: !names.has_output(), makes_effect: true, has_uncalled_function: false };
    if let Some(message) = missing_output(environment.output.as_ref(), flow.unaided.unwrap_or(guessed)) {
        problems.error(body.last().map_or(BytePos::DUMMY, Spanned::span_lo), || message);
    }
    Report { problems: problems.into_diagnostics(source), tools, effects, unknown_names }
}

fn missing_output(ty: Option<&Type>, outcome: Outcome) -> Option<String> {
    let wanted = match ty.filter(|_| outcome.gives_nothing)? {
        Type::Unknown if outcome.makes_effect => return None,
        Type::Unknown => "the answer".into(),
        ty if ty.variants().contains(&&Type::Null) && (outcome.makes_effect || !outcome.has_uncalled_function) => {
            return None;
        }
        ty => format!("a value of the type `{ty}`"),
    };
    let cause = if outcome.has_uncalled_function { ", and has a function that is never called" } else { "" };
    Some(format!("The script gives no output{cause}. End it with a top-level `return` of {wanted}."))
}

/// Whether a script has a top-level `return` of a value, or sets `result`.
pub(crate) fn has_output(body: &[&Stmt]) -> bool {
    resolve::resolve(body.iter().copied(), &mut Problems::default()).has_output()
}
