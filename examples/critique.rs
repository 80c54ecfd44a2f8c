//! One model drafts, another scores the draft, and the first revises it until it scores well enough.
//!
//! `cargo run --features workflows --example critique`. `CRITIC_MODEL` names the second model.

mod common;

use anyhow::Result;
use planscript::components::{Blueprint, Component, Object, Text};
use planscript::{Runtime, ScriptedModel};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const SCRIPTED_DRAFTS: [&str; 2] =
    ["Tide pools are nice.", "Twice a day the sea walks out, and leaves a city of crabs behind in the rocks."];
const SCRIPTED_CRITIQUES: [&str; 2] =
    [r#"{"score": 3, "advice": ["Show one thing that lives there"]}"#, r#"{"score": 9, "advice": []}"#];

const WRITE: &str = "Write the first sentence of an essay on {{ topic }}.
{% if draft %}Improve on this one: {{ draft }}\nAdvice: {{ advice | join('; ') }}{% endif %}";

const REVISE: &str = ":data
var draft = writer({ topic }).text
var critique = critic({ draft }).object
@data.scores = [critique.score]
var revisions = 0
while critique.score < goodEnough and revisions < maxRevisions
  draft = writer({ topic, draft, advice: critique.advice }).text
  critique = critic({ draft }).object
  @data.scores.push(critique.score)
  revisions = revisions + 1
endwhile
@data.text = draft";

#[derive(Serialize, JsonSchema)]
struct Brief {
    topic: String,
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code, reason = "the script reads it")]
struct Critique {
    #[schemars(range(min = 1, max = 10))]
    score: u8,
    /// What would make it better.
    advice: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Revised {
    text: String,
    scores: Vec<u8>,
}

#[tokio::main]
async fn main() -> Result<()> {
    let (models, is_real) = common::models_or_scripted(&SCRIPTED_DRAFTS)?;
    let second_model = match is_real {
        true => models.chat(std::env::var("CRITIC_MODEL").ok().as_deref())?,
        false => ScriptedModel::new(SCRIPTED_CRITIQUES).model(),
    };
    let runtime = Runtime::in_memory();

    let house = Blueprint::new().model(models.chat(None)?).system("You work for a nature magazine. Be brief.");
    let writer: Component<Value, Text> =
        Blueprint::new().template(WRITE).inherit(&house).text(&runtime, "writer").await?;
    let critic = Blueprint::new().model(second_model).template("Score this opening sentence: {{ draft }}");
    let critic: Component<Value, Object<Critique>> = critic.inherit(&house).object(&runtime, "critic").await?;

    let revise = Blueprint::new().script(REVISE).component(&writer).component(&critic);
    let revise: Component<Brief, Revised> =
        revise.value("goodEnough", 8).value("maxRevisions", 3).build(&runtime, "revise").await?;

    let Revised { text, scores } = revise.call(&Brief { topic: "tide pools".into() }).await?;
    println!("{text}\n\nThe scores of the drafts: {scores:?}");
    Ok(())
}
