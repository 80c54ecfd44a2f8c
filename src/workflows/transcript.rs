//! A workflow's run as a Markdown file. It is made from the journal, so it is whole however often the run has paused.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::hosting::Hosting;
use super::{Format, Visit};
use crate::{Error, Result, Run, Runtime};

impl Runtime {
    /// Writes the transcript of a workflow's run so far into the run's folder, and gives its path. A script has none.
    pub async fn save_transcript(&self, run: &Run) -> Result<Option<PathBuf>> {
        let Some(hosting) = run.plans.first().and_then(Hosting::read) else { return Ok(None) };
        let Some(name) = &hosting.access.transcript else { return Ok(None) };
        let text = transcript(&hosting, run, &self.visits(&run.id).await?);
        let folder = hosting.access.run_folder(&run.id);
        let path = folder.join(name);
        let saved = async { tokio::fs::create_dir_all(folder).await.and(tokio::fs::write(&path, text).await) }.await;
        saved.map_err(|error| Error::Invalid(format!("cannot write {}: {error}", path.display())))?;
        Ok(Some(path))
    }
}

fn transcript(hosting: &Hosting, run: &Run, visits: &[Visit]) -> String {
    let (title, id, usage) = (json!(hosting.title), json!(run.id), run.usage);
    let mut blocks = vec![format!(
        "---\ntitle: {title}\ncreated: {:.0}\nrun: {id}\nstatus: {}\nusage:\n  inputTokens: {}\n  outputTokens: {}\n  \
         totalTokens: {}\n---",
        run.created_at,
        run.status,
        usage.input_tokens,
        usage.output_tokens,
        usage.total()
    )];
    // What the stages that hold others say at their ends, and after which visit.
    let mut closings = Vec::<(usize, &str)>::new();
    for (index, Visit { stage, end, inner, .. }) in visits.iter().enumerate() {
        if !stage.is_work() {
            blocks.extend(blocks.last().is_some_and(|last| !last.ends_with("---")).then(|| "---".into()));
        } else if hosting.format != Some(Format::Markdown) {
            blocks.push(format!("## {}", stage.name.replace(char::is_control, " ")));
        }
        blocks.extend(stage.text.clone().filter(|text| !text.trim().is_empty()));
        if let Some(end) = end {
            // The agents of a round overlap. Any other stage with visits inside has only their results.
            let result = end.result.as_ref().filter(|_| *inner == 0 || stage.kind == "agent");
            blocks.extend(result.map(block));
            blocks.extend(end.error.as_ref().map(|error| format!("**Failed:** {}", block(error))));
            closings.extend(end.text.as_deref().map(|text| (index + inner, text)));
        }
        while let Some((_, text)) = closings.pop_if(|(after, _)| *after <= index) {
            blocks.extend((!text.trim().is_empty()).then(|| text.into()));
        }
    }
    blocks.extend(run.error.as_ref().map(|error| format!("**{}:** {}", error.name, error.message)));
    blocks.iter().map(|block| block.trim_end()).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn block(value: &Value) -> String {
    value.as_str().map_or_else(|| format!("```json\n{value:#}\n```"), String::from)
}
