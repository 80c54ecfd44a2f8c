//! Chunks, ranking, templates and the cache.

use std::sync::Arc;

use planscript_models::ScriptedModel;
use planscript_tools::{ToolError, retrieval_tools};
use serde_json::{Value, json};

use crate::files::Folders;
use crate::{assert_has, call, find, value};

/// The model embeds the query, then each text that is not cached, and fails when it runs out of `vectors`.
async fn search(folders: &Folders, vectors: &[[f64; 2]], mut args: Value) -> Result<Value, ToolError> {
    let model = ScriptedModel::default();
    vectors.iter().for_each(|vector| model.push_embedding(vector.to_vec()));
    args.as_object_mut().unwrap().entry("folder").or_insert("docs".into());
    let tool = find(&retrieval_tools(Arc::new(folders.access.clone()), model), "retrieval.search");
    call(&tool, &json!([args]).to_string()).await.map(|output| value(Ok(output)))
}

fn texts(found: &Value) -> Vec<&str> {
    found["chunks"].as_array().unwrap().iter().map(|chunk| chunk["text"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn the_cache_follows_the_documents() {
    for format in ["json", "msgpack"] {
        let (folders, args) = (Folders::new(), json!({ "query": "q", "cacheFormat": format }));
        let ranked = async |vectors: &[_]| {
            let found = search(&folders, vectors, args.clone()).await.unwrap();
            assert_eq!(found["warnings"], json!([]));
            texts(&found).join(" ")
        };
        folders.write("work/docs/a.md", "apples");
        folders.write("work/docs/b.md", "bikes");
        assert_eq!(ranked(&[[0.0, 1.0], [9.0, 1.0], [0.1, 0.5]]).await, "bikes apples");
        assert_eq!(ranked(&[[1.0, 0.0]]).await, "apples bikes");
        folders.write("work/docs/a.md", "acorns");
        assert_eq!(ranked(&[[1.0, 0.0], [-1.0, 0.0]]).await, "bikes acorns");
        std::fs::remove_file(folders.path("work/docs/a.md")).unwrap();
        assert_eq!(ranked(&[[1.0, 0.0]]).await, "bikes");
        let cache = std::fs::read(folders.path(&format!("work/docs/embeddings.{format}"))).unwrap();
        let cache = String::from_utf8_lossy(&cache);
        assert!(cache.contains("bikes") && !cache.contains("acorns") && !cache.contains("apples"));
    }
}

#[tokio::test]
async fn without_embeddings_it_ranks_whole_lines_by_their_words() {
    let folders = Folders::new();
    folders.write("work/docs/sub/faq.TXT", "\u{feff}the shop\r\nopens\r\nthe Refund {{index}}\r\n\r\nthe end");
    folders.write("work/docs/node_modules/x.md", "refund refund");
    folders.write("work/docs/x.bin", "refund refund");
    let mut args = json!({ "query": "the refund?", "chunkSize": 14, "topK": 9 });
    let found = search(&folders, &[], args.clone()).await.unwrap();
    assert_eq!(texts(&found), ["the Refund {{index}}", "the end", "the shop\nopens"]);
    assert_has(&found["warnings"], "ranked by their words");
    assert!(found["prompt"].as_str().unwrap().starts_with("the refund?\n\n"));

    args["topK"] = 1.into();
    args["chunkTemplate"] = "{{{number}}} {{chunk.source}} {{chunk.id}} {{chunk.text}} {{x}}".into();
    args["contextTemplate"] = "{{chunks}} / {{prompt}}".into();
    let prompt = &search(&folders, &[], args).await.unwrap()["prompt"];
    assert_eq!(prompt, "{1} sub/faq.TXT faq.TXT_chunk_1 the Refund {{index}} {{x}} / the refund?");
}

#[tokio::test]
async fn it_stays_in_its_folder_and_overwrites_no_document() {
    let folders = Folders::new();
    folders.write("work/docs/a.md", "apples");
    folders.write("work/docs/data.json", r#"{"chunks":[{"text":"mine"}]}"#);
    #[cfg(unix)]
    std::os::unix::fs::symlink(folders.path("outside/private.txt"), folders.path("work/docs/b.txt")).unwrap();
    let found = search(&folders, &[[1.0, 0.0]; 2], json!({ "query": "q", "cacheFile": "data.json" })).await.unwrap();
    assert_eq!(texts(&found), ["apples"]);
    assert_has(&found["warnings"], "holds something else");
    assert_has(std::fs::read_to_string(folders.path("work/docs/data.json")).unwrap(), "mine");
    assert!(search(&folders, &[], json!({ "query": "q", "cacheFile": "../x.json" })).await.is_err());
    assert!(search(&folders, &[], json!({ "query": "q", "folder": "../outside" })).await.is_err());
}
