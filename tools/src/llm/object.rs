//! `llm.generateObject`: a reply as JSON that is checked against a schema.

use planscript_models::{Models, Reply, Request, ResponseFormat};
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::partial::Partial;
use super::prompt::{Prompt, Settings};
use super::{Finish, TokenUsage, answer, ask, marked};
use crate::schema::move_root;
use crate::{CallContext, Invalid, Progress, Schema, Tool, ToolError, json, tool_fn};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Options {
    #[serde(flatten)]
    prompt: Prompt,
    /// A JSON Schema of the result or, with output "array", of one element.
    schema: Option<Map<String, Value>>,
    output: Option<Kind>,
    /// With output "enum", the strings to choose from.
    r#enum: Option<Vec<String>>,
    #[serde(flatten)]
    settings: Settings,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
enum Kind {
    Object,
    Array,
    Enum,
    NoSchema,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GeneratedObject {
    #[schemars(with = "Value")]
    object: Box<RawValue>,
    finish_reason: Finish,
    usage: TokenUsage,
}

pub(super) fn tool(models: Models) -> Tool {
    let generate = move |context: CallContext, options: Options| generate(models.clone(), context, options);
    marked(tool_fn("generateObject", "Has a language model give JSON that fits a schema.", generate))
}

async fn generate(models: Models, context: CallContext, options: Options) -> Result<GeneratedObject, ToolError> {
    let wanted = Wanted::new(options.output, options.schema, options.r#enum)?;
    let model = options.prompt.model.clone();
    let request = options.prompt.into_request(options.settings)?;
    let reply = wanted.ask(&models, model.as_deref(), request, &context).await?;
    let object = wanted.read(&reply)?;
    if let Some(whole) = context.wants_stream().then(|| json::parse(&object).ok()).flatten() {
        context.emit(Progress::Partial(whole));
    }
    let object = RawValue::from_string(object)?;
    Ok(GeneratedObject { object, finish_reason: (&reply.finish_reason).into(), usage: reply.usage.into() })
}

/// What the model is asked for. Providers want an object at the top, so any other value is wrapped in one.
pub(crate) struct Wanted {
    schema: Option<Schema>,
    wrapper: Option<&'static str>,
}

impl Wanted {
    /// An object that fits this schema.
    pub fn object(schema: Value) -> Self {
        Self { schema: Some(schema.into()), wrapper: None }
    }

    fn new(
        kind: Option<Kind>,
        schema: Option<Map<String, Value>>,
        choices: Option<Vec<String>>,
    ) -> Result<Self, Invalid> {
        let schema = schema.map(Value::from);
        if let Some(schema) = &schema {
            Schema::new(schema.clone()).check().map_err(|problem| Invalid::at("schema", problem))?;
        }
        let wrapped = |key: &'static str, at: &str, mut inner: Value, around: fn(Value) -> Value| {
            move_root(&mut inner, &format!("#/properties/{key}{at}"));
            let mut outer = json!({ "type": "object", "required": [key], "additionalProperties": false });
            for shared in ["$schema", "$defs", "definitions"] {
                if let Some(value) = inner.as_object_mut().and_then(|inner| inner.shift_remove(shared)) {
                    outer[shared] = value;
                }
            }
            outer["properties"] = json!({ key: around(inner) });
            Ok(Self { schema: Some(outer.into()), wrapper: Some(key) })
        };
        match (kind, schema, choices) {
            (None | Some(Kind::NoSchema), None, None) => Ok(Self { schema: None, wrapper: None }),
            (None | Some(Kind::Object), Some(schema), None) if schema["type"] == "object" => Ok(Self::object(schema)),
            (None | Some(Kind::Object), Some(schema), None) => wrapped("result", "", schema, |schema| schema),
            (Some(Kind::Array), Some(schema), None) => {
                wrapped("elements", "/items", schema, |items| json!({ "type": "array", "items": items }))
            }
            (None | Some(Kind::Enum), None, Some(choices)) if !choices.is_empty() => {
                wrapped("result", "", json!({ "type": "string", "enum": choices }), |schema| schema)
            }
            _ => Err(Invalid::at(
                "output",
                r#""object" and "array" need a `schema`, "enum" needs strings in `enum`, and "no-schema" takes neither"#,
            )),
        }
    }

    pub async fn ask(
        &self,
        models: &Models,
        model: Option<&str>,
        mut request: Request,
        context: &CallContext,
    ) -> Result<Reply, ToolError> {
        // Many servers enforce a schema without showing it to the model, and some ignore it.
        let instruction = match &self.schema {
            Some(schema) => format!("Reply with JSON alone. It must fit this JSON Schema:\n{}", schema.json()),
            None => "Reply with JSON alone.".into(),
        };
        request.system = Some(request.system.map(|own| own + "\n\n").unwrap_or_default() + &instruction);
        request.format =
            self.schema.as_ref().map_or(ResponseFormat::Json, |s| ResponseFormat::Schema(s.json().clone()));

        let mut partial = Partial::default();
        let on_text = |text: &str| {
            let value = partial.push(text).and_then(|value| self.wrapper.map_or(Some(value), |key| value.get(key)));
            value.into_iter().for_each(|value| context.emit(Progress::Partial(value.clone())));
        };
        ask(models, model, &request, context, on_text).await
    }

    /// The value in a reply, as JSON text.
    pub fn read(&self, reply: &Reply) -> Result<String, ToolError> {
        let reply = answer(reply)?;
        let is_choice = self.schema.as_ref().is_some_and(|s| s.json()["properties"]["result"]["enum"].is_array());
        let bare_choice = is_choice.then(|| json::quote(reply));
        let text = json_in(reply).or(bare_choice.as_deref()).ok_or("the model's reply is not JSON")?;
        let Some(schema) = &self.schema else { return Ok(text.into()) };
        let misfit = |problem| ToolError::failed(format!("the model's reply does not fit the schema: {problem}"));
        let Some(key) = self.wrapper else { return schema.validate(text).map(String::from).map_err(misfit) };
        // A model that is not held to the schema may leave the wrapper out.
        let member = |text| json::members(text).filter(|members| members.len() == 1)?.get(key).map(|value| value.get());
        let wrapped = json::object([(key, member(text).unwrap_or(text))]);
        let wrapped = schema.validate(&wrapped).map_err(misfit)?;
        Ok(json::members(&wrapped).and_then(|members| Some(members.get(key)?.get())).unwrap_or(text).into())
    }
}

/// The JSON that is a whole reply, or the whole of its one fenced block.
fn json_in(reply: &str) -> Option<&str> {
    let valid = |text| Some(str::trim(text)).filter(|text| serde_json::from_str::<IgnoredAny>(text).is_ok());
    let fenced = || valid(reply.split_once("```")?.1.trim_start_matches(char::is_alphanumeric).rsplit_once("```")?.0);
    valid(reply).or_else(|| valid(reply.split_once("</think>")?.1)).or_else(fenced)
}
