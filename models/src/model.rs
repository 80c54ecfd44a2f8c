//! The handle that the rest of the system holds, and the trait behind it.

use std::fmt;
use std::sync::Arc;

use futures::future::BoxFuture;

use crate::{Delta, ModelError, Reply, Request, Usage};

/// Receives a reply piece by piece.
pub type OnDelta<'a> = &'a mut (dyn FnMut(Delta<'_>) + Send);

/// One model of some service. Implement it to bring your own.
pub trait Provider: Send + Sync + 'static {
    /// Answers a request. With `on_delta`, all of the reply's text also goes there, once and in order.
    fn generate<'a>(
        &'a self,
        request: &'a Request,
        on_delta: Option<OnDelta<'a>>,
    ) -> BoxFuture<'a, Result<Reply, ModelError>>;

    /// Gives one vector for each text.
    fn embed<'a>(&'a self, _texts: &'a [String]) -> BoxFuture<'a, Result<Embeddings, ModelError>> {
        Box::pin(async { Err(ModelError::Unsupported("this model makes no embeddings".into())) })
    }
}

/// Vectors, in the order of their texts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Embeddings {
    pub vectors: Vec<Vec<f64>>,
    pub usage: Usage,
}

/// A language model. Clones share one provider.
#[derive(Clone)]
pub struct Model {
    name: Arc<str>,
    provider: Arc<dyn Provider>,
}

impl Model {
    /// Wraps a provider. The name is for messages and records.
    pub fn new(name: impl Into<Arc<str>>, provider: impl Provider) -> Self {
        Self { name: name.into(), provider: Arc::new(provider) }
    }

    /// Such as `openai:gpt-4o`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Waits for the whole reply.
    pub async fn generate(&self, request: &Request) -> Result<Reply, ModelError> {
        self.provider.generate(request, None).await
    }

    /// Passes the reply to `on_delta` as it arrives, then gives all of it.
    pub async fn stream(
        &self,
        request: &Request,
        mut on_delta: impl FnMut(Delta<'_>) + Send,
    ) -> Result<Reply, ModelError> {
        self.provider.generate(request, Some(&mut on_delta)).await
    }

    /// Gives one vector for each text.
    pub async fn embed(&self, texts: &[String]) -> Result<Embeddings, ModelError> {
        let embeddings = self.provider.embed(texts).await?;
        if embeddings.vectors.len() != texts.len() {
            let (got, wanted) = (embeddings.vectors.len(), texts.len());
            return Err(ModelError::BadReply(format!("it has {got} vectors for {wanted} texts")));
        }
        Ok(embeddings)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.name).finish()
    }
}
