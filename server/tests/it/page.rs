//! How the page is served. What it does is tested in Chromium, by `tests/browser`.

use std::path::{Path, PathBuf};

use reqwest::Method;

use crate::support::Site;

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

#[tokio::test]
async fn each_file_of_the_page_is_served_without_a_token_and_under_its_policy() {
    let (site, root) = (Site::start().await, Path::new(env!("CARGO_MANIFEST_DIR")));
    for file in files_in(&root.join("page")) {
        let path = file.strip_prefix(root).unwrap().to_str().unwrap();
        let (path, kind) = match file.extension().unwrap().to_str().unwrap() {
            "html" => ("", "text/html"),
            "js" => (path, "text/javascript"),
            "css" => (path, "text/css"),
            "svg" => (path, "image/svg+xml"),
            _ => continue,
        };
        let response = site.request(Method::GET, &format!("/{path}")).send().await.unwrap();
        assert_eq!(response.status(), 200, "{path} is missing from src/page.rs");
        let header = |name| response.headers()[name].to_str().unwrap();
        assert!(header("content-type").starts_with(kind), "{path}");
        assert_eq!([header("x-content-type-options"), header("cache-control")], ["nosniff", "no-store"]);
        let policy = header("content-security-policy");
        assert!(policy.contains("default-src 'none'") && policy.contains("frame-ancestors 'none'"), "{policy}");
        assert!(!policy.contains("unsafe"), "{policy}");
        assert_eq!(response.text().await.unwrap(), std::fs::read_to_string(&file).unwrap());
    }
}
