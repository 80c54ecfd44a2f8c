//! Writes the script: a function for each file and each named block, which gives what it wrote to its outputs.
//!
//! An expression throws when it fails or meets an error value, and `$try` around it makes that a value again. So no
//! call is inside a branch on whether an earlier one failed, and the runtime can start it early.

mod control;
mod expression;
mod files;
mod scope;
mod statement;

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::builtins::FUNCTIONS;
use super::link::Module;
use super::tree::{Block, Language, Name, Output};
use crate::MAX_TOTAL_BYTES;
use crate::script::{Code, Script, if_defined, is_free, key, quote};
use crate::sources::{At, Sources};
use scope::{Local, Scope, Write};

/// What a workflow takes from its host.
#[derive(Default)]
pub(super) struct Uses {
    pub inputs: IndexSet<String>,
    /// The paths of the functions that it calls, each with the module that does.
    pub calls: IndexSet<(usize, String)>,
    pub models: IndexSet<String>,
    /// The first call of a model that names none.
    pub unnamed_model: Option<At>,
}

/// The standard namespaces of tools. Templates use such names for data that may be absent, so all but `llm` are in
/// the context only if the workflow calls through them.
const NAMESPACES: [&str; 5] = ["llm", "user", "events", "files", "retrieval"];

pub(super) fn script(sources: &mut Sources, modules: &[Module], title: &str) -> Option<(Script, Uses)> {
    let main = modules.first()?;
    let sequences = modules.iter().flat_map(|module| &module.tree.sequences).map(String::as_str).collect();
    let (lines, uses, unit, blocks) = Default::default();
    let mut emitter =
        Emitter { sources, modules, module: main, index: 0, sequences, lines, bytes: 0, ids: 0, uses, unit, blocks };
    modules.iter().enumerate().for_each(|(index, module)| emitter.file(index, module));
    let (start, focus) =
        (main.file.at(0), if main.language == Language::Script { main.tree.focus } else { Some(Output::Text) });
    let run = emitter.attempt(start, &format!("$result($file0($context), {})", focus_code(focus)).into());
    let Emitter { sources, lines, mut uses, .. } = emitter;
    sources.sound()?;

    let mut script = start_script(title, &mut uses, &sources.options.tools);
    lines.into_iter().for_each(|line| line.write(&mut script));
    script.blank();
    script.line(start, run.between(start, "return $finish(", ");"));
    Some((script, uses))
}

/// A script that has the context. Of the names in `uses.inputs`, only those that the host has no value for stay.
fn start_script(title: &str, uses: &mut Uses, tools: &[Vec<String>]) -> Script {
    let (names, at) = (std::mem::take(&mut uses.inputs), At::default());
    let called: HashSet<_> = uses.calls.iter().filter_map(|(_, path)| path.split('.').next()).collect();
    let mut hosted: HashSet<_> = tools.iter().filter_map(|path| path.first()).map(String::as_str).collect();
    hosted.extend(NAMESPACES.into_iter().filter(|&name| name == "llm" || called.contains(name)));
    let (maybe_tools, others): (Vec<_>, Vec<_>) =
        names.iter().map(String::as_str).partition(|name| hosted.contains(name) || called.contains(name));

    let mut script = Script::new(title, others.into_iter().filter(|name| !FUNCTIONS.contains(name)));
    let functions = FUNCTIONS.into_iter().filter(|&name| names.contains(name)).map(|name| format!(", {name}: ${name}"));
    script.line(at, format!("const $functions = {{ __proto__: null{} }};", String::from_iter(functions)));
    script.open(at, "const $context = Object.assign({ __proto__: null }, $functions, $defined({");
    for name in maybe_tools.into_iter().filter(|name| is_free(name) || NAMESPACES.contains(name)) {
        script.line(at, format!("{}: {},", key(name), if_defined(name, name)));
    }
    script.close("}), $$inputs);");
    script.line(at, "const $paths = { __proto__: null };");
    let is_input = |name: &&String| !hosted.contains(name.as_str()) && !FUNCTIONS.contains(&name.as_str());
    uses.inputs = names.iter().filter(is_input).cloned().collect();
    script
}

fn focus_code(focus: Option<Output>) -> String {
    focus.map_or("null".into(), |output| quote(output.name()))
}

enum Line {
    Plain(At, Code),
    Open(At, Code),
    Close(&'static str),
    Blank,
    /// Lines that could be written only once those after them were.
    Late(Vec<Line>),
}

impl Line {
    fn write(self, script: &mut Script) {
        match self {
            Self::Plain(at, code) => script.line(at, code),
            Self::Open(at, code) => script.open(at, code),
            Self::Close(text) => script.close(text),
            Self::Blank => script.blank(),
            Self::Late(lines) => lines.into_iter().for_each(|line| line.write(script)),
        }
    }
}

struct Emitter<'e, 'a> {
    sources: &'e mut Sources<'a>,
    modules: &'e [Module],
    module: &'e Module,
    index: usize,
    /// The paths that any file marks with `!`.
    sequences: HashSet<&'e str>,
    lines: Vec<Line>,
    bytes: usize,
    /// How many names the script has been given.
    ids: usize,
    uses: Uses,
    unit: Unit,
    /// The named blocks of the module, each with its function.
    blocks: IndexMap<&'e str, (String, &'e Name, &'e Block)>,
}

/// The function of a file or of a named block.
#[derive(Default)]
struct Unit {
    scopes: Vec<Scope>,
    /// The constants for the names that it looks up in the context.
    context: IndexMap<String, String>,
    /// The outputs of the innermost file, macro, capture or guard.
    out: Local,
    /// What the innermost branch, loop or guard may change.
    writes: IndexSet<Write>,
    /// How many calls it has.
    calls: usize,
    /// The variable for the file that it extends.
    parent: Option<Local>,
    /// It extends one whatever happens.
    is_child: bool,
}

impl Emitter<'_, '_> {
    fn is_script(&self) -> bool {
        self.module.language == Language::Script
    }

    /// Once this holds, `Script::finish` will refuse the workflow.
    fn is_full(&self) -> bool {
        self.bytes > MAX_TOTAL_BYTES
    }

    fn line(&mut self, at: At, code: impl Into<Code>) {
        let code = code.into();
        self.bytes += code.text().len();
        self.lines.push(Line::Plain(at, code));
    }

    /// A line of `code` between two texts.
    fn around(&mut self, at: At, before: &str, code: &Code, after: &str) {
        self.line(at, code.between(at, before, after));
    }

    fn open(&mut self, at: At, code: impl Into<Code>) {
        let code = code.into();
        self.bytes += code.text().len();
        self.lines.push(Line::Open(at, code));
    }

    fn close(&mut self, text: &'static str) {
        self.lines.push(Line::Close(text));
    }

    /// Keeps a place for lines that [`Self::fill`] adds.
    fn reserve(&mut self) -> usize {
        self.lines.push(Line::Late(Vec::new()));
        self.lines.len() - 1
    }

    fn fill(&mut self, place: usize, at: At, code: String) {
        self.bytes += code.len();
        if let Some(Line::Late(lines)) = self.lines.get_mut(place) {
            lines.push(Line::Plain(at, code.into()));
        }
    }

    /// A place as errors tell it, with the file's path from the workflow's folder.
    fn place(&self, at: At) -> String {
        let ((line, column), path) = (self.sources.line_and_column(at), crate::loader::tidy(&self.module.file.path));
        let folder = self.modules.first().map(|main| crate::loader::tidy(main.file.folder())).unwrap_or_default();
        quote(&format!("{}:{line}:{column}", path.strip_prefix(folder).unwrap_or(&path).display()))
    }

    /// Code that gives the value of `code`, or else an error value.
    fn attempt(&self, at: At, code: &Code) -> Code {
        code.between(at, &format!("$try({}, () => ", self.place(at)), ")")
    }
}
