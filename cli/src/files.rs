//! Reads the files that a command is given.

use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context as _, Result, anyhow, bail};
use planscript::{Inputs, Schema};

const SCRIPT_ENDINGS: [&str; 6] = ["js", "mjs", "cjs", "ts", "mts", "cts"];

/// The text of a file, or of standard input for `-`, without a byte-order mark.
pub fn text(path: &Path) -> Result<String> {
    let read = if path == "-" { io::read_to_string(io::stdin()) } else { std::fs::read_to_string(path) };
    let mut text = read.map_err(|error| match error.kind() {
        ErrorKind::InvalidData => anyhow!("{} is not UTF-8 text; save it as UTF-8", path.display()),
        ErrorKind::NotFound => anyhow!("there is no file {}", path.display()),
        _ => anyhow!("cannot read {}: {error}", path.display()),
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// A script's name and code.
pub fn script(path: &Path) -> Result<(String, String)> {
    if path.extension().is_some_and(|ending| !SCRIPT_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known))) {
        bail!(
            "{} is not a script or a workflow: its name must end in .js, .ts, .mdx, .md, .yaml, .yml, .oaf, .casc, .csc or .njk",
            path.display()
        );
    }
    Ok((if path == "-" { "stdin".into() } else { path.display().to_string() }, text(path)?))
}

/// The inputs in a file, if one is given.
pub fn inputs(path: Option<&Path>) -> Result<Option<Inputs>> {
    let Some(path) = path else { return Ok(None) };
    if path.to_string_lossy().trim_start().starts_with('{') && !path.exists() {
        bail!("--input takes the name of a file; to pass JSON itself, pipe it to `--input -`");
    }
    Inputs::from_json(&text(path)?).map(Some).with_context(|| path.display().to_string())
}

/// The JSON Schema in a file.
pub fn schema(path: &Path) -> Result<Schema> {
    let refusal = || format!("{} is not a JSON Schema", path.display());
    let schema = Schema::new(serde_json::from_str(&text(path)?).with_context(refusal)?);
    schema.check().map_err(|problem| anyhow!("{}: {problem}", refusal()))?;
    Ok(schema)
}

/// Sets the variables of this folder's `.env` that are not set already.
pub fn load_dotenv() -> Result<()> {
    let path = Path::new(".env");
    if !path.is_file() {
        return Ok(());
    }
    let text = text(path)?.replace("\r\n", "\n").replace('\r', "\n");
    if text.contains('\0') {
        bail!(".env holds a NUL character, which no variable can; save it as UTF-8");
    }
    dotenvy::from_read(text.as_bytes()).map_err(|error| {
        // The parser quotes the line, which may hold a key.
        let at = if let dotenvy::Error::LineParse(rest, _) = &error { text.find(rest.trim()) } else { None };
        let line = at.map_or("a line".into(), |at| format!("line {}", text[..at].matches('\n').count() + 1));
        anyhow!(".env: {line} is not NAME=value; a value with spaces, quotes or backslashes goes in single quotes")
    })
}
