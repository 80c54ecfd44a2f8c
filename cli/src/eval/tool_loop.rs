//! The usual way to give a model tools, for comparison: it asks for calls and reads their results, turn by turn.

use planscript::models::{Message, Part, Request, Role, ToolCall, ToolDefinition};
use planscript::tools::Outcome;
use planscript::{CallContext, Model, Schema, ToolSet};
use serde_json::Value;

use super::Attempt;

const MAX_TURNS: usize = 30;

/// As many as a plan gets repairs by default.
const MAX_MISTAKES: usize = 3;

pub async fn attempt(task: &str, answer: Value, model: &Model, tools: ToolSet) -> Attempt {
    let format = format!("reply with only the answer, as JSON of the type `{}`", Schema::new(answer.clone()).to_type());
    let definitions = tools.iter().map(|tool| tool.spec()).map(|spec| ToolDefinition {
        name: spec.name(),
        description: spec.description.clone(),
        parameters: spec.input.json().clone(),
    });
    let system = format!("Do the task with the tools. You may call several at once. When you are done, {format}.");
    let mut request = Request { tools: definitions.collect(), ..Request::prompt(task).with_system(system) };
    let (schema, mut mistakes) = (Schema::new(answer), 0);

    for _ in 0..MAX_TURNS {
        let reply = match model.generate(&request).await {
            Ok(reply) => reply,
            Err(error) => return Attempt { answer: Err(error.to_string()), mistakes },
        };
        let mut results = Vec::new();
        for call in &reply.tool_calls {
            let result = carry_out(&tools, call).await.inspect_err(|_| mistakes += 1).flatten();
            let is_error = result.is_err();
            let (Ok(content) | Err(content)) = result;
            results.push(Part::ToolResult { id: call.id.clone(), name: call.name.clone(), content, is_error });
        }
        if results.is_empty() {
            if let Some(answer) = read_answer(&reply.text, &schema) {
                return Attempt { answer: Ok(answer), mistakes };
            }
            mistakes += 1;
            results.push(Part::Text(format!("Call a tool, or {format}.")));
        }
        if mistakes > MAX_MISTAKES {
            break;
        }
        let text = if reply.text.trim().is_empty() { "…".into() } else { reply.text };
        let said = [Part::Text(text)].into_iter().chain(reply.tool_calls.into_iter().map(Part::ToolCall));
        request.messages.push(Message { role: Role::Assistant, parts: said.collect() });
        request.messages.push(Message { role: Role::User, parts: results });
    }
    Attempt { answer: Err("it gave no answer of the right type".into()), mistakes }
}

/// The outer error is the model's mistake, the inner one the tool's own failure.
async fn carry_out(tools: &ToolSet, call: &ToolCall) -> Result<Result<String, String>, String> {
    let tool = tools.get(std::slice::from_ref(&call.name)).ok_or_else(|| format!("there is no tool {}", call.name))?;
    let args = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
    let args = tool.validate(args).map_err(|problem| problem.to_string())?;
    Ok(match tool.call(&args, CallContext::new("eval")).await {
        Ok(Outcome::Done(output)) => Ok(output.json),
        Ok(Outcome::Parked { .. }) => Err("the tool gave no result".into()),
        Err(error) => Err(error.message),
    })
}

/// Takes the last line outside any fence marks, or the whole reply, or a bare word where a string is wanted.
fn read_answer(reply: &str, schema: &Schema) -> Option<Value> {
    let reply = reply.rsplit("</think>").next()?;
    let lines: Vec<_> =
        reply.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("```")).collect();
    let last = *lines.last()?;
    let bare = (!last.contains(' ')).then(|| Value::from(last).to_string());
    let mut candidates = [lines.join("\n"), last.into()].into_iter().chain(bare);
    candidates.find_map(|text| serde_json::from_str(&schema.validate(&text).ok()?).ok())
}
