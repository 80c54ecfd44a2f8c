//! A durable runtime for agents that think in code.
//!
//! A model is shown tools as TypeScript declarations and writes its whole plan as a script. The script is checked, then
//! run on an interpreter whose state is stored between tool calls, so it can wait for a person for days.
//!
//! ```
//! use planscript::{Agent, Outcome, Runtime, ScriptedModel, ToolError, ToolSet, execute_agent, infer_agent, tool_fn};
//!
//! async fn refund(order: String) -> Result<f64, ToolError> {
//!     Ok(if order == "o7" { 12.5 } else { 0.0 })
//! }
//!
//! # #[tokio::main]
//! # async fn main() -> planscript::Result<()> {
//! let shop = ToolSet::new().tool(tool_fn("refund", "Refunds an order", refund).params(["order"]).needs_approval());
//! let runtime = Runtime::in_memory().tools("shop", shop);
//! let model = ScriptedModel::new(["I refund it.\n```js\nreturn shop.refund('o7');\n```"]).model();
//!
//! let mut agent: Agent<f64> = infer_agent(&runtime, &model, "Refund order o7").await?;
//! let Outcome::Waiting(calls) = execute_agent(&mut agent).await? else { panic!() };
//!
//! let mut agent = runtime.load::<f64>(agent.id()).await?;
//! agent.approve(calls[0].id).await?;
//! assert_eq!(execute_agent(&mut agent).await?, Outcome::Completed(12.5));
//! # Ok(())
//! # }
//! ```
//!
//! This crate only joins its parts, each of which is here in full: [`engine`], [`planner`], [`tools`] and [`models`].

mod agent;
#[cfg(feature = "workflows")]
pub mod components;
mod config;
mod error;
mod inputs;
mod runtime;
mod task;
pub mod text;
#[cfg(feature = "workflows")]
pub mod workflows;

pub use agent::{Agent, Outcome, Planning, chain_agent, execute_agent, infer_agent};
pub use config::{CallConfig, Config, ToolConfig};
pub use engine::{
    Action, CallId, Decision, Event, EventKind, Limits, Options, Policy, Run, RunError, Status, StopToken, Variable,
    WaitKind, Waiting, Worker,
};
pub use error::{Error, Result};
pub use inputs::Inputs;
pub use models::{Model, Models, ScriptedModel};
pub use planscript_engine as engine;
pub use planscript_interpreter::{Diagnostic, Severity};
pub use planscript_models as models;
pub use planscript_planner as planner;
pub use planscript_storage::StoreError;
pub use planscript_tools as tools;
pub use runtime::Runtime;
pub use task::{PlanEvent, Task};
pub use tools::{
    CallContext, Date, Schema, Step, Tool, ToolError, ToolSet, Until, llm_tools, standard_tools, tool_fn, wait_tools,
};
