//! Environment variables, and keeping their secrets out of messages.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

/// Where variables are read: by default, this process's environment. Collect pairs to use those alone.
#[derive(Clone, Default)]
pub struct Environment(Option<Arc<HashMap<String, String>>>);

impl Environment {
    /// A variable's value, unless it is unset or blank.
    pub fn get(&self, name: &str) -> Option<String> {
        self.raw(name).filter(|value| !value.trim().is_empty())
    }

    fn raw(&self, name: &str) -> Option<String> {
        self.0.as_ref().map_or_else(|| std::env::var(name).ok(), |variables| variables.get(name).cloned())
    }

    /// Fills in each `${NAME}` and `${NAME:-fallback}`, and notes the values that look secret.
    pub fn expand(&self, mut text: &str, secrets: &mut Secrets) -> Result<String, String> {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once("${") {
            let Some((inside, after)) = rest.split_once('}') else { break };
            let (name, fallback) = inside.split_once(":-").map_or((inside, None), |(name, or)| (name, Some(or)));
            let name = name.strip_prefix("env:").unwrap_or(name);
            let value = match fallback {
                Some(fallback) => self.get(name).unwrap_or_else(|| fallback.into()),
                None => self.raw(name).ok_or_else(|| format!("the environment variable {name} is not set"))?,
            };
            secrets.note(name, &value);
            expanded.extend([before, &value]);
            text = after;
        }
        Ok(expanded + text)
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(Some(Arc::new(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())))
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Environment")
    }
}

/// Values to take out of any text that a server sends back, since servers do quote the keys that they refuse.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Adds a secret. One of a few characters is a placeholder, and hiding it would garble ordinary words.
    pub fn add(&mut self, value: &str) {
        let value = value.trim();
        let token = value.split_once(' ').map(|(_scheme, token)| token);
        self.0.extend([value].into_iter().chain(token).filter(|secret| secret.len() >= 8).map(String::from));
        self.0.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    }

    /// Adds a setting's value if its name suggests a secret, and any password or key in it if it is an address.
    pub fn note(&mut self, name: &str, value: &str) {
        const SIGNS: [&str; 8] = ["key", "token", "secret", "pass", "auth", "credential", "cookie", "_pat"];
        let is_secret =
            |name: &str| SIGNS.iter().any(|sign| name.to_lowercase().contains(sign)) && !name.ends_with("PATH");
        if is_secret(name) {
            self.add(value);
        }
        if let Ok(url) = reqwest::Url::parse(value) {
            url.password().into_iter().for_each(|password| self.add(password));
            url.query_pairs().filter(|(name, _)| is_secret(name)).for_each(|(_, value)| self.add(&value));
        }
    }

    /// The text without the secrets.
    pub fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[hidden]"))
    }

    /// A server's text made fit for a message: no secrets, no control codes, and not too long.
    pub fn quote(&self, text: &str) -> String {
        const MAX_CHARS: usize = 1500;
        let text = self.hide(text);
        let mut chars = text.trim().chars().filter(|c| !c.is_control() || *c == '\n');
        let start: String = chars.by_ref().take(MAX_CHARS).collect();
        if chars.next().is_some() { start + "…" } else { start }
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secrets")
    }
}
