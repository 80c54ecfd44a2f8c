//! What a run's markers say: which stages are open, where a call stands in the user's files, and how much time is left.

use std::time::Duration;

use planscript_interpreter::Position;
use planscript_syntax::Place;
use planscript_tools::{Marker, Stage};
use serde::{Deserialize, Serialize};

use super::journal::Call;
use crate::Plan;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Stages {
    /// The files of the run's components.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// The innermost last.
    open: Vec<Stage>,
    /// Milliseconds.
    time_limit: Option<u64>,
    /// How long some call has been at work, and the time up to which that is counted.
    worked: u64,
    counted_until: i64,
}

impl Stages {
    /// Takes in a call, and gives its place.
    pub fn see(&mut self, call: &Call, plans: &[Plan]) -> Option<Place> {
        let marker = Marker::read(&call.name, &call.args);
        if let Some(Marker::Start(stage)) = &marker {
            self.open.push(Stage { text: None, ..stage.clone() });
        }
        let place = self.locate(call.position, plans);
        match marker {
            Some(Marker::End(end)) => {
                let at = self.open.iter().rposition(|stage| stage.is_ended_by(&end));
                at.map(|at| self.open.remove(at));
            }
            Some(Marker::TimeLimit(millis)) => self.time_limit = Some(millis),
            _ => {}
        }
        place
    }

    /// A position as the user knows it. In a workflow's helper functions, that is the innermost stage.
    pub fn locate(&self, position: Option<Position>, plans: &[Plan]) -> Option<Place> {
        position.and_then(|position| self.source_of(position, plans)).or_else(|| self.place())
    }

    /// A position, through its plan's source map if there is one.
    pub fn source_of(&self, position: Position, plans: &[Plan]) -> Option<Place> {
        let Position { unit, line, column } = position;
        match plans.get(unit).and_then(|plan| plan.source_map.as_ref()) {
            Some(map) => map.locate(line, column),
            None => {
                let file = position.nested_file().and_then(|index| self.files.get(index)).cloned();
                Some(Place { file, line, column })
            }
        }
    }

    /// Where the innermost stage starts.
    pub fn place(&self) -> Option<Place> {
        let stage = self.open.last()?;
        Some(Place { file: stage.file.clone(), line: stage.line?, column: 1 })
    }

    /// Counts a call that ended `at`. Time in which calls overlap counts once.
    pub fn count(&mut self, at: i64, millis: u64) {
        if millis > 0 {
            self.worked = self.worked.saturating_add(millis.min(at.abs_diff(self.counted_until)));
            self.counted_until = at;
        }
    }

    /// If the run's time is limited: what is left of it, and the limit.
    pub fn allowance(&self) -> Option<[Duration; 2]> {
        self.time_limit.map(|limit| [limit.saturating_sub(self.worked), limit].map(Duration::from_millis))
    }
}
