//! A person at a terminal.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::process::Child;
use std::sync::{Arc, Mutex};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::sandbox::{Sandbox, wait_until};

struct Terminal {
    child: Child,
    keys: File,
    shown: Arc<Mutex<Vec<u8>>>,
    /// How much of it has been looked at.
    read: usize,
}

impl Terminal {
    fn start(sandbox: &Sandbox, words: &str) -> Self {
        let near = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&near).and_then(|()| unlockpt(&near)).unwrap();
        let name = ptsname(&near, Vec::new()).unwrap();
        let mut options = File::options();
        options.read(true).write(true).custom_flags(OpenptFlags::NOCTTY.bits() as i32);
        let far = || options.open(OsStr::from_bytes(name.as_bytes())).unwrap();
        let child =
            sandbox.command(words).env("NO_COLOR", "1").stdin(far()).stdout(far()).stderr(far()).spawn().unwrap();

        let (keys, shown) = (File::from(near), Arc::<Mutex<Vec<u8>>>::default());
        let (mut screen, seen) = (keys.try_clone().unwrap(), shown.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = screen.read(&mut buffer) {
                seen.lock().unwrap().extend(&buffer[..count]);
            }
        });
        Self { child, keys, shown, read: 0 }
    }

    /// Waits until `text` is shown, then types.
    #[track_caller]
    fn on(&mut self, text: &str, keys: &str) {
        let find = || self.shown.lock().unwrap()[self.read..].windows(text.len()).position(|at| at == text.as_bytes());
        wait_until(|| find().is_some());
        self.read += find().unwrap() + text.len();
        self.keys.write_all(keys.as_bytes()).unwrap();
    }

    fn exit_code(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

/// A test that fails must not leave the process waiting for an answer.
impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn only_an_explicit_yes_approves() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "plan.js",
        "for (const amount of [1, 2, 3, 4]) try { bank.pay({ amount }); } catch (e) { console.log(e.message); }",
    );
    let mut terminal = Terminal::start(&sandbox, "run plan.js --id r");
    terminal.on("Approve?", "yeah maybe\n");
    terminal.on("Approve?", "Y\n");
    terminal.on("Approve?", "n\n");
    terminal.on("Reason", "too much\n");
    terminal.on("denied: too much", "");
    terminal.on("Approve?", "e\n");
    terminal.on("as JSON", "{\"amount\":30}\n");
    terminal.on("Approve?", "\n");
    terminal.on("planscript approve r 4", "");
    assert_eq!((terminal.exit_code(), sandbox.paid()), (Some(3), vec![1, 30]));
}

#[test]
fn what_was_typed_before_a_question_is_no_answer() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.js", "bank.slowPay({ amount: 1 }); bank.pay({ amount: 2 });");
    let mut terminal = Terminal::start(&sandbox, "run plan.js");
    terminal.on("Approve?", "y\n");
    wait_until(|| sandbox.paid() == [1]);
    terminal.keys.write_all(b"yes\n").unwrap();
    terminal.on("yes\r\n", "");
    sandbox.let_slow_calls_answer();
    terminal.on("Approve?", "\x04");
    assert_eq!((terminal.exit_code(), sandbox.paid()), (Some(3), vec![1]));
}

#[test]
fn a_plan_is_shown_and_its_questions_are_asked_in_place() {
    let sandbox = Sandbox::new();
    sandbox.will_write(
        r"console.log('\x1b]0;title\x07');
        return [user.choose({ prompt: 'Colour?', options: ['red', 'blue'] }), ...user.list({ prompt: 'Who?' })].join('+');",
    );
    let mut terminal = Terminal::start(&sandbox, "ask Go --model openai:one");
    terminal.on("In two lines.", "");
    terminal.on("Effects: none", "");
    terminal.on(r"\u001b]0;title\u0007", "");
    terminal.on("Which one", "2\n");
    terminal.on("End with an empty line", "Ada\nBo\n\n");
    terminal.on("blue+Ada+Bo", "");
    assert_eq!(terminal.exit_code(), Some(0));
}
