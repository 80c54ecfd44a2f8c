//! Tools and models whose replies a script reads while they arrive.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use planscript_engine::WaitKind::{Approval, InDoubt};
use planscript_engine::{
    Action, Decision, Engine, EventKind, Fork, Options, Policy, Settings, SqlStore, Status, StopToken,
};
use planscript_models::{
    Delta, Embeddings, Model, ModelError, OnDelta, Provider, Reply, Request, ScriptedModel, ToolCall, Usage,
};
use planscript_tools::{CallContext, Date, ToolError, ToolSet, llm_tools, tool_fn};
use serde_json::{Value, json};

use crate::rig::{Rig, World, failure, output, script, until, waits, yes};

/// Acts out a text whose pieces stand between `|`. A piece `@n` waits until `shop.get` has had n calls, `~` pauses,
/// and `!` breaks the connection. Any other is sent.
async fn act(world: &World, text: &str, mut send: impl FnMut(&str) + Send) -> Result<String, ToolError> {
    let mut whole = String::new();
    for piece in text.split('|') {
        match piece {
            _ if let Some(calls) = piece.strip_prefix('@') => {
                while world.sent("get").len() < calls.parse().unwrap() {
                    tokio::time::sleep(Duration::from_millis(2)).await;
                }
            }
            "~" => tokio::time::sleep(Duration::from_millis(30)).await,
            "!" => return Err(ToolError::in_doubt("the connection broke")),
            _ => {
                send(piece);
                whole += piece;
            }
        }
    }
    Ok(whole)
}

/// A model that acts out its prompt.
struct Actor(Arc<World>, Started);

type Started = Arc<Mutex<Vec<String>>>;

impl Provider for Actor {
    fn generate<'a>(
        &'a self,
        request: &'a Request,
        on: Option<OnDelta<'a>>,
    ) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(async move {
            let (text, on) = (request.text().lines().last().unwrap().to_owned(), on.unwrap());
            self.1.lock().push(text.clone());
            let text = act(&self.0, &text, |piece| on(Delta::Text(piece))).await;
            let usage = Usage { input_tokens: 3, output_tokens: 4, ..Usage::default() };
            Ok(Reply { usage, ..text.map_err(|error| ModelError::BadReply(error.message))?.into() })
        })
    }

    fn embed<'a>(&'a self, _: &'a [String]) -> BoxFuture<'a, Result<Embeddings, ModelError>> {
        Box::pin(std::future::ready(Ok(Embeddings::default())))
    }
}

/// `watch` reads, `build` is an effect and `deploy` is idempotent. They and the model act out their text.
fn tools(world: &Arc<World>, started: &Started) -> ToolSet {
    let acting = |name| {
        let (world, started) = (world.clone(), started.clone());
        let run = move |context: CallContext, text: String| {
            let world = world.clone();
            started.lock().push(text.clone());
            // Only the first attempt meets a fault.
            let text = if started.lock().len() > 1 { text.replace('!', "~") } else { text };
            async move { act(&world, &text, |piece| context.send(&piece).unwrap()).await }
        };
        tool_fn(name, "", run).streaming::<String>()
    };
    let count = async |context: CallContext, count: u32, size: usize| {
        for n in 0..count {
            context.send(&"x".repeat(size))?;
            if n % 10 == 0 {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        }
        Ok::<_, ToolError>(())
    };
    let dates = async |context: CallContext| {
        context.send(&Date(jiff::Timestamp::UNIX_EPOCH)).map(|()| Date(jiff::Timestamp::UNIX_EPOCH))
    };
    let own = [acting("watch").read_only(), acting("build"), acting("deploy").idempotent()];
    let more = [tool_fn("many", "", count).streaming::<String>(), tool_fn("dates", "", dates).streaming::<Date>()];
    let model = Model::new("actor", Actor(world.clone(), started.clone()));
    world.tools().merge(own).merge(more.map(|tool| tool.read_only())).merge(llm_tools(model))
}

async fn rig_with(configure: impl FnOnce(Engine) -> Engine) -> (Rig, Started) {
    let (mut rig, started) = (Rig::new().await, Started::default());
    rig.engine = configure(rig.other().await.with_tools(tools(&rig.world, &started)));
    (rig, started)
}

async fn rig() -> (Rig, Started) {
    rig_with(|engine| engine).await
}

/// The output of a script, which is the same with and without overlap, and in a replay.
async fn result(code: &str) -> Value {
    let mut outputs = Vec::new();
    for overlap in [true, false] {
        let (rig, _) = rig_with(|engine| engine.with_settings(Settings { overlap, ..Settings::default() })).await;
        outputs.push(output(&rig.start(code).await));
        assert_eq!(rig.engine.replay("r").await.unwrap().differences, [], "{code}");
    }
    assert_eq!(outputs[0], outputs[1], "{code}");
    outputs.remove(0)
}

/// A script that gives what it read of a stream, and then the error if there was one.
fn reading(stream: &str, body: &str) -> String {
    format!(
        "const seen = []; try {{ for (const c of {stream}) {{ seen.push(c); {body} }} }} catch (e) {{ seen.push(`${{e}}`) }} return seen;"
    )
}

#[tokio::test]
async fn chunks_are_read_as_they_arrive_with_or_without_await() {
    for stream in ["watch('a|@1|b|@2|c')", "llm.streamText({ prompt: 'a|@1|b|@2|c' }).textStream"] {
        let direct = reading(stream, "shop.get({ n: 1 });");
        assert_eq!(result(&direct).await, json!(["a", "b", "c"]));
        assert_eq!(result(&direct.replace("for (", "for await (")).await, json!(["a", "b", "c"]));
    }
}

#[tokio::test]
async fn a_stream_can_be_left_read_again_or_never_read() {
    let code = "const s = watch('a|@1|b'); for (const c of s) break; shop.get({ n: 1 }); return [[...s], s.result, s];";
    assert_eq!(result(code).await, json!([["a", "b"], "ab", { "chunks": ["a", "b"], "result": "ab" }]));
    assert_eq!(result("watch('a|@9'); for await (const c of watch('b|@9')) return c;").await, "b");
    let code = "const s = dates(); return [...s, s.result].map((date) => date.getTime());";
    assert_eq!(result(code).await, json!([0, 0]));

    let (rig, started) = rig().await;
    assert_eq!(output(&rig.start("build('a|~|b'); return 1;").await), 1);
    assert_eq!(
        (rig.engine.trace("r").await.unwrap().steps[0].result.to_string(), started.lock().len()),
        ("\"ab\"".into(), 1)
    );
}

#[tokio::test]
async fn two_streams_are_read_at_once() {
    let code = "const seen = [];
        const read = async (s) => { for await (const c of s) { seen.push(c); await shop.get({ n: 1 }); } };
        await Promise.all([read(watch('a|@2|c')), read(watch('@1|b|@3|d'))]);
        return seen;";
    assert_eq!(result(code).await, json!(["a", "b", "c", "d"]));
}

#[tokio::test]
async fn a_call_is_tried_again_only_before_its_first_chunk() {
    assert_eq!(result(&reading("watch('!|a|b')", "")).await, json!(["a", "b"]));
    assert_eq!(result(&reading("watch('a|b|!|c')", "")).await, json!(["a", "b", "ToolError: the connection broke"]));

    let (rig, _) = rig().await;
    let run = rig.start("\nconst reply = llm.streamText({ prompt: 'a|!' });\nreturn await reply.text;").await;
    assert!(failure(&run).1.contains("the connection broke"));
    assert_eq!(run.error.unwrap().line, Some(2));

    let settings = Settings { timeout: Duration::from_millis(20), ..Settings::default() };
    let (rig, started) = rig_with(|engine| engine.with_settings(settings)).await;
    let seen = output(&rig.start(&reading("watch('a|@9')", "")).await);
    assert_eq!((seen, started.lock().len()), (json!(["a", "ToolError: watch gave no answer within 20ms"]), 1));
}

#[tokio::test]
async fn an_effect_that_breaks_off_is_in_doubt_and_never_spliced() {
    for (decision, settled) in [(Decision::approve(), "ab"), (Decision::answer("\"told\""), "told")] {
        let (rig, _) = rig().await;
        let code = format!("const s = build('a|!|b'); return [(() => {{ {} }})(), s.result];", reading("s", ""));
        assert_eq!(waits(&rig.start(&code).await), [InDoubt]);
        let done = output(&rig.decide(decision).await);
        assert_eq!((&done[0][0], &done[0][2], &done[1]), (&json!("a"), &Value::Null, &json!(settled)));
        assert!(done[0][1].as_str().unwrap().contains("broke off"), "{done}");
    }
}

#[tokio::test]
async fn policy_sees_a_streaming_call_like_any_other() {
    let policy = || Policy::new().always("watch", Action::Ask).always("llm.*", Action::Ask);
    let (rig, started) = rig_with(|engine| engine.with_policy(policy())).await;
    let code = "const a = [...watch('a|b')], s = llm.streamText({ prompt: 'c' }); return [a, ...s.textStream, s.text];";
    assert_eq!((rig.start(code).await.waiting[0].tool.as_deref(), started.lock().len()), (Some("watch"), 0));
    assert_eq!(waits(&rig.decide(Decision::approve()).await), [Approval]);
    let usage = json!({ "inputTokens": 0, "outputTokens": 0, "totalTokens": 0 });
    let reply = json!({ "text": "told", "finishReason": "stop", "usage": usage, "toolCalls": [], "toolResults": [], "messages": [] });
    assert_eq!(output(&rig.decide(Decision::answer(reply.to_string())).await), json!([["a", "b"], "told", "told"]));
}

#[tokio::test]
async fn a_pause_in_the_loop_keeps_the_reply_for_resumes_forks_and_exports() {
    let (rig, started) = rig().await;
    let code =
        reading("llm.streamText({ prompt: 'a|~|b|~|~|c|~|d' }).textStream", "if (c === 'b') shop.refund({ n: 1 });");
    let parked = rig.start(&code).await;
    assert_eq!((waits(&parked), parked.usage.total()), (vec![Approval], 7));
    let all = json!(["a", "b", "c", "d"]);
    rig.engine.import(&rig.engine.export("r").await.unwrap(), Some("copy".into())).await.unwrap();
    assert_eq!(output(&rig.decide(Decision::approve()).await), all);
    assert_eq!(output(&rig.engine.advance("copy", &yes()).await.unwrap()), all);
    assert_eq!(started.lock().len(), 1);

    // Here the payment ends while the stream goes on.
    rig.engine.start(script("s", &code), &yes()).await.unwrap();
    let steps = rig.engine.trace("s").await.unwrap().steps;
    assert_eq!(
        steps.iter().map(|step| step.tool.as_deref().unwrap()).collect::<Vec<_>>(),
        ["llm.streamText", "shop.refund"]
    );
    for (step, requests) in [(steps[1].id, 2), (steps[0].id, 3)] {
        let fork = rig.engine.fork("s", Fork { step, ..Fork::default() }).await.unwrap();
        assert_eq!(output(&rig.engine.advance(&fork.id, &yes()).await.unwrap()), all);
        assert_eq!(rig.engine.replay(&fork.id).await.unwrap().differences, []);
        assert_eq!(started.lock().len(), requests);
    }
}

#[tokio::test]
async fn a_clean_stop_lets_a_half_read_stream_finish_and_a_cancel_does_not() {
    let (rig, started) = rig().await;
    let stop = StopToken::default();
    let code = reading("watch('a|@1|~|~|b')", "shop.get({ n: 1 });");
    let run = rig.spawn(&code, Options::new().stop_on(stop.clone()));
    rig.world.until_sent("get", 1).await;
    stop.cancel();
    run.await.unwrap();
    assert_eq!((output(&rig.resume().await), started.lock().len()), (json!(["a", "b"]), 1));

    let (rig, _) = self::rig().await;
    let run = rig.spawn(&reading("watch('a|@9')", "shop.get({ n: 1 });"), Options::new());
    rig.world.until_sent("get", 1).await;
    rig.engine.cancel("r", None, None).await.unwrap();
    assert_eq!(run.await.unwrap().status, Status::Cancelled);
}

#[tokio::test]
#[ignore = "another test starts it as a process"]
async fn child_process() {
    let (Ok(path), Ok(code)) = (std::env::var("DATABASE"), std::env::var("CODE")) else { return };
    let engine = Engine::new(SqlStore::open(path).await.unwrap()).with_tools(tools(&World::new(), &Started::default()));
    let options = yes().on_event(|event| {
        if matches!(&event.kind, EventKind::CallStarted { tool, .. } if tool == "shop.put") {
            println!("\nsent");
        }
    });
    engine.start(script("r", &code), &options).await.unwrap();
}

#[tokio::test]
async fn a_kill_is_an_error_after_the_chunks_that_were_read() {
    let put = "if (seen.length === 2) shop.put({ n: 1, gated: true });";
    let cut =
        |tool| json!(["a", "b", format!("ToolError: the stream of {tool} broke off when its run was interrupted")]);
    let lost = "ToolError: the stream broke off, and although its call was settled, the rest of its chunks is lost";
    for (code, expected, requests) in [
        (reading("watch('a|b|@1|c')", put), cut("watch"), 0),
        (reading("llm.streamText({ prompt: 'a|b|@1|c' }).textStream", put), cut("llm.streamText"), 0),
        (reading("deploy('a|b|@1|c')", put), json!(["a", "b", lost]), 1),
        // The script has had nothing of this one, so it starts again.
        (
            "const s = watch('a|b|@1|c'); shop.put({ n: 1, gated: true }); return [...s];".into(),
            json!(["a", "b", "c"]),
            1,
        ),
    ] {
        let (rig, started) = rig().await;
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "streams::child_process", "--ignored", "--nocapture"]);
        let mut child = child.env("DATABASE", rig.path()).env("CODE", &code).stdout(Stdio::piped()).spawn().unwrap();
        assert!(BufReader::new(child.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap() == "sent"));
        child.kill().unwrap();
        child.wait().unwrap();

        rig.world.open_gate();
        rig.engine.start(script("other", "shop.get({ n: 1 });"), &yes()).await.unwrap();
        assert_eq!((output(&rig.resume().await), started.lock().len()), (expected, requests), "{code}");
        assert_eq!(rig.engine.replay("r").await.unwrap().differences, []);
    }
}

#[tokio::test]
async fn a_long_stream_is_one_step_and_few_batches_up_to_its_limit() {
    let (rig, _) = rig().await;
    let run = rig.start("let n = 0; for await (const c of many(5000, 4)) n += c.length; return n;").await;
    assert_eq!((output(&run), rig.engine.trace("r").await.unwrap().steps.len()), (json!(20_000), 1));
    let exported = rig.engine.export("r").await.unwrap();
    assert!(exported.matches("{\"read\":").count() < 250 && exported.len() < 200_000, "{}", exported.len());

    let run = rig.engine.start(script("s", "many(1, 64 << 20).result"), &yes()).await.unwrap();
    assert_eq!(failure(&run).1, "the stream is longer than its limit of 64 MiB");
}

#[tokio::test]
async fn the_calls_of_a_loop_over_a_stream_overlap() {
    let (rig, _) = rig().await;
    let run = rig.spawn(&reading("watch('1|@1|2|@2|3')", "shop.get({ n: +c, gated: true });"), Options::new());
    rig.world.until_sent("get", 3).await;
    rig.world.open_gate();
    assert_eq!((output(&run.await.unwrap()), rig.world.sent("get")), (json!(["1", "2", "3"]), vec![1, 2, 3]));
}

#[tokio::test]
async fn streams_start_early_and_hosts_still_hear_all_of_them() {
    let (rig, started) = rig().await;
    let heard = Arc::new(Mutex::new(Vec::new()));
    let ear = heard.clone();
    let options = Options::new().on_event(move |event| match &event.kind {
        EventKind::Text { text, .. } => ear.lock().push(text.clone()),
        EventKind::Chunk { chunk, .. } => ear.lock().push(chunk.to_string()),
        _ => {}
    });
    let code = "const all = [];
        for (const prompt of ['a|@1|b', 'c|@1|d']) all.push(llm.streamText({ prompt }).text);
        return [...all, watch('e').result];";
    let run = rig.spawn(code, options);
    until(async || started.lock().len() == 3).await;
    rig.engine.start(script("other", "shop.get({ n: 1 });"), &yes()).await.unwrap();
    let run = run.await.unwrap();
    assert_eq!((output(&run), run.usage.total(), started.lock().len()), (json!(["ab", "cd", "e"]), 14, 3));
    assert_eq!(*heard.lock(), ["a", "b", "c", "d", "\"e\""]);
}

fn objects(prompt: &str, options: &str, stream: &str) -> String {
    reading(&format!("llm.streamObject({{ prompt: {}, {options} }}).{stream}", json!(prompt)), "shop.get({ n: 1 });")
}

#[tokio::test]
async fn elements_come_once_they_are_whole_and_fit() {
    let elements = async |prompt| {
        result(&objects(prompt, "output: 'array', schema: { not: { type: 'null' } }", "elementStream")).await
    };
    let expected = json!([{ "a": "}]\"" }, "é,", 12, [3]]);
    assert_eq!(elements(r#"{"elements": [{"a":|"}]\|""}|@1|, "é,"|@2|,1|2,|@3|[3]]}"#).await, expected);
    assert_eq!(elements("<think>[0]|</think>```json [1,|@1|2] ```").await, json!([1, 2]));
    assert_eq!(elements("See [0]: ```json [1,|2] ```").await, json!([1, 2]));
    assert_eq!(elements("[|]").await, json!([]));
    for (prompt, problem) in
        [("[1,|null,|2]", "does not fit"), ("[1,|2", "not JSON"), ("[1] or ```[2]```", "more than one")]
    {
        let seen = elements(prompt).await;
        assert!(seen[0] == 1 && seen[1].as_str().is_some_and(|error| error.contains(problem)), "{seen}");
    }
    assert!(result(&objects("{}", "", "elementStream")).await[0].as_str().unwrap().starts_with("TypeError"));
}

#[tokio::test]
async fn partial_objects_grow_to_the_whole() {
    let seen = result(&objects(r#"😀 ```{"a":"😀|@1|b","n":1|2|}```"#, "", "partialObjectStream")).await;
    assert_eq!(seen, json!([{ "a": "😀" }, { "a": "😀b" }, { "a": "😀b", "n": 12 }]));
    let seen = result(&objects(r#"{"elements":[1,|2]}"#, "output: 'array', schema: {}", "partialObjectStream")).await;
    assert_eq!(seen, json!([[1], [1, 2]]));
    let code = r#"const s = await llm.streamObject({ prompt: '{"a":|1}' });
        return [await s.object, [...s.textStream], (await Array.fromAsync(s.fullStream)).map((part) => part.type), s.usage.totalTokens];"#;
    let types = ["text-delta", "object", "text-delta", "object", "finish"];
    assert_eq!(result(code).await, json!([{ "a": 1 }, ["{\"a\":", "1}"], types, 7]));
}

#[tokio::test]
async fn a_streaming_model_calls_tools_that_may_pause_the_run() {
    for read in ["[...s.fullStream]", "await Array.fromAsync(s.fullStream)"] {
        let call =
            ToolCall { id: "c".into(), name: "shop_refund".into(), arguments: r#"{"n":2}"#.into(), signature: None };
        let model = ScriptedModel::new([Reply { tool_calls: vec![call], .."One moment".into() }, "It is done".into()]);
        let mut rig = Rig::new().await;
        rig.engine = rig.other().await.with_tools(rig.world.tools().merge(llm_tools(model)));
        let code = format!(
            "const s = llm.streamText({{ prompt: 'x', tools: [shop.refund] }});
            return [({read}).map((part) => part.text ?? part.type), [...s.textStream].join(''), s.text, s.toolResults[0].result];"
        );
        assert_eq!(waits(&rig.start(&code).await), [Approval]);
        rig.sql("DELETE FROM snapshots").await;
        let parts = ["One ", "moment", "tool-call", "tool-result", "It ", "is ", "done", "finish"];
        assert_eq!(
            output(&rig.decide(Decision::approve()).await),
            json!([parts, "One momentIt is done", "It is done", 20])
        );
    }
}
