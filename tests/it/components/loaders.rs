//! Finding sources by name.

use std::time::Duration;

use planscript::components::{Blueprint, Loader, Prompt};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use super::{mentions, result};

async fn render(loaders: impl IntoIterator<Item = Loader>, name: &str) -> Result<String, String> {
    let blueprint =
        loaders.into_iter().fold(Blueprint::new(), Blueprint::loader).prompt(Prompt::LoadTemplate(name.into()));
    result(blueprint, json!({})).await.map(|text| text.as_str().unwrap().into()).map_err(|error| error.to_string())
}

fn one(text: &str) -> Loader {
    Loader::memory([("a", text)])
}

fn broken() -> Loader {
    Loader::custom(async |_| Err("it is down"))
}

#[tokio::test]
async fn a_chain_passes_on_only_what_is_not_there() {
    let layout = Loader::memory([("base", "<{% block b %}{% endblock %}>"), ("in/part", "part")]);
    let page = Loader::memory([("in/a", "{% extends 'base' %}{% block b %}{% include './part' %}{% endblock %}")]);
    assert_eq!(render([layout, page], "in/a").await.unwrap(), "<part>");
    assert_eq!(render([one("1"), one("2"), broken()], "a").await.unwrap(), "1");
    mentions(render([broken(), one("1")], "a").await.unwrap_err(), "it is down");
    mentions(render([one("{% include 'b' ignore missing %}"), broken()], "a").await.unwrap_err(), "it is down");
    mentions(render([one("1")], "b").await.unwrap_err(), "none of the loaders [memory]");
}

#[tokio::test]
async fn a_race_takes_the_first_text_and_groups_merge() {
    let never = Loader::custom(|_| std::future::pending::<std::io::Result<_>>());
    assert_eq!(render([Loader::race("", [never.clone(), broken(), one("1")])], "a").await.unwrap(), "1");
    mentions(render([Loader::race("", [broken(), one("1")]), one("2")], "b").await.unwrap_err(), "it is down");

    let (shared, quick) = (Loader::memory([("b", "")]), one("parent"));
    let parent = Blueprint::new().loader(Loader::race("cdn", [quick.clone(), never.clone()])).loader(shared.clone());
    let child = Blueprint::new().loader(shared.clone()).loader(Loader::race("cdn", [never.clone()])).inherit(&parent);
    assert_eq!(child.loaders, [shared, Loader::race("cdn", [never, quick])]);
    assert_eq!(render(child.loaders, "a").await.unwrap(), "parent");
}

#[tokio::test]
async fn a_folder_is_never_left() {
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("prompts");
    std::fs::create_dir(&folder).unwrap();
    for (name, text) in [("a", "\u{feff}1\r\n2"), ("../secret", "s"), (".env", "s"), ("b", "{% include '../secret' %}")]
    {
        std::fs::write(folder.join(name), text).unwrap();
    }
    let text = Blueprint::new().loader(Loader::folder(&folder)).prompt(Prompt::LoadText("a".into()));
    assert_eq!(result(text, json!({})).await.unwrap(), "1\n2");
    for name in ["../secret", outer.path().join("secret").to_str().unwrap(), ".env", "b"] {
        mentions(render([Loader::folder(&folder)], name).await.unwrap_err(), "must be relative");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../secret", folder.join("link")).unwrap();
        mentions(render([Loader::folder(&folder)], "link").await.unwrap_err(), "leads out");
    }
    assert_eq!(render([Loader::folder(&folder), Loader::memory([("c", "next")])], "c").await.unwrap(), "next");
    mentions(render([Loader::folder(folder.join("gone")), one("1")], "a").await.unwrap_err(), "gone");
}

#[tokio::test]
async fn the_web_passes_on_404_and_nothing_else() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}/prompts/?key=hush", listener.local_addr().unwrap());
    tokio::spawn(async move {
        let mut silent = Vec::new();
        while let Ok((socket, _)) = listener.accept().await {
            let (mut socket, mut head) = (BufReader::new(socket), String::new());
            while socket.read_line(&mut head).await.unwrap() > 2 {}
            let (status, body) = match head.split([' ', '?']).nth(1).unwrap() {
                "/prompts/in/a%20%3Fb" => (200, "found".into()),
                "/prompts/huge" => (200, "x".repeat(5 << 20)),
                "/prompts/down" => (503, String::new()),
                "/prompts/slow" => {
                    silent.push(socket);
                    continue;
                }
                _ => (404, String::new()),
            };
            _ = socket.write_all(format!("HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n{body}").as_bytes()).await;
        }
    });
    let chain = || [Loader::web(&address), one("fallback")];
    assert_eq!(render(chain(), "in/a ?b").await.unwrap(), "found");
    assert_eq!(render(chain(), "a").await.unwrap(), "fallback");
    for (name, problem) in [("down", "HTTP 503"), ("huge", "larger than 4 MiB"), ("../a", "must be relative")] {
        let error = render(chain(), name).await.unwrap_err();
        assert!(error.contains(problem) && !error.contains("hush"), "{error}");
    }
    mentions(render([Loader::web_within(&address, Duration::from_millis(50))], "slow").await.unwrap_err(), "timed out");
}
