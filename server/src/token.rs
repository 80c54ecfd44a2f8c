//! Who may do what.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

const MIN_SECRET_CHARS: usize = 20;

/// Something that a token may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// See runs, workflows and tools. `run` and `approve` include it.
    Read,
    /// Start, follow up, fork, pause, resume and cancel runs.
    Run,
    /// Approve, deny and answer calls, and change a result in a fork.
    Approve,
    /// Send events to runs.
    Send,
    /// Remove runs that have ended.
    Delete,
}

/// A secret, the name that its decisions are recorded under, and what it may do.
#[derive(Clone)]
pub struct Token {
    name: String,
    secret: String,
    digest: [u8; 32],
    scopes: Vec<Scope>,
}

/// Why a token cannot be used. It never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TokenError(String);

impl Scope {
    /// Every scope.
    pub const ALL: [Self; 5] = [Self::Read, Self::Run, Self::Approve, Self::Send, Self::Delete];

    /// Its name in JSON and in a list of tokens.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Run => "run",
            Self::Approve => "approve",
            Self::Send => "send",
            Self::Delete => "delete",
        }
    }
}

impl Token {
    /// The secret has at least 20 characters, all of them ASCII letters, digits or one of `-._~+/=`.
    pub fn new(
        name: impl Into<String>,
        secret: impl Into<String>,
        scopes: impl IntoIterator<Item = Scope>,
    ) -> Result<Self, TokenError> {
        let (name, secret, given) = (name.into(), secret.into(), Vec::from_iter(scopes));
        if name.trim().is_empty() || name.contains(char::is_control) {
            return Err(TokenError("a token needs a name, with no control character".into()));
        }
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~+/=".contains(c);
        if secret.len() < MIN_SECRET_CHARS || !secret.chars().all(is_plain) {
            return Err(TokenError(format!(
                "a secret has at least {MIN_SECRET_CHARS} characters, all of them letters, digits or one of -._~+/="
            )));
        }
        let reads = given.contains(&Scope::Run) || given.contains(&Scope::Approve);
        let scopes = Scope::ALL.into_iter().filter(|scope| given.contains(scope) || *scope == Scope::Read && reads);
        Ok(Self { name, digest: Sha256::digest(&secret).into(), secret, scopes: scopes.collect() })
    }

    /// A secret that nobody can guess.
    pub fn random_secret() -> String {
        format!("ps_{}", uuid::Uuid::new_v4().simple())
    }

    /// Reads tokens as `NAME SCOPE,SCOPE SECRET`, one to a line or between semicolons. `all` is every scope, and `#`
    /// starts a comment.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, TokenError> {
        let mut tokens = Vec::<Self>::new();
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            let refuse = |problem: &dyn fmt::Display| TokenError(format!("line {number}: {problem}"));
            for entry in line.split('#').take(1).flat_map(|line| line.split(';')).filter(|it| !it.trim().is_empty()) {
                let token = Self::parse(entry).map_err(|problem| refuse(&problem))?;
                if tokens.iter().any(|other| other.secret == token.secret) {
                    return Err(refuse(&"an earlier token has the same secret"));
                }
                tokens.push(token);
            }
        }
        if tokens.is_empty() { Err(TokenError("it holds no token".into())) } else { Ok(tokens) }
    }

    /// What its decisions are recorded under.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What a request sends after `Bearer`.
    pub fn secret(&self) -> &str {
        &self.secret
    }

    /// What it may do.
    pub fn scopes(&self) -> &[Scope] {
        &self.scopes
    }

    /// The index of the token with this secret. The time that it takes tells nothing of any secret.
    pub(crate) fn find<'a>(tokens: impl Iterator<Item = &'a Self>, secret: &str) -> Option<usize> {
        let digest = Sha256::digest(secret);
        tokens.enumerate().filter(|(_, token)| token.digest[..].ct_eq(&digest[..]).into()).map(|(at, _)| at).min()
    }

    fn parse(entry: &str) -> Result<Self, TokenError> {
        let words: Vec<_> = entry.split(|c: char| c.is_whitespace() || c == ',').filter(|it| !it.is_empty()).collect();
        let [name, names @ .., secret] = &words[..] else { return Err(TokenError("write NAME SCOPES SECRET".into())) };
        let scopes_of = |name: &&str| {
            let is_meant = |scope: &Scope| ["all", scope.as_str()].iter().any(|it| it.eq_ignore_ascii_case(name));
            Some(Scope::ALL.into_iter().filter(is_meant).collect::<Vec<_>>()).filter(|scopes| !scopes.is_empty())
        };
        match names.iter().map(scopes_of).collect::<Option<Vec<_>>>() {
            Some(scopes) if !scopes.is_empty() => Self::new(*name, *secret, scopes.concat()),
            _ => {
                let known = Scope::ALL.map(Scope::as_str).join(", ");
                Err(TokenError(format!("write NAME SCOPES SECRET, where the scopes are `all` or some of {known}")))
            }
        }
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").field("name", &self.name).field("scopes", &self.scopes).finish_non_exhaustive()
    }
}
