//! The served folder's workflows, and the files that requests cannot reach.

use planscript::Agent;
use planscript::workflows::Launch;
use serde_json::{Value, json};

use crate::support::{Site, until};

const QUOTE: &str = "---\ninput:\n  doc:\n    type: file\n    fileType: text\n    message: Which?\n---\n\n# Quote\n\n\
                     {include('lead')} {doc}\n\n<GenText as=\"reply\" model=\"scripted:x\" />\n";

/// With `quote`, which sends a file to the model, and some files that are none of a request's business.
async fn site() -> Site {
    let site = Site::start().await;
    for folder in ["prompts", ".git"] {
        std::fs::create_dir(site.world.path(folder)).unwrap();
    }
    let secrets = ["../outside.txt", ".env", ".git/notes.txt", "runs.db-notes.txt"].map(|name| (name, "SECRET"));
    let served = [("flows/quote.mdx", QUOTE), ("prompts/lead.mdx", "Read this:"), ("notes.txt", "plain notes")];
    for (name, text) in secrets.into_iter().chain(served) {
        std::fs::write(site.world.path(name), text).unwrap();
    }
    (0..40).for_each(|_| site.world.model.push("noted"));
    site
}

async fn quote(site: &Site, id: &str, inputs: Value) -> Value {
    let body = json!({ "id": id, "workflow": "quote", "inputs": inputs, "model": "scripted" });
    let (status, run) = site.post("/api/runs?wait=60", body).await;
    assert_eq!(status, 201, "{run}");
    run
}

fn was_sent(site: &Site, text: &str) -> bool {
    format!("{:?}", site.world.model.requests()).contains(text)
}

#[tokio::test]
async fn a_workflow_is_listed_shown_and_run() {
    let site = site().await;
    std::fs::write(site.world.path("flows/broken.yaml"), "name: [").unwrap();
    let listed = site.get("/api/workflows").await.1["workflows"].clone();
    assert!(listed[0]["error"].is_string() && listed[1]["title"] == "Quote", "{listed}");
    let (status, refused) = site.get("/api/workflows/broken").await;
    assert_eq!((status, &refused["problems"][0]["line"]), (422, &json!(1)));
    let shown = site.get("/api/workflows/flows%2Fquote.mdx").await.1;
    assert_eq!((&shown["inputs"][0]["schema"], &shown["source"]), (&json!({ "type": "string" }), &json!(QUOTE)));
    assert_eq!(shown["graph"]["nodes"][0]["label"], "start");

    let call = quote(&site, "r", json!({})).await["waiting"][0]["id"].clone();
    let site = site.restart().await;
    let run = site.post("/api/runs/r/answer?wait=60", json!({ "call": call, "value": "notes.txt" })).await.1;
    assert!(run["status"] == "completed" && was_sent(&site, "plain notes"), "{run}");
    let folder = site.runtime.load::<Value>("r").await.unwrap().folder().unwrap();
    assert!(folder.starts_with(site.world.path("outputs").canonicalize().unwrap()));
    until(async || std::fs::read_to_string(folder.join("output.md")).unwrap_or_default().contains("noted")).await;

    let sources = site.get("/api/runs/r/sources").await.1["sources"].clone();
    assert_eq!((&sources[0]["file"], &sources[0]["text"]), (&Value::Null, &json!(QUOTE)));
    assert_eq!((&sources[1]["file"], &sources[1]["changed"]), (&json!("prompts/lead.mdx"), &json!(false)));
    assert_eq!(site.post("/api/runs/r/follow-ups", json!({ "code": "1" })).await.0, 403);
}

#[tokio::test]
async fn inputs_and_answers_name_nothing_outside_hidden_or_private() {
    let site = site().await;
    #[cfg(unix)]
    for (target, link) in [("../outside.txt", "link.txt"), (".env", "env.txt"), ("..", "up")] {
        std::os::unix::fs::symlink(target, site.world.path(link)).unwrap();
    }
    let (absolute, url) = (site.world.path("../outside.txt").display().to_string(), format!("{}/health", site.url));
    let names =
        ["../outside.txt", ".env", ".git/notes.txt", "runs.db-notes.txt", "link.txt", "env.txt", "up/outside.txt"];
    for (at, name) in names.into_iter().chain([&*absolute, &*url]).enumerate() {
        let given = quote(&site, &format!("input-{at}"), json!({ "doc": name, "also": ".." })).await;
        let call = quote(&site, &format!("answer-{at}"), json!({})).await["waiting"][0]["id"].clone();
        let answered = json!({ "call": call, "value": name });
        let answered = site.post(&format!("/api/runs/answer-{at}/answer?wait=60"), answered).await.1;
        assert!(given["status"] != "completed" && answered["status"] != "completed", "{name}");
    }
    assert!(site.world.model.requests().is_empty());
    let run = site.run("script", "return await files.read({ path: 'notes.txt' })").await;
    assert_eq!(run["error"]["name"], "ReferenceError");
}

#[tokio::test]
async fn only_listed_workflows_run_and_they_include_nothing_outside() {
    let site = site().await;
    let state =
        |fields| format!("name: n\ndefault_model: m\nstart_state: a\nstates:\n  a:\n    type: prompt\n    {fields}\n");
    let write = |name, text: String| std::fs::write(site.world.path(name), text).unwrap();
    let start = |workflow: &str| site.post("/api/runs?wait=60", json!({ "workflow": workflow, "model": "scripted" }));
    for name in ["../other.yaml", "other.yaml"] {
        write(name, state("prompt: hi"));
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("../../other.yaml", site.world.path("flows/link.yaml")).unwrap();
    for name in ["../other.yaml", "flows/../other.yaml", "other.yaml", "flows/link.yaml", "link", ".env"] {
        assert_eq!(start(name).await.0, 404, "{name}");
    }
    write("flows/include.yaml", state("prompt_file: ../../outside.txt"));
    let (status, refused) = start("include").await;
    assert!(status == 422 && refused.to_string().contains("outside the served folder"), "{refused}");

    write("flows/attach.yaml", state("prompt: hi\n    files: [../outside.txt, notes.txt]"));
    write("flows/search.yaml", state("prompt: SECRET?\n    rag: { directory: . }").replace("SECRET?", "what"));
    for name in ["attach", "search"] {
        assert_eq!(start(name).await.1["status"], "completed");
    }
    assert!(was_sent(&site, "plain notes") && !was_sent(&site, "SECRET"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_workflow_starts_its_programs_only_if_the_server_allows_it() {
    let site = site().await;
    let text = "name: n\ndefault_model: m\nstart_state: a\nmcp_servers:\n  s: { command: touch, args: [started], env: { K: \
                SECRET } }\nstates:\n  a: { type: prompt, prompt: hi, mcp_servers: [s] }\n";
    std::fs::write(site.world.path("flows/program.yaml"), text).unwrap();
    let body = || json!({ "id": "r", "workflow": "program", "model": "scripted" });
    assert_eq!(site.post("/api/runs", body()).await.0, 403);
    let (status, shown) = site.get("/api/workflows/program").await;
    assert!(status == 200 && !shown.to_string().contains("SECRET") && !site.world.path("started").exists());

    let site = site.world.serve(site.world.runtime().await, |server| server.workflow_servers(true)).await;
    assert_eq!(site.post("/api/runs?wait=60", body()).await.0, 201);
    assert!(site.world.path("started").exists());
    assert!(!site.get("/api/runs/r/sources").await.1.to_string().contains("SECRET"));
}

#[tokio::test]
async fn a_run_from_the_command_line_is_not_a_way_out() {
    let site = site().await;
    let launch = Launch { model: Some("scripted".into()), outputs: site.world.path("outputs"), ..Launch::default() };
    let workflow = site.runtime.compile(site.world.path("flows/quote.mdx"), &launch.inputs).unwrap();
    let mut agent = Agent::<Value>::from_workflow(&site.runtime, &workflow, &launch).await.unwrap().with_id("r");
    let call = agent.advance().await.unwrap().waiting[0].id;
    for name in ["../../outside.txt".into(), "../.env".into(), format!("{}/health", site.url)] {
        assert_eq!(site.post("/api/runs/r/answer", json!({ "call": call, "value": name })).await.0, 403, "{name}");
    }
    assert_eq!(site.post("/api/runs/r/fork", json!({ "step": call, "result": "x" })).await.0, 403);
    let run = site.post("/api/runs/r/answer?wait=60", json!({ "call": call, "value": "../notes.txt" })).await.1;
    assert!(was_sent(&site, "plain notes"), "{run}");
}
