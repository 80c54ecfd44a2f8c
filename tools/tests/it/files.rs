//! Attachments, the run's folder, and the bounds on both.

use std::path::PathBuf;
use std::sync::Arc;

use planscript_tools::{Access, CallContext, ToolError, file_tools};
use serde_json::{Value, json};

use crate::{assert_has, call_in, find, serve, value};

/// A working directory `work`, beside a folder `outside` that the run was not given.
pub struct Folders {
    root: tempfile::TempDir,
    pub access: Access,
}

impl Folders {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let (working_folder, folder_prefix) = (root.path().join("work"), root.path().join("work/outputs/a"));
        let access =
            Access { working_folder, folder_prefix, transcript: Some("output.md".into()), ..Access::default() };
        let folders = Self { root, access };
        folders.write("work/notes.txt", "\u{feff}one\r\ntwo");
        folders.write("outside/private.txt", "private");
        folders
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub async fn call(&self, tool: &str, args: Value) -> Result<Value, ToolError> {
        self.call_in(CallContext::new("run"), tool, args).await
    }

    async fn call_in(&self, context: CallContext, tool: &str, args: Value) -> Result<Value, ToolError> {
        let tool = find(&file_tools(Arc::new(self.access.clone())), &format!("files.{tool}"));
        call_in(context, &tool, &json!([args]).to_string()).await.map(|output| value(Ok(output)))
    }
}

#[tokio::test]
async fn reads_text_and_images() {
    let folders = Folders::new();
    let read = async |args| folders.call("read", args).await;
    folders.write("work/flows/Bild ä.JPG", b"\x89PNG\r\n");
    folders.write("work/main.rs", "fn main() {}");
    folders.write("work/latin.txt", b"caf\xe9");
    assert_eq!(read(json!({ "path": "notes.txt" })).await.unwrap(), json!({ "name": "notes.txt", "text": "one\ntwo" }));
    let image = read(json!({ "path": "Bild ä.JPG", "beside": "flows" })).await.unwrap();
    assert_eq!(image["image"], "data:image/png;base64,iVBORw0K");
    assert_has(read(json!({ "path": "main.rs" })).await.unwrap_err(), "must end in");
    assert_eq!(read(json!({ "path": "main.rs", "as": "text" })).await.unwrap()["text"], "fn main() {}");
    assert_has(read(json!({ "path": "notes.txt", "as": "image" })).await.unwrap_err(), "not a JPEG");
    assert_has(read(json!({ "path": "latin.txt" })).await.unwrap_err(), "not UTF-8");
}

#[tokio::test]
async fn reads_outside_only_what_a_person_named() {
    let mut folders = Folders::new();
    folders.write("work/.env", "KEY=1");
    let mut paths = vec!["../outside/private.txt".into(), ".env".into(), folders.path("outside/private.txt")];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(folders.path("outside"), folders.path("work/link")).unwrap();
        paths.push("link/private.txt".into());
    }
    for path in paths {
        let args = json!({ "path": path, "as": "text" });
        assert_has(folders.call("read", args.clone()).await.unwrap_err(), "folders that this run may read");
        let answered = CallContext::new("run").with_answers(Arc::new(vec![format!(" {} ", path.display())]));
        assert!(folders.call_in(answered, "read", args).await.is_ok());
    }
    folders.access.named = vec!["private.txt".into()];
    assert!(folders.call("read", json!({ "path": "private.txt", "beside": "../outside" })).await.is_err());
    folders.access.named = vec!["../outside".into()];
    folders.write("other.txt", "");
    assert!(folders.call("read", json!({ "path": "../outside/private.txt" })).await.is_ok());
    assert!(folders.call("read", json!({ "path": "../outside/../other.txt" })).await.is_err());
}

#[tokio::test]
async fn fetches_only_a_url_that_a_person_named() {
    let mut folders = Folders::new();
    let url = serve(axum::Router::new().route("/a.md", axum::routing::get(async || "# A"))).await + "/a.md";
    assert_has(folders.call("read", json!({ "path": url })).await.unwrap_err(), "only a URL from");
    folders.access.named.push(url.clone());
    assert_eq!(folders.call("read", json!({ "path": url })).await.unwrap(), json!({ "name": "a.md", "text": "# A" }));
}

#[tokio::test]
async fn writes_only_in_the_runs_folder() {
    let folders = Folders::new();
    let write = async |path: &str| folders.call("write", json!({ "path": path, "text": "new" })).await;
    let own = folders.path("work/outputs/a-run");
    write("deep/./a.txt").await.unwrap();
    write(own.join("b.txt").to_str().unwrap()).await.unwrap();
    assert_eq!(folders.call("folder", json!({})).await.unwrap(), json!(own));
    assert_eq!(folders.call("list", json!({})).await.unwrap(), json!(["b.txt", "deep/a.txt"]));
    assert_eq!(folders.call("list", json!({ "path": "deep" })).await.unwrap(), json!(["deep/a.txt"]));

    let private = folders.path("outside/private.txt");
    let mut paths = vec!["../b.txt", "deep/../../b.txt", "", "output.md", private.to_str().unwrap()];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(folders.path("outside"), own.join("folder")).unwrap();
        std::os::unix::fs::symlink(&private, own.join("file")).unwrap();
        paths.extend(["folder/private.txt", "file"]);
        assert!(folders.call("list", json!({ "path": "folder" })).await.is_err());
    }
    for path in paths {
        assert!(write(path).await.is_err(), "{path}");
    }
    assert_eq!(std::fs::read_to_string(private).unwrap(), "private");
    assert_eq!(folders.access.run_folder("../../x").parent(), own.parent());
}
