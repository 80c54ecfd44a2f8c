//! Finding a model by its name.

use crate::*;

#[test]
fn a_wrong_name_or_setting_says_what_to_do_and_shows_no_key() {
    let providers = json!({
        "nowhere": {},
        "typo": { "base_url": "localhost:8080" },
        "pasted": { "base_url": "http://localhost", "api_key_env": KEY },
        "keyed": { "base_url": "http://localhost", "api_key_env": "MY_KEY" },
        "broken": { "base_url": "http://localhost", "headers": { "x-key": format!("{KEY}\nmore") } },
    });
    let models = models(json!({ "providers": providers }), &[("OPENAI_API_KEY", " "), ("OPENAI_ADMIN_KEY", KEY)]);
    for (name, words) in [
        ("gpt-4o", "write PROVIDER:MODEL"),
        ("opnai:x", "use one of openai, anthropic, gemini, ollama, broken"),
        ("OpenAI:x", "set OPENAI_API_KEY"),
        ("gemini:x", "set GEMINI_API_KEY"),
        ("nowhere:x", "needs a `base_url`"),
        ("typo:x", "http://"),
        ("pasted:x", "not the key"),
        ("keyed:x", "set MY_KEY"),
        ("broken:x", "line break"),
    ] {
        let error = models.get(name).unwrap_err().to_string();
        assert_has(&error, words);
        assert!(!format!("{error} {models:?}").contains(KEY));
    }
    assert_has(models.chat(None).unwrap_err(), "--model");
}

#[tokio::test]
async fn the_environment_places_the_built_in_providers() {
    let server = Server::start(json!({}), [says("a"), says("b"), ok(json!({ "done": true }))]).await;
    let host = server.url.trim_start_matches("http://");
    let local = json!({ "providers": { "local": { "base_url": "${URL}", "headers": { "x-team": "${TEAM:-blue}" } } } });
    let env = [("OPENAI_BASE_URL", &*server.url), ("URL", &server.url), ("OPENAI_API_KEY", KEY), ("OLLAMA_HOST", host)];
    let models = models(local, &[&env[..], &[("PLANSCRIPT_MODEL", "openai:a")]].concat());
    for name in [None, Some("local:b"), Some("ollama:llama3.1:8b")] {
        models.chat(name).unwrap().generate(&Request::prompt("Hi")).await.unwrap();
    }
    assert_eq!(server.seen(|seen| seen.body["model"].clone()), ["a", "b", "llama3.1:8b"]);
    assert_eq!(server.seen(|seen| seen.headers.contains_key("authorization")), [true, false, false]);
    assert_eq!(server.seen(|seen| seen.headers.get("x-team").cloned())[1].as_ref().unwrap(), "blue");
}

#[tokio::test]
async fn a_scripted_model_records_requests_and_runs_out() {
    let script = ScriptedModel::new(["one"]);
    let model = Models::from(script.clone()).chat(None).unwrap();
    assert_eq!(model.generate(&Request::prompt("a")).await.unwrap().text, "one");
    assert_eq!(model.generate(&Request::prompt("b")).await, Err(ModelError::ScriptExhausted(2)));
    assert_eq!(script.requests(), [Request::prompt("a"), Request::prompt("b")]);
}
