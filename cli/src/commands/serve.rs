//! `serve`: the web page, the HTTP API and a worker.

use std::io::{ErrorKind, Write};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, ensure};
use clap::Args;
use planscript::Config;
use planscript::tools::Fence;
use planscript_server::{Scope, Server, Token, Uri, Webhook};
use serde_json::json;
use tokio::net::TcpListener;

use crate::context::{Context, Database};
use crate::terminal::report;
use crate::{Exit, files};

const TOKEN_VARIABLE: &str = "PLANSCRIPT_TOKENS";
/// Under the home folder, since tool servers are often given the served one.
const TOKEN_FILE: &str = ".config/planscript/tokens";
const SECRET_VARIABLE: &str = "PLANSCRIPT_WEBHOOK_SECRET";

#[derive(Args)]
pub struct Serve {
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: IpAddr,
    /// 0 lets the system choose
    #[arg(long, default_value = "7526")]
    port: u16,
    /// Where a proxy serves it, such as https://runs.example.com
    #[arg(long, value_name = "URL", value_parser = public_url)]
    public_url: Vec<Uri>,
    /// Lines of NAME SCOPES SECRET [default: PLANSCRIPT_TOKENS, or else ~/.config/planscript/tokens, which is made]
    #[arg(long, value_name = "FILE")]
    tokens: Option<PathBuf>,
    /// Let requests run workflows that declare MCP servers, which starts those programs
    #[arg(long)]
    workflow_servers: bool,
    /// Post here when a run waits or ends, signed with the secret in PLANSCRIPT_WEBHOOK_SECRET
    #[arg(long, value_name = "URL", env = "PLANSCRIPT_WEBHOOK_URL", hide_env_values = true)]
    webhook: Option<String>,
}

pub async fn serve(context: &mut Context, args: &Serve) -> Result<Exit> {
    let address = SocketAddr::new(args.host, args.port);
    let listener = TcpListener::bind(address).await;
    let listener = listener.map_err(|error| anyhow!("cannot listen on {address}: {error}; try another --port"))?;
    let webhook = webhook(args)?;
    let (tokens, are_own) = tokens(args)?;
    args.tokens.iter().try_for_each(|file| check_unreadable(file, &context.config))?;
    let runtime = context.start(Database::Created).await?;
    allow_many_connections();

    let fence = args.tokens.iter().fold(context.without_own_files(Fence::new(".")?), Fence::without);
    let server = Server::new(runtime).folder(fence).workflow_servers(args.workflow_servers);
    let server = args.public_url.iter().cloned().fold(server, Server::public_url);
    let server = webhook.into_iter().fold(server, Server::webhook);

    let mut address = listener.local_addr()?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let url = args.public_url.first().map_or(format!("http://{address}/"), Uri::to_string);
    // A browser sends no fragment, so the token gets into no request log or Referer. Supplied ones are not printed.
    let shown = tokens.iter().find(|token| are_own && token.scopes().contains(&Scope::Approve));
    let link = shown.map_or(url.clone(), |token| format!("{url}#token={}", token.secret()));
    context.screen.result(&json!({ "url": url, "link": link }), || link.clone().into());
    if !context.screen.is_quiet {
        context.screen.note("Open that link in a browser. Ctrl-C stops.");
    }
    if !args.host.is_loopback() && args.public_url.iter().all(|url| url.scheme_str() != Some("https")) {
        context.screen.note(report::warning("tokens cross the network in plain text; put a proxy with TLS in front"));
    }
    tokens.into_iter().fold(server, Server::token).serve(listener, context.stop.clone()).await?;
    Ok(Exit::Done)
}

fn webhook(args: &Serve) -> Result<Option<Webhook>> {
    let Some(url) = args.webhook.as_ref().filter(|url| !url.is_empty()) else { return Ok(None) };
    let webhook = Webhook::new(url, &std::env::var(SECRET_VARIABLE).unwrap_or_default());
    Ok(Some(webhook.with_context(|| format!("check --webhook and {SECRET_VARIABLE}"))?))
}

/// The tokens, and whether they are those of the user's own file.
fn tokens(args: &Serve) -> Result<(Vec<Token>, bool)> {
    let (source, text, are_own) = match (&args.tokens, std::env::var(TOKEN_VARIABLE)) {
        (Some(path), _) => (path.display().to_string(), files::text(path)?, false),
        (None, Ok(text)) => (TOKEN_VARIABLE.into(), text, false),
        (None, Err(_)) => {
            let advice = || format!("cannot write ~/{TOKEN_FILE}; give --tokens or {TOKEN_VARIABLE}");
            let own = std::env::home_dir().with_context(advice)?.join(TOKEN_FILE);
            if !own.exists() {
                make_tokens(&own).with_context(advice)?;
            }
            (own.display().to_string(), files::text(&own)?, true)
        }
    };
    Ok((Token::parse_list(&text).context(source)?, are_own))
}

/// A component also runs in workers and other commands, which do not know what `--tokens` names.
fn check_unreadable(tokens: &Path, config: &Config) -> Result<()> {
    let (path, fence) = (std::path::absolute(tokens)?, config.fence.as_ref());
    ensure!(
        config.components.is_empty() || fence.is_some_and(|fence| fence.find(&path).is_none()),
        "components could read {}; start its name with a dot, or move it out of the configuration's folder",
        tokens.display()
    );
    Ok(())
}

/// The file appears whole, and only its owner can read it.
fn make_tokens(path: &Path) -> std::io::Result<()> {
    let folder = path.with_file_name("");
    std::fs::create_dir_all(&folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    let (scopes, [owner, agent]) = (Scope::ALL.map(Scope::as_str).join(", "), [(); 2].map(|()| Token::random_secret()));
    write!(
        file,
        "# NAME SCOPES SECRET. The scopes are {scopes}, or all.\nowner all {owner}\nagent read,run {agent}\n"
    )?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}

/// The usual soft limit of 1,024 open files is below the server's own limits.
fn allow_many_connections() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    }
}

fn public_url(text: &str) -> Result<Uri, String> {
    let is_site = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https")) && url.path() == "/";
    text.parse().ok().filter(is_site).ok_or("give a URL with no path, such as https://runs.example.com".into())
}
