//! The stored format of a journal: one line of JSON for each entry, `[time, entry]`.
//!
//! Stored runs outlive releases, so entries may be added here but not changed.

use std::sync::Arc;

use planscript_interpreter::{CallId, Data, Failure, Position, Reply, Setup};
use planscript_models::Usage;
use serde::{Deserialize, Serialize};

use crate::{Plan, Question, is_default};

/// An entry and its time, in milliseconds since 1970. Times never go back.
pub(crate) type Line = (i64, Entry);

/// One thing that happened to a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry {
    /// Always the first.
    Created(Box<Origin>),
    /// A script starts.
    Plan(Box<Plan>),
    /// The script called a tool. `digest` is of the call as the script made it, for replays to compare.
    Call {
        id: CallId,
        call: Call,
        digest: u32,
    },
    Timer {
        id: CallId,
        due: i64,
        position: Option<Position>,
    },
    /// A call cannot go on for now.
    Wait {
        id: CallId,
        wait: Wait,
    },
    Decided(Box<Ruling>),
    /// The intent of an effect. It is flushed before the effect is sent.
    Sent {
        id: CallId,
        #[serde(default, skip_serializing_if = "is_default")]
        idempotent: bool,
    },
    /// A call's wait is over: it took the oldest event of its name, or its time came.
    Woken {
        id: CallId,
        by_event: bool,
    },
    /// A result for the script, which gets them in this order.
    Reply {
        id: CallId,
        reply: Reply,
        /// How long the tool worked on it.
        #[serde(default, skip_serializing_if = "is_default")]
        millis: u64,
        /// The ticket of the early read that gave it.
        #[serde(default, skip_serializing_if = "is_default")]
        early: Option<u64>,
        /// How long that read's reply lay ready before the script came to it.
        #[serde(default, skip_serializing_if = "is_default")]
        held: u64,
    },
    /// A call that streams has started, and the script gets its stream. The call stays open until its `Reply`.
    Opened {
        id: CallId,
    },
    /// An array of a stream's next chunks.
    Chunks {
        id: CallId,
        chunks: Data,
    },
    /// The script asks for more of a stream. The `Reply` holds all that it has not had.
    Read {
        id: CallId,
        stream: CallId,
    },
    /// The script no longer wants a call or timer.
    Dropped {
        id: CallId,
    },
    /// Tokens that a call or an early read spent.
    Spent {
        ticket: u64,
        usage: Usage,
    },
    Event {
        name: String,
        payload: String,
    },
    /// A costly reply that arrived before the script asked for it.
    Early(Box<EarlyReply>),
    /// Early reads that were never used. None is kept past this entry.
    Unused(Vec<EarlyRead>),
    Ended(Ending),
    /// Nothing more can happen until a wait ends.
    Idle,
    Paused,
    Resumed,
    Cancelled {
        by: Option<String>,
        reason: Option<String>,
    },
    /// The host goes on with this tool as it now is.
    Accepted {
        tool: usize,
        fingerprint: String,
    },
    /// The entries so far were copied from another run.
    Forked {
        from: String,
        key_prefix: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// Without its tools, which follow from the run's catalog.
    pub setup: Setup,
    /// Starts the idempotency key of every call.
    pub key_prefix: String,
    pub model: Option<String>,
    /// The files of its components, which positions name by number.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    /// An index into the run's catalog.
    pub tool: usize,
    pub name: Arc<str>,
    /// The object that is shown and sent or, if it is not valid, the script's list of arguments.
    pub args: Arc<str>,
    pub position: Option<Position>,
}

/// What a call waits for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Wait {
    Approval {
        expires_at: Option<i64>,
    },
    Input(Box<Question>),
    Timer {
        due: i64,
    },
    Event {
        name: String,
    },
    /// A tool parked itself.
    Tool {
        state: String,
        event: Option<String>,
        due: Option<i64>,
    },
    Doubt {
        reason: String,
    },
}

impl Wait {
    /// When it ends by itself.
    pub fn deadline(&self) -> Option<i64> {
        match self {
            Self::Approval { expires_at: due } | Self::Tool { due, .. } => *due,
            Self::Timer { due } => Some(*due),
            _ => None,
        }
    }

    /// The event that ends it.
    pub fn event(&self) -> Option<&str> {
        match self {
            Self::Event { name } => Some(name),
            Self::Tool { event, .. } => event.as_deref(),
            _ => None,
        }
    }
}

/// A decision that has been checked against its call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ruling {
    pub id: CallId,
    /// Which of the run's waits it is for, so that a late approval cannot settle a later doubt.
    pub serial: u64,
    pub outcome: Ruled,
    pub by: Option<String>,
    pub reason: Option<String>,
    /// Lets its author find out whether it was the one that counted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub token: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ruled {
    /// Send it, with these arguments if they were edited.
    Send(Option<Arc<str>>),
    /// Give the script this instead.
    Reply(Reply),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EarlyRead {
    pub ticket: u64,
    pub call: Call,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EarlyReply {
    pub read: EarlyRead,
    pub reply: Reply,
    pub millis: u64,
}

/// How a script ended. An output that does not fit its schema has both.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub output: Option<String>,
    pub failure: Option<Failure>,
}

pub(crate) fn digest(call: &planscript_interpreter::Call) -> u32 {
    crc32fast::hash(call.args.as_bytes())
}

pub(crate) fn write(bytes: &mut Vec<u8>, at: i64, entry: &Entry) -> serde_json::Result<()> {
    serde_json::to_writer(&mut *bytes, &(at, entry))?;
    bytes.push(b'\n');
    Ok(())
}

pub(crate) fn read(bytes: &[u8]) -> impl Iterator<Item = serde_json::Result<Line>> {
    serde_json::Deserializer::from_slice(bytes).into_iter()
}
