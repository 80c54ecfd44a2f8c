//! Joins a body, a model and the checks into one tool. `entry.js` and `generate.js` are its scripts.

use serde_json::{Map, Value, json};

use super::body::{BODY, Body, literal, models, nest, object_schema, reference, script_spec};
use super::{Blueprint, Member, Prompt, file};
use crate::tools::{Nested, ToolSpec, Type, alias};
use crate::{Error, Result, Runtime, Schema, Tool, ToolSet, llm_tools};

const GENERATE: &str = "$generate";

/// What a script's `run` may set for any generator, and for one of text.
const OVERRIDABLE: [&str; 15] = [
    "prompt",
    "messages",
    "live",
    "model",
    "system",
    "temperature",
    "maxTokens",
    "topP",
    "topK",
    "presencePenalty",
    "frequencyPenalty",
    "seed",
    "stop",
    "tools",
    "maxSteps",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Text,
    Object,
    /// It has no model.
    Plain,
}

/// Who calls it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A plan or a model, which gives only the input and gets only the value.
    Tool,
    /// Rust, or another component.
    Member,
    Streamer,
}

/// All that a component is made of.
#[derive(Clone)]
pub(super) struct Parts {
    pub runtime: Runtime,
    pub name: String,
    pub kind: Kind,
    pub blueprint: Blueprint,
    pub body: Body,
    /// Of the input. `None` if it is whatever the body takes.
    pub declared: Option<Value>,
    /// Of the text, the object or the output.
    pub output: Schema,
    pub llm: ToolSet,
}

impl Parts {
    /// `input` and `output` are the schemas of the Rust types. The body is compiled unless it is given.
    pub async fn new(
        runtime: &Runtime,
        (name, kind): (&str, Kind),
        blueprint: Blueprint,
        [input, output]: [Schema; 2],
        body: Option<Body>,
    ) -> Result<Self> {
        let refuse = |problem: String| Error::Invalid(format!("{name}: {problem}"));
        check(runtime, name, kind, &blueprint).map_err(refuse)?;
        let declared = declared_input(blueprint.input_schema.as_ref().unwrap_or(&input)).map_err(refuse)?;
        let body = match body {
            Some(body) => body,
            None => Body::compile(runtime, &blueprint, name, declared.as_ref().unwrap_or(&Value::Null)).await?,
        };
        let llm = if kind == Kind::Plain { ToolSet::new() } else { llm_tools(models(runtime, &blueprint)) };
        let output = blueprint.schema.clone().filter(|_| kind != Kind::Text).unwrap_or(output);
        Ok(Self { runtime: runtime.clone(), name: name.into(), kind, blueprint, body, declared, output, llm })
    }

    /// The component in another's context, and its method `run`.
    pub fn members(&self, streams: bool) -> [Tool; 2] {
        let tool = self.tool(if streams { Role::Streamer } else { Role::Member });
        let script = format!("($overrides) => {}(undefined, undefined, undefined, $overrides)", self.name);
        let (path, marks) = (vec![self.name.clone(), "run".into()], tool.spec().marks);
        [tool, Tool::declared(ToolSpec { path, marks, ..script_spec("run", script) }).hidden()]
    }

    pub fn tool(&self, role: Role) -> Tool {
        let (input, mut own) = (self.input(), ToolSet::new().tool(self.body.tool.clone()));
        let is_generator = self.kind != Kind::Plain;
        if is_generator {
            own = own.merge(self.offered().cloned()).merge(self.llm.clone());
            let mut generate = script_spec(GENERATE, self.generate(role));
            generate.marks.read_only = own.iter().all(|tool| tool.spec().marks.read_only);
            own = own.tool(Tool::declared(generate).hidden());
        }
        let check = self.output_check();
        let values: Map<_, _> = (self.blueprint.context.iter())
            .filter_map(
                |(name, member)| {
                    if let Member::Value(value) = member { Some((name.clone(), value.clone())) } else { None }
                },
            )
            .collect();
        let is_fixed = |name: &&String| role == Role::Tool && input["properties"].get(name.as_str()).is_none();
        let setup = json!({
            "name": self.name,
            "isTool": role == Role::Tool,
            "isComputed": self.is_computed(),
            "takesPrompt": input["properties"].get("prompt").is_some() || !is_generator,
            "overridable": if is_generator { &OVERRIDABLE[..] } else { &[] },
            "context": values,
            "fixed": Vec::from_iter(self.blueprint.context.keys().filter(is_fixed)),
            "pick": self.field().filter(|_| role == Role::Tool),
        });
        let script = format!(
            "(...$given) => ({})({}, {}, {}, {}, $given)",
            include_str!("entry.js"),
            literal(&setup),
            Nested::ENTRY,
            if is_generator { GENERATE } else { BODY },
            if check.is_some() { Nested::CHECK } else { "() => {}" },
        );
        let spec = ToolSpec {
            description: self.blueprint.description.clone().or(self.body.description.clone()).unwrap_or_default(),
            input: input.into(),
            output: (role == Role::Tool || !is_generator).then(|| self.output.clone()),
            ..script_spec(&self.name, script)
        };
        nest(spec, own.merge(check))
    }

    /// The member of a generator's result that holds its value.
    pub fn field(&self) -> Option<&'static str> {
        match self.kind {
            Kind::Text => Some("text"),
            Kind::Object => Some("object"),
            Kind::Plain => None,
        }
    }

    fn is_computed(&self) -> bool {
        self.blueprint.prompt.as_ref().is_some_and(Prompt::is_computed)
    }

    fn offered(&self) -> impl Iterator<Item = &Tool> {
        self.blueprint.tools.iter().filter(|_| self.kind == Kind::Text).flat_map(ToolSet::iter)
    }

    /// The schema of its input: the declared one, or else what the body takes and the context does not give.
    fn input(&self) -> Value {
        self.declared.clone().unwrap_or_else(|| {
            if self.blueprint.prompt.is_none() {
                return prompt_schema(false);
            }
            let (mut schema, context) = (self.body.input.clone(), &self.blueprint.context);
            let is_open = |name: &str| !context.contains_key(name) && name != "_toolCallOptions";
            if !matches!(self.blueprint.prompt, Some(Prompt::Function(_))) {
                schema["properties"].as_object_mut().into_iter().for_each(|all| all.retain(|name, _| is_open(name)));
                schema["required"]
                    .as_array_mut()
                    .into_iter()
                    .for_each(|all| all.retain(|it| it.as_str().is_some_and(is_open)));
            }
            schema
        })
    }

    fn generate(&self, role: Role) -> String {
        let mut request = self.blueprint.settings.clone();
        // By its name, so that a run that is resumed elsewhere never gets another in its place.
        request.extend(self.blueprint.model.iter().map(|model| ("model".into(), model.name().into())));
        if self.kind == Kind::Object {
            request.shift_remove("maxSteps");
            request.extend(wanted(&self.output));
        }
        let declaration = |tool: &Tool| {
            let spec = tool.spec();
            let shown = || json!({ "name": spec.name(), "description": spec.description, "inputSchema": spec.input });
            spec.nested.is_some().then(shown)
        };
        let setup = json!({
            "name": self.name,
            "request": request,
            "messages": self.blueprint.messages.as_deref().unwrap_or_default(),
            "components": Vec::from_iter(self.offered().map(declaration)),
            "takesPrompt": !self.is_computed() && self.input()["properties"].get("prompt").is_some(),
            "keepsHistory": self.kind == Kind::Text,
            "streams": role == Role::Streamer,
        });
        let verb = if role == Role::Streamer { "stream" } else { "generate" };
        let noun = if self.kind == Kind::Text { "Text" } else { "Object" };
        let tools = Vec::from_iter(self.offered().map(|tool| reference(tool.spec()))).join(", ");
        let (generate, setup) = (include_str!("generate.js"), literal(&setup));
        format!("(...$given) => ({generate})({setup}, {BODY}, llm.{verb}{noun}, [{tools}], $given)")
    }

    /// A component that only enters, with the output as its input. A generator's reply is checked already.
    fn output_check(&self) -> Option<Tool> {
        let is_template = matches!(self.blueprint.prompt, Some(Prompt::Template(_) | Prompt::LoadTemplate(_)));
        let schema = self.output.json();
        let is_any_text = schema["type"] == "string" && keywords(schema).eq(["type"]);
        if self.kind != Kind::Plain || keywords(schema).next().is_none() || is_template && is_any_text {
            return None;
        }
        let script = format!("(output) => void {}(output)", Nested::ENTRY);
        Some(nest(
            ToolSpec { input: self.output.as_member("output"), ..script_spec(Nested::CHECK, script) },
            ToolSet::new(),
        ))
    }
}

fn check(runtime: &Runtime, name: &str, kind: Kind, blueprint: &Blueprint) -> Result<(), String> {
    let is_identifier = |name: &str| alias(name) == name && file::refusals("", format!("let {name};")).is_empty();
    if !is_identifier(name) || name.starts_with('$') || name == "result" {
        return Err("a component's name must be one that a script can call, such as `writeDraft`".into());
    }
    let mut offered = blueprint.tools.iter().flat_map(ToolSet::iter).map(Tool::spec);
    if let Some(spec) = offered.find(|spec| !spec.path.first().is_some_and(|root| is_identifier(&alias(root)))) {
        return Err(format!("a script cannot reach the tool `{}`; put it in a namespace", spec.name()));
    }
    for (name, member) in &blueprint.context {
        if let Member::Invalid(problem) = member {
            return Err(format!("the value `{name}` has no JSON form: {problem}"));
        }
    }
    for schema in [&blueprint.input_schema, &blueprint.schema].into_iter().flatten() {
        schema.check().map_err(|problem| format!("a schema is malformed: {problem}"))?;
    }
    match kind {
        Kind::Plain if blueprint.prompt.is_none() => Err("give it a template, a script, a function or a file".into()),
        Kind::Text | Kind::Object if models(runtime, blueprint).default_name().is_none() => {
            Err("give it a model, or give the runtime a default one".into())
        }
        _ => Ok(()),
    }
}

/// The schema of the object that a call with this input passes. `None` if any will do.
fn declared_input(schema: &Schema) -> Result<Option<Value>, String> {
    match schema.to_type().resolve() {
        Type::Unknown => Ok(None),
        Type::Null => Ok(Some(object_schema([]))),
        Type::String => Ok(Some(prompt_schema(true))),
        ty if ty.variants().iter().all(|variant| matches!(variant, Type::Object(_))) => Ok(Some(schema.json().clone())),
        ty => Err(format!("its input must be a struct, a map, a string or `()`, and not `{ty}`")),
    }
}

fn prompt_schema(is_required: bool) -> Value {
    object_schema([("prompt".into(), json!({ "type": "string" }), is_required)])
}

/// Those that constrain a value.
fn keywords(schema: &Value) -> impl Iterator<Item = &str> {
    let all = schema.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    all.filter(|keyword| !matches!(*keyword, "title" | "description" | "$schema" | "$defs"))
}

/// The options of `llm.generateObject` that ask for a value of this schema.
fn wanted(schema: &Schema) -> Map<String, Value> {
    let whole = schema.json();
    let is_list = whole["type"] == "array" && keywords(whole).all(|keyword| matches!(keyword, "type" | "items"));
    let options = match whole["items"].as_object().filter(|_| is_list) {
        _ if keywords(whole).next().is_none() => json!({ "output": "no-schema" }),
        Some(element) => {
            let definitions = whole.get("$defs").map(|all| ("$defs".into(), all.clone()));
            json!({ "output": "array", "schema": Map::from_iter(element.clone().into_iter().chain(definitions)) })
        }
        None => json!({ "schema": whole }),
    };
    options.as_object().cloned().unwrap_or_default()
}
