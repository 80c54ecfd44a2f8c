//! Stands in for the person whom a scenario's run asks.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use planscript::engine::Prompt;
use planscript::tools::Stage;
use planscript::{Decision, EventKind, Options, WaitKind};
use serde_json::{Value, json};

use super::suite::{Answer, text};
use crate::terminal::text::brief;

/// A workflow that asks until it hears something else would never end.
const MAX_QUESTIONS: usize = 1000;

#[derive(Clone, Default)]
pub struct Person(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    open: Vec<Stage>,
    asked: usize,
    problem: Option<String>,
}

impl Person {
    pub fn attend(&self, options: Options, answers: Vec<Answer>) -> Options {
        let (listener, asked) = (self.clone(), self.clone());
        let options = options.on_event(move |event| match &event.kind {
            EventKind::StageStarted { stage, .. } => listener.state().open.push(stage.clone()),
            EventKind::StageEnded { end, .. } => {
                let open = &mut listener.state().open;
                open.iter().rposition(|stage| stage.is_ended_by(end)).map(|at| open.remove(at));
            }
            _ => {}
        });
        options.ask(move |prompt| {
            let mut state = asked.state();
            let answer = state.answer(&prompt, &answers).map_err(|problem| _ = state.problem.get_or_insert(problem));
            std::future::ready(answer.ok().map(|value| Decision::answer(value.to_string()).call(prompt.waiting.id)))
        })
    }

    /// Why the run was left waiting.
    pub fn problem(&self) -> Option<String> {
        self.state().problem.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn answer(&mut self, Prompt { waiting, problem, .. }: &Prompt, answers: &[Answer]) -> Result<Value, String> {
        let tool = waiting.tool.as_deref().unwrap_or_default();
        let question = waiting.question.as_ref().ok_or_else(|| match waiting.kind {
            WaitKind::Approval => format!("{tool} needs approval; pass --yes"),
            _ => format!("it is unknown whether {tool} took effect"),
        })?;
        let asks = format!("the question {:?}", brief(&question.prompt, 100));
        self.asked += 1;
        if let Some(problem) = problem {
            return Err(format!("{asks}: {problem}"));
        } else if self.asked > MAX_QUESTIONS {
            return Err(format!("it still asks after {MAX_QUESTIONS} answers, last {asks}"));
        }
        let stage = self.open.last().map(|stage| &stage.name);
        let given = answers.iter().find(|Answer { state, prompt, .. }| {
            state.as_ref().is_none_or(|state| Some(state) == stage)
                && prompt.as_ref().is_none_or(|part| question.prompt.contains(part))
        });
        match (given.map(|answer| &answer.value), question.schema.json()["type"].as_str()) {
            (None | Some(Value::Null), Some("string")) => Ok(json!("")),
            (Some(value), Some("string")) => Ok(text(value).into()),
            (Some(value), _) => Ok(value.clone()),
            (None, Some("array")) => Ok(json!([])),
            (None, _) => Err(format!("the scenario has no answer to {asks}")),
        }
    }
}
