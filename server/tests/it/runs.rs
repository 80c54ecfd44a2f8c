//! Starting runs, looking at them, and steering them.

use serde_json::json;

use crate::support::{Site, until};

#[tokio::test]
async fn a_task_waits_for_approval_across_a_restart() {
    let site = Site::start().await;
    site.world.will_write("return await bank.pay(await bank.double(amount));");
    let (status, run) = site.post("/api/runs?wait=60", json!({ "task": "Pay", "inputs": { "amount": 4 } })).await;
    assert_eq!((status, &run["status"], &run["waiting"][0]["args"]), (201, &json!("waiting"), &json!({ "amount": 8 })));
    let id = run["id"].as_str().unwrap();
    assert_eq!(run, json!(site.runtime.engine().show(id).await.unwrap()));

    let site = site.restart().await;
    let approval = json!({ "call": run["waiting"][0]["id"], "reason": "fine" });
    assert_eq!(site.post(&format!("/api/runs/{id}/approve"), approval).await.0, 200);
    until(async || site.get(&format!("/api/runs/{id}")).await.1["output"] == 8).await;
    assert_eq!(site.world.paid(), [8]);
    let decision = &site.get(&format!("/api/runs/{id}/trace")).await.1["steps"][1]["decisions"][0];
    assert_eq!((&decision["by"], &decision["reason"]), (&json!("lead"), &json!("fine")));
}
