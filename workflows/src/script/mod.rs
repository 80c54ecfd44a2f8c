//! Writing a script, line by line, with the origin of each line.

mod code;
mod globals;
mod helpers;
mod literal;
mod source_map;
mod tools;

use serde_json::{Value, json};

pub(crate) use code::Code;
pub(crate) use globals::is_global;
pub(crate) use literal::{is_variable, key, literal, member, quote, template_text};
pub(crate) use tools::{find_tool, if_defined, is_free, reference};

use crate::sources::{At, Sources};
use crate::{MAX_TOTAL_BYTES, SourceMap};

/// The one top-level variable through which a host passes a workflow's inputs.
pub(crate) const INPUTS: &str = "workflowInputs";

pub(crate) struct Script {
    code: Code,
    depth: usize,
}

impl Script {
    /// Starts a script that has the object `$$inputs`. Run alone, it fills that from the top-level variables `inputs`.
    pub fn new<'n>(title: &str, inputs: impl IntoIterator<Item = &'n str>) -> Self {
        let (mut script, at) = (Self { code: Code::default(), depth: 0 }, At::default());
        script.line(at, format!("// The workflow {}, compiled by planscript.", quote(title)));
        script.open(at, format!("const $$inputs = typeof {INPUTS} === \"object\" ? {INPUTS} : $inputsAmong({{"));
        for name in inputs.into_iter().filter(|name| tools::is_free(name)) {
            script.line(at, format!("{name}: {},", if_defined(name, name)));
        }
        script.close("});");
        script.blank();
        script
    }

    pub fn line(&mut self, at: At, code: impl Into<Code>) {
        // `finish` refuses the script, so a short file that repeats a long one cannot fill the memory.
        if self.is_full() {
            return;
        }
        self.code.mark(at);
        self.code.push(&"  ".repeat(self.depth)).append(&code.into()).push("\n");
    }

    pub fn is_full(&self) -> bool {
        self.code.text().len() > MAX_TOTAL_BYTES
    }

    pub fn blank(&mut self) {
        self.code.push("\n");
    }

    /// A line after which the lines are indented.
    pub fn open(&mut self, at: At, code: impl Into<Code>) {
        self.line(at, code);
        self.depth += 1;
    }

    /// A line that ends one indented part and starts the next.
    pub fn turn(&mut self, at: At, code: impl Into<Code>) {
        self.depth = self.depth.saturating_sub(1);
        self.open(at, code);
    }

    pub fn close(&mut self, text: &str) {
        self.depth = self.depth.saturating_sub(1);
        self.code.push(&"  ".repeat(self.depth)).push(text).push("\n");
    }

    /// A line for each property of an object that is not `null`.
    pub fn properties(&mut self, at: At, object: &Value) {
        for (name, value) in object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            self.line(at, format!("{}: {},", key(name), literal(value)));
        }
    }

    /// Appends the helper functions that the script uses, from the shared ones and the format's own `libraries`.
    pub fn finish(self, sources: &mut Sources, libraries: &[&str]) -> Option<(String, SourceMap)> {
        if self.is_full() {
            let message = format!("The workflow compiles to more than {} MiB of script", MAX_TOTAL_BYTES >> 20);
            return sources.refuse(At::default(), message);
        }
        let own = self.code.text();
        // The comment tells the checker that these need not fit this script's objects alone.
        Some((format!("{own}\n// @library\n{}", helpers::used_by(own, libraries)), source_map::of(&self.code, sources)))
    }
}

/// What `workflow.start` is told of a step.
pub(crate) fn marker(sources: &Sources, at: At, kind: &str, name: &str) -> Value {
    let place = sources.place(at);
    without_nulls(json!({ "kind": kind, "name": name, "line": place.line, "file": place.file }))
}

pub(crate) fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|object| object.retain(|_, value| !value.is_null()));
    object
}
