//! The values that pass between a machine and its host.

use std::sync::Arc;

use planscript_syntax::SourceMap;
use serde::{Deserialize, Serialize};

/// All that a machine needs besides its units. Restoring a snapshot takes the same setup again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// The tools that scripts can call. A [`Call`] names one by its index here.
    pub tools: Vec<ToolBinding>,
    /// A JSON object; each key becomes a top-level variable.
    pub inputs: Data,
    /// The seed of `Math.random` and `crypto.randomUUID`.
    pub seed: [u64; 2],
    /// The time at the start, in milliseconds since 1970.
    pub now: i64,
    /// An IANA time zone name.
    pub time_zone: String,
    /// A BCP 47 tag.
    pub locale: String,
    pub limits: Limits,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            tools: Vec::new(),
            inputs: Data::new("{}"),
            seed: [0, 0],
            now: 0,
            time_zone: "UTC".into(),
            locale: "en-US".into(),
            limits: Limits::default(),
        }
    }
}

impl Setup {
    /// The files that tools' scripts were made from. See [`Position::nested_file`].
    pub fn nested_files(&self) -> Vec<String> {
        self.tools.iter().flat_map(ToolBinding::files).cloned().collect()
    }
}

/// Where a script finds a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolBinding {
    /// Namespaces, then the exact name. Each part is also reachable by its [`alias`](crate::alias), unless that is
    /// the exact name of a neighbour or the alias of an earlier one.
    pub path: Vec<String>,
    /// For a tool that is made of other tools' calls: a JavaScript function expression, usually `async`, that runs in
    /// place of a [`Call`]. It gets the caller's own values, sees every tool, and must `await` their results.
    /// To its caller it is direct or asynchronous like any other tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    #[serde(default)]
    pub nesting: Nesting,
}

impl ToolBinding {
    pub(crate) fn files(&self) -> &[String] {
        self.nesting.source_map.as_ref().map_or(&[], |map| map.files())
    }
}

/// How a tool stands among others, if it is a component or belongs to one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Nesting {
    /// Only a script that has it in its `scope` can reach it. Its function's name ends in `#` and its index.
    pub private: bool,
    /// The indexes of the only tools that its script sees.
    pub scope: Option<Arc<[u32]>>,
    /// Where its script came from. Without one, the script stays out of positions.
    pub source_map: Option<Arc<SourceMap>>,
}

/// A name with `_` for each character that cannot stand in an identifier there.
pub fn alias(name: &str) -> String {
    use swc_ecma_ast::Ident;
    let fits = |at, c| if at == 0 { Ident::is_valid_start(c) } else { Ident::is_valid_continue(c) };
    name.char_indices().map(|(at, c)| if fits(at, c) { c } else { '_' }).collect()
}

/// Bounds on one run. No script can catch reaching one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Computation, in units of roughly one syntax node or one element handled by a built-in.
    pub fuel: u64,
    /// Live script data.
    pub memory_bytes: usize,
    pub call_depth: usize,
    /// For each unit.
    pub source_bytes: usize,
    /// For all logs together.
    pub log_bytes: usize,
    /// For the output as JSON, and for the arguments of one call.
    pub output_bytes: usize,
    /// Tool calls and timers of the whole run.
    pub calls: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            fuel: 4_000_000_000,
            memory_bytes: 512 << 20,
            call_depth: 10_000,
            source_bytes: 1 << 20,
            log_bytes: 16 << 20,
            output_bytes: 64 << 20,
            calls: 100_000,
        }
    }
}

/// One script of a program: the plan, or a follow-up that sees the top-level variables of those before it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    /// What positions call it, such as a file name. A name that ends in `.ts` is read as TypeScript first.
    pub name: String,
    pub source: String,
}

/// A value on its way into a script.
///
/// It is JSON text, since that can hold half a surrogate pair and integers of any size. An integer that a double
/// cannot hold reaches the script as a string of its digits. Empty text is `undefined`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Data {
    pub json: String,
    /// JSON pointers to the strings that become `Date` objects.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dates: Vec<String>,
}

impl Data {
    pub fn new(json: impl Into<String>) -> Self {
        Self { json: json.into(), dates: Vec::new() }
    }
}

/// An `Error` that a call throws in the script, placed where the call was made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rejection {
    pub name: String,
    pub message: String,
}

/// How a call ended. A timer ends with any value.
pub type Reply = Result<Data, Rejection>;

/// Calls and timers are numbered from 1, in the order in which the script makes them.
pub type CallId = u64;

/// Something that the script asks of its host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    Call(Call),
    /// Deliver `id` at the time `due`. Timers that are due together must be delivered by `due`, then by `id`.
    Timer {
        id: CallId,
        due: i64,
        position: Option<Position>,
    },
    /// The script no longer waits for this timer.
    CancelTimer {
        id: CallId,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: CallId,
    /// An index into [`Setup::tools`].
    pub tool: usize,
    /// A JSON array of the arguments, as `JSON.stringify` wrote them at the time of the call. Trailing `undefined`
    /// arguments are left out.
    pub args: String,
    pub position: Option<Position>,
}

/// A place in a unit. Lines and columns count from 1, columns in UTF-16 code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// An index into the units, in the order they were started, or else a [nested file](Self::nested_file).
    pub unit: usize,
    pub line: u32,
    pub column: u32,
}

impl Position {
    pub(crate) const FIRST_NESTED: usize = 1 << 24;

    /// If it is in a file that a tool's script was made from, the index of that among [`Setup::nested_files`].
    pub fn nested_file(self) -> Option<usize> {
        self.unit.checked_sub(Self::FIRST_NESTED)
    }
}

/// Why [`Machine::run`](crate::Machine::run) came back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stop {
    /// It has computed for a millisecond or so and has more to do. The next `run` may take long, as one built-in
    /// can spend the whole budget, so an asynchronous host makes it on a thread that may block.
    Yielded,
    /// Nothing can happen until a result is delivered.
    Waiting,
    /// The unit and all its pending work have finished, with this output as JSON text.
    Completed(String),
    Failed(Failure),
}

/// An exception that nothing caught, or a limit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// The error's name: `TypeError`, `ToolError`, or `LimitError` for a limit.
    pub name: String,
    pub message: String,
    /// Where the error was made, then the calls that led there.
    pub stack: Vec<StackFrame>,
}

impl Failure {
    pub(crate) fn internal() -> Self {
        Self { name: "InternalError".into(), message: "The state of the run is inconsistent".into(), stack: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StackFrame {
    /// Empty at the top level and in a function with no name.
    pub function: String,
    pub position: Position,
}

/// A top-level variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    /// Its JSON form. `None` if it has none, if it is past the limit on output, or if only running script code could tell.
    pub json: Option<String>,
    /// Its value as `console.log` shows it.
    pub preview: String,
    /// A TypeScript type that describes it and gives away no values, such as `{ id: string; at: Date }[]`.
    pub shape: String,
}

/// A machine could not be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MachineError {
    #[error("{0}")]
    Setup(String),
    /// The snapshot is damaged or from another build. Replaying the journal gives the same machine.
    #[error("the snapshot cannot be used: {0}")]
    Snapshot(&'static str),
}
