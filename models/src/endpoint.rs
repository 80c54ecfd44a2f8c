//! A provider's address and credentials, and one HTTP exchange with it.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, Response, Url};
use serde_json::Value;

use crate::net::{self, Body, Secrets};
use crate::retry::{self, Failure};
use crate::{Api, Environment, ModelError, ProviderSettings};

/// A provider that needs no settings.
pub(crate) struct BuiltIn {
    pub name: &'static str,
    api: Api,
    url: &'static str,
    url_variable: &'static str,
    key_variables: &'static [&'static str],
}

pub(crate) const BUILT_IN: [BuiltIn; 4] = [
    BuiltIn {
        name: "openai",
        api: Api::OpenAi,
        url: "https://api.openai.com/v1",
        url_variable: "OPENAI_BASE_URL",
        key_variables: &["OPENAI_API_KEY"],
    },
    BuiltIn {
        name: "anthropic",
        api: Api::Anthropic,
        url: "https://api.anthropic.com",
        url_variable: "ANTHROPIC_BASE_URL",
        key_variables: &["ANTHROPIC_API_KEY"],
    },
    BuiltIn {
        name: "gemini",
        api: Api::Gemini,
        url: "https://generativelanguage.googleapis.com",
        url_variable: "GOOGLE_GEMINI_BASE_URL",
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    },
    BuiltIn { name: "ollama", api: Api::Ollama, url: "127.0.0.1", url_variable: "OLLAMA_HOST", key_variables: &[] },
];

pub(crate) struct Endpoint {
    pub api: Api,
    pub url: Url,
    pub timeout: Duration,
    pub max_retries: u32,
    pub context_tokens: Option<u64>,
    pub secrets: Secrets,
    headers: HeaderMap,
    client: OnceLock<Result<Client, String>>,
}

impl Endpoint {
    pub fn new(name: &str, settings: &ProviderSettings, env: &Environment) -> Result<Self, ModelError> {
        let wrong = |problem: String| ModelError::Config(format!("the provider {name} is set up wrongly: {problem}"));
        let built_in = BUILT_IN.iter().find(|provider| provider.name == name);
        let api = settings.api.or(built_in.map(|provider| provider.api)).unwrap_or(Api::OpenAi);
        let mut secrets = Secrets::default();

        let configured =
            settings.base_url.as_ref().map(|url| env.expand(url, &mut secrets)).transpose().map_err(wrong)?;
        let source = built_in.filter(|_| configured.is_none()).map_or("base_url", |provider| provider.url_variable);
        let custom = configured.or_else(|| env.get(built_in?.url_variable));
        let url = custom.as_deref().or(built_in.map(|p| p.url)).ok_or_else(|| wrong("it needs a `base_url`".into()))?;
        secrets.note("", url);
        let url = if api == Api::Ollama { ollama_url(url) } else { net::parse_url(url) };
        let url = url.map_err(|problem| wrong(format!("{source}: {problem}")))?;

        let variables = match &settings.api_key_env {
            Some(name)
                if !name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_') =>
            {
                return Err(wrong("`api_key_env` must be the name of a variable, in capitals, and not the key".into()));
            }
            Some(name) => vec![name.as_str()],
            None => built_in.map(|provider| provider.key_variables.to_vec()).unwrap_or_default(),
        };
        let mut headers = HeaderMap::new();
        if let Some(key) = variables.iter().find_map(|variable| env.get(variable)) {
            secrets.add(&key);
            let (header, value) = api.protocol().key_header(key.trim());
            net::add_header(&mut headers, header, &value).map_err(wrong)?;
        } else if let Some(variable) = variables.first().filter(|_| custom.is_none() || settings.api_key_env.is_some())
        {
            return Err(ModelError::MissingKey { provider: name.into(), variable: variable.to_string() });
        }
        let own = settings.headers.iter().map(|(header, value)| (header.as_str(), value.as_str()));
        for (header, value) in api.protocol().headers().iter().copied().chain(own) {
            let value = env.expand(value, &mut secrets).map_err(wrong)?;
            secrets.note(header, &value);
            net::add_header(&mut headers, header, &value).map_err(wrong)?;
        }

        let timeout = Duration::try_from_secs_f64(settings.timeout_seconds.unwrap_or(600.0)).ok();
        Ok(Self {
            api,
            url,
            timeout: timeout
                .filter(|t| !t.is_zero())
                .ok_or_else(|| wrong("`timeout_seconds` must be above 0".into()))?,
            max_retries: settings.max_retries.unwrap_or(3),
            context_tokens: settings.context_tokens,
            secrets,
            headers,
            client: OnceLock::new(),
        })
    }

    pub fn client(&self) -> Result<&Client, ModelError> {
        self.client
            .get_or_init(|| net::client(&self.url))
            .as_ref()
            .map_err(|problem| ModelError::Config(problem.clone()))
    }

    /// The address of a route, which may have a query. A query in the base address is kept.
    pub fn address(&self, route: &str) -> Url {
        let (path, query) = route.split_once('?').map_or((route, None), |(path, query)| (path, Some(query)));
        let query: Vec<_> = self.url.query().into_iter().chain(query).collect();
        let mut url = self.url.clone();
        url.set_path(&format!("{}{path}", self.url.path().trim_end_matches('/')));
        url.set_query(Some(query.join("&")).filter(|query| !query.is_empty()).as_deref());
        url
    }

    /// Posts `body`, or gets the route if there is none.
    pub async fn request(&self, route: &str, body: Option<&Value>) -> Result<Response, Failure> {
        let (client, url) = (self.client()?, self.address(route));
        let request = if let Some(body) = body { client.post(url).json(body) } else { client.get(url) };
        self.send(request.build().map_err(|error| ModelError::Config(net::root_cause(&error)))?).await
    }

    /// Sends a request with this provider's headers, and turns any answer but success into a failure.
    pub async fn send(&self, mut request: reqwest::Request) -> Result<Response, Failure> {
        request.headers_mut().extend(self.headers.clone());
        let response = self.client()?.execute(request).await.map_err(|error| {
            let url = self.url.origin().ascii_serialization();
            Failure::passing(ModelError::Unreachable { url, cause: self.secrets.quote(&net::root_cause(&error)) })
        })?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Err(retry::refusal(status, &headers, &Body::new(response).text().await.unwrap_or_default(), &self.secrets))
    }

    /// Reads one JSON message, which may report an error although its status was 200.
    pub fn parse(&self, text: &str) -> Result<Value, Failure> {
        match serde_json::from_str::<Value>(&net::well_formed(text)) {
            Ok(message) => self.accept(message),
            Err(_) => Err(ModelError::BadReply(format!("it is not JSON: {}", self.secrets.quote(text))).into()),
        }
    }

    pub fn accept(&self, message: Value) -> Result<Value, Failure> {
        if message.is_object() && message["error"].is_null() {
            Ok(message)
        } else {
            Err(retry::reported(&message, &self.secrets))
        }
    }
}

/// Ollama's own clients take a bare host, with or without a port.
fn ollama_url(text: &str) -> Result<Url, String> {
    if text.contains("://") {
        return net::parse_url(text);
    }
    let mut url = net::parse_url(&format!("http://{}", text.trim()))?;
    if url.port().is_none() && !text.ends_with(":80") {
        let _ = url.set_port(Some(11434));
    }
    Ok(url)
}
