//! Prompts, settings, history and objects.

use planscript::components::{Blueprint, Component, Loader, Message, Object, Prompt, Text};
use planscript::{Runtime, ScriptedModel, ToolError};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Outbox, calling, mentions, result, unfinished};

#[derive(Serialize, Deserialize, JsonSchema)]
struct Topic {
    #[schemars(length(min = 1))]
    topic: String,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mood {
    Glad,
    Sad,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Line {
    mood: Mood,
}

fn topic(topic: &str) -> Topic {
    Topic { topic: topic.into() }
}

#[tokio::test]
async fn every_kind_of_prompt_reaches_the_model() {
    let pair = async |it: Topic| Ok::<_, ToolError>(vec![Message::system("Be brief"), Message::user(it.topic)]);
    let texts = [("t", "Plain {{ topic }}"), ("t.md", "On {{ topic }}"), ("s", ":text\n@text(topic | upper)")];
    for (prompt, expected) in [
        (Prompt::from("Plain {{ topic }}"), "Plain {{ topic }}"),
        (vec![Message::user("a"), Message::assistant("b"), Message::user("c")].into(), "a\nb\nc"),
        (Prompt::Template("On {{ topic }}".into()), "On tea"),
        (Prompt::Script(":text\n@text('Of ' ~ topic)".into()), "Of tea"),
        (Prompt::Script(":value\n@value = [{ role: 'user', content: topic }]".into()), "tea"),
        (Prompt::function(async |it: Topic| Ok::<_, ToolError>(it.topic + "!")), "tea!"),
        (Prompt::function(pair), "Be brief\ntea"),
        (Prompt::LoadText("t".into()), "Plain {{ topic }}"),
        (Prompt::LoadTemplate("t.md".into()), "On tea"),
        (Prompt::LoadScript("s".into()), "TEA"),
    ] {
        let model = ScriptedModel::new(["done"]);
        let blueprint = Blueprint::new().model(model.clone()).loader(Loader::memory(texts)).prompt(prompt);
        let writer: Component<Topic, Text> = blueprint.text(&Runtime::in_memory(), "writer").await.unwrap();
        assert_eq!(writer.call(&topic("tea")).await.unwrap().text, "done");
        assert_eq!(model.requests()[0].text(), expected);
    }
}

#[tokio::test]
async fn text_from_users_stays_text() {
    let hostile = "\"`${1}`</script>\\\u{2028}{{ 6 * 7 }}{% raw %} await Promise";
    let model = ScriptedModel::new(["1", "2", "3"]);
    let (runtime, base) = (Runtime::in_memory(), Blueprint::new().model(model.clone()));
    let plain = base.clone().prompt(hostile).system(hostile).text::<()>(&runtime, "a").await.unwrap();
    plain.call(&()).await.unwrap();
    let filled = base.clone().template("{{ topic }}|{{ fixed }}").value("fixed", hostile);
    filled.text::<Topic>(&runtime, "b").await.unwrap().call(&topic(hostile)).await.unwrap();
    base.text::<String>(&runtime, "c").await.unwrap().call(hostile).await.unwrap();
    let texts: Vec<_> = model.requests().iter().map(|request| request.text()).collect();
    assert_eq!(texts, [format!("{hostile}\n{hostile}"), format!("{hostile}|{hostile}"), hostile.into()]);
}

#[tokio::test]
async fn a_child_wins_and_an_override_lasts_one_call() {
    let (first, second) = (ScriptedModel::new(["a", "c"]), ScriptedModel::new(["b"]));
    let root = Blueprint::new().model(first.clone()).temperature(0.1).max_tokens(9).value("x", 1).value("y", 1);
    let middle = Blueprint::new().temperature(0.5).value("y", 2).trim_blocks(true).inherit(&root);
    let child = Blueprint::new().template("{{ x }}{{ y }}{{ z }}").value("z", 3).stop(&["."]).inherit(&middle);
    assert_eq!(json!(child.settings), json!({ "temperature": 0.5, "maxTokens": 9, "stop": ["."] }));
    assert_eq!((child.context.len(), child.trim_blocks), (3, Some(true)));

    let writer: Component<Value, Text> = child.text(&Runtime::in_memory(), "writer").await.unwrap();
    writer.call(&json!({ "z": 4 })).await.unwrap();
    let other = Blueprint::new().model(second.clone()).temperature(0.9).value("x", 7);
    assert_eq!(writer.call(&json!({})).with(other).await.unwrap().text, "b");
    writer.call(&json!({})).with(Blueprint::new().template("new {{ y }}")).await.unwrap();
    let seen = [first.requests(), second.requests()].concat();
    let seen: Vec<_> =
        seen.iter().map(|it| (it.text(), it.sampling.temperature.unwrap(), it.sampling.max_tokens)).collect();
    assert_eq!(seen, [("124".into(), 0.5, Some(9)), ("new 2".into(), 0.5, Some(9)), ("723".into(), 0.9, Some(9))]);
    mentions(
        writer.call(&json!({})).with(Blueprint::new().trim_blocks(false)).await.unwrap_err(),
        "cannot be overridden",
    );
}

#[tokio::test]
async fn history_leaves_out_the_configured_messages() {
    let model = ScriptedModel::new(["Hello Ada", "Ada"]);
    let chat = Blueprint::new().model(model.clone()).messages([Message::system("Be kind")]);
    let chat: Component<String, Text> = chat.text(&Runtime::in_memory(), "chat").await.unwrap();
    let first = chat.call("I am Ada").await.unwrap();
    let second = chat.call("Who am I?").history(first.response.message_history.clone()).await.unwrap();
    assert_eq!(model.requests()[1].text(), "Be kind\nI am Ada\nHello Ada\nWho am I?");
    assert_eq!(second.response.messages, [Message::user("Who am I?"), Message::assistant("Ada")]);
    assert_eq!(second.response.message_history, [first.response.messages, second.response.messages].concat());
}

async fn object<T: JsonSchema + DeserializeOwned + 'static>(
    blueprint: Blueprint,
    reply: &str,
) -> planscript::Result<T> {
    let blueprint = blueprint.model(ScriptedModel::new([reply])).prompt("Go");
    let generator: Component<(), Object<T>> = blueprint.object(&Runtime::in_memory(), "make").await?;
    Ok(generator.call(&()).await?.object)
}

#[tokio::test]
async fn the_type_picks_what_is_asked_for_and_checks_it() {
    let (new, glad) = (Blueprint::new, Line { mood: Mood::Glad });
    assert_eq!(object::<Line>(new(), r#"{"mood":"glad"}"#).await.unwrap(), glad);
    assert_eq!(object::<Vec<Line>>(new(), r#"{"elements":[{"mood":"glad"}]}"#).await.unwrap(), [glad]);
    assert_eq!(object::<Mood>(new(), "sad").await.unwrap(), Mood::Sad);
    assert_eq!(object::<Value>(new(), r#"{"any":1}"#).await.unwrap(), json!({ "any": 1 }));
    mentions(object::<Line>(new(), r#"{"mood":"odd"}"#).await.unwrap_err(), "does not fit");
    mentions(object::<Value>(new().schema(json!({ "enum": ["a"] })), "b").await.unwrap_err(), "does not fit");
}

#[tokio::test]
async fn a_bad_input_reaches_no_model() {
    let model = ScriptedModel::new(["unused"]);
    let writer = Blueprint::new().model(model.clone()).template("{{ topic }}");
    let writer: Component<Topic, Text> = writer.text(&Runtime::in_memory(), "writer").await.unwrap();
    mentions(unfinished(writer.call(&topic("")).await).error.unwrap().message, "invalid arguments for writer: `topic`");
    assert!(model.requests().is_empty());
}

#[tokio::test]
async fn a_model_calls_tools_and_components() {
    let (runtime, outbox) = (Runtime::in_memory(), Outbox::default());
    let shout =
        Blueprint::new().description("Shouts").template("{{ topic | upper }} {{ _toolCallOptions.toolCallId }}");
    let shout: Component<Topic, String> = shout.build(&runtime, "shout").await.unwrap();
    let model =
        ScriptedModel::new([calling("shout", json!({ "topic": "a" })), calling("send", json!({ "text": "b" }))]);
    model.push("done");
    let helper = Blueprint::new().model(model.clone()).tool(shout.tool()).tool(outbox.tool());
    let reply = helper.text::<String>(&runtime, "helper").await.unwrap().call("Go").await.unwrap();
    let results: Vec<_> = reply.tool_results.iter().map(|it| &it["result"]).collect();
    assert_eq!((json!(results), reply.text.as_str()), (json!(["A c1", "sent b"]), "done"));
    let shown = &model.requests()[0].tools[0];
    assert_eq!((shown.description.as_str(), &shown.parameters["required"]), ("Shouts", &json!(["topic"])));
}

#[tokio::test]
async fn a_script_calls_a_generator_in_every_way() {
    let (runtime, model) = (Runtime::in_memory(), ScriptedModel::new(["1", "2", "3", "4", "5"]));
    let writer = Blueprint::new().model(model.clone()).template("On {{ topic }}").value("topic", "tea");
    let writer: Component<Value, Text> = writer.text(&runtime, "writer").await.unwrap();
    let script = "writer()\nvar a = writer({ topic: 'rain' })\nwriter('{{ topic }}')
        writer('More', a.response.messageHistory)\nwriter.run({ context: { topic: 'ice' }, temperature: 0.25 })";
    result(Blueprint::new().script(script).component(&writer), json!({})).await.unwrap();
    let texts: Vec<_> = model.requests().iter().map(|request| request.text()).collect();
    assert_eq!(texts, ["On tea", "On rain", "{{ topic }}", "On rain\n2\nMore", "On ice"]);
    assert_eq!(model.requests()[4].sampling.temperature, Some(0.25));

    for (call, problem) in
        [("writer('{{ a }}', { a: 1 })", "plain text"), ("writer.run({ schema: {} })", "cannot set `schema`")]
    {
        let caller = Blueprint::new().script(format!("@value = {call}")).component(&writer);
        mentions(result(caller, json!({})).await.unwrap_err(), problem);
    }
}
