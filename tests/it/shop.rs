//! Tools that note their effects, and helpers for the other tests.

use std::fmt::Debug;
use std::future::ready;
use std::sync::{Arc, Mutex};

use planscript::{Agent, Outcome, Runtime, ScriptedModel, ToolError, ToolSet, Waiting, execute_agent, tool_fn};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Deserialize, JsonSchema)]
struct Id {
    id: String,
}

#[derive(Serialize, JsonSchema)]
struct Order {
    id: String,
    total: f64,
}

#[derive(Deserialize, JsonSchema)]
struct Refund {
    id: String,
    amount: f64,
}

/// Clones share the record of effects.
#[derive(Clone, Default)]
pub struct Shop(Arc<Mutex<Vec<String>>>);

impl Shop {
    pub fn effects(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    pub fn tools(&self) -> ToolSet {
        let get_order = |Id { id }| {
            let number = id.strip_prefix('o').and_then(|number| number.parse::<f64>().ok());
            ready(number.map(|number| Order { id: id.clone(), total: number * 10.0 }).ok_or(format!("no order {id}")))
        };
        let (refunds, mails) = (self.clone(), self.clone());
        let refund = move |Refund { id, amount }| ready(refunds.note(format!("refund {id} {amount}")).map(|()| amount));
        let mail = move |Id { id }| ready(mails.note(format!("mail {id}")));
        let raw = || ready(Ok::<Value, ToolError>(json!({ "rows": [{ "sku": "secret-sku", "left": 4 }] })));
        ToolSet::new()
            .tool(tool_fn("getOrder", "Looks up an order", get_order).read_only())
            .tool(tool_fn("refund", "Refunds an order", refund).needs_approval())
            .tool(tool_fn("mail", "Mails a customer", mail))
            .tool(tool_fn("stock", "Gives the stock", raw).read_only().needs_approval())
    }

    pub fn in_memory(&self) -> Runtime {
        Runtime::in_memory().tools("shop", self.tools())
    }

    fn note(&self, effect: String) -> Result<(), ToolError> {
        self.0.lock().unwrap().push(effect);
        Ok(())
    }
}

/// A model that replies with these scripts.
pub fn writing(scripts: &[&str]) -> ScriptedModel {
    ScriptedModel::new(scripts.iter().map(|code| format!("Here is the plan.\n\n```js\n{code}\n```")))
}

pub async fn completed<T: DeserializeOwned + Debug>(agent: &mut Agent<T>) -> T {
    match execute_agent(agent).await.unwrap() {
        Outcome::Completed(output) => output,
        other => panic!("{other:?}"),
    }
}

pub async fn waiting<T: DeserializeOwned + Debug>(agent: &mut Agent<T>) -> Waiting {
    match execute_agent(agent).await.unwrap() {
        Outcome::Waiting(calls) if calls.len() == 1 => calls[0].clone(),
        other => panic!("{other:?}"),
    }
}

pub async fn failed<T: DeserializeOwned + Debug>(agent: &mut Agent<T>) -> planscript::RunError {
    match execute_agent(agent).await.unwrap() {
        Outcome::Failed(error) => error,
        other => panic!("{other:?}"),
    }
}
