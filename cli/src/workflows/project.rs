//! A project and its workflows: `init`, `list`, and finding one by name.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use planscript::workflows::Format;
use planscript::workflows::project::{name, named};
use planscript::{Config, Error, Inputs};
use serde_json::json;

use super::args::{Init, Language};
use crate::Exit;
use crate::context::{Context, Database};
use crate::terminal::text::{brief, shell_word};
use crate::terminal::{Style, Text};

pub fn init(context: &Context, args: &Init) -> Result<Exit> {
    let (extension, workflow) = template(args.template);
    let name = format!("hello-world.{extension}");
    let scenarios = format!("workflow: {name}\n{}", include_str!("templates/scenarios.yaml"));
    let files = [
        (&*format!("flows/{name}"), workflow),
        ("flows/hello-world.test.yaml", &scenarios),
        (Config::FILE, include_str!("templates/planscript.toml")),
        (".env", "# OPENAI_API_KEY=\n# ANTHROPIC_API_KEY=\n# GOOGLE_API_KEY=\n"),
        (".gitignore", ".env\noutputs/\nplanscript.db*\n"),
    ];
    let (mut created, mut kept, mut text) = (Vec::new(), Vec::new(), Text::default());
    for (name, contents) in files {
        let is_new = create(&args.path.join(name), contents)?;
        if is_new { &mut created } else { &mut kept }.push(name);
        text.line(format!("{} {name}", if is_new { "created" } else { "kept   " }));
    }
    std::fs::create_dir_all(args.path.join("outputs")).context("cannot make outputs")?;
    text.line(match args.template {
        Language::Yaml => "\nStart Ollama, or add --model PROVIDER:MODEL, and run it:",
        _ => "\nPut your OPENAI_API_KEY in .env, or add --model PROVIDER:MODEL, and run it:",
    });
    if args.path != Path::new(".") {
        text.line(format!("  cd {}", shell_word(&args.path.to_string_lossy())));
    }
    text.line(format!("  planscript run flows/{name}"));
    context.screen.result(&json!({ "path": args.path.to_string_lossy(), "created": created, "kept": kept }), || text);
    Ok(Exit::Done)
}

pub async fn list(context: &mut Context) -> Result<Exit> {
    let (files, runtime) = (workflows()?, context.start(Database::Unused).await?);
    if files.is_empty() && !context.screen.is_json {
        context.screen.note("There is no workflow in flows/ or workflows/. `planscript init` makes one.");
        return Ok(Exit::Done);
    }
    let width = files.iter().map(|file| name(file).chars().count()).max().unwrap_or_default();
    let (mut entries, mut text) = (Vec::new(), Text::default());
    for file in files {
        let (name, path, format) = (name(&file), file.display().to_string(), Format::of(&file));
        let title = match runtime.compile(&file, &Inputs::default()) {
            Ok(workflow) => Some(workflow.title),
            Err(Error::Workflow { .. }) => None,
            Err(error) => return Err(error.into()),
        };
        text.line(Text::styled(Style::Bold, format!("{name:width$}  ")).and(match &title {
            Some(title) => brief(title, 80).into(),
            None => Text::styled(Style::Red, format!("has errors: see `{}`", context.command(&["check", &path]))),
        }));
        entries.push(json!({ "name": name, "file": path, "format": format, "title": title }));
    }
    context.screen.result(&json!({ "workflows": entries }), || text);
    Ok(Exit::Done)
}

/// The extension of a format, and a first workflow in it.
pub fn template(language: Language) -> (&'static str, &'static str) {
    match language {
        Language::Markdown => ("mdx", include_str!("templates/hello-world.mdx")),
        Language::Yaml => ("yaml", include_str!("templates/hello-world.yaml")),
        Language::Oaf => ("oaf", include_str!("templates/hello-world.oaf")),
    }
}

/// Makes a file and its folders, unless it exists. Gives whether it did.
pub fn create(path: &Path, text: &str) -> Result<bool> {
    let refusal = || format!("cannot write {}", path.display());
    path.parent().into_iter().try_for_each(std::fs::create_dir_all).with_context(refusal)?;
    match std::fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        written => written.map(|()| true).with_context(refusal),
    }
}

/// The workflow that a file's path or a name means, or `None` for what can only be a script.
pub fn find(given: &Path) -> Result<Option<PathBuf>> {
    if Format::of(given).is_some() {
        return Ok(Some(given.into()));
    }
    if given == "-" || given.is_file() {
        return Ok(None);
    }
    match named(&workflows()?, &given.to_string_lossy())? {
        None if given.extension().is_none() => {
            bail!("there is no file {0}, and no workflow named {0} in flows/ or workflows/", given.display())
        }
        found => Ok(found.cloned()),
    }
}

fn workflows() -> Result<Vec<PathBuf>> {
    Ok(planscript::workflows::project::list(Path::new("."))?)
}
