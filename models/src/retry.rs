//! Which failures are worth another try, and when.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::ModelError;
use crate::net::{self, BodyError, Secrets};

/// A server that asks for a longer wait gets none: the request fails at once.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const FIRST_WAIT: Duration = Duration::from_millis(250);

/// One attempt that failed.
#[derive(Debug, thiserror::Error)]
#[error("{error}")]
pub(crate) struct Failure {
    pub error: ModelError,
    may_pass: bool,
}

impl Failure {
    /// A failure that another try may not meet.
    pub fn passing(error: ModelError) -> Self {
        Self { error, may_pass: true }
    }

    /// Waits until it is time for the next try, or gives up. `retries` counts the tries after the first.
    pub async fn wait(self, retries: &mut u32, max_retries: u32) -> Result<(), ModelError> {
        if !self.may_pass || *retries >= max_retries {
            return Err(self.error);
        }
        // Calls that failed together should not come back together.
        let jitter = 1.0 + (RandomState::new().hash_one(()) % 256) as f64 / 1024.0;
        let wait = match self.error {
            ModelError::Refused { retry_after: Some(wait), .. } => wait,
            ModelError::Refused { status: 429, .. } => (FIRST_WAIT * 4 * (1 << (*retries).min(5))).mul_f64(jitter),
            _ => (FIRST_WAIT * (1 << (*retries).min(5))).mul_f64(jitter),
        };
        tracing::info!(error = %self.error, ?wait, "the model request will be tried again");
        *retries += 1;
        tokio::time::sleep(wait).await;
        Ok(())
    }
}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        Self { error, may_pass: false }
    }
}

impl From<BodyError> for Failure {
    fn from(error: BodyError) -> Self {
        Self { may_pass: error != BodyError::TooLarge, error: ModelError::BadReply(error.to_string()) }
    }
}

/// An answer with a status other than success.
pub(crate) fn refusal(status: u16, headers: &HeaderMap, body: &str, secrets: &Secrets) -> Failure {
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).map(str::trim);
    let retry_after = requested_wait(header, body);
    let mut message = secrets.quote(&net::error_message(body));
    let too_long = retry_after.filter(|wait| *wait > LONGEST_WAIT);
    if let Some(wait) = too_long {
        message += &format!(" (it asks for a wait of {} seconds)", wait.as_secs());
    }
    let is_hopeless =
        too_long.is_some() || body.contains("insufficient_quota") || header("x-should-retry") == Some("false");
    Failure { error: ModelError::Refused { status, message, retry_after }, may_pass: may_pass(status) && !is_hopeless }
}

/// An error inside an answer whose status was success.
pub(crate) fn reported(message: &Value, secrets: &Secrets) -> Failure {
    let error = &message["error"];
    let may_pass = error["code"].as_u64().and_then(|code| code.try_into().ok()).is_some_and(may_pass)
        || matches!(
            error["type"].as_str(),
            Some("overloaded_error" | "rate_limit_error" | "api_error" | "server_error")
        );
    let words = secrets.quote(&net::error_message(&message.to_string()));
    Failure { error: ModelError::BadReply(format!("the server reports: {words}")), may_pass }
}

fn may_pass(status: u16) -> bool {
    matches!(status, 408 | 409 | 429 | 500 | 502..=599)
}

fn requested_wait<'a>(header: impl Fn(&str) -> Option<&'a str>, body: &str) -> Option<Duration> {
    let seconds = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let until = |text: &str| {
        let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        Some(Timestamp::now().duration_until(time).try_into().unwrap_or_default())
    };
    // Google puts the wait in the body.
    let in_body = || {
        let body: Value = serde_json::from_str(body).ok()?;
        let details = body.get(0).unwrap_or(&body)["error"]["details"].as_array()?;
        seconds(details.iter().find_map(|detail| detail["retryDelay"].as_str())?.strip_suffix('s')?)
    };
    let in_header = || header("retry-after").and_then(|text| seconds(text).or_else(|| until(text)));
    header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000).or_else(in_header).or_else(in_body)
}
