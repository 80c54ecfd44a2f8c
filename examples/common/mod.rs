//! Picks the model for an example.

use planscript::{Config, Models, ScriptedModel};

/// The models of `PLANSCRIPT_MODEL` or `planscript.toml`. If none is set, a model that gives these replies.
pub fn models_or_scripted(replies: &[&str]) -> anyhow::Result<(Models, bool)> {
    let _ = dotenvy::from_path(".env");
    let config = if std::fs::exists(Config::FILE)? { Config::load(Config::FILE)? } else { Config::default() };
    let models = config.models();
    if let Some(name) = models.default_name() {
        println!("Using the model {name}.\n");
        return Ok((models, true));
    }
    println!("No model is configured, so the model's replies below are SCRIPTED. Everything else is real.");
    println!("For a real one, set PLANSCRIPT_MODEL (such as openai:gpt-4o) and its key.\n");
    Ok((ScriptedModel::new(replies.iter().copied()).into(), false))
}
