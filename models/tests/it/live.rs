//! A real model, named by `PLANSCRIPT_MODEL`. These check the wiring, so the smallest model will do.

use crate::*;

fn request(prompt: &str, max_tokens: u32) -> Request {
    Request { sampling: Sampling { max_tokens: Some(max_tokens), ..Sampling::default() }, ..Request::prompt(prompt) }
}

#[tokio::test]
#[ignore = "needs a model"]
async fn it_is_listed_streams_and_keeps_to_a_schema() {
    let models = Models::default();
    let model = models.chat(None).unwrap();
    let listed = models.list(model.name().split(':').next().unwrap()).await.unwrap();
    assert!(listed.iter().any(|name| name == model.name()), "{listed:?}");

    let mut streamed = String::new();
    let on_delta = |delta: Delta<'_>| streamed.extend(if let Delta::Text(text) = delta { Some(text) } else { None });
    let reply = model.stream(&request("Tell a long story.", 5), on_delta).await.unwrap();
    assert_eq!((&reply.text, reply.finish_reason), (&streamed, FinishReason::Length));
    assert!(reply.usage.input_tokens > 0 && reply.usage.output_tokens > 0);

    let schema = json!({ "type": "object", "properties": { "yes": { "type": "boolean" } }, "required": ["yes"] });
    let question = Request { format: ResponseFormat::Schema(schema), ..request("Is snow white? Reply in JSON.", 1000) };
    let answer: Value = serde_json::from_str(&model.generate(&question).await.unwrap().text).unwrap();
    assert!(answer["yes"].is_boolean());
}
