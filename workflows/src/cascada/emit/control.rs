//! Branches, loops and guards.

use indexmap::IndexSet;

use super::Emitter;
use super::scope::{Write, path_state};
use crate::cascada::tree::{Block, Expr, Guard, Loop, Output};
use crate::script::Code;
use crate::sources::At;

impl<'e> Emitter<'e, '_> {
    pub(super) fn choose(
        &mut self,
        at: At,
        subject: Option<&Expr>,
        arms: &'e [(Vec<Expr>, Block)],
        otherwise: &'e Block,
    ) {
        let branch = self.temporary("branch").code;
        let (subject, mut choice) = (subject.map(|subject| self.sound(subject)), Code::at(at));
        for (index, test) in
            arms.iter().enumerate().flat_map(|(index, arm)| arm.0.iter().map(move |test| (index, test)))
        {
            let comparison = if subject.is_some() { "$subject === " } else { "" };
            choice.push(comparison).append(&self.sound(test)).push(&format!(" ? {index} : "));
        }
        choice.push(&arms.len().to_string());
        if let Some(subject) = subject {
            choice = choice.between(at, "(($subject) => ", ")(");
            choice.append(&subject).push(")");
        }
        self.around(at, &format!("const {branch} = "), &self.attempt(at, &choice), ";");
        let writes = self.watching(|emitter| {
            for (index, block) in arms.iter().map(|(_, block)| block).chain([otherwise]).enumerate() {
                emitter.when(at, &format!("{branch} === {index}"), block);
            }
        });
        self.spoil(at, &branch, &writes);
    }

    fn when(&mut self, at: At, test: &str, block: &'e Block) {
        if !block.is_empty() {
            self.open(at, format!("if ({test}) {{"));
            self.part(block);
            self.close("}");
        }
    }

    pub(super) fn for_loop(&mut self, at: At, each: &'e Loop) {
        let [passes, index] = ["passes", "index"].map(|purpose| self.temporary(purpose).code);
        let mut plan = self.sound(&each.items).between(each.items.at, "$passes(", &format!(", {}", each.names.len()));
        if let Some(limit) = &each.limit {
            plan.push(", ").append(&self.sound(limit));
        }
        plan.push(")");
        self.around(at, &format!("let {passes} = "), &self.attempt(each.items.at, &plan), ";");
        let writes = self.watching(|emitter| {
            // An error value has no `count`.
            let more = format!("({passes} = $more({passes}, {}))", emitter.place(each.items.at));
            let test = format!("{index} < {passes}.count || {index} < {more}.count");
            emitter.open(at, format!("for (let {index} = 0; {test}; {index}++) {{"));
            let pace = each.limit.as_ref().map(|_| passes.as_str());
            emitter.pass(at, pace, &format!("{index}, {passes}"), &each.body, |emitter| {
                for (position, name) in each.names.iter().enumerate() {
                    let part = if each.names.len() > 1 { format!("[{position}]") } else { String::new() };
                    let variable = emitter.declare(&name.text).code;
                    emitter.line(name.at, format!("let {variable} = {passes}.items[{index}]{part};"));
                }
            });
            emitter.when(at, &format!("{passes}.count === 0"), &each.otherwise);
        });
        self.spoil(at, &passes, &writes);
    }

    pub(super) fn while_loop(&mut self, at: At, test: &Expr, body: &'e Block) {
        let [passes, index, goes_on] = ["passes", "index", "goesOn"].map(|purpose| self.temporary(purpose).code);
        self.line(at, format!("let {goes_on}, {passes} = $passes([], 1, 1);"));
        let writes = self.watching(|emitter| {
            emitter.open(at, format!("for (let {index} = 0; ; {index}++) {{"));
            if test.calls {
                emitter.line(at, format!("if (!$mayStart({passes})) break;"));
            }
            let value = emitter.value_of("Boolean", test, "");
            emitter.around(at, &format!("if (({goes_on} = "), &value, ") !== true) break;");
            emitter.pass(at, (!test.calls).then_some(&passes), &index, body, |_| {});
        });
        self.spoil(at, &goes_on, &writes);
    }

    /// The rest of a loop that has been opened. `pace` names the passes if only so many may run at once.
    fn pass(&mut self, at: At, pace: Option<&str>, position: &str, body: &'e Block, declare: impl FnOnce(&mut Self)) {
        let (start, calls) = (self.reserve(), self.unit.calls);
        self.enter(false);
        let facts = self.declare("loop");
        declare(self);
        self.body(body);
        if let Some(passes) = pace.filter(|_| self.unit.calls > calls) {
            self.fill(start, at, format!("if (!$mayStart({passes})) break;"));
        }
        if self.is_used("loop") {
            self.fill(start, at, format!("let {} = $loop({position});", facts.code));
        }
        self.leave();
        self.close("}");
    }

    pub(super) fn guard(&mut self, at: At, guard: &'e Guard) {
        let (start, mut out) = (self.reserve(), String::new());
        let mut variables = IndexSet::new();
        for name in &guard.variables {
            match self.writable(&name.text) {
                Some(variable) => _ = variables.insert(variable.code),
                None => self.sources.error(name.at, format!("Cannot guard `{}`, which is not declared", name.text)),
            }
        }
        let mut written = Vec::new();
        let writes = self.watching(|emitter| {
            out = emitter.with_outputs(at, |emitter| {
                emitter.part(&guard.body);
                let is_written =
                    |&output: &Output| emitter.unit.writes.contains(&Write::Output(emitter.unit.out.clone(), output));
                written.extend(Output::ALL.into_iter().filter(is_written));
            });
        });
        let covers = |outer: &str, path: &str| {
            path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let mut paths = Vec::new();
        for write in &writes {
            match write {
                Write::Variable(variable) if guard.all_variables => _ = variables.insert(variable.code.clone()),
                Write::Path(path) if guard.all_paths || guard.paths.iter().any(|name| covers(&name.text, path)) => {
                    paths.push(path)
                }
                _ => {}
            }
        }
        for name in guard.paths.iter().filter(|name| !paths.iter().any(|path| covers(&name.text, path))) {
            self.sources.error(name.at, format!("Cannot guard `{}!`: the block makes no call with it", name.text));
        }
        let paths: Vec<_> = paths.into_iter().map(|path| path_state(path)).collect();
        let failure = self.temporary("failure").code;
        let lists = guard.outputs.iter().map(|output| format!("...{out}.{}", output.name()));
        let protected: Vec<_> = lists.chain(variables.iter().chain(&paths).cloned()).collect();
        self.line(at, format!("const {failure} = $failureIn([{}]);", protected.join(", ")));
        self.open(at, format!("if ({failure}) {{"));
        self.revert(at, &out, &guard.outputs);
        self.save(start, at, Vec::from_iter(variables)).into_iter().for_each(|restore| self.line(at, restore));
        paths.iter().for_each(|path| self.line(at, format!("{path} = undefined;")));
        self.close("}");
        written.into_iter().for_each(|output| _ = self.output(output));
        self.line(at, format!("$merge({}, {out});", self.unit.out.code));
        self.recovery(at, guard, &failure);
    }

    fn recovery(&mut self, at: At, guard: &'e Guard, failure: &str) {
        let Some(name) = &guard.error else { return self.when(at, failure, &guard.recovery) };
        self.open(at, format!("if ({failure}) {{"));
        self.enter(false);
        let error = self.declare(&name.text);
        self.line(name.at, format!("let {} = $peek({failure});", error.code));
        self.part(&guard.recovery);
        self.leave();
        self.close("}");
    }
}
