//! What stands between a request and its handler: the host, the origin, the token and the rate.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL, HOST, ORIGIN, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use crate::refusal::{Refusal, Result};
use crate::{Limits, Scope, Token};

pub(crate) struct Guard {
    tokens: Vec<(Token, DefaultDirectRateLimiter)>,
    /// The addresses that a proxy serves it at.
    public: Vec<Uri>,
    limits: Limits,
}

/// The holder of a valid token.
#[derive(Clone, Debug)]
pub(crate) struct Caller {
    pub name: String,
    pub scopes: Vec<Scope>,
}

impl Guard {
    pub fn new(tokens: Vec<Token>, public: Vec<Uri>, limits: Limits) -> Arc<Self> {
        let quota = Quota::per_second(limits.requests_per_second);
        let tokens = tokens.into_iter().map(|token| (token, RateLimiter::direct(quota))).collect();
        Arc::new(Self { tokens, public, limits })
    }

    /// A page elsewhere can make a browser call this machine by a name of its own, but not by an address.
    fn check_site(&self, request: &Request) -> Result<()> {
        let header = |name| request.headers().get(name).map(|value: &HeaderValue| value.to_str().unwrap_or_default());
        let host = header(HOST).or(request.uri().authority().map(Authority::as_str)).unwrap_or_default();
        let is_ours = |name: &str| {
            name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
                || self.public.iter().filter_map(Uri::host).chain(["localhost"]).any(|it| it.eq_ignore_ascii_case(name))
        };
        if !host.parse::<Authority>().is_ok_and(|host| is_ours(host.host())) {
            return Err(Refusal::forbidden(format!(
                "this server does not answer to the host {host:?}; behind a proxy, give it its public URL"
            )));
        }
        let is_same = |origin: Uri| {
            let is_public = |url: &Uri| (url.scheme(), url.authority()) == (origin.scheme(), origin.authority());
            origin.scheme().is_some() && origin.authority().is_some_and(|it| it == host)
                || self.public.iter().any(is_public)
        };
        match header(ORIGIN) {
            Some(origin) if !origin.parse().is_ok_and(is_same) => {
                Err(Refusal::forbidden(format!("pages from {origin:?} may not call this server")))
            }
            _ => Ok(()),
        }
    }

    fn admit(&self, request: &Request) -> Result<Caller> {
        let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let (_, secret) = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(no_token)?;
        let found = Token::find(self.tokens.iter().map(|(token, _)| token), secret.trim());
        let unknown = || Refusal::new(StatusCode::UNAUTHORIZED, "this server does not know that token");
        let (token, rate) = found.and_then(|at| self.tokens.get(at)).ok_or_else(unknown)?;
        if rate.check().is_err() {
            let (name, limit) = (token.name(), self.limits.requests_per_second);
            return Err(Refusal::too_many(format!("the token `{name}` has sent more than {limit} requests a second")));
        }
        Ok(Caller { name: token.name().into(), scopes: token.scopes().into() })
    }
}

/// For every route.
pub(crate) async fn same_site(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.check_site(&request) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in
        [(CACHE_CONTROL, "no-store"), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (REFERRER_POLICY, "no-referrer")]
    {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// For the routes that need a token. It leaves a [`Caller`] in the request's extensions.
pub(crate) async fn with_token(State(guard): State<Arc<Guard>>, mut request: Request, next: Next) -> Result<Response> {
    let caller = guard.admit(&request)?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

impl Caller {
    pub fn require(&self, scope: Scope) -> Result<()> {
        let lacks = || Refusal::forbidden(format!("the token `{}` lacks the scope `{}`", self.name, scope.as_str()));
        self.scopes.contains(&scope).then_some(()).ok_or_else(lacks)
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        parts.extensions.get().cloned().ok_or_else(no_token)
    }
}

fn no_token() -> Refusal {
    Refusal::new(StatusCode::UNAUTHORIZED, "this needs a token: send the header `Authorization: Bearer TOKEN`")
}
