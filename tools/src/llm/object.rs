//! `llm.generateObject` and `llm.streamObject`: a reply as JSON that is checked against a schema.

use planscript_models::{Models, Reply, Request, ResponseFormat};
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::elements::Elements;
use super::partial::{Cut, Partial};
use super::prompt::{Prompt, Settings};
use super::{Finish, TokenUsage, answer, ask, marked, part_schema, scripted, step_of, with_streams};
use crate::schema::{move_definitions, move_root};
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

/// What `stream_object.js` is sent for each piece of text.
#[derive(Serialize)]
struct Chunk<'a> {
    text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    cut: Option<PartialAt>,
    /// The elements of an array that have become whole, and fit their schema.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    elements: &'a [Box<RawValue>],
}

#[derive(Serialize)]
struct PartialAt {
    #[serde(flatten)]
    cut: Cut,
    /// The member that holds the value, if it is wrapped.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<&'static str>,
}

/// The member that wraps an array.
const ELEMENTS: &str = "elements";

pub(super) fn tools(models: Models) -> [Tool; 3] {
    let generate = move |context: CallContext, options: Options| generate(models.clone(), context, options);
    let step = marked(tool_fn("streamObjectStep", "The request of streamObject.", generate.clone()));
    let stream = scripted(
        "streamObject",
        "Like generateObject, for a loop that must act on the reply while it arrives. `elementStream` needs output \
        \"array\". The other fields wait for its end.",
        include_str!("stream_object.js"),
        &step,
    );
    let streams = [
        ("textStream", json!({ "type": "string" })),
        ("partialObjectStream", json!({})),
        ("elementStream", json!({})),
        ("fullStream", part_schema(&["text-delta", "object", "finish"])),
    ];
    let whole = marked(tool_fn("generateObject", "Has a language model give JSON that fits a schema.", generate));
    [whole, with_streams(stream, "StreamedObject", streams), step_of("streamObject", step.streaming::<Value>())]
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
            move_definitions(&mut inner, &mut outer);
            outer["properties"] = json!({ key: around(inner) });
            Ok(Self { schema: Some(outer.into()), wrapper: Some(key) })
        };
        match (kind, schema, choices) {
            (None | Some(Kind::NoSchema), None, None) => Ok(Self { schema: None, wrapper: None }),
            (None | Some(Kind::Object), Some(schema), None) if schema["type"] == "object" => Ok(Self::object(schema)),
            (None | Some(Kind::Object), Some(schema), None) => {
                wrapped(if schema["type"] == "array" { ELEMENTS } else { "result" }, "", schema, |schema| schema)
            }
            (Some(Kind::Array), Some(schema), None) => {
                wrapped(ELEMENTS, "/items", schema, |items| json!({ "type": "array", "items": items }))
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

        let (mut partial, mut sent) = (Partial::default(), Vec::new());
        let mut elements = (self.wrapper == Some(ELEMENTS) && context.has_sink()).then(Elements::default);
        let on_text = |text: &str| {
            let cut = partial.push(text).and_then(|(value, cut)| {
                let key = self.wrapper.filter(|_| !value.is_array());
                context.emit(Progress::Partial(key.map_or(Some(value), |key| value.get(key))?.clone()));
                Some(PartialAt { cut, key })
            });
            let (before, found) =
                (sent.len(), elements.as_mut().map(|all| all.push(text, ELEMENTS)).unwrap_or_default());
            let count = found.len();
            sent.extend(found.into_iter().map_while(|element| self.element(element)));
            if sent.len() < before + count {
                // None may follow one that does not fit, which fails the reply at its end.
                elements = None;
            }
            // A stream that takes no more fails its call, whatever the call gives.
            let _ = context.send(&Chunk { text, cut, elements: &sent[before..] });
        };
        let reply = ask(models, model, &request, context, on_text).await?;
        if !sent.is_empty() {
            let whole = self.read(&reply)?;
            let mut whole = json::items(&whole).into_iter().flatten();
            if !sent.iter().all(|element| whole.next() == Some(element.get())) {
                return Err("the model's reply holds more than one list".into());
            }
        }
        Ok(reply)
    }

    /// One element of the wanted array, if it fits.
    fn element(&self, text: &str) -> Option<Box<RawValue>> {
        RawValue::from_string(json::items(&self.check(&format!("[{text}]")).ok()?)?.pop()?.into()).ok()
    }

    /// The value in a reply, as JSON text.
    pub fn read(&self, reply: &Reply) -> Result<String, ToolError> {
        let reply = answer(reply)?;
        let is_choice = self.schema.as_ref().is_some_and(|s| s.json()["properties"]["result"]["enum"].is_array());
        let bare_choice = is_choice.then(|| json::quote(reply));
        let read = self.check(json_in(reply).or(bare_choice.as_deref()).ok_or("the model's reply is not JSON")?);
        // A choice such as 1 is JSON even without its quotes.
        read.or_else(|problem| bare_choice.and_then(|choice| self.check(&choice).ok()).ok_or(problem))
    }

    /// JSON text without its wrapper, if it fits.
    fn check(&self, text: &str) -> Result<String, ToolError> {
        let Some(schema) = &self.schema else { return Ok(text.into()) };
        let misfit = |problem| ToolError::failed(format!("the model's reply does not fit the schema: {problem}"));
        let Some(key) = self.wrapper else { return schema.validate(text).map(String::from).map_err(misfit) };
        // A model that is not held to the schema may leave the wrapper out, or add to it.
        let members = json::members(text).unwrap_or_default();
        let member = members.get(key).map(|value| value.get());
        let fit = |value: &str| schema.validate(&json::object([(key, value)])).map(String::from);
        let likeliest = member.filter(|_| members.len() == 1).unwrap_or(text);
        let wrapped = fit(likeliest).or_else(|problem| member.map_or(Err(problem), fit)).map_err(misfit)?;
        Ok(json::members(&wrapped).and_then(|members| Some(members.get(key)?.get())).unwrap_or(text).into())
    }
}

/// The JSON that is a whole reply, or the whole of its one fenced block.
fn json_in(reply: &str) -> Option<&str> {
    let valid = |text| Some(str::trim(text)).filter(|text| serde_json::from_str::<IgnoredAny>(text).is_ok());
    let fenced = || valid(reply.split_once("```")?.1.trim_start_matches(char::is_alphanumeric).rsplit_once("```")?.0);
    valid(reply).or_else(|| valid(reply.split_once("</think>")?.1)).or_else(fenced)
}
