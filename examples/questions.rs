//! Answers questions from a folder of documents: a template finds the passages, and the reply is streamed.
//!
//! `cargo run --features workflows --example questions [FOLDER QUESTION...]`

mod common;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use futures::TryStreamExt;
use planscript::Runtime;
use planscript::components::{Blueprint, Component, Text};
use planscript::tools::{Access, retrieval_tools};
use schemars::JsonSchema;
use serde::Serialize;

const DOCUMENTS: [(&str, &str); 3] = [
    ("returns.md", "A book can be returned within 30 days, if it is unread."),
    ("shipping.md", "Shipping is free for orders over 40 euros, and takes three days."),
    ("hours.md", "The shop opens at nine and closes at six. It is closed on Sundays."),
];
const QUESTIONS: [&str; 2] = ["Within how many days can a book be returned?", "And is shipping free?"];
const SCRIPTED_REPLIES: [&str; 2] =
    ["Within 30 days, if it is unread (returns.md).", "Yes, for orders over 40 euros (shipping.md)."];

const PROMPT: &str = "\
{% for passage in retrieval.search({ folder: '.', query: question, topK: 2 }).chunks %}
From {{ passage.source }}:
{{ passage.text }}

{% endfor %}
Question: {{ question }}";

#[derive(Serialize, JsonSchema)]
struct Question {
    question: String,
}

#[tokio::main]
async fn main() -> Result<()> {
    let (models, is_real) = common::models_or_scripted(&SCRIPTED_REPLIES)?;
    let (sample, mut args) = (tempfile::tempdir()?, std::env::args().skip(1));
    let (folder, questions) = match args.next() {
        Some(folder) if is_real => (PathBuf::from(folder), args.collect()),
        Some(_) => anyhow::bail!("your own questions need a real model"),
        None => (write_sample(sample.path())?, QUESTIONS.map(String::from).to_vec()),
    };

    // With no `embedding_model`, passages are ranked by their words.
    let access = Access { working_folder: folder.canonicalize()?, ..Access::default() };
    let librarian: Component<Question, Text> = Blueprint::new()
        .model(models.chat(None)?)
        .system("Answer from the passages alone, and name your source. Say so if they hold no answer.")
        .template(PROMPT)
        .trim_blocks(true)
        .functions(retrieval_tools(access.into(), models))
        .text(&Runtime::in_memory(), "librarian")
        .await?;

    let mut history = Vec::new();
    for question in questions {
        println!("> {question}");
        let mut reply = librarian.call(&Question { question }).history(history).stream();
        let mut pieces = reply.text();
        while let Some(piece) = pieces.try_next().await? {
            print!("{piece}");
            std::io::stdout().flush()?;
        }
        drop(pieces);
        history = reply.finish().await?.response.message_history;
        let prompt =
            history.iter().rfind(|message| message.role == "user").and_then(|message| message.content.as_str());
        let sources =
            prompt.into_iter().flat_map(str::lines).filter_map(|line| line.strip_prefix("From ")?.strip_suffix(':'));
        println!("\n  (shown to the model: {})\n", Vec::from_iter(sources).join(", "));
    }
    Ok(())
}

fn write_sample(folder: &Path) -> Result<PathBuf> {
    DOCUMENTS.iter().try_for_each(|(name, text)| std::fs::write(folder.join(name), text))?;
    Ok(folder.into())
}
