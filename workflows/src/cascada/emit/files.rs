//! Files and named blocks as functions, and the statements that call them.

use super::scope::Write;
use super::{Emitter, Line, Unit, focus_code};
use crate::cascada::link::Module;
use crate::cascada::tree::{Block, Expr, Name, Output};
use crate::script::{key, member, quote};
use crate::sources::At;

impl<'e> Emitter<'e, '_> {
    pub(super) fn file(&mut self, index: usize, module: &'e Module) {
        (self.index, self.module) = (index, module);
        self.blocks.clear();
        let at = module.file.at(0);
        let is_imported =
            self.modules.iter().flat_map(Module::links).any(|(link, to)| to == index && link.tag == "import");
        let start = self.unit(at, &format!("function $file{index}($scope, $blocks) {{"), |emitter| {
            if module.tree.links.iter().any(|link| link.tag == "extends") {
                let parent = emitter.temporary("parent");
                emitter.line(at, format!("let {};", parent.code));
                emitter.unit.parent = Some(parent);
                emitter.unit.is_child = module.links().any(|(link, _)| link.tag == "extends" && link.is_certain);
            }
            emitter.body(&module.tree.body);
            if is_imported {
                let export = |name| Some(format!("{}: {}", key(name), emitter.variable(name)?.code));
                let exports: Vec<_> = module.exports().into_iter().filter_map(export).collect();
                emitter.line(at, format!("{}.exports = {{ {} }};", emitter.unit.out.code, exports.join(", ")));
            }
            if let Some(parent) = emitter.unit.parent.clone().map(|parent| parent.code) {
                let scope = emitter.shared_scope();
                emitter.line(at, format!("if ({parent}) return ($need({parent}), {parent}({scope}, $blocks));"));
            }
        });
        // A block may hold others, which join the list.
        for next in 0.. {
            let Some((_, (function, name, body))) = self.blocks.get_index(next) else { break };
            self.block_function(&function.clone(), name, body);
        }
        if !self.blocks.is_empty() {
            let own: Vec<_> = self.blocks.iter().map(|(name, block)| format!("{}: {}", key(name), block.0)).collect();
            self.fill(start, at, format!("$blocks = $inherit($blocks, {{ {} }});", own.join(", ")));
        }
    }

    /// A function that returns its outputs. Gives the place for further lines at its start.
    fn unit(&mut self, at: At, header: &str, emit: impl FnOnce(&mut Self)) -> usize {
        self.unit = Unit::default();
        self.lines.push(Line::Blank);
        self.open(at, header);
        let start = self.reserve();
        self.enter(false);
        let out = self.with_outputs(at, emit);
        self.line(at, format!("return {out};"));
        self.close("}");
        for (name, constant) in std::mem::take(&mut self.unit.context) {
            self.fill(start, at, format!("const {constant} = {};", self.lookup(&name)));
        }
        start
    }

    fn block_function(&mut self, function: &str, name: &Name, body: &'e Block) {
        self.unit(name.at, &format!("function {function}($scope, $blocks, $level) {{"), |emitter| {
            let (start, inherited) = (emitter.reserve(), emitter.declare("super"));
            emitter.body(body);
            if emitter.is_used("super") {
                let focus = focus_code((!emitter.is_script()).then_some(Output::Text));
                let outputs = format!("$block($blocks, {}, $level + 1, $scope)", quote(&name.text));
                emitter.fill(start, name.at, format!("let {} = () => $result({outputs}, {focus});", inherited.code));
            }
        });
    }

    pub(super) fn named_block(&mut self, name: &'e Name, body: &'e Block) {
        let function = self.temporary("block").code;
        if self.blocks.insert(&name.text, (function, name, body)).is_some() {
            self.sources.error(name.at, format!("The block `{}` is defined twice", name.text));
        }
        // The parent decides where the blocks of a file that extends it go.
        if self.unit.is_child {
            return;
        }
        let parent = self.unit.parent.clone();
        parent.iter().for_each(|parent| self.open(name.at, format!("if (!{}) {{", parent.code)));
        let call = format!("$block($blocks, {}, 0, {})", quote(&name.text), self.shared_scope());
        self.unit.calls += 1;
        self.merge(name.at, &self.attempt(name.at, &call.into()), true);
        parent.iter().for_each(|_| self.close("}"));
    }

    pub(super) fn extends(&mut self, at: At, file: &Expr) {
        let Some(parent) = self.unit.parent.clone() else {
            return self.sources.error(at, "`extends` cannot stand inside a `block`");
        };
        let file = self.value(file);
        self.around(at, &format!("{} = ", parent.code), &file, ";");
        self.unit.writes.insert(Write::Variable(parent));
    }

    pub(super) fn include(&mut self, at: At, file: &Expr) {
        let call = self.sound(file).between(at, "", &format!("({})", self.shared_scope()));
        self.unit.calls += 1;
        self.merge(at, &self.attempt(at, &call), true);
    }

    pub(super) fn import(&mut self, at: At, file: &Expr, with_context: bool, names: &[(Name, Option<String>)]) {
        let scope = match with_context {
            true => self.shared_scope(),
            false => if self.is_script() { "$context" } else { "$functions" }.into(),
        };
        let (exports, call) =
            (self.temporary("exports").code, self.sound(file).between(at, "$exports(", &format!("({scope}))")));
        self.unit.calls += 1;
        self.around(at, &format!("const {exports} = "), &self.attempt(at, &call), ";");
        for (name, export) in names {
            let Some(variable) = self.target(name, true) else { continue };
            let part = export.as_deref().map(member).unwrap_or_default();
            let value = self.attempt(name.at, &format!("($need({exports}), {exports}{part})").into());
            self.around(name.at, &format!("{} = ", variable.code), &value, ";");
        }
    }
}
