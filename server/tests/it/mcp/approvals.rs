use planscript::{Decision, Status, ToolSet};
use serde_json::{Value, json};

use super::{Client, IN_ROUNDS, WITH_HANDSHAKE, accept, text, yes};

const BOTH: [&str; 2] = [WITH_HANDSHAKE, IN_ROUNDS];

#[tokio::test]
async fn a_person_sees_the_exact_call_and_approves_it() {
    for version in BOTH {
        let mut client = Client::with_forms(version).await;
        let (report, forms) =
            client.run_and_reply(r"return [bank.pay('a\u202e\u200bb'), bank.pay('c')]", &[yes(), yes()]).await;
        assert_eq!(report["output"], json!(["paid a\u{202e}\u{200b}b", "paid c"]));
        let message = forms[0]["message"].as_str().unwrap();
        assert!(message.contains("bank.pay") && message.ends_with(r#"{"to":"a\u202e\u200bb"}"#), "{message}");
        let trace = client.runtime.engine().trace(&client.stored(&report).await.id).await.unwrap();
        assert_eq!(trace.steps[0].decisions[0].by.as_deref(), Some("MCP client"));
        assert_eq!(client.all_runs().await.len(), 1);
    }
}

#[tokio::test]
async fn only_an_explicit_yes_approves() {
    for version in BOTH {
        let mut client = Client::with_forms(version).await;
        for (reply, status) in [
            (json!({ "action": "decline", "content": { "decision": "approve" } }), "failed"),
            (accept(json!({ "decision": "deny", "reason": "too much" })), "failed"),
            (json!({ "action": "cancel", "content": { "decision": "approve" } }), "waiting"),
            (json!({ "action": "accept" }), "waiting"),
            (accept(json!({})), "waiting"),
            (accept(json!({ "decision": true })), "waiting"),
            (json!({ "action": "approve" }), "waiting"),
        ] {
            let (report, _) = client.run_and_reply("bank.pay('a')", std::slice::from_ref(&reply)).await;
            assert_eq!(report["status"], status, "{reply}");
            assert_eq!(report["error"]["name"] == "ApprovalDenied", status == "failed");
            assert_eq!(report["error"].to_string().contains("too much"), reply["content"]["reason"].is_string());
        }
        assert!(client.paid().is_empty());
        let last = json!({ "id": client.all_runs().await[0] });
        assert_eq!(client.converse("get_run", last, &[yes()]).await.0["structuredContent"]["status"], "completed");
    }
}

#[tokio::test]
async fn without_forms_the_result_says_where_to_decide() {
    let inbox = "https://me:pass@inbox.example/team/?token=secret#token=secret";
    for (capabilities, is_trusted) in
        [(json!({}), true), (json!({ "elicitation": { "url": {} } }), true), (json!({ "elicitation": {} }), false)]
    {
        let set_up = |server: planscript_server::Stdio| server.inbox(inbox).unwrap().elicitation(is_trusted);
        let mut client = Client::new(WITH_HANDSHAKE, capabilities, ToolSet::new(), set_up).await;
        let report = client.run("return bank.pay('a')").await;
        let id = report["id"].as_str().unwrap();
        assert_eq!(report["waiting"], json!([{ "kind": "approval", "tool": "bank.pay", "args": r#"{"to":"a"}"# }]));
        assert!(report["forTheUser"].as_str().unwrap().contains(&format!(" https://inbox.example/team/#/runs/{id} ")));
        assert!(client.paid().is_empty());
        client.runtime.engine().decide(id, &Decision::approve()).await.unwrap();
        assert_eq!(client.get(&report).await["output"], "paid a");
    }
}

#[tokio::test]
async fn a_call_in_doubt_or_too_long_to_show_is_left_for_the_inbox() {
    for version in BOTH {
        let mut client = Client::with_forms(version).await;
        let long = client.run("bank.pay('a'.repeat(9000))").await;
        assert!(long["forTheUser"].is_string() && long["waiting"][0]["args"].as_str().unwrap().ends_with("were cut]"));
        assert_eq!(client.run("bank.wire('b')").await["waiting"][0]["kind"], "in_doubt");
        assert_eq!(client.paid(), ["b"]);
    }
}

#[tokio::test]
async fn questions_become_forms_and_a_wrong_answer_is_asked_again() {
    let code = r#"const properties = { age: { type: "integer", minimum: 18 }, vip: { type: "boolean" } };
        return [
            user.ask({ prompt: "Name?" }),
            user.choose({ prompt: "Size?", options: ["S", "L"] }),
            user.list({ prompt: "Toppings?" }),
            user.form({ prompt: "You?", schema: { type: "object", properties, required: ["age"] } }),
        ];"#;
    let answer = |answer: &str| accept(json!({ "answer": answer }));
    let replies =
        [answer("Ada"), answer("L"), answer(r#"["egg"]"#), accept(json!({ "age": 7 })), accept(json!({ "age": 36 }))];
    for version in BOTH {
        let (report, forms) = Client::with_forms(version).await.run_and_reply(code, &replies).await;
        assert_eq!(report["output"], json!(["Ada", "L", ["egg"], { "age": 36 }]));
        assert_eq!(forms[1]["requestedSchema"]["properties"]["answer"]["enum"], json!(["S", "L"]));
        assert_eq!(forms[3]["requestedSchema"]["properties"]["vip"], json!({ "type": "boolean" }));
        assert!(forms[4]["message"].as_str().unwrap().starts_with("That was refused: "));
    }
}

/// Starts a run whose request ends while its dialogue is still open.
async fn leave_open(client: &mut Client) -> (Value, Value) {
    let arguments = json!({ "code": "return bank.pay('a')", "waitSeconds": 0 });
    let report = client.report("run_script", arguments).await;
    while client.stored(&report).await.status != Status::Waiting {
        tokio::task::yield_now().await;
    }
    let look = json!({ "id": report["id"], "waitSeconds": 0.05 });
    client.request("tools/call", json!({ "name": "get_run", "arguments": look })).await;
    let form = client.next().await;
    assert_eq!(client.next().await["result"]["structuredContent"]["status"], "waiting");
    assert_eq!(client.report("get_run", look).await["status"], "waiting", "and it is not asked twice");
    (report, form)
}

#[tokio::test]
async fn a_person_may_take_longer_than_the_request() {
    let mut client = Client::with_forms(WITH_HANDSHAKE).await;
    let (report, form) = leave_open(&mut client).await;
    client.send(json!({ "id": form["id"], "result": yes() })).await;
    assert_eq!(client.get(&report).await["output"], "paid a");
}

#[tokio::test]
async fn a_dialogue_is_withdrawn_once_its_call_is_decided_elsewhere() {
    let mut client = Client::with_forms(WITH_HANDSHAKE).await;
    let (report, form) = leave_open(&mut client).await;
    client.runtime.engine().decide(report["id"].as_str().unwrap(), &Decision::deny()).await.unwrap();
    let notice = client.next().await;
    assert_eq!((&notice["method"], &notice["params"]["requestId"]), (&json!("notifications/cancelled"), &form["id"]));
    client.send(json!({ "id": form["id"], "result": yes() })).await;
    assert_eq!(client.get(&report).await["error"]["name"], "ApprovalDenied");
}

#[tokio::test]
async fn a_repeated_round_starts_nothing_and_approves_only_what_was_shown() {
    let mut client = Client::with_forms(IN_ROUNDS).await;
    let mut params = json!({ "name": "run_script", "arguments": { "code": "bank.pay('a'); bank.pay('b');" } });
    client.request("tools/call", params.clone()).await;
    let round = client.next().await["result"].take();
    params["inputResponses"] = round["inputRequests"].as_object().unwrap().keys().map(|key| (key, yes())).collect();
    params["requestState"] = round["requestState"].clone();
    for _ in 0..3 {
        client.request("tools/call", params.clone()).await;
        assert!(client.next().await["result"]["inputRequests"].to_string().contains(r#"\"to\":\"b\""#));
    }
    params["requestState"] = "lost".into();
    client.request("tools/call", params).await;
    assert!(text(&client.next().await["result"]).contains("requestState"));
    assert_eq!((client.paid(), client.all_runs().await.len()), (vec!["a".into()], 1));
}

#[tokio::test]
async fn many_approvals_stay_within_a_clients_rounds() {
    let mut client = Client::with_forms(IN_ROUNDS).await;
    let (report, _) = client.run_and_reply("for (let i = 0; i < 12; i++) bank.pay(`${i}`);", &vec![yes(); 8]).await;
    assert_eq!(report["status"], "waiting");
    client.converse("get_run", json!({ "id": report["id"] }), &vec![yes(); 4]).await;
    assert_eq!(client.paid().len(), 12);
}
