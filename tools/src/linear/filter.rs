//! Has a model turn a loose query into Linear's `IssueFilter`.

use jiff::Timestamp;
use jiff::tz::TimeZoneDatabase;
use planscript_models::{Message, Models, Request};
use serde_json::{Map, Value, json};

use crate::llm::object::Wanted;
use crate::{CallContext, ToolError, json};

const SYSTEM: &str = "Turn the user's search into a filter for issues in Linear. All conditions in one object must \
    hold. Add no condition that the user did not ask for. If a condition cannot be expressed, describe it in \
    `unsupported`; otherwise leave that out.";

pub(super) async fn write(query: &str, models: &Models, context: &CallContext) -> Result<Value, ToolError> {
    let zone = TimeZoneDatabase::bundled().get(context.time_zone())?;
    let now = Timestamp::now().to_zoned_datetime(zone).strftime("%A %Y-%m-%dT%H:%M:%S%:z").to_string();
    let mut request = Request::prompt(format!("It is now {now}.\n\nSearch: {query}")).with_system(SYSTEM);
    let wanted = Wanted::object(schema());
    let reply = wanted.ask(models, None, request.clone(), context).await?;
    let answer = match wanted.read(&reply) {
        Ok(answer) => answer,
        Err(problem) => {
            request.messages.extend([Message::assistant(reply.text), Message::user(format!("Try again: {problem}"))]);
            wanted.read(&wanted.ask(models, None, request, context).await?)?
        }
    };
    let mut answer: Value = json::parse(&answer)?;
    // A search that leaves out a condition would give the wrong issues.
    match answer["unsupported"].as_str().filter(|part| !part.trim().is_empty()) {
        Some(part) => Err(format!("issues cannot be searched by: {part}").into()),
        None => Ok(answer["filter"].take()),
    }
}

/// The part of `IssueFilter` that people search by. All of it is many times what a prompt can hold.
fn schema() -> Value {
    let object =
        |properties: Value| json!({ "type": "object", "properties": properties, "additionalProperties": false });
    let named = |name: &str| json!({ "$ref": format!("#/$defs/{name}") });
    let list = |item: Value| json!({ "type": "array", "items": item });
    let each = |names: &str, schema: Value| {
        names.split(' ').map(|name| (name.to_owned(), schema.clone())).collect::<Map<_, _>>()
    };
    let (string, boolean) = (json!({ "type": "string" }), json!({ "type": "boolean" }));
    let described = |mut schema: Value, description: &str| {
        schema["description"] = description.into();
        schema
    };
    let nullable = |mut schema: Value| {
        schema["properties"]["null"] = described(boolean.clone(), "true if it must be unset, false if it must be set");
        schema
    };
    let ordered = |value: Value| object(each("eq neq gt gte lt lte", value).into());
    let time = described(string.clone(), "An ISO 8601 time, or a duration from now such as -P1W");
    let text = each("eqIgnoreCase neqIgnoreCase containsIgnoreCase notContainsIgnoreCase", string.clone());
    let kinds =
        list(json!({ "enum": ["triage", "backlog", "unstarted", "started", "completed", "canceled", "duplicate"] }));
    let by_name = object(json!({ "name": named("Text") }));

    let mut filter = json!({
        "title": named("Text"),
        "description": named("Text"),
        "number": described(named("Number"), "The 123 of ENG-123, where ENG is the team's key"),
        "priority": described(named("Number"), "0 none, 1 urgent, 2 high, 3 medium, 4 low"),
        "estimate": nullable(ordered(json!({ "type": "number" }))),
        "createdAt": ordered(time.clone()),
        "updatedAt": ordered(time.clone()),
        "dueDate": nullable(ordered(described(string.clone(), "A day such as 2024-01-31"))),
        "state": object(json!({ "name": named("Text"), "type": object(each("in nin", kinds).into()) })),
        "assignee": named("User"),
        "creator": named("User"),
        "team": object(each("name key", named("Text")).into()),
        "project": nullable(by_name.clone()),
        "labels": object(each("some every", by_name).into()),
        "cycle": nullable(object(each("isActive isNext isPrevious", named("Flag")).into())),
    });
    let rest = each("startedAt completedAt canceledAt", named("OptionalTime"))
        .into_iter()
        .chain(each("and or", list(named("Filter"))));
    rest.for_each(|(name, schema)| filter[name] = schema);

    let mut schema = object(json!({ "filter": named("Filter"), "unsupported": string }));
    schema["required"] = json!(["filter"]);
    schema["$defs"] = json!({
        "Filter": object(filter),
        "Text": object(text.into()),
        "Number": ordered(json!({ "type": "number" })),
        "Flag": object(json!({ "eq": boolean })),
        "OptionalTime": nullable(ordered(time)),
        "User": nullable(object(json!({ "name": named("Text"), "email": named("Text"), "isMe": named("Flag") }))),
    });
    schema
}
