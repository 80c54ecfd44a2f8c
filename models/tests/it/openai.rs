//! OpenAI and compatible servers.

use crate::*;

#[tokio::test]
async fn only_what_is_set_is_sent() {
    let server = Server::start(json!({ "base_url": "/v1/?version=2" }), [says("Hello")]).await;
    assert_eq!(server.generate(&Request::prompt("Hi")).await.unwrap(), "Hello".into());
    assert_eq!(server.bodies(), [json!({ "model": "m", "messages": [{ "role": "user", "content": "Hi" }] })]);
    assert_eq!(server.seen(|seen| seen.uri.clone()), ["/v1/chat/completions?version=2"]);
    assert_eq!(server.seen(|seen| seen.headers["authorization"].clone()), [format!("Bearer {KEY}")]);
}

#[tokio::test]
async fn a_conversation_streams_text_calls_and_usage() {
    let delta = |delta: Value| json!({ "choices": [{ "delta": delta }] });
    let piece = |index, id: Value, name: Value, text| {
        delta(json!({ "tool_calls": [{ "index": index, "id": id, "function": { "name": name, "arguments": text } }] }))
    };
    let usage = json!({ "prompt_tokens": 7, "completion_tokens": 5, "prompt_tokens_details": { "cached_tokens": 3 } });
    let stream = events(json!([
        { "choices": [] },
        delta(json!({ "reasoning_content": "hm", "content": null })),
        delta(json!({ "content": "Grüße " })),
        delta(json!({ "content": "😀" })),
        piece(0, json!("a"), json!("find"), "{\"x\""),
        piece(1, json!("b"), json!("find"), ""),
        piece(0, json!(null), json!(null), ":1}"),
        piece(0, json!("c"), json!("other"), "{}"),
        { "choices": [{ "finish_reason": "stop" }] },
        { "choices": [], "usage": usage },
    ]));
    let server = Server::start(json!({}), [stream]).await;
    let (reply, pieces) = server.stream(&conversation(tool_call("z", "find", "{}"))).await;
    assert_eq!(pieces, ["Grüße ", "😀"]);
    let expected = Reply {
        text: "Grüße 😀".into(),
        reasoning: "hm".into(),
        tool_calls: vec![
            tool_call("a", "find", r#"{"x":1}"#),
            tool_call("b", "find", "{}"),
            tool_call("c", "other", "{}"),
        ],
        finish_reason: FinishReason::ToolCalls,
        usage: Usage { input_tokens: 7, output_tokens: 5, cached_tokens: 3, reasoning_tokens: 0 },
    };
    assert_eq!(reply.unwrap(), expected);
    let image = json!({ "type": "image_url", "image_url": { "url": "data:image/png;base64,AAAA" } });
    let sent = json!({
        "model": "m",
        "messages": [
            { "role": "system", "content": "Be brief" },
            { "role": "user", "content": [{ "type": "text", "text": "Look" }, image] },
            { "role": "assistant", "content": "", "tool_calls": [{ "id": "z", "type": "function", "function": { "name": "find", "arguments": "{}" } }] },
            { "role": "tool", "tool_call_id": "z", "content": "Error: gone" },
        ],
        "stream": true,
        "stream_options": { "include_usage": true },
        "tools": [{ "type": "function", "function": { "name": "find", "description": "Finds", "parameters": { "type": "object" } } }],
        "temperature": 0.5,
        "max_tokens": 9,
    });
    assert_eq!(server.bodies(), [sent]);
}

#[tokio::test]
async fn replies_are_read_leniently() {
    let choice =
        |choice: Value| ok(json!({ "choices": [choice], "usage": { "prompt_tokens": null }, "service_tier": 7 }));
    let answers = [
        choice(json!({ "message": { "content": null }, "finish_reason": "length" })),
        choice(json!({ "message": { "content": [{ "type": "text", "text": "a" }] }, "finish_reason": "tired" })),
        choice(json!({ "message": { "refusal": "No" }, "finish_reason": "stop" })),
        answer(200, &[], r#"{"choices":[{"message":{"content":"cut \ud83d"}}]}"#),
        says("not streamed"),
    ];
    let (server, request) = (Server::start(json!({}), answers).await, Request::prompt("Hi"));
    assert_has(server.generate(&request).await.unwrap().shortfall().unwrap(), "reasoning");
    assert_eq!(
        server.generate(&request).await.unwrap(),
        Reply { finish_reason: FinishReason::Other("tired".into()), .."a".into() }
    );
    assert_eq!(server.generate(&request).await.unwrap().finish_reason, FinishReason::ContentFilter);
    assert_eq!(server.generate(&request).await.unwrap().text, "cut \u{fffd}");
    assert_eq!(server.stream(&request).await.1, ["not streamed"]);
}

#[tokio::test]
async fn embeddings_are_batched_and_put_in_order() {
    let batch = |range: std::ops::Range<usize>| {
        let data: Vec<_> = range.rev().map(|at| json!({ "index": at % 100, "embedding": [at] })).collect();
        ok(json!({ "data": data, "usage": { "prompt_tokens": 2 } }))
    };
    let server = Server::start(json!({}), [batch(0..100), batch(100..102), batch(0..2)]).await;
    let model = server.models.get("test:m").unwrap();
    let made = model.embed(&vec!["x".into(); 102]).await.unwrap();
    assert_eq!(made.vectors, (0..102).map(|at| vec![f64::from(at)]).collect::<Vec<_>>());
    assert_eq!(made.usage.input_tokens, 4);
    assert_has(model.embed(&["x".into()]).await.unwrap_err(), "2 vectors for 1 texts");
}

#[test]
fn a_dropped_prompt_is_noticed() {
    let request = Request::prompt("declare function f(): void;\n".repeat(2000));
    let warning = |input_tokens| request.truncation_warning(&Usage { input_tokens, ..Usage::default() });
    assert_has(warning(2000).unwrap(), "context_tokens");
    assert_eq!((warning(12_000), warning(0)), (None, None));
}
