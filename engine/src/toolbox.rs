//! Joins the tools that a run was made with to those that the engine has now.

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::sync::{Arc, OnceLock};

use futures::future::BoxFuture;
use planscript_interpreter::{Call, CallId, Data, Nesting, ToolBinding};
use planscript_tools::{
    CallContext, Catalog, Handler, Marks, Nested, Outcome, Output, Schema, Tool, ToolError, ToolKind, ToolSet,
    ToolSpec, alias,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::decision::data;
use crate::record::Record;
use crate::record::journal::Entry;
use crate::stream::{self, Binding};
use crate::{Error, Plan, Result};

/// A tool that a plan uses and that is no longer as it was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ToolChange {
    pub tool: String,
    pub change: Change,
}

/// How a tool differs. Its descriptions and marks do not count: the present ones apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Missing,
    Input,
    Output,
}

impl fmt::Display for ToolChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let how = match self.change {
            Change::Missing => "is missing",
            Change::Input => "takes other arguments than when the run began",
            Change::Output => "gives another result than when the run began",
        };
        write!(f, "{} {how}", self.tool)
    }
}

/// Gives the tools that belong to a stored run, from its first plan, its declarations and the engine's tools.
pub(crate) type Supplier = Arc<dyn Fn(&Plan, &Catalog, &ToolSet) -> ToolSet + Send + Sync>;

/// An engine's tools.
#[derive(Default)]
pub(crate) struct Toolbox {
    pub tools: ToolSet,
    pub supplier: Option<Supplier>,
    current: OnceLock<Result<Arc<Bound>>>,
}

/// The tools of one catalog, by their index in it.
pub(crate) struct Bound {
    pub stored: Arc<planscript_storage::Catalog>,
    pub catalog: Catalog,
    slots: Vec<Slot>,
    /// The slots that have a `chunk`.
    streaming: Vec<usize>,
}

pub(crate) struct Slot {
    pub name: Arc<str>,
    /// Has no code if it is missing.
    pub tool: Tool,
    /// With a fingerprint of the tool as it is now.
    pub change: Option<(Change, String)>,
    /// It is the [entry](Nested::ENTRY) of a component, and gives back its arguments.
    pub is_entry: bool,
    /// The schema of its chunks, if the run's scripts read it as a stream.
    pub chunk: Option<Schema>,
    nesting: Nesting,
}

impl Toolbox {
    pub fn new(tools: ToolSet, supplier: Option<Supplier>) -> Self {
        Self { tools, supplier, current: OnceLock::new() }
    }

    /// The tools of a new run.
    pub fn current(&self) -> Result<Arc<Bound>> {
        let bind = || {
            let catalog = self.tools.catalog();
            Ok(self.join(store(&catalog)?, catalog, &ToolSet::new()))
        };
        self.current.get_or_init(bind).clone()
    }

    /// The tools of a stored run.
    pub async fn bind(&self, record: &Record) -> Result<Arc<Bound>> {
        let (current, hash) = (self.current()?, record.head.catalog.clone());
        let supply = self.supplier.as_ref().zip(record.ledger.plans.first().filter(|plan| plan.host.is_some()));
        if current.stored.hash == hash && supply.is_none() {
            return Ok(current);
        }
        let body = record.store.catalog(&hash).await?.ok_or_else(|| record.damaged("its tools are not stored"))?;
        let catalog: Catalog = serde_json::from_slice(&body).map_err(|error| record.damaged(error))?;
        let own = supply.map(|(supplier, plan)| supplier(plan, &catalog, &self.tools)).unwrap_or_default();
        Ok(self.join(Arc::new(planscript_storage::Catalog { hash, body }), catalog, &own))
    }

    /// The slots are the catalog's tools, then the own tools of components, then the entry of each component.
    fn join(&self, stored: Arc<planscript_storage::Catalog>, catalog: Catalog, supplied: &ToolSet) -> Arc<Bound> {
        let (all, mut present) = (catalog.unfolded(), Vec::<Option<&Tool>>::new());
        let mut scopes = vec![Vec::new(); all.len()];
        for (index, &(spec, owner)) in (0..).zip(&all) {
            present.push(match owner {
                Some(owner) => present[owner].and_then(|component| component.own()?.get(&spec.path)),
                None => supplied.get(&spec.path).or_else(|| self.tools.get(&spec.path)),
            });
            owner.into_iter().for_each(|owner| scopes[owner].push(index));
        }

        let (mut slots, mut entries) = (Vec::<Slot>::new(), Vec::new());
        for ((&(spec, owner), present), mut scope) in all.iter().zip(present).zip(scopes) {
            let mut slot = Slot::new(spec, present);
            slot.nesting.private = owner.is_some();
            if let Some(nested) = &spec.nested {
                scope.extend(nested.shared.iter().filter_map(|path| Some(catalog.find(path)? as u32)));
                scope.push((all.len() + entries.len()) as u32);
                entries.push(Slot::entry(spec, present));
                let map = nested.source_map.as_ref().and_then(|map| Deserialize::deserialize(map).ok());
                (slot.nesting.scope, slot.nesting.source_map) = (Some(scope.into()), map);
            } else if let Some(owner) = owner {
                slot.nesting.scope.clone_from(&slots[owner].nesting.scope);
            }
            slots.push(slot);
        }
        slots.extend(entries);
        let streaming = (0..slots.len()).filter(|&index| slots[index].chunk.is_some()).collect();
        Arc::new(Bound { stored, catalog, slots, streaming })
    }
}

impl Slot {
    fn new(was: &ToolSpec, present: Option<&Tool>) -> Self {
        let needs_code = was.kind == ToolKind::Call && was.script.is_none();
        let (tool, change) = match present {
            Some(tool) if tool.spec() == was => (tool.clone(), None),
            Some(tool) if needs_code && tool.spec().script.is_none() => {
                let (then, now) = (shapes(was), shapes(tool.spec()));
                let change = if then[0] == now[0] { Change::Output } else { Change::Input };
                (tool.clone(), (then != now).then(|| (change, hash(json!(now).to_string().as_bytes()))))
            }
            _ => (Tool::declared(was.clone()), needs_code.then(|| (Change::Missing, "missing".into()))),
        };
        let chunk = was.chunk.clone().filter(|_| needs_code);
        Self { name: was.call_name().into(), tool, change, is_entry: false, chunk, nesting: Nesting::default() }
    }

    /// The call with which a component starts.
    fn entry(was: &ToolSpec, present: Option<&Tool>) -> Self {
        let needs_approval = present.map_or(was, Tool::spec).marks.needs_approval;
        let marks = Marks { read_only: true, needs_approval, ..Marks::default() };
        let (path, output) = (was.path.clone(), was.output.clone());
        let spec = ToolSpec { path, output, marks, ..ToolSpec::new("", "", was.input.clone()) };
        let tool = Tool::new(spec, Echo);
        let nesting = Nesting { private: true, ..Nesting::default() };
        Self { name: was.name().into(), tool, change: None, is_entry: true, chunk: None, nesting }
    }

    /// The reply to a call whose result a person gives. An entry's is in an array, which no input is.
    pub fn answer(&self, args: &str, value: &str) -> Result<Data> {
        let output = self.tool.spec().answer(args, value.trim())?;
        Ok(data(if self.is_entry { Output::array([output]) } else { output }))
    }

    fn binding(&self) -> ToolBinding {
        let spec = self.tool.spec();
        let path = if self.is_entry { vec![Nested::ENTRY.into()] } else { spec.path.clone() };
        ToolBinding { path, script: spec.script.clone(), nesting: self.nesting.clone() }
    }
}

struct Echo;

impl Handler for Echo {
    fn call<'a>(
        &'a self,
        spec: &'a ToolSpec,
        args: &'a str,
        _: CallContext,
    ) -> BoxFuture<'a, Result<Outcome, ToolError>> {
        Box::pin(std::future::ready(Ok(Outcome::Done(spec.input.output(args.into())))))
    }
}

impl Bound {
    pub fn slot(&self, tool: usize) -> Result<&Slot> {
        self.slots.get(tool).ok_or_else(|| Error::Internal(format!("the run has no tool number {tool}")))
    }

    pub fn bindings(&self) -> Vec<ToolBinding> {
        stream::wrap(self.slots.iter().map(Slot::binding).collect(), &self.streaming)
    }

    /// What the machine's function with this index is.
    pub fn binding(&self, index: usize) -> Binding {
        Binding::at(index, self.slots.len(), &self.streaming)
    }

    /// A call with the slot of its tool, if it has one, in place of the machine's index.
    pub fn in_slot(&self, call: Call) -> Call {
        if let Binding::Tool(tool) = self.binding(call.tool) { Call { tool, ..call } } else { call }
    }

    /// The stream that a call asks for more of, if it does.
    pub fn stream_read_by(&self, call: &Call) -> Option<CallId> {
        (self.binding(call.tool) == Binding::Read).then(|| stream::read_by(&call.args))?
    }

    /// Refuses to go on if a tool that the run's plans, or `more` code, may use has changed. If the host accepts
    /// changes, gives the entries that record that.
    pub fn check(&self, record: &Record, more: &str, accept: bool) -> Result<Vec<Entry>> {
        if self.slots.iter().all(|slot| slot.change.is_none()) {
            return Ok(Vec::new());
        }
        let mut used = self.mentioned(record.ledger.plans.iter().map(|plan| &*plan.code).chain([more]).collect());
        used.extend(record.ledger.open.values().filter_map(|open| Some(open.call.as_ref()?.tool)));
        self.check_tools(record, used, accept)
    }

    pub fn check_tools(
        &self,
        record: &Record,
        tools: impl IntoIterator<Item = usize>,
        accept: bool,
    ) -> Result<Vec<Entry>> {
        let (mut changes, mut entries) = (Vec::new(), Vec::new());
        for tool in tools {
            if let Slot { name, change: Some((change, fingerprint)), .. } = self.slot(tool)?
                && record.ledger.accepted.get(&tool) != Some(fingerprint)
            {
                changes.push(ToolChange { tool: name.to_string(), change: *change });
                entries.push(Entry::Accepted { tool, fingerprint: fingerprint.clone() });
            }
        }
        if accept || changes.is_empty() {
            Ok(entries)
        } else {
            Err(Error::ToolsChanged { run: record.head.id.clone(), changes })
        }
    }

    /// The tools whose names all occur in this code, or in the scripts or scopes of such tools. One that is reached
    /// by a computed name is checked when it is called.
    fn mentioned<'a>(&'a self, mut code: Vec<&'a str>) -> BTreeSet<usize> {
        let (mut words, mut found) = (HashSet::new(), BTreeSet::new());
        while !code.is_empty() {
            words.extend(code.drain(..).flat_map(split_words));
            let occurs = |name: &String| words.contains(&*alias(name)) || split_words(name).all(|w| words.contains(w));
            for (index, spec) in self.catalog.iter().enumerate() {
                if spec.path.iter().all(occurs) && found.insert(index) {
                    code.extend(spec.script.as_deref().filter(|_| spec.nested.is_none()));
                }
            }
        }
        let mut rest = Vec::from_iter(found.iter().copied());
        while let Some(slot) = rest.pop().and_then(|index| self.slots.get(index)) {
            let scope = slot.nesting.scope.iter().flat_map(|scope| scope.iter()).map(|&index| index as usize);
            rest.extend(scope.filter(|&index| found.insert(index)));
        }
        found
    }
}

/// A catalog in its stored form.
pub(crate) fn store(catalog: &Catalog) -> Result<Arc<planscript_storage::Catalog>> {
    let body = serde_json::to_vec(catalog)?;
    Ok(Arc::new(planscript_storage::Catalog { hash: hash(&body), body }))
}

fn hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_alphanumeric() || c == '_' || c == '$')).filter(|word| !word.is_empty())
}

/// What a tool takes and what it gives, without the prose.
fn shapes(spec: &ToolSpec) -> [Value; 2] {
    let gives = spec.chunk.as_ref().map_or(json!(spec.output), |chunk| json!([spec.output, chunk]));
    let mut shapes = [json!([spec.input, spec.positional, spec.kind]), gives];
    let mut rest: Vec<_> = shapes.iter_mut().collect();
    while let Some(value) = rest.pop() {
        match value {
            Value::Object(members) => {
                members.retain(|key, value| !(matches!(key.as_str(), "description" | "title") && value.is_string()));
                rest.extend(members.values_mut());
            }
            Value::Array(items) => rest.extend(items),
            _ => {}
        }
    }
    shapes
}
