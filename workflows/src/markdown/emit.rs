//! Checks the scopes of a Markdown workflow and writes its script: a function for each scope, a call for each step.
//!
//! The user's variables keep their names. Whatever else those functions mention starts with `$$`, as no variable can.

use std::collections::HashSet;

use indexmap::IndexSet;
use serde_json::json;

use super::expression::{self, Checked};
use super::frontmatter::Frontmatter;
use super::includes::Includes;
use super::tree::{Block, Expression, Node, phases};
use crate::SourceMap;
use crate::script::{Code, Script, find_tool, is_global, is_variable, literal, marker, quote, without_nulls};
use crate::sources::{At, File, Sources};

pub(super) struct Writer<'w, 'o> {
    pub sources: &'w mut Sources<'o>,
    pub file: &'w File,
    pub script: Script,
    pub includes: Includes,
    pub models: IndexSet<String>,
    /// The names by which actions may ask for the host's tools.
    pub tools: IndexSet<String>,
}

/// The names that an expression sees.
#[derive(Default)]
pub(super) struct Scope {
    variables: HashSet<String>,
    /// `$` and `$NAME`, for the action whose body this is and the one whose attributes are being read.
    pub actions: Vec<String>,
    /// Whether `provide` may have given it fragments.
    pub has_fragments: bool,
    /// What to suggest for a name that is missing.
    remedy: &'static str,
}

impl Scope {
    pub fn of_body(actions: Vec<String>) -> Self {
        Self { actions, remedy: "A body sees only its own variables and those in `provide`", ..Self::default() }
    }

    pub fn of_include() -> Self {
        Self { remedy: "An included file sees no variables", ..Self::default() }
    }

    /// Whether the value of an expression in this scope can hold fragments.
    pub fn may_give_fragments(&self, code: &Code) -> bool {
        self.has_fragments || ["$$fragment(", "include"].iter().any(|call| code.text().contains(call))
    }

    /// An expression's code, for where its value enters text.
    pub fn as_text(&self, at: At, code: Code) -> Code {
        if self.may_give_fragments(&code) { code.between(at, "$$joined(", ")") } else { code }
    }
}

/// Whether expressions can use a name. Any other is still a key of the results.
pub(super) fn is_visible(name: &str) -> bool {
    is_variable(name) && !name.starts_with('$')
}

/// Also gives the models that the script names.
pub(super) fn script(
    sources: &mut Sources,
    file: &File,
    title: &str,
    front: &Frontmatter,
    nodes: &[Node],
) -> Option<((String, SourceMap), Vec<String>)> {
    let data = front.data.iter().map(|(_, name, _)| name);
    let declared: IndexSet<_> = data.chain(front.inputs.iter().map(|(_, input)| &input.name)).collect();
    let results: HashSet<_> = nodes
        .iter()
        .filter_map(|node| if let Node::Action(action) = node { action.source("as") } else { None })
        .collect();
    let is_added = |name: &&String| is_visible(name) && !declared.contains(name) && !results.contains(*name);
    let added: IndexSet<_> = sources.options.inputs.iter().filter(is_added).collect();

    let script = Script::new(title, declared.iter().chain(&added).map(|name| name.as_str()));
    let (includes, models, tools) = Default::default();
    let mut writer = Writer { sources, file, script, includes, models, tools };
    let mut scope = Scope { remedy: "Declare it under `data` or `input`, or with an earlier `as`", ..Scope::default() };
    let top = file.at(0);
    writer.script.open(top, "function $$main($$scope) {");
    let data =
        front.data.iter().map(|(at, name, value)| (*at, name, format!("$$data({}, {})", quote(name), literal(value))));
    let added = added.into_iter().map(|name| (top, name, format!("$$data({})", quote(name))));
    let inputs = front.inputs.iter().map(|(at, input)| {
        let mut fields = json!(input);
        fields["required"] = json!(null);
        fields["beside"] = json!(fields.get("fileType").map(|_| file.folder().display().to_string()));
        (*at, &input.name, format!("$$input({}, (tool, args) => tool(args))", literal(&without_nulls(fields))))
    });
    for (at, name, value) in data.chain(added).chain(inputs) {
        writer.define(&mut scope, at, name);
        writer.script.line(at, format!("{}{value};", declaration(name)));
    }
    writer.scope(&mut scope, nodes);
    writer.script.line(top, "return $$scope.results;");
    writer.script.close("}");
    writer.script.blank();
    writer.write_includes();
    writer.write_tools();
    writer.script.line(top, "return $$main($$newScope());");

    let script = writer.script.finish(writer.sources, &[include_str!("helpers.js"), include_str!("schema.js")])?;
    Some((script, writer.models.into_iter().collect()))
}

/// What goes before the value of a variable.
pub(super) fn declaration(name: &str) -> String {
    if is_visible(name) { format!("const {name} = ") } else { String::new() }
}

impl Writer<'_, '_> {
    pub fn define(&mut self, scope: &mut Scope, at: At, name: &str) {
        if name == "__proto__" {
            self.sources.error(at, "A variable cannot be named \"__proto__\"");
        } else if !scope.variables.insert(name.into()) {
            self.sources.error(at, format!("The name {name:?} is defined twice in one scope"));
        }
    }

    pub fn scope(&mut self, scope: &mut Scope, nodes: &[Node]) {
        for (phase, number) in phases(nodes).zip(1..) {
            let at = match phase.first() {
                Some(Node::Action(action)) => action.at,
                Some(Node::Block(block)) => block.at,
                _ => continue,
            };
            let marker = literal(&marker(self.sources, at, "phase", &number.to_string()));
            self.script.line(at, format!("$$startPhase($$scope, {marker});"));
            let mut blocks = Vec::new();
            for node in phase {
                match node {
                    Node::Block(block) => blocks.push(self.block(block, scope)),
                    Node::Action(action) => self.action(scope, action, &std::mem::take(&mut blocks)),
                    Node::Break => {}
                }
            }
            if blocks.is_empty() {
                self.script.line(at, "$$endPhase($$scope);");
            } else {
                self.script.open(at, "$$endPhase($$scope, [");
                self.write_blocks(at, &blocks);
                self.script.close("]);");
            }
        }
    }

    pub fn write_blocks(&mut self, at: At, blocks: &[Code]) {
        blocks.iter().for_each(|block| self.script.line(at, block.between(at, "", ",")));
    }

    pub fn block(&mut self, block: &Block, scope: &Scope) -> Code {
        block.code(|expression| scope.as_text(expression.at, self.expression(expression, scope).code))
    }

    pub fn expression(&mut self, expression: &Expression, scope: &Scope) -> Checked {
        let checked = expression::check(self.sources, expression).unwrap_or_default();
        for (at, name) in &checked.free {
            let is_seen = scope.variables.contains(name) && is_visible(name) || scope.actions.contains(name);
            let problem = match name.as_str() {
                _ if is_seen || is_global(name) => continue,
                "dedent" => continue,
                "include" => "`include` must be called with one string literal".into(),
                _ if name.starts_with('$') => format!("{name:?} exists only in an action's own attributes and body"),
                _ => format!("The variable {name:?} is not defined here. {}", scope.remedy),
            };
            self.sources.error(*at, problem);
        }
        checked.includes.iter().for_each(|(at, name)| _ = self.include(*at, name));
        checked
    }

    /// Writes the table in which `tools` attributes are looked up.
    fn write_tools(&mut self) {
        let found = self.tools.iter().filter_map(|name| {
            find_tool(&self.sources.options.tools, name).ok().map(|tool| format!("[{}, {tool}]", quote(name)))
        });
        let line = format!("const $$tools = new Map([{}]);", found.collect::<Vec<_>>().join(", "));
        self.script.line(At::default(), line);
    }
}
