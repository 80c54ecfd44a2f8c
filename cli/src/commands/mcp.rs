//! `mcp`: serves code mode to the MCP client on the standard input and output.

use std::path::{self, PathBuf};

use anyhow::Result;
use clap::Args;
use planscript::Config;
use planscript::engine::Location;
use planscript::tools::mcp::CHILD_MARK;
use planscript_server::Stdio;

use crate::Exit;
use crate::context::{Context, Database};
use crate::terminal::report;

#[derive(Args)]
pub struct Mcp {
    /// Send people who must decide to this page of a `planscript serve` on the same database
    #[arg(long, value_name = "URL")]
    inbox: Option<String>,
    /// Never ask through the client, for one whose forms may not reach a person
    #[arg(long)]
    no_elicitation: bool,
}

pub async fn serve(context: &mut Context, args: &Mcp) -> Result<Exit> {
    if std::env::var_os(CHILD_MARK).is_some() {
        context
            .screen
            .note(report::warning("planscript started this as one of its tool servers, so it offers no tools"));
        Stdio::serve_nothing().await?;
        return Ok(Exit::Done);
    }
    let runtime = context.start(Database::Created).await?;
    name_files_in_full(context)?;
    let show = context.command(&["show"]);
    let mut server = Stdio::new(runtime, move |run| {
        format!(
            "Run `{show} {run}` in a terminal. It shows what waits, and the commands to approve, deny or answer it."
        )
    });
    if let Some(address) = &args.inbox {
        server = server.inbox(address)?;
    }
    let server = server.elicitation(!args.no_elicitation);
    server.serve(tokio::io::stdin(), tokio::io::stdout(), context.stop.clone()).await?;
    Ok(Exit::Done)
}

/// The client chose the working folder, and the person's terminal will be in another.
fn name_files_in_full(context: &mut Context) -> Result<()> {
    if let Location::File(file) = context.database() {
        context.global.db = Some(path::absolute(file)?);
    }
    let global = &mut context.global;
    let config = global.config.take().or(Some(PathBuf::from(Config::FILE)).filter(|path| path.exists()));
    global.config = config.map(path::absolute).transpose()?;
    global.mcp_config = global.mcp_config.take().map(path::absolute).transpose()?;
    Ok(())
}
