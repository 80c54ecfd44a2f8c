//! A task becomes a plan, the plan pauses for approval, and a second process finishes it from SQLite.
//!
//! `cargo run --example refund`

mod common;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use planscript::{Agent, Decision, Outcome, Runtime, ToolError, ToolSet, execute_agent, infer_agent, tool_fn};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const TASK: &str = "Refund each lost order in full.";
const SCRIPTED_REPLY: &str = r#"I list the orders, refund each one that is lost, and add up the amounts.

```js
const lost = shop.listOrders().filter((order) => order.status === "lost");
const receipts = lost.map((order) => shop.refund({ orderId: order.id, amount: order.total }));
return { orders: lost.map((order) => order.id), refunded: receipts.reduce((sum, r) => sum + r.amount, 0) };
```"#;

#[derive(Serialize, JsonSchema)]
struct Order {
    id: &'static str,
    total: f64,
    /// "delivered" or "lost".
    status: &'static str,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Refund {
    order_id: String,
    amount: f64,
}

/// What the plan must give.
#[derive(Deserialize, JsonSchema)]
struct Report {
    /// The ids of the refunded orders.
    orders: Vec<String>,
    refunded: f64,
}

async fn list_orders() -> Result<Vec<Order>, ToolError> {
    let orders = [("o1", 20.0, "delivered"), ("o2", 12.5, "lost"), ("o3", 30.0, "lost")];
    Ok(orders.map(|(id, total, status)| Order { id, total, status }).into())
}

async fn refund(refund: Refund) -> Result<Refund, ToolError> {
    println!("  The shop refunds {} on {}.", refund.amount, refund.order_id);
    Ok(refund)
}

async fn open(database: &Path) -> Result<Runtime> {
    let shop = ToolSet::new()
        .tool(tool_fn("listOrders", "Lists all orders.", list_orders).read_only())
        .tool(tool_fn("refund", "Pays money back on an order.", refund).needs_approval());
    Ok(Runtime::open(database).await?.tools("shop", shop))
}

#[tokio::main]
async fn main() -> Result<()> {
    match std::env::args().skip(1).collect::<Vec<_>>().as_slice() {
        [database, run] => approve(Path::new(database), run).await,
        _ => plan_and_start().await,
    }
}

async fn plan_and_start() -> Result<()> {
    let (models, _) = common::models_or_scripted(&[SCRIPTED_REPLY])?;
    let folder = tempfile::tempdir()?;
    let database = folder.path().join("runs.db");
    let runtime = open(&database).await?;

    let mut agent: Agent<Report> = infer_agent(&runtime, &models.chat(None)?, TASK).await?;
    println!("Task: {TASK}\nPlan: {}\n\n{}\n", agent.explanation(), agent.code());
    println!("Effects that it can make: {}", agent.effects().join(", "));

    let outcome = execute_agent(&mut agent).await?;
    runtime.close().await?;
    if !matches!(outcome, Outcome::Waiting(_)) {
        return finish(outcome);
    }
    println!("Run {} waits for approval. Only the database holds it now.\n", agent.id());
    let second = Command::new(std::env::current_exe()?).arg(database).arg(agent.id()).status()?;
    ensure!(second.success(), "the second process failed");
    Ok(())
}

/// This could be days later. It needs the tools, and no model.
async fn approve(database: &Path, run: &str) -> Result<()> {
    println!("A second process loads the run.");
    let mut agent = open(database).await?.load::<Report>(run).await?;
    loop {
        for call in agent.waiting().to_vec() {
            println!("  It approves {} {}", call.tool.unwrap_or_default(), call.args);
            agent.decide(&Decision::approve().call(call.id).by("the example")).await?;
        }
        match execute_agent(&mut agent).await? {
            Outcome::Waiting(_) => {}
            outcome => return finish(outcome),
        }
    }
}

fn finish(outcome: Outcome<Report>) -> Result<()> {
    match outcome {
        Outcome::Completed(Report { orders, refunded }) => println!("\nCompleted: {refunded} refunded on {orders:?}."),
        Outcome::Failed(error) => bail!("the plan failed: {}: {}", error.name, error.message),
        _ => bail!("the run was stopped"),
    }
    Ok(())
}
