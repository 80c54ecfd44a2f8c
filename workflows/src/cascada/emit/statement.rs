//! Assignments, outputs and macros.

use super::scope::Write;
use super::{Emitter, focus_code};
use crate::cascada::tree::{Action, BODY, Block, Expr, Function, Name, Output, Source, Statement};
use crate::script::{Code, quote};
use crate::sources::At;

impl<'e> Emitter<'e, '_> {
    pub(super) fn statements(&mut self, block: &'e Block) {
        for statement in block {
            if !self.is_full() {
                self.statement(statement);
            }
        }
    }

    /// A block in the scope that has just been entered.
    pub(super) fn body(&mut self, block: &'e Block) {
        self.hoist(block);
        self.statements(block);
    }

    /// A block that has a scope of its own only in a script.
    pub(super) fn part(&mut self, block: &'e Block) {
        if !self.is_script() {
            return self.statements(block);
        }
        self.enter(false);
        self.body(block);
        self.leave();
    }

    fn statement(&mut self, Statement { at, action }: &'e Statement) {
        let at = *at;
        match action {
            Action::Text(text) => self.write(at, Output::Text, &quote(text).into()),
            Action::Print(expr) => self.print(expr, false),
            Action::Do(expr) => {
                let value = self.value(expr);
                self.around(at, "$discard(", &value, ");");
            }
            Action::Value(expr) => {
                let value = self.value_of("$copy", expr, "");
                self.write(at, Output::Value, &value);
            }
            Action::Command(parts) => {
                let command = self.value_of("$command", parts, &format!(", (step) => $try({}, step)", self.place(at)));
                self.write(at, Output::Data, &command);
            }
            Action::Revert(outputs) => self.revert(at, &self.unit.out.code.clone(), outputs),
            Action::Assign { declares, names, source } => self.assign(at, *declares, names, source),
            Action::Choose { subject, arms, otherwise } => self.choose(at, subject.as_ref(), arms, otherwise),
            Action::For(each) => self.for_loop(at, each),
            Action::While(test, body) => self.while_loop(at, test, body),
            Action::Guard(guard) => self.guard(at, guard),
            Action::Macro(name, function) => {
                let Some(variable) = self.target(name, true) else { return };
                self.function(at, &format!("{} = ", variable.code), function, true);
            }
            Action::Call(function, call) => {
                self.enter(false);
                let block = self.declare(BODY);
                self.function(at, &format!("const {} = ", block.code), function, false);
                self.print(call, true);
                self.leave();
            }
            Action::Filter(body, filtered) => {
                let text = self.capture(at, Some(Output::Text), body);
                self.enter(false);
                let block = self.declare(BODY);
                self.around(at, &format!("const {} = ", block.code), &text, ";");
                self.print(filtered, false);
                self.leave();
            }
            Action::Include(file) => self.include(at, file),
            Action::Extends(file) => self.extends(at, file),
            Action::Import { file, with_context, names } => self.import(at, file, *with_context, names),
            Action::Block(name, body) => self.named_block(name, body),
        }
    }

    fn write(&mut self, at: At, output: Output, entry: &Code) {
        let list = self.output(output);
        self.around(at, &format!("{list}.push("), entry, ");");
    }

    /// Adds outputs, or an error value, to the current ones.
    pub(super) fn merge(&mut self, at: At, outputs: &Code, may_hold_data: bool) {
        self.output(Output::Text);
        if may_hold_data && self.is_script() {
            self.output(Output::Data);
        }
        self.around(at, &format!("$merge({}, ", self.unit.out.code), outputs, ");");
    }

    fn print(&mut self, expr: &Expr, may_hold_data: bool) {
        if self.is_script() {
            let outputs = self.value_of("$printed", expr, "");
            self.merge(expr.at, &outputs, may_hold_data);
        } else {
            let text = self.value_of("$text", expr, "");
            self.write(expr.at, Output::Text, &text);
        }
    }

    pub(super) fn revert(&mut self, at: At, out: &str, outputs: &[Output]) {
        outputs.iter().for_each(|output| self.line(at, format!("{out}.{} = [];", output.name())));
    }

    fn assign(&mut self, at: At, declares: bool, names: &[Name], source: &'e Source) {
        let mut value = match source {
            Source::Expr(expr) => self.value(expr),
            Source::Capture(focus, body) => self.capture(at, *focus, body),
        };
        for name in names {
            if declares && name.text != "loop" && self.writable(&name.text).is_some() {
                self.sources
                    .error(name.at, format!("`{}` is already declared: leave out `var` to assign it", name.text));
            }
            let variable = if declares { Some(self.declare(&name.text)) } else { self.target(name, false) };
            let Some(variable) = variable else { continue };
            self.around(at, &format!("{}{} = ", if declares { "let " } else { "" }, variable.code), &value, ";");
            value = variable.code.into();
        }
    }

    /// Runs `emit` with outputs of its own, and gives their name.
    pub(super) fn with_outputs(&mut self, at: At, emit: impl FnOnce(&mut Self)) -> String {
        let own = self.temporary("out");
        self.line(at, format!("const {} = $outputs();", own.code));
        let outer = std::mem::replace(&mut self.unit.out, own);
        emit(self);
        std::mem::replace(&mut self.unit.out, outer).code
    }

    /// Writes the block, and gives the code for its result.
    fn capture(&mut self, at: At, focus: Option<Output>, body: &'e Block) -> Code {
        let out = self.with_outputs(at, |emitter| emitter.part(body));
        self.attempt(at, &format!("$result({out}, {})", focus_code(focus)).into())
    }

    /// A macro, or else the block of a `call`, which sees the variables around it but leaves them as they were.
    fn function(&mut self, at: At, before: &str, function: &'e Function, is_macro: bool) {
        self.open(at, format!("{before}(...$given) => {{"));
        self.enter(is_macro);
        let caller = is_macro.then(|| (self.reserve(), self.declare("caller")));
        for (index, (name, default)) in function.parameters.iter().enumerate() {
            let default = default.as_ref().map(|default| self.value(default));
            let variable = self.declare(&name.text).code;
            self.line(name.at, format!("let {variable} = $argument($given, {index}, {});", quote(&name.text)));
            if let Some(default) = default {
                self.around(name.at, &format!("if ({variable} === undefined) {variable} = "), &default, ";");
            }
        }
        let (start, outer, mut out) = (self.reserve(), std::mem::take(&mut self.unit.writes), String::new());
        let writes = self.watching(|emitter| out = emitter.with_outputs(at, |emitter| emitter.body(&function.body)));
        self.unit.writes = outer;
        let variable = |write| if let Write::Variable(local) = write { Some(local.code) } else { None };
        if !is_macro {
            let restore = self.save(start, at, writes.into_iter().filter_map(variable).collect());
            restore.into_iter().for_each(|line| self.line(at, line));
        }
        if let Some((place, caller)) = caller.filter(|_| self.is_used("caller")) {
            self.fill(place, at, format!("let {} = $argument($given, Infinity, \"caller\");", caller.code));
        }
        self.line(at, format!("return $result({out}, {});", focus_code(function.focus)));
        self.leave();
        self.close("};");
    }
}
