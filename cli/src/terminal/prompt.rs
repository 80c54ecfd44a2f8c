//! Puts approvals, doubts and questions to the person at the terminal.

use std::sync::Arc;

use planscript::engine::{Prompt, Question};
use planscript::{Decision, Options, WaitKind, Waiting};
use serde_json::Value;
use tokio::sync::Mutex;

use super::keyboard::Keyboard;
use super::screen::Asking;
use super::text::{brief, exact, indent};
use super::{Screen, Style, Text, report};

/// A terminal silently drops what a line has beyond this.
const MAX_LINE_BYTES: usize = 4095;

/// Has a run ask at the terminal. Only an explicit yes approves; Enter or Ctrl-D leaves the call waiting.
pub fn ask_in_place(options: Options, screen: Arc<Screen>, by: Option<String>) -> Options {
    let keyboard = Arc::new(Mutex::new(Keyboard::default()));
    options.ask(move |prompt| {
        let (screen, keyboard, by) = (screen.clone(), keyboard.clone(), by.clone());
        async move {
            let keyboard = &mut *keyboard.lock().await;
            keyboard.discard();
            let decision = Dialogue { asking: screen.begin_question(), keyboard }.hold(&prompt).await?;
            Some(Decision { call: Some(prompt.waiting.id), by, ..decision })
        }
    })
}

struct Dialogue<'a> {
    asking: Asking<'a>,
    keyboard: &'a mut Keyboard,
}

impl Dialogue<'_> {
    async fn hold(&mut self, Prompt { waiting, problem, .. }: &Prompt) -> Option<Decision> {
        if let Some(problem) = problem {
            self.say(Text::styled(Style::Red, problem));
        }
        self.say(report::waiting(waiting));
        match &waiting.question {
            Some(question) => self.answer(question).await.map(Decision::answer),
            None => self.decide(waiting).await,
        }
    }

    async fn decide(&mut self, waiting: &Waiting) -> Option<Decision> {
        let is_doubt = waiting.kind == WaitKind::InDoubt;
        let question = if is_doubt {
            "Send it again? [y]es, [n]o and fail it, give its [r]esult, or Enter to decide later: "
        } else {
            "Approve? [y]es, [n]o, [e]dit, or Enter to decide later: "
        };
        loop {
            return match self.ask(question).await?.trim().to_lowercase().as_str() {
                "" => None,
                "y" | "yes" => Some(Decision::approve()),
                "n" | "no" => {
                    let reason = self.ask("Reason, if any: ").await.filter(|reason| !reason.trim().is_empty());
                    Some(Decision { reason, ..Decision::deny() })
                }
                "e" | "edit" if !is_doubt => {
                    self.json("All the arguments to send, as JSON: ").await.map(Decision::approve_with)
                }
                "r" | "result" if is_doubt => self.json("Its result, as JSON: ").await.map(Decision::answer),
                _ => continue,
            };
        }
    }

    /// The answer as JSON.
    async fn answer(&mut self, question: &Question) -> Option<String> {
        let schema = question.schema.json();
        let value = match (schema["enum"].as_array(), schema["type"].as_str()) {
            (Some(options), _) => self.choose(options).await?,
            (_, Some("string")) if question.multiline => {
                self.say("  End with a line that holds only a dot.");
                self.lines(".").await?.join("\n").into()
            }
            (_, Some("string")) => self.ask("> ").await?.into(),
            (_, Some("array")) if schema["items"]["type"] == "string" => {
                self.say("  One on each line. End with an empty line.");
                self.lines("").await?.into()
            }
            _ => return self.json(&format!("As JSON, {}: ", question.schema.to_type())).await,
        };
        Some(value.to_string())
    }

    async fn choose(&mut self, options: &[Value]) -> Option<Value> {
        let label = |option: &Value| option.as_str().map_or_else(|| option.to_string(), String::from);
        // With options that are numbers themselves, a number must mean only one thing.
        let is_numbered = !options.iter().any(|option| label(option).trim().parse::<usize>().is_ok());
        for (number, option) in (1..).zip(options) {
            let mark = if is_numbered { format!("{number}.") } else { "-".into() };
            self.say(format!("  {mark} {}", brief(&exact(&label(option)), 200)));
        }
        loop {
            let line =
                self.ask("Which one, or Enter to decide later: ").await.filter(|line| !line.trim().is_empty())?;
            let by_number = || options.get(line.trim().parse::<usize>().ok().filter(|_| is_numbered)?.checked_sub(1)?);
            let by_name =
                |is: fn(&str, &str) -> bool| options.iter().find(|option| is(label(option).trim(), line.trim()));
            if let Some(option) =
                by_name(|a, b| a == b).or_else(|| by_name(str::eq_ignore_ascii_case)).or_else(by_number)
            {
                return Some(option.clone());
            }
        }
    }

    async fn lines(&mut self, end: &str) -> Option<Vec<String>> {
        let mut lines = Vec::new();
        loop {
            match self.ask("> ").await? {
                line if line.trim() == end => return Some(lines),
                line => lines.push(line),
            }
        }
    }

    async fn json(&mut self, question: &str) -> Option<String> {
        self.ask(question).await.filter(|line| !line.trim().is_empty())
    }

    async fn ask(&mut self, question: &str) -> Option<String> {
        loop {
            self.asking.say(Text::styled(Style::Bold, indent(question, "  ")));
            let line = self.keyboard.line().await?;
            self.asking.heard_line();
            if line.len() < MAX_LINE_BYTES {
                return Some(line);
            }
            self.say("  The terminal has cut that line short. Press Ctrl-D, and pass the text to a command instead.");
        }
    }

    fn say(&self, line: impl Into<Text>) {
        self.asking.say(line.into().and("\n"));
    }
}
