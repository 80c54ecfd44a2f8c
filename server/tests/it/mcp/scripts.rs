use planscript::engine::{NewRun, Plan};
use planscript::{Options, ToolError, ToolSet, tool_fn};
use serde_json::{Value, json};

use super::{Client, IN_ROUNDS, WITH_HANDSHAKE, text};

#[tokio::test]
async fn every_revision_lists_the_tools_and_runs_a_script() {
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", WITH_HANDSHAKE, IN_ROUNDS] {
        let mut client = Client::with_forms(version).await;
        client.request("tools/list", json!({})).await;
        let tools = client.next().await["result"]["tools"].take();
        let marks =
            tools.as_array().unwrap().iter().map(|tool| json!([tool["name"], tool["annotations"]["readOnlyHint"]]));
        assert_eq!(
            marks.collect::<Value>(),
            json!([["search_tools", true], ["run_script", false], ["get_run", true], ["cancel_run", false]])
        );
        let code = "console.log('hi'); return names.map((name: string) => bank.tip(name));";
        let report = client.report("run_script", json!({ "code": code, "inputs": { "names": ["a"] } })).await;
        let expected =
            json!({ "id": report["id"], "status": "completed", "output": ["paid a"], "logs": ["hi"], "calls": 1 });
        assert_eq!(report, expected);
    }
}

#[tokio::test]
async fn a_search_among_a_thousand_tools_is_bounded() {
    let tool = |name: String, description: &str| {
        tool_fn(name, description, |id: String| async { Ok::<_, ToolError>(id) }).params(["id"]).read_only()
    };
    let many = (0..1000).map(|n| tool(format!("getRecord{n}"), &"Looks up a record. ".repeat(40)));
    let odd = [tool("forecast".into(), "Tells the weather"), tool("tome".into(), &"Enormous. ".repeat(9000))];
    let tools = ToolSet::new().namespace("big", many.chain(odd).collect());
    let mut client = Client::new(WITH_HANDSHAKE, json!({}), tools, |server| server).await;

    client.request("tools/list", json!({})).await;
    for tool in client.next().await["result"]["tools"].as_array().unwrap() {
        assert!(tool["description"].as_str().unwrap().len() < 2000, "{tool}");
    }
    let every: Vec<_> = (0..1000).map(|n| format!("big.getRecord{n}")).collect();
    for (query, expected) in [
        ("what is the weather", "function forecast(id: string): string"),
        ("big.getRecord777, send money", "function getRecord777("),
        ("big.getRecord777, send money", "function pay("),
        ("", "big (1002 tools)"),
        ("zebra", "No tool matches."),
        (&every.join(","), "did not fit: big.getRecord"),
        ("enormous", "was cut"),
    ] {
        let result = client.call("search_tools", json!({ "query": query })).await;
        let found = text(&result);
        assert!(found.contains(expected), "{query}: {found}");
        assert!(found.len() < 23_000, "{query}: {}", found.len());
    }
    assert!(text(&Client::plain().await.call("search_tools", json!({})).await).contains("function wire("));
}

#[tokio::test]
async fn a_script_with_errors_gives_them_all_and_does_not_run() {
    let mut client = Client::plain().await;
    let result =
        client.call("run_script", json!({ "code": "bank.tip('a');\n  bank.tipp('b');\nreturn missing;" })).await;
    let report = &result["structuredContent"];
    assert_eq!((&result["isError"], &report["status"]), (&json!(true), &json!("refused")));
    let places: Value =
        report["problems"].as_array().unwrap().iter().map(|p| json!([p["line"], p["column"]])).collect();
    assert_eq!(places, json!([[2, 8], [3, 8]]));
    assert_eq!(client.run("let = (").await["status"], "refused");
    assert!(client.paid().is_empty() && client.all_runs().await.is_empty());
}

#[tokio::test]
async fn a_models_usual_slips_are_forgiven_or_pointed_out() {
    let mut client = Client::plain().await;
    assert_eq!(client.run("```js\nreturn `a` + '```'\n```\n").await["output"], "a```");
    assert_eq!(client.run("\n```ts\nmissing\n```").await["problems"][0]["line"], 3);
    assert!(client.run("1 + 1").await["notes"][0].as_str().unwrap().contains("`return`"));
}

#[tokio::test]
async fn wrong_arguments_are_named() {
    let mut client = Client::plain().await;
    for (tool, arguments, expected) in [
        ("run_script", json!({}), "missing field `code`"),
        ("run_script", json!({ "code": "return 1", "inputs": "{}" }), "inputs: invalid type"),
        ("run_script", json!({ "code": "bank.pay('a')", "approve": true }), "unknown field `approve`"),
        ("get_run", json!({ "id": "nope" }), "there is no run `nope`"),
    ] {
        let result = client.call(tool, arguments).await;
        assert!(result["isError"] == true && text(&result).contains(expected), "{result}");
    }
    let arguments = json!({ "code": "return 1", "inputs": null, "waitSeconds": 1e300 });
    assert_eq!(client.report("run_script", arguments).await["output"], 1);
}

#[tokio::test]
async fn a_failure_has_its_place_and_warns_of_what_was_done() {
    let result =
        Client::plain().await.call("run_script", json!({ "code": "bank.tip('a');\nthrow new Error('no');" })).await;
    let report = &result["structuredContent"];
    assert_eq!((&result["isError"], &report["error"]["line"]), (&json!(true), &json!(2)));
    assert!(report["notes"][0].as_str().unwrap().contains("not undone"));
}

#[tokio::test]
async fn an_idempotency_key_starts_one_run() {
    let mut client = Client::plain().await;
    let job = |inputs| json!({ "code": "return bank.tip(a + b)", "inputs": inputs, "idempotencyKey": "k" });
    for _ in 0..8 {
        client
            .request("tools/call", json!({ "name": "run_script", "arguments": job(json!({ "a": "x", "b": "y" })) }))
            .await;
    }
    for _ in 0..8 {
        assert_eq!(client.next().await["result"]["structuredContent"]["output"], "paid xy");
    }
    let again = client.report("run_script", job(json!({ "a": "x", "b": "y" }))).await;
    assert!(again["notes"][0].as_str().unwrap().contains("not started again"));
    let other = client.call("run_script", job(json!({ "a": "x", "b": "z" }))).await;
    assert!(other["isError"] == true && text(&other).contains("was used with another body"));
    assert_eq!(client.paid(), ["xy"]);
}

#[tokio::test]
async fn a_run_goes_on_after_its_request_has_ended_or_was_cancelled() {
    let mut client = Client::plain().await;
    let code = "await new Promise((go) => setTimeout(go, 1200)); return bank.tip('late');";
    let first = client.report("run_script", json!({ "code": code, "waitSeconds": 0 })).await;
    assert!(first["notes"][0].as_str().unwrap().contains("get_run"));
    client.request("tools/call", json!({ "name": "run_script", "arguments": { "code": code } })).await;
    client.send(json!({ "method": "notifications/cancelled", "params": { "requestId": client.requests } })).await;

    assert_eq!(client.get(&first).await["output"], "paid late");
    let second = json!({ "id": client.all_runs().await[0] });
    assert_eq!(client.get(&second).await["output"], "paid late");
    assert_eq!(client.paid(), ["late", "late"]);
}

#[tokio::test]
async fn a_distant_timer_is_not_waited_for_and_its_run_can_be_cancelled() {
    let mut client = Client::plain().await;
    let report = client.run("await new Promise((go) => setTimeout(go, 864e5)); bank.tip('a');").await;
    assert_eq!(report["waiting"][0]["kind"], "timer");
    for _ in 0..2 {
        assert_eq!(client.report("cancel_run", json!({ "id": report["id"] })).await["status"], "cancelled");
    }
}

#[tokio::test]
async fn long_output_comes_in_parts_and_logs_are_cut_with_a_note() {
    let mut client = Client::plain().await;
    let code = "for (let i = 0; i < 900; i++) console.log('line', i); console.log('x'.repeat(5000));
        return 'é😀'.repeat(9000);";
    let mut part = client.run(code).await;
    let logs = part["logs"].as_array().unwrap();
    assert!(logs.last().unwrap().as_str().unwrap().ends_with("[3500 more bytes were cut]"));
    assert_eq!(part["notes"][1], format!("Left out: {} earlier lines of the log.", 901 - logs.len()));
    let mut whole = String::new();
    loop {
        assert!(part.get("output").is_none() && part.to_string().len() < 28_000);
        whole += part["outputText"].as_str().unwrap();
        let Some(offset) = part.get("nextOffset") else { break };
        part = client.report("get_run", json!({ "id": part["id"], "offset": offset })).await;
    }
    assert_eq!(whole, json!("é😀".repeat(9000)).to_string());
    assert_eq!(client.report("get_run", json!({ "id": part["id"], "offset": u64::MAX })).await["outputText"], "");
}

#[tokio::test]
async fn output_that_parsing_would_change_stays_text() {
    let mut client = Client::plain().await;
    assert_eq!(client.run(r"return '\ud800'").await["outputText"], r#""\ud800""#);
    assert_eq!(client.run("return [1e20]").await["outputText"], "[100000000000000000000]");
    assert_eq!(client.run("return null").await.get("output"), Some(&Value::Null));
}

#[tokio::test]
async fn runs_that_others_started_cannot_be_reached() {
    let mut client = Client::with_forms(WITH_HANDSHAKE).await;
    let run = NewRun { id: Some("payroll".into()), ..NewRun::new(Plan::new("plan", "bank.pay('a')")) };
    client.runtime.engine().start(run, &Options::new()).await.unwrap();
    for tool in ["get_run", "cancel_run"] {
        assert_eq!(text(&client.call(tool, json!({ "id": "payroll" })).await), "there is no run `payroll`");
    }
}
