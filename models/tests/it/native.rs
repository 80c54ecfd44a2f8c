//! The APIs of Anthropic, Gemini and Ollama.

use crate::*;

fn anthropic(blocks: &[(Value, &[Value])], stop: &str) -> Response {
    let usage = json!({ "input_tokens": 1, "cache_read_input_tokens": 4, "cache_creation_input_tokens": 2, "output_tokens": 1 });
    let mut all = vec![json!({ "type": "message_start", "message": { "usage": usage } }), json!({ "type": "ping" })];
    for (index, (block, deltas)) in blocks.iter().enumerate() {
        all.push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        all.extend(deltas.iter().map(|delta| json!({ "type": "content_block_delta", "index": index, "delta": delta })));
        all.push(json!({ "type": "content_block_stop", "index": index }));
    }
    all.push(json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": { "input_tokens": null, "output_tokens": 9 } }));
    events(all.into())
}

#[tokio::test]
async fn anthropic_gets_its_thinking_back_with_a_call() {
    let first = anthropic(
        &[
            (
                json!({ "type": "thinking", "thinking": "" }),
                &[json!({ "thinking": "hm" }), json!({ "signature": "sig" })],
            ),
            (json!({ "type": "text", "text": "" }), &[json!({ "text": "Looking" })]),
            (
                json!({ "type": "tool_use", "id": "a", "name": "find" }),
                &[json!({ "partial_json": "{\"x\"" }), json!({ "partial_json": ":1}" })],
            ),
        ],
        "tool_use",
    );
    let overloaded =
        events(json!([{ "type": "error", "error": { "type": "overloaded_error", "message": "Overloaded" } }]));
    let server = Server::start(json!({ "api": "anthropic" }), [overloaded, first, anthropic(&[], "max_tokens")]).await;
    let (reply, pieces) = server.stream(&Request::prompt("Hi")).await;
    let reply = reply.unwrap();
    assert_eq!(
        (pieces, &*reply.reasoning, &reply.finish_reason),
        (vec!["Looking".to_owned()], "hm", &FinishReason::ToolCalls)
    );
    assert_eq!(reply.usage, Usage { input_tokens: 7, output_tokens: 9, cached_tokens: 4, reasoning_tokens: 0 });

    let next = server.generate(&conversation(reply.tool_calls[0].clone())).await.unwrap();
    assert_eq!(next.finish_reason, FinishReason::Length);
    let image = json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": "AAAA" } });
    let sent = json!({
        "model": "m", "max_tokens": 9, "stream": true, "temperature": 0.5,
        "system": [{ "type": "text", "text": "Be brief", "cache_control": { "type": "ephemeral" } }],
        "messages": [
            { "role": "user", "content": [{ "type": "text", "text": "Look" }, image] },
            { "role": "assistant", "content": [
                { "type": "thinking", "thinking": "hm", "signature": "sig" },
                { "type": "tool_use", "id": "a", "name": "find", "input": { "x": 1 } },
            ] },
            { "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "a", "content": "gone", "is_error": true }] },
        ],
        "tools": [{ "name": "find", "description": "Finds", "input_schema": { "type": "object" } }],
    });
    assert_eq!(server.bodies()[2], sent);
    let (uri, headers) = server.seen(|seen| (seen.uri.clone(), seen.headers.clone())).remove(0);
    assert_eq!(uri, "/v1/messages");
    assert_eq!([&headers["x-api-key"], &headers["anthropic-version"]], [KEY, "2023-06-01"]);
}

#[tokio::test]
async fn anthropic_gives_json_as_a_tools_input() {
    let too_many = answer(400, &[], json!({ "error": { "message": "max_tokens: 32000 > 8192" } }));
    let block = json!({ "type": "tool_use", "id": "a", "name": "give_json_answer" });
    let reply = anthropic(&[(block, &[json!({ "partial_json": "{\"n\":1}" })])], "tool_use");
    let server = Server::start(json!({ "api": "anthropic" }), [too_many, reply]).await;
    let request = Request { format: ResponseFormat::Schema(json!({ "type": "object" })), ..Request::prompt("Hi") };
    let reply = server.generate(&request).await.unwrap();
    assert_eq!((&*reply.text, reply.finish_reason), ("{\"n\":1}", FinishReason::Stop));
    assert_eq!(
        (&server.bodies()[1]["max_tokens"], &server.bodies()[1]["tool_choice"]),
        (&json!(4096), &json!({ "type": "any" }))
    );
}

#[tokio::test]
async fn gemini_gets_its_signature_back_with_a_call() {
    let parts =
        |parts: Value, end: Value| json!({ "candidates": [{ "content": { "parts": parts }, "finishReason": end }] });
    let first = events(json!([
        parts(json!([{ "text": "hm", "thought": true }, { "text": "Grüße" }]), json!(null)),
        parts(json!([{ "functionCall": { "name": "find", "args": { "x": 1 } }, "thoughtSignature": "sig" }]), json!("STOP")),
        { "usageMetadata": { "promptTokenCount": 7, "candidatesTokenCount": 2, "thoughtsTokenCount": 3 } },
    ]));
    let blocked = events(json!([{ "promptFeedback": { "blockReason": "SAFETY" } }]));
    let server = Server::start(json!({ "api": "gemini" }), [first, blocked]).await;
    let reply =
        server.generate(&Request { format: ResponseFormat::Schema(json!({})), ..Request::prompt("Hi") }).await.unwrap();
    assert_eq!((&*reply.text, &*reply.reasoning, &reply.finish_reason), ("Grüße", "hm", &FinishReason::ToolCalls));
    assert_eq!(reply.usage, Usage { input_tokens: 7, output_tokens: 5, cached_tokens: 0, reasoning_tokens: 3 });
    assert_eq!(
        server.bodies()[0]["generationConfig"],
        json!({ "responseMimeType": "application/json", "responseJsonSchema": {} })
    );

    let next = server.generate(&conversation(reply.tool_calls[0].clone())).await.unwrap();
    assert_eq!(next.finish_reason, FinishReason::ContentFilter);
    let sent = json!({
        "contents": [
            { "role": "user", "parts": [{ "text": "Look" }, { "inlineData": { "mimeType": "image/png", "data": "AAAA" } }] },
            { "role": "model", "parts": [{ "functionCall": { "name": "find", "args": { "x": 1 } }, "thoughtSignature": "sig" }] },
            { "role": "user", "parts": [{ "functionResponse": { "name": "find", "response": { "error": "gone" } } }] },
        ],
        "systemInstruction": { "parts": [{ "text": "Be brief" }] },
        "tools": [{ "functionDeclarations": [{ "name": "find", "description": "Finds", "parametersJsonSchema": { "type": "object" } }] }],
        "toolConfig": { "functionCallingConfig": { "mode": "AUTO" } },
        "generationConfig": { "temperature": 0.5, "maxOutputTokens": 9 },
    });
    assert_eq!(server.bodies()[1], sent);
    assert_eq!(server.seen(|seen| seen.uri.clone())[0], "/v1beta/models/m:streamGenerateContent?alt=sse");
    assert_eq!(server.seen(|seen| seen.headers["x-goog-api-key"].clone())[0], KEY);
    assert_has(
        server.models.get("test:../files").unwrap().generate(&Request::prompt("")).await.unwrap_err(),
        "not the name",
    );
}

#[tokio::test]
async fn ollama_is_given_room_and_told_not_to_truncate() {
    let lines = || {
        let call = json!({ "function": { "name": "find", "arguments": { "x": 1 } } });
        let end = json!({ "done": true, "done_reason": "stop", "prompt_eval_count": 7, "eval_count": 2 });
        answer(200, &[], format!("{}\n{end}\n", json!({ "message": { "content": "Hi", "tool_calls": [call] } })))
    };
    let server = Server::start(
        json!({ "api": "ollama" }),
        [lines(), lines(), lines(), answer(200, &[], r#"{"error":"out of memory"}"#)],
    )
    .await;
    let reply = server.generate(&conversation(tool_call("z", "find", "{}"))).await.unwrap();
    assert_eq!((&*reply.text, &*reply.tool_calls[0].arguments, reply.usage.total()), ("Hi", r#"{"x":1}"#, 9));
    let sent = &server.bodies()[0];
    let messages = json!([
        { "role": "system", "content": "Be brief" },
        { "role": "user", "content": "Look", "images": ["AAAA"] },
        { "role": "assistant", "content": "", "tool_calls": [{ "function": { "name": "find", "arguments": {} } }] },
        { "role": "tool", "tool_name": "find", "content": "Error: gone" },
    ]);
    assert_eq!((&sent["messages"], &sent["truncate"]), (&messages, &json!(false)));
    assert_eq!(sent["options"], json!({ "num_predict": 9, "temperature": 0.5 }));
    server.generate(&Request::prompt("word ".repeat(12_000))).await.unwrap();
    assert_eq!(server.bodies()[1]["options"]["num_ctx"], 32_768);
    let ollama = serde_json::from_value(json!({ "num_ctx": 64, "min_p": 0.5, "think": false })).unwrap();
    server.generate(&Request { ollama, ..Request::prompt("Hi") }).await.unwrap();
    let sent = &server.bodies()[2];
    assert_eq!((&sent["options"], &sent["think"]), (&json!({ "num_ctx": 64, "min_p": 0.5 }), &json!(false)));
    assert_has(server.generate(&Request::prompt("Hi")).await.unwrap_err(), "out of memory");
}

#[tokio::test]
async fn each_api_lists_its_models() {
    let data = |id, more| json!({ "data": [{ "id": id }], "has_more": more, "last_id": id });
    let names = |name, next| json!({ "models": [{ "name": name }], "nextPageToken": next });
    for (api, pages, last) in [
        ("openai", vec![json!({ "data": [{ "id": "b" }, { "id": "a" }] })], "/models"),
        ("anthropic", vec![data("b", true), data("a", false)], "/v1/models?limit=1000&after_id=b"),
        (
            "gemini",
            vec![names("models/b", "x&y"), names("models/a", "x&y")],
            "/v1beta/models?pageSize=1000&pageToken=x%26y",
        ),
        ("ollama", vec![json!({ "models": [{ "name": "b" }, { "name": "a" }] })], "/api/tags"),
    ] {
        let server = Server::start(json!({ "api": api }), pages.into_iter().map(ok)).await;
        assert_eq!(server.models.list("test").await.unwrap(), ["test:a", "test:b"]);
        assert_eq!(server.seen(|seen| seen.uri.clone()).last().unwrap(), last);
    }
}

#[tokio::test]
async fn gemini_and_ollama_embed() {
    for (api, answer, route) in [
        ("gemini", json!({ "embeddings": [{ "values": [0.5] }] }), "/v1beta/models/m:batchEmbedContents"),
        ("ollama", json!({ "embeddings": [[0.5]] }), "/api/embed"),
    ] {
        let server = Server::start(json!({ "api": api }), [ok(answer)]).await;
        assert_eq!(server.models.get("test:m").unwrap().embed(&["x".into()]).await.unwrap().vectors, [[0.5]]);
        assert_eq!(server.seen(|seen| seen.uri.clone()), [route]);
    }
}

#[tokio::test]
async fn an_unfinished_answer_never_passes_for_a_whole_one() {
    for reason in ["MAX_TOKENS", "CONTINUATION", "LANGUAGE", "OTHER", "MALFORMED_FUNCTION_CALL"] {
        let half = events(
            json!([{ "candidates": [{ "content": { "parts": [{ "text": "half" }] }, "finishReason": reason }] }]),
        );
        let server = Server::start(json!({ "api": "gemini", "max_retries": 0 }), [half]).await;
        let reply = server.generate(&Request::prompt("Hi")).await;
        assert!(!reply.is_ok_and(|reply| reply.shortfall().is_none()), "{reason}");
    }
}
