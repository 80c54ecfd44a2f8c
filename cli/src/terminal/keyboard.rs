//! Reads lines from the terminal, in a way that can be given up at any moment.

use std::io;

use tokio::sync::oneshot;

/// Standard input, when it is a terminal.
#[derive(Default)]
pub struct Keyboard {
    /// A read cannot be cancelled, so one that was given up serves the next question.
    reading: Option<oneshot::Receiver<Option<String>>>,
}

impl Keyboard {
    /// Forgets all that was typed so far: it was not an answer to a question that has yet to be shown.
    pub fn discard(&mut self) {
        #[cfg(unix)]
        let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
        self.reading.take_if(|reading| reading.try_recv() != Err(oneshot::error::TryRecvError::Empty));
    }

    /// The next line, or `None` for Ctrl-D.
    pub async fn line(&mut self) -> Option<String> {
        let reading = self.reading.get_or_insert_with(|| {
            let (sender, receiver) = oneshot::channel();
            tokio::task::spawn_blocking(|| sender.send(io::stdin().lines().next().and_then(Result::ok)));
            receiver
        });
        let line = reading.await;
        self.reading = None;
        line.ok().flatten()
    }
}
