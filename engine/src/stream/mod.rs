//! How scripts read the tools that stream.
//!
//! A call of such a tool is answered as soon as it starts, with a [`handle`]. A wrapper makes that an iterable, which
//! asks for the next [`batch`] whenever it has run out of chunks. So the machine knows only calls and results, and
//! nothing is outstanding while nobody reads.

use std::sync::Arc;

use planscript_interpreter::{CallId, Data, Nesting, Rejection, Reply, ToolBinding};
use planscript_tools::Output;
use serde_json::json;

use crate::decision::data;

const NAMESPACE: &str = "__streams";
const WRAPPER: &str = "async (...args) => await __streams.open(__streams.start, args)";

/// The driver answers the first. Only the last is for other tools' scripts, such as `llm.streamText`.
const HELPERS: [(&str, Option<&str>); 4] = [
    ("read", None),
    ("wait", Some("(promise) => promise")),
    ("open", Some(include_str!("open.js"))),
    ("over", Some(include_str!("over.js"))),
];

/// What one of a machine's functions is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binding {
    /// The tool in this slot.
    Tool(usize),
    /// The request for a stream's next batch.
    Read,
    /// A script that calls nothing but that.
    Helper,
}

impl Binding {
    /// `streaming` are the slots, among `slots` in all, that were given to [`wrap`].
    pub fn at(index: usize, slots: usize, streaming: &[usize]) -> Self {
        match index.checked_sub(slots) {
            None => Self::Tool(index),
            Some(0) => Self::Read,
            Some(beyond) => {
                let started = beyond.checked_sub(HELPERS.len()).and_then(|nth| streaming.get(nth));
                started.map_or(Self::Helper, |&slot| Self::Tool(slot))
            }
        }
    }
}

/// Puts a wrapper in the place of each streaming tool, and appends the helpers and then those tools' own calls.
pub(crate) fn wrap(mut bindings: Vec<ToolBinding>, streaming: &[usize]) -> Vec<ToolBinding> {
    if streaming.is_empty() {
        return bindings;
    }
    let helpers: Arc<[u32]> = (bindings.len() as u32..).take(HELPERS.len()).collect();
    for scope in bindings.iter_mut().filter_map(|binding| binding.nesting.scope.as_mut()) {
        *scope = scope.iter().chain(helpers.last()).copied().collect();
    }
    let inner = |name: &str, script: Option<&str>| ToolBinding {
        path: vec![NAMESPACE.into(), name.into()],
        script: script.map(Into::into),
        nesting: Nesting { private: name != "over", scope: Some(helpers.clone()), ..Nesting::default() },
    };
    bindings.extend(HELPERS.map(|(name, script)| inner(name, script)));
    for &slot in streaming {
        let scope = helpers.iter().copied().chain([bindings.len() as u32]).collect();
        (bindings[slot].script, bindings[slot].nesting.scope) = (Some(WRAPPER.into()), Some(scope));
        bindings.push(inner("start", None));
    }
    bindings
}

/// What the script gets for a call whose stream has begun.
pub(crate) fn handle(id: CallId) -> Reply {
    Ok(Data::new(json!({ "$stream": id }).to_string()))
}

/// The stream that a read with these arguments is for.
pub(crate) fn read_by(arguments: &str) -> Option<CallId> {
    serde_json::from_str(arguments).ok().map(|[stream]: [CallId; 1]| stream)
}

/// The answer to a read. Each of `chunks` is an array of them. If the stream is `cut`, some may be missing.
pub(crate) fn batch(chunks: impl IntoIterator<Item = Output>, end: Option<&Reply>, cut: bool) -> Data {
    let chunks = Output::array(chunks);
    let mut dates: Vec<_> = chunks.dates.iter().map(|pointer| format!("/chunks{pointer}")).collect();
    let end = match end {
        None => "null".into(),
        Some(Err(Rejection { name, message })) => json!({ "name": name, "message": message }).to_string(),
        Some(Ok(result)) if result.json.is_empty() => json!({ "cut": cut }).to_string(),
        Some(Ok(result)) => {
            dates.extend(result.dates.iter().map(|pointer| format!("/end/result{pointer}")));
            format!(r#"{{"cut":{cut},"result":{}}}"#, result.json)
        }
    };
    data(Output { json: format!(r#"{{"chunks":{},"end":{end}}}"#, chunks.json), dates })
}
