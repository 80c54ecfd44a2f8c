//! Attachments, and the folder of each run: the namespace `files`.

pub(crate) mod access;
pub(crate) mod attachment;
#[cfg(feature = "documents")]
mod document;

use std::path::Path;
use std::sync::Arc;

pub use access::{Access, Fence};
use attachment::{Attachment, Kind};
use planscript_models::net;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{CallContext, ToolError, ToolSet, tool_fn};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Read {
    /// A path, or an http(s) URL.
    path: String,
    /// Where a relative path is tried after the working directory.
    beside: Option<String>,
    /// Leave it out to go by the file's name.
    r#as: Option<Kind>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Write {
    /// Relative to the run's folder.
    path: String,
    text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    /// A folder inside the run's folder.
    path: Option<String>,
}

/// `files.read`, `files.folder`, `files.write`, `files.list` and `user.file`, which keep to what `access` allows.
pub fn file_tools(access: Arc<Access>) -> ToolSet {
    let [for_read, for_folder, for_write, for_list] = [(); 4].map(|()| access.clone());
    let read = move |context: CallContext, args: Read| read(for_read.clone(), context, args);
    let folder = move |context: CallContext| blocking(&for_folder, move |access| folder(access, &context));
    let write = move |context: CallContext, args: Write| blocking(&for_write, move |it| write(it, &context, args));
    let list = move |context: CallContext, args: List| blocking(&for_list, move |it| list(it, &context, args));
    let files = [
        tool_fn("read", "Reads a text, PDF or Word file as text, or an image.", read).read_only(),
        tool_fn("folder", "Gives the absolute path of the run's folder.", folder).read_only(),
        tool_fn("write", "Writes a text file in the run's folder.", write).idempotent(),
        tool_fn("list", "Lists the files in the run's folder, relative to it.", list).read_only(),
    ];
    ToolSet::new().namespace("files", files.into_iter().collect()).merge(crate::waits::file_question())
}

/// Does work with files on a thread that may block.
pub(crate) fn blocking<T, F>(access: &Arc<Access>, work: F) -> impl Future<Output = Result<T, ToolError>> + use<T, F>
where
    T: Send + 'static,
    F: FnOnce(&Access) -> Result<T, String> + Send + 'static,
{
    let access = access.clone();
    async move { Ok(tokio::task::spawn_blocking(move || work(&access)).await??) }
}

async fn read(access: Arc<Access>, context: CallContext, args: Read) -> Result<Attachment, ToolError> {
    let url = net::parse_url(&args.path).ok();
    let name = Path::new(url.as_ref().map_or(args.path.trim(), |url| url.path())).file_name().unwrap_or_default();
    let name = name.to_string_lossy().into_owned();
    let path = args.path.clone();
    let refuse = move |problem: String| format!("cannot read {path}: {problem}");
    let kind = Kind::of(&name, args.r#as).map_err(&refuse)?;
    let downloaded = match url {
        Some(url) if access.is_named(&args.path, &context) => Some(attachment::download(url).await.map_err(&refuse)?),
        Some(_) if access.fence.is_some() => {
            return Err(refuse("only a URL that the workflow itself names is fetched".into()).into());
        }
        Some(_) => return Err(refuse("only a URL from the workflow, its inputs or an answer is fetched".into()).into()),
        None => None,
    };
    blocking(&access, move |access| {
        let bytes = match downloaded {
            Some(bytes) => bytes,
            None => {
                attachment::read(&access.readable(&args.path, args.beside.as_deref(), &context)?).map_err(&refuse)?
            }
        };
        Attachment::new(name, kind, bytes).map_err(refuse)
    })
    .await
}

fn folder(access: &Access, context: &CallContext) -> Result<String, String> {
    let folder = access.run_folder(context.run_id());
    std::fs::create_dir_all(&folder).map_err(|error| format!("cannot make {}: {error}", folder.display()))?;
    Ok(folder.to_string_lossy().into())
}

fn write(access: &Access, context: &CallContext, Write { path, text }: Write) -> Result<(), String> {
    // The journal will say that it is written, so it must outlast a loss of power too.
    let written = std::fs::File::create(access.writable(&path, context)?)
        .and_then(|mut file| std::io::Write::write_all(&mut file, text.as_bytes()).and_then(|()| file.sync_data()));
    written.map_err(|error| format!("cannot write {path}: {error}"))
}

fn list(access: &Access, context: &CallContext, List { path }: List) -> Result<Vec<String>, String> {
    let path = path.unwrap_or_default();
    let inner = access.within_run(&path, context)?;
    let files = access::walk(&Path::new(&folder(access, context)?).join(&inner), |_| true);
    let files = files.map_err(|error| format!("cannot list {path:?}: {error}"))?;
    let files = files.into_iter().map(|file| access::portable(&inner.join(file)));
    Ok(files.filter(|file| Some(file) != access.transcript.as_ref()).collect())
}
