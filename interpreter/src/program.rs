//! All the code of one machine: its units, their top-level variables, and the functions linked so far.

use std::sync::{Arc, OnceLock};

use planscript_syntax::{Lines, Options, Place, SourceMap};
use rustc_hash::FxHashMap;
use swc_atoms::Atom;

use crate::exec::Code;
use crate::ir::{CodeId, Extent, Function, Site};
use crate::realm::realm;
use crate::{Diagnostic, Position, Setup, StackFrame, Unit, lower, namespaces};

/// The host vouches for a tool's script, which may hold a whole workflow.
const MAX_TOOL_SCRIPT_BYTES: usize = 64 << 20;

#[derive(Clone, Default)]
pub(crate) struct Program {
    pub sources: Vec<Arc<Source>>,
    pub functions: Vec<Entry>,
    pub globals: Globals,
    /// For each tool that is a script: the function that gives the tool's function.
    pub tool_scripts: FxHashMap<u32, CodeId>,
    /// The tools under each top-level variable that only one tool's script sees.
    pub scoped: FxHashMap<u32, Vec<u32>>,
    named_tools: Vec<u32>,
    library: OnceLock<Vec<OnceLock<Vec<Entry>>>>,
}

pub(crate) struct Source {
    pub name: String,
    pub text: String,
    /// Its number among the units. A tool's script has none.
    pub unit: Option<usize>,
    pub origin: Option<Origin>,
    pub lines: OnceLock<Lines>,
}

/// Of a tool's script that was made from the user's files.
pub(crate) struct Origin {
    map: Arc<SourceMap>,
    /// The number that positions give the map's first file.
    first_file: usize,
    /// As of a unit.
    asynchronous: bool,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub function: Arc<Function>,
    /// Made at the first call. It refers to the machine's heap, so it is shared only with later copies of that.
    pub code: OnceLock<Arc<Code>>,
}

impl From<Arc<Function>> for Entry {
    fn from(function: Arc<Function>) -> Self {
        Self { function, code: OnceLock::new() }
    }
}

/// The top-level variables. A later one hides an earlier one of the same name.
#[derive(Clone, Default)]
pub(crate) struct Globals {
    pub list: Vec<Global>,
    pub visible: FxHashMap<Atom, u32>,
}

#[derive(Clone)]
pub(crate) struct Global {
    /// Empty for one that only lowered code uses.
    pub name: Atom,
    pub kind: GlobalKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GlobalKind {
    Mutable,
    Constant,
    /// A tool, or a namespace of them.
    Tool,
}

impl Globals {
    pub fn add(&mut self, name: Atom, kind: GlobalKind) -> u32 {
        let index = self.list.len() as u32;
        self.visible.insert(name.clone(), index);
        self.list.push(Global { name, kind });
        index
    }
}

/// What starting a unit needs to know.
pub(crate) struct Added {
    pub body: CodeId,
    pub asynchronous: bool,
    /// The variable `result`, unless it only holds what an earlier unit left there.
    pub result: Option<u32>,
    /// The top-level variables for tools that are named for the first time.
    pub tools: Vec<u32>,
}

impl Program {
    /// Compiles a unit, and the scripts of the tools that it can reach. One that is refused changes nothing.
    pub fn add_unit(&mut self, unit: &Unit, setup: &Setup) -> Result<Added, Vec<Diagnostic>> {
        let typescript_first = is_typescript(&unit.name);
        let lowered =
            lower::unit(&unit.source, Options { max_bytes: setup.limits.source_bytes, typescript_first }, self)?;
        let mut program = self.clone();
        let number = self.sources.iter().filter(|source| source.unit.is_some()).count();
        let body = program.add_source(&unit.name, unit.source.clone(), Some(number), None, lowered.functions);
        program.globals = lowered.globals;
        let is_own = |&index: &u32| number == 0 || lowered.assigns_result || index as usize >= self.globals.list.len();
        let result = program.globals.visible.get(&Atom::from("result")).copied().filter(is_own);
        let (mut mentioned, mut tools) = (lowered.mentioned, Vec::new());
        while let Some(global) = mentioned.pop() {
            if program.globals.list[global as usize].kind == GlobalKind::Tool && !program.named_tools.contains(&global)
            {
                program.named_tools.push(global);
                tools.push(global);
                for tool in namespaces::tools_under(&program, &setup.tools, global) {
                    mentioned.extend(program.add_tool_script(tool, setup)?);
                }
            }
        }
        *self = program;
        Ok(Added { body, asynchronous: lowered.asynchronous, result, tools })
    }

    /// Gives the top-level variables that the script names.
    fn add_tool_script(&mut self, tool: u32, setup: &Setup) -> Result<Vec<u32>, Vec<Diagnostic>> {
        let (before, binding) = (&setup.tools[..tool as usize], &setup.tools[tool as usize]);
        let Some(script) = binding.script.as_ref().filter(|_| !self.tool_scripts.contains_key(&tool)) else {
            return Ok(Vec::new());
        };
        let (name, text) = (binding.path.join("."), format!("return ({}\n);", script.trim_end().trim_end_matches(';')));
        let typescript_first = binding.files().first().is_some_and(|file| is_typescript(file));
        let options = Options { max_bytes: MAX_TOOL_SCRIPT_BYTES, typescript_first };
        let globals = self.globals_of_tool(setup, binding.nesting.scope.as_deref());
        let lowered = lower::tool_script(&text, options, self, globals).map_err(|problems| {
            let explain = |problem: &Diagnostic| {
                format!("The tool {name} does not compile: {} (its line {})", problem.message, problem.line)
            };
            problems.iter().map(|problem| Diagnostic::error("", 0, explain(problem))).collect::<Vec<_>>()
        })?;
        let first_file = || Position::FIRST_NESTED + before.iter().map(|tool| tool.files().len()).sum::<usize>();
        let (map, asynchronous) = (binding.nesting.source_map.clone(), lowered.asynchronous);
        let origin = map.map(|map| Origin { map, first_file: first_file(), asynchronous });
        let code = self.add_source(&name, text, None, origin, lowered.functions);
        self.tool_scripts.insert(tool, code);
        self.globals.list = lowered.globals.list;
        Ok(lowered.mentioned)
    }

    /// A tool's script sees the tools of its scope or else the public ones, whatever a unit has declared.
    fn globals_of_tool(&mut self, setup: &Setup, scope: Option<&[u32]>) -> Globals {
        let mut globals = Globals { list: self.globals.list.clone(), visible: FxHashMap::default() };
        match scope {
            Some(scope) => {
                for (name, members) in namespaces::variables(&setup.tools, scope.iter().copied()) {
                    self.scoped.insert(globals.add(name.as_ref().into(), GlobalKind::Tool), members);
                }
            }
            None => {
                let public = self.globals.list.iter().take_while(|global| global.kind == GlobalKind::Tool);
                globals.visible.extend(public.map(|global| global.name.clone()).zip(0..));
            }
        }
        globals
    }

    fn add_source(
        &mut self,
        name: &str,
        text: String,
        unit: Option<usize>,
        origin: Option<Origin>,
        functions: Vec<Function>,
    ) -> CodeId {
        let first = CodeId(self.functions.len() as u32);
        self.sources.push(Arc::new(Source { name: name.into(), text, unit, origin, lines: OnceLock::new() }));
        self.functions.extend(functions.into_iter().map(Arc::new).map(Entry::from));
        first
    }

    pub fn shared_function(&self, id: CodeId) -> Arc<Function> {
        self.entry(id).map(|entry| entry.function.clone()).unwrap_or_default()
    }

    #[inline(always)]
    pub fn entry(&self, id: CodeId) -> Option<&Entry> {
        self.functions.get(id.0 as usize).or_else(|| self.library_entry(id))
    }

    fn library_entry(&self, id: CodeId) -> Option<&Entry> {
        let (module, function) = id.library()?;
        let modules = self.library.get_or_init(|| realm().modules.iter().map(|_| OnceLock::new()).collect());
        let entries = || realm().module_functions(module).iter().cloned().map(Entry::from).collect();
        modules.get(module)?.get_or_init(entries).get(function)
    }

    pub fn function(&self, id: CodeId) -> Option<&Function> {
        Some(&self.entry(id)?.function)
    }

    /// Part of the source that a function is in. `None` for a built-in.
    pub fn excerpt(&self, id: CodeId, Extent(start, end): Extent) -> Option<&str> {
        self.source_of(id)?.text.get(start as usize..end as usize)
    }

    fn source_of(&self, id: CodeId) -> Option<&Source> {
        Some(self.sources.get(self.functions.get(id.0 as usize)?.function.source)?)
    }

    pub fn is_users(&self, id: CodeId) -> bool {
        self.source_of(id).is_some_and(|source| source.unit.is_some() || source.origin.is_some())
    }

    /// If the code is from a nested file: whether a tool that a built-in calls for it gives a promise.
    pub fn is_asynchronous(&self, id: CodeId) -> Option<bool> {
        Some(self.source_of(id)?.origin.as_ref()?.asynchronous)
    }

    pub fn position(&self, site: Site) -> Option<Position> {
        let source = self.source_of(site.code)?;
        let (line, column) = source.lines.get_or_init(|| Lines::new(&source.text)).locate(&source.text, site.offset);
        let Some(Origin { map, first_file, .. }) = &source.origin else {
            return Some(Position { unit: source.unit?, line, column });
        };
        let Place { file, line, column } = map.locate(line, column)?;
        let file = file.and_then(|file| map.files().iter().position(|name| *name == file));
        Some(Position { unit: first_file + file.unwrap_or(0), line, column })
    }

    /// The first of these that has a position.
    pub fn innermost(&self, sites: &[Site]) -> Option<Position> {
        sites.iter().find_map(|&site| self.position(site))
    }

    pub fn stack(&self, sites: &[Site]) -> Vec<StackFrame> {
        let frame = |&site: &Site| {
            Some(StackFrame {
                position: self.position(site)?,
                function: self.function(site.code)?.name.text().to_string(),
            })
        };
        sites.iter().filter_map(frame).collect()
    }

    pub fn unit_name(&self, unit: usize) -> &str {
        let name = self.sources.iter().find_map(|source| match &source.origin {
            Some(Origin { map, first_file, .. }) => map.files().get(unit.checked_sub(*first_file)?),
            None => Some(&source.name).filter(|_| source.unit == Some(unit)),
        });
        name.map_or("", String::as_str)
    }
}

fn is_typescript(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| ending.eq_ignore_ascii_case("ts"))
}
