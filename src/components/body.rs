//! Turns a prompt into a script tool, which takes the context and the call's own input.

use std::path::Path;
use std::sync::Arc;

use futures::future::join_all;
use planscript_interpreter::Unit;
use serde_json::{Map, Value, json};

use super::{Blueprint, Member, Prompt, file, loader};
use crate::planner::{self, Binding, Environment, Report};
use crate::tools::{Nested, ToolSpec, Type, alias};
use crate::workflows::{CascadaOptions, Fetched, Language, Options, Problem, SourceMap, compile_function, refusal};
use crate::{Error, Models, Result, Runtime, Tool, ToolSet, llm_tools, wait_tools};

pub(super) const BODY: &str = "$body";
const FILTERS: &str = "filters$";

/// A compiled prompt.
#[derive(Clone)]
pub(super) struct Body {
    pub tool: Tool,
    /// A JSON Schema of what the source itself says that it takes.
    pub input: Value,
    pub description: Option<String>,
    pub warnings: Vec<String>,
    /// Why a server that it declares did not start.
    pub server_failure: Option<String>,
}

/// What a source is compiled against.
pub(super) struct Scope<'a> {
    pub runtime: &'a Runtime,
    pub blueprint: &'a Blueprint,
    pub name: &'a str,
    /// The names that its input is declared to have.
    pub inputs: Vec<String>,
    /// They hide the runtime's tools of the same paths.
    pub own: ToolSet,
    /// The runtime's tools.
    pub shared: ToolSet,
}

impl Body {
    pub async fn compile(runtime: &Runtime, blueprint: &Blueprint, name: &str, input: &Value) -> Result<Self> {
        let scope = Scope::new(runtime, blueprint, name, input);
        let constant = |value: Value| Ok(Self::plain(format!("() => {}", literal(&value)), ToolSet::new()));
        match &blueprint.prompt {
            None => constant(Value::Null),
            Some(Prompt::Text(text)) => constant(json!(text)),
            Some(Prompt::Messages(messages)) => constant(json!(messages)),
            Some(Prompt::LoadText(name)) => constant(scope.load(name).await?.into()),
            Some(Prompt::Function(tool)) => Ok(Self::of_function(tool)),
            Some(Prompt::Template(text)) => scope.cascada(&format!("{name}.njk"), text, Language::Template).await,
            Some(Prompt::Script(text)) => scope.cascada(&format!("{name}.casc"), text, Language::Script).await,
            Some(Prompt::LoadTemplate(name)) => scope.cascada(name, &scope.load(name).await?, Language::Template).await,
            Some(Prompt::LoadScript(name)) => scope.cascada(name, &scope.load(name).await?, Language::Script).await,
            Some(Prompt::File(path)) => file::compile(scope, path).await,
        }
    }

    fn plain(script: String, own: ToolSet) -> Self {
        Self::new(nest(script_spec(BODY, script), own))
    }

    fn new(tool: Tool) -> Self {
        Self { tool, input: object_schema([]), description: None, warnings: Vec::new(), server_failure: None }
    }

    fn of_function(tool: &Tool) -> Self {
        // A lone parameter with no name is the text that a component of a `String` is called with.
        let is_text = tool.spec().positional.as_ref().is_some_and(|names| names == &["arg1"]);
        let tool = if is_text { tool.clone().params(["prompt"]) } else { tool.clone() };
        let spec = tool.spec();
        let arguments = match &spec.positional {
            Some(names) => Vec::from_iter(names.iter().map(|name| format!("$input[{}]", json!(name)))).join(", "),
            None => "$input".into(),
        };
        let script = format!("($context, $input) => {}({arguments})", reference(spec));
        let description = Some(spec.description.clone()).filter(|text| !text.is_empty());
        Self { input: spec.input.json().clone(), description, ..Self::plain(script, ToolSet::new().tool(tool.clone())) }
    }
}

impl<'a> Scope<'a> {
    fn new(runtime: &'a Runtime, blueprint: &'a Blueprint, name: &'a str, input: &Value) -> Self {
        let host = runtime.engine().tools();
        let is_needed = |tool: &Tool| host.get(&tool.spec().path).is_none();
        let llm = llm_tools(models(runtime, blueprint)).into_iter();
        let mut own: ToolSet = llm.filter(|tool| blueprint.model.is_some() || is_needed(tool)).collect();
        own = own.merge(wait_tools().into_iter().filter(is_needed));
        own = own.namespace(FILTERS, blueprint.filters.values().cloned().collect());
        let mut inputs: Vec<_> = input["properties"].as_object().into_iter().flat_map(Map::keys).cloned().collect();
        for (name, member) in &blueprint.context {
            match member {
                Member::Functions(tools) => own = own.merge(tools.clone()),
                _ => inputs.push(name.clone()),
            }
        }
        // A tool of the component's own name is the one that it replaces.
        let is_shared = |tool: &&Tool| {
            let path = &tool.spec().path;
            path != &[name] && !path.first().is_some_and(|root| blueprint.context.contains_key(root))
        };
        Self { runtime, blueprint, name, inputs, own, shared: host.iter().filter(is_shared).cloned().collect() }
    }

    /// What a compiler is told, if it reads through `loader`.
    pub fn options<'l>(&self, loader: &'l dyn crate::workflows::Loader) -> Options<'l> {
        let Blueprint { filters, trim_blocks, lstrip_blocks, .. } = self.blueprint;
        let path = |tool: &Tool| [FILTERS.into()].into_iter().chain(tool.spec().path.iter().cloned()).collect();
        let cascada = CascadaOptions {
            filters: filters.iter().map(|(name, tool)| (name.clone(), path(tool))).collect(),
            trim_blocks: trim_blocks.unwrap_or_default(),
            lstrip_blocks: lstrip_blocks.unwrap_or_default(),
            folder: None,
        };
        let tools = crate::workflows::offered(&self.shared.clone().merge(self.own.clone()));
        Options { tools, inputs: self.inputs.clone(), cascada, ..Options::new(loader) }
    }

    async fn load(&self, name: &str) -> Result<String> {
        let loaders = &self.blueprint.loaders;
        let refuse = |problem: String| Error::Invalid(format!("{}: cannot load {name:?}: {problem}", self.name));
        let text = loader::load(loaders, name).await.map_err(|error| refuse(error.to_string()))?;
        text.ok_or_else(|| refuse(format!("it is in none of the loaders {loaders:?}")))
    }

    async fn cascada(&self, file: &str, text: &str, language: Language) -> Result<Body> {
        let mut files = Fetched::default();
        let function = loop {
            let compiled = {
                let mut options = self.options(&files);
                options.cascada.folder = Some(".".into());
                compile_function(file, text, language, &options)
            };
            let wanted = files.take_wanted();
            if wanted.is_empty() {
                break compiled.map_err(refusal(file.as_ref()))?;
            }
            let load = async |path: &Path| {
                let name = Vec::from_iter(path.iter().map(|part| part.to_string_lossy())).join("/");
                loader::load(&self.blueprint.loaders, &name).await
            };
            let texts = join_all(wanted.iter().map(|path| load(path))).await;
            wanted.iter().zip(texts).for_each(|(path, text)| files.supply(path, text));
        };
        let input = object_schema(function.inputs.into_iter().map(|name| (name, json!({}), false)));
        let warnings = warnings(file, &function.warnings);
        Ok(Body { input, warnings, ..self.link(function.source, &function.source_map) })
    }

    /// What the checker makes of a script that has these tools.
    pub fn check(&self, name: &str, source: String) -> (Report, ToolSet) {
        let all = self.shared.clone().merge(self.own.clone());
        let mut environment = Environment { max_bytes: usize::MAX, ..Environment::new(all.catalog()) };
        environment.variables.push(Binding::input("$context", Type::Unknown));
        (planner::check(&Unit { name: name.into(), source }, &environment), all)
    }

    /// Gives a function the tools that it can reach. It sees no others, so the effects listed for it are all.
    pub fn link(&self, function: String, map: &SourceMap) -> Body {
        let name = map.files().first().map_or("", String::as_str);
        let (report, all) = self.check(name, format!("return ({function}\n)($context);"));
        let catalog = all.catalog();
        let reached: Vec<_> = report.tools.iter().filter_map(|&tool| catalog.get(tool)).collect();
        // A script such as `llm.generateText` calls its neighbours.
        let has_helpers = |spec: &&&ToolSpec| spec.script.is_some() && spec.nested.is_none();
        let roots: Vec<_> = reached.iter().filter(has_helpers).map(|spec| spec.path.first()).collect();
        let is_used = |spec: &&ToolSpec| {
            reached.iter().any(|other| other.path == spec.path) || roots.contains(&spec.path.first())
        };
        let own = self.own.iter().map(Tool::spec).filter(is_used).cloned().collect();
        let shared = reached.iter().map(|spec| spec.path.clone()).filter(|path| self.own.get(path).is_none()).collect();
        let mut spec = script_spec(BODY, function);
        spec.marks.read_only = reached.iter().all(|spec| spec.marks.read_only);
        spec.nested = Some(Arc::new(Nested { own, shared, source_map: Some(json!(map)) }));
        Body::new(Tool::nested(spec, self.own.clone()))
    }
}

/// The runtime's models, with the blueprint's as the default.
pub(super) fn models(runtime: &Runtime, blueprint: &Blueprint) -> Models {
    blueprint.model.iter().cloned().fold(runtime.models.clone(), Models::with_default)
}

pub(super) fn script_spec(name: &str, script: String) -> ToolSpec {
    ToolSpec { script: Some(script), ..ToolSpec::new(name, "", json!({ "type": "object" })) }
}

/// A component whose script sees just these tools.
pub(super) fn nest(mut spec: ToolSpec, own: ToolSet) -> Tool {
    spec.marks.read_only = own.iter().all(|tool| tool.spec().marks.read_only);
    spec.nested = Some(Arc::new(Nested { own: own.iter().map(Tool::spec).cloned().collect(), ..Nested::default() }));
    Tool::nested(spec, own)
}

/// Code that gives a tool.
pub(super) fn reference(spec: &ToolSpec) -> String {
    let part = |(depth, name): (usize, &String)| if depth == 0 { alias(name) } else { format!("[{}]", json!(name)) };
    spec.path.iter().enumerate().map(part).collect()
}

/// Code that gives a value. As an object literal, JSON would treat the key `__proto__` specially.
pub(super) fn literal(value: &Value) -> String {
    format!("JSON.parse({})", json!(value.to_string()))
}

/// From each field's name, its schema, and whether it is required.
pub(super) fn object_schema(fields: impl IntoIterator<Item = (String, Value, bool)>) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (name, schema, is_required) in fields {
        required.extend(is_required.then(|| name.clone()));
        properties.insert(name, schema);
    }
    json!({ "type": "object", "properties": properties, "required": required })
}

pub(super) fn warnings(file: &str, problems: &[Problem]) -> Vec<String> {
    problems.iter().map(|problem| format!("{file}: {problem}")).collect()
}
