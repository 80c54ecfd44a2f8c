//! Templates, scripts and functions: their context, filters, checks and overlap.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use planscript::components::{Blueprint, Component, Prompt, Text};
use planscript::models::{ModelError, OnDelta, Provider, Reply, Request, ResponseFormat};
use planscript::{Agent, Date, Model, Outcome, Runtime, ToolError, ToolSet, tool_fn};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Barrier;

use super::{mentions, result, run, unfinished};

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Count {
    count: u64,
}

#[tokio::test]
async fn a_template_sees_values_functions_filters_and_the_runtimes_tools() {
    let double = tool_fn("double", "", async |n: f64| Ok::<_, ToolError>(n * 2.0)).read_only();
    let runtime = Runtime::in_memory().tools("shared", ToolSet::new().tool(double.clone()));
    let parent = Blueprint::new().lstrip_blocks(true).filter("pad", async |text: String, width: usize| {
        tokio::task::yield_now().await;
        Ok::<_, ToolError>(format!("{text:>width$}"))
    });
    let template =
        "  {% if true %}\n{{ double(a) }} {{ shared.double(b) }} {{ math.double(3) }}{{ 'x' | pad(3) }}{% endif %}";
    let child = Blueprint::new().template(template).trim_blocks(true).value("a", 1).function(double.clone());
    let child = child.functions(ToolSet::new().namespace("math", ToolSet::new().tool(double))).inherit(&parent);
    let page: Component<Value, String> = child.build(&runtime, "page").await.unwrap();
    assert_eq!(page.call(&json!({ "b": 2 })).await.unwrap(), "2 4 6  x");
}

#[tokio::test]
async fn a_function_is_a_component() {
    let (runtime, big) = (Runtime::in_memory(), u64::MAX - 1);
    let next = Prompt::function(async |it: Count| Ok::<_, ToolError>(Count { count: it.count + 1 }));
    let next: Component<Count, Count> = Blueprint::new().prompt(next).build(&runtime, "next").await.unwrap();
    assert_eq!(next.call(&Count { count: 1 }).await.unwrap(), Count { count: 2 });
    assert_eq!(next.call(&Count { count: big }).await.unwrap(), Count { count: big + 1 });
    let length = Prompt::function(async |text: String| Ok::<_, ToolError>(text.len()));
    let length: Component<String, usize> = Blueprint::new().prompt(length).build(&runtime, "length").await.unwrap();
    assert_eq!(length.call("four").await.unwrap(), 4);
}

#[tokio::test]
async fn a_date_in_the_input_is_a_date() {
    #[derive(Serialize, JsonSchema)]
    struct When {
        at: Date,
    }
    let year = Blueprint::new().template("{{ at.getUTCFullYear() > 2000 }}");
    let year: Component<When, String> = year.build(&Runtime::in_memory(), "year").await.unwrap();
    assert_eq!(year.call(&When { at: Date::now() }).await.unwrap(), "true");
}

#[tokio::test]
async fn the_output_is_checked_for_every_caller() {
    let runtime = Runtime::in_memory();
    let count = Blueprint::new().script(":data\n@data.count = n");
    let count: Component<Value, Count> = count.build(&runtime, "count").await.unwrap();
    assert_eq!(unfinished(count.call(&json!({ "n": "many" })).await).error.unwrap().name, "OutputError");
    let plan = "try { count({ n: -1 }) } catch (error) { return [count({ n: 1 }), error.message] }";
    let Outcome::Completed(output) = run(&runtime.tool(count.tool()), plan).await else { panic!() };
    assert_eq!(output[0], json!({ "count": 1 }));
    mentions(&output[1], "the output of count does not fit its type: `output.count`");
}

#[tokio::test]
async fn mistakes_are_found_when_it_is_built() {
    let (runtime, new) = (Runtime::in_memory(), Blueprint::new);
    mentions(result(new().template("a\n{{ x"), json!({})).await.unwrap_err(), "it.njk: line 2");
    mentions(result(new(), json!({})).await.unwrap_err(), "give it a template");
    let keyed_by_pairs = std::collections::BTreeMap::from([((1, 2), 3)]);
    mentions(
        result(new().prompt("a").value("v", keyed_by_pairs), json!({})).await.unwrap_err(),
        "`v` has no JSON form",
    );
    mentions(new().prompt("a").build::<u32, String>(&runtime, "it").await.unwrap_err(), "must be a struct");
    for name in ["", "two words", "delete", "a;b", "$input"] {
        mentions(new().prompt("a").build::<(), String>(&runtime, name).await.unwrap_err(), "name");
    }
}

/// Answers only once enough requests are under way together.
struct Meeting(&'static str, Arc<Barrier>);

impl Provider for Meeting {
    fn generate<'a>(
        &'a self,
        request: &'a Request,
        _: Option<OnDelta<'a>>,
    ) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(async {
            let met = tokio::time::timeout(Duration::from_secs(30), self.1.wait()).await;
            met.map_err(|_| ModelError::Config("the requests did not overlap".into()))?;
            let text = format!("{}({})", self.0, request.text());
            Ok(if request.format == ResponseFormat::Text { text } else { json!(text).to_string() }.into())
        })
    }
}

#[tokio::test]
async fn components_overlap_with_models_of_their_own() {
    let (runtime, barrier) = (Runtime::in_memory(), Arc::new(Barrier::new(3)));
    let generator = async |name| -> Component<Value, Text> {
        let model = Model::new("alike", Meeting(name, barrier.clone()));
        Blueprint::new().model(model).template("{{ x }}").text(&runtime, name).await.unwrap()
    };
    let (first, second) = (generator("first").await, generator("second").await);
    let both = Blueprint::new().script(":text\n@text(second({ x: first({ x }).text }).text)");
    let both: Component<Value, String> =
        both.component(&first).component(&second).build(&runtime, "both").await.unwrap();
    let expected = json!(["second(first(1))", "second(first(2))", "second(first(3))"]);

    let each =
        Blueprint::new().script(":data\nfor x in [1, 2, 3]\n@data.all.push(both({ x }))\nendfor").component(&both);
    assert_eq!(result(each, json!({})).await.unwrap()["all"], expected);
    let runtime = runtime.clone().tool(both.tool()).tool(first.tool()).tool(second.tool());
    for plan in [
        "return [1, 2, 3].map((x) => both({ x }));",
        "return await Promise.all([1, 2, 3].map((x) => both({ x })));",
        "return [1, 2, 3].map((x) => second({ x: first({ x }) }));",
    ] {
        assert_eq!(run(&runtime, plan).await, Outcome::Completed(expected.clone()), "{plan}");
    }
}

#[tokio::test]
async fn files_of_every_format_overlap() {
    let markdown = "---\ninput:\n  x: { type: text }\n---\n\n{x}\n\n<GenText as=\"a\" model=\"ollama:m\" />\n
<GenObject as=\"b\" model=\"ollama:m\" schema={$.z.string()} />\n\n---\n\n{b}\n\n<GenText as=\"y\" model=\"ollama:m\" />\n";
    let yaml = "name: W\ndefault_model: m\nstart_state: a\nstates:\n  a: { type: prompt, prompt: '{{x}}', save_as: a, next: b }
  b: { type: prompt, prompt: '{{a}}', save_as: y }";
    let oaf = r#"workflow "W" { state { x: string  a: string  y: string }
        agent A { instructions: "Go" inputs: [x] outputs: [a] }  agent B { instructions: "Go" inputs: [a] outputs: [y] }
        flow { start -> A  A -> B when a != ""  B -> end } }"#;
    let script = "return { y: llm.generateText({ prompt: x }).text };";
    for (name, text) in [("a.mdx", markdown), ("a.yaml", yaml), ("a.oaf", oaf), ("a.js", script)] {
        let (folder, runtime) = (tempfile::tempdir().unwrap(), Runtime::in_memory());
        std::fs::write(folder.path().join(name), text).unwrap();
        let model = Model::new("ollama:m", Meeting("m", Arc::new(Barrier::new(3))));
        let file = Blueprint::new().model(model).file(folder.path().join(name)).build::<Value, Value>(&runtime, "file");
        let runtime = runtime.clone().tool(file.await.unwrap().tool());
        let plan = "return ['a1', 'b2', 'c3'].map((x) => file({ x }).y.includes(x));";
        let mut agent: Agent = Agent::from_code(&runtime, plan);
        let run = agent.advance().await.unwrap();
        assert_eq!((run.output.as_str(), run.unused_reads), ("[true,true,true]", 0), "{name}: {:?}", run.error);
    }
}
