//! A thousand tools fit a budget.

use planscript_planner::{PlanFailure, Settings, Task};
use planscript_tools::Catalog;
use serde_json::json;

use crate::support::{fenced, object, planned, shop, task, tool};

const BUDGET: usize = 4_000;

fn settings() -> Settings {
    Settings { prompt_tokens: BUDGET, ..Settings::default() }
}

fn among_a_thousand(text: &str) -> Task {
    let input = || object(json!({ "id": "string", "verbose?": "boolean" }));
    let filler =
        (0..1000).map(|n| tool(&format!("app{}.getWidget{n}", n / 50), "Reads a widget and its parts", input(), None));
    let huge = tool("big.getAtlas", &"Maps. ".repeat(5000), input(), None);
    let mut task = task(text);
    task.environment.catalog = Catalog::new(filler.chain([huge]).chain(shop().iter().cloned()));
    task
}

#[tokio::test]
async fn relevant_tools_are_chosen_within_the_budget() {
    let task = among_a_thousand("Refund the orders of customers whose widgets broke");
    let (plan, script) = planned(&task, settings(), [fenced("return 1;")]).await;
    let text = script.requests()[0].text();
    assert!(text.len() <= BUDGET * 3 + 1 && text.len() > BUDGET * 2);
    for part in ["refund(", "listOrders(", "getCustomer(", "app19 (50 tools)", "```tools"] {
        assert!(text.contains(part), "{part}");
    }
    assert!(plan.unwrap().warnings[0].contains("of 1011"));
}

#[tokio::test]
async fn the_model_can_ask_for_more() {
    let replies = ["```tools\nsending emails\napp7.getWidget377\n```".into(), fenced("return 1;")];
    let (plan, script) = planned(&among_a_thousand("Read the widgets"), settings(), replies).await;
    let [first, second] = [0, 1].map(|at| script.requests()[at].system.clone().unwrap());
    for part in ["sendEmail(", "getWidget377("] {
        assert!(!first.contains(part) && second.contains(part), "{part}");
    }
    assert!(second.len() <= BUDGET * 3);
    assert_eq!(plan.unwrap().repairs, 0);
}

#[tokio::test]
async fn asking_for_more_is_bounded() {
    let (plan, _) = planned(&among_a_thousand("Read"), settings(), ["```tools\nemail\n```"; 20]).await;
    assert_eq!(plan.unwrap_err().requests, 7);
}

#[tokio::test]
async fn a_tool_that_was_guessed_wrongly_is_declared_for_the_repair() {
    let replies = [fenced("shop.sendEmail({ recipient: 'a' });"), fenced("return 1;")];
    let (_, script) = planned(&among_a_thousand("Read the widgets"), settings(), replies).await;
    assert!(script.requests()[1].system.as_ref().unwrap().contains("sendEmail("));
}

#[tokio::test]
async fn what_cannot_fit_is_named() {
    let (plan, script) =
        planned(&among_a_thousand("Get the atlas and an order"), settings(), [fenced("return 1;")]).await;
    assert!(plan.unwrap().warnings.concat().contains("`big.getAtlas` does not fit"));
    assert!(script.requests()[0].text().contains("getOrder("));

    let (plan, script) = planned(&task(&"word ".repeat(5000)), settings(), [""]).await;
    assert!(matches!(plan.unwrap_err().cause, PlanFailure::PromptTooLarge { budget: BUDGET, .. }));
    assert!(script.requests().is_empty());
}
