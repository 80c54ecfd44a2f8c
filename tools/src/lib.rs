//! What a tool is: its declaration, its schemas and their TypeScript form, and how it is called.
//!
//! This crate knows nothing of the interpreter or the store. Values cross it as JSON text, so huge integers, key order
//! and half surrogate pairs survive. It describes approvals, time-outs and limits; the engine enforces them.

mod call;
mod catalog;
mod context;
mod date;
mod declare;
mod files;
mod function;
mod json;
#[cfg(feature = "linear")]
pub mod linear;
mod llm;
pub mod mcp;
mod retrieval;
mod schema;
mod spec;
mod stages;
mod standard;
mod tool;
mod waits;

pub use call::{ErrorKind, Outcome, Output, Step, ToolError, Until, Wake};
pub use catalog::{Catalog, Lookup, alias};
pub use context::{CallContext, Observer, Progress};
pub use date::Date;
pub use declare::Declarations;
pub use files::{Access, Fence, file_tools};
pub use function::{IntoOutcome, ToolFn, tool_fn};
pub use llm::llm_tools;
pub use retrieval::retrieval_tools;
pub use schema::{Field, Invalid, Named, Object, Schema, Type};
pub use spec::{Marks, Nested, Parameter, Signature, ToolKind, ToolSpec};
pub use stages::{Marker, Stage, StageEnd, marker_tools};
pub use standard::{add_to_date, standard_tools, summarize_data};
pub use tool::{Handler, Tool, ToolSet};
pub use waits::{Form, Question, event_name, wait_tools};
