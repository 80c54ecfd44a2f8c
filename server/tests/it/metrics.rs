//! `/metrics`.

use planscript::models::{Reply, Usage};
use reqwest::Method;
use serde_json::json;

use crate::support::{LEAD, Site};

async fn scrape(site: &Site) -> String {
    site.request(Method::GET, "/metrics").bearer_auth(LEAD).send().await.unwrap().text().await.unwrap()
}

/// The value of one series, whose name is given without the prefix.
pub async fn sample(site: &Site, series: &str) -> Option<f64> {
    scrape(site).await.lines().find_map(|line| line.strip_prefix(&format!("planscript_{series} "))?.parse().ok())
}

#[tokio::test]
async fn runs_calls_tokens_and_requests_are_counted() {
    let site = Site::start().await;
    site.run("a", "bank.double(1); bank.double(2); try { bank.double('x'); } catch {}").await;
    site.run("b", "bank.pay(1)").await;
    let call = site.run("c", "bank.pay(2)").await["waiting"][0]["id"].take();
    site.post("/api/runs/c/deny?wait=60", json!({ "call": call })).await;
    for (text, input_tokens) in [("```js\nreturn llm.generateText({ prompt: 'Greet' }).text\n```", 9000), ("hello", 70)]
    {
        site.world.model.push(Reply { usage: Usage { input_tokens, ..Usage::default() }, ..text.into() });
    }
    let (_, planned) = site.post("/api/runs?wait=60", json!({ "task": "Greet" })).await;
    assert_eq!(planned["output"], "hello", "{planned}");

    for (series, expected) in [
        (r#"runs{status="completed"}"#, 2.0),
        (r#"runs{status="waiting"}"#, 1.0),
        (r#"runs{status="failed"}"#, 1.0),
        (r#"runs{status="paused"}"#, 0.0),
        (r#"calls_total{tool="bank.double",outcome="ok"}"#, 2.0),
        (r#"calls_total{tool="bank.double",outcome="error"}"#, 1.0),
        (r#"calls_total{tool="bank.pay",outcome="denied"}"#, 1.0),
        (r#"call_duration_seconds_count{tool="bank.double"}"#, 3.0),
        (r#"tokens_total{kind="input"}"#, 9070.0),
        (r#"http_requests_total{method="POST",route="/api/runs",status="201"}"#, 4.0),
        (r#"http_request_duration_seconds_count{method="POST",route="/api/runs/{id}/deny"}"#, 1.0),
    ] {
        assert_eq!(sample(&site, series).await, Some(expected), "{series}");
    }
}

#[tokio::test]
async fn it_needs_a_token_and_no_request_makes_a_label() {
    let site = Site::start().await;
    assert_eq!(site.request(Method::GET, "/metrics").send().await.unwrap().status(), 401);
    site.get("/api/runs/zebra").await;
    site.get("/zebra").await;
    site.request(Method::from_bytes(b"zebra").unwrap(), "/health").send().await.unwrap();
    let text = scrape(&site).await;
    assert!(!text.contains("zebra") && text.ends_with("# EOF\n"), "{text}");
    assert!(text.contains(r#"{method="GET",route="other",status="404"} 1"#), "{text}");
}
