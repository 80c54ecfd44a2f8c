//! A small shop, and short ways to check and plan against it.

use planscript_interpreter::Unit;
use planscript_models::{Reply, ScriptedModel};
use planscript_planner::{Environment, Plan, PlanError, Planner, Report, Settings, Task, check};
use planscript_tools::{Catalog, Schema, ToolSpec};
use serde_json::{Value, json};

/// A key that ends in `?` is optional.
pub fn object(fields: Value) -> Value {
    let fields = fields.as_object().cloned().unwrap_or_default();
    let required: Vec<_> = fields.keys().filter(|key| !key.ends_with('?')).cloned().collect();
    let expand = |schema: Value| if schema.is_string() { json!({ "type": schema }) } else { schema };
    let properties: Value = fields.into_iter().map(|(key, schema)| (key.replace('?', ""), expand(schema))).collect();
    json!({ "type": "object", "properties": properties, "required": required })
}

pub fn list(items: Value) -> Value {
    json!({ "type": "array", "items": items })
}

pub fn tool(path: &str, description: &str, input: Value, output: Option<Value>) -> ToolSpec {
    let mut spec = ToolSpec::new("", description, input);
    spec.path = path.split('.').map(String::from).collect();
    spec.output = output.map(Schema::new);
    spec.marks.read_only = ["get", "list", "export"].iter().any(|verb| path.contains(verb));
    spec.marks.needs_approval = path.contains("refund");
    spec
}

pub fn shop() -> Catalog {
    let status = json!({ "enum": ["paid", "shipped", "cancelled"] });
    let nullable = json!({ "type": ["string", "null"] });
    let order = object(json!({
        "id": "string", "customerId": "string", "status": status, "total": "number", "shippedAt": nullable,
        "couponCode?": "string", "items": list(object(json!({ "sku": "string", "quantity": "integer" }))),
    }));
    let customer = object(json!({ "id": "string", "email": "string", "address": object(json!({ "city": "string" })) }));
    let by_id = object(json!({ "id": "string" }));
    let limit = json!({ "type": "integer", "maximum": 50 });
    let day = json!({ "type": "string", "format": "date", "pattern": "^\\d{4}-\\d{2}-\\d{2}$" });
    let query =
        json!({ "since?": day, "status?": status, "customerId?": "string", "cursor?": nullable, "limit?": limit });
    let page = object(json!({ "orders": list(order.clone()), "nextCursor": nullable }));
    let mail = object(json!({ "to": "string", "body": "string", "cc?": list(json!({ "type": "string" })) }));
    let payment = json!({ "oneOf": [
        object(json!({ "kind": { "const": "card" }, "last4": "string" })),
        object(json!({ "kind": { "const": "bank" }, "iban": "string" })),
    ] });
    let tree = object(json!({ "name": "string", "children": list(json!({ "$ref": "#" })) }));
    let mut open = by_id.clone();
    open["additionalProperties"] = true.into();
    let mut wait = tool("wait", "Waits", object(json!({ "seconds": "number", "reason?": "string" })), None);
    wait.positional = Some(vec!["seconds".into(), "reason".into()]);
    let refund = object(json!({ "orderId": "string", "amount": "number", "to?": payment }));
    Catalog::new([
        tool("shop.getOrder", "Gets one order", by_id.clone(), Some(order)),
        tool("shop.listOrders", "Lists orders", object(query), Some(page)),
        tool("shop.getCustomer", "Gets one customer", by_id.clone(), Some(customer)),
        tool("shop.getPayment", "Gets a payment", by_id.clone(), Some(payment)),
        tool("shop.get-tree", "Gets categories", object(json!({})), Some(tree)),
        tool("shop.getMeta", "Gets free-form data", by_id, Some(open)),
        tool("shop.exportAll", "Exports everything", object(json!({})), None),
        tool("shop.refund", "Refunds an order", refund, Some(object(json!({ "refundId": "string" })))),
        tool("shop.sendEmail", "Sends an email", mail, Some(object(json!({ "messageId": "string" })))),
        wait,
    ])
}

pub fn checked_in(environment: &Environment, source: &str) -> Report {
    check(&Unit { name: "plan.js".into(), source: source.into() }, environment)
}

pub fn checked(source: &str) -> Report {
    checked_in(&Environment::new(shop()), source)
}

/// The cases of a file, which blank lines separate.
pub fn cases(text: &str) -> Vec<String> {
    text.replace('\r', "").split("\n\n").map(String::from).collect()
}

pub fn task(text: &str) -> Task {
    Task::new(text, Environment::new(shop()), jiff::civil::date(2024, 6, 3))
}

pub fn fenced(code: &str) -> String {
    format!("I look, then I report.\n\n```js\n{code}\n```\n")
}

pub async fn planned(
    task: &Task,
    settings: Settings,
    replies: impl IntoIterator<Item = impl Into<Reply>>,
) -> (Result<Plan, Box<PlanError>>, ScriptedModel) {
    let script = ScriptedModel::new(replies);
    (Planner::new(script.model(), settings).plan(task).await, script)
}
