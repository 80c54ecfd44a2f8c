//! The `mcpServers` configuration that MCP clients share.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use indexmap::IndexMap;
use planscript_models::Environment;
use planscript_models::net::{self, Secrets};
use reqwest::Url;
use reqwest::header::HeaderMap;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::McpError;

/// What a child inherits: enough to find programs, files and certificates, and no keys.
const INHERITED: &str = "HOME LANG LC_ALL LC_CTYPE LOGNAME PATH SHELL TERM TMPDIR TZ USER SSL_CERT_FILE SSL_CERT_DIR \
    NODE_EXTRA_CA_CERTS APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMFILES \
    SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME USERPROFILE";

/// Set for every child, so that a host that is itself listed as a server does not start copies of itself without end.
pub const CHILD_MARK: &str = "PLANSCRIPT_TOOL_SERVER";

/// Servers by name. It deserializes from the map under `mcpServers`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct McpConfig {
    pub servers: IndexMap<String, ServerConfig>,
}

/// One server: a `command` to run, or a `url`. Any text may hold `${VAR}`. Other clients' settings are ignored.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, expecting = "a server, with `command` or `url`")]
pub struct ServerConfig {
    /// `stdio` or `http`. It can be left out.
    #[serde(rename = "type")]
    pub transport: Option<String>,
    pub command: Option<String>,
    #[serde(deserialize_with = "texts")]
    pub args: Vec<String>,
    #[serde(deserialize_with = "named_texts")]
    pub env: IndexMap<String, String>,
    pub cwd: Option<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    pub url: Option<String>,
    #[serde(deserialize_with = "named_texts")]
    pub headers: IndexMap<String, String>,
    pub disabled: bool,
    /// The time-out of each of its tools.
    #[serde(alias = "timeoutSeconds")]
    pub timeout_seconds: Option<f64>,
    /// How long it may take to start and to list its tools. The default is 60.
    #[serde(alias = "startTimeoutSeconds")]
    pub start_timeout_seconds: Option<f64>,
}

impl McpConfig {
    /// Reads a JSON file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, McpError> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path).map_err(|error| match error.kind() {
            std::io::ErrorKind::InvalidData => "it is not UTF-8 text; save it as UTF-8".into(),
            _ => error.to_string(),
        });
        text.and_then(|text| read(&text)).map_err(|problem| McpError::Config(format!("{}: {problem}", path.display())))
    }

    /// Reads JSON with the servers under `mcpServers` (or `servers`).
    pub fn parse(text: &str) -> Result<Self, McpError> {
        read(text).map_err(McpError::Config)
    }
}

fn read(text: &str) -> Result<McpConfig, String> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object with `mcpServers`")]
    struct File {
        #[serde(rename = "mcpServers", alias = "servers")]
        servers: McpConfig,
    }
    let mut json = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    // Other clients' settings are ignored, but one of ours in the wrong case would be lost without a word.
    let mut miscased = None;
    let mut on_ignored = |path: serde_ignored::Path<'_>| {
        if let serde_ignored::Path::Map { parent: serde_ignored::Path::Map { .. }, key } = &path
            && ["args", "cwd", "disabled", "env", "headers"].contains(&key.to_lowercase().as_str())
        {
            miscased = Some(format!("{path}: write `{}` in lower case", key.to_lowercase()));
        }
    };
    let file: File = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut json, &mut on_ignored))
        .map_err(|error| without_value(&error.to_string()))?;
    json.end().map_err(|error| error.to_string())?;
    miscased.map_or(Ok(file.servers), Err)
}

/// serde quotes a string that it did not expect, and here that may be a key.
fn without_value(message: &str) -> String {
    match (message.find(": string \""), message.rfind("\", expected")) {
        (Some(start), Some(end)) if start < end => format!("{}: a string{}", &message[..start], &message[end + 1..]),
        _ => message.into(),
    }
}

impl<'de> Deserialize<'de> for McpConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Servers;
        impl<'de> de::Visitor<'de> for Servers {
            type Value = McpConfig;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("servers by name")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<McpConfig, A::Error> {
                let mut servers = IndexMap::new();
                while let Some((name, server)) = map.next_entry::<String, ServerConfig>()? {
                    let wrong = |problem| de::Error::custom(format_args!("the server {name:?} {problem}"));
                    server.check().map_err(wrong)?;
                    if servers.insert(name.clone(), server).is_some() {
                        return Err(wrong("is listed twice"));
                    }
                }
                Ok(McpConfig { servers })
            }
        }
        deserializer.deserialize_map(Servers)
    }
}

/// People write ports and flags without quotes.
fn text<E: de::Error>(value: Value) -> Result<String, E> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(E::custom("each value must be a string")),
    }
}

fn texts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Option::<Vec<Value>>::deserialize(deserializer)?.into_iter().flatten().map(text).collect()
}

fn named_texts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<IndexMap<String, String>, D::Error> {
    let values = Option::<IndexMap<String, Value>>::deserialize(deserializer)?;
    values.into_iter().flatten().map(|(name, value)| Ok((name, text(value)?))).collect()
}

impl fmt::Debug for ServerConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // All but the command may hold a key.
        f.debug_struct("ServerConfig").field("command", &self.command).finish_non_exhaustive()
    }
}

/// A server's settings with their variables filled in.
pub(super) struct Launch {
    pub target: Target,
    pub secrets: Secrets,
    pub timeout: Option<Duration>,
    pub start_timeout: Duration,
}

pub(super) enum Target {
    Program(Program),
    Address(Url, HeaderMap),
}

pub(super) struct Program {
    pub command: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub cwd: Option<String>,
}

impl ServerConfig {
    fn check(&self) -> Result<(), &'static str> {
        match (&self.command, &self.url) {
            _ if self.disabled => Ok(()),
            _ if self.transport.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("sse")) => {
                Err("uses the older SSE transport, which is not supported; give its streamable HTTP address")
            }
            (None, None) => Err("needs a `command` or a `url`"),
            (Some(_), Some(_)) => Err("has both a `command` and a `url`"),
            _ => Ok(()),
        }
    }

    pub(super) fn resolve(&self, env: &Environment) -> Result<Launch, String> {
        self.check().map_err(|problem| format!("it {problem}"))?;
        let mut secrets = Secrets::default();
        let mut expand = |name: &str, text: &str| {
            let value = env.expand(text, &mut secrets)?;
            secrets.note(name, &value);
            Ok::<_, String>(value)
        };
        let target = if let Some(url) = &self.url {
            let mut headers = HeaderMap::new();
            for (name, value) in &self.headers {
                net::add_header(&mut headers, name, &expand(name, value)?)?;
            }
            Target::Address(net::parse_url(&expand("", url)?).map_err(|problem| format!("`url`: {problem}"))?, headers)
        } else {
            let inherited = INHERITED.split(' ').filter_map(|name| Some((name.to_owned(), env.get(name)?)));
            let mut program = Program {
                command: expand("", self.command.as_deref().unwrap_or_default())?,
                args: Vec::new(),
                env: inherited.collect(),
                cwd: self.cwd.as_ref().map(|cwd| expand("", cwd)).transpose()?,
            };
            program.env.push((CHILD_MARK.into(), "1".into()));
            for (name, value) in &self.env {
                program.env.push((name.clone(), expand(name, value)?));
            }
            for arg in &self.args {
                // A key may follow its flag, or be joined to it.
                let flag = program.args.last().filter(|flag| flag.starts_with('-'));
                let arg = expand(flag.map_or("", String::as_str), arg)?;
                program.args.push(arg);
            }
            program
                .args
                .iter()
                .filter_map(|arg| arg.split_once('='))
                .for_each(|(flag, value)| secrets.note(flag, value));
            Target::Program(program)
        };
        let seconds = |seconds: f64| {
            Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero()).ok_or("a time-out must be above 0")
        };
        let timeout = self.timeout_seconds.map(seconds).transpose()?;
        Ok(Launch { target, secrets, timeout, start_timeout: seconds(self.start_timeout_seconds.unwrap_or(60.0))? })
    }
}
