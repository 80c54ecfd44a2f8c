//! The commands that ask a model.

use serde_json::json;

use crate::sandbox::{Ended, Sandbox};

#[test]
fn a_task_becomes_a_run_that_a_follow_up_continues() {
    let sandbox = Sandbox::new();
    sandbox.will_write("bank.pay({ amuont: 5 });");
    sandbox.will_write("const paid = bank.pay({ amount: 5 });\nreturn paid;");
    let run = sandbox.json("ask Pay --model openai:one --id r", 3);
    assert_eq!(run["usage"]["outputTokens"], 200);
    sandbox.json("ask Again --model openai:one --id r", 1);
    assert_eq!(sandbox.json("approve r", 0)["output"], 5);
    assert_eq!(sandbox.prompts().len(), 2);

    sandbox.will_write("return paid + 1;");
    assert_eq!(sandbox.json("ask More --continue r", 0)["output"], 6);
    assert!(sandbox.prompts()[2].contains(r#""model":"one""#));
    assert_eq!(sandbox.paid(), [5]);
}

#[test]
fn the_process_that_approves_a_look_has_the_rest_planned() {
    let sandbox = Sandbox::new();
    sandbox.will_write("const receipt = bank.pay({ amount: 5 });\n// @continue");
    sandbox.json("ask Pay --model openai:one --id r", 3);
    let stuck = sandbox.json("approve r", 1);
    assert_eq!([&stuck["status"], &stuck["error"]["name"]], ["paused", "ModelError"]);
    sandbox.will_write("return receipt * 2;");
    assert_eq!((&sandbox.json("resume r", 0)["output"], sandbox.paid()), (&json!(10), vec![5]));
}

#[test]
fn a_printed_plan_is_a_script() {
    let sandbox = Sandbox::new();
    sandbox.will_say(json!({ "content": "Double.\u{2028}throw 1;\n\n```js\nreturn bank.double({ amount: 5 });\n```" }));
    let Ended { stdout: printed, stderr, .. } = sandbox.text("plan Double --model openai:one");
    assert_eq!(stderr, "Effects: none\n");
    assert!(printed.starts_with("// Double.\n") && !sandbox.path("planscript.db").exists(), "{printed}");
    assert_eq!(sandbox.start(&printed, 0)["output"], 10);
}

#[test]
fn scripts_reach_the_model_that_the_run_remembers() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "plan.js",
        "bank.pay({ amount: 1 }); return llm.generateText({ model: 'openai:other', prompt: 'Hi' }).text;",
    );
    sandbox.json("run plan.js --id r --model openai:chosen", 3);
    sandbox.will_say(json!({ "content": "Hello" }));
    assert_eq!(sandbox.json("approve r", 0)["output"], "Hello");
    assert!(sandbox.prompts()[0].contains(r#""model":"chosen""#));
}

#[test]
fn tools_and_providers_are_listed() {
    let sandbox = Sandbox::new();
    let declarations = sandbox.text("tools").stdout;
    for part in ["namespace bank", "function addToDate(", "namespace llm", "namespace user", "namespace events"] {
        assert!(declarations.contains(part), "{part}");
    }
    assert_eq!(sandbox.json("models", 0)["providers"][0], json!({ "name": "openai", "problem": null }));
}

#[test]
fn every_task_of_the_evaluation_can_be_solved() {
    let all = "const orders = []; for (let page = 1; page; ) { const p = shop.listOrders({ page }); orders.push(...p.orders); page = p.nextPage; }
        const sum = (list, of = (o) => o.total) => list.reduce((s, x) => s + of(x), 0), products = shop.listProducts();
        const customer = (o) => shop.getCustomer({ id: o.customerId }), having = (s) => orders.filter((o) => o.status === s);";
    let solutions = [
        "shop.getOrder({ id: 'o7' }).total",
        "customer(shop.getOrder({ id: 'o12' })).name",
        "products.filter((p) => p.stock < 5).map((p) => p.name).sort()",
        "sum(products, (p) => p.price * p.stock)",
        "['o3', 'o41', 'o18', 'o77'].filter((id) => { try { return !shop.getOrder({ id }); } catch { return true; } })",
        "sum(having('shipped'))",
        "Object.entries(Object.groupBy(orders, (o) => customer(o).name)).sort((a, b) => sum(b[1]) - sum(a[1]))[0][0]",
        "orders.filter((o) => customer(o).country === 'FR').length",
        "products.filter((p) => sum(having('open'), (o) => (o.product === p.name ? o.quantity : 0)) > p.stock).map((p) => p.name).sort()",
        "sum(having('lost'), (o) => (shop.refund({ orderId: o.id, amount: o.total }), o.total))",
        "shop.getOrder({ id: 'o14' }).status === 'lost' ? -1 : 0",
        "sum(products.filter((p) => p.stock < 10), (p) => (shop.restock({ product: p.name, quantity: 10 - p.stock }), 10 - p.stock))",
    ];
    let sandbox = Sandbox::new();
    solutions.iter().for_each(|solution| sandbox.will_write(&format!("{all}\nreturn {solution};")));
    let plan = &sandbox.json("eval --model openai:one --no-loop", 0)["plan"];
    assert_eq!([&plan["firstTry"], &plan["requests"]], [12, 12], "{plan}");
}

#[test]
fn the_evaluation_counts_both_ways_and_checks_the_changes() {
    let sandbox = Sandbox::new();
    sandbox.will_write("return shop.getOrder({ id: 'o7' }).totl;");
    sandbox.will_write("return shop.getOrder({ id: 'o7' }).total;");
    sandbox.will_say(
        json!({ "tool_calls": [{ "id": "1", "function": { "name": "getOrder", "arguments": "{\"id\":\"o7\"}" } }] }),
    );
    sandbox.will_say(json!({ "content": "It is:\n```json\n500\n```" }));
    sandbox.will_write("return 327;");
    sandbox.will_say(json!({ "content": "326" }));
    let scores = sandbox.json("eval --model openai:one --only order-total,refund-lost", 0);
    let row = |way: &str| ["firstTry", "solved", "requests", "tokens"].map(|key| scores[way][key].as_u64().unwrap());
    assert_eq!((row("plan"), row("loop")), ([0, 1, 3, 15_300], [1, 1, 3, 15_300]));
    assert!(sandbox.prompts()[3].contains("customerId"));
    assert_eq!(sandbox.json("eval --model openai:one", 1)["error"]["name"], "ModelError");
}
