//! Reusable parts: generators, templates, scripts, functions and workflows. It needs the cargo feature `workflows`.
//!
//! A [`Blueprint`] describes a [`Component`], which is a script over ordinary tool calls. So it overlaps, pauses and
//! resumes like any plan, whether Rust, a plan, a model or another component calls it.
//!
//! ```
//! use planscript::components::Blueprint;
//! use planscript::{Runtime, ScriptedModel};
//! use serde_json::{Value, json};
//!
//! # #[tokio::main]
//! # async fn main() -> planscript::Result<()> {
//! let (runtime, model) = (Runtime::in_memory(), ScriptedModel::new(["Leaves unfold slowly"]));
//! let poet = Blueprint::new().model(model).template("Write a line about {{ topic }}.");
//! let poet = poet.text::<Value>(&runtime, "poet").await?;
//! assert_eq!(poet.call(&json!({ "topic": "tea" })).await?.text, "Leaves unfold slowly");
//! # Ok(())
//! # }
//! ```

mod assembly;
mod blueprint;
mod body;
mod call;
mod component;
mod configured;
mod file;
mod loader;
mod prompt;
mod replies;
mod streaming;

pub use blueprint::{Blueprint, Member};
pub use call::Call;
pub use component::Component;
pub use configured::ComponentConfig;
pub use loader::Loader;
pub use prompt::{Message, Prompt};
pub use replies::{Object, Response, Text};
pub use streaming::Streaming;

#[cfg(doctest)]
#[doc = include_str!("../../docs/components.md")]
struct Manual;
