//! A server as a child process, with one message on each line.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::FutureExt;
use planscript_models::net::MAX_MESSAGE_BYTES;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;

use super::config::Program;
use super::rpc::{Answer, Failure, Incoming};

/// How long a server gets to exit once its input has ended, and again once it has been told to.
const GRACE: Duration = Duration::from_secs(1);
/// How long to wait for what a server wrote just before it exited.
const LAST_WORDS: Duration = Duration::from_millis(200);
const STDERR_KEPT: usize = 1000;

/// A running child. Dropping this stops it.
pub(super) struct Process {
    shared: Arc<Shared>,
    /// The supervisor holds the receiver for as long as the child lives.
    stop: watch::Sender<bool>,
}

struct Shared {
    state: Mutex<State>,
    /// Lines to write, with the id of each request. One task writes them, so an abandoned call leaves no half line.
    outbox: mpsc::UnboundedSender<(Option<u64>, String)>,
}

#[derive(Default)]
struct State {
    pending: HashMap<u64, Pending>,
    /// Why the server is gone.
    closed: Option<String>,
    stderr: Vec<u8>,
}

struct Pending {
    answer: oneshot::Sender<Answer>,
    sent: bool,
}

impl Process {
    pub fn spawn(program: &Program) -> Result<Self, String> {
        let mut command = Command::new(&program.command);
        command.args(&program.args).env_clear().envs(program.env.iter().cloned()).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(cwd) = &program.cwd {
            if !std::path::Path::new(cwd).is_dir() {
                return Err(format!("its `cwd`, {cwd}, is not a folder"));
            }
            command.current_dir(cwd);
        }
        // In a group of its own, Ctrl-C does not cut its calls short, and what it starts can be stopped with it.
        #[cfg(unix)]
        command.process_group(0);
        let child = command.spawn().map_err(|error| {
            format!("cannot run {:?}: {error}. Check its `command`; arguments belong in `args`", program.command)
        })?;
        let (outbox, lines) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared { state: Mutex::default(), outbox });
        let (stop, stopped) = watch::channel(false);
        tokio::spawn(supervise(Group::of(child), shared.clone(), lines, stopped));
        Ok(Self { shared, stop })
    }

    pub async fn request(&self, id: u64, line: String) -> Answer {
        let (answer, answered) = oneshot::channel();
        {
            let mut state = self.shared.state();
            if let Some(reason) = &state.closed {
                return Err(Failure::NotSent(reason.clone()));
            }
            state.pending.insert(id, Pending { answer, sent: false });
        }
        let _ = self.shared.outbox.send((Some(id), line));
        answered.await.unwrap_or_else(|_| Err(Failure::Unanswered("it was stopped".into())))
    }

    pub fn notify(&self, line: String) {
        let _ = self.shared.outbox.send((None, line));
    }

    /// Gives up on a request, and says whether the server has it.
    pub fn forget(&self, id: u64) -> bool {
        self.shared.state().pending.remove(&id).is_some_and(|pending| pending.sent)
    }

    pub fn is_open(&self) -> bool {
        self.shared.state().closed.is_none()
    }

    /// The end of what it wrote to its standard error, as the end of a sentence.
    pub fn last_words(&self) -> String {
        self.shared.state().last_words()
    }

    pub async fn close(&self) {
        self.stop.send_replace(true);
        self.stop.closed().await;
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn last_words(&self) -> String {
        let text = String::from_utf8_lossy(&self.stderr[self.stderr.len().saturating_sub(STDERR_KEPT)..]);
        // A cut first line could hold the end of a key, which would not be recognised as one.
        let whole =
            if self.stderr.len() > STDERR_KEPT { text.split_once('\n').map_or("", |parts| parts.1) } else { &text };
        if whole.trim().is_empty() { String::new() } else { format!("; its last words were:\n{}", whole.trim()) }
    }

    fn close(&mut self, reason: String) {
        for (_, Pending { answer, sent }) in self.pending.drain() {
            let _ = answer.send(Err(if sent { Failure::Unanswered } else { Failure::NotSent }(reason.clone())));
        }
        self.closed.get_or_insert(reason);
    }
}

type Lines = mpsc::UnboundedReceiver<(Option<u64>, String)>;

async fn supervise(mut group: Group, shared: Arc<Shared>, lines: Lines, mut stopped: watch::Receiver<bool>) {
    let child = &mut group.child;
    let (Some(stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return shared.state().close("it has no standard streams".into());
    };
    let mut stderr = tokio::spawn(drain(stderr, shared.clone()));
    let reading = read(stdout, &shared).shared();
    // Whichever way this ends, the server's input is closed, which asks it to exit.
    let problem = tokio::select! {
        problem = reading.clone() => problem,
        () = write(stdin, lines, &shared) => None,
        _ = child.wait() => None,
        _ = stopped.changed() => Some("it was stopped".into()),
    };
    let reason = match problem {
        Some(problem) => problem,
        None => {
            let ending = async { tokio::join!(reading.clone(), &mut stderr, child.wait()) };
            let _ = timeout(LAST_WORDS, ending).await;
            let status = child.try_wait().ok().flatten();
            let what = status.map_or("it closed its connection".into(), |status| format!("it exited ({status})"));
            what + &shared.state().last_words()
        }
    };
    shared.state().close(reason);
    // It may be blocked on writing, so its output is read until the end.
    tokio::select! {
        () = group.stop() => {}
        () = reading.then(|_| std::future::pending()) => {}
    }
    stderr.abort();
}

/// Hands out responses until the output ends, or there is a problem.
async fn read(stdout: ChildStdout, shared: &Shared) -> Option<String> {
    let mut stdout = BufReader::with_capacity(64 << 10, stdout);
    loop {
        let mut line = Vec::new();
        match (&mut stdout).take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line).await {
            Ok(0) | Err(_) => return None,
            Ok(MAX_MESSAGE_BYTES) => {
                return Some(format!("it sent a message larger than the limit of {} MiB", MAX_MESSAGE_BYTES >> 20));
            }
            Ok(_) => {}
        }
        match Incoming::parse(String::from_utf8_lossy(&line).trim_start_matches('\u{feff}')) {
            Incoming::Response(Some(id), answer) => {
                if let Some(pending) = shared.state().pending.remove(&id) {
                    let _ = pending.answer.send(answer);
                }
            }
            Incoming::Request(reply) => drop(shared.outbox.send((None, reply))),
            Incoming::Response(None, _) | Incoming::Other => {}
        }
    }
}

async fn write(mut stdin: ChildStdin, mut lines: Lines, shared: &Shared) {
    while let Some((id, line)) = lines.recv().await {
        let mark = |sent| id.is_none_or(|id| shared.state().pending.get_mut(&id).map(|p| p.sent = sent).is_some());
        if mark(true) && stdin.write_all((line + "\n").as_bytes()).await.is_err() {
            mark(false);
            return;
        }
    }
}

/// Keeps the pipe from filling up, and the end of what came through it.
async fn drain(mut stderr: ChildStderr, shared: Arc<Shared>) {
    let mut chunk = vec![0; 16 << 10];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        let kept = &mut shared.state().stderr;
        kept.extend_from_slice(&chunk[..length]);
        kept.drain(..kept.len().saturating_sub(2 * STDERR_KEPT));
    }
}

/// A child and whatever it has started, such as the server behind `npx`. Dropping this kills them.
struct Group {
    child: Child,
    #[cfg(unix)]
    id: Option<rustix::process::Pid>,
}

impl Group {
    fn of(child: Child) -> Self {
        Self {
            #[cfg(unix)]
            id: child.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)),
            child,
        }
    }

    async fn stop(&mut self) {
        if timeout(GRACE, self.child.wait()).await.is_err() {
            #[cfg(unix)]
            self.signal(rustix::process::Signal::TERM);
            if timeout(GRACE, self.child.wait()).await.is_err() {
                let _ = self.child.kill().await;
            }
        }
    }

    #[cfg(unix)]
    fn signal(&self, signal: rustix::process::Signal) {
        if let Some(id) = self.id {
            let _ = rustix::process::kill_process_group(id, signal);
        }
    }
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        self.signal(rustix::process::Signal::KILL);
    }
}
