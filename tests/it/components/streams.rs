//! Reading a reply as it arrives.

use futures::future::BoxFuture;
use futures::{StreamExt, TryStreamExt};
use planscript::components::{Blueprint, Component, Object, Text};
use planscript::models::{Delta, ModelError, OnDelta, Provider, Reply, Request};
use planscript::{EventKind, Model, Runtime, ScriptedModel, Status};
use serde_json::{Value, json};

use super::{mentions, result};

#[tokio::test]
async fn a_script_reads_a_streamer() {
    let runtime = Runtime::in_memory();
    let writer = Blueprint::new().model(ScriptedModel::new(["one two"])).template("{{ topic }}");
    let writer: Component<Value, Text> = writer.text(&runtime, "writer").await.unwrap();
    let list = Blueprint::new().model(ScriptedModel::new([r#"{"elements": [1, 2]}"#])).prompt("Go");
    let list: Component<(), Object<Vec<u32>>> = list.object(&runtime, "list").await.unwrap();
    let script = ":data\nvar reply = writer({ topic: 'tea' })\nfor piece in reply.textStream\n@data.pieces.push(piece)\nendfor
        for n in list().elementStream\n@data.pieces.push(n)\nendfor\n@data.turns = reply.response.messageHistory | length";
    let output = result(Blueprint::new().script(script).streamer(&writer).streamer(&list), json!({})).await;
    assert_eq!(output.unwrap(), json!({ "pieces": ["one ", "two", 1, 2], "turns": 2 }));
}

#[tokio::test]
async fn text_is_that_of_the_generators_own_model() {
    let runtime = Runtime::in_memory();
    let inner = Blueprint::new().model(ScriptedModel::new(["not this"])).prompt("Go");
    let inner: Component<(), Text> = inner.text(&runtime, "inner").await.unwrap();
    let outer =
        Blueprint::new().model(ScriptedModel::new(["one two"])).template("{{ inner().text }}").component(&inner);
    let outer: Component<(), Text> = outer.text(&runtime, "outer").await.unwrap();
    let mut reply = outer.call(&()).stream();
    assert_eq!(reply.text().try_collect::<Vec<_>>().await.unwrap(), ["one ", "two"]);
    assert_eq!(reply.finish().await.unwrap().text, "one two");

    let mut failing = outer.call(&()).stream();
    assert!(matches!(failing.text().collect::<Vec<_>>().await[..], [Err(_)]));
    mentions(failing.finish().await.unwrap_err(), "outer.njk");
}

#[tokio::test]
async fn an_array_comes_in_parts_and_by_element() {
    let model = ScriptedModel::new([r#"{"elements": [1, 22, 333 ]}"#; 3]);
    model.push(r#"{"elements": [1, "x", 3, 4]}"#);
    let list = Blueprint::new().model(model).prompt("Go");
    let list: Component<(), Object<Vec<u32>>> = list.object(&Runtime::in_memory(), "list").await.unwrap();
    assert_eq!(list.call(&()).stream().elements().try_collect::<Vec<_>>().await.unwrap(), [1, 22, 333]);
    let partials: Vec<Value> = list.call(&()).stream().partials().try_collect().await.unwrap();
    assert!(partials.contains(&json!([1])) && partials.ends_with(&[json!([1, 22, 333])]), "{partials:?}");
    assert!(matches!(list.call(&()).stream().collect::<Vec<_>>().await.pop(), Some(EventKind::Completed { .. })));
    assert!(matches!(list.call(&()).stream().elements().collect::<Vec<_>>().await[..], [Ok(1), Err(_)]));
}

#[tokio::test]
async fn the_elements_of_two_lists_are_not_spliced() {
    let list = Blueprint::new().model(ScriptedModel::new(["Not [1, 2] but ```[7, 8, 9]```"])).prompt("Go");
    let list: Component<(), Object<Vec<u32>>> = list.object(&Runtime::in_memory(), "list").await.unwrap();
    let elements = list.call(&()).stream().elements().try_collect::<Vec<_>>().await;
    mentions(elements.unwrap_err(), "more than one list");
}

/// Sends one piece, and never ends.
struct Stuck;

impl Provider for Stuck {
    fn generate<'a>(
        &'a self,
        _: &'a Request,
        on_delta: Option<OnDelta<'a>>,
    ) -> BoxFuture<'a, Result<Reply, ModelError>> {
        on_delta.unwrap()(Delta::Text("first"));
        Box::pin(std::future::pending())
    }
}

#[tokio::test]
async fn a_piece_comes_before_the_end_and_dropping_cancels() {
    let runtime = Runtime::in_memory();
    let chat: Component<String, Text> =
        Blueprint::new().model(Model::new("stuck", Stuck)).text(&runtime, "chat").await.unwrap();
    assert_eq!(chat.call("Go").with_id("r").stream().text().try_next().await.unwrap().unwrap(), "first");
    while runtime.engine().show("r").await.unwrap().status != Status::Cancelled {
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    }
}
