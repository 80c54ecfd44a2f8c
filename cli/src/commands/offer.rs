//! What there is to work with: `tools` and `models`.

use anyhow::Result;
use serde_json::json;

use crate::Exit;
use crate::args::Models;
use crate::context::{Context, Database};
use crate::terminal::{Style, Text};

pub async fn tools(context: &mut Context) -> Result<Exit> {
    let catalog = context.start(Database::Unused).await?.engine().tools().catalog();
    let declarations = catalog.declarations();
    let tools: Vec<_> = catalog.iter().filter(|tool| !tool.hidden).map(|tool| tool.outline()).collect();
    context.screen.result(&json!({ "tools": tools, "declarations": declarations }), || declarations.trim_end().into());
    Ok(Exit::Done)
}

pub async fn models(context: &Context, args: &Models) -> Result<Exit> {
    let models = context.config.models();
    if let Some(provider) = &args.provider {
        let names = models.list(provider).await?;
        context.screen.result(&json!({ "models": names }), || names.join("\n").into());
        return Ok(Exit::Done);
    }
    let problem = |provider: &String| models.get(&format!("{provider}:any")).err().map(|error| error.to_string());
    let providers: Vec<_> = models.providers().into_iter().map(|name| (problem(&name), name)).collect();
    let listed: Vec<_> = providers.iter().map(|(problem, name)| json!({ "name": name, "problem": problem })).collect();
    let default = models.default_name();
    context.screen.result(&json!({ "default": default, "providers": listed }), || {
        let mut text = Text::from(format!("Default model: {}", default.as_deref().unwrap_or("none")));
        for (problem, name) in &providers {
            text.line(
                Text::styled(Style::Bold, format!("{name:12}"))
                    .and(" ")
                    .and(problem.as_deref().unwrap_or("configured")),
            );
        }
        text.line(Text::styled(Style::Dim, "`planscript models PROVIDER` asks one for its models."));
        text
    });
    Ok(Exit::Done)
}
