//! What is stored with a run so that any process can give it its files and servers again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Format, Launch, Workflow};
use crate::engine::Plan;
use crate::tools::{Access, file_tools, marker_tools, retrieval_tools};
use crate::{Error, Models, Result, Runtime, ToolSet};

/// No path or URL is longer.
const MAX_PATH_BYTES: usize = 4096;
const NAME_CHARS: usize = 40;

/// It holds no secret: a server's settings stay in the workflow's file.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Hosting {
    /// Absolute.
    pub file: PathBuf,
    pub title: String,
    /// `None` for a script.
    pub format: Option<Format>,
    pub access: Arc<Access>,
    /// The namespaces of the servers that the file declares.
    pub servers: Vec<String>,
    /// When each file that was compiled had last been changed, by its name in the source map.
    pub modified: BTreeMap<String, SystemTime>,
}

impl Hosting {
    pub fn of_script(file: &str, launch: &Launch) -> Result<Self> {
        let access = access(&[file.into()], launch)?;
        Ok(Self { file: access.working_folder.join(file), access: access.into(), ..Self::default() })
    }

    pub fn of_workflow(workflow: &Workflow, launch: &Launch) -> Result<Self> {
        let files = workflow.source_map.files();
        let mut access = access(files, launch)?;
        access.named.extend(workflow.paths.iter().cloned());
        access.transcript =
            Some(if workflow.format == Format::Markdown { "output.md" } else { "transcript.md" }.into());
        let dated = |file: &String| Some((file.clone(), modified(&access.working_folder.join(file))?));
        Ok(Self {
            modified: files.iter().filter_map(dated).collect(),
            file: access.working_folder.join(files.first().map_or("", String::as_str)),
            title: workflow.title.clone(),
            format: Some(workflow.format),
            access: access.into(),
            servers: workflow.servers.iter().map(|server| server.namespace.clone()).collect(),
        })
    }

    pub fn read(plan: &Plan) -> Option<Self> {
        Self::deserialize(plan.host.as_deref()?).ok()
    }

    pub fn write(&self) -> Result<Arc<Value>> {
        let json = serde_json::to_value(self);
        json.map(Arc::new).map_err(|error| Error::Invalid(format!("the run's folders cannot be stored: {error}")))
    }

    /// The shared abilities. A workflow relies on them, but a script means its host's tool if one has the same name.
    pub fn abilities(&self, models: &Models, host: &ToolSet) -> ToolSet {
        let all = abilities(self.access.clone(), models).into_iter();
        all.filter(|tool| self.format.is_some() || host.get(&tool.spec().path).is_none()).collect()
    }
}

pub(crate) fn abilities(access: Arc<Access>, models: &Models) -> ToolSet {
    marker_tools().merge(file_tools(access.clone())).merge(retrieval_tools(access, models.clone()))
}

/// What the run that began with this plan may read and write, if it works with files.
pub fn access_of(first: &Plan) -> Option<Arc<Access>> {
    Some(Hosting::read(first)?.access)
}

/// The text of one of the files that a plan was compiled from, unless it has changed or gone since.
///
/// It is read again, because a workflow's text may hold secrets and so is not stored.
pub fn source_of(plan: &Plan, file: &str) -> Option<String> {
    let hosting = Hosting::read(plan)?;
    let path = hosting.access.working_folder.join(file);
    (*hosting.modified.get(file)? == modified(&path)?).then(|| std::fs::read_to_string(path).ok())?
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok().filter(|time| *time >= SystemTime::UNIX_EPOCH)
}

impl Runtime {
    /// Has the engine give each stored run the tools that are its own.
    pub(crate) fn supply_run_tools(self) -> Self {
        let (models, pool) = (self.models.clone(), self.declared.clone());
        self.with_engine(|engine| {
            engine.with_run_tools(move |plan, catalog, host| {
                let Some(hosting) = Hosting::read(plan) else { return ToolSet::new() };
                hosting.abilities(&models, host).merge(pool.tools_to_be(&hosting, catalog))
            })
        })
    }
}

/// The first of `files` names the run's folder, which is `outputs/YYMMDD/SSSSS-NAME-RUN` by the second of the day.
fn access(files: &[String], launch: &Launch) -> Result<Access> {
    let working_folder = launch.fence.as_ref().map_or_else(std::env::current_dir, |fence| Ok(fence.folder().into()));
    let working_folder = working_folder.map_err(|error| Error::Invalid(format!("no working directory: {error}")))?;
    let mut folders: Vec<_> =
        files.iter().filter_map(|file| Some(working_folder.join(file).parent()?.into())).collect();
    folders.sort();
    folders.dedup();

    let values = launch.inputs.values()?;
    let texts = values.values().flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let is_place = |text: &&str| {
        let exists = || folders.iter().chain([&working_folder]).any(|base: &PathBuf| base.join(text.trim()).exists());
        !text.is_empty() && text.len() <= MAX_PATH_BYTES && (text.contains("://") || exists())
    };
    let named =
        texts.filter(|_| launch.fence.is_none()).filter_map(Value::as_str).filter(is_place).map(String::from).collect();

    let now = jiff::Timestamp::now();
    let stem = files.first().and_then(|file| Path::new(file).file_stem()).unwrap_or_default().to_string_lossy();
    let name =
        format!("{:05}-{}", now.as_second().rem_euclid(86_400), stem.chars().take(NAME_CHARS).collect::<String>());
    let folder_prefix = working_folder.join(&launch.outputs).join(now.strftime("%y%m%d").to_string()).join(name);
    Ok(Access { working_folder, folders, named, folder_prefix, transcript: None, fence: launch.fence.clone() })
}
