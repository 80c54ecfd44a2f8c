//! Reads a workflow file and those that it refers to, and reports all that is wrong with them.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::machine::{END, Kind, Machine, Program, State};
use super::prompt::{self, Context};
use crate::MAX_DEPTH;
use crate::document::{self, Fields, Node};
use crate::sources::{At, File, Sources, too_deep};

struct Reader<'r, 'o> {
    sources: &'r mut Sources<'o>,
    program: Program,
    /// The files that are being read, outermost first.
    open: Vec<usize>,
    /// For each file that has been read, its machine.
    done: HashMap<usize, Option<usize>>,
}

pub(super) fn program(sources: &mut Sources, file: &Rc<File>) -> Option<Program> {
    let mut reader = Reader { sources, program: Program::default(), open: Vec::new(), done: HashMap::new() };
    reader.file(file)?;
    Some(reader.program)
}

impl Reader<'_, '_> {
    fn file(&mut self, file: &Rc<File>) -> Option<usize> {
        if let Some(&index) = self.done.get(&file.index) {
            return index;
        }
        self.open.push(file.index);
        let index = self.machine(file).map(|machine| {
            self.program.machines.push(machine);
            self.program.machines.len() - 1
        });
        self.open.pop();
        self.done.insert(file.index, index);
        index
    }

    fn machine(&mut self, file: &Rc<File>) -> Option<Machine> {
        let root = document::parse(self.sources, &file.text, file.at(0))?;
        let top = Fields::new(self.sources, &root, root.at, "The workflow".into())?;
        if top.has("test_scenarios") {
            return self.sources.refuse(root.at, "This is a test file, as it has `test_scenarios`: run it with `test`");
        }
        ["name", "start_state", "states"].into_iter().for_each(|key| top.require(self.sources, key));
        let entries = top.entries(self.sources, "states");
        let names: HashSet<_> = entries.iter().map(|&(name, ..)| name).chain([END]).collect();
        let context = Context::new(self.sources, file, &top);
        let variables = top.entries(self.sources, "variables");
        let machine = Machine {
            at: root.at,
            name: top.text(self.sources, "name").unwrap_or_default(),
            description: top.text(self.sources, "description"),
            folder: file.folder().display().to_string(),
            start: self.target(&top, "start_state", &names).unwrap_or_default(),
            on_error: self.target(&top, "on_error", &names),
            default_model: prompt::model(self.sources, &top, "default_model"),
            variables: variables.into_iter().filter_map(|entry| self.variable(file, entry)).collect(),
            states: entries.into_iter().filter_map(|entry| self.state(&context, &names, entry)).collect(),
            definition: root.to_json(),
        };
        Some(machine)
    }

    /// A field that names a state.
    fn target(&mut self, fields: &Fields, key: &str, names: &HashSet<&str>) -> Option<String> {
        let name = fields.text(self.sources, key)?;
        if !names.contains(name.as_str()) {
            fields.error(self.sources, key, format_args!("`{key}` names {name:?}, which is neither a state nor `end`"));
        }
        Some(name)
    }

    fn variable(&mut self, file: &File, (name, at, node): (&str, At, &Node)) -> Option<(String, Rc<str>)> {
        let owner = format!("The variable {name:?}");
        if !name.chars().all(prompt::is_word) || !name.starts_with(|c: char| !c.is_ascii_digit()) {
            self.sources
                .error(at, format!("{owner} needs a name of ASCII letters, digits and `_`, with no digit first"));
        }
        let text = match (node.as_str(), node.as_map().map(|map| (map.get("value"), map.contains_key("file")))) {
            (Some(text), _) => text.into(),
            (_, Some((Some((_, value)), false))) => value.to_text().into(),
            (_, Some((None, true))) => {
                let fields = Fields { node, owner, at };
                fields.require(self.sources, "file");
                prompt::named_file(self.sources, file, &fields, "file")?.text.clone()
            }
            (_, Some(_)) => {
                return self.sources.refuse(at, format!("{owner} must have exactly one of `value` and `file`"));
            }
            (_, None) => {
                return self.sources.refuse(at, format!("{owner} is not text: write {{value: {}}}", node.to_text()));
            }
        };
        Some((name.into(), text))
    }

    fn state(
        &mut self,
        context: &Context,
        names: &HashSet<&str>,
        (name, at, node): (&str, At, &Node),
    ) -> Option<State> {
        if name == END {
            self.sources.error(at, "The state name \"end\" is reserved: `next: end` needs no such state");
        }
        let fields = Fields::new(self.sources, node, at, format!("State {name:?}"))?;
        let next = self.target(&fields, "next", names).unwrap_or(END.into());
        let on_error = self.target(&fields, "on_error", names);
        let next_options = self.next_options(&fields, names);
        fields.require(self.sources, "type");
        let ty = fields.one_of(self.sources, "type", &["prompt", "input", "workflow_ref", "transition"])?;
        let only_here: &[_] = match ty {
            "prompt" => &[],
            "input" => &["next_options", "rag", "use_rag"],
            _ => &["next_options", "rag", "use_rag", "steps"],
        };
        for key in only_here.iter().filter(|key| fields.has(key)) {
            fields.error(self.sources, key, format_args!("a state of the type {ty} cannot have `{key}`"));
        }
        let kind = match ty {
            "prompt" => Kind::Prompt,
            "input" => Kind::Input,
            "workflow_ref" => Kind::Reference(self.reference(&context.file, &fields)?),
            _ => {
                fields.require(self.sources, "next");
                Kind::Transition
            }
        };
        let steps = context.steps(self.sources, &mut self.program.servers, &fields, kind);
        Some(State { at, name: name.into(), kind, steps, next, next_options, on_error })
    }

    fn next_options(&mut self, fields: &Fields, names: &HashSet<&str>) -> Vec<(String, String)> {
        let Some(options) = fields.list(self.sources, "next_options") else { return Vec::new() };
        if options.len() < 2 {
            fields.error(
                self.sources,
                "next_options",
                "`next_options` needs at least two entries; for one, use `next`",
            );
        }
        if fields.has("next") {
            fields.error(self.sources, "next", "`next` cannot stand beside `next_options`");
        }
        let option = |(node, number): (&Node, usize)| {
            let owner = format!("{}, entry {number} of `next_options`", fields.owner);
            let option = Fields::new(self.sources, node, node.at, owner)?;
            ["state", "description"].into_iter().for_each(|key| option.require(self.sources, key));
            Some((self.target(&option, "state", names)?, option.text(self.sources, "description")?))
        };
        options.iter().zip(1..).filter_map(option).collect()
    }

    fn reference(&mut self, file: &File, fields: &Fields) -> Option<usize> {
        const KEY: &str = "workflow_ref";
        fields.require(self.sources, KEY);
        let child = prompt::named_file(self.sources, file, fields, KEY)?;
        if self.open.contains(&child.index) {
            let path = fields.text(self.sources, KEY)?;
            fields.error(self.sources, KEY, format_args!("the reference to {path:?} is circular: it leads back here"));
            return None;
        }
        if self.open.len() == MAX_DEPTH {
            return self.sources.refuse(fields.place(KEY), too_deep("Workflow files are"));
        }
        self.file(&child)
    }
}
