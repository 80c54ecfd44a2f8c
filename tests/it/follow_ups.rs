//! Further steps of a run: chains, looks and recoveries.

use planscript::{Agent, Error, Options, Status, Worker, chain_agent, execute_agent, infer_agent};

use crate::shop::{Shop, completed, failed, waiting, writing};

const LOOK: &str = "const stock = shop.stock();\n// @continue";

#[tokio::test]
async fn a_chained_step_uses_earlier_variables() {
    let model = writing(&["return order.total * 2;"]);
    let code = "const order = shop.getOrder({ id: 'o4711' }); return order.id;";
    let mut first: Agent<String> = Agent::from_code(&Shop::default().in_memory(), code);
    completed(&mut first).await;
    let mut second: Agent<u32> = chain_agent(&first, &model.model(), "Double its total").await.unwrap();
    assert_eq!((completed(&mut second).await, second.id()), (94_220, first.id()));
    let prompt = model.requests()[0].text();
    assert!(prompt.contains("order: { id: string; total: number }") && !prompt.contains("47110"), "{prompt}");
}

#[tokio::test]
async fn a_step_that_was_planned_on_an_older_state_does_not_run() {
    let (shop, model) = (Shop::default(), writing(&["shop.mail({ id: 'a' });"; 2]).model());
    let mut first: Agent = Agent::from_code(&shop.in_memory(), "return 1;");
    completed(&mut first).await;
    let mut one: Agent = chain_agent(&first, &model, "Mail a").await.unwrap();
    let mut other: Agent = chain_agent(&first, &model, "Mail a").await.unwrap();
    completed(&mut one).await;
    assert!(execute_agent(&mut other).await.unwrap_err().to_string().contains("plan it again"));
    assert_eq!(shop.effects(), ["mail a"]);
}

#[tokio::test]
async fn a_look_never_completes_a_run() {
    let model = writing(&[LOOK, "return stock.rows[0].left;"]);
    let runtime = Shop::default().in_memory();
    let mut agent: Agent<u32> = infer_agent(&runtime, &model.model(), "How many are left?").await.unwrap();
    let call = waiting(&mut agent).await.id;
    agent.approve(call).await.unwrap();
    Worker::new(runtime.engine().clone(), Options::new()).run_until_idle().await.unwrap();
    assert_eq!(agent.refresh().await.unwrap().status, Status::Paused);

    let without_model = execute_agent(&mut runtime.load::<u32>(agent.id()).await.unwrap()).await;
    assert!(matches!(without_model, Err(Error::Model(_))));
    assert_eq!(completed(&mut runtime.models(model.clone()).load::<u32>(agent.id()).await.unwrap()).await, 4);
    let prompt = model.requests()[1].text();
    assert!(prompt.contains("left: number") && prompt.contains("How many are left?"), "{prompt}");
    assert!(!prompt.contains("secret-sku"));
}

#[tokio::test]
async fn a_model_that_only_looks_is_stopped() {
    let model = writing(&[LOOK; 9]);
    let agent: Agent = infer_agent(&Shop::default().in_memory(), &model.model(), "Look").await.unwrap();
    let outcome = execute_agent(&mut agent.with_options(Options::new().approve_all("test"))).await;
    assert!(matches!(outcome, Err(Error::OnlyLooks { .. })));
    assert_eq!(model.requests().len(), 5);
}

#[tokio::test]
async fn a_recovery_knows_what_has_happened() {
    let shop = Shop::default();
    let code = "const ids = ['o1', 'bad', 'o3'];\nfor (const id of ids) { shop.getOrder({ id }); shop.mail({ id }); }";
    let mut first: Agent = Agent::from_code(&shop.in_memory(), code);
    assert_eq!(failed(&mut first).await.line, Some(2));

    let recovery = "
        const done = earlierEffects.map((effect) => effect.args.id);
        return ids.filter((id) => id !== 'bad' && !done.includes(id)).map((id) => (shop.mail({ id }), id));";
    let model = writing(&[recovery]);
    let mut second: Agent<Vec<String>> = chain_agent(&first, &model.model(), "Mail the rest").await.unwrap();
    assert_eq!(first.refresh().await.unwrap().status, Status::Failed);
    assert_eq!(completed(&mut second).await, ["o3"]);
    assert_eq!(shop.effects(), ["mail o1", "mail o3"]);
    let prompt = model.requests()[0].text();
    assert!(
        prompt.contains("1 call succeeded") && prompt.contains("ToolError") && !prompt.contains("no order"),
        "{prompt}"
    );
}

#[tokio::test]
async fn a_waiting_run_costs_no_plan() {
    let model = writing(&["return 1;"]);
    let mut first: Agent = Agent::from_code(&Shop::default().in_memory(), "shop.stock();");
    waiting(&mut first).await;
    assert!(chain_agent::<u32, _>(&first, &model.model(), "More").await.is_err());
    assert!(model.requests().is_empty());
}
