//! `generate`: has a model write a workflow, which is saved only once it compiles.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use clap::ValueEnum;
use planscript::models::{Message, Request, Usage};
use planscript::workflows::{Format, Memory, Options, Workflow, compile_str};
use planscript::{Error, Model};
use serde_json::json;

use super::args::{Generate, Language, Pattern};
use super::{compile, project};
use crate::Exit;
use crate::context::Context;
use crate::terminal::text::brief;
use crate::terminal::{Style, Text};

const ATTEMPTS: usize = 4;

/// A model, and what it has cost.
struct Writer<'a> {
    context: &'a Context,
    model: Model,
    usage: Usage,
}

pub async fn generate(context: &mut Context, args: &Generate) -> Result<Exit> {
    let language = match args.output.as_deref() {
        Some(path) if path.symlink_metadata().is_ok() => bail!("{} exists; choose another --output", path.display()),
        Some(path) => match Format::of(path) {
            Some(Format::Markdown) => Language::Markdown,
            Some(Format::Yaml) => Language::Yaml,
            Some(Format::Oaf) => Language::Oaf,
            _ => bail!("the name of --output must end in .mdx, .md, .yaml, .yml or .oaf"),
        },
        None => args.format.unwrap_or(Language::Yaml),
    };
    let model = context.config.models().chat(args.model.as_deref())?;
    context.stop_on_signals();
    let goal = match &args.goal {
        Some(goal) => goal.clone(),
        None => ask(context, "What shall the workflow do? ").await?.unwrap_or_default(),
    };
    if goal.trim().is_empty() {
        bail!("say what the workflow is to do, as in `planscript generate \"Summarise a report\"`");
    }

    let mut writer = Writer { context, model, usage: Usage::default() };
    let pattern = match args.pattern {
        Some(pattern) => pattern,
        None => choose(context, &writer.suggest(&goal).await?).await?,
    };
    let (text, workflow) = writer.write(&goal, pattern, language).await?;
    let path = args.output.clone().unwrap_or_else(|| free_path(&workflow.title, language));
    if !project::create(&path, &text)? {
        bail!("{} exists; choose another --output", path.display());
    }

    if !workflow.warnings.is_empty() {
        context.screen.note(compile::problems(&path.display().to_string(), &workflow.warnings));
    }
    let (file, model) = (path.display().to_string(), writer.model.name());
    let (title, pattern, problems) = (&workflow.title, name(pattern), &workflow.warnings);
    let document =
        json!({ "file": file, "title": title, "pattern": pattern, "problems": problems, "usage": writer.usage });
    context.screen.result(&document, || {
        format!("Saved {file}. Read it, then run it:\n  {}", context.command(&["run", &file, "--model", model])).into()
    });
    Ok(Exit::Done)
}

impl Writer<'_> {
    /// The patterns that fit, the best first. A reply that names none leaves them all.
    async fn suggest(&mut self, goal: &str) -> Result<Vec<Pattern>> {
        let all = Pattern::value_variants();
        let list: String = all.iter().map(|pattern| format!("- {}\n", describe(*pattern))).collect();
        let system = format!(
            "These are patterns for workflows of language models:\n{list}\nThe user states a goal. Reply with the names \
             of the one to three patterns that fit it, the best first, and nothing else."
        );
        let reply = self.ask(&Request::prompt(goal).with_system(system)).await?.to_lowercase();
        let mut named: Vec<_> = all.iter().filter_map(|one| Some((reply.find(&name(*one))?, *one))).collect();
        named.sort_by_key(|(at, _)| *at);
        Ok(if named.is_empty() { all.into() } else { named.into_iter().map(|(_, pattern)| pattern).collect() })
    }

    async fn write(&mut self, goal: &str, pattern: Pattern, language: Language) -> Result<(String, Workflow)> {
        let guide = match language {
            Language::Markdown => include_str!("markdown.md"),
            Language::Yaml => include_str!("yaml.md"),
            Language::Oaf => include_str!("oaf.md"),
        };
        let (extension, example) = project::template(language);
        let system = format!(
            "You write workflow files. Reply with the whole file in one code block.\n\n{guide}\nAn example:\n\n\
             ```{extension}\n{example}```\n\n{}",
            self.model_to_name(language)
        );
        let mut request =
            Request::prompt(format!("Goal: {goal}\n\nPattern: {}", describe(pattern))).with_system(system);
        let mut mistakes = String::new();
        for _ in 0..ATTEMPTS {
            let reply = self.ask(&request).await?;
            let text = unfenced(&reply);
            // It can read no file, so none reaches the model in a message about a mistake.
            mistakes = match compile_str(format!("workflow.{extension}"), &text, &Options::new(&Memory::default())) {
                // Running it would start a program that the model chose, with nobody asked.
                Ok(workflow) if !workflow.servers.is_empty() => "It must not use `mcp_servers`.".into(),
                Ok(workflow) if !workflow.paths.is_empty() => "It must not name files or folders.".into(),
                Ok(workflow) => return Ok((text, workflow)),
                Err(refused) => refused.to_string(),
            };
            if !self.context.screen.is_quiet {
                self.context.screen.note(Text::styled(Style::Yellow, "It has mistakes: ").and(brief(&mistakes, 200)));
            }
            let again = format!("That file was refused:\n{mistakes}\n\nWrite all of it again, corrected.");
            request.messages.extend([Message::assistant(reply), Message::user(again)]);
        }
        bail!(
            "the model wrote no valid workflow in {ATTEMPTS} attempts, and nothing was saved. The last one:\n{mistakes}"
        )
    }

    /// A YAML workflow can name only Ollama's models, and an .oaf one only those of three providers.
    fn model_to_name(&self, language: Language) -> String {
        match (language, self.model.name().split_once(':')) {
            (Language::Markdown, _) => format!("Name the model {}.", self.model.name()),
            (Language::Yaml, Some(("ollama", model))) => format!("Name the model {model}."),
            (Language::Oaf, Some((provider @ ("openai" | "anthropic" | "gemini"), model))) => {
                format!("Give each agent `model: {model:?}` and `provider: {provider:?}`.")
            }
            _ => "Name no model.".into(),
        }
    }

    async fn ask(&mut self, request: &Request) -> Result<String> {
        self.context.screen.status(&format!("Waiting for {}", self.model.name()));
        let reply = self.context.unless_stopped(self.model.generate(request)).await?.map_err(Error::from)?;
        self.context.screen.status("");
        self.usage += reply.usage;
        // The start of a workflow may compile too.
        if let Some(shortfall) = reply.shortfall() {
            bail!("{shortfall}");
        }
        Ok(reply.text.split_once("</think>").map_or(&*reply.text, |(_, answer)| answer).trim().into())
    }
}

async fn choose(context: &Context, patterns: &[Pattern]) -> Result<Pattern> {
    if !context.screen.is_quiet || can_ask(context) {
        let lines = (1..).zip(patterns).map(|(number, pattern)| format!("\n  {number}. {}", describe(*pattern)));
        context.screen.note(format!("These patterns fit:{}", lines.collect::<String>()));
    }
    loop {
        let answer = ask(context, "Which one? [1] ").await?.filter(|answer| !answer.is_empty()).unwrap_or("1".into());
        let is_meant =
            |(number, pattern): &(usize, &Pattern)| answer == number.to_string() || answer == name(**pattern);
        if let Some((_, pattern)) = (1..).zip(patterns).find(is_meant) {
            return Ok(*pattern);
        }
    }
}

fn can_ask(context: &Context) -> bool {
    !context.screen.is_json && context.screen.shows_notes && std::io::stdin().is_terminal()
}

/// `None` if nobody is there.
async fn ask(context: &Context, question: &str) -> Result<Option<String>> {
    if !can_ask(context) {
        return Ok(None);
    }
    let asking = context.screen.begin_question();
    asking.say(Text::styled(Style::Bold, question));
    let line = tokio::task::spawn_blocking(|| std::io::stdin().lines().next().transpose());
    let line = context.unless_stopped(line).await??.context("cannot read the terminal")?;
    asking.heard_line();
    Ok(line.map(|line| line.trim().into()))
}

fn name(pattern: Pattern) -> String {
    pattern.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

fn describe(pattern: Pattern) -> String {
    let help = pattern.to_possible_value().and_then(|value| Some(value.get_help()?.to_string()));
    format!("{}: {}", name(pattern), help.unwrap_or_default())
}

/// What lies between the first fence and the last, since a workflow may hold fences of its own.
fn unfenced(reply: &str) -> String {
    let lines: Vec<_> = reply.lines().collect();
    let is_fence = |line: &&str| line.starts_with("```");
    let lines = match (lines.iter().position(is_fence), lines.iter().rposition(is_fence)) {
        (Some(first), Some(last)) if first < last && !reply.starts_with("---") => &lines[first + 1..last],
        _ => &lines,
    };
    lines.join("\n") + "\n"
}

fn free_path(title: &str, language: Language) -> PathBuf {
    let title = title.to_lowercase();
    let words: Vec<_> = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem = if words.is_empty() { "workflow".into() } else { words.join("-").chars().take(50).collect::<String>() };
    let path = |suffix: String| Path::new("flows").join(format!("{stem}{suffix}.{}", project::template(language).0));
    let numbered = (2..1000).map(|number| path(format!("-{number}")));
    [path(String::new())].into_iter().chain(numbered).find(|path| !path.exists()).unwrap_or_else(|| path(String::new()))
}
