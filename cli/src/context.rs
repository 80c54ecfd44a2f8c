//! What every command works with: the configuration, the runtime, the screen and the request to stop.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use planscript::engine::{Engine, Location};
use planscript::tools::Fence;
use planscript::tools::mcp::McpConfig;
use planscript::{Config, Options, Runtime, StopToken};

use crate::Exit;
use crate::args::{Calls, Global, Setup};
use crate::terminal::Screen;
use crate::terminal::text::shell_word;

const DEFAULT_DATABASE: &str = "planscript.db";

/// How a command uses the database.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Database {
    Unused,
    /// A file that is missing holds no runs, and is not made.
    Existing,
    Created,
}

/// Ctrl-C came while nothing was under way that must be finished.
#[derive(Debug)]
pub struct Interrupted;

pub struct Context {
    pub global: Global,
    pub config: Config,
    pub screen: Arc<Screen>,
    pub stop: StopToken,
    /// Once it is open.
    pub runtime: Option<Runtime>,
    /// The run that this command has made, once it may be stored.
    pub made: Option<String>,
}

impl Context {
    pub fn new(global: Global) -> Self {
        let screen = Arc::new(Screen::new(global.json, global.quiet));
        Self { global, config: Config::default(), screen, stop: StopToken::new(), runtime: None, made: None }
    }

    pub fn load_config(&mut self) -> Result<()> {
        let usual = || Some(Path::new(Config::FILE)).filter(|path| path.exists());
        if let Some(path) = self.global.config.as_deref().or_else(usual) {
            self.config = Config::load(path)?;
        }
        Ok(())
    }

    /// Lets the options for a new run overrule the configuration.
    pub fn apply_setup(&mut self, setup: &Setup) -> Result<()> {
        let config = &mut self.config;
        config.time_zone = setup.time_zone.as_ref().unwrap_or(&config.time_zone).clone();
        config.locale = setup.locale.as_ref().unwrap_or(&config.locale).clone();
        for (name, number) in &setup.limit {
            let mut limits = serde_json::to_value(config.limits)?;
            limits[name] = (*number).into();
            config.limits = serde_json::from_value(limits).map_err(|error| anyhow!("--limit: {error}"))?;
        }
        Ok(())
    }

    /// Lets the options for calls overrule the configuration, and gives the rest of them.
    pub fn apply_calls(&mut self, calls: &Calls, by: Option<&str>) -> Options {
        self.config.calls.overlap &= !calls.no_overlap;
        self.config.calls.max_in_flight = calls.max_in_flight.map_or(self.config.calls.max_in_flight, usize::from);
        let mut options = Options::new().stop_on(self.stop.clone());
        if calls.yes {
            options = options.approve_all(by.map_or("--yes".into(), |who| format!("{who} (--yes)")));
        }
        if calls.accept_tool_changes { options.accept_tool_changes() } else { options }
    }

    /// The stored runs, with no tools.
    pub async fn engine(&mut self, database: Database) -> Result<Engine> {
        Ok(self.open(database).await?.engine().clone())
    }

    /// The runtime, with its tool servers started.
    pub async fn start(&mut self, database: Database) -> Result<Runtime> {
        if let Some(path) = &self.global.mcp_config {
            self.config.servers.servers.extend(McpConfig::load(path)?.servers);
        }
        self.stop_on_signals();
        let runtime = self.open(database).await?;
        self.config.fence = self.config.fence.take().map(|fence| self.without_own_files(fence));
        if !self.config.servers.servers.is_empty() {
            self.screen.status("Starting the tool servers");
        }
        let runtime = self.unless_stopped(runtime.configure(&self.config)).await;
        self.screen.status("");
        Ok(self.runtime.insert(runtime??).clone())
    }

    /// Leaves out the database and the files that may hold keys.
    pub fn without_own_files(&self, fence: Fence) -> Fence {
        let database = if let Location::File(path) = self.database() { Some(path) } else { None };
        // A hidden file may be a link to one that is not.
        let usual = [Config::FILE, ".env"].into_iter().fold(fence, Fence::without);
        [&database, &self.global.config, &self.global.mcp_config].into_iter().flatten().fold(usual, Fence::without)
    }

    /// Does work that can be dropped without harm.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        Ok(self.stop.run_until_cancelled(work).await.ok_or(Interrupted)?)
    }

    pub async fn close(&self) {
        if let Some(runtime) = &self.runtime {
            // All is committed by now; this only tidies up.
            let _ = runtime.close().await;
        }
    }

    /// A command to print for the user, with the options that led to this database and these tools.
    pub fn command(&self, words: &[&str]) -> String {
        let Global { db, config, mcp_config, .. } = &self.global;
        // A URL is shown without its password, so one from the environment is best left there.
        let from_environment = std::env::var_os("PLANSCRIPT_DB").map(Location::new);
        let is_needed = |db: &Location| matches!(db, Location::File(_)) || Some(db) != from_environment.as_ref();
        let db = &db.as_ref().map(Location::new).filter(is_needed).map(|db| db.to_string().into());
        let options = [("--db", db), ("--config", config), ("--mcp-config", mcp_config)];
        let options =
            options.into_iter().filter_map(|(name, path)| Some([name.into(), path.as_ref()?.display().to_string()]));
        let words = words.iter().map(|word| word.to_string()).chain(options.flatten());
        words.fold("planscript".into(), |line, word| format!("{line} {}", shell_word(&word)))
    }

    pub fn database(&self) -> Location {
        Location::new(
            self.global.db.as_deref().or(self.config.database.as_deref()).unwrap_or(DEFAULT_DATABASE.as_ref()),
        )
    }

    async fn open(&mut self, database: Database) -> Result<Runtime> {
        if let Some(runtime) = &self.runtime {
            return Ok(runtime.clone());
        }
        let is_empty = database == Database::Unused || database == Database::Existing && self.database().is_missing();
        let runtime = if is_empty { Runtime::in_memory() } else { Runtime::open(self.database()).await? };
        Ok(self.runtime.insert(runtime).clone())
    }

    /// The first signal lets effects in flight finish. The second ends the process, which leaves them in doubt.
    pub fn stop_on_signals(&self) {
        let (stop, screen, mut signals) = (self.stop.clone(), self.screen.clone(), Signals::new());
        tokio::spawn(async move {
            signals.next().await;
            stop.cancel();
            tokio::select! {
                () = tokio::time::sleep(std::time::Duration::from_millis(300)) => {
                    screen.note("Stopping once the calls in flight have ended. Press Ctrl-C again to leave them in doubt.");
                    signals.next().await;
                }
                () = signals.next() => {}
            }
            std::process::exit(Exit::Interrupted as i32);
        });
    }
}

/// The name that decisions are recorded under.
pub fn who(given: Option<&String>) -> Option<String> {
    given.cloned().or_else(|| ["USER", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok()))
}

/// Ctrl-C, and on Unix the request to terminate.
struct Signals {
    #[cfg(unix)]
    unix: Option<[tokio::signal::unix::Signal; 2]>,
}

impl Signals {
    fn new() -> Self {
        #[cfg(unix)]
        use tokio::signal::unix::{SignalKind, signal};
        Self {
            #[cfg(unix)]
            unix: signal(SignalKind::interrupt()).and_then(|int| Ok([int, signal(SignalKind::terminate())?])).ok(),
        }
    }

    async fn next(&mut self) {
        #[cfg(unix)]
        if let Some([interrupt, terminate]) = &mut self.unix {
            return tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} };
        }
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}

impl std::fmt::Display for Interrupted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("interrupted before anything ran")
    }
}

impl std::error::Error for Interrupted {}
