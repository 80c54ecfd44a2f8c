//! The planscript command line. It reads arguments and files, and shows results; the library does the rest.

mod args;
mod commands;
mod context;
mod eval;
mod files;
mod refusal;
mod terminal;
mod workflows;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use planscript_server::Telemetry;
use tokio::runtime::Builder;

use crate::args::{Cli, Command};
use crate::commands::{advance, inspect, manage, mcp, offer, serve, start, worker};
use crate::context::Context;
use crate::terminal::report;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How a command ended. Wrong usage is 2.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Failed = 1,
    Waiting = 3,
    Interrupted = 130,
}

fn main() -> ExitCode {
    // Before the arguments, which have defaults in the environment, and before there are other threads.
    let environment = files::load_dotenv();
    let Cli { command, mut global } = Cli::parse();
    // Its output is the protocol's, even if it fails.
    global.json &= !matches!(command, Command::Mcp(_));
    let is_service = matches!(command, Command::Worker(_) | Command::Serve(_) | Command::Mcp(_));
    let mut builder = if is_service { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    let tasks = match builder.enable_all().build() {
        Ok(tasks) => tasks,
        Err(error) => {
            eprintln!("error: cannot start: {error}");
            return ExitCode::FAILURE;
        }
    };
    let exit = tasks.block_on(async {
        let mut context = Context::new(global);
        let screen = context.screen.clone();
        let _telemetry = is_service.then(|| Telemetry::start(move |warning| screen.note(report::warning(warning))));
        let outcome = async { environment.and(Ok(&mut context))?.carry_out(&command).await }.await;
        let exit = match outcome {
            Ok(exit) => exit,
            Err(error) => refusal::report(&context, &command, &error).await,
        };
        context.close().await;
        if context.screen.lost_output() { Exit::Failed } else { exit }
    });
    tasks.shutdown_background();
    ExitCode::from(exit as u8)
}

impl Context {
    async fn carry_out(&mut self, command: &Command) -> Result<Exit> {
        self.load_config()?;
        match command {
            Command::Ask(args) => start::ask(self, args).await,
            Command::Plan(args) => start::plan(self, args).await,
            Command::Run(args) => start::run(self, args).await,
            Command::Check(args) => start::check(self, args).await,
            Command::Compile(args) => workflows::compile::compile(self, args).await,
            Command::Graph(args) => workflows::compile::graph(self, args).await,
            Command::Test(args) => workflows::test::test(self, args).await,
            Command::Init(args) => workflows::project::init(self, args),
            Command::List => workflows::project::list(self).await,
            Command::Generate(args) => workflows::generate::generate(self, args).await,
            Command::Rewind(args) => workflows::run::rewind(self, args).await,
            Command::Approve(args) => advance::approve(self, args).await,
            Command::Deny(args) => advance::deny(self, args).await,
            Command::Answer(args) => advance::answer(self, args).await,
            Command::Send(args) => advance::send(self, args).await,
            Command::Resume(args) => advance::resume(self, args).await,
            Command::Fork(args) => advance::fork(self, args).await,
            Command::Worker(args) => worker::work(self, args).await,
            Command::Mcp(args) => mcp::serve(self, args).await,
            Command::Serve(args) => serve::serve(self, args).await,
            Command::Runs(args) => inspect::runs(self, args).await,
            Command::Show(args) => inspect::show(self, args).await,
            Command::Trace(args) => inspect::trace(self, args).await,
            Command::Replay(args) => inspect::replay(self, args).await,
            Command::Pause(args) => manage::pause(self, args).await,
            Command::Cancel(args) => manage::cancel(self, args).await,
            Command::Export(args) => manage::export(self, args).await,
            Command::Import(args) => manage::import(self, args).await,
            Command::Delete(args) => manage::delete(self, args).await,
            Command::Prune(args) => manage::prune(self, args).await,
            Command::Migrate(args) => manage::migrate(self, args).await,
            Command::Tools => offer::tools(self).await,
            Command::Models(args) => offer::models(self, args).await,
            Command::Eval(args) => eval::evaluate(self, args).await,
        }
    }
}
