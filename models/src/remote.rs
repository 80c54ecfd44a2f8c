//! A model behind HTTP: deadlines, retries and paging, whatever its API.

use std::collections::HashSet;
use std::sync::Arc;

use futures::future::BoxFuture;
use serde_json::Value;

use crate::endpoint::Endpoint;
use crate::net::Body;
use crate::protocol::{Chat, Draft};
use crate::retry::Failure;
use crate::{Embeddings, ModelError, OnDelta, Provider, Reply, Request, Sampling};

/// The fewest texts that any provider takes in one request for embeddings.
const EMBEDDING_BATCH: usize = 100;

pub(crate) struct Remote {
    pub endpoint: Arc<Endpoint>,
    pub model: String,
}

impl Provider for Remote {
    fn generate<'a>(
        &'a self,
        request: &'a Request,
        on_delta: Option<OnDelta<'a>>,
    ) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(in_time(&self.endpoint, self.chat(request, on_delta)))
    }

    fn embed<'a>(&'a self, texts: &'a [String]) -> BoxFuture<'a, Result<Embeddings, ModelError>> {
        Box::pin(async move {
            let protocol = self.endpoint.api.protocol();
            let mut all = Embeddings::default();
            for batch in texts.chunks(EMBEDDING_BATCH) {
                let (route, body) = protocol.embedding_request(&self.model, batch)?;
                let answer = fetch(&self.endpoint, &route, Some(&body)).await?;
                let some = protocol.embeddings(&answer).ok_or(ModelError::BadReply("it holds no vectors".into()))?;
                all.vectors.extend(some.vectors);
                all.usage += some.usage;
            }
            Ok(all)
        })
    }
}

impl Remote {
    async fn chat(&self, request: &Request, mut on_delta: Option<OnDelta<'_>>) -> Result<Reply, ModelError> {
        let protocol = self.endpoint.api.protocol();
        let mut chat = Chat {
            endpoint: &self.endpoint,
            model: &self.model,
            request,
            sampling: with_defaults(&request.sampling, &request.default_sampling),
            stream: on_delta.is_some(),
            refused: HashSet::new(),
        };
        let mut retries = 0;
        loop {
            let mut draft = Draft::new(on_delta.as_mut().map(|on_delta| &mut **on_delta as OnDelta<'_>));
            let outcome = protocol.chat(&chat, &mut draft).await;
            let was_seen = chat.stream && !draft.reply.text.is_empty();
            let failure = match outcome.and_then(|()| draft.finish()) {
                Ok(reply) => {
                    if let Some(warning) = request.truncation_warning(&reply.usage) {
                        tracing::warn!("{warning}");
                    }
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            match &failure.error {
                // Text that the caller has seen cannot be taken back.
                _ if was_seen => return Err(failure.error),
                ModelError::Refused { status: 400 | 422, message, .. } if give_way(&mut chat, message) => {}
                _ => failure.wait(&mut retries, self.endpoint.max_retries).await?,
            }
        }
    }
}

fn with_defaults(set: &Sampling, default: &Sampling) -> Sampling {
    Sampling {
        temperature: set.temperature.or(default.temperature),
        top_p: set.top_p.or(default.top_p),
        top_k: set.top_k.or(default.top_k),
        max_tokens: set.max_tokens.or(default.max_tokens),
        presence_penalty: set.presence_penalty.or(default.presence_penalty),
        frequency_penalty: set.frequency_penalty.or(default.frequency_penalty),
        seed: set.seed.or(default.seed),
        stop: set.stop.clone().or_else(|| default.stop.clone()),
    }
}

/// Withdraws what a refusal names, unless the caller asked for it. Says whether anything changed.
fn give_way(chat: &mut Chat<'_>, refusal: &str) -> bool {
    let plain = |word: &str| word.replace('_', "").to_lowercase();
    let words: HashSet<_> = refusal.split(|c: char| !c.is_alphanumeric() && c != '_').map(plain).collect();
    let names = |options: &[&str]| options.iter().any(|option| words.contains(&plain(option)));
    let mut optional = chat.endpoint.api.protocol().optional_features().iter();
    if optional.any(|feature| names(&[feature]) && chat.refused.insert(feature)) {
        return true;
    }
    let (before, set) = (chat.sampling.clone(), &chat.request.sampling);
    macro_rules! withdraw {
        ($($field:ident $($other:literal)*),*) => {$(
            if names(&[stringify!($field), $($other),*]) {
                chat.sampling.$field.clone_from(&set.$field);
            }
        )*};
    }
    withdraw!(
        temperature, top_p, top_k, seed, presence_penalty "penalty", frequency_penalty "penalty", stop "stop_sequences",
        max_tokens "max_completion_tokens" "max_output_tokens"
    );
    chat.sampling != before
}

/// The names of a provider's models.
pub(crate) async fn list(endpoint: &Endpoint) -> Result<Vec<String>, ModelError> {
    let protocol = endpoint.api.protocol();
    let (mut names, mut seen, mut cursor) = (Vec::new(), HashSet::new(), None);
    while seen.insert(cursor.clone()) && seen.len() <= 100 {
        let encoded = cursor
            .as_deref()
            .map(|c: &str| percent_encoding::utf8_percent_encode(c, percent_encoding::NON_ALPHANUMERIC).to_string());
        let page = fetch(endpoint, &protocol.models_route(encoded.as_deref()), None).await?;
        let (found, next) = protocol.models(&page);
        names.extend(found.into_iter().map(String::from));
        cursor = next.map(String::from);
    }
    Ok(names)
}

async fn fetch(endpoint: &Endpoint, route: &str, body: Option<&Value>) -> Result<Value, ModelError> {
    let attempt = || async { endpoint.parse(&Body::new(endpoint.request(route, body).await?).text().await?) };
    in_time(endpoint, async {
        let mut retries = 0;
        loop {
            let failure: Failure = match attempt().await {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            failure.wait(&mut retries, endpoint.max_retries).await?;
        }
    })
    .await
}

async fn in_time<T>(endpoint: &Endpoint, work: impl Future<Output = Result<T, ModelError>>) -> Result<T, ModelError> {
    tokio::time::timeout(endpoint.timeout, work).await.unwrap_or(Err(ModelError::Timeout(endpoint.timeout)))
}
