//! The webhook, against a receiver on loopback.

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use parking_lot::Mutex;
use planscript::{Agent, execute_agent};
use planscript_server::Webhook;
use serde_json::{Value, json};
use sha2::Sha256;

use crate::metrics::sample;
use crate::support::{Site, World, until};

const KEY: &[u8; 24] = b"twenty-four bytes of key";

#[derive(Clone)]
struct Delivery {
    path: String,
    id: String,
    body: Value,
}

struct Receiver {
    webhook: Webhook,
    deliveries: Arc<Mutex<Vec<Delivery>>>,
}

impl Receiver {
    /// It keeps each request whose signature is right. `status` gets the body and how many came before it; for `None`
    /// it never answers.
    async fn new(status: fn(&Value, usize) -> Option<u16>) -> Self {
        let deliveries = Arc::<Mutex<Vec<Delivery>>>::default();
        let kept = deliveries.clone();
        let receive = move |uri: Uri, headers: HeaderMap, body: String| async move {
            let [id, time, signature] =
                ["id", "timestamp", "signature"].map(|name| headers[format!("webhook-{name}")].to_str().unwrap());
            let signature = BASE64_STANDARD.decode(signature.strip_prefix("v1,").unwrap()).unwrap();
            let mac = Hmac::<Sha256>::new_from_slice(KEY).unwrap().chain_update(format!("{id}.{time}.{body}"));
            mac.verify_slice(&signature).unwrap();
            assert!(!id.contains('.'));
            let body: Value = serde_json::from_str(&body).unwrap();
            let status = status(&body, kept.lock().len());
            kept.lock().push(Delivery { path: uri.path().into(), id: id.into(), body });
            let Some(status) = status else { return std::future::pending().await };
            (StatusCode::from_u16(status).unwrap(), [("location", "/elsewhere")])
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().fallback(receive)).into_future());
        Self { webhook: Webhook::new(&url, &format!("whsec_{}", BASE64_STANDARD.encode(KEY))).unwrap(), deliveries }
    }

    async fn site(&self, world: &World) -> Site {
        let site = world.serve(world.runtime().await, |server| server.webhook(self.webhook.clone())).await;
        assert_eq!(site.get("/health").await.0, 200);
        site
    }

    async fn first(&self, count: usize) -> Vec<Delivery> {
        until(async || self.deliveries.lock().len() >= count).await;
        self.deliveries.lock().clone()
    }
}

#[tokio::test]
async fn each_wait_and_end_is_told_with_the_run_as_it_stood() {
    let receiver = Receiver::new(|_, _| Some(204)).await;
    let site = receiver.site(&World::new()).await;
    let waiting = site.run("a", "return bank.pay(5)").await;
    let (_, completed) = site.post("/api/runs/a/approve?wait=60", json!({ "call": waiting["waiting"][0]["id"] })).await;
    let failed = site.run("b", "throw new Error('no')").await;
    let cancelled = (site.run("c", "bank.pay(1)").await, site.post("/api/runs/c/cancel", json!({})).await.1);
    let told: Vec<_> = receiver.first(5).await.into_iter().map(|delivery| delivery.body).collect();
    for (kind, run) in [
        ("waiting", waiting),
        ("completed", completed),
        ("failed", failed),
        ("waiting", cancelled.0),
        ("cancelled", cancelled.1),
    ] {
        let expected = json!({ "type": format!("run.{kind}"), "timestamp": run["updatedAt"], "data": run });
        assert!(told.contains(&expected), "{expected} in {told:?}");
    }
}

#[tokio::test]
async fn a_failure_or_a_redirect_is_tried_again_under_the_same_id() {
    let receiver = Receiver::new(|_, before| Some([307, 500, 200][before])).await;
    let site = receiver.site(&World::new()).await;
    site.run("a", "return 1").await;
    let all = receiver.first(3).await;
    assert!(all.iter().all(|it| it.path == "/hook" && it.id == all[0].id && it.body == all[0].body));
    until(async || sample(&site, r#"webhook_attempts_total{outcome="delivered"}"#).await == Some(1.0)).await;
    assert_eq!(sample(&site, r#"webhook_attempts_total{outcome="failed"}"#).await, Some(2.0));
}

#[tokio::test]
async fn a_receiver_that_is_gone_is_not_tried_again() {
    let site = Receiver::new(|_, _| Some(410)).await.site(&World::new()).await;
    site.run("a", "return 1").await;
    until(async || sample(&site, r#"webhook_attempts_total{outcome="given_up"}"#).await == Some(1.0)).await;
}

#[tokio::test]
async fn a_message_that_hangs_holds_up_no_other_and_outlasts_the_server() {
    let receiver = Receiver::new(|_, before| (before > 0).then_some(200)).await;
    let site = receiver.site(&World::new()).await;
    site.run("stuck", "return 1").await;
    receiver.first(1).await;
    for number in 0..40 {
        site.run(&format!("r{number}"), "return 1").await;
    }
    receiver.first(41).await;
    let world = site.stop().await;
    let mut offline: Agent = Agent::from_code(&world.runtime().await, "return 2").with_id("offline");
    execute_agent(&mut offline).await.unwrap();

    let _site = receiver.site(&world).await;
    let all = receiver.first(43).await;
    assert!(all[41..].iter().any(|it| it.id == all[0].id));
    assert!(all[41..].iter().any(|it| it.body["data"]["id"] == "offline"));
}

#[tokio::test]
async fn a_large_member_is_left_out_and_named() {
    let receiver = Receiver::new(|_, _| Some(200)).await;
    let site = receiver.site(&World::new()).await;
    site.run("a", "console.log('kept'); return 'x'.repeat(100000)").await;
    let body = &receiver.first(1).await[0].body;
    assert_eq!((&body["omitted"], &body["data"]["logs"]), (&json!(["output"]), &json!(["kept"])));
    assert!(body["data"].get("output").is_none());
}

#[test]
fn unusable_settings_are_refused_and_not_quoted() {
    let good = BASE64_STANDARD.encode(KEY);
    for (url, secret) in [
        ("ftp://localhost/private", &*good),
        ("http://localhost/", ""),
        ("http://localhost/", "whsec_c2hvcnQ="),
        ("http://localhost/", &format!("{good} private!")),
    ] {
        let error = Webhook::new(url, secret).err().unwrap().to_string();
        assert!(!error.contains("private") && !error.contains(&good), "{error}");
    }
}
