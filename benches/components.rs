//! What a component's call costs: `cargo bench --features workflows --bench components`. `CALLS=n` sets the size.

use std::time::Instant;

use anyhow::{Result, ensure};
use planscript::components::{Blueprint, Component, Text};
use planscript::{Runtime, ScriptedModel};
use serde_json::{Value, json};

#[tokio::main]
async fn main() -> Result<()> {
    let most: u32 = std::env::var("CALLS").map_or(Ok(10_000), |calls| calls.parse())?;
    let (runtime, input) = (Runtime::in_memory(), json!({ "name": "Ada" }));
    let greeting = Blueprint::new().template("Hello, {{ name }}");
    let model = ScriptedModel::new(vec!["Hello"; most as usize * 2]);

    let start = Instant::now();
    let greet: Component<Value, String> = greeting.clone().build(&runtime, "greet").await?;
    report("building a template", 1, start);
    let write: Component<Value, Text> = greeting.model(model).text(&runtime, "write").await?;
    let each = |call: &str| {
        let script = format!(":data\nfor n in range(calls)\n  @data.all.push({call})\nendfor");
        Blueprint::new().script(script).component(&greet).component(&write).build::<Value, Value>(&runtime, "each")
    };
    let loops =
        [("template", each("greet({ name: n })").await?), ("generator", each("write({ name: n }).text").await?)];

    let start = Instant::now();
    for _ in 0..most / 10 {
        ensure!(greet.call(&input).await? == "Hello, Ada");
    }
    report("a template, each call a run", most / 10, start);
    let start = Instant::now();
    for _ in 0..most / 10 {
        ensure!(write.call(&input).await?.text == "Hello");
    }
    report("a generator, each call a run", most / 10, start);
    for (kind, component) in loops {
        for calls in [most / 100, most / 10, most] {
            let start = Instant::now();
            let output = component.call(&json!({ "calls": calls })).await?;
            ensure!(output["all"].as_array().map(Vec::len) == Some(calls as usize));
            report(&format!("a {kind}, in a script's loop"), calls, start);
        }
    }
    Ok(())
}

fn report(what: &str, times: u32, start: Instant) {
    println!("{what:34} {times:6} times {:>10.1?} each", start.elapsed() / times.max(1));
}
