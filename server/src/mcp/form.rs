//! What a client shows a person about a waiting call, and what their reply decides.

use planscript::engine::Question;
use planscript::text::{exact, pretty};
use planscript::{Decision, WaitKind, Waiting};
use rmcp::model::{ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction};
use serde_json::{Map, Value, json};

/// A dialogue may hide the end of a longer text, so such a call is decided elsewhere.
const MESSAGE_BYTES: usize = 8_000;

/// `None` if the call cannot be put in a dialogue. One in doubt never is: it takes looking into, and a reflex yes
/// would repeat an effect. `problem` is why the last reply was refused.
pub fn request(run: &str, call: &Waiting, problem: Option<&str>) -> Option<ElicitRequest> {
    let (message, schema) = match (call.kind, &call.question) {
        (WaitKind::Approval, _) => {
            let (tool, args) = (call.tool.as_deref()?.replace('\n', r"\n"), pretty(call.args.as_str()));
            let fields = json!({
                "decision": { "type": "string", "title": "Decision", "enum": ["deny", "approve"] },
                "reason": { "type": "string", "title": "Reason, if any" },
            });
            (format!("Run {run} needs your approval to call {tool} with:\n\n{args}"), object(fields, "decision"))
        }
        (WaitKind::Input, Some(question)) => {
            (format!("The script of run {run} asks:\n\n{}", question.prompt), Answer::to(question).schema(question))
        }
        _ => return None,
    };
    let problem = problem.map(|problem| format!("That was refused: {problem}\n\n")).unwrap_or_default();
    let message = Some(exact(&(problem + &message)).into_owned()).filter(|text| text.len() <= MESSAGE_BYTES)?;
    let requested_schema = serde_json::from_value(schema).ok()?;
    Some(ElicitRequest::new(ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema }))
}

/// `None` leaves the call waiting.
pub fn decision(call: &Waiting, reply: &ElicitResult) -> Option<Decision> {
    let content = match reply.action {
        ElicitationAction::Accept => reply.content.as_ref()?,
        ElicitationAction::Decline => return Some(Decision::deny()),
        _ => return None,
    };
    if let Some(question) = &call.question {
        return Some(Decision::answer(match Answer::to(question) {
            Answer::Field(_) => content.get("answer")?.to_string(),
            Answer::Fields(_) => content.to_string(),
            Answer::Json => content["answer"].as_str()?.into(),
        }));
    }
    let decision = match content["decision"].as_str()? {
        "approve" => Decision::approve(),
        "deny" => Decision::deny(),
        _ => return None,
    };
    let reason = content["reason"].as_str().filter(|reason| !reason.trim().is_empty());
    Some(Decision { reason: reason.map(String::from), ..decision })
}

/// How an answer is entered. A form has only flat fields of simple types.
enum Answer {
    Field(Value),
    Fields(Map<String, Value>),
    Json,
}

impl Answer {
    fn to(question: &Question) -> Self {
        let schema = question.schema.json();
        let fields = || {
            let properties = schema["properties"].as_object().filter(|properties| !properties.is_empty())?;
            let fields = properties.iter().map(|(name, schema)| Some((name.clone(), field(schema)?)));
            fields.collect::<Option<_>>().map(Self::Fields)
        };
        field(schema).map(Self::Field).or_else(fields).unwrap_or(Self::Json)
    }

    fn schema(self, question: &Question) -> Value {
        let answer = match self {
            Self::Field(field) => field,
            Self::Fields(fields) => {
                let required = &question.schema.json()["required"];
                return json!({ "type": "object", "properties": fields, "required": required });
            }
            Self::Json => {
                let description = exact(&format!("As JSON: {}", question.schema.to_type())).into_owned();
                json!({ "type": "string", "description": description })
            }
        };
        object(json!({ "answer": answer }), "answer")
    }
}

/// The part of a schema that every client can show. The engine checks the answer against all of it.
fn field(schema: &Value) -> Option<Value> {
    let is_plain = |option: &Value| option.as_str().is_some_and(|text| exact(text) == text);
    let mut field = match (schema["enum"].as_array(), schema["type"].as_str()) {
        (Some(options), _) if options.iter().all(is_plain) => json!({ "type": "string", "enum": options }),
        (None, Some(kind @ ("string" | "number" | "integer" | "boolean"))) => json!({ "type": kind }),
        _ => return None,
    };
    for label in ["title", "description"] {
        if let Some(text) = schema[label].as_str() {
            field[label] = exact(text).into();
        }
    }
    Some(field)
}

fn object(properties: Value, required: &str) -> Value {
    json!({ "type": "object", "properties": properties, "required": [required] })
}
