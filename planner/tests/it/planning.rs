//! The prompt, repair, and what a plan reports.

use planscript_models::{ModelError, Reply, ScriptedModel, Usage};
use planscript_planner::{Event, PlanFailure, Planner, Settings};
use planscript_tools::Schema;
use serde_json::json;

use crate::support::{fenced, object, planned, task};

const WRONG: &str = "return shop.getOrder({ id: 'o' }).totl;";

fn costing(text: String, input_tokens: u64) -> Reply {
    Reply { usage: Usage { input_tokens, output_tokens: 10, ..Usage::default() }, ..text.into() }
}

#[tokio::test]
async fn the_fixed_part_of_the_prompt_comes_first() {
    let mut typed = task("Count the orders");
    let output = Schema::new(object(json!({ "count": "integer" }))).to_type();
    typed.environment = typed.environment.with_inputs(&json!({ "who": "ada@example.com" }), &[]).with_output(output);
    let (_, first) = planned(&typed, Settings::default(), [fenced("return { count: who.length };")]).await;
    let (_, second) = planned(&task("Other"), Settings::default(), [fenced("return 1;")]).await;
    let [request] = &first.requests()[..] else { panic!("one request") };
    assert_eq!(request.system, second.requests()[0].system);

    let text = request.text();
    let parts = [
        "# Rules",
        "namespace shop",
        "Gets one order",
        "const who: string",
        "result: { count: number }",
        "Monday, 2024-06-03",
        "Count the orders",
    ];
    let places = parts.map(|part| text.find(part).expect(part));
    assert!(places.is_sorted() && !text.contains("ada@example.com"));
    assert_eq!(request.sampling, Default::default());
}

#[tokio::test]
async fn a_mistake_goes_back_and_the_costs_add_up() {
    let right = "shop.refund({ orderId: 'o', amount: 1 });";
    let script = ScriptedModel::new(
        [format!("<think>musing</think>{}", fenced(WRONG)), fenced(right)].map(|text| costing(text, 900)),
    );
    let (mut streamed, mut reasons) = (String::new(), Vec::new());
    let (planner, task) = (Planner::new(script.model(), Settings::default()), task("Refund"));
    let planning = planner.stream(&task, |event| match event {
        Event::Text(text) => streamed += text,
        Event::AskingAgain(reason) => reasons.push((std::mem::take(&mut streamed), reason.to_owned())),
        _ => {}
    });
    let plan = sendable(planning).await.unwrap();

    assert_eq!((&*plan.explanation, &*plan.code, plan.continues), ("I look, then I report.", right, false));
    assert_eq!((plan.requests, plan.repairs, plan.usage.total(), &*plan.effects[0].tool), (2, 1, 1820, "shop.refund"));
    assert_eq!(streamed, fenced(right));
    assert!(matches!(&reasons[..], [(text, reason)] if text.contains(WRONG) && reason.contains("`totl`")));
    let second = &script.requests()[1];
    assert!(second.messages[2].text().contains("Did you mean `total`?") && !second.text().contains("musing"));
}

fn sendable<T: Send>(future: T) -> T {
    future
}

#[tokio::test]
async fn repair_is_bounded() {
    let (plan, script) = planned(&task("Sum"), Settings::default(), vec![fenced(WRONG); 10]).await;
    let error = plan.unwrap_err();
    assert!(matches!(&error.cause, PlanFailure::Rejected { code, problems } if code == WRONG && problems.len() == 1));
    assert_eq!((error.requests, script.requests().len(), script.requests()[3].messages.len()), (4, 4, 3));

    let (plan, script) = planned(&task("Sum"), Settings::default(), [""; 10]).await;
    assert!(matches!(plan.unwrap_err().cause, PlanFailure::NoScript(_)));
    assert!(script.requests()[1].messages.iter().all(|message| !message.text().is_empty()));
}

#[tokio::test]
async fn a_providers_error_ends_planning_in_its_own_words() {
    let script = ScriptedModel::new([costing(fenced(WRONG), 900)]);
    script.push_error(ModelError::Refused { status: 401, message: "This key was revoked".into(), retry_after: None });
    let error = Planner::new(script.model(), Settings::default()).plan(&task("Sum")).await.unwrap_err();
    assert!(error.to_string().contains("This key was revoked"));
    assert_eq!((error.requests, error.usage.input_tokens), (2, 900));
}

#[tokio::test]
async fn a_server_that_drops_the_prompt_is_noticed() {
    for (counted, warns) in [(2_000, true), (11_000, false), (0, false)] {
        let (plan, _) =
            planned(&task(&"word ".repeat(9_000)), Settings::default(), [costing(fenced("return 1;"), counted)]).await;
        assert_eq!(plan.unwrap().warnings.concat().contains("context"), warns, "{counted}");
    }
}
