//! Tools as a script sees them: functions in nested objects, under their exact names and their aliases.

use std::borrow::Cow;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::heap::{Attrs, Kind, ShapeId, Value};
use crate::program::Program;
use crate::vm::Vm;
use crate::{ToolBinding, alias};

/// For each name at one depth of the paths, the tools under it.
type Groups<'a> = IndexMap<&'a str, Vec<u32>, FxBuildHasher>;

type Variables<'a> = IndexMap<Cow<'a, str>, Vec<u32>, FxBuildHasher>;

fn group(tools: &[ToolBinding], among: impl Iterator<Item = u32>, depth: usize) -> Groups<'_> {
    let mut groups = Groups::default();
    for (tool, name) in among.filter_map(|tool| Some((tool, tools.get(tool as usize)?.path.get(depth)?))) {
        groups.entry(name).or_default().push(tool);
    }
    groups
}

/// The name that a top-level variable for a group has, unless an exact name or an earlier alias has taken it.
pub(crate) fn variables(tools: &[ToolBinding], among: impl Iterator<Item = u32>) -> Variables<'_> {
    let mut variables = IndexMap::default();
    for (name, members) in group(tools, among, 0) {
        match alias(name) {
            same if same == name => _ = variables.insert(name.into(), members),
            other => _ = variables.entry(other.into()).or_insert(members),
        }
    }
    variables
}

fn public(tools: &[ToolBinding]) -> Variables<'_> {
    variables(tools, (0..).zip(tools).filter(|(_, tool)| !tool.nesting.private).map(|(index, _)| index))
}

/// They are the first top-level variables, in this order.
pub(crate) fn top_level_names(tools: &[ToolBinding]) -> impl Iterator<Item = Cow<'_, str>> {
    public(tools).into_keys()
}

/// The tools that can be reached through a top-level variable.
pub(crate) fn tools_under(program: &Program, tools: &[ToolBinding], global: u32) -> Vec<u32> {
    let of_all = || public(tools).swap_remove_index(global as usize).map(|(_, members)| members);
    program.scoped.get(&global).cloned().or_else(of_all).unwrap_or_default()
}

/// Gives one of those variables its value, which is not made until a script names it.
pub(crate) fn fill(vm: &mut Vm, global: u32) {
    let setup = vm.work.setup.clone();
    vm.state.globals[global as usize] = build(vm, &setup.tools, tools_under(vm.program, &setup.tools, global), 1);
}

fn build(vm: &mut Vm, tools: &[ToolBinding], members: Vec<u32>, depth: usize) -> Value {
    let object = match members.iter().find(|&&tool| tools[tool as usize].path.len() == depth) {
        Some(&tool) => vm.heap.add_object(ShapeId::BARE_FUNCTION, Vec::new(), Kind::Tool(tool)),
        None => vm.heap.new_object(),
    };
    let mut aliases = Vec::new();
    for (name, members) in group(tools, members.into_iter(), depth) {
        let (key, value) = (vm.heap.key(name), build(vm, tools, members, depth + 1));
        vm.furnish(object.value());
        vm.heap.put_own(object, key, value, Attrs::ALL);
        aliases.extend(Some((alias(name), value)).filter(|(other, _)| other != name));
    }
    for (name, value) in aliases {
        let key = vm.heap.key(&name);
        if vm.heap.own(object, key).is_none() {
            vm.heap.put_own(object, key, value, Attrs::HIDDEN);
        }
    }
    object.value()
}
