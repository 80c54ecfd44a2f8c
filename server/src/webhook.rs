//! Tells the operator's receiver when a run waits or ends, as the Standard Webhooks specification has it.
//!
//! The store writes a notice with the commit that it tells of, and keeps it until it is delivered or given up.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use hmac::{Hmac, KeyInit, Mac};
use planscript::engine::{Engine, Notice};
use planscript::models::net;
use planscript::{Run, StopToken};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode, Url};
use serde::Serialize;
use serde_json::value::RawValue;
use sha2::Sha256;
use tokio::time::{MissedTickBehavior, interval, sleep};

use crate::metrics::Metrics;

const DATA_BYTES: usize = 64 << 10;
const TIMEOUT: Duration = Duration::from_secs(20);
/// After this, a notice whose sender has died is sent again.
const HOLD: Duration = Duration::from_secs(30);
const AT_ONCE: usize = 32;
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// With the delays of [`delay_after`], about four days.
const ATTEMPTS: u32 = 24;
const LONGEST_DELAY: Duration = Duration::from_hours(6);
/// How long notices are still stored while no server runs.
const WISH: Duration = Duration::from_hours(7 * 24);

/// Where notices go, and the keys that sign them.
#[derive(Clone)]
pub struct Webhook {
    url: Url,
    keys: Vec<Hmac<Sha256>>,
    client: Client,
}

/// A webhook's settings cannot be used. Neither the address nor the secret is quoted.
#[derive(Debug, thiserror::Error)]
pub enum WebhookError {
    #[error("the webhook's URL cannot be used: {0}")]
    Url(String),
    #[error(
        "a webhook's secret is `whsec_` and 24 to 64 random bytes in base64, as from \
         `echo whsec_$(openssl rand -base64 32)`"
    )]
    Secret,
}

#[derive(Serialize)]
struct Payload<'a> {
    #[serde(rename = "type")]
    kind: String,
    timestamp: jiff::Timestamp,
    data: BTreeMap<&'a str, &'a RawValue>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    omitted: Vec<&'a str>,
}

struct Failure {
    cause: String,
    /// The least time before the next attempt. `None` if the receiver wants none.
    again: Option<Duration>,
}

impl Webhook {
    /// `secrets` holds one secret or, while one replaces another, several with spaces between. Each signs.
    pub fn new(url: &str, secrets: &str) -> Result<Self, WebhookError> {
        let key = |secret: &str| {
            let bytes = BASE64_STANDARD.decode(secret.strip_prefix("whsec_").unwrap_or(secret)).ok()?;
            Hmac::new_from_slice(&bytes).ok().filter(|_| (24..=64).contains(&bytes.len()))
        };
        let keys = secrets.split_whitespace().map(key).collect::<Option<Vec<_>>>().filter(|keys| !keys.is_empty());
        let url = net::parse_url(url).map_err(WebhookError::Url)?;
        let client = net::client_with(&url, Policy::none()).map_err(WebhookError::Url)?;
        Ok(Self { url, keys: keys.ok_or(WebhookError::Secret)?, client })
    }

    /// Has every process on the store write notices from now on.
    pub(crate) async fn subscribe(engine: &Engine) -> planscript::engine::Result<()> {
        engine.want_notices(WISH).await
    }

    /// Delivers notices until it is stopped. It outlasts a store that fails for a while.
    pub(crate) async fn run(&self, engine: &Engine, metrics: &Metrics, stop: &StopToken) {
        let mut sending = FuturesUnordered::new();
        let (mut look, mut renew) = (interval(LOOK_EVERY), interval(Duration::from_hours(1)));
        look.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut was_failing = false;
        loop {
            let outcome = tokio::select! {
                () = stop.cancelled() => break,
                Some(_) = sending.next() => continue,
                _ = renew.tick() => Self::subscribe(engine).await,
                _ = look.tick(), if sending.len() < AT_ONCE => {
                    let room = AT_ONCE - sending.len();
                    engine.take_notices(room as u32, HOLD).await.map(|notices| {
                        if notices.len() == room {
                            look.reset_immediately();
                        }
                        for notice in notices {
                            let (webhook, engine, metrics, stop) =
                                (self.clone(), engine.clone(), metrics.clone(), stop.clone());
                            sending.push(tokio::spawn(async move {
                                webhook.deliver(&notice, &engine, &metrics, &stop).await;
                            }));
                        }
                    })
                }
            };
            if let (Err(error), false) = (&outcome, was_failing) {
                tracing::warn!("cannot look for webhooks to send: {error}");
            }
            was_failing = outcome.is_err();
        }
        sending.count().await;
    }

    async fn deliver(&self, notice: &Notice, engine: &Engine, metrics: &Metrics, stop: &StopToken) {
        let (run, attempt) = (&notice.run.id, notice.attempt);
        let must_stop = async {
            stop.cancelled().await;
            sleep(Duration::from_secs(1)).await;
        };
        let sent = tokio::select! {
            sent = self.send(notice) => Some(sent),
            () = must_stop => None,
        };
        let (outcome, again) = match sent {
            None => ("failed", Some(Duration::ZERO)),
            Some(Ok(())) => ("delivered", None),
            Some(Err(Failure { cause, again: Some(least) })) if attempt < ATTEMPTS => {
                let delay = delay_after(attempt).max(least).min(LONGEST_DELAY);
                tracing::warn!("the webhook for run `{run}` failed, and is tried again in {delay:.0?}: {cause}");
                ("failed", Some(delay))
            }
            Some(Err(Failure { cause, .. })) => {
                tracing::warn!("the webhook for run `{run}` was given up at attempt {attempt}: {cause}");
                ("given_up", None)
            }
        };
        let recorded = match again {
            Some(delay) => engine.retry_notice(notice, delay).await,
            None => engine.finish_notice(notice).await,
        };
        if let Err(error) = recorded {
            tracing::warn!("the webhook for run `{run}` will be sent again, as its outcome was not stored: {error}");
        }
        metrics.webhook(outcome);
    }

    async fn send(&self, notice: &Notice) -> Result<(), Failure> {
        let failure = |error: &(dyn std::error::Error + 'static)| Failure {
            cause: net::root_cause(error),
            again: Some(Duration::ZERO),
        };
        let body = payload(&notice.run).map_err(|error| failure(&error))?;
        let (id, now) = (&notice.id, jiff::Timestamp::now().as_second());
        let signatures = self.keys.iter().map(|key| {
            let digest = key.clone().chain_update(format!("{id}.{now}.")).chain_update(&body).finalize();
            format!("v1,{}", BASE64_STANDARD.encode(digest.into_bytes()))
        });
        let request = (self.client.post(self.url.clone()).timeout(TIMEOUT))
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", now)
            .header("webhook-signature", signatures.collect::<Vec<_>>().join(" "));
        let response = request.body(body).send().await.map_err(|error| failure(&error.without_url()))?;
        let status = response.status();
        if status.is_success() {
            return Ok(());
        }
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let again = (status != StatusCode::GONE).then(|| Duration::from_secs(seconds.unwrap_or(0)));
        Err(Failure { cause: format!("the receiver answered {status}"), again })
    }
}

/// About 1 s, 4 s, 16 s and so on. Up to a fifth is taken off by chance, so that retries spread out.
fn delay_after(attempt: u32) -> Duration {
    let full = Duration::from_secs(4u64.saturating_pow(attempt.saturating_sub(1))).min(LONGEST_DELAY);
    full - full / 5 / 255 * u32::from(uuid::Uuid::new_v4().as_bytes()[0])
}

/// The run's JSON. While that is too large, its largest member is left out and named.
fn payload(run: &Run) -> serde_json::Result<String> {
    let json = serde_json::to_string(run)?;
    let mut data: BTreeMap<&str, &RawValue> = serde_json::from_str(&json)?;
    let mut sizes: Vec<_> = data.iter().map(|(&name, value)| (value.get().len(), name)).collect();
    sizes.sort_unstable();
    let (mut bytes, mut omitted) = (json.len(), Vec::new());
    while bytes > DATA_BYTES
        && let Some((size, name)) = sizes.pop()
    {
        bytes -= size;
        data.remove(name);
        omitted.push(name);
    }
    serde_json::to_string(&Payload { kind: format!("run.{}", run.status), timestamp: run.updated_at, data, omitted })
}
