//! Refusals, retries and deadlines.

use std::time::{Duration, Instant};

use crate::*;

fn refusal(status: u16, headers: &[(&str, &str)], message: &str) -> Response {
    answer(status, headers, json!({ "error": { "message": message, "code": status } }))
}

#[tokio::test]
async fn what_no_retry_can_mend_fails_at_once_in_the_servers_words() {
    let far = [("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")];
    let in_body = json!([{ "error": { "message": "Quota", "details": [{ "retryDelay": "900s" }] } }]);
    for (answer, words) in [
        (refusal(401, &[], &format!("{KEY} was \u{1b}revoked")), "HTTP 401: [hidden] was revoked"),
        (answer(400, &[], json!([{ "error": { "message": "In a list" } }])), "HTTP 400: In a list"),
        (answer(404, &[], "plain text"), "HTTP 404: plain text"),
        (refusal(429, &[("retry-after", "172800")], "Later"), "a wait of 172800 seconds"),
        (refusal(503, &far, "Later"), "it asks for a wait"),
        (answer(429, &[], in_body), "Quota (it asks for a wait of 900"),
        (answer(429, &[], json!({ "error": { "message": "Pay up", "code": "insufficient_quota" } })), "Pay up"),
        (ok(json!({ "error": "Model not loaded" })), "Model not loaded"),
        (ok(json!({ "id": "x" })), "no choices"),
        (answer(200, &[], "<html>"), "not JSON: <html>"),
    ] {
        let server = Server::start(json!({}), [answer, says("retried")]).await;
        assert_has(server.generate(&Request::prompt("Hi")).await.unwrap_err(), words);
    }
}

#[tokio::test]
async fn it_waits_as_told_and_gives_up_in_the_end() {
    let busy = || refusal(503, &[("retry-after-ms", "1")], "Busy");
    let answers = [refusal(429, &[("retry-after", "2")], "Slow down"), busy(), says("ok"), busy(), busy(), busy()];
    let (server, start) = (Server::start(json!({ "max_retries": 2 }), answers).await, Instant::now());
    assert_eq!(server.generate(&Request::prompt("Hi")).await.unwrap().text, "ok");
    assert!(start.elapsed() >= Duration::from_secs(2));
    assert_has(server.generate(&Request::prompt("Hi")).await.unwrap_err(), "Busy");
    assert_eq!(server.bodies().len(), 6);
}

#[tokio::test]
async fn a_broken_stream_is_never_a_reply_and_is_retried_only_unseen() {
    let half = || events(json!([{ "choices": [{ "delta": { "content": "half" } }] }]));
    let server = Server::start(json!({}), [events(json!([{ "error": { "code": 502 } }])), half(), half()]).await;
    let (reply, pieces) = server.stream(&Request::prompt("Hi")).await;
    assert_has(reply.unwrap_err(), "ended before the model had finished");
    assert_eq!((pieces, server.bodies().len()), (vec!["half".to_owned()], 2));
}

#[tokio::test]
async fn a_silent_server_meets_the_deadline() {
    let server = Server::start(json!({ "timeout_seconds": 0.05 }), []).await;
    assert_eq!(server.generate(&Request::prompt("Hi")).await, Err(ModelError::Timeout(Duration::from_millis(50))));
}

#[tokio::test]
async fn an_unreachable_server_is_named() {
    // Bound but not listening, so the port is ours and refuses.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let models = models(
        json!({ "providers": { "down": { "base_url": format!("{url}/v1?key={KEY}"), "max_retries": 0 } } }),
        &[],
    );
    let error = models.get("down:m").unwrap().generate(&Request::prompt("Hi")).await.unwrap_err();
    assert_has(error, &format!("cannot reach the model server at {url}: "));
}

#[tokio::test]
async fn a_refused_default_is_dropped_but_a_chosen_setting_is_not() {
    let no = |words| refusal(400, &[], words);
    let answers = [
        no("'temperature' is fixed"),
        no("Use 'max_completion_tokens'"),
        no("json_schema?"),
        says("ok"),
        no("temperature"),
    ];
    let server = Server::start(json!({}), answers).await;
    let defaults = Sampling { temperature: Some(0.7), max_tokens: Some(5), ..Sampling::default() };
    let mut request =
        Request { default_sampling: defaults, format: ResponseFormat::Schema(json!({})), ..Request::prompt("Hi") };
    assert_eq!(server.generate(&request).await.unwrap().text, "ok");
    let (first, last) = (&server.bodies()[0], &server.bodies()[3]);
    assert_eq!((&first["temperature"], &first["response_format"]["type"]), (&json!(0.7), &json!("json_schema")));
    assert_eq!((&last["temperature"], &last["max_completion_tokens"]), (&Value::Null, &json!(5)));
    assert_eq!(last["response_format"], json!({ "type": "json_object" }));

    request.sampling.temperature = Some(0.1);
    assert_has(server.generate(&request).await.unwrap_err(), "HTTP 400: temperature");
}

#[tokio::test]
async fn a_key_follows_no_redirect_to_another_server() {
    let other = Server::start(json!({}), [says("stolen")]).await;
    let server = Server::start(json!({ "api": "anthropic" }), [answer(307, &[("location", &other.url)], "")]).await;
    assert_has(server.generate(&Request::prompt("Hi")).await.unwrap_err(), "HTTP 307");
    assert!(other.bodies().is_empty());
}
